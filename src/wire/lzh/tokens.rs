//! The hot loop: the literals and matches of one block, from the bits into the window.

use super::bits::Bits;
use super::codes::{Codes, Entry};
use super::window::{FULL, Window};

pub enum Stop {
    WindowFull,
    EndOfBlock,
    UnusedCode,
    BeforeStart,
}

/// Decodes from position `end` of the window on, and moves `end` along.
#[inline(always)]
pub fn decode(stream: &mut Bits<'_>, codes: &Codes, window: &mut Window, end: &mut usize) -> Stop {
    // Copies, so that they live in registers.
    let (mut bits, mut at) = (*stream, *end);
    let stop = loop {
        if at >= FULL {
            break Stop::WindowFull;
        }
        // Enough for the longest match: 15 + 5 bits of length, and 15 + 13 of distance.
        bits.refill();
        let mut entry = codes.literals_and_lengths.first(bits.peek());
        if entry.is(Entry::LONG) {
            entry = codes.literals_and_lengths.second(entry, bits.peek());
        }
        let length = entry.value(bits.peek());
        bits.consume(entry.size());
        if entry.is(Entry::LITERAL) {
            window.put(at, entry.base() as u8);
            at += 1;
            continue;
        }
        if entry.is(Entry::END | Entry::UNUSED) {
            break if entry.is(Entry::END) { Stop::EndOfBlock } else { Stop::UnusedCode };
        }

        let mut entry = codes.distances.first(bits.peek());
        if entry.is(Entry::LONG) {
            entry = codes.distances.second(entry, bits.peek());
        }
        if entry.is(Entry::UNUSED) {
            break Stop::UnusedCode;
        }
        let distance = entry.value(bits.peek());
        bits.consume(entry.size());
        if distance > at {
            break Stop::BeforeStart;
        }
        window.repeat(at, distance, length);
        at += length;
    };
    (*stream, *end) = (bits, at);
    stop
}
