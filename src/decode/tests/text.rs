use super::*;
use SapType::*;

#[test]
fn fixed_width_text_loses_trailing_blanks_only() {
    let cases = [
        (" a b  ", " a b"),
        ("   ", ""),
        ("007", "007"),
        ("a\0\t\n ", "a\0\t\n"),
        ("a😀ü中\u{a0} ", "a😀ü中\u{a0}"),
    ];
    for sap_type in [Char, Numc, LongChar] {
        for form in [Form::Typed, Form::Text, Form::Key] {
            check_both(&column(sap_type, 10, 0, form), &cases);
        }
    }
}

#[test]
fn strings_are_verbatim() {
    for (sap_type, form) in [(String, Form::Typed), (String, Form::Text), (ShortString, Form::Key)] {
        check_et_data(&column(sap_type, 0, 0, form), None, &[(" a\r\n  ", " a\r\n  "), ("", "")]);
    }
}

#[test]
fn surrogates_in_et_data_are_joined_or_replaced() {
    let (high, low) = (&b"\xed\xa0\xbd"[..], &b"\xed\xb8\x80"[..]);
    let decode = |form, pieces: &[&[u8]]| decode_part(&column(Char, 9, 0, form), None, &pieces.concat());
    assert_eq!(decode(Form::Typed, &[b"a", high, low, b"b"]), "a😀b");
    assert_eq!(decode(Form::Typed, &[b"abc", high]), "abc\u{fffd} HalfSurrogate");
    assert_eq!(decode(Form::Typed, &[low, high, high, low]), "\u{fffd}\u{fffd}😀 HalfSurrogate");
    assert_eq!(decode(Form::Key, &[b"abc", high]), "abc\u{fffd}");
}

#[test]
fn bytes_that_are_no_text_are_invalid_unless_sap_text_is_wanted() {
    let decode = |form| decode_part(&column(String, 0, 0, form), None, b"a\xffb\xe2\x82");
    assert_eq!(decode(Form::Typed), INVALID);
    assert_eq!(decode(Form::Text), "a\u{fffd}b\u{fffd} HalfSurrogate");
    assert_eq!(decode(Form::Key), "a\u{fffd}b\u{fffd}");
}

#[test]
fn sap_text_is_not_parsed() {
    check_both(&column(Packed, 13, 2, Form::Text), &[("   1.50- ", "1.50-"), ("*1.00", "*1.00"), ("  ", "")]);
    check_both(&column(Date, 8, 0, Form::Text), &[("20230231", "20230231"), ("00000000", "00000000")]);
    check_both(&column(Time, 6, 0, Form::Text), &[("240000", "240000")]);
}

#[test]
fn a_raw_value_is_whole_or_null() {
    let cases = [
        ("00FF1a  ", "[0, 255, 26]"),
        ("00F", CUT),
        ("00FF", CUT),
        ("", CUT),
        ("00FF1A00", INVALID),
        ("00FG1A", INVALID),
    ];
    check_both(&typed(Raw, 3, 0), &cases);
    check_both(&typed(LongRaw, 3, 0), &cases);
    check_both(&column(Raw, 3, 0, Form::Text), &[("00FF1A ", "00FF1A"), ("00F", CUT)]);
    check_both(&column(Raw, 3, 0, Form::Key), &[("00ff1A ", "00FF1A"), ("00F", "00F")]);
    check_et_data(
        &typed(RawString, 0, 0),
        None,
        &[("", "[]"), ("0A0B", "[10, 11]"), ("0A0", CUT), ("0AX", INVALID)],
    );
}
