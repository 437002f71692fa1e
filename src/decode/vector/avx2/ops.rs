//! The small vector operations that the kernels share.

use std::arch::x86_64::*;

/// The first 16 code units as bytes. Those beyond ASCII become 0x80.
#[inline]
#[target_feature(enable = "avx2")]
pub fn narrow_16(units: &[u8]) -> __m128i {
    let units = _mm256_min_epu16(load(units), _mm256_set1_epi16(0x80));
    _mm_packus_epi16(_mm256_castsi256_si128(units), _mm256_extracti128_si256::<1>(units))
}

/// As [`narrow_16`], for 32 code units.
#[inline]
#[target_feature(enable = "avx2")]
pub fn narrow_32(units: &[u8]) -> __m256i {
    let clamped = |half| _mm256_min_epu16(load(half), _mm256_set1_epi16(0x80));
    _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_packus_epi16(clamped(units), clamped(&units[32..])))
}

#[inline]
#[target_feature(enable = "avx2")]
pub fn load(bytes: &[u8]) -> __m256i {
    // SAFETY: the slice has 32 bytes.
    unsafe { _mm256_loadu_si256(bytes[..32].as_ptr().cast()) }
}

#[inline]
#[target_feature(enable = "avx2")]
pub fn load_16(bytes: &[u8]) -> __m128i {
    // SAFETY: the slice has 16 bytes.
    unsafe { _mm_loadu_si128(bytes[..16].as_ptr().cast()) }
}

#[inline]
#[target_feature(enable = "avx2")]
pub fn splat(byte: u8) -> __m256i {
    _mm256_set1_epi8(byte as i8)
}

#[inline]
#[target_feature(enable = "avx2")]
pub fn mask(bytes: __m256i) -> u32 {
    _mm256_movemask_epi8(bytes) as u32
}

#[inline]
#[target_feature(enable = "avx2")]
pub fn equal(bytes: __m256i, byte: u8) -> u32 {
    mask(_mm256_cmpeq_epi8(bytes, splat(byte)))
}

/// A bit for each byte that lies in `first..first + count`.
#[inline]
#[target_feature(enable = "avx2")]
pub fn between(bytes: __m256i, first: u8, count: u8) -> u32 {
    !mask(_mm256_adds_epu8(_mm256_sub_epi8(bytes, splat(first)), splat(0x80 - count)))
}
