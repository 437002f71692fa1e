//! How a table can be paged: on which key columns, or if the user asks for it, by offsets.

use super::options::PagingChoice;
use super::{Client, diagnose};
use crate::dictionary::{Field, ReadFunction, RowSkips, SapType, Selection, Table};
use crate::error::{Error, Result};
use crate::filter::{Condition, KeyColumns, LISTS_LITERALS, LISTS_SIZE, Screen};
use crate::plan::{Layout, Terrain};
use crate::transport::Stop;

pub fn cut_columns(table: &Table, function: &ReadFunction, layout: &Layout, indexed: usize) -> KeyColumns {
    // Early DATA drops a minus sign without a mark, which would put a bound in the wrong place.
    let by_data = layout.groups.iter().chain([&layout.probe]).any(|group| !group.et_data);
    let misleads =
        |field: &Field| field.sap_type == SapType::Packed && by_data && !function.data_is_exact(field);
    let screen = Screen::of(function.generation);
    let key = layout.key.iter().take(indexed).map(|&column| table.fields[column].clone());
    let fields: Vec<_> =
        key.take_while(|field| KeyColumns::admits(field, screen) && !misleads(field)).collect();
    KeyColumns { unique: layout.unique && fields.len() == layout.key.len(), fields }
}

/// An insert or a delete shifts offsets, so erpl never chooses them itself. Without a key, rows come in one call.
pub fn chooses_offsets(
    choice: PagingChoice,
    table: &Table,
    columns: &KeyColumns,
    sorted: bool,
) -> Result<bool> {
    let name = &table.name;
    match choice {
        PagingChoice::Offsets if !sorted => Err(Error::config(format!(
            "Cannot page {name} by offsets: SAP cannot sort it here, so windows would repeat and lose rows. Use paging=\"auto\"."
        ))),
        PagingChoice::Keys if columns.fields.is_empty() && !columns.unique => Err(Error::config(format!(
            "Cannot page {name} by key: it has no first key column that can stand in a WHERE clause. Use paging=\"auto\"."
        ))),
        _ => Ok(choice == PagingChoice::Offsets),
    }
}

fn has_null(columns: &KeyColumns) -> Condition {
    Condition::any(columns.fields.iter().map(|field| Condition::is_null(&field.name)))
}

/// A NULL lies in no key range. Where a key may hold one, such rows become a part of their own.
pub fn set_null_keys_apart(parts: Vec<Condition>, terrain: &mut Terrain) -> Vec<Condition> {
    let columns = &terrain.columns;
    if columns.fields.is_empty() {
        return parts;
    }
    let has_none = Condition::all(columns.fields.iter().map(|field| Condition::is_not_null(&field.name)));
    let mut with_twins = Vec::new();
    // Such rows are rare, so one call asks for those of as many parts as fit.
    let fitting =
        |part: &Condition| (LISTS_SIZE / part.size().max(1)).min(LISTS_LITERALS / part.literals().max(1));
    for parts in parts.chunks(parts.iter().map(fitting).min().unwrap_or(1).max(1)) {
        terrain.uncut.push(with_twins.len());
        with_twins.push(Condition::all([has_null(columns), Condition::any(parts.to_vec())]));
        with_twins.extend(parts.iter().map(|part| Condition::all([has_none.clone(), part.clone()])));
    }
    with_twins
}

/// One call for the whole table, which can spare one for each part of a long filter. A row that gets such a key
/// later has not existed throughout the read.
pub fn has_null_keys(
    client: &Client,
    table: &Table,
    function: &ReadFunction,
    columns: &KeyColumns,
    stop: &Stop,
) -> Result<bool> {
    let is_short = |field: &Field| !field.sap_type.is_string() && field.length <= function.width();
    let Some(field) = columns.fields.iter().find(|field| is_short(field)) else { return Ok(true) };
    let selection = Selection {
        lines: has_null(columns).lines(),
        window: RowSkips::first(1),
        ..Selection::new(&table.name, vec![&field.name])
    };
    let rows = selection.texts(function, &|call| client.call(call, stop));
    Ok(!rows.map_err(|failure| diagnose::error(failure, table, function, false))?.is_empty())
}
