//! The dates on which the demo's documents were created and changed. None is later than 2025.

use chrono::{Datelike, Days, NaiveDate};

use super::generators::{Generator, push_digits, text};

const FIRST_DAY: NaiveDate = NaiveDate::from_ymd_opt(2023, 1, 1).expect("the date exists");
/// Up to the end of November 2025.
const DAYS: u32 = 1065;

/// The creation date of one of `count` documents, which are spread evenly in the order of their numbers.
pub fn created_on(document: u32, count: u32) -> NaiveDate {
    FIRST_DAY + Days::new((document * DAYS / count).into())
}

/// A date 1 to 30 days later. `random` chooses which.
pub fn soon_after(date: NaiveDate, random: u64) -> NaiveDate {
    date + Days::new(1 + random % 30)
}

/// A DATS column, which holds zeros in the rows that have no date.
pub fn dates(date_of_row: impl Fn(u32) -> Option<NaiveDate> + Send + Sync + 'static) -> Generator {
    let digits = |date: NaiveDate| date.year() as u32 * 10_000 + date.month() * 100 + date.day();
    text(move |draw, out| push_digits(out, date_of_row(draw.row).map_or(0, digits).into(), 8))
}
