//! A call and its results, in terms that both transports can serve.

use std::sync::{Arc, Mutex, PoisonError};

use crate::wire::abap::{self, Direction, Heap, Kind, Scalar, Type, Value};
use crate::wire::layout::Structure;
use crate::wire::text::{padded, trimmed};
use crate::wire::{LineBlock, Malformed, RowBlock};

/// A parameter with its type, so that no transport has to ask SAP for the function's interface.
#[derive(Debug, Clone)]
pub enum Parameter {
    Typed(Argument),
    /// A TABLES parameter that comes back with one CHAR field, WA. Only its first `characters` are needed.
    Rows {
        width: usize,
        characters: usize,
    },
    /// An exported table with one STRING field, LINE. Its lines go to the call's `line_sink`.
    Lines,
}

/// A parameter of any type that is sent, asked for, or both.
#[derive(Debug, Clone)]
pub struct Argument {
    pub direction: Direction,
    pub type_: Type,
    pub input: Option<Arc<Value>>,
    pub is_wanted: bool,
    /// Whether the type is a layout of our own, which a release may have made a little longer or shorter.
    pub is_fixed_layout: bool,
}

impl Argument {
    pub fn described(parameter: &abap::Parameter, input: Option<Value>, is_wanted: bool) -> Self {
        let (direction, type_) = (parameter.direction, parameter.type_.clone());
        Self { direction, type_, input: input.map(Arc::new), is_wanted, is_fixed_layout: false }
    }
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
    pub parameters: Vec<(String, Parameter)>,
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

    pub fn with(mut self, name: &str, parameter: Parameter) -> Self {
        self.parameters.push((name.to_owned(), parameter));
        self
    }

    /// `bytes` are those of a flat value, or the rows of a table.
    fn fixed(self, name: &str, direction: Direction, type_: Type, bytes: Option<Vec<u8>>) -> Self {
        let fill = |bytes: Vec<u8>, slot: &mut [u8], heap: &mut Heap| {
            if type_.is_flat() {
                slot.copy_from_slice(&bytes);
                return Ok(());
            }
            heap.store(bytes, slot)
        };
        let input = bytes.map(|bytes| Value::filled(&type_, |slot, heap| fill(bytes, slot, heap)));
        let input = input.map(|value| Arc::new(value.expect("erpl's own inputs are small")));
        self.with(
            name,
            Parameter::Typed(Argument {
                direction,
                type_,
                input,
                is_wanted: direction.is_output(),
                is_fixed_layout: true,
            }),
        )
    }

    fn import(self, name: &str, kind: Kind, bytes: Vec<u8>) -> Self {
        let type_ = Type::Scalar(Scalar { kind, width: bytes.len(), decimals: 0 });
        self.fixed(name, Direction::Import, type_, Some(bytes))
    }

    /// A CHAR import of this many characters.
    pub fn text(self, name: &str, width: usize, value: &str) -> Self {
        self.import(name, Kind::Char, padded(value, width))
    }

    pub fn int(self, name: &str, value: i32) -> Self {
        self.import(name, Kind::Int4, value.to_le_bytes().to_vec())
    }

    pub fn byte(self, name: &str, value: u8) -> Self {
        self.import(name, Kind::Raw, vec![value])
    }

    /// A CHAR export of this many characters.
    pub fn text_out(self, name: &str, width: usize) -> Self {
        let type_ = Type::Scalar(Scalar { kind: Kind::Char, width: 2 * width, decimals: 0 });
        self.fixed(name, Direction::Export, type_, None)
    }

    pub fn structure_out(self, name: &str, layout: &Structure) -> Self {
        self.fixed(name, Direction::Export, layout.to_type(), None)
    }

    /// A TABLES parameter, in and out. The rows are end to end.
    pub fn table(self, name: &str, layout: &Structure, rows: Vec<u8>) -> Self {
        let type_ = Type::table("", layout.to_type()).expect("a fixed layout is flat");
        self.fixed(name, Direction::Tables, type_, Some(rows))
    }

    /// A TABLES parameter that is only read.
    pub fn table_out(self, name: &str, layout: &Structure) -> Self {
        self.table(name, layout, Vec::new())
    }

    /// The name of its `Lines`, if they have a sink. Otherwise they are not read at all.
    pub fn lines(&self) -> Option<&str> {
        let lines = self.parameters.iter().find(|(_, it)| matches!(it, Parameter::Lines));
        lines.map(|(name, _)| name.as_str()).filter(|_| self.line_sink.is_some())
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
    /// The bytes of a flat export.
    fn bytes(&self, name: &str) -> Result<Vec<u8>, Malformed>;

    /// A CHAR export without its padding.
    fn text(&self, name: &str) -> Result<String, Malformed> {
        self.bytes(name).map(|bytes| trimmed(&bytes))
    }

    /// An output of the type that the call gave it. `None` if SAP has left it as it was.
    fn value(&self, name: &str, type_: &Type) -> Result<Option<Value>, Malformed>;

    /// The rows in a table of any kind.
    fn count(&self, name: &str) -> Result<usize, Malformed>;

    /// The rows of a flat TABLES parameter in their Unicode layout, or those of `Rows` in UTF-16LE.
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
