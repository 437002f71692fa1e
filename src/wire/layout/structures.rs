//! The structures that travel in our calls.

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

/// A row of TH_SERVER_LIST's LIST. SERV names the dispatcher's service, and SERVNO is its big-endian port.
/// Pieced together from public code, and not checked against a capture.
#[rustfmt::skip]
pub static MSXXLIST: Structure = Structure {
    name: "MSXXLIST",
    members: &[
        ("NAME", Char(40)), ("HOST", Char(32)), ("SERV", Char(20)), ("MSGTYPES", Bytes(1)),
        ("HOSTADR", Bytes(4)), ("SERVNO", Bytes(2)), ("STATE", Bytes(1)),
    ],
};

/// A row of TH_WPINFO's WPLIST, as public listings give it. Members of one byte are INT1.
#[rustfmt::skip]
pub static WPINFO: Structure = Structure {
    name: "WPINFO",
    members: &[
        ("WP_NO", Char(2)), ("WP_ITYPE", Bytes(1)), ("WP_TYP", Char(3)), ("WP_PID", Char(8)),
        ("WP_ISTATUS", Bytes(1)), ("WP_STATUS", Char(7)), ("WP_IWAIT", Bytes(1)),
        ("WP_WAITING", Char(5)), ("WP_SEM", Char(2)), ("WP_IRESTRT", Bytes(1)), ("WP_RESTART", Char(4)),
        ("WP_DUMPS", Char(2)), ("WP_CPU", Char(8)), ("WP_ELTIME", Char(6)), ("WP_MANDT", Char(3)),
        ("WP_BNAME", Char(12)), ("WP_REPORT", Char(40)), ("WP_IACTION", Bytes(1)), ("WP_ACTION", Char(25)),
        ("WP_TABLE", Char(30)), ("WP_SERVER", Char(20)), ("WP_WAITINF", Char(40)), ("WP_WAITTIM", Char(8)),
        ("WP_SEMSTAT", Bytes(1)), ("WP_INDEX", Int4),
    ],
};

/// A row of EM_GET_NUMBER_OF_ENTRIES's IT_TABLES. The widths are not checked against a capture.
pub static TABLE_ROWS: Structure =
    Structure { name: "EMTABROWS", members: &[("TABNAME", Char(30)), ("TABROWS", Int4)] };

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_as_wide_as_on_a_real_system() {
        let widths = [&TAB512, &RFC_DB_OPT, &RFC_DB_FLD, &RFC_FUNINT, &DFIES].map(|layout| layout.width(2));
        assert_eq!(widths, [1024, 144, 206, 404, 1350]);
        assert_eq!(DFIES.places(2).find(|place| place.0 == "KEYFLAG").map(|place| place.2), Some(1052..1054));
    }
}
