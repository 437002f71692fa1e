//! Reads bits, least significant first.
//!
//! Zeros follow the end of the input, so that no read can fail. Ask `overran` before trusting what was read.

#[derive(Clone, Copy)]
pub struct Bits<'a> {
    input: &'a [u8],
    /// The first byte that `count` does not cover. It may lie past the end.
    next: usize,
    buffer: u64,
    count: u32,
}

impl<'a> Bits<'a> {
    pub fn new(input: &'a [u8]) -> Self {
        Self { input, next: 0, buffer: 0, count: 0 }
    }

    /// Makes at least 56 bits ready.
    #[inline(always)]
    pub fn refill(&mut self) {
        let word = match self.input.get(self.next..).and_then(<[u8]>::first_chunk) {
            Some(bytes) => u64::from_le_bytes(*bytes),
            None => last_word(self.input, self.next),
        };
        self.buffer |= word << self.count;
        self.next += (7 - (self.count >> 3)) as usize;
        self.count |= 56;
    }

    #[inline(always)]
    pub fn peek(&self) -> u64 {
        self.buffer
    }

    /// Drops bits that a `refill` has made ready.
    #[inline(always)]
    pub fn consume(&mut self, count: u32) {
        self.buffer >>= count;
        self.count -= count;
    }

    /// Reads up to 16 bits.
    #[inline]
    pub fn take(&mut self, count: u32) -> u32 {
        self.refill();
        let value = self.buffer as u32 & ((1 << count) - 1);
        self.consume(count);
        value
    }

    /// How many bits of the current byte are consumed.
    pub fn phase(&self) -> u32 {
        self.count.wrapping_neg() % 8
    }

    /// Whether more bits were consumed than the input has.
    pub fn overran(&self) -> bool {
        self.next - self.count as usize / 8 > self.input.len()
    }
}

#[cold]
fn last_word(input: &[u8], next: usize) -> u64 {
    input.get(next..).unwrap_or_default().iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}
