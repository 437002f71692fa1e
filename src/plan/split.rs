//! Cuts a table into parts of about equal size, by scouting through all of it and reading nothing.

use std::collections::HashMap;

use super::{Accepted, KeyRanges, Keys, Pace, PageId, Paging, Piece, Purpose, Step, Terrain};
use crate::error::Result;

const LEAST_STRIDE: usize = 1024;
/// A part is made of about this many pieces, or more.
const PIECES_PER_PART: usize = 4;

pub struct Census {
    ranges: KeyRanges,
    parts: usize,
    /// The rows that each range is taken to hold.
    weights: HashMap<PageId, usize>,
    /// Each range as it was when a scout last found a row in it.
    scouted: HashMap<PageId, Piece>,
    counted: usize,
}

impl Census {
    pub fn new(pieces: Vec<Piece>, terrain: Terrain, parts: usize) -> Self {
        Self {
            ranges: KeyRanges::new(pieces, Terrain { filtered: false, ..terrain }),
            parts,
            weights: HashMap::new(),
            scouted: HashMap::new(),
            counted: 0,
        }
    }

    /// The stride grows with the rows seen, since the table's size is not known.
    fn pace(&self, pace: &Pace) -> Pace {
        let stride = (self.counted / PIECES_PER_PART.saturating_mul(self.parts)).max(LEAST_STRIDE);
        Pace { rows: stride.min(pace.rows), partitions: usize::MAX, room: usize::MAX, ..*pace }
    }
}

impl Paging for Census {
    fn next(&mut self, pace: &Pace) -> Result<Option<Step>> {
        loop {
            match self.ranges.next(&self.pace(pace))? {
                Some(Step { id, purpose: Purpose::Read(_), query }) => {
                    let weight = *self.weights.entry(id).or_insert(1);
                    // The scout's row gave no bound. The rest of the table may lie behind it, so look further.
                    if self.scouted.remove(&id) == Some(query.piece) && 2 * weight <= pace.most_rows {
                        self.ranges.restart(id, Some(2 * weight));
                    } else {
                        self.counted += weight;
                    }
                }
                other => return Ok(other),
            }
        }
    }

    fn answer(&mut self, step: &Step, keys: &dyn Keys, pace: &Pace) -> Result<Option<Accepted>> {
        if step.purpose == Purpose::Scout {
            let (stride, found) = (step.query.rows_walked(), step.query.last_key(keys).is_some());
            self.weights.insert(step.id, if found { stride } else { stride.div_ceil(2) });
            self.scouted.extend(found.then(|| (step.id, step.query.piece.clone())));
        }
        self.ranges.answer(step, keys, &self.pace(pace))
    }

    fn again(&mut self, id: PageId) {
        self.ranges.again(id);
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

    /// Each piece goes to the part in which its middle lies, and neighbours in a part become one.
    fn parts(&self) -> Vec<Vec<Piece>> {
        let mut parts: Vec<Vec<Piece>> = Vec::new();
        let (mut before, mut current) = (0, None);
        for (id, piece) in self.ranges.pieces() {
            let weight = self.weights.get(&id).copied().unwrap_or(0);
            let index = (before + weight / 2) as u128 * self.parts as u128 / (self.counted as u128 + 1);
            before += weight;
            match parts.last_mut().filter(|_| current == Some(index)) {
                Some(part) => match part.last_mut() {
                    Some(last)
                        if last.part == piece.part
                            && last.range.high.is_some()
                            && last.range.high == piece.range.low =>
                    {
                        last.range.high.clone_from(&piece.range.high);
                    }
                    _ => part.push(piece.clone()),
                },
                None => parts.push(vec![piece.clone()]),
            }
            current = Some(index);
        }
        parts
    }
}
