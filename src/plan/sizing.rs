//! How many rows go into a call: what the user allows, what fits `fetch_size`, and what SAP can hold.

use std::time::Duration;

const DEFAULT_ROWS: usize = 32_768;
/// SAP holds each row of a call at the table's full width. This much is asked of it as a rule,
const SAP_MEMORY: usize = 128 << 20;
/// and this much where rows cannot be told apart. A dialog process gets 2 GB unless Basis says otherwise.
const MOST_SAP_MEMORY: usize = 1 << 30;
/// What a row with strings is taken to hold until one has been seen.
const FIRST_STRING_BYTES: usize = 64 << 10;
/// One reply may let pages grow by this factor.
const GROWTH: usize = 4;

/// Pages with strings are sized to fill their memory only by this fraction, since the next strings may be longer.
const HEADROOM: usize = 2;
/// After a reply that was too large, pages stay small for so many.
const CAUTIOUS_PAGES: u32 = 4;

/// After a time-out, pages double again once so many in a row
const QUICK_PAGES: u32 = 16;
/// took less than the time-out divided by this.
const QUICK: u32 = 8;

#[derive(Debug, Clone)]
pub struct Sizing {
    pub(super) fetch_size: usize,
    share: usize,
    limit: usize,
    /// What `limit` may grow back to.
    ceiling: usize,
    /// How long the last call that timed out had run.
    timeout: Duration,
    quick_pages: u32,
    sap_row_bytes: usize,
    fixed_row_bytes: usize,
    row_bytes: usize,
    has_strings: bool,
    cautious_pages: u32,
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
        let (row_bytes, limit) = (row_bytes.max(1), package_size.unwrap_or(DEFAULT_ROWS));
        Self {
            fetch_size,
            share: fetch_size / partitions.max(1),
            limit,
            ceiling: limit,
            timeout: Duration::ZERO,
            quick_pages: 0,
            sap_row_bytes: sap_row_bytes.max(1),
            fixed_row_bytes: row_bytes,
            row_bytes,
            has_strings: false,
            cautious_pages: 0,
        }
    }

    /// Pages start small, and adapt to the strings that come.
    pub fn with_strings(self) -> Self {
        Self { row_bytes: self.row_bytes + FIRST_STRING_BYTES, has_strings: true, ..self }
    }

    /// Sizes that memory dictates are powers of two: those hold still, and suit SAP's rule for ROWSKIPS.
    pub fn rows(&self) -> usize {
        let fits = (self.share / self.row_bytes()).min(SAP_MEMORY / self.sap_row_bytes).max(1);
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

    /// What to reserve for a row.
    pub(super) fn row_bytes(&self) -> usize {
        if self.has_strings { HEADROOM * self.row_bytes } else { self.row_bytes }
    }

    /// What to reserve for a page of `rows`, while `free` bytes are. Nothing bounds a string, so a page with
    /// strings takes its whole share.
    pub(super) fn page_bytes(&self, rows: usize, free: usize) -> usize {
        let least = if self.has_strings { self.share.min(free) } else { 0 };
        rows.saturating_mul(self.row_bytes()).max(least)
    }

    /// The memory that the reply for `rows` may take, out of the `reserved` bytes of its page. The rest is for the
    /// decoded columns. `None` if its size is bounded anyway, or if pages are as small as they can be.
    pub(super) fn reply_limit(&self, rows: usize, reserved: usize) -> Option<usize> {
        let is_least = rows == 1 || (rows == 2 && self.rows() == 1);
        (self.has_strings && !is_least).then_some(reserved / 3 * 2)
    }

    /// A reply for `rows` was given up for its size.
    pub(super) fn too_large(&mut self, rows: usize) {
        self.row_bytes = self.row_bytes.max(self.share / HEADROOM / (rows / GROWTH).max(1));
        self.cautious_pages = CAUTIOUS_PAGES;
    }

    /// A page took this much memory. One of a few rows is mostly overhead, and cannot raise the estimate far.
    pub(super) fn observe(&mut self, rows: usize, bytes: usize) {
        if rows > 0 {
            let seen = bytes / rows.max(self.rows() / GROWTH);
            let least = if self.cautious_pages > 0 { self.row_bytes } else { self.row_bytes / GROWTH };
            self.row_bytes = seen.max(least).max(self.fixed_row_bytes);
            self.cautious_pages = self.cautious_pages.saturating_sub(1);
        }
    }

    pub(super) fn observe_without_caution(&mut self, rows: usize, bytes: usize) {
        self.cautious_pages = 0;
        self.observe(rows, bytes);
    }

    /// SAP had no memory for `rows` in one call. Trying that size again would risk another dump.
    pub(super) fn ran_out_of_memory(&mut self, rows: usize) {
        self.shrink(rows);
        self.ceiling = self.limit;
    }

    pub(super) fn timed_out(&mut self, rows: usize, after: Duration) {
        self.shrink(rows);
        (self.timeout, self.quick_pages) = (after, 0);
    }

    /// Without this, the stray time-outs of a long read would wear its pages down to one row.
    pub(super) fn answered(&mut self, is_page: bool, after: Duration) {
        self.quick_pages =
            if after < self.timeout / QUICK { self.quick_pages + u32::from(is_page) } else { 0 };
        if self.quick_pages == QUICK_PAGES {
            (self.limit, self.quick_pages) = (self.limit.saturating_mul(2).min(self.ceiling), 0);
        }
    }

    fn shrink(&mut self, rows: usize) {
        self.limit = self.limit.min(1 << (rows / GROWTH).max(1).ilog2());
    }
}
