//! Sales orders that a client has created through a BAPI.

use chrono::NaiveDateTime;

use super::draft::Draft;
use super::row::Row;
use crate::simulator::data::Catalog;

pub struct NewOrder {
    pub client: String,
    pub user: String,
    pub number: String,
    /// The other columns of VBAK that the client has set.
    pub columns: Vec<(&'static str, String)>,
    pub items: Vec<NewItem>,
}

pub struct NewItem {
    pub number: String,
    pub material: String,
    pub plant: String,
    pub text: String,
    pub thousandths: i128,
}

/// The rows of a table whose key starts with these values.
pub fn find_rows(catalog: &Catalog, table: &str, prefix: &[&str]) -> Vec<Row> {
    let prefix = Vec::from_iter(prefix.iter().map(|value| (*value).to_owned()));
    let table = catalog.get(table).filter(|table| table.definition.key_columns() >= prefix.len());
    table.map(Draft::new).map(|table| table.rows(table.find(&prefix))).unwrap_or_default()
}

impl NewOrder {
    pub(super) fn write(self, now: NaiveDateTime, vbak: &mut Draft, vbap: &mut Draft) {
        let (date, time) = (now.format("%Y%m%d").to_string(), now.format("%H%M%S").to_string());
        let created = |row: Row| {
            let row = row.with("MANDT", &self.client).with("VBELN", &self.number).with("WAERK", "EUR");
            row.with("ERDAT", &date).with("ERZET", &time).with("ERNAM", &self.user)
        };
        let header = created(vbak.initial_row()).with("AUDAT", &date).with("VBTYP", "C");
        vbak.put(self.columns.iter().fold(header, |header, (column, text)| header.with(column, text)));
        for item in &self.items {
            let row = created(vbap.initial_row()).with("POSNR", &item.number).with("MATNR", &item.material);
            vbap.put(
                row.with("WERKS", &item.plant)
                    .with("ARKTX", &item.text)
                    .with_number("KWMENG", item.thousandths),
            );
        }
    }
}
