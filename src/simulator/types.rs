//! The structures and table types of the standard functions, and how a type is written down.

use super::data::{Column, ET_DATA_LINE_TYPE, ET_DATA_TYPE};
use crate::wire::abap::{Field, Kind, Type};
use crate::wire::layout::{self, Structure};

/// The row widths of the output tables of the `/SAPDS/` and `/BODS/` functions that end in 2.
pub const TABLE_WIDTHS: [usize; 5] = [128, 512, 2048, 8192, 30_000];

const TABLE_TYPES: [(&str, &str); 4] = [
    (ET_DATA_TYPE, ET_DATA_LINE_TYPE),
    ("STFCCPLXT_T", "STFCCPLXT"),
    ("DDTYPELIST", "DDTYPEDESC"),
    ("DDFIELDS", "DFIES"),
];

/// Each field is a name and a type. The structures of BAPIs have only their best-known fields.
const STRUCTURES: [(&str, &str); 19] = [
    ("DDTYPEDESC", "TYPENAME CHAR 30; TYPEKIND CHAR 4; FIELDS DDFIELDS"),
    (ET_DATA_LINE_TYPE, "LINE STRING"),
    ("EMTABROWS", "TABNAME CHAR 30; TABROWS INT4"),
    (
        "MSXXLIST",
        "NAME CHAR 40; HOST CHAR 32; SERV CHAR 20; MSGTYPES RAW 1; HOSTADR RAW 4; SERVNO RAW 2; STATE RAW 1",
    ),
    (
        "WPINFO",
        "WP_NO CHAR 2; WP_ITYPE INT1; WP_TYP CHAR 3; WP_PID CHAR 8; WP_ISTATUS INT1; WP_STATUS CHAR 7; \
         WP_IWAIT INT1; WP_WAITING CHAR 5; WP_SEM CHAR 2; WP_IRESTRT INT1; WP_RESTART CHAR 4; WP_DUMPS CHAR 2; \
         WP_CPU CHAR 8; WP_ELTIME CHAR 6; WP_MANDT CHAR 3; WP_BNAME CHAR 12; WP_REPORT CHAR 40; WP_IACTION INT1; \
         WP_ACTION CHAR 25; WP_TABLE CHAR 30; WP_SERVER CHAR 20; WP_WAITINF CHAR 40; WP_WAITTIM CHAR 8; \
         WP_SEMSTAT INT1; WP_INDEX INT4",
    ),
    (
        "RFCTEST",
        "RFCFLOAT FLTP; RFCCHAR1 CHAR 1; RFCINT2 INT2; RFCINT1 INT1; RFCCHAR4 CHAR 4; RFCINT4 INT4; RFCHEX3 RAW 3; \
         RFCCHAR2 CHAR 2; RFCTIME TIMS; RFCDATE DATS; RFCDATA1 CHAR 50; RFCDATA2 CHAR 50",
    ),
    ("STFCCPLXT", "I INT4; C CHAR 10; STR STRING; XSTR RAWSTRING"),
    (
        "BAPIRET2",
        "TYPE CHAR 1; ID CHAR 20; NUMBER NUMC 3; MESSAGE CHAR 220; LOG_NO CHAR 20; LOG_MSG_NO NUMC 6; \
         MESSAGE_V1 CHAR 50; MESSAGE_V2 CHAR 50; MESSAGE_V3 CHAR 50; MESSAGE_V4 CHAR 50; PARAMETER CHAR 32; \
         ROW INT4; FIELD CHAR 30; SYSTEM CHAR 10",
    ),
    (
        "BAPIRETURN",
        "TYPE CHAR 1; CODE CHAR 5; MESSAGE CHAR 220; LOG_NO CHAR 20; LOG_MSG_NO NUMC 6; MESSAGE_V1 CHAR 50; \
         MESSAGE_V2 CHAR 50; MESSAGE_V3 CHAR 50; MESSAGE_V4 CHAR 50",
    ),
    ("BAPIADDR3", "FIRSTNAME CHAR 40; LASTNAME CHAR 40; FULLNAME CHAR 80; E_MAIL CHAR 241"),
    ("BAPILOGOND", "GLTGV DATS; GLTGB DATS; USTYP CHAR 1; CLASS CHAR 12; TZONE CHAR 6"),
    ("BAPIMODDAT", "MODDATE DATS; MODTIME TIMS; MODIFIER CHAR 12"),
    ("BAPIAGR", "AGR_NAME CHAR 30; FROM_DAT DATS; TO_DAT DATS; AGR_TEXT CHAR 80"),
    ("BAPIPROF", "BAPIPROF CHAR 12; BAPIPTEXT CHAR 60; BAPITYPE CHAR 1"),
    (
        "BAPISDHD1",
        "DOC_TYPE CHAR 4; SALES_ORG CHAR 4; DISTR_CHAN CHAR 2; DIVISION CHAR 2; REQ_DATE_H DATS; PURCH_NO_C CHAR 35",
    ),
    (
        "BAPISDITM",
        "ITM_NUMBER NUMC 6; MATERIAL CHAR 18; PLANT CHAR 4; TARGET_QTY QUAN 13,3; SHORT_TEXT CHAR 40",
    ),
    ("BAPIPARNR", "PARTN_ROLE CHAR 2; PARTN_NUMB CHAR 10"),
    (
        "BAPISDSTAT",
        "DOC_NUMBER CHAR 10; DOC_DATE DATS; PURCH_NO CHAR 20; ITM_NUMBER NUMC 6; MATERIAL CHAR 18; \
         SHORT_TEXT CHAR 40; REQ_QTY QUAN 15,3; NET_VALUE CURR 15,2; CURRENCY CUKY",
    ),
    (
        "IBIPTEXTLN",
        "MANDT CLNT; TDOBJECT CHAR 10; TDNAME CHAR 70; TDID CHAR 4; TDSPRAS LANG; COUNTER NUMC 3; TDFORMAT CHAR 2; \
         TDLINE CHAR 132",
    ),
];

