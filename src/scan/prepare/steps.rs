//! The steps that prepare a scan, in their order.

use std::sync::Arc;

use super::Scan;
use super::clauses::clauses;
use super::conversions::Conversions;
use super::paging::{PagingPlan, plan_paging};
use super::route::RoutePlan;
use super::schedule::schedule_config;
use crate::client::{Client, diagnose, lookup};
use crate::decode::Form;
use crate::error::{Error, Kind, Result};
use crate::filter::{AmountTest, Clauses, Residual};
use crate::plan::Layout;
use crate::runtime::CancelToken;
use crate::scan::Options;
use crate::scan::fetch::FetchPlan;
use crate::scan::local_filter::LocalFilter;
use crate::scan::outputs::{Output, outputs, result_schema};
use crate::scan::run::{Assembler, ClientCheck, FlawMessages, RunPlan};
use crate::scan::selection::Selection;
use crate::schema::{ClientScope, Generation, ReadFunction, SapType, Table};
use crate::transport::advice;

impl Scan {
    /// Plans a read of a table that has just been described.
    pub fn prepare(
        client: &Arc<Client>,
        table: Table,
        options: &Options,
        cancel: &CancelToken,
    ) -> Result<Self> {
        let cancel = &cancel.with_outage_retries();
        // A mistake in the columns is reported before anything else is asked of SAP.
        Selection::new(&table, options)?;
        let (function, system) = (client.function_for(&table, cancel)?, client.system(cancel)?);
        let table = client.with_key_guarantee(table, cancel)?;
        refuse_certain_dump(&table, &function)?;

        let selection = Selection::new(&table, options)?;
        let selected = selection.projected(options.presentation.projection.as_deref())?;
        let mut outputs = outputs(&table, options, &selected)?;
        let conversions = Conversions::new(client, &table, &function, options, cancel);
        let Clauses { parts, residual, amount_tests, names_client } =
            clauses(client, &table, &function, options.filter.as_ref(), &selection, &conversions, cancel)?;
        let amount_tests = tested_outputs(&table, amount_tests, &mut outputs);
        let (lookups, currencies) = conversions.plan(&selected, &mut outputs)?;
        let schema = result_schema(&table, options, &selected, &outputs);
        let local_filter = residual.map(|residual| Arc::new(local_filter(&table, residual, &mut outputs)));

        let mut layout =
            Layout::new(&table, &function, &Vec::from_iter(outputs.iter().map(|it| it.position)))?;
        let route = RoutePlan::new(options.route, &table, &function, &outputs, &mut layout);
        layout.groups.iter_mut().for_each(|group| group.et_data |= options.forces_et_data);
        let preselection = local_filter
            .as_ref()
            .and_then(|it| layout.preselection(&table, &function, it.residual.columns()));
        let PagingPlan { by_offsets, key, parts, pieces } =
            plan_paging(client, &table, &function, &layout, options, parts, cancel)?;

        let has_decfloat = outputs.iter().any(|output| output.column.field.sap_type == SapType::DecFloat);
        let decimal_mark = match has_decfloat && function.et_data {
            true => lookup::decimal_mark(client, &system.user, cancel)?,
            false => None,
        };
        let logon = format!("{} {} {}", system.id, system.client, system.user);
        let must_check_client = names_client && table.guarantee.clients == ClientScope::Unknown;
        let assembler = Assembler {
            schema,
            outputs: outputs.clone(),
            key_names: layout.key.iter().map(|&column| table.fields[column].name.clone()).collect(),
            has_preselection: preselection.is_some(),
            local_filter: local_filter.clone(),
            client_check: must_check_client
                .then(|| client_check(&table, &layout, system.client))
                .transpose()?,
            currencies,
            lookups,
            amount_tests,
            invalid_as_null: options.invalid_as_null,
            messages: FlawMessages {
                table: table.name.clone(),
                function: function.clone(),
                knows_decimal_mark: decimal_mark.is_some(),
            },
        };
        let has_max_rows = options.max_rows.is_some();
        let fetch = FetchPlan {
            table,
            function,
            outputs,
            layout,
            preselection,
            local_filter,
            parts,
            key,
            decimal_mark,
            has_max_rows,
        };
        let plan = RunPlan {
            client: client.clone(),
            schedule: schedule_config(client, options, &fetch, &assembler, route.compares(&fetch))?,
            route_reason: route.reason().to_owned(),
            fetch: Arc::new(fetch),
            assembler: Arc::new(assembler),
            by_offsets,
            places_pages: false,
            most_waiting_pages: usize::MAX,
            ignores_server_group: options.ignores_server_group,
            read_share: options.read_share.clone(),
            read_id: None,
            earlier_rows: None,
        };
        let scan = Self { plan, route, logon, pieces: options.pieces.clone().unwrap_or(pieces) };
        refuse_outdated_share(&scan, options).map(|()| scan)
    }
}

