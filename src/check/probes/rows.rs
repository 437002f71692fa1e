//! How rows are laid out, and how they travel.

use super::context::{ProbeContext, ProbeResult, ReadRoute, only_if, require, same};
use super::sample::{COLUMNS, NAMES, Sample};
use crate::dictionary::{ReadCall, RowOutput, probe_generation};
use crate::filter::{Condition, Filter, Operator, Predicate};
use crate::schema::{Field, Generation, SapType, Table};

/// The sample came compressed, and at full width. A read tells the SDK how much of each row to keep.
pub fn whole_rows(context: &ProbeContext<'_>) -> ProbeResult {
    let sample = Sample::of(context)?;
    let fields = sample.probed.table.fields.iter().filter(|field| COLUMNS.contains(&field.name.as_str()));
    let route = RowOutput::Data { characters: fields.map(|field| field.length).sum() };
    for names in [&NAMES[..], &NAMES[..4]] {
        let narrow = ReadCall { route, ..sample.read_call(names.iter().copied(), Condition::default())? };
        require(
            same(sample.probed.call(&narrow)?, sample.rows_named(|name| names.contains(&name))),
            "the same rows differ from one reply to the next. Try the other transport",
        )?;
    }
    Ok(())
}

pub fn lines(context: &ProbeContext<'_>) -> ProbeResult {
    let sample = Sample::of(context)?;
    let filter = Filter::exact(vec![vec![
        Predicate::of_texts("TABNAME", Operator::In, NAMES),
        Predicate::of_texts("AS4LOCAL", Operator::In, ["A"]),
    ]]);
    let lines = sample.probed.read(&COLUMNS, Some(filter), 2 * NAMES.len(), ReadRoute::EtData)?;
    require(same(lines, sample.rows), "the same rows differ between DATA and ET_DATA")
}

/// The generation is told by the order of two fields, and decides where a packed number is looked for.
pub fn field_widths(context: &ProbeContext<'_>) -> ProbeResult {
    let probed = context.table("TCURR")?;
    let (function, fields) = (&probed.function, &probed.table.fields);
    let names: Vec<_> = fields.iter().map(|field| field.name.as_str()).collect();
    let read_call = ReadCall { route: RowOutput::Nothing, ..probed.select(&names)? };
    let places = context
        .client
        .call(&read_call.call(function), context.cancel)
        .and_then(|results| read_call.places(results.as_ref()))
        .map_err(|failure| probed.unconfirmed(failure))?;
    only_if(fields.iter().any(|field| field.sap_type == SapType::Packed), "TCURR has no packed number")?;
    // Early states one character less than it fills.
    let stated = |field: &Field| {
        if function.generation == Generation::Early { field.length } else { function.slot(field) }
    };
    require(
        fields.iter().zip(places).all(|(field, place)| place.length == stated(field)),
        "fields get other widths than erpl expects, so a number could be cut without a mark",
    )
}

/// A table of one column cannot show an order of fields, so there the generation is told in another way.
pub fn unknown_fields(context: &ProbeContext<'_>) -> ProbeResult {
    let probed = context.table("DD02L")?;
    let function = &probed.function;
    only_if(function.generation != Generation::Classic, "a classic function is known by its interface")?;
    let one_column = Table { fields: probed.table.fields[..1].to_vec(), ..probed.table.clone() };
    let generation =
        probe_generation(function, &|call| context.client.call(call, context.cancel), &one_column);
    require(
        generation.map_err(|failure| probed.unconfirmed(failure))? == function.generation,
        "the generation would be mistaken if a connection's first table had only one column",
    )
}
