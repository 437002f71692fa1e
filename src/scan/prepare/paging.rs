//! How a table can be paged: on which key columns, or if the user asks for it, by offsets.

use crate::client::{Client, diagnose, lookup};
use crate::dictionary::ReadCall;
use crate::error::{Error, Result};
use crate::filter::{Condition, InjectionCheck, KeyColumns, LISTS_LITERALS, LISTS_SIZE};
use crate::plan::{KeyTraits, Layout, Piece};
use crate::runtime::CancelToken;
use crate::scan::{Options, PagingChoice};
use crate::schema::{Field, ReadFunction, RowSkips, SapType, Table, Uniqueness};

pub struct PagingPlan {
    pub by_offsets: bool,
    pub key: KeyTraits,
    /// The filter's parts, with further ones for the rows whose key is NULL.
    pub parts: Vec<Condition>,
    /// A piece for each part that can have rows.
    pub pieces: Vec<Piece>,
}

pub fn plan_paging(
    client: &Client,
    table: &Table,
    function: &ReadFunction,
    layout: &Layout,
    options: &Options,
    parts: Vec<Condition>,
    cancel: &CancelToken,
) -> Result<PagingPlan> {
    let columns = range_columns(table, function, layout, lookup::indexed_key_columns(client, table, cancel)?);
    let sorted = function.sorts && table.guarantee.is_sortable;
    let by_offsets = chooses_offsets(options.paging, table, &columns, sorted)?;
    let mut key = KeyTraits {
        columns,
        sorted,
        refuses_skips: function.sorts && !sorted,
        filtered: parts.iter().any(|part| !part.is_true()),
        in_key_order: client.most_calls(options.partitions) == 1 || options.max_rows.is_some(),
        null_key_parts: Vec::new(),
    };
    let may_be_null = table.guarantee.may_be_null() && !by_offsets;
    let parts = if may_be_null { set_null_keys_apart(parts, &mut key) } else { parts };
    // A real table says at once whether it has NULL keys. The database might compute a whole view to find out.
    let is_worth_asking =
        table.guarantee.uniqueness == Uniqueness::Unconfirmed && key.null_key_parts.len() > 1;
    let reads_null_keys = !is_worth_asking || has_null_keys(client, table, function, &key.columns, cancel)?;
    let is_needed = |part: &usize| reads_null_keys || key.null_key_parts.binary_search(part).is_err();
    let pieces = (0..parts.len()).filter(is_needed).map(|part| Piece { part, ..Piece::default() }).collect();
    Ok(PagingPlan { by_offsets, key, parts, pieces })
}

/// The leading key columns that can stand in a key range, among the first `indexed`.
fn range_columns(table: &Table, function: &ReadFunction, layout: &Layout, indexed: usize) -> KeyColumns {
    // Early DATA drops a minus sign without a mark, which would put a bound in the wrong place.
    let by_data = layout.groups.iter().chain([&layout.probe]).any(|group| !group.et_data);
    let misleads =
        |field: &Field| field.sap_type == SapType::Packed && by_data && !function.data_is_exact(field);
    let injection_check = InjectionCheck::of(function.generation);
    let key = layout.key.iter().take(indexed).map(|&column| table.fields[column].clone());
    let fields: Vec<_> =
        key.take_while(|field| KeyColumns::admits(field, injection_check) && !misleads(field)).collect();
    KeyColumns { unique: layout.unique && fields.len() == layout.key.len(), fields }
}

/// An insert or a delete shifts offsets, so erpl never chooses them itself. Without a key, rows come in one call.
fn chooses_offsets(choice: PagingChoice, table: &Table, columns: &KeyColumns, sorted: bool) -> Result<bool> {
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
fn set_null_keys_apart(parts: Vec<Condition>, traits: &mut KeyTraits) -> Vec<Condition> {
    let columns = &traits.columns;
    if columns.fields.is_empty() {
        return parts;
    }
    let has_none = Condition::all(columns.fields.iter().map(|field| Condition::is_not_null(&field.name)));
    let mut with_null_parts = Vec::new();
    // Such rows are rare, so one call asks for those of as many parts as fit.
    let fitting =
        |part: &Condition| (LISTS_SIZE / part.size().max(1)).min(LISTS_LITERALS / part.literals().max(1));
    for parts in parts.chunks(parts.iter().map(fitting).min().unwrap_or(1).max(1)) {
        traits.null_key_parts.push(with_null_parts.len());
        with_null_parts.push(Condition::all([has_null(columns), Condition::any(parts.to_vec())]));
        with_null_parts.extend(parts.iter().map(|part| Condition::all([has_none.clone(), part.clone()])));
    }
    with_null_parts
}

/// Asks once for the whole table, which can save a call for each part of a long filter. A row that gets a NULL key
/// later has not existed throughout the read, and so may be left out.
fn has_null_keys(
    client: &Client,
    table: &Table,
    function: &ReadFunction,
    columns: &KeyColumns,
    cancel: &CancelToken,
) -> Result<bool> {
    let is_short = |field: &Field| !field.sap_type.is_string() && field.length <= function.width();
    let Some(field) = columns.fields.iter().find(|field| is_short(field)) else { return Ok(true) };
    let read_call = ReadCall {
        lines: has_null(columns).lines(),
        window: RowSkips::first(1),
        ..ReadCall::new(&table.name, vec![&field.name])
    };
    let rows = read_call.texts(function, &|call| client.call(call, cancel));
    Ok(!rows.map_err(|failure| diagnose::error(failure, table, function, false))?.is_empty())
}
