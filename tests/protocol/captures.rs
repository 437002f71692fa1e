//! Frames of a real 7.58 system decode.

use std::sync::Arc;

use crate::Script;
use crate::identity;
use arrow_array::cast::AsArray;
use erpl::decode::{Column, Form, RowDecoder, Slot};
use erpl::schema::{Field, SapType};
use erpl::wire::gateway::client::{self, Incoming, Partner};
use erpl::wire::gateway::server::{Event, Gateway};
use erpl::wire::layout::RFC_DB_FLD;
use erpl::wire::{FaultKind, Parameters, Reply, Request};

pub fn capture(name: &str) -> Vec<u8> {
    crate::outside_file("ERPL_CAPTURES", name)
}

fn reply(name: &str) -> Reply {
    let mut script = Script::new(capture(name));
    let mut incoming = Incoming::new(&mut script, usize::MAX);
    let reply = Reply::decode(&mut incoming, &Request::default()).unwrap();
    assert!(incoming.finish().unwrap().1, "the conversation goes on");
    reply
}

fn results(name: &str) -> Parameters {
    match reply(name) {
        Reply::Success(results) => results,
        Reply::Failure(fault) => panic!("{fault}"),
    }
}

#[test]
#[ignore = "needs the captures"]
fn a_real_gateway_is_greeted_and_grants_a_conversation() {
    let frames = ["ni_version_response", "gw_connect_response", "gw_done_server"].map(capture);
    let mut script = Script::new(frames.concat());
    assert_eq!(&client::greet(&mut script, &identity()).unwrap(), b"4103");
    let conversation = client::allocate(
        &mut script,
        &identity(),
        Partner { host: "sap", service: "sapdp00", uses_snc: false },
        1,
    )
    .unwrap();
    assert_eq!(conversation.id, frames[1][44..52]);
    assert!(conversation.id.iter().all(u8::is_ascii_digit));
}

#[test]
#[ignore = "needs the captures"]
fn our_gateway_answers_a_hello_as_the_real_one_did() {
    let (hello, answer) = (capture("ni_version_request"), capture("ni_version_response"));
    assert_eq!(Gateway::new(1).receive(&hello[4..], None).unwrap(), Event::Answer(answer[4..].to_vec()));
}

#[test]
#[ignore = "needs the captures"]
fn a_real_read_of_t000_becomes_arrow() {
    let results = results("rfc_read_table_response");
    let fields = results.table("FIELDS").unwrap().to_rows().unwrap();
    let number = |row: &[u8], member| RFC_DB_FLD.number(row, member).unwrap();
    assert_eq!(
        fields.iter().take(5).map(|row| number(row, "OFFSET")).collect::<Vec<_>>(),
        [0, 4, 30, 56, 62]
    );
    let column = |row: &Vec<u8>| {
        let field = Field::new(&RFC_DB_FLD.text(row, "FIELDNAME"), SapType::Char, number(row, "LENGTH"), 0);
        (
            Column { field: Arc::new(field), form: Form::Typed },
            Slot { offset: number(row, "OFFSET"), length: number(row, "LENGTH") },
        )
    };
    let mut decoder = RowDecoder::new(&fields.iter().map(column).collect::<Vec<_>>(), 2);
    results.table("DATA").unwrap().blocks(&mut |block| decoder.push(block)).unwrap();
    let columns = decoder.finish().unwrap();
    let first: Vec<_> =
        columns.iter().take(5).map(|column| column.array.as_string::<i32>().value(0)).collect();
    assert_eq!(first, ["000", "SAP SE", "Walldorf", "EUR", ""]);
    assert_eq!((columns.len(), columns[0].array.len()), (17, 2));
    assert_eq!(results.xml("ET_DATA"), Some(&b"<ET_DATA></ET_DATA>"[..]));
}

#[test]
#[ignore = "needs the captures"]
fn real_scalars_and_deep_tables_decode() {
    let (flat, deep) = (results("stfc_connection_response"), results("stfc_deep_table_response"));
    assert!(flat.text("RESPTEXT").starts_with("SAP R/3 Rel. 758"));
    let xml = std::str::from_utf8(deep.xml("EXPORT_TAB").unwrap()).unwrap();
    assert!(
        xml.starts_with("<EXPORT_TAB><item><I>1</I><C>ROW01</C>") && xml.ends_with("</item></EXPORT_TAB>")
    );
}

#[test]
#[ignore = "needs the captures"]
fn a_real_exception_keeps_the_session() {
    let reply = reply("stfc_exception_response");
    assert!(!reply.ends_session());
    assert!(
        matches!(reply, Reply::Failure(fault) if fault.kind == FaultKind::Exception && fault.key == "EXAMPLE")
    );
}
