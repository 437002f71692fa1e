//! Each limit of the protocol lets its own size pass, and refuses the next by name.

use erpl::wire::gateway::client::Incoming;
use erpl::wire::gateway::server::{Gateway, reply_frames};
use erpl::wire::{Request, Table, WireError, frame};

use crate::{Script, framed};

#[track_caller]
fn assert_limit<T>(limit: usize, words: &str, read: impl Fn(usize) -> Result<T, WireError>) {
    assert_eq!(read(limit).err().map(|error| error.to_string()), None);
    let refusal = read(limit + 1).err().unwrap().to_string();
    assert!(refusal.contains(words), "{refusal}");
}

#[test]
fn a_frame_holds_a_mebibyte() {
    assert_limit(1 << 20, "limit of 1048576 bytes", |size| {
        frame::read_any(&mut &framed(&[vec![0; size]])[..], &mut Vec::new())
    });
}

#[test]
fn a_row_holds_65_536_characters() {
    assert_limit(65_536, "limit of 131072", |characters| {
        let mut request = Request::new("Z_WIDE");
        request.parameters.tables.push(Table::plain("DATA", 2 * characters, vec![7; 2 * characters]));
        Request::decode(&request.encode(None))
    });
}

#[test]
fn a_message_holds_1024_parameters() {
    assert_limit(1024, "more than 1024 parameters", |count| {
        let mut request = Request::new("Z_MANY");
        (0..count).for_each(|number| request.parameters.set_int(&format!("P{number}"), 1));
        Request::decode(&request.encode(None))
    });
}

#[test]
fn a_reply_is_measured_with_the_heads_of_its_frames() {
    assert_limit(30_000 - 2 * 84, "limit of 30000 bytes", |size| {
        let frames: Vec<_> = reply_frames(Gateway::new(1).conversation(), &vec![0; size], false).collect();
        Incoming::new(&mut Script::new(frames.concat()), 30_000).finish()
    });
}
