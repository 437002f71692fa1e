//! Which rows of a result one call asks for.

/// A call's ROWSKIPS and ROWCOUNT. Both are INT4 and SAP adds them, so this type holds only pairs whose sum fits an
/// INT4.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct RowSkips {
    skip: i32,
    count: i32,
}

impl RowSkips {
    pub fn new(skip: usize, count: usize) -> Option<Self> {
        let (skip, count) = (i32::try_from(skip).ok()?, i32::try_from(count).ok()?);
        skip.checked_add(count).map(|_| Self { skip, count })
    }

    /// The first `count` rows, or as many as SAP can count.
    pub fn first(count: usize) -> Self {
        Self { skip: 0, count: i32::try_from(count).unwrap_or(i32::MAX) }
    }

    pub fn skip(self) -> usize {
        self.skip as usize
    }

    /// Zero means all rows.
    pub fn count(self) -> usize {
        self.count as usize
    }
}
