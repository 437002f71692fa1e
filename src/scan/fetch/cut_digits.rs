//! Restores the numbers that DATA does not show whole. It replaces the first digits of a long number with `*`, and
//! rounds floats without a mark.
//!
//! A WHERE clause compares the stored value. So further calls can find the lost digits, and confirm that a float is
//! what DATA showed. A row's values are accepted only from one reply that shows two things at once: the row meets
//! the conditions on all its restored values, and it still looks as it did at first. So a write between the calls
//! cannot mix two versions of the row.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Decimal128Type, Float64Type, Int16Type, Int32Type, Int64Type};
use arrow_array::{Array, ArrayRef, ArrowPrimitiveType, BooleanArray, PrimitiveArray};
use arrow_select::nullif::nullif;

use super::FetchPlan;
use super::digit_search::{self, LeadingDigits, Select};
use super::fetched::Fetched;
use crate::decode::{Decoded, Flaw, FlawKind};
use crate::error::Error;
use crate::filter::{Bound, Condition, InjectionCheck, KeyRange, Literal};
use crate::plan::{Keys, Query, ReplyRows};
use crate::schema::{Field, RowSkips};
use crate::transport::Failure;

const KEY_VALUES_PER_CALL: usize = 100;
const FLOATS_PER_CALL: usize = 400;

/// A hypothesis about a stored value, which a call can confirm.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Claim {
    StartsWith(LeadingDigits),
    AsShown,
}

/// The claims on one row, each with the index of its column among the doubtful ones.
type Claims = Vec<(usize, Claim)>;

/// A column with values that may not be the stored ones.
struct Doubtful<'a> {
    /// Among the reply's columns.
    index: usize,
    field: &'a Field,
    /// By row, the flaw that a value has unless it is confirmed.
    values: BTreeMap<usize, Flaw>,
}

/// Repeats the reply's call with a further condition and this window.
pub type CallAgain<'a> = &'a dyn Fn(Condition, RowSkips) -> Result<Fetched, Failure>;

/// Makes the numbers in a reply from DATA exact. Each one that cannot be confirmed gets a flaw.
pub fn restore(
    plan: &FetchPlan,
    fetched: &mut Fetched,
    query: &Query,
    call_again: CallAgain<'_>,
) -> Result<(), Failure> {
    let columns = doubtful(plan, fetched);
    if columns.is_empty() {
        return Ok(());
    }
    let injection_check = InjectionCheck::of(plan.function.generation);
    let rows: BTreeSet<_> = columns.iter().flat_map(|column| column.values.keys().copied()).collect();
    let at_first = multiset(fetched);
    let mut confirmed = BTreeMap::new();
    for (scope, rows) in scopes(plan, fetched, rows.into_iter().collect(), query)? {
        let select = |narrower: Condition| {
            let condition = Condition::all([scope.clone(), narrower]);
            let window = RowSkips::first(query.window.count());
            let now = multiset(&call_again(condition, window)?);
            // Rows that look alike count only if they are all there.
            let is_there = |digest| now.get(&digest) >= at_first.get(&digest);
            Ok((0..fetched.rows).map(|row| is_there(fetched.digest(row))).collect())
        };
        confirmed.extend(Recovery { columns: &columns, injection_check, select: &select }.run(&rows)?);
    }
    for (number, column) in columns.iter().enumerate() {
        let claim = |row| confirmed.get(&row)?.iter().find(|claim| claim.0 == number).map(|claim| claim.1);
        apply_claims(&mut fetched.columns[column.index].1, &column.values, claim)?;
    }
    fetched.digests.take();
    Ok(())
}

fn doubtful<'a>(plan: &'a FetchPlan, fetched: &Fetched) -> Vec<Doubtful<'a>> {
    let columns = fetched.columns.iter().enumerate().map(|(index, (output, Decoded { array, flaws }))| {
        let column = &plan.outputs[*output].column;
        let shown = |row| {
            let text = match array.as_primitive_opt::<Float64Type>() {
                // Scientific notation shows nothing but zero as zero.
                Some(floats) => {
                    Some(floats.value(row)).filter(|&it| it != 0.0).map(|it| format!("{it:E}"))?
                }
                None => array.as_string::<i32>().value(row).to_owned(),
            };
            array.is_valid(row).then_some(Flaw { row, kind: FlawKind::Rounded, text })
        };
        let values: Vec<_> = if column.is_parsed_float() {
            (0..fetched.rows).filter_map(shown).collect()
        } else {
            let is_number = column.field.sap_type.is_fixed_point();
            flaws.iter().filter(|flaw| is_number && flaw.lacks_leading_digits()).cloned().collect()
        };
        Doubtful { index, field: &column.field, values: values.into_iter().map(|it| (it.row, it)).collect() }
    });
    columns.filter(|column| !column.values.is_empty()).collect()
}

