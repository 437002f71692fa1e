//! From a user's keywords to a read that is ready to run. Whatever can be refused is refused here.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use arrow_schema::SchemaRef;

use super::clauses::clauses;
use super::currency::Currencies;
use super::outputs::{Output, outputs};
use super::paging::{chooses_offsets, cut_columns, has_null_keys, set_null_keys_apart};
use super::settings::settings;
use super::{Client, Options, diagnose, join, lookup};
use crate::decode::{Column, Form};
use crate::dictionary::{ClientScope, Generation, ReadFunction, SapType, Table, Uniqueness};
use crate::error::{Error, Kind, Result};
use crate::filter::{Clauses, Condition, Residual};
use crate::plan::{ColumnGroup, Grouping, KeyRanges, Layout, Offsets, Paging, Piece, Settings, Terrain};
use crate::transport::Stop;

pub struct Scan {
    pub client: Arc<Client>,
    pub options: Options,
    pub table: Table,
    pub schema: SchemaRef,
    pub(super) function: ReadFunction,
    pub(super) outputs: Vec<Output>,
    pub(super) layout: Layout,
    /// The call that finds the wanted rows before their columns are read.
    pub(super) preselection: Option<ColumnGroup>,
    pub(super) parts: Vec<Condition>,
    /// The share of the filter that SAP is not given, and the outputs that it looks at.
    pub(super) residual: Option<Residual>,
    pub(super) tested: Vec<usize>,
    /// The key column that must show the logon client, because the filter says so and SAP may not see to it.
    pub(super) client_to_verify: Option<usize>,
    pub(super) logon_client: String,
    pub(super) terrain: Terrain,
    /// Whether the parts for NULL keys have to be read.
    may_have_null_keys: bool,
    pub(super) by_offsets: bool,
    pub(super) settings: Settings,
    pub(super) decimal_mark: Option<char>,
    pub(super) currencies: Currencies,
}

impl Scan {
    pub fn prepare(client: &Arc<Client>, options: Options, stop: &Stop) -> Result<Self> {
        Self::plan(client, super::describe(client, &options.table, stop)?, options, stop)
    }

    /// For a table that has been described.
    pub fn plan(client: &Arc<Client>, table: Table, options: Options, stop: &Stop) -> Result<Self> {
        let stop = &stop.once_begun();
        let (mut outputs, schema) = outputs(&table, &options)?;
        let (function, system) = (client.function_for(&table, stop)?, client.system(stop)?);
        let table = client.vouch_for(table, stop)?;
        refuse_certain_dump(&table, &function)?;
        let (Clauses { parts, residual, names_client }, currencies) =
            clauses(client, &table, &function, &options, &outputs, stop)?;

        let tested_columns = residual.as_ref().map_or(&[][..], Residual::columns);
        let tested = Vec::from_iter(outputs.len()..outputs.len() + tested_columns.len());
        outputs.extend(tested_columns.iter().map(|&position| Output {
            position,
            column: Column { field: table.fields[position].clone(), form: Form::Key },
            currency: None,
        }));
        let layout = Layout::new(&table, &function, &Vec::from_iter(outputs.iter().map(|it| it.position)))?;
        let preselection =
            residual.as_ref().and_then(|it| layout.preselection(&table, &function, it.columns()));
        let grouping = Grouping {
            groups: layout.groups.len() + usize::from(preselection.is_some()),
            preselects: preselection.is_some(),
            has_unwanted_rows: residual.is_some(),
        };
        let settings = settings(client, &options, &table, &function, &layout, grouping)?;

        let columns =
            cut_columns(&table, &function, &layout, lookup::indexed_key_columns(client, &table, stop)?);
        let sorted = function.sorts && table.guarantee.is_sortable;
        let by_offsets = chooses_offsets(options.paging, &table, &columns, sorted)?;
        let mut terrain = Terrain {
            columns,
            sorted,
            refuses_skips: function.sorts && !sorted,
            filtered: parts.iter().any(|part| !part.is_true()),
            leftmost: settings.partitions == 1 || options.max_rows.is_some(),
            uncut: Vec::new(),
        };
        let may_be_null = table.guarantee.may_be_null() && !by_offsets;
        let parts = if may_be_null { set_null_keys_apart(parts, &mut terrain) } else { parts };
        // A real table answers at once. A view might be computed whole for it.
        let is_worth_asking =
            table.guarantee.uniqueness == Uniqueness::Unconfirmed && terrain.uncut.len() > 1;
        let may_have_null_keys =
            !is_worth_asking || has_null_keys(client, &table, &function, &terrain.columns, stop)?;

        let has_decfloat = outputs.iter().any(|output| output.column.field.sap_type == SapType::DecFloat);
        let decimal_mark = if has_decfloat && function.et_data {
            lookup::decimal_mark(client, &system.user, stop)?
        } else {
            None
        };
        let must_verify_client = names_client && table.guarantee.clients == ClientScope::Unknown;
        let scan = Self {
            client: client.clone(),
            client_to_verify: layout
                .key
                .iter()
                .position(|&column| column == 0)
                .filter(|_| must_verify_client),
            logon_client: system.client,
            options,
            table,
            schema,
            function,
            outputs,
            layout,
            preselection,
            parts,
            residual,
            tested,
            terrain,
            may_have_null_keys,
            by_offsets,
            settings,
            decimal_mark,
            currencies,
        };
        if must_verify_client && scan.client_to_verify.is_none() {
            return Err(join::other_clients(&scan).on_table(&scan.table.name));
        }
        scan.refuse_foreign_share().map(|()| scan)
    }

