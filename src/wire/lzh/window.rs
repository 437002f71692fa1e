//! The inflater's output: a buffer that stays in the cache, and the copies within it.
//!
//! Positions are taken modulo a power of two that they never reach. That shows the compiler that every access
//! is in bounds, so the copies are safe code without checks.

/// How far back a match may reach. SAP uses half of it.
pub const HISTORY: usize = 32 << 10;
const SPAN: usize = 256 << 10;
/// A copy moves whole chunks, so it may write this much past its end.
const CHUNK: usize = 32;
/// Room for the tokens of one step, their overshoot, and the slack that a block of rows promises.
const MARGIN: usize = 1024;
/// No step starts at or after this position.
pub const FULL: usize = SPAN - MARGIN;

#[repr(align(64))]
pub struct Window(pub [u8; SPAN + MARGIN]);

impl Window {
    pub fn new() -> Box<Self> {
        Box::new(Self([0; SPAN + MARGIN]))
    }

    #[inline(always)]
    pub fn put(&mut self, at: usize, byte: u8) {
        self.0[at % SPAN] = byte;
    }

    /// Writes a match. `distance` is at least 1 and at most `at`.
    #[inline(always)]
    pub fn repeat(&mut self, at: usize, distance: usize, length: usize) {
        let from = at - distance;
        if distance >= length.min(CHUNK) {
            self.store(at, self.load(from));
            let mut done = CHUNK;
            while done < length {
                self.store(at + done, self.load(from + done));
                done += CHUNK;
            }
        } else if distance <= 2 {
            let pair = [self.0[from % SPAN], self.0[(at - 1) % SPAN]];
            self.tile(at, std::array::from_fn(|i| pair[i % 2]), CHUNK, length);
        } else {
            self.tile(at, self.load(from), distance, length);
        }
    }

    /// Repeats the first `period` bytes of a chunk.
    #[inline(always)]
    fn tile(&mut self, at: usize, chunk: [u8; CHUNK], period: usize, length: usize) {
        let mut done = 0;
        while done < length {
            self.store(at + done, chunk);
            done += period;
        }
    }

    #[inline(always)]
    fn load(&self, at: usize) -> [u8; CHUNK] {
        let mut chunk = [0; CHUNK];
        chunk.copy_from_slice(&self.0[at % SPAN..][..CHUNK]);
        chunk
    }

    #[inline(always)]
    fn store(&mut self, at: usize, chunk: [u8; CHUNK]) {
        self.0[at % SPAN..][..CHUNK].copy_from_slice(&chunk);
    }
}
