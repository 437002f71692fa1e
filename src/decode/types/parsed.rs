//! Builders for types that have no fast path, and need only a function that converts one value's text.

use arrow_array::types::Utf8Type;
use arrow_array::{ArrayRef, ArrowPrimitiveType};
use arrow_schema::{ArrowError, DataType};

use super::builder::ValueBuilder;
use crate::decode::buffers::{Capacity, FixedBuffer, VariableBuffer};
use crate::decode::{FlawKind, unicode};

/// Fixed-size values that the function parses. It returns `None` for a null.
pub struct Parsed<T: ArrowPrimitiveType, F>(FixedBuffer<T>, F);

impl<T: ArrowPrimitiveType, F: Fn(&[u8]) -> Result<Option<T::Native>, FlawKind>> Parsed<T, F> {
    pub fn new(data_type: DataType, capacity: Capacity, parse: F) -> Self {
        Self(FixedBuffer::new(data_type, capacity), parse)
    }
}

impl<T: ArrowPrimitiveType, F: Fn(&[u8]) -> Result<Option<T::Native>, FlawKind> + Send> ValueBuilder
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
pub struct Rewritten<F>(VariableBuffer, F);

impl<F: Fn(&[u8], &mut Vec<u8>) -> Result<(), FlawKind>> Rewritten<F> {
    pub fn new(capacity: Capacity, write: F) -> Self {
        Self(VariableBuffer::new(capacity), write)
    }
}

impl<F: Fn(&[u8], &mut Vec<u8>) -> Result<(), FlawKind> + Send> ValueBuilder for Rewritten<F> {
    fn push(&mut self, text: &[u8]) -> Option<FlawKind> {
        self.0.push_written(|out| self.1(text, out))
    }

    fn finish(self: Box<Self>) -> Result<ArrayRef, ArrowError> {
        self.0.finish::<Utf8Type>()
    }
}

/// Keys that the function writes. If it fails, which it must do before it writes anything, the key is SAP's trimmed
/// text.
pub struct Keys<F>(VariableBuffer, F);

impl<F: Fn(&[u8], &mut Vec<u8>) -> Result<(), FlawKind>> Keys<F> {
    pub fn new(capacity: Capacity, write: F) -> Self {
        Self(VariableBuffer::new(capacity), write)
    }
}

impl<F: Fn(&[u8], &mut Vec<u8>) -> Result<(), FlawKind> + Send> ValueBuilder for Keys<F> {
    fn push(&mut self, text: &[u8]) -> Option<FlawKind> {
        if self.1(text, &mut self.0.bytes).is_err() {
            unicode::append_repaired(unicode::trim(text), &mut self.0.bytes);
        }
        self.0.end_value();
        None
    }

    fn finish(self: Box<Self>) -> Result<ArrayRef, ArrowError> {
        self.0.finish::<Utf8Type>()
    }
}
