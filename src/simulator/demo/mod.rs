//! The demo tables. Their definitions follow SAP's, and their rows are invented from a seed.

mod accounting;
mod customizing;
mod generators;
mod names;
mod repository;
mod small;

use super::data::Table;

pub fn tables(seed: u64) -> [Table; 12] {
    [
        repository::reposrc(seed),
        repository::d010tab(seed),
        accounting::bkpf(seed),
        accounting::wide_bseg(seed),
        accounting::acdoca(seed),
        small::sflight(seed),
        small::mara(seed),
        customizing::t000(),
        customizing::t006(),
        customizing::t006a(),
        customizing::tcurr(),
        customizing::tcurx(),
    ]
}
