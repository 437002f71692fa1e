//! Reads stored Parquet files as batches. A file whose checksum or row count differs from the run's state is an
//! error.

use std::collections::VecDeque;
use std::fs::File;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::{Schema, SchemaRef};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder};

use super::format::DataFile;
use crate::error::{Error, Result};
use crate::store::Store;

const BATCH_ROWS: usize = 32_768;
const BATCH_BYTES: usize = 16 << 20;

/// An iterator over the batches of several files, with one file open at a time. Opening a file reads it once in
/// full, to verify its checksum. A file in an object store is first copied to a temporary file.
pub struct Reader {
    store: Arc<Store>,
    folder: String,
    files: VecDeque<DataFile>,
    /// The columns to return, in this order. `None` for all.
    columns: Option<Vec<String>>,
    /// The open file, and its location for messages.
    open: Option<(ParquetRecordBatchReader, String)>,
}

impl Reader {
    pub fn new(store: &Arc<Store>, folder: String, files: &[DataFile], columns: Option<&[String]>) -> Self {
        Self {
            store: store.clone(),
            folder,
            files: files.iter().cloned().collect(),
            columns: columns.map(<[_]>::to_vec),
            open: None,
        }
    }

    /// The schema of the first file, with all its columns, and without the metadata that its footer holds for
    /// Spark.
    pub fn schema(&self) -> Result<SchemaRef> {
        let file = self
            .files
            .front()
            .ok_or_else(|| damaged(&self.store.location(&self.folder), &"its state names no file"))?;
        Ok(Arc::new(Schema::new(self.builder(file)?.0.schema().fields().clone())))
    }

    /// Opens and checks a file. Also returns its location.
    fn builder(&self, file: &DataFile) -> Result<(ParquetRecordBatchReaderBuilder<File>, String)> {
        let key = format!("{}/{}", self.folder, file.name);
        let location = self.store.location(&key);
        let content = self.store.open_file(&key, file.bytes)?;
        if let Some(expected) = file.crc32 {
            let mut summed = flate2::CrcReader::new(&content);
            std::io::copy(&mut summed, &mut std::io::sink()).map_err(|cause| damaged(&location, &cause))?;
            if summed.crc().sum() != expected {
                return Err(damaged(&location, &"its checksum does not match"));
            }
        }
        let builder = ParquetRecordBatchReaderBuilder::try_new(content);
        let builder = builder.map_err(|cause| damaged(&location, &cause))?;
        if builder.metadata().file_metadata().num_rows() != file.rows as i64 {
            return Err(damaged(&location, &format!("it no longer has {} rows", file.rows)));
        }
        Ok((builder, location))
    }

    fn open(&self, file: &DataFile) -> Result<(ParquetRecordBatchReader, String)> {
        let (builder, location) = self.builder(file)?;
        let fields = builder.schema().fields().iter().enumerate();
        let wanted =
            fields.filter(|(_, field)| self.columns.as_ref().is_none_or(|it| it.contains(field.name())));
        let mask = ProjectionMask::roots(builder.parquet_schema(), wanted.map(|(index, _)| index));
        // A dictionary makes a column far smaller in the file than in Arrow, where a value takes up to 16 bytes.
        let stored: i64 = builder.metadata().row_groups().iter().map(|group| group.total_byte_size()).sum();
        let row_bytes = stored as usize / file.rows.max(1) + 16 * builder.schema().fields().len();
        let rows = (BATCH_BYTES / row_bytes.max(1)).clamp(1, BATCH_ROWS);
        let reader = builder.with_projection(mask).with_batch_size(rows).build();
        Ok((reader.map_err(|cause| damaged(&location, &cause))?, location))
    }

    fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        loop {
            if let Some((reader, location)) = &mut self.open
                && let Some(batch) = reader.next()
            {
                let ordered = batch.and_then(|batch| match &self.columns {
                    Some(names) => batch.project(
                        &names
                            .iter()
                            .map(|name| batch.schema().index_of(name))
                            .collect::<Result<Vec<_>, _>>()?,
                    ),
                    None => Ok(batch),
                });
                return ordered.map(Some).map_err(|cause| damaged(location, &cause));
            }
            self.open = None;
            let Some(file) = self.files.pop_front() else { return Ok(None) };
            self.open = Some(self.open(&file)?);
        }
    }
}

impl Iterator for Reader {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_batch().transpose()
    }
}

pub fn damaged(location: &str, cause: &dyn std::fmt::Display) -> Error {
    Error::extract(format!(
        "{location} is damaged: {cause}. Restore it, or extract the table again with full=True."
    ))
}
