//! The key of a row, in a form that is cheap to hash and to store.

use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;

use crate::filter::Key;

/// Ends each column. It occurs in no UTF-8 text.
const COLUMN_END: u8 = 0xff;

/// The stored text of each key column. Keys are only ever tested for equality.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct RowKey(pub(super) Box<[u8]>);

impl RowKey {
    pub fn new<T: AsRef<[u8]>>(texts: impl Iterator<Item = T> + Clone) -> Self {
        let mut bytes = Vec::with_capacity(texts.clone().map(|text| text.as_ref().len() + 1).sum());
        for text in texts {
            bytes.extend_from_slice(text.as_ref());
            bytes.push(COLUMN_END);
        }
        Self(bytes.into())
    }

    /// The first `rows` keys of a page. A page without rows may lack its columns.
    pub fn of_page(columns: &[ArrayRef], rows: usize) -> Vec<Self> {
        let columns: Vec<_> = columns.iter().map(|column| column.as_string::<i32>()).collect();
        (0..rows).map(|row| Self::new(columns.iter().map(|column| column.value(row)))).collect()
    }

    fn columns(&self) -> impl Iterator<Item = &[u8]> {
        self.0.split_inclusive(|&byte| byte == COLUMN_END).map(|column| &column[..column.len() - 1])
    }

    pub fn texts(&self) -> Key {
        self.columns().map(|column| String::from_utf8_lossy(column).into_owned()).collect()
    }

    /// The key that these columns of it make.
    pub fn project(&self, columns: &[usize]) -> Self {
        Self::new(columns.iter().map(|&column| self.columns().nth(column).unwrap_or_default()))
    }
}
