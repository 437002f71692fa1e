//! The remote-enabled functions of the simulated system. They compute a reply, and never wait or send.

mod context;
mod dictionary;
mod interface;
mod long_texts;
mod monitoring;
mod orders;
mod read;
mod signatures;
mod stfc;
mod tables;
mod type_info;
mod typed;

use std::time::Duration;

use super::Call;
use super::custom::Invocation;
use super::faults::Failure;
use super::registry::{Function, TypedFunction};
use crate::wire::{Fault, Parameters, Reply, Request, Table};
use context::Outcome;
pub use context::{Context, Transaction};
use typed::Outputs;

/// Copies a read function's input into `call`. Returns whether the call asks for rows.
pub fn record_read(function: Option<&Function>, request: &Request, call: &mut Call) -> bool {
    let Some(Function::Read(function)) = function else { return false };
    read::record_input(*function, request, call);
    !call.no_data
}

/// Answers a request. `function` is `None` if the system has no function of that name.
pub fn run(context: &mut Context, function: Option<&Function>, request: &Request) -> Reply {
    match results(context, function, request) {
        Ok(mut results) => {
            results.values.retain(|(name, _)| request.wants(name));
            results.tables.retain(|table| request.wants(&table.name));
            if context.compress {
                results.tables = results.tables.into_iter().map(Table::compressed_if_large).collect();
            }
            Reply::Success(results)
        }
        Err(fault) => Reply::Failure(fault),
    }
}

fn results(context: &mut Context, function: Option<&Function>, request: &Request) -> Outcome {
    let (name, input) = (&request.function, &request.parameters);
    let Some(function) = function else {
        return Err(Fault::dump(
            "CALL_FUNCTION_NOT_FOUND",
            &format!("Function module \"{name}\" not found."),
        )
        .into());
    };
    if !context.user.may_call(name) {
        return Err(Fault::dump(
            "RFC_NO_AUTHORITY",
            &format!("No RFC authorization for function module {name}."),
        )
        .into());
    }
    match (function, context.failure) {
        (Function::Read(function), _) => read::run(*function, context, request),
        (_, Some(Failure::Dump(key, text))) => Err(Fault::dump(key, text).into()),
        (_, Some(Failure::Message | Failure::DatabaseError)) => {
            Err(Fault::message("The function has ended with an error message").into())
        }
        (Function::Ping, _) => Ok(Parameters::default()),
        (Function::PingAndWait, _) => {
            context.pause = Duration::from_secs(input.int("SECONDS").unwrap_or(0).try_into().unwrap_or(0));
            Ok(Parameters::default())
        }
        (Function::ResetContext, _) => {
            *context.transaction = Transaction::default();
            Ok(Parameters::default())
        }
        (Function::Interface, _) => interface::describe(context.system, input),
        (Function::Metadata, _) => Ok(interface::metadata(context.system, input)),
        (Function::FieldInfo, _) => dictionary::field_info(context, request),
        (Function::Typed(typed), _) => {
            let interface = signatures::interface(name, function);
            let call = Invocation::of_request(&interface, request)?;
            call.results(request, &outputs(*typed, context, &call)?)
        }
        (Function::Custom(custom), _) => {
            let mut call = Invocation::of_request(&custom.interface, request)?;
            let outcome = (custom.code)(&mut call);
            context.transaction.updates.append(&mut call.updates);
            outcome.and_then(|()| call.results(request, &[]))
        }
    }
}

fn outputs<'a>(function: TypedFunction, context: &mut Context, call: &'a Invocation) -> Outcome<Outputs<'a>> {
    use TypedFunction::*;
    Ok(match function {
        CountRows => monitoring::count_rows(context, call),
        CheckAuthority => monitoring::check_authority(context, call),
        ServerList => monitoring::server_list(context.system),
        WorkProcessList => monitoring::work_process_list(context, call)?,
        UserDetail => monitoring::user_detail(context, call),
        Connection => stfc::connection(context, call),
        Changing => stfc::changing(call),
        Structure => stfc::structure(context, call),
        DeepTable => stfc::deep_table(context, call),
        Exception => Err(Fault::exception("EXAMPLE", "", "000", &[]))?,
        Screen => Err(Fault::dump("DYNPRO_SEND_IN_BACKGROUND", "Screen output without connection to user."))?,
        RaiseError => Err(stfc::raise_error(call))?,
        ReadText => long_texts::read(context, call),
        CreateOrder => orders::create(context, call),
        OrderStatus => orders::status(context, call),
        Commit => orders::commit(context, call),
        Rollback => {
            *context.transaction = Transaction::default();
            Vec::new()
        }
    })
}
