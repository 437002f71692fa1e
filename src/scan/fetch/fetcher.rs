//! Makes the call for one package, and decodes its reply.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use super::fetched::Fetched;
use super::lines::{Lines, Split};
use super::reply::Reply;
use super::{FetchPlan, cut_digits};
use crate::decode::{Column, Decoded, FlawKind, Form, LineFormat};
use crate::dictionary::{Caller, ReadCall, RowOutput};
use crate::error::{Error, Kind};
use crate::filter::Condition;
use crate::plan::{ColumnGroup, Package, Purpose};
use crate::runtime::Monitor;
use crate::schema::{Field, RowSkips, SapType};
use crate::transport::{Call, Failure};
use crate::wire::Malformed;

const MOST_DELIMITERS: usize = 8;
/// For what a reply holds besides its rows: the list of fields, and the WHERE clause.
const REPLY_OVERHEAD: usize = 256 << 10;
/// One byte that XML does not escape, and rare in business data. A reply that holds it is asked for again.
const FIRST_DELIMITER: char = '`';

/// What is decoded from one column group's replies.
struct GroupColumns {
    group: ColumnGroup,
    /// Each column with its index among the group's fields. The outputs come first, and then any key column that
    /// needs another form.
    columns: Vec<(Column, usize)>,
    outputs: Vec<usize>,
    /// For each key column, its index in `columns`.
    keys: Vec<usize>,
    /// Whether to use ET_DATA. It is set for the rest of the run once DATA has cut a value.
    et_data: AtomicBool,
    /// Whether ET_DATA would be exact too.
    can_switch: bool,
}

