//! The hot loop: a block's bits to tokens, and those into the window.
//!
//! Reading waits for table look-ups, and writing for stores and mispredicted branches. So the loop reads one
//! batch while it writes the one before, and each fills the other's pauses.

use super::bits::{Bits, STRETCH, Stretch};
use super::codes::{Codes, END_OF_BLOCK};
use super::steps::{DISTANCE_INDEX_BITS, INDEX_BITS, Step, Steps};
use super::window::{BATCH, FULL, Token, Window};

const TOKEN: usize = size_of::<Token>();
const BATCH_BYTES: usize = BATCH * TOKEN;
/// Words of 15 bits for length and distance, and 5 and 13 extra bits.
const LONGEST_TOKEN_IN_BYTES: usize = 6;
const _: () = assert!((BATCH + 1) * LONGEST_TOKEN_IN_BYTES < STRETCH);

/// Half a token at its end is written as a whole one.
type Batch = [u8; BATCH_BYTES + TOKEN];

#[derive(Clone, Copy)]
pub enum Stop {
    WindowFull,
    EndOfBlock,
    UnusedCode,
    BeforeStart,
}

/// All that the loop writes to or looks up, in one piece, so that one register leads to it.
pub struct Workspace {
    pub window: Window,
    pub steps: Steps,
}

/// Decodes from position `end` of the window on, and moves `end` along.
#[inline(always)]
pub fn decode(bits: &mut Bits<'_>, codes: &Codes, workspace: &mut Workspace, end: &mut usize) -> Stop {
    let Workspace { window, steps } = workspace;
    let (mut batch, mut filled) = ([0; _], 0);
    let mut rare = Rare { codes, stop: None };
    let mut at = *end;
    while rare.stop.is_none() && at < FULL {
        let mut spare = None;
        let stretch = bits.stretch(&mut spare);
        let mut reader = Reader { stretch, step: steps.after(Step::START, stretch.peek()), filled: 0 };
        // A step yields one token at most, so the new batch never catches up with the old.
        if filled > 0 {
            for index in 0..BATCH {
                let token = token(&batch, index);
                reader.advance(steps, &mut rare, &mut batch);
                let Some(next) = window.write(at, token) else { return Stop::BeforeStart };
                at = next;
            }
        }
        while reader.filled < BATCH_BYTES && reader.advance(steps, &mut rare, &mut batch) {}
        bits.resume(reader.stretch);
        filled = reader.filled;
    }
    for index in 0..filled / TOKEN {
        let Some(next) = window.write(at, token(&batch, index)) else { return Stop::BeforeStart };
        at = next;
    }
    *end = at;
    rare.stop.unwrap_or(Stop::WindowFull)
}

#[inline(always)]
fn token(batch: &Batch, index: usize) -> Token {
    Token(u32::from_le_bytes(batch.as_chunks().0[index]))
}

struct Reader<'a> {
    stretch: Stretch<'a>,
    /// The step that the next bits call for.
    step: Step,
    /// How many bytes of the batch hold tokens.
    filled: usize,
}

impl Reader<'_> {
    /// Takes a step, and says whether there was one.
    #[inline(always)]
    fn advance(&mut self, steps: &Steps, rare: &mut Rare<'_>, batch: &mut Batch) -> bool {
        let ahead = self.stretch.peek();
        if self.step.yields() == 0 {
            self.step = rare.search(ahead, !self.filled.is_multiple_of(TOKEN));
            if self.step.yields() == 0 {
                self.stretch.skip(self.step.size());
                return false;
            }
        }
        batch[self.filled % BATCH_BYTES..][..TOKEN].copy_from_slice(&self.step.value(ahead).to_le_bytes());
        self.filled += self.step.yields();
        self.stretch.skip(self.step.size());
        self.step = steps.after(self.step, ahead);
        true
    }
}

/// Deals with the words that are not in the table: long ones, the end of the block, and those without meaning.
struct Rare<'a> {
    codes: &'a Codes,
    stop: Option<Stop>,
}

impl Rare<'_> {
    /// From a stop on, the steps yield nothing.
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
                    self.stop = Some(Stop::EndOfBlock);
                    return Step::skip(size);
                }
                found => found.and_then(|(symbol, size)| Step::literal_or_length(symbol, size)),
            }
        };
        self.stop = step.is_none().then_some(Stop::UnusedCode);
        step.unwrap_or_default()
    }
}
