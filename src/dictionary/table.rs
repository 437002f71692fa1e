//! A table or view, as DDIF_FIELDINFO_GET describes it.

use std::sync::Arc;

use super::{Caller, ClientScope, Field, KeyGuarantee, Reference, SapType, Uniqueness};
use crate::error::{Error, Kind, Result, did_you_mean};
use crate::transport::{Call, Failure, Parameter, advice};
use crate::wire::Malformed;
use crate::wire::layout::DFIES;

const FUNCTION: &str = "DDIF_FIELDINFO_GET";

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
    /// A description alone vouches for little. A scan asks DD02L for the rest.
    pub guarantee: KeyGuarantee,
}

impl Table {
    pub const MAX_NAME: usize = 30;

    /// With no more of a guarantee than its class and fields give.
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

    pub fn describe(caller: Caller<'_>, name: &str) -> Result<Self> {
        let name = Self::normal_name(name)?;
        let call = Call::new(FUNCTION)
            .with("DDOBJTYPE", Parameter::TextOut { width: 8 })
            .text("TABNAME", Self::MAX_NAME, &name)
            .table_out("DFIES_TAB", &DFIES);
        let described = caller(&call).and_then(|results| {
            let fields = results
                .rows("DFIES_TAB")?
                .iter()
                .filter_map(|row| field(&name, row).transpose())
                .collect::<Result<Vec<_>, _>>()?;
            Ok((results.text("DDOBJTYPE")?, fields))
        });
        let absent = |why: &str| format!("{name} {why}. Find tables with search_tables() or `erpl tables`.");
        let error = match described {
            Ok((class, _)) if matches!(class.as_str(), "INTTAB" | "APPEND" | "TTYP" | "DTEL") => {
                Error::new(Kind::TableNotFound, absent("is a structure or a type, and holds no rows"))
            }
            Ok((_, fields)) if fields.is_empty() => Error::new(Kind::TableNotFound, absent("has no columns")),
            Ok((class, fields)) => {
                let class = match class.as_str() {
                    "TRANSP" => TableClass::Transparent,
                    "CLUSTER" => TableClass::Cluster,
                    "POOL" => TableClass::Pool,
                    "STOB" => TableClass::Entity,
                    _ => TableClass::View,
                };
                return Ok(Self::new(&name, class, fields));
            }
            Err(Failure::Fault(fault)) if fault.key == "NOT_FOUND" => advice::from_fault(
                Kind::TableNotFound,
                &fault,
                absent("is not a table or view of this system"),
            ),
            Err(failure) => advice::explain(failure, FUNCTION, &format!("describe table {name}")),
        };
        Err(error.on_table(&name))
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
    pub fn key(&self) -> Vec<usize> {
        (usize::from(self.has_client())..self.fields.len()).filter(|&index| self.fields[index].key).collect()
    }

    /// The bytes that SAP holds for each row that it reads or skips, whatever columns were asked for.
    pub fn row_bytes(&self) -> usize {
        self.fields.iter().map(|field| field.internal_length).sum()
    }
}

/// `None` for the associations of a CDS view, which are listed among its fields.
fn field(table: &str, row: &[u8]) -> Result<Option<Arc<Field>>, Failure> {
    let text = |member| DFIES.text(row, member);
    let (name, datatype, inttype) = (text("FIELDNAME"), text("DATATYPE"), text("INTTYPE"));
    if datatype == "NODE" {
        return Ok(None);
    }
    let number =
        |member| DFIES.number(row, member).ok_or_else(|| Malformed(format!("field {name} has no {member}")));
    let (length, decimals) = (number("LENG")?, number("DECIMALS")?);
    let sap_type = SapType::of(&datatype, &inttype).ok_or_else(|| {
        let message = format!(
            "Column {name} of {table} has the type {datatype} (ABAP type {inttype:?}), which erpl does not know. Please \
             report the type. Unless S/4HANA redirects the table (DD02L-VIEWREF), a database view without that \
             column can be read instead."
        );
        Error::new(Kind::Data, message).on_column(&name)
    })?;
    Ok(Some(Arc::new(Field {
        internal_length: number("INTLEN")?,
        key: text("KEYFLAG") == "X",
        description: text("FIELDTEXT"),
        data_element: text("ROLLNAME"),
        conversion_exit: text("CONVEXIT"),
        lowercase: text("LOWERCASE") == "X",
        check_table: text("CHECKTABLE"),
        reference: Some(Reference { table: text("REFTABLE"), field: text("REFFIELD") })
            .filter(|r| !r.field.is_empty()),
        datatype,
        ..Field::new(&name, sap_type, length, decimals)
    })))
}
