//! The inflater's output: a buffer that stays in the cache, and the copies within it.
//!
//! Positions are taken modulo a power of two that they never reach. That shows the compiler that every access
//! is in bounds, so the copies are safe code without checks. They have fixed sizes and run past their ends,
//! which is cheaper than a loop whose end is mispredicted.

use std::hint::select_unpredictable;

/// How far back a match may reach. SAP uses half of it.
pub const HISTORY: usize = 32 << 10;
/// How many tokens are read at a time.
pub const BATCH: usize = 128;
/// The position at which the window counts as full. Two batches still fit after it.
pub const FULL: usize = LITERALS - OVERSHOOT - 2 * BATCH * LONGEST_MATCH;

const SPAN: usize = 256 << 10;
/// The position of the 256 byte values in the window, from where a literal is copied like any match.
const LITERALS: usize = SPAN - 256;
const LITERAL_DISTANCES: usize = 0xff00;
const LONGEST_MATCH: usize = 258;
const OVERSHOOT: usize = 512;
const CHUNK: usize = 32;

/// A match: its length in the lower 16 bits and its distance in the upper. A literal has length 1, and the distance
/// `LITERAL_DISTANCES + byte`, which no match has.
#[derive(Clone, Copy)]
pub struct Token(pub u32);

impl Token {
    pub fn literal(byte: u8) -> Self {
        Self(1 | (LITERAL_DISTANCES as u32 + u32::from(byte)) << 16)
    }
}

#[repr(align(64))]
pub struct Window(pub [u8; SPAN + OVERSHOOT]);

impl Window {
    pub const EMPTY: Self = Self([0; _]);

    /// Writes the 256 byte values at `LITERALS`. Call it once, before the first token.
    pub fn write_literals(&mut self) {
        self.0[LITERALS..].iter_mut().zip(0..=u8::MAX).for_each(|(place, byte)| *place = byte);
    }

    /// Writes a token at `at`, and returns where it ends; or `None` if it reaches before the start.
    #[inline(always)]
    pub fn write(&mut self, at: usize, Token(token): Token) -> Option<usize> {
        let (length, distance) = (token as usize & 0xffff, token as usize >> 16);
        let literal = distance + (LITERALS - LITERAL_DISTANCES);
        let from = select_unpredictable(length == 1, literal, at.wrapping_sub(distance));
        if from >= SPAN {
            return None;
        }
        if length <= distance {
            self.copy::<0, 64>(from, at);
            if length > 64 {
                self.copy::<64, 64>(from, at);
                if length > 128 {
                    self.copy::<128, 128>(from, at);
                    self.copy::<256, 2>(from, at);
                }
            }
        } else if distance == 2 {
            self.fill(at, self.load(from));
        } else if distance == 1 {
            self.fill(at, [self.0[from]; 2]);
        } else if distance < CHUNK {
            let period = self.load::<CHUNK>(from);
            (at..at + length).step_by(distance).for_each(|at| self.store(at, period));
        } else {
            (0..length).step_by(CHUNK).for_each(|done| self.copy::<0, CHUNK>(from + done, at + done));
        }
        Some(at + length)
    }

    /// Repeats two bytes for the length of the longest match. This is the case of SAP's padding: UTF-16 blanks at
    /// distance 2.
    #[inline(always)]
    fn fill(&mut self, at: usize, pair: [u8; 2]) {
        self.0[at % SPAN..][..LONGEST_MATCH.next_multiple_of(CHUNK)].as_chunks_mut().0.fill(pair);
    }

    /// Copies `N` bytes of a match, from its byte `SKIP` on.
    #[inline(always)]
    fn copy<const SKIP: usize, const N: usize>(&mut self, from: usize, to: usize) {
        let mut bytes = [0; N];
        bytes.copy_from_slice(&self.0[from % SPAN + SKIP..][..N]);
        self.0[to % SPAN + SKIP..][..N].copy_from_slice(&bytes);
    }

    #[inline(always)]
    fn load<const N: usize>(&self, at: usize) -> [u8; N] {
        let mut bytes = [0; N];
        bytes.copy_from_slice(&self.0[at % SPAN..][..N]);
        bytes
    }

    #[inline(always)]
    fn store<const N: usize>(&mut self, at: usize, bytes: [u8; N]) {
        self.0[at % SPAN..][..N].copy_from_slice(&bytes);
    }
}
