//! The frames of a gateway, a SAProuter and a message server, in both directions.

#![no_main]

use std::net::Ipv4Addr;

use erpl::wire::gateway::client::{self, Identity, Incoming, Partner};
use erpl::wire::gateway::server::{self, Event, Gateway};
use erpl::wire::gateway::{Conversation, PIECE_LEN};
use erpl::wire::record::Source;
use erpl::wire::{Secret, WireError, frame, message_server, router};
use erpl_fuzz::{Peer, seed};

erpl_fuzz::target!();

const CONVERSATION: Conversation = Conversation { id: *b"10000001", index: 1 };
const PARTNER: Partner = Partner { host: "sap", service: "sapdp00", uses_snc: false };

fn check(input: &[u8]) -> bool {
    match input {
        [0, bytes @ ..] => from_gateway(bytes),
        [1, bytes @ ..] => from_client(bytes),
        [2, payload @ ..] => to_router(payload),
        [3, payload @ ..] => from_router(payload),
        [4, payload @ ..] => to_message_server(payload),
        [5, payload @ ..] => message_server::read_best_server(payload).is_ok(),
        _ => false,
    }
}

/// The reply, and whether the conversation goes on.
fn receive(peer: &mut Peer, limit: usize) -> Result<(Vec<u8>, bool), WireError> {
    let (mut incoming, mut message) = (Incoming::new(peer, limit), Vec::new());
    while let bytes @ [_, ..] = incoming.available()? {
        let length = bytes.len();
        message.extend_from_slice(bytes);
        incoming.consume(length);
    }
    let (size, goes_on) = incoming.finish()?;
    assert!(message.len() < size && size <= limit);
    Ok((message, goes_on))
}

fn converse(peer: &mut Peer) -> Result<(Vec<u8>, bool), WireError> {
    let [host, program, os_user] = ["here", "erpl", "me"].map(str::to_owned);
    let me = Identity { address: Ipv4Addr::LOCALHOST.into(), host, program, os_user };
    client::greet(peer, &me)?;
    let conversation = client::allocate(peer, &me, PARTNER, 1)?;
    client::send(peer, conversation, None, b"a request")?;
    receive(peer, 2000)
}

/// A message as it is, or for one length in sixteen, spread over about two frames.
fn lengthened(message: &[u8]) -> Vec<u8> {
    if message.len() % 16 == 1 { message.repeat(2 * PIECE_LEN / message.len()) } else { message.to_vec() }
}

fn from_gateway(bytes: &[u8]) -> bool {
    let (mut whole, mut dripping) = (Peer::new(bytes), Peer { step: 7, ..Peer::new(bytes) });
    let [outcome, dripped] =
        [&mut whole, &mut dripping].map(|peer| converse(peer).map_err(|e| e.to_string()));
    assert_eq!((&outcome, &whole.heard), (&dripped, &dripping.heard));
    let Ok((message, goes_on)) = outcome else { return false };

    let used = bytes.len() - dripping.says.len();
    assert!(converse(&mut Peer::new(&bytes[..used - 1])).is_err(), "a reply passes without its last byte");
    if !message.is_empty() {
        let message = lengthened(&message);
        let frames = server::reply_frames(CONVERSATION, &message, !goes_on).collect::<Vec<_>>().concat();
        assert_eq!(receive(&mut Peer::new(&frames), usize::MAX).unwrap(), (message, goes_on));
    }
    true
}

/// What a gateway makes of a client's bytes, up to the first that it refuses.
fn events(gateway: &mut Gateway, mut bytes: &[u8]) -> Vec<Event> {
    let mut payload = Vec::new();
    let next =
        || frame::read_any(&mut bytes, &mut payload).and_then(|()| gateway.receive(&payload, None)).ok();
    std::iter::from_fn(next).collect()
}

