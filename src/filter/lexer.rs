//! A user's ABAP text, cut into tokens.

use super::values::notation::is_invisible;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Token {
    /// A keyword, a column or a number, in upper case.
    Word(String),
    /// The content of a literal.
    Quoted(String),
    Symbol(&'static str),
}

/// Each symbol as users write it and as SAP wants it. Longer ones come first, so that `<=` is not read as `<`.
const SYMBOLS: [(&str, &str); 11] = [
    ("<>", "<>"),
    ("!=", "<>"),
    ("<=", "<="),
    (">=", ">="),
    ("==", "="),
    ("=", "="),
    ("<", "<"),
    (">", ">"),
    ("(", "("),
    (")", ")"),
    (",", ","),
];

pub fn tokens(text: &str) -> Result<Vec<Token>, String> {
    let in_word = |c: char| c.is_alphanumeric() || "_/-+.$%#@".contains(c);
    let is_gap = |c: char| c.is_whitespace() || is_invisible(c);
    let mut tokens = Vec::new();
    let mut rest = text.trim_start_matches(is_gap);
    while let Some(first) = rest.chars().next() {
        let length = if first == '\'' {
            let length = literal_length(rest)
                .ok_or("a quote is not closed (a quote inside a value is written twice)")?;
            tokens.push(Token::Quoted(rest[1..length - 1].replace("''", "'")));
            length
        } else if let Some((written, symbol)) = SYMBOLS.iter().find(|(written, _)| rest.starts_with(written))
        {
            tokens.push(Token::Symbol(symbol));
            written.len()
        } else if in_word(first) {
            let length = rest.find(|c| !in_word(c)).unwrap_or(rest.len());
            tokens.push(Token::Word(rest[..length].to_uppercase()));
            length
        } else if "\"`‘’“”".contains(first) {
            return Err(format!("values stand in plain single quotes, not in {first}"));
        } else {
            return Err(format!("{first} has no meaning outside quotes"));
        };
        rest = rest[length..].trim_start_matches(is_gap);
    }
    Ok(tokens)
}

/// The length of the literal at the start of `text`, with both of its quotes.
fn literal_length(text: &str) -> Option<usize> {
    let mut end = 1;
    loop {
        end += text[end..].find('\'')? + 1;
        if !text[end..].starts_with('\'') {
            return Some(end);
        }
        end += 1;
    }
}
