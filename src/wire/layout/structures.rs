//! The structures of the calls that erpl makes without a description: reads, and the calls for descriptions.

use super::Kind::{Bytes, Char, Int4, Numc};
use super::Structure;

/// A row of RFC_READ_TABLE's DATA.
pub static TAB512: Structure = Structure { name: "TAB512", members: &[("WA", Char(512))] };

/// The characters in a line of OPTIONS.
pub const OPTIONS_LINE: usize = 72;

/// A line of RFC_READ_TABLE's OPTIONS.
pub static RFC_DB_OPT: Structure = Structure { name: "RFC_DB_OPT", members: &[("TEXT", Char(OPTIONS_LINE))] };

/// A row of RFC_READ_TABLE's FIELDS.
pub static RFC_DB_FLD: Structure = Structure {
    name: "RFC_DB_FLD",
    members: &[
        ("FIELDNAME", Char(30)),
        ("OFFSET", Numc(6)),
        ("LENGTH", Numc(6)),
        ("TYPE", Char(1)),
        ("FIELDTEXT", Char(60)),
    ],
};

/// A row of RFC_GET_FUNCTION_INTERFACE's PARAMS.
#[rustfmt::skip]
pub static RFC_FUNINT: Structure = Structure {
    name: "RFC_FUNINT",
    members: &[
        ("PARAMCLASS", Char(1)), ("PARAMETER", Char(30)), ("TABNAME", Char(30)), ("FIELDNAME", Char(30)),
        ("EXID", Char(1)), ("POSITION", Int4), ("OFFSET", Int4), ("INTLENGTH", Int4), ("DECIMALS", Int4),
        ("DEFAULT", Char(21)), ("PARAMTEXT", Char(79)), ("OPTIONAL", Char(1)),
    ],
};

/// A row of DDIF_FIELDINFO_GET's DFIES_TAB.
#[rustfmt::skip]
pub static DFIES: Structure = Structure {
    name: "DFIES",
    members: &[
        ("TABNAME", Char(30)), ("FIELDNAME", Char(30)), ("LANGU", Char(1)), ("POSITION", Numc(4)),
        ("OFFSET", Numc(6)), ("DOMNAME", Char(30)), ("ROLLNAME", Char(30)), ("CHECKTABLE", Char(30)),
        ("LENG", Numc(6)), ("INTLEN", Numc(6)), ("OUTPUTLEN", Numc(6)), ("DECIMALS", Numc(6)),
        ("DATATYPE", Char(4)), ("INTTYPE", Char(1)), ("REFTABLE", Char(30)), ("REFFIELD", Char(30)),
        ("PRECFIELD", Char(30)), ("AUTHORID", Char(3)), ("MEMORYID", Char(20)), ("LOGFLAG", Char(1)),
        ("MASK", Char(20)), ("MASKLEN", Numc(4)), ("CONVEXIT", Char(5)), ("HEADLEN", Numc(2)),
        ("SCRLEN1", Numc(2)), ("SCRLEN2", Numc(2)), ("SCRLEN3", Numc(2)), ("FIELDTEXT", Char(60)),
        ("REPTEXT", Char(55)), ("SCRTEXT_S", Char(10)), ("SCRTEXT_M", Char(20)), ("SCRTEXT_L", Char(40)),
        ("KEYFLAG", Char(1)), ("LOWERCASE", Char(1)), ("MAC", Char(1)), ("GENKEY", Char(1)),
        ("NOFORKEY", Char(1)), ("VALEXI", Char(1)), ("NOAUTHCH", Char(1)), ("SIGN", Char(1)),
        ("DYNPFLD", Char(1)), ("F4AVAILABL", Char(1)), ("COMPTYPE", Char(1)), ("LFIELDNAME", Char(132)),
        ("LTRFLDDIS", Char(1)), ("BIDICTRLC", Char(1)), ("OUTPUTSTYLE", Numc(2)), ("NOHISTORY", Char(1)),
        ("AMPMFORMAT", Char(1)),
    ],
};

