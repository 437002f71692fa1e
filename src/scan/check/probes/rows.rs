//! How rows are laid out, and how they travel.

use super::sample::{COLUMNS, NAMES, Sample};
use crate::dictionary::{Field, Generation, Route, SapType, Selection, Table};
use crate::filter::{Condition, Filter, Operator, Predicate};
use crate::scan::check::trial::{Trial, Verdict, Way, only_if, require, same};

/// The sample came compressed, and at full width. A read tells the SDK how much of each row to keep.
pub fn whole_rows(trial: &Trial<'_>) -> Verdict {
    let sample = Sample::of(trial)?;
    let fields = sample.subject.table.fields.iter().filter(|field| COLUMNS.contains(&field.name.as_str()));
    let route = Route::Data { characters: fields.map(|field| field.length).sum() };
    for names in [&NAMES[..], &NAMES[..4]] {
        let narrow = Selection { route, ..sample.selection(names.iter().copied(), Condition::default())? };
        require(
            same(sample.subject.call(&narrow)?, sample.rows_named(|name| names.contains(&name))),
            "the same rows differ from one reply to the next. Try the other transport",
        )?;
    }
    Ok(())
}

pub fn lines(trial: &Trial<'_>) -> Verdict {
    let sample = Sample::of(trial)?;
    let filter = Filter::exact(vec![vec![
        Predicate::of_texts("TABNAME", Operator::In, NAMES),
        Predicate::of_texts("AS4LOCAL", Operator::In, ["A"]),
    ]]);
    let lines = sample.subject.read(&COLUMNS, Some(filter), 2 * NAMES.len(), Way::EtData)?;
    require(same(lines, sample.rows), "the same rows differ between DATA and ET_DATA")
}

/// The generation is told by the order of two fields, and decides where a packed number is looked for.
pub fn field_widths(trial: &Trial<'_>) -> Verdict {
    let subject = trial.subject("TCURR")?;
    let (function, fields) = (&subject.function, &subject.table.fields);
    let names: Vec<_> = fields.iter().map(|field| field.name.as_str()).collect();
    let selection = Selection { route: Route::Nothing, ..subject.select(&names)? };
    let places = trial
        .client
        .call(&selection.call(function), trial.stop)
        .and_then(|results| selection.selected(results.as_ref()))
        .map_err(|failure| subject.doubt(failure))?;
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
pub fn unknown_fields(trial: &Trial<'_>) -> Verdict {
    let subject = trial.subject("DD02L")?;
    let function = &subject.function;
    only_if(function.generation != Generation::Classic, "a classic function is known by its interface")?;
    let one_column = Table { fields: subject.table.fields[..1].to_vec(), ..subject.table.clone() };
    let generation = function.probe_generation(&|call| trial.client.call(call, trial.stop), &one_column);
    require(
        generation.map_err(|failure| subject.doubt(failure))? == function.generation,
        "the generation would be mistaken if a connection's first table had only one column",
    )
}
