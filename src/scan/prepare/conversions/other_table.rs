//! Reads the rows of another table that a page refers to. Each read is an ordinary scan with one partition.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::cast::AsArray;

use super::key_filters::KeyFilters;
use crate::client::Client;
use crate::error::Result;
use crate::filter::{Filter, InjectionCheck, Key, Operator, Predicate};
use crate::runtime::CancelToken;
use crate::scan::Options;
use crate::scan::prepare::scan::{FirstCall, Scan};
use crate::scan::run::{Found, KeyedRows};
use crate::schema::{ReadFunction, Table};

pub const ENGLISH: &str = "E";

/// Describes each other table once.
pub struct Tables<'a> {
    pub client: &'a Arc<Client>,
    pub function: &'a ReadFunction,
    pub cancel: &'a CancelToken,
    pub described: RefCell<HashMap<String, Table>>,
}

/// How the rows of a read find their rows in another table.
#[derive(Clone)]
pub struct Link {
    pub other: Table,
    /// For each column by which they are matched, its position in the read's table and in the other.
    pub key: Vec<(usize, usize)>,
}

impl Tables<'_> {
    pub fn get(&self, name: &str) -> Result<Table> {
        if let Some(table) = self.described.borrow().get(name) {
            return Ok(table.clone());
        }
        let table = self.client.with_key_guarantee(self.client.describe(name, self.cancel)?, self.cancel)?;
        self.described.borrow_mut().insert(name.to_owned(), table.clone());
        Ok(table)
    }

    /// The error says why the columns of `key` cannot be matched.
    pub fn link(&self, table: &Table, other: Table, key: Vec<(usize, usize)>) -> Result<Link, String> {
        for &(ours, theirs) in &key {
            let (ours, theirs) = (&table.fields[ours], &other.fields[theirs]);
            if ours.sap_type != theirs.sap_type {
                return Err(format!("{} has another type than {}-{}", ours.name, other.name, theirs.name));
            }
            if [ours, theirs]
                .iter()
                .any(|it| !self.function.data_is_exact(it) && !self.function.et_data_is_exact(it))
            {
                return Err(format!("this system does not deliver {} exactly", ours.name));
            }
        }
        Ok(Link { other, key })
    }
}

pub struct OtherTable {
    client: Arc<Client>,
    link: Link,
    values: Vec<String>,
    /// The logon language, for a table of texts. Its language column is then the last of those that are read.
    language: Option<String>,
    /// All but the keys.
    options: Options,
    injection_check: InjectionCheck,
}

impl OtherTable {
    /// `language_column` makes it a table of texts. `limits` are the options of the read that needs the rows.
    pub fn new(
        tables: &Tables<'_>,
        link: Link,
        values: Vec<String>,
        language_column: Option<&str>,
        limits: &Options,
    ) -> Result<Self> {
        let (client, other) = (tables.client.clone(), &link.other);
        let language = client.system(tables.cancel)?.language;
        let key = link.key.iter().map(|&(_, theirs)| other.fields[theirs].name.as_str());
        let mut columns = Vec::from_iter(key);
        for name in values.iter().map(String::as_str).chain(language_column) {
            columns.extend((!columns.contains(&name)).then_some(name));
        }
        let languages = |column| vec![vec![Predicate::of_texts(column, Operator::In, [&*language, ENGLISH])]];
        let options = Options {
            filter: language_column.map(languages).map(Filter::exact),
            fetch_size: limits.fetch_size,
            ignores_server_group: limits.ignores_server_group,
            as_keys: true,
            ..Options::internal(&other.name, &columns)
        };
        // What SAP cannot deliver is refused before the first row.
        Scan::prepare(&client, other.clone(), &options, tables.cancel)?;
        let injection_check = InjectionCheck::of(tables.function.generation);
        Ok(Self {
            client,
            link,
            values,
            language: language_column.map(|_| language),
            options,
            injection_check,
        })
    }

    /// Adds the rows that `filter` selects to `found`, as far as they have one of the keys in `places`.
    fn read_into(
        &self,
        found: &mut Found,
        places: &HashMap<Vec<&str>, usize>,
        filter: Filter,
        cancel: &CancelToken,
    ) -> Result<()> {
        let filter = Some(Filter::All([filter].into_iter().chain(self.options.filter.clone()).collect()));
        let options = Options { filter, ..self.options.clone() };
        let scan = Scan::prepare(&self.client, self.link.other.clone(), &options, cancel)?;
        let mut pieces = scan.pieces().to_vec();
        pieces.retain(|piece| !scan.key().null_key_parts.contains(&piece.part));
        let run = scan.start_placed(pieces, FirstCall::Any, None)?;
        run.drain(cancel, |batch| {
            let columns = Vec::from_iter(batch.columns().iter().map(|column| column.as_string::<i32>()));
            for row in 0..batch.num_rows() {
                let key = Vec::from_iter(columns[..self.link.key.len()].iter().map(|it| it.value(row)));
                let Some(&place) = places.get(&key) else { continue };
                let values =
                    self.values.iter().map(|name| batch[name].as_string::<i32>().value(row).to_owned());
                self.merge(&mut found.rows[place], values.collect(), columns[columns.len() - 1].value(row));
            }
            Ok(())
        })?;
        let stats = run.stats();
        found.calls += stats.calls;
        found.bytes += stats.bytes;
        Ok(())
    }

    /// Of two texts, the one in the logon language counts. Of two currencies for one key, as in a view, neither does.
    fn merge(&self, known: &mut Vec<String>, new: Vec<String>, language_of_new: &str) {
        match &self.language {
            _ if known.is_empty() => *known = new,
            Some(logon) if known[0].is_empty() || (logon == language_of_new && !new[0].is_empty()) => {
                *known = new
            }
            Some(_) => {}
            None => {
                known.iter_mut().zip(new).filter(|(old, new)| *old != new).for_each(|(old, _)| old.clear())
            }
        }
    }
}

impl KeyedRows for OtherTable {
    /// A range rests on how SAP sorts, so a key that it has not brought is asked for by its value.
    fn read(&self, keys: &[Key], cancel: &CancelToken) -> Result<Found> {
        let places = keys.iter().map(|key| key.iter().map(String::as_str).collect()).zip(0..).collect();
        let mut found = Found { rows: vec![Vec::new(); keys.len()], ..Found::default() };
        let positions = Vec::from_iter(self.link.key.iter().map(|&(_, theirs)| theirs));
        let filters = KeyFilters::new(&self.link.other, &positions, self.injection_check);
        let (first, mut in_ranges) = filters.with_ranges(keys.iter().collect());
        first.into_iter().try_for_each(|filter| self.read_into(&mut found, &places, filter, cancel))?;
        in_ranges
            .retain(|key| found.rows[places[&Vec::from_iter(key.iter().map(String::as_str))]].is_empty());
        for filter in filters.listing(in_ranges) {
            self.read_into(&mut found, &places, filter, cancel)?;
        }
        Ok(found)
    }

    fn origin(&self, column: usize) -> String {
        format!("{}-{}", self.link.other.name, self.values[column])
    }
}
