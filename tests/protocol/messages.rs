//! Our client and our gateway, joined in memory.

use erpl::wire::gateway::client::{self, Incoming};
use erpl::wire::gateway::server::{Event, Gateway, reply_frames};
use erpl::wire::{Parameters, Reply, ReplyContext, Request, Table, WireError, frame};

use crate::{Script, framed, unframed};

fn rows(count: usize) -> Table {
    let mut random = fastrand::Rng::with_seed(1);
    Table::plain("DATA", 1024, std::iter::repeat_with(|| random.u8(b'A'..b'E')).take(count * 1024).collect())
}

fn frames_of(reply: &Reply) -> Vec<Vec<u8>> {
    let context = ReplyContext {
        request: &Request::default(),
        session: [0; 16],
        program: "SAPLSDTX",
        microseconds: 1.0,
    };
    unframed(
        &reply_frames(Gateway::new(1).conversation(), &reply.encode(context), false)
            .collect::<Vec<_>>()
            .concat(),
    )
}

fn receive(script: &mut Script) -> Result<Reply, WireError> {
    Reply::decode(&mut Incoming::new(script, usize::MAX), &Request::default())
}

#[test]
fn a_request_of_many_pieces_waits_for_the_gateway_and_arrives_whole() {
    let mut request = Request::new("Z_LONG");
    request.parameters.tables.push(rows(700));
    request.parameters.set("BLOB", vec![7; 70_000]);
    let mut gateway = Gateway::new(1);
    let mut acknowledgement = vec![0; 80];
    acknowledgement[..2].copy_from_slice(&[0x06, 0x07]);
    let mut script = Script::new(framed(&[acknowledgement]));
    client::send(&mut script, gateway.conversation(), None, &request.encode(None)).unwrap();

    let frames = unframed(&script.heard);
    assert_eq!(frames.iter().position(|frame| frame[1] == 0x07), Some(21));
    gateway.receive(&[2; 64], None).unwrap();
    let Some(Event::Message(message)) =
        frames.iter().map(|frame| gateway.receive(frame, None).unwrap()).last()
    else {
        panic!()
    };
    assert_eq!(Request::decode(&message).unwrap(), request);
}

#[test]
fn pings_and_idle_frames_inside_a_reply_change_nothing() {
    let sent = rows(100);
    let mut frames = frames_of(&Reply::Success(Parameters {
        tables: vec![sent.clone().compressed_if_large()],
        ..Parameters::default()
    }));
    let mut idle = vec![0; 80];
    idle[..2].copy_from_slice(&[0x06, 0xce]);
    frames.splice(1..1, [frame::PING.to_vec(), idle]);
    let mut script = Script::new(framed(&frames));
    let Reply::Success(results) = receive(&mut script).unwrap() else { panic!() };
    assert_eq!(results.table("DATA").unwrap().to_rows(), sent.to_rows());
    assert_eq!(unframed(&script.heard), [frame::PONG]);
}

#[test]
fn a_reply_that_is_cut_anywhere_or_miscounts_its_rows_is_refused() {
    let reply = |table| {
        framed(&frames_of(&Reply::Success(Parameters { tables: vec![table], ..Parameters::default() })))
    };
    let whole = reply(rows(2));
    assert!(receive(&mut Script::new(whole.clone())).is_ok());
    assert!((0..whole.len()).all(|end| receive(&mut Script::new(whole[..end].to_vec())).is_err()));
    for count in [1, 3] {
        assert!(receive(&mut Script::new(reply(Table { count, ..rows(2) }))).is_err());
    }
}
