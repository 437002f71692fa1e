//! Asks SAP for the sizes of tables, so that a job can start the largest first.

use std::collections::HashMap;

use crate::client::Client;
use crate::dictionary::COUNT_ROWS;
use crate::runtime::CancelToken;

/// The number of rows of each table in the logon client. Empty if SAP cannot count them.
pub fn count(client: &Client, tables: &[&str], cancel: &CancelToken) -> HashMap<String, usize> {
    if tables.is_empty() {
        return HashMap::new();
    }
    let counts = client.count_tables(&|call| client.call(call, cancel), tables, cancel);
    if counts.is_empty() {
        client.log.info(format!("{COUNT_ROWS} is not available, so tables without an earlier run go last."));
    }
    counts
}