/// Conditions that narrow the reply's own to about these rows, each with the rows that it covers.
fn scopes(
    plan: &FetchPlan,
    fetched: &Fetched,
    rows: Vec<usize>,
    query: &Query,
) -> Result<Vec<(Condition, Vec<usize>)>, Error> {
    let (traits, columns) = (&plan.key, &plan.key.columns);
    let has_no_ranges = columns.fields.is_empty() || traits.null_key_parts.contains(&query.piece.part);
    let is_whole = fetched.rows < query.window.count() && query.window.skip() == 0;
    // An unsorted full reply is an arbitrary part of its range. The planner discards it unless it completes
    // `max_rows`.
    if !is_whole && !traits.sorted && !plan.has_max_rows {
        return Ok(Vec::new());
    }
    if is_whole || has_no_ranges {
        return Ok(vec![(Condition::default(), rows)]);
    }
    let [first, last] = [rows[0], rows[rows.len() - 1]].map(|row| fetched.key(row));
    if traits.sorted && columns.is_writable(&first) && columns.is_writable(&last) {
        let range = KeyRange { low: Some(Bound::before(first)), high: Some(Bound::after(last)) };
        return Ok(vec![(columns.condition(&range)?, rows)]);
    }
    let (named, others): (Vec<_>, Vec<_>) =
        rows.iter().partition(|&&row| columns.is_writable(&fetched.key(row)));
    let by_key = |rows: &[usize]| {
        Ok((columns.among(&rows.iter().map(|&row| fetched.key(row)).collect::<Vec<_>>())?, rows.to_vec()))
    };
    let lists = named.chunks((KEY_VALUES_PER_CALL / columns.fields.len()).max(1));
    lists.map(by_key).chain([Ok((Condition::default(), others))]).collect()
}

/// How often each digest occurs.
fn multiset(reply: &Fetched) -> HashMap<u64, usize> {
    let mut counts = HashMap::new();
    (0..reply.rows).for_each(|row| *counts.entry(reply.digest(row)).or_default() += 1);
    counts
}

struct Recovery<'a> {
    columns: &'a [Doubtful<'a>],
    injection_check: InjectionCheck,
    select: Select<'a>,
}

