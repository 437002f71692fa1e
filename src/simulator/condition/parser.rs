//! The grammar of a dynamic WHERE clause, by recursive descent.

use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::iter::Peekable;

use super::tokens::{Blanks, Token, tokens};
use super::tree::{Condition, Term, Test};
use super::{Dialect, Rejection, literal};
use crate::simulator::data::{Column, Definition, TableClass, Value};

/// Deeper clauses are refused, so that none can overflow the stack.
const MAX_DEPTH: usize = 200;

pub fn parse(lines: &[String], table: &Definition, dialect: Dialect) -> Result<Condition, Rejection> {
    let mut parser = Parser { tokens: tokens(lines, dialect)?.into_iter().peekable(), table, dialect };
    if parser.tokens.peek().is_none() {
        return Ok(Condition::ALWAYS);
    }
    let condition = parser.alternatives(false, 0)?;
    match parser.tokens.next() {
        None => Ok(condition),
        token => Err(unexpected(token)),
    }
}

/// Narrows a condition on a CDS entity to the rows that the user's roles allow.
pub fn with_access_control(condition: Condition, table: &Definition) -> Result<Condition, Rejection> {
    if table.access_control.is_empty() {
        return Ok(condition);
    }
    let allowed = parse(std::slice::from_ref(&table.access_control), table, Dialect::LENIENT)?;
    Ok(Condition::All(vec![allowed, condition]))
}

struct Parser<'a> {
    tokens: Peekable<std::vec::IntoIter<Token>>,
    table: &'a Definition,
    dialect: Dialect,
}

