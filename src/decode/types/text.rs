//! CHAR, NUMC and strings, and any other type that is wanted as SAP's text.

use arrow_array::ArrayRef;
use arrow_array::types::Utf8Type;
use arrow_schema::ArrowError;

use super::builder::ValueBuilder;
use super::padding::{is_right_aligned, unpadded};
use crate::decode::buffers::{Capacity, VariableBuffer};
use crate::decode::cells::Cells;
use crate::decode::unicode::{self, Damage};
use crate::decode::{Column, FlawKind, Form, vector};
use crate::runtime::cpu::Kernels;
use crate::schema::SapType;

pub struct Texts {
    out: VariableBuffer,
    sap_type: SapType,
    form: Form,
    kernels: Kernels,
}

impl Texts {
    pub fn new(column: &Column, kernels: Kernels, capacity: Capacity) -> Self {
        Self {
            out: VariableBuffer::new(capacity),
            sap_type: column.field.sap_type,
            form: column.form,
            kernels,
        }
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

    fn push_ordinary(&mut self, cells: &Cells<'_>) -> usize {
        if is_right_aligned(self.sap_type) {
            return 0;
        }
        self.out.reserve(cells.rows() * cells.length().next_multiple_of(32) + 32);
        let taken = vector::ascii(self.kernels, cells, &mut self.out);
        if taken == cells.rows() {
            return taken;
        }
        let mut rest = *cells;
        rest.skip(taken);
        while let Some(cell) = rest.iter().next() {
            let start = self.out.bytes.len();
            if !unicode::append_cell(cell, &mut self.out.bytes) {
                self.out.bytes.truncate(start);
                break;
            }
            self.out.end_value();
            rest.skip(1);
            rest.skip(vector::ascii(self.kernels, &rest, &mut self.out));
        }
        cells.rows() - rest.rows()
    }

    fn finish(self: Box<Self>) -> Result<ArrayRef, ArrowError> {
        self.out.finish::<Utf8Type>()
    }
}
