//! Stamps: the columns that tell when a row was created or changed. A row is recent if any of its stamps is.
//!
//! A *moment* is the value of a stamp on its own clock, which is UTC for time stamps and a local time for DATS and
//! TIMS.

use arrow_array::cast::AsArray;
use arrow_array::types::{Date32Type, Decimal128Type, Time64MicrosecondType, TimestampMicrosecondType};
use arrow_array::{Array, RecordBatch};
use arrow_schema::DataType;
use chrono::{NaiveDate, NaiveDateTime, NaiveTime, Timelike};

use super::format::Window;
use crate::error::{Error, Result};
use crate::filter::{Filter, Operator, Predicate, Value};
use crate::schema::{SapType, Table};

#[derive(Debug, Clone, PartialEq, Eq)]
enum StampType {
    Date,
    /// A DATS column, and the name of the TIMS column that belongs to it.
    DateAndTime(String),
    /// TIMESTAMP, the number `YYYYMMDDhhmmss`.
    Timestamp,
    /// TIMESTAMPL, the same number with seven decimals.
    TimestampL,
    UtcLong,
}

/// One stamp of a table: a single column, or a date column together with a time column.
pub struct Stamp {
    column: String,
    stamp_type: StampType,
}

impl Stamp {
    /// The stamps that the `watermark` columns name. A TIMS belongs to the DATS before it, so ERDAT, ERZET and
    /// AEDAT are two stamps.
    pub fn all(table: &Table, columns: &[String]) -> Result<Vec<Self>> {
        let mut stamps = Vec::<Self>::new();
        for name in columns {
            let field = &table.fields[table.position(name)?];
            let stamp_type = match ((field.sap_type, field.length, field.decimals), stamps.last_mut()) {
                ((SapType::Time, ..), Some(Self { stamp_type: stamp_type @ StampType::Date, .. })) => {
                    *stamp_type = StampType::DateAndTime(field.name.clone());
                    continue;
                }
                ((SapType::Date, ..), _) => StampType::Date,
                ((SapType::Packed, 15, 0), _) => StampType::Timestamp,
                ((SapType::Packed, 21, 7), _) => StampType::TimestampL,
                ((SapType::UtcLong, ..), _) => StampType::UtcLong,
                _ => {
                    let message = format!(
                        "{} ({}) of {} cannot be a watermark here. Name DATS, TIMESTAMP, TIMESTAMPL or UTCLONG \
                         columns, and a TIMS directly after its DATS.",
                        field.name, field.datatype, table.name
                    );
                    return Err(Error::config(message).on_column(&field.name));
                }
            };
            stamps.push(Self { column: field.name.clone(), stamp_type });
        }
        Ok(stamps)
    }

    pub fn is_in_utc(&self) -> bool {
        !matches!(self.stamp_type, StampType::Date | StampType::DateAndTime(_))
    }

    fn is_empty(&self) -> Predicate {
        let is_number = matches!(self.stamp_type, StampType::Timestamp | StampType::TimestampL);
        predicate(
            &self.column,
            Operator::In,
            [if is_number { Value::Number("0".to_owned()) } else { Value::Null }],
        )
    }

    /// Selects the rows stamped at `from` or later, or without `from`, all that have this stamp. The outer list is
    /// joined by OR, and each inner one by AND.
    fn at_or_after(&self, from: Option<NaiveDateTime>) -> Vec<Vec<Predicate>> {
        let Some(from) = from else {
            return vec![vec![Predicate { operator: Operator::NotIn, ..self.is_empty() }]];
        };
        let text = |format| from.format(format).to_string();
        let own = |operator, value| predicate(&self.column, operator, [value]);
        let day = Value::Date(text("%Y%m%d"));
        match &self.stamp_type {
            StampType::Date => vec![vec![own(Operator::AtLeast, day)]],
            StampType::DateAndTime(time) => {
                let later = predicate(time, Operator::AtLeast, [Value::Time(text("%H%M%S"))]);
                // Not every program that sets the date sets the time.
                let unknown = predicate(time, Operator::In, [Value::Null, Value::Time("000000".to_owned())]);
                let that_day = own(Operator::In, day.clone());
                vec![vec![own(Operator::Above, day)], vec![that_day.clone(), later], vec![that_day, unknown]]
            }
            StampType::Timestamp => {
                vec![vec![own(Operator::AtLeast, Value::Instant(text("%Y-%m-%d %H:%M:%S")))]]
            }
            StampType::TimestampL | StampType::UtcLong => {
                vec![vec![own(Operator::AtLeast, Value::Instant(text("%Y-%m-%d %H:%M:%S%.6f")))]]
            }
        }
    }