    /// Stands for all that gives a [`Piece`] its meaning, and for the columns that come with it.
    pub fn fingerprint(&self) -> String {
        let mut hasher = DefaultHasher::new();
        let columns =
            self.terrain.columns.fields.iter().chain(self.outputs.iter().map(|it| &it.column.field));
        columns
            .for_each(|field| (&field.name, &field.datatype, field.length, field.decimals).hash(&mut hasher));
        (self.terrain.columns.fields.len(), self.parts()).hash(&mut hasher);
        format!("{:016x}", hasher.finish())
    }

    /// The shares of a split fit together only under the plan that cut them.
    fn refuse_foreign_share(&self) -> Result<()> {
        if self.options.share_of.as_ref().is_none_or(|plan| *plan == self.fingerprint()) {
            return Ok(());
        }
        let message = format!(
            "Table {} has changed since this scan was split, or what the user may know of it has. Split the scan again.",
            self.table.name
        );
        Err(Error::config(message).on_table(&self.table.name))
    }

    /// What this scan covers.
    pub fn pieces(&self) -> Vec<Piece> {
        let is_needed =
            |part: &usize| self.may_have_null_keys || self.terrain.uncut.binary_search(part).is_err();
        let whole = || {
            (0..self.parts.len()).filter(is_needed).map(|part| Piece { part, ..Piece::default() }).collect()
        };
        self.options.pieces.clone().unwrap_or_else(whole)
    }

    /// The WHERE clause for each [`Piece::part`].
    pub fn parts(&self) -> Vec<String> {
        self.parts.iter().map(Condition::to_string).collect()
    }

    /// The columns that the bounds of its pieces refer to.
    pub fn bounds(&self) -> Vec<String> {
        self.terrain.columns.fields.iter().map(|field| field.name.clone()).collect()
    }

    /// Narrows it to what a scan with the same parts and bounds has left.
    pub fn resume(&mut self, unread: Vec<Piece>, max_rows: Option<usize>) {
        (self.options.pieces, self.settings.max_rows) = (Some(unread), max_rows);
    }

    /// Whether it pages by key, so that it can be split and resumed.
    pub fn is_by_key(&self) -> bool {
        !self.by_offsets
    }

    pub(super) fn paging(&self) -> Box<dyn Paging> {
        if self.by_offsets {
            Box::new(Offsets::new(self.pieces(), self.terrain.columns.clone()))
        } else {
            Box::new(KeyRanges::new(self.pieces(), self.terrain.clone()))
        }
    }
}

/// Other functions of the same interface may not share the fault, so they get their one try.
fn refuse_certain_dump(table: &Table, function: &ReadFunction) -> Result<()> {
    match diagnose::classic_strings(table)
        .filter(|_| function.generation == Generation::Classic && function.name == "RFC_READ_TABLE")
    {
        Some((column, advice)) => {
            Err(Error::new(Kind::Server, format!("Cannot read table {}. {advice}", table.name))
                .on_table(&table.name)
                .on_column(&column))
        }
        None => Ok(()),
    }
}
