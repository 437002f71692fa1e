//! Why a call failed, and whether its function ran.

use super::outputs::Outputs;
use crate::client::diagnose;
use crate::error::{Cause, Error, Kind};
use crate::transport::{Failure, advice};
use crate::wire::{Fault, FaultKind};

/// An error quotes at most this many messages of RETURN.
const MOST_MESSAGES: usize = 5;
/// The short dumps for a function that SAP cannot start.
const UNCALLABLE: [&str; 2] = ["CALL_FUNCTION_NOT_REMOTE", "CALL_FUNCTION_NOT_FOUND"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ran {
    No,
    Yes,
    /// The call was sent, and no answer came.
    Maybe,
}

#[derive(Debug, Clone)]
pub struct CallError {
    pub error: Error,
    pub ran: Ran,
    /// The ABAP message that came with the failure.
    pub fault: Option<Fault>,
    /// What the function returned all the same.
    pub result: Option<Outputs>,
    /// Whether the connection broke, which is the one failure that an idempotent call is repeated for.
    pub is_lost: bool,
    pub left_dump: bool,
}

/// An error from before anything was sent.
impl From<Error> for Box<CallError> {
    fn from(error: Error) -> Self {
        CallError::new(error, Ran::No)
    }
}

impl CallError {
    /// A scheduler must not repeat a task whose call has run, or may have.
    pub fn new(error: Error, ran: Ran) -> Box<Self> {
        let error = if ran == Ran::No { error } else { error.retryable(false) };
        Box::new(Self { error, ran, fault: None, result: None, is_lost: false, left_dump: false })
    }

    pub fn not_sent(failure: Failure, function: &str) -> Box<Self> {
        match failure {
            Failure::Fatal(error) if error.kind == Kind::Cancelled => error
                .with_message(format!("{function} was not called, because the calls were stopped."))
                .into(),
            failure => advice::explain(failure, function, &format!("call {function}")).into(),
        }
    }

    /// For a failure from the moment at which the call began to be sent.
    pub fn after_sending(failure: Failure, function: &str) -> Box<Self> {
        let is_lost = matches!(failure, Failure::Lost(_));
        let (kind, cause, what) = match failure {
            Failure::Fault(fault) => return Self::of_fault(*fault, function),
            Failure::TimedOut(limit) => {
                let what = format!("SAP did not answer within {} s (timeout)", limit.as_secs_f64());
                (Kind::Communication, Some(Cause::TimedOut), what)
            }
            Failure::Lost(error) => {
                (Kind::Communication, error.cause, format!("The connection broke ({error})"))
            }
            Failure::Fatal(error) if error.kind == Kind::Cancelled => {
                (error.kind, None, "The call was interrupted".to_owned())
            }
            Failure::Fatal(error) => {
                (error.kind, error.details.cause, error.message.trim_end_matches('.').to_owned())
            }
            failure => (Kind::Communication, None, diagnose::summary(&failure)),
        };
        let message = format!("{what}. {function} may have run, so look in SAP before you call it again.");
        Box::new(Self { is_lost, ..*Self::new(Error::new(kind, message).caused_by(cause), Ran::Maybe) })
    }

    fn of_fault(fault: Fault, function: &str) -> Box<Self> {
        let lacks_right = fault.kind != FaultKind::Exception && advice::lacks_function_authorization(&fault);
        let is_uncallable = fault.kind == FaultKind::Dump && UNCALLABLE.contains(&&*fault.key);
        // A function that calls others can fail in these ways too, after it has begun.
        let is_named = fault.text.split([' ', '"', '.', ',', ':', ';']).any(|word| word == function);
        let (kind, ran, message) = match fault.kind {
            _ if lacks_right && is_named => return Self::not_sent(Failure::Fault(fault.into()), function),
            _ if lacks_right => {
                let need = advice::remedy(&fault.text, function);
                let message = format!(
                    "The user may not call {function}, or a function that it calls ({fault}). It may have run in part. \
                     Ask your Basis team for {need}."
                );
                (Kind::Authorization, Ran::Maybe, message)
            }
            _ if is_uncallable && is_named => {
                (Kind::Config, Ran::No, format!("{function} is gone, or is not enabled for RFC ({fault})."))
            }
            FaultKind::Exception => {
                (Kind::Function, Ran::Yes, format!("{function} raised the exception {fault}."))
            }
            FaultKind::Message => {
                (Kind::Server, Ran::Yes, format!("{function} ended with the error message {fault}."))
            }
            FaultKind::Dump => {
                let message = format!(
                    "{function} crashed with the short dump {fault}. Your Basis team finds the details in transaction ST22."
                );
                (Kind::Server, Ran::Yes, message)
            }
        };
        let (error, left_dump) = (advice::from_fault(kind, &fault, message), fault.kind == FaultKind::Dump);
        Box::new(Self { fault: Some(fault).filter(|_| !left_dump), left_dump, ..*Self::new(error, ran) })
    }

    /// `failures` are the messages in RETURN that report one, and there is at least one.
    pub fn in_return(failures: &[Fault], result: Outputs, function: &str) -> Box<Self> {
        let mut quoted = Vec::from_iter(failures.iter().take(MOST_MESSAGES).map(Fault::to_string));
        quoted.extend(
            (failures.len() > MOST_MESSAGES).then(|| format!("and {} more", failures.len() - MOST_MESSAGES)),
        );
        let message = format!("{function} reports a failure: {}.", quoted.join("; "));
        let error = advice::from_fault(Kind::Function, &failures[0], message);
        Box::new(Self {
            fault: Some(failures[0].clone()),
            result: Some(result),
            ..*Self::new(error, Ran::Yes)
        })
    }

    /// Whether every further call would fail alike, each at the cost of a wait, a failed logon or a short dump.
    pub fn strikes_every_call(&self) -> bool {
        matches!(self.error.kind, Kind::Logon | Kind::Authorization | Kind::Closed)
            || self.error.details.cause == Some(Cause::HeldBySessions)
            || (self.left_dump && self.ran == Ran::No)
    }

    /// Puts a sentence after the message.
    pub fn and(mut self: Box<Self>, sentence: &str) -> Box<Self> {
        self.error.message = format!("{} {sentence}", self.error.message);
        self
    }

    /// For the failure to repeat a call whose first try may have run.
    pub fn after_earlier_try(mut self: Box<Self>) -> Box<Self> {
        if self.ran != Ran::No {
            return self;
        }
        self.ran = Ran::Maybe;
        self.and("An earlier try, whose connection broke, may have run.")
    }
}
