//! Finds the texts of a column's codes: in the text table of its check table, or among its domain's fixed values.
//!
//! A check table lists the valid codes, as T134 does for material types. Its text table has the same key and a
//! language. DD08L says which table that is, and DD05S which columns make up a key of several.

use std::collections::HashMap;

use super::other_table::{ENGLISH, Link, Tables};
use crate::client::lookup;
use crate::error::{Error, Kind, Result};
use crate::filter::Key;
use crate::runtime::CancelToken;
use crate::scan::run::{Found, KeyedRows};
use crate::schema::{Field, SapType, Table};

/// Check tables that have a name in place of a text table.
const NAMES: [(&str, &str); 4] =
    [("KNA1", "NAME1"), ("LFA1", "NAME1"), ("T001", "BUTXT"), ("T001W", "NAME1")];
/// A shorter column before the text is an abbreviation, as in T006A.
const SHORTEST_TEXT: usize = 10;

pub enum TextPlace {
    Table { link: Link, text: String, language: Option<String> },
    Domain(FixedValues),
}

pub fn place(tables: &Tables<'_>, table: &Table, position: usize) -> Result<TextPlace> {
    let field = &table.fields[position];
    // The last key column of a table such as MARA has no check table but that table itself.
    let own = (field.check_table.is_empty() && table.key().last() == Some(&position)).then_some(&table.name);
    let check_table = own.unwrap_or(&field.check_table);
    let why = match check_table.as_str() {
        "" => "it has no check table".to_owned(),
        check_table => match in_text_table(tables, table, position, check_table)? {
            Ok(place) => return Ok(place),
            Err(why) => why,
        },
    };
    FixedValues::read(tables, field)?.map(TextPlace::Domain).ok_or_else(|| {
        let message = format!(
            "erpl finds no texts for {} of {}: {why}, and its domain has no fixed values. Leave it out of texts.",
            field.name, table.name
        );
        Error::config(message).on_table(&table.name).on_column(&field.name)
    })
}

/// The inner error says why this check table gives no texts.
fn in_text_table(
    tables: &Tables<'_>,
    table: &Table,
    position: usize,
    check_table: &str,
) -> Result<Result<TextPlace, String>> {
    let name = NAMES.iter().find(|(table, _)| *table == check_table).map(|(_, name)| *name);
    let wanted = [("CHECKTABLE", check_table), ("FRKART", "TEXT"), ("AS4LOCAL", "A")];
    let mut candidates = match name {
        Some(_) => Vec::new(),
        None => lookup::rows(tables.client, "DD08L", &["TABNAME", "FIELDNAME"], &wanted, tables.cancel)?,
    };
    let mut why = format!("{check_table} has no text table");
    if name.is_none() && candidates.is_empty() {
        return Ok(Err(why));
    }
    let check = tables.get(check_table)?;
    let Some(ours) = foreign_key(tables, table, position, &check)? else {
        return Ok(Err(format!("its other columns do not give the whole key of {check_table}")));
    };
    if let Some(name) = name {
        let link = tables.link(table, check.clone(), ours.into_iter().zip(check.key()).collect());
        return Ok(link.map(|link| TextPlace::Table { link, text: name.to_owned(), language: None }));
    }
    // Add-ons declare further text tables. SAP's own has the shortest name, and no customer's first letter.
    candidates.sort_by_key(|row| (row[0].starts_with(['Y', 'Z', '/']), row[0].len(), row[0].clone()));
    for row in candidates {
        let texts = match tables.get(&row[0]) {
            Err(error) if error.kind == Kind::TableNotFound => continue,
            texts => texts?,
        };
        let Some((theirs, language, text)) = text_columns(&texts, &check, &row[1]) else { continue };
        match tables.link(table, texts, ours.iter().copied().zip(theirs).collect()) {
            Ok(link) => return Ok(Ok(TextPlace::Table { link, text, language: Some(language) })),
            Err(reason) => why = reason,
        }
    }
    Ok(Err(why))
}

