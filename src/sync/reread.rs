//! Reads the scheduled segments from SAP, and compares them with the index.
//!
//! SAP may return a segment's range in several pages, in any order. Each page becomes a segment, and its new and
//! changed rows are written at once. Only when all pages are there does it show which old rows are gone.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

use super::calls::Page;
use super::draft::Draft;
use super::format::{Bound, Piece, Reread, Segment};
use super::index::{Entry, RowKey};
use super::source::key_names;
use crate::error::{Error, Result};
use crate::extract::stamp;
use crate::scan::{FirstCall, Run};

/// The most changes that are examined one by one.
const MOST_AUDITED: usize = 10_000;

/// What the reads after a run's hints have found out about those.
#[derive(Default)]
pub struct Findings {
    /// The keys of new rows that the hints have named, and that no range has returned yet.
    pub unplaced: HashSet<RowKey>,
    /// The old and the new entry of rows that were updated.
    pub updates: Vec<(Entry, Entry)>,
    /// The keys of new rows that no hint has named, in ranges that have lost rows too. No count need show those.
    pub hidden_inserts: Vec<RowKey>,
    /// The updates beyond those in `updates`.
    pub further_updates: usize,
}

/// Where in a run a read stands.
pub enum Phase<'f> {
    /// It needs no further check, so checkpoints are saved, and one more before a failure is returned.
    Resumable,
    AfterHints(&'f mut Findings),
}

/// A segment of which some pages have come.
#[derive(Default)]
struct Comparison {
    /// The old entries that no page has returned yet, by digest.
    unmatched: HashMap<u128, Vec<Entry>>,
    /// How many old entries have each hash of a key.
    old_keys: HashMap<u64, usize>,
    hasher: RandomState,
    /// The new entries that may replace an old one.
    versions: HashMap<RowKey, Vec<Entry>>,
    /// After the hints: some keys that are new, and that no hint has named.
    unnamed: Vec<RowKey>,
    /// The bounds that have come as only one of a lower and an upper end. None is left once all pages are there.
    loose_ends: HashSet<Bound>,
}

impl Comparison {
    fn new(segment: &Segment, old: Vec<Entry>) -> Self {
        let mut own = Self::default();
        own.toggle_ends(&segment.piece);
        for entry in old {
            *own.old_keys.entry(own.hasher.hash_one(&entry.key)).or_default() += 1;
            own.unmatched.entry(entry.digest).or_insert_with(|| Vec::with_capacity(1)).push(entry);
        }
        own
    }

    fn toggle_ends(&mut self, piece: &Piece) {
        for bound in piece.low.iter().chain(&piece.high) {
            if !self.loose_ends.remove(bound) {
                self.loose_ends.insert(bound.clone());
            }
        }
    }

    /// Takes a row from SAP, and returns whether it is new to the copy. If not, `entry` gets the row's file group.
    fn add(&mut self, entry: &mut Entry) -> bool {
        if self.old_keys.is_empty() {
            return true;
        }
        if let Some(equal) = self.unmatched.get_mut(&entry.digest)
            && let Some(position) = equal.iter().rposition(|old| old.key == entry.key)
        {
            entry.group = equal.swap_remove(position).group;
            return false;
        }
        // Of several old rows with one key, none can be told to be the one that has changed.
        if self.old_keys.get(&self.hasher.hash_one(&entry.key)) == Some(&1) {
            self.versions.entry(entry.key.clone()).or_default().push(entry.clone());
        }
        true
    }
}

struct Reader<'d, 'a> {
    draft: &'d mut Draft<'a>,
    phase: Phase<'d>,
    /// For each piece that the read began with, the position of its segment.
    origins: Vec<usize>,
    open: HashMap<usize, Comparison>,
}

/// Replaces each scheduled segment with what SAP holds in its range now.
pub fn read_scheduled<'d>(draft: &'d mut Draft<'_>, phase: Phase<'d>) -> Result<()> {
    let is_resumable = matches!(phase, Phase::Resumable);
    let segments = draft.pending.state.segments.iter().enumerate();
    let scheduled = segments.filter_map(|(position, segment)| Some((position, segment.reread.as_ref()?)));
    let unread = scheduled
        .flat_map(|(position, it)| it.unread.iter().map(move |piece| (position, piece.clone().into())));
    let (origins, pieces): (Vec<_>, Vec<_>) = unread.unzip();
    if !pieces.is_empty() {
        let (calls, started) = (draft.calls, Instant::now());
        let is_small =
            |&at: &usize| draft.pending.state.segments[at].rows < draft.index.page_rows(calls.page_rows());
        let fit_pages =
            draft.pending.base.is_some() && (draft.scan.key().sorted || origins.iter().all(is_small));
        let rows = origins.iter().map(|&at| draft.pending.state.segments[at].rows);
        let run = draft.scan.start_placed(
            pieces,
            if fit_pages { FirstCall::Read(rows.collect()) } else { FirstCall::Any },
            calls.page_rows(),
        )?;
        if draft.pending.full {
            estimate_total(draft, &run);
        }
        let mut reader = Reader { draft: &mut *draft, phase, origins, open: HashMap::new() };
        let mut due = calls.context.next_checkpoint(Duration::ZERO);
        let outcome = calls.drain(&run, |page| {
            page.map_or(Ok(()), |page| reader.on_page(page))?;
            if is_resumable && started.elapsed() >= due {
                reader.checkpoint(&run)?;
                due = calls.context.next_checkpoint(started.elapsed());
            }
            Ok(())
        })?;
        if outcome.is_err() && is_resumable {
            reader.checkpoint(&run)?;
        }
        outcome?;
    }
    let segments = std::mem::take(&mut draft.pending.state.segments);
    for mut segment in segments {
        match segment.reread.take() {
            None => draft.pending.state.segments.push(segment),
            Some(reread) => draft.pending.state.segments.extend(in_key_order(&segment.piece, reread.done)?),
        }
    }
    Ok(())
}

