//! One package: its call, and its reply as Arrow columns.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use arrow_array::cast::AsArray;
use arrow_array::types::Decimal128Type;
use arrow_array::{Array, StringArray};

use super::Scan;
use crate::decode::{Column, Decoded, Flaw, FlawKind, Form, LineDecoder, RowDecoder, Slot};
use crate::dictionary::{Caller, Field, Generation, Route, SapType, Selected, Selection};
use crate::error::{Error, Kind};
use crate::filter::{Condition, Key};
use crate::monitor::Monitor;
use crate::plan::{ColumnGroup, Keys, Package, Purpose};
use crate::transport::{Failure, Results};
use crate::wire::Malformed;

/// For a line of one value, where nothing shows whether the delimiter stands for itself or for an empty value.
const LONE_DELIMITER: char = '\u{241f}';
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
        let Scan { table, function, terrain, parts, .. } = &*self.scan;
        let recipe =
            if let Purpose::Read(group) = package.purpose { &self.groups[group] } else { &self.probe };
        let query = &package.query;
        let ranges =
            [terrain.columns.condition(&query.piece.range)?, terrain.columns.condition(&query.within)?];
        let condition = Condition::all(ranges.into_iter().chain([parts[query.piece.part].clone()]));
        let fields: Vec<&Field> =
            recipe.group.fields.iter().map(|&position| table.fields[position].as_ref()).collect();
        let mut selection = Selection {
            lines: condition.lines(),
            window: query.window,
            sorted: terrain.sorted,
            ..Selection::new(&table.name, fields.iter().map(|field| field.name.as_str()).collect())
        };
        for _ in 0..MOST_DELIMITERS {
            selection.route = match recipe.et_data.load(Ordering::Relaxed) {
                true if fields.len() == 1 => Route::EtData { delimiter: LONE_DELIMITER },
                true => Route::EtData { delimiter: *self.delimiter.lock() },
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

    /// `None` if a value holds the delimiter, which SAP does not escape. One that no value holds is then set.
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
        let decoded = decoder.finish()?;
        if decoded.is_none() {
            let mut seen = HashSet::new();
            reply.results.lines(reply.output, &mut |line| {
                seen.extend(String::from_utf8_lossy(line).chars().filter(|c| !c.is_ascii_alphanumeric()))
            })?;
            let mut candidates = "|^`¦¬".chars().chain('\u{2400}'..='\u{d7ff}');
            *self.delimiter.lock() =
                candidates.find(|candidate| !seen.contains(candidate)).unwrap_or(delimiter);
        }
        Ok(decoded)
    }
}

struct Reply<'a> {
    results: &'a dyn Results,
    output: &'static str,
    rows: usize,
    places: Vec<Selected>,
}

/// Keys and unparsed text carry no flaws, so there the `*` itself is the mark.
fn is_cut(column: &Column, decoded: &Decoded) -> bool {
    let is_number = column.field.sap_type.is_integer() || column.field.sap_type == SapType::Packed;
    decoded.flaws.iter().any(|flaw| flaw.kind == FlawKind::Cut)
        || (is_number
            && decoded.array.as_string_opt::<i32>().is_some_and(|text| text.value_data().contains(&b'*')))
}

/// Early DATA has no room for the minus of a number that uses all its digits, and leaves no mark.
fn distrust_full_slots(field: &Field, decoded: &mut Decoded) {
    let Some(numbers) = decoded.array.as_primitive_opt::<Decimal128Type>().filter(|_| field.decimals > 0)
    else {
        return;
    };
    let least = 10i128.pow(field.length.saturating_sub(1) as u32);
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
