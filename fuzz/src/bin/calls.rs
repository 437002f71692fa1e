//! What a call of any function reads: a description on either route, a value in any form, and a caller's text for a
//! scalar. A value that is accepted survives the way there and back.

#![no_main]

use std::cell::Cell;
use std::sync::Arc;

use erpl::dictionary::{describe_by_field_info, describe_by_metadata};
use erpl::function::{
    CallOptions, Input, Reply as FunctionReply, Request as FunctionRequest, encode, list_fields,
};
use erpl::transport::native::NativeResults;
use erpl::transport::{Call, Failure, Results};
use erpl::wire::abap::{Direction, Field, Interface, Kind, Literal, Parameter, Type, Value};
use erpl::wire::layout::Value::{Bytes, Number, Text};
use erpl::wire::layout::{self, Structure};
use erpl::wire::{Parameters, Reply, ReplyContext, Request, Table, xml};
use erpl_fuzz::seed;

erpl_fuzz::target!();

const LETTERS: [&str; 16] = ["C", "N", "D", "T", "X", "P", "b", "s", "I", "8", "F", "a", "e", "p", "g", "y"];

fn scalar(letter: &str) -> Type {
    Type::scalar(Kind::of_letter(letter).unwrap(), 6, 2).unwrap()
}

fn structure(fields: impl IntoIterator<Item = (String, Type)>) -> Type {
    let fields = fields.into_iter().map(|(name, type_)| Field { name, type_, description: String::new() });
    Type::structure("S", fields.collect()).unwrap()
}

/// A parameter of each form.
fn interface() -> Interface {
    let fields = |letters: &[&str]| structure(letters.iter().map(|it| (format!("/F/{it}"), scalar(it))));
    let table = |row| Type::table("T", row).unwrap();
    let deep = structure([("A".into(), table(fields(&LETTERS))), ("B".into(), table(table(scalar("g"))))]);
    let parameters = vec![
        Parameter::new("DEEP", Direction::Export, deep),
        Parameter::new("FLAT", Direction::Export, fields(&LETTERS[..14])),
        Parameter::new("TEXT", Direction::Export, scalar("g")),
        Parameter::new("ROWS", Direction::Tables, table(fields(&LETTERS[..14]))),
    ];
    Interface { name: "F".into(), parameters, exceptions: Vec::new() }
}

fn results(call: &Call, mut message: &[u8]) -> Result<Box<dyn Results>, Failure> {
    let Ok(Reply::Success(parameters)) = Reply::decode(&mut message, &Request::default()) else {
        return Err(Failure::TooLarge);
    };
    // A few bytes of a compressed table can claim more rows than the fuzzer may allocate.
    if parameters.tables.iter().any(|table| table.count.saturating_mul(table.width) > 1 << 24) {
        return Err(Failure::TooLarge);
    }
    Ok(Box::new(NativeResults::checked(call, parameters, None, 0)?))
}

fn reads_reply(message: &[u8]) -> bool {
    let read = |arrow| {
        let options = CallOptions { arrow, ..CallOptions::default() };
        let request = FunctionRequest::new(Arc::new(interface()), &Vec::new(), &options).unwrap();
        let reply = FunctionReply::read(&request, results(&request.call, message).ok()?.as_ref()).ok()?;
        Some(reply.outputs.warnings)
    };
    let as_dicts = read(false);
    assert_eq!(as_dicts, read(true));
    as_dicts.is_some()
}

fn survives(value: &Value, type_: &Type) {
    let written = xml::encode("P", value.view());
    assert_eq!(xml::encode("P", xml::decode(&written, type_).unwrap().view()), written);
}

