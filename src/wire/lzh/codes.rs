//! DEFLATE's Huffman codes (RFC 1951, 3.2), as tables that are indexed by the next bits of the stream.

use super::{Malformed, bits::Bits, malformed};

const LONGEST_CODE: usize = 15;
const END_OF_BLOCK: usize = 256;
/// The order in which a block lists the lengths of its code-length code.
const LENGTH_CODE_ORDER: [usize; 19] = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];

/// What a code stands for. From the lowest bit up: 8 bits for the size of the code with its extra bits, 4 for
/// the size of the code alone, 4 flags, and 16 for the value to which the extra bits are added.
#[derive(Clone, Copy)]
pub struct Entry(u32);

impl Entry {
    pub const LITERAL: u32 = 1 << 12;
    pub const END: u32 = 1 << 13;
    pub const UNUSED: u32 = 1 << 14;
    /// The code goes on in a second table. The value says where, and the extra bits are its index.
    pub const LONG: u32 = 1 << 15;

    fn new(flags: u32, value: usize, extra_bits: usize) -> Self {
        Self((value as u32) << 16 | flags | extra_bits as u32)
    }

    fn with_code_size(self, size: usize) -> Self {
        Self(self.0 + size as u32 * 0x101)
    }

    #[inline(always)]
    pub fn is(self, flags: u32) -> bool {
        self.0 & flags != 0
    }

    #[inline(always)]
    pub fn size(self) -> u32 {
        self.0 & 0xff
    }

    #[inline(always)]
    pub fn base(self) -> usize {
        (self.0 >> 16) as usize
    }

    /// The value with its extra bits, given the stream from the code's first bit on.
    #[inline(always)]
    pub fn value(self, bits: u64) -> usize {
        self.base() + ((bits & ((1 << self.size()) - 1)) >> (self.0 >> 8 & 0xf)) as usize
    }
}

/// A first table of `FIRST` entries, followed by the second tables of longer codes.
pub struct Table<const FIRST: usize, const ALL: usize>([Entry; ALL]);

impl<const FIRST: usize, const ALL: usize> Table<FIRST, ALL> {
    const FIRST_BITS: usize = FIRST.ilog2() as usize;

    fn new() -> Self {
        Self([Entry(Entry::UNUSED); ALL])
    }

    #[inline(always)]
    pub fn first(&self, bits: u64) -> Entry {
        self.0[bits as usize % FIRST]
    }

    #[inline(always)]
    pub fn second(&self, first: Entry, bits: u64) -> Entry {
        self.0[first.value(bits) % ALL]
    }

    /// Fills the table with the canonical code for these lengths. As in zlib, only a code of one bit or none
    /// may be incomplete.
    fn build(&mut self, lengths: &[u8], meaning: impl Fn(usize) -> Entry) -> Result<(), Malformed> {
        let mut counts = [0; LONGEST_CODE + 1];
        lengths.iter().for_each(|&length| counts[usize::from(length)] += 1);
        let longest = counts.iter().rposition(|&count| count > 0).unwrap_or(0);
        let space: usize = (1..=LONGEST_CODE).map(|size| counts[size] << (LONGEST_CODE - size)).sum();
        if space > 1 << LONGEST_CODE || (space < 1 << LONGEST_CODE && longest > 1) {
            return Err(malformed("has an impossible Huffman code"));
        }

        let mut starts = [0; LONGEST_CODE + 1];
        (1..=LONGEST_CODE).for_each(|size| starts[size] = starts[size - 1] + counts[size - 1]);
        let mut sorted = [0u16; 288];
        for (symbol, &length) in lengths.iter().enumerate() {
            sorted[starts[usize::from(length)]] = symbol as u16;
            starts[usize::from(length)] += 1;
        }
        let mut symbols = sorted[counts[0]..].iter().map(|&symbol| meaning(symbol.into()));

        // Codes count up from the left, and the stream holds them reversed.
        let mut code = 0u16;
        let mut next_index = |size: usize| {
            let index = usize::from(code.reverse_bits());
            code = code.wrapping_add(1 << (16 - size));
            index
        };
        self.0[0] = Entry(Entry::UNUSED);
        for (size, &count) in counts.iter().enumerate().take(Self::FIRST_BITS + 1).skip(1) {
            self.0.copy_within(..1 << (size - 1), 1 << (size - 1));
            for entry in symbols.by_ref().take(count) {
                self.0[next_index(size)] = entry.with_code_size(size);
            }
        }

        let second_bits = longest.saturating_sub(Self::FIRST_BITS);
        let (mut prefix, mut start, mut end) = (FIRST, FIRST, FIRST);
        for (size, &count) in counts.iter().enumerate().skip(Self::FIRST_BITS + 1) {
            for entry in symbols.by_ref().take(count) {
                let index = next_index(size);
                if index % FIRST != prefix {
                    (prefix, start, end) = (index % FIRST, end, end + (1 << second_bits));
                    self.0[prefix] =
                        Entry::new(Entry::LONG, start, second_bits).with_code_size(Self::FIRST_BITS);
                }
                let places = self.0[start + index / FIRST..end].iter_mut();
                places
                    .step_by(1 << (size - Self::FIRST_BITS))
                    .for_each(|place| *place = entry.with_code_size(size));
            }
        }
        Ok(())
    }
}

