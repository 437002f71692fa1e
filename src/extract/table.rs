//! One run of one table: find it, plan what is left, copy that, and publish.

use std::sync::Arc;

use arrow_schema::Schema;
use chrono::Utc;

use super::copy::Copier;
use super::failed;
use super::job::Site;
use super::ledger::{Entry, Ledger};
use super::report::Report;
use super::request::Wish;
use super::state::{RunState, System};
use super::store::Store;
use super::watermark::Stamp;
use crate::dictionary::Table;
use crate::error::{Error, Result};
use crate::scan::{Options, Scan, Seat};

pub struct Task<'a> {
    site: &'a Site,
    index: usize,
    wish: Wish,
    pub entry: Entry,
    pub last_rows: Option<usize>,
}

impl<'a> Task<'a> {
    /// Asks only the store. `None` if the run is finished.
    pub fn find(site: &'a Site, index: usize, store: &Arc<Store>, wish: Wish) -> Result<Option<Self>> {
        let ledger = Ledger::new(store, &wish.options.table)?;
        let unfinished = ledger.unfinished()?;
        let run = match &wish.run {
            Some(run) => run.clone(),
            None => {
                newest(&unfinished)?.unwrap_or_else(|| Utc::now().format("%Y%m%dT%H%M%S%.6fZ").to_string())
            }
        };
        let last_rows = ledger.latest()?.map(|latest| latest.rows);
        let task = Self { site, index, wish, entry: ledger.entry(&run)?, last_rows };
        if task.is_finished()? {
            return Ok(None);
        }
        for other in unfinished.iter().filter(|other| other.run != run) {
            site.warn(format!(
                "The {other} is unfinished, and this is run {run:?}. Resume it with run={:?}, or {}.",
                other.run,
                other.how_to_give_up()
            ));
        }
        task.entry.unfinished()?.inspect(|state| task.report(state, false));
        Ok(Some(task))
    }

    pub fn run(self, table: Table, system: &System, seat: Seat) -> Result<()> {
        let Self { site, entry, .. } = &self;
        let stamp = self.wish.watermark.as_ref().map(|mark| Stamp::new(&table, &mark.columns)).transpose()?;
        // Nothing is begun after a stop.
        drop(seat.turn(&site.stop)?);
        let lease = entry.lease(&site.stop)?;
        if self.is_finished()? {
            return Ok(());
        }
        // An attempt that stored nothing, as with a mistaken filter, does not bind the next.
        let check = |state: &RunState| {
            self.check(state, Some(&system.id))?;
            self.check_start(state, stamp.as_ref())
        };
        let found = entry.unfinished()?.filter(|state| !state.files.is_empty() || check(state).is_ok());
        let is_resumed = found.is_some();
        let mut state = match found {
            Some(state) => {
                check(&state)?;
                entry.check_files(&state, false)?;
                state
            }
            None => self.begin(system, stamp.as_ref())?,
        };
        if !state.complete {
            let mut scan = self.prepare(table, &mut state, stamp.as_ref(), seat)?;
            if is_resumed {
                self.resume(&mut scan, &mut state);
            }
            entry.save(&state, &lease)?;
            self.report(&state, false);
            let copier = Copier { site, index: self.index, entry, lease: &lease, stamp: stamp.as_ref() };
            copier.copy(scan, &mut state)?;
        }
        entry.publish(&state)?;
        self.report(&state, true);
        Ok(())
    }

    fn is_finished(&self) -> Result<bool> {
        let Some(state) = self.entry.finished()? else { return Ok(false) };
        self.check(&state, None)?;
        self.entry.check_files(&state, true)?;
        self.entry.tidy()?;
        self.report(&state, true);
        Ok(true)
    }

    fn report(&self, state: &RunState, finished: bool) {
        self.site.tell(self.index, |status| status.report = Report::new(&self.entry, state, finished));
    }

    /// Refuses to mix the rows of two different reads.
    fn check(&self, state: &RunState, system_id: Option<&str>) -> Result<()> {
        let System { id, name } = &state.system;
        let is_same_system =
            *name == self.site.client.config.system_name() && system_id.is_none_or(|own| own == id);
        let difference = match state.selection.difference(&self.wish.selection) {
            // Some file systems do not tell upper case from lower.
            _ if state.run != self.entry.run => format!("as {:?}", state.run),
            _ if !is_same_system => format!("on another system, {id} at {name}"),
            Some(keyword) => format!("with another value for {keyword}"),
            None => return Ok(()),
        };
        Err(self.started_otherwise(&difference))
    }

    /// A run keeps its start, so rows before that would be passed over for good. A later one, as from a `since`
    /// that is reckoned from now, only makes rows repeat.
    fn check_start(&self, state: &RunState, stamp: Option<&Stamp>) -> Result<()> {
        let (Some(watermark), Some(stamp), Some(window)) = (&self.wish.watermark, stamp, &state.window)
        else {
            return Ok(());
        };
        let wanted = watermark.window(stamp, window.previous, state.started)?.from;
        match window.from {
            Some(from) if wanted < window.from => Err(self.started_otherwise(&format!(
                "with the rows from {}, and since or overlap now asks for earlier ones",
                stamp.text(from)
            ))),
            _ => Ok(()),
        }
    }

