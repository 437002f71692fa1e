//! The share of a filter that does not fit into one call, and that the client applies to the rows that come.

use std::collections::HashSet;

/// Lists of wanted values, each for one column or for several.
#[derive(Debug, Clone, Default)]
pub struct Residual {
    columns: Vec<usize>,
    wanted: HashSet<Vec<String>>,
}

impl Residual {
    /// The positions in the table of the columns that it looks at.
    pub fn columns(&self) -> &[usize] {
        &self.columns
    }

    /// Whether a row is wanted, given the text of each of those columns as the decoder spells a key.
    pub fn keeps(&self, values: &[&str]) -> bool {
        self.wanted.contains(&values.iter().map(|&value| value.to_owned()).collect::<Vec<_>>())
    }
}
