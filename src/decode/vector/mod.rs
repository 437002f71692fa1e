//! Calls the AVX2 kernels, if the processor has them.
//!
//! A kernel decodes the ordinary values at the front of its input, stops at the first unusual one, and returns how
//! many it took. The scalar code decodes the rest, and defines the correct result. Without AVX2 each function here
//! returns 0.

#![allow(unsafe_code)]
#![cfg_attr(not(target_arch = "x86_64"), allow(unused_variables, clippy::ptr_arg))]

use super::buffers::VariableBuffer;
use super::cells::{Cells, STRIP};
use crate::runtime::cpu::Kernels;

#[cfg(target_arch = "x86_64")]
mod avx2;

macro_rules! dispatch {
    ($kernels:expr, $kernel:ident($($argument:expr),*)) => {
        match $kernels {
            Kernels::Scalar => 0,
            // SAFETY: an `Avx2` exists only on a processor with the features that the kernels enable.
            #[cfg(target_arch = "x86_64")]
            Kernels::Avx2(_) => unsafe { avx2::$kernel($($argument),*) },
        }
    };
}

/// Appends cells of ASCII, without their trailing blanks. Returns how many.
#[inline]
pub fn ascii(kernels: Kernels, cells: &Cells<'_>, out: &mut VariableBuffer) -> usize {
    dispatch!(kernels, ascii(cells, out))
}

/// Parses cells of digits, with a point before the last `decimals` of them and perhaps a trailing minus, into
/// their unscaled values. Returns how many.
#[inline]
pub fn numbers(kernels: Kernels, cells: &Cells<'_>, decimals: u8, values: &mut [i128; STRIP]) -> usize {
    dispatch!(kernels, numbers(cells, decimals, values))
}

/// Appends the bytes that upper-case hex digits stand for. Returns how many digits it took, an even number.
#[inline]
pub fn hex(kernels: Kernels, digits: &[u8], out: &mut Vec<u8>) -> usize {
    dispatch!(kernels, hex(digits, out))
}
