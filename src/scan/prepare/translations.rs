//! Codes that SAP stores in one language and shows in the user's: the unit `ST` appears as `PC` in English. For
//! units, order types and partner functions, a conversion exit looks the code up in a customizing table.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use crate::client::{Client, lookup};
use crate::error::{Kind, Result};
use crate::filter::Translations;
use crate::runtime::CancelToken;
use crate::schema::Field;

/// The exit, its table, and there the columns of the shown and of the stored code.
const EXITS: [(&str, &str, [&str; 2]); 3] = [
    ("CUNIT", "T006A", ["MSEH3", "MSEHI"]),
    ("AUART", "TAUUM", ["AUART_SPR", "AUART"]),
    ("PARVW", "TPAUM", ["PABEZ", "PARVW"]),
];

/// Reads each customizing table at most once.
#[derive(Default)]
pub struct TranslationCache {
    by_table: RefCell<HashMap<&'static str, Translations>>,
    none: Translations,
}

impl TranslationCache {
    pub fn get(&self, client: &Client, field: &Field, cancel: &CancelToken) -> Result<Translations> {
        let Some((_, table, columns)) = EXITS.iter().find(|(exit, ..)| *exit == field.conversion_exit) else {
            return Ok(self.none.clone());
        };
        if let Some(known) = self.by_table.borrow().get(table) {
            return Ok(known.clone());
        }
        let language = client.system(cancel)?.language.clone();
        let rows = match lookup::rows(client, table, columns, &[("SPRAS", &language)], cancel) {
            Err(error) if error.kind == Kind::TableNotFound => Vec::new(),
            Err(error) if error.kind == Kind::Authorization => {
                client.log.warning(format!(
                    "The filter compares {} with its stored codes only, because this user may not read {table}. \
                     SAP's screens may show other codes. Write them as a read returns them.",
                    field.name
                ));
                Vec::new()
            }
            rows => rows?,
        };
        let pairs =
            rows.into_iter().filter(|row| !row[0].is_empty()).map(|row| (row[0].clone(), row[1].clone()));
        Ok(self.by_table.borrow_mut().entry(table).or_insert(Arc::new(pairs.collect())).clone())
    }
}
