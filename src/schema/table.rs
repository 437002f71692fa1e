//! A table or view, as SAP's dictionary describes it.

use std::sync::Arc;

use super::{ClientScope, Field, KeyGuarantee, Uniqueness};
use crate::error::{Error, Kind, Result, did_you_mean};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TableClass {
    Transparent,
    /// Stored inside another table, so only its leading key columns reach the database.
    Cluster,
    Pool,
    View,
    /// A CDS entity, which shows only the rows that the user's roles allow.
    Entity,
}

#[derive(Debug, Clone)]
pub struct Table {
    pub name: String,
    pub class: TableClass,
    /// In dictionary order.
    pub fields: Vec<Arc<Field>>,
    /// The description alone guarantees little. `Client::with_key_guarantee` adds what DD02L says.
    pub guarantee: KeyGuarantee,
}

impl Table {
    pub const MAX_NAME: usize = 30;

    /// A table with only the guarantee that follows from its class and its fields.
    pub fn new(name: &str, class: TableClass, fields: Vec<Arc<Field>>) -> Self {
        let uniqueness = match class {
            TableClass::Cluster | TableClass::Pool => Uniqueness::Enforced,
            TableClass::Transparent => Uniqueness::Unconfirmed,
            TableClass::View | TableClass::Entity => Uniqueness::Declared,
        };
        let first_key = fields.first().filter(|field| field.key);
        let starts_with_client = first_key.is_some_and(|field| field.datatype == "CLNT") && name != "T000";
        // The dictionary marks every column of a view as key if it finds none, and SAP refuses to sort by that.
        let lacks_a_key = uniqueness == Uniqueness::Declared && fields.iter().all(|field| field.key);
        let guarantee = KeyGuarantee {
            uniqueness,
            clients: if starts_with_client { ClientScope::Unknown } else { ClientScope::All },
            is_sortable: first_key.is_some() && !lacks_a_key,
        };
        Self { name: name.to_owned(), class, fields, guarantee }
    }

    /// A table's name as SAP stores it.
    pub fn normal_name(name: &str) -> Result<String> {
        let normal = name.trim().to_uppercase();
        if normal.is_empty() || normal.encode_utf16().count() > Self::MAX_NAME {
            let message =
                format!("{name:?} is no table name: those have 1 to {} characters.", Self::MAX_NAME);
            return Err(Error::new(Kind::TableNotFound, message).on_table(&normal));
        }
        Ok(normal)
    }

    /// The position of the column that a user named, in either case.
    pub fn position(&self, column: &str) -> Result<usize> {
        let wanted = column.trim().to_uppercase();
        self.fields.iter().position(|field| field.name.eq_ignore_ascii_case(&wanted)).ok_or_else(|| {
            let mut hint = did_you_mean(&wanted, self.fields.iter().map(|field| field.name.as_str()));
            if wanted.contains([',', ' ']) {
                hint = " Give each name as an item of a list.".to_owned();
            }
            let message = format!(
                "Table {0} has no column {wanted}.{hint} describe(\"{0}\") lists its columns.",
                self.name
            );
            Error::new(Kind::ColumnNotFound, message).on_table(&self.name).on_column(&wanted)
        })
    }

    /// Whether the first column is a client that no WHERE clause may name.
    pub fn has_client(&self) -> bool {
        self.guarantee.clients != ClientScope::All
    }

    /// The positions of the key columns, without the client.
    /// A sentence, with a blank before it, if erpl has another way to what the table of this name packs into bytes.
    pub fn packed_content_advice(name: &str) -> &'static str {
        if name == "STXL" { " For the long texts in STXL, use read_texts()." } else { "" }
    }

    pub fn key(&self) -> Vec<usize> {
        (usize::from(self.has_client())..self.fields.len()).filter(|&index| self.fields[index].key).collect()
    }

    /// The bytes that SAP holds for each row that it reads or skips, whatever columns were asked for.
    pub fn row_bytes(&self) -> usize {
        self.fields.iter().map(|field| field.internal_length).sum()
    }
}
