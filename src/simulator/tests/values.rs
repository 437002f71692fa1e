//! How each generation renders values, and what it loses.

use super::*;
use crate::simulator::data::{Cell, Scratch, Source};

/// What DATA or ET_DATA holds for each value of one type.
fn rendered(generation: &str, sap_type: &str, values: &[&str], et_data: bool) -> Vec<String> {
    let ids: Vec<_> = (0..values.len()).map(|index| index.to_string()).collect();
    let rows: Vec<_> = ids.iter().zip(values).map(|(id, value)| [id, *value, "."]).collect();
    let simulator = start(&[("generation", generation), ("shuffle", "false")])
        .with(&["ID* NUMC 2", &format!("V {sap_type}"), "END CHAR 1"], &rows);
    let lines = simulator.lines(Read { fields: &["V", "END"], et_data, ..READ });
    lines.iter().map(|line| line.strip_suffix("|.").unwrap().replace(' ', "·")).collect()
}

#[test]
fn packed_numbers_overflow_differently_in_each_generation() {
    let cases = [
        ["1.50", "········1.50·", "1.50··········", "··········1.50·"],
        ["-1.50", "········1.50-", "1.50-·········", "··········1.50-"],
        ["4184374221.00", "4184374221.00", "4184374221.00·", "·4184374221.00·"],
        ["-4184374221.00", "*84374221.00-", "4184374221.00-", "·4184374221.00-"],
        ["12291847608.00", "*291847608.00", "12291847608.00", "12291847608.00·"],
        ["-12291847608.00", "*91847608.00-", "12291847608.00", "12291847608.00-"],
    ];
    for (index, generation) in GENERATIONS.into_iter().enumerate() {
        let found = rendered(generation, "CURR 13,2", &cases.map(|case| case[0]), false);
        assert_eq!(found, cases.map(|case| case[index + 1]), "{generation}");
    }
}

#[test]
fn the_late_slot_is_one_short_for_a_number_that_is_all_decimals() {
    assert_eq!(rendered("late", "DEC 3,3", &["0.123", "-0.123"], false), ["0.123", "*123-"]);
    assert_eq!(rendered("late", "DEC 3", &["-999", "0"], false), ["999-", "··0·"]);
}

#[test]
fn an_integer_that_needs_every_place_loses_a_digit_to_its_sign() {
    let values = ["22201", "1409196102", "-2147483648"];
    assert_eq!(rendered("late", "INT4", &values, false), ["····22201·", "1409196102", "*47483648-"]);
}

#[test]
fn et_data_writes_integers_in_the_format_of_the_user() {
    let simulator =
        start(&[]).with(&["I* INT4", "P DEC 9,2"], &[["-2147483648", "-1234.56"], ["22201", "0"]]);
    for (format, code, expected) in [
        ("1.234,5", "", ["2.147.483.648-|1234.56-", "22.201|0.00"]),
        ("1,234.5", "X", ["2,147,483,648-|1234.56-", "22,201|0.00"]),
        ("1 234,5", "Y", ["2 147 483 648-|1234.56-", "22 201|0.00"]),
    ] {
        simulator.system.add_user(User::new(DEMO_CLIENT, DEMO_USER, DEMO_PASSWORD, format).unwrap());
        assert_eq!(simulator.lines(Read { et_data: true, ..READ }), expected);
        assert_eq!(simulator.lines(Read { table: "USR01", fields: &["DCPFM"], ..READ }), [code]);
    }
}

#[test]
fn early_et_data_has_no_decimal_mark() {
    assert_eq!(rendered("early", "CURR 13,2", &["-1234.56"], true), ["123.456-"]);
}

#[test]
fn data_rounds_floats_and_et_data_does_not() {
    let values = ["0.30000000000000004", "-1e-300"];
    assert_eq!(rendered("late", "FLTP", &values, false), ["3.0000000000E-01", "-1.00000000E-300"]);
    assert_eq!(
        rendered("late", "FLTP", &values, true),
        ["3,0000000000000004E-01", "-1,0000000000000000E-300"]
    );
    let values = ["-1234567890.123456", "1.5E+300", "0"];
    assert_eq!(
        rendered("late", "D16N", &values, false),
        ["-1234567890.1235", "········1.5E+300", "···············0"]
    );
    assert_eq!(rendered("late", "D16N", &values, true), ["-1.234.567.890,123456", "1,5E+300", "0"]);
}

#[test]
fn dates_times_and_time_stamps_pass_unchecked() {
    assert_eq!(
        rendered("late", "DATS", &["20230231", "00000000", ""], false),
        ["20230231", "00000000", "········"]
    );
    assert_eq!(rendered("late", "TIMS", &["240000"], true), ["240000"]);
    let found = rendered("late", "UTCLONG", &["2026-01-02 03:04:05.1234567", ""], false);
    assert_eq!(found, ["2026-01-02·03:04:05.1234567".to_owned(), "·".repeat(27)]);
}

#[test]
fn raw_is_halved_in_data_and_cut_at_255_digits_in_et_data() {
    struct Counting([u8; 200]);
    impl Source for Counting {
        fn rows(&self) -> usize {
            1
        }
        fn cell<'a>(&'a self, _: usize, column: usize, _: &'a mut Scratch) -> Cell<'a> {
            Cell::Bytes(&self.0[..[4, 200][column]])
        }
    }
    let simulator = start(&[]);
    let definition = Definition::built_in("ZT", "", &["SHORT* RAW 4", "LONG RAW 200"]);
    simulator
        .system
        .catalog
        .put(Table::sorted(definition, Counting(std::array::from_fn(|i| 0xff - i as u8))));
    assert_eq!(simulator.lines(Read { fields: &["SHORT"], ..READ }), ["FFFE"]);
    let line = simulator.lines(Read { et_data: true, ..READ }).remove(0);
    assert!(line.starts_with("FFFEFDFC|FFFE") && line.len() == 9 + 255, "{line}");
}

#[test]
fn a_single_empty_column_arrives_as_the_delimiter() {
    let simulator = start(&[]).with(&["ID* NUMC 1", "S STRING"], &[["1", ""], ["2", " a "]]);
    assert_eq!(simulator.lines(Read { fields: &["S"], et_data: true, ..READ }), ["|", " a "]);
}

#[test]
fn t000_is_laid_out_as_in_a_real_reply() {
    let simulator = start(&[]);
    let read = Read { table: "T000", ..READ };
    let fields = simulator.read(read).unwrap().table("FIELDS").unwrap().to_rows().unwrap();
    let offsets: Vec<_> = fields.iter().map(|row| RFC_DB_FLD.number(row, "OFFSET").unwrap()).collect();
    assert_eq!(offsets, [0, 4, 30, 56, 62, 73, 75, 77, 79, 81, 83, 85, 87, 89, 91, 104, 113]);
    assert!(
        simulator.lines(read)[0]
            .starts_with("000|SAP SE                   |Walldorf                 |EUR  |")
    );
}
