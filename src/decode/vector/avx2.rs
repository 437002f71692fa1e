//! The kernels themselves. They read through slices only; the raw writes go to reserved room in a vector.

use std::arch::x86_64::*;

use crate::decode::buffers::Varying;
use crate::decode::cells::Cells;

#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
pub fn ascii(cells: Cells<'_>, out: &mut Varying) -> usize {
    let length = cells.length();
    if length <= 16 {
        let inside = (1 << length) - 1;
        return append(cells.stretched(16), out, 16, |cell, store| {
            let bytes = narrow_16(cell);
            store(0, _mm256_castsi128_si256(bytes));
            let filled = !_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(b' ' as i8))) & inside;
            (_mm_movemask_epi8(bytes) & inside == 0).then_some(32 - filled.leading_zeros() as usize)
        });
    }
    let units = length.next_multiple_of(32);
    append(cells.stretched(units), out, units, |cell, store| {
        let (mut end, mut beyond_ascii) = (0, 0);
        for (at, chunk) in (0..).step_by(32).zip(cell.as_chunks::<64>().0) {
            let inside = _bzhi_u32(!0, (length - at).min(32) as u32);
            let bytes = narrow_32(chunk);
            store(at, bytes);
            beyond_ascii |= mask(bytes) & inside;
            let filled = !equal(bytes, b' ') & inside;
            end =
                std::hint::select_unpredictable(filled == 0, end, at + 32 - filled.leading_zeros() as usize);
        }
        (beyond_ascii == 0).then_some(end)
    })
}

/// Appends a value for each cell until `convert` declines. It stores whole vectors from the value's start on,
/// at positions below `units`, and returns how many of those bytes count.
#[inline]
#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
fn append<'a>(
    cells: impl ExactSizeIterator<Item = &'a [u8]>,
    out: &mut Varying,
    units: usize,
    convert: impl Fn(&[u8], &mut dyn FnMut(usize, __m256i)) -> Option<usize>,
) -> usize {
    out.bytes.reserve(cells.len() * units + 32);
    out.offsets.reserve(cells.len());
    let (bytes, mut end, mut taken) = (out.bytes.as_mut_ptr(), out.bytes.len(), 0);
    for (cell, offset) in cells.zip(out.offsets.spare_capacity_mut()) {
        // SAFETY: `end` grows by at most `units` a cell and `at` is below `units`, so this is reserved room.
        let mut store =
            |at: usize, vector| unsafe { _mm256_storeu_si256(bytes.add(end + at).cast(), vector) };
        let Some(length) = convert(cell, &mut store) else { break };
        end += length;
        offset.write(end as i32);
        taken += 1;
    }
    // SAFETY: the loop wrote every byte up to `end`, and `taken` offsets.
    unsafe {
        out.bytes.set_len(end);
        out.offsets.set_len(out.offsets.len() + taken);
    }
    taken
}

