//! The one module that writes ABAP literals. A value is either quoted whole, so that it cannot be read as code, or
//! refused.

use crate::schema::Generation;
use crate::wire::layout::OPTIONS_LINE;

/// What modern systems search a WHERE clause for, inside literals too.
const SUSPECT_WORDS: [&str; 9] =
    ["SELECT", "UPDATE", "MODIFY", "INSERT", "DELETE", "JOIN", "LEFT", "RIGHT", "EXISTS"];

/// The checks with which SAP screens a WHERE clause for SQL injection. Whatever they find becomes an event in the
/// security audit log. They differ between the generations of RFC_READ_TABLE, and the classic one has none.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct InjectionCheck {
    early: bool,
    late: bool,
}

impl InjectionCheck {
    /// Passes only what every system passes.
    pub const STRICTEST: Self = Self { early: true, late: true };

    pub fn of(generation: Generation) -> Self {
        Self { early: generation == Generation::Early, late: generation == Generation::Late }
    }

    /// Whether SAP would take `token` for an injection, if it stood between blanks.
    pub fn objects_to(self, token: &str) -> bool {
        ((self.early || self.late) && (token.contains(['{', '}', '|']) || self.finds_a_word(token)))
            || (self.early && token.matches('(').count() != token.matches(')').count())
    }

    fn finds_a_word(self, token: &str) -> bool {
        let padded = format!(" {} ", token.to_uppercase());
        let suspect = |word: &&str| {
            padded.match_indices(word).any(|(at, _)| {
                (self.early && padded[..at].ends_with(' '))
                    || (self.late && padded[at + word.len()..].starts_with([' ', '(']))
            })
        };
        SUSPECT_WORDS.iter().filter(|word| padded.contains(*word)).any(suspect)
    }
}

/// A quoted value that fits on one line of OPTIONS. Longer ones are refused, because it is not known how SAP joins
/// a literal across lines.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Literal(String);

impl Literal {
    /// The error completes "the value ...".
    pub fn new(content: &str, injection_check: InjectionCheck) -> Result<Self, &'static str> {
        if content.chars().any(|c| c.is_control() || c == char::REPLACEMENT_CHARACTER) {
            return Err("holds a tab, a line break, a control character or an undecodable one");
        }
        let quoted = format!("'{}'", content.replace('\'', "''"));
        if 1 + quoted.encode_utf16().count() > OPTIONS_LINE {
            return Err("is longer than the 69 characters that fit into SAP's WHERE lines");
        }
        if injection_check.objects_to(&quoted) {
            return Err(
                "holds an SQL keyword, a brace, a bar or a lone parenthesis, which SAP takes for an attack",
            );
        }
        Ok(Self(quoted))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_are_doubled_and_count_towards_the_line() {
        let write = |text: &str| Literal::new(text, InjectionCheck::STRICTEST).map(|literal| literal.0);
        assert_eq!(write("O'BRIEN"), Ok("'O''BRIEN'".to_owned()));
        assert!(write(&"x".repeat(69)).is_ok());
        assert!(write(&"x".repeat(70)).is_err());
        assert!(write(&"'".repeat(35)).is_err());
        assert!(write(&"😀".repeat(35)).is_err());
    }

    #[test]
    fn each_generation_objects_to_its_own_findings() {
        let findings = |text| {
            [Generation::Classic, Generation::Early, Generation::Late]
                .map(|g| Literal::new(text, InjectionCheck::of(g)).is_err())
        };
        assert_eq!(findings("A|B"), [false, true, true]);
        assert_eq!(findings("turn left now"), [false, true, true]);
        assert_eq!(findings("PUMP (OLD"), [false, true, false]);
        assert_eq!(findings("NOT DELETED"), [false, true, false]);
        assert_eq!(findings("COPYRIGHT 1"), [false, false, true]);
        assert_eq!(findings("PUMP (OLD)"), [false, false, false]);
    }
}
