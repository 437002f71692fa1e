//! A read that has been planned: how to start it, split it and resume it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use arrow_schema::SchemaRef;
use ring::digest;

use super::route::RoutePlan;
use crate::client::EarlierRun;
use crate::error::Result;
use crate::filter::Condition;
use crate::plan::{KeyRanges, KeyTraits, Offsets, PageBounds, Piece, PieceBounds, Probes, Query, Splitter};
use crate::runtime::CancelToken;
use crate::scan::run::{Run, RunPlan};

/// How the reading of a piece begins.
pub enum FirstCall {
    /// With whatever call the planner sees fit, such as a scout.
    Any,
    /// With a read, because the piece is likely to fit one page. These are the rows that each piece had before.
    Read(Vec<usize>),
}

/// A read that has been checked and planned, and has not read a row.
///
/// Preparing one takes a few small calls. It then holds no session and no thread. Its plan rests on the table's
/// description at that moment, so a later read should prepare a new scan.
pub struct Scan {
    pub(super) plan: RunPlan,
    pub(super) route: RoutePlan,
    /// The system, client and user. Keys that one logon has read are never sent under another.
    pub(super) logon: String,
    /// The rows to read: one piece for each part of the filter, or what a split or a checkpoint has left.
    pub(super) pieces: Vec<Piece>,
}

impl Scan {
    pub fn schema(&self) -> &SchemaRef {
        &self.plan.assembler.schema
    }

    /// Starts a run, which follows the last run of the same read on this connection.
    pub fn start(&self) -> Result<Run> {
        self.start_after(None)
    }

    /// As [`Self::start`], but follows `stored` if there is such a run.
    pub fn start_after(&self, stored: Option<Arc<EarlierRun>>) -> Result<Run> {
        let (pieces, key) = (self.pieces.clone(), &self.plan.fetch.key);
        if self.plan.by_offsets {
            return Run::start(self.plan.clone(), Box::new(Offsets::new(pieces, key.columns.clone())));
        }
        if self.plan.schedule.max_rows.is_some() && !key.sorted {
            // Such a run ends with any ranges unread, so its counts would mislead the next.
            return Run::start(self.plan.clone(), Box::new(KeyRanges::new(pieces, key.clone())));
        }
        let read_id = self.read_id();
        let earlier = stored.or_else(|| self.plan.client.earlier_runs.lock().get(&read_id));
        let mut ranges = KeyRanges::new(pieces, key.clone()).recording();
        if let Some(earlier) = &earlier {
            ranges = ranges.following(&earlier.bounds);
        }
        let earlier_rows = earlier.map(|earlier| earlier.rows);
        Run::start(RunPlan { read_id: Some(read_id), earlier_rows, ..self.plan.clone() }, Box::new(ranges))
    }

    /// A hash of what decides where the pages of a run lie: the logon, the table, its bound columns, the filter,
    /// the pieces and `max_rows`. It is stored, so it must not depend on the compiler's release.
    pub fn read_id(&self) -> String {
        let (fetch, mut hash) = (&self.plan.fetch, digest::Context::new(&digest::SHA256));
        let mut add = |text: &str| [text.as_bytes(), b"\0"].into_iter().for_each(|bytes| hash.update(bytes));
        add(&self.logon);
        add(&fetch.table.name);
        for field in &fetch.key.columns.fields {
            add(&format!("{} {}({},{})", field.name, field.datatype, field.length, field.decimals));
        }
        fetch.parts.iter().for_each(|part| add(&part.to_string()));
        for Piece { part, range } in &self.pieces {
            add(&part.to_string());
            [&range.low, &range.high]
                .into_iter()
                .for_each(|end| add(&end.iter().flat_map(|it| it.values.clone()).collect::<String>()));
        }
        add(&self.plan.schedule.max_rows.map(|rows| rows.to_string()).unwrap_or_default());
        hash.finish().as_ref()[..8].iter().map(|byte| format!("{byte:02x}")).collect()
    }

