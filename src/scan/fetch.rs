//! One package: its call, and its reply as Arrow columns.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use arrow_array::cast::AsArray;
use arrow_array::types::Decimal128Type;
use arrow_array::{Array, StringArray};

use super::Scan;
use super::prepare::Output;
use super::recover::{self, Mark, Search};
use crate::decode::{Column, Decoded, Flaw, FlawKind, Form, LineDecoder, RowDecoder, Slot};
use crate::dictionary::{Caller, Field, Generation, Route, RowSkips, SapType, Selected, Selection};
use crate::error::{Error, Kind};
use crate::filter::{Condition, Key};
use crate::monitor::Monitor;
use crate::plan::{ColumnGroup, Keys, Package, Purpose};
use crate::transport::{Failure, Results};
use crate::wire::Malformed;

const MOST_DELIMITERS: usize = 8;
const KEY_VALUES_A_CALL: usize = 100;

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
struct Recipe {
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

    /// Finds the digits that classic DATA has cut, in calls that select among the same rows.
    fn recover(
        &self,
        fetched: &mut Fetched,
        condition: &Condition,
        window: RowSkips,
        caller: Caller<'_>,
    ) -> Result<(), Failure> {
        // A full reply is any part of its range. It is thrown away unless it ends a read with `max_rows`.
        let is_whole = window.count() == 0 || fetched.rows < window.count();
        if !is_whole && self.scan.options.max_rows.is_none() {
            return Ok(());
        }
        for (output, column) in &mut fetched.columns {
            let Output { position, column: Column { field, .. }, .. } = &self.scan.outputs[*output];
            if column.flaws.is_empty() || !field.sap_type.is_fixed_point() {
                continue;
            }
            let mut rows: Vec<_> = recover::marked(&fetched.keys, &column.flaws).into_iter().collect();
            rows.sort_by_key(|(_, row)| *row);
            let scopes = if is_whole { vec![(condition.clone(), &rows[..])] } else { self.by_key(&rows) };
            let fields: BTreeSet<_> = self.scan.layout.key.iter().chain([position]).copied().collect();
            let group = ColumnGroup { fields: fields.into_iter().collect(), et_data: false };
            let recipe = Recipe::new(&self.scan, &group, vec![*output]);
            let mut found = HashMap::new();
            for (scope, rows) in scopes {
                let select = |narrower| {
                    let reply =
                        self.select(&recipe, &Condition::all([scope.clone(), narrower]), window, caller)?;
                    Ok(recover::marked(&reply.keys, &reply.columns[0].1.flaws))
                };
                Search { field, select: &select }.run(rows, &mut found)?;
            }
            recover::mend(column, &found);
        }
        Ok(())
    }