fn check(input: &[u8]) -> bool {
    let Some((&choice, rest)) = input.split_first() else { return false };
    // Every call gets the same reply, so a type that names itself has no end but the limit.
    let calls = Cell::new(0);
    let caller = |call: &Call| {
        assert!(calls.replace(calls.get() + 1) < 10_000);
        results(call, rest)
    };
    let described = match choice % 20 {
        0 => return reads_reply(rest),
        1 => describe_by_metadata(&caller, "F", "E"),
        2 => describe_by_field_info(&caller, "F", choice > 127),
        3 => {
            let type_ = &interface().parameters[0].type_;
            return xml::decode(rest, type_).map(|value| survives(&value, type_)).is_ok();
        }
        other => {
            let (type_, text) =
                (scalar(LETTERS[usize::from(other) - 4]), String::from_utf8_lossy(rest).into_owned());
            let input = if choice > 127 { Input::Number(text) } else { Input::TextOrHex(text) };
            return encode("P", &type_, &input).map(|value| survives(&value, &type_)).is_ok();
        }
    };
    let Ok(interface) = described else { return false };
    list_fields(&interface, true);
    interface.parameters.iter().for_each(|it| survives(&Value::initial(&it.type_), &it.type_));
    true
}

fn reply(parameters: Parameters) -> Vec<u8> {
    let context =
        ReplyContext { request: &Request::default(), session: [0; 16], program: "", microseconds: 0.0 };
    Reply::Success(parameters).encode(context)
}

fn table(name: &str, layout: &Structure, rows: &[&[(&str, layout::Value<'_>)]]) -> Table {
    Table::plain(name, layout.width(2), rows.iter().flat_map(|row| layout.row(row)).collect())
}

fn seeds() -> Vec<Vec<u8>> {
    let (interface, mut values) = (interface(), Parameters::default());
    let row = Literal::texts([("/F/C", "a&b"), ("/F/D", "20260231"), ("/F/P", "-1.5"), ("/F/e", "1E+40")]);
    let lists = Literal::Rows(vec![Literal::Rows(vec![Literal::text("<ä>")])]);
    let rows = Literal::Rows(vec![row.clone(); 2]);
    let literals = [Literal::Fields(vec![("A", rows.clone()), ("B", lists)]), row, Literal::text("x"), rows];
    for (parameter, literal) in interface.parameters.iter().zip(literals) {
        values.put(&parameter.name, parameter.direction, literal.to_value(&parameter.type_).unwrap().view());
    }
    let parameter: &[_] =
        &[("PARAMCLASS", Text("T")), ("PARAMETER", Text("P")), ("TABNAME", Text("S")), ("EXID", Text("u"))];
    let field: &[_] = &[
        ("TYPENAME", Text("S")),
        ("FIELDNAME", Text("A")),
        ("LFIELDNAME", Text("SUB-A")),
        ("INTTYPE", Text("C")),
        ("INTLEN", Number(4)),
        ("INTLEN_UC", Number(4)),
        ("TABLENGTH_UC", Number(4)),
    ];
    let tables = vec![
        table("PARAMETERS", &layout::RFC_METADATA_PARAMS, &[parameter]),
        table("DATATYPESCONT", &layout::RFC_METADATA_DDIC, &[field]),
        table("INDIRECTTYPES", &layout::RFC_METADATA_DDIC_INDIRECT, &[]),
        table("FUNC_ERRORS", &layout::RFC_FUNC_ERROR, &[]),
    ];
    let metadata = Parameters { tables, ..Parameters::default() };
    let tables = vec![
        table("PARAMS", &layout::RFC_FUNINT, &[parameter]),
        table("DFIES_TAB", &layout::DFIES, &[field]),
    ];
    let mut field_info = Parameters { tables, ..Parameters::default() };
    field_info.set_text("DDOBJTYPE", "INTTAB", 8);
    field_info.set("DFIES_WA", Vec::new());
    field_info.set("X030L_WA", layout::X030L.row(&[("TABLEN", Bytes(&[0, 0, 0, 4]))]));
    #[rustfmt::skip]
    let texts = [
        "ab", "12", "31.12.2026", "8:05 AM", "CAFE", "1.234,50-", "255", "-3", "7", "9", "1e-7", "-7.50", "1E+40",
        "2024-01-02T03:04:05,1234567", "ä", "00ff",
    ];
    let structured = [
        seed(3, &values.deep[0]),
        seed(0, reply(values)),
        seed(1, reply(metadata)),
        seed(2, reply(field_info)),
    ];
    structured.into_iter().chain((4..).zip(texts).map(|(choice, text)| seed(choice, text))).collect()
}
