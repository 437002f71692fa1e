//! Hex digits to bytes.

use std::arch::x86_64::*;

use super::ops::{between, load, splat};

#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
pub fn hex(digits: &[u8], out: &mut Vec<u8>) -> usize {
    out.reserve(digits.len() / 2);
    let mut taken = 0;
    for (chunk, room) in
        digits.as_chunks::<32>().0.iter().zip(out.spare_capacity_mut().as_chunks_mut::<16>().0)
    {
        let chunk = load(chunk);
        if between(chunk, b'0', 10) | between(chunk, b'A', 6) != !0 {
            break;
        }
        let gap = _mm256_and_si256(_mm256_cmpgt_epi8(chunk, splat(b'9')), splat(b'A' - b'9' - 1));
        let nibbles = _mm256_sub_epi8(_mm256_sub_epi8(chunk, splat(b'0')), gap);
        let words = _mm256_maddubs_epi16(nibbles, _mm256_set1_epi16(1 << 8 | 16));
        let bytes = _mm_packus_epi16(_mm256_castsi256_si128(words), _mm256_extracti128_si256::<1>(words));
        // SAFETY: `room` has 16 bytes.
        unsafe { _mm_storeu_si128(room.as_mut_ptr().cast(), bytes) };
        taken += 32;
    }
    // SAFETY: the loop wrote a byte for every two digits taken.
    unsafe { out.set_len(out.len() + taken / 2) };
    taken
}
