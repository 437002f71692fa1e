//! A small random table with awkward keys, whose rows come, go and change while it is read.

use std::ops::Range;

use crate::model::index::{Collation, Index, Row};
use erpl::schema::SapType;
use erpl::schema::SapType::{Char, Date, Int4, Numc, Raw};
use fastrand::Rng;

const SYLLABLES: [&str; 16] =
    ["A", "B", "Z", "a", "z", "0", "9", "/", "=", "_", " x", "'", "Ä", "\u{ff21}", "😀", "CL_"];
/// Each makes a key unwritable.
const SPOILERS: [&str; 9] = ["|", "{", "(", ")", " LEFT", "JOIN x", "\t.", "\0.", "\u{fffd}"];

#[derive(Debug)]
pub struct Stored {
    pub key: Row,
    /// Its place in key order, which rows with equal keys share.
    pub rank: usize,
    /// The part of the filter that it matches, if there are that many.
    pub part: usize,
    /// The calls between which the row is inserted and deleted, or else deleted and inserted again.
    changes: Range<usize>,
    at_first: bool,
    /// The calls before which the row is updated, in order.
    updates: Vec<usize>,
    /// Which of its versions meet the filter's long list, a bit for each. SAP returns the others too.
    listed: u32,
    /// Whether one of its values can never be confirmed, as a rounded float cannot.
    pub is_flawed: bool,
}

impl Stored {
    /// Every update changes all of a row's column groups, and the column of the long list.
    pub fn version(&self, call: usize) -> usize {
        self.updates.partition_point(|&update| update <= call)
    }

    pub fn updates(&self) -> usize {
        self.updates.len()
    }

    pub fn is_listed(&self, version: usize) -> bool {
        self.listed >> (version % 32) & 1 == 1
    }

    /// Whether a read must return it, however it moves between the values of the list.
    pub fn is_due(&self) -> bool {
        self.exists_throughout() && (0..=self.updates()).all(|version| self.is_listed(version))
    }

    pub fn exists(&self, call: usize) -> bool {
        self.changes.contains(&call) != self.at_first
    }

    pub fn exists_throughout(&self) -> bool {
        self.at_first && self.changes.is_empty()
    }
}

#[derive(Debug)]
pub struct Table {
    pub index: Index,
    /// Every row that ever exists, in key order.
    pub rows: Vec<Stored>,
    /// Whether keys can repeat, and be NULL.
    pub is_view: bool,
    pub has_unwritable_keys: bool,
    /// Whether the filter has a list that SAP gets only a cover of.
    pub has_long_list: bool,
    pub parts: usize,
}

pub fn one_of<T: Copy>(dice: &mut Rng, choices: &[T]) -> T {
    choices[dice.usize(..choices.len())]
}

fn collation(dice: &mut Rng) -> Collation {
    let shuffled = Collation::Shuffled(dice.u16(..));
    one_of(dice, &[Collation::Utf8, Collation::Utf16, Collation::DigitsLast, shuffled])
}

impl Table {
    pub fn random(dice: &mut Rng) -> Self {
        let kinds = [(Char, 90), (Char, 90), (Char, 6), (Numc, 3), (Int4, 10), (Date, 8), (Raw, 2)];
        let columns: Vec<_> =
            (0..one_of(dice, &[0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4])).map(|_| one_of(dice, &kinds)).collect();
        let index = Index::new(&columns, collation(dice));
        let (is_view, spoiled) = (dice.u8(..5) == 0, one_of(dice, &[0.0, 0.0, 0.05, 0.6]));
        let (parts, written) = (one_of(dice, &[1, 1, 1, 2, 3]), one_of(dice, &[0.0, 0.0, 0.1, 0.6]));
        let most = one_of(dice, &[3, 20, 40, 60, 120]);
        let mut keys: Vec<Vec<String>> = Vec::new();
        for _ in 0..dice.usize(..=most) {
            // Real keys are skewed: most start as an earlier one does.
            let like = keys.get(dice.usize(..=keys.len())).cloned().unwrap_or_default();
            let mut key = like[..dice.usize(..(like.len() + usize::from(is_view)).max(1))].to_vec();
            for (at, &column) in columns.iter().enumerate().skip(key.len()) {
                let spoil = dice.f64() < spoiled;
                key.push(value(dice, column, like.get(at).map_or("", String::as_str), spoil));
            }
            keys.push(key);
        }
        keys.sort_by(|a, b| index.order(a, b));
        if !is_view {
            keys.dedup();
        }
        let (updated, unlisted) = (one_of(dice, &[0.0, 0.1, 0.8]), one_of(dice, &[0.0, 0.0, 0.3, 0.9]));
        let flawed = one_of(dice, &[0.0, 0.0, 0.2]);
        let row = |key: &Vec<String>| {
            let (first, gap) = (dice.usize(..60), one_of(dice, &[1, 1, 3, 30]));
            let count = if dice.f64() < updated { one_of(dice, &[1, 1, 2, 5, 20, 80]) } else { 0 };
            let mut updates: Vec<_> = (0..count).map(|_| first + dice.usize(..=count * gap)).collect();
            updates.sort();
            let changes = if dice.f64() < written { dice.usize(..20)..dice.usize(..150) } else { 0..0 };
            Stored {
                rank: keys.iter().position(|other| other == key).unwrap(),
                key: key.clone().into(),
                part: dice.usize(..parts + usize::from(parts > 1)),
                at_first: changes.is_empty() || dice.bool(),
                changes,
                updates,
                listed: if dice.f64() < unlisted { dice.u32(..) & dice.u32(..) } else { u32::MAX },
                is_flawed: dice.f64() < flawed,
            }
        };
        Self {
            rows: keys.iter().map(row).collect(),
            index,
            is_view,
            has_unwritable_keys: spoiled > 0.0,
            has_long_list: unlisted > 0.0,
            parts,
        }
    }

