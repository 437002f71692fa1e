//! The hot loop: decodes a block's bits to tokens, and writes those into the window.
//!
//! Decoding waits for table look-ups, and writing waits for stores and mispredicted branches. So the loop decodes
//! one batch while it writes the one before, and the processor overlaps the two.

use super::bits::{Bits, UNCHECKED_BYTES, UncheckedBits};
use super::codes::{Codes, END_OF_BLOCK};
use super::steps::{DISTANCE_INDEX_BITS, INDEX_BITS, Step, Steps};
use super::window::{BATCH, FULL, Token, Window};

const TOKEN: usize = size_of::<Token>();
const BATCH_BYTES: usize = BATCH * TOKEN;
/// Words of 15 bits for length and distance, and 5 and 13 extra bits.
const LONGEST_TOKEN_IN_BYTES: usize = 6;
const _: () = assert!((BATCH + 1) * LONGEST_TOKEN_IN_BYTES < UNCHECKED_BYTES);

/// A batch of tokens, with room for one more because half a token at its end is written as a whole one.
type Batch = [u8; BATCH_BYTES + TOKEN];

/// Why the hot loop returned. The last two mean that the stream is damaged.
#[derive(Clone, Copy)]
pub enum ExitReason {
    WindowFull,
    EndOfBlock,
    UnusedCode,
    BeforeStart,
}

/// All that the loop writes to or looks up, in one allocation, so that one register addresses it.
pub struct Workspace {
    pub window: Window,
    pub steps: Steps,
}

/// Decodes from position `end` of the window on, and moves `end` along.
#[inline(always)]
pub fn decode(bits: &mut Bits<'_>, codes: &Codes, workspace: &mut Workspace, end: &mut usize) -> ExitReason {
    let Workspace { window, steps } = workspace;
    let (mut batch, mut filled) = ([0; _], 0);
    let mut slow_path = SlowPath { codes, stop: None };
    let mut at = *end;
    while slow_path.stop.is_none() && at < FULL {
        let mut spare = None;
        let unchecked = bits.unchecked(&mut spare);
        let mut reader = Reader { unchecked, step: steps.after(Step::START, unchecked.peek()), filled: 0 };
        // A step yields one token at most, so the new batch never catches up with the old.
        if filled > 0 {
            for index in 0..BATCH {
                let token = token(&batch, index);
                reader.advance(steps, &mut slow_path, &mut batch);
                let Some(next) = window.write(at, token) else { return ExitReason::BeforeStart };
                at = next;
            }
        }
        while reader.filled < BATCH_BYTES && reader.advance(steps, &mut slow_path, &mut batch) {}
        bits.resume(reader.unchecked);
        filled = reader.filled;
    }
    for index in 0..filled / TOKEN {
        let Some(next) = window.write(at, token(&batch, index)) else { return ExitReason::BeforeStart };
        at = next;
    }
    *end = at;
    slow_path.stop.unwrap_or(ExitReason::WindowFull)
}

#[inline(always)]
fn token(batch: &Batch, index: usize) -> Token {
    Token(u32::from_le_bytes(batch.as_chunks().0[index]))
}

struct Reader<'a> {
    unchecked: UncheckedBits<'a>,
    /// The step that the next bits call for.
    step: Step,
    /// How many bytes of the batch hold tokens.
    filled: usize,
}

impl Reader<'_> {
    /// Takes one step. Returns false if there is none, because the block has ended or is damaged.
    #[inline(always)]
    fn advance(&mut self, steps: &Steps, slow_path: &mut SlowPath<'_>, batch: &mut Batch) -> bool {
        let ahead = self.unchecked.peek();
        if self.step.yields() == 0 {
            self.step = slow_path.search(ahead, !self.filled.is_multiple_of(TOKEN));
            if self.step.yields() == 0 {
                self.unchecked.skip(self.step.size());
                return false;
            }
        }
        batch[self.filled % BATCH_BYTES..][..TOKEN].copy_from_slice(&self.step.value(ahead).to_le_bytes());
        self.filled += self.step.yields();
        self.unchecked.skip(self.step.size());
        self.step = steps.after(self.step, ahead);
        true
    }
}

/// Decodes the words that are not in the table: long ones, the end of the block, and invalid ones.
struct SlowPath<'a> {
    codes: &'a Codes,
    stop: Option<ExitReason>,
}

impl SlowPath<'_> {
    /// Finds the step at the start of `bits`. Once `stop` is set, every step yields nothing.
    #[cold]
    #[inline(never)]
    fn search(&mut self, bits: u64, is_distance: bool) -> Step {
        let step = if self.stop.is_some() {
            return Step::START;
        } else if is_distance {
            self.codes
                .distances
                .search(bits, DISTANCE_INDEX_BITS + 1)
                .and_then(|(symbol, size)| Step::distance(symbol, size))
        } else {
            match self.codes.literals_and_lengths.search(bits, INDEX_BITS + 1) {
                Some((END_OF_BLOCK, size)) => {
                    self.stop = Some(ExitReason::EndOfBlock);
                    return Step::skip(size);
                }
                found => found.and_then(|(symbol, size)| Step::literal_or_length(symbol, size)),
            }
        };
        self.stop = step.is_none().then_some(ExitReason::UnusedCode);
        step.unwrap_or_default()
    }
}
