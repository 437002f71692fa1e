//! Turns a read's filter into WHERE clauses, with the look-ups in SAP that this needs.

use super::conversions::Conversions;
use super::translations::TranslationCache;
use crate::client::{Client, lookup};
use crate::error::Result;
use crate::filter::{Clauses, Context, Filter, InjectionCheck, Visibility};
use crate::runtime::CancelToken;
use crate::scan::selection::Selection;
use crate::schema::{Field, ReadFunction, SapType, Table};

pub fn clauses(
    client: &Client,
    table: &Table,
    function: &ReadFunction,
    filter: Option<&Filter>,
    selection: &Selection<'_>,
    conversions: &Conversions<'_>,
    cancel: &CancelToken,
) -> Result<Clauses> {
    let system = client.system(cancel)?;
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
        scale: &|field| conversions.scale(field),
        visibility: &visibility,
        translations: &translations,
        exit: &|field| conversions.exit(field),
        position: Some(&|name| selection.position(name)),
    };
    filter.unwrap_or(&Filter::All(Vec::new())).clauses(context)
}

fn visibility(function: &ReadFunction, field: &Field) -> Visibility {
    match function.et_data {
        true if function.et_data_is_exact(field) => Visibility::Exact,
        false if function.data_is_exact(field) && field.sap_type.is_fixed_point() => Visibility::ShortNumbers,
        false if function.data_is_exact(field) => Visibility::Exact,
        _ => Visibility::Inexact,
    }
}
