//! One package: its call, by a route that loses nothing.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use arrow_array::cast::AsArray;
use arrow_array::{Array, StringArray};

use super::Scan;
use super::reply::Reply;
use crate::decode::{Column, Decoded, Form};
use crate::dictionary::{Caller, Field, Generation, Route, RowSkips, SapType, Selection};
use crate::error::{Error, Kind};
use crate::filter::{Condition, Key};
use crate::monitor::Monitor;
use crate::plan::{ColumnGroup, Keys, Package, Purpose};
use crate::transport::Failure;
use crate::wire::Malformed;

const MOST_DELIMITERS: usize = 8;

/// One column group of some rows.
pub struct Fetched {
    pub rows: usize,
    /// The stored text of each of the layout's key columns.
    pub keys: Vec<StringArray>,
    /// How many of those ranges are cut on.
    cut: usize,
    /// By the index of their output.
    pub columns: Vec<(usize, Decoded)>,
    pub reply_bytes: usize,
}

impl Keys for Fetched {
    fn rows(&self) -> usize {
        self.rows
    }

    fn key(&self, row: usize) -> Key {
        self.keys[..self.cut].iter().map(|column| column.value(row).to_owned()).collect()
    }

    fn bytes(&self) -> usize {
        let arrays = self.columns.iter().map(|(_, column)| column.array.get_buffer_memory_size());
        self.reply_bytes + arrays.sum::<usize>()
    }
}

/// What is decoded from one column group's replies.
pub(super) struct Recipe {
    group: ColumnGroup,
    /// Each with its index among the group's fields. The outputs come first.
    columns: Vec<(Column, usize)>,
    outputs: Vec<usize>,
    /// For each key column, its index in `columns`.
    keys: Vec<usize>,
    /// Set for good once DATA has cut a value.
    et_data: AtomicBool,
}

impl Recipe {
    pub fn new(scan: &Scan, group: &ColumnGroup, outputs: Vec<usize>) -> Self {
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
        Self { group: group.clone(), columns, outputs, keys, et_data: AtomicBool::new(group.et_data) }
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
        let groups = layout
            .groups
            .iter()
            .enumerate()
            .map(|(index, group)| Recipe::new(&scan, group, outputs(index)))
            .collect();
        let probe = Recipe::new(&scan, &layout.probe, Vec::new());
        Self {
            scan,
            groups,
            probe,
            delimiter: Monitor::new('~'),
            calls: AtomicU64::new(0),
            bytes: AtomicU64::new(0),
        }
    }

    pub fn fetch(&self, package: &Package, caller: Caller<'_>) -> Result<Fetched, Failure> {
        let Scan { function, terrain, parts, .. } = &*self.scan;
        let recipe =
            if let Purpose::Read(group) = package.purpose { &self.groups[group] } else { &self.probe };
        let query = &package.query;
        let ranges =
            [terrain.columns.condition(&query.piece.range)?, terrain.columns.condition(&query.within)?];
        let condition = Condition::all(ranges.into_iter().chain([parts[query.piece.part].clone()]));
        let mut fetched = self.select(recipe, &condition, query.window, caller)?;
        if function.generation == Generation::Classic {
            self.recover(&mut fetched, &condition, query.window, caller)?;
        }
        Ok(fetched)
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
                _ => reply.decode_rows(&recipe.columns)?,
            };
            if let Some(decoded) = decoded {
                if decoded.iter().any(|column| column.array.len() != rows) {
                    return Err(Malformed(format!(
                        "the reply does not hold the {rows} rows that it announces"
                    ))
                    .into());
                }
                let keys = recipe
                    .keys
                    .iter()
                    .map(|&column| decoded[column].array.as_string::<i32>().clone())
                    .collect();
                let columns = recipe.outputs.iter().copied().zip(decoded).collect();
                return Ok(Fetched {
                    rows,
                    keys,
                    cut: terrain.columns.fields.len(),
                    columns,
                    reply_bytes: results.size(),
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
