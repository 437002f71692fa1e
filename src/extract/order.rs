//! How large tables are, so that the largest can go first.

use std::collections::HashMap;

use crate::scan::Client;
use crate::transport::{Call, Failure, Parameter, Stop};
use crate::wire::layout::{TABLE_ROWS, Value};

const COUNT: &str = "EM_GET_NUMBER_OF_ENTRIES";

/// The rows of each table in the logon client. Empty if SAP does not tell.
pub fn count(client: &Client, tables: &[&str], stop: &Stop) -> HashMap<String, usize> {
    if tables.is_empty() {
        return HashMap::new();
    }
    let ask = || -> Result<_, Failure> {
        // A call without the authorization would leave a short dump.
        let check = Call::new("RFC_SIMULATE_AUTH_CHECK")
            .with("EV_AUTHORIZED", Parameter::TextOut { width: 1 })
            .text("IV_FM", 30, COUNT);
        if client.call(&check, stop)?.text("EV_AUTHORIZED")? != "X" {
            return Ok(Vec::new());
        }
        let rows =
            tables.iter().flat_map(|table| TABLE_ROWS.row(&[("TABNAME", Value::Text(table))])).collect();
        let call = Call::new(COUNT).with("IT_TABLES", Parameter::Table { layout: &TABLE_ROWS, rows });
        Ok(client.call(&call, stop)?.rows("IT_TABLES")?)
    };
    let rows = ask().unwrap_or_default();
    if rows.is_empty() {
        client.journal.info(format!("{COUNT} is not available, so tables without an earlier run go last."));
    }
    let counted = |row: &Vec<u8>| {
        // An INT4 that has overflowed is large.
        Some((TABLE_ROWS.text(row, "TABNAME"), TABLE_ROWS.int(row, "TABROWS")? as u32 as usize))
    };
    rows.iter().filter_map(counted).collect()
}
