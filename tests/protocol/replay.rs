//! The native client, from its socket up, against what real systems of 7.52 and 7.58 sent.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::captures::capture;
use crate::framed;
use erpl::config::Config;
use erpl::dictionary::{ReadCall, RowOutput};
use erpl::error::{Error, Kind};
use erpl::runtime::{CancelToken, Deadline};
use erpl::schema::{ReadFunction, RowSkips};
use erpl::transport::native::Native;
use erpl::transport::{Call, Connector, Failure, Results, Session};
use erpl::wire::gateway::HEADER_LEN;
use erpl::wire::gateway::server::{Gateway, reply_frames};
use erpl::wire::record::{self, tag};
use erpl::wire::router::Request;
use erpl::wire::text::trimmed;

const HANDSHAKE: [&str; 3] = ["ni_version_response", "gw_connect_response", "gw_done_server"];

/// The captures end to end, each with its length in front. Some files have it, and some do not.
fn frames(names: &[&str]) -> Vec<u8> {
    let frame = |name: &&str| match capture(name) {
        bytes if name.starts_with("wrfc") => {
            reply_frames(Gateway::new(1).conversation(), &bytes, false).flatten().collect()
        }
        bytes if bytes[0] == 0 => bytes,
        bytes => framed(&[bytes]),
    };
    names.iter().flat_map(frame).collect()
}

fn deadline() -> Deadline {
    Deadline::new(Duration::from_secs(60), &CancelToken::default(), &CancelToken::default())
}

/// Logs on to a peer that says this. `{}` in a keyword's value is the peer's port.
fn log_on(keywords: &[(&str, &str)], says: Vec<u8>) -> Result<Box<dyn Session>, Failure> {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port().to_string();
    std::thread::spawn(move || {
        let mut stream = listener.accept()?.0;
        stream.write_all(&says)?;
        stream.read_to_end(&mut Vec::new())
    });
    let keywords: Vec<_> =
        keywords.iter().map(|(name, value)| (name.to_string(), value.replace("{}", &port))).collect();
    let url = format!("sap://DEVELOPER:secret@127.0.0.1:{port}?client=001");
    Native::new(&Config::resolve(Some(&url), &keywords, &Default::default())?)?.open(None, &deadline())
}

fn refusal(keywords: &[(&str, &str)], names: &[&str]) -> Error {
    match log_on(keywords, frames(names)).err() {
        Some(Failure::Fatal(error)) => error,
        other => panic!("a refusal is never tried again, but this is {other:?}"),
    }
}

/// A logon that is accepted, and then one call.
pub fn answer(call: &Call, names: &[&str]) -> Result<Box<dyn Results>, Failure> {
    let says = frames(&[&HANDSHAKE[..], &["wrfc_logon_accepted"], names].concat());
    log_on(&[], says).unwrap().call(call, &deadline())
}

fn inspect(name: &str) -> Result<ReadFunction, Error> {
    erpl::dictionary::inspect_function(&|call| answer(call, &[name]), "RFC_READ_TABLE")
}

fn read_table() -> ReadFunction {
    inspect("gfi_uncompressed_params_response").unwrap()
}

/// The one compressed table in these frames, by a stock inflater.
fn inflated(names: &[&str]) -> Vec<u8> {
    let message: Vec<_> = names.iter().flat_map(|name| capture(name).split_off(HEADER_LEN)).collect();
    let (mut rest, mut value, mut stream) = (&message[..], Vec::new(), Vec::new());
    while let Some(found) = record::next(&mut rest, &mut value).unwrap() {
        stream.extend(value.iter().filter(|_| found == tag::COMPRESSED));
    }
    let filler = 2 + (stream[16] & 3);
    let deflate: Vec<u8> =
        stream[16..].windows(2).map(|pair: &[u8]| pair[0] >> filler | pair[1] << (8 - filler)).collect();
    let mut plain = Vec::new();
    flate2::read::DeflateDecoder::new(&deflate[..]).read_to_end(&mut plain).unwrap();
    plain
}

#[test]
#[ignore = "needs the captures"]
fn a_real_interface_tells_what_the_read_function_can_do() {
    let function = read_table();
    assert_eq!((function.sorts, function.et_data, function.width()), (true, true, 512));
    let missing = inspect("gfi_fu_not_found_response").unwrap_err();
    assert_eq!((missing.kind, missing.details.sap_key.as_deref()), (Kind::Config, Some("FU_NOT_FOUND")));
}

#[test]
#[ignore = "needs the captures"]
fn a_compressed_interface_whose_rows_have_end_padding_arrives_whole() {
    let names = ["gfi_compressed_params_response"];
    let call = Call::new("RFC_GET_FUNCTION_INTERFACE").table_out("PARAMS", &erpl::wire::layout::RFC_FUNINT);
    let results = answer(&call, &names);
    let rows = results.unwrap().rows("PARAMS").unwrap();
    assert!(rows.len() == 44 && rows.concat() == inflated(&names));
}

#[test]
#[ignore = "needs the captures"]
fn a_table_that_7_58_compressed_and_cut_inside_a_record_arrives_whole() {
    let names = ["multiframe_read_table_part1", "multiframe_read_table_part2"];
    let function = read_table();
    let read_call = ReadCall { window: RowSkips::first(2000), ..ReadCall::new("DD03L", Vec::new()) };
    let results = answer(&read_call.call(&function), &names).unwrap();
    assert_eq!(read_call.output(&function, results.as_ref()).unwrap(), ("DATA", 2000));
    let rows = results.rows("DATA").unwrap();
    assert!(rows.concat() == inflated(&names));
    assert!(trimmed(&rows[1999]).starts_with("VXWDY_0054                    |VRSFLAG "));
}