    fn started_otherwise(&self, how: &str) -> Error {
        failed(format!("The {} was started {how}. Call it as before, or name another run.", self.entry))
    }

    fn begin(&self, system: &System, stamp: Option<&Stamp>) -> Result<RunState> {
        self.entry.check_vacant()?;
        let table = &self.entry.ledger.table;
        let mut state = RunState::new(table, &self.entry.run, system.clone(), self.wish.selection.clone());
        if let (Some(watermark), Some(stamp)) = (&self.wish.watermark, stamp) {
            let latest = self.entry.ledger.latest()?.unwrap_or_default();
            let previous = latest.mark(&state.scope());
            if previous.is_none() && !latest.marks.is_empty() {
                self.site.warn(format!(
                    "The watermark of {table} belongs to another filter, system or column, so this run does not go on from it."
                ));
            }
            state.window = Some(watermark.window(stamp, previous, state.started)?);
        }
        Ok(state)
    }

    fn prepare(&self, table: Table, state: &mut RunState, stamp: Option<&Stamp>, seat: Seat) -> Result<Scan> {
        let (site, own) = (self.site, &self.wish.options);
        let seat = Arc::new(seat);
        let mut options = state.selection.apply(Options {
            partitions: own.partitions.or(Some(site.partitions)),
            fetch_size: Some(own.fetch_size.map_or(site.fetch_size, |size| size.min(site.fetch_size))),
            seat: Some(seat.clone()),
            ..own.clone()
        })?;
        let wanted = options.columns.as_ref().map_or(table.fields.len(), Vec::len);
        if let (Some(stamp), Some(window)) = (stamp, &state.window) {
            options.filter = stamp.narrow(options.filter, window.from);
            for columns in options.columns.iter_mut().filter(|columns| !columns.is_empty()) {
                let lacking: Vec<_> =
                    stamp.columns.iter().filter(|name| !columns.contains(name)).cloned().collect();
                columns.extend(lacking);
            }
        }
        let _turn = seat.turn(&site.stop)?;
        let scan = Scan::plan(&site.client, table, options, &site.stop)?;
        let schema = spell(&scan.schema, wanted);
        if !state.files.is_empty() && schema != state.schema {
            return Err(failed(format!(
                "The columns of {} have changed in SAP since run {:?} began. Name another run, or {}.",
                state.table,
                state.run,
                self.entry.how_to_give_up()
            )));
        }
        let is_stored = |name: &str| scan.schema.index_of(name).is_ok_and(|index| index < wanted);
        let key = scan.table.fields.iter().filter(|field| field.key).enumerate();
        let key =
            key.filter(|(index, field)| *index > 0 || !scan.table.has_client() || is_stored(&field.name));
        state.key = key.map(|(_, field)| field.name.clone()).collect();
        state.schema = schema;
        state.invalid_as_null |= own.invalid_as_null;
        Ok(scan)
    }

    /// Narrows the scan to what is left. Where the checkpoint cannot say that, the run starts again.
    fn resume(&self, scan: &mut Scan, state: &mut RunState) {
        let why = match &state.checkpoint {
            Some(checkpoint)
                if (&checkpoint.bounds, &checkpoint.parts) == (&scan.bounds(), &scan.parts()) =>
            {
                let rest = state.selection.max_rows.map(|most| most.saturating_sub(state.rows()));
                return scan.resume(checkpoint.unread.clone(), rest);
            }
            Some(_) => "its key ranges do not fit the way in which the table is read now",
            None if scan.is_by_key() => return,
            None => "it is read by offsets, not by key",
        };
        self.site.warn(format!("The {} starts again from its first row: {why}.", self.entry));
        (state.checkpoint, state.files) = (None, Vec::new());
        state.window.iter_mut().for_each(|window| window.largest = None);
    }
}

fn newest(entries: &[Entry]) -> Result<Option<String>> {
    let states =
        entries.iter().filter_map(|entry| entry.unfinished().transpose()).collect::<Result<Vec<_>>>()?;
    Ok(states.into_iter().max_by_key(|state| state.started).map(|state| state.run))
}

/// The first columns in SAP's terms, which no release of Arrow can change.
fn spell(schema: &Schema, columns: usize) -> Vec<String> {
    let spell = |field: &Arc<arrow_schema::Field>| {
        let fact = |name| field.metadata().get(name).map_or("", String::as_str);
        format!("{} {}({},{})", field.name(), fact("sap.type"), fact("sap.length"), fact("sap.decimals"))
    };
    schema.fields().iter().take(columns).map(spell).collect()
}
