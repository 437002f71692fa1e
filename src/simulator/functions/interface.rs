//! RFC_GET_FUNCTION_INTERFACE: the parameters of each function, in the order in which SAP lists them.

use super::context::Outcome;
use super::dictionary::structure;
use super::tables::table_of;
use crate::simulator::System;
use crate::simulator::data::ET_DATA_TYPE;
use crate::simulator::registry::{Function, Output, ReadFunction, TABLE_WIDTHS};
use crate::wire::layout::RFC_FUNINT;
use crate::wire::layout::Value::{Number, Text};
use crate::wire::{Fault, Parameters};

#[derive(Clone)]
enum Type {
    /// The dictionary field that the parameter is declared LIKE, and its length.
    Char(&'static str, usize),
    Int(&'static str),
    Byte(&'static str),
    Structure(String),
    Lines,
    Exception,
}

use Type::{Byte, Char, Exception, Int, Lines};

/// A parameter's class, name and type. The class is `I` (import), `E` (export), `T` (table) or `X` (exception), in
/// lower case if the parameter is optional.
type Parameter = (char, String, Type);

const TABLE_NAME: Type = Char("DD02L-TABNAME", 30);
const FUNCTION_NAME: Type = Char("RS38L-NAME", 30);
const FLAG: Type = Char("SONV-FLAG", 1);
const BOOLEAN: Type = Char("BOOLE_D", 1);

fn one(class: char, name: &str, like: Type) -> Parameter {
    (class, name.to_owned(), like)
}

fn rows(class: char, name: &str, structure: &str) -> Parameter {
    one(class, name, Type::Structure(structure.to_owned()))
}

fn parameters(function: Function) -> Vec<Parameter> {
    match function {
        Function::Ping => Vec::new(),
        Function::PingAndWait => vec![one('i', "SECONDS", Int("SYST-INDEX"))],
        Function::Interface => vec![
            one('E', "REMOTE_BASXML_SUPPORTED", FLAG),
            one('E', "REMOTE_CALL", FLAG),
            one('E', "UPDATE_TASK", FLAG),
            one('I', "FUNCNAME", FUNCTION_NAME),
            one('i', "LANGUAGE", Char("SYST-LANGU", 1)),
            one('i', "NONE_UNICODE_LENGTH", FLAG),
            rows('T', "PARAMS", "RFC_FUNINT"),
            one('X', "FU_NOT_FOUND", Exception),
        ],
        Function::FieldInfo => vec![
            one('E', "DDOBJTYPE", Char("DD02V-TABCLASS", 8)),
            rows('E', "DFIES_WA", "DFIES"),
            rows('E', "X030L_WA", "X030L"),
            one('i', "ALL_TYPES", FLAG),
            one('i', "FIELDNAME", Char("DFIES-FIELDNAME", 30)),
            one('i', "LANGU", Char("SYST-LANGU", 1)),
            one('I', "TABNAME", TABLE_NAME),
            one('i', "UCLEN", Byte("X030L-UNICODELG")),
            rows('t', "DFIES_TAB", "DFIES"),
            one('X', "NOT_FOUND", Exception),
        ],
        Function::Read(function) => read_parameters(function),
        Function::CountRows => vec![rows('T', "IT_TABLES", "EMTABROWS")],
        Function::CheckAuthority => vec![
            one('E', "EV_AUTHORIZED", FLAG),
            one('I', "IV_FM", FUNCTION_NAME),
            one('i', "IV_USER", Char("SYST-UNAME", 12)),
        ],
        Function::ServerList => vec![rows('t', "LIST", "MSXXLIST"), one('X', "NO_SERVER_LIST", Exception)],
        Function::WorkProcessList => vec![
            one('i', "SRVNAME", Char("MSXXLIST-NAME", 40)),
            rows('T', "WPLIST", "WPINFO"),
            one('X', "SEND_ERROR", Exception),
        ],
    }
}

fn read_parameters(function: ReadFunction) -> Vec<Parameter> {
    let mut all = vec![
        one('i', "DELIMITER", FLAG),
        one('i', "NO_DATA", FLAG),
        one('I', "QUERY_TABLE", TABLE_NAME),
        one('i', "ROWCOUNT", Int("SOID-ACCNT")),
        one('i', "ROWSKIPS", Int("SOID-ACCNT")),
        rows('t', "FIELDS", "RFC_DB_FLD"),
        rows('t', "OPTIONS", "RFC_DB_OPT"),
    ];
    if function.sorts {
        all.push(one('i', "GET_SORTED", BOOLEAN));
    }
    if function.et_data {
        all.extend([one('E', "ET_DATA", Lines), one('i', "USE_ET_DATA_4_RETURN", BOOLEAN)]);
    }
    match function.output {
        Output::Data(width) => all.push(rows('t', "DATA", &format!("TAB{width}"))),
        Output::SmallestThatFits => {
            all.push(one('E', "OUT_TABLE", TABLE_NAME));
            all.extend(
                TABLE_WIDTHS.map(|width| rows('t', &format!("TBLOUT{width}"), &format!("TAB{width}"))),
            );
        }
    }
    #[rustfmt::skip]
    let exceptions = [
        "DATA_BUFFER_EXCEEDED", "FIELD_NOT_VALID", "NOT_AUTHORIZED", "OPTION_NOT_VALID", "TABLE_NOT_AVAILABLE",
        "TABLE_WITHOUT_DATA",
    ];
    all.extend(exceptions.map(|name| one('X', name, Exception)));
    all.sort_by_key(|(class, name, _)| (class.to_ascii_uppercase(), name.clone()));
    all
}

pub fn describe(system: &System, input: &Parameters) -> Outcome {
    let name = input.text("FUNCNAME");
    let function =
        system.function(&name).ok_or_else(|| Fault::exception("FU_NOT_FOUND", "FL", "046", &[&name]))?;
    let character_bytes = if input.text("NONE_UNICODE_LENGTH") == "X" { 1 } else { 2 };
    let rows = parameters(function).into_iter().enumerate().map(|(index, (class, name, like))| {
        let (like, letter, bytes) = match &like {
            Char(like, length) => (*like, "C", length * character_bytes),
            Int(like) => (*like, "I", 4),
            Byte(like) => (*like, "X", 1),
            Type::Structure(name) => {
                (&name[..], "u", structure(name).map_or(0, |row| row.offsets(character_bytes).1))
            }
            Lines => (ET_DATA_TYPE, "h", 8),
            Exception => ("", "", 0),
        };
        let (table, field) = like.split_once('-').unwrap_or((like, ""));
        RFC_FUNINT.row(&[
            ("PARAMCLASS", Text(&class.to_ascii_uppercase().to_string())),
            ("PARAMETER", Text(&name)),
            ("TABNAME", Text(table)),
            ("FIELDNAME", Text(field)),
            ("EXID", Text(letter)),
            ("POSITION", Number(index + 1)),
            ("INTLENGTH", Number(bytes)),
            ("OPTIONAL", Text(if class.is_lowercase() { "X" } else { "" })),
        ])
    });
    let mut results =
        Parameters { tables: vec![table_of("PARAMS", &RFC_FUNINT, rows)], ..Parameters::default() };
    results.set_text("REMOTE_BASXML_SUPPORTED", "", 1);
    results.set_text("REMOTE_CALL", "R", 1);
    results.set_text("UPDATE_TASK", "", 1);
    Ok(results)
}
