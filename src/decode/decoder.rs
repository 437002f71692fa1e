//! Decodes one column, and records its flaws.

use arrow_schema::ArrowError;

use super::buffers::Capacity;
use super::cells::Cells;
use super::types::{self, ValueBuilder};
use super::{Column, Decoded, Flaw, TextFormat, unicode};
use crate::error::{Error, Kind, Result};
use crate::runtime::cpu::Kernels;

const FLAW_TEXT_LENGTH: usize = 100;

/// Feeds the values of one column to the builder for its type, and records the row of each flaw. That costs one
/// dynamic call for a whole strip of ordinary DATA cells, and one for each other value.
pub struct ColumnDecoder {
    column: Column,
    values: Box<dyn ValueBuilder>,
    flaws: Vec<Flaw>,
    rows: usize,
}

impl ColumnDecoder {
    pub fn new(column: &Column, format: TextFormat, kernels: Kernels, capacity: Capacity) -> Self {
        let values = types::choose(column, format, kernels, capacity);
        Self { column: column.clone(), values, flaws: Vec::new(), rows: 0 }
    }

    pub fn name(&self) -> &str {
        &self.column.field.name
    }

    #[inline]
    pub fn push(&mut self, text: &[u8]) {
        if let Some(kind) = self.values.push(text) {
            let text = types::unpadded(self.column.field.sap_type, text);
            self.flaws.push(Flaw { row: self.rows, kind, text: excerpt(text) });
        }
        self.rows += 1;
    }

    /// Decodes ordinary cells in bulk. Any other cell is converted to UTF-8 in `scratch`, and goes through
    /// [`Self::push`].
    #[inline]
    pub fn push_cells(&mut self, cells: &mut Cells<'_>, scratch: &mut Vec<u8>) {
        while cells.rows() > 0 {
            let taken = self.values.push_ordinary(cells);
            self.rows += taken;
            cells.skip(taken);
            let Some(cell) = cells.iter().next() else { break };
            scratch.clear();
            unicode::append_cell(cell, scratch);
            self.push(scratch);
            cells.skip(1);
        }
    }

    pub fn finish(self) -> Result<Decoded> {
        let name = &self.column.field.name;
        match self.values.finish() {
            Ok(array) => Ok(Decoded { array, flaws: self.flaws }),
            Err(ArrowError::OffsetOverflowError(_)) => {
                let message = format!(
                    "Column {name} holds more than 2 GiB in one call, which an Arrow array cannot. Read it with \
                     a smaller package_size."
                );
                Err(Error::new(Kind::Data, message).on_column(name))
            }
            Err(defect) => Err(Error::internal(defect).on_column(name)),
        }
    }
}

#[cold]
fn excerpt(text: &[u8]) -> String {
    // A character takes at most six bytes, as two surrogates.
    let mut repaired = Vec::new();
    unicode::append_repaired(&text[..text.len().min(6 * FLAW_TEXT_LENGTH)], &mut repaired);
    String::from_utf8_lossy(&repaired).chars().take(FLAW_TEXT_LENGTH).collect()
}
