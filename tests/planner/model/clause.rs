//! Reads a WHERE clause as the strictest system would. An error is a short dump or an audit event.

use std::cmp::Ordering;
use std::iter::Peekable;
use std::sync::Arc;

use erpl::schema::{Field, SapType};

const SUSPECT: [&str; 9] =
    ["SELECT", "UPDATE", "MODIFY", "INSERT", "DELETE", "JOIN", "LEFT", "RIGHT", "EXISTS"];

pub enum Clause {
    All(Vec<Clause>),
    Any(Vec<Clause>),
    /// True where the column stands to the value in one of these ways.
    Compare {
        column: usize,
        accepts: &'static [Ordering],
        value: String,
    },
}

impl Clause {
    pub fn parse(lines: &[String], fields: &[Arc<Field>]) -> Result<Self, String> {
        let mut tokens = Vec::new();
        for line in lines {
            split(line, &mut tokens).map_err(|why| format!("{why}: {line:?}"))?;
        }
        let count = |c| lines.iter().map(|line| line.matches(c).count()).sum::<usize>();
        if count('(') != count(')') {
            return Err(format!("the screen finds a lone parenthesis in {lines:?}"));
        }
        if tokens.is_empty() {
            return Ok(Self::All(Vec::new()));
        }
        let mut parser = Parser { tokens: tokens.into_iter().peekable(), fields };
        parser
            .any()
            .filter(|_| parser.tokens.next().is_none())
            .ok_or_else(|| format!("SAP dumps on {lines:?}"))
    }
}

fn split<'a>(line: &'a str, tokens: &mut Vec<&'a str>) -> Result<(), &'static str> {
    if !line.starts_with(' ') || line.encode_utf16().count() > 72 {
        return Err("SAP cuts this line, or glues it to the one before");
    }
    let upper = line.to_ascii_uppercase();
    let is_word = |(at, word): (usize, &str)| {
        upper[..at].ends_with(' ') || upper[at + word.len()..].starts_with([' ', '('])
    };
    let is_suspect = |word: &&str| upper.contains(word) && upper.match_indices(word).any(is_word);
    if line.contains(['{', '}', '|', '\0']) || SUSPECT.iter().any(is_suspect) {
        return Err("the screen takes this for an attack");
    }
    let mut quoted = false;
    let is_gap = |c| {
        quoted ^= c == '\'';
        c == ' ' && !quoted
    };
    tokens.extend(line.split(is_gap).filter(|token| !token.is_empty()));
    if quoted { Err("a literal spans lines") } else { Ok(()) }
}

struct Parser<'a> {
    tokens: Peekable<std::vec::IntoIter<&'a str>>,
    fields: &'a [Arc<Field>],
}

impl Parser<'_> {
    fn any(&mut self) -> Option<Clause> {
        self.list("OR", |parser| parser.list("AND", Self::term).map(Clause::All)).map(Clause::Any)
    }

    fn list(&mut self, word: &str, item: fn(&mut Self) -> Option<Clause>) -> Option<Vec<Clause>> {
        let mut items = vec![item(self)?];
        while self.tokens.next_if_eq(&word).is_some() {
            items.push(item(self)?);
        }
        Some(items)
    }

    fn term(&mut self) -> Option<Clause> {
        use Ordering::{Equal, Greater, Less};
        let name = self.tokens.next()?;
        if name == "(" {
            return self.any().filter(|_| self.tokens.next() == Some(")"));
        }
        let column = self.fields.iter().position(|field| field.name == name)?;
        let accepts: &[Ordering] = match self.tokens.next()? {
            "=" => &[Equal],
            "<" => &[Less],
            "<=" => &[Less, Equal],
            ">" => &[Greater],
            ">=" => &[Greater, Equal],
            _ => return None,
        };
        let value = self.tokens.next()?.strip_prefix('\'')?.strip_suffix('\'')?.replace("''", "'");
        converts(&self.fields[column], &value).then_some(Clause::Compare { column, accepts, value })
    }
}

/// Whether a literal becomes a value of the column without loss.
fn converts(field: &Field, value: &str) -> bool {
    let is_digits = |length, radix| {
        value.len() == length && value.chars().all(|c| c.is_digit(radix) && !c.is_ascii_lowercase())
    };
    match field.sap_type {
        SapType::Numc => is_digits(field.length, 10),
        SapType::Raw => is_digits(2 * field.length, 16),
        SapType::Int4 => value.parse::<i32>().is_ok(),
        SapType::Date => {
            let exists =
                || !value.starts_with("0000") && chrono::NaiveDate::parse_from_str(value, "%Y%m%d").is_ok();
            is_digits(8, 10) && (value == "00000000" || exists())
        }
        _ => value.encode_utf16().count() <= field.length,
    }
}
