//! Decodes one column, and records its flaws.

use arrow_schema::ArrowError;

use super::buffers::Capacity;
use super::strip::Strip;
use super::types::{self, SlowPath, ValueBuilder};
use super::{Column, Decoded, TextFormat};
use crate::error::{Error, Kind, Result};
use crate::runtime::cpu::Kernels;

/// Feeds the strips of one column to the builder for its type, with one dynamic call for each.
pub struct ColumnDecoder {
    column: Column,
    values: Box<dyn ValueBuilder>,
    slow: SlowPath,
}

impl ColumnDecoder {
    pub fn new(column: &Column, format: TextFormat, kernels: Kernels, capacity: Capacity) -> Self {
        let values = types::choose(column, format, kernels, capacity);
        Self { column: column.clone(), values, slow: SlowPath::new(column.field.sap_type) }
    }

    pub fn name(&self) -> &str {
        &self.column.field.name
    }

    #[inline]
    pub fn push(&mut self, strip: &Strip<'_>) {
        self.values.push_strip(strip, &mut self.slow);
        self.slow.rows_before_strip += strip.rows();
    }

    pub fn finish(self) -> Result<Decoded> {
        let name = &self.column.field.name;
        match self.values.finish() {
            Ok(array) => Ok(Decoded { array, flaws: self.slow.flaws }),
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
