//! The codes that SAP's screens show in the user's language, and store in another: units, order types and
//! partner functions. Each has a conversion exit that looks the code up in a customizing table.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use super::{Client, lookup};
use crate::dictionary::Field;
use crate::error::{Kind, Result};
use crate::filter::Translations;
use crate::transport::Stop;

/// The exit, its table, and there the columns of the shown and of the stored code.
const EXITS: [(&str, &str, [&str; 2]); 3] = [
    ("CUNIT", "T006A", ["MSEH3", "MSEHI"]),
    ("AUART", "TAUUM", ["AUART_SPR", "AUART"]),
    ("PARVW", "TPAUM", ["PABEZ", "PARVW"]),
];

/// Reads each customizing table at most once.
#[derive(Default)]
pub struct TranslationCache(RefCell<HashMap<&'static str, Translations>>);

impl TranslationCache {
    pub fn get(&self, client: &Arc<Client>, field: &Field, stop: &Stop) -> Result<Translations> {
        let Some((_, table, columns)) = EXITS.iter().find(|(exit, ..)| *exit == field.conversion_exit) else {
            return Ok(Translations::default());
        };
        if let Some(known) = self.0.borrow().get(table) {
            return Ok(known.clone());
        }
        let language = client.system(stop)?.language.clone();
        let rows = match lookup::rows(client, table, columns, &[("SPRAS", &language)], stop) {
            Err(error) if error.kind == Kind::TableNotFound => Vec::new(),
            Err(error) if error.kind == Kind::Authorization => {
                client.journal.warning(format!(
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
        Ok(self.0.borrow_mut().entry(table).or_insert(Arc::new(pairs.collect())).clone())
    }
}
