//! The vector and scalar code against each other and against plain references, on random and hostile cells.

use fastrand::Rng;

use super::*;
use crate::decode::strip::{Cells, Parts, Strip};

/// Neighbours of the characters that kernels look for, and code units that share a byte with them.
const HOSTILE: [u16; 26] = [
    0, 0x1f, 0x20, 0x21, 0x2a, 0x2c, 0x2d, 0x2e, 0x2f, 0x30, 0x39, 0x3a, 0x45, 0x7f, 0x80, 0xff, 0x120,
    0x130, 0x2000, 0x2020, 0x3030, 0x8020, 0x8030, 0xd83d, 0xde00, 0xffff,
];

/// Lays cells of `length` into rows at a random place between hostile neighbours, spoils a unit in some of them,
/// and compares what comes out with `reference`. The block ends anywhere from its last row on.
fn check(
    rng: &mut Rng,
    column: &Column,
    length: usize,
    mut cell: impl FnMut(&mut Rng) -> String,
    reference: impl Fn(&[u16]) -> Option<String>,
) {
    let hostile = |rng: &mut Rng| HOSTILE[rng.usize(..HOSTILE.len())];
    let (offset, after, odd, rows) = (rng.usize(..35), rng.usize(..3), rng.usize(..2), 2 * length + 40);
    let (mut bytes, mut cells) = (Vec::new(), Vec::new());
    for row in 0..rows {
        let mut units: Vec<_> =
            cell(rng).encode_utf16().chain(std::iter::repeat(0x20)).take(length).collect();
        if let Some(unit) = units.get_mut(row / 2).filter(|_| rng.bool()) {
            *unit = hostile(rng);
        }
        let mut row: Vec<_> = (0..offset + length + after).map(|_| hostile(rng)).collect();
        row[offset..][..length].copy_from_slice(&units);
        bytes.extend(row.iter().flat_map(|unit| unit.to_le_bytes()).chain(vec![0x31; odd]));
        cells.push(units);
    }
    let width = bytes.len() / rows;
    bytes.extend(vec![0x31; rng.usize(..2) * rng.usize(..70)]);
    let bytes = bytes.into_boxed_slice();
    let values = decode_block(column, Slot { offset, length }, RowBlock { bytes: &bytes, width, rows });
    assert_eq!(values.len(), rows);
    for (cell, value) in cells.iter().zip(&values) {
        let expected = reference(cell).unwrap_or_else(|| value.clone());
        assert_eq!(*value, expected, "{:?} in {column:?}", String::from_utf16_lossy(cell));
    }

    // ET_DATA takes more notations, but whatever is valid in DATA means the same there.
    let texts =
        cells.iter().zip(values).filter_map(|(cell, value)| Some((String::from_utf16(cell).ok()?, value)));
    let (texts, values): (Vec<_>, Vec<_>) = texts.unzip();
    let parts: Vec<_> = texts
        .iter()
        .map(|text| if rng.bool() { text.trim_end_matches(' ') } else { text }.as_bytes())
        .collect();
    let from_lines = decode_parts(column, None, &parts, rng.usize(..3));
    for ((cell, value), from_line) in
        cells.iter().filter(|cell| String::from_utf16(cell).is_ok()).zip(values).zip(from_lines)
    {
        if reference(cell).is_some() && (value != INVALID || column.field.sap_type != SapType::Packed) {
            assert_eq!(from_line, value, "{:?} in {column:?}", String::from_utf16_lossy(cell));
        }
    }
}

fn digits(rng: &mut Rng, count: usize) -> String {
    (0..count).map(|_| rng.digit(10)).collect()
}

#[test]
fn text_of_every_width_equals_the_standard_conversion() {
    let mut rng = Rng::with_seed(1);
    for length in (0..=130).chain([255, 512]) {
        let cell = |rng: &mut Rng| {
            let alphabet: &[char] =
                if rng.u8(..8) == 0 { &['a', ' ', 'ß', '中', '😀'] } else { &['a', 'Z', ' ', '0'] };
            (0..rng.usize(..=length)).map(|_| alphabet[rng.usize(..alphabet.len())]).collect()
        };
        check(&mut rng, &typed(SapType::Char, length, 0), length, cell, |cell| {
            let flaw = if String::from_utf16(cell).is_ok() { "" } else { " HalfSurrogate" };
            Some(String::from_utf16_lossy(cell).trim_end_matches(' ').to_owned() + flaw)
        });
    }
}

