//! Parses cells of packed numbers and integers into their unscaled values: `12.50-` gives -1250.
//!
//! A "place" is the position of a character in its cell. Each mask has one bit for each place.

use std::arch::x86_64::*;
use std::hint::select_unpredictable;

use super::ops::{between, equal, load, mask, narrow_32, splat};
use crate::decode::cells::{Cells, STRIP};

/// The numbers 0 to 31.
const PLACES: [u8; 32] = *b"\0\x01\x02\x03\x04\x05\x06\x07\x08\x09\x0a\x0b\x0c\x0d\x0e\x0f\
                            \x10\x11\x12\x13\x14\x15\x16\x17\x18\x19\x1a\x1b\x1c\x1d\x1e\x1f";

#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
pub fn numbers(cells: &Cells<'_>, decimals: u8, values: &mut [i128; STRIP]) -> usize {
    let (length, point_and_fraction) = (cells.length() as u32, u32::from(decimals) + u32::from(decimals > 0));
    if cells.length() > 32 || length < point_and_fraction + 2 {
        return 0;
    }
    let inside = _bzhi_u32(!0, length);
    // Where each of 32 right-aligned digits stands, counted from the end of the last one.
    let before_point = _mm256_cmpgt_epi8(splat(if decimals > 0 { 32 - decimals } else { 0 }), load(&PLACES));
    let places = _mm256_add_epi8(_mm256_sub_epi8(load(&PLACES), splat(32)), before_point);

    // The usual cell is right-aligned with a place for the sign, so that nothing has to be searched for.
    let (sign, units) = (1 << (length - 1), 1 << (length - 2 - point_and_fraction));
    let point = if decimals > 0 { units << 1 } else { 0 };
    let at_point = _mm256_cmpeq_epi8(load(&PLACES), splat(u32::trailing_zeros(point) as u8));
    let without_digits = _mm256_blendv_epi8(splat(b' '), splat(b'.'), at_point);
    let usual_places = _mm256_add_epi8(places, splat(length as u8 - 1));

    let mut taken = 0;
    for (cell, value) in cells.stretched(32).zip(values) {
        let bytes = narrow_32(cell);
        let (others, minus) = (!between(bytes, b'0', 10) & inside, equal(bytes, b'-') & sign);
        let unexpected = others & !(mask(_mm256_cmpeq_epi8(bytes, without_digits)) | minus);
        let blanks = others ^ (point | sign);
        let (is_negative, magnitude) = if unexpected | blanks & (blanks.wrapping_add(1) | !(units - 1)) == 0 {
            (minus != 0, value_of(bytes, usual_places))
        } else {
            let Some((is_negative, end)) = locate(bytes, inside, decimals) else { break };
            (is_negative, value_of(bytes, _mm256_add_epi8(places, splat(end))))
        };
        *value = select_unpredictable(is_negative, -magnitude, magnitude);
        taken += 1;
    }
    taken
}

/// The slow path, for a cell that is blank or not right-aligned. Returns whether a minus follows the number, and
/// the place after its last digit. `None` if the cell holds no number.
#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
fn locate(bytes: __m256i, inside: u32, decimals: u8) -> Option<(bool, u8)> {
    let filled = !equal(bytes, b' ') & inside;
    let Some(last) = filled.checked_ilog2() else { return Some((false, 0)) };
    let is_negative = equal(bytes, b'-') >> last & 1 != 0;
    let end = last + u32::from(!is_negative);
    let span = _bzhi_u32(filled | filled.wrapping_neg(), end);
    let point = if decimals > 0 { (1u64 << end >> 1 >> decimals) as u32 & equal(bytes, b'.') } else { 0 };
    let is_number = span != 0 && between(bytes, b'0', 10) & span | point == span;
    (is_number && (point != 0 || decimals == 0)).then_some((is_negative, end as u8))
}

/// The number whose digits stand at these places. Blanks and negative places count as zeros.
#[inline]
#[target_feature(enable = "avx2")]
fn value_of(bytes: __m256i, places: __m256i) -> i128 {
    // A shuffle reaches only 16 bytes, and gives a zero for an index with its top bit set.
    let digits = _mm256_subs_epu8(bytes, splat(b'0'));
    let (low, high) = (_mm256_permute4x64_epi64::<0x44>(digits), _mm256_permute4x64_epi64::<0xee>(digits));
    let from_low = _mm256_shuffle_epi8(low, _mm256_adds_epu8(places, splat(0x70)));
    let from_high = _mm256_shuffle_epi8(high, _mm256_sub_epi8(places, splat(16)));

    let twos = _mm256_maddubs_epi16(_mm256_or_si256(from_low, from_high), _mm256_set1_epi16(1 << 8 | 10));
    let fours = _mm256_madd_epi16(twos, _mm256_set1_epi32(1 << 16 | 100));
    let eights = _mm256_madd_epi16(_mm256_packus_epi32(fours, fours), _mm256_set1_epi32(1 << 16 | 10_000));
    let upper_eights = _mm256_mul_epu32(eights, _mm256_set1_epi64x(100_000_000));
    let sixteens = _mm256_add_epi64(upper_eights, _mm256_srli_epi64::<32>(eights));
    let (high, low) =
        (_mm256_extract_epi64::<0>(sixteens) as u64, _mm256_extract_epi64::<2>(sixteens) as u64);
    i128::from(high) * 10i128.pow(16) + i128::from(low)
}