#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
pub fn numbers(cells: Cells<'_>, decimals: u8, mut accept: impl FnMut(i128) -> bool) -> usize {
    if cells.length() > 32 {
        return 0;
    }
    let inside = _bzhi_u32(!0, cells.length() as u32);
    // Where each of 32 right-aligned digits stands, counted from the end of the last one.
    let place =
        |digit: usize| digit as i8 - 32 - i8::from(decimals > 0 && digit + usize::from(decimals) < 32);
    let places = load(&std::array::from_fn::<u8, 32, _>(|digit| place(digit) as u8));

    let mut taken = 0;
    for cell in cells.stretched(32) {
        let bytes = narrow_32(cell);
        let filled = !equal(bytes, b' ') & inside;
        let last = 1u64 << (32 - filled.leading_zeros()) >> 1;
        let is_negative = u64::from(equal(bytes, b'-')) & last != 0;
        let end = 32 - filled.leading_zeros() - u32::from(is_negative);
        let span = _bzhi_u32(filled | filled.wrapping_neg(), end);
        let point = if decimals > 0 { (1u64 << end >> 1 >> decimals) as u32 & equal(bytes, b'.') } else { 0 };
        let is_number = (between(bytes, b'0', 10) & span | point == span) & (span != 0);
        if !(is_number & ((point != 0) | (decimals == 0)) | (filled == 0)) {
            break;
        }

        // Blanks become zeros, and so do the places before the cell's start, which are negative.
        let digits = _mm256_subs_epu8(bytes, splat(b'0'));
        let from = _mm256_add_epi8(places, splat(end as u8));
        let from_low = _mm256_shuffle_epi8(
            _mm256_permute4x64_epi64::<0x44>(digits),
            _mm256_adds_epu8(from, splat(0x70)),
        );
        let from_high =
            _mm256_shuffle_epi8(_mm256_permute4x64_epi64::<0xee>(digits), _mm256_sub_epi8(from, splat(16)));
        let value = value_of_digits(_mm256_or_si256(from_low, from_high));
        if !accept(std::hint::select_unpredictable(is_negative, -value, value)) {
            break;
        }
        taken += 1;
    }
    taken
}

#[inline]
#[target_feature(enable = "avx2")]
fn value_of_digits(digits: __m256i) -> i128 {
    let twos = _mm256_maddubs_epi16(digits, _mm256_set1_epi16(1 << 8 | 10));
    let fours = _mm256_madd_epi16(twos, _mm256_set1_epi32(1 << 16 | 100));
    let eights = _mm256_madd_epi16(_mm256_packus_epi32(fours, fours), _mm256_set1_epi32(1 << 16 | 10_000));
    let upper_eights = _mm256_mul_epu32(eights, _mm256_set1_epi64x(100_000_000));
    let sixteens = _mm256_add_epi64(upper_eights, _mm256_srli_epi64::<32>(eights));
    let (high, low) =
        (_mm256_extract_epi64::<0>(sixteens) as u64, _mm256_extract_epi64::<2>(sixteens) as u64);
    i128::from(high) * 10i128.pow(16) + i128::from(low)
}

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

/// The first 16 code units as bytes. Those beyond ASCII become 0x80.
#[inline]
#[target_feature(enable = "avx2")]
fn narrow_16(units: &[u8]) -> __m128i {
    let units = _mm256_min_epu16(load(units), _mm256_set1_epi16(0x80));
    _mm_packus_epi16(_mm256_castsi256_si128(units), _mm256_extracti128_si256::<1>(units))
}

/// The same for 32.
#[inline]
#[target_feature(enable = "avx2")]
fn narrow_32(units: &[u8]) -> __m256i {
    let clamped = |half| _mm256_min_epu16(load(half), _mm256_set1_epi16(0x80));
    _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_packus_epi16(clamped(units), clamped(&units[32..])))
}

#[inline]
#[target_feature(enable = "avx2")]
fn load(bytes: &[u8]) -> __m256i {
    // SAFETY: the slice has 32 bytes.
    unsafe { _mm256_loadu_si256(bytes[..32].as_ptr().cast()) }
}

#[inline]
#[target_feature(enable = "avx2")]
fn splat(byte: u8) -> __m256i {
    _mm256_set1_epi8(byte as i8)
}

#[inline]
#[target_feature(enable = "avx2")]
fn mask(bytes: __m256i) -> u32 {
    _mm256_movemask_epi8(bytes) as u32
}

#[inline]
#[target_feature(enable = "avx2")]
fn equal(bytes: __m256i, byte: u8) -> u32 {
    mask(_mm256_cmpeq_epi8(bytes, splat(byte)))
}

/// A bit for each byte that is one of the `count` from `first` on.
#[inline]
#[target_feature(enable = "avx2")]
fn between(bytes: __m256i, first: u8, count: u8) -> u32 {
    !mask(_mm256_adds_epu8(_mm256_sub_epi8(bytes, splat(first)), splat(0x80 - count)))
}
