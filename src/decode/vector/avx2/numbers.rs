//! Parses packed numbers and integers into their unscaled values: `12.50-` gives -1250.
//!
//! First each value of either route is copied right-aligned into 16 bytes, its *text*. Then four texts are parsed at a
//! time, with no branch. A text's characters are XORed with a blank, so that the zeros of a shuffle are blanks. A
//! *place* is a position in a text.

use std::arch::x86_64::*;
use std::ops::RangeInclusive;

use super::ops::{load_16, narrow_16, splat};
use crate::decode::strip::{Cells, Parts, RowMask, STRIP, Strip};
use crate::decode::vector::stretch;

type Texts = [__m128i; STRIP];

/// In a shuffle, this index gives a zero.
const X: u8 = 0x80;
/// The 16 indexes from position `n` on align a value of `n` characters to the right.
const ALIGN: [u8; 32] =
    [X, X, X, X, X, X, X, X, X, X, X, X, X, X, X, X, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
/// The places of the digits in `123.456.789.012`.
const GROUPED_DIGITS: [u8; 16] = [X, X, X, X, 1, 2, 3, 5, 6, 7, 9, 10, 11, 13, 14, 15];
const SEPARATORS: [u8; 16] = [X, 0, 0, 0, X, 0, 0, 0, X, 0, 0, 0, X, 0, 0, 0];
const LAST_SEPARATOR: u8 = 12;
const LAST: u8 = 15;

#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
pub fn numbers(
    strip: &Strip<'_>,
    decimals: u8,
    range: RangeInclusive<i64>,
    values: &mut [i64; STRIP],
) -> RowMask {
    let texts = match strip {
        _ if decimals >= LAST => return 0,
        Strip::Cells(cells) => of_cells(cells),
        Strip::Parts(parts) => of_parts(parts),
    };
    let taken = parse(&texts, plain(decimals), &range, values);
    if matches!(strip, Strip::Cells(_)) || taken.trailing_ones() as usize >= strip.rows() {
        return taken;
    }
    // ET_DATA writes integers in the user's format, and the early generation its packed numbers too.
    taken | parse(&texts, |text| grouped(text), &range, values)
}

/// For values of 17 to 32 characters, such as time stamps. Their last 16 characters are parsed as a text of their own,
/// the *tail*, and those before as a whole number, the *head*.
#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
pub fn long_numbers(strip: &Strip<'_>, decimals: u8, values: &mut [i128; STRIP]) -> RowMask {
    let (mut heads, mut tails) = ([_mm_setzero_si128(); STRIP], [_mm_setzero_si128(); STRIP]);
    let blanks = _mm_set1_epi8(b' ' as i8);
    let mut put = |row: usize, length: usize, first, last| {
        heads[row] = _mm_shuffle_epi8(_mm_xor_si128(first, blanks), load_16(&ALIGN[length - 16..]));
        tails[row] = _mm_xor_si128(last, blanks);
    };
    match strip {
        _ if decimals >= LAST => return 0,
        Strip::Cells(cells @ Cells { length: length @ 17..=32, .. }) => {
            for (row, cell) in stretch::cells(cells, 2 * length).enumerate() {
                put(row, *length, narrow_16(cell), narrow_16(&cell[2 * length - 32..]));
            }
        }
        Strip::Cells(_) => return 0,
        Strip::Parts(parts) => {
            for (row, part) in stretch::parts::<32>(parts).enumerate() {
                if let Some((part, length @ 17..=32)) = part {
                    put(row, length, load_16(part), load_16(&part[length - 16..]));
                }
            }
        }
    }
    let (mut high, mut low, any) = ([0; STRIP], [0; STRIP], i64::MIN..=i64::MAX);
    let mut taken = parse(&heads, plain(0), &any, &mut high) & parse(&tails, plain(decimals), &any, &mut low);
    let is_digit = |character: i32| (character as u8 ^ b' ').is_ascii_digit();
    for (row, value) in values.iter_mut().enumerate() {
        let (before, after) = (_mm_extract_epi8::<15>(heads[row]), _mm_extract_epi8::<0>(tails[row]));
        taken &= !(RowMask::from(!is_digit(before) || !is_digit(after)) << row);
        let last = _mm_extract_epi8::<15>(tails[row]);
        let scale = 10i64.pow(14) * if is_digit(last) { 10 } else { 1 } * if decimals == 0 { 10 } else { 1 };
        let signed = if last as u8 ^ b' ' == b'-' { -scale } else { scale };
        *value = i128::from(high[row]) * i128::from(signed) + i128::from(low[row]);
    }
    taken
}

/// A cell that is too long stays blank, and so is not taken.
#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
fn of_cells(cells: &Cells<'_>) -> Texts {
    let mut texts = [_mm_setzero_si128(); STRIP];
    let narrowed = |units| _mm_xor_si128(narrow_16(units), _mm_set1_epi8(b' ' as i8));
    match cells.length {
        length @ ..=16 => {
            let align = load_16(&ALIGN[length..]);
            for (text, cell) in texts.iter_mut().zip(stretch::cells(cells, 32)) {
                *text = _mm_shuffle_epi8(narrowed(cell), align);
            }
        }
        length @ 17..=32 => {
            let align = load_16(&ALIGN[length - 16..]);
            for (text, cell) in texts.iter_mut().zip(stretch::cells(cells, 2 * length)) {
                let head = _mm_shuffle_epi8(narrowed(cell), align);
                if _mm_testz_si128(head, head) != 0 {
                    *text = narrowed(&cell[2 * length - 32..]);
                }
            }
        }
        _ => {}
    }
    texts
}

#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
fn of_parts(parts: &Parts<'_>) -> Texts {
    let mut texts = [_mm_setzero_si128(); STRIP];
    for (text, part) in texts.iter_mut().zip(stretch::parts::<16>(parts)) {
        let Some((part, length)) = part else { break };
        let align = load_16(&ALIGN[if length <= 16 { length } else { 0 }..]);
        *text = _mm_shuffle_epi8(_mm_xor_si128(load_16(part), _mm_set1_epi8(b' ' as i8)), align);
    }
    texts
}

/// What a notation makes of two texts without their signs.
struct Digits {
    /// Their values, 0 to 9, right-aligned.
    digits: __m256i,
    /// Has the highest bit of a byte set at each place that breaks the notation.
    faults: __m256i,
}

/// Writes the values of the texts that are in this notation and in `range`, and returns their rows.
#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
fn parse(
    texts: &Texts,
    notation: impl Fn(__m256i) -> Digits,
    range: &RangeInclusive<i64>,
    values: &mut [i64; STRIP],
) -> RowMask {
    let (least, most) = (_mm256_set1_epi64x(*range.start()), _mm256_set1_epi64x(*range.end()));
    let mut taken = 0;
    for (index, ([a, b, c, d], values)) in
        texts.as_chunks::<4>().0.iter().zip(values.as_chunks_mut::<4>().0).enumerate()
    {
        let half = |text| {
            let sign = _mm256_shuffle_epi8(text, splat(LAST));
            let minus = is(sign, b'-');
            // Adding -1 to each index moves the text by one place, and drops its sign.
            let shift = _mm256_add_epi8(places(), _mm256_or_si256(minus, is(sign, b' ')));
            let Digits { digits, faults } = notation(_mm256_shuffle_epi8(text, shift));
            let twos = _mm256_maddubs_epi16(digits, _mm256_set1_epi16(1 << 8 | 10));
            (_mm256_madd_epi16(twos, _mm256_set1_epi32(1 << 16 | 100)), minus, faults)
        };
        let ((even, even_minus, even_faults), (odd, odd_minus, odd_faults)) =
            (half(_mm256_set_m128i(*c, *a)), half(_mm256_set_m128i(*d, *b)));
        let eights = _mm256_madd_epi16(_mm256_packus_epi32(even, odd), _mm256_set1_epi32(1 << 16 | 10_000));
        let upper = _mm256_mul_epu32(eights, _mm256_set1_epi64x(100_000_000));
        let magnitude = _mm256_add_epi64(upper, _mm256_srli_epi64::<32>(eights));
        let minus = _mm256_unpacklo_epi64(even_minus, odd_minus);
        let value = _mm256_sub_epi64(_mm256_xor_si256(magnitude, minus), minus);

        let faults = _mm256_or_si256(
            _mm256_unpacklo_epi64(even_faults, odd_faults),
            _mm256_unpackhi_epi64(even_faults, odd_faults),
        );
        let outside = _mm256_or_si256(_mm256_cmpgt_epi64(least, value), _mm256_cmpgt_epi64(value, most));
        let faults = _mm256_and_si256(_mm256_or_si256(faults, outside), splat(0x80));
        let is_taken = _mm256_cmpeq_epi64(faults, _mm256_setzero_si256());
        let to = values.as_mut_ptr().cast();
        // SAFETY: `values` has four 64-bit integers.
        unsafe { _mm256_storeu_si256(to, _mm256_blendv_epi8(_mm256_loadu_si256(to), value, is_taken)) };
        taken |= (_mm256_movemask_pd(_mm256_castsi256_pd(is_taken)) as RowMask) << (4 * index);
    }
    taken
}

/// Blanks, at least one digit, and a point before the last `decimals` digits.
#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
fn plain(decimals: u8) -> impl Fn(__m256i) -> Digits {
    let point = if decimals > 0 { LAST - decimals } else { X };
    let units = if decimals > 0 { point - 1 } else { LAST };
    let (at_point, before_units) =
        (_mm256_cmpeq_epi8(places(), splat(point)), _mm256_cmpgt_epi8(splat(units), places()));
    let without_point = _mm256_add_epi8(places(), _mm256_cmpgt_epi8(splat(point + 1), places()));
    move |text| {
        let is_leading_blank =
            _mm256_andnot_si256(follows_character(text), _mm256_and_si256(is(text, b' '), before_units));
        let others = _mm256_andnot_si256(is_leading_blank, non_digits(text));
        let faults = _mm256_blendv_epi8(others, not(is(text, b'.')), at_point);
        Digits { digits: _mm256_shuffle_epi8(digit_values(text), without_point), faults }
    }
}

/// Blanks, and then groups of three digits with a point or a comma between them, as in `1.234.567`.
#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
fn grouped(text: __m256i) -> Digits {
    let both_halves = |table: &[u8; 16]| _mm256_broadcastsi128_si256(load_16(table));
    let (follows, is_last) = (follows_character(text), _mm256_cmpeq_epi8(places(), splat(LAST)));
    let mark = _mm256_shuffle_epi8(text, splat(LAST_SEPARATOR));
    let is_mark =
        _mm256_and_si256(_mm256_cmpeq_epi8(text, mark), _mm256_or_si256(is(text, b'.'), is(text, b',')));
    let may_be_zero = _mm256_or_si256(follows, is_last);
    let bad_digits = _mm256_or_si256(non_digits(text), _mm256_andnot_si256(may_be_zero, is(text, b'0')));
    let faults =
        _mm256_blendv_epi8(bad_digits, not(_mm256_and_si256(is_mark, follows)), both_halves(&SEPARATORS));
    let is_leading_blank = _mm256_andnot_si256(may_be_zero, is(text, b' '));
    Digits {
        digits: _mm256_shuffle_epi8(digit_values(text), both_halves(&GROUPED_DIGITS)),
        faults: _mm256_andnot_si256(is_leading_blank, faults),
    }
}

/// 0 to 15, for each of two texts.
#[inline]
#[target_feature(enable = "avx2")]
fn places() -> __m256i {
    _mm256_broadcastsi128_si256(load_16(&ALIGN[16..]))
}

#[inline]
#[target_feature(enable = "avx2")]
fn is(text: __m256i, character: u8) -> __m256i {
    _mm256_cmpeq_epi8(text, splat(character ^ b' '))
}

#[inline]
#[target_feature(enable = "avx2")]
fn not(bytes: __m256i) -> __m256i {
    _mm256_xor_si256(bytes, splat(0xff))
}

/// The places that follow anything but a blank.
#[inline]
#[target_feature(enable = "avx2")]
fn follows_character(text: __m256i) -> __m256i {
    not(is(_mm256_bslli_epi128::<1>(text), b' '))
}

/// Sets the highest bit at each place that has no digit.
#[inline]
#[target_feature(enable = "avx2")]
fn non_digits(text: __m256i) -> __m256i {
    _mm256_adds_epu8(_mm256_sub_epi8(text, splat(b'0' ^ b' ')), splat(0x80 - 10))
}

/// A blank counts as zero.
#[inline]
#[target_feature(enable = "avx2")]
fn digit_values(text: __m256i) -> __m256i {
    _mm256_subs_epu8(text, splat(b'0' ^ b' '))
}