    /// The table on an earlier day, when it lacked some of these keys, had others, and may have sorted otherwise.
    pub fn earlier(&self, dice: &mut Rng) -> Self {
        let collation = if dice.bool() { self.index.collation } else { collation(dice) };
        let index = Index { collation, ..self.index.clone() };
        let (lacking, further) = (one_of(dice, &[0.0, 0.1, 0.9]), one_of(dice, &[0, 0, 5, 100]));
        let mut rows = Vec::from_iter(self.rows.iter().map(|row| (row.key.clone(), row.part)));
        rows.retain(|_| dice.f64() >= lacking);
        for _ in 0..further {
            let key = index.fields.iter().map(|field| value(dice, (field.sap_type, field.length), "", false));
            rows.push((key.collect(), dice.usize(..self.parts)));
        }
        rows.sort_by(|a, b| index.order(&a.0, &b.0));
        rows.dedup_by(|a, b| a.0 == b.0);
        let row = |(rank, (key, part))| Stored {
            key,
            rank,
            part,
            changes: 0..0,
            at_first: true,
            updates: Vec::new(),
            listed: u32::MAX,
            is_flawed: false,
        };
        Self { rows: rows.into_iter().enumerate().map(row).collect(), index, ..*self }
    }

    pub fn has_repeated_keys(&self) -> bool {
        self.rows.windows(2).any(|pair| pair[0].rank == pair[1].rank)
    }

    pub fn changing_rows(&self) -> usize {
        self.rows.iter().filter(|row| !row.exists_throughout()).count()
    }
}

fn value(dice: &mut Rng, (sap_type, length): (SapType, usize), like: &str, spoil: bool) -> String {
    match sap_type {
        Numc if spoil => one_of(dice, &["", "7", "1A3"]).to_owned(),
        Numc => format!("{:03}", one_of(dice, &[0, 90, 980]) + dice.u32(..20)),
        Date if spoil => one_of(dice, &["", "20230231", "20261301", "2026"]).to_owned(),
        Date if dice.u8(..8) == 0 => {
            one_of(dice, &["00000000", "00010101", "99991231", "20240229"]).to_owned()
        }
        Date => format!(
            "{}{:02}{:02}",
            one_of(dice, &[1999, 2026, 2026]),
            one_of(dice, &[2, 9, 12]),
            dice.u8(1..29)
        ),
        Int4 => (one_of(dice, &[i32::MIN, -20, 0, 980, i32::MAX - 39]) + dice.i32(0..40)).to_string(),
        Raw => format!("{:04X}", one_of(dice, &[0, 0x9FF0, 0xFFE0]) + dice.u16(..32)),
        _ => {
            let mut text: String = like.chars().take(dice.usize(..5)).collect();
            text.extend((0..dice.usize(..4)).map(|_| one_of(dice, &SYLLABLES)));
            if spoil {
                text += &if dice.u8(..4) == 0 { "=".repeat(70) } else { one_of(dice, &SPOILERS).to_owned() };
                text += one_of(dice, &SYLLABLES);
            }
            while text.encode_utf16().count() > length || text.ends_with(' ') {
                text.pop();
            }
            text
        }
    }
}
