//! DATS: eight characters that SAP does not validate.

use arrow_array::ArrayRef;
use arrow_array::types::Date32Type;
use arrow_schema::{ArrowError, DataType};
use chrono::{Datelike, NaiveDate};

use super::Values;
use super::notation::{small_number, two_pairs};
use crate::decode::buffers::{Fixed, Room};
use crate::decode::cells::Cells;
use crate::decode::{FlawKind, unicode};

const DAYS_BEFORE_1970: i32 = 719_163;

pub struct Dates(Fixed<Date32Type>);

impl Dates {
    pub fn new(data_type: DataType, room: Room) -> Self {
        Self(Fixed::new(data_type, room))
    }
}

impl Values for Dates {
    fn push(&mut self, text: &[u8]) -> Option<FlawKind> {
        self.0.push_parsed(match unicode::trim_end(text) {
            b"" | b"00000000" => Ok(None),
            text => parse(text).map(Some).ok_or(FlawKind::Invalid),
        })
    }

    fn push_ordinary(&mut self, cells: Cells<'_>) -> usize {
        self.0.extend_while(cells.iter().map(|cell| {
            let (&[year, month_and_day], []) = cell.as_chunks() else { return None };
            match (two_pairs(year)?, two_pairs(month_and_day)?) {
                ((0, 0), (0, 0)) => Some(None),
                ((century, year), (month, day)) => {
                    days_since_1970(100 * century + year, month, day).map(Some)
                }
            }
        }))
    }

    fn finish(self: Box<Self>) -> Result<ArrayRef, ArrowError> {
        self.0.finish()
    }
}

fn parse(text: &[u8]) -> Option<i32> {
    let date = small_number(<&[u8; 8]>::try_from(text).ok()?)?;
    days_since_1970(date / 10_000, date / 100 % 100, date % 100)
}

/// For a date that exists. SAP has no year 0.
#[inline]
pub fn days_since_1970(year: u32, month: u32, day: u32) -> Option<i32> {
    let date = NaiveDate::from_ymd_opt(year as i32, month, day).filter(|_| year > 0)?;
    Some(date.num_days_from_ce() - DAYS_BEFORE_1970)
}