impl Recovery<'_> {
    /// The claims that hold, by row. Each column is searched alone, and then the rows with several are asked for
    /// with all their claims at once.
    fn run(&self, rows: &[usize]) -> Result<BTreeMap<usize, Claims>, Failure> {
        let mut found: BTreeMap<usize, Claims> = BTreeMap::new();
        let columns = self.columns.iter().enumerate();
        for (number, column) in
            columns.filter(|(_, column)| !self.injection_check.objects_to(&column.field.name))
        {
            let flaws: Vec<_> = rows.iter().filter_map(|row| column.values.get(row)).collect();
            let claims: Vec<_> = if column.field.sap_type.is_fixed_point() {
                let leads = digit_search::search(column.field, &flaws, self.select)?;
                leads.into_iter().map(|(row, lead)| (row, Claim::StartsWith(lead))).collect()
            } else {
                let rows = flaws.iter().map(|flaw| flaw.row).collect();
                self.confirm(&[(number, Claim::AsShown)], rows)?
                    .into_iter()
                    .map(|row| (row, Claim::AsShown))
                    .collect()
            };
            claims.into_iter().for_each(|(row, claim)| found.entry(row).or_default().push((number, claim)));
        }
        let mut alike: BTreeMap<Claims, Vec<usize>> = BTreeMap::new();
        for (row, claims) in found.extract_if(.., |_, claims| claims.len() > 1) {
            alike.entry(claims).or_default().push(row);
        }
        for (claims, rows) in alike {
            found.extend(self.confirm(&claims, rows)?.into_iter().map(|row| (row, claims.clone())));
        }
        Ok(found)
    }

    /// Those of `rows` for which all the claims hold at once. Floats with few digits are likeliest to be exact, so
    /// they go first, and the search ends at the first call that confirms none.
    fn confirm(&self, claims: &[(usize, Claim)], rows: Vec<usize>) -> Result<Vec<usize>, Failure> {
        let (mut leads, mut floats) = (Vec::new(), Vec::new());
        for &(number, claim) in claims {
            match claim {
                Claim::StartsWith(lead) => leads.push(lead.condition(self.columns[number].field)?),
                Claim::AsShown => floats.push(&self.columns[number]),
            }
        }
        let mut by_values: BTreeMap<Vec<(usize, &str)>, Vec<usize>> = BTreeMap::new();
        for row in rows {
            let texts = floats.iter().map(|column| column.values[&row].text.as_str());
            by_values.entry(texts.map(|text| (text.len(), text)).collect()).or_default().push(row);
        }
        let mut confirmed = Vec::new();
        for list in Vec::from_iter(by_values).chunks((FLOATS_PER_CALL / floats.len().max(1)).max(1)) {
            let among = floats.iter().enumerate().map(|(at, column)| {
                among(column.field, list.iter().map(|(values, _)| values[at].1).collect())
            });
            let conditions = leads.iter().cloned().map(Ok).chain(among).collect::<Result<Vec<_>, _>>()?;
            let (is_selected, before) = ((self.select)(Condition::all(conditions))?, confirmed.len());
            confirmed.extend(list.iter().flat_map(|(_, rows)| rows).filter(|&&row| is_selected[row]));
            if confirmed.len() == before {
                break;
            }
        }
        Ok(confirmed)
    }
}

/// Selects the floats that equal one of these. The database's NULL reads as zero.
fn among(field: &Field, texts: BTreeSet<&str>) -> Result<Condition, Error> {
    let literals =
        texts.iter().map(|text| Literal::new(text, InjectionCheck::STRICTEST).map_err(Error::internal));
    let listed = Condition::among(&field.name, &literals.collect::<Result<Vec<_>, _>>()?);
    let has_zero = texts.iter().any(|text| text.bytes().all(|byte| matches!(byte, b'0' | b'.')));
    Ok(Condition::any([listed].into_iter().chain(has_zero.then(|| Condition::is_null(&field.name)))))
}

/// Fills in the numbers that were found, and turns the floats that were not confirmed into nulls with a flaw.
fn apply_claims(
    column: &mut Decoded,
    doubtful: &BTreeMap<usize, Flaw>,
    claim: impl Fn(usize) -> Option<Claim>,
) -> Result<(), Error> {
    let value = |row| match claim(row)? {
        Claim::StartsWith(lead) => Some(lead.value(&doubtful[&row].text)),
        Claim::AsShown => None,
    };
    let kinds = [filled::<Decimal128Type>, filled::<Int16Type>, filled::<Int32Type>, filled::<Int64Type>];
    if let Some(array) = kinds.iter().find_map(|fill| fill(&column.array, &value)) {
        column.flaws.retain(|flaw| array.is_null(flaw.row));
        column.array = array;
        return Ok(());
    }
    let is_rounded = |row: usize| doubtful.contains_key(&row) && claim(row).is_none();
    let mask: BooleanArray = (0..column.array.len()).map(|row| Some(is_rounded(row))).collect();
    column.array = nullif(&column.array, &mask).map_err(Error::internal)?;
    column.flaws.extend(doubtful.values().filter(|flaw| is_rounded(flaw.row)).cloned());
    column.flaws.sort_by_key(|flaw| flaw.row);
    Ok(())
}

fn filled<T: ArrowPrimitiveType<Native: TryFrom<i128>>>(
    array: &ArrayRef,
    found: &dyn Fn(usize) -> Option<i128>,
) -> Option<ArrayRef> {
    let values = array.as_primitive_opt::<T>()?.iter().enumerate();
    let values: PrimitiveArray<T> =
        values.map(|(row, value)| value.or_else(|| found(row)?.try_into().ok())).collect();
    Some(Arc::new(values.with_data_type(array.data_type().clone())))
}
