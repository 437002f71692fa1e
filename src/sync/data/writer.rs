//! Writes rows into new data files, and keeps the figures that the state holds for each.

use super::reader::{Batch, Layout};
use crate::error::Result;
use crate::extract::Writer;
use crate::sync::folder::{Folder, data_name};
use crate::sync::format::DataFile;

/// One changed row makes a run write its whole file again, so files are smaller than an extract's.
const FILE_BYTES: usize = 64 << 20;

/// Opens a file with the first row, so a run without changes writes none.
pub struct FileWriter<'a> {
    pub folder: &'a Folder,
    pub layout: &'a Layout,
    /// The id of the run.
    run_id: u64,
    open: Option<(Writer<'a>, DataFile)>,
    closed: Vec<DataFile>,
}

impl<'a> FileWriter<'a> {
    pub fn new(folder: &'a Folder, layout: &'a Layout, run_id: u64) -> Self {
        Self { folder, layout, run_id, open: None, closed: Vec::new() }
    }

    /// A writer for further files of the same run.
    pub fn another(&self) -> Self {
        Self::new(self.folder, self.layout, self.run_id)
    }

    /// Writes rows of these file groups. `live` gives the digest of each row that is not marked.
    pub fn write(
        &mut self,
        batch: &Batch,
        live: impl IntoIterator<Item = u128>,
        groups: &[u32],
    ) -> Result<()> {
        if batch.len() == 0 {
            return Ok(());
        }
        let (writer, file) = match &mut self.open {
            Some(open) => open,
            none => {
                let (folder, layout, run_id) = (self.folder, self.layout, self.run_id);
                let writer =
                    Writer::new(&folder.store, &folder.name, data_name(run_id)?, layout.schema.clone())?;
                none.insert((writer, DataFile::default()))
            }
        };
        file.marked_rows += batch.len();
        for digest in live {
            file.checksum = file.checksum.wrapping_add(digest as u64);
            (file.rows, file.marked_rows) = (file.rows + 1, file.marked_rows - 1);
        }
        file.groups.extend(groups);
        file.groups.sort_unstable();
        file.groups.dedup();
        writer.write(&batch.rows)
    }

    pub fn is_full(&self) -> bool {
        self.open.as_ref().is_some_and(|(writer, _)| writer.bytes() >= FILE_BYTES)
    }

    pub fn close_if_full(&mut self) -> Result<()> {
        if self.is_full() { self.close() } else { Ok(()) }
    }

    /// Closes the open file, and returns all files since the last call. They are durable.
    pub fn take_files(&mut self) -> Result<Vec<DataFile>> {
        self.close().map(|()| std::mem::take(&mut self.closed))
    }

    fn close(&mut self) -> Result<()> {
        if let Some((writer, file)) = self.open.take() {
            let written = writer.finish()?;
            self.closed.push(DataFile { name: written.name, bytes: written.bytes, ..file });
        }
        Ok(())
    }
}
