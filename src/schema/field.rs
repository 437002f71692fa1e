//! One column of a table, as SAP's dictionary describes it.

/// The families of dictionary types that are rendered, parsed and compared alike.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SapType {
    /// CHAR, CLNT, CUKY, UNIT, LANG.
    Char,
    /// NUMC, ACCP.
    Numc,
    /// LCHR.
    LongChar,
    /// SSTRING.
    ShortString,
    String,
    /// DEC, CURR, QUAN.
    Packed,
    Int1,
    /// INT2, PREC.
    Int2,
    Int4,
    Int8,
    Float,
    Date,
    Time,
    UtcLong,
    Raw,
    /// LRAW.
    LongRaw,
    RawString,
    DecFloat,
}

impl SapType {
    /// The family of a field, from DDIF_FIELDINFO_GET's DATATYPE and INTTYPE. Where the dictionary type is unknown,
    /// ABAP's type letter decides.
    pub fn of(datatype: &str, inttype: &str) -> Option<Self> {
        Some(match (datatype, inttype) {
            ("LCHR", _) => Self::LongChar,
            ("LRAW", _) => Self::LongRaw,
            ("SSTR", _) => Self::ShortString,
            ("INT1", _) | (_, "b") => Self::Int1,
            ("INT2" | "PREC", _) | (_, "s") => Self::Int2,
            ("INT4", _) | (_, "I") => Self::Int4,
            ("INT8", _) | (_, "8") => Self::Int8,
            (code, _) if code.starts_with("D16") || code.starts_with("D34") => Self::DecFloat,
            (_, "a" | "e") => Self::DecFloat,
            (_, "C") => Self::Char,
            (_, "N") => Self::Numc,
            (_, "g") => Self::String,
            (_, "P") => Self::Packed,
            (_, "F") => Self::Float,
            ("DATN", _) | (_, "D") => Self::Date,
            ("TIMN", _) | (_, "T") => Self::Time,
            (_, "p") => Self::UtcLong,
            (_, "X") => Self::Raw,
            (_, "y") => Self::RawString,
            _ => return None,
        })
    }

    /// Whether values have no fixed length. DATA cannot carry them.
    pub fn is_string(self) -> bool {
        matches!(self, Self::ShortString | Self::String | Self::RawString)
    }

    pub fn is_integer(self) -> bool {
        matches!(self, Self::Int1 | Self::Int2 | Self::Int4 | Self::Int8)
    }

    /// Whether DATA marks a value that it has cut with `*`.
    pub fn is_fixed_point(self) -> bool {
        self.is_integer() || self == Self::Packed
    }
}

/// The column that holds an amount's currency or a quantity's unit. It may be in another table.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reference {
    pub table: String,
    pub field: String,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Field {
    pub name: String,
    pub sap_type: SapType,
    /// The dictionary's own code: CHAR, CURR, RSTR and so on.
    pub datatype: String,
    /// Characters; digits for numbers; bytes for RAW; 0 for an unbounded string.
    pub length: usize,
    pub decimals: usize,
    /// Bytes in SAP's memory.
    pub internal_length: usize,
    pub key: bool,
    pub description: String,
    pub data_element: String,
    pub conversion_exit: String,
    /// Whether SAP's screens keep lower case in it. Otherwise they store what is typed in upper case.
    pub lowercase: bool,
    /// The dictionary's object that defines its type, and may list its fixed values.
    pub domain: String,
    /// The table whose key lists its valid values, if there is one.
    pub check_table: String,
    pub reference: Option<Reference>,
}

impl Field {
    /// A field that is not part of the key and has no description.
    pub fn new(name: &str, sap_type: SapType, length: usize, decimals: usize) -> Self {
        Self {
            name: name.to_owned(),
            sap_type,
            datatype: String::new(),
            length,
            decimals,
            internal_length: 2 * length,
            key: false,
            description: String::new(),
            data_element: String::new(),
            conversion_exit: String::new(),
            lowercase: false,
            domain: String::new(),
            check_table: String::new(),
            reference: None,
        }
    }
}
