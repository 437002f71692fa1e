//! Turns an input into a value of its parameter's type. Every error names the path of the value at fault.

use arrow_array::RecordBatch;

use super::arrow_input::{cell, unpacked};
use super::input::{Input, TABLE_LINE};
use super::path::Path;
use super::scalars;
use crate::error::{Error, Result, did_you_mean};
use crate::wire::abap::{Heap, Structure, Type, Value};

/// An error lists all names if there are no more than this.
const MOST_LISTED: usize = 40;

pub fn encode(name: &str, type_: &Type, input: &Input) -> Result<Value> {
    Value::filled(type_, |slot, heap| write(type_, input, &Path::Parameter(name), slot, heap))
}

/// The index in `known` of each name that was given, in upper or lower case. `what` is "field" or the like.
pub fn match_names<'a>(
    owner: impl std::fmt::Display,
    what: &str,
    known: impl Iterator<Item = &'a str> + Clone,
    given: impl Iterator<Item = &'a str>,
) -> Result<Vec<usize>> {
    let mut found = Vec::new();
    for name in given {
        let Some(index) = known.clone().position(|it| it.eq_ignore_ascii_case(name.trim())) else {
            let (hint, all) = (did_you_mean(name, known.clone()), Vec::from_iter(known));
            let hint = match all.len() {
                _ if !hint.is_empty() => hint,
                1..=MOST_LISTED => format!(" It has {}.", all.join(", ")),
                _ => " describe_function lists what it has.".to_owned(),
            };
            return Err(Error::config(format!("{owner} has no {what} {name:.60}.{hint}")));
        };
        if found.contains(&index) {
            return Err(Error::config(format!(
                "{owner} gets the {what} {} twice. Keep one.",
                name.to_uppercase()
            )));
        }
        found.push(index);
    }
    Ok(found)
}

fn refusal(path: &Path<'_>, what: impl std::fmt::Display) -> Error {
    Error::config(format!("{path} {what}.")).on_column(&path.without_rows())
}

fn write(type_: &Type, input: &Input, path: &Path<'_>, slot: &mut [u8], heap: &mut Heap) -> Result<()> {
    match (type_, input) {
        (_, Input::Null) => Ok(()),
        (Type::Scalar(scalar), _) => {
            scalars::write(*scalar, input, slot, heap).map_err(|what| refusal(path, what))
        }
        (Type::Structure(structure), Input::Fields(fields)) => {
            let indexes = field_indexes(structure, fields.iter().map(|(name, _)| name.as_str()), path)?;
            let mut pairs = indexes.into_iter().zip(fields);
            pairs.try_for_each(|(index, (_, input))| write_field(structure, index, input, path, slot, heap))
        }
        (Type::Structure(_), _) => Err(refusal(
            path,
            format_args!("is a structure, and takes a dict. The value is {}", input.noun()),
        )),
        (Type::Table(table), _) => {
            let mut rows = Vec::new();
            match input {
                Input::Rows(inputs) => {
                    for (index, input) in inputs.iter().enumerate() {
                        let slot = append(&table.row, &mut rows, path, heap)?;
                        write(&table.row, line(&table.row, input), &Path::Row(path, index), slot, heap)?;
                    }
                }
                Input::Arrow(batches) => {
                    batches
                        .iter()
                        .try_for_each(|batch| write_batch(&table.row, batch, path, &mut rows, heap))?;
                }
                _ => {
                    let noun = input.noun();
                    return Err(refusal(
                        path,
                        format_args!(
                            "is a table, and takes a list of rows or an Arrow table. The value is {noun}"
                        ),
                    ));
                }
            }
            heap.store(rows, slot).map_err(|cause| too_large(path, cause))
        }
    }
}

/// A row without fields may also come as a dict of one item, as other clients want it.
fn line<'a>(row: &Type, input: &'a Input) -> &'a Input {
    match input {
        Input::Fields(fields) if row.fields().is_empty() => match &fields[..] {
            [(name, inner)] if name.is_empty() || name == TABLE_LINE => inner,
            _ => input,
        },
        _ => input,
    }
}

fn too_large(path: &Path<'_>, cause: impl std::fmt::Display) -> Error {
    refusal(path, format_args!("is too large: {cause}. Send it in several calls"))
}

fn append<'a>(row: &Type, rows: &'a mut Vec<u8>, path: &Path<'_>, heap: &Heap) -> Result<&'a mut [u8]> {
    heap.check_room(rows.len() + row.width()).map_err(|cause| too_large(path, cause))?;
    Ok(row.append_to(rows))
}

fn field_indexes<'a>(
    structure: &'a Structure,
    names: impl Iterator<Item = &'a str>,
    path: &Path<'_>,
) -> Result<Vec<usize>> {
    match_names(path, "field", structure.fields.iter().map(|field| field.name.as_str()), names)
}

fn write_field(
    structure: &Structure,
    index: usize,
    input: &Input,
    path: &Path<'_>,
    slot: &mut [u8],
    heap: &mut Heap,
) -> Result<()> {
    let (field, offset) = (&structure.fields[index], structure.placement(2).offsets[index]);
    write(
        &field.type_,
        input,
        &Path::Field(path, &field.name),
        &mut slot[offset..][..field.type_.width()],
        heap,
    )
}

fn write_batch(
    row: &Type,
    batch: &RecordBatch,
    path: &Path<'_>,
    rows: &mut Vec<u8>,
    heap: &mut Heap,
) -> Result<()> {
    let columns =
        Vec::from_iter(batch.schema_ref().fields().iter().zip(batch.columns().iter().map(unpacked)));
    let indexes = match row {
        Type::Structure(structure) => {
            field_indexes(structure, batch.schema_ref().fields().iter().map(|it| it.name().as_str()), path)?
        }
        _ if columns.len() == 1 => Vec::new(),
        _ => {
            return Err(refusal(
                path,
                format_args!("has rows without fields, and takes one column, not {}", columns.len()),
            ));
        }
    };
    for index in 0..batch.num_rows() {
        let path = Path::Row(path, rows.len() / row.width());
        let slot = append(row, rows, &path, heap)?;
        match row {
            Type::Structure(structure) => {
                (indexes.iter().zip(&columns)).try_for_each(|(&field, (about, column))| {
                    write_field(structure, field, &cell(about, column, index), &path, slot, heap)
                })?
            }
            _ => write(row, &cell(columns[0].0, &columns[0].1, index), &path, slot, heap)?,
        }
    }
    Ok(())
}
