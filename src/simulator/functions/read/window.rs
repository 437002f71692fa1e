//! The rows that one call returns, in the order in which it returns them.

use std::ops::Range;

/// The rows of a reply: `count` of the matching rows after the first `skip`. The matches may be shuffled first.
pub struct Window {
    /// The matching rows of the table, in key order.
    pub ranges: Vec<Range<usize>>,
    pub skip: usize,
    pub count: usize,
    pub shuffle: Option<Shuffle>,
}

/// A permutation that needs no memory: match `i` of the result is match `(step * i + start) % total` in key order.
#[derive(Clone, Copy)]
pub struct Shuffle {
    step: u64,
    start: u64,
    total: u64,
}

impl Shuffle {
    pub fn new(total: u64, rng: &mut fastrand::Rng) -> Self {
        let is_coprime = |mut a: u64, mut b: u64| {
            while b != 0 {
                (a, b) = (b, a % b);
            }
            a == 1
        };
        let step = (rng.u64(1..=total)..).find(|&step| is_coprime(step, total)).unwrap_or(1);
        Self { step, start: rng.u64(..total), total }
    }
}

impl Window {
    pub fn rows(&self) -> Box<dyn Iterator<Item = usize> + '_> {
        let Some(Shuffle { step, start, total }) = self.shuffle else {
            let mut skip = self.skip;
            return Box::new(self.ranges.iter().flat_map(move |range| {
                let skipped = skip.min(range.len());
                skip -= skipped;
                range.start + skipped..range.end
            }));
        };
        let ends = self.ranges.iter().scan(0, |end, range| {
            *end += range.len();
            Some(*end)
        });
        let ends: Vec<usize> = ends.collect();
        Box::new((self.skip..self.skip + self.count).map(move |position| {
            let index = ((step * position as u64 + start) % total) as usize;
            let range = ends.partition_point(|&end| end <= index);
            self.ranges[range].end - (ends[range] - index)
        }))
    }
}
