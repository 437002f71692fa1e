//! The dictionary's own tables: DD02L, DD02T and DD03L, whose rows describe all tables, and DD40L.

use super::{Definition, Kind, Table, TableClass};

/// The table type of ET_DATA, and the structure of its lines.
pub const ET_DATA_TYPE: &str = "SDTI_RESULT_TAB";
pub const ET_DATA_LINE_TYPE: &str = "SDTI_RESULT";

const DICTIONARY: [(&str, &str, &[&str]); 3] = [
    (
        "DD02L",
        "SAP Tables",
        &[
            "TABNAME* CHAR 30",
            "AS4LOCAL* CHAR 1",
            "AS4VERS* NUMC 4",
            "TABCLASS CHAR 8",
            "SQLTAB CHAR 30",
            "CLIDEP CHAR 1",
            "VIEWREF CHAR 30",
        ],
    ),
    (
        "DD02T",
        "SAP Table Texts",
        &["TABNAME* CHAR 30", "DDLANGUAGE* LANG", "AS4LOCAL* CHAR 1", "AS4VERS* NUMC 4", "DDTEXT CHAR 60"],
    ),
    (
        "DD03L",
        "Table Fields",
        &[
            "TABNAME* CHAR 30",
            "FIELDNAME* CHAR 30",
            "AS4LOCAL* CHAR 1",
            "AS4VERS* NUMC 4",
            "POSITION* NUMC 4",
            "KEYFLAG CHAR 1",
            "ROLLNAME CHAR 30",
            "INTTYPE CHAR 1",
            "INTLEN NUMC 6",
            "REFTABLE CHAR 30",
            "REFFIELD CHAR 30",
            "DATATYPE CHAR 4",
            "LENG NUMC 6",
            "DECIMALS NUMC 6",
        ],
    ),
];

/// Builds DD02L, DD02T or DD03L, if `name` is one of them. Its rows describe `tables` and these three themselves.
pub fn table(name: &str, tables: &[&Definition]) -> Option<Table> {
    let own = DICTIONARY.map(|(name, description, columns)| Definition::built_in(name, description, columns));
    let definition = own.iter().find(|definition| definition.name == name)?.clone();
    let unreplaced = own.iter().filter(|own| tables.iter().all(|table| table.name != own.name));
    let described =
        tables.iter().copied().filter(|table| table.class != TableClass::Entity).chain(unreplaced);
    let rows: Vec<Vec<String>> = match name {
        "DD02L" => described.map(table_row).collect(),
        "DD02T" => described.map(text_row).collect(),
        _ => described.flat_map(field_rows).collect(),
    };
    Some(Table::built_in(definition, &rows))
}

/// The table of table types, in which some clients look up the line type of ET_DATA.
pub fn dd40l() -> Table {
    #[rustfmt::skip]
    let columns = [
        "TYPENAME* CHAR 30", "AS4LOCAL* CHAR 1", "ROWTYPE CHAR 30", "ROWKIND CHAR 1", "DATATYPE CHAR 4",
        "LENG NUMC 6", "DECIMALS NUMC 6",
    ];
    Table::built_in(
        Definition::built_in("DD40L", "Table Types", &columns),
        &[[ET_DATA_TYPE, "A", ET_DATA_LINE_TYPE, "S", "STRU", "0", "0"]],
    )
}

fn row(values: &[&str]) -> Vec<String> {
    values.iter().map(|&value| value.to_owned()).collect()
}

fn flag(set: bool) -> &'static str {
    if set { "X" } else { "" }
}

/// The start of a text, as far as a field of `length` UTF-16 units holds it.
fn cut(text: &str, length: usize) -> String {
    String::from_utf16_lossy(&text.encode_utf16().take(length).collect::<Vec<_>>())
}

fn table_row(table: &Definition) -> Vec<String> {
    let physical = if let TableClass::Cluster { physical, .. } = &table.class { physical } else { "" };
    let (physical, replacement) = (cut(physical, 30), cut(&table.replacement_object, 30));
    let limited = flag(table.is_client_dependent());
    row(&[&table.name, "A", "0", table.class_name(), &physical, limited, &replacement])
}

fn text_row(table: &Definition) -> Vec<String> {
    row(&[&table.name, "E", "A", "0", &cut(&table.description, 60)])
}

fn field_rows(table: &Definition) -> impl Iterator<Item = Vec<String>> {
    table.columns.iter().enumerate().map(|(index, column)| {
        let (reference_table, reference_field) = table.reference_of(column);
        // Unlike DFIES, this table shows integers as bytes.
        let letter = if matches!(column.kind, Kind::Integer(_)) { "X" } else { column.letter() };
        row(&[
            &table.name,
            &column.name,
            "A",
            "0",
            &((index + 1) % 10_000).to_string(),
            flag(column.key),
            &cut(&column.data_element, 30),
            letter,
            &column.size_and_alignment(2).0.to_string(),
            &cut(reference_table, 30),
            &cut(reference_field, 30),
            column.datatype,
            &column.length.to_string(),
            &column.decimals.to_string(),
        ])
    })
}
