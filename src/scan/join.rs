//! Puts a page's column groups side by side: by key, never by position alone.

use std::collections::HashMap;

use arrow_array::{Array, StringArray, UInt32Array};
use arrow_select::take::take;

use super::Scan;
use super::fetch::Fetched;
use crate::decode::{Decoded, Flaw};
use crate::error::{Error, Kind, Result};
use crate::plan::Page;

/// A page with all of its columns, before its flaws are judged.
pub struct Joined {
    pub rows: usize,
    /// Rows that were missing from a group, because they were deleted or changed meanwhile.
    pub dropped: usize,
    pub keys: Vec<StringArray>,
    /// One for each output.
    pub columns: Vec<Decoded>,
}

impl Joined {
    pub fn bytes(&self) -> usize {
        self.columns.iter().map(|column| column.array.get_buffer_memory_size()).sum()
    }
}

fn key(keys: &[StringArray], row: usize) -> Vec<&str> {
    keys.iter().map(|column| column.value(row)).collect()
}

/// For each key of the first group, its row in `group`. `None` if it is the same row throughout.
fn matches(
    scan: &Scan,
    keys: &[StringArray],
    rows: usize,
    group: &Fetched,
) -> Result<Option<Vec<Option<u32>>>> {
    let same = |(ours, theirs): (&StringArray, &StringArray)| *ours == theirs.slice(0, rows);
    if scan.terrain.sorted && group.rows >= rows && keys.iter().zip(&group.keys).all(same) {
        return Ok(None);
    }
    let alike = |key: Vec<&str>| {
        let message = format!(
            "Cannot join the columns of {}: several rows arrive with the key {key:?}, because SAP cuts or garbles it. Ask for \
             fewer columns, so that one call carries them.",
            scan.table.name
        );
        Error::new(Kind::Data, message)
    };
    let mut places = HashMap::with_capacity(rows);
    for row in 0..rows {
        if places.insert(key(keys, row), row).is_some() {
            return Err(alike(key(keys, row)));
        }
    }
    let mut found = vec![None; rows];
    for row in 0..group.rows {
        if places.get(&key(&group.keys, row)).is_some_and(|&place| found[place].replace(row as u32).is_some())
        {
            return Err(alike(key(&group.keys, row)));
        }
    }
    Ok(Some(found))
}

fn pick(column: Decoded, rows: &UInt32Array) -> Result<Decoded> {
    let flaws: HashMap<_, _> = column.flaws.into_iter().map(|flaw| (flaw.row, flaw)).collect();
    let moved = rows
        .values()
        .iter()
        .enumerate()
        .filter_map(|(row, &from)| Some(Flaw { row, ..flaws.get(&(from as usize))?.clone() }));
    Ok(Decoded { array: take(&column.array, rows, None).map_err(Error::internal)?, flaws: moved.collect() })
}

pub fn join(scan: &Scan, Page { rows, groups, .. }: Page<Fetched>) -> Result<Joined> {
    let mut keys: Vec<_> = groups[0].keys.iter().map(|column| column.slice(0, rows)).collect();
    let mut found = vec![None];
    for group in &groups[1..] {
        found.push(matches(scan, &keys, rows, group)?);
    }
    let is_whole = |&row: &u32| found.iter().flatten().all(|places| places[row as usize].is_some());
    // As a rule all groups have the same rows, and nothing has to move.
    let kept: Option<Vec<_>> =
        found.iter().any(Option::is_some).then(|| (0..rows as u32).filter(is_whole).collect());
    let fewer = kept.as_ref().filter(|kept| kept.len() < rows);
    let mut columns = Vec::new();
    for (group, places) in groups.into_iter().zip(found) {
        let picked: Option<UInt32Array> = match places {
            Some(places) => Some(kept.iter().flatten().filter_map(|&row| places[row as usize]).collect()),
            None => fewer.map(|kept| kept.clone().into()),
        };
        for (output, column) in group.columns {
            columns.push((output, if let Some(picked) = &picked { pick(column, picked)? } else { column }));
        }
    }
    if let Some(kept) = fewer {
        keys = keys
            .iter()
            .map(|column| kept.iter().map(|&row| Some(column.value(row as usize))).collect())
            .collect();
    }
    columns.sort_by_key(|(output, _)| *output);
    let left = fewer.map_or(rows, Vec::len);
    Ok(Joined {
        rows: left,
        dropped: rows - left,
        keys,
        columns: columns.into_iter().map(|(_, column)| column).collect(),
    })
}
