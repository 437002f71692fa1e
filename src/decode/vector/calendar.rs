//! Dates and times. The loops have no branch and no table, so the compiler vectorises them for any processor.

use std::hint::select_unpredictable;

use super::stretch;
use crate::decode::strip::{RowMask, STRIP, Strip};

const ZEROS: u32 = u32::from_le_bytes(*b"0000");
const BLANKS: u32 = u32::from_le_bytes(*b"    ");
/// From 1 March of the year 0, which makes a leap day the last day of its year.
const DAYS_BEFORE_1970: u32 = 719_468;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Found {
    /// The rows that the kernel has decoded.
    pub taken: RowMask,
    /// Those of them that are empty.
    pub nulls: RowMask,
}

/// Days since 1970. It leaves 29 February to the scalar code.
#[inline(always)]
pub fn dates(strip: &Strip<'_>, days: &mut [i32; STRIP]) -> Found {
    let mut found = Found { taken: 0, nulls: 0 };
    for (row, (&[head, tail], days)) in texts::<8>(strip).iter().zip(days).enumerate() {
        let ((century, year), (month, day)) = (two_pairs(head), two_pairs(tail));
        let (year, is_early) = (100 * century + year, month < 3);
        let month_length = if month == 2 { 28 } else { 30 + ((month ^ month >> 3) & 1) };
        let exists = (year != 0) & (month.wrapping_sub(1) < 12) & (day.wrapping_sub(1) < month_length);
        let is_date = are_digits(head) & are_digits(tail) & exists;
        let is_null = (head == tail) & ((head == ZEROS) | (head == BLANKS));

        let (years, months) = (year.wrapping_sub(is_early.into()) & 0x3fff, month + 12 * u32::from(is_early));
        // Both divide by multiplying: the first by 100, and the second spreads 153 days over five months.
        let (centuries, since_march) = ((years * 5243) >> 19, (979 * months - 2919) >> 5);
        let since_year_0 = 365 * years + years / 4 - centuries + centuries / 4 + since_march + day;
        *days = if is_date { since_year_0.wrapping_sub(DAYS_BEFORE_1970 + 1) as i32 } else { 0 };
        found.taken |= RowMask::from(is_date | is_null) << row;
        found.nulls |= RowMask::from(is_null) << row;
    }
    found
}

/// Microseconds since midnight.
#[inline(always)]
pub fn times(strip: &Strip<'_>, microseconds: &mut [i64; STRIP]) -> Found {
    let mut found = Found { taken: 0, nulls: 0 };
    for (row, (&[head, rest], microseconds)) in texts::<6>(strip).iter().zip(microseconds).enumerate() {
        let tail = head >> 16 | rest << 16;
        let ((hour, minute), (_, second)) = (two_pairs(head), two_pairs(tail));
        let is_time = are_digits(head) & are_digits(tail) & (hour < 24) & (minute < 60) & (second < 60);
        let is_null = (head == BLANKS) & (tail == BLANKS);
        *microseconds = i64::from(if is_time { 3600 * hour + 60 * minute + second } else { 0 }) * 1_000_000;
        found.taken |= RowMask::from(is_time | is_null) << row;
        found.nulls |= RowMask::from(is_null) << row;
    }
    found
}

/// The first eight characters of each value that has `N`, as two words of bytes. An empty part gives blanks, and any
/// other value zeros.
#[inline(always)]
fn texts<const N: usize>(strip: &Strip<'_>) -> [[u32; 2]; STRIP] {
    let mut texts = [[0; 8]; STRIP];
    match strip {
        Strip::Cells(cells) if cells.length == N => {
            let mut units = [[0; 16]; STRIP];
            units.iter_mut().zip(stretch::cells(cells, 16)).for_each(|(to, cell)| to.copy_from_slice(cell));
            for (byte, unit) in texts.as_flattened_mut().iter_mut().zip(units.as_flattened().as_chunks().0) {
                *byte = i16::from_le_bytes(*unit).clamp(0, 0xff) as u8;
            }
        }
        Strip::Cells(_) => {}
        Strip::Parts(parts) => {
            for (text, part) in texts.iter_mut().zip(stretch::parts::<8>(parts)) {
                let Some((bytes, length)) = part else { break };
                let other = select_unpredictable(length == 0, u64::from_ne_bytes([b' '; 8]), 0);
                *text = select_unpredictable(length == N, u64::from_ne_bytes(*bytes), other).to_ne_bytes();
            }
        }
    }
    let mut words = [[0; 2]; STRIP];
    let bytes = texts.as_flattened().as_chunks().0;
    words
        .as_flattened_mut()
        .iter_mut()
        .zip(bytes)
        .for_each(|(word, bytes)| *word = u32::from_le_bytes(*bytes));
    words
}

#[inline(always)]
fn are_digits(text: u32) -> bool {
    let digits = text ^ ZEROS;
    (digits | digits.wrapping_add(0x0606_0606)) & 0xf0f0_f0f0 == 0
}

/// Four digits as two numbers below 100.
#[inline(always)]
fn two_pairs(text: u32) -> (u32, u32) {
    let pairs = 10 * (text & 0x000f_000f) + (text >> 8 & 0x000f_000f);
    (pairs & 0xffff, pairs >> 16)
}
