//! The messages of a real system's WebSocket RFC decode, however they are cut.

use erpl::wire::logon::Answer;
use erpl::wire::text::Encoding;
use erpl::wire::websocket::{Role, WebSocket};
use erpl::wire::{Reply, Request};

use crate::Script;
use crate::captures::capture;

/// A peer that sends the capture as binary messages of this length. A client's frames have a mask, here of zeros.
fn peer(name: &str, length: usize, me: Role) -> WebSocket<Script> {
    let frame = |piece: &[u8]| match me {
        Role::Client => [&[0x82, piece.len() as u8], piece].concat(),
        Role::Server => [&[0x82, 0x80 | piece.len() as u8, 0, 0, 0, 0], piece].concat(),
    };
    WebSocket::new(Script::new(capture(name).chunks(length).flat_map(frame).collect()), me)
}

#[test]
#[ignore = "needs the captures"]
fn a_real_logon_and_a_real_call_decode() {
    for length in [1, 7, 125] {
        let Answer::Accepted(system) =
            Answer::decode(&mut peer("wrfc_logon_accepted", length, Role::Client).receive_reply(1000))
                .unwrap()
        else {
            panic!("the logon was accepted")
        };
        assert_eq!([&system.id, &system.release, &system.user], ["TST", "758", "TESTUSER1"]);

        let message = peer("wrfc_invoke_request", length, Role::Server).receive_request().unwrap();
        let request = Request::decode(&message).unwrap();
        assert_eq!(request.function, "STFC_CONNECTION");

        let mut socket = peer("wrfc_invoke_response", length, Role::Client);
        let mut incoming = socket.receive_reply(10_000);
        let Reply::Success(results) = Reply::decode(&mut incoming, &request).unwrap() else {
            panic!("the call succeeded")
        };
        assert_eq!(incoming.finish().unwrap(), capture("wrfc_invoke_response").len());
        let [sent, echoed] = [request.parameters.value("REQUTEXT"), results.value("ECHOTEXT")]
            .map(|it| Encoding::Utf16.decode(it.unwrap()));
        assert!(!sent.is_empty() && sent == echoed, "{sent} {echoed}");
    }
}
