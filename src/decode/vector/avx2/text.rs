//! Values of ASCII to strings.

use std::arch::x86_64::*;

use super::ops::{equal, load, mask, narrow_16, narrow_32};
use crate::decode::buffers::VariableBuffer;
use crate::decode::strip::{Cells, Parts, Strip};
use crate::decode::vector::stretch;

const ANY: usize = 0;

#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
pub fn ascii(strip: &Strip<'_>, length: usize, out: &mut VariableBuffer) -> usize {
    match strip {
        Strip::Parts(parts) if (1..=32).contains(&length) => of_parts::<32>(parts, out),
        Strip::Parts(parts) => of_parts::<64>(parts, out),
        Strip::Cells(cells) => match cells.length {
            ..=16 => of_short_cells(cells, out),
            17..=32 => of_cells::<32>(cells, out),
            33..=64 => of_cells::<64>(cells, out),
            _ => of_cells::<ANY>(cells, out),
        },
    }
}

#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
fn of_short_cells(cells: &Cells<'_>, out: &mut VariableBuffer) -> usize {
    let inside = (1 << cells.length) - 1;
    append(stretch::cells(cells, 32), out, 16, |cell, to| {
        let bytes = narrow_16(cell);
        // SAFETY: `append` has room for 16 bytes.
        unsafe { _mm_storeu_si128(to.cast(), bytes) };
        let filled = !_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(b' ' as i8))) & inside;
        (_mm_movemask_epi8(bytes) & inside == 0).then_some(32 - filled.leading_zeros() as usize)
    })
}

/// `UNITS` is the cells' length, rounded up to a multiple of 32, or [`ANY`]. A constant lets the compiler unroll the
/// loop over each cell.
#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
fn of_cells<const UNITS: usize>(cells: &Cells<'_>, out: &mut VariableBuffer) -> usize {
    let units = if UNITS == ANY { cells.length.next_multiple_of(32) } else { UNITS };
    let inside_last = !0 >> (units - cells.length);
    append(stretch::cells(cells, 2 * units), out, units, |cell, to| {
        let (mut end, mut beyond_ascii) = (0, 0);
        for (index, chunk) in cell.as_chunks::<64>().0.iter().enumerate() {
            let (at, bytes) = (32 * index, narrow_32(chunk));
            // SAFETY: `append` has room for `units` bytes, and the cell has twice as many.
            unsafe { _mm256_storeu_si256(to.add(at).cast(), bytes) };
            let inside: u32 = if at + 32 == units { inside_last } else { !0 };
            beyond_ascii |= mask(bytes) & inside;
            let filled = !equal(bytes, b' ') & inside;
            end =
                std::hint::select_unpredictable(filled == 0, end, at + 32 - filled.leading_zeros() as usize);
        }
        (beyond_ascii == 0).then_some(end)
    })
}

/// Takes parts of at most `N` bytes. Whether a trailing blank is padding depends on the type, so it ends the run too.
#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
fn of_parts<const N: usize>(parts: &Parts<'_>, out: &mut VariableBuffer) -> usize {
    append(stretch::parts::<N>(parts), out, N, |part, to| {
        let (part, length) = part.filter(|(_, length)| *length <= N)?;
        let (mut beyond_ascii, mut blanks) = (0, 0);
        for (index, chunk) in part.as_chunks::<32>().0.iter().enumerate() {
            let bytes = load(chunk);
            // SAFETY: `append` has room for `N` bytes.
            unsafe { _mm256_storeu_si256(to.add(32 * index).cast(), bytes) };
            beyond_ascii |= u64::from(mask(bytes)) << (32 * index);
            blanks |= u64::from(equal(bytes, b' ')) << (32 * index);
        }
        // The last character moves to the highest bit. For an empty part that is a byte after it, which only makes
        // the scalar code take the part if it is a blank.
        let ends_in_blank = (blanks.wrapping_shl((length as u32).wrapping_neg()) as i64) < 0;
        (_bzhi_u64(beyond_ascii, length as u32) == 0 && !ends_in_blank).then_some(length)
    })
}

/// Appends a string for each value until `convert` returns `None`. `convert` may write `room` bytes at its pointer, and
/// returns how many of those it has written that belong to the string.
#[inline(always)]
fn append<T>(
    values: impl ExactSizeIterator<Item = T>,
    out: &mut VariableBuffer,
    room: usize,
    convert: impl Fn(T, *mut u8) -> Option<usize>,
) -> usize {
    let rows = values.len();
    out.reserve(rows * room);
    out.offsets.reserve(rows);
    let (bytes, mut end, mut taken) = (out.bytes.as_mut_ptr(), out.bytes.len(), 0);
    for (value, offset) in values.zip(&mut out.offsets.spare_capacity_mut()[..rows]) {
        // SAFETY: `end` grows by at most `room` for each value, so it stays within what was reserved.
        let Some(length) = convert(value, unsafe { bytes.add(end) }) else { break };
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
