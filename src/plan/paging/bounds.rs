//! Notes where the pages of a run end, for the next run of the same read. See `forecast` for their use.

use std::collections::HashMap;

use super::guess;
use crate::filter::{Key, KeyColumns};
use crate::plan::{Keys, PageId};

/// The most keys that a run leaves behind. That is one for each page of about 150 million narrow rows.
const MOST_BOUNDS: usize = 5000;
/// The most keys that a run holds while it reads.
const MOST_NOTED: usize = 4 * MOST_BOUNDS;
/// How many of a sorted page's last rows are searched for a key that can be written.
const LAST_ROWS: usize = 16;
/// How many keys of an unsorted page are sorted to find its quarters.
const SAMPLE: usize = 256;

/// Where the pages of an earlier run ended. Nothing here is trusted: it may be stale, or come from a damaged file.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct PageBounds {
    pub pieces: Vec<PieceBounds>,
}

/// The bounds inside one of the pieces with which a run began.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct PieceBounds {
    /// The index of the piece.
    pub origin: usize,
    pub rows: usize,
    /// Keys in SAP's order, each with the number of the piece's rows up to and including it.
    pub keys: Vec<(usize, Key)>,
}

impl PageBounds {
    /// Roughly the memory that they take.
    pub fn bytes(&self) -> usize {
        let keys = self.pieces.iter().flat_map(|piece| &piece.keys);
        keys.map(|(_, key)| key.iter().fold(32, |sum, value| sum + 24 + value.len())).sum()
    }
}

/// Collects the keys while a run reads. It takes 8 bytes for each page, and [`MOST_NOTED`] keys at most.
#[derive(Debug, Default)]
pub struct Recorder {
    /// The pieces with which the run began. Their first pages have the ids below this number.
    pieces: usize,
    /// The rows of each page, by its id.
    rows: Vec<usize>,
    /// As [`PieceBounds::keys`], within each page.
    keys: HashMap<PageId, Vec<(usize, Key)>>,
    noted: usize,
    /// Only one page in two to the power of this keeps its keys.
    halvings: u32,
    /// The largest page size that the run has had.
    page_rows: usize,
}

/// Spreads the kept pages evenly over the table, in whatever rhythm the workers have taken their ids.
fn is_kept(id: PageId, halvings: u32) -> bool {
    fastrand::Rng::with_seed(id as u64).u64(..).leading_zeros() >= halvings
}

impl Recorder {
    pub fn new(pieces: usize) -> Self {
        Self { pieces, ..Self::default() }
    }

    /// Notes a page, which is the first `rows` rows of a sorted reply, or the whole of an unsorted one.
    pub fn on_page(&mut self, id: PageId, rows: usize, page_rows: usize, keys: Vec<(usize, Key)>) {
        self.rows.resize(self.rows.len().max(id + 1), 0);
        (self.rows[id], self.page_rows) = (rows, self.page_rows.max(page_rows));
        self.noted -= self.keys.remove(&id).map_or(0, |keys| keys.len());
        if !keys.is_empty() && is_kept(id, self.halvings) {
            self.noted += keys.len();
            self.keys.insert(id, keys);
        }
        if self.noted > MOST_NOTED {
            self.halvings += 1;
            self.keys.retain(|&id, _| is_kept(id, self.halvings));
            self.noted = self.keys.values().map(Vec::len).sum();
        }
    }

    /// The bounds of the pieces that took more than a page. `order` is that of all pages.
    pub fn bounds(&self, order: impl Iterator<Item = PageId>, sorted: bool) -> PageBounds {
        let mut pieces = Vec::<PieceBounds>::new();
        for id in order {
            pieces.extend((id < self.pieces).then(|| PieceBounds { origin: id, ..PieceBounds::default() }));
            let Some(piece) = pieces.last_mut() else { continue };
            let keys = self.keys.get(&id).into_iter().flatten();
            piece.keys.extend(keys.map(|(rows, key)| (piece.rows + rows, key.clone())));
            piece.rows += self.rows.get(id).unwrap_or(&0);
        }
        pieces.retain(|piece| piece.rows > self.page_rows);
        // An unsorted reply that fills its page is of no use, so those pages keep room to grow.
        let mut gap = if sorted { self.page_rows } else { self.page_rows - self.page_rows / 5 };
        loop {
            pieces.iter_mut().for_each(|piece| thin_out(piece, gap));
            if pieces.iter().map(|piece| piece.keys.len()).sum::<usize>() <= MOST_BOUNDS {
                break;
            }
            gap = gap.saturating_mul(2);
        }
        pieces.retain(|piece| !piece.keys.is_empty());
        PageBounds { pieces }
    }
}

/// Drops every key without which its neighbours are still at most `gap` rows apart. So the small pages of one run do
/// not add up over many.
fn thin_out(piece: &mut PieceBounds, gap: usize) {
    let (mut keys, mut last) = (std::mem::take(&mut piece.keys).into_iter().peekable(), 0);
    while let Some((rows, key)) = keys.next() {
        if rows < piece.rows && keys.peek().map_or(piece.rows, |next| next.0) - last > gap {
            piece.keys.push((rows, key));
            last = rows;
        }
    }
}

/// The key at which a sorted page of `rows` ends, or a writable one shortly before.
pub fn last_key(columns: &KeyColumns, reply: &dyn Keys, rows: usize) -> Vec<(usize, Key)> {
    let mut keys = (0..rows).rev().take(LAST_ROWS).map(|row| (row + 1, reply.key(row)));
    keys.find(|(_, key)| columns.is_writable(key)).into_iter().collect()
}

/// Keys that divide an unsorted reply into about quarters of a page. Its own bounds would not do, since most such
/// pages lack just one row to be full. The order is only a guess at SAP's, which makes the counts guesses too.
pub fn quartiles(columns: &KeyColumns, reply: &dyn Keys, page_rows: usize) -> Vec<(usize, Key)> {
    let (rows, drawn) = (reply.rows(), reply.rows().min(SAMPLE));
    let mut sample = Vec::from_iter((1..=drawn).map(|number| reply.key(number * rows / drawn - 1)));
    sample.sort_by_cached_key(|key| guess::sort_key(columns, key));
    let count = (4 * rows).div_ceil(page_rows).min(drawn);
    let numbers = (1..=count).map(|quartile| quartile * drawn / count);
    let keys = numbers.map(|number| (number * rows / drawn, std::mem::take(&mut sample[number - 1])));
    keys.filter(|(_, key)| columns.is_writable(key)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_run_holds_few_keys_and_spreads_them_over_the_table() {
        let (pages, mut recorder) = (200_000, Recorder::new(1));
        // Sixteen workers take turns, each in its own part of the table.
        let place = |id: PageId| id % 16 * (pages / 16) + id / 16;
        for id in 0..pages {
            recorder.on_page(id, 10, 10, vec![(10, vec![(10 * (place(id) + 1)).to_string()])]);
            assert!(recorder.keys.len() <= MOST_NOTED);
        }
        let order = (0..16).flat_map(|worker| (worker..pages).step_by(16));
        let piece = recorder.bounds(order, true).pieces.remove(0);
        assert!(piece.rows == 10 * pages && (MOST_BOUNDS / 4..=MOST_BOUNDS).contains(&piece.keys.len()));
        assert!(piece.keys.iter().all(|(rows, key)| key[0] == rows.to_string()));
        assert!(piece.keys.windows(2).all(|pair| pair[1].0 - pair[0].0 < piece.rows / 500));
    }
}