    /// Reads `pieces` by key, in pages of at most `page_rows`, and tells where each page lies.
    pub fn start_placed(
        &self,
        pieces: Vec<Piece>,
        first: FirstCall,
        page_rows: Option<usize>,
    ) -> Result<Run> {
        // The consumer may hold much memory for each piece that is half read, so one is finished before the next.
        let in_key_order = self.key().in_key_order || pieces.len() > 1;
        let ranges = KeyRanges::new(pieces, KeyTraits { in_key_order, ..self.key().clone() });
        let mut plan = RunPlan { places_pages: true, ..self.plan.clone() };
        plan.schedule.sizing.limit_to(page_rows.unwrap_or(usize::MAX));
        let FirstCall::Read(rows) = first else { return Run::start(plan, Box::new(ranges)) };
        let piece = |(origin, rows)| PieceBounds { origin, rows, keys: Vec::new() };
        let ranges =
            ranges.following(&PageBounds { pieces: rows.into_iter().enumerate().map(piece).collect() });
        // Every call brings a page here. If the consumer is the slower side, more pages would only fill the memory.
        Run::start(RunPlan { most_waiting_pages: 2, ..plan }, Box::new(ranges.reading_first()))
    }

    /// Whether [`Self::key_names`] identify a row. The bound columns may be fewer.
    pub fn has_unique_key(&self) -> bool {
        self.plan.fetch.layout.unique
    }

    /// Asks each query for the key columns alone. [`Run::reply_rows`] has the result.
    pub fn start_probes(&self, queries: Vec<Query>) -> Result<Run> {
        Run::start(self.plan.clone(), Box::new(Probes::new(queries)))
    }

    pub fn pieces(&self) -> &[Piece] {
        &self.pieces
    }

    pub fn key(&self) -> &KeyTraits {
        &self.plan.fetch.key
    }

    /// The columns of a [`crate::scan::Placement`]'s keys. They start with the bound columns.
    pub fn key_names(&self) -> &[String] {
        &self.plan.assembler.key_names
    }

    /// Whether SAP returns rows that erpl then filters out.
    pub fn has_local_filter(&self) -> bool {
        self.plan.assembler.drops_rows()
    }

    /// The most rows that SAP may have to hold for one call.
    pub fn largest_page(&self) -> usize {
        self.plan.schedule.sizing.largest_page()
    }

    /// At most `shares` disjoint lists of pieces, with about as many rows each. SAP walks the table's key once.
    pub fn split(&self, shares: usize, cancel: &CancelToken) -> Result<Vec<Vec<Piece>>> {
        if shares == 1 || self.pieces.is_empty() {
            return Ok(vec![self.pieces.clone()]);
        }
        let mut key = self.plan.fetch.key.clone();
        if self.plan.by_offsets && self.plan.fetch.table.guarantee.may_be_null() {
            // With offsets, rows with a NULL key have no part of their own, and would fall between the shares.
            key.columns.fields.clear();
        }
        let run = Run::start(self.plan.clone(), Box::new(Splitter::new(self.pieces.clone(), key, shares)))?;
        run.drain(cancel, |_| Ok(()))?;
        Ok(run.shares())
    }

    /// A hash of the key columns, the WHERE clauses and the result's columns. A [`Piece`] means the same rows in two
    /// scans if their fingerprints are equal.
    pub fn fingerprint(&self) -> String {
        let (mut hasher, fetch) = (DefaultHasher::new(), &self.plan.fetch);
        let key = &fetch.key.columns.fields;
        for field in key.iter().chain(fetch.outputs.iter().map(|output| &output.column.field)) {
            (&field.name, &field.datatype, field.length, field.decimals).hash(&mut hasher);
        }
        (key.len(), self.parts()).hash(&mut hasher);
        format!("{:016x}", hasher.finish())
    }

    /// The WHERE clause for each [`Piece::part`].
    pub fn parts(&self) -> Vec<String> {
        self.plan.fetch.parts.iter().map(Condition::to_string).collect()
    }

    /// The columns that the bounds of a [`Piece`] refer to.
    pub fn bound_columns(&self) -> Vec<String> {
        self.plan.fetch.key.columns.fields.iter().map(|field| field.name.clone()).collect()
    }

    /// How many of the leading bound columns are in the result.
    pub fn returned_bound_columns(&self) -> usize {
        let fetch = &self.plan.fetch;
        let returned = &fetch.outputs[..self.schema().fields().len()];
        let bound = fetch.key.columns.fields.iter();
        bound.take_while(|field| returned.iter().any(|output| output.column.field == **field)).count()
    }

    /// Narrows this scan to what an earlier one, with the same parts and bound columns, has left unread.
    pub fn resume(&mut self, unread: Vec<Piece>, max_rows: Option<usize>) {
        (self.pieces, self.plan.schedule.max_rows) = (unread, max_rows);
    }

    /// Whether it pages by key, so that a run of it can be resumed.
    pub fn is_by_key(&self) -> bool {
        !self.plan.by_offsets
    }
}
