//! The one error type. Each kind becomes one Python class.

use std::fmt::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Config,
    Logon,
    Authorization,
    TableNotFound,
    ColumnNotFound,
    Filter,
    Data,
    Server,
    Communication,
    /// A folder or bucket cannot be used now, or another process is at work in it. A retry may succeed.
    Storage,
    /// What an extract has stored is missing, damaged, forbidden, or does not fit what is asked for.
    Extract,
    /// The caller stopped the work.
    Cancelled,
    /// A defect in erpl, such as a caught panic.
    Internal,
}

/// What happened, to which table or field, and what to do next.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: Kind,
    /// Safe to print: it holds no control character but the line break.
    pub message: String,
    pub details: Box<Details>,
}

/// The facts of an error, for programs.
#[derive(Debug, Clone, Default)]
pub struct Details {
    pub sap_key: Option<String>,
    pub sap_message: Option<String>,
    pub table: Option<String>,
    pub column: Option<String>,
    /// The key columns and values of the row concerned.
    pub key: Vec<(String, String)>,
    pub raw: Option<String>,
    /// Whether a retry may succeed, although the kind of error says otherwise.
    pub is_transient: bool,
}

impl Error {
    pub fn new(kind: Kind, message: impl AsRef<str>) -> Self {
        Self { kind, message: printable(message.as_ref()), details: Box::default() }
    }

    pub fn config(message: impl AsRef<str>) -> Self {
        Self::new(Kind::Config, message)
    }

    pub fn filter(message: impl AsRef<str>) -> Self {
        Self::new(Kind::Filter, message)
    }

    pub fn communication(message: impl AsRef<str>) -> Self {
        Self::new(Kind::Communication, message)
    }

    pub fn storage(message: impl AsRef<str>) -> Self {
        Self::new(Kind::Storage, message)
    }

    pub fn extract(message: impl AsRef<str>) -> Self {
        Self::new(Kind::Extract, message)
    }

    pub fn no_temporary_file(cause: std::io::Error) -> Self {
        Self::storage(format!("Cannot use temporary files: {cause}. Set TMPDIR to a folder with room."))
    }

    pub fn cancelled() -> Self {
        Self::new(Kind::Cancelled, "The read was stopped before its end.")
    }

    pub fn internal(cause: impl std::fmt::Display) -> Self {
        Self::new(Kind::Internal, format!("A defect in erpl: {cause}. Please report it."))
    }

    pub fn panicked(payload: &(dyn std::any::Any + Send)) -> Self {
        let text =
            payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref::<&str>().copied());
        Self::internal(text.unwrap_or("a panic"))
    }

    pub fn closed() -> Self {
        Self::config("The connection is closed. Open another with erpl.connect().")
    }

    pub fn no_thread(cause: impl std::fmt::Display) -> Self {
        Self::config(format!("The operating system refused another thread: {cause}. Use fewer partitions."))
    }

    pub fn on_table(mut self, table: &str) -> Self {
        self.details.table = Some(table.to_owned());
        self
    }

    pub fn on_column(mut self, column: &str) -> Self {
        self.details.column = Some(column.to_owned());
        self
    }
}

/// Turns a panic into an error.
pub fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| Err(Error::panicked(&*panic)))
}

/// Messages quote SAP's text, whose control characters could drive a terminal or end a C string.
pub fn printable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() && c != '\n' {
            let _ = write!(out, "\\x{:02x}", c as u32);
        } else {
            out.push(c);
        }
    }
    out
}

/// A sentence that offers the names nearest to a misspelt one, with a blank before it; or nothing.
pub fn did_you_mean<'a>(wrong: &str, names: impl IntoIterator<Item = &'a str>) -> String {
    let wrong = wrong.to_uppercase();
    let mut scored: Vec<_> = names
        .into_iter()
        .map(|name| (strsim::jaro_winkler(&wrong, &name.to_uppercase()), name))
        .filter(|(score, _)| *score >= 0.8)
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    let nearest: Vec<_> = scored.iter().take(3).map(|(_, name)| *name).collect();
    if nearest.is_empty() { String::new() } else { format!(" Did you mean {}?", nearest.join(" or ")) }
}
