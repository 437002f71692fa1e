//! A column as the simulated dictionary defines it, and the dictionary's types.

/// The families of types that are stored, compared and rendered alike.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Char,
    Numc,
    Date,
    Time,
    Packed,
    /// An integer of this many bytes.
    Integer(u8),
    Float,
    DecFloat,
    UtcLong,
    Raw,
    String,
    RawString,
    /// An association of a CDS view: listed among the fields, but not a column.
    Node,
}

#[derive(Clone, Copy)]
enum Length {
    Always(usize),
    UpTo(usize),
}

use Length::{Always, UpTo};

/// For each type: the name that people use, the dictionary's code, its family and its allowed length.
const TYPES: [(&str, &str, Kind, Length); 34] = [
    ("CHAR", "CHAR", Kind::Char, UpTo(30_000)),
    ("CLNT", "CLNT", Kind::Char, Always(3)),
    ("CUKY", "CUKY", Kind::Char, Always(5)),
    ("UNIT", "UNIT", Kind::Char, UpTo(3)),
    ("LANG", "LANG", Kind::Char, Always(1)),
    ("LCHR", "LCHR", Kind::Char, UpTo(32_000)),
    ("NUMC", "NUMC", Kind::Numc, UpTo(255)),
    ("ACCP", "ACCP", Kind::Numc, Always(6)),
    ("DATS", "DATS", Kind::Date, Always(8)),
    ("TIMS", "TIMS", Kind::Time, Always(6)),
    ("DATN", "DATN", Kind::Date, Always(8)),
    ("TIMN", "TIMN", Kind::Time, Always(6)),
    ("DEC", "DEC", Kind::Packed, UpTo(31)),
    ("CURR", "CURR", Kind::Packed, UpTo(31)),
    ("QUAN", "QUAN", Kind::Packed, UpTo(31)),
    ("INT1", "INT1", Kind::Integer(1), Always(3)),
    ("INT2", "INT2", Kind::Integer(2), Always(5)),
    ("PREC", "PREC", Kind::Integer(2), Always(5)),
    ("INT4", "INT4", Kind::Integer(4), Always(10)),
    ("INT8", "INT8", Kind::Integer(8), Always(19)),
    ("FLTP", "FLTP", Kind::Float, Always(16)),
    ("DECFLOAT16", "D16N", Kind::DecFloat, Always(16)),
    ("DECFLOAT34", "D34N", Kind::DecFloat, Always(34)),
    ("DF16_DEC", "D16D", Kind::DecFloat, UpTo(15)),
    ("DF34_DEC", "D34D", Kind::DecFloat, UpTo(31)),
    ("DF16_RAW", "D16R", Kind::DecFloat, Always(16)),
    ("DF34_RAW", "D34R", Kind::DecFloat, Always(34)),
    ("UTCLONG", "UTCL", Kind::UtcLong, Always(27)),
    ("RAW", "RAW", Kind::Raw, UpTo(32_000)),
    ("LRAW", "LRAW", Kind::Raw, UpTo(32_000)),
    ("STRING", "STRG", Kind::String, Always(0)),
    ("SSTRING", "SSTR", Kind::String, UpTo(1333)),
    ("RAWSTRING", "RSTR", Kind::RawString, Always(0)),
    ("NODE", "NODE", Kind::Node, Always(0)),
];

/// The columns of the built-in tables that keep lower case.
#[rustfmt::skip]
const TEXTS: [&str; 19] = [
    "APPLSERVER", "ARKTX", "BEZEI", "BKTXT", "BSTNK", "BUTXT", "CLASSNAME", "DDTEXT", "LANDX", "LTEXT", "MAKTX",
    "MTBEZ", "MTEXT", "NAME1", "ORT01", "SGTXT", "STRAS", "TXZ01", "WGBEZ",
];

/// The columns of the built-in tables that have a check table.
#[rustfmt::skip]
const CHECK_TABLES: [(&str, &str); 14] = [
    ("AUART", "TVAK"), ("BLART", "T003"), ("BUKRS", "T001"), ("BUKRS_VF", "T001"), ("GEWEI", "T006"),
    ("KUNNR", "KNA1"), ("LAND1", "T005"), ("MATKL", "T023"), ("MATNR", "MARA"), ("MEINS", "T006"),
    ("MTART", "T134"), ("VRKME", "T006"), ("WAERK", "TCURC"), ("WAERS", "TCURC"),
];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Column {
    pub name: String,
    /// The dictionary's code: CHAR, CURR, RSTR and so on.
    pub datatype: &'static str,
    pub kind: Kind,
    /// Characters; digits for numbers; bytes for RAW; 0 for an unbounded string.
    pub length: usize,
    pub decimals: usize,
    pub key: bool,
    pub description: String,
    pub data_element: String,
    /// `None` stands for the name of the data element.
    pub domain: Option<String>,
    pub check_table: String,
    pub conversion_exit: String,
    /// Whether SAP's screens keep lower case. Nothing stops a program from storing it anyway.
    pub lowercase: bool,
    /// The table and field that hold the currency or unit. An empty table name means the column's own table.
    pub reference: Option<(String, String)>,
}

