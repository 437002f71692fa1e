//! Chooses the build of the hot loop for this processor. Both builds come from the same safe code.

#![allow(unsafe_code)]

use super::bits::Bits;
use super::codes::Codes;
use super::tokens::{self, ExitReason, Workspace};
use crate::runtime::cpu::Kernels;

pub fn decode(
    kernels: Kernels,
    bits: &mut Bits<'_>,
    codes: &Codes,
    workspace: &mut Workspace,
    end: &mut usize,
) -> ExitReason {
    match kernels {
        Kernels::Scalar => tokens::decode(bits, codes, workspace, end),
        // SAFETY: an `Avx2` exists only on a processor with these features.
        #[cfg(target_arch = "x86_64")]
        Kernels::Avx2(_) => unsafe { decode_avx2(bits, codes, workspace, end) },
    }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
fn decode_avx2(bits: &mut Bits<'_>, codes: &Codes, workspace: &mut Workspace, end: &mut usize) -> ExitReason {
    tokens::decode(bits, codes, workspace, end)
}
