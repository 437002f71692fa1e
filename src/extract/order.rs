//! How large tables are, so that the largest can go first.

use std::collections::HashMap;

use crate::dictionary::{COUNT_ROWS, row_counts};
use crate::scan::Client;
use crate::transport::Stop;
use crate::wire::logon::System;

/// The rows of each table in the logon client. Empty if SAP does not tell.
pub fn count(client: &Client, tables: &[&str], stop: &Stop) -> HashMap<String, usize> {
    if tables.is_empty() {
        return HashMap::new();
    }
    let ask = |system: System| row_counts(&|call| client.call(call, stop), &system.user, tables).ok()?;
    let counts = client.system(stop).ok().and_then(ask).unwrap_or_default();
    if counts.is_empty() {
        client
            .journal
            .info(format!("{COUNT_ROWS} is not available, so tables without an earlier run go last."));
    }
    counts
}