static LAYOUTS: [&Structure; 10] = {
    use layout::*;
    [
        &RFC_DB_OPT,
        &RFC_DB_FLD,
        &RFC_FUNINT,
        &DFIES,
        &X030L,
        &RFCFUNCTIONNAME,
        &RFC_METADATA_PARAMS,
        &RFC_METADATA_DDIC,
        &RFC_METADATA_DDIC_INDIRECT,
        &RFC_FUNC_ERROR,
    ]
};

/// The standard structure or table type of this name.
pub fn standard(name: &str) -> Option<Type> {
    let valid = "the standard types are valid";
    if let Some((_, row)) = TABLE_TYPES.iter().find(|(table, _)| *table == name) {
        return Some(Type::table(name, standard(row)?).expect(valid));
    }
    let member = |&(name, kind): &(&str, layout::Kind)| match kind {
        layout::Kind::Char(length) => format!("{name} CHAR {length}"),
        layout::Kind::Numc(length) => format!("{name} NUMC {length}"),
        layout::Kind::Bytes(length) => format!("{name} RAW {length}"),
        layout::Kind::Int4 => format!("{name} INT4"),
    };
    let fields: Vec<_> = if let Some(width) = TABLE_WIDTHS.iter().find(|width| name == format!("TAB{width}"))
    {
        vec![format!("WA CHAR {width}")]
    } else if let Some(layout) = LAYOUTS.iter().find(|layout| layout.name == name) {
        layout.members.iter().map(member).collect()
    } else {
        STRUCTURES.iter().find(|(it, _)| *it == name)?.1.split("; ").map(str::to_owned).collect()
    };
    let field = |field: &String| {
        let (name, type_) = field.split_once(' ').expect(valid);
        Field { name: name.to_owned(), type_: parse(name, type_).expect(valid), description: String::new() }
    };
    Some(Type::structure(name, fields.iter().map(field).collect()).expect(valid))
}

/// The type of the field `name`, written as for a table's column, or as the name of a standard type.
pub fn parse(name: &str, text: &str) -> Result<Type, String> {
    standard(&text.trim().to_uppercase()).map_or_else(|| scalar(name, text), Ok)
}

fn scalar(name: &str, text: &str) -> Result<Type, String> {
    let column = Column::new(name, text)?;
    let kind =
        Kind::of_letter(column.letter()).ok_or_else(|| format!("{name} cannot have the type {text}"))?;
    Type::scalar(kind, column.size_and_alignment(2).0, column.decimals)
        .map_err(|cause| format!("{name}: {cause}"))
}

/// The dictionary's name of a structure or a table type. For a scalar it is that of an invented data element.
pub fn name_of(type_: &Type) -> String {
    match type_ {
        Type::Scalar(scalar) => format!("{}{}", scalar.name(), scalar.length()),
        Type::Structure(structure) => structure.name.clone(),
        Type::Table(table) => table.name.clone(),
    }
}

/// The dictionary's code for a type, and ABAP's letter.
pub fn codes(type_: &Type) -> (&'static str, &'static str) {
    match type_ {
        Type::Structure(_) => ("STRU", if type_.is_flat() { "u" } else { "v" }),
        Type::Table(_) => ("TTYP", "h"),
        Type::Scalar(scalar) => {
            let code = match scalar.kind {
                Kind::DecFloat16 => "D16N",
                Kind::DecFloat34 => "D34N",
                Kind::UtcLong => "UTCL",
                Kind::String => "STRG",
                Kind::XString => "RSTR",
                _ => scalar.name(),
            };
            (code, scalar.kind.letter())
        }
    }
}

pub fn decimals(type_: &Type) -> usize {
    if let Type::Scalar(scalar) = type_ { scalar.decimals } else { 0 }
}

/// Adds the structures and table types in `type_`, itself included, that `found` lacks.
pub fn collect_named(type_: &Type, found: &mut Vec<Type>) {
    if matches!(type_, Type::Scalar(_)) || found.iter().any(|it| name_of(it) == name_of(type_)) {
        return;
    }
    if !name_of(type_).is_empty() {
        found.push(type_.clone());
    }
    let inner = type_.fields().iter().map(|field| &field.type_).chain(type_.row());
    inner.for_each(|inner| collect_named(inner, found));
}
