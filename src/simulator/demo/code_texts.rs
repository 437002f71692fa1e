//! The tables that explain codes: check tables with their text tables, and the fixed values of domains.

use crate::simulator::data::{Definition, Table};

/// A code with its texts in English and in German. An empty text has no row.
type Code<'a> = [&'a str; 3];

struct CodeList<'a> {
    /// The check table, its text table, and what they hold.
    names: [&'a str; 3],
    /// The definitions of the code and of the text.
    columns: [&'a str; 2],
    codes: &'a [Code<'a>],
}

#[rustfmt::skip]
const LISTS: [CodeList<'_>; 5] = [
    CodeList { names: ["T134", "T134T", "Material Types"], columns: ["MTART* CHAR 4", "MTBEZ CHAR 25"], codes: &[
        ["DIEN", "Service", ""], ["FERT", "Finished product", "Fertigerzeugnis"],
        ["HALB", "Semifinished product", "Halbfabrikat"], ["HAWA", "Trading goods", "Handelsware"],
        ["ROH", "Raw material", "Rohstoff"],
    ] },
    CodeList { names: ["T005", "T005T", "Countries"], columns: ["LAND1* CHAR 3", "LANDX CHAR 15"], codes: &[
        ["CH", "Switzerland", "Schweiz"], ["DE", "Germany", "Deutschland"], ["FR", "France", "Frankreich"],
        ["JP", "Japan", "Japan"], ["US", "USA", "USA"],
    ] },
    CodeList { names: ["TVAK", "TVAKT", "Sales Document Types"], columns: ["AUART* CHAR 4", "BEZEI CHAR 20"], codes: &[
        ["SO", "Rush order", "Sofortauftrag"], ["TA", "Standard order", "Terminauftrag"],
    ] },
    CodeList { names: ["T003", "T003T", "Document Types"], columns: ["BLART* CHAR 2", "LTEXT CHAR 20"], codes: &[
        ["DR", "Customer invoice", "Debitorenrechnung"], ["KR", "Supplier invoice", "Kreditorenrechnung"],
        ["RE", "Invoice receipt", "Rechnungseingang"], ["SA", "Ledger posting", "Sachkontenbeleg"],
        ["AB", "Accounting document", "Buchhaltungsbeleg"],
    ] },
    CodeList { names: ["TCURC", "TCURT", "Currencies"], columns: ["WAERS* CUKY", "LTEXT CHAR 40"], codes: &[
        ["CHF", "Swiss franc", "Schweizer Franken"], ["EUR", "Euro", "Euro"], ["JPY", "Japanese yen", "Japanischer Yen"],
        ["USD", "US dollar", "US-Dollar"],
    ] },
];

#[rustfmt::skip]
const DOMAINS: [(&str, &[Code<'_>]); 4] = [
    ("BSTYP", &[["F", "Purchase order", "Bestellung"], ["K", "Contract", "Kontrakt"]]),
    ("KOART", &[["D", "Customers", "Debitoren"], ["K", "Suppliers", "Kreditoren"], ["S", "Ledger accounts", "Sachkonten"]]),
    ("SHKZG", &[["H", "Credit", "Haben"], ["S", "Debit", "Soll"]]),
    ("VBTYP", &[["C", "Order", "Auftrag"], ["H", "Returns", "Retoure"]]),
];

pub fn tables() -> Vec<Table> {
    let groups =
        Vec::from_iter((100..160).map(|number| [format!("{number:05}"), format!("Material group {number}")]));
    let groups = Vec::from_iter(groups.iter().map(|[code, text]| [code.as_str(), text, ""]));
    let groups = CodeList {
        names: ["T023", "T023T", "Material Groups"],
        columns: ["MATKL* CHAR 9", "WGBEZ CHAR 20"],
        codes: &groups,
    };
    let lists = Vec::from_iter(LISTS.iter().chain([&groups]));
    let of_lists = lists.iter().flat_map(|list| [list.check_table(), list.text_table()]);
    of_lists.chain([dd07t(), dd08l(&lists), tmcnv()]).collect()
}

/// The language and the text of each translation.
fn texts<'a>(&[_, english, german]: &Code<'a>) -> impl Iterator<Item = (&'a str, &'a str)> + use<'a> {
    [("D", german), ("E", english)].into_iter().filter(|(_, text)| !text.is_empty())
}

impl CodeList<'_> {
    fn check_table(&self) -> Table {
        let definition =
            Definition::built_in(self.names[0], self.names[2], &["MANDT* CLNT", self.columns[0]]);
        Table::built_in(definition, &Vec::from_iter(self.codes.iter().map(|code| ["001", code[0]])))
    }

    fn text_table(&self) -> Table {
        let columns = ["MANDT* CLNT", "SPRAS* LANG", self.columns[0], self.columns[1]];
        let definition = Definition::built_in(self.names[1], &format!("{}: Texts", self.names[2]), &columns);
        let rows = self
            .codes
            .iter()
            .flat_map(|code| texts(code).map(|(language, text)| ["001", language, code[0], text]));
        Table::built_in(definition, &Vec::from_iter(rows))
    }
}

fn dd07t() -> Table {
    #[rustfmt::skip]
    let columns = [
        "DOMNAME* CHAR 30", "DDLANGUAGE* LANG", "AS4LOCAL* CHAR 1", "VALPOS* NUMC 4", "AS4VERS* NUMC 4",
        "DDTEXT CHAR 60", "DOMVALUE_L CHAR 10",
    ];
    let mut rows = Vec::new();
    for (domain, codes) in DOMAINS {
        for (code, position) in codes.iter().zip(["1", "2", "3"]) {
            rows.extend(
                texts(code).map(|(language, text)| [domain, language, "A", position, "0", text, code[0]]),
            );
        }
    }
    Table::built_in(Definition::built_in("DD07T", "Texts for the Fixed Values of Domains", &columns), &rows)
}

/// It has only the foreign keys of text tables.
fn dd08l(lists: &[&CodeList<'_>]) -> Table {
    #[rustfmt::skip]
    let columns = [
        "TABNAME* CHAR 30", "FIELDNAME* CHAR 30", "AS4LOCAL* CHAR 1", "AS4VERS* NUMC 4", "CHECKTABLE CHAR 30",
        "FRKART CHAR 4",
    ];
    let listed = lists
        .iter()
        .map(|list| [list.names[1], list.columns[0].split('*').next().unwrap_or(""), list.names[0]]);
    let all = listed.chain([["MAKT", "MATNR", "MARA"], ["T006A", "MSEHI", "T006"]]);
    let rows = Vec::from_iter(all.map(|[texts, code, check]| [texts, code, "A", "0", check, "TEXT"]));
    Table::built_in(Definition::built_in("DD08L", "Foreign Keys", &columns), &rows)
}

fn tmcnv() -> Table {
    let columns =
        ["MANDT* CLNT", "CONVID* CHAR 8", "LMATNR INT2", "MASKE CHAR 18", "FLAG0 CHAR 1", "LEXFLAG CHAR 1"];
    let definition = Definition::built_in("TMCNV", "Format of Material Numbers", &columns);
    Table::built_in(definition, &[["001", "MATCONV", "18", "", "", ""]])
}
