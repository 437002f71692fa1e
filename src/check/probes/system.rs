//! The functions other than the read function, whose layouts come from other projects' code.

use super::context::{ProbeContext, ProbeResult, Unconfirmed, only_if, require};
use crate::dictionary::{self, ASK_AUTHORIZATION, COUNT_ROWS, ReadCall};
use crate::error::Kind;
use crate::schema::{RowSkips, TableClass};
use crate::transport::{Failure, advice};

/// Far more than there are currencies.
const MOST_CURRENCIES: usize = 5000;

fn failed(function: &str) -> impl Fn(Failure) -> Unconfirmed {
    move |failure| match advice::explain(failure, function, "finish the check") {
        error if error.kind == Kind::Authorization => Unconfirmed::Denied {
            name: function.to_owned(),
            authorization: advice::lacking(&error, function),
        },
        error => error.into(),
    }
}

pub fn dictionary(context: &ProbeContext<'_>) -> ProbeResult {
    let known = [("MANDT", "CLNT", 3, true), ("MTEXT", "CHAR", 25, false), ("CHANGEDATE", "DATS", 8, false)];
    let table = context.client.describe("T000", context.cancel)?;
    let described: Vec<_> =
        table.fields.iter().map(|field| (&*field.name, &*field.datatype, field.length, field.key)).collect();
    require(
        table.class == TableClass::Transparent && known.iter().all(|field| described.contains(field)),
        "names, types, lengths or keys are not where erpl looks for them",
    )
}

pub fn authorization_query(context: &ProbeContext<'_>) -> ProbeResult {
    context.needs(ASK_AUTHORIZATION)?;
    let (user, function) =
        (context.client.system(context.cancel)?.user, &context.client.config.read_function);
    let allowed = dictionary::may_call(&|call| context.client.call(call, context.cancel), &user, function);
    require(
        allowed.map_err(failed(ASK_AUTHORIZATION))?,
        "SAP denies a function that the user has just called, so extracts do not start with their largest table",
    )
}

pub fn row_counts(context: &ProbeContext<'_>) -> ProbeResult {
    context.needs(ASK_AUTHORIZATION)?;
    let probed = context.table("TCURX")?;
    let user = context.client.system(context.cancel)?.user;
    let caller = &|call: &_| context.client.call(call, context.cancel);
    if !dictionary::may_call(caller, &user, COUNT_ROWS).map_err(failed(COUNT_ROWS))? {
        return Err(Unconfirmed::function_denied(COUNT_ROWS));
    }
    let function =
        context.client.own_interface(COUNT_ROWS, caller, context.cancel).map_err(failed(COUNT_ROWS))?;
    let counts = dictionary::count_rows(caller, &function, &["TCURX"]).map_err(failed(COUNT_ROWS))?;
    let rows = probed
        .call(&ReadCall { window: RowSkips::first(MOST_CURRENCIES), ..probed.select(&["CURRKEY"])? })?;
    require(
        counts.get("TCURX") == Some(&rows.len()),
        "the count is not that of the rows, so extracts do not start with their largest table",
    )
}

pub fn servers(context: &ProbeContext<'_>) -> ProbeResult {
    only_if(context.client.config.server_group.is_some(), "only server_group needs it")?;
    context.needs("TH_SERVER_LIST").and(context.needs("TH_WPINFO"))?;
    let caller = &|call: &_| context.client.call(call, context.cancel);
    let instances = context.client.instances(context.cancel)?;
    let first = instances
        .first()
        .ok_or(Unconfirmed::Broken("TH_SERVER_LIST shows no server, so server_group fails"))?;
    let function = context.client.own_interface("TH_WPINFO", caller, context.cancel);
    let (_, free) = function
        .and_then(|function| first.dialog_processes(caller, &function))
        .map_err(failed("TH_WPINFO"))?;
    require(free > 0, "TH_WPINFO shows no free dialog work process, so server_group makes one call at a time")
}
