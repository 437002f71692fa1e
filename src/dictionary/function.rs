//! Finds out what a system's read function can do, and which generation it is.

use super::{Caller, ReadCall, RowOutput};
use crate::error::{Error, Kind, Result};
use crate::schema::{Field, Generation, ReadFunction, SapType, Table};
use crate::transport::{Call, Failure, advice};
use crate::wire::layout::{RFC_FUNINT, TAB512};

const INTERFACE: &str = "RFC_GET_FUNCTION_INTERFACE";
/// No field can have this name.
const NO_FIELD: &str = "?";
/// The outputs of the Data Services functions, of which they fill the narrowest that fits.
const BUCKETS: [(&str, usize); 5] = [
    ("TBLOUT128", 128),
    ("TBLOUT512", 512),
    ("TBLOUT2048", 2048),
    ("TBLOUT8192", 8192),
    ("TBLOUT30000", 30000),
];

/// Reads the function's interface, which the system's release does not tell.
pub fn inspect_function(caller: Caller<'_>, name: &str) -> Result<ReadFunction> {
    let call = Call::new(INTERFACE)
        .text("FUNCNAME", 30, name)
        .text("NONE_UNICODE_LENGTH", 1, "X")
        .table_out("PARAMS", &RFC_FUNINT);
    let rows =
        caller(&call).and_then(|results| Ok(results.rows("PARAMS")?)).map_err(|failure| match failure {
            Failure::Fault(fault) if fault.key == "FU_NOT_FOUND" => advice::from_fault(
                Kind::Config,
                &fault,
                format!("This system has no function {name}. Check read_function."),
            ),
            failure => advice::explain(failure, INTERFACE, &format!("look at the interface of {name}")),
        })?;
    let find = |parameter: &str| rows.iter().find(|row| RFC_FUNINT.text(row, "PARAMETER") == parameter);
    let has = |parameter| find(parameter).is_some();
    let outputs: Vec<_> = match find("DATA") {
        Some(row) => {
            let width = RFC_FUNINT.int(row, "INTLENGTH").and_then(|width| usize::try_from(width).ok());
            let is_standard = RFC_FUNINT.text(row, "TABNAME") == TAB512.name;
            vec![("DATA", width.filter(|&width| width > 0 && !is_standard).unwrap_or(512))]
        }
        None => BUCKETS.into_iter().filter(|(bucket, _)| has(bucket) && has("OUT_TABLE")).collect(),
    };
    let lacking = ["QUERY_TABLE", "ROWSKIPS", "ROWCOUNT", "OPTIONS", "FIELDS"].into_iter().find(|p| !has(p));
    if let Some(lacking) = lacking.or(outputs.is_empty().then_some("DATA")) {
        return Err(Error::config(format!(
            "{name} has no parameter {lacking}. read_function must name RFC_READ_TABLE, a copy of it, or a /SAPDS/ or /BODS/ variant."
        )));
    }
    let (sorts, et_data) = (has("GET_SORTED"), has("ET_DATA") && has("USE_ET_DATA_4_RETURN"));
    let generation = if sorts || et_data { Generation::Early } else { Generation::Classic };
    Ok(ReadFunction { name: name.to_owned(), generation, sorts, et_data, outputs })
}

/// Tells the early generation from the late by a call that reads no row. It asks for two fields in reverse
/// order: early returns them in dictionary order, and late as asked.
pub fn probe_generation(
    function: &ReadFunction,
    caller: Caller<'_>,
    table: &Table,
) -> Result<Generation, Failure> {
    if function.generation == Generation::Classic {
        return Ok(Generation::Classic);
    }
    let plain = |field: &&Field| {
        !field.sap_type.is_string() && !matches!(field.sap_type, SapType::LongChar | SapType::LongRaw)
    };
    let mut fields = table.fields.iter().map(AsRef::as_ref).filter(plain);
    let (Some(first), Some(second)) = (fields.next(), fields.next()) else {
        return probe_with_one_field(function, caller, table);
    };
    let read_call =
        ReadCall { route: RowOutput::Nothing, ..ReadCall::new(&table.name, vec![&second.name, &first.name]) };
    let places = read_call.places(caller(&read_call.call(function))?.as_ref())?;
    Ok(if places[0].position == 0 { Generation::Late } else { Generation::Early })
}

/// For a table with one usable field. It also asks for a field that does not exist: early drops it, and late
/// raises an exception, which leaves no trace in SAP.
fn probe_with_one_field(
    function: &ReadFunction,
    caller: Caller<'_>,
    table: &Table,
) -> Result<Generation, Failure> {
    let read_call = ReadCall {
        route: RowOutput::Nothing,
        ..ReadCall::new(&table.name, vec![&table.fields[0].name, NO_FIELD])
    };
    let mut call = read_call.call(function);
    if function.et_data && table.fields[0].sap_type.is_string() {
        call = call.text("USE_ET_DATA_4_RETURN", 1, "X");
    }
    match caller(&call) {
        Err(Failure::Fault(fault)) if matches!(&*fault.key, "TABLE_WITHOUT_DATA" | "FIELD_NOT_VALID") => {
            Ok(Generation::Late)
        }
        outcome => outcome.map(|_| Generation::Early),
    }
}
