//! A strip: one column's values in a few consecutive rows, borrowed from the reply.

use std::ops::Range;

use super::unicode;

/// A reply is decoded in strips of this many rows, one column after the other. Rows of DATA lie 1 KiB apart, so more
/// of them would evict each other from the L1 cache before the next column is read.
pub const STRIP: usize = 32;

/// A bit for each row of a strip.
pub type RowMask = u32;

#[derive(Clone, Copy)]
pub enum Strip<'a> {
    Cells(Cells<'a>),
    Parts(Parts<'a>),
}

/// Slots of DATA: `rows` cells of `length` UTF-16 code units, `stride` bytes apart.
#[derive(Clone, Copy)]
pub struct Cells<'a> {
    /// Starts at the first cell.
    pub bytes: &'a [u8],
    pub stride: usize,
    pub length: usize,
    pub rows: usize,
}

/// Parts of the lines of ET_DATA, in UTF-8.
#[derive(Clone, Copy)]
pub struct Parts<'a> {
    pub bytes: &'a [u8],
    /// For each row, `stride` entries apart: where its part starts, followed by where the next part starts.
    pub starts: &'a [usize],
    pub stride: usize,
    /// The bytes of the delimiter.
    pub gap: usize,
    pub rows: usize,
}

impl<'a> Strip<'a> {
    #[inline]
    pub fn rows(&self) -> usize {
        match self {
            Self::Cells(cells) => cells.rows,
            Self::Parts(parts) => parts.rows,
        }
    }

    /// One value in UTF-8. A cell is converted in `scratch`.
    pub fn text<'b>(&'b self, row: usize, scratch: &'b mut Vec<u8>) -> &'b [u8] {
        match self {
            Self::Cells(cells) => {
                scratch.clear();
                unicode::append_cell(cells.cell(row), scratch);
                scratch
            }
            Self::Parts(parts) => &parts.bytes[parts.place(row)],
        }
    }

    /// The strip from `row` on.
    #[inline]
    pub fn from(&self, row: usize) -> Strip<'a> {
        let rows = self.rows() - row;
        match *self {
            Self::Cells(it) => Self::Cells(Cells { bytes: rest(it.bytes, row * it.stride), rows, ..it }),
            Self::Parts(it) => Self::Parts(Parts { starts: rest(it.starts, row * it.stride), rows, ..it }),
        }
    }

    /// Cuts the strip into runs of the rows that are set in `mask`, each with the row after it, if there is one.
    #[inline]
    pub fn runs(&self, mask: RowMask) -> impl Iterator<Item = (Range<usize>, Option<usize>)> + use<> {
        let (rows, mut next) = (self.rows(), 0);
        std::iter::from_fn(move || {
            let start = Some(next).filter(|&start| start < rows)?;
            let end = rows.min(start + (mask >> start).trailing_ones() as usize);
            next = end + 1;
            Some((start..end, (end < rows).then_some(end)))
        })
    }
}

fn rest<T>(slice: &[T], start: usize) -> &[T] {
    slice.get(start..).unwrap_or_default()
}

impl<'a> Cells<'a> {
    #[inline]
    pub fn cell(&self, row: usize) -> &'a [u8] {
        &self.bytes[row * self.stride..][..2 * self.length]
    }
}

impl Parts<'_> {
    #[inline]
    pub fn place(&self, row: usize) -> Range<usize> {
        self.starts[row * self.stride]..self.starts[row * self.stride + 1] - self.gap
    }
}