/// The classic RFC_READ_TABLE dumps on any table with a string column. Its copies may not, so they get one try.
fn refuse_certain_dump(table: &Table, function: &ReadFunction) -> Result<()> {
    let is_classic = function.generation == Generation::Classic && function.name == "RFC_READ_TABLE";
    let Some((column, advice)) = diagnose::classic_strings(table).filter(|_| is_classic) else {
        return Ok(());
    };
    let message = format!("Cannot read table {}. {advice}", table.name);
    Err(Error::new(Kind::Server, message).on_table(&table.name).on_column(&column))
}

/// Finds the output for each test, and adds those that the result lacks.
fn tested_outputs(
    table: &Table,
    tests: Vec<AmountTest>,
    outputs: &mut Vec<Output>,
) -> Vec<(usize, AmountTest)> {
    let with_output = |test: AmountTest| {
        let is_it = |output: &Output| output.position == test.position && output.column.form != Form::Key;
        let index = outputs.iter().position(is_it).unwrap_or(outputs.len());
        outputs.extend((index == outputs.len()).then(|| Output::new(table, test.position, Form::Typed)));
        (index, test)
    };
    tests.into_iter().map(with_output).collect()
}

/// Also adds the columns that the filter tests to `outputs`.
fn local_filter(table: &Table, residual: Residual, outputs: &mut Vec<Output>) -> LocalFilter {
    let mut tested = Vec::new();
    for &position in residual.columns() {
        tested.push((outputs.len(), table.fields[position].clone()));
        outputs.push(Output::new(table, position, Form::Key));
    }
    LocalFilter { table: table.name.clone(), residual, tested }
}

/// Fails if the calls do not return the client column, so that it cannot be checked.
fn client_check(table: &Table, layout: &Layout, logon_client: String) -> Result<ClientCheck> {
    let (name, column) = (&table.name, &table.fields[0].name);
    let message = format!(
        "Cannot apply the filter on {column}: {name} may show the rows of all clients, and without DD02L erpl cannot \
         tell whether SAP accepts that column in a WHERE clause. Ask your Basis team for {}, or leave {column} out of \
         the filter and filter the result.",
        advice::table_authorization("DD02L")
    );
    let refusal = Error::new(Kind::Authorization, message).on_table(name).on_column(column);
    match layout.key.iter().position(|&position| position == 0) {
        Some(key_column) => Ok(ClientCheck { key_column, logon_client, refusal }),
        None => Err(refusal),
    }
}

/// The shares of a split cover the table only under the plan that they were cut from.
fn refuse_outdated_share(scan: &Scan, options: &Options) -> Result<()> {
    if options.share_of.as_ref().is_none_or(|fingerprint| *fingerprint == scan.fingerprint()) {
        return Ok(());
    }
    let table = &scan.plan.fetch.table.name;
    let message = format!(
        "Table {table} has changed since this scan was split, or what the user may know of it has. Split the scan again."
    );
    Err(Error::config(message).on_table(table))
}