    /// Conditions that each select some of the rows by their keys, and no others.
    fn by_key<'a>(&self, rows: &'a [(Mark, usize)]) -> Vec<(Condition, &'a [(Mark, usize)])> {
        let columns = &self.scan.terrain.columns;
        let scope = |rows: &'a [(Mark, usize)]| {
            let keys: Vec<_> = rows.iter().filter_map(|((key, _), _)| columns.equal_to(key)).collect();
            (!keys.is_empty()).then(|| (Condition::any(keys), rows))
        };
        rows.chunks((KEY_VALUES_A_CALL / columns.fields.len().max(1)).max(1)).filter_map(scope).collect()
    }

    fn select(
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
            let reply = Reply { results: results.as_ref(), output, rows, places };
            let decoded = match selection.route {
                // A line of one empty value is the delimiter, and so is a value that equals the delimiter.
                Route::EtData { delimiter }
                    if attempt == 0 && fields.len() == 1 && reply.has_line(delimiter)? =>
                {
                    None
                }
                Route::EtData { delimiter } => self.decode_lines(recipe, &reply, delimiter)?,
                _ => self.decode_rows(recipe, &reply)?,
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
            }
        }
        let message = format!(
            "The lines that ET_DATA returns for {} do not split into their columns. Read fewer columns at a time.",
            table.name
        );
        Err(Error::new(Kind::Data, message).into())
    }

    /// `None` if DATA cut a number that ET_DATA would bring whole.
    fn decode_rows(&self, recipe: &Recipe, reply: &Reply<'_>) -> Result<Option<Vec<Decoded>>, Failure> {
        let function = &self.scan.function;
        let slots = recipe
            .columns
            .iter()
            .map(|(column, index)| Ok((column.clone(), self.slot(&column.field, reply.places[*index])?)));
        let mut decoder = RowDecoder::new(&slots.collect::<Result<Vec<_>, Failure>>()?, reply.rows);
        reply.results.blocks(reply.output, &mut |block| decoder.push(block))?;
        let mut decoded = decoder.finish()?;
        for ((column, _), decoded) in recipe.columns.iter().zip(&mut decoded) {
            if function.generation == Generation::Early {
                distrust_full_slots(&column.field, decoded);
            }
            if function.et_data && is_cut(column, decoded) {
                recipe.et_data.store(true, Ordering::Relaxed);
                return Ok(None);
            }
        }
        Ok(Some(decoded))
    }

    fn slot(&self, field: &Field, Selected { offset, length, .. }: Selected) -> Result<Slot, Failure> {
        match field.sap_type {
            // Early reports one character less than it fills.
            SapType::Packed if self.scan.function.generation == Generation::Early => {
                Ok(Slot { offset, length: length.max(field.length + 1) })
            }
            SapType::Char | SapType::Numc | SapType::LongChar if length < field.length => {
                let message = format!(
                    "SAP gave column {} of {} {length} characters, and the dictionary says {}. If the table has just changed, read it again.",
                    field.name, self.scan.table.name, field.length
                );
                Err(Error::new(Kind::Data, message).on_column(&field.name).into())
            }
            _ => Ok(Slot { offset, length }),
        }
    }

    /// `None` if a value holds the delimiter, which SAP does not escape.
    fn decode_lines(
        &self,
        recipe: &Recipe,
        reply: &Reply<'_>,
        delimiter: char,
    ) -> Result<Option<Vec<Decoded>>, Failure> {
        let columns: Vec<_> = recipe
            .columns
            .iter()
            .map(|(column, index)| (column.clone(), reply.places[*index].position))
            .collect();
        let mut decoder = LineDecoder::new(
            &columns,
            reply.places.len(),
            delimiter,
            self.scan.decimal_mark,
            reply.rows,
            reply.results.size(),
        );
        reply.results.lines(reply.output, &mut |line| decoder.push(line))?;
        Ok(decoder.finish()?)
    }
}

struct Reply<'a> {
    results: &'a dyn Results,
    output: &'static str,
    rows: usize,
    places: Vec<Selected>,
}

impl Reply<'_> {
    fn has_line(&self, character: char) -> Result<bool, Failure> {
        let (wanted, mut found) = (character.to_string(), false);
        self.results.lines(self.output, &mut |line| found |= line == wanted.as_bytes())?;
        Ok(found)
    }

    /// A delimiter that none of these lines holds.
    fn unused_character(&self) -> Result<Option<char>, Failure> {
        let mut seen = HashSet::new();
        self.results.lines(self.output, &mut |line| {
            seen.extend(String::from_utf8_lossy(line).chars().filter(|c| !c.is_ascii_alphanumeric()))
        })?;
        Ok("|^`¦¬".chars().chain('\u{2400}'..='\u{d7ff}').find(|candidate| !seen.contains(candidate)))
    }
}

/// Keys and unparsed text carry no flaws, so there the `*` itself is the mark.
fn is_cut(column: &Column, decoded: &Decoded) -> bool {
    decoded.flaws.iter().any(|flaw| flaw.kind == FlawKind::Cut)
        || (column.field.sap_type.is_fixed_point()
            && decoded.array.as_string_opt::<i32>().is_some_and(|text| text.value_data().contains(&b'*')))
}

/// Early DATA has no room for the minus of a number that uses all its digits, and leaves no mark.
fn distrust_full_slots(field: &Field, decoded: &mut Decoded) {
    let Some(numbers) = decoded.array.as_primitive_opt::<Decimal128Type>().filter(|_| field.decimals > 0)
    else {
        return;
    };
    // With one place before the point, the leading zero fills the slot too.
    let least = if field.length > field.decimals + 1 { 10i128.pow(field.length as u32 - 1) } else { 1 };
    let full: Vec<_> =
        (0..numbers.len()).filter(|&row| numbers.is_valid(row) && numbers.value(row) >= least).collect();
    if !full.is_empty() {
        decoded.flaws.extend(full.into_iter().map(|row| Flaw {
            row,
            kind: FlawKind::Cut,
            text: numbers.value_as_string(row),
        }));
        decoded.flaws.sort_by_key(|flaw| flaw.row);
        decoded.array = Arc::new(
            numbers
                .unary_opt::<_, Decimal128Type>(|n| (n < least).then_some(n))
                .with_data_type(numbers.data_type().clone()),
        );
    }
}
