//! One column's cells in a run of DATA rows.

/// The most rows in a `Cells`. Rows lie 1 KiB apart, so more would push each other out of the first cache
/// before the next column reads them.
pub const STRIP: usize = 32;

/// Every cell lies within `bytes`.
#[derive(Clone, Copy)]
pub struct Cells<'a> {
    /// From the first cell on.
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

    /// In UTF-16 code units.
    pub fn length(&self) -> usize {
        self.length
    }

    /// The leading cells, each stretched to `units` code units, for as long as the bytes last.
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

    /// How many of the leading cells have `units` code units from their start on.
    #[inline(always)]
    fn rows_with(&self, units: usize) -> usize {
        match self.bytes.len().checked_sub(2 * units) {
            None => 0,
            Some(last) if self.rows.saturating_sub(1) * self.stride <= last => self.rows,
            Some(last) => last / self.stride + 1,
        }
    }
}
