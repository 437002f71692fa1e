//! Patterns for LIKE: what one stands for, and how it is written.

use super::meanings::{Reading, refusal};
use super::value::is_digits;
use super::{Value, spelling, texts};
use crate::error::Result;
use crate::schema::{Field, SapType};

pub const ESCAPE: char = '#';

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Part {
    Char(char),
    /// `_`
    One,
    /// `%`
    Any,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pattern(Vec<Part>);

/// What the text after a LIKE asks for.
pub enum Wanted {
    /// It has no wildcard.
    Value(Value),
    AnyOf(Vec<Pattern>),
}

impl Pattern {
    /// `None` if the escape stands before anything but a wildcard or itself, on which SAP dumps.
    fn parse(text: &str, escape: Option<char>) -> Option<Self> {
        let (mut characters, mut parts) = (text.chars(), Vec::new());
        while let Some(c) = characters.next() {
            parts.push(match c {
                _ if Some(c) == escape => {
                    Part::Char(characters.next().filter(|&next| "%_".contains(next) || next == c)?)
                }
                '%' => Part::Any,
                '_' => Part::One,
                _ => Part::Char(c),
            });
        }
        Some(Self(parts))
    }

    /// Matches at least the texts that start so. Without an escape, a wildcard in `start` also matches others.
    pub fn starting_with(start: &str, may_escape: bool) -> Self {
        let part = |c| if "%_".contains(c) && !may_escape { Part::One } else { Part::Char(c) };
        Self(start.chars().map(part).chain([Part::Any]).collect())
    }

    /// Matches the texts of this length that start so.
    pub fn of_length(start: &str, length: usize) -> Self {
        Self(start.chars().map(Part::Char).chain(std::iter::repeat(Part::One)).take(length).collect())
    }

    fn characters(&self) -> impl Iterator<Item = char> {
        self.0.iter().filter_map(|part| if let Part::Char(c) = part { Some(*c) } else { None })
    }

    /// The length of the shortest text that it matches.
    fn least_length(&self) -> usize {
        self.0.iter().filter(|&&part| part != Part::Any).count()
    }

    pub fn needs_escape(&self) -> bool {
        self.characters().any(|c| "%_".contains(c))
    }

    pub fn text(&self) -> String {
        let (mut text, escapes) = (String::new(), self.needs_escape());
        for part in &self.0 {
            match *part {
                Part::Char(c @ ('%' | '_' | ESCAPE)) if escapes => text.extend([ESCAPE, c]),
                Part::Char(c) => text.push(c),
                Part::One => text.push('_'),
                Part::Any => text.push('%'),
            }
        }
        text
    }

    /// Whether it matches a text of so many zeros.
    pub fn matches_zeros(&self, count: usize) -> bool {
        let least = self.least_length();
        self.characters().all(|c| c == '0')
            && (least == count || (least < count && self.0.contains(&Part::Any)))
    }

    fn upper(&self) -> Self {
        let upper =
            |&part: &Part| if let Part::Char(c) = part { Part::Char(spelling::upper(c)) } else { part };
        Self(self.0.iter().map(upper).collect())
    }

    /// Where SAP's screens hide leading zeros, `47%` also means the numbers that start so behind their zeros.
    fn padded(&self, field: &Field) -> Vec<Self> {
        let is_number = matches!(self.0.first(), Some(Part::Char('1'..='9')))
            && self.characters().all(|c| c.is_ascii_digit());
        let least = self.least_length();
        let most =
            texts::padded_length(field, least).filter(|_| is_number).unwrap_or(0).saturating_sub(least);
        (1..=most).map(|zeros| Self([&vec![Part::Char('0'); zeros], &self.0[..]].concat())).collect()
    }
}

pub fn wanted(field: &Field, value: &Value, escape: Option<char>, reading: Reading) -> Result<Wanted> {
    let refuse = |why: &str| Err(refusal(field, value, why));
    let is_digit_text = matches!(field.sap_type, SapType::Numc | SapType::Date | SapType::Time)
        && !matches!(field.datatype.as_str(), "DATN" | "TIMN");
    if !is_digit_text && !texts::is_text(field) {
        return refuse("but LIKE needs a text column. Use a range, as with BETWEEN");
    }
    let parse = |text: &str| {
        let why = "in which the ESCAPE character must stand before %, _ or itself";
        Pattern::parse(text, escape).ok_or_else(|| refusal(field, value, why))
    };
    let itself = parse(value.text().trim_end_matches(' '))?;
    let mut patterns = vec![itself.clone()];
    if !reading.exact {
        if itself.0.iter().all(|part| matches!(part, Part::Char(_))) {
            if itself.characters().any(|c| "?+".contains(c)) {
                return refuse(
                    "but the wildcards of LIKE are _ for one character and % for any number. Use them, or =",
                );
            }
            return Ok(Wanted::Value(Value::Text(itself.characters().collect())));
        }
        let mut clean = spelling::visible(value.text());
        // Whoever writes a % knows the wildcards of LIKE.
        if !itself.0.contains(&Part::Any) && escape != Some('*') {
            clean = texts::without_wildcard(field, value, &clean)?;
        }
        let clean = parse(&clean)?;
        if is_digit_text && !clean.characters().all(|c| c.is_ascii_digit()) {
            return refuse(&digits_only(field, &clean.text()));
        }
        // One such as ` %` looks for just what cleaning takes away.
        if clean.characters().any(|c| c != ' ') {
            patterns.extend(clean.padded(field));
            patterns.extend((!field.lowercase).then(|| clean.upper()));
            patterns.push(clean);
        }
    }
    let mut distinct = Vec::new();
    for pattern in patterns {
        let fits = (1..=2 * field.length).contains(&pattern.text().encode_utf16().count());
        if fits && !distinct.contains(&pattern) {
            distinct.push(pattern);
        }
    }
    if distinct.iter().all(|pattern| !reading.exact && pattern.least_length() > field.length) {
        return refuse(&format!("but that column has {} characters. Use a shorter pattern", field.length));
    }
    Ok(Wanted::AnyOf(distinct))
}

fn digits_only(field: &Field, pattern: &str) -> String {
    let (layout, example) = match field.sap_type {
        SapType::Date => ("YYYYMMDD", "202612%"),
        SapType::Time => ("HHMMSS", "0930%"),
        _ => ("digits", "04%"),
    };
    let is_in_order = field.sap_type != SapType::Date || pattern.get(..4).is_some_and(is_digits);
    let bare: String = pattern.chars().filter(|c| c.is_ascii_digit() || "%_".contains(*c)).collect();
    format!(
        "but that column stores {layout} and nothing else, as in LIKE '{}'",
        if is_in_order { &bare } else { example }
    )
}
