//! Columns that tell when a row changed: from where a run reads, and how far it has come.
//!
//! Moments are on the columns' own clock, which is UTC for time stamps and a local time for DATS and TIMS.

use std::time::Duration;

use arrow_array::cast::AsArray;
use arrow_array::types::{Date32Type, Decimal128Type, Time64MicrosecondType, TimestampMicrosecondType};
use arrow_array::{Array, RecordBatch};
use arrow_schema::DataType;
use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, TimeZone, Timelike, Utc};
use chrono_tz::Tz;
use serde::Deserialize;

use super::state::Window;
use crate::dictionary::{SapType, Table};
use crate::error::{Error, Result};
use crate::filter::{Filter, Operator, Predicate, Value};

/// UTC−12, where it is earliest.
const EARLIEST: Tz = Tz::Etc__GMTPlus12;
/// Daylight saving moves no clock by more.
const LONGEST_SHIFT: TimeDelta = TimeDelta::hours(2);

#[derive(Debug, Clone, Deserialize)]
pub struct Watermark {
    pub columns: Vec<String>,
    overlap: Duration,
    since: Option<Since>,
    timezone: Option<String>,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Since {
    Utc(NaiveDateTime),
    AsStored(NaiveDateTime),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Form {
    Date,
    DateAndTime,
    Seconds,
    Fractions,
}

/// The watermark columns of one table.
pub struct Stamp {
    pub columns: Vec<String>,
    form: Form,
}

impl Watermark {
    pub fn zone(&self) -> Result<Tz> {
        let unknown = |name| {
            Error::config(format!("timezone is an IANA name such as \"Europe/Berlin\", not {name:?}."))
        };
        self.timezone.as_ref().map_or(Ok(EARLIEST), |name| name.trim().parse().map_err(|_| unknown(name)))
    }

    pub fn window(
        &self,
        stamp: &Stamp,
        previous: Option<NaiveDateTime>,
        started: DateTime<Utc>,
    ) -> Result<Window> {
        let zone = if matches!(stamp.form, Form::Date | Form::DateAndTime) { self.zone()? } else { Tz::UTC };
        let overlap = TimeDelta::from_std(self.overlap).unwrap_or(TimeDelta::MAX);
        let from = match (previous, self.since) {
            (Some(mark), _) => {
                // A time that daylight saving skips has no moment. The one before the gap stands in for it.
                let mut moments =
                    [mark, mark - LONGEST_SHIFT].into_iter().map(|at| zone.from_local_datetime(&at));
                let moment = moments.find_map(|moment| moment.earliest());
                moment.and_then(|moment| earliest_from(moment.naive_utc().checked_sub_signed(overlap)?, zone))
            }
            (None, Some(Since::Utc(moment))) => earliest_from(moment, zone),
            (None, Some(Since::AsStored(moment))) => Some(moment),
            (None, None) => None,
        };
        let ceiling = earliest_from(started.naive_utc(), zone).unwrap_or_default();
        Ok(Window { previous, from: from.filter(|from| from.year() > 0), ceiling, largest: None })
    }
}

/// The least that a zone's clocks show from this moment on. They may be about to go back.
fn earliest_from(moment: NaiveDateTime, zone: Tz) -> Option<NaiveDateTime> {
    let local = |ahead| {
        let later = moment.checked_add_signed(ahead).filter(|later| later.year() > 0)?;
        Some(zone.from_utc_datetime(&later).naive_local() - ahead)
    };
    local(TimeDelta::zero()).min(local(LONGEST_SHIFT))
}

impl Stamp {
    pub fn new(table: &Table, columns: &[String]) -> Result<Self> {
        let fields = columns
            .iter()
            .map(|name| Ok(&table.fields[table.position(name)?]))
            .collect::<Result<Vec<_>>>()?;
        let types: Vec<_> =
            fields.iter().map(|field| (field.sap_type, field.length, field.decimals)).collect();
        let form = match types[..] {
            [(SapType::Date, ..)] => Form::Date,
            [(SapType::Date, ..), (SapType::Time, ..)] => Form::DateAndTime,
            [(SapType::Packed, 15, 0)] => Form::Seconds,
            [(SapType::Packed, 21, 7) | (SapType::UtcLong, ..)] => Form::Fractions,
            _ => {
                let given: Vec<_> =
                    fields.iter().map(|field| format!("{} ({})", field.name, field.datatype)).collect();
                return Err(Error::config(format!(
                    "{} of {} cannot be a watermark. Name a DATS, TIMESTAMP, TIMESTAMPL or UTCLONG column, or a DATS and then a TIMS.",
                    given.join(" with "),
                    table.name
                )));
            }
        };
        Ok(Self { columns: fields.iter().map(|field| field.name.clone()).collect(), form })
    }

    /// The user's filter, narrowed to the rows stamped at `from` or later.
    pub fn narrow(&self, filter: Option<Filter>, from: Option<NaiveDateTime>) -> Option<Filter> {
        let Some(from) = from else { return filter };
        let on = |column: usize, operator, value| {
            vec![Predicate { column: self.columns[column].clone(), operator, values: vec![value] }]
        };
        let text = |format| from.format(format).to_string();
        let start = match self.form {
            Form::Date | Form::DateAndTime => Value::Date(text("%Y%m%d")),
            Form::Seconds => Value::Instant(text("%Y-%m-%d %H:%M:%S")),
            Form::Fractions => Value::Instant(text("%Y-%m-%d %H:%M:%S%.6f")),
        };
        let within_the_day = (self.form == Form::DateAndTime).then(|| {
            Filter::exact(vec![
                on(0, Operator::Above, start.clone()),
                on(1, Operator::AtLeast, Value::Time(text("%H%M%S"))),
                on(1, Operator::In, Value::Null),
            ])
        });
        let from_then = Filter::exact(vec![on(0, Operator::AtLeast, start)]);
        Some(Filter::All(filter.into_iter().chain([from_then]).chain(within_the_day).collect()))
    }

    /// A value that is no moment does not count, which can only keep the mark lower.
    pub fn largest(&self, batch: &RecordBatch) -> Option<NaiveDateTime> {
        let column = |index: usize| batch.column_by_name(self.columns.get(index)?);
        let (first, times) = (column(0)?, column(1));
        let stamped = |row| {
            let moment = moment(first, row)?;
            Some(times.and_then(|times| time(times, row)).map_or(moment, |time| moment.date().and_time(time)))
        };
        (0..batch.num_rows()).filter_map(stamped).max()
    }

    pub fn text(&self, mark: NaiveDateTime) -> String {
        let format = match self.form {
            Form::Date => "%Y-%m-%d",
            Form::DateAndTime => "%Y-%m-%dT%H:%M:%S",
            Form::Seconds => "%Y-%m-%dT%H:%M:%SZ",
            Form::Fractions => "%Y-%m-%dT%H:%M:%S%.6fZ",
        };
        mark.format(format).to_string()
    }
}

fn moment(column: &dyn Array, row: usize) -> Option<NaiveDateTime> {
    let micros = match column.data_type() {
        _ if column.is_null(row) => return None,
        DataType::Date32 => return column.as_primitive::<Date32Type>().value_as_datetime(row),
        DataType::Timestamp(..) => {
            return column.as_primitive::<TimestampMicrosecondType>().value_as_datetime(row);
        }
        DataType::Decimal128(_, 0) => column.as_primitive::<Decimal128Type>().value(row) * 1_000_000,
        DataType::Decimal128(..) => column.as_primitive::<Decimal128Type>().value(row) / 10,
        _ => digits(column, row, 20)?,
    };
    let (seconds, micros) = (u64::try_from(micros / 1_000_000).ok()?, (micros % 1_000_000) as u32);
    let pair = |place: u32| (seconds / 100u64.pow(place) % 100) as u32;
    let year = i32::try_from(seconds / 100u64.pow(5)).ok()?;
    NaiveDate::from_ymd_opt(year, pair(4), pair(3))?.and_hms_micro_opt(pair(2), pair(1), pair(0), micros)
}

fn time(column: &dyn Array, row: usize) -> Option<NaiveTime> {
    if let Some(times) = column.as_primitive_opt::<Time64MicrosecondType>() {
        return times.value_as_time(row).filter(|_| times.is_valid(row))?.with_nanosecond(0);
    }
    let time = digits(column, row, 6)? as u32;
    NaiveTime::from_hms_opt(time / 10_000, time / 100 % 100, time % 100)
}

/// The first digits of a text, filled up with zeros.
fn digits(column: &dyn Array, row: usize, count: usize) -> Option<i128> {
    let text = column.as_string_opt::<i32>()?.value(row).bytes().filter(u8::is_ascii_digit);
    Some(
        text.chain(std::iter::repeat(b'0'))
            .take(count)
            .fold(0, |sum, digit| 10 * sum + i128::from(digit - b'0')),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn in_berlin(previous: &str, started: &str) -> Window {
        let timezone = Some("Europe/Berlin".to_owned());
        let watermark =
            Watermark { columns: Vec::new(), overlap: Duration::from_secs(900), since: None, timezone };
        let stamp = Stamp { columns: Vec::new(), form: Form::DateAndTime };
        watermark.window(&stamp, previous.parse().ok(), started.parse().unwrap()).unwrap()
    }

    #[test]
    fn a_mark_stays_behind_clocks_that_are_about_to_go_back() {
        // It is 02:50 in summer time, and in ten minutes it will be 02:00.
        assert_eq!(in_berlin("", "2026-10-25T00:50:00Z").ceiling.to_string(), "2026-10-25 01:50:00");
    }

    #[test]
    fn the_overlap_reaches_across_the_hour_that_clocks_skip() {
        let window = in_berlin("2026-03-29T03:05:00", "2026-03-30T00:00:00Z");
        assert_eq!(window.from.unwrap().to_string(), "2026-03-29 01:50:00");
    }
}
