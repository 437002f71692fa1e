//! What the probe for an assumption works with, and how it can end. A probe gets a table only if reading that
//! cannot leave a short dump.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use crate::check::Report;
use crate::client::{Client, diagnose};
use crate::dictionary::{ReadCall, RowOutput};
use crate::error::{Error, Kind};
use crate::filter::Filter;
use crate::runtime::CancelToken;
use crate::scan::{AsText, Options, Scan, read_texts};
use crate::schema::{Generation, ReadFunction, SapType, Table};
use crate::transport::{Failure, advice};

pub type Rows = Vec<Vec<String>>;
pub type ProbeResult<T = ()> = Result<T, Unconfirmed>;

/// Why a probe has not confirmed its assumption. The texts are constants, so they cannot leak a host name or a
/// value.
#[derive(Debug, Clone)]
pub enum Unconfirmed {
    Broken(&'static str),
    Untested(&'static str),
    /// A table or function that the user has no right to, and what to ask for.
    Denied {
        name: String,
        authorization: String,
    },
    Error(Error),
}

impl Unconfirmed {
    pub fn function_denied(name: &str) -> Self {
        Self::Denied { name: name.to_owned(), authorization: advice::function_authorization(name) }
    }

    fn table_denied(name: &str) -> Self {
        Self::Denied { name: name.to_owned(), authorization: advice::table_authorization(name) }
    }
}

impl From<Error> for Unconfirmed {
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

pub fn require(holds: bool, otherwise: &'static str) -> ProbeResult {
    if holds { Ok(()) } else { Err(Unconfirmed::Broken(otherwise)) }
}

pub fn only_if(applies: bool, otherwise: &'static str) -> ProbeResult {
    if applies { Ok(()) } else { Err(Unconfirmed::Untested(otherwise)) }
}

/// Whether two results have the same rows, in any order.
pub fn same(mut left: Rows, mut right: Rows) -> bool {
    left.sort();
    right.sort();
    left == right
}

pub struct ProbeContext<'a> {
    pub client: &'a Arc<Client>,
    pub cancel: &'a CancelToken,
    access: &'a Report,
    tables: RefCell<HashMap<&'static str, ProbeResult<Rc<ProbedTable<'a>>>>>,
    /// The rows of DD02L that several probes compare theirs with.
    pub sample: OnceCell<ProbeResult<Rows>>,
}

/// A table that may be read.
pub struct ProbedTable<'a> {
    pub table: Table,
    pub function: ReadFunction,
    client: &'a Arc<Client>,
    cancel: &'a CancelToken,
}

impl<'a> ProbeContext<'a> {
    pub fn new(client: &'a Arc<Client>, access: &'a Report, cancel: &'a CancelToken) -> Self {
        Self { client, cancel, access, tables: RefCell::default(), sample: OnceCell::new() }
    }

    /// A function may be called once the check has seen it work.
    pub fn needs(&self, function: &str) -> ProbeResult {
        match self.access.lacking_for(function) {
            _ if self.access.may_call(function) => Ok(()),
            Some(authorization) => Err(Unconfirmed::Denied { name: function.to_owned(), authorization }),
            None => Err(Unconfirmed::function_denied(function)),
        }
    }

    pub fn table(&self, name: &'static str) -> ProbeResult<Rc<ProbedTable<'a>>> {
        self.tables.borrow_mut().entry(name).or_insert_with(|| self.open(name).map(Rc::new)).clone()
    }

    fn open(&self, name: &str) -> ProbeResult<ProbedTable<'a>> {
        let Self { client, cancel, .. } = *self;
        if self.access.is_denied(name) {
            return Err(Unconfirmed::table_denied(name));
        }
        let table = client.describe(name, cancel)?;
        let function = client.function_for(&table, cancel)?;
        let dumps = |sap_type: SapType| sap_type.is_string() || sap_type == SapType::Float;
        only_if(
            function.generation != Generation::Classic
                || !table.fields.iter().any(|field| dumps(field.sap_type)),
            "a classic function can dump on the table that this takes",
        )?;
        let probed = ProbedTable { table, function, client, cancel };
        if !self.access.may_read(name) {
            let first = &probed.table.fields[0].name;
            probed.call(&ReadCall { route: RowOutput::Nothing, ..probed.select(&[first])? })?;
        }
        Ok(probed)
    }
}

impl ProbedTable<'_> {
    /// For a clause that no system has been seen to accept. A modern function declines with an exception.
    pub fn only_if_it_declines_harmlessly(&self) -> ProbeResult {
        only_if(
            self.function.generation != Generation::Classic,
            "a classic function dumps on a clause that it declines",
        )
    }

    /// A selection of columns that the table has been seen to have.
    pub fn select<'s>(&'s self, columns: &[&'s str]) -> ProbeResult<ReadCall<'s>> {
        columns.iter().try_for_each(|column| self.table.position(column).map(drop))?;
        Ok(ReadCall::new(&self.table.name, columns.to_vec()))
    }

    /// One call, and SAP's text.
    pub fn call(&self, read_call: &ReadCall<'_>) -> ProbeResult<Rows> {
        let rows = read_call.texts(&self.function, &|call| self.client.call(call, self.cancel));
        rows.map_err(|failure| self.unconfirmed(failure))
    }

    pub fn unconfirmed(&self, failure: Failure) -> Unconfirmed {
        diagnose::error(failure, &self.table, &self.function, false).into()
    }

    /// A read as a user's would go, with erpl's own filters and decoders.
    pub fn read(
        &self,
        columns: &[&str],
        filter: Option<Filter>,
        max_rows: usize,
        route: ReadRoute,
    ) -> ProbeResult<Rows> {
        let as_text = if route == ReadRoute::TextOfEtData { AsText::All } else { AsText::None };
        let forces_et_data = route != ReadRoute::Planned;
        only_if(self.function.et_data || !forces_et_data, "the read function has no ET_DATA")?;
        let options = Options {
            as_text,
            filter,
            max_rows: Some(max_rows),
            forces_et_data,
            ..Options::internal(&self.table.name, columns)
        };
        let scan = Scan::prepare(self.client, self.table.clone(), &options, self.cancel)?;
        Ok(read_texts(&scan.start()?, self.cancel)?)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReadRoute {
    Planned,
    EtData,
    TextOfEtData,
}
