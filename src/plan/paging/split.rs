//! `Scan.split`: cuts a table into shares of about equal size.

use std::collections::HashMap;

use super::{Accepted, KeyRanges, KeyTraits, Limits, Paging};
use crate::error::Result;
use crate::plan::{Keys, PageId, Piece, Purpose, Step};

/// The fewest rows that one scout skips.
const LEAST_STRIDE: usize = 1024;
/// A share is made of at least about this many pieces, which evens out their sizes.
const PIECES_PER_SHARE: usize = 4;

/// A paging that scouts through the whole table and reads no page. SAP walks each row once, and sends a few keys
/// for each share.
pub struct Splitter {
    ranges: KeyRanges,
    shares: usize,
    /// The rows that each range is taken to hold.
    weights: HashMap<PageId, usize>,
    /// Each range as it was when a scout last found a row in it.
    scouted: HashMap<PageId, Piece>,
    counted: usize,
}

impl Splitter {
    pub fn new(pieces: Vec<Piece>, traits: KeyTraits, shares: usize) -> Self {
        Self {
            ranges: KeyRanges::new(pieces, KeyTraits { filtered: false, ..traits }),
            shares,
            weights: HashMap::new(),
            scouted: HashMap::new(),
            counted: 0,
        }
    }

    /// The stride grows with the rows seen, since the table's size is not known.
    fn limits(&self, limits: &Limits) -> Limits {
        let stride = (self.counted / PIECES_PER_SHARE.saturating_mul(self.shares)).max(LEAST_STRIDE);
        Limits { rows: stride.min(limits.rows), partitions: usize::MAX, rows_that_fit: usize::MAX, ..*limits }
    }
}

impl Paging for Splitter {
    fn next(&mut self, limits: &Limits) -> Result<Option<Step>> {
        loop {
            match self.ranges.next(&self.limits(limits))? {
                Some(Step { id, purpose: Purpose::Read(_), query }) => {
                    let weight = *self.weights.entry(id).or_insert(1);
                    // The scout's row gave no bound. The rest of the table may lie behind it, so look further.
                    if self.scouted.remove(&id) == Some(query.piece) && 2 * weight <= limits.most_rows {
                        self.ranges.restart_with(id, Some(2 * weight));
                    } else {
                        self.counted += weight;
                    }
                }
                other => return Ok(other),
            }
        }
    }

    fn on_reply(&mut self, step: &Step, keys: &dyn Keys, limits: &Limits) -> Result<Option<Accepted>> {
        if step.purpose == Purpose::Scout {
            let (stride, found) = (step.query.rows_walked(), step.query.last_key(keys).is_some());
            self.weights.insert(step.id, if found { stride } else { stride.div_ceil(2) });
            self.scouted.extend(found.then(|| (step.id, step.query.piece.clone())));
        }
        self.ranges.on_reply(step, keys, &self.limits(limits))
    }

    fn restart(&mut self, id: PageId) {
        self.ranges.restart(id);
    }

    fn forget(&mut self, _: PageId) {}

    fn is_idle(&self) -> bool {
        self.ranges.is_idle()
    }

    fn order(&self) -> Vec<PageId> {
        self.ranges.order()
    }

    fn unread(&self) -> Option<Vec<Piece>> {
        self.ranges.unread()
    }

    /// Each piece goes to the share in which its middle lies, and neighbours in a share become one.
    fn shares(&self) -> Vec<Vec<Piece>> {
        let mut shares: Vec<Vec<Piece>> = Vec::new();
        let (mut before, mut current) = (0, None);
        for (id, piece) in self.ranges.pieces() {
            let weight = self.weights.get(&id).copied().unwrap_or(0);
            let index = (before + weight / 2) as u128 * self.shares as u128 / (self.counted as u128 + 1);
            before += weight;
            match shares.last_mut().filter(|_| current == Some(index)) {
                Some(share) => match share.last_mut() {
                    Some(last)
                        if last.part == piece.part
                            && last.range.high.is_some()
                            && last.range.high == piece.range.low =>
                    {
                        last.range.high.clone_from(&piece.range.high);
                    }
                    _ => share.push(piece.clone()),
                },
                None => shares.push(vec![piece.clone()]),
            }
            current = Some(index);
        }
        shares
    }
}
