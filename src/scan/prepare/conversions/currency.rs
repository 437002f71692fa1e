//! Finds the column that holds an amount's currency.

use super::other_table::{Link, Tables};
use crate::error::{Error, Kind, Result};
use crate::schema::{Field, SapType, Table};

pub enum CurrencyPlace {
    /// The position of a column in the amount's own table.
    Own(usize),
    /// The name of a column in another table.
    Other(Link, String),
}

pub fn place(tables: &Tables<'_>, table: &Table, field: &Field) -> Result<CurrencyPlace> {
    let refusal = |why: String| {
        let message = format!(
            "currency=\"actual\" cannot scale {} of {}: {why}. Leave that column out of the columns and the filter, or \
             read with currency=\"stored\".",
            field.name, table.name
        );
        Error::config(message).on_table(&table.name).on_column(&field.name)
    };
    // SAP has no general rule for such a field. Each application scales it in its own way.
    if field.decimals != 2 {
        return Err(refusal(format!("it has {} decimals, and SAP's rule is for two", field.decimals)));
    }
    let to =
        field.reference.as_ref().ok_or_else(|| refusal("the dictionary names no currency for it".into()))?;
    let unusable =
        |why: &str| refusal(format!("the dictionary finds its currency in {}-{}, {why}", to.table, to.field));
    let position = |holder: &Table| {
        let position =
            holder.position(&to.field).ok().filter(|&at| holder.fields[at].sap_type == SapType::Char);
        position.ok_or_else(|| unusable("which is no column of currencies"))
    };
    if to.table == table.name {
        return position(table).map(CurrencyPlace::Own);
    }
    let other = tables.get(&to.table).map_err(|error| match error.kind {
        Kind::TableNotFound => unusable("which is not a table"),
        _ => error,
    })?;
    position(&other)?;
    let pair = |theirs: usize| {
        let name = &other.fields[theirs].name;
        let ours = table
            .position(name)
            .map_err(|_| unusable(&format!("and {} lacks its key {name}", table.name)))?;
        Ok((ours, theirs))
    };
    let key = other.key().into_iter().map(pair).collect::<Result<_>>()?;
    let link = tables.link(table, other, key).map_err(|why| unusable(&format!("and {why}")))?;
    Ok(CurrencyPlace::Other(link, to.field.clone()))
}
