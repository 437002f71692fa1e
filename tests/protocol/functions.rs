//! Calls of SAP's test functions, against what a real 7.58 system was sent and what it answered.

use std::sync::Arc;

use erpl::dictionary::describe_by_field_info;
use erpl::function::{CallOptions, Input, Request as FunctionRequest};
use erpl::transport::native::wire_request;
use erpl::wire::abap::Direction::{self, Changing, Export, Import, Tables};
use erpl::wire::abap::{Field, Interface, Kind, Parameter, Type, Value, View};
use erpl::wire::gateway::HEADER_LEN;
use erpl::wire::record::{self, tag};
use erpl::wire::{Parameters, Reply, Request};

use crate::captures::capture;
use crate::replay::answer;

fn scalar(letter: &str, width: usize) -> Type {
    Type::scalar(Kind::of_letter(letter).unwrap(), width, 0).unwrap()
}

fn structure(fields: &[(&str, &str, usize)]) -> Type {
    let field = |&(name, letter, width): &(&str, &str, usize)| Field {
        name: name.into(),
        type_: scalar(letter, width),
        description: String::new(),
    };
    Type::structure("S", fields.iter().map(field).collect()).unwrap()
}

#[rustfmt::skip]
fn rfctest() -> Type {
    structure(&[
        ("RFCFLOAT", "F", 8), ("RFCCHAR1", "C", 2), ("RFCINT2", "s", 2), ("RFCINT1", "b", 1), ("RFCCHAR4", "C", 8),
        ("RFCINT4", "I", 4), ("RFCHEX3", "X", 3), ("RFCCHAR2", "C", 4), ("RFCTIME", "T", 12), ("RFCDATE", "D", 16),
        ("RFCDATA1", "C", 100), ("RFCDATA2", "C", 100),
    ])
}

fn deep_table() -> Type {
    Type::table("T", structure(&[("I", "I", 4), ("C", "C", 20), ("STR", "g", 8), ("XSTR", "y", 8)])).unwrap()
}

/// The records of a captured frame, without its length and its header.
fn message(name: &str) -> Vec<u8> {
    let frame = capture(name);
    frame[HEADER_LEN + if frame[0] == 0 { 4 } else { 0 }..].to_vec()
}

fn results(name: &str) -> Parameters {
    match Reply::decode(&mut &message(name)[..], &Request::default()).unwrap() {
        Reply::Success(results) => results,
        Reply::Failure(fault) => panic!("{fault}"),
    }
}

fn get(results: &Parameters, name: &str, type_: &Type) -> Value {
    results.get(name, type_).unwrap().unwrap()
}

fn texts(row: View<'_>) -> Vec<String> {
    row.fields().map(|(_, field)| field.text().unwrap_or_else(|| format!("{:x?}", field.content()))).collect()
}

/// All records but the client's release.
fn records(mut message: &[u8]) -> Vec<(u16, Vec<u8>)> {
    let (mut all, mut value) = (Vec::new(), Vec::new());
    while let Some(tag) = record::next(&mut message, &mut value).unwrap() {
        all.extend((tag != tag::CALLER_RELEASE).then(|| (tag, value.clone())));
    }
    all
}

fn fields<const N: usize>(fields: [(&str, &str); N]) -> Vec<(String, Input)> {
    fields.map(|(name, text)| (name.to_owned(), Input::Text(text.to_owned()))).into()
}

fn assert_sends(
    captured: &str,
    name: &str,
    parameters: &[(&str, Direction, Type)],
    inputs: Vec<(String, Input)>,
) {
    let parameters =
        parameters.iter().map(|(name, direction, type_)| Parameter::new(name, *direction, type_.clone()));
    let interface = Interface { name: name.into(), parameters: parameters.collect(), exceptions: Vec::new() };
    let request = FunctionRequest::new(Arc::new(interface), &inputs, &CallOptions::default()).unwrap();
    assert_eq!(records(&wire_request(&request.call).encode(None)), records(&message(captured)));
}

