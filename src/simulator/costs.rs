//! Models of the time that SAP spends on a call. `published` is fitted to ERPL's published figures, and the
//! others vary it. None was measured by this project on a real system.

/// A cost model: the seconds for each call, and for each row that is counted in [`Work`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Profile {
    call: f64,
    delivered: f64,
    skipped: f64,
    rejected: f64,
    /// For each row that matches, because a column store evaluates the whole WHERE before it sorts and limits.
    matched: f64,
    /// Each further running call slows all calls by this fraction.
    pub contention: f64,
}

/// The rows that the database handled for one call.
#[derive(Debug, Clone, Copy, Default)]
pub struct Work {
    pub delivered: usize,
    /// Passed over because of ROWSKIPS.
    pub skipped: usize,
    /// Looked at, but not matching the WHERE clause.
    pub rejected: usize,
    /// Matching the WHERE clause, whether delivered or not.
    pub matched: usize,
}

impl Profile {
    pub const NONE: Self =
        Self { call: 0.0, delivered: 0.0, skipped: 0.0, rejected: 0.0, matched: 0.0, contention: 0.0 };
    const TRIAL: Self =
        Self { call: 5e-3, delivered: 12e-6, skipped: 0.45e-6, rejected: 50e-9, ..Self::NONE };

    pub const ALL: [(&str, Self); 5] = [
        ("none", Self::NONE),
        ("published", Self { skipped: 0.46e-6, contention: 0.065, ..Self::TRIAL }),
        ("trial", Self::TRIAL),
        ("wan", Self { call: 40e-3, ..Self::TRIAL }),
        ("column", Self { matched: 20e-9, ..Self::TRIAL }),
    ];

    pub fn charges_for_matches(&self) -> bool {
        self.matched > 0.0
    }

    /// The time of a call that runs alone.
    pub fn seconds(&self, work: Work) -> f64 {
        self.call
            + self.delivered * work.delivered as f64
            + self.skipped * work.skipped as f64
            + self.rejected * work.rejected as f64
            + self.matched * work.matched as f64
    }
}
