//! Parses a user's ABAP text, and writes it again in a form that every system accepts. Its values are converted in
//! the same way as those of the other kinds of filter.
//!
//! Each NOT is pushed down into the comparisons, so `NOT A < 1` becomes `A >= 1`. The comparisons treat a database
//! NULL as the initial value, and an SQL NOT around them would lose such rows.

use super::clauses::{Conjunction, Term};
use super::conditions::amounts::AmountTest;
use super::conditions::column::Column;
use super::conditions::comparison;
use super::conditions::condition::Condition;
use super::conditions::context::Context;
use super::conditions::limits::collect_within_limit;
use super::conditions::operator::Operator;
use super::lexer::{Token, tokens};
use super::values::convert::ValueMode;
use super::values::value::{Value, is_digits};
use crate::error::{Error, Kind, Result};
use crate::schema::{Field, SapType};

const MAX_DEPTH: usize = 64;
/// For each comparison: its symbol and its keyword, its operator, and the operator of its negation.
const COMPARISONS: [([&str; 2], Operator, Operator); 6] = [
    (["=", "EQ"], Operator::In, Operator::NotIn),
    (["<>", "NE"], Operator::NotIn, Operator::In),
    (["<", "LT"], Operator::Below, Operator::AtLeast),
    ([">", "GT"], Operator::Above, Operator::AtMost),
    (["<=", "LE"], Operator::AtMost, Operator::Above),
    ([">=", "GE"], Operator::AtLeast, Operator::Below),
];

pub fn add<'a>(text: &str, all: &mut Conjunction<'a>, context: Context<'a>, mode: ValueMode) -> Result<()> {
    let input = tokens(text).map_err(|why| syntax_error(context, &why))?;
    let Conjunction { names_client, amount_tests, terms } = all;
    let mode = ValueMode { abap: true, ..mode };
    let mut parser = Parser { input: &input, context, mode, names_client, amount_tests };
    let condition = if input.is_empty() { Condition::default() } else { parser.alternatives(false, 0)? };
    if !parser.input.is_empty() {
        return Err(parser.expected("AND, OR or the end"));
    }
    terms.push(Term::Whole(Some(condition)));
    Ok(())
}

fn syntax_error(context: Context<'_>, why: &str) -> Error {
    Error::filter(format!(
        "The filter on {} is not a valid condition: {why}. Write it as in BUKRS = '1000' AND GJAHR >= '2026'.",
        context.table.name
    ))
}

/// What SPACE and INITIAL stand for.
fn initial(field: &Field) -> Value {
    match field.sap_type {
        SapType::Char | SapType::ShortString => Value::Text(String::new()),
        SapType::Numc if field.datatype == "ACCP" => Value::Text(String::new()),
        SapType::Date | SapType::UtcLong => Value::Null,
        SapType::Raw => Value::Bytes("00".repeat(field.length)),
        _ => Value::Number("0".to_owned()),
    }
}

/// A recursive-descent parser that writes the condition as it goes. In its methods, `negated` is true under an odd
/// number of NOTs, where AND and OR change places.
struct Parser<'a> {
    input: &'a [Token],
    context: Context<'a>,
    mode: ValueMode,
    names_client: &'a mut bool,
    amount_tests: &'a mut Vec<AmountTest>,
}

