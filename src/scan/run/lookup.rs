//! Values from another table for the rows of a page: the currencies of amounts, and the texts of codes.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::StringArray;
use arrow_array::builder::StringBuilder;
use arrow_array::cast::AsArray;
use arrow_array::types::Decimal128Type;

use crate::error::Result;
use crate::filter::Key;
use crate::runtime::{CancelToken, Monitor};
use crate::scan::fetch::Fetched;

/// What a cached row takes besides its characters, for each of its texts.
const BYTES_PER_TEXT: usize = 64;

/// The values for one key. An empty one was not found.
type Values = Arc<[String]>;

/// Another table's rows, by key.
pub trait KeyedRows: Send + Sync {
    /// The values for each of `keys`, which are distinct.
    fn read(&self, keys: &[Key], cancel: &CancelToken) -> Result<Found>;
    /// Where the values come from, for `explain()` and errors.
    fn origin(&self, column: usize) -> String;
}

#[derive(Default)]
pub struct Found {
    /// In the order of the keys. A key without a row has no values.
    pub rows: Vec<Vec<String>>,
    pub calls: u64,
    pub bytes: u64,
}

/// Makes [`KeyedRows::read`] within the limits of the run.
pub type Reader<'a> = &'a dyn Fn(&dyn KeyedRows, &[Key]) -> Result<Found>;

pub struct Lookup {
    pub source: Box<dyn KeyedRows>,
    /// The outputs that hold the key, in `Form::Key`.
    inputs: Vec<usize>,
    columns: usize,
    /// The outputs that it finds a currency for. A row in which all of them are zero needs none.
    amounts: Vec<usize>,
    cache: Monitor<Cache>,
}

/// The rows that earlier pages needed. It is emptied when it is full.
struct Cache {
    rows: HashMap<Key, Values>,
    bytes: usize,
    limit: usize,
}

impl Lookup {
    pub fn new(
        source: Box<dyn KeyedRows>,
        inputs: Vec<usize>,
        columns: usize,
        amounts: Vec<usize>,
        cache_bytes: usize,
    ) -> Self {
        let cache = Monitor::new(Cache { rows: HashMap::new(), bytes: 0, limit: cache_bytes });
        Self { source, inputs, columns, amounts, cache }
    }

    /// Each of its columns for a joined page, with null where nothing was found.
    pub(super) fn columns(&self, page: &Fetched, read: Reader<'_>) -> Result<Vec<StringArray>> {
        let (keys, key_of_row) = self.distinct_keys(page);
        let values = self.values(keys, read)?;
        let column = |column: usize| {
            let mut texts = StringBuilder::with_capacity(page.rows, 0);
            let value = |key: &Option<usize>| values[(*key)?].get(column).filter(|text| !text.is_empty());
            texts.extend(key_of_row.iter().map(value));
            texts.finish()
        };
        Ok((0..self.columns).map(column).collect())
    }

    /// Also returns the index of each row's key, if the row needs one.
    fn distinct_keys(&self, page: &Fetched) -> (Vec<Key>, Vec<Option<usize>>) {
        let array = |output: &usize| &page.columns[*output].1.array;
        let inputs = Vec::from_iter(self.inputs.iter().map(|it| array(it).as_string::<i32>()));
        let amounts =
            Vec::from_iter(self.amounts.iter().map(|it| array(it).as_primitive::<Decimal128Type>()));
        let (mut keys, mut indexes, mut texts) = (Vec::new(), HashMap::<Vec<&str>, usize>::new(), Vec::new());
        let index = |row| {
            if !amounts.is_empty() && amounts.iter().all(|amounts| amounts.value(row) == 0) {
                return None;
            }
            texts.clear();
            texts.extend(inputs.iter().map(|input| input.value(row)));
            indexes.get(&texts).copied().or_else(|| {
                indexes.insert(texts.clone(), keys.len());
                keys.push(texts.iter().map(|&text| text.to_owned()).collect());
                Some(keys.len() - 1)
            })
        };
        let key_of_row = (0..page.rows).map(index).collect();
        (keys, key_of_row)
    }

    fn values(&self, keys: Vec<Key>, read: Reader<'_>) -> Result<Vec<Values>> {
        let cache = self.cache.lock();
        let mut values = Vec::from_iter(keys.iter().map(|key| cache.rows.get(key).cloned()));
        drop(cache);
        let (places, missing): (Vec<_>, Vec<_>) =
            keys.into_iter().enumerate().filter(|(at, _)| values[*at].is_none()).unzip();
        if !missing.is_empty() {
            let found = read(&*self.source, &missing)?.rows;
            let mut cache = self.cache.lock();
            for ((at, key), row) in places.into_iter().zip(missing).zip(found) {
                cache.insert(key, values[at].insert(row.into()).clone());
            }
        }
        Ok(values.into_iter().map(Option::unwrap_or_default).collect())
    }
}

impl Cache {
    fn insert(&mut self, key: Key, values: Values) {
        let bytes: usize = key.iter().chain(&*values).map(|text| text.len() + BYTES_PER_TEXT).sum();
        if self.bytes + bytes > self.limit {
            (self.rows, self.bytes) = Default::default();
        }
        self.bytes += bytes;
        self.rows.insert(key, values);
    }
}
