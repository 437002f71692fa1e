//! Why a call brought no results. `advice` turns a failure into the error that a user reads.

use std::io::ErrorKind;
use std::time::Duration;

use crate::error::{Cause, Error};
use crate::runtime::WaitError;
use crate::wire::{Fault, Malformed};

/// The variants differ in what can be done about them.
#[derive(Debug, Clone)]
pub enum Failure {
    /// SAP answered with an exception, a short dump or an error message.
    Fault(Box<Fault>),
    /// No session could be opened, for a reason other than the credentials.
    Unreachable(NetworkError),
    /// An open session broke.
    Lost(NetworkError),
    /// SAP did not answer within this time, and may still be working.
    TimedOut(Duration),
    /// The reply outgrew the call's `memory_limit`.
    TooLarge,
    /// A retry cannot help.
    Fatal(Error),
}

/// A failure of the network or of a peer on the way to SAP.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{text}")]
pub struct NetworkError {
    /// A clause for use inside a message. It may name hosts.
    pub text: String,
    pub cause: Option<Cause>,
}

impl NetworkError {
    pub fn new(text: impl Into<String>, cause: impl Into<Option<Cause>>) -> Self {
        Self { text: text.into(), cause: cause.into() }
    }

    /// For a failure that SAP's SDK or a SAProuter reports, which give the cause only in words.
    pub(super) fn reported(words: &str) -> Self {
        let signs = [
            ("timed out", Cause::TimedOut),
            ("refused", Cause::ConnectionRefused),
            ("unknown", Cause::UnknownHost),
            ("not known", Cause::UnknownHost),
        ];
        let lower = words.to_lowercase();
        Self::new(words, signs.into_iter().find(|(sign, _)| lower.contains(sign)).map(|(_, cause)| cause))
    }

    /// Puts `context` and a colon before the text.
    pub fn context(self, context: impl std::fmt::Display) -> Self {
        Self { text: format!("{context}: {}", self.text), ..self }
    }
}

impl From<std::io::Error> for NetworkError {
    fn from(error: std::io::Error) -> Self {
        match error.kind() {
            ErrorKind::UnexpectedEof => Self::new("the other side closed it", None),
            ErrorKind::ConnectionRefused => Self::new(error.to_string(), Cause::ConnectionRefused),
            ErrorKind::TimedOut => Self::new(error.to_string(), Cause::TimedOut),
            _ => Self::new(error.to_string(), None),
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Fatal(error)
    }
}

impl From<WaitError> for Failure {
    fn from(error: WaitError) -> Self {
        match error {
            WaitError::TimedOut(limit) => Self::TimedOut(limit),
            WaitError::Failed(error) => Self::Fatal(error),
        }
    }
}

impl From<Malformed> for Failure {
    fn from(cause: Malformed) -> Self {
        let message = format!(
            "The reply is not valid RFC: {cause}. Check that host and port are those of an SAP gateway, or try transport=\"sdk\"."
        );
        Error::communication(message).caused_by(Cause::NotRfc).into()
    }
}
