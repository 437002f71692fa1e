//! The part of a filter that erpl applies itself, because a list in it is too long to send to SAP.

use std::sync::Arc;

use arrow_array::cast::AsArray;

use crate::decode::Decoded;
use crate::error::{Error, Kind, Result};
use crate::filter::Residual;
use crate::schema::Field;

pub struct LocalFilter {
    pub table: String,
    pub residual: Residual,
    /// The index of each output that `residual` tests, with its field.
    pub tested: Vec<(usize, Arc<Field>)>,
}

impl LocalFilter {
    /// For each row, whether the filter wants it. `columns` come with the index of their output.
    pub fn wanted(&self, columns: &[(usize, Decoded)], rows: usize) -> Result<Vec<bool>> {
        let mut texts = Vec::new();
        for (output, column) in columns {
            let Some((_, field)) = self.tested.iter().find(|(tested, _)| tested == output) else { continue };
            let column = column.array.as_string::<i32>();
            if field.sap_type.is_fixed_point() && column.value_data().contains(&b'*') {
                let message = format!(
                    "SAP has cut a value of {}-{} short, so it cannot be compared with the filter's long list. Read with \
                     several shorter lists.",
                    self.table, field.name
                );
                return Err(Error::new(Kind::Data, message).on_column(&field.name));
            }
            texts.push(column);
        }
        let mut values = Vec::new();
        let is_wanted = |row| {
            values.clear();
            values.extend(texts.iter().map(|column| column.value(row)));
            self.residual.keeps(&values)
        };
        Ok((0..rows).map(is_wanted).collect())
    }
}
