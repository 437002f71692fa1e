//! How a table can be paged: on which key columns, or else by offsets.

use super::options::PagingChoice;
use crate::dictionary::{Field, ReadFunction, SapType, Table};
use crate::error::{Error, Result};
use crate::filter::{Condition, KeyColumns};
use crate::plan::{Layout, Terrain};

pub fn cut_columns(table: &Table, function: &ReadFunction, layout: &Layout, indexed: usize) -> KeyColumns {
    // Early DATA drops a minus sign without a mark, which would put a bound in the wrong place.
    let misleads = |field: &Field| {
        field.sap_type == SapType::Packed && !function.et_data && !function.data_is_exact(field)
    };
    let key = layout.key.iter().take(indexed).map(|&column| table.fields[column].clone());
    let fields: Vec<_> = key.take_while(|field| KeyColumns::admits(field) && !misleads(field)).collect();
    KeyColumns { unique: layout.unique && fields.len() == layout.key.len(), fields }
}

/// Offsets are exact only in an order that has no ties. Without one, and without a key, rows come in one call.
pub fn chooses_offsets(
    choice: PagingChoice,
    table: &Table,
    columns: &KeyColumns,
    sorted: bool,
) -> Result<bool> {
    let name = &table.name;
    let keyless = columns.fields.is_empty() && !columns.unique;
    match choice {
        PagingChoice::Offsets if !sorted => Err(Error::config(format!(
            "Cannot page {name} by offsets: SAP cannot sort it here, so windows would repeat and lose rows. Use paging=\"auto\"."
        ))),
        PagingChoice::Keys if keyless => Err(Error::config(format!(
            "Cannot page {name} by key: it has no first key column that can stand in a WHERE clause. Use paging=\"auto\"."
        ))),
        PagingChoice::Offsets => Ok(true),
        _ => Ok(keyless && sorted && table.guarantee.is_unique()),
    }
}

/// A NULL lies in no key range, and a view's key may hold one. Such rows become a part of their own.
pub fn set_null_keys_apart(parts: Vec<Condition>, terrain: &mut Terrain) -> Vec<Condition> {
    if terrain.columns.fields.is_empty() {
        return parts;
    }
    let names = || terrain.columns.fields.iter().map(|field| field.name.as_str());
    let sides = [
        Condition::any(names().map(Condition::is_null)),
        Condition::all(names().map(Condition::is_not_null)),
    ];
    terrain.uncut = (0..parts.len()).map(|part| 2 * part).collect();
    parts.iter().flat_map(|part| sides.clone().map(|side| Condition::all([side, part.clone()]))).collect()
}
