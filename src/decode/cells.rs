//! A view of one column's cells in consecutive DATA rows.

/// DATA is decoded in strips of this many rows, one column after the other. Rows lie 1 KiB apart, so more of them
/// would evict each other from the L1 cache before the next column is read.
pub const STRIP: usize = 32;

/// At most [`STRIP`] cells of one column, borrowed from the reply. Every cell lies within `bytes`.
#[derive(Clone, Copy)]
pub struct Cells<'a> {
    /// Starts at the first cell.
    bytes: &'a [u8],
    stride: usize,
    length: usize,
    rows: usize,
}

impl<'a> Cells<'a> {
    /// `rows` cells of `length` code units, `stride` bytes apart; or as many of them as `bytes` holds.
    pub fn new(bytes: &'a [u8], stride: usize, length: usize, rows: usize) -> Self {
        let cells = Self { bytes, stride, length, rows: rows.min(STRIP) };
        Self { rows: cells.rows_with(length), ..cells }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The length of a cell in UTF-16 code units.
    pub fn length(&self) -> usize {
        self.length
    }

    /// Each cell as a slice of `units` code units, which may reach into the next field, so that a kernel can load a
    /// whole vector. It stops at the first cell whose slice would pass the end of `bytes`.
    #[inline(always)]
    pub fn stretched(&self, units: usize) -> impl ExactSizeIterator<Item = &'a [u8]> + use<'a> {
        let Self { bytes, stride, .. } = *self;
        (0..self.rows_with(units)).map(move |row| &bytes[row * stride..][..2 * units])
    }

    #[inline(always)]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &'a [u8]> + use<'a> {
        self.stretched(self.length)
    }

    #[inline]
    pub fn skip(&mut self, rows: usize) {
        self.bytes = self.bytes.get(rows * self.stride..).unwrap_or_default();
        self.rows = self.rows.saturating_sub(rows);
    }

    /// How many of the leading cells start at least `units` code units before the end of `bytes`.
    #[inline(always)]
    fn rows_with(&self, units: usize) -> usize {
        match self.bytes.len().checked_sub(2 * units) {
            None => 0,
            Some(last) if self.rows.saturating_sub(1) * self.stride <= last => self.rows,
            Some(last) => last / self.stride + 1,
        }
    }
}
