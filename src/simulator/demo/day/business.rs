//! Runs a day in every department, and stores all its changes at once.

use std::collections::BTreeMap;
use std::sync::Arc;

use chrono::{NaiveDateTime, Utc};

use super::draft::{Draft, RowCounts};
use super::orders::NewOrder;
use super::workday::{NumberRange, Workday};
use super::{accounting, master_data, purchasing, sales};
use crate::simulator::data::{Catalog, Definition, Table};
use crate::simulator::demo::change_documents::NEXT_CHANGE;
use crate::simulator::demo::generators::{mix, named_seed};
use crate::simulator::demo::purchasing::NEXT_ORDER as NEXT_PURCHASE_ORDER;
use crate::simulator::demo::sales::NEXT_ORDER as NEXT_SALES_ORDER;

const TABLES: [&str; 9] = ["VBAK", "VBAP", "EKKO", "EKPO", "BKPF", "BSEG", "KNA1", "MAKT", "CDHDR"];
const NEXT_ACCOUNTING_DOCUMENT: u64 = 100_000_000;

/// What the demo company remembers from one day to the next.
pub struct Business {
    seed: u64,
    /// Those of the demo tables, to tell them from tables that a test has put in their place.
    definitions: Vec<Arc<Definition>>,
    days: u64,
    clock: NaiveDateTime,
    sales_orders: NumberRange,
    purchase_orders: NumberRange,
    accounting_documents: NumberRange,
    change_documents: NumberRange,
}

impl Business {
    pub fn new(seed: u64, tables: &[Table]) -> Self {
        Self {
            seed: named_seed(seed, "days"),
            definitions: tables.iter().map(|table| table.definition.clone()).collect(),
            days: 0,
            clock: NaiveDateTime::MIN,
            sales_orders: NumberRange(NEXT_SALES_ORDER),
            purchase_orders: NumberRange(NEXT_PURCHASE_ORDER),
            accounting_documents: NumberRange(NEXT_ACCOUNTING_DOCUMENT),
            change_documents: NumberRange(NEXT_CHANGE),
        }
    }

    /// Stamps every change with `now`, or with the previous day's time if the clock has been set back.
    pub fn pass_day(
        &mut self,
        catalog: &Catalog,
        now: NaiveDateTime,
    ) -> Result<BTreeMap<&'static str, RowCounts>, String> {
        let mut counts = BTreeMap::new();
        catalog.change_together(TABLES, |tables| {
            tables.iter().try_for_each(|table| self.check_is_original(table))?;
            let mut drafts = tables.map(Draft::new);
            self.work(&mut drafts, now);
            let finish = |(name, draft): (&'static str, Draft)| {
                let (table, changed) = draft.finish()?;
                counts.insert(name, changed);
                Ok(table)
            };
            TABLES.into_iter().zip(drafts).map(finish).collect()
        })?;
        Ok(counts)
    }

    pub fn next_sales_order(&mut self) -> String {
        self.sales_orders.take()
    }

    pub fn save_orders(&self, catalog: &Catalog, orders: Vec<NewOrder>) -> Result<(), String> {
        if orders.is_empty() {
            return Ok(());
        }
        catalog.change_together(["VBAK", "VBAP"], |tables| {
            tables.iter().try_for_each(|table| self.check_is_original(table))?;
            let [mut vbak, mut vbap] = tables.map(Draft::new);
            orders.into_iter().for_each(|order| order.write(Utc::now().naive_utc(), &mut vbak, &mut vbap));
            Ok(vec![vbak.finish()?.0, vbap.finish()?.0])
        })
    }

    fn check_is_original(&self, table: &Table) -> Result<(), String> {
        if self.definitions.iter().any(|original| Arc::ptr_eq(original, &table.definition)) {
            return Ok(());
        }
        Err(format!(
            "No business can be done, because add_table has replaced the demo table {}. Give your table another name, \
             or change the rows with upsert and delete.",
            table.definition.name
        ))
    }

    fn work(&mut self, drafts: &mut [Draft; TABLES.len()], now: NaiveDateTime) {
        let [vbak, vbap, ekko, ekpo, bkpf, bseg, kna1, makt, cdhdr] = drafts;
        self.days += 1;
        self.clock = self.clock.max(now);
        let day = &mut Workday::new(self.clock, mix(self.seed, self.days), cdhdr, &mut self.change_documents);
        sales::work(day, vbak, vbap, &mut self.sales_orders);
        purchasing::work(day, ekko, ekpo, &mut self.purchase_orders);
        accounting::work(day, bkpf, bseg, &mut self.accounting_documents);
        master_data::work(day, kna1, makt);
    }
}
