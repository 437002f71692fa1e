//! Decides what becomes of a run that an earlier attempt has left unfinished.

use std::time::Duration;

use chrono::Utc;

use super::baseline::Baseline;
use super::folder::unless_damaged;
use super::format::{Pending, Segment, Shape, State};
use super::index::Blobs;
use super::source::Source;
use crate::error::Result;
use crate::extract::format::System;

/// The run that is about to begin.
pub struct NextRun<'a> {
    pub source: &'a Source,
    pub system: &'a System,
    pub shape: &'a Shape,
    /// The state that it changes. `None` if it makes the copy anew.
    pub base: Option<&'a State>,
    /// Whether the user has asked for the whole table.
    pub asks_for_all: bool,
    /// Whether an earlier try in this call has found the copy damaged.
    pub follows_damage: bool,
}

pub enum Unfinished {
    Resumed(Box<Pending>),
    /// There is none, or its files have been deleted. `restarts` is for [`Pending::restarts`].
    GivenUp {
        restarts: u32,
    },
}

pub fn unfinished(
    next: &NextRun<'_>,
    baseline: &Baseline,
    blobs: &Blobs,
) -> Result<(Unfinished, Option<&'static str>)> {
    let folder = &next.source.folder;
    let Some(mut pending) = folder.pending()? else { return Ok((Unfinished::GivenUp { restarts: 0 }, None)) };
    pending.paused_seconds += (Utc::now() - pending.saved).num_seconds().unsigned_abs();
    let (state, committed) = (&pending.state, baseline.committed_files());
    let is_committed = baseline.state.as_ref().is_some_and(|last| last.id == state.id)
        || state.files.iter().any(|file| committed.contains(file.name.as_str()));
    let has_read = |segment: &Segment| segment.reread.as_ref().is_some_and(|reread| !reread.done.is_empty());
    let has_progress = pending.has_read_all || state.segments.iter().any(has_read);
    let (restarts, why) = if is_committed {
        (0, None)
    } else if !has_progress {
        (pending.restarts, None)
    } else if !asks_for_the_same(&pending, next) {
        (0, Some("it was begun with other keywords, or on another state of the copy"))
    } else if !has_its_files(&mut pending, next.source, blobs)? {
        (0, Some("some of its files are gone"))
    } else if let Some(why) = why_repeat(&pending, next.source) {
        (pending.restarts + 1, Some(why))
    } else {
        return Ok((Unfinished::Resumed(Box::new(pending)), None));
    };
    folder.close_run(pending.state.id, &committed)?;
    Ok((Unfinished::GivenUp { restarts }, why))
}

/// Whether the first rows that a run has read no longer stand for the present.
pub fn is_old(pending: &Pending, source: &Source) -> bool {
    pending.paused_seconds >= source.spec.keywords.longest_pause.as_secs()
}

fn asks_for_the_same(pending: &Pending, next: &NextRun<'_>) -> bool {
    let state = &pending.state;
    !next.follows_damage
        && (pending.full || !next.asks_for_all)
        && pending.base.is_none_or(|id| next.base.is_some_and(|base| base.id == id))
        && state.shape.difference(next.shape).is_none()
        && (&state.system, &state.marks.keywords) == (next.system, &next.source.spec.marks_digest())
}

fn has_its_files(pending: &mut Pending, source: &Source, blobs: &Blobs) -> Result<bool> {
    let present = source.folder.list()?;
    Ok(pending.state.files.iter().all(|file| present.get(&file.name) == Some(&file.bytes))
        && unless_damaged(blobs.check(pending.blobs()))?.is_some())
}

/// Why a run that could be resumed is better done again. That gives a commit whose rows are all of this night. But a
/// run that has stopped before may never get through in one go, and a load may need several nights in any case.
fn why_repeat(pending: &Pending, source: &Source) -> Option<&'static str> {
    let is_short =
        Duration::from_millis(pending.counts.milliseconds) < source.spec.keywords.least_resumed_work;
    match pending.restarts {
        _ if pending.base.is_none() => None,
        0 if is_old(pending, source) => Some("its rows are no longer current"),
        0 | 1 if is_short && !pending.was_stopped => Some("it had only just begun"),
        _ => None,
    }
}
