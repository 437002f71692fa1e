//! Calls the vector kernels that this processor can run.
//!
//! A kernel decodes the ordinary values of a strip, and says which it took. The scalar code in `types` decodes the
//! others, and defines the correct result. Without AVX2 only dates and times have a kernel.

#![allow(unsafe_code)]
#![cfg_attr(not(target_arch = "x86_64"), allow(unused_variables, clippy::ptr_arg))]

use std::ops::{Range, RangeInclusive};

use super::buffers::VariableBuffer;
use super::strip::{RowMask, STRIP, Strip};
use crate::runtime::cpu::Kernels;
use calendar::Found;

#[cfg(target_arch = "x86_64")]
mod avx2;
mod calendar;
mod stretch;

/// How many entries after its results [`delimiters`] may overwrite.
pub const DELIMITER_SLACK: usize = 64;

macro_rules! dispatch {
    ($kernels:expr, $kernel:ident($($argument:expr),*), $otherwise:expr) => {
        match $kernels {
            Kernels::Scalar => $otherwise,
            // SAFETY: an `Avx2` exists only on a processor with the features that the kernels enable.
            #[cfg(target_arch = "x86_64")]
            Kernels::Avx2(_) => unsafe { avx2::$kernel($($argument),*) },
        }
    };
}

/// Appends the leading values that are ASCII, without the padding of their cells. Returns how many. `length` is the
/// field's.
#[inline]
pub fn ascii(kernels: Kernels, strip: &Strip<'_>, length: usize, out: &mut VariableBuffer) -> usize {
    dispatch!(kernels, ascii(strip, length, out), 0)
}

/// Parses numbers of up to 16 characters that lie in `range` into their unscaled values. Returns their rows.
#[inline]
pub fn numbers(
    kernels: Kernels,
    strip: &Strip<'_>,
    decimals: u8,
    range: RangeInclusive<i64>,
    values: &mut [i64; STRIP],
) -> RowMask {
    dispatch!(kernels, numbers(strip, decimals, range, values), 0)
}

/// As [`numbers`], for 17 to 32 characters and any range.
#[inline]
pub fn long_numbers(
    kernels: Kernels,
    strip: &Strip<'_>,
    decimals: u8,
    values: &mut [i128; STRIP],
) -> RowMask {
    dispatch!(kernels, long_numbers(strip, decimals, values), 0)
}

#[inline]
pub fn dates(kernels: Kernels, strip: &Strip<'_>, days: &mut [i32; STRIP]) -> Found {
    dispatch!(kernels, dates(strip, days), calendar::dates(strip, days))
}

#[inline]
pub fn times(kernels: Kernels, strip: &Strip<'_>, microseconds: &mut [i64; STRIP]) -> Found {
    dispatch!(kernels, times(strip, microseconds), calendar::times(strip, microseconds))
}

/// Appends the bytes that upper-case hex digits stand for. Returns how many digits it took, an even number.
#[inline]
pub fn hex(kernels: Kernels, digits: &[u8], out: &mut Vec<u8>) -> usize {
    dispatch!(kernels, hex(digits, out), 0)
}

/// Writes the position after each `delimiter` in a line of `bytes` to `starts`, and returns how many there are.
/// `None` if it has not searched the whole line.
#[inline]
pub fn delimiters(
    kernels: Kernels,
    bytes: &[u8],
    line: Range<usize>,
    delimiter: u8,
    starts: &mut [usize],
) -> Option<usize> {
    dispatch!(kernels, delimiters(bytes, line, delimiter, starts), None)
}