impl Parser<'_> {
    fn expected(&self, what: &str) -> Error {
        let found = match self.input.first() {
            Some(Token::Word(word)) => word.clone(),
            Some(Token::Quoted(text)) => format!("'{text}'"),
            Some(Token::Symbol(symbol)) => (*symbol).to_owned(),
            None => "the end".to_owned(),
        };
        syntax_error(self.context, &format!("expected {what}, found {found}"))
    }

    fn accept(&mut self, wanted: &str) -> bool {
        let found = match self.input.first() {
            Some(Token::Word(word)) => word == wanted,
            Some(Token::Symbol(symbol)) => *symbol == wanted,
            _ => false,
        };
        self.input = &self.input[usize::from(found)..];
        found
    }

    fn require(&mut self, wanted: &str) -> Result<()> {
        if self.accept(wanted) { Ok(()) } else { Err(self.expected(wanted)) }
    }

    /// Parses operands with `word` between them.
    fn series(
        &mut self,
        word: &str,
        negated: bool,
        operand: impl Fn(&mut Self) -> Result<Condition>,
    ) -> Result<Condition> {
        let earlier_tests = self.amount_tests.len();
        let operands = (0..).map_while(|index| (index == 0 || self.accept(word)).then(|| operand(self)));
        let operands = collect_within_limit(operands)?;
        if (word == "OR") != negated {
            self.any(operands, earlier_tests)
        } else {
            Ok(Condition::all(operands))
        }
    }

    /// An OR. `earlier_tests` is the number of amount tests before its first operand was parsed.
    fn any(&self, operands: Vec<Condition>, earlier_tests: usize) -> Result<Condition> {
        match self.amount_tests.get(earlier_tests).filter(|_| operands.len() > 1) {
            Some(test) => Err(AmountTest::refusal(&self.context.table.fields[test.position].name)),
            None => Ok(Condition::any(operands)),
        }
    }

    fn alternatives(&mut self, negated: bool, depth: usize) -> Result<Condition> {
        if depth > MAX_DEPTH {
            return Err(syntax_error(self.context, &format!("it nests more than {MAX_DEPTH} parentheses")));
        }
        self.series("OR", negated, |parser| parser.series("AND", negated, |it| it.operand(negated, depth)))
    }

    fn operand(&mut self, negated: bool, depth: usize) -> Result<Condition> {
        let negated = negated != self.accept("NOT");
        if !self.accept("(") {
            return self.predicate(negated);
        }
        let inner = self.alternatives(negated, depth + 1)?;
        self.require(")").map(|()| inner)
    }

    fn predicate(&mut self, negated: bool) -> Result<Condition> {
        let Some((Token::Word(name), rest)) = self.input.split_first() else {
            return Err(self.expected("a column"));
        };
        let position = self.context.position(name).map_err(|error| Error { kind: Kind::Filter, ..error })?;
        let field = &*self.context.table.fields[position];
        self.input = rest;

        let mut comparisons = COMPARISONS.iter();
        if let Some(&(_, operator, opposite)) =
            comparisons.find(|(words, ..)| words.iter().any(|it| self.accept(it)))
        {
            let value = self.value(field)?;
            return self.compare(position, if negated { opposite } else { operator }, &[value]);
        }
        let is = self.accept("IS");
        let negated = negated != self.accept("NOT");
        let among = if negated { Operator::NotIn } else { Operator::In };
        if is && self.accept("INITIAL") {
            let blank_time = (field.sap_type == SapType::Time).then_some(Value::Null);
            self.compare(position, among, &Vec::from_iter([initial(field)].into_iter().chain(blank_time)))
        } else if is {
            self.require("NULL")?;
            let name = &self.context.usable(position)?.name;
            Ok(if negated { Condition::is_not_null(name) } else { Condition::is_null(name) })
        } else if self.accept("BETWEEN") {
            let (low, (), high) = (self.value(field)?, self.require("AND")?, self.value(field)?);
            let [from, to] = if negated {
                [Operator::Below, Operator::Above]
            } else {
                [Operator::AtLeast, Operator::AtMost]
            };
            let earlier_tests = self.amount_tests.len();
            let sides = [self.compare(position, from, &[low])?, self.compare(position, to, &[high])?];
            if negated { self.any(sides.into(), earlier_tests) } else { Ok(Condition::all(sides)) }
        } else if self.accept("IN") {
            self.require("(")?;
            let mut values = vec![self.value(field)?];
            while self.accept(",") {
                values.push(self.value(field)?);
            }
            self.require(")")?;
            self.compare(position, among, &values)
        } else if self.accept("LIKE") {
            let column = Column::new(self.context, position, self.mode)?;
            let pattern = Value::Text(self.quoted("a pattern in single quotes", |_| true)?);
            let is_one = |text: &str| text.chars().count() == 1 && text != " ";
            let escape = self.accept("ESCAPE").then(|| self.quoted("one character in single quotes", is_one));
            comparison::like(&column, &pattern, escape.transpose()?.and_then(|it| it.chars().next()), negated)
        } else {
            Err(self.expected(&format!("a comparison, BETWEEN, IN, LIKE or IS NULL after {}", field.name)))
        }
    }

    fn compare(&mut self, position: usize, operator: Operator, values: &[Value]) -> Result<Condition> {
        if self.context.is_client(position) {
            self.context.require_own_client(operator, values, self.mode)?;
            *self.names_client = true;
            return Ok(Condition::default());
        }
        let column = Column::new(self.context, position, self.mode)?.for_values(self.context, values)?;
        let condition = comparison::condition(&column, operator, values)?;
        self.amount_tests.extend(column.test(operator, values)?);
        Ok(condition)
    }

    fn quoted(&mut self, what: &str, fits: impl Fn(&str) -> bool) -> Result<String> {
        match self.input.split_first() {
            Some((Token::Quoted(text), rest)) if fits(text) => {
                self.input = rest;
                Ok(text.clone())
            }
            _ => Err(self.expected(what)),
        }
    }

    fn value(&mut self, field: &Field) -> Result<Value> {
        const WHAT: &str = "a value in single quotes";
        let Some((Token::Word(word), rest)) = self.input.split_first() else {
            return self.quoted(WHAT, |_| true).map(Value::Text);
        };
        let value = match word.trim_start_matches('@') {
            "SPACE" => initial(field),
            "ABAP_TRUE" => Value::Text("X".to_owned()),
            "ABAP_FALSE" => Value::Text(String::new()),
            "SY-MANDT" => Value::Text(self.context.client.to_owned()),
            word if is_digits(word) && !word.starts_with('0') => Value::Number(word.to_owned()),
            word if word.contains(|c: char| c.is_ascii_digit())
                && word.chars().all(|c| c.is_ascii_digit() || "+-.".contains(c)) =>
            {
                Value::Text(word.to_owned())
            }
            _ => return Err(self.expected(WHAT)),
        };
        self.input = rest;
        Ok(value)
    }
}
