//! What paging rests on.

use super::context::{ProbeContext, ProbeResult, only_if, require, same};
use super::sample::{NAMES, Sample, literal};
use crate::dictionary::ReadCall;
use crate::filter::{Bound, Condition, KeyColumns, KeyRange};
use crate::schema::RowSkips;

/// Selects each row if WHERE puts it after the one that GET_SORTED put before it.
pub fn key_order(context: &ProbeContext<'_>) -> ProbeResult {
    let sample = Sample::of(context)?;
    only_if(sample.probed.function.sorts, "the read function cannot sort, so erpl relies on no order")?;
    let follows = |pair: &[Vec<String>]| {
        let compare = |operator, row: &[String]| {
            literal(&row[0]).map(|name| Condition::compare("TABNAME", operator, &name))
        };
        Ok(Condition::all([compare(">", &pair[0])?, compare("=", &pair[1])?]))
    };
    let successors = Condition::any(sample.rows.windows(2).map(follows).collect::<ProbeResult<Vec<_>>>()?);
    require(
        sample.narrowed(successors)? == sample.rows[1..],
        "WHERE and GET_SORTED disagree on the order, so paging by key loses rows. Use paging=\"offsets\"",
    )
}

pub fn key_ranges(context: &ProbeContext<'_>) -> ProbeResult {
    let sample = Sample::of(context)?;
    let table = &sample.probed.table;
    let fields = table.key().into_iter().map(|column| table.fields[column].clone()).collect();
    let columns = KeyColumns { fields, unique: true };
    let middle = &sample.rows[sample.rows.len() / 2];
    let key = middle[..3].to_vec();
    only_if(columns.fields.len() == key.len() && columns.is_writable(&key), "DD02L has an unusual key")?;
    let bound = Some(Bound::before(key));
    let below = sample.narrowed(columns.condition(&KeyRange { low: None, high: bound.clone() })?)?;
    let from = sample.narrowed(columns.condition(&KeyRange { low: bound, high: None })?)?;
    require(
        from.contains(middle) && same([below, from].concat(), sample.rows),
        "two ranges that meet at one key lose or repeat rows. Use paging=\"offsets\", where SAP can sort",
    )
}

pub fn row_limits(context: &ProbeContext<'_>) -> ProbeResult {
    let sample = Sample::of(context)?;
    let window = |skip, count| {
        let window = RowSkips::new(skip, count).unwrap_or_default();
        sample.probed.call(&ReadCall { window, ..sample.read_call(NAMES, Condition::default())? })
    };
    let first = window(0, 3)?;
    require(
        first.len() == 3,
        "a reply has fewer rows than ROWCOUNT although more follow, so reads end early",
    )?;
    let (later, sorts) = (window(4, 2)?, sample.probed.function.sorts);
    require(
        if sorts { first == sample.rows[..3] && later == sample.rows[4..6] } else { later.len() == 2 },
        "ROWSKIPS and ROWCOUNT do not choose the rows that they name",
    )
}
