use super::*;
use SapType::*;

#[test]
fn packed_numbers_in_data_may_be_aligned_and_signed_either_way() {
    let cases = [
        ("        1.50 ", "150"),
        ("        1.50-", "-150"),
        ("1.50-         ", "-150"),
        ("  -1.50", "-150"),
        ("4184374221.00", "418437422100"),
        ("12291847608.00-", "-1229184760800"),
        ("  0.00-", "0"),
        ("  .05", "5"),
        ("             ", "0"),
    ];
    check_data(&typed(Packed, 13, 2), &cases);
    let longest = [("99999999999999999.99999999999999-", "-9999999999999999999999999999999")];
    check_data(&typed(Packed, 31, 14), &longest);
}

#[test]
fn a_packed_number_in_data_is_never_guessed() {
    let wrong = ["1.5", "1.500", "150", "1,50", "1 1.50", "-1.50-", "1.50 -", "-", "1.5x", "100000000000.00"];
    check_data(&typed(Packed, 13, 2), &wrong.map(|cell| (cell, INVALID)));
    check_data(&typed(Packed, 13, 2), &[("*291847608.00", CUT), ("*84374221.00-", CUT)]);
}

#[test]
fn packed_numbers_in_et_data_keep_their_digits_in_any_user_format() {
    let same =
        ["1234567.89-", "1.234.567,89-", "1,234,567.89-", "1 234 567,89-", "-1234567,89", "123.456.789-"];
    check_et_data(&typed(Packed, 13, 2), None, &same.map(|part| (part, "-123456789")));
    check_et_data(&column(Packed, 13, 2, Form::Key), None, &same.map(|part| (part, "-1234567.89")));
    check_et_data(
        &typed(Packed, 13, 3),
        None,
        &[("1.234", "1234"), ("1.234.567", "1234567"), ("0,001", "1")],
    );
    let wrong = ["1.5", "12.34.56", "1.234.56", "0.123", "1,23,456.00", "1e5", &"9".repeat(60)];
    check_et_data(&typed(Packed, 13, 2), None, &wrong.map(|part| (part, INVALID)));
}

#[test]
fn integers_keep_to_the_range_of_their_type() {
    check_both(&typed(Int1, 3, 0), &[("255", "255"), ("256", INVALID), (" 1-", INVALID), ("   ", "0")]);
    check_both(&typed(Int2, 5, 0), &[("32768-", "-32768"), ("32768", INVALID), ("*768-", CUT)]);
    check_both(
        &typed(Int4, 10, 0),
        &[("2147483647", "2147483647"), ("2147483648", INVALID), ("1.5", INVALID)],
    );
    let edge = [("9223372036854775808-", "-9223372036854775808"), ("9223372036854775808", INVALID)];
    check_both(&typed(Int8, 19, 0), &edge);
}

#[test]
fn integers_are_grouped_in_et_data_only() {
    for grouped in ["1.409.196.102", "1,409,196,102 ", "1 409 196 102"] {
        check_et_data(&typed(Int4, 10, 0), None, &[(grouped, "1409196102")]);
        check_data(&typed(Int4, 10, 0), &[(grouped, INVALID)]);
    }
    check_et_data(&typed(Int4, 10, 0), None, &[("22.201", "22201"), ("2.147.483.648-", "-2147483648")]);
}

#[test]
fn number_keys_are_literals() {
    let cases =
        [(" 1.50-", "-1.50"), ("0.05 ", "0.05"), ("  ", "0.00"), ("0.00-", "0.00"), (" *1.00-", "*1.00-")];
    check_both(&column(Packed, 9, 2, Form::Key), &cases);
    check_both(&column(Int4, 10, 0, Form::Key), &[("   123-", "-123"), ("007", "7"), ("", "0")]);
}

#[test]
fn floats_are_correctly_rounded_with_either_mark() {
    let cases = [
        ("1.234567890E+03 ", "1.23456789e3"),
        (" -1,0000000000000001E-01", "-1e-1"),
        ("2,5E+00-", "-2.5e0"),
        ("9.007199254740993000001E+15", "9.007199254740994e15"),
        ("1.7976931348623157E+308", "1.7976931348623157e308"),
        ("4.9406564584124654E-324", "5e-324"),
        ("0.0000000000000000E+00", "0e0"),
        ("    ", "0e0"),
        ("*E+03", CUT),
    ];
    check_both(&typed(Float, 16, 16), &cases);
    let wrong = ["1.0E+309", "1.0E-400", "NaN", "inf", "1.0E", "E+01", "1.0E+-1", "1.2.3E+00"];
    check_both(&typed(Float, 16, 16), &wrong.map(|text| (text, INVALID)));
    check_both(&column(Float, 16, 16, Form::Key), &[("1,500E+03", "1.5E3")]);
}

#[test]
fn decimal_floats_come_with_a_point_and_no_grouping() {
    let decimal = typed(DecFloat, 34, 0);
    let cases =
        [("  1234.50-", "-1234.50"), ("-1.5E+20", "-1.5E+20"), ("0E-6176", "0"), ("", "0"), ("*23", CUT)];
    check_both(&decimal, &cases);
    check_data(&decimal, &[("1.234", "1.234"), ("1,5", INVALID), ("1,234.5", INVALID)]);
    check_et_data(&decimal, Some(','), &[("1.234", "1234"), ("1,234", "1.234"), ("1.5", INVALID)]);
    check_et_data(&decimal, Some('.'), &[("1.234", "1.234"), ("1,234", "1234")]);
}

#[test]
fn without_the_users_mark_only_unambiguous_decimal_floats_parse() {
    let cases = [
        ("1.234", INVALID),
        ("123,456", INVALID),
        ("0,123", "0.123"),
        ("1234,567", "1234.567"),
        ("1.234,5", "1234.5"),
        ("1 234,567", "1234.567"),
        ("1,234,567", "1234567"),
        ("1,234E-07", "1.234E-7"),
    ];
    check_et_data(&typed(DecFloat, 34, 0), None, &cases);
}

#[test]
fn a_decimal_float_key_has_one_spelling() {
    let cases = [
        ("1500.00", "1500"),
        ("1.5E+03", "1500"),
        ("0.00150-", "-0.0015"),
        ("-15E-4", "-0.0015"),
        ("12.50", "12.5"),
        ("150E+98", "1.5E+100"),
        ("0.00", "0"),
    ];
    check_both(&column(DecFloat, 34, 0, Form::Key), &cases);
}
