//! The list of all demo tables, each built after those that it refers to.

use super::change_documents::{self, Logged};
use super::{
    accounting, code_texts, customizing, line_items, master_data, purchasing, repository, sales, small,
};
use crate::simulator::data::Table;

pub fn tables(seed: u64) -> Vec<Table> {
    let (mara, kna1) = (small::mara(seed), master_data::kna1(seed));
    let makt = master_data::makt(seed, &mara);
    let vbak = sales::vbak(seed, &kna1, &mara);
    let ekko = purchasing::ekko(seed);
    let ekpo = purchasing::ekpo(seed, &ekko, &mara, &makt);
    let bkpf = accounting::bkpf(seed);
    let bseg = line_items::bseg(seed, &bkpf, &kna1);
    let logged =
        Logged { bkpf: &bkpf, bseg: &bseg, kna1: &kna1, ekko: &ekko, ekpo: &ekpo, mara: &mara, vbak: &vbak };
    let mut tables = vec![
        repository::reposrc(seed),
        repository::d010tab(seed),
        accounting::wide_bseg(seed),
        accounting::acdoca(seed),
        small::sflight(seed),
        customizing::t000(),
        customizing::t006(),
        customizing::t006a(),
        customizing::tcurr(),
        customizing::tcurx(),
        master_data::t001(),
        change_documents::tcdob(),
        change_documents::cdhdr(seed, logged),
        sales::vbap(seed, &vbak, &mara, &makt),
        vbak,
        ekko,
        ekpo,
        bkpf,
        bseg,
        kna1,
        mara,
        makt,
    ];
    tables.extend(code_texts::tables());
    tables
}
