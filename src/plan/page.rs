//! A page, from its first reply until each of its rows is known to be one version of that row.
//!
//! A row that came in one call is one version. But if the columns do not fit one call, a write between two calls
//! could mix two versions. So the page reads all its column groups, and then reads them all again. A row with the
//! same values in both rounds had those values at the moment between them. A row that differs is read and compared
//! again, by its key.
//!
//! All rounds read the groups in the same order, so a change that is undone is noticed too. Only a row that keeps
//! returning to earlier values can agree by chance. Once a row has been seen to do that, the page needs more rounds
//! to agree.
//!
//! Matching rows takes time, so a worker takes the [`Page`] out of the schedule for it, and hands it back if it
//! needs another round.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use super::paging::{Accepted, End, Reread};
use super::{Keys, PageId, Purpose, Query, Step};
use crate::error::Error;
use crate::filter::{Key, KeyColumns};
use crate::schema::RowSkips;

/// A page fails after so many comparisons in a row in which all of its remaining rows had changed.
pub const MOST_CHANGES: usize = 12;
/// How many further readings must agree once a row has returned to earlier values.
const AGREEMENTS_AFTER_A_REVERT: usize = 6;
const KEY_VALUES_PER_CALL: usize = 150;
/// A call costs SAP about as much as delivering this many rows.
const ROWS_PER_CALL: usize = 256;
const FEW_ROWS: usize = 64;

/// What a page needs to know of a reply, beyond its keys.
pub trait ReplyRows: Keys + Sized {
    /// All key columns of a row, in a form that is only tested for equality.
    fn identity(&self, row: usize) -> &[u8];

    /// Differs between two replies for the same columns if any value of the row does.
    fn digest(&self, row: usize) -> u64;

    /// The rows with a value that further calls could not confirm. The row may have changed meanwhile.
    fn unconfirmed(&self) -> Vec<usize>;

    /// Whether the row meets the part of the filter that erpl applies itself.
    fn is_wanted(&self, row: usize) -> bool;

    /// A reply made of these rows, each given as an index into `replies` and a row there.
    fn gather(replies: &[&Self], rows: &[(usize, usize)]) -> Result<Self, Error>;
}

/// The calls that a page is made of.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Grouping {
    /// The column groups, a preselection included.
    pub groups: usize,
    /// Whether the first group only finds the wanted rows, so that the others need not bring the rest.
    pub preselects: bool,
    /// Whether SAP also returns rows that the filter does not want.
    pub has_unwanted_rows: bool,
}

impl Grouping {
    pub const ONE_CALL: Self = Self { groups: 1, preselects: false, has_unwanted_rows: false };

