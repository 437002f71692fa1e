//! Cuts the inflater's output into whole rows, and checks their number against the announced one.

use super::bits::Bits;
use super::error::malformed;
use super::inflate::{Output, inflate};
use super::window::HISTORY;
use crate::runtime::cpu::Kernels;
use crate::wire::{Malformed, RowBlock};

const SLACK: usize = 64;

/// `width` is not zero, and `width * rows` does not overflow.
pub fn deliver(
    bits: Bits<'_>,
    width: usize,
    rows: usize,
    sink: &mut dyn FnMut(RowBlock<'_>),
) -> Result<(), Malformed> {
    let mut seen = 0;
    let mut long_row = Vec::new();
    inflate(Kernels::chosen(), bits, &mut |Output { bytes, start, end }| {
        let begun = seen % width;
        seen += end - start;
        if seen > width * rows {
            return Err(malformed(format_args!("holds more than its {rows} rows")));
        }
        if width > HISTORY {
            gather(&mut long_row, &bytes[start..end], width, sink);
        } else if begun + end - start >= width {
            // The beginning of the first row is still in the window, as history.
            sink(RowBlock { bytes: &bytes[start - begun..], width, rows: (begun + end - start) / width });
        }
        Ok(())
    })?;
    if seen < width * rows {
        return Err(malformed(format_args!("ends after {} of its {rows} rows", seen / width)));
    }
    Ok(())
}

/// Assembles rows that are longer than the window's history.
fn gather(row: &mut Vec<u8>, mut bytes: &[u8], width: usize, sink: &mut dyn FnMut(RowBlock<'_>)) {
    while let Some((rest_of_row, later)) = bytes.split_at_checked(width - row.len()) {
        row.extend(rest_of_row);
        row.extend([0; SLACK]);
        sink(RowBlock { bytes: row, width, rows: 1 });
        row.clear();
        bytes = later;
    }
    row.extend(bytes);
}
