//! The values of a strip as slices of one size, so that a kernel can load whole vectors. A slice may reach into
//! whatever follows its value. The slices end before the first that would pass the end of the reply's bytes.

use crate::decode::strip::{Cells, Parts};

/// `size` bytes from the start of each cell.
#[inline(always)]
pub fn cells<'a>(cells: &Cells<'a>, size: usize) -> impl ExactSizeIterator<Item = &'a [u8]> + use<'a> {
    let Cells { bytes, stride, rows, .. } = *cells;
    let rows = match bytes.len().checked_sub(size) {
        None => 0,
        Some(last) if rows.saturating_sub(1).saturating_mul(stride) <= last => rows,
        Some(last) => last / stride + 1,
    };
    // SAFETY: each of these rows starts at least `size` bytes before the end.
    (0..rows).map(move |row| unsafe { bytes.get_unchecked(row * stride..).get_unchecked(..size) })
}

/// `N` bytes from the start of each part, and the part's length, which may be greater. An item is `None` where the
/// slices end.
#[inline(always)]
pub fn parts<'a, const N: usize>(
    parts: &Parts<'a>,
) -> impl ExactSizeIterator<Item = Option<(&'a [u8; N], usize)>> + use<'a, N> {
    let Parts { bytes, starts, stride, gap, rows } = *parts;
    assert!(rows == 0 || (rows - 1).saturating_mul(stride) < starts.len().saturating_sub(1));
    let limit = (bytes.len() + 1).saturating_sub(N);
    (0..rows).map(move |row| {
        // SAFETY: the assertion covers both entries of every row.
        let [start, next] = unsafe { starts.as_ptr().add(row * stride).cast::<[usize; 2]>().read() };
        // SAFETY: `N` bytes follow a start that is below `limit`.
        let stretched = (start < limit).then(|| unsafe { &*bytes.as_ptr().add(start).cast() })?;
        Some((stretched, next.wrapping_sub(start).wrapping_sub(gap)))
    })
}
