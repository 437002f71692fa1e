//! A table in SAP and the keywords for its copy, checked against each other before any row is read.

use std::sync::Arc;

use arrow_schema::FieldRef;

use super::data::Layout;
use super::folder::Folder;
use super::format::Shape;
use super::spec::TableSpec;
use crate::catalog::describe;
use crate::client::{Client, lookup};
use crate::error::{Error, Kind, Result, did_you_mean};
use crate::extract::format::digest;
use crate::extract::stamp::Stamp;
use crate::extract::with_sap_type;
use crate::filter::Filter;
use crate::runtime::CancelToken;
use crate::scan::{self, Options, Scan};
use crate::schema::{Table, Uniqueness};
use crate::store::Store;

pub struct Source {
    pub table: Table,
    pub spec: TableSpec,
    pub folder: Folder,
    pub layout: Layout,
    /// The columns that tell which row a row is: the key, or without one that can be trusted, all.
    pub identity: Vec<FieldRef>,
    /// Whether `identity` is the key.
    pub is_keyed: bool,
    pub stamps: Vec<Stamp>,
    /// CDHDR, if the table has the hint `change_documents`.
    pub change_headers: Option<Table>,
}

impl Source {
    pub fn new(
        client: &Arc<Client>,
        store: &Arc<Store>,
        spec: TableSpec,
        cancel: &CancelToken,
    ) -> Result<Self> {
        let table = client.with_key_guarantee(describe(client, &spec.options.table, cancel)?, cancel)?;
        let stamps = Stamp::all(&table, spec.keywords.watermark.as_deref().unwrap_or_default())?;
        let (function, key) = (client.function_for(&table, cancel)?, key_names(&table));
        let mut options = spec.options.clone();
        if let Some(columns) = options.columns.as_mut().filter(|columns| !columns.is_empty()) {
            let fields = table.key().into_iter().map(|position| &table.fields[position]);
            let exact =
                fields.filter(|field| function.data_is_exact(field) || function.et_data_is_exact(field));
            let missing: Vec<_> =
                exact.map(|field| field.name.clone()).filter(|name| !columns.contains(name)).collect();
            // The key of a view may be all its columns, and need not tell its rows apart.
            if table.guarantee.uniqueness != Uniqueness::Declared {
                columns.splice(..0, missing);
            }
        }
        let schema = scan::schema(&table, &options)?;
        let identity =
            key.iter().map(|name| Some(schema.fields().find(name)?.1.clone())).collect::<Option<Vec<_>>>();
        let identity =
            identity.filter(|it| !it.is_empty() && table.guarantee.uniqueness != Uniqueness::Declared);
        let class = spec.keywords.change_documents.as_deref();
        Ok(Self {
            change_headers: class.map(|class| change_headers(client, &table, class, cancel)).transpose()?,
            folder: Folder::new(store, &table.name)?,
            layout: Layout::new(schema.fields(), spec.keywords.marks_deletes),
            is_keyed: identity.is_some(),
            identity: identity.unwrap_or_else(|| schema.fields().to_vec()),
            table,
            spec,
            stamps,
        })
    }

    /// Reads the copy's columns and then any stamps that are not among them, from its rows that meet `narrowing`.
    pub fn options(&self, narrowing: Option<Filter>) -> Options {
        let mut columns: Vec<_> = self.layout.values().iter().map(|field| field.name().clone()).collect();
        for name in self.spec.keywords.watermark.iter().flatten() {
            columns.extend((!columns.contains(name)).then(|| name.clone()));
        }
        let filter = match (self.spec.options.filter.clone(), narrowing) {
            (Some(own), Some(narrowing)) => Some(Filter::All(vec![own, narrowing])),
            (own, narrowing) => own.or(narrowing),
        };
        Options { columns: Some(columns), filter, ..self.spec.options.clone() }
    }

    pub fn shape(&self, scan: &Scan) -> Shape {
        let parts: Vec<_> = scan.pieces().iter().map(|piece| piece.part).collect();
        Shape {
            arguments: self.spec.arguments.clone(),
            columns: self.layout.values().iter().map(with_sap_type).collect(),
            marks_deletes: self.layout.marks_deletes(),
            key: scan.key_names().to_vec(),
            ranges: digest(&(scan.bound_columns(), scan.key().sorted, scan.parts(), parts)),
        }
    }

    /// The table that this one follows, which must be among `sources`.
    pub fn parent<'a>(&self, sources: &'a [Self]) -> Result<Option<&'a Self>> {
        let (table, Some(name)) = (&self.table.name, &self.spec.keywords.follows) else { return Ok(None) };
        let Some(parent) = sources.iter().find(|source| source.table.name == *name) else {
            return Err(Error::extract(format!(
                "{table} follows {name}, which has failed. Mend that first."
            )));
        };
        let key = key_names(&parent.table);
        let missing: Vec<_> = key.iter().filter(|name| self.table.position(name).is_err()).cloned().collect();
        if key.is_empty() || !missing.is_empty() {
            let why = match missing.join(" and ") {
                _ if key.is_empty() => format!("{name} has no key"),
                missing => format!("it lacks {missing}, of the key of {name}"),
            };
            return Err(Error::config(format!(
                "{table} cannot follow {name}: {why}. Use another hint, or none."
            )));
        }
        Ok(Some(parent))
    }
}

/// The key columns, without the client.
pub fn key_names(table: &Table) -> Vec<String> {
    table.key().into_iter().map(|position| table.fields[position].name.clone()).collect()
}

/// Describes CDHDR, and checks that the user may read it and that `class` records changes of `table`.
fn change_headers(client: &Arc<Client>, table: &Table, class: &str, cancel: &CancelToken) -> Result<Table> {
    match lookup::rows(client, "TCDOB", &["OBJECT", "TABNAME"], &[], cancel) {
        Ok(rows) => check_class(&table.name, class, &rows)?,
        Err(error) if matches!(error.kind, Kind::Authorization | Kind::TableNotFound) => {
            client.log.info(format!("The class {class} is not checked, because TCDOB cannot be read."));
        }
        Err(error) => return Err(error),
    }
    // The first run needs no change document, and would otherwise hide a missing authorization until the second.
    lookup::rows(client, "CDHDR", &["OBJECTCLAS"], &[("OBJECTCLAS", class), ("OBJECTID", "?")], cancel)?;
    client.with_key_guarantee(client.describe("CDHDR", cancel)?, cancel)
}

/// `classes` are the rows of TCDOB. It may name a structure in place of its table, such as DMAKT for MAKT.
fn check_class(table: &str, class: &str, classes: &[Vec<String>]) -> Result<()> {
    let covers = |row: &&Vec<String>| row[1].contains(table);
    if classes.iter().filter(covers).any(|row| row[0] == class) {
        return Ok(());
    }
    let mut names: Vec<_> = classes.iter().map(|row| row[0].as_str()).collect();
    names.sort_unstable();
    names.dedup();
    let problem = match names.contains(&class) {
        true => format!("TCDOB does not list {table} under the class {class}."),
        false => format!("SAP has no class of change documents {class}.{}", did_you_mean(class, names)),
    };
    let fitting: Vec<_> = classes.iter().filter(|row| row[1] == table).map(|row| row[0].as_str()).collect();
    let way_out = match fitting.join(" or ") {
        _ if fitting.is_empty() => "Use another hint, or none".to_owned(),
        fitting => format!("Changes of {table} are recorded under {fitting}"),
    };
    Err(Error::config(format!("{problem} {way_out}.")))
}
