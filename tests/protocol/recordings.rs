//! The native client says what SAP's SDK said.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::time::Duration;

use crate::Script;
use crate::framed;
use crate::identity;
use crate::unframed;
use erpl::config::Config;
use erpl::dictionary::ReadCall;
use erpl::runtime::{CancelToken, Deadline};
use erpl::schema::{Generation, ReadFunction, RowSkips};
use erpl::transport::Connector;
use erpl::transport::native::Native;
use erpl::wire::gateway::client::{self, Incoming, Partner};
use erpl::wire::gateway::server::{Event, Gateway};
use erpl::wire::gateway::{HEADER_LEN, Header};
use erpl::wire::logon::{Answer, Logon, Opening};
use erpl::wire::record::{self, tag};
use erpl::wire::text::Encoding;
use erpl::wire::{FaultKind, Reply, Request, Rows, Secret};

const LOGON_FRAME: usize = 4;
const EYE_CATCHER_LEN: usize = 12;

/// The payloads that the client sent, and those that the server sent.
fn recording(name: &str) -> [Vec<Vec<u8>>; 2] {
    let bytes = crate::outside_file("ERPL_RECORDINGS", name);
    let (mut rest, mut sides) = (&bytes[..], [Vec::new(), Vec::new()]);
    while let Some((&[_, sender, a, b, c, d], after)) = rest.split_first_chunk() {
        let (payload, after) = after.split_at(u32::from_be_bytes([a, b, c, d]) as usize);
        sides[usize::from(sender == b'S')].push(payload.to_vec());
        rest = after;
    }
    sides
}

fn records(frame: &[u8], skip: usize) -> Vec<(u16, Vec<u8>)> {
    let (mut message, mut value) = (&frame[HEADER_LEN + skip..], Vec::new());
    std::iter::from_fn(|| Some((record::next(&mut message, &mut value).unwrap()?, value.clone()))).collect()
}

#[test]
#[ignore = "needs the recordings"]
fn given_the_same_ids_and_names_a_logon_is_the_sdks_byte_for_byte() {
    for (name, encoding, compression) in
        [("compressed_read", Encoding::Latin1, true), ("logon_unicode", Encoding::Utf16, false)]
    {
        let [sdk, server] = recording(name);
        let recorded = records(&sdk[LOGON_FRAME], EYE_CATCHER_LEN);
        let value = |wanted| &recorded.iter().find(|(tag, _)| *tag == wanted).unwrap().1;
        let nonce =
            u128::from_str_radix(std::str::from_utf8(&sdk[1][HEADER_LEN + 42..][..32]).unwrap(), 16).unwrap();
        let logon = Logon {
            opening: Opening { session: value(tag::SESSION)[..].try_into().unwrap(), compression },
            client: "001".into(),
            user: "DEVELOPER".into(),
            password: Secret::new("secret"),
            language: "E".into(),
            ..Logon::default()
        };
        let seed = u32::from_le_bytes(value(tag::PASSWORD)[..4].try_into().unwrap());

        let mut script = Script::new(framed(&server));
        client::greet(&mut script, &identity()).unwrap();
        let partner = Partner { host: "127.0.0.1", service: "sapdp00", uses_snc: false };
        let conversation = client::allocate(&mut script, &identity(), partner, nonce).unwrap();
        client::send(&mut script, conversation, None, &logon.encode(&identity(), encoding, seed)).unwrap();
        assert_eq!(unframed(&script.heard), sdk[..=LOGON_FRAME], "{name}");
        assert_eq!(Logon::decode(&sdk[LOGON_FRAME][HEADER_LEN..]).unwrap().0, logon);
    }
}

/// A frame without what differs from one process to the next.
fn anonymous(index: usize, frame: &[u8]) -> Vec<Vec<u8>> {
    let blanked = |spans: &[(usize, usize)]| {
        let mut frame = frame.to_vec();
        spans.iter().for_each(|&(start, end)| frame[start..end].fill(0));
        vec![frame]
    };
    match index {
        0 => blanked(&[(10, 20), (30, 46)]),
        1 => blanked(&[(HEADER_LEN + 42, HEADER_LEN + 74), (HEADER_LEN + 249, HEADER_LEN + 261)]),
        4 | 5 => {
            let own = [tag::SESSION, tag::PASSWORD, tag::HOST, tag::PROGRAM];
            let records = records(frame, if index == LOGON_FRAME { EYE_CATCHER_LEN } else { 0 });
            let spelled = records.into_iter().map(|(tag, value)| {
                [&tag.to_be_bytes()[..], if own.contains(&tag) { &[][..] } else { &value }].concat()
            });
            spelled.chain([frame[..HEADER_LEN].to_vec()]).collect()
        }
        // After a reply of several frames, the SDK sets one byte in its logoff that it otherwise leaves zero.
        6 => blanked(&[(25, 26)]),
        _ => blanked(&[]),
    }
}

