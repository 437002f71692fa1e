//! Keys in the shapes that SAP's large tables have. They ascend with the row's number, and need no storage.

use erpl::filter::Key;
use erpl::schema::SapType;
use erpl::schema::SapType::{Char, Numc, Raw};

#[derive(Clone, Copy)]
pub struct Shape {
    pub name: &'static str,
    pub columns: &'static [(SapType, usize)],
    pub key: fn(Place) -> Key,
}

pub const REPOSRC: Shape = Shape { name: "REPOSRC", columns: &[(Char, 40), (Char, 1)], key: program };
pub const ACDOCA: Shape = Shape {
    name: "ACDOCA",
    columns: &[(Char, 2), (Char, 4), (Numc, 4), (Char, 10), (Char, 6)],
    key: line_item,
};
pub const DENSE: Shape =
    Shape { name: "dense NUMC", columns: &[(Numc, 10)], key: |place| vec![format!("{:010}", place.row)] };
pub const ALL: [Shape; 6] = [
    REPOSRC,
    ACDOCA,
    Shape { name: "CDHDR", columns: &[(Char, 15), (Char, 90), (Char, 10)], key: change },
    Shape { name: "GUID", columns: &[(Raw, 16)], key: guid },
    DENSE,
    Shape { name: "comb", columns: &[(Char, 69)], key: comb },
];

impl Shape {
    pub fn key(&self, row: usize, rows: usize) -> Key {
        (self.key)(Place { row, rows })
    }
}

/// A row among those whose keys start as its own does so far.
pub struct Place {
    pub row: usize,
    rows: usize,
}

impl Place {
    /// Divides the rows by these weights, and goes into the share of this one.
    fn pick<T>(&mut self, shares: impl IntoIterator<Item = (T, usize), IntoIter: Clone>) -> T {
        let shares = shares.into_iter();
        let total: usize = shares.clone().map(|share| share.1).sum();
        let mut before = 0;
        for (value, weight) in shares {
            if (self.row + 1) * total <= self.rows * (before + weight) {
                let [start, end] = [before, before + weight].map(|sum| self.rows * sum / total);
                (self.row, self.rows) = (self.row - start, end - start);
                return value;
            }
            before += weight;
        }
        unreachable!("the last share ends with the last row")
    }

    /// Letters, each as often as in English.
    fn word(&mut self, length: usize) -> String {
        let often = [
            82, 15, 28, 43, 127, 22, 20, 61, 70, 2, 8, 40, 24, 67, 75, 19, 1, 60, 63, 91, 28, 10, 24, 2, 20,
            1,
        ];
        (0..length).map(|_| self.pick(('A'..='Z').zip(often))).collect()
    }
}

fn program(mut place: Place) -> Key {
    let family = place.pick([
        ("/1BCDWB/", 30),
        ("/IWBEP/CL_", 30),
        ("CL_", 380),
        ("CX_", 20),
        ("F", 40),
        ("IF_", 40),
        ("L", 260),
        ("M", 40),
        ("R", 90),
        ("SAPL", 67),
        ("Z", 3),
    ]);
    let name = format!("{family}{}_{}", place.word(2), place.word(2));
    let width = if family.ends_with('_') { 30 } else { 0 };
    vec![format!("{name:=<width$}CM{:04X}", place.row), "A".to_owned()]
}

fn line_item(mut place: Place) -> Key {
    let ledger = place.pick([("0L", 6), ("2L", 3), ("3L", 1)]);
    let company = place.pick((1..=20).map(|rank| (900 + 100 * rank, 1000 / rank)));
    let year = place.pick((2019..=2026).zip(4..));
    let kind = place.pick([(1, 20), (19, 10), (49, 45), (51, 10), (90, 15)]);
    let (document, line) = (place.row / 4, place.row % 4 + 1);
    vec![
        ledger.to_owned(),
        company.to_string(),
        year.to_string(),
        format!("{kind:02}{document:08}"),
        format!("{line:06}"),
    ]
}

fn change(mut place: Place) -> Key {
    let (class, start, digits) = place.pick([
        (("ADRESSE", "BP  ", 10), 8),
        (("BANF", "", 10), 4),
        (("BELEG", "1001000", 14), 15),
        (("DEBI", "", 10), 1),
        (("EINKBELEG", "45", 8), 12),
        (("MATERIAL", "", 18), 35),
        (("VERKBELEG", "", 10), 25),
    ]);
    vec![class.to_owned(), format!("{start}{:0digits$}", place.row / 3), format!("{:010}", 7 * place.row)]
}

fn guid(place: Place) -> Key {
    vec![format!("{:032X}", u128::MAX / place.rows as u128 * place.row as u128)]
}

/// At each character of a long stem, 8% of the remaining rows branch off.
fn comb(mut place: Place) -> Key {
    let mut key = String::new();
    while key.len() < 58 && !key.ends_with(['A', 'Z']) {
        key.push(place.pick([('A', 4), ('M', 92), ('Z', 4)]));
    }
    vec![format!("{key}{:09}", place.row)]
}
