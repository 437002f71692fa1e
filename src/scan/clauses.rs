//! A read's filter as WHERE clauses, with the look-ups that it takes to write them.

use std::cell::LazyCell;
use std::sync::Arc;

use super::currency::{self, Currencies};
use super::options::AsText;
use super::outputs::Output;
use super::translations::TranslationCache;
use super::{Client, Options, lookup};
use crate::dictionary::{Field, ReadFunction, SapType, Table};
use crate::error::Result;
use crate::filter::{Clauses, Context, Filter, Screen, Visibility};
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
    let currencies = LazyCell::new(|| Currencies::read(client, stop));
    let scale = |field: &Field| {
        if !is_scaled(options, field) {
            return Ok(None);
        }
        let currency = currency::currency_column(table, field)?;
        Ok(Some(currencies.clone()?.into_scale(currency)))
    };
    let visibility = |field: &Field| {
        let knows_decimal_mark = || lookup::decimal_mark(client, &system.user, stop).map(|it| it.is_some());
        Ok(match visibility(function, field) {
            Visibility::Exact if field.sap_type == SapType::DecFloat && !knows_decimal_mark()? => {
                Visibility::Inexact
            }
            visibility => visibility,
        })
    };
    let cache = TranslationCache::default();
    let translations = |field: &Field| cache.get(client, field, stop);
    let screen = Screen::of(function.generation);
    let context = Context {
        table,
        screen,
        client: &system.client,
        scale: &scale,
        visibility: &visibility,
        translations: &translations,
    };
    let clauses = options.filter.as_ref().unwrap_or(&Filter::All(Vec::new())).clauses(context)?;
    let scales = outputs.iter().any(|output| output.currency.is_some());
    Ok((clauses, if scales { currencies.clone()? } else { Currencies::default() }))
}

/// Whether the read would return actual amounts for this field, be it among its columns or not.
fn is_scaled(options: &Options, field: &Field) -> bool {
    let is_text = match &options.as_text {
        AsText::None => false,
        AsText::All => true,
        AsText::Columns(names) => names.iter().any(|name| name.trim().eq_ignore_ascii_case(&field.name)),
    };
    options.actual_currency && field.datatype == "CURR" && !is_text
}

fn visibility(function: &ReadFunction, field: &Field) -> Visibility {
    match function.et_data {
        true if function.et_data_is_exact(field) => Visibility::Exact,
        false if function.data_is_exact(field) && field.sap_type.is_fixed_point() => Visibility::ShortNumbers,
        false if function.data_is_exact(field) => Visibility::Exact,
        _ => Visibility::Inexact,
    }
}