/// DDIF_FIELDINFO_GET's X030L_WA. The numbers are big-endian, and `REST` members stand for unknown ones.
#[rustfmt::skip]
pub static X030L: Structure = Structure {
    name: "X030L",
    members: &[
        ("TABNAME", Char(30)), ("REST1", Bytes(102)), ("FLDCNT", Bytes(2)),
        ("TABLEN", Bytes(4)), ("REST2", Bytes(4)), ("TABTYPE", Char(1)), ("TABFORM", Char(1)),
        ("REFNAME", Char(30)), ("REST3", Bytes(12)), ("UNICODELG", Bytes(1)),
        ("REST4", Bytes(167)),
    ],
};

/// A row of RFC_METADATA_GET's FUNCTIONNAMES.
pub static RFCFUNCTIONNAME: Structure = Structure {
    name: "RFCFUNCTIONNAME",
    members: &[
        ("FUNCTIONNAME", Char(30)),
        ("BASXML_SUPPORTED", Char(1)),
        ("UDAT", Char(8)),
        ("UTIME", Char(6)),
    ],
};

/// A row of RFC_METADATA_GET's PARAMETERS: a function's name, and then a row of [`RFC_FUNINT`].
#[rustfmt::skip]
pub static RFC_METADATA_PARAMS: Structure = Structure {
    name: "RFC_METADATA_PARAMS",
    members: &[
        ("FUNCNAME", Char(30)), ("PARAMCLASS", Char(1)), ("PARAMETER", Char(30)), ("TABNAME", Char(30)),
        ("FIELDNAME", Char(30)), ("EXID", Char(1)), ("POSITION", Int4), ("OFFSET", Int4), ("INTLENGTH", Int4),
        ("DECIMALS", Int4), ("DEFAULT", Char(21)), ("PARAMTEXT", Char(79)), ("OPTIONAL", Char(1)),
    ],
};

/// A row of RFC_METADATA_GET's DATATYPESCONT: a field of a structure, or with no FIELDNAME the row of a table type.
#[rustfmt::skip]
pub static RFC_METADATA_DDIC: Structure = Structure {
    name: "RFC_METADATA_DDIC",
    members: &[
        ("TYPENAME", Char(30)), ("FIELDNAME", Char(30)), ("COMPTYPE", Char(1)), ("FIELDTYPE", Char(30)),
        ("DATATYPE", Char(4)), ("TABLENGTH", Numc(6)), ("TABLENGTH_UC", Numc(6)), ("DESCRIPTION", Char(60)),
        ("DECIMALS", Numc(6)), ("INTTYPE", Char(1)), ("OFFSET", Numc(6)), ("OFFSET_UC", Numc(6)),
        ("INTLEN", Numc(6)), ("INTLEN_UC", Numc(6)), ("TIMESTAMP", Char(14)),
    ],
};

/// A row of RFC_METADATA_GET's INDIRECTTYPES: the type of a parameter that is declared as `TABLE-FIELD`.
pub static RFC_METADATA_DDIC_INDIRECT: Structure = Structure {
    name: "RFC_METADATA_DDIC_INDIRECT",
    members: &[("TABNAME", Char(30)), ("FIELDNAME", Char(30)), ("FIELDTYPE", Char(30))],
};

/// A row of RFC_METADATA_GET's FUNC_ERRORS.
pub static RFC_FUNC_ERROR: Structure = Structure {
    name: "RFC_FUNC_ERROR",
    members: &[("FUNCNAME", Char(30)), ("EXCEPTION", Char(30)), ("EXCEPTION_TEXT", Char(255))],
};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_as_wide_as_on_a_real_system() {
        let widths = [&TAB512, &RFC_DB_OPT, &RFC_DB_FLD, &RFC_FUNINT, &DFIES].map(|layout| layout.width(2));
        assert_eq!(widths, [1024, 144, 206, 404, 1350]);
        let metadata =
            [&RFCFUNCTIONNAME, &RFC_METADATA_PARAMS, &RFC_METADATA_DDIC, &RFC_METADATA_DDIC_INDIRECT];
        assert_eq!(
            (metadata.map(|layout| layout.width(2)), RFC_FUNC_ERROR.width(2)),
            ([90, 464, 424, 180], 630)
        );
        assert_eq!(DFIES.places(2).find(|place| place.0 == "KEYFLAG").map(|place| place.2), Some(1052..1054));
    }
}
