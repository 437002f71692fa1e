//! Packed numbers and integers. Both are read as a whole number, which the dictionary's decimals scale.

use std::ops::RangeInclusive;

use arrow_array::types::Utf8Type;
use arrow_array::{ArrayRef, ArrowPrimitiveType};
use arrow_schema::{ArrowError, DataType};

use super::{Values, notation};
use crate::decode::buffers::{Fixed, Room, Varying};
use crate::decode::cells::{Cells, STRIP};
use crate::decode::column::precision_and_scale;
use crate::decode::{FlawKind, TextFormat, unicode, vector};
use crate::runtime::cpu::Kernels;
use crate::schema::{Field, SapType};

/// Which values a field can hold, and how they are written.
pub struct Shape {
    range: RangeInclusive<i128>,
    decimals: u8,
    route: TextFormat,
}

impl Shape {
    pub fn new(field: &Field, route: TextFormat) -> Self {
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
        Self { range, decimals, route }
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
        match (self.route, around_mark) {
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

    /// The values of the leading cells that are ordinary.
    #[inline]
    fn parse_ordinary<'a>(
        &self,
        kernels: Kernels,
        cells: &Cells<'_>,
        strip: &'a mut [i128; STRIP],
    ) -> &'a [i128] {
        let parsed = vector::numbers(kernels, cells, self.decimals, strip);
        let (least, most) = (*self.range.start(), *self.range.end());
        &strip[..strip[..parsed].iter().take_while(|value| (least..=most).contains(value)).count()]
    }
}

pub struct Numbers<T: ArrowPrimitiveType> {
    out: Fixed<T>,
    shape: Shape,
    kernels: Kernels,
}

impl<T: ArrowPrimitiveType> Numbers<T> {
    pub fn new(data_type: DataType, shape: Shape, kernels: Kernels, room: Room) -> Self {
        Self { out: Fixed::new(data_type, room), shape, kernels }
    }
}

impl<T: ArrowPrimitiveType<Native: TryFrom<i128>>> Values for Numbers<T> {
    fn push(&mut self, text: &[u8]) -> Option<FlawKind> {
        self.out.push_parsed(self.shape.parse(text).map(|value| value.try_into().ok()))
    }

    fn push_ordinary(&mut self, cells: &Cells<'_>) -> usize {
        let mut strip = [0; STRIP];
        let values = self.shape.parse_ordinary(self.kernels, cells, &mut strip);
        // The shape's range lies within the native type's.
        self.out.values.extend(values.iter().map(|&value| T::Native::try_from(value).unwrap_or_default()));
        values.len()
    }

    fn finish(self: Box<Self>) -> Result<ArrayRef, ArrowError> {
        self.out.finish()
    }
}

pub struct NumberKeys {
    out: Varying,
    shape: Shape,
    kernels: Kernels,
}

impl NumberKeys {
    pub fn new(shape: Shape, kernels: Kernels, room: Room) -> Self {
        Self { out: Varying::new(room), shape, kernels }
    }
}

impl Values for NumberKeys {
    fn push(&mut self, text: &[u8]) -> Option<FlawKind> {
        match self.shape.parse(text) {
            Ok(value) => write(value, self.shape.decimals, &mut self.out.bytes),
            Err(_) => _ = unicode::append_mended(unicode::trim(text), &mut self.out.bytes),
        }
        self.out.end_value();
        None
    }

    fn push_ordinary(&mut self, cells: &Cells<'_>) -> usize {
        let mut strip = [0; STRIP];
        let values = self.shape.parse_ordinary(self.kernels, cells, &mut strip);
        for &value in values {
            write(value, self.shape.decimals, &mut self.out.bytes);
            self.out.end_value();
        }
        values.len()
    }

    fn finish(self: Box<Self>) -> Result<ArrayRef, ArrowError> {
        self.out.finish::<Utf8Type>()
    }
}

/// As in `-1.50` and `0.05`.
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
