//! What this system's RFC_READ_TABLE, or the function that stands in for it, can do.

use super::{Caller, Field, Route, SapType, Selection, Table};
use crate::error::{Error, Kind, Result};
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

/// The three implementations that SAP has shipped.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Generation {
    Classic,
    /// Also what is assumed until a probe has told early from late, since it is the more awkward.
    Early,
    Late,
}

impl std::fmt::Display for Generation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Classic => "classic",
            Self::Early => "early",
            Self::Late => "late",
        })
    }
}

#[derive(Debug, Clone)]
pub struct ReadFunction {
    pub name: String,
    pub generation: Generation,
    /// Has GET_SORTED.
    pub sorts: bool,
    /// Has ET_DATA.
    pub et_data: bool,
    /// The tables in which rows can come back, and their widths in characters, narrowest first.
    pub outputs: Vec<(&'static str, usize)>,
}

impl ReadFunction {
    /// What every read function can do.
    pub fn least(name: &str) -> Self {
        let (generation, outputs) = (Generation::Classic, vec![("DATA", 1)]);
        Self { name: name.to_owned(), generation, sorts: false, et_data: false, outputs }
    }

    /// Reads the function's interface. The release does not tell what it holds.
    pub fn inspect(caller: Caller<'_>, name: &str) -> Result<Self> {
        let call = Call::new(INTERFACE)
            .text("FUNCNAME", 30, name)
            .text("NONE_UNICODE_LENGTH", 1, "X")
            .table_out("PARAMS", &RFC_FUNINT);
        let rows =
            caller(&call).and_then(|results| Ok(results.rows("PARAMS")?)).map_err(
                |failure| match failure {
                    Failure::Fault(fault) if fault.key == "FU_NOT_FOUND" => advice::from_fault(
                        Kind::Config,
                        &fault,
                        format!("This system has no function {name}. Check read_function."),
                    ),
                    failure => {
                        advice::explain(failure, INTERFACE, &format!("look at the interface of {name}"))
                    }
                },
            )?;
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
        let lacking =
            ["QUERY_TABLE", "ROWSKIPS", "ROWCOUNT", "OPTIONS", "FIELDS"].into_iter().find(|p| !has(p));
        if let Some(lacking) = lacking.or(outputs.is_empty().then_some("DATA")) {
            return Err(Error::config(format!(
                "{name} has no parameter {lacking}. read_function must name RFC_READ_TABLE, a copy of it, or a /SAPDS/ or /BODS/ variant."
            )));
        }
        let (sorts, et_data) = (has("GET_SORTED"), has("ET_DATA") && has("USE_ET_DATA_4_RETURN"));
        let generation = if sorts || et_data { Generation::Early } else { Generation::Classic };
        Ok(Self { name: name.to_owned(), generation, sorts, et_data, outputs })
    }

    /// Tells early from late by a call that reads no row: early puts the fields back into dictionary order.
    pub fn probe_generation(&self, caller: Caller<'_>, table: &Table) -> Result<Generation, Failure> {
        if self.generation == Generation::Classic {
            return Ok(Generation::Classic);
        }
        let plain = |field: &&Field| {
            !field.sap_type.is_string() && !matches!(field.sap_type, SapType::LongChar | SapType::LongRaw)
        };
        let mut fields = table.fields.iter().map(AsRef::as_ref).filter(plain);
        let (Some(first), Some(second)) = (fields.next(), fields.next()) else {
            return self.probe_with_one_field(caller, table);
        };
        let selection = Selection {
            route: Route::Nothing,
            ..Selection::new(&table.name, vec![&second.name, &first.name])
        };
        let selected = selection.selected(caller(&selection.call(self))?.as_ref())?;
        Ok(if selected[0].position == 0 { Generation::Late } else { Generation::Early })
    }

    /// Early drops a field that does not exist, and late declines it with an exception that leaves no trace.
    fn probe_with_one_field(&self, caller: Caller<'_>, table: &Table) -> Result<Generation, Failure> {
        let selection = Selection {
            route: Route::Nothing,
            ..Selection::new(&table.name, vec![&table.fields[0].name, NO_FIELD])
        };
        let mut call = selection.call(self);
        if self.et_data && table.fields[0].sap_type.is_string() {
            call = call.text("USE_ET_DATA_4_RETURN", 1, "X");
        }
        match caller(&call) {
            Err(Failure::Fault(fault)) if matches!(&*fault.key, "TABLE_WITHOUT_DATA" | "FIELD_NOT_VALID") => {
                Ok(Generation::Late)
            }
            outcome => outcome.map(|_| Generation::Early),
        }
    }

    /// The characters that one row of DATA can hold.
    pub fn width(&self) -> usize {
        match self.outputs.last().map_or(0, |output| output.1) {
            // The Data Services functions are reported to refuse rows of about 2,000.
            2048 => 1990,
            width => width,
        }
    }

    /// The most characters that a field takes in DATA.
    pub fn slot(&self, field: &Field) -> usize {
        match (field.sap_type, self.generation) {
            (SapType::Packed, Generation::Early) => field.length + 1,
            (SapType::Packed, Generation::Late) => field.length + 1 + usize::from(field.decimals > 0),
            _ => field.length,
        }
    }

    /// Whether there is ET_DATA, and it writes the field's stored values. It writes three types as their data
    /// element, which runs a conversion exit.
    pub fn et_data_is_exact(&self, field: &Field) -> bool {
        let is_converted = matches!(field.sap_type, SapType::Int4 | SapType::Float | SapType::UtcLong);
        self.et_data && (field.conversion_exit.is_empty() || !is_converted)
    }

    /// Whether DATA carries the field's values whole, or else marks those that it cut.
    pub fn data_is_exact(&self, field: &Field) -> bool {
        match field.sap_type {
            SapType::Float | SapType::DecFloat | SapType::Raw | SapType::LongRaw => false,
            SapType::Packed => self.generation != Generation::Early,
            SapType::UtcLong => field.length >= "0001-01-01 00:00:00.0000000".len(),
            other => !other.is_string(),
        }
    }
}
