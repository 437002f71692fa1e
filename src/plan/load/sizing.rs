//! How many rows go into a call: what the user allows, what fits `fetch_size`, and what SAP can hold.

use std::time::Duration;

const DEFAULT_ROWS: usize = 32_768;
/// The memory that one call should take in SAP, which holds each row at the table's full width.
const SAP_MEMORY: usize = 128 << 20;
/// The same limit for rows that must come in one call. A dialog work process gets 2 GB by default.
const MOST_SAP_MEMORY: usize = 1 << 30;
/// The size assumed for a row's strings until a reply has shown it.
const FIRST_STRING_BYTES: usize = 64 << 10;
/// One reply may let pages grow by this factor.
const GROWTH: usize = 4;

/// A page with strings reserves this many times its expected size, since the next strings may be longer.
const HEADROOM: usize = 2;
/// After a reply that was too large, this many pages may not grow.
const CAUTIOUS_PAGES: u32 = 4;

/// After a time-out, the page size doubles again once this many pages in a row were quick.
const QUICK_PAGES: u32 = 16;
/// A page is quick if it takes less than the time-out divided by this.
const QUICK: u32 = 8;

/// The page size of one read. It shrinks after a time-out or a lack of memory in SAP, and follows the length of the
/// strings that arrive.
#[derive(Debug, Clone)]
pub struct Sizing {
    pub(in crate::plan) fetch_size: usize,
    /// The part of `fetch_size` for each partition.
    share: usize,
    /// The most rows in a page: `package_size`, or less after a failure.
    limit: usize,
    /// What `limit` may grow back to.
    ceiling: usize,
    /// Whether SAP has lowered `ceiling` by running out of memory.
    has_run_out: bool,
    /// How long the last call that timed out had run.
    timeout: Duration,
    quick_pages: u32,
    sap_row_bytes: usize,
    fixed_row_bytes: usize,
    row_bytes: usize,
    /// What a row takes on top if it comes through ET_DATA instead of DATA, and whether the next pages will.
    pub(in crate::plan) line_bytes: usize,
    pub(in crate::plan) expects_lines: bool,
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
            has_run_out: false,
            timeout: Duration::ZERO,
            quick_pages: 0,
            sap_row_bytes: sap_row_bytes.max(1),
            fixed_row_bytes: row_bytes,
            row_bytes,
            line_bytes: 0,
            expects_lines: false,
            has_strings: false,
            cautious_pages: 0,
        }
    }

    /// Pages start small, and adapt to the strings that come.
    pub fn with_strings(self) -> Self {
        Self { row_bytes: self.row_bytes + FIRST_STRING_BYTES, has_strings: true, ..self }
    }

    /// For a read that may move from DATA to ET_DATA, whose uncompressed line takes `line_bytes`. Its pages shrink
    /// only while it is there.
    pub fn with_lines(self, line_bytes: usize) -> Self {
        Self { line_bytes, ..self }
    }

    /// The rows in the next page. Where memory decides, it is a power of two, which changes seldom and suits SAP's
    /// rule that ROWSKIPS be a multiple of ROWCOUNT.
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
    pub(in crate::plan) fn row_bytes(&self) -> usize {
        match self {
            Self { has_strings: true, .. } => HEADROOM * self.row_bytes,
            Self { expects_lines: true, .. } => self.row_bytes.max(self.fixed_row_bytes + self.line_bytes),
            _ => self.row_bytes,
        }
    }

    /// The bytes to reserve for a page of `rows`, out of `free` bytes. Strings have no upper bound, so a page with
    /// strings takes a partition's whole share.
    pub(in crate::plan) fn page_bytes(&self, rows: usize, free: usize) -> usize {
        let least = if self.has_strings { self.share.min(free) } else { 0 };
        rows.saturating_mul(self.row_bytes()).max(least)
    }

    /// The memory that the reply for `rows` may take, out of the `reserved` bytes of its page. The rest is for the
    /// decoded columns. `None` if its size is bounded anyway, or if pages are as small as they can be.
    pub(in crate::plan) fn reply_limit(&self, rows: usize, reserved: usize) -> Option<usize> {
        let is_least = rows == 1 || (rows == 2 && self.rows() == 1);
        (self.has_strings && !is_least).then_some(reserved / 3 * 2)
    }

    /// A reply for `rows` was given up for its size.
    pub(in crate::plan) fn too_large(&mut self, rows: usize) {
        self.row_bytes = self.row_bytes.max(self.share / HEADROOM / (rows / GROWTH).max(1));
        self.cautious_pages = CAUTIOUS_PAGES;
    }

    /// Updates the size of a row from a page that took `bytes`. A page of few rows is mostly overhead, so it cannot
    /// raise the estimate far.
    pub(in crate::plan) fn observe(&mut self, rows: usize, bytes: usize) {
        if rows > 0 {
            let seen = bytes / rows.max(self.rows() / GROWTH);
            let least = if self.cautious_pages > 0 { self.row_bytes } else { self.row_bytes / GROWTH };
            self.row_bytes = seen.max(least).max(self.fixed_row_bytes);
            self.cautious_pages = self.cautious_pages.saturating_sub(1);
        }
    }

    pub(in crate::plan) fn observe_without_caution(&mut self, rows: usize, bytes: usize) {
        self.cautious_pages = 0;
        self.observe(rows, bytes);
    }

    /// SAP had no memory for `rows` in one call. Trying that size again would risk another dump.
    pub(in crate::plan) fn ran_out_of_memory(&mut self, rows: usize) {
        self.shrink(rows);
        (self.ceiling, self.has_run_out) = (self.limit, true);
    }

    /// The rows for which SAP has the memory, once it has run out.
    pub fn memory_limit_in_sap(&self) -> Option<usize> {
        self.has_run_out.then_some(self.ceiling)
    }

    pub fn limit_to(&mut self, rows: usize) {
        (self.limit, self.ceiling) = (self.limit.min(rows), self.ceiling.min(rows));
    }

    pub(in crate::plan) fn timed_out(&mut self, rows: usize, after: Duration) {
        self.shrink(rows);
        (self.timeout, self.quick_pages) = (after, 0);
    }

    /// Lets pages grow back after a time-out. Otherwise the occasional time-outs of a long read would shrink them
    /// to one row.
    pub(in crate::plan) fn on_reply(&mut self, is_page: bool, after: Duration) {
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
