//! A call and its results, in terms that both transports can serve.

use std::sync::{Arc, Mutex, PoisonError};

use crate::wire::layout::Structure;
use crate::wire::{LineBlock, Malformed, RowBlock};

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
    /// An exported table with one STRING field, LINE. Its lines go to the call's `line_sink`.
    Lines,
}

/// Takes the lines of a reply as they arrive, so that the reply is never whole in memory. They count only if the call
/// then succeeds.
pub trait LineSink: Send {
    /// Forgets all lines, because another reply begins.
    fn restart(&mut self);

    fn push(&mut self, block: LineBlock<'_>);
}

/// One call of a function module.
#[derive(Clone)]
pub struct Call {
    pub function: String,
    /// In the order in which they are sent.
    pub parameters: Vec<(&'static str, Parameter)>,
    /// A reply of more bytes than this is malformed. `None` if any size is possible.
    pub reply_limit: Option<usize>,
    /// A reply that takes more memory than this is dropped as it arrives, which ends its session.
    pub memory_limit: Option<usize>,
    /// It belongs to this call alone, so nobody waits for its lock, which is held while the reply arrives.
    pub line_sink: Option<Arc<Mutex<dyn LineSink>>>,
}

impl Call {
    pub fn new(function: &str) -> Self {
        Self {
            function: function.to_owned(),
            parameters: Vec::new(),
            reply_limit: Some(64 << 20),
            memory_limit: None,
            line_sink: None,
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

    /// The name of its `Lines`, if they have a sink. Otherwise they are not read at all.
    pub fn lines(&self) -> Option<&'static str> {
        let lines = self.parameters.iter().find(|(_, it)| matches!(it, Parameter::Lines));
        lines.map(|(name, _)| *name).filter(|_| self.line_sink.is_some())
    }

    /// Runs `receive` with a function that gives blocks to the restarted `line_sink`, if there is one.
    pub fn with_line_sink<T>(&self, receive: impl FnOnce(&mut dyn FnMut(LineBlock<'_>)) -> T) -> T {
        let mut sink =
            self.line_sink.as_ref().map(|sink| sink.lock().unwrap_or_else(PoisonError::into_inner));
        sink.iter_mut().for_each(|sink| sink.restart());
        receive(&mut |block| sink.iter_mut().for_each(|sink| sink.push(block)))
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

    /// The bytes of the reply, or an estimate of the memory that it takes.
    fn size(&self) -> usize;

    /// Each row on its own, for small tables.
    fn rows(&self, name: &str) -> Result<Vec<Vec<u8>>, Malformed> {
        let mut rows = Vec::new();
        self.blocks(name, &mut |block| rows.extend(block.each().map(<[u8]>::to_vec)))?;
        Ok(rows)
    }
}
