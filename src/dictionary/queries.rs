//! Two things that SAP tells on request: what the user may call, and how large tables are.

use std::collections::HashMap;

use super::{Caller, call_described};
use crate::transport::{Call, Failure};
use crate::wire::abap::{Interface, Literal, View};
use crate::wire::layout::RFC_FUNINT;

pub const ASK_AUTHORIZATION: &str = "RFC_SIMULATE_AUTH_CHECK";
pub const COUNT_ROWS: &str = "EM_GET_NUMBER_OF_ENTRIES";

pub fn authorization_query(user: &str, function: &str) -> Call {
    Call::new(ASK_AUTHORIZATION)
        .text_out("EV_AUTHORIZED", 1)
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

/// The rows of each table in the logon client. `function` describes [`COUNT_ROWS`]. A table whose count has failed is
/// left out.
pub fn count_rows(
    caller: Caller<'_>,
    function: &Interface,
    tables: &[&str],
) -> Result<HashMap<String, usize>, Failure> {
    let names = Literal::Rows(tables.iter().map(|table| Literal::texts([("TABNAME", table)])).collect());
    let [counts] = call_described(caller, function, &[("IT_TABLES", names)], ["IT_TABLES"])?;
    let counted = |row: View<'_>| {
        // SAP gives -1 for a count that failed. Any other negative one has overflowed, and is large.
        let rows = row.field("TABROWS")?.digits().filter(|&rows| rows != -1)?;
        Some((row.text_of("TABNAME"), usize::try_from(rows).unwrap_or(rows as u32 as usize)))
    };
    Ok(counts.view().rows().filter_map(counted).collect())
}
