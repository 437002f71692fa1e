//! CHAR, NUMC and strings, and any other type that is wanted as SAP's text.

use arrow_array::ArrayRef;
use arrow_array::types::Utf8Type;
use arrow_schema::ArrowError;

use super::builder::{SlowPath, ValueBuilder};
use super::padding::{is_right_aligned, unpadded};
use crate::decode::buffers::{Capacity, VariableBuffer};
use crate::decode::strip::Strip;
use crate::decode::unicode::{self, Damage};
use crate::decode::{Column, FlawKind, Form, vector};
use crate::runtime::cpu::Kernels;
use crate::schema::SapType;

pub struct Texts {
    out: VariableBuffer,
    sap_type: SapType,
    length: usize,
    form: Form,
    kernels: Kernels,
}

impl Texts {
    pub fn new(column: &Column, kernels: Kernels, capacity: Capacity) -> Self {
        Self {
            out: VariableBuffer::new(capacity),
            sap_type: column.field.sap_type,
            length: column.field.length,
            form: column.form,
            kernels,
        }
    }

    /// Appends a cell of DATA without a copy on the way, unless it has surrogates.
    fn push_cell(&mut self, cell: &[u8]) -> bool {
        self.out.reserve(cell.len());
        let start = self.out.bytes.len();
        let is_utf8 = unicode::append_cell(cell, &mut self.out.bytes);
        if is_utf8 {
            self.out.end_value()
        } else {
            self.out.bytes.truncate(start)
        }
        is_utf8
    }
}

impl ValueBuilder for Texts {
    fn push(&mut self, text: &[u8]) -> Option<FlawKind> {
        self.out.reserve(text.len());
        let start = self.out.bytes.len();
        let flaw =
            match (unicode::append_repaired(unpadded(self.sap_type, text), &mut self.out.bytes), self.form) {
                (Damage::None, _) | (_, Form::Key) => None,
                // `Form::Text` is how users read invalid values, so it must return a text and not a null.
                (Damage::HalfSurrogate, _) | (Damage::BadBytes, Form::Text) => Some(FlawKind::HalfSurrogate),
                (Damage::BadBytes, _) => {
                    self.out.end_null(start);
                    return Some(FlawKind::Invalid);
                }
            };
        self.out.end_value();
        flaw
    }

    fn push_strip(&mut self, strip: &Strip<'_>, slow: &mut SlowPath) {
        if is_right_aligned(self.sap_type) {
            return (0..strip.rows()).for_each(|row| slow.push(self, strip, row));
        }
        let mut row = vector::ascii(self.kernels, strip, self.length, &mut self.out);
        while row < strip.rows() {
            if !matches!(strip, Strip::Cells(cells) if self.push_cell(cells.cell(row))) {
                slow.push(self, strip, row);
            }
            row += 1;
            row += vector::ascii(self.kernels, &strip.from(row), self.length, &mut self.out);
        }
    }

    fn finish(self: Box<Self>) -> Result<ArrayRef, ArrowError> {
        self.out.finish::<Utf8Type>()
    }
}
