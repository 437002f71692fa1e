//! Checks a user's ABAP text against the grammar and the dictionary, and spells it as every system accepts.

use super::column::{is_end_of_day, literal, stored};
use super::lexer::{Token, tokens};
use super::literal::escapes_well;
use super::{Condition, Context, Value};
use crate::dictionary::{Field, SapType};
use crate::error::{Error, Result};

const MAX_DEPTH: usize = 64;
const COMPARISONS: [&str; 12] = ["=", "<>", "<", ">", "<=", ">=", "EQ", "NE", "LT", "GT", "LE", "GE"];

pub fn check(text: &str, context: Context<'_>) -> Result<Condition> {
    let input = tokens(text).map_err(|why| broken(context, &why))?;
    let mut parser = Parser { input: &input, output: Vec::new(), context };
    if !input.is_empty() {
        parser.condition(0)?;
    }
    if !parser.input.is_empty() {
        return Err(parser.expected("AND, OR or the end"));
    }
    super::typed::within_limit(Condition::opaque(&parser.output))
}

fn broken(context: Context<'_>, why: &str) -> Error {
    Error::filter(format!(
        "The filter on {} is not a valid condition: {why}. Write it as in BUKRS = '1000' AND GJAHR >= '2026'.",
        context.table.name
    ))
}

struct Parser<'a> {
    input: &'a [Token],
    output: Vec<String>,
    context: Context<'a>,
}

impl Parser<'_> {
    fn expected(&self, what: &str) -> Error {
        let found = match self.input.first() {
            Some(Token::Word(word)) => word.clone(),
            Some(Token::Quoted(text)) => format!("'{text}'"),
            Some(Token::Symbol(symbol)) => (*symbol).to_owned(),
            None => "the end".to_owned(),
        };
        broken(self.context, &format!("expected {what}, found {found}"))
    }

    fn advance(&mut self, spelled: &str) {
        self.output.push(spelled.to_owned());
        self.input = &self.input[1..];
    }

    fn accept(&mut self, wanted: &str) -> bool {
        let found = match self.input.first() {
            Some(Token::Word(word)) => word == wanted,
            Some(Token::Symbol(symbol)) => *symbol == wanted,
            _ => false,
        };
        if found {
            self.advance(wanted);
        }
        found
    }

    fn require(&mut self, wanted: &str) -> Result<()> {
        if self.accept(wanted) { Ok(()) } else { Err(self.expected(wanted)) }
    }

    fn condition(&mut self, depth: usize) -> Result<()> {
        if depth > MAX_DEPTH {
            return Err(broken(self.context, &format!("it nests more than {MAX_DEPTH} parentheses")));
        }
        loop {
            self.accept("NOT");
            if self.accept("(") {
                self.condition(depth + 1)?;
                self.require(")")?;
            } else {
                self.predicate()?;
            }
            if !self.accept("AND") && !self.accept("OR") {
                return Ok(());
            }
        }
    }

    fn column(&mut self) -> Result<Field> {
        let Some(Token::Word(name)) = self.input.first() else { return Err(self.expected("a column")) };
        let position = self
            .context
            .table
            .position(name)
            .map_err(|error| Error { kind: crate::error::Kind::Filter, ..error })?;
        let field = self.context.usable(position)?.clone();
        self.advance(&field.name);
        Ok(field)
    }

    fn predicate(&mut self) -> Result<()> {
        let field = self.column()?;
        if COMPARISONS.iter().any(|operator| self.accept(operator)) {
            return self.value(&field);
        }
        if self.accept("IS") {
            self.accept("NOT");
            return self.require("NULL");
        }
        self.accept("NOT");
        if self.accept("BETWEEN") {
            self.value(&field)?;
            self.require("AND")?;
            self.value(&field)
        } else if self.accept("IN") {
            self.require("(")?;
            self.value(&field)?;
            while self.accept(",") {
                self.value(&field)?;
            }
            self.require(")")
        } else if self.accept("LIKE") {
            if !matches!(
                field.sap_type,
                SapType::Char | SapType::Numc | SapType::ShortString | SapType::Date | SapType::Time
            ) {
                return Err(broken(
                    self.context,
                    &format!("LIKE needs a text column, and {} is {}", field.name, field.datatype),
                ));
            }
            let pattern = self.pattern(&field, 2 * field.length)?;
            if self.accept("ESCAPE") && !escapes_well(&pattern, &self.pattern(&field, 1)?) {
                return Err(broken(self.context, "the ESCAPE character must stand before %, _ or itself"));
            }
            Ok(())
        } else {
            Err(self.expected(&format!("a comparison, BETWEEN, IN, LIKE or IS NULL after {}", field.name)))
        }
    }

    fn value(&mut self, field: &Field) -> Result<()> {
        let value = match self.input.first() {
            Some(Token::Quoted(text)) => Value::Text(text.clone()),
            Some(Token::Word(word)) if word.chars().all(|c| c.is_ascii_digit() || "+-.".contains(c)) => {
                Value::Number(word.clone())
            }
            _ => return Err(self.expected("a value in single quotes")),
        };
        let stored = stored(field, &value)?;
        if is_end_of_day(field, &stored) {
            return Err(broken(
                self.context,
                "some systems dump on the time '240000', so compare with '235959'",
            ));
        }
        let written = literal(field, &stored, self.context.screen)?;
        self.advance(written.as_str());
        Ok(())
    }

    fn pattern(&mut self, field: &Field, longest: usize) -> Result<String> {
        match self.input.first() {
            Some(Token::Quoted(text)) if (1..=longest).contains(&text.encode_utf16().count()) => {
                let written = literal(field, text, self.context.screen)?;
                self.advance(written.as_str());
                Ok(text.clone())
            }
            _ => Err(self.expected(&format!("a quoted text of 1 to {longest} characters"))),
        }
    }
}