#[test]
#[ignore = "needs the captures"]
fn a_table_that_7_52_compressed_gives_each_cell() {
    let names: Vec<_> = (0..7).map(|part| format!("multiframe_rrt_ucon752_{part:02}")).collect();
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    let function = read_table();
    let function = ReadFunction { et_data: false, ..function };
    let fields = "FUNCNAME ACTUAL_PHASE SPAU_RELEVANT DURATION_DAYS END_PHASE SECURE_BY_DEFAULT ORIGIN_SID";
    let read_call = ReadCall::new("UCONRFCSTATEHEAD", fields.split(' ').collect());
    let cells = read_call.texts(&function, &|call| answer(call, &names)).unwrap();
    assert_eq!(cells[9999], ["LXE_EXTED_DELETESERVERTUS", "L", "", "        0", "20261229", "", "NPL"]);
    let split = |row| trimmed(row).split('|').map(|cell| cell.trim_end().to_owned()).collect::<Vec<_>>();
    assert!(cells == inflated(&names).chunks(1024).map(split).collect::<Vec<_>>());
}

struct Collected(Vec<String>);

impl erpl::transport::LineSink for Collected {
    fn restart(&mut self) {
        self.0.clear();
    }

    fn push(&mut self, block: erpl::wire::LineBlock<'_>) {
        self.0.extend(block.each().map(|line| String::from_utf8(line.to_vec()).unwrap()));
    }
}

fn et_data(name: &str, fields: &str) -> Vec<String> {
    let function = read_table();
    let read_call = ReadCall {
        route: RowOutput::EtData { delimiter: '|' },
        lines: vec!["ARBGB = 'FL'".to_owned()],
        ..ReadCall::new("T100", fields.split(' ').collect())
    };
    let sink = Arc::new(Mutex::new(Collected(Vec::new())));
    let results =
        answer(&Call { line_sink: Some(sink.clone()), ..read_call.call(&function) }, &[name]).unwrap();
    // FIELDS comes back under its number, and not its name.
    assert!(read_call.places(results.as_ref()).unwrap().iter().map(|field| field.position).eq(0..4));
    let (_, count) = read_call.output(&function, results.as_ref()).unwrap();
    let lines = sink.lock().unwrap().0.clone();
    assert_eq!(lines.len(), count);
    lines
}

#[test]
#[ignore = "needs the captures"]
fn real_et_data_gives_its_lines_unescaped() {
    let lines = et_data("basxml_et_data_multirow_response", "SPRSL ARBGB MSGNR TEXT");
    assert_eq!(lines.len(), 10);
    assert_eq!(lines[2], "E|FL|003|Unable to run a 'REMOTE' function module in update task");
    assert_eq!(lines[6], "E|FL|007|Function group &1 copied to function group &2");
    // Four fields come as five parts, because a string holds the delimiter.
    let lines = et_data("basxml_et_data_response", "CLIENT_UUID CLIENT_ID TOKEN_ENDPOINT PROFILE");
    assert_eq!(lines[0].split('|').map(str::len).collect::<Vec<_>>(), [32, 48, 26, 58, 7]);
}

#[test]
#[ignore = "needs the captures"]
fn a_real_exception_brings_its_four_variables() {
    let outcome = answer(&Call::new("Z_RAISE"), &["exception_msg_variables_response"]);
    let Err(Failure::Fault(fault)) = outcome else { panic!("no fault") };
    assert_eq!(fault.to_string(), "FOUR_VARIABLES: ALPHA1 BRAVO2 CHARLIE3 DELTA4 (message 00 398)");
}

#[test]
#[ignore = "needs the captures"]
fn real_refusals_of_a_logon_are_final() {
    for (name, words) in [
        ("signon_incomplete_752_response", "CALL_FUNCTION_SIGNON_INCOMPL: Logon data incomplete"),
        ("cpic_logon_error_response", "ended the session at logon"),
    ] {
        let error = refusal(&[], &[&HANDSHAKE[..], &[name]].concat());
        assert!(error.kind == Kind::Logon && error.message.contains(words), "{error}");
    }
}

#[test]
#[ignore = "needs the captures"]
fn a_real_router_opens_a_route_or_says_why_not() {
    let route = [("saprouter", "/H/127.0.0.1/S/{}")];
    let error = refusal(&route, &["ni_rterr_route_denied"]);
    assert!(error.message.contains("route permission denied (203.0.113.42 to 10.99.99.99, 3300)"), "{error}");
    let says = frames(&[&["ni_pong_route_accepted"], &HANDSHAKE[..], &["wrfc_logon_accepted"]].concat());
    assert_eq!(log_on(&route, says).unwrap().system().id, "TST");
}

#[test]
#[ignore = "needs the captures"]
fn our_route_is_the_real_one_byte_for_byte() {
    let real = capture("ni_route_payload");
    let route: erpl::config::RouterString = "/H/saprouter.example.com".parse().unwrap();
    assert_eq!(Request { hops: route.to("192.168.88.7", "3300"), next: 1 }.encode(), real);
}

#[test]
#[ignore = "needs the captures"]
fn a_real_message_server_s_denial_is_explained_and_its_lists_are_not_taken_for_a_server() {
    let group = [("mshost", "127.0.0.1"), ("msserv", "{}")];
    let error = refusal(&group, &["sapms_attach_access_denied"]);
    assert!(error.message.contains("access control list"), "{error}");
    for list in ["sapms_grouplist_reply", "sapms_serverlist_reply"] {
        let error = refusal(&group, &["sapms_attach_reply", list]);
        assert!(error.message.contains("answered another question"), "{error}");
    }
}
