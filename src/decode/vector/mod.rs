//! The AVX2 kernels. Each takes the ordinary values at the front of its input and says how far it came. The rest
//! is left to the scalar code, which defines the results; without AVX2 that is everything.

#![allow(unsafe_code)]
#![cfg_attr(not(target_arch = "x86_64"), allow(unused_variables, clippy::ptr_arg))]

use super::buffers::Varying;
use super::cells::Cells;
use crate::cpu::Kernels;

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
pub fn ascii(kernels: Kernels, cells: Cells<'_>, out: &mut Varying) -> usize {
    dispatch!(kernels, ascii(cells, out))
}

/// Parses cells of digits with a point before the last `decimals` of them and perhaps a trailing minus, for as
/// long as `accept` takes the unscaled value. Returns how many.
#[inline]
pub fn numbers(kernels: Kernels, cells: Cells<'_>, decimals: u8, accept: impl FnMut(i128) -> bool) -> usize {
    dispatch!(kernels, numbers(cells, decimals, accept))
}

/// Appends the bytes that upper-case hex digits stand for. Returns how many digits it took, an even number.
#[inline]
pub fn hex(kernels: Kernels, digits: &[u8], out: &mut Vec<u8>) -> usize {
    dispatch!(kernels, hex(digits, out))
}
