//! Two things that SAP tells on request: what the user may call, and how large tables are.

use std::collections::HashMap;

use super::Caller;
use crate::transport::{Call, Failure, Parameter};
use crate::wire::layout::{TABLE_ROWS, Value};

pub const ASK_AUTHORIZATION: &str = "RFC_SIMULATE_AUTH_CHECK";
pub const COUNT_ROWS: &str = "EM_GET_NUMBER_OF_ENTRIES";

pub fn authorization_query(function: &str) -> Call {
    Call::new(ASK_AUTHORIZATION)
        .with("EV_AUTHORIZED", Parameter::TextOut { width: 1 })
        .text("IV_FM", 30, function)
}

/// To call a function without the authorization would leave a short dump.
pub fn may_call(caller: Caller<'_>, function: &str) -> Result<bool, Failure> {
    Ok(caller(&authorization_query(function))?.text("EV_AUTHORIZED")? == "X")
}

/// The rows of each table in the logon client. `None` if the user may not count them.
pub fn row_counts(caller: Caller<'_>, tables: &[&str]) -> Result<Option<HashMap<String, usize>>, Failure> {
    if !may_call(caller, COUNT_ROWS)? {
        return Ok(None);
    }
    let rows = tables.iter().flat_map(|table| TABLE_ROWS.row(&[("TABNAME", Value::Text(table))])).collect();
    let call = Call::new(COUNT_ROWS).with("IT_TABLES", Parameter::Table { layout: &TABLE_ROWS, rows });
    let counted = |row: &Vec<u8>| {
        // An INT4 that has overflowed is large.
        Some((TABLE_ROWS.text(row, "TABNAME"), TABLE_ROWS.int(row, "TABROWS")? as u32 as usize))
    };
    Ok(Some(caller(&call)?.rows("IT_TABLES")?.iter().filter_map(counted).collect()))
}
