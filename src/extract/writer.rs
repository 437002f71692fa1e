//! Writes one Parquet file into the store.

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use parquet::arrow::ArrowWriter;
use parquet::basic::{Compression, ZstdLevel};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};

use super::format::DataFile;
use crate::error::{Error, Result};
use crate::store::{Store, Upload};

/// A row group ends at this compressed size, or at a million rows.
const ROW_GROUP_BYTES: usize = 32 << 20;
const FILE_BYTES: usize = 256 << 20;
/// The memory for the open data pages of all columns together. Their dictionaries may take as much again.
const PAGES_BYTES: usize = 16 << 20;
/// Tells Spark 3 that dates follow the Gregorian calendar throughout. It refuses those before 1582 otherwise.
const SPARK_CALENDAR: (&str, &str) = ("org.apache.spark.version", "3.0.0");

/// Streams batches into a file. Only the open row group is in memory. Dropping the writer before [`Self::finish`]
/// discards the file.
pub struct Writer<'a> {
    name: String,
    rows: usize,
    crc: flate2::Crc,
    parquet: ArrowWriter<Chunks>,
    upload: Upload<'a>,
}

impl<'a> Writer<'a> {
    pub fn new(store: &'a Store, folder: &str, name: String, schema: SchemaRef) -> Result<Self> {
        let page = (PAGES_BYTES / schema.fields().len()).clamp(32 << 10, 512 << 10);
        let properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(ZstdLevel::default()))
            .set_key_value_metadata(Some(vec![KeyValue::new(
                SPARK_CALENDAR.0.to_owned(),
                SPARK_CALENDAR.1.to_owned(),
            )]))
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_data_page_size_limit(page)
            .set_dictionary_page_size_limit(page);
        let parquet = ArrowWriter::try_new(Chunks::default(), schema, Some(properties.build()))
            .map_err(Error::internal)?;
        Ok(Self {
            upload: Upload::new(store, format!("{folder}/{name}"))?,
            name,
            rows: 0,
            crc: flate2::Crc::new(),
            parquet,
        })
    }

    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        self.parquet.write(batch).map_err(Error::internal)?;
        self.rows += batch.num_rows();
        if self.parquet.in_progress_size() >= ROW_GROUP_BYTES {
            self.parquet.flush().map_err(Error::internal)?;
        }
        self.send()
    }

    /// The size of the file so far, with an estimate for the open row group.
    pub fn bytes(&self) -> usize {
        self.parquet.bytes_written() + self.parquet.in_progress_size()
    }

    pub fn is_full(&self) -> bool {
        self.parquet.bytes_written() >= FILE_BYTES
    }

    /// Writes the footer. The file is durable when this returns.
    pub fn finish(mut self) -> Result<DataFile> {
        self.parquet.finish().map_err(Error::internal)?;
        self.send()?;
        self.upload.finish()?;
        Ok(DataFile {
            name: self.name,
            rows: self.rows,
            bytes: self.parquet.bytes_written() as u64,
            crc32: Some(self.crc.sum()),
        })
    }

    fn send(&mut self) -> Result<()> {
        self.parquet.inner_mut().0.drain(..).try_for_each(|chunk| {
            self.crc.update(&chunk);
            self.upload.write(&chunk)
        })
    }
}

/// The encoded bytes that wait for the upload. They stay in small chunks, because once a block of many megabytes
/// has been freed, glibc keeps twice that much memory for each thread.
#[derive(Default)]
struct Chunks(Vec<Vec<u8>>);

impl std::io::Write for Chunks {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.push(bytes.to_vec());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
