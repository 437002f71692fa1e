//! The remote-enabled functions of the simulated system. They compute a reply, and never wait or send.

mod context;
mod dictionary;
mod interface;
mod monitoring;
mod read;
mod tables;

use std::time::Duration;

use super::Call;
use super::registry::Function;
use crate::wire::{Fault, Parameters, Reply, Request, Table};
pub use context::Context;
use context::Outcome;

/// Copies a read function's input into `call`. Returns whether the call asks for rows.
pub fn record_read(function: Option<Function>, request: &Request, call: &mut Call) -> bool {
    let Some(Function::Read(function)) = function else { return false };
    read::record_input(function, request, call);
    !call.no_data
}

/// Answers a request. `function` is `None` if the system has no function of that name.
pub fn run(context: &mut Context, function: Option<Function>, request: &Request) -> Reply {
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

fn results(context: &mut Context, function: Option<Function>, request: &Request) -> Outcome {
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
    match function {
        Function::Ping => Ok(Parameters::default()),
        Function::PingAndWait => {
            context.pause = Duration::from_secs(input.int("SECONDS").unwrap_or(0).try_into().unwrap_or(0));
            Ok(Parameters::default())
        }
        Function::Interface => interface::describe(context.system, input),
        Function::FieldInfo => dictionary::field_info(context.system, input),
        Function::Read(function) => read::run(function, context, request),
        Function::CountRows => Ok(monitoring::count_rows(context, input)),
        Function::CheckAuthority => Ok(monitoring::check_authority(context, input)),
        Function::ServerList => Ok(monitoring::server_list(context.system)),
        Function::WorkProcessList => monitoring::work_process_list(context, input),
    }
}
