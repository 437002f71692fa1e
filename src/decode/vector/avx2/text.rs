//! Cells of ASCII to strings.

use std::arch::x86_64::*;

use super::ops::{equal, mask, narrow_16, narrow_32};
use crate::decode::buffers::VariableBuffer;
use crate::decode::cells::Cells;

#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
pub fn ascii(cells: &Cells<'_>, out: &mut VariableBuffer) -> usize {
    let length = cells.length();
    if length <= 16 {
        let inside = (1 << length) - 1;
        return append(cells.stretched(16), out, 16, |cell, store| {
            let bytes = narrow_16(cell);
            store(0, _mm256_castsi128_si256(bytes));
            let filled = !_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(b' ' as i8))) & inside;
            (_mm_movemask_epi8(bytes) & inside == 0).then_some(32 - filled.leading_zeros() as usize)
        });
    }
    let units = length.next_multiple_of(32);
    append(cells.stretched(units), out, units, |cell, store| {
        let (mut end, mut beyond_ascii) = (0, 0);
        for (at, chunk) in (0..).step_by(32).zip(cell.as_chunks::<64>().0) {
            let inside = _bzhi_u32(!0, (length - at).min(32) as u32);
            let bytes = narrow_32(chunk);
            store(at, bytes);
            beyond_ascii |= mask(bytes) & inside;
            let filled = !equal(bytes, b' ') & inside;
            end =
                std::hint::select_unpredictable(filled == 0, end, at + 32 - filled.leading_zeros() as usize);
        }
        (beyond_ascii == 0).then_some(end)
    })
}

/// Appends a value for each cell until `convert` returns `None`. `convert` stores whole vectors at positions below
/// `units`, counted from the start of the value, and returns how many of those bytes belong to the value.
#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
fn append<'a>(
    cells: impl ExactSizeIterator<Item = &'a [u8]>,
    out: &mut VariableBuffer,
    units: usize,
    convert: impl Fn(&[u8], &mut dyn FnMut(usize, __m256i)) -> Option<usize>,
) -> usize {
    out.bytes.reserve(cells.len() * units + 32);
    out.offsets.reserve(cells.len());
    let (bytes, mut end, mut taken) = (out.bytes.as_mut_ptr(), out.bytes.len(), 0);
    for (cell, offset) in cells.zip(out.offsets.spare_capacity_mut()) {
        // SAFETY: `end` grows by at most `units` a cell and `at` is below `units`, so this is reserved room.
        let mut store =
            |at: usize, vector| unsafe { _mm256_storeu_si256(bytes.add(end + at).cast(), vector) };
        let Some(length) = convert(cell, &mut store) else { break };
        end += length;
        offset.write(end as i32);
        taken += 1;
    }
    // SAFETY: the loop wrote every byte up to `end`, and `taken` offsets.
    unsafe {
        out.bytes.set_len(end);
        out.offsets.set_len(out.offsets.len() + taken);
    }
    taken
}