fn from_client(bytes: &[u8]) -> bool {
    let mut messages = events(&mut Gateway::new(1), bytes);
    messages.retain(|event| matches!(event, Event::Message(_)));
    let Some(Event::Message(message)) = messages.last() else { return false };
    let (message, mut peer, mut gateway) = (lengthened(message), Peer::new(&[]), Gateway::new(1));
    client::send(&mut peer, CONVERSATION, None, &message).unwrap();
    gateway.receive(&[2; 64], None).unwrap();
    assert_eq!(events(&mut gateway, &peer.heard).pop(), Some(Event::Message(message)));
    true
}

fn to_router(payload: &[u8]) -> bool {
    let Ok(request) = router::Request::decode(payload) else { return false };
    assert!((1..request.hops.len()).contains(&request.next));
    assert_eq!(router::Request::decode(&request.encode()), Ok(request));
    true
}

fn from_router(payload: &[u8]) -> bool {
    let Ok(answer) = router::Answer::decode(payload) else { return false };
    assert_eq!(answer == router::Answer::Accepted, payload == frame::PONG);
    // A message that is not UTF-8 grows when it is mended, and may then be cut again.
    if !matches!(&answer, router::Answer::Refused { message, .. } if !message.is_ascii()) {
        assert_eq!(router::Answer::decode(&answer.encode()), Ok(answer));
    }
    true
}

fn serve(payload: &[u8]) -> Result<Option<Vec<u8>>, erpl::wire::Malformed> {
    message_server::answer(payload, Some("p:SAP/sim@TEST"), |group| {
        (group == "PUBLIC").then_some((Ipv4Addr::LOCALHOST, 3307))
    })
}

fn to_message_server(payload: &[u8]) -> bool {
    let Ok(answer) = serve(payload) else { return false };
    if let Some(answer) = answer {
        message_server::read_attached(&answer).unwrap();
        let asks_for_a_server = payload[66..68] == [2, 1];
        if let (true, Ok(Some(best))) = (asks_for_a_server, message_server::read_best_server(&answer)) {
            assert_eq!((&*best.host, best.gateway_port), ("127.0.0.1", 3307));
        }
    }
    true
}

/// What our client and our gateway say up to the reply. Each round takes them one answer further.
fn opening() -> (Vec<u8>, Vec<u8>) {
    let (mut client, mut gateway) = (Vec::new(), Vec::new());
    for _ in 0..4 {
        let mut peer = Peer::new(&gateway);
        converse(&mut peer).unwrap_err();
        (client, gateway) = (peer.heard, Vec::new());
        for event in events(&mut Gateway::new(1), &client) {
            if let Event::Answer(payload) = event {
                frame::append(&mut gateway, &[&payload]);
            }
        }
    }
    (client, gateway)
}

fn seeds() -> Vec<Vec<u8>> {
    let (client, gateway) = opening();
    let mut ping = Vec::new();
    frame::append(&mut ping, &[frame::PING]);
    let reply = |ends| server::reply_frames(CONVERSATION, b"a reply", ends).next().unwrap();
    let mut farewell = Vec::new();
    client::cancel(&mut farewell, CONVERSATION).unwrap();
    client::deallocate(&mut farewell, CONVERSATION).unwrap();
    let hop =
        |host: &str| router::Hop { host: host.into(), service: "3299".into(), password: Secret::new("pw") };
    let refusal = router::Answer::Refused { code: router::PERMISSION_DENIED, message: "no route".into() };
    let question = message_server::ask_best_server("PUBLIC");
    vec![
        seed(0, [&gateway[..], &reply(false)].concat()),
        seed(0, [&ping[..], &gateway, &ping, &reply(true)].concat()),
        seed(1, [client, ping, farewell].concat()),
        seed(2, router::Request { hops: vec![hop("one"), hop("two"), hop("sap")], next: 1 }.encode()),
        seed(3, router::Answer::Accepted.encode()),
        seed(3, refusal.encode()),
        seed(4, message_server::attach()),
        seed(4, message_server::detach()),
        seed(4, &question),
        seed(5, serve(&question).unwrap().unwrap()),
    ]
}
