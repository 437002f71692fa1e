//! RAW, LRAW and RAWSTRING. They come as hex digits, and SAP often cuts those short.

use arrow_array::ArrayRef;
use arrow_array::types::BinaryType;
use arrow_schema::ArrowError;

use super::builder::ValueBuilder;
use crate::decode::buffers::{Capacity, VariableBuffer};
use crate::decode::{FlawKind, unicode, vector};
use crate::runtime::cpu::Kernels;
use crate::schema::{Field, SapType};

/// Each byte's value as a hex digit, or more than 15.
const NIBBLES: [u8; 256] = {
    let (mut nibbles, mut byte) = ([0xff; 256], 0);
    while byte < 256 {
        if let Some(nibble) = (byte as u8 as char).to_digit(16) {
            nibbles[byte] = nibble as u8;
        }
        byte += 1;
    }
    nibbles
};

/// How many hex digits a whole value has. `None` for a RAWSTRING, which can have any even number.
#[derive(Clone, Copy)]
pub struct Digits(Option<usize>);

impl Digits {
    pub fn of(field: &Field) -> Self {
        Self((field.sap_type != SapType::RawString).then_some(field.length.saturating_mul(2)))
    }

    fn check(self, count: usize) -> Result<(), FlawKind> {
        match count.cmp(&self.0.unwrap_or(count.next_multiple_of(2))) {
            std::cmp::Ordering::Less => Err(FlawKind::Cut),
            std::cmp::Ordering::Equal => Ok(()),
            std::cmp::Ordering::Greater => Err(FlawKind::Invalid),
        }
    }

    /// Writes the digits as they came. A reader could not tell that they were cut, so a cut is a flaw even in
    /// `Form::Text`.
    pub fn write_text(self, text: &[u8], out: &mut Vec<u8>) -> Result<(), FlawKind> {
        let text = unicode::trim_end(text);
        if self.check(text.len()) == Err(FlawKind::Cut) {
            return Err(FlawKind::Cut);
        }
        (unicode::append_repaired(text, out) == unicode::Damage::None).then_some(()).ok_or(FlawKind::Invalid)
    }
}

pub fn write_key(text: &[u8], out: &mut Vec<u8>) -> Result<(), FlawKind> {
    let text = unicode::trim_end(text);
    if !are_hex(text) {
        return Err(FlawKind::Invalid);
    }
    out.extend(text.iter().map(u8::to_ascii_uppercase));
    Ok(())
}

pub struct Bytes {
    out: VariableBuffer,
    digits: Digits,
    kernels: Kernels,
}

impl Bytes {
    pub fn new(digits: Digits, kernels: Kernels, capacity: Capacity) -> Self {
        Self { out: VariableBuffer::new(capacity), digits, kernels }
    }
}

impl ValueBuilder for Bytes {
    fn push(&mut self, text: &[u8]) -> Option<FlawKind> {
        let text = unicode::trim_end(text);
        self.out.reserve(text.len() / 2);
        self.out.push_written(|out| {
            let (pairs, odd) = text[vector::hex(self.kernels, text, out)..].as_chunks::<2>();
            let mut all = 0;
            out.extend(pairs.iter().map(|pair| {
                let [high, low] = pair.map(|digit| NIBBLES[usize::from(digit)]);
                all |= high | low;
                high << 4 | low
            }));
            if all < 16 && are_hex(odd) { self.digits.check(text.len()) } else { Err(FlawKind::Invalid) }
        })
    }

    fn finish(self: Box<Self>) -> Result<ArrayRef, ArrowError> {
        self.out.finish::<BinaryType>()
    }
}

fn are_hex(text: &[u8]) -> bool {
    text.iter().fold(0, |all, &digit| all | NIBBLES[usize::from(digit)]) < 16
}
