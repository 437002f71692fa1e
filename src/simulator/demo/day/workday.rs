//! What all departments share during a day: its clock, its random numbers and the log of changes.

use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};

use chrono::NaiveDateTime;

use super::draft::Draft;
use super::row::Row;
use crate::simulator::demo::change_documents::Class;
use crate::simulator::users::DEMO_CLIENT;

pub const NO_DATE: &str = "00000000";
pub const USER: &str = "CLERK1";

/// Hands out document numbers. As in SAP, the number of a deleted document is not used again.
#[derive(Clone, Copy)]
pub struct NumberRange(pub u64);

impl NumberRange {
    pub fn take(&mut self) -> String {
        self.0 += 1;
        format!("{:010}", self.0 - 1)
    }
}

pub struct Workday<'a> {
    pub now: NaiveDateTime,
    /// `now` as a DATS and a TIMS.
    pub date: String,
    pub time: String,
    pub rng: fastrand::Rng,
    cdhdr: &'a mut Draft,
    change_numbers: &'a mut NumberRange,
}

impl<'a> Workday<'a> {
    pub fn new(
        now: NaiveDateTime,
        seed: u64,
        cdhdr: &'a mut Draft,
        change_numbers: &'a mut NumberRange,
    ) -> Self {
        let (date, time) = (now.format("%Y%m%d").to_string(), now.format("%H%M%S").to_string());
        Self { now, date, time, rng: fastrand::Rng::with_seed(seed), cdhdr, change_numbers }
    }

    /// Some different indexes out of `among`, in random order. There are fewer than `count` if `among` is short.
    pub fn pick(&mut self, count: RangeInclusive<u32>, among: Range<usize>) -> Vec<usize> {
        self.pick_with(count, among, 0)
    }

    /// As `pick`, but nine in ten come from the last 5%, since users mostly work on recent documents.
    pub fn pick_recent(&mut self, count: RangeInclusive<u32>, among: Range<usize>) -> Vec<usize> {
        self.pick_with(count, among, 90)
    }

    fn pick_with(
        &mut self,
        count: RangeInclusive<u32>,
        among: Range<usize>,
        recent_percent: u32,
    ) -> Vec<usize> {
        let count = among.len().min(self.rng.u32(count) as usize);
        let mut picked = BTreeSet::new();
        while picked.len() < count {
            let span =
                if self.rng.u32(..100) < recent_percent { among.len().div_ceil(20) } else { among.len() };
            picked.insert(among.end - 1 - self.rng.u32(..span as u32) as usize);
        }
        let mut picked = Vec::from_iter(picked);
        self.rng.shuffle(&mut picked);
        picked
    }

    /// Writes a change document for the object to which `row` belongs. `indicator` is I, U or D.
    pub fn log(&mut self, class: Class, row: &Row, indicator: &str) {
        let id: String = class.id_columns.iter().map(|column| row.text(column)).collect();
        let change = self
            .cdhdr
            .initial_row()
            .with("MANDANT", DEMO_CLIENT)
            .with("OBJECTCLAS", class.name)
            .with("OBJECTID", &id)
            .with("CHANGENR", &self.change_numbers.take())
            .with("USERNAME", USER)
            .with("UDATE", &self.date)
            .with("UTIME", &self.time)
            .with("TCODE", class.transaction)
            .with("CHANGE_IND", indicator)
            .with("LANGU", "E")
            .with("VERSION", "000");
        self.cdhdr.put(change);
    }
}
