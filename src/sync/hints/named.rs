//! Which rows the hints of a table name since some marks.

use std::collections::HashSet;

use chrono::{DateTime, Utc};

use super::change_documents;
use crate::error::{Error, Result};
use crate::extract::format::{StampWindow, Window};
use crate::extract::stamp::recent_rows;
use crate::extract::watermark::Clock;
use crate::filter::Filter;
use crate::sync::baseline::Baseline;
use crate::sync::calls::{Calls, positions};
use crate::sync::delta::DeltaLog;
use crate::sync::draft::MOST_HINTS;
use crate::sync::folder::unless_damaged;
use crate::sync::format::{Marks, State};
use crate::sync::index::{Blobs, RowKey};
use crate::sync::source::{Source, key_names};

/// What it takes to evaluate the hints of any table in a job.
#[derive(Clone, Copy)]
pub struct Hints<'a> {
    pub calls: &'a Calls<'a>,
    pub delta: &'a dyn DeltaLog,
    pub sources: &'a [Source],
}

/// The rows whose `columns` hold one of `keys`.
pub struct Documents {
    pub columns: Vec<String>,
    pub keys: HashSet<RowKey>,
}

pub struct Named {
    /// The rows with a recent stamp.
    pub recent: Option<Filter>,
    pub documents: Vec<Documents>,
}

impl<'a> Hints<'a> {
    pub fn named(&self, source: &Source, marks: &Marks) -> Result<Named> {
        let key = key_names(&source.table);
        let changed = change_documents::changed(self.calls, source, marks.started)?.into_iter();
        let mut documents: Vec<_> =
            changed.map(|(filled, keys)| Documents { columns: key[..filled].to_vec(), keys }).collect();
        if let Some((parent, state)) = self.followed(source)? {
            let unknown = || {
                Error::filter(format!(
                    "{} has no record of its changes, because it was read whole or has not been synced.",
                    parent.table.name
                ))
            };
            let changes =
                state.zip(marks.followed).map(|(state, after)| changes_after(parent, &state, after));
            let changes = unless_damaged(changes.ok_or_else(unknown)?)?.flatten().ok_or_else(unknown)?;
            match documents.iter_mut().find(|logged| logged.columns == changes.columns) {
                Some(logged) => logged.keys.extend(changes.keys),
                None => documents.push(changes),
            }
        }
        let window = window(source, &marks.stamps, Utc::now());
        Ok(Named {
            recent: (!source.stamps.is_empty()).then(|| recent_rows(&source.stamps, &window)),
            documents,
        })
    }

    /// The table that `source` follows, and the state of its last commit.
    pub fn followed(&self, source: &Source) -> Result<Option<(&'a Source, Option<State>)>> {
        let Some(parent) = source.parent(self.sources)? else { return Ok(None) };
        Ok(Some((parent, Baseline::load(self.delta, &parent.folder)?.state)))
    }
}

/// The stamps that a run reads, if it begins at `started` and continues from `marks`.
pub fn window(source: &Source, marks: &[Option<chrono::NaiveDateTime>], started: DateTime<Utc>) -> Window {
    let stamp = |(position, clock): (usize, Clock)| {
        let previous = marks.get(position).copied().flatten();
        let from = previous.and_then(|mark| clock.before(mark));
        StampWindow { previous, from, ceiling: clock.at(started).unwrap_or_default(), largest: None }
    };
    let clocks = source.spec.watermark.iter().flat_map(|watermark| watermark.clocks(&source.stamps));
    Window { stamps: clocks.enumerate().map(stamp).collect(), ..Window::default() }
}

/// The keys that the runs of `parent` have recorded since its state with the id `after`, if all are still there.
fn changes_after(parent: &Source, state: &State, after: u64) -> Result<Option<Documents>> {
    let (columns, mut keys) = (key_names(&parent.table), HashSet::new());
    let first = state.changes.iter().position(|changes| changes.after == after);
    let first = first.or((state.id == after).then_some(state.changes.len()));
    let Some((first, stored)) = first.zip(positions(&columns, &state.shape.key)) else { return Ok(None) };
    let blobs = Blobs::new(&parent.folder)?;
    for blob in state.changes[first..].iter().flat_map(|changes| &changes.keys) {
        keys.extend(blobs.entries(blob)?.iter().map(|entry| entry.key.project(&stored)));
        if keys.len() > MOST_HINTS {
            return Ok(None);
        }
    }
    Ok(Some(Documents { columns, keys }))
}
