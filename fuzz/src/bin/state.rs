//! Fuzzes an extract's state files. A state that parses must survive being stored again and resumed from, and a
//! damaged file must never pass for a different state.

#![no_main]

use std::sync::LazyLock;

use erpl::extract::format::{
    self, Checkpoint, DataFile, Latest, RunArguments, RunState, StampWindow, Stored, Window,
};
use erpl::extract::stamp::{Stamp, recent_rows};
use erpl::extract::watermark::Watermark;
use erpl::filter::{Bound, Context, InjectionCheck, KeyColumns, KeyRange};
use erpl::plan::Piece;
use erpl::schema::Table;
use erpl::simulator::data::Definition;
use erpl_fuzz::{checked_lines, described, seed};
use serde_json::{Value, json};

erpl_fuzz::target!();

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let columns = ["C* CHAR 90", "N* NUMC 2", "P* DEC 15", "D* DATS", "T* TIMS", "X* RAW 1", "U* UTCLONG"];
    described(&Definition::built_in("ZT", "", &columns))
});

/// After a first byte of 0, the input is a whole file. After 1, it is a bare state, which gets its correct checksum
/// here because the fuzzer would never find that.
fn check(input: &[u8]) -> bool {
    let file = match input {
        [0, file @ ..] => file.to_vec(),
        [1, state @ ..] => match serde_json::from_slice::<Value>(state) {
            Ok(state) => format::encode(&state).unwrap(),
            Err(_) => return false,
        },
        _ => return false,
    };
    if let Some(run) = stable::<RunState>(&file) {
        resume(&run);
        return true;
    }
    stable::<Latest>(&file).is_some()
}

/// Decodes `file`, and asserts that the state survives a round trip and that a flipped bit or a cut is noticed.
fn stable<T: Stored>(file: &[u8]) -> Option<T> {
    let decode = |file: &[u8]| format::decode::<T>(file, "state.json", "start again");
    let state = decode(file).ok()?;
    let stored = format::encode(&state).unwrap();
    assert_eq!(format::encode(&decode(&stored).unwrap()).unwrap(), stored);

    let mut damaged = stored.clone();
    damaged[file.len() * 7919 % stored.len()] ^= 1 << (file.len() % 7);
    assert!(decode(&damaged).ok().is_none_or(|state| format::encode(&state).unwrap() == stored));
    assert!(decode(&stored[..stored.len() - 2]).is_err());
    Some(state)
}

/// Does everything that a resumed run does with its state, up to the WHERE lines that it would send to SAP.
fn resume(run: &RunState) {
    assert!(run.files.iter().all(|file| file.rows <= run.rows()));
    let key = KeyColumns { fields: TABLE.fields.clone(), unique: true };
    let pieces = run.checkpoint.iter().filter_map(|it| it.unread(&["C".into()], &[String::new()])).flatten();
    let mut conditions: Vec<_> = pieces.filter_map(|piece| key.condition(&piece.range).ok()).collect();

    if let (Some(window), Ok(stamps)) = (&run.window, Stamp::all(&TABLE, &run.selection.watermark)) {
        let overlap = std::time::Duration::from_secs(900);
        let watermark = Watermark::new(vec!["D".into()], overlap, None, Some("Europe/Berlin")).unwrap();
        let mut next = window.clone();
        for (stamp, own) in stamps.iter().zip(&mut next.stamps) {
            assert!(own.mark() >= own.previous);
            let clock = watermark.clock(stamp);
            own.from = own.mark().and_then(|mark| clock.before(mark)).max(clock.since(window.since));
        }
        let context = Context::new(&TABLE, InjectionCheck::STRICTEST, "100");
        let clauses = [window, &next].map(|window| recent_rows(&stamps, window).clauses(context));
        conditions.extend(clauses.into_iter().flatten().flat_map(|it| it.parts));
    }
    conditions.iter().for_each(|condition| drop(checked_lines(condition)));
}

fn seeds() -> Vec<Vec<u8>> {
    let moment = "2026-03-29T03:05:00".parse().unwrap();
    let key = ["A", "01", "-5", "20260102", "030405", "FF", "2026-01-02 03:04:05.0000001"].map(str::to_owned);
    let range =
        KeyRange { low: Some(Bound::after(key.to_vec())), high: Some(Bound::before(key[..2].to_vec())) };
    let unread = vec![Piece { part: 0, range }];
    let stamp = StampWindow { previous: Some(moment), from: Some(moment), ceiling: moment, largest: None };
    let run = |watermark: &[&str]| RunState {
        selection: RunArguments {
            watermark: watermark.iter().map(|&column| column.into()).collect(),
            ..RunArguments::default()
        },
        window: Some(Window { stamps: vec![stamp.clone(); 2], ..Window::default() }),
        files: vec![DataFile { name: "part-0.parquet".into(), rows: 7, bytes: 900, crc32: Some(1) }; 2],
        checkpoint: Some(Checkpoint::new(vec!["C".into()], &[String::new()]).with_unread(unread.clone())),
        ..RunState::default()
    };
    let runs = [run(&["D", "T"]), run(&["U", "D"]), run(&["P"])];
    let mut latest = Latest::default();
    latest.add(&runs[0]);
    let states = runs.iter().map(|run| json!(run)).chain([json!(latest)]);
    let format_1 = include_bytes!("../../../tests/extract/format1/_erpl/ZITEMS/unfinished/half/state.json");
    let seeds =
        states.flat_map(|state| [seed(0, format::encode(&state).unwrap()), seed(1, state.to_string())]);
    seeds.chain([seed(0, format_1)]).collect()
}
