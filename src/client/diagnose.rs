//! What a failed call of the read function means: whether it is worth another try, and what to tell the user.

use crate::error::{Error, Kind};
use crate::plan::FailureKind;
use crate::schema::{ReadFunction, Table, Uniqueness};
use crate::transport::{Failure, advice};
use crate::wire::{Fault, FaultKind};

fn is_out_of_memory(fault: &Fault) -> bool {
    ["TSV_", "SYSTEM_NO_ROLL", "SYSTEM_NO_MEMORY", "MEMORY_NO_MORE"]
        .iter()
        .any(|start| fault.key.starts_with(start))
}

/// `None` if a retry cannot help.
pub fn failure_kind(failure: &Failure) -> Option<FailureKind> {
    match failure {
        Failure::Lost(_) => Some(FailureKind::Lost),
        Failure::Unreachable(_) => Some(FailureKind::Unreachable),
        Failure::TimedOut(_) => Some(FailureKind::TimedOut),
        Failure::Fault(fault) if fault.kind == FaultKind::Dump && fault.key == "TIME_OUT" => {
            Some(FailureKind::TimedOut)
        }
        Failure::Fault(fault) if is_out_of_memory(fault) => Some(FailureKind::OutOfMemory),
        Failure::Fault(fault) if fault.key == "OPTION_NOT_VALID" && fault.words().contains("DB_Error") => {
            Some(FailureKind::DatabaseError)
        }
        Failure::TooLarge => Some(FailureKind::TooLarge),
        Failure::Fault(_) | Failure::Fatal(_) => None,
    }
}

/// A few words for the log.
pub fn summary(failure: &Failure) -> String {
    match failure {
        Failure::Fault(fault) => fault.to_string(),
        Failure::Unreachable(cause) | Failure::Lost(cause) => cause.to_string(),
        Failure::TimedOut(limit) => format!("no reply within {} s", limit.as_secs_f64()),
        Failure::TooLarge => "the reply outgrew fetch_size".to_owned(),
        Failure::Fatal(error) => error.to_string(),
    }
}

/// For a table that the classic function cannot read at all: the column at fault, and the advice.
pub fn classic_strings(table: &Table) -> Option<(String, String)> {
    let column = &table.fields.iter().find(|field| field.sap_type.is_string())?.name;
    let advice = format!(
        "The classic RFC_READ_TABLE dumps on any table with a string column, here {column}, even if that is not \
         asked for. Have SAP note 2246160 applied, or set read_function to another read function.{}",
        view_advice(table, " without that column")
    );
    Some((column.clone(), advice))
}

/// A sentence that suggests a database view, with a blank before it. On a table that S/4HANA redirects, such a view
/// shows the stale rows that are left in the table itself.
fn view_advice(table: &Table, which: &str) -> String {
    match table.guarantee.uniqueness {
        Uniqueness::Enforced => format!(" A database view{which} can be read instead."),
        Uniqueness::Unconfirmed => {
            format!(
                " Unless S/4HANA redirects the table (DD02L-VIEWREF), a database view{which} can be read instead."
            )
        }
        Uniqueness::Redirected | Uniqueness::Declared => String::new(),
    }
}

/// The error for a failed call. `filter_suspected` says that the call held the user's filter, which SAP has not
/// accepted yet.
pub fn error(failure: Failure, table: &Table, function: &ReadFunction, filter_suspected: bool) -> Error {
    let (name, function) = (&table.name, &function.name);
    let error = match failure {
        Failure::Fault(fault) if !advice::lacks_function_authorization(&fault) => {
            let (kind, way_out) = way_out(&fault, table, filter_suspected);
            let message = format!("Cannot read table {name}: {function} failed with {fault}. {way_out}");
            advice::from_fault(kind, &fault, message)
        }
        failure => advice::explain(failure, function, &format!("read table {name}")),
    };
    error.on_table(name)
}

fn way_out(fault: &Fault, table: &Table, filter_suspected: bool) -> (Kind, String) {
    let key = fault.key.as_str();
    let about_the_clause =
        matches!(key, "OPTION_NOT_VALID" | "DBIF_RSQL_INVALID_RSQL") || key.starts_with("SAPSQL_");
    if let ("ASSIGN_CASTING_ILLEGAL_CAST", Some((_, advice))) = (key, classic_strings(table)) {
        return (Kind::Server, advice);
    }
    let (kind, advice) = match key {
        "NOT_AUTHORIZED" => {
            let right = advice::table_authorization(&table.name);
            return (Kind::Authorization, format!("Ask your Basis team for {right}."));
        }
        "TABLE_NOT_AVAILABLE" => {
            let advice =
                "It is in the dictionary, but this function does not serve it. Try another read_function.";
            return (Kind::TableNotFound, format!("{advice}{}", view_advice(table, " on it")));
        }
        "FIELD_NOT_VALID" | "TABLE_WITHOUT_DATA" => {
            (Kind::ColumnNotFound, "A column is gone since the table was described. Read it again.")
        }
        "ASSIGN_BASE_WRONG_ALIGNMENT" => (
            Kind::Server,
            "The classic function dumps on this table's layout. Use read_function=\"BBP_RFC_READ_TABLE\".",
        ),
        "TIME_OUT" => (Kind::Server, "Lower package_size, or filter on indexed columns."),
        _ if is_out_of_memory(fault) => {
            (Kind::Server, "Lower package_size, and page by key: SAP also holds the rows that offsets skip.")
        }
        _ if about_the_clause && filter_suspected => {
            (Kind::Filter, "Check the filter; explain() shows it as SAP gets it.")
        }
        _ if about_the_clause => (
            Kind::Server,
            "If the database is under strain, use fewer partitions. `erpl check --table` tests paging on this \
             table.",
        ),
        _ => (Kind::Server, "Your Basis team finds the details in transactions ST22 and SM21."),
    };
    (kind, advice.to_owned())
}
