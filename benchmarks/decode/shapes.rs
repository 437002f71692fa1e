//! Seeded DATA rows of the two shapes that matter: one column of names, and accounting line items.

use std::sync::Arc;

use erpl::decode::{Column, Form, Slot};
use erpl::dictionary::{Field, SapType};
use fastrand::Rng;

pub const WIDTH: usize = 1024;

pub struct Shape {
    pub name: &'static str,
    pub columns: Vec<(Column, Slot)>,
    pub plain: Vec<u8>,
}

const WORDS: [&str; 24] = [
    "SALES", "ORDER", "ITEM", "BANK", "TAX", "PLANT", "STOCK", "PRICE", "USER", "TEXT", "LOG", "CHECK",
    "POST", "READ", "DATA", "UTIL", "FORM", "LIST", "COST", "ASSET", "BATCH", "ROUTE", "PLAN", "VENDOR",
];

fn word(rng: &mut Rng) -> &'static str {
    WORDS[rng.usize(..WORDS.len())]
}

/// Puts an umlaut into this share of the texts.
fn accented(rng: &mut Rng, text: String, share: f64) -> String {
    if rng.f64() < share { text + "Ü" } else { text }
}

/// Sorted program names in one CHAR 40.
pub fn narrow(name: &'static str, rows: usize, non_ascii: f64) -> Shape {
    let rng = &mut Rng::with_seed(1);
    let program = |_| {
        let prefix = ["/BOBF/", "CL_", "CL_", "L", "R", "SAPL", "Z", "ZCL_"][rng.usize(..8)];
        let area: String = (0..3).map(|_| rng.uppercase()).collect();
        let text = format!("{prefix}{area}_{}_{}{:02}", word(rng), word(rng), rng.u8(..100));
        accented(rng, text, non_ascii)
    };
    let mut names: Vec<_> = (0..rows).map(program).collect();
    names.sort();
    Shape::new(name, &[(SapType::Char, 40, 0)], names.into_iter().map(|name| vec![name]))
}

/// 500 characters in 42 columns, of which 16 are dates, times and numbers. A document has a few lines.
pub fn wide(name: &'static str, rows: usize, non_ascii: f64) -> Shape {
    use SapType::*;
    let mut fields =
        vec![(Char, 3, 0), (Char, 4, 0), (Char, 10, 0), (Numc, 4, 0), (Numc, 3, 0), (Time, 6, 0)];
    fields.extend([(Date, 8, 0); 5].into_iter().chain([(Packed, 13, 2); 8]).chain([(Int4, 10, 0); 2]));
    fields.extend(
        [1, 1, 1, 2, 2, 3, 4, 4, 5, 10, 10, 10, 10, 10, 10, 12, 18, 20, 20].map(|length| (Char, length, 0)),
    );
    fields.extend([(Char, 50, 0), (Char, 87, 0)]);

    let rng = &mut Rng::with_seed(2);
    let (mut document, mut line, mut header) = (100_000_000, 0, Rng::with_seed(0));
    let row = |_| {
        if rng.u8(..4) == 0 {
            (document, line, header) = (document + 1, 0, rng.fork());
        }
        line += 1;
        let (mut header, cents) = (header.clone(), rng.u64(..10_000_000) >> rng.u8(..12));
        let mut cells =
            vec!["100".into(), "1000".into(), format!("{document:010}"), "2026".into(), format!("{line:03}")];
        cells.extend(fields.iter().enumerate().skip(5).map(|(index, &(sap_type, length, _))| {
            let rng = if index % 2 == 0 || matches!(sap_type, Date | Time) { &mut header } else { &mut *rng };
            match (sap_type, length) {
                (Time, _) => format!("{:02}{:02}{:02}", rng.u8(..24), rng.u8(..60), rng.u8(..60)),
                (Date, _) if rng.u8(..3) == 0 => "00000000".into(),
                (Date, _) => format!("2026{:02}{:02}", rng.u8(1..13), rng.u8(1..29)),
                (Packed, _) if rng.bool() => format!("{:>15}", "0.00 "),
                (Packed, _) => format!(
                    "{:>11}.{:02}{}",
                    cents / 100,
                    cents % 100,
                    if rng.u8(..5) == 0 { '-' } else { ' ' }
                ),
                (Int4, _) => format!("{:>9}", rng.u32(..200)),
                (_, 50..) => {
                    let text = (0..rng.u8(1..5)).map(|_| word(rng)).collect::<Vec<_>>().join(" ");
                    accented(rng, text, non_ascii)
                }
                _ if rng.u8(..3) == 0 => "".into(),
                (_, ..10) => WORDS[rng.usize(..4)].chars().take(length).collect(),
                _ => format!("{:010}", 400_000 + 10 * rng.u32(..40)),
            }
        }));
        cells
    };
    Shape::new(name, &fields, (0..rows).map(row))
}

impl Shape {
    fn new(
        name: &'static str,
        fields: &[(SapType, usize, usize)],
        rows: impl Iterator<Item = Vec<String>>,
    ) -> Self {
        let mut end = 0;
        let column = |&(sap_type, length, decimals)| {
            let slot =
                Slot { offset: end, length: if sap_type == SapType::Packed { length + 2 } else { length } };
            end += slot.length;
            (Column { field: Arc::new(Field::new("F", sap_type, length, decimals)), form: Form::Typed }, slot)
        };
        let columns: Vec<_> = fields.iter().map(column).collect();
        let mut plain = Vec::new();
        for cells in rows {
            let padded =
                cells.iter().zip(&columns).map(|(cell, (_, slot))| format!("{cell:0$}", slot.length));
            let row = format!("{:1$}", padded.collect::<String>(), WIDTH / 2);
            plain.extend(row.encode_utf16().flat_map(u16::to_le_bytes));
        }
        Self { name, columns, plain }
    }

    pub fn rows(&self) -> usize {
        self.plain.len() / WIDTH
    }
}