fn packed_reference(cell: &[u16], precision: usize, decimals: usize) -> String {
    let text = String::from_utf16_lossy(cell);
    let text = text.trim_matches(' ');
    let unsigned = text.strip_suffix('-').or(text.strip_prefix('-')).unwrap_or(text);
    let (whole, fraction) = unsigned.split_once('.').filter(|_| decimals > 0).unwrap_or((unsigned, ""));
    let all = format!("{whole}{fraction}");
    let is_number = !all.is_empty() && all.chars().all(|c| c.is_ascii_digit()) && fraction.len() == decimals;
    match all.trim_start_matches('0') {
        _ if text.starts_with('*') => CUT.into(),
        "" if is_number || text.is_empty() => "0".into(),
        value if is_number && value.len() <= precision => {
            format!("{}{value}", if unsigned == text { "" } else { "-" })
        }
        _ => INVALID.into(),
    }
}

#[test]
fn packed_numbers_of_every_width_and_scale_equal_a_plain_parser() {
    let mut rng = Rng::with_seed(2);
    for length in 0..=35usize {
        for decimals in 0..=length.min(31) {
            let precision = length.saturating_sub(rng.usize(..4)).max(decimals).max(1);
            let cell = |rng: &mut Rng| {
                let whole = rng.usize(..=length.saturating_sub(decimals));
                let point = if decimals > 0 { "." } else { "" };
                let sign = ["", " ", "-"][rng.usize(..3)];
                let number = format!("{}{point}{}{sign}", digits(rng, whole), digits(rng, decimals));
                match rng.u8(..10) {
                    0 => String::new(),
                    1..4 => number,
                    _ => format!("{number:>length$}"),
                }
            };
            let reference = |cell: &[u16]| Some(packed_reference(cell, precision, decimals));
            check(&mut rng, &typed(SapType::Packed, precision, decimals), length, cell, reference);
            check(&mut rng, &column(SapType::Packed, precision, decimals, Form::Key), length, cell, |_| None);
        }
    }
}