/// For each key column of `check`, the position of the column of `table` that holds it.
fn foreign_key(
    tables: &Tables<'_>,
    table: &Table,
    position: usize,
    check: &Table,
) -> Result<Option<Vec<usize>>> {
    let (field, key) = (&table.fields[position], check.key());
    if key.len() == 1 {
        return Ok(Some(vec![position]));
    } else if field.check_table.is_empty() {
        return Ok(Some(key));
    }
    let wanted = [("TABNAME", &*table.name), ("FIELDNAME", &field.name), ("AS4LOCAL", "A")];
    let rows =
        lookup::rows(tables.client, "DD05S", &["PRIMPOS", "FORTABLE", "FORKEY"], &wanted, tables.cancel)?;
    let ours = |theirs: usize| {
        let row = rows.iter().find(|row| row[0].parse() == Ok(theirs + 1) && row[1] == table.name)?;
        table.position(&row[2]).ok()
    };
    Ok(key.into_iter().map(ours).collect::<Option<Vec<_>>>().filter(|ours| ours.contains(&position)))
}

/// The positions in `texts` of the key of `check`, and the names of its language and its text. `code` is the column
/// that DD08L names.
fn text_columns(texts: &Table, check: &Table, code: &str) -> Option<(Vec<usize>, String, String)> {
    let in_texts = |position: usize| texts.position(&check.fields[position].name).ok();
    let key = match &check.key()[..] {
        [_] => vec![texts.position(code).ok()?],
        key => key.iter().copied().map(in_texts).collect::<Option<_>>()?,
    };
    let rest =
        Vec::from_iter(texts.key().into_iter().filter(|at| !key.contains(at)).map(|at| &texts.fields[at]));
    let [language] = rest[..] else { return None };
    let is_text =
        |it: &&_| matches!(*it, &Field { key: false, sap_type: SapType::Char | SapType::ShortString, .. });
    let mut candidates = texts.fields.iter().map(AsRef::as_ref).filter(is_text);
    let text =
        candidates.clone().find(|field| field.length >= SHORTEST_TEXT).or_else(|| candidates.next())?;
    (language.datatype == "LANG").then(|| (key, language.name.clone(), text.name.clone()))
}

/// The texts of a domain's fixed values, from DD07T.
pub struct FixedValues {
    domain: String,
    /// DD07T writes a number with or without its leading zeros.
    is_numeric: bool,
    texts: HashMap<String, String>,
}

impl FixedValues {
    /// `None` if the domain has none.
    fn read(tables: &Tables<'_>, field: &Field) -> Result<Option<Self>> {
        if field.domain.is_empty() {
            return Ok(None);
        }
        let Tables { client, cancel, .. } = *tables;
        let (columns, wanted) =
            (["DDLANGUAGE", "DOMVALUE_L", "DDTEXT"], [("DOMNAME", &*field.domain), ("AS4LOCAL", "A")]);
        let rows = lookup::rows(client, "DD07T", &columns, &wanted, cancel)?;
        let is_numeric = field.sap_type == SapType::Numc || field.sap_type.is_fixed_point();
        let mut values = Self { domain: field.domain.clone(), is_numeric, texts: HashMap::new() };
        for language in [ENGLISH, &client.system(cancel)?.language] {
            for row in rows.iter().filter(|row| row[0] == language && !row[2].is_empty()) {
                values.texts.insert(values.normal(&row[1]).to_owned(), row[2].clone());
            }
        }
        Ok((!rows.is_empty()).then_some(values))
    }

    fn normal<'a>(&self, code: &'a str) -> &'a str {
        if self.is_numeric { code.trim_start_matches('0') } else { code }
    }
}

impl KeyedRows for FixedValues {
    fn read(&self, keys: &[Key], _: &CancelToken) -> Result<Found> {
        let text = |key: &Key| Vec::from_iter(self.texts.get(self.normal(&key[0])).cloned());
        Ok(Found { rows: keys.iter().map(text).collect(), ..Found::default() })
    }

    fn origin(&self, _: usize) -> String {
        format!("the fixed values of domain {}", self.domain)
    }
}
