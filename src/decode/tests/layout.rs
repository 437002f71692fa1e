//! Rows, lines, slots and the arrays as a whole.

use super::*;
use crate::decode::buffers::{Capacity, VariableBuffer};
use crate::error::Kind;
use crate::schema::Reference;
use SapType::*;

fn lines(parts: usize, delimiter: char, lines: &[&str]) -> Option<Vec<Vec<std::string::String>>> {
    let text = typed(String, 0, 0);
    let columns: Vec<_> = (0..parts).map(|part| (text.clone(), part)).collect();
    let lines: Vec<_> = lines.iter().map(|line| line.as_bytes().to_vec()).collect();
    let slack = delimiter.to_string().repeat(64);
    let decoded =
        decode_lines(&columns, LineFormat { parts, delimiter, decimal_mark: None }, &lines, slack.as_bytes());
    Some(decoded?.iter().map(|decoded| shown(&text, decoded)).collect())
}

#[test]
fn a_line_with_another_number_of_parts_gives_no_result() {
    assert_eq!(lines(2, '|', &["a|b", "|"]).unwrap(), [["a", ""], ["b", ""]]);
    assert_eq!(lines(2, '|', &["a|b|c", "a|b"]), None);
    assert_eq!(lines(2, '|', &["a|b", "a"]), None);
}

#[test]
fn a_delimiter_may_share_bytes_with_other_characters() {
    assert_eq!(lines(3, '␟', &["␞€␟␟‟"]).unwrap(), [["␞€"], [""], ["‟"]]);
}

#[test]
fn a_single_part_is_never_split() {
    assert_eq!(lines(1, '¦', &["a¦b", "¦", "¦¦", ""]).unwrap(), [["a¦b", "", "¦¦", ""]]);
}

#[test]
fn lines_of_any_length_split_as_the_standard_library_splits_them() {
    let mut rng = fastrand::Rng::with_seed(7);
    for parts in (2..20).chain([63, 64, 65, 129, 511]) {
        let longest = [0, 1, 5, 150][rng.usize(..4)];
        let mut line = |parts| {
            Vec::from_iter((0..parts).map(|part| part.to_string().repeat(rng.usize(..=longest)))).join("|")
        };
        let mut texts: Vec<_> = (0..40).map(|_| line(parts)).collect();
        let split = |texts: &[std::string::String]| {
            lines(parts, '|', &Vec::from_iter(texts.iter().map(|it| it.as_str())))
        };
        let column =
            |part| Vec::from_iter(texts.iter().map(|text| text.split('|').nth(part).unwrap().to_owned()));
        assert_eq!(split(&texts), Some((0..parts).map(column).collect()));
        for wrong in [parts - 1, parts + 1, parts + 200] {
            texts[31] = line(wrong);
            assert_eq!(split(&texts), None);
        }
    }
}

#[test]
fn a_field_may_be_wanted_as_value_and_as_key() {
    let (name, amount) = (Slot { offset: 0, length: 2 }, Slot { offset: 2, length: 4 });
    let columns = [
        (column(Char, 2, 0, Form::Key), name),
        (column(Packed, 2, 1, Form::Key), amount),
        (typed(Char, 2, 0), name),
        (typed(Packed, 2, 1), amount),
    ];
    let mut decoder = RowDecoder::new(&columns, 2);
    for row in [utf16("a 1.5-"), [&utf16("b")[..], &[0x3d, 0xd8], &utf16("*.0-")].concat()] {
        decoder.push(RowBlock { bytes: &row, width: 12, rows: 1 });
    }
    let decoded = decoder.finish().unwrap();
    let values: Vec<_> =
        columns.iter().zip(&decoded).map(|((column, _), decoded)| shown(column, decoded)).collect();
    assert_eq!(
        values,
        [["a", "b\u{fffd}"], ["-1.5", "*.0-"], ["a", "b\u{fffd} HalfSurrogate"], ["-15", CUT]]
    );
    assert_eq!(decoded[3].flaws, [Flaw { row: 1, kind: FlawKind::Cut, text: "*.0-".into() }]);
}

#[test]
fn a_slot_beyond_the_row_is_an_error() {
    for (offset, length) in [(3, 2), (5, 0), (usize::MAX, 1), (1, usize::MAX)] {
        let mut decoder = RowDecoder::new(&[(typed(Char, 2, 0), Slot { offset, length })], usize::MAX);
        decoder.push(RowBlock { bytes: &[0; 800], width: 8, rows: 2 });
        let error = decoder.finish().unwrap_err();
        assert_eq!((error.kind, error.details.column.as_deref()), (Kind::Server, Some("F")));
    }
}

#[test]
fn a_block_shorter_than_its_rows_is_an_error() {
    let mut decoder = RowDecoder::new(&[(typed(Char, 2, 0), Slot { offset: 0, length: 2 })], 2);
    decoder.push(RowBlock { bytes: &[0; 7], width: 4, rows: 2 });
    assert!(decoder.finish().is_err());
}

#[test]
fn a_flaw_quotes_only_the_start_of_a_long_text() {
    let format = LineFormat { parts: 1, delimiter: '|', decimal_mark: None };
    let decoded = decode_lines(&[(typed(RawString, 0, 0), 0)], format, &["ü".repeat(5000).into()], b"");
    assert_eq!(decoded.unwrap()[0].flaws[0].text, "ü".repeat(100));
}

#[test]
fn arrays_give_back_what_was_reserved_in_vain() {
    let slot = Slot { offset: 0, length: 200 };
    let mut decoder = RowDecoder::new(&[(typed(Char, 200, 0), slot), (typed(Int4, 10, 0), slot)], 100_000);
    decoder.push(RowBlock { bytes: &utf16(&format!("{:200}", "1234")).repeat(1000), width: 400, rows: 1000 });
    let sizes: Vec<_> =
        decoder.finish().unwrap().iter().map(|one| one.array.get_buffer_memory_size()).collect();
    assert!(sizes[0] <= 9000 && sizes[1] <= 4500, "{sizes:?}");
}

#[test]
fn more_than_2_gib_in_a_column_is_refused() {
    let mut values = VariableBuffer::new(Capacity { rows: 1, bytes: 0 });
    values.bytes = vec![0; 1 << 31];
    values.end_value();
    assert!(matches!(values.finish::<BinaryType>(), Err(arrow_schema::ArrowError::OffsetOverflowError(_))));
}

#[test]
fn the_arrow_field_carries_the_dictionary() {
    let field = Field {
        datatype: "CURR".into(),
        description: "Airfare".into(),
        reference: Some(Reference { table: "SFLIGHT".into(), field: "CURRENCY".into() }),
        ..Field::new("PRICE", Packed, 15, 2)
    };
    let field = Column { field: Arc::new(field), form: Form::Typed }.arrow_field();
    assert_eq!((field.name().as_str(), field.data_type()), ("PRICE", &DataType::Decimal128(15, 2)));
    assert!(field.is_nullable());
    let facts = ["type", "length", "decimals", "description", "key", "reference"];
    let facts = facts.map(|fact| field.metadata().get(&format!("sap.{fact}")).unwrap().as_str());
    assert_eq!(facts, ["CURR", "15", "2", "Airfare", "false", "SFLIGHT.CURRENCY"]);
}
