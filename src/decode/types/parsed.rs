//! Columns that need no more than a function of each value's text.

use arrow_array::types::Utf8Type;
use arrow_array::{ArrayRef, ArrowPrimitiveType};
use arrow_schema::{ArrowError, DataType};

use super::Values;
use crate::decode::buffers::{Fixed, Room, Varying};
use crate::decode::{FlawKind, unicode};

/// Values of one size. The function gives `None` for a null.
pub struct Parsed<T: ArrowPrimitiveType, F>(Fixed<T>, F);

impl<T: ArrowPrimitiveType, F: Fn(&[u8]) -> Result<Option<T::Native>, FlawKind>> Parsed<T, F> {
    pub fn new(data_type: DataType, room: Room, parse: F) -> Self {
        Self(Fixed::new(data_type, room), parse)
    }
}

impl<T: ArrowPrimitiveType, F: Fn(&[u8]) -> Result<Option<T::Native>, FlawKind> + Send> Values
    for Parsed<T, F>
{
    fn push(&mut self, text: &[u8]) -> Option<FlawKind> {
        self.0.push_parsed(self.1(text))
    }

    fn finish(self: Box<Self>) -> Result<ArrayRef, ArrowError> {
        self.0.finish()
    }
}

/// Strings that the function writes.
pub struct Rewritten<F>(Varying, F);

impl<F: Fn(&[u8], &mut Vec<u8>) -> Result<(), FlawKind>> Rewritten<F> {
    pub fn new(room: Room, write: F) -> Self {
        Self(Varying::new(room), write)
    }
}

impl<F: Fn(&[u8], &mut Vec<u8>) -> Result<(), FlawKind> + Send> Values for Rewritten<F> {
    fn push(&mut self, text: &[u8]) -> Option<FlawKind> {
        self.0.push_written(|out| self.1(text, out))
    }

    fn finish(self: Box<Self>) -> Result<ArrayRef, ArrowError> {
        self.0.finish::<Utf8Type>()
    }
}

/// Keys that the function writes. Where it refuses, which it does before writing, SAP's text stands.
pub struct Keys<F>(Varying, F);

impl<F: Fn(&[u8], &mut Vec<u8>) -> Result<(), FlawKind>> Keys<F> {
    pub fn new(room: Room, write: F) -> Self {
        Self(Varying::new(room), write)
    }
}

impl<F: Fn(&[u8], &mut Vec<u8>) -> Result<(), FlawKind> + Send> Values for Keys<F> {
    fn push(&mut self, text: &[u8]) -> Option<FlawKind> {
        if self.1(text, &mut self.0.bytes).is_err() {
            unicode::append_mended(unicode::trim(text), &mut self.0.bytes);
        }
        self.0.end_value();
        None
    }

    fn finish(self: Box<Self>) -> Result<ArrayRef, ArrowError> {
        self.0.finish::<Utf8Type>()
    }
}
