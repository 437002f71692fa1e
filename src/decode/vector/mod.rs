//! The AVX2 kernels. Each takes the ordinary values at the front of its input and says how far it came. The rest
//! is left to the scalar code, which defines the results; without AVX2 that is everything.

#![allow(unsafe_code)]
#![cfg_attr(not(target_arch = "x86_64"), allow(unused_variables, clippy::ptr_arg))]

use arrow_array::GenericByteArray;
use arrow_array::types::ByteArrayType;
use arrow_buffer::{Buffer, NullBuffer, OffsetBuffer, ScalarBuffer};
use arrow_schema::ArrowError;

use super::buffers::Varying;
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
pub fn ascii(kernels: Kernels, cells: &Cells<'_>, out: &mut Varying) -> usize {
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

/// An array of strings or bytes. Arrow checks those value by value, which costs a third as much as decoding them.
/// The usual array is shown to be sound by loops that the compiler vectorises.
pub fn byte_array<T: ByteArrayType<Offset = i32>>(
    offsets: ScalarBuffer<i32>,
    bytes: Buffer,
    nulls: Option<NullBuffer>,
) -> Result<GenericByteArray<T>, ArrowError> {
    let is_sound = offsets.first() == Some(&0)
        && offsets.iter().zip(&offsets[1..]).fold(true, |rising, (start, end)| rising & (start <= end))
        && offsets[offsets.len() - 1] as usize <= bytes.len()
        && nulls.as_ref().is_none_or(|nulls| nulls.len() == offsets.len() - 1)
        && (T::DATA_TYPE == arrow_schema::DataType::Binary || bytes.is_ascii());
    if !is_sound {
        return GenericByteArray::try_new(OffsetBuffer::new(offsets), bytes, nulls);
    }
    // SAFETY: the offsets rise from 0 and stay within the bytes, the nulls match them, and in ASCII every offset is
    // the boundary of a character.
    Ok(unsafe { GenericByteArray::new_unchecked(OffsetBuffer::new_unchecked(offsets), bytes, nulls) })
}