impl GroupColumns {
    fn new(plan: &FetchPlan, group: &ColumnGroup, outputs: Vec<usize>) -> Self {
        let index = |position| group.fields.binary_search(&position).unwrap_or_default();
        let mut columns: Vec<_> = outputs
            .iter()
            .map(|&o| (plan.outputs[o].column.clone(), index(plan.outputs[o].position)))
            .collect();
        let keys = plan.layout.key.iter().map(|&position| {
            let field = plan.table.fields[position].clone();
            let is_text = matches!(field.sap_type, SapType::Char | SapType::Numc);
            columns.iter().position(|(_, at)| is_text && *at == index(position)).unwrap_or_else(|| {
                columns.push((Column { field, form: Form::Key }, index(position)));
                columns.len() - 1
            })
        });
        let keys = keys.collect();
        let can_switch =
            group.fields.iter().all(|&at| plan.function.et_data_is_exact(&plan.table.fields[at]));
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

/// A value that ET_DATA did not bring whole may be in a user's format that erpl does not know. So where DATA would
/// do, DATA has the last word on it.
fn refuse_flaws(fetched: &Fetched) -> Result<(), Error> {
    let mut flaws = fetched.columns.iter().flat_map(|(_, column)| &column.flaws);
    match flaws.any(|flaw| flaw.kind != FlawKind::EndOfDay) {
        true => Err(Error::new(Kind::Data, "the reply holds a value that is not valid")),
        false => Ok(()),
    }
}

/// Shared by the workers of one run. As a rule a package is one call. It takes another if DATA cuts a number or a
/// value contains ET_DATA's delimiter, and the fetcher remembers the remedy for later packages. It also takes
/// another if the table's columns have changed places during the read.
pub struct Fetcher {
    plan: Arc<FetchPlan>,
    groups: Vec<GroupColumns>,
    probe: GroupColumns,
    delimiter: Monitor<char>,
    pub calls: AtomicU64,
    pub bytes: AtomicU64,
}

impl Fetcher {
    pub fn new(plan: Arc<FetchPlan>) -> Self {
        let layout = &plan.layout;
        let group_of = |output: usize| {
            layout.groups.iter().position(|group| group.fields.contains(&plan.outputs[output].position))
        };
        let outputs =
            |group| (0..plan.outputs.len()).filter(|&output| group_of(output) == Some(group)).collect();
        let tested: Vec<_> =
            plan.local_filter.iter().flat_map(|it| &it.tested).map(|(output, _)| *output).collect();
        let preselection =
            plan.preselection.iter().map(|group| GroupColumns::new(&plan, group, tested.clone()));
        let groups =
            layout.groups.iter().enumerate().map(|(at, group)| GroupColumns::new(&plan, group, outputs(at)));
        let groups = preselection.chain(groups).collect();
        let probe = GroupColumns::new(&plan, &layout.probe, Vec::new());
        Self {
            plan,
            groups,
            probe,
            delimiter: Monitor::new(FIRST_DELIMITER),
            calls: AtomicU64::new(0),
            bytes: AtomicU64::new(0),
        }
    }

    /// Whether DATA has cut a number, so that a column group has moved to ET_DATA.
    pub fn has_cut_a_number(&self) -> bool {
        self.groups.iter().any(|it| it.et_data.load(Ordering::Relaxed) && !it.group.et_data)
    }

    pub fn fetch(&self, package: &Package, caller: Caller<'_>) -> Result<Fetched, Failure> {
        let (plan, query) = (&*self.plan, &package.query);
        let condition =
            Condition::all([query.condition(&plan.key.columns)?, plan.parts[query.piece.part].clone()]);
        let memory_limit = package.reply_limit.map(|limit| limit + REPLY_OVERHEAD);
        let caller = &|call: &Call| caller(&Call { memory_limit, ..call.clone() });
        let (Purpose::Read(group) | Purpose::Verify(group)) = package.purpose else {
            return self.call(&self.probe, false, &condition, query.window, caller);
        };
        let group_columns = &self.groups[group];
        let mut fetched =
            self.call(group_columns, package.tries_et_data, &condition, query.window, caller)?;
        if package.tries_et_data {
            refuse_flaws(&fetched)?;
        } else if !group_columns.group.et_data {
            let call_again = |narrower, window| {
                self.call(
                    group_columns,
                    false,
                    &Condition::all([condition.clone(), narrower]),
                    window,
                    caller,
                )
            };
            cut_digits::restore(plan, &mut fetched, query, &call_again)?;
        }
        if let (0, Some(_), Some(filter)) = (group, &plan.preselection, &plan.local_filter) {
            fetched.wanted = filter.wanted(&fetched.columns, fetched.rows)?;
        }
        Ok(if package.purpose == Purpose::Verify(group) { fetched.into_digests() } else { fetched })
    }

    fn call(
        &self,
        group_columns: &GroupColumns,
        tries_et_data: bool,
        condition: &Condition,
        window: RowSkips,
        caller: Caller<'_>,
    ) -> Result<Fetched, Failure> {
        let FetchPlan { table, function, key, .. } = &*self.plan;
        let fields: Vec<&Field> =
            group_columns.group.fields.iter().map(|&position| table.fields[position].as_ref()).collect();
        let mut call = ReadCall {
            lines: condition.lines(),
            window,
            sorted: key.sorted,
            ..ReadCall::new(&table.name, fields.iter().map(|field| field.name.as_str()).collect())
        };
        let (mut delimiter, mut is_unused) = (*self.delimiter.lock(), false);
        // The lines come before FIELDS, which tells their order. It is the order asked for, unless the table has changed.
        let mut parts: Vec<_> = (0..fields.len()).collect();
        for _ in 0..MOST_DELIMITERS {
            let lines = (tries_et_data || group_columns.et_data.load(Ordering::Relaxed)).then(|| {
                let columns =
                    group_columns.columns.iter().map(|(column, index)| (column.clone(), parts[*index]));
                let format =
                    LineFormat { parts: parts.len(), delimiter, decimal_mark: self.plan.decimal_mark };
                Arc::new(Mutex::new(Lines::new(columns.collect(), format, window.count(), is_unused)))
            });
            call.route = match lines {
                Some(_) => RowOutput::EtData { delimiter },
                None => RowOutput::Data {
                    characters: fields.iter().map(|field| function.slot(field)).sum::<usize>() + 1,
                },
            };
            self.calls.fetch_add(1, Ordering::Relaxed);
            let results =
                caller(&Call { line_sink: lines.clone().map(|it| it as _), ..call.call(function) })?;
            self.bytes.fetch_add(results.size() as u64, Ordering::Relaxed);
            let places = call.places(results.as_ref())?;
            let (output, rows) = call.output(function, results.as_ref())?;
            let Some(lines) = lines else {
                let reply = Reply { plan: &self.plan, results: results.as_ref(), output, rows, places };
                if let Some(decoded) = reply.decode_rows(&group_columns.columns, group_columns.can_switch)? {
                    return self.fetched(group_columns, decoded, rows, results.size());
                }
                group_columns.et_data.store(true, Ordering::Relaxed);
                continue;
            };
            let assumed = std::mem::replace(&mut parts, places.iter().map(|place| place.position).collect());
            match lines.lock().unwrap_or_else(PoisonError::into_inner).finish()? {
                Split::Columns(_) if assumed != parts => {}
                Split::Columns(decoded) => return self.fetched(group_columns, decoded, rows, results.size()),
                Split::Ambiguous(unused) => {
                    (delimiter, is_unused) = (unused.unwrap_or(delimiter), unused.is_some());
                    *self.delimiter.lock() = delimiter;
                }
            }
        }
        let message = format!(
            "The lines that ET_DATA returns for {} do not split into their columns. Read fewer columns at a time.",
            table.name
        );
        Err(Error::new(Kind::Data, message).into())
    }

    fn fetched(
        &self,
        group_columns: &GroupColumns,
        decoded: Vec<Decoded>,
        rows: usize,
        reply_bytes: usize,
    ) -> Result<Fetched, Failure> {
        if decoded.iter().any(|column| column.array.len() != rows) {
            return Err(
                Malformed(format!("the reply does not hold the {rows} rows that it announces")).into()
            );
        }
        let keys = group_columns.keys.iter().map(|&column| decoded[column].array.clone()).collect();
        let columns = group_columns.outputs.iter().copied().zip(decoded).collect();
        let range_columns = self.plan.key.columns.fields.len();
        Ok(Fetched { rows, keys, range_columns, columns, reply_bytes, ..Fetched::default() })
    }
}
