//! Two things that SAP tells on request: what the user may call, and how large tables are.

use std::collections::HashMap;

use super::Caller;
use crate::transport::{Call, Failure, Parameter};
use crate::wire::layout::{RFC_FUNINT, TABLE_ROWS, Value};

pub const ASK_AUTHORIZATION: &str = "RFC_SIMULATE_AUTH_CHECK";
pub const COUNT_ROWS: &str = "EM_GET_NUMBER_OF_ENTRIES";

pub fn authorization_query(user: &str, function: &str) -> Call {
    Call::new(ASK_AUTHORIZATION)
        .with("EV_AUTHORIZED", Parameter::TextOut { width: 1 })
        .text("IV_FM", 30, function)
        .text("IV_USER", 12, user)
}

/// Asks whether `user` may call `function`. Simply trying it would leave a short dump if not.
pub fn may_call(caller: Caller<'_>, user: &str, function: &str) -> Result<bool, Failure> {
    Ok(caller(&authorization_query(user, function))?.text("EV_AUTHORIZED")? == "X")
}

/// Whether the system has this function. Simply trying it would leave a short dump if not.
pub fn exists(caller: Caller<'_>, function: &str) -> Result<bool, Failure> {
    let call = Call::new("RFC_GET_FUNCTION_INTERFACE")
        .text("FUNCNAME", 30, function)
        .table_out("PARAMS", &RFC_FUNINT);
    match caller(&call) {
        Err(Failure::Fault(fault)) if fault.key == "FU_NOT_FOUND" => Ok(false),
        outcome => outcome.map(|_| true),
    }
}

/// The rows of each table in the logon client. `None` if the user may not count them.
pub fn row_counts(
    caller: Caller<'_>,
    user: &str,
    tables: &[&str],
) -> Result<Option<HashMap<String, usize>>, Failure> {
    may_call(caller, user, COUNT_ROWS)?.then(|| count_rows(caller, tables)).transpose()
}

/// As [`row_counts`], for a user who is known to be allowed. A table whose count has failed is left out.
pub fn count_rows(caller: Caller<'_>, tables: &[&str]) -> Result<HashMap<String, usize>, Failure> {
    let rows = tables.iter().flat_map(|table| TABLE_ROWS.row(&[("TABNAME", Value::Text(table))])).collect();
    let call = Call::new(COUNT_ROWS).with("IT_TABLES", Parameter::Table { layout: &TABLE_ROWS, rows });
    let counted = |row: &Vec<u8>| {
        // SAP gives -1 for a count that failed. Any other negative one has overflowed, and is large.
        let rows = TABLE_ROWS.int(row, "TABROWS").filter(|&rows| rows != -1)?;
        Some((TABLE_ROWS.text(row, "TABNAME"), rows as u32 as usize))
    };
    Ok(caller(&call)?.rows("IT_TABLES")?.iter().filter_map(counted).collect())
}
