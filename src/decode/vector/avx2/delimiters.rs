//! Finds the delimiters in a line of ET_DATA.

use std::arch::x86_64::*;
use std::ops::Range;

use super::ops::{equal, load};

#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
pub fn delimiters(bytes: &[u8], line: Range<usize>, delimiter: u8, starts: &mut [usize]) -> Option<usize> {
    let chunks = bytes.get(line.start..line.start + line.len().next_multiple_of(64))?.as_chunks::<64>().0;
    let (mut found, mut at) = (0, line.start);
    for chunk in chunks {
        let [low, high] = [&chunk[..32], &chunk[32..]].map(|half| u64::from(equal(load(half), delimiter)));
        let mut hits = _bzhi_u64(low | high << 32, (line.end - at).min(64) as u32);
        // Eight at a time and past the last one, since the end of a loop over each would be mispredicted.
        let groups = starts.get_mut(found..)?.first_chunk_mut::<64>()?.as_chunks_mut::<8>().0;
        found += hits.count_ones() as usize;
        for group in groups {
            if hits == 0 {
                break;
            }
            for start in group {
                *start = at + 1 + hits.trailing_zeros() as usize;
                hits = _blsr_u64(hits);
            }
        }
        at += 64;
    }
    Some(found)
}
