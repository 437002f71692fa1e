//! DATS: eight characters that SAP does not validate.

use arrow_array::ArrayRef;
use arrow_array::types::Date32Type;
use arrow_schema::{ArrowError, DataType};

use super::builder::{SlowPath, ValueBuilder};
use super::notation::small_number;
use crate::decode::buffers::{Capacity, FixedBuffer};
use crate::decode::strip::{STRIP, Strip};
use crate::decode::{FlawKind, unicode, vector};
use crate::runtime::cpu::Kernels;

/// Days are counted from 1 March of the year 0, so that a leap day is the last day of its year.
const DAYS_BEFORE_1970: i32 = 719_468;
const MONTH_LENGTHS: [u8; 13] = [0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
const DAYS_SINCE_MARCH: [u16; 13] = [0, 306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275];

pub struct Dates {
    out: FixedBuffer<Date32Type>,
    kernels: Kernels,
}

impl Dates {
    pub fn new(data_type: DataType, kernels: Kernels, capacity: Capacity) -> Self {
        Self { out: FixedBuffer::new(data_type, capacity), kernels }
    }
}

impl ValueBuilder for Dates {
    fn push(&mut self, text: &[u8]) -> Option<FlawKind> {
        self.out.push_parsed(match unicode::trim_end(text) {
            b"" | b"00000000" => Ok(None),
            text => parse(text).map(Some).ok_or(FlawKind::Invalid),
        })
    }

    fn push_strip(&mut self, strip: &Strip<'_>, slow: &mut SlowPath) {
        let mut days = [0; STRIP];
        let found = vector::dates(self.kernels, strip, &mut days);
        for (run, other) in strip.runs(found.taken) {
            self.out.extend_run(&days, found.nulls, run);
            other.into_iter().for_each(|row| slow.push(self, strip, row));
        }
    }

    fn finish(self: Box<Self>) -> Result<ArrayRef, ArrowError> {
        self.out.finish()
    }
}

fn parse(text: &[u8]) -> Option<i32> {
    let date = small_number(<&[u8; 8]>::try_from(text).ok()?)?;
    days_since_1970(date / 10_000, date / 100 % 100, date % 100)
}

/// `None` for a date that does not exist; SAP has no year 0. This takes half the time of chrono, which is not
/// inlined.
#[inline(always)]
pub fn days_since_1970(year: u32, month: u32, day: u32) -> Option<i32> {
    let is_leap_day =
        || (month, day) == (2, 29) && year.is_multiple_of(if year.is_multiple_of(100) { 400 } else { 4 });
    if year == 0 || day == 0 || (day > u32::from(*MONTH_LENGTHS.get(month as usize)?) && !is_leap_day()) {
        return None;
    }
    let years = year - u32::from(month < 3);
    let days =
        365 * years + years / 4 - years / 100 + years / 400 + u32::from(DAYS_SINCE_MARCH[month as usize]);
    Some((days + day - 1) as i32 - DAYS_BEFORE_1970)
}