    /// The groups whose columns are delivered.
    fn delivered(self) -> Range<usize> {
        usize::from(self.preselects)..self.groups
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Round {
    First,
    Read,
    /// One extra call between reading and verifying. With an even number of groups, a row that flips between two
    /// versions at every call would otherwise look the same in both rounds. The call is made only for a few rows,
    /// as rows that change so often are few.
    Desynchronize,
    /// Holds the number of verifying rounds that are still to follow.
    Verify(usize),
}

pub struct Page<G> {
    pub id: PageId,
    pub rows: usize,
    /// One reply for each group so far. The first `rows` rows of each are the page's, in the same order.
    pub groups: Vec<G>,
    /// Rows that were missing from a later reply, because they were deleted or left the filter.
    pub dropped: usize,
    /// How often a row was found to have changed.
    pub changed: usize,
    grouping: Grouping,
    reread: Option<Reread>,
    round: Round,
    /// The rows that this round asks for, in order.
    pending: Vec<usize>,
    /// The pending rows that a verifying round has shown with other values.
    differing: BTreeSet<usize>,
    /// The group and digest of each version that a row has had, and no longer has.
    superseded: BTreeSet<(usize, u64)>,
    has_reverted: bool,
    pub(super) replies: Replies<G>,
    comparisons_without_progress: usize,
}

/// The calls of a page's next round.
pub struct Calls {
    pub(super) steps: Vec<Step>,
    pub(super) end: End,
}

/// Why a page cannot be delivered. A row is one of the page's first group.
#[derive(Debug)]
pub enum Conflict {
    /// Several rows have this one's key, so its columns cannot be joined.
    RepeatedKey(usize),
    /// This row changed every time that it was read.
    KeepsChanging(usize),
    Failed(Error),
}

impl From<Error> for Conflict {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// The replies of one round, by group.
type Replies<G> = BTreeMap<usize, Vec<G>>;
/// Where a round has a row: an index among its group's replies, and the row there.
type Place = (usize, usize);
/// For each group of a round, the place of each pending row.
type Located = BTreeMap<usize, Vec<Option<Place>>>;

impl<G> Page<G> {
    pub(super) fn new(id: PageId, Accepted { rows, reread }: Accepted, first: G, grouping: Grouping) -> Self {
        Self {
            id,
            rows,
            groups: vec![first],
            dropped: 0,
            changed: 0,
            grouping,
            reread,
            round: Round::First,
            pending: Vec::new(),
            differing: BTreeSet::new(),
            superseded: BTreeSet::new(),
            has_reverted: false,
            replies: Replies::new(),
            comparisons_without_progress: 0,
        }
    }

    /// The rows that its range had at first, wanted or not.
    pub fn first_rows(&self) -> usize {
        self.reread.as_ref().map_or(self.rows, |reread| reread.rows)
    }
}

impl<G: ReplyRows> Page<G> {
    /// Takes in the round that has ended. Returns the next one, or `None` once the page is whole.
    pub fn advance(&mut self, columns: &KeyColumns) -> Result<Option<Calls>, Conflict> {
        let (replies, delivered) = (std::mem::take(&mut self.replies), self.grouping.delivered());
        let (round, groups) = match self.round {
            Round::First if self.grouping.groups > 1 => {
                if self.grouping.preselects {
                    let first = &self.groups[0];
                    let wanted: Vec<_> = (0..self.rows).filter(|&row| first.is_wanted(row)).collect();
                    self.keep(&wanted)?;
                }
                self.pending = (0..self.rows).collect();
                (Round::Read, 1..self.grouping.groups)
            }
            Round::First => {
                self.pending = self.unconfirmed();
                (self.first_verification(), delivered)
            }
            Round::Read => {
                self.take_values(&replies)?;
                if delivered.len() == 1 {
                    let unconfirmed = self.unconfirmed();
                    self.pending.retain(|row| unconfirmed.binary_search(row).is_ok());
                }
                if delivered.len().is_multiple_of(2) && self.pending.len() <= FEW_ROWS {
                    (Round::Desynchronize, delivered.end - 1..delivered.end)
                } else {
                    (self.first_verification(), delivered)
                }
            }
            Round::Desynchronize => (self.first_verification(), delivered),
            Round::Verify(further) => {
                self.compare(&replies)?;
                if further > 0 && self.differing.len() < self.pending.len() {
                    (Round::Verify(further - 1), delivered)
                } else {
                    self.keep_differing_pending()?;
                    (Round::Read, delivered)
                }
            }
        };
        self.round = round;
        Ok(self.calls(groups, columns))
    }

    fn first_verification(&mut self) -> Round {
        let has_reverted = |&row: &usize| {
            self.grouping
                .delivered()
                .any(|group| self.superseded.contains(&(group, self.groups[group].digest(row))))
        };
        self.has_reverted |= !self.superseded.is_empty() && self.pending.iter().any(has_reverted);
        Round::Verify(if self.has_reverted { AGREEMENTS_AFTER_A_REVERT - 1 } else { 0 })
    }

    /// The rows with an unconfirmed value that their key can find again. The others keep their flaw.
    fn unconfirmed(&self) -> Vec<usize> {
        let Some(last) = self.groups.last() else { return Vec::new() };
        let mut rows = last.unconfirmed();
        rows.retain(|&row| row < self.rows);
        if !rows.is_empty() {
            let mut counts = HashMap::<_, usize>::new();
            (0..self.rows).for_each(|row| *counts.entry(last.identity(row)).or_default() += 1);
            rows.retain(|&row| counts[last.identity(row)] == 1);
        }
        rows
    }

    /// Finds the pending rows in a round's replies. It goes by key, since inserts and deletes shift positions
    /// between calls.
    fn locate(&self, replies: &Replies<G>) -> Result<Located, Conflict> {
        let mut indices = HashMap::with_capacity(self.pending.len());
        for (index, &row) in self.pending.iter().enumerate() {
            if indices.insert(self.groups[0].identity(row), index).is_some() {
                return Err(Conflict::RepeatedKey(row));
            }
        }
        let places = |replies: &[G]| {
            let mut places = vec![None; self.pending.len()];
            for (number, reply) in replies.iter().enumerate() {
                for row in 0..reply.rows() {
                    if let Some(&index) = indices.get(reply.identity(row))
                        && places[index].replace((number, row)).is_some()
                    {
                        return Err(Conflict::RepeatedKey(self.pending[index]));
                    }
                }
            }
            Ok(places)
        };
        replies.iter().map(|(&group, replies)| Ok((group, places(replies)?))).collect()
    }

    /// The page's rows without the pending ones that some group of this round lacks.
    fn survivors(&self, located: &Located) -> Vec<usize> {
        let mut is_gone = vec![false; self.rows];
        for (index, &row) in self.pending.iter().enumerate() {
            is_gone[row] = located.values().any(|places| places[index].is_none());
        }
        (0..self.rows).filter(|&row| !is_gone[row]).collect()
    }

    /// Gives the pending rows the values of this round.
    fn take_values(&mut self, replies: &Replies<G>) -> Result<(), Conflict> {
        let located = self.locate(replies)?;
        let survivors = self.survivors(&located);
        let mut merged = Vec::new();
        for (group, places) in &located {
            let sources: Vec<_> = replies[group].iter().chain(self.groups.get(*group)).collect();
            let mut rows: Vec<_> = (0..self.rows).map(|row| (replies[group].len(), row)).collect();
            for (&row, place) in self.pending.iter().zip(places) {
                rows[row] = place.unwrap_or(rows[row]);
            }
            let rows: Vec<_> = survivors.iter().map(|&row| rows[row]).collect();
            merged.push(G::gather(&sources, &rows)?);
        }
        // A round reads the last groups, or all.
        self.groups.truncate(self.grouping.groups - merged.len());
        self.drop_all_but(&survivors)?;
        self.groups.extend(merged);
        Ok(())
    }

    /// Notes the rows that this round shows with other values.
    fn compare(&mut self, replies: &Replies<G>) -> Result<(), Conflict> {
        let located = self.locate(replies)?;
        let survivors = self.survivors(&located);
        for (&group, places) in &located {
            for (&row, place) in self.pending.iter().zip(places) {
                let held = self.groups[group].digest(row);
                if place.is_some_and(|(number, there)| replies[&group][number].digest(there) != held) {
                    self.differing.insert(row);
                    self.superseded.insert((group, held));
                }
            }
        }
        Ok(self.drop_all_but(&survivors)?)
    }

    fn keep_differing_pending(&mut self) -> Result<(), Conflict> {
        let asked = self.pending.len();
        self.pending = std::mem::take(&mut self.differing).into_iter().collect();
        self.changed += self.pending.len();
        self.comparisons_without_progress =
            if self.pending.len() == asked { self.comparisons_without_progress + 1 } else { 0 };
        match self.pending.first() {
            Some(&row) if self.comparisons_without_progress == MOST_CHANGES => {
                Err(Conflict::KeepsChanging(row))
            }
            _ => Ok(()),
        }
    }

    fn drop_all_but(&mut self, survivors: &[usize]) -> Result<(), Error> {
        self.dropped += self.rows - survivors.len();
        self.keep(survivors)
    }

    /// Keeps only these rows, which are in ascending order.
    fn keep(&mut self, rows: &[usize]) -> Result<(), Error> {
        if rows.len() < self.rows {
            let places: Vec<_> = rows.iter().map(|&row| (0, row)).collect();
            for group in &mut self.groups {
                *group = G::gather(&[group], &places)?;
            }
            self.pending = self.pending.iter().filter_map(|row| rows.binary_search(row).ok()).collect();
            self.differing = self.differing.iter().filter_map(|row| rows.binary_search(row).ok()).collect();
            self.rows = rows.len();
        }
        Ok(())
    }

    fn calls(&self, groups: Range<usize>, columns: &KeyColumns) -> Option<Calls> {
        let reread = self.reread.as_ref().filter(|_| !self.pending.is_empty())?;
        let (queries, end) = match self.key_lists(reread, columns) {
            Some(lists) => {
                let window = RowSkips::first(reread.query.window.count().saturating_add(1));
                let query = |keys| Query { keys, window, ..reread.query.clone() };
                (lists.into_iter().map(query).collect(), End::Unknown)
            }
            None => (vec![reread.query.clone()], reread.end.clone()),
        };
        let purpose = if self.round == Round::Read { Purpose::Read } else { Purpose::Verify };
        let steps = groups.map(purpose).flat_map(|purpose| {
            queries.iter().map(move |query| Step { id: self.id, purpose, query: query.clone() })
        });
        Some(Calls { steps: steps.collect(), end })
    }

    /// The keys of the pending rows, a list for each call. `None` if the whole range is the cheaper or only way.
    fn key_lists(&self, reread: &Reread, columns: &KeyColumns) -> Option<Vec<Vec<Key>>> {
        let keys_per_call = KEY_VALUES_PER_CALL.checked_div(columns.fields.len())?.max(1);
        let most_calls = 1 + (reread.rows - self.pending.len()) / ROWS_PER_CALL;
        if !reread.can_name_keys
            || self.pending.len() == reread.rows
            || self.pending.len().div_ceil(keys_per_call) > most_calls
        {
            return None;
        }
        // Ranges may be cut on only the start of the key, which several rows then share.
        let keys: BTreeSet<_> = self.pending.iter().map(|&row| self.groups[0].key(row)).collect();
        let keys: Vec<_> = keys.into_iter().collect();
        let are_writable = keys.iter().all(|key| columns.is_writable(key));
        are_writable.then(|| keys.chunks(keys_per_call).map(<[_]>::to_vec).collect())
    }
}
