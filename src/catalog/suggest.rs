//! The tables whose names are nearest to one that does not exist.
//!
//! DD02L has about a million rows, so SAP is asked only for the names that are one typing mistake away.

use std::sync::Arc;

use crate::client::Client;
use crate::error::{Result, did_you_mean};
use crate::filter::{Filter, Operator, Predicate};
use crate::runtime::CancelToken;
use crate::scan::{Options, Scan, read_texts};
use crate::schema::Table;

const TABLES: &str = "DD02L";
const MOST_CANDIDATES: usize = 200;

/// Describes a table. If there is none, the error suggests others, where the user may read DD02L.
pub fn describe(client: &Arc<Client>, name: &str, cancel: &CancelToken) -> Result<Table> {
    client.describe(name, cancel).map_err(|error| {
        let (Some("NOT_FOUND"), Some(name)) = (error.details.sap_key.as_deref(), &error.details.table) else {
            return error;
        };
        let names =
            if name == TABLES { Vec::new() } else { similar_names(client, name, cancel).unwrap_or_default() };
        let hint = did_you_mean(name, names.iter().flatten().map(String::as_str));
        let message = format!("{error}{hint}");
        error.with_message(message)
    })
}

fn similar_names(client: &Arc<Client>, name: &str, cancel: &CancelToken) -> Result<Vec<Vec<String>>> {
    let (names, patterns) = typo_candidates(name);
    let like = |pattern| vec![Predicate::of_texts("TABNAME", Operator::Like, [pattern])];
    let listed = vec![Predicate::of_texts("TABNAME", Operator::In, names)];
    let readable = vec![
        Predicate::of_texts("AS4LOCAL", Operator::In, ["A"]),
        Predicate::of_texts("TABCLASS", Operator::In, ["TRANSP", "VIEW", "POOL", "CLUSTER"]),
    ];
    let filter = Filter::All(vec![
        Filter::exact(patterns.into_iter().map(like).chain([listed]).collect()),
        Filter::exact(vec![readable]),
    ]);
    let options = Options {
        filter: Some(filter),
        max_rows: Some(MOST_CANDIDATES),
        ..Options::internal(TABLES, &["TABNAME"])
    };
    read_texts(&Scan::prepare(client, client.describe(TABLES, cancel)?, &options, cancel)?.start()?, cancel)
}

/// Whole names, and patterns for LIKE. No pattern starts with a wildcard, which would bypass the index.
fn typo_candidates(name: &str) -> (Vec<String>, Vec<String>) {
    let name: String = name.chars().filter(|&c| c.is_ascii_alphanumeric() || "/_".contains(c)).collect();
    let escaped = |part: &str| part.replace('_', "#_");
    let (mut names, mut patterns) = (vec![name.clone()], Vec::new());
    for at in 0..name.len() {
        let (before, here, after) = (&name[..at], &name[at..=at], &name[at + 1..]);
        names.push(format!("{before}{after}"));
        if let Some((next, rest)) = after.split_at_checked(1) {
            names.push(format!("{before}{next}{here}{rest}"));
        }
        if at == 0 {
            let firsts = ('A'..='Z').chain(['/']);
            names.extend(firsts.flat_map(|first| [format!("{first}{after}"), format!("{first}{name}")]));
        } else {
            patterns
                .extend([after, &name[at..]].map(|rest| format!("{}_{}", escaped(before), escaped(rest))));
        }
    }
    if !name.is_empty() {
        patterns.extend(["_", "__"].map(|more| escaped(&name) + more));
    }
    names.retain(|name| name.len() <= Table::MAX_NAME);
    patterns.retain(|pattern| pattern.len() <= 2 * Table::MAX_NAME);
    (names, patterns)
}
