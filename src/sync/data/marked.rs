//! Keeps the rows that are marked as deleted, for as long as their key is not in the table again.

use arrow_buffer::BooleanBuffer;
use arrow_schema::FieldRef;

use super::absent::absent_rows;
use super::reader::Batch;
use super::writer::FileWriter;
use crate::error::Result;
use crate::runtime::CancelToken;
use crate::sync::format::DataFile;

/// Drops each marked row whose `identity` has come back in a file that `is_new` accepts.
pub fn drop_returned(
    files: Vec<DataFile>,
    is_new: impl Fn(&DataFile) -> bool,
    identity: &[FieldRef],
    writer: &mut FileWriter<'_>,
    cancel: &CancelToken,
) -> Result<Vec<DataFile>> {
    let new: Vec<_> = files.iter().filter(|file| is_new(file)).collect();
    let (old, mut kept): (Vec<_>, Vec<_>) = files.iter().partition(|file| file.marked_rows > 0);
    for (file, rows) in old.iter().zip(absent_rows(writer.folder, &old, &new, identity, cancel)?) {
        let rows = rows?;
        let stays = &rows.is_absent | &!&rows.is_marked;
        if stays.count_set_bits() == stays.len() {
            kept.push(file);
            continue;
        }
        copy(file, &stays, writer, cancel, |batch, writer| {
            let live = batch.digests().into_iter().enumerate().filter(|(row, _)| !batch.is_marked(*row));
            writer.write(&batch, live.map(|(_, digest)| digest), &file.groups)
        })?;
    }
    Ok(kept.into_iter().cloned().chain(writer.take_files()?).collect())
}

/// Writes the chosen rows of an old file in the new layout, marked at `micros` unless they are marked already.
pub fn keep_as_marked(
    file: &DataFile,
    chosen: &BooleanBuffer,
    micros: i64,
    writer: &mut FileWriter<'_>,
    cancel: &CancelToken,
) -> Result<()> {
    copy(file, chosen, writer, cancel, |batch, writer| writer.write(&batch.mark(micros)?, [], &[]))
}

fn copy<'a>(
    file: &DataFile,
    chosen: &BooleanBuffer,
    writer: &mut FileWriter<'a>,
    cancel: &CancelToken,
    write: impl Fn(Batch, &mut FileWriter<'a>) -> Result<()>,
) -> Result<()> {
    for batch in writer.layout.read_some(writer.folder, file, Some(chosen), cancel)? {
        write(batch?, writer)?;
    }
    writer.close_if_full()
}
