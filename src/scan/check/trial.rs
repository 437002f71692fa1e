//! What a probe works with, and how it can end. It gets a table only if reading that cannot leave a short dump.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use super::Check;
use crate::dictionary::{Generation, ReadFunction, Route, SapType, Selection, Table};
use crate::error::{Error, Kind};
use crate::filter::Filter;
use crate::scan::options::AsText;
use crate::scan::{Client, Options, Scan, diagnose, lookup};
use crate::transport::{Failure, Stop, advice};

pub type Rows = Vec<Vec<String>>;
pub type Verdict<T = ()> = Result<T, Doubt>;

/// Why a probe has not confirmed its assumption. The texts are constants, so they hold nothing of the system's.
#[derive(Debug, Clone)]
pub enum Doubt {
    Broken(&'static str),
    Untested(&'static str),
    /// A table or function that the user has no right to, and what to ask for.
    Denied {
        name: String,
        authorization: String,
    },
    Error(Error),
}

impl Doubt {
    pub fn function_denied(name: &str) -> Self {
        Self::Denied { name: name.to_owned(), authorization: advice::function_authorization(name) }
    }

    fn table_denied(name: &str) -> Self {
        Self::Denied { name: name.to_owned(), authorization: advice::table_authorization(name) }
    }
}

impl From<Error> for Doubt {
    fn from(error: Error) -> Self {
        match (error.kind, error.details.sap_key.as_deref(), &error.details.table) {
            (_, Some("NOT_AUTHORIZED"), Some(table)) => Self::table_denied(table),
            (Kind::TableNotFound, ..) | (Kind::ColumnNotFound, None, _) => {
                Self::Untested("a standard table is missing here, or has other columns")
            }
            (Kind::Filter, None, _) => {
                Self::Untested("the sample has a value that cannot stand in a WHERE clause")
            }
            _ => Self::Error(error),
        }
    }
}

pub fn require(holds: bool, otherwise: &'static str) -> Verdict {
    if holds { Ok(()) } else { Err(Doubt::Broken(otherwise)) }
}

pub fn only_if(applies: bool, otherwise: &'static str) -> Verdict {
    if applies { Ok(()) } else { Err(Doubt::Untested(otherwise)) }
}

/// Whether two results have the same rows, in any order.
pub fn same(mut left: Rows, mut right: Rows) -> bool {
    left.sort();
    right.sort();
    left == right
}

pub struct Trial<'a> {
    pub client: &'a Arc<Client>,
    pub stop: &'a Stop,
    check: &'a Check<'a>,
    subjects: RefCell<HashMap<&'static str, Verdict<Rc<Subject<'a>>>>>,
    /// The rows of DD02L that several probes compare theirs with.
    pub sample: OnceCell<Verdict<Rows>>,
}

/// A table that may be read.
pub struct Subject<'a> {
    pub table: Table,
    pub function: ReadFunction,
    client: &'a Arc<Client>,
    stop: &'a Stop,
}

impl<'a> Trial<'a> {
    pub fn new(check: &'a Check<'a>) -> Self {
        let Check { client, stop, .. } = *check;
        Self { client, stop, check, subjects: RefCell::default(), sample: OnceCell::new() }
    }

    /// A function may be called once the check has seen it work.
    pub fn needs(&self, function: &str) -> Verdict {
        if self.check.works(function) { Ok(()) } else { Err(Doubt::function_denied(function)) }
    }

    pub fn subject(&self, name: &'static str) -> Verdict<Rc<Subject<'a>>> {
        self.subjects.borrow_mut().entry(name).or_insert_with(|| self.open(name).map(Rc::new)).clone()
    }

    fn open(&self, name: &str) -> Verdict<Subject<'a>> {
        let Self { client, stop, .. } = *self;
        let advice = Some(advice::table_authorization(name));
        if self.check.findings.iter().any(|finding| finding.authorization == advice) {
            return Err(Doubt::table_denied(name));
        }
        let table = client.describe(name, stop)?;
        let function = client.function_for(&table, stop)?;
        let dumps = |sap_type: SapType| sap_type.is_string() || sap_type == SapType::Float;
        only_if(
            function.generation != Generation::Classic
                || !table.fields.iter().any(|field| dumps(field.sap_type)),
            "a classic function can dump on the table that this takes",
        )?;
        let subject = Subject { table, function, client, stop };
        if !self.check.works(&format!("table {name}")) {
            let first = &subject.table.fields[0].name;
            subject.call(&Selection { route: Route::Nothing, ..subject.select(&[first])? })?;
        }
        Ok(subject)
    }
}

impl Subject<'_> {
    /// For a clause that no system has been seen to accept. A modern function declines with an exception.
    pub fn only_if_it_declines_harmlessly(&self) -> Verdict {
        only_if(
            self.function.generation != Generation::Classic,
            "a classic function dumps on a clause that it declines",
        )
    }

    /// A selection of columns that the table has been seen to have.
    pub fn select<'s>(&'s self, columns: &[&'s str]) -> Verdict<Selection<'s>> {
        columns.iter().try_for_each(|column| self.table.position(column).map(drop))?;
        Ok(Selection::new(&self.table.name, columns.to_vec()))
    }

    /// One call, and SAP's text.
    pub fn call(&self, selection: &Selection<'_>) -> Verdict<Rows> {
        let rows = selection.texts(&self.function, &|call| self.client.call(call, self.stop));
        rows.map_err(|failure| self.doubt(failure))
    }

    pub fn doubt(&self, failure: Failure) -> Doubt {
        diagnose::error(failure, &self.table, &self.function, false).into()
    }

    /// A read as a user's would go, with erpl's own filters and decoders.
    pub fn read(&self, columns: &[&str], filter: Option<Filter>, max_rows: usize, way: Way) -> Verdict<Rows> {
        let as_text = if way == Way::TextOfEtData { AsText::All } else { AsText::None };
        let options =
            Options { as_text, ..lookup::options(&self.table.name, columns, filter, Some(max_rows)) };
        let mut scan = Scan::plan(self.client, self.table.clone(), options, self.stop)?;
        if way != Way::Planned {
            only_if(self.function.et_data, "the read function has no ET_DATA")?;
            scan.layout.groups.iter_mut().for_each(|group| group.et_data = true);
        }
        Ok(lookup::texts(scan, self.stop)?)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Way {
    Planned,
    EtData,
    TextOfEtData,
}
