//! Classic RFC as bytes and messages, in both directions. It opens no socket and reads no clock.
//!
//! From the outside in: [`frame`] (a length and a payload), [`gateway`] (the conversation), [`record`] (tags
//! and values), and then the messages: [`logon`], [`Request`] and [`Reply`]. [`abap`] has the types and values of
//! their parameters. [`snc`] protects what a gateway's frames carry, and [`websocket`] carries the records in their place.

pub mod abap;
mod collector;
mod fault;
mod forms;
pub mod frame;
pub mod gateway;
pub mod http;
pub mod layout;
pub mod logon;
pub mod lzh;
pub mod message_server;
mod opening;
mod parameters;
pub mod record;
mod reply;
mod request;
pub mod router;
mod secret;
pub mod snc;
mod table;
pub mod text;
pub mod websocket;
pub mod xml;

pub use fault::{Fault, FaultKind};
pub use forms::{check_width, travels_as_rows};
pub use parameters::Parameters;
pub use reply::{Reply, ReplyContext};
pub use request::Request;
pub use secret::Secret;
pub use table::{Rows, Table};

/// A peer sent bytes that are not what the protocol allows at this point.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Malformed(pub String);

#[derive(Debug, thiserror::Error)]
pub enum WireError {
    #[error(transparent)]
    Io(#[from] std::io::Error),
    #[error(transparent)]
    Malformed(#[from] Malformed),
    #[error("the reply exceeds the limit of {0} bytes for this call")]
    TooLong(usize),
    /// A message was changed or repeated on its way, or is less protected than agreed.
    #[error("{0}")]
    Insecure(String),
}

fn malformed<T>(what: impl Into<String>) -> Result<T, WireError> {
    Err(Malformed(what.into()).into())
}

/// Whole rows, end to end, each `width` bytes long.
#[derive(Debug, Clone, Copy)]
pub struct RowBlock<'a> {
    /// The rows, and after them any number of bytes of slack, into which vector kernels may read.
    pub bytes: &'a [u8],
    pub width: usize,
    pub rows: usize,
}

impl<'a> RowBlock<'a> {
    pub fn each(self) -> impl Iterator<Item = &'a [u8]> {
        self.bytes.chunks_exact(self.width.max(1)).take(self.rows)
    }
}

/// Whole lines of a table of strings, in UTF-8, where half a surrogate pair stands as its own three bytes.
#[derive(Debug, Clone, Copy)]
pub struct LineBlock<'a> {
    /// The lines, and between and after them any other bytes, into which vector kernels may read.
    pub bytes: &'a [u8],
    pub lines: &'a [std::ops::Range<usize>],
}

impl<'a> LineBlock<'a> {
    pub fn each(self) -> impl Iterator<Item = &'a [u8]> {
        self.lines.iter().map(|line| &self.bytes[line.clone()])
    }
}