/// The two codes of a block. A second table serves at least two symbols, which bounds their room: 143 tables
/// of 16 entries, and 15 of 128.
pub struct Codes {
    pub literals_and_lengths: Table<2048, 8192>,
    pub distances: Table<256, 4096>,
}

impl Codes {
    pub fn new() -> Self {
        Self { literals_and_lengths: Table::new(), distances: Table::new() }
    }

    pub fn set_fixed(&mut self) -> Result<(), Malformed> {
        let mut lengths = [8; 288];
        lengths[144..256].fill(9);
        lengths[256..280].fill(7);
        self.set(&lengths, &[5; 32])
    }

    /// Reads the codes that open a dynamic block.
    pub fn read(&mut self, bits: &mut Bits<'_>) -> Result<(), Malformed> {
        let bad_lengths = || malformed("has a bad list of code lengths");
        let literals = 257 + bits.take(5) as usize;
        let all = literals + 1 + bits.take(5) as usize;
        if literals > 286 || all - literals > 30 {
            return Err(bad_lengths());
        }
        let mut lengths = [0; LENGTH_CODE_ORDER.len()];
        for &symbol in &LENGTH_CODE_ORDER[..4 + bits.take(4) as usize] {
            lengths[symbol] = bits.take(3) as u8;
        }
        let mut length_code = Table::<128, 128>::new();
        length_code.build(&lengths, |symbol| Entry::new(0, symbol, 0))?;

        let (mut lengths, mut filled) = ([0; 286 + 30], 0);
        while filled < all {
            bits.refill();
            let entry = length_code.first(bits.peek());
            bits.consume(entry.size());
            let (length, times) = match entry.base() {
                _ if entry.is(Entry::UNUSED) => return Err(bad_lengths()),
                length @ ..16 => {
                    lengths[filled] = length as u8;
                    filled += 1;
                    continue;
                }
                16 => (*lengths[..filled].last().ok_or_else(bad_lengths)?, 3 + bits.take(2)),
                17 => (0, 3 + bits.take(3)),
                _ => (0, 11 + bits.take(7)),
            };
            lengths[filled..all].get_mut(..times as usize).ok_or_else(bad_lengths)?.fill(length);
            filled += times as usize;
        }
        if lengths[END_OF_BLOCK] == 0 {
            return Err(malformed("has a block that cannot end"));
        }
        self.set(&lengths[..literals], &lengths[literals..all])
    }

    fn set(&mut self, literals_and_lengths: &[u8], distances: &[u8]) -> Result<(), Malformed> {
        self.literals_and_lengths.build(literals_and_lengths, literal_or_length)?;
        self.distances.build(distances, distance)
    }
}

fn literal_or_length(symbol: usize) -> Entry {
    match symbol {
        ..END_OF_BLOCK => Entry::new(Entry::LITERAL, symbol, 0),
        END_OF_BLOCK => Entry::new(Entry::END, 0, 0),
        257..261 => Entry::new(0, symbol - 254, 0),
        261..285 => {
            let (extra_bits, step) = ((symbol - 261) / 4, (symbol - 261) % 4);
            Entry::new(0, 3 + ((4 + step) << extra_bits), extra_bits)
        }
        285 => Entry::new(0, 258, 0),
        _ => Entry(Entry::UNUSED),
    }
}

fn distance(symbol: usize) -> Entry {
    match symbol {
        ..2 => Entry::new(0, 1 + symbol, 0),
        2..30 => Entry::new(0, 1 + ((2 + symbol % 2) << (symbol / 2 - 1)), symbol / 2 - 1),
        _ => Entry(Entry::UNUSED),
    }
}
