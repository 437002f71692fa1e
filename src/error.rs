//! The one error type. Its [`Kind`] chooses the Python class, its message is for people, and its [`Details`] are
//! for programs. Code that must tell errors apart looks at the kind and the details, never at the message.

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
    /// A function has raised an ABAP exception, or has reported a failure in RETURN.
    Function,
    Communication,
    /// A folder or bucket cannot be used, or what an extract has stored is missing, damaged or does not fit.
    Extract,
    /// A file of a Delta copy is missing, or differs from its state. `sync` answers by making the copy anew.
    DamagedCopy,
    /// The user has closed the connection.
    Closed,
    /// This machine has refused a thread, a port or memory.
    Resources,
    /// The caller stopped the work.
    Cancelled,
    /// A defect in erpl, such as a caught panic.
    Internal,
}

impl Kind {
    /// The name of its class in the Python package.
    pub fn class_name(self) -> &'static str {
        match self {
            Self::Config => "ConfigError",
            Self::Logon => "LogonError",
            Self::Authorization => "AuthorizationError",
            Self::TableNotFound => "TableNotFoundError",
            Self::ColumnNotFound => "ColumnNotFoundError",
            Self::Filter => "FilterError",
            Self::Data => "DataError",
            Self::Server => "ServerError",
            Self::Function => "FunctionError",
            Self::Communication => "CommunicationError",
            Self::Extract | Self::DamagedCopy => "ExtractError",
            Self::Closed | Self::Resources | Self::Cancelled | Self::Internal => "Error",
        }
    }
}

/// Why a connection to SAP could not be made or used.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    UnknownHost,
    ConnectionRefused,
    TimedOut,
    /// SAP's SDK is still waiting for so many earlier logons that no further one is started.
    TooManyUnansweredLogons,
    /// Open sessions hold all of `max_connections`.
    HeldBySessions,
    /// The peer speaks another protocol.
    NotRfc,
    /// A SAProuter has no entry for the route, or wants another password.
    RouteDenied,
    MessageServerDenied,
    /// The logon group does not exist, or has no running server.
    EmptyLogonGroup,
    /// SNC or TLS could not be set up.
    EncryptionFailed,
    /// The server's TLS certificate is unknown, expired, or for another host.
    UntrustedCertificate,
    /// The user has no valid Kerberos ticket.
    NoTicket,
    /// The server or a proxy answers the request for WebSocket RFC with this HTTP status.
    HttpStatus(u16),
    /// A message was changed on its way, or is less protected than agreed.
    Insecure,
    /// A password would travel unencrypted to a public address.
    PublicAddress,
    /// The system has a single-byte or big-endian code page, which only SAP's SDK reads.
    NotUnicode,
    /// The system has a double-byte code page, which neither transport reads.
    DoubleByteCodePage,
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
    pub cause: Option<Cause>,
    /// The name of SAP's exception or short dump.
    pub sap_key: Option<String>,
    pub sap_message: Option<String>,
    pub table: Option<String>,
    pub column: Option<String>,
    /// The key columns and values of the row concerned.
    pub key: Vec<(String, String)>,
    /// SAP's text for the value concerned.
    pub raw: Option<String>,
    /// Whether the same request may succeed later. `None` where the kind alone decides that.
    pub retryable: Option<bool>,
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

    /// A folder or bucket cannot be used now, or another process is at work in it.
    pub fn storage(message: impl AsRef<str>) -> Self {
        Self::new(Kind::Extract, message).retryable(true)
    }

    /// What an extract has stored is missing, damaged or forbidden, or does not fit the request.
    pub fn extract(message: impl AsRef<str>) -> Self {
        Self::new(Kind::Extract, message).retryable(false)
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
        Self::new(Kind::Closed, "The connection is closed. Open another with erpl.connect().")
            .retryable(false)
    }

    pub fn no_thread(cause: impl std::fmt::Display) -> Self {
        Self::new(
            Kind::Resources,
            format!("The operating system refused another thread: {cause}. Use fewer partitions."),
        )
    }

    /// Replaces the message, and keeps the kind and the details.
    pub fn with_message(self, message: impl AsRef<str>) -> Self {
        Self { message: printable(message.as_ref()), ..self }
    }

    pub fn caused_by(mut self, cause: impl Into<Option<Cause>>) -> Self {
        self.details.cause = cause.into();
        self
    }

    pub fn retryable(mut self, retryable: bool) -> Self {
        self.details.retryable = Some(retryable);
        self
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

/// Escapes control characters. Messages quote SAP's text, in which they could drive a terminal or end a C string.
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

/// Returns `" Did you mean A or B?"` with the names nearest to `wrong`, or an empty string if none is near.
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
