//! A few rows of DD02L, which has about a million. Every call names them, so that each is a look-up by key.

use std::rc::Rc;

use super::context::{ProbeContext, ProbeResult, ProbedTable, Rows, require};
use crate::dictionary::ReadCall;
use crate::error::Error;
use crate::filter::{Condition, InjectionCheck, Literal};
use crate::schema::RowSkips;

/// Digits, letters and the underscore meet in these names, which is where databases differ in their order.
#[rustfmt::skip]
pub const NAMES: [&str; 17] = [
    "D010TAB", "DD02L", "DD02T", "DD03L", "DD40L", "E070", "REPOSRC", "RZLLITAB", "SFLIGHT", "T000", "T006", "T100",
    "TADIR", "TCURR", "TCURX", "USR01", "USR_CUST",
];
/// The key comes first.
pub const COLUMNS: [&str; 5] = ["TABNAME", "AS4LOCAL", "AS4VERS", "TABCLASS", "CLIDEP"];
/// SAP compresses a reply from this many rows.
pub const COMPRESSED_FROM: usize = 9;

pub fn literal(text: &str) -> ProbeResult<Literal> {
    Ok(Literal::new(text, InjectionCheck::STRICTEST).map_err(Error::filter)?)
}

pub fn among<'a>(column: &str, texts: impl IntoIterator<Item = &'a str>) -> ProbeResult<Condition> {
    Ok(Condition::among(column, &texts.into_iter().map(literal).collect::<ProbeResult<Vec<_>>>()?))
}

pub struct Sample<'a> {
    pub probed: Rc<ProbedTable<'a>>,
    /// In the order of GET_SORTED, if there is that.
    pub rows: Rows,
}

impl<'a> Sample<'a> {
    pub fn of(context: &ProbeContext<'a>) -> ProbeResult<Self> {
        let mut sample = Self { probed: context.table("DD02L")?, rows: Rows::new() };
        sample.rows = context.sample.get_or_init(|| sample.narrowed(Condition::default())).clone()?;
        require(
            sample.rows.len() >= COMPRESSED_FROM,
            "DD02L does not return the tables that every system has",
        )?;
        Ok(sample)
    }

    /// Of the rows with these names, those that meet a condition.
    pub fn read_call<'n>(
        &self,
        names: impl IntoIterator<Item = &'n str>,
        condition: Condition,
    ) -> ProbeResult<ReadCall<'_>> {
        let named = [among("TABNAME", names)?, among("AS4LOCAL", ["A"])?, condition];
        Ok(ReadCall {
            lines: Condition::all(named).lines(),
            window: RowSkips::first(2 * NAMES.len()),
            sorted: self.probed.function.sorts,
            ..self.probed.select(&COLUMNS)?
        })
    }

    pub fn narrowed(&self, condition: Condition) -> ProbeResult<Rows> {
        self.probed.call(&self.read_call(NAMES, condition)?)
    }

    pub fn rows_named(&self, is_wanted: impl Fn(&str) -> bool) -> Rows {
        self.rows.iter().filter(|row| is_wanted(&row[0])).cloned().collect()
    }
}
