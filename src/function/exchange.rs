//! Sends a request once, and ends an ABAP context.

use std::sync::Arc;

use super::description::{describe, normal_name};
use super::failure::{CallError, Ran};
use super::input::Input;
use super::outputs::{Outputs, Reply};
use super::request::{CallOptions, Request};
use crate::client::{Client, diagnose};
use crate::config::Server;
use crate::error::{Error, Kind, Result};
use crate::runtime::CancelToken;
use crate::transport::{Failure, Lease, Pool, RESET_CONTEXT, advice};
use crate::wire::abap::Interface;

pub const COMMIT: &str = "BAPI_TRANSACTION_COMMIT";
pub const ROLLBACK: &str = "BAPI_TRANSACTION_ROLLBACK";

pub type Outcome = Result<Outputs, Box<CallError>>;

/// Describes a function, and finds out what else must be known before a session is leased for it.
pub fn prepare(client: &Client, name: &str, cancel: &CancelToken) -> Result<Arc<Interface>> {
    let interface = describe(client, name, cancel)?;
    let right = client.may_call(RESET_CONTEXT, &|call| client.call(call, cancel), cancel);
    right.map_err(|failure| advice::explain(failure, RESET_CONTEXT, &format!("call {}", interface.name)))?;
    Ok(interface)
}

/// Outside a session each call has a context of its own, in which a commit would succeed and save nothing.
pub fn refuse_end_of_transaction(name: &str) -> Result<()> {
    match &*normal_name(name)? {
        name @ (COMMIT | ROLLBACK) => Err(Error::config(format!(
            "{name} would do nothing here, because no call outside a session sees the work of another. Make the calls \
             in `with sap.session() as session:`, and end with session.commit()."
        ))),
        _ => Ok(()),
    }
}

/// A commit that waits for SAP's update, so that its success means that the work is stored.
pub fn commit_request(interface: Arc<Interface>) -> Result<Request> {
    let options = CallOptions { check: true, invalid_as_null: true, ..CallOptions::default() };
    Request::new(interface, &vec![("WAIT".to_owned(), Input::Bool(true))], &options)
}

/// A commit that has crashed may have saved the work first. Only one that says so in RETURN is known to have failed.
pub fn of_commit(outcome: Outcome) -> Outcome {
    outcome.map_err(|error| match error.ran {
        Ran::Yes if error.error.kind != Kind::Function => Box::new(CallError { ran: Ran::Maybe, ..*error }),
        _ => error,
    })
}

/// The outer error means that nothing was sent.
pub fn send(
    client: &Client,
    lease: &Lease,
    request: &Request,
    cancel: &CancelToken,
) -> Result<Outcome, Failure> {
    lease.check_for(&request.call, cancel)?;
    Ok(match lease.call(&request.call, request.options.timeout, cancel) {
        Err(failure) => Err(CallError::after_sending(failure, request.function())),
        Ok(results) => match Reply::read(request, results.as_ref()) {
            Ok(reply) => judge(request, reply),
            Err(cause) => {
                client.forget_interface(request.function());
                let message = format!(
                    "{} has run, but its reply cannot be read: {cause}. If the function was changed in SAP just now, the \
                     next call will have its new description.",
                    request.function()
                );
                Err(CallError::new(Error::new(Kind::Data, message), Ran::Yes))
            }
        },
    })
}

fn judge(request: &Request, Reply { outputs, flaws, failures }: Reply) -> Outcome {
    let function = request.function();
    match flaws.first_invalid {
        _ if request.options.check && !failures.is_empty() => {
            Err(CallError::in_return(&failures, outputs, function))
        }
        Some(error) if !request.options.invalid_as_null => {
            let message = format!(
                "{function} has run, but {error}. The error's result has None in its place, as the call returns it with \
                 on_invalid=\"null\"."
            );
            Err(Box::new(CallError {
                result: Some(outputs),
                ..*CallError::new(error.with_message(message), Ran::Yes)
            }))
        }
        _ => Ok(outputs),
    }
}

/// Discards what the context has not committed. Its session goes back to the pool, or else is logged off.
pub fn release(client: &Client, lease: Lease, cancel: &CancelToken) {
    if client.does_without(RESET_CONTEXT) {
        let need = advice::function_authorization(RESET_CONTEXT);
        return client
            .log
            .info(format!("Logging off after a call. To keep the logon, the user needs {need}."));
    }
    if let Err(failure @ Failure::Fault(_)) = lease.release(cancel) {
        client.do_without(RESET_CONTEXT);
        let cause = diagnose::summary(&failure);
        client.log.warning(format!(
            "Each call now takes a logon of its own, because {RESET_CONTEXT} failed with {cause}."
        ));
    }
}

/// Makes a call in a context of its own, on a server of the group if there is one. If it succeeds, `commit` follows
/// it. The outer error means that nothing was sent.
pub fn send_alone(
    client: &Client,
    pool: &Arc<Pool>,
    (request, commit): (&Request, Option<&Request>),
    cancel: &CancelToken,
) -> Result<Outcome, Failure> {
    let on = |server: Option<&Server>| {
        let lease = Lease::take(pool, server, None, cancel)?;
        let outcome = send(client, &lease, request, cancel)?;
        let outcome = match (outcome, commit) {
            (Ok(outputs), Some(commit)) => {
                committed(request, outputs, send(client, &lease, commit, cancel).map(of_commit))
            }
            (Err(error), Some(_)) => Err(error.and("erpl has not committed it.")),
            (outcome, None) => outcome,
        };
        release(client, lease, cancel);
        Ok(outcome)
    };
    match client.server_group(cancel)? {
        None => on(None),
        Some(group) => group.run(pool, &client.log, cancel, |server| on(Some(server)), |_| None),
    }
}

/// The error keeps the call's result, whose document number tells where to look in SAP.
fn committed(request: &Request, outputs: Outputs, commit: Result<Outcome, Failure>) -> Outcome {
    let error = match commit {
        Ok(Ok(_)) => return Ok(outputs),
        Ok(Err(error)) => error,
        Err(failure) => CallError::not_sent(failure, COMMIT),
    };
    let (function, result) = (request.function(), Some(outputs));
    let (ran, sentence) = match error.ran {
        Ran::Maybe => (Ran::Maybe, format!("The work of {function} may or may not be saved.")),
        Ran::Yes => (Ran::Yes, format!("{function} has run, and its work is not saved.")),
        // Some functions commit by themselves.
        Ran::No => (Ran::Maybe, format!("{function} has run, and erpl has not committed it.")),
    };
    Err(Box::new(CallError { ran, result, error: error.error.retryable(false), ..*error }).and(&sentence))
}
