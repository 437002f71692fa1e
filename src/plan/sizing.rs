//! How many rows go into a call: what the user allows, what fits `fetch_size`, and what SAP can hold.

const DEFAULT_ROWS: usize = 32_768;
/// SAP holds each row of a call at the table's full width. This much is asked of it as a rule,
const SAP_MEMORY: usize = 128 << 20;
/// and this much where rows cannot be told apart. A dialog process gets 2 GB unless Basis says otherwise.
const MOST_SAP_MEMORY: usize = 1 << 30;
/// What a row with strings is taken to hold until one has been seen.
const FIRST_STRING_BYTES: usize = 64 << 10;
/// One reply may let pages grow by this factor.
const GROWTH: usize = 4;

#[derive(Debug, Clone)]
pub struct Sizing {
    pub(super) fetch_size: usize,
    share: usize,
    limit: usize,
    sap_row_bytes: usize,
    fixed_row_bytes: usize,
    row_bytes: usize,
}

impl Sizing {
    /// `row_bytes` is what a row takes here, strings aside, and `sap_row_bytes` what it takes in SAP.
    pub fn new(
        package_size: Option<usize>,
        fetch_size: usize,
        partitions: usize,
        row_bytes: usize,
        sap_row_bytes: usize,
    ) -> Self {
        let row_bytes = row_bytes.max(1);
        Self {
            fetch_size,
            share: fetch_size / partitions.max(1),
            limit: package_size.unwrap_or(DEFAULT_ROWS),
            sap_row_bytes: sap_row_bytes.max(1),
            fixed_row_bytes: row_bytes,
            row_bytes,
        }
    }

    /// Pages start small, and adapt to the strings that come.
    pub fn with_strings(self) -> Self {
        Self { row_bytes: self.row_bytes + FIRST_STRING_BYTES, ..self }
    }

    /// Sizes that memory dictates are powers of two: those hold still, and suit SAP's rule for ROWSKIPS.
    pub fn rows(&self) -> usize {
        let fits = (self.share / self.row_bytes).min(SAP_MEMORY / self.sap_row_bytes).max(1);
        if fits >= self.limit { self.limit } else { 1 << fits.ilog2() }
    }

    /// What pages grow to if their strings turn out to be empty.
    pub fn largest_page(&self) -> usize {
        Self { row_bytes: self.fixed_row_bytes, ..*self }.rows()
    }

    pub fn most_rows(&self) -> usize {
        (self.fetch_size / self.row_bytes).min(MOST_SAP_MEMORY / self.sap_row_bytes).max(self.rows()).max(2)
    }

    pub fn sap_bytes(&self, rows: usize) -> usize {
        rows.saturating_mul(self.sap_row_bytes)
    }

    pub(super) fn row_bytes(&self) -> usize {
        self.row_bytes
    }

    /// A page took this much memory. One of a few rows is mostly overhead, and cannot raise the estimate far.
    pub(super) fn observe(&mut self, rows: usize, bytes: usize) {
        if rows > 0 {
            let seen = bytes / rows.max(self.rows() / GROWTH);
            self.row_bytes = seen.max(self.row_bytes / GROWTH).max(self.fixed_row_bytes);
        }
    }

    /// SAP could not deliver `rows` in one call.
    pub(super) fn shrink(&mut self, rows: usize) {
        self.limit = self.limit.min(1 << (rows / GROWTH).max(1).ilog2());
    }
}
