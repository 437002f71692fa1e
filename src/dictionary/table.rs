//! Describes a table or view with DDIF_FIELDINFO_GET.

use std::sync::Arc;

use super::Caller;
use crate::error::{Error, Kind, Result};
use crate::schema::{Field, Reference, SapType, Table, TableClass};
use crate::transport::{Call, Failure, advice};
use crate::wire::Malformed;
use crate::wire::layout::DFIES;

const FUNCTION: &str = "DDIF_FIELDINFO_GET";

pub fn describe_table(caller: Caller<'_>, name: &str) -> Result<Table> {
    let name = Table::normal_name(name)?;
    let call = Call::new(FUNCTION)
        .text_out("DDOBJTYPE", 8)
        .text("TABNAME", Table::MAX_NAME, &name)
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
            return Ok(Table::new(&name, class, fields));
        }
        Err(Failure::Fault(fault)) if fault.key == "NOT_FOUND" => {
            advice::from_fault(Kind::TableNotFound, &fault, absent("is not a table or view of this system"))
        }
        Err(failure) => advice::explain(failure, FUNCTION, &format!("describe table {name}")),
    };
    Err(error.on_table(&name))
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
        domain: text("DOMNAME"),
        // A star says that the domain suggests a check table, which this column does not use.
        check_table: text("CHECKTABLE").replace('*', ""),
        reference: Some(Reference { table: text("REFTABLE"), field: text("REFFIELD") })
            .filter(|r| !r.field.is_empty()),
        datatype,
        ..Field::new(&name, sap_type, length, decimals)
    })))
}