/// For the progress of a full run: the rows that the copy has in the scheduled segments, or else the table's size.
fn estimate_total(draft: &Draft<'_>, run: &Run) {
    let scheduled = || draft.pending.state.segments.iter().filter(|segment| segment.reread.is_some());
    let rereads = scheduled().flat_map(|segment| &segment.reread);
    let done: usize = rereads.flat_map(|reread| &reread.done).map(|page| page.rows).sum();
    match scheduled().map(|segment| segment.rows).sum::<usize>() {
        0 if draft.pending.base.is_none() => run.reads_rest_of_table(done, draft.calls.context.count_after),
        rows => run.expect_rows(rows.checked_sub(done)),
    }
}

/// Chains the pages by their bounds, which also proves that they cover the range.
fn in_key_order(range: &Piece, pages: Vec<Segment>) -> Result<Vec<Segment>> {
    let count = pages.len();
    let mut by_start: HashMap<_, _> = pages.into_iter().map(|page| (page.piece.low.clone(), page)).collect();
    let first = by_start.remove(&range.low);
    let chain: Vec<_> = std::iter::successors(first, |page| by_start.remove(&page.piece.high)).collect();
    match chain.last() {
        Some(last) if chain.len() == count && last.piece.high == range.high => Ok(chain),
        _ => Err(Error::internal("the pages of a key range do not cover it")),
    }
}

impl Reader<'_, '_> {
    fn reread(&mut self, position: usize) -> &mut Reread {
        self.draft.pending.state.segments[position].reread.get_or_insert_default()
    }

    fn checkpoint(&mut self, run: &Run) -> Result<()> {
        let segments = self.draft.pending.state.segments.iter_mut();
        segments.filter_map(|segment| segment.reread.as_mut()).for_each(|reread| reread.unread.clear());
        for place in run.unread_places() {
            self.reread(self.origins[place.origin]).unread.push(place.piece.into());
        }
        self.draft.checkpoint()
    }

    fn on_page(&mut self, Page { origin, piece, keys, batch }: Page) -> Result<()> {
        let (position, piece, draft) = (self.origins[origin], Piece::from(piece), &mut *self.draft);
        stamp::observe(&draft.source.stamps, &mut draft.pending.window, &batch);
        let batch = draft.source.layout.batch(&batch)?;
        let (group, compared) = (draft.group(), draft.run());
        let entry = |(key, digest)| Entry { key, digest, group, compared };
        let mut entries: Vec<_> = keys.into_iter().zip(batch.digests()).map(entry).collect();

        let mut comparison = match self.open.remove(&position) {
            Some(comparison) => comparison,
            None => {
                let segment = &draft.pending.state.segments[position];
                let old = draft.index.load(segment)?;
                let rows = |entries| <[Entry]>::iter(entries).map(|it| (&it.key, it.digest));
                // The usual case in a full run, which then need not store the index again.
                if piece == segment.piece && rows(&old).eq(rows(&entries)) {
                    let same = Segment { compared, reread: None, ..segment.clone() };
                    self.reread(position).done.push(same);
                    return Ok(());
                }
                let mut comparison = Comparison::new(segment, old);
                for earlier in segment.reread.iter().flat_map(|reread| &reread.done) {
                    comparison.toggle_ends(&earlier.piece);
                    if segment.rows > 0 {
                        draft.index.load(earlier)?.iter_mut().for_each(|entry| _ = comparison.add(entry));
                    }
                }
                comparison
            }
        };
        let is_new: Vec<_> = entries.iter_mut().map(|entry| comparison.add(entry)).collect();
        let new = || entries.iter().zip(&is_new).filter(|(_, is_new)| **is_new).map(|(entry, _)| entry);
        draft.write(&batch.filter(|row| is_new[row])?, new().map(|entry| entry.digest), group)?;
        for entry in new() {
            draft.pending.counts.inserted += 1;
            draft.tell_followers(&entry.key)?;
            if let Phase::AfterHints(findings) = &mut self.phase
                && !findings.unplaced.remove(&entry.key)
                && comparison.unnamed.len() < MOST_AUDITED
                && !comparison.versions.contains_key(&entry.key)
            {
                comparison.unnamed.push(entry.key.clone());
            }
        }
        comparison.toggle_ends(&piece);
        let done = draft.index.store(piece, &entries, compared)?;
        self.reread(position).done.push(done);
        if comparison.loose_ends.is_empty() {
            return self.finish(comparison);
        }
        self.open.insert(position, comparison);
        Ok(())
    }

    /// Removes the old rows that SAP has not returned.
    fn finish(&mut self, mut comparison: Comparison) -> Result<()> {
        let key = key_names(&self.draft.source.table);
        let has_key = !key.is_empty() && self.draft.scan.key_names().starts_with(&key);
        for old in comparison.unmatched.into_values().flatten() {
            let new = comparison.versions.get_mut(&old.key).and_then(Vec::pop).filter(|_| has_key);
            if let Phase::AfterHints(findings) = &mut self.phase {
                match &new {
                    Some(new) if findings.updates.len() < MOST_AUDITED => {
                        findings.updates.push((old.clone(), new.clone()))
                    }
                    Some(_) => findings.further_updates += 1,
                    None if findings.hidden_inserts.len() < MOST_AUDITED => {
                        findings.hidden_inserts.extend(comparison.unnamed.pop())
                    }
                    None => {}
                }
            }
            if new.is_some() {
                self.draft.pending.counts.inserted -= 1;
                self.draft.replace(old)?;
            } else {
                self.draft.delete(old)?;
            }
        }
        Ok(())
    }
}
