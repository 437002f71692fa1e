//! Walks the blocks of a DEFLATE stream, one window at a time.

use std::cell::Cell;

use super::bits::Bits;
use super::codes::Codes;
use super::error::malformed;
use super::steps::Steps;
use super::tokens::{ExitReason, Workspace};
use super::vector;
use super::window::{FULL, HISTORY, Window};
use crate::runtime::cpu::Kernels;
use crate::wire::Malformed;

thread_local! {
    /// Fresh memory costs more in page faults than inflating into it, so each thread keeps its own.
    static SPARE: Cell<Option<Box<Workspace>>> = const { Cell::new(None) };
}

enum BlockState {
    BetweenBlocks,
    Coded(Box<Codes>),
    Stored { left: usize },
}

/// The result of filling the window once: `bytes[start..end]` is new. Before it stand the last `HISTORY` bytes of
/// the earlier output, if there is any, and after it at least 64 bytes of slack.
pub struct Output<'a> {
    pub bytes: &'a [u8],
    pub start: usize,
    pub end: usize,
}

struct Inflater<'a> {
    kernels: Kernels,
    bits: Bits<'a>,
    /// The bit within a byte at which the stream began. Stored blocks align to that.
    phase: u8,
    workspace: Box<Workspace>,
    end: usize,
    state: BlockState,
    in_last_block: bool,
    stored_blocks: usize,
}

/// Inflates a stream to its end, or until `sink` fails. Returns how many of its blocks were stored (uncompressed)
/// ones.
pub fn inflate(
    kernels: Kernels,
    bits: Bits<'_>,
    sink: &mut dyn FnMut(Output<'_>) -> Result<(), Malformed>,
) -> Result<usize, Malformed> {
    let workspace = SPARE.take().unwrap_or_else(new_workspace);
    let (phase, state) = (bits.phase(), BlockState::BetweenBlocks);
    let mut inflater =
        Inflater { kernels, bits, phase, workspace, end: 0, state, in_last_block: false, stored_blocks: 0 };
    let result = inflater.run(sink);
    SPARE.set(Some(inflater.workspace));
    result.map(|()| inflater.stored_blocks)
}

/// The workspace is a constant, so it is copied straight to the heap. Building it on the stack first would cost
/// each worker half a MiB.
#[cold]
#[inline(never)]
fn new_workspace() -> Box<Workspace> {
    let mut workspace = Box::new(const { Workspace { window: Window::EMPTY, steps: Steps::EMPTY } });
    workspace.window.write_literals();
    workspace
}

impl Inflater<'_> {
    fn run(&mut self, sink: &mut dyn FnMut(Output<'_>) -> Result<(), Malformed>) -> Result<(), Malformed> {
        loop {
            let start = self.end;
            while self.end < FULL && !self.is_done() {
                let step = self.step();
                // Check this first: any other error would then come from the zeros that follow the input.
                if self.bits.overran() {
                    return Err(malformed("is cut short"));
                }
                step?;
            }
            sink(Output { bytes: &self.workspace.window.0, start, end: self.end })?;
            if self.is_done() {
                return Ok(());
            }
            // Moving by whole cache lines keeps rows aligned as they were.
            let kept = HISTORY + self.end % 64;
            self.workspace.window.0.copy_within(self.end - kept..self.end, 0);
            self.end = kept;
        }
    }

    fn is_done(&self) -> bool {
        self.in_last_block && matches!(self.state, BlockState::BetweenBlocks)
    }

    fn step(&mut self) -> Result<(), Malformed> {
        self.state = match std::mem::replace(&mut self.state, BlockState::BetweenBlocks) {
            BlockState::BetweenBlocks => self.open_block()?,
            BlockState::Stored { left } => self.copy_stored(left),
            BlockState::Coded(codes) => {
                match vector::decode(self.kernels, &mut self.bits, &codes, &mut self.workspace, &mut self.end)
                {
                    ExitReason::WindowFull => BlockState::Coded(codes),
                    ExitReason::EndOfBlock => BlockState::BetweenBlocks,
                    ExitReason::UnusedCode => return Err(malformed("holds a code that stands for nothing")),
                    ExitReason::BeforeStart => return Err(malformed("refers to bytes before its start")),
                }
            }
        };
        Ok(())
    }

    fn open_block(&mut self) -> Result<BlockState, Malformed> {
        self.in_last_block = self.bits.take(1) == 1;
        match self.bits.take(2) {
            0 => {
                self.stored_blocks += 1;
                self.bits.skip((8 + self.phase - self.bits.phase()) % 8);
                let length = self.bits.take(16);
                if self.bits.take(16) != length ^ 0xffff {
                    return Err(malformed("has a stored block with two different lengths"));
                }
                Ok(BlockState::Stored { left: length })
            }
            1 => Codes::fixed().map(|codes| self.open_coded(codes)),
            2 => Codes::read(&mut self.bits).map(|codes| self.open_coded(codes)),
            _ => Err(malformed("has a block of an unknown type")),
        }
    }

    fn open_coded(&mut self, codes: Codes) -> BlockState {
        self.workspace.steps.set(&codes);
        BlockState::Coded(Box::new(codes))
    }

    /// SAP writes no stored blocks, so they need not be fast.
    fn copy_stored(&mut self, left: usize) -> BlockState {
        let count = left.min(FULL - self.end);
        self.workspace.window.0[self.end..][..count].fill_with(|| self.bits.take(8) as u8);
        self.end += count;
        if count == left { BlockState::BetweenBlocks } else { BlockState::Stored { left: left - count } }
    }
}
