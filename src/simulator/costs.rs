//! Models of the time that SAP spends on a call. `published` is fitted to ERPL's published figures, and the
//! others vary it. None was measured by this project on a real system.
//!
//! ERPL's figures are for one narrow column through DATA, and do not say how a row's time divides. So `published`,
//! `trial`, `wan` and `column` charge the same for any row. `lan` and `thin` also know a row's width and route.

/// A cost model: the seconds for each call, and for each row, cell and byte that is counted in [`Work`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Profile {
    call: f64,
    delivered: f64,
    skipped: f64,
    rejected: f64,
    /// For each row that matches, because a column store evaluates the whole WHERE before it sorts and limits.
    matched: f64,
    compressed_byte: f64,
    data_cell: f64,
    xml_byte: f64,
    /// Each further running call slows all calls by this fraction.
    pub contention: f64,
    /// The bytes per second of the one link that all replies share. A reply on its way holds no work process.
    pub bandwidth: f64,
}

/// The rows that the database handled for one call, and what it took to write them into the reply.
#[derive(Debug, Clone, Copy, Default)]
pub struct Work {
    pub delivered: usize,
    /// Passed over because of ROWSKIPS.
    pub skipped: usize,
    /// Looked at, but not matching the WHERE clause.
    pub rejected: usize,
    /// Matching the WHERE clause, whether delivered or not.
    pub matched: usize,
    /// The size of DATA before it was compressed, with each row's padding.
    pub compressed_bytes: usize,
    pub data_cells: usize,
    /// The size of ET_DATA.
    pub xml_bytes: usize,
}

impl Profile {
    pub const NONE: Self = Self {
        call: 0.0,
        delivered: 0.0,
        skipped: 0.0,
        rejected: 0.0,
        matched: 0.0,
        compressed_byte: 0.0,
        data_cell: 0.0,
        xml_byte: 0.0,
        contention: 0.0,
        bandwidth: f64::INFINITY,
    };
    const TRIAL: Self =
        Self { call: 5e-3, delivered: 12e-6, skipped: 0.45e-6, rejected: 50e-9, ..Self::NONE };
    /// Fitted to the time that the serializer in SAP's SDK takes to send a row of 2, 50 and 400 columns. That is 3.5,
    /// 9.9 and 48 µs through DATA, where this gives 3.2, 6.1 and 49, and 0.3, 1.6 and 8.5 µs through ET_DATA, which
    /// this matches. The rest of a row's time is such that a narrow row through DATA costs what it does on `trial`.
    const LAN: Self = Self {
        delivered: 8.8e-6,
        compressed_byte: 3e-9,
        data_cell: 60e-9,
        xml_byte: 5.9e-9,
        bandwidth: 1e9 / 8.0,
        ..Self::TRIAL
    };

    pub const ALL: [(&str, Self); 7] = [
        ("none", Self::NONE),
        ("published", Self { skipped: 0.46e-6, contention: 0.065, ..Self::TRIAL }),
        ("trial", Self::TRIAL),
        ("wan", Self { call: 40e-3, ..Self::TRIAL }),
        ("column", Self { matched: 20e-9, ..Self::TRIAL }),
        ("lan", Self::LAN),
        ("thin", Self { bandwidth: 50e6 / 8.0, ..Self::LAN }),
    ];

    pub fn charges_for_matches(&self) -> bool {
        self.matched > 0.0
    }

    /// The time for which a call that runs alone holds its work process.
    pub fn seconds(&self, work: Work) -> f64 {
        self.call
            + self.delivered * work.delivered as f64
            + self.skipped * work.skipped as f64
            + self.rejected * work.rejected as f64
            + self.matched * work.matched as f64
            + self.compressed_byte * work.compressed_bytes as f64
            + self.data_cell * work.data_cells as f64
            + self.xml_byte * work.xml_bytes as f64
    }
}