    /// Each row's moment. An empty or invalid value gives `None`, which is safe because it can only keep the mark
    /// lower.
    fn moments<'a>(&self, batch: &'a RecordBatch) -> impl Iterator<Item = Option<NaiveDateTime>> + use<'a> {
        let first = batch.column_by_name(&self.column);
        let times = if let StampType::DateAndTime(name) = &self.stamp_type {
            batch.column_by_name(name)
        } else {
            None
        };
        (0..batch.num_rows()).map(move |row| {
            let moment = moment(first?, row)?;
            Some(times.and_then(|times| time(times, row)).map_or(moment, |time| moment.date().and_time(time)))
        })
    }

    pub fn text(&self, moment: NaiveDateTime) -> String {
        let format = match self.stamp_type {
            StampType::Date => "%Y-%m-%d",
            StampType::DateAndTime(_) => "%Y-%m-%dT%H:%M:%S",
            StampType::Timestamp => "%Y-%m-%dT%H:%M:%SZ",
            StampType::TimestampL | StampType::UtcLong => "%Y-%m-%dT%H:%M:%S%.6fZ",
        };
        moment.format(format).to_string()
    }
}

fn predicate<const N: usize>(column: &str, operator: Operator, values: [Value; N]) -> Predicate {
    Predicate { column: column.to_owned(), operator, values: values.into() }
}

/// Selects the rows of a window that is not full: those with a recent stamp, and those with none.
pub fn recent_rows(stamps: &[Stamp], window: &Window) -> Filter {
    let recent = stamps.iter().zip(&window.stamps).flat_map(|(stamp, own)| stamp.at_or_after(own.from));
    Filter::exact(recent.chain([stamps.iter().map(Stamp::is_empty).collect()]).collect())
}

/// Describes [`recent_rows`] in words that follow "rows", such as "with AEDAT from 2026-01-31, or with no stamp".
pub fn recent_rows_text(stamps: &[Stamp], window: &Window) -> String {
    let recent = stamps.iter().zip(&window.stamps).map(|(stamp, own)| match own.from {
        Some(from) => format!("with {} from {}", stamp.column, stamp.text(from)),
        None => format!("with any {}", stamp.column),
    });
    format!("{}, or with no stamp", Vec::from_iter(recent).join(", "))
}

/// Records the largest value of each stamp in `window`, and returns the number of rows that have no stamp.
pub fn observe(stamps: &[Stamp], window: &mut Window, batch: &RecordBatch) -> usize {
    let mut is_stamped = vec![false; batch.num_rows()];
    for (stamp, own) in stamps.iter().zip(&mut window.stamps) {
        for (moment, is_stamped) in stamp.moments(batch).zip(&mut is_stamped) {
            own.largest = own.largest.max(moment);
            *is_stamped |= moment.is_some();
        }
    }
    is_stamped.into_iter().filter(|is_stamped| !is_stamped).count()
}

/// The latest of the stamps' marks, as users see it.
pub fn mark_text(stamps: &[Stamp], window: &Window) -> Option<String> {
    let marks = stamps.iter().zip(&window.stamps).filter_map(|(stamp, own)| Some((stamp, own.mark()?)));
    marks.max_by_key(|(_, mark)| *mark).map(|(stamp, mark)| stamp.text(mark))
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

/// The first `count` digits of a text value as a number, padded with zeros on the right.
fn digits(column: &dyn Array, row: usize, count: usize) -> Option<i128> {
    let text = column.as_string_opt::<i32>()?.value(row).bytes().filter(u8::is_ascii_digit);
    Some(
        text.chain(std::iter::repeat(b'0'))
            .take(count)
            .fold(0, |sum, digit| 10 * sum + i128::from(digit - b'0')),
    )
}
