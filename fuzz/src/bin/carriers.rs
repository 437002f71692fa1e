//! SNC's frames, and the upgrade and the messages of WebSocket RFC, in both directions.

#![no_main]

use erpl::wire::gateway::Conversation;
use erpl::wire::gateway::client::Incoming;
use erpl::wire::gateway::server::frames_of_pieces;
use erpl::wire::http::Head;
use erpl::wire::record::{self, Source, Writer};
use erpl::wire::snc::{self, Answer, Channel, Context, Frame, Level};
use erpl::wire::websocket::{self, Role, WebSocket};
use erpl::wire::{WireError, message_server};
use erpl_fuzz::{Peer, seed};

erpl_fuzz::target!();

const LEVELS: [Level; 3] = [Level::Open, Level::Signed, Level::Sealed];
const LIMIT: usize = 5000;

fn check(input: &[u8]) -> bool {
    match input {
        [0, bytes @ ..] => snc_frame(bytes),
        [1, bytes @ ..] => snc_reply(bytes),
        [2, bytes @ ..] => {
            Head::read_request(&mut { bytes }).is_ok_and(|head| websocket::accept(&head).is_some())
        }
        [3, bytes @ ..] => websocket::upgrade(&mut Peer::new(bytes), "sap:443", "001", "E").is_ok(),
        [4, bytes @ ..] => websocket_reply(bytes),
        [5, bytes @ ..] => WebSocket::new(Peer::new(bytes), Role::Server).receive_request().is_ok(),
        [6, bytes @ ..] => message_server::read_snc_name(bytes).is_ok(),
        _ => false,
    }
}

/// Stands in for Kerberos with tokens that a fuzzer can forge: a letter for the protection, and then the data.
struct Toy;

impl Context for Toy {
    fn seal(&mut self, data: &[u8]) -> Result<Vec<u8>, WireError> {
        Ok([b"E", data].concat())
    }

    fn unseal(&mut self, token: &[u8]) -> Result<(Vec<u8>, bool), WireError> {
        match token {
            [letter @ (b'E' | b'S'), data @ ..] => Ok((data.to_vec(), *letter == b'E')),
            _ => Err(WireError::Insecure("forged".into())),
        }
    }

    fn sign(&mut self, _: &[u8]) -> Result<Vec<u8>, WireError> {
        Ok(b"S".to_vec())
    }

    fn verify(&mut self, _: &[u8], token: &[u8]) -> Result<(), WireError> {
        if token == b"S" { Ok(()) } else { Err(WireError::Insecure("forged".into())) }
    }
}

fn channel(level: Level) -> Channel {
    Channel { level, context: Box::new(Toy) }
}

fn snc_frame(bytes: &[u8]) -> bool {
    for level in LEVELS {
        if let Ok(Answer::Accepted { level: agreed, .. }) = Answer::decode(bytes, level) {
            assert!(agreed >= level);
        }
        if let Ok((_, agreed)) = snc::read_init(bytes, level) {
            assert!(agreed >= level);
        }
        if let Ok(piece) = channel(level).unprotect(bytes) {
            let token = Frame::decode(bytes).unwrap().token;
            assert!(level < Level::Signed || !token.is_empty());
            assert!(level < Level::Sealed || token == [b"E", &piece[..]].concat());
        }
        assert_eq!(channel(level).unprotect(&channel(level).protect(bytes).unwrap()).unwrap(), bytes);
    }
    let Ok(frame) = Frame::decode(bytes) else { return false };
    assert_eq!(Frame::decode(&frame.encode()).unwrap(), frame);
    assert!(Frame::decode(&bytes[..bytes.len() - 1]).is_err());
    true
}

/// No byte of a reply comes from outside a sealed token.
fn snc_reply(bytes: &[u8]) -> bool {
    let (mut peer, mut sealed) = (Peer::new(bytes), channel(Level::Sealed));
    let mut incoming = Incoming::new(&mut peer, LIMIT).protected_by(Some(&mut sealed));
    while let Ok(piece @ [_, ..]) = incoming.available() {
        let token = [b"E", piece].concat();
        assert!(bytes.windows(token.len()).any(|window| window == token));
        incoming.consume(token.len() - 1);
    }
    incoming.finish().is_ok()
}

/// The records that a client reads, it can send, and a server finds their end.
fn websocket_reply(bytes: &[u8]) -> bool {
    let mut socket = WebSocket::new(Peer::new(bytes), Role::Client);
    let (mut incoming, mut value, mut out) = (socket.receive_reply(LIMIT), Vec::new(), Writer::default());
    loop {
        match record::next(&mut incoming, &mut value) {
            Ok(Some(tag)) => out.put(tag, &value),
            Ok(None) => break,
            Err(_) => return false,
        };
    }
    let Ok(size) = incoming.finish() else { return false };
    assert!(size <= LIMIT);
    let (message, mut client) = (out.finish(), WebSocket::new(Peer::new(&[]), Role::Client));
    client.send(&message).unwrap();
    assert_eq!(
        WebSocket::new(Peer::new(&client.stream().heard), Role::Server).receive_request().unwrap(),
        message
    );
    true
}

fn seeds() -> Vec<Vec<u8>> {
    let mut records = Writer::default();
    records.put(0x0203, b"a value").mark(0x0503);
    let message = records.finish();
    let mut client = WebSocket::new(Peer::new(&[]), Role::Client);
    client.send(&message).unwrap();
    let mut upgrading = Peer::new(&[]);
    websocket::upgrade(&mut upgrading, "sap:443", "001", "E").unwrap_err();
    let pieces = message.chunks(9).map(|piece| channel(Level::Sealed).protect(piece).unwrap());
    let conversation = Conversation { id: *b"10000001", index: 1 };
    let question = message_server::ask_snc_name([127, 0, 0, 1].into(), 3300);
    let mut seeds = vec![
        seed(0, snc::init(Level::Signed, b"a name", b"a token")),
        seed(0, snc::accept(Level::Sealed, b"a token")),
        seed(0, snc::reject("a reason")),
        seed(1, Vec::from_iter(frames_of_pieces(conversation, pieces, false)).concat()),
        seed(2, upgrading.heard),
        seed(3, "HTTP/1.1 404 Not Found\r\ncontent-length: 0\r\n\r\n"),
        seed(4, Vec::from_iter(websocket::reply_frames(&message, true)).concat()),
        seed(5, &client.stream().heard),
        seed(6, message_server::answer(&question, Some("p:SAP/sim@TEST"), |_| None).unwrap().unwrap()),
    ];
    seeds.extend(LEVELS.map(|level| seed(0, channel(level).protect(&message).unwrap())));
    seeds
}
