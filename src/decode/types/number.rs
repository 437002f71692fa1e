//! Packed numbers and integers. Both are read as a whole number, which the dictionary's decimals scale.

use std::ops::RangeInclusive;

use arrow_array::types::Utf8Type;
use arrow_array::{ArrayRef, ArrowPrimitiveType};
use arrow_schema::{ArrowError, DataType};
use num_traits::AsPrimitive;

use super::builder::{SlowPath, ValueBuilder};
use super::notation;
use crate::decode::buffers::{Capacity, FixedBuffer, VariableBuffer};
use crate::decode::column::precision_and_scale;
use crate::decode::strip::{RowMask, STRIP, Strip};
use crate::decode::{FlawKind, TextFormat, unicode, vector};
use crate::runtime::cpu::Kernels;
use crate::schema::{Field, SapType};

/// Parses the numbers of one field, and checks them against the range that the field can hold.
pub struct NumberParser {
    range: RangeInclusive<i128>,
    decimals: u8,
    format: TextFormat,
}

impl NumberParser {
    pub fn new(field: &Field, format: TextFormat) -> Self {
        let (range, decimals) = match field.sap_type {
            SapType::Int1 => (0..=u8::MAX.into(), 0),
            SapType::Int2 => (i16::MIN.into()..=i16::MAX.into(), 0),
            SapType::Int4 => (i32::MIN.into()..=i32::MAX.into(), 0),
            SapType::Int8 => (i64::MIN.into()..=i64::MAX.into(), 0),
            _ => {
                let (precision, scale) = precision_and_scale(field);
                let largest = 10i128.pow(precision.into()) - 1;
                (-largest..=largest, scale)
            }
        };
        Self { range, decimals, format }
    }

    fn parse(&self, text: &[u8]) -> Result<i128, FlawKind> {
        let (is_negative, Some(unsigned)) = notation::split_sign(text)? else { return Ok(0) };
        if !self.is_well_formed(unsigned) {
            return Err(FlawKind::Invalid);
        }
        let mut digits = notation::digits(unsigned).map(|digit| digit - b'0');
        let head = digits.by_ref().take(19).fold(0u64, |value, digit| 10 * value + u64::from(digit));
        digits
            .try_fold(i128::from(head), |value, digit| value.checked_mul(10)?.checked_add(digit.into()))
            .map(|value| if is_negative { -value } else { value })
            .filter(|value| self.range.contains(value))
            .ok_or(FlawKind::Invalid)
    }

    /// Whether the digits alone, scaled by the dictionary's decimals, are the value.
    fn is_well_formed(&self, text: &[u8]) -> bool {
        let decimals = usize::from(self.decimals);
        let around_mark = text.len().checked_sub(decimals + 1).filter(|_| decimals > 0).and_then(|at| {
            let (whole, mark, fraction) = (&text[..at], text[at], &text[at + 1..]);
            (matches!(mark, b'.' | b',') && notation::is_digits(fraction)).then_some((whole, mark))
        });
        match (self.format, around_mark) {
            (TextFormat::Data, Some((whole, mark))) => mark == b'.' && notation::is_digits(whole),
            (TextFormat::Data, None) => decimals == 0 && !text.is_empty() && notation::is_digits(text),
            (TextFormat::EtData { .. }, Some((whole, mark)))
                if whole.is_empty() || notation::is_whole(whole, Some(mark)) =>
            {
                true
            }
            // The early generation writes packed numbers as if they had no decimals.
            (TextFormat::EtData { .. }, _) => notation::is_whole(text, None),
        }
    }

    /// Parses a strip with the vector kernel, and returns the rows that it took.
    #[inline]
    fn parse_strip(&self, kernels: Kernels, strip: &Strip<'_>, values: &mut [i64; STRIP]) -> RowMask {
        let narrowed = |bound: &i128| (*bound).clamp(i64::MIN.into(), i64::MAX.into()) as i64;
        let range = narrowed(self.range.start())..=narrowed(self.range.end());
        vector::numbers(kernels, strip, self.decimals, range, values)
    }

