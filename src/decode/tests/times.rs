use super::*;
use SapType::*;

#[test]
fn initial_dates_are_null_and_impossible_ones_invalid() {
    let cases = [("19700102", "1"), ("00010101", "-719162"), ("99991231", "2932896"), ("20240229", "19782")];
    check_both(&typed(Date, 8, 0), &cases);
    check_both(&typed(Date, 8, 0), &[("00000000", "null"), ("        ", "null"), ("", "null")]);
    let wrong =
        ["20230229", "19000229", "00000101", "20241301", "20240100", "2024011 ", " 2024011", "0000    "];
    check_both(&typed(Date, 8, 0), &wrong.map(|text| (text, INVALID)));
    check_both(&column(Date, 8, 0, Form::Key), &[("20230231", "20230231"), ("        ", "")]);
}

#[test]
fn the_end_of_the_day_is_its_last_microsecond() {
    let cases = [
        ("000000", "0"),
        ("235959", "86399000000"),
        ("240000", "86399999999 EndOfDay"),
        ("      ", "null"),
        ("240001", INVALID),
        ("126000", INVALID),
        ("120060", INVALID),
        ("1200  ", INVALID),
    ];
    check_both(&typed(Time, 6, 0), &cases);
}

#[test]
fn times_as_text_hold_the_end_of_the_day() {
    let cases = [("010203", "01:02:03"), ("240000", "24:00:00"), ("      ", "null"), ("250000", INVALID)];
    check_both(&column(Time, 6, 0, Form::TimeAsText), &cases);
    check_both(&column(Date, 8, 0, Form::TimeAsText), &[("19700102", "1")]);
}

#[test]
fn every_spelling_of_a_time_stamp_is_the_same_instant() {
    let spellings = [
        "2026-01-02 15:04:05.1234567",
        "2026-01-02T15:04:05,1234567  ",
        "20260102150405,1234567",
        "02.01.2026 15:04:05,1234567",
        "01/02/2026 15:04:05.1234567",
        "01-02-2026 03:04:05.1234567 PM",
        "2026.01.02 15:04:05,1234567",
        "2026/01/02 15:04:05.1234567",
    ];
    check_both(&typed(UtcLong, 27, 0), &spellings.map(|text| (text, "1767366245123456")));
    check_both(
        &column(UtcLong, 27, 0, Form::Key),
        &spellings.map(|text| (text, "2026-01-02 15:04:05.1234567")),
    );
}

#[test]
fn time_stamps_that_are_initial_cut_or_impossible_are_null() {
    let cases = [
        ("      ", "null"),
        ("0000-00-00 00:00:00.0000000", "null"),
        ("0001-01-01 00:00:00.0000019", "-62135596799999999"),
        ("01/01/1970 12:00:01.0000000 am", "1000000"),
        ("2026-01-02 15:04:05.123456", CUT),
        ("20260102150405", CUT),
        ("2026-02-30 15:04:05.1234567", INVALID),
        ("2026-01-02 24:00:00.0000000", INVALID),
        ("2026-01-02 15:04:05.12345678", INVALID),
        ("1447/07/13 15:04:05.1234567", INVALID),
    ];
    check_both(&typed(UtcLong, 27, 0), &cases);
    check_both(&column(UtcLong, 27, 0, Form::Key), &[("   ", ""), ("2026-01-02 15 ", "2026-01-02 15")]);
}
