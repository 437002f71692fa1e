//! A UTCLONG counts ticks of 100 ns, from 1 at the start of the year 1. ABAP's calendar is Julian until 1582-10-04,
//! which is followed by 1582-10-15. A day is converted by its name, so that it reads as it does in SAP.

use chrono::{Datelike, NaiveDate, NaiveDateTime, Timelike};

const TICKS_A_DAY: i64 = 864_000_000_000;
/// Days count from 0, in ABAP's calendar.
const FIRST_GREGORIAN_DAY: i64 = 577_737;
const DAY_OF_1970: i64 = 719_164;
const DAYS_IN_FOUR_YEARS: i64 = 1461;

/// A year of the modern calendar whose months are as long as those of this Julian one.
fn alike(julian_year: i64) -> i32 {
    if julian_year % 4 == 0 { 2000 } else { 2001 }
}

/// Since 1970, without the seventh decimal.
pub fn microseconds(ticks: i64) -> Option<i64> {
    let ticks = ticks.checked_sub(1).filter(|ticks| *ticks >= 0)?;
    let day = ticks / TICKS_A_DAY;
    let date = if day >= FIRST_GREGORIAN_DAY {
        NaiveDate::from_epoch_days((day - DAY_OF_1970) as i32).filter(|date| date.year() <= 9999)?
    } else {
        let year = (4 * day + 3) / DAYS_IN_FOUR_YEARS + 1;
        let ordinal = day - (year - 1) * DAYS_IN_FOUR_YEARS / 4;
        NaiveDate::from_yo_opt(alike(year), ordinal as u32 + 1)?.with_year(year as i32)?
    };
    Some(i64::from(date.to_epoch_days()) * (TICKS_A_DAY / 10) + ticks % TICKS_A_DAY / 10)
}

pub fn ticks(moment: NaiveDateTime) -> Option<i64> {
    let (year, nanoseconds) = (i64::from(moment.year()), i64::from(moment.nanosecond()));
    let mut day = i64::from(moment.date().to_epoch_days()) + DAY_OF_1970;
    if day < FIRST_GREGORIAN_DAY {
        day =
            (year - 1) * DAYS_IN_FOUR_YEARS / 4 + i64::from(moment.date().with_year(alike(year))?.ordinal0());
        (day < FIRST_GREGORIAN_DAY).then_some(())?;
    }
    let fits = (1..=9999).contains(&year) && nanoseconds % 100 == 0 && nanoseconds < 1_000_000_000;
    fits.then(|| {
        day * TICKS_A_DAY + i64::from(moment.num_seconds_from_midnight()) * 10_000_000 + nanoseconds / 100 + 1
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moment(text: &str) -> NaiveDateTime {
        text.parse().unwrap()
    }

    #[test]
    fn ticks_are_those_of_saps_sdk_and_the_calendar_has_no_gap() {
        assert_eq!(ticks(moment("2024-01-02T03:04:05.1234567")), Some(638_399_342_451_234_568));
        assert_eq!(ticks(moment("0001-01-01T00:00:00")), Some(1));
        let last_julian = ticks(moment("1582-10-04T23:59:59.9999999"));
        assert_eq!(last_julian.map(|ticks| ticks + 1), ticks(moment("1582-10-15T00:00:00")));
    }

    #[test]
    fn a_day_that_only_the_julian_calendar_has_is_invalid() {
        let leap_day = ticks(moment("1500-03-01T00:00:00")).unwrap() - 1;
        assert_eq!([leap_day, -1, i64::MAX].map(microseconds), [None; 3]);
    }
}
