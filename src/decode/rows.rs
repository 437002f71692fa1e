//! Decodes the rows of DATA: UTF-16LE, with each field in a slot of fixed width.

use super::buffers::Capacity;
use super::decoder::ColumnDecoder;
use super::strip::{Cells, STRIP, Strip};
use super::{Column, Decoded, Form, TextFormat, types};
use crate::error::{Error, Kind, Result};
use crate::runtime::cpu::Kernels;
use crate::wire::RowBlock;

/// A field's place in a row, in UTF-16 code units, as the reply's FIELDS gives it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Slot {
    pub offset: usize,
    pub length: usize,
}

/// Decodes the DATA of one reply, block by block, straight into Arrow buffers that it reserves for the expected
/// rows. It keeps no block. An error in a block is held back until [`Self::finish`].
pub struct RowDecoder {
    decoders: Vec<(ColumnDecoder, Slot)>,
    sources: Vec<Source>,
    /// The bytes that a row needs to hold every slot.
    width: usize,
    failure: Option<Error>,
}

/// Where a column of the result comes from.
enum Source {
    NextDecoder,
    /// The column shares the array of the column at this position. A text field that is wanted both as a key and as
    /// a value gives the same strings, so it is decoded once.
    SameAs(usize),
}

impl RowDecoder {
    /// `rows` is how many to expect. More or fewer may come.
    pub fn new(columns: &[(Column, Slot)], rows: usize) -> Self {
        Self::with_kernels(columns, rows, Kernels::chosen())
    }

    pub fn with_kernels(columns: &[(Column, Slot)], rows: usize, kernels: Kernels) -> Self {
        let is_text = |column: &Column| types::is_text(column.field.sap_type);
        let (mut decoders, mut sources) = (Vec::new(), Vec::new());
        for (column, slot) in columns {
            let is_twin =
                |(other, its): &(Column, Slot)| other.form != Form::Key && is_text(other) && its == slot;
            if column.form == Form::Key
                && is_text(column)
                && let Some(twin) = columns.iter().position(is_twin)
            {
                sources.push(Source::SameAs(twin));
                continue;
            }
            decoders.push((
                ColumnDecoder::new(column, TextFormat::Data, kernels, Capacity { rows, bytes: 0 }),
                *slot,
            ));
            sources.push(Source::NextDecoder);
        }
        let width = columns.iter().map(|(_, slot)| slot.end_in_bytes()).max().unwrap_or(0);
        Self { decoders, sources, width, failure: None }
    }

    pub fn push(&mut self, block: RowBlock<'_>) {
        if block.rows == 0 || self.failure.is_some() {
            return;
        }
        if let Err(failure) = self.check(block) {
            self.failure = Some(failure);
            return;
        }
        for first in (0..block.rows).step_by(STRIP) {
            let (bytes, rows) = (&block.bytes[first * block.width..], STRIP.min(block.rows - first));
            for (decoder, Slot { offset, length }) in &mut self.decoders {
                let bytes = &bytes[2 * *offset..];
                decoder.push(&Strip::Cells(Cells { bytes, stride: block.width, length: *length, rows }));
            }
        }
    }

    /// The columns, in the order given to `new`.
    pub fn finish(self) -> Result<Vec<Decoded>> {
        if let Some(failure) = self.failure {
            return Err(failure);
        }
        let own: Vec<_> =
            self.decoders.into_iter().map(|(decoder, _)| decoder.finish()).collect::<Result<_>>()?;
        let arrays: Vec<_> = own.iter().map(|decoded| decoded.array.clone()).collect();
        let mut own = own.into_iter();
        let columns = self.sources.iter().filter_map(|source| match *source {
            Source::NextDecoder => own.next(),
            Source::SameAs(twin) => {
                let decoder =
                    self.sources[..twin].iter().filter(|source| matches!(source, Source::NextDecoder));
                Some(Decoded { array: arrays[decoder.count()].clone(), flaws: Vec::new() })
            }
        });
        Ok(columns.collect())
    }

    fn check(&self, block: RowBlock<'_>) -> Result<()> {
        if block.rows.checked_mul(block.width).is_none_or(|length| length > block.bytes.len()) {
            return Err(Error::internal("a block has fewer bytes than its rows need"));
        }
        if self.width > block.width
            && let Some((decoder, slot)) =
                self.decoders.iter().find(|(_, slot)| slot.end_in_bytes() > block.width)
        {
            let message = format!(
                "SAP placed column {} at offset {} with length {}, but its rows have only {} characters. Check \
                 that read_function fills FIELDS as RFC_READ_TABLE does.",
                decoder.name(),
                slot.offset,
                slot.length,
                block.width / 2
            );
            return Err(Error::new(Kind::Server, message).on_column(decoder.name()));
        }
        Ok(())
    }
}

impl Slot {
    fn end_in_bytes(self) -> usize {
        self.offset.saturating_add(self.length).saturating_mul(2)
    }
}
