//! One package: its call, by a route that loses nothing.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use super::fetched::Fetched;
use super::reply::Reply;
use super::{Scan, join};
use crate::decode::{Column, Form};
use crate::dictionary::{Caller, Field, Route, RowSkips, SapType, Selection};
use crate::error::{Error, Kind};
use crate::filter::Condition;
use crate::monitor::Monitor;
use crate::plan::{ColumnGroup, Package, Purpose};
use crate::transport::{Call, Failure};
use crate::wire::Malformed;

const MOST_DELIMITERS: usize = 8;
/// For what a reply holds besides its rows: the list of fields, and the WHERE clause.
const REPLY_OVERHEAD: usize = 256 << 10;
/// One byte that XML does not escape, and rare in business data. A reply that holds it is asked for again.
const FIRST_DELIMITER: char = '`';

/// What is decoded from one column group's replies.
pub(super) struct Recipe {
    pub group: ColumnGroup,
    /// Each with its index among the group's fields. The outputs come first.
    columns: Vec<(Column, usize)>,
    outputs: Vec<usize>,
    /// For each key column, its index in `columns`.
    keys: Vec<usize>,
    /// Set for good once DATA has cut a value.
    et_data: AtomicBool,
    /// Whether ET_DATA would be exact too.
    can_switch: bool,
}

impl Recipe {
    fn new(scan: &Scan, group: &ColumnGroup, outputs: Vec<usize>) -> Self {
        let index = |position| group.fields.binary_search(&position).unwrap_or_default();
        let mut columns: Vec<_> = outputs
            .iter()
            .map(|&o| (scan.outputs[o].column.clone(), index(scan.outputs[o].position)))
            .collect();
        let keys = scan.layout.key.iter().map(|&position| {
            let field = scan.table.fields[position].clone();
            let is_text = matches!(field.sap_type, SapType::Char | SapType::Numc);
            columns.iter().position(|(_, at)| is_text && *at == index(position)).unwrap_or_else(|| {
                columns.push((Column { field, form: Form::Key }, index(position)));
                columns.len() - 1
            })
        });
        let keys = keys.collect();
        let can_switch =
            group.fields.iter().all(|&at| scan.function.et_data_is_exact(&scan.table.fields[at]));
        Self {
            group: group.clone(),
            columns,
            outputs,
            keys,
            et_data: AtomicBool::new(group.et_data),
            can_switch,
        }
    }
}

pub struct Fetcher {
    pub scan: Arc<Scan>,
    groups: Vec<Recipe>,
    probe: Recipe,
    delimiter: Monitor<char>,
    pub calls: AtomicU64,
    pub bytes: AtomicU64,
}

impl Fetcher {
    pub fn new(scan: Arc<Scan>) -> Self {
        let layout = &scan.layout;
        let home = |output: usize| {
            layout.groups.iter().position(|group| group.fields.contains(&scan.outputs[output].position))
        };
        let outputs = |group| (0..scan.outputs.len()).filter(|&output| home(output) == Some(group)).collect();
        let preselection =
            scan.preselection.iter().map(|group| Recipe::new(&scan, group, scan.tested.clone()));
        let groups =
            layout.groups.iter().enumerate().map(|(at, group)| Recipe::new(&scan, group, outputs(at)));
        let groups = preselection.chain(groups).collect();
        let probe = Recipe::new(&scan, &layout.probe, Vec::new());
        Self {
            scan,
            groups,
            probe,
            delimiter: Monitor::new(FIRST_DELIMITER),
            calls: AtomicU64::new(0),
            bytes: AtomicU64::new(0),
        }
    }

    pub fn fetch(&self, package: &Package, caller: Caller<'_>) -> Result<Fetched, Failure> {
        let (scan, query) = (&*self.scan, &package.query);
        let condition =
            Condition::all([query.condition(&scan.terrain.columns)?, scan.parts[query.piece.part].clone()]);
        let memory_limit = package.reply_limit.map(|limit| limit + REPLY_OVERHEAD);
        let caller = &|call: &Call| caller(&Call { memory_limit, ..call.clone() });
        let (Purpose::Read(group) | Purpose::Verify(group)) = package.purpose else {
            return self.select(&self.probe, &condition, query.window, caller);
        };
        let recipe = &self.groups[group];
        let mut fetched = self.select(recipe, &condition, query.window, caller)?;
        self.recover(recipe, &mut fetched, &condition, query, caller)?;
        if group == 0 && scan.preselection.is_some() {
            fetched.wanted = join::wanted(scan, &fetched.columns, fetched.rows)?;
        }
        Ok(if package.purpose == Purpose::Verify(group) { fetched.into_digests() } else { fetched })
    }

    pub(super) fn select(
        &self,
        recipe: &Recipe,
        condition: &Condition,
        window: RowSkips,
        caller: Caller<'_>,
    ) -> Result<Fetched, Failure> {
        let Scan { table, function, terrain, .. } = &*self.scan;
        let fields: Vec<&Field> =
            recipe.group.fields.iter().map(|&position| table.fields[position].as_ref()).collect();
        let mut selection = Selection {
            lines: condition.lines(),
            window,
            sorted: terrain.sorted,
            ..Selection::new(&table.name, fields.iter().map(|field| field.name.as_str()).collect())
        };
        let mut delimiter = *self.delimiter.lock();
        for attempt in 0..MOST_DELIMITERS {
            selection.route = match recipe.et_data.load(Ordering::Relaxed) {
                true => Route::EtData { delimiter },
                false => Route::Data {
                    characters: fields.iter().map(|field| function.slot(field)).sum::<usize>() + 1,
                },
            };
            self.calls.fetch_add(1, Ordering::Relaxed);
            let results = caller(&selection.call(function))?;
            self.bytes.fetch_add(results.size() as u64, Ordering::Relaxed);
            let places = selection.selected(results.as_ref())?;
            let (output, rows) = selection.output(function, results.as_ref())?;
            let reply = Reply { scan: &self.scan, results: results.as_ref(), output, rows, places };
            let decoded = match selection.route {
                // A line of one empty value is the delimiter, and so is a value that equals the delimiter.
                Route::EtData { delimiter }
                    if attempt == 0 && fields.len() == 1 && reply.has_line(delimiter)? =>
                {
                    None
                }
                Route::EtData { delimiter } => reply.decode_lines(&recipe.columns, delimiter)?,
                _ => reply.decode_rows(&recipe.columns, recipe.can_switch)?,
            };
            if let Some(decoded) = decoded {
                if decoded.iter().any(|column| column.array.len() != rows) {
                    return Err(Malformed(format!(
                        "the reply does not hold the {rows} rows that it announces"
                    ))
                    .into());
                }
                let keys = recipe.keys.iter().map(|&column| decoded[column].array.clone()).collect();
                let columns = recipe.outputs.iter().copied().zip(decoded).collect();
                return Ok(Fetched {
                    rows,
                    keys,
                    cut: terrain.columns.fields.len(),
                    columns,
                    reply_bytes: results.size(),
                    ..Fetched::default()
                });
            }
            if let Route::EtData { .. } = selection.route {
                delimiter = reply.unused_character()?.unwrap_or(delimiter);
                *self.delimiter.lock() = delimiter;
            } else {
                recipe.et_data.store(true, Ordering::Relaxed);
            }
        }
        let message = format!(
            "The lines that ET_DATA returns for {} do not split into their columns. Read fewer columns at a time.",
            table.name
        );
        Err(Error::new(Kind::Data, message).into())
    }
}
