//! The columns of a copy, and how to read them from a data file that any tool may have written.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, BooleanArray, RecordBatch, TimestampMicrosecondArray, new_null_array};
use arrow_buffer::BooleanBuffer;
use arrow_cast::cast;
use arrow_schema::{DataType, Field, FieldRef, Schema, SchemaRef, TimeUnit};
use arrow_select::filter::filter_record_batch;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReaderBuilder, RowSelection};

use super::digest::digests;
use crate::error::{Error, Result};
use crate::runtime::CancelToken;
use crate::sync::folder::Folder;
use crate::sync::format::{DataFile, damaged};

const DELETED_AT: &str = "_erpl_deleted_at";
const BATCH_ROWS: usize = 16_384;
const BATCH_BYTES: usize = 8 << 20;

/// The columns of a copy's files: those from SAP, and with `deletes="mark"` the time of the deletion.
#[derive(Clone)]
pub struct Layout {
    pub schema: SchemaRef,
    /// How many columns come from SAP.
    values: usize,
}

/// Some rows in a [`Layout`].
pub struct Batch {
    pub rows: RecordBatch,
    values: usize,
}

impl Layout {
    pub fn new(values: &[FieldRef], marks_deletes: bool) -> Self {
        let utc = DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into()));
        let mark = marks_deletes.then(|| Arc::new(Field::new(DELETED_AT, utc, true)));
        let fields: Vec<_> = values.iter().cloned().chain(mark).collect();
        Self { schema: Arc::new(Schema::new(fields)), values: values.len() }
    }

    pub fn values(&self) -> &[FieldRef] {
        &self.schema.fields()[..self.values]
    }

    pub fn marks_deletes(&self) -> bool {
        self.values < self.schema.fields().len()
    }

    /// A page from SAP, without any further columns that were read along.
    pub fn batch(&self, page: &RecordBatch) -> Result<Batch> {
        let marks = self.schema.fields()[self.values..].iter();
        let unmarked = marks.map(|mark| new_null_array(mark.data_type(), page.num_rows()));
        self.of_columns(page.columns()[..self.values].iter().cloned().chain(unmarked).collect())
    }

    fn of_columns(&self, columns: Vec<ArrayRef>) -> Result<Batch> {
        let rows = RecordBatch::try_new(self.schema.clone(), columns).map_err(Error::internal)?;
        Ok(Batch { rows, values: self.values })
    }

    /// Streams a file. A column that it lacks is null, and one of another type is converted.
    pub fn read(
        &self,
        folder: &Folder,
        file: &DataFile,
        cancel: &CancelToken,
    ) -> Result<impl Iterator<Item = Result<Batch>> + use<>> {
        self.read_some(folder, file, None, cancel)
    }

    /// As [`Self::read`], for the `chosen` rows alone. Only their values need to fit a new type.
    pub fn read_some(
        &self,
        folder: &Folder,
        file: &DataFile,
        chosen: Option<&BooleanBuffer>,
        cancel: &CancelToken,
    ) -> Result<impl Iterator<Item = Result<Batch>> + use<>> {
        let key = folder.key(&file.name);
        let location = folder.store.location(&key);
        let content = folder.store.open_file(&key, file.bytes)?;
        let unreadable = |location: &str, cause: &dyn std::fmt::Display| {
            damaged(format!("{location} is damaged ({cause})"))
        };
        let builder = ParquetRecordBatchReaderBuilder::try_new(content)
            .map_err(|cause| unreadable(&location, &cause))?;
        let wanted =
            self.schema.fields().iter().filter_map(|field| builder.schema().index_of(field.name()).ok());
        let mask = ProjectionMask::roots(builder.parquet_schema(), wanted);
        // A dictionary makes a column far smaller in the file than in Arrow, where a value takes up to 16 bytes.
        let stored: i64 = builder.metadata().row_groups().iter().map(|group| group.total_byte_size()).sum();
        let row_bytes = stored / builder.metadata().file_metadata().num_rows().max(1);
        let rows = BATCH_BYTES / (row_bytes as usize).saturating_add(16 * self.schema.fields().len());
        let builder = match chosen {
            Some(chosen) => builder
                .with_row_selection(RowSelection::from_filters(&[BooleanArray::new(chosen.clone(), None)])),
            None => builder,
        };
        let reader = builder.with_projection(mask).with_batch_size(rows.clamp(1, BATCH_ROWS)).build();
        let (layout, cancel) = (self.clone(), cancel.clone());
        Ok(reader.map_err(|cause| unreadable(&location, &cause))?.map(move |stored| {
            cancel.check()?;
            let stored = stored.map_err(|cause| unreadable(&location, &cause))?;
            let columns = layout.schema.fields().iter().map(|field| column(&stored, field, &location));
            layout.of_columns(columns.collect::<Result<_>>()?)
        }))
    }
}

fn column(stored: &RecordBatch, field: &Field, location: &str) -> Result<ArrayRef> {
    let Some(column) = stored.column_by_name(field.name()) else {
        return Ok(new_null_array(field.data_type(), stored.num_rows()));
    };
    if column.data_type() == field.data_type() {
        return Ok(column.clone());
    }
    // A cast may round, so it counts only if the way back gives the same values.
    let is_exact =
        |converted: &ArrayRef| cast(converted, column.data_type()).is_ok_and(|back| &back == column);
    cast(column, field.data_type()).ok().filter(is_exact).ok_or_else(|| {
        let name = field.name();
        damaged(format!("{name} has values in {location} that do not fit its type")).on_column(name)
    })
}

impl Batch {
    pub fn len(&self) -> usize {
        self.rows.num_rows()
    }

    pub fn values(&self) -> &[ArrayRef] {
        &self.rows.columns()[..self.values]
    }

    pub fn digests(&self) -> Vec<u128> {
        digests(self.values(), self.len())
    }

    pub fn is_marked(&self, row: usize) -> bool {
        self.rows.columns().get(self.values).is_some_and(|marks| marks.is_valid(row))
    }

    /// The rows that `keep` accepts.
    pub fn filter(&self, keep: impl FnMut(usize) -> bool) -> Result<Self> {
        let mask = BooleanArray::new(BooleanBuffer::collect_bool(self.len(), keep), None);
        Ok(Self {
            rows: filter_record_batch(&self.rows, &mask).map_err(Error::internal)?,
            values: self.values,
        })
    }

    /// Marks all rows as deleted, at `micros` since 1970 unless they are marked already.
    pub fn mark(self, micros: i64) -> Result<Self> {
        let (schema, mut columns, _) = self.rows.into_parts();
        let earlier: &TimestampMicrosecondArray =
            arrow_array::cast::as_primitive_array(&columns[self.values]);
        let marks =
            TimestampMicrosecondArray::from_iter_values(earlier.iter().map(|at| at.unwrap_or(micros)));
        columns[self.values] = Arc::new(marks.with_timezone("UTC"));
        Ok(Self {
            rows: RecordBatch::try_new(schema, columns).map_err(Error::internal)?,
            values: self.values,
        })
    }
}
