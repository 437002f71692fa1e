//! A block's codes as one table, in which the next bits of the stream give the next step of decoding.
//!
//! Each look-up must wait for the one before it, and that wait is most of an inflater's time. So a step takes a
//! whole match wherever its length and its distance word fit the index together. Otherwise it takes the length
//! and leads to the distances' part of the table. Every step is the same arithmetic, with no branch to mispredict.

use super::codes::{Code, Codes, END_OF_BLOCK, distance_of, length_of};
use super::window::Token;

pub const INDEX_BITS: u8 = 11;
pub const DISTANCE_INDEX_BITS: u8 = 8;
const SIZE: usize = 2 << INDEX_BITS;
/// Setting these bits in an index moves it to the end of the table, where the distances are.
const DISTANCES: usize = SIZE - (1 << DISTANCE_INDEX_BITS);

/// An entry of the table. It yields a whole `Token`, or only its length or its distance.
///
/// Its fields share one `u64`, so that one load brings them all. From the lowest bit up: 8 bits of `size`, 6 of
/// `yields`, 32 of `base`, 6 of `shift`, and 12 that are ORed into the next index.
#[derive(Clone, Copy, Default)]
pub struct Step(u64);

impl Step {
    /// The value of `last` for the first look-up.
    pub const START: Self = Self(0);

    /// Passes over a word and yields nothing.
    pub fn skip(size: u8) -> Self {
        Self::new(0, size, 0, 0, 0)
    }

    pub fn literal_or_length(symbol: usize, size: u8) -> Option<Self> {
        if symbol < END_OF_BLOCK {
            return Some(Self::new(Token::literal(symbol as u8).0, size, 16 + size, 4, 0));
        }
        let (least, extra_bits) = length_of(symbol)?;
        Some(Self::new(least, size + extra_bits, 16 + size, 2, DISTANCES))
    }

    pub fn distance(symbol: usize, size: u8) -> Option<Self> {
        let (least, extra_bits) = distance_of(symbol)?;
        Some(Self::new(least, size + extra_bits, 16 + size, 2, 0))
    }

    /// A step for a whole match whose words are the `size` bits of `index`. `value` shifts those bits into the
    /// length's half of the token, so they are subtracted from the base in advance.
    fn whole_match(length: u32, (least, extra_bits): (u32, u8), index: usize, size: u8) -> Self {
        let base = (length | least << 16) - ((index as u32) << 16 >> size);
        Self::new(base, size + extra_bits, size, 4, 0)
    }

    /// The step's bits are put in the upper half of the value, moved right by `shift`, and added to `base`.
    fn new(base: u32, size: u8, shift: u8, yields: u8, next: usize) -> Self {
        let [base, size, shift, yields] = [base.into(), size.into(), shift.into(), u64::from(yields)];
        Self(size | yields << 8 | shift << 46 | base << 14 | (next as u64) << 52)
    }

    /// How many bits of the stream the step consumes.
    #[inline(always)]
    pub fn size(self) -> u8 {
        self.0 as u8 % 64
    }

    /// How many bytes of `value` are output: 4 for a token, 2 for half of one, and 0 where the table has no answer.
    #[inline(always)]
    pub fn yields(self) -> usize {
        (self.0 >> 8) as usize & 0xf
    }

    /// The token or half token, given the stream from the step's first bit on.
    #[inline(always)]
    pub fn value(self, bits: u64) -> u32 {
        let own = bits & ((1 << self.size()) - 1);
        (self.0 >> 14) as u32 + (own << 16).wrapping_shr((self.0 >> 46) as u32) as u32
    }
}

pub struct Steps([Step; SIZE]);

impl Steps {
    pub const EMPTY: Self = Self([Step(0); SIZE]);

    /// The step that follows `last`, given the stream from the first bit of `last` on.
    #[inline(always)]
    pub fn after(&self, last: Step, bits: u64) -> Step {
        self.0[(bits.wrapping_shr(last.0 as u32) as usize % (1 << INDEX_BITS)) | (last.0 >> 52) as usize]
    }

    /// Fills the table for a block's codes.
    pub fn set(&mut self, codes: &Codes) {
        // For each length symbol so far: its word, the word's size, its least length and its number of extra bits.
        let mut lengths = Vec::with_capacity(32);
        for size in 1..=INDEX_BITS {
            let table = &mut self.0[..1 << size];
            grow(table, &codes.literals_and_lengths, size, |symbol, word| {
                lengths.extend(length_of(symbol).map(|(least, extra_bits)| (word, size, least, extra_bits)));
                Step::literal_or_length(symbol, size)
            });
            for &(length_word, word_size, least, extra_bits) in &lengths {
                let used = word_size + extra_bits;
                if used >= size {
                    continue;
                }
                for (symbol, word) in codes.distances.words(size - used) {
                    let Some(distance) = distance_of(symbol) else { continue };
                    for extra in 0..1 << extra_bits {
                        let index = length_word | extra << word_size | word << used;
                        table[index] = Step::whole_match(least + extra as u32, distance, index, size);
                    }
                }
            }
        }
        for size in 1..=DISTANCE_INDEX_BITS {
            let table = &mut self.0[DISTANCES..][..1 << size];
            grow(table, &codes.distances, size, |symbol, _| Step::distance(symbol, size));
        }
    }
}

/// Makes a table for indexes of `size` bits from its first half, which is the table for one bit fewer.
fn grow(table: &mut [Step], code: &Code, size: u8, mut step: impl FnMut(usize, usize) -> Option<Step>) {
    if size == 1 {
        table[0] = Step::default();
    }
    table.copy_within(..table.len() / 2, table.len() / 2);
    for (symbol, word) in code.words(size) {
        table[word] = step(symbol, word).unwrap_or_default();
    }
}
