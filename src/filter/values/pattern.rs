//! Patterns for LIKE: which ones a user's pattern stands for, and how they are written for SAP.

use super::convert::ValueMode;
use super::errors::invalid_value;
use super::value::{Value, is_digits, is_text};
use super::{notation, texts};
use crate::error::Result;
use crate::schema::{Exit, Field, SapType};

pub const ESCAPE: char = '#';

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Element {
    Char(char),
    /// `_`
    One,
    /// `%`
    Any,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pattern(Vec<Element>);

/// What the text after a LIKE asks for.
pub enum Like {
    /// The text has no wildcard, so it is compared with `=`.
    Value(Value),
    /// The pattern as given, and its cleaned, upper-case and zero-padded variants.
    AnyOf(Vec<Pattern>),
}

impl Pattern {
    /// `None` if the escape character stands before anything but a wildcard or itself. SAP would dump on that.
    fn parse(text: &str, escape: Option<char>) -> Option<Self> {
        let (mut characters, mut elements) = (text.chars(), Vec::new());
        while let Some(c) = characters.next() {
            elements.push(match c {
                _ if Some(c) == escape => {
                    Element::Char(characters.next().filter(|&next| "%_".contains(next) || next == c)?)
                }
                '%' => Element::Any,
                '_' => Element::One,
                _ => Element::Char(c),
            });
        }
        Some(Self(elements))
    }

    /// Matches every text that starts with `start`. Where ESCAPE is not allowed, a `%` or `_` in `start` matches
    /// any one character.
    pub fn starting_with(start: &str, may_escape: bool) -> Self {
        let element = |c| if "%_".contains(c) && !may_escape { Element::One } else { Element::Char(c) };
        Self(start.chars().map(element).chain([Element::Any]).collect())
    }

    /// Matches the texts of this length that start with `start`.
    pub fn of_length(start: &str, length: usize) -> Self {
        Self(start.chars().map(Element::Char).chain(std::iter::repeat(Element::One)).take(length).collect())
    }

    fn characters(&self) -> impl Iterator<Item = char> {
        self.0.iter().filter_map(|element| if let Element::Char(c) = element { Some(*c) } else { None })
    }

    /// The length of the shortest text that it matches.
    fn least_length(&self) -> usize {
        self.0.iter().filter(|&&element| element != Element::Any).count()
    }

    pub fn needs_escape(&self) -> bool {
        self.characters().any(|c| "%_".contains(c))
    }

    pub fn text(&self) -> String {
        let (mut text, escapes) = (String::new(), self.needs_escape());
        for element in &self.0 {
            match *element {
                Element::Char(c @ ('%' | '_' | ESCAPE)) if escapes => text.extend([ESCAPE, c]),
                Element::Char(c) => text.push(c),
                Element::One => text.push('_'),
                Element::Any => text.push('%'),
            }
        }
        text
    }

    /// Whether it matches a text of `count` zeros.
    pub fn matches_zeros(&self, count: usize) -> bool {
        let least = self.least_length();
        self.characters().all(|c| c == '0')
            && (least == count || (least < count && self.0.contains(&Element::Any)))
    }

    /// Whether it matches a stored value exactly if it matches the value after this exit. A person's `47%` does,
    /// since it gets variants with leading zeros.
    fn survives(&self, exit: Exit, mode: ValueMode) -> bool {
        let first = self.0.iter().position(|&element| element != Element::Any);
        match (exit, first) {
            (_, None) => true,
            (Exit::Language, _) => false,
            _ if !self.characters().all(|c| c.is_ascii_digit()) => true,
            (_, Some(at)) => matches!(self.0[at], Element::Char('1'..='9')) && (at > 0 || !mode.exact),
        }
    }

    fn upper(&self) -> Self {
        let upper = |&element: &Element| {
            if let Element::Char(c) = element { Element::Char(notation::upper(c)) } else { element }
        };
        Self(self.0.iter().map(upper).collect())
    }

    /// The variants with leading zeros. Where SAP GUI hides those, `47%` also means `047%`, `0047%` and so on.
    fn padded(&self, field: &Field) -> Vec<Self> {
        let is_number = matches!(self.0.first(), Some(Element::Char('1'..='9')))
            && self.characters().all(|c| c.is_ascii_digit());
        let least = self.least_length();
        let most =
            texts::padded_length(field, least).filter(|_| is_number).unwrap_or(0).saturating_sub(least);
        (1..=most).map(|zeros| Self([&vec![Element::Char('0'); zeros], &self.0[..]].concat())).collect()
    }
}

pub fn interpret(field: &Field, value: &Value, escape: Option<char>, mode: ValueMode) -> Result<Like> {
    let refuse = |why: &str| Err(invalid_value(field, value, why));
    let is_digit_text = matches!(field.sap_type, SapType::Numc | SapType::Date | SapType::Time)
        && !matches!(field.datatype.as_str(), "DATN" | "TIMN");
    if !is_digit_text && !is_text(field) {
        return refuse("but LIKE needs a text column. Use a range, as with BETWEEN");
    }
    let parse = |text: &str| {
        let why = "in which the ESCAPE character must stand before %, _ or itself";
        Pattern::parse(text, escape).ok_or_else(|| invalid_value(field, value, why))
    };
    let itself = parse(value.text().trim_end_matches(' '))?;
    let mut patterns = vec![itself.clone()];
    if !mode.exact {
        if itself.0.iter().all(|element| matches!(element, Element::Char(_))) {
            if itself.characters().any(|c| "?+".contains(c)) {
                return refuse(
                    "but the wildcards of LIKE are _ for one character and % for any number. Use them, or =",
                );
            }
            return Ok(Like::Value(Value::Text(itself.characters().collect())));
        }
        let mut clean = notation::visible(value.text());
        // A user who writes a % knows the wildcards of LIKE, so a * beside it is a plain character.
        if !itself.0.contains(&Element::Any) && escape != Some('*') {
            clean = texts::without_wildcard(field, value, &clean)?;
        }
        let clean = parse(&clean)?;
        if is_digit_text && !clean.characters().all(|c| c.is_ascii_digit()) {
            return refuse(&digits_only(field, &clean.text()));
        }
        // A pattern such as ` %` looks for the very blanks that cleaning removes, so it gets no variants.
        if clean.characters().any(|c| c != ' ') {
            patterns.extend(clean.padded(field));
            patterns.extend((!field.lowercase).then(|| clean.upper()));
            patterns.push(clean);
        }
    }
    if mode.exit.is_some_and(|exit| !itself.survives(exit, mode)) {
        return refuse(
            "but SAP would match that pattern with the stored values, and not with the converted ones. Filter the \
             result instead, or leave conversion_exits out",
        );
    }
    let mut distinct = Vec::new();
    for pattern in patterns {
        let fits = (1..=2 * field.length).contains(&pattern.text().encode_utf16().count());
        if fits && !distinct.contains(&pattern) {
            distinct.push(pattern);
        }
    }
    if distinct.iter().all(|pattern| !mode.exact && pattern.least_length() > field.length) {
        return refuse(&format!("but that column has {} characters. Use a shorter pattern", field.length));
    }
    Ok(Like::AnyOf(distinct))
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
