//! TIMS: six characters that SAP does not validate.

use arrow_array::ArrayRef;
use arrow_array::types::{Time64MicrosecondType, Utf8Type};
use arrow_schema::{ArrowError, DataType};

use super::builder::{SlowPath, ValueBuilder};
use super::notation::small_number;
use crate::decode::buffers::{Capacity, FixedBuffer, VariableBuffer};
use crate::decode::strip::{STRIP, Strip};
use crate::decode::{FlawKind, unicode, vector};
use crate::runtime::cpu::Kernels;

/// This time is valid in SAP, but one microsecond later than Arrow allows.
const END_OF_DAY: &[u8] = b"240000";
pub const MICROSECONDS_A_DAY: i64 = 86_400_000_000;

pub struct Times {
    out: FixedBuffer<Time64MicrosecondType>,
    kernels: Kernels,
}

impl Times {
    pub fn new(data_type: DataType, kernels: Kernels, capacity: Capacity) -> Self {
        Self { out: FixedBuffer::new(data_type, capacity), kernels }
    }
}

impl ValueBuilder for Times {
    fn push(&mut self, text: &[u8]) -> Option<FlawKind> {
        match unicode::trim_end(text) {
            b"" => self.out.push_parsed(Ok(None)),
            END_OF_DAY => self.out.push_parsed(Ok(Some(MICROSECONDS_A_DAY - 1))).or(Some(FlawKind::EndOfDay)),
            text => self.out.push_parsed(parse(text).map(Some).ok_or(FlawKind::Invalid)),
        }
    }

    fn push_strip(&mut self, strip: &Strip<'_>, slow: &mut SlowPath) {
        let mut microseconds = [0; STRIP];
        let found = vector::times(self.kernels, strip, &mut microseconds);
        for (run, other) in strip.runs(found.taken) {
            self.out.extend_run(&microseconds, found.nulls, run);
            other.into_iter().for_each(|row| slow.push(self, strip, row));
        }
    }

    fn finish(self: Box<Self>) -> Result<ArrayRef, ArrowError> {
        self.out.finish()
    }
}

/// Times as strings of the form `HH:MM:SS`.
pub struct TimeTexts(VariableBuffer);

impl TimeTexts {
    pub fn new(capacity: Capacity) -> Self {
        Self(VariableBuffer::new(Capacity { bytes: capacity.rows.saturating_mul(8), ..capacity }))
    }
}

impl ValueBuilder for TimeTexts {
    fn push(&mut self, text: &[u8]) -> Option<FlawKind> {
        match unicode::trim_end(text) {
            text @ &[h, hh, m, mm, s, ss] if text == END_OF_DAY || parse(text).is_some() => {
                self.0.bytes.extend([h, hh, b':', m, mm, b':', s, ss]);
                self.0.end_value();
                None
            }
            text => {
                self.0.end_null(self.0.bytes.len());
                (!text.is_empty()).then_some(FlawKind::Invalid)
            }
        }
    }

    fn finish(self: Box<Self>) -> Result<ArrayRef, ArrowError> {
        self.0.finish::<Utf8Type>()
    }
}

fn parse(text: &[u8]) -> Option<i64> {
    let time = small_number(<&[u8; 6]>::try_from(text).ok()?)?;
    microseconds(time / 10_000, time / 100 % 100, time % 100)
}

/// Microseconds since midnight, or `None` for a time that does not exist.
#[inline]
pub fn microseconds(hour: u32, minute: u32, second: u32) -> Option<i64> {
    (hour < 24 && minute < 60 && second < 60)
        .then(|| i64::from(3600 * hour + 60 * minute + second) * 1_000_000)
}