impl Column {
    /// A column of a type such as `DATS`, `CHAR(10)` or `CURR 13,2`.
    pub fn new(name: &str, sap_type: &str) -> Result<Self, String> {
        let upper = sap_type.to_uppercase();
        let mut parts = upper.split([' ', '(', ',', ')']).filter(|part| !part.is_empty());
        let type_name = parts.next().unwrap_or_default();
        let known = TYPES.iter().find(|(long, code, ..)| *long == type_name || *code == type_name);
        let Some(&(long, datatype, kind, allowed)) = known else {
            let names = TYPES.map(|(long, ..)| long).join(", ");
            return Err(format!("column {name}: unknown SAP type {sap_type:?}; the types are {names}"));
        };
        let sizes: Option<Vec<usize>> = parts.map(|part| part.parse().ok()).collect();
        let has_decimals = matches!(kind, Kind::Packed | Kind::DecFloat | Kind::Float);
        let (length, decimals) = match (sizes.as_deref(), allowed) {
            (Some([]), Always(length)) => (length, 0),
            (Some(&[length] | &[length, 0]), _) => (length, 0),
            (Some(&[length, decimals]), _) if has_decimals && decimals <= length => (length, decimals),
            _ => (usize::MAX, 0),
        };
        match allowed {
            Always(only) if length != only => {
                return Err(format!("column {name}: write {long} without a length, not {sap_type:?}"));
            }
            UpTo(most) if !(1..=most).contains(&length) => {
                let example = if has_decimals { "13,2" } else { "3" };
                return Err(format!(
                    "column {name}: {long} needs a length of 1 to {most}, as in {long}({example}), not {sap_type:?}"
                ));
            }
            _ => {}
        }
        Ok(Self {
            name: name.to_owned(),
            datatype,
            kind,
            length,
            decimals,
            key: false,
            description: String::new(),
            // The `Z` keeps a column named TIMESTAMP from getting the data element TIMESTAMP, which changes how a
            // number is rendered.
            data_element: format!("Z{name}").chars().take(30).collect(),
            domain: None,
            check_table: String::new(),
            conversion_exit: String::new(),
            lowercase: false,
            reference: None,
        })
    }

    /// A column of a built-in table, written like `CARRID* CHAR 3`, where the star marks a key.
    pub fn built_in(definition: &str) -> Self {
        let (name, sap_type) = definition.split_once(' ').expect("a built-in column has a name and a type");
        let column = Self::new(name.trim_end_matches('*'), sap_type).expect("built-in types are valid");
        let lowercase = TEXTS.contains(&column.name.as_str());
        let check_table =
            CHECK_TABLES.iter().find(|(name, _)| *name == column.name).map_or("", |it| it.1).into();
        let conversion_exit = if column.datatype == "LANG" { "ISOLA" } else { "" }.into();
        let data_element = column.name.clone();
        Self { key: name.ends_with('*'), data_element, check_table, conversion_exit, lowercase, ..column }
    }

    /// ABAP's letter for the type.
    pub fn letter(&self) -> &'static str {
        match self.kind {
            Kind::Char => "C",
            Kind::Numc => "N",
            Kind::Date => "D",
            Kind::Time => "T",
            Kind::Packed => "P",
            Kind::Integer(1) => "b",
            Kind::Integer(2) => "s",
            Kind::Integer(4) => "I",
            Kind::Integer(_) => "8",
            Kind::Float => "F",
            Kind::DecFloat if self.datatype.starts_with("D16") => "a",
            Kind::DecFloat => "e",
            Kind::UtcLong => "p",
            Kind::Raw => "X",
            Kind::String => "g",
            Kind::RawString => "y",
            Kind::Node => "",
        }
    }

    /// Size and alignment in ABAP's memory, where a character takes `character_bytes`.
    pub fn size_and_alignment(&self, character_bytes: usize) -> (usize, usize) {
        match self.kind {
            Kind::Char | Kind::Numc | Kind::Date | Kind::Time => {
                (self.length * character_bytes, character_bytes)
            }
            Kind::Packed => (self.length / 2 + 1, 1),
            Kind::Integer(bytes) => (bytes.into(), bytes.into()),
            Kind::DecFloat if self.letter() == "e" => (16, 16),
            Kind::Float | Kind::DecFloat | Kind::UtcLong => (8, 8),
            Kind::Raw => (self.length, 1),
            Kind::String | Kind::RawString => (8, 4),
            Kind::Node => (0, 1),
        }
    }

    /// Whether an integer or packed column has room for these digits.
    pub fn holds(&self, digits: i128) -> bool {
        match self.kind {
            Kind::Integer(1) => (0..=255).contains(&digits),
            Kind::Integer(bytes) => matches!(digits >> (8 * bytes - 1), 0 | -1),
            _ => digits.abs() < 10i128.pow(self.length as u32),
        }
    }

    pub fn is_string(&self) -> bool {
        matches!(self.kind, Kind::String | Kind::RawString)
    }

    /// Whether the type is DATN or TIMN. These are the database's own date and time, whereas DATS and TIMS are
    /// texts.
    pub fn is_native_date_or_time(&self) -> bool {
        matches!(self.datatype, "DATN" | "TIMN")
    }

    /// Whether the type is LCHR or LRAW, which the database reads only together with the length field before them.
    pub fn is_long(&self) -> bool {
        matches!(self.datatype, "LCHR" | "LRAW")
    }

    /// Whether a WHERE clause or a key may hold this column.
    pub fn is_comparable(&self) -> bool {
        !self.is_long() && !matches!(self.datatype, "STRG" | "RSTR" | "NODE")
    }

    /// The type as ABAP's messages spell it, such as `D(8,0)`.
    pub fn abap_type(&self) -> String {
        format!("{}({},{})", self.letter(), self.length, self.decimals)
    }
}
