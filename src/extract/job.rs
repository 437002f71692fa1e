//! Many tables under one cap, on threads of their own. One table's failure ends only that table.

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::Duration;

use super::request::Wish;
use super::state::System;
use super::store::Store;
use super::table::Task;
use super::{Request, Status, order};
use crate::config::Partitions;
use crate::error::{Error, Kind, Result, guarded};
use crate::monitor::Monitor;
use crate::scan::{Client, Options, Quota, Seat, describe};
use crate::transport::Stop;

/// Each table in progress has a row group in memory, and workers of its own.
const MOST_TABLES_AT_ONCE: usize = 8;

/// Dropping it stops the work.
pub struct Job(Arc<Site>);

/// What the tables of a job share.
pub(super) struct Site {
    pub client: Arc<Client>,
    pub stop: Stop,
    pub first_checkpoint: Duration,
    pub partitions: Partitions,
    pub fetch_size: usize,
    quota: Arc<Quota>,
    lanes: usize,
    board: Monitor<Board>,
}

#[derive(Default)]
struct Board {
    tables: Vec<Status>,
    warnings: Vec<String>,
    end: Option<Result<()>>,
}

impl Job {
    pub fn start(client: Arc<Client>, request: Request) -> Result<Self> {
        let limits = Options::from_json(&request.limits.to_string())?;
        let wishes = request.tables.into_iter().map(Wish::new).collect::<Result<Vec<_>>>()?;
        let mut tables: Vec<Status> = Vec::new();
        for table in wishes.iter().map(|wish| wish.options.table.clone()) {
            if tables.iter().any(|status| status.table == table) {
                return Err(Error::config(format!("Table {table} is named twice. Name each table once.")));
            }
            tables.push(Status { table, ..Status::default() });
        }
        let partitions = limits.partitions.unwrap_or(client.config.partitions);
        let calls = client.most_calls(partitions);
        let site = Arc::new(Site {
            stop: Stop::default(),
            first_checkpoint: request.first_checkpoint,
            partitions,
            fetch_size: limits.fetch_size.unwrap_or(client.config.fetch_size),
            quota: Quota::new(calls),
            // A read cannot find the system's knee while others change the load.
            lanes: if partitions == Partitions::Auto { 1 } else { calls.min(MOST_TABLES_AT_ONCE) },
            board: Monitor::new(Board { tables, ..Board::default() }),
            client,
        });
        let theirs = site.clone();
        let work = move || {
            let end = guarded(|| theirs.work(&request.path, wishes));
            theirs.board.update(|board| board.end = Some(end));
        };
        std::thread::Builder::new().name("erpl-extract".to_owned()).spawn(work).map_err(Error::no_thread)?;
        Ok(Self(site))
    }

    /// Waits at most `limit` for the end, and says whether it has come. An error is one that concerns all tables.
    pub fn wait(&self, limit: Duration) -> Result<bool> {
        let mut board = self.0.board.lock();
        if board.end.is_none() {
            board = self.0.board.wait(board, limit);
        }
        match &board.end {
            Some(Err(error)) if error.kind != Kind::Cancelled => Err(error.clone()),
            end => Ok(end.is_some()),
        }
    }

    /// In the order given.
    pub fn tables(&self) -> Vec<Status> {
        self.0.board.lock().tables.clone()
    }

    /// Those since the last call.
    pub fn warnings(&self) -> Vec<String> {
        std::mem::take(&mut self.0.board.lock().warnings)
    }

    /// Ends the calls in flight. The job ends when what has been read is stored.
    pub fn stop(&self) {
        self.0.stop.set();
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.stop();
    }
}

impl Site {
    pub fn tell(&self, table: usize, change: impl FnOnce(&mut Status)) {
        change(&mut self.board.lock().tables[table]);
    }

    pub fn warn(&self, text: String) {
        self.board.lock().warnings.push(text);
    }

    fn work(&self, path: &str, wishes: Vec<Wish>) -> Result<()> {
        let store = Arc::new(Store::open(path, true, &self.stop)?);
        let wishes = wishes.into_iter().enumerate().collect();
        let tasks = self.each(wishes, |index, wish, _| Task::find(self, index, &store, wish))?;
        let tasks: Vec<_> = tasks.into_iter().filter_map(|(index, task)| Some((index, task?))).collect();
        if tasks.is_empty() {
            return Ok(());
        }
        let system =
            System { id: self.client.system(&self.stop)?.id, name: self.client.config.system_name() };
        let mut tasks = self.each(tasks, |_, task, seat| {
            let _turn = seat.turn(&self.stop)?;
            Ok((describe(&self.client, &task.entry.ledger.table, &self.stop.once_begun())?, task))
        })?;
        if tasks.len() > 1 {
            // A count is load on SAP, and says less than the last run does.
            let unknown = tasks.iter().filter(|(_, (_, task))| task.last_rows.is_none());
            let names: Vec<_> = unknown
                .filter(|(_, (table, _))| self.client.can_count(table, &self.stop))
                .map(|(_, (table, _))| table.name.as_str())
                .collect();
            let counts = order::count(&self.client, &names, &self.stop);
            tasks.sort_by_key(|(_, (table, task))| {
                Reverse(task.last_rows.or(counts.get(&table.name).copied()))
            });
        }
        self.each(tasks, |_, (table, task), seat| task.run(table, &system, seat)).map(drop)
    }

    /// Does a step for several tables at once, begun and seated in the order given. Those that fail drop out.
    fn each<T: Send, U: Send>(
        &self,
        items: Vec<(usize, T)>,
        step: impl Fn(usize, T, Seat) -> Result<U> + Sync,
    ) -> Result<Vec<(usize, U)>> {
        let lanes = self.lanes.min(items.len());
        let (queue, done) = (Monitor::new(items.into_iter()), Monitor::new(Vec::new()));
        let next = || queue.update(|queue| Some((queue.next()?, self.quota.seat())));
        let lane = || {
            while let Some(((index, item), seat)) = next() {
                match guarded(|| step(index, item, seat)) {
                    Ok(result) => done.lock().push((index, result)),
                    Err(error) if error.kind == Kind::Cancelled => {}
                    Err(error) => {
                        self.tell(index, |status| status.error = Some(error.on_table(&status.table)))
                    }
                }
            }
        };
        std::thread::scope(|scope| {
            let thread = || std::thread::Builder::new().name("erpl-table".to_owned());
            (0..lanes)
                .try_for_each(|_| thread().spawn_scoped(scope, lane).map(drop).map_err(Error::no_thread))
        })?;
        let mut done = std::mem::take(&mut *done.lock());
        done.sort_by_key(|(index, _)| *index);
        Ok(done)
    }
}
