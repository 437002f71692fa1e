//! The bounds of an earlier run, as a later one may find them: stale, in another order, or damaged.

use erpl::plan::*;
use erpl::schema::SapType;
use fastrand::Rng;

use super::run::{Plan, Run};
use super::server::Server;
use super::table::{Table, one_of};

/// Values that a column of this type cannot hold, or that no WHERE clause can.
fn unfit(sap_type: SapType) -> [&'static str; 3] {
    match sap_type {
        SapType::Int4 => ["2147483648", "1.5", ""],
        SapType::Date => ["20260231", "2026", "00001231"],
        SapType::Raw => ["9ff0", "9F", "XXXX"],
        SapType::Numc => ["1234", "-12", "1A3"],
        _ => ["ABCDEFG", "A|B", "' OR K0 <> '"],
    }
}

pub fn bounds(server: &Server, plan: &Plan, dice: &mut Rng) -> PageBounds {
    let (table, traits) = (server.table.earlier(dice), server.traits.clone());
    let pieces = (0..table.parts).map(|part| Piece { part, ..Piece::default() }).collect();
    let ranges = KeyRanges::new(pieces, traits.clone()).recording();
    let server = Server { table, traits, calls: 0.into(), ..*server };
    let mut run = Run::new(&server, Box::new(ranges), plan, dice);
    run.play().expect("nothing is in the way of the earlier run");
    let mut bounds = run.schedule.paging().bounds();
    if dice.u8(..3) == 0 {
        bounds.pieces.iter_mut().for_each(|piece| damage(piece, &server.traits, dice));
    }
    bounds
}

fn damage(piece: &mut PieceBounds, traits: &KeyTraits, dice: &mut Rng) {
    let (other, share) = (Table::random(dice), one_of(dice, &[0.1, 1.0]));
    let count = |dice: &mut Rng, rows| one_of(dice, &[rows, rows, rows / 2, 0, 1000, usize::MAX]);
    piece.rows = count(dice, piece.rows);
    piece.origin = one_of(dice, &[piece.origin, piece.origin, 0, usize::MAX]);
    let keys = piece.keys.clone();
    for (rows, key) in &mut piece.keys {
        match (dice.f64() < share).then(|| dice.u8(..7)) {
            None => {}
            Some(0) => *rows = count(dice, *rows),
            Some(1) => key.clone_from(&keys[dice.usize(..keys.len())].1),
            Some(2) => *key = dice.choice(&other.rows).map(|row| row.key.to_vec()).unwrap_or_default(),
            Some(3) => key.resize(dice.usize(..6), "1".to_owned()),
            Some(_) => {
                let column = dice.usize(..key.len());
                key[column] = one_of(dice, &unfit(traits.columns.fields[column].sap_type)).to_owned();
            }
        }
    }
}
