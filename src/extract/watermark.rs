//! The clock arithmetic of an incremental run: from a mark or `since` to the earliest stamp that the run reads.

use std::time::Duration;

use chrono::{DateTime, Datelike, NaiveDateTime, TimeDelta, TimeZone, Utc};
use chrono_tz::Tz;

use super::format::Since;
use super::stamp::Stamp;
use crate::error::{Error, Result};

/// UTC−12, whose clocks are behind all others. It is the safe choice if the user names no time zone.
const EARLIEST: Tz = Tz::Etc__GMTPlus12;
/// Daylight saving moves no clock by more.
const LONGEST_SHIFT: TimeDelta = TimeDelta::hours(2);

/// The keywords of an incremental run.
#[derive(Debug, Clone)]
pub struct Watermark {
    pub columns: Vec<String>,
    pub since: Option<Since>,
    overlap: TimeDelta,
    zone: Option<Tz>,
}

/// The clock of one stamp. A moment of `None` lies before all others.
#[derive(Debug, Clone, Copy)]
pub struct Clock {
    zone: Tz,
    overlap: TimeDelta,
}

impl Watermark {
    pub fn new(
        columns: Vec<String>,
        overlap: Duration,
        since: Option<Since>,
        timezone: Option<&str>,
    ) -> Result<Self> {
        if columns.is_empty() {
            return Err(Error::config("watermark is empty. Name the columns that tell when a row changed."));
        }
        let unknown = |name| {
            Error::config(format!("timezone is an IANA name such as \"Europe/Berlin\", not {name:?}."))
        };
        let zone = timezone.map(|name| name.trim().parse().map_err(|_| unknown(name))).transpose()?;
        Ok(Self { columns, since, overlap: TimeDelta::from_std(overlap).unwrap_or(TimeDelta::MAX), zone })
    }

    pub fn timezone(&self) -> Option<String> {
        self.zone.map(|zone| zone.name().to_owned())
    }

    pub fn clocks(&self, stamps: &[Stamp]) -> impl Iterator<Item = Clock> {
        stamps.iter().map(|stamp| self.clock(stamp))
    }

    pub fn clock(&self, stamp: &Stamp) -> Clock {
        Clock {
            zone: if stamp.is_in_utc() { Tz::UTC } else { self.zone.unwrap_or(EARLIEST) },
            overlap: self.overlap,
        }
    }
}

impl Clock {
    /// The earliest time that this clock shows from `moment` on. That is before its current time if daylight saving
    /// is about to end.
    pub fn at(self, moment: DateTime<Utc>) -> Option<NaiveDateTime> {
        let local = |ahead| {
            let later = moment
                .naive_utc()
                .checked_add_signed(ahead)
                .filter(|later| (1..=9999).contains(&later.year()))?;
            Some(self.zone.from_utc_datetime(&later).naive_local() - ahead)
        };
        local(TimeDelta::zero()).min(local(LONGEST_SHIFT)).filter(|local| local.year() > 0)
    }

    /// `since` as a time on this clock.
    pub fn since(self, since: Option<Since>) -> Option<NaiveDateTime> {
        match since? {
            Since::Utc(moment) => self.at(moment.and_utc()),
            Since::AsStored(moment) => Some(moment),
        }
    }

    /// The start of a run that continues from `mark`: the mark less the overlap.
    pub fn before(self, mark: NaiveDateTime) -> Option<NaiveDateTime> {
        // A local time that daylight saving skips does not exist in UTC. A time before the gap is used instead.
        let candidates = [Some(mark), mark.checked_sub_signed(LONGEST_SHIFT)];
        let moment =
            candidates.iter().flatten().find_map(|at| self.zone.from_local_datetime(at).earliest())?;
        self.at(moment.to_utc().checked_sub_signed(self.overlap)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BERLIN: Clock = Clock { zone: Tz::Europe__Berlin, overlap: TimeDelta::minutes(15) };

    #[test]
    fn a_mark_stays_behind_clocks_that_are_about_to_go_back() {
        // It is 02:50 in summer time, and in ten minutes it will be 02:00.
        let ceiling = BERLIN.at("2026-10-25T00:50:00Z".parse().unwrap());
        assert_eq!(ceiling.unwrap().to_string(), "2026-10-25 01:50:00");
    }

    #[test]
    fn the_overlap_reaches_across_the_hour_that_clocks_skip() {
        let from = BERLIN.before("2026-03-29T03:05:00".parse().unwrap());
        assert_eq!(from.unwrap().to_string(), "2026-03-29 01:50:00");
    }
}
