//! Which columns travel in which call.

use std::sync::Arc;

use erpl::plan::Layout;
use erpl::schema::SapType::{Char, Float, Int2, LongChar, Numc, Packed, Raw};
use erpl::schema::{Field, Generation, KeyGuarantee, ReadFunction, SapType, Table, TableClass};

fn table(class: TableClass, key: usize, columns: &[(SapType, usize)]) -> Table {
    let field = |(at, &(sap_type, length))| {
        Arc::new(Field { key: at < key, ..Field::new(&format!("F{at}"), sap_type, length, 0) })
    };
    let mut table = Table::new("ZT", class, columns.iter().enumerate().map(field).collect());
    if class == TableClass::Transparent {
        table.guarantee = KeyGuarantee::PRIMARY_KEY;
    }
    table
}

fn layout(table: &Table, generation: Generation) -> Result<Layout, String> {
    let modern = generation != Generation::Classic;
    let (name, outputs) = ("RFC_READ_TABLE".to_owned(), vec![("DATA", 512)]);
    let function = ReadFunction { name, generation, sorts: modern, et_data: modern, outputs };
    Layout::new(table, &function, &Vec::from_iter(0..table.fields.len())).map_err(|error| error.message)
}

/// The columns of each call, and whether they come through ET_DATA.
fn calls(table: &Table, generation: Generation) -> Vec<(Vec<usize>, bool)> {
    let groups = layout(table, generation).unwrap().groups;
    let mut calls: Vec<_> = groups.into_iter().map(|group| (group.fields, group.et_data)).collect();
    calls.sort();
    calls
}

#[test]
fn a_row_of_512_characters_takes_one_call_and_513_take_two() {
    let wide = |last| table(TableClass::Transparent, 1, &[(Numc, 2), (Char, 255), (Char, last)]);
    assert_eq!(calls(&wide(255), Generation::Classic), [(vec![0, 1, 2], false)]);
    assert_eq!(calls(&wide(256), Generation::Classic), [(vec![0, 1], false), (vec![0, 2], false)]);
}

#[test]
fn one_column_that_data_would_cut_or_round_takes_the_whole_row_through_et_data() {
    for column in [(Raw, 16), (Float, 16), (SapType::String, 0), (Char, 502)] {
        let table = table(TableClass::Transparent, 1, &[(Numc, 2), (Char, 9), column]);
        assert_eq!(calls(&table, Generation::Late), [(vec![0, 1, 2], true)]);
    }
    let amounts = table(TableClass::Transparent, 1, &[(Numc, 2), (Char, 9), (Packed, 13)]);
    assert_eq!(calls(&amounts, Generation::Late), [(vec![0, 1, 2], false)]);
    assert_eq!(calls(&amounts, Generation::Early), [(vec![0, 1, 2], true)]);
}

#[test]
fn a_column_whose_exit_et_data_would_run_comes_through_data() {
    let mut table = table(TableClass::Transparent, 1, &[(Numc, 2), (SapType::Int4, 10), (Char, 600)]);
    Arc::make_mut(&mut table.fields[1]).conversion_exit = "SDURA".to_owned();
    assert_eq!(calls(&table, Generation::Late), [(vec![0, 1], false), (vec![0, 2], true)]);
    Arc::make_mut(&mut table.fields[1]).key = true;
    assert!(layout(&table, Generation::Late).unwrap_err().contains("F1 by a conversion exit"));
}

#[test]
fn a_raw_key_is_unique_only_through_et_data() {
    let table = table(TableClass::Transparent, 1, &[(Raw, 16), (Char, 10)]);
    let late = layout(&table, Generation::Late).unwrap();
    assert!(late.unique && late.probe.et_data && late.groups[0].et_data);
    assert!(!layout(&table, Generation::Classic).unwrap().unique);
}

#[test]
fn a_wide_view_is_read_in_one_call_or_refused() {
    let view = table(TableClass::View, 1, &[(Numc, 2), (Char, 300), (Char, 300)]);
    assert_eq!(calls(&view, Generation::Late), [(vec![0, 1, 2], true)]);
    assert!(layout(&view, Generation::Classic).unwrap_err().contains("no unique key"));
}

#[test]
fn a_long_text_travels_with_its_length() {
    let table = table(TableClass::Transparent, 1, &[(Numc, 2), (Char, 500), (Int2, 5), (LongChar, 400)]);
    assert_eq!(calls(&table, Generation::Classic), [(vec![0, 1], false), (vec![0, 2, 3], false)]);
}

#[test]
fn random_tables_bring_each_column_once_in_rows_that_fit() {
    let mut dice = fastrand::Rng::with_seed(1);
    for _ in 0..500 {
        let columns: Vec<_> = (0..dice.usize(1..60)).map(|_| (Char, dice.usize(1..120))).collect();
        let key = dice.usize(1..=columns.len().min(3));
        let table = table(TableClass::Transparent, key, &columns);
        for generation in [Generation::Classic, Generation::Late] {
            let mut others = Vec::new();
            for (fields, et_data) in calls(&table, generation) {
                assert!(et_data || fields.iter().map(|&field| columns[field].1).sum::<usize>() <= 512);
                assert!(fields.is_sorted() && fields[..key] == Vec::from_iter(0..key));
                others.extend_from_slice(&fields[key..]);
            }
            others.sort();
            assert_eq!(others, Vec::from_iter(key..columns.len()));
        }
    }
}
