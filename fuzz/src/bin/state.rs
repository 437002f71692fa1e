//! An extract's state files. What is read can be stored again and resumed from, and damage never passes for a state.

#![no_main]

use std::sync::LazyLock;

use erpl::dictionary::Table;
use erpl::extract::state::{self, Checkpoint, DataFile, Latest, Mark, RunState, Selection, Window};
use erpl::extract::watermark::{Stamp, Watermark};
use erpl::filter::{Bound, Context, KeyColumns, KeyRange, Screen};
use erpl::plan::Piece;
use erpl::scan::Options;
use erpl::simulator::data::Definition;
use erpl_fuzz::{checked_lines, described, seed};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

erpl_fuzz::target!();

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let columns = ["C* CHAR 90", "N* NUMC 2", "P* DEC 15", "D* DATS", "T* TIMS", "X* RAW 1", "U* UTCLONG"];
    described(&Definition::built_in("ZT", "", &columns))
});

/// An input is a whole file, or a state that gets its right checksum, since the fuzzer would never find that.
fn check(input: &[u8]) -> bool {
    let file = match input {
        [0, file @ ..] => file.to_vec(),
        [1, state @ ..] => match serde_json::from_slice::<Value>(state) {
            Ok(state) => state::encode(&state).unwrap(),
            Err(_) => return false,
        },
        _ => return false,
    };
    if let Some(run) = stable::<RunState>(&file) {
        resume(&run);
        return true;
    }
    let Some(latest) = stable::<Latest>(&file) else { return false };
    latest.marks.iter().for_each(|mark| assert!(latest.mark(&mark.scope).is_some()));
    true
}

fn stable<T: Serialize + DeserializeOwned>(file: &[u8]) -> Option<T> {
    let decode = |file: &[u8]| state::decode::<T>(file, "state.json", "start again");
    let state = decode(file).ok()?;
    let stored = state::encode(&state).unwrap();
    assert_eq!(state::encode(&decode(&stored).unwrap()).unwrap(), stored);

    let mut damaged = stored.clone();
    damaged[file.len() * 7919 % stored.len()] ^= 1 << (file.len() % 7);
    assert!(decode(&damaged).ok().is_none_or(|state| state::encode(&state).unwrap() == stored));
    assert!(decode(&stored[..stored.len() - 2]).is_err());
    Some(state)
}

/// All that a run makes of its state, up to the lines that it sends.
fn resume(run: &RunState) {
    assert!(run.files.iter().all(|file| file.rows <= run.rows()));
    let key = KeyColumns { fields: TABLE.fields.clone(), unique: true };
    let pieces = run.checkpoint.iter().flat_map(|checkpoint| &checkpoint.unread);
    let mut conditions: Vec<_> = pieces.filter_map(|piece| key.condition(&piece.range).ok()).collect();

    let options = Options::from_json(r#"{"table": "ZT"}"#).unwrap();
    let mut filter = run.selection.apply(options).ok().and_then(|options| options.filter);
    if let (Some(window), Ok(stamp)) = (&run.window, Stamp::new(&TABLE, &run.selection.watermark)) {
        let wish = json!({"columns": [], "overlap": {"secs": 900, "nanos": 0}, "timezone": "Europe/Berlin"});
        let next =
            serde_json::from_value::<Watermark>(wish).unwrap().window(&stamp, window.mark(), run.started);
        assert!(window.mark() >= window.previous);
        filter = stamp.narrow(stamp.narrow(filter, window.from), next.unwrap().from);
    }
    let context = Context::new(&TABLE, Screen::STRICTEST, "100");
    conditions
        .extend(filter.and_then(|filter| filter.clauses(context).ok()).into_iter().flat_map(|it| it.parts));
    conditions.iter().for_each(|condition| drop(checked_lines(condition)));
}

fn seeds() -> Vec<Vec<u8>> {
    let moment = "2026-03-29T03:05:00".parse().unwrap();
    let key = ["A", "01", "-5", "20260102", "030405", "FF", "2026-01-02 03:04:05.0000001"].map(str::to_owned);
    let range =
        KeyRange { low: Some(Bound::after(key.to_vec())), high: Some(Bound::before(key[..2].to_vec())) };
    let unread = vec![Piece { part: 0, range }];
    let run = |filter, watermark: &[&str]| RunState {
        selection: Selection {
            filter,
            watermark: watermark.iter().map(|&column| column.into()).collect(),
            ..Selection::default()
        },
        window: Some(Window { previous: Some(moment), from: Some(moment), ceiling: moment, largest: None }),
        files: vec![DataFile { name: "part-0.parquet".into(), rows: 7, bytes: 900 }; 2],
        checkpoint: Some(Checkpoint { bounds: vec!["C".into()], parts: vec![], unread: unread.clone() }),
        ..RunState::default()
    };
    let runs = [
        run(json!({"abap": "C = 'A'"}), &["D", "T"]),
        run(json!({"any": [[{"column": "N", "operator": "in", "values": [{"number": "1"}]}]]}), &["U"]),
        run(json!({"keys": {"columns": ["D"], "rows": [["null"]]}}), &["P"]),
    ];
    let latest = Latest { marks: vec![Mark { scope: runs[0].scope(), value: moment }], ..Latest::default() };
    let states = runs.iter().map(|run| json!(run)).chain([json!(latest)]);
    states.flat_map(|state| [seed(0, state::encode(&state).unwrap()), seed(1, state.to_string())]).collect()
}
