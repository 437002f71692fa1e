//! A table as a test describes it, with its types as text, and the conversion to a [`Definition`].

use super::choice::choose;
use super::data::{Collation, Column, Definition, TableClass};

const KINDS: [(&str, TableClass); 5] = [
    ("table", TableClass::Transparent),
    ("view", TableClass::View),
    ("cds", TableClass::Entity),
    ("pool", TableClass::Pool),
    ("structure", TableClass::Structure),
];

const COLLATIONS: [(&str, Collation); 3] = [
    ("binary", Collation::Binary),
    ("digits_last", Collation::DigitsLast),
    ("shuffled", Collation::Shuffled),
];

/// `NewTable` in `erpl.testing._tables`. [`Definition`] explains the fields that it shares.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "python", derive(pyo3::FromPyObject))]
pub struct NewTable {
    pub name: String,
    pub description: String,
    /// One of `KINDS`.
    pub kind: String,
    /// Makes it a cluster table, whatever `kind` says: the physical cluster's name and number of key columns.
    pub cluster: Option<(String, usize)>,
    pub cross_client: bool,
    pub replacement_object: String,
    pub access_control: String,
    /// One of `COLLATIONS`.
    pub collation: String,
    pub columns: Vec<NewColumn>,
}

/// `NewColumn` in `erpl.testing._tables`. [`Column`] explains the fields that it shares.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "python", derive(pyo3::FromPyObject))]
pub struct NewColumn {
    pub name: String,
    /// Such as `CURR(13,2)`.
    pub sap_type: String,
    pub key: bool,
    pub description: Option<String>,
    /// `None` makes one up from the column's name. An empty text gives a column without a data element.
    pub data_element: Option<String>,
    pub domain: Option<String>,
    pub check_table: Option<String>,
    pub conversion_exit: Option<String>,
    pub lowercase: bool,
    pub reference: Option<(String, String)>,
}

impl NewTable {
    pub fn into_definition(self) -> Result<Definition, String> {
        let collation = choose("collation", &self.collation, &COLLATIONS)?;
        let class = match self.cluster {
            Some((physical, key_columns)) => TableClass::Cluster { physical, key_columns },
            None => choose("kind", &self.kind, &KINDS)?,
        };
        let columns: Result<_, _> = self.columns.into_iter().map(NewColumn::into_column).collect();
        Ok(Definition {
            columns: columns.map_err(|reason| format!("Cannot add table {}: {reason}.", self.name))?,
            name: self.name,
            description: self.description,
            class,
            cross_client: self.cross_client,
            replacement_object: self.replacement_object,
            access_control: self.access_control,
            collation,
        })
    }
}

impl NewColumn {
    fn into_column(self) -> Result<Column, String> {
        let column = Column::new(&self.name, &self.sap_type)?;
        Ok(Column {
            key: self.key,
            description: self.description.unwrap_or_default(),
            data_element: self.data_element.unwrap_or(column.data_element),
            domain: self.domain,
            check_table: self.check_table.unwrap_or_default(),
            conversion_exit: self.conversion_exit.unwrap_or_default(),
            lowercase: self.lowercase,
            reference: self.reference,
            ..column
        })
    }
}