/// `negated` is true under an odd number of NOTs, where AND and OR change places.
impl Parser<'_> {
    fn alternatives(&mut self, negated: bool, depth: usize) -> Result<Condition, Rejection> {
        let mut parts = vec![self.conjunction(negated, depth)?];
        while self.take("OR") {
            parts.push(self.conjunction(negated, depth)?);
        }
        Ok(join(parts, negated))
    }

    fn conjunction(&mut self, negated: bool, depth: usize) -> Result<Condition, Rejection> {
        let mut parts = vec![self.operand(negated, depth)?];
        while self.take("AND") {
            parts.push(self.operand(negated, depth)?);
        }
        Ok(join(parts, !negated))
    }

    fn operand(&mut self, negated: bool, depth: usize) -> Result<Condition, Rejection> {
        if depth > MAX_DEPTH {
            return Err(Rejection::syntax("The condition is nested too deeply."));
        }
        let lenient = !self.dialect.strict_parentheses;
        match self.tokens.next() {
            Some(Token::Word(word)) if word == "NOT" => self.operand(!negated, depth + 1),
            Some(Token::Word(name)) => self.comparison(&name, negated),
            Some(Token::Open(Blanks { before, after })) if lenient || (before && after) => {
                let inner = self.alternatives(negated, depth + 1)?;
                match self.tokens.next() {
                    Some(Token::Close(Blanks { before, after })) if lenient || (before && after) => Ok(inner),
                    None => Err(parentheses("A closing parenthesis is missing.")),
                    token => Err(unexpected(token)),
                }
            }
            token => Err(unexpected(token)),
        }
    }

    fn comparison(&mut self, name: &str, negated: bool) -> Result<Condition, Rejection> {
        let (index, table) = (self.column(name)?, self.table);
        let column = &table.columns[index];
        let term = |test, negated| Condition::Term(Term { column: index, test, negated });
        if self.take("IS") {
            let negated = negated != self.take("NOT");
            self.expect("NULL")?;
            return Ok(term(Test::Null, negated));
        }
        if !column.is_comparable() {
            return Err(Rejection::syntax(format!("The field \"{name}\" cannot be used in WHERE.")));
        }
        if let Some((order, opposite)) = self.operator() {
            return Ok(term(Test::Is(order, self.value(column)?), negated != opposite));
        }
        let negated = negated != self.take("NOT");
        if self.take("BETWEEN") {
            let low = term(Test::Is(Less, self.value(column)?), !negated);
            self.expect("AND")?;
            let high = term(Test::Is(Greater, self.value(column)?), !negated);
            Ok(join(vec![low, high], !negated))
        } else if self.take("LIKE") {
            let text = self.literal()?;
            let escape = if self.take("ESCAPE") { Some(self.literal()?) } else { None };
            if escape.is_some() && table.class == TableClass::Pool {
                let reason = "ESCAPE cannot be used with a pooled table.".into();
                return Err(Rejection::Invalid { dump: "SAPSQL_ESCAPE_WITH_POOLTABLE", reason });
            }
            Ok(term(Test::Like(literal::pattern(&text, escape.as_deref(), column)?), negated))
        } else {
            self.expect("IN")?;
            Ok(term(Test::In(self.list(column)?), negated))
        }
    }

    fn column(&self, name: &str) -> Result<usize, Rejection> {
        match self.table.position(name) {
            Some(0) if self.dialect.modern && self.table.is_client_dependent() => {
                Err(Rejection::ClientField(name.into()))
            }
            Some(index) => Ok(index),
            None => Err(Rejection::Invalid {
                dump: "SAPSQL_INVALID_FIELDNAME",
                reason: format!("Unknown column name \"{name}\"."),
            }),
        }
    }

    /// Takes a comparison operator, as an ordering and whether it is negated: `>=` is `(Less, true)`.
    fn operator(&mut self) -> Option<(Ordering, bool)> {
        let Token::Word(word) = self.tokens.peek()? else { return None };
        let operator = match word.as_str() {
            "=" | "EQ" => (Equal, false),
            "<>" | "NE" => (Equal, true),
            "<" | "LT" => (Less, false),
            ">=" | "GE" => (Less, true),
            ">" | "GT" => (Greater, false),
            "<=" | "LE" => (Greater, true),
            _ => return None,
        };
        self.tokens.next();
        Some(operator)
    }

    fn list(&mut self, column: &Column) -> Result<Vec<Value>, Rejection> {
        let spaced = match self.tokens.next() {
            Some(Token::Open(Blanks { before: true, after })) => after,
            token => return Err(unexpected(token)),
        };
        let mut values = vec![self.value(column)?];
        loop {
            match self.tokens.next() {
                Some(Token::Comma) => values.push(self.value(column)?),
                Some(Token::Close(Blanks { before, .. })) if before || !spaced => break,
                token => return Err(unexpected(token)),
            }
        }
        values.sort_by(|left, right| self.table.collation.compare(column.kind, left.cell(), right.cell()));
        Ok(values)
    }

    fn value(&mut self, column: &Column) -> Result<Value, Rejection> {
        literal::convert(&self.literal()?, column, self.dialect)
    }

    /// A quoted text, or an integer, which needs no quotes.
    fn literal(&mut self) -> Result<String, Rejection> {
        match self.tokens.next() {
            Some(Token::Literal(text)) => Ok(text),
            Some(Token::Word(word)) if word.parse::<i128>().is_ok() => Ok(word),
            token => Err(unexpected(token)),
        }
    }

    fn take(&mut self, keyword: &str) -> bool {
        self.tokens.next_if(|token| matches!(token, Token::Word(word) if word == keyword)).is_some()
    }

    fn expect(&mut self, keyword: &str) -> Result<(), Rejection> {
        if self.take(keyword) { Ok(()) } else { Err(unexpected(self.tokens.next())) }
    }
}

fn join(mut parts: Vec<Condition>, all: bool) -> Condition {
    match parts.len() {
        1 => parts.remove(0),
        _ if all => Condition::All(parts),
        _ => Condition::Any(parts),
    }
}

fn parentheses(reason: &str) -> Rejection {
    Rejection::Invalid { dump: "SAPSQL_WHERE_PARENTHESES", reason: reason.into() }
}

fn unexpected(token: Option<Token>) -> Rejection {
    match token {
        None => Rejection::syntax("The condition is incomplete."),
        Some(Token::Word(text) | Token::Literal(text)) => {
            Rejection::syntax(format!("\"{text}\" is not valid here."))
        }
        Some(Token::Comma) => Rejection::syntax("\",\" is not valid here."),
        Some(Token::Open(..) | Token::Close(..)) => {
            parentheses("A parenthesis is misplaced or lacks a blank.")
        }
    }
}
