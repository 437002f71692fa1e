//! Where each field stands in a row, and the rows of DATA and the lines of ET_DATA.

use super::deflate::RowDeflater;
use super::render;
use super::window::Window;
use crate::simulator::config::Compression;
use crate::simulator::data::{BLANK, Column, Definition, Kind, Scratch, Table};
use crate::simulator::faults::out_of_memory;
use crate::simulator::functions::context::Outcome;
use crate::simulator::users::NumberFormat;
use crate::simulator::{Call, Generation};
use crate::wire::xml::LineWriter;
use crate::wire::{self, Rows};

/// A reply that would take more of the simulator's own memory dumps.
const MAX_REPLY_BYTES: usize = 1 << 30;

/// One field's place in a row, in characters.
pub struct Slot<'a> {
    /// The column's position in its table.
    pub index: usize,
    pub column: &'a Column,
    pub offset: usize,
    width: usize,
    /// The LENGTH that FIELDS reports. For a packed number, the early function reports one less than the width.
    pub stated_length: usize,
}

pub struct RowLayout<'a> {
    pub slots: Vec<Slot<'a>>,
    /// In characters.
    pub width: usize,
    delimiter: String,
    delimiter_offsets: Vec<usize>,
    generation: Generation,
}

impl<'a> RowLayout<'a> {
    pub fn new(table: &'a Definition, columns: &[usize], call: &Call, generation: Generation) -> Self {
        let gap = usize::from(!call.delimiter.is_empty());
        let place = |keeps_strings: bool| {
            let columns = columns.iter().map(|&index| (index, &table.columns[index]));
            let mut next = 0;
            let slots =
                columns.filter(|(_, column)| keeps_strings || !column.is_string()).map(|(index, column)| {
                    let (offset, width) = (next, slot_width(column, generation));
                    next += width + gap;
                    let stated_length = if generation == Generation::Early { column.length } else { width };
                    Slot { index, column, offset, width, stated_length }
                });
            slots.collect::<Vec<_>>()
        };
        let slots = place(call.et_data || generation == Generation::Classic);
        // The early function places its delimiters before it drops the string columns.
        let pattern = place(generation != Generation::Late);
        Self {
            width: slots.last().map_or(0, |last| last.offset + last.width),
            slots,
            delimiter: call.delimiter.clone(),
            delimiter_offsets: pattern.iter().skip(1).map(|slot| slot.offset - gap).collect(),
            generation,
        }
    }

    /// The output table `name`, whose rows are `width` characters wide.
    pub fn data(
        &self,
        table: &Table,
        window: &Window,
        name: &str,
        width: usize,
        compression: Option<Compression>,
    ) -> Outcome<wire::Table> {
        let bytes = window.count * 2 * width;
        let rows = if compression == Some(Compression::Fast) && bytes > wire::Table::COMPRESS_ABOVE {
            if u32::try_from(bytes).is_err() || window.count * 2 * self.width > MAX_REPLY_BYTES {
                return Err(out_of_memory());
            }
            let mut deflater = RowDeflater::new(width);
            self.each_row(table, window, |row| deflater.push(row));
            Rows::Compressed(wire::lzh::wrap(&deflater.finish(), bytes))
        } else {
            if bytes > MAX_REPLY_BYTES {
                return Err(out_of_memory());
            }
            let mut plain = Vec::with_capacity(bytes);
            let padding = wire::text::padded("", width);
            self.each_row(table, window, |row| {
                plain.extend(row.iter().flat_map(|unit| unit.to_le_bytes()));
                plain.extend_from_slice(&padding[2 * row.len()..]);
            });
            Rows::Plain(plain)
        };
        Ok(wire::Table { name: name.into(), number: None, width: 2 * width, count: window.count, rows })
    }

    /// Renders each row, padded only to the next multiple of four characters.
    fn each_row(&self, table: &Table, window: &Window, mut take: impl FnMut(&[u16])) {
        let mut template = vec![BLANK; self.width.next_multiple_of(4)];
        if let Some(delimiter) = self.delimiter.encode_utf16().next() {
            let offsets = self.delimiter_offsets.iter().filter(|&&offset| offset < self.width);
            offsets.for_each(|&offset| template[offset] = delimiter);
            self.slots.iter().for_each(|slot| template[slot.offset..][..slot.width].fill(BLANK));
        }
        let (mut row, mut scratch) = (template.clone(), Scratch::default());
        for index in window.rows() {
            row.copy_from_slice(&template);
            for slot in &self.slots {
                let cell = table.cell(index, slot.index, &mut scratch).or_initial(slot.column);
                render::into_slot(cell, slot.column, self.generation, &mut row[slot.offset..][..slot.width]);
            }
            take(&row);
        }
    }

    pub fn write_lines(
        &self,
        table: &Table,
        window: &Window,
        format: NumberFormat,
        out: &mut LineWriter,
    ) -> Outcome<()> {
        let (mut line, mut scratch, mut bytes) = (Vec::new(), Scratch::default(), 0);
        for index in window.rows() {
            line.clear();
            for slot in &self.slots {
                let cell = table.cell(index, slot.index, &mut scratch).or_initial(slot.column);
                render::onto_line(cell, slot.column, self.generation, format, &mut line);
                line.extend(self.delimiter.bytes());
            }
            // SAP removes the closing delimiter only from lines of more than one character.
            let closing = if line.len() > self.delimiter.len() { self.delimiter.len() } else { 0 };
            out.push(&line[..line.len() - closing]);
            bytes += line.len() + "<item><LINE></LINE></item>".len();
            if bytes > MAX_REPLY_BYTES {
                return Err(out_of_memory());
            }
        }
        Ok(())
    }
}

fn slot_width(column: &Column, generation: Generation) -> usize {
    match (generation, column.data_element.as_str()) {
        _ if column.kind != Kind::Packed => column.length,
        (Generation::Classic, _) => column.length,
        (Generation::Late, "TIMESTAMP") => (column.length - 1).max(1),
        (Generation::Early, _) | (Generation::Late, "TIMESTAMPL") => column.length + 1,
        (Generation::Late, _) => column.length + 1 + usize::from(column.decimals > 0),
    }
}
