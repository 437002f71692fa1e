//! The functions other than the read function, whose layouts come from other projects' code.

use crate::dictionary::{self, ASK_AUTHORIZATION, COUNT_ROWS, Instance, RowSkips, Selection, TableClass};
use crate::scan::check::trial::{Doubt, Trial, Verdict, only_if, require};
use crate::transport::{Failure, advice};

/// Far more than there are currencies.
const MOST_CURRENCIES: usize = 5000;

fn failed(function: &str) -> impl Fn(Failure) -> Doubt {
    move |failure| advice::explain(failure, function, "finish the check").into()
}

pub fn dictionary(trial: &Trial<'_>) -> Verdict {
    let known = [("MANDT", "CLNT", 3, true), ("MTEXT", "CHAR", 25, false), ("CHANGEDATE", "DATS", 8, false)];
    let table = trial.client.describe("T000", trial.stop)?;
    let described: Vec<_> =
        table.fields.iter().map(|field| (&*field.name, &*field.datatype, field.length, field.key)).collect();
    require(
        table.class == TableClass::Transparent && known.iter().all(|field| described.contains(field)),
        "names, types, lengths or keys are not where erpl looks for them",
    )
}

pub fn authorization_query(trial: &Trial<'_>) -> Verdict {
    trial.needs(ASK_AUTHORIZATION)?;
    let (user, function) = (trial.client.system(trial.stop)?.user, &trial.client.config.read_function);
    let allowed = dictionary::may_call(&|call| trial.client.call(call, trial.stop), &user, function);
    require(
        allowed.map_err(failed(ASK_AUTHORIZATION))?,
        "SAP denies a function that the user has just called, so extracts do not start with their largest table",
    )
}

pub fn row_counts(trial: &Trial<'_>) -> Verdict {
    trial.needs(ASK_AUTHORIZATION)?;
    let subject = trial.subject("TCURX")?;
    let user = trial.client.system(trial.stop)?.user;
    let counts = dictionary::row_counts(&|call| trial.client.call(call, trial.stop), &user, &["TCURX"]);
    let counts = counts.map_err(failed(COUNT_ROWS))?.ok_or_else(|| Doubt::function_denied(COUNT_ROWS))?;
    let rows = subject
        .call(&Selection { window: RowSkips::first(MOST_CURRENCIES), ..subject.select(&["CURRKEY"])? })?;
    require(
        counts.get("TCURX") == Some(&rows.len()),
        "the count is not that of the rows, so extracts do not start with their largest table",
    )
}

pub fn servers(trial: &Trial<'_>) -> Verdict {
    only_if(trial.client.config.server_group.is_some(), "only server_group needs it")?;
    trial.needs("TH_SERVER_LIST").and(trial.needs("TH_WPINFO"))?;
    let caller = &|call: &_| trial.client.call(call, trial.stop);
    let instances = Instance::list(caller)?;
    let first =
        instances.first().ok_or(Doubt::Broken("TH_SERVER_LIST shows no server, so server_group fails"))?;
    let (_, free) = first.dialog_processes(caller).map_err(failed("TH_WPINFO"))?;
    require(free > 0, "TH_WPINFO shows no free dialog work process, so server_group makes one call at a time")
}
