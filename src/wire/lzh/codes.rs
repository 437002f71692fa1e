//! DEFLATE's Huffman codes, and how a block states them (RFC 1951, 3.2).

use super::bits::Bits;
use super::error::malformed;
use crate::wire::Malformed;

pub const END_OF_BLOCK: usize = 256;
const LONGEST: usize = 15;
const MOST_SYMBOLS: usize = 288;
/// A dynamic block encodes the sizes of its words with a third Huffman code. This is the order in which it lists
/// that code's own sizes.
const SIZE_CODE_ORDER: [usize; 19] = [16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15];

/// A canonical code: the words of one size are consecutive numbers, in the order of their symbols.
pub struct Code {
    /// The symbols, sorted by the size of their words and then by value.
    symbols: [u16; MOST_SYMBOLS],
    /// Where the symbols of each size start.
    starts: [u16; LONGEST + 2],
    /// The first word of each size.
    first_words: [u16; LONGEST + 1],
}

impl Code {
    /// Builds the code from the size of each symbol's word, where 0 marks an unused symbol. As in zlib, a code may
    /// be incomplete only if no word has more than one bit.
    fn new(sizes: &[u8]) -> Result<Self, Malformed> {
        let mut code = Self { symbols: [0; _], starts: [0; _], first_words: [0; _] };
        let mut counts = [0; LONGEST + 1];
        sizes.iter().filter(|&&size| size > 0).for_each(|&size| counts[usize::from(size)] += 1);
        let mut words = 0;
        for (size, &count) in counts.iter().enumerate().skip(1) {
            code.first_words[size] = (2 * words) as u16;
            code.starts[size + 1] = code.starts[size] + count;
            words = 2 * words + usize::from(count);
        }
        if words > 1 << LONGEST || (words < 1 << LONGEST && counts[2..].iter().any(|&count| count > 0)) {
            return Err(malformed("has an impossible Huffman code"));
        }
        let mut next = code.starts;
        for (symbol, &size) in sizes.iter().enumerate().filter(|(_, size)| **size > 0) {
            code.symbols[usize::from(next[usize::from(size)])] = symbol as u16;
            next[usize::from(size)] += 1;
        }
        Ok(code)
    }

    /// The symbols whose words have this size, each with its word as it stands in the stream: reversed.
    #[inline]
    pub fn words(&self, size: u8) -> impl Iterator<Item = (usize, usize)> {
        let reversed = move |word: u32| (word.reverse_bits() >> (32 - size)) as usize;
        let words = u32::from(self.first_words[usize::from(size)])..;
        self.symbols_of(size).iter().zip(words).map(move |(&symbol, word)| (symbol.into(), reversed(word)))
    }

    /// The symbol at the start of `bits` and the size of its word, found without a table. The search
    /// starts with words of `likely` bits.
    #[inline]
    pub fn search(&self, bits: u64, likely: u8) -> Option<(usize, u8)> {
        let words = (bits as u16).reverse_bits();
        (likely..LONGEST as u8 + 1).chain(1..likely).find_map(|size| {
            let rank = (words >> (16 - size)).wrapping_sub(self.first_words[usize::from(size)]);
            Some((usize::from(*self.symbols_of(size).get(usize::from(rank))?), size))
        })
    }

    #[inline]
    fn symbols_of(&self, size: u8) -> &[u16] {
        &self.symbols[self.starts[usize::from(size)].into()..self.starts[usize::from(size) + 1].into()]
    }
}

/// The two codes of a block.
pub struct Codes {
    pub literals_and_lengths: Code,
    pub distances: Code,
}

impl Codes {
    pub fn fixed() -> Result<Self, Malformed> {
        let mut sizes = [8; MOST_SYMBOLS];
        sizes[144..256].fill(9);
        sizes[256..280].fill(7);
        Self::new(&sizes, &[5; 32])
    }

    /// Reads the codes that open a dynamic block.
    pub fn read(bits: &mut Bits<'_>) -> Result<Self, Malformed> {
        let bad_sizes = || malformed("has a bad list of code sizes");
        let literals = 257 + bits.take(5);
        let all = literals + 1 + bits.take(5);
        if literals > 286 || all - literals > 30 {
            return Err(bad_sizes());
        }
        let mut sizes = [0; SIZE_CODE_ORDER.len()];
        for &symbol in &SIZE_CODE_ORDER[..4 + bits.take(4)] {
            sizes[symbol] = bits.take(3) as u8;
        }
        let size_code = Code::new(&sizes)?;

        let (mut sizes, mut filled) = ([0; 286 + 30], 0);
        while filled < all {
            let (symbol, size) = size_code.search(bits.peek(), 1).ok_or_else(bad_sizes)?;
            bits.skip(size);
            let (size, times) = match symbol {
                ..16 => (symbol as u8, 1),
                16 => (*sizes[..filled].last().ok_or_else(bad_sizes)?, 3 + bits.take(2)),
                17 => (0, 3 + bits.take(3)),
                _ => (0, 11 + bits.take(7)),
            };
            sizes[filled..all].get_mut(..times).ok_or_else(bad_sizes)?.fill(size);
            filled += times;
        }
        if sizes[END_OF_BLOCK] == 0 {
            return Err(malformed("has a block that cannot end"));
        }
        Self::new(&sizes[..literals], &sizes[literals..all])
    }

    fn new(literals_and_lengths: &[u8], distances: &[u8]) -> Result<Self, Malformed> {
        Ok(Self { literals_and_lengths: Code::new(literals_and_lengths)?, distances: Code::new(distances)? })
    }
}

/// The least length that a symbol stands for, and the number of extra bits that are added to it.
#[inline]
pub fn length_of(symbol: usize) -> Option<(u32, u8)> {
    match symbol as u32 {
        symbol @ 257..261 => Some((symbol - 254, 0)),
        symbol @ 261..285 => {
            let (extra_bits, step) = ((symbol - 261) / 4, (symbol - 261) % 4);
            Some((3 + ((4 + step) << extra_bits), extra_bits as u8))
        }
        285 => Some((258, 0)),
        _ => None,
    }
}

/// The least distance that a symbol stands for, and the number of extra bits that are added to it.
#[inline]
pub fn distance_of(symbol: usize) -> Option<(u32, u8)> {
    match symbol as u32 {
        symbol @ ..2 => Some((1 + symbol, 0)),
        symbol @ 2..30 => Some((1 + ((2 + symbol % 2) << (symbol / 2 - 1)), (symbol / 2 - 1) as u8)),
        _ => None,
    }
}
