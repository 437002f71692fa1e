//! The documents that CDHDR lists as changed.

use std::collections::{BTreeMap, HashSet};

use chrono::{DateTime, Utc};

use crate::error::{Error, Result};
use crate::extract::format::{StampWindow, Window};
use crate::extract::stamp::{Stamp, recent_rows};
use crate::filter::{Filter, Key, KeyColumns, Operator, Predicate, Value};
use crate::schema::{SapType, Table};
use crate::sync::calls::Calls;
use crate::sync::draft::MOST_HINTS;
use crate::sync::index::RowKey;
use crate::sync::source::Source;

/// The leading key values of the documents that have changed since `since`, by how many columns they fill.
///
/// CDHDR is far too large to read for its latest entry, so the mark is the time at which a run began.
pub fn changed(
    calls: &Calls<'_>,
    source: &Source,
    since: DateTime<Utc>,
) -> Result<BTreeMap<usize, HashSet<RowKey>>> {
    let (spec, mut documents) = (&source.spec, BTreeMap::<_, HashSet<_>>::new());
    let (Some(headers), Some(class)) = (&source.change_headers, &spec.keywords.change_documents) else {
        return Ok(documents);
    };
    let stamps = Stamp::all(headers, &spec.change_time.columns)?;
    let clock = spec.change_time.clock(&stamps[0]);
    let from = clock.at(since).and_then(|mark| clock.before(mark));
    let window = Window { stamps: vec![StampWindow { from, ..StampWindow::default() }], ..Window::default() };
    let of_class = Predicate {
        column: "OBJECTCLAS".to_owned(),
        operator: Operator::In,
        values: vec![Value::Text(class.clone())],
    };
    let filter = Filter::All(vec![Filter::exact(vec![vec![of_class]]), recent_rows(&stamps, &window)]);
    let client = calls.context.client.system(&calls.context.cancel)?.client;
    calls.read_texts(headers, &["OBJECTID".to_owned()], filter, &spec.options, |_, id| {
        let id = id.texts().concat();
        // Some classes put the client first. Nothing tells which do, and a key that does not exist costs little.
        let readings = [Some(id.as_str()), id.strip_prefix(&client)];
        for key in readings.into_iter().flatten().filter_map(|id| leading_key(&source.table, id)) {
            documents.entry(key.len()).or_default().insert(RowKey::new(key.iter()));
        }
        match documents.values().map(HashSet::len).sum::<usize>() > MOST_HINTS {
            true => Err(Error::filter(format!("More than {MOST_HINTS} documents have changed."))),
            false => Ok(()),
        }
    })?;
    Ok(documents)
}

/// Cuts an OBJECTID into as many key columns as it reaches. `None` if it cannot be a key of this table.
fn leading_key(table: &Table, id: &str) -> Option<Key> {
    let (mut rest, mut key) = (id.chars().peekable(), Key::new());
    for field in table.key().into_iter().map(|position| &table.fields[position]) {
        if rest.peek().is_none() {
            break;
        }
        let text = rest.by_ref().take(field.length).collect::<String>().trim_end().to_owned();
        let column = KeyColumns { fields: vec![field.clone()], unique: false };
        if field.sap_type != SapType::Char && !column.is_writable(std::slice::from_ref(&text)) {
            return None;
        }
        key.push(text);
    }
    Some(key).filter(|key| !key.is_empty())
}
