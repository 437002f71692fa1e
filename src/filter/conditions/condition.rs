//! A condition as a list of tokens, and its lines of 72 characters.

use super::literal::Literal;
use crate::wire::layout::OPTIONS_LINE;

/// Follows each token. No token contains it, since a [`Literal`] has no control characters.
const END: char = '\n';
/// The most values that Oracle accepts in one IN.
const MAX_IN_LIST: usize = 1000;

/// A WHERE clause, or a piece of one. It is kept as tokens, so that [`Self::lines`] never breaks a line inside a
/// literal. Combining conditions copies their text. The default is the empty condition, which is true for every
/// row.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Condition {
    /// All tokens in one string, because a table of keys makes millions of them.
    tokens: String,
    /// Whether its outermost operator is OR, so that it needs parentheses inside an AND.
    is_disjunction: bool,
}

impl Condition {
    fn simple<'a>(tokens: impl IntoIterator<Item = &'a str>) -> Self {
        let mut condition = Self::default();
        tokens.into_iter().for_each(|token| condition.push(token));
        condition
    }

    fn push(&mut self, token: &str) {
        self.tokens.push_str(token);
        self.tokens.push(END);
    }

    fn push_in_parentheses(&mut self, other: &Self) {
        self.push("(");
        self.tokens.push_str(&other.tokens);
        self.push(")");
    }

    pub fn compare(column: &str, operator: &'static str, value: &Literal) -> Self {
        Self::simple([column, operator, value.as_str()])
    }

    pub fn like(column: &str, pattern: &Literal, escape: &Literal) -> Self {
        Self::simple([column, "LIKE", pattern.as_str(), "ESCAPE", escape.as_str()])
    }

    pub fn between(column: &str, low: &Literal, high: &Literal) -> Self {
        Self::simple([column, "BETWEEN", low.as_str(), "AND", high.as_str()])
    }

    /// `values` is not empty.
    pub fn among(column: &str, values: &[Literal]) -> Self {
        if values.len() > MAX_IN_LIST {
            return Self::any(values.chunks(MAX_IN_LIST).map(|values| Self::among(column, values)));
        }
        if let [value] = values {
            return Self::compare(column, "=", value);
        }
        let list = values.iter().flat_map(|value| [",", value.as_str()]).skip(1);
        Self::simple([column, "IN", "("].into_iter().chain(list).chain([")"]))
    }

    pub fn is_null(column: &str) -> Self {
        Self::simple([column, "IS", "NULL"])
    }

    pub fn is_not_null(column: &str) -> Self {
        Self::simple([column, "IS", "NOT", "NULL"])
    }

    pub fn negated(self) -> Self {
        let mut opposite = Self::simple(["NOT"]);
        opposite.push_in_parentheses(&self);
        opposite
    }

    pub fn all(conditions: impl IntoIterator<Item = Self>) -> Self {
        Self::join(conditions.into_iter().filter(|condition| !condition.is_true()).collect(), "AND")
    }

    /// `conditions` is not empty.
    pub fn any(conditions: impl IntoIterator<Item = Self>) -> Self {
        let conditions: Vec<_> = conditions.into_iter().collect();
        if conditions.iter().any(Self::is_true) { Self::default() } else { Self::join(conditions, "OR") }
    }

    fn join(mut conditions: Vec<Self>, word: &str) -> Self {
        if conditions.len() <= 1 {
            return conditions.pop().unwrap_or_default();
        }
        let size = conditions.iter().map(|condition| condition.size() + word.len() + 1).sum();
        let mut whole = Self { tokens: String::with_capacity(size), is_disjunction: word == "OR" };
        for condition in &conditions {
            if !whole.is_true() {
                whole.push(word);
            }
            if condition.is_disjunction && word == "AND" {
                whole.push_in_parentheses(condition);
            } else {
                whole.tokens.push_str(&condition.tokens);
            }
        }
        whole
    }

    pub fn is_true(&self) -> bool {
        self.tokens.is_empty()
    }

    /// Its length in bytes, with a separator after each token.
    pub fn size(&self) -> usize {
        self.tokens.len()
    }

    pub fn literals(&self) -> usize {
        self.tokens.split(END).filter(|token| token.starts_with('\'')).count()
    }

    /// The lines for OPTIONS. They break only between tokens, and each starts with a blank, since some systems join
    /// them without one.
    pub fn lines(&self) -> Vec<String> {
        let mut lines: Vec<String> = Vec::new();
        let mut room = 0;
        for token in self.tokens.split_terminator(END) {
            let width = token.encode_utf16().count();
            let gap = if token == "," { "" } else { " " };
            match lines.last_mut() {
                Some(line) if gap.len() + width <= room => {
                    line.extend([gap, token]);
                    room -= gap.len() + width;
                }
                _ => {
                    lines.push(format!(" {token}"));
                    room = OPTIONS_LINE.saturating_sub(1 + width);
                }
            }
        }
        lines
    }
}

impl std::fmt::Display for Condition {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.lines().concat().trim_start())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::filter::InjectionCheck;

    fn literal(text: &str) -> Literal {
        Literal::new(text, InjectionCheck::STRICTEST).unwrap()
    }

    #[test]
    fn an_or_keeps_its_meaning_beside_an_and() {
        let [a, b, c] = ["A", "B", "C"].map(|column| Condition::compare(column, "=", &literal("1")));
        let whole = Condition::all([Condition::any([a, b]), Condition::default(), c]);
        assert_eq!(whole.to_string(), "( A = '1' OR B = '1' ) AND C = '1'");
    }

    #[test]
    fn lines_never_cut_a_literal() {
        let values: Vec<_> = (1..=69).map(|length| literal(&"a  b".repeat(20)[..length])).collect();
        let lines = Condition::among("NAME", &values).lines();
        for line in &lines {
            assert!(
                line.starts_with(' ') && line.len() <= 72 && line.matches('\'').count() % 2 == 0,
                "{line}"
            );
        }
        assert!(values.iter().all(|value| lines.iter().any(|line| line.contains(value.as_str()))));
    }
}