#[test]
#[ignore = "needs the recordings"]
fn a_whole_read_by_the_native_client_equals_the_sdks_apart_from_ids_and_names() {
    let [sdk, server] = recording("compressed_read");
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut config = Config::default();
    let port = listener.local_addr().unwrap().port().to_string();
    for (name, value) in [
        ("ashost", "127.0.0.1"),
        ("sysnr", "00"),
        ("gwserv", &port),
        ("client", "001"),
        ("user", "DEVELOPER"),
        ("passwd", "secret"),
    ] {
        config.set_parameter(name, value);
    }
    let replay = std::thread::spawn(move || {
        let (mut stream, mut heard) = (listener.accept().unwrap().0, Vec::new());
        stream.write_all(&framed(&server)).unwrap();
        stream.read_to_end(&mut heard).unwrap();
        unframed(&heard)
    });
    let function = ReadFunction {
        name: "RFC_READ_TABLE".into(),
        generation: Generation::Late,
        sorts: true,
        et_data: true,
        outputs: vec![("DATA", 512)],
    };
    let read_call = ReadCall { window: RowSkips::first(3000), ..ReadCall::new("ZNAMES", vec!["PROGNAME"]) };
    let deadline = Deadline::new(Duration::from_secs(60), &CancelToken::default(), &CancelToken::default());
    let mut session = Native::new(&config).unwrap().open(None, &deadline).unwrap();
    let results = session.call(&read_call.call(&function), &deadline).unwrap();
    drop(session);

    assert_eq!(results.rows("DATA").unwrap().len(), 3000);
    let anonymous = |frames: &[Vec<u8>]| {
        frames.iter().enumerate().map(|(index, frame)| anonymous(index, frame)).collect::<Vec<_>>()
    };
    assert_eq!(anonymous(&replay.join().unwrap()), anonymous(&sdk));
}

fn long_request(sdk: &[Vec<u8>]) -> Vec<u8> {
    let mut gateway = Gateway::new(1);
    let messages = sdk.iter().filter_map(|frame| {
        if let Event::Message(message) = gateway.receive(frame, None).unwrap() { Some(message) } else { None }
    });
    messages.last().unwrap()
}

#[test]
#[ignore = "needs the recordings"]
fn a_long_request_is_cut_into_the_sdks_frames() {
    let [sdk, _] = recording("big_request");
    let mut script = Script::new(Vec::new());
    client::send(&mut script, Header::split(&sdk[5]).unwrap().0.conversation(), None, &long_request(&sdk))
        .unwrap();
    assert_eq!(unframed(&script.heard), sdk[5..8]);
}

#[test]
#[ignore = "needs the recordings"]
fn a_table_from_saps_own_coder_inflates_as_a_stock_inflater_says() {
    let [sdk, _] = recording("big_request");
    let request = Request::decode(&long_request(&sdk)).unwrap();
    let table = request.parameters.table("OPTIONS").unwrap();
    let Rows::Compressed(stream) = &table.rows else { panic!("the SDK compresses 640 lines") };
    let filler = 2 + (stream[16] & 3);
    let deflate: Vec<_> =
        stream[16..].windows(2).map(|pair| pair[0] >> filler | pair[1] << (8 - filler)).collect();
    let mut expected = Vec::new();
    flate2::read::DeflateDecoder::new(&deflate[..]).read_to_end(&mut expected).unwrap();
    assert_eq!(expected.len(), 640 * 144);
    assert!(table.to_rows().unwrap().concat() == expected);
}

#[test]
#[ignore = "needs the recordings"]
fn refusals_exceptions_messages_and_dumps_are_told_apart() {
    let ([_, refused], [_, errors]) = (recording("logon_refused"), recording("errors"));
    let answer = Answer::decode(&mut &refused[3][HEADER_LEN..]).unwrap();
    assert!(
        matches!(answer, Answer::Refused(fault) if fault.text == "Name or password is incorrect (repeat logon)")
    );
    let failures = [4, 5, 6, 11].map(|index| {
        let mut script = Script::new(framed(&errors[index..=index]));
        let mut incoming = Incoming::new(&mut script, usize::MAX);
        let Reply::Failure(fault) = Reply::decode(&mut incoming, &Request::default()).unwrap() else {
            panic!("frame {index}")
        };
        (fault.kind, fault.to_string(), incoming.finish().unwrap().1)
    });
    let dump = "TSV_TNEW_PAGE_ALLOC_FAILED: No more memory available to add rows to an internal table. (message 00 341)";
    assert_eq!(
        failures,
        [
            (FaultKind::Exception, "TABLE_NOT_AVAILABLE: ZNONE (message DA 131)".to_owned(), true),
            (FaultKind::Exception, "DATA_BUFFER_EXCEEDED (message AD 559)".to_owned(), true),
            (FaultKind::Message, "Table ZMESSAGE is locked (message 00 398)".to_owned(), false),
            (FaultKind::Dump, dump.to_owned(), false),
        ]
    );
}

#[test]
#[ignore = "needs the recordings"]
fn tables_that_are_answered_by_number_get_their_names_back() {
    let [sdk, server] = recording("metadata_and_small_read");
    let request = Request::decode(&sdk[sdk.len() - 2][HEADER_LEN..]).unwrap();
    let Reply::Success(results) =
        Reply::decode(&mut &server[server.len() - 1][HEADER_LEN..], &request).unwrap()
    else {
        panic!()
    };
    assert_eq!(results.table("FIELDS").map(|table| (table.width, table.count)), Some((206, 2)));
}
