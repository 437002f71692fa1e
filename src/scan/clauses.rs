//! A read's filter as WHERE clauses, with the look-ups that it takes to write them.

use std::sync::Arc;

use super::currency::Currencies;
use super::outputs::Output;
use super::{Client, Options};
use crate::dictionary::{ReadFunction, Table};
use crate::error::Result;
use crate::filter::{Clauses, Condition, Context, Screen};
use crate::transport::Stop;

/// Also returns the currencies, if the read scales amounts by them.
pub fn clauses(
    client: &Arc<Client>,
    table: &Table,
    function: &ReadFunction,
    options: &Options,
    outputs: &[Output],
    stop: &Stop,
) -> Result<(Clauses, Currencies)> {
    let system = client.system(stop)?;
    let context = Context { table, screen: Screen::of(function.generation), client: &system.client };
    let parts =
        options.filter.as_ref().map_or(Ok(vec![Condition::default()]), |filter| filter.parts(context))?;
    let scales = outputs.iter().any(|output| output.currency.is_some());
    let currencies = if scales { Currencies::read(client, stop)? } else { Currencies::default() };
    Ok((Clauses { parts, residual: None, names_client: false }, currencies))
}
