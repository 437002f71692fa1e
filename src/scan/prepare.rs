//! From a user's keywords to a read that is ready to run. Whatever can be refused is refused here.

use std::sync::Arc;

use arrow_schema::SchemaRef;

use super::clauses::clauses;
use super::currency::Currencies;
use super::outputs::{Output, outputs};
use super::paging::{chooses_offsets, cut_columns, set_null_keys_apart};
use super::settings::settings;
use super::{Client, Options, diagnose, lookup};
use crate::dictionary::{Generation, ReadFunction, SapType, Table};
use crate::error::{Error, Kind, Result};
use crate::filter::{Clauses, Condition};
use crate::plan::{KeyRanges, Layout, Offsets, Paging, Piece, Settings, Terrain};
use crate::transport::Stop;

pub struct Scan {
    pub client: Arc<Client>,
    pub options: Options,
    pub table: Table,
    pub schema: SchemaRef,
    pub(super) function: ReadFunction,
    pub(super) outputs: Vec<Output>,
    pub(super) layout: Layout,
    pub(super) parts: Vec<Condition>,
    pub(super) terrain: Terrain,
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
        let (outputs, schema) = outputs(&table, &options)?;
        let function = client.function_for(&table, stop)?;
        refuse_certain_dump(&table, &function)?;
        let table = client.vouch_for(table, stop)?;
        let (Clauses { parts, .. }, currencies) =
            clauses(client, &table, &function, &options, &outputs, stop)?;

        let layout = Layout::new(
            &table,
            &function,
            &outputs.iter().map(|output| output.position).collect::<Vec<_>>(),
        )?;
        let columns =
            cut_columns(&table, &function, &layout, lookup::indexed_key_columns(client, &table, stop)?);
        let sorted = function.sorts && table.guarantee.is_sortable;
        let by_offsets = chooses_offsets(options.paging, &table, &columns, sorted)?;
        let settings = settings(client, &options, &table, &function, &layout)?;
        let mut terrain = Terrain {
            columns,
            sorted,
            refuses_skips: function.sorts && !sorted,
            filtered: parts.iter().any(|part| !part.is_true()),
            leftmost: settings.partitions == 1 || options.max_rows.is_some(),
            uncut: Vec::new(),
        };
        let parts = if table.guarantee.may_be_null() && !by_offsets {
            set_null_keys_apart(parts, &mut terrain)
        } else {
            parts
        };
        if options.pieces.iter().flatten().any(|piece| piece.part >= parts.len()) {
            return Err(Error::config(format!(
                "This share of {} was planned for another filter. Plan the read again.",
                table.name
            )));
        }

        let has_decfloat = outputs.iter().any(|output| output.column.field.sap_type == SapType::DecFloat);
        let decimal_mark = if has_decfloat && function.et_data {
            lookup::decimal_mark(client, &client.system(stop)?.user, stop)?
        } else {
            None
        };
        let client = client.clone();
        Ok(Self {
            client,
            options,
            table,
            schema,
            function,
            outputs,
            layout,
            parts,
            terrain,
            by_offsets,
            settings,
            decimal_mark,
            currencies,
        })
    }

    /// What this scan covers.
    pub fn pieces(&self) -> Vec<Piece> {
        let whole = || (0..self.parts.len()).map(|part| Piece { part, ..Piece::default() }).collect();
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