/// Counts the days year by year and month by month.
fn date_reference(cell: &[u16]) -> String {
    let text = String::from_utf16_lossy(cell);
    let Some(date) = text.parse::<i32>().ok().filter(|_| text.bytes().all(|byte| byte.is_ascii_digit()))
    else {
        return if text == " ".repeat(8) { "null" } else { INVALID }.into();
    };
    let (year, month, day) = (date / 10_000, (date / 100 % 100) as usize, date % 100);
    let leap = |year: i32| i32::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
    let months = [0, 31, 28 + leap(year), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    if year == 0 || day == 0 || day > *months.get(month).unwrap_or(&0) {
        return if date == 0 { "null" } else { INVALID }.into();
    }
    let before = |year: i32| (1..year).map(|year| 365 + leap(year)).sum::<i32>();
    (before(year) - before(1970) + months[..month].iter().sum::<i32>() + day - 1).to_string()
}

#[test]
fn dates_equal_a_count_of_days() {
    let mut rng = Rng::with_seed(3);
    let cell = |rng: &mut Rng| match rng.u8(..12) {
        0 => "00000000".to_owned(),
        1 => String::new(),
        2 => digits(rng, 8),
        3 => format!("{:02}0002{}", rng.u8(..100), rng.u8(28..31)),
        4 => format!("{}02{}", digits(rng, 4), rng.u8(28..31)),
        _ => format!("{}{:02}{:02}", digits(rng, 4), rng.u8(..14), rng.u8(..33)),
    };
    for _ in 0..200 {
        check(&mut rng, &typed(SapType::Date, 8, 0), 8, cell, |cell| Some(date_reference(cell)));
    }
}

#[test]
fn times_equal_a_plain_parser() {
    let mut rng = Rng::with_seed(4);
    let cell = |rng: &mut Rng| format!("{:02}{:02}{:02}", rng.u8(..26), rng.u8(..62), rng.u8(1..62));
    for _ in 0..100 {
        check(&mut rng, &typed(SapType::Time, 6, 0), 6, cell, |cell| {
            let time = chrono::NaiveTime::parse_from_str(&String::from_utf16_lossy(cell), "%H%M%S").ok();
            let time = time.filter(|_| cell.iter().all(|unit| (0x30..0x3a).contains(unit)) && cell[4] < 0x36);
            let microseconds = time.and_then(|time| (time - chrono::NaiveTime::MIN).num_microseconds());
            Some(microseconds.map_or(INVALID.into(), |value| value.to_string()))
        });
    }
}

#[test]
fn hex_of_every_length_decodes_and_a_bad_digit_shows_anywhere() {
    let mut rng = Rng::with_seed(5);
    let blob = typed(SapType::RawString, 0, 0);
    for length in 0..100 {
        let bytes: Vec<_> = (0..length).map(|_| rng.u8(..)).collect();
        let hex: String = bytes.iter().map(|byte| format!("{byte:02X}")).collect();
        assert_eq!(decode_part(&blob, None, hex.as_bytes()), format!("{bytes:?}"));
        check_data(&typed(SapType::Raw, length, 0), &[(&hex, &format!("{bytes:?}"))]);
        for at in 0..hex.len() {
            let mut spoilt = hex.clone().into_bytes();
            spoilt[at] = b"/:@G`g\0\xb0\xc1\xff"[rng.usize(..10)];
            assert_eq!(decode_part(&blob, None, &spoilt), INVALID);
        }
    }
}

#[test]
fn no_text_breaks_any_type_in_any_form() {
    use SapType::*;
    let mut rng = Rng::with_seed(6);
    let pieces =
        ["0", "1", "99", "123", "2147483647", ".", ",", " ", "-", "E", "E-", "*", "/", ":", " PM", "ü"];
    let cell = |rng: &mut Rng| (0..rng.usize(..9)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
    for sap_type in
        [Char, String, Packed, Int1, Int2, Int4, Int8, Float, Date, Time, UtcLong, Raw, RawString, DecFloat]
    {
        for form in [Form::Typed, Form::TimeAsText, Form::Text, Form::Key] {
            for length in [0, 1, 6, 8, 12, 27, 45] {
                let column = column(sap_type, length, rng.usize(..2) * rng.usize(..70), form);
                check(&mut rng, &column, length, cell, |_| None);
                for _ in 0..30 {
                    let value = decode_part(&column, rng.bool().then_some(','), cell(&mut rng).as_bytes());
                    assert!(form != Form::Key || !value.starts_with("null"));
                }
            }
        }
    }
}

#[test]
fn numbers_in_groups_equal_their_digits_and_a_wrong_character_shows_anywhere() {
    let mut rng = Rng::with_seed(8);
    for (count, separator) in (1..=18).flat_map(|count| [".", ",", " "].map(|it| (count, it))) {
        let column = typed([SapType::Int8, SapType::Packed][rng.usize(..2)], 19, 0);
        let value = rng.i64(10i64.pow(count - 1)..10i64.pow(count)) * [1, -1][rng.usize(..2)];
        let digits = value.abs().to_string();
        let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().collect();
        let text = [&groups.join(separator.as_bytes()), &b"-"[..usize::from(value < 0)]].concat();
        assert_eq!(decode_part(&column, None, &text), value.to_string());
        let spoilt = (0..text.len()).flat_map(|at| {
            let with = |byte: &u8| [&text[..at], &[*byte], &text[at + 1..]].concat();
            Vec::from_iter(
                b"0 .,-/:\0\x10\xb0".iter().map(with).chain([[&text[..at], &text[at + 1..]].concat()]),
            )
        });
        let spoilt: Vec<_> = spoilt.collect();
        let values = decode_parts(&column, None, &Vec::from_iter(spoilt.iter().map(Vec::as_slice)), 0);
        for (_, value) in spoilt
            .iter()
            .zip(values)
            .filter(|(text, _)| text.iter().any(|byte| b"/:\0\x10\xb0".contains(byte)))
        {
            assert_eq!(value, INVALID);
        }
    }
}

#[test]
fn days_of_all_years_equal_those_of_chrono() {
    let days = chrono::NaiveDate::from_ymd_opt(1, 1, 1).unwrap().iter_days().take(3_652_059).step_by(11);
    let (texts, expected): (Vec<_>, Vec<_>) =
        days.map(|day| (day.format("%Y%m%d").to_string(), day.to_epoch_days().to_string())).unzip();
    let parts: Vec<_> = texts.iter().map(String::as_bytes).collect();
    assert!(decode_parts(&typed(SapType::Date, 8, 0), None, &parts, 0) == expected);
}

#[test]
fn the_kernels_leave_no_ordinary_value_to_the_scalar_code() {
    let kernels = Kernels::fastest();
    let expected = |all| if matches!(kernels, Kernels::Scalar) { 0 } else { all };
    let on_both_routes = |texts: &[&str], check: &dyn Fn(&Strip<'_>)| {
        let rows = Vec::from_iter(texts.iter().map(|text| format!("{text:ü<70}")));
        let (length, bytes) = (texts[0].len(), utf16(&rows.concat()));
        check(&Strip::Cells(Cells { bytes: &bytes, stride: 140, length, rows: texts.len() }));
        let rows = Vec::from_iter(texts.iter().map(|text| format!("{:7<70}", text.trim())));
        let starts =
            texts.iter().enumerate().flat_map(|(row, text)| [70 * row, 70 * row + text.trim().len()]);
        let (bytes, starts) = (rows.concat().into_bytes(), Vec::from_iter(starts));
        check(&Strip::Parts(Parts { bytes: &bytes, starts: &starts, stride: 2, gap: 0, rows: texts.len() }));
    };
    let numbers =
        |strip: &Strip<'_>| vector::numbers(kernels, strip, 2, i64::MIN..=i64::MAX, &mut [0; _]) as usize;
    for width in [8, 16, 25] {
        let texts = ["1.50 ", "12.00-", "12345.67", "0.00 "].map(|text| format!("{text:>width$}"));
        on_both_routes(&texts.each_ref().map(String::as_str), &|strip| {
            let mut out = buffers::VariableBuffer::new(buffers::Capacity { rows: 0, bytes: 0 });
            assert_eq!(vector::ascii(kernels, strip, width, &mut out), expected(4));
            assert_eq!(numbers(strip), expected(0b1111));
        });
    }
    on_both_routes(&[" 20261229120000.1234567", "10000000000000.0000000-"], &|strip| {
        assert_eq!(vector::long_numbers(kernels, strip, 7, &mut [0; _]) as usize, expected(0b11));
    });
    on_both_routes(&["1.234.567-", "    12,345", "         0"], &|strip| {
        assert_eq!(numbers(strip), if matches!(strip, Strip::Parts(_)) { expected(0b111) } else { 0 });
    });
    on_both_routes(&["20261231", "00000000", "        ", "00010101", "99991231"], &|strip| {
        let found = vector::dates(kernels, strip, &mut [0; _]);
        assert_eq!((found.taken, found.nulls), (0b11111, 0b110));
    });
    on_both_routes(&["235959", "      ", "000000"], &|strip| {
        let found = vector::times(kernels, strip, &mut [0; _]);
        assert_eq!((found.taken, found.nulls), (0b111, 0b10));
    });
    assert_eq!(vector::hex(kernels, &b"0123456789ABCDEF".repeat(4), &mut Vec::new()), expected(64));
    let found = vector::delimiters(kernels, &b"a|".repeat(70), 1..100, b'|', &mut [0; 200]);
    assert_eq!(found.unwrap_or(0), expected(50));
}
