//! DEFLATE for blank-padded rows, at a small part of zlib's cost.
//!
//! Four characters at a time are compared with the row above: equal ones extend a match, and others become
//! literals. The padding is known to match, and is never looked at. It is all one block in the fixed code,
//! which suits SAP's inflater: that has a window of 16 KiB, and knows no stored blocks.

use crate::simulator::data::BLANK;

const GROUP_BYTES: usize = 8;
const BLANKS: u64 = BLANK as u64 * 0x0001_0001_0001_0001;
/// Longer rows are compared with the group to the left instead.
const MAX_DISTANCE: usize = 8192;
const MIN_MATCH: usize = 3;
const MAX_MATCH: usize = 258;

/// Bits in the order of the stream, and how many there are.
type Code = (u32, u32);

pub struct RowDeflater {
    out: Vec<u8>,
    pending: u64,
    pending_bits: u32,
    /// What each group of four characters is compared with: the groups of the row above, or for long rows the one
    /// group to the left. `None` before the first row.
    earlier: Vec<Option<u64>>,
    row_groups: usize,
    /// The length in bytes of the match that is still growing.
    run: usize,
    /// The complete code of a match, indexed by its length.
    matches: Vec<Code>,
}

impl RowDeflater {
    /// For rows of `width` characters, a multiple of four.
    pub fn new(width: usize) -> Self {
        const LAST_FIXED_BLOCK: Code = (0b011, 3);
        let distance = if 2 * width <= MAX_DISTANCE { 2 * width } else { GROUP_BYTES };
        Self {
            out: Vec::new(),
            pending: LAST_FIXED_BLOCK.0.into(),
            pending_bits: LAST_FIXED_BLOCK.1,
            earlier: vec![None; distance / GROUP_BYTES],
            row_groups: width / 4,
            run: 0,
            matches: (0..=MAX_MATCH).map(|length| match_code(length.max(MIN_MATCH), distance)).collect(),
        }
    }

    /// Adds a row, given without its trailing padding. Every `row` has the same length, a multiple of four.
    pub fn push(&mut self, row: &[u16]) {
        let groups = row.as_chunks::<4>().0;
        for (index, group) in groups.iter().enumerate() {
            self.push_group(index, group.iter().rev().fold(0, |bits, &unit| bits << 16 | u64::from(unit)));
        }
        for index in groups.len()..self.row_groups {
            if self.earlier.get(index).unwrap_or(&self.earlier[0]) == &Some(BLANKS) {
                self.run += (self.row_groups - index) * GROUP_BYTES;
                break;
            }
            self.push_group(index, BLANKS);
        }
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.end_match();
        self.put(fixed_code(256));
        self.out.extend(&self.pending.to_le_bytes()[..self.pending_bits.div_ceil(8) as usize]);
        self.out
    }

    #[inline]
    fn push_group(&mut self, index: usize, group: u64) {
        let index = index.min(self.earlier.len() - 1);
        if self.earlier[index].replace(group) == Some(group) {
            self.run += GROUP_BYTES;
            return;
        }
        self.end_match();
        if group & 0x8080_8080_8080_8080 == 0 {
            // The code of such a byte is its value plus 0x30, in eight bits.
            let codes = (group + 0x3030_3030_3030_3030).reverse_bits().swap_bytes();
            self.put((codes as u32, 32));
            self.put(((codes >> 32) as u32, 32));
        } else {
            group.to_le_bytes().into_iter().for_each(|byte| self.put(fixed_code(byte.into())));
        }
    }

    #[inline]
    fn end_match(&mut self) {
        while self.run > 0 {
            let length = if self.run <= MAX_MATCH { self.run } else { MAX_MATCH.min(self.run - MIN_MATCH) };
            self.put(self.matches[length]);
            self.run -= length;
        }
    }

    #[inline]
    fn put(&mut self, (bits, count): Code) {
        self.pending |= u64::from(bits) << self.pending_bits;
        self.pending_bits += count;
        if self.pending_bits >= 32 {
            self.out.extend_from_slice(&(self.pending as u32).to_le_bytes());
            (self.pending, self.pending_bits) = (self.pending >> 32, self.pending_bits - 32);
        }
    }
}

/// RFC 1951, section 3.2.6.
fn fixed_code(symbol: u32) -> Code {
    let (code, count) = match symbol {
        ..144 => (0x30 + symbol, 8),
        144..256 => (0x100 + symbol, 9),
        256..280 => (symbol - 256, 7),
        _ => (symbol - 280 + 0xc0, 8),
    };
    (code.reverse_bits() >> (32 - count), count)
}

/// RFC 1951, section 3.2.5: each symbol covers a range of values, and extra bits choose among them.
fn match_code(length: usize, distance: usize) -> Code {
    let split = |value: u32, exact_bits: u32| {
        let extra = (value | 1).ilog2().saturating_sub(exact_bits);
        ((extra << exact_bits) + (value >> extra), (value & ((1 << extra) - 1), extra))
    };
    let (symbol, length_extra) =
        if length == MAX_MATCH { (28, (0, 0)) } else { split((length - MIN_MATCH) as u32, 2) };
    let (distance_symbol, distance_extra) = split(distance as u32 - 1, 1);
    [fixed_code(257 + symbol), length_extra, (distance_symbol.reverse_bits() >> 27, 5), distance_extra]
        .into_iter()
        .fold((0, 0), |(bits, count), (more, more_count)| (bits | more << count, count + more_count))
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    #[test]
    fn a_stock_inflater_gets_the_padded_rows_back() {
        let mut rng = fastrand::Rng::with_seed(1);
        for (width, used) in
            [(128, 128), (512, 4), (512, 40), (512, 508), (2048, 600), (8192, 2052), (30_000, 9000)]
        {
            let (mut deflater, mut plain, mut row) = (RowDeflater::new(width), Vec::new(), vec![BLANK; used]);
            for _ in 0..300 {
                for _ in 0..rng.usize(..6) {
                    row[rng.usize(..used)] = if rng.bool() { rng.u16(..128) } else { rng.u16(..) };
                }
                deflater.push(&row);
                plain.extend(
                    row.iter().chain([BLANK].iter().cycle()).take(width).flat_map(|unit| unit.to_le_bytes()),
                );
            }
            let mut inflated = Vec::new();
            flate2::read::DeflateDecoder::new(&deflater.finish()[..]).read_to_end(&mut inflated).unwrap();
            assert!(inflated == plain, "{used} of {width}");
        }
    }
}
