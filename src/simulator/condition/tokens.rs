//! The lines of OPTIONS as words, literals and punctuation.

use super::{Dialect, Rejection};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Token {
    /// A name, keyword, number or operator, in upper case.
    Word(String),
    Literal(String),
    Open(Blanks),
    Close(Blanks),
    Comma,
}

/// Whether a parenthesis has a blank, or the edge of its line, on each side. ABAP's grammar depends on that.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Blanks {
    pub before: bool,
    pub after: bool,
}

pub fn tokens(lines: &[String], dialect: Dialect) -> Result<Vec<Token>, Rejection> {
    let lines = lines.iter().filter(|line| !line.starts_with('*')).map(|line| line.trim_end_matches(' '));
    let mut tokens = Vec::new();
    if dialect.glues_lines {
        read_line(&lines.collect::<String>(), &mut tokens)?;
    } else {
        // We do not know how SAP reads a literal that spans lines, so it is refused.
        lines.into_iter().try_for_each(|line| read_line(line, &mut tokens))?;
    }
    Ok(tokens)
}

fn read_line(line: &str, tokens: &mut Vec<Token>) -> Result<(), Rejection> {
    let mut rest = line;
    while let Some(first) = rest.chars().next() {
        let blank_before = rest.len() == line.len() || line[..line.len() - rest.len()].ends_with(' ');
        let after = &rest[first.len_utf8()..];
        let blank_after = after.is_empty() || after.starts_with(' ');
        let blanks = Blanks { before: blank_before, after: blank_after };
        let (token, after) = match first {
            ' ' => (None, after),
            '"' => break,
            '(' => (Some(Token::Open(blanks)), after),
            ')' => (Some(Token::Close(blanks)), after),
            ',' => (Some(Token::Comma), after),
            '\'' | '`' => {
                let (literal, after) = read_literal(after, first)?;
                (Some(Token::Literal(literal)), after)
            }
            _ => {
                // Only blanks end a word, so `A='1'` is one word, and no column has that name.
                let (word, after) = rest.split_at(rest.find([' ', '(', ')', ',']).unwrap_or(rest.len()));
                (Some(Token::Word(word.to_ascii_uppercase())), after)
            }
        };
        tokens.extend(token);
        rest = after;
    }
    Ok(())
}

fn read_literal(mut rest: &str, quote: char) -> Result<(String, &str), Rejection> {
    let invalid = |reason: &str| Rejection::Invalid { dump: "SAPSQL_WHERE_QUOTES", reason: reason.into() };
    let mut literal = String::new();
    loop {
        let (text, after) = rest.split_once(quote).ok_or_else(|| invalid("A literal is not closed."))?;
        literal.push_str(text);
        match after.strip_prefix(quote) {
            Some(after) => rest = after,
            None if literal.encode_utf16().count() > 255 => return Err(invalid("A literal is too long.")),
            None if after.is_empty() || after.starts_with([' ', ',', ')']) => return Ok((literal, after)),
            None => return Err(invalid("A blank must follow a literal.")),
        }
        literal.push(quote);
    }
}