    /// The value of a row that `parse_strip` has left for its length. The first such row fills `long` for the strip.
    fn long_value(
        &self,
        kernels: Kernels,
        strip: &Strip<'_>,
        row: usize,
        long: &mut Option<(RowMask, [i128; STRIP])>,
    ) -> Option<i128> {
        let (taken, values) = long.get_or_insert_with(|| {
            let mut values = [0; STRIP];
            (vector::long_numbers(kernels, strip, self.decimals, &mut values), values)
        });
        Some(values[row]).filter(|value| *taken >> row & 1 != 0 && self.range.contains(value))
    }
}

pub struct Numbers<T: ArrowPrimitiveType> {
    out: FixedBuffer<T>,
    parser: NumberParser,
    kernels: Kernels,
}

impl<T: ArrowPrimitiveType> Numbers<T> {
    pub fn new(data_type: DataType, parser: NumberParser, kernels: Kernels, capacity: Capacity) -> Self {
        Self { out: FixedBuffer::new(data_type, capacity), parser, kernels }
    }
}

impl<T: ArrowPrimitiveType<Native: TryFrom<i128>>> ValueBuilder for Numbers<T>
where
    i64: AsPrimitive<T::Native>,
{
    fn push(&mut self, text: &[u8]) -> Option<FlawKind> {
        self.out.push_parsed(self.parser.parse(text).map(|value| value.try_into().ok()))
    }

    fn push_strip(&mut self, strip: &Strip<'_>, slow: &mut SlowPath) {
        let (mut values, mut long) = ([0; STRIP], None);
        for (run, other) in strip.runs(self.parser.parse_strip(self.kernels, strip, &mut values)) {
            // The parser's range lies within that of the native type, so the cast loses nothing.
            self.out.values.extend(values[run].iter().map(|value| value.as_()));
            let Some(row) = other else { break };
            match self.parser.long_value(self.kernels, strip, row, &mut long).map(T::Native::try_from) {
                Some(Ok(value)) => self.out.values.push(value),
                _ => slow.push(self, strip, row),
            }
        }
    }

    fn finish(self: Box<Self>) -> Result<ArrayRef, ArrowError> {
        self.out.finish()
    }
}

/// Numbers in `Form::Key`.
pub struct NumberKeys {
    out: VariableBuffer,
    parser: NumberParser,
    kernels: Kernels,
}

impl NumberKeys {
    pub fn new(parser: NumberParser, kernels: Kernels, capacity: Capacity) -> Self {
        Self { out: VariableBuffer::new(capacity), parser, kernels }
    }
}

impl ValueBuilder for NumberKeys {
    fn push(&mut self, text: &[u8]) -> Option<FlawKind> {
        match self.parser.parse(text) {
            Ok(value) => write(value, self.parser.decimals, &mut self.out.bytes),
            Err(_) => _ = unicode::append_repaired(unicode::trim(text), &mut self.out.bytes),
        }
        self.out.end_value();
        None
    }

    fn push_strip(&mut self, strip: &Strip<'_>, slow: &mut SlowPath) {
        let mut values = [0; STRIP];
        for (run, other) in strip.runs(self.parser.parse_strip(self.kernels, strip, &mut values)) {
            for &value in &values[run] {
                write(value.into(), self.parser.decimals, &mut self.out.bytes);
                self.out.end_value();
            }
            other.into_iter().for_each(|row| slow.push(self, strip, row));
        }
    }

    fn finish(self: Box<Self>) -> Result<ArrayRef, ArrowError> {
        self.out.finish::<Utf8Type>()
    }
}

/// Writes an unscaled value as a plain decimal, such as `-1.50` or `0.05`.
fn write(value: i128, decimals: u8, out: &mut Vec<u8>) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(value.unsigned_abs()).as_bytes();
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(decimals.into()));
    out.extend((value < 0).then_some(b'-'));
    out.extend_from_slice(if whole.is_empty() { b"0" } else { whole });
    if decimals > 0 {
        out.push(b'.');
        out.resize(out.len() + usize::from(decimals) - fraction.len(), b'0');
        out.extend_from_slice(fraction);
    }
}
