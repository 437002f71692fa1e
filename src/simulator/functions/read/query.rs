//! The SELECT of a read: which rows come back and in which order, what that costs, and how it fails.

use super::rows::RowLayout;
use super::window::{Shuffle, Window};
use crate::simulator::Generation::{self, Classic, Early, Late};
use crate::simulator::condition::{self, Dialect, Rejection, screen::is_suspicious};
use crate::simulator::data::{Definition, Table};
use crate::simulator::faults::{Failure, out_of_memory};
use crate::simulator::functions::context::{Context, Outcome};
use crate::wire::Fault;

pub fn option_not_valid(variables: &[&str]) -> Box<Fault> {
    Fault::exception("OPTION_NOT_VALID", "SAIS", "000", variables).into()
}

/// Runs the modern function's check for injected SQL. A suspicious clause leaves an audit event.
pub fn screen(context: &Context, generation: Generation) -> Outcome<()> {
    if generation == Classic || !is_suspicious(&context.call.where_lines, generation == Late) {
        return Ok(());
    }
    context.system.statistics.count(context.server.number, |counters| counters.audit_events += 1);
    if generation == Early && !context.config.access_list {
        return Ok(());
    }
    Err(option_not_valid(&["RFC_READ_TABLE with suspicious WHERE condition"]))
}

pub fn run(
    context: &mut Context,
    table: &Table,
    layout: &RowLayout,
    generation: Generation,
) -> Outcome<Window> {
    let (call, config, definition) = (&context.call, context.config, &*table.definition);
    let rejected = |rejection| failure(rejection, definition, generation);
    let dialect = Dialect {
        modern: generation != Classic,
        glues_lines: config.glue_lines,
        strict_parentheses: config.strict_parentheses,
        strict_literals: config.strict_literals,
    };
    let condition = condition::parse(&call.where_lines, definition, dialect).map_err(rejected)?;
    if generation != Classic {
        check_length_fields(layout).map_err(rejected)?;
    }
    if call.sorted && definition.is_view() && definition.key_columns() == definition.real_columns().len() {
        let reason = "ORDER BY PRIMARY KEY needs a view with a key.".into();
        return Err(rejected(Rejection::Invalid { dump: "SAPSQL_PARSE_ERROR", reason }));
    }
    match context.failure {
        Some(Failure::Dump(key, text)) => return Err(Fault::dump(key, text).into()),
        Some(Failure::Message) => {
            let text = "The system is not available at the moment";
            let (class, severity, number) = ("00".into(), "E".into(), "001".into());
            return Err(Fault { class, severity, number, ..Fault::message(text) }.into());
        }
        Some(Failure::DatabaseError) => {
            let reason = "An SQL error occurred when accessing a table.".into();
            return Err(rejected(Rejection::Invalid { dump: "DBIF_RSQL_SQL_ERROR", reason }));
        }
        _ => {}
    }

    let skip = usize::try_from(call.skip).unwrap_or(0);
    let end =
        usize::try_from(call.count).ok().filter(|&count| count > 0).map_or(usize::MAX, |count| skip + count);
    let shuffled = !call.sorted && config.shuffle;
    let condition = condition::with_access_control(condition, definition).map_err(rejected)?;
    let condition = condition.seen_from(&context.user.client, definition);
    let limit = if shuffled { usize::MAX } else { end };
    let matches = condition::select(table, &condition, limit, config.profile.charges_for_matches());

    let fetched = matches.found.min(end);
    context.work.skipped = skip.min(fetched);
    context.work.matched = matches.found + matches.beyond;
    // Shuffling needs all matches, but the database would have stopped at the limit.
    context.work.rejected = match matches.found {
        0 => matches.rejected,
        found => (matches.rejected as u64 * fetched as u64 / found as u64) as usize,
    };
    let count = fetched - context.work.skipped;
    // The modern function holds the skipped rows too, and all rows at the table's full width.
    let held = if generation == Classic { count * 1024 } else { fetched * definition.offsets(2).1 };
    if config.memory_limit.is_some_and(|limit| held > limit) {
        return Err(out_of_memory());
    }
    let shuffle =
        (shuffled && count > 0).then(|| Shuffle::new(matches.found as u64, &mut context.system.rng.lock()));
    Ok(Window { ranges: matches.ranges, skip, count, shuffle })
}

fn check_length_fields(layout: &RowLayout) -> Result<(), Rejection> {
    let mut previous = None;
    for slot in &layout.slots {
        if slot.column.is_long() && previous != slot.index.checked_sub(1) {
            let reason = format!("The length field must come before \"{}\".", slot.column.name);
            return Err(Rejection::Invalid { dump: "SAPSQL_PARSE_ERROR", reason });
        }
        previous = Some(slot.index);
    }
    Ok(())
}

fn failure(rejection: Rejection, table: &Definition, generation: Generation) -> Box<Fault> {
    let reason = rejection.to_string();
    let short: String = reason.chars().take(50).collect();
    match (rejection, generation) {
        (Rejection::DataLoss, _) => Fault::dump("SAPSQL_DATA_LOSS", &reason).into(),
        (Rejection::Invalid { dump, .. }, Classic) => Fault::dump(dump, &reason).into(),
        (Rejection::ClientField(_), _) => option_not_valid(&[&short]),
        (Rejection::Invalid { .. }, Early) => option_not_valid(&["DB_Error", &table.name]),
        (Rejection::Invalid { .. }, Late) => {
            option_not_valid(&[&format!("DB_Error on {}:", table.name), &short])
        }
    }
}