#[test]
#[ignore = "needs the captures"]
fn our_requests_equal_the_captured_ones() {
    let (int, text) = (scalar("I", 4), ("RESPTEXT", Export, scalar("C", 510)));
    let parameters =
        [("COUNTER", Changing, int.clone()), ("RESULT", Export, int.clone()), ("START_VALUE", Import, int)];
    let inputs = fields([("START_VALUE", "10"), ("COUNTER", "1")]);
    assert_sends("stfc_changing_request", "STFC_CHANGING", &parameters, inputs);

    let parameters =
        [("EXPORT_TAB", Export, deep_table()), text.clone(), ("IMPORT_TAB", Import, deep_table())];
    let row = |nth| {
        fields([("I", &format!("{nth}")), ("C", &format!("ROW0{nth}")), ("STR", &format!("string{nth}"))])
    };
    let rows = Input::Rows((1..=3).map(row).map(Input::Fields).collect());
    assert_sends(
        "stfc_deep_table_request",
        "STFC_DEEP_TABLE",
        &parameters,
        vec![("IMPORT_TAB".into(), rows)],
    );

    let table = ("RFCTABLE", Tables, Type::table("", rfctest()).unwrap());
    let parameters = [("ECHOSTRUCT", Export, rfctest()), text, ("IMPORTSTRUCT", Import, rfctest()), table];
    #[rustfmt::skip]
    let input = Input::Fields(fields([
        ("RFCFLOAT", "1.5"), ("RFCCHAR1", "A"), ("RFCINT2", "2"), ("RFCINT1", "1"), ("RFCCHAR4", "ABCD"),
        ("RFCINT4", "4"), ("RFCDATA1", "data1"), ("RFCDATA2", "data2"),
    ]));
    assert_sends(
        "stfc_structure_request",
        "STFC_STRUCTURE",
        &parameters,
        vec![("IMPORTSTRUCT".into(), input)],
    );
}

#[test]
#[ignore = "needs the captures"]
fn real_structures_and_tables_decode() {
    let table = get(&results("stfc_structure_response"), "RFCTABLE", &Type::table("", rfctest()).unwrap());
    let expected =
        ["2.5", "X", "3", "2", "A4H", "5", "[f1, f2, f3]", "YZ", "152316", "20260628", "data1", "data2"];
    assert_eq!(Vec::from_iter(table.view().rows().map(texts)), [expected]);

    let deep = get(&results("stfc_deep_table_response"), "EXPORT_TAB", &deep_table());
    let rows = Vec::from_iter(deep.view().rows().map(texts));
    assert_eq!(
        rows[2..],
        [["3", "ROW03", "string3", "[]"], ["10", "Appended", "20260628", "[de, ad, be, ef]"]]
    );

    let changing = results("stfc_changing_response");
    assert_eq!(
        ["COUNTER", "RESULT"].map(|name| get(&changing, name, &scalar("I", 4)).view().digits()),
        [Some(2), Some(11)]
    );
}

#[test]
#[ignore = "needs the captures"]
fn real_decimal_floats_decode_and_encode_to_the_same_bytes() {
    let results = results("decfloat_response");
    for (name, letter, expected) in [
        ("EV_ZERO", "a", "0"),
        ("EV_ECHO_34", "e", "0"),
        ("EV_MINUS_ONE", "a", "-1"),
        ("EV_FORTY_TWO_DOT_ZERO", "a", "42.0"),
        ("EV_TWELVE_16", "a", "12"),
        ("EV_TWELVE_34", "e", "12"),
        ("EV_WIDE_16", "a", "1234567890123456"),
        ("EV_WIDE_34", "e", "1234567890123456789012345678901234"),
    ] {
        let type_ = scalar(letter, 0);
        assert_eq!(get(&results, name, &type_).view().text().as_deref(), Some(expected));
        let encoded = erpl::function::encode(name, &type_, &Input::Number(expected.into())).unwrap();
        assert_eq!(Some(encoded.view().bytes), results.value(name));
    }
}

/// No reply of DDIF_FIELDINFO_GET has been captured, so each structure is the simulator's TAB512.
fn described(name: &str) -> Interface {
    let simulator = erpl::connection::Connection::open(
        erpl::config::Config::resolve(Some("demo://?transport=native"), &[], &Default::default()).unwrap(),
    )
    .unwrap();
    let caller = |call: &erpl::transport::Call| match &*call.function {
        "RFC_GET_FUNCTION_INTERFACE" => answer(call, &[name]),
        _ => {
            let mut call = call.clone();
            call.parameters.retain(|(name, _)| name != "TABNAME");
            simulator.client.call(&call.text("TABNAME", 30, "TAB512"), &Default::default())
        }
    };
    describe_by_field_info(&caller, "F", false).unwrap()
}

#[test]
#[ignore = "needs the captures"]
fn real_lists_of_parameters_become_interfaces() {
    let read_table = described("gfi_uncompressed_params_response");
    let facts =
        |name| read_table.parameter(name).map(|it| (it.direction, it.optional, it.type_.row().is_some()));
    assert_eq!(
        [facts("QUERY_TABLE"), facts("DATA")],
        [Some((Import, false, false)), Some((Tables, true, true))]
    );
    assert_eq!(read_table.parameter("ROWCOUNT").unwrap().type_, scalar("I", 4));
    assert_eq!((read_table.parameters.len(), read_table.exceptions.len()), (11, 6));
    let long = described("gfi_compressed_params_response");
    assert_eq!(long.parameters.len() + long.exceptions.len(), 44);
}
