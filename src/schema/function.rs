//! What a system's RFC_READ_TABLE, or the function that stands in for it, can do.

use super::{Field, SapType};

/// The three implementations of RFC_READ_TABLE that SAP has shipped.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Generation {
    /// The original. It cannot sort, and has only DATA.
    Classic,
    /// The first with SAP note 2246160, which adds GET_SORTED and ET_DATA. Its DATA can lose a minus sign unmarked,
    /// so it is assumed until a probe shows that the function is late.
    Early,
    /// The current one.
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

/// The abilities of a read function. They decide how columns are grouped into calls, and how a table is paged.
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
    /// A function with only the abilities that every read function has.
    pub fn minimal(name: &str) -> Self {
        let (generation, outputs) = (Generation::Classic, vec![("DATA", 1)]);
        Self { name: name.to_owned(), generation, sorts: false, et_data: false, outputs }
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

    /// Whether the function has ET_DATA, and that returns the field's stored values. For three types it runs the
    /// field's conversion exit, which changes them.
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
