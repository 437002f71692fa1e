//! The demo tables.

use super::*;
use crate::simulator::data::{Catalog, Cell, Scratch, Value};
use crate::simulator::demo::Business;

fn key(table: &Table, row: usize, scratch: &mut Scratch, out: &mut Vec<u16>) {
    out.clear();
    for column in 0..table.definition.key_columns() {
        let Cell::Text(text) = table.cell(row, column, scratch) else { panic!("a demo key is text") };
        out.extend(text.iter().chain(&[0]));
    }
}

#[test]
fn keys_ascend_strictly_through_every_table() {
    for table in crate::simulator::demo::tables(5) {
        let (mut scratch, mut before, mut current) = (Scratch::default(), Vec::new(), Vec::new());
        for row in 0..table.rows() {
            key(&table, row, &mut scratch, &mut current);
            assert!(before < current, "{} at row {row}", table.definition.name);
            std::mem::swap(&mut before, &mut current);
        }
    }
}

#[test]
fn every_value_fits_its_column() {
    let mut scratch = Scratch::default();
    for table in crate::simulator::demo::tables(5) {
        assert_eq!(table.definition.check(), Ok(()));
        for (index, column) in table.definition.columns.iter().enumerate() {
            for row in (0..table.rows()).step_by(table.rows() / 2000 + 1) {
                let fits = match table.cell(row, index, &mut scratch) {
                    Cell::Text(text) => text.len() <= column.length && text.last() != Some(&0x20),
                    Cell::Number(number) => number.abs() < 10i128.pow(column.length as u32),
                    Cell::Float(float) => float.is_finite(),
                    _ => column.is_string(),
                };
                assert!(fits, "{}-{} at row {row}", table.definition.name, column.name);
            }
        }
    }
}

#[test]
fn a_day_is_not_stamped_before_an_earlier_one_when_the_clock_is_set_back() {
    let (tables, catalog) = (crate::simulator::demo::tables(5), Catalog::default());
    let mut business = Business::new(5, &tables);
    tables.into_iter().for_each(|table| catalog.put(table));
    let mut newest_order_after = |now: &str| {
        business.pass_day(&catalog, now.parse().unwrap()).unwrap();
        let (orders, mut scratch) = (catalog.get("VBAK").unwrap(), Scratch::default());
        ["ERDAT", "ERZET"].map(|name| {
            orders.cell(orders.rows() - 1, orders.definition.position(name).unwrap(), &mut scratch).to_value()
        })
    };
    assert_eq!(newest_order_after("2030-03-04T05:06:07"), ["20300304", "050607"].map(Value::text));
    assert_eq!(newest_order_after("2030-03-03T23:00:00"), ["20300304", "050607"].map(Value::text));
    assert_eq!(newest_order_after("2030-03-05T01:00:00"), ["20300305", "010000"].map(Value::text));
}

#[test]
fn reposrc_has_short_names_and_small_blobs_on_average() {
    let (table, mut scratch) = (start(&[]).system.table("REPOSRC").unwrap(), Scratch::default());
    let mut mean = |name| {
        let column = table.definition.position(name).unwrap();
        let lengths = (0..table.rows()).step_by(7).map(|row| match table.cell(row, column, &mut scratch) {
            Cell::Text(text) => text.len(),
            Cell::Bytes(bytes) => bytes.len(),
            _ => 0,
        });
        lengths.sum::<usize>() / (table.rows() / 7)
    };
    let (name, blob) = (mean("PROGNAME"), mean("DATA"));
    assert!((17..=19).contains(&name) && (230..=270).contains(&blob), "{name} and {blob}");
}

#[test]
fn the_seed_decides_the_rows() {
    let rows = |seed| {
        Simulator::start(SimulatorConfig { seed, ..SimulatorConfig::default() }).unwrap().lines(Read {
            table: "BKPF",
            count: 50,
            ..READ
        })
    };
    assert_eq!(rows(1), rows(1));
    assert_ne!(rows(1), rows(2));
}

#[test]
fn both_compressions_carry_the_same_rows() {
    let read = Read { table: "MARA", count: 3000, ..READ };
    assert_eq!(start(&[("compression", "fast")]).lines(read), start(&[("compression", "sap")]).lines(read));
}

#[test]
fn program_names_compress_no_better_than_realistic_ones() {
    // SAP's own coder takes about 13 bytes for such a row. Fewer would flatter the client's decoder.
    let simulator = start(&[("compression", "sap")]);
    for skip in (0..2_870_000).step_by(50_000) {
        simulator.read(Read { table: "REPOSRC", fields: &["PROGNAME"], skip, count: 2500, ..READ }).unwrap();
    }
    let Counters { bytes_sent, rows_delivered, .. } = simulator.counters();
    assert!((12..=15).contains(&(bytes_sent / rows_delivered)), "{bytes_sent} for {rows_delivered}");
}
