//! Turns a read's filter into WHERE clauses, with the look-ups in SAP that this needs.

use std::cell::LazyCell;

use super::translations::TranslationCache;
use crate::client::{Client, lookup};
use crate::error::Result;
use crate::filter::{Clauses, Context, Filter, InjectionCheck, Visibility};
use crate::runtime::CancelToken;
use crate::scan::Options;
use crate::scan::currency::{self, Currencies};
use crate::scan::options::AsText;
use crate::scan::outputs::Output;
use crate::schema::{Field, ReadFunction, SapType, Table};

/// Also returns the currencies, if the read scales amounts by them.
pub fn clauses(
    client: &Client,
    table: &Table,
    function: &ReadFunction,
    options: &Options,
    outputs: &[Output],
    cancel: &CancelToken,
) -> Result<(Clauses, Currencies)> {
    let system = client.system(cancel)?;
    let currencies = LazyCell::new(|| Currencies::read(client, cancel));
    let scale = |field: &Field| {
        if !is_scaled(options, field) {
            return Ok(None);
        }
        let currency = currency::currency_column(table, field)?;
        Ok(Some(currencies.clone()?.into_scale(currency)))
    };
    let visibility = |field: &Field| {
        let knows_decimal_mark = || lookup::decimal_mark(client, &system.user, cancel).map(|it| it.is_some());
        Ok(match visibility(function, field) {
            Visibility::Exact if field.sap_type == SapType::DecFloat && !knows_decimal_mark()? => {
                Visibility::Inexact
            }
            visibility => visibility,
        })
    };
    let cache = TranslationCache::default();
    let translations = |field: &Field| cache.get(client, field, cancel);
    let injection_check = InjectionCheck::of(function.generation);
    let context = Context {
        table,
        injection_check,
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
