//! A call and its results, in terms that both transports can serve.

use crate::wire::layout::Structure;
use crate::wire::{Malformed, RowBlock};

/// A parameter with its type, so that no transport has to ask SAP for the function's interface.
#[derive(Debug, Clone)]
pub enum Parameter {
    /// A CHAR import of this many characters.
    Text {
        width: usize,
        value: String,
    },
    Int(i32),
    /// A CHAR export of this many characters.
    TextOut {
        width: usize,
    },
    /// A TABLES parameter, in and out. The rows are end to end.
    Table {
        layout: &'static Structure,
        rows: Vec<u8>,
    },
    /// A TABLES parameter that comes back with one CHAR field, WA. Only its first `characters` are needed.
    Rows {
        width: usize,
        characters: usize,
    },
    /// An exported table with one STRING field, LINE.
    Lines,
}

/// One call of a function module.
#[derive(Debug, Clone)]
pub struct Call {
    pub function: String,
    /// In the order in which they are sent.
    pub parameters: Vec<(&'static str, Parameter)>,
    /// A reply of more bytes than this is malformed. `None` if any size is possible.
    pub reply_limit: Option<usize>,
    /// A reply that takes more memory than this is dropped as it arrives, which ends its session.
    pub memory_limit: Option<usize>,
}

impl Call {
    pub fn new(function: &str) -> Self {
        Self {
            function: function.to_owned(),
            parameters: Vec::new(),
            reply_limit: Some(64 << 20),
            memory_limit: None,
        }
    }

    pub fn with(mut self, name: &'static str, parameter: Parameter) -> Self {
        self.parameters.push((name, parameter));
        self
    }

    pub fn text(self, name: &'static str, width: usize, value: &str) -> Self {
        self.with(name, Parameter::Text { width, value: value.to_owned() })
    }

    /// A TABLES parameter that is only read.
    pub fn table_out(self, name: &'static str, layout: &'static Structure) -> Self {
        self.with(name, Parameter::Table { layout, rows: Vec::new() })
    }

    /// How many rows came back in its `Rows` and `Lines`.
    pub fn rows_in(&self, results: &dyn Results) -> usize {
        let outputs =
            self.parameters.iter().filter(|(_, it)| matches!(it, Parameter::Rows { .. } | Parameter::Lines));
        outputs.filter_map(|(name, _)| results.count(name).ok()).sum()
    }
}

/// What a call returned. It stays valid after the session is back in the pool, and cannot leave its thread.
pub trait Results {
    /// A CHAR export without its padding.
    fn text(&self, name: &str) -> Result<String, Malformed>;

    /// The rows in a table of any kind.
    fn count(&self, name: &str) -> Result<usize, Malformed>;

    /// The rows of a `Table` in their Unicode layout, or those of `Rows` in UTF-16LE.
    fn blocks(&self, name: &str, sink: &mut dyn FnMut(RowBlock<'_>)) -> Result<(), Malformed>;

    /// The lines of `Lines` in UTF-8, where half a surrogate pair stands as its own three bytes.
    fn lines(&self, name: &str, sink: &mut dyn FnMut(&[u8])) -> Result<(), Malformed>;

    /// The bytes that the reply holds in memory, or an estimate.
    fn size(&self) -> usize;

    /// Each row on its own, for small tables.
    fn rows(&self, name: &str) -> Result<Vec<Vec<u8>>, Malformed> {
        let mut rows = Vec::new();
        self.blocks(name, &mut |block| rows.extend(block.each().map(<[u8]>::to_vec)))?;
        Ok(rows)
    }
}
