//! The state that all application servers share, and what a test can do to it.

use std::collections::BTreeMap;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::RecordBatch;
use parking_lot::Mutex;

use super::condition::{self, Condition, Dialect};
use super::data::{Catalog, Definition, Stored, Table, to_arrow};
use super::faults::Faults;
use super::ledger::Ledger;
use super::listener::Listener;
use super::settings::unknown;
use super::users::Users;
use super::{ApplicationServer, Call, Generation, ServerSettings, Settings, User, demo, functions};

/// Rows in one Arrow batch, few enough for the 32-bit offsets of its strings.
const BATCH_ROWS: usize = 65_536;

/// Runs before each call that reads rows, on that call's thread.
pub type Hook = Arc<dyn Fn(&Call) + Send + Sync>;

pub struct System {
    pub settings: Mutex<Settings>,
    pub ledger: Ledger,
    pub faults: Faults,
    pub users: Users,
    pub before_read: Mutex<Option<Hook>>,
    pub(super) catalog: Catalog,
    /// The site's copies of the read function. One without a generation follows the system's.
    pub(super) copies: Mutex<BTreeMap<String, Option<Generation>>>,
    /// Shuffles unsorted results.
    pub(super) chance: Mutex<fastrand::Rng>,
    servers: Mutex<Vec<Arc<ApplicationServer>>>,
    /// Message servers and routers.
    pub(super) services: Mutex<Vec<Listener>>,
}

impl System {
    pub(super) fn new(settings: Settings) -> Self {
        let (catalog, users) = (Catalog::default(), Users::default());
        demo::tables(settings.seed)
            .into_iter()
            .chain([users.usr01(), functions::dd40l()])
            .for_each(|table| catalog.put(table));
        Self {
            settings: Mutex::new(settings),
            ledger: Ledger::default(),
            faults: Faults::default(),
            users,
            before_read: Mutex::default(),
            catalog,
            copies: Mutex::default(),
            chance: Mutex::new(fastrand::Rng::with_seed(settings.seed)),
            servers: Mutex::default(),
            services: Mutex::default(),
        }
    }

    pub fn stop(&self) {
        self.servers().iter().for_each(|server| server.stop());
        self.services.lock().iter().for_each(Listener::stop);
    }

    /// All servers ever added, in that order.
    pub fn servers(&self) -> Vec<Arc<ApplicationServer>> {
        self.servers.lock().clone()
    }

    pub fn add_server(self: &Arc<Self>, mut settings: ServerSettings) -> io::Result<Arc<ApplicationServer>> {
        settings.groups.sort();
        settings.groups.dedup();
        let is_group =
            |name: &String| name.is_ascii() && (1..=20).contains(&name.len()) && !name.contains(' ');
        let ServerSettings { work_processes, speed, groups, .. } = &settings;
        if !((1..=1000).contains(work_processes)
            && (1e-3..=1e3).contains(speed)
            && groups.iter().all(is_group))
        {
            let text = "a server has 1 to 1000 work processes, a speed of 0.001 to 1000, and groups whose names \
                        are 1 to 20 ASCII characters without blanks";
            return Err(io::Error::new(io::ErrorKind::InvalidInput, text));
        }
        let mut servers = self.servers.lock();
        let server = ApplicationServer::start(Arc::downgrade(self), servers.len(), settings)?;
        servers.push(server.clone());
        self.catalog.put(rzllitab(&servers));
        Ok(server)
    }

    pub fn add_user(&self, user: User) {
        self.users.put(user);
        self.catalog.put(self.users.usr01());
    }

    pub fn add_read_function(&self, name: &str, generation: Option<Generation>) -> Result<(), String> {
        let name = name.trim().to_uppercase();
        if !(1..=30).contains(&name.len()) || functions::is_standard(&name) {
            return Err(format!(
                "{name:?} cannot name a copy: use 1 to 30 characters, and no standard function's name"
            ));
        }
        self.copies.lock().insert(name, generation);
        Ok(())
    }

    /// Adds a table, or replaces the one of that name.
    pub fn add_table(&self, definition: Definition, rows: &RecordBatch) -> Result<(), String> {
        let name = definition.name.clone();
        let table = definition.check().and_then(|()| {
            let rows = Stored::from_arrow(&definition, rows)?;
            Table::empty(definition).upsert(rows)
        });
        self.catalog.put(table.map_err(|reason| format!("Cannot add table {name}: {reason}."))?);
        Ok(())
    }

    pub fn upsert(&self, name: &str, rows: &RecordBatch) -> Result<(), String> {
        self.write(name, |table| table.upsert(Stored::from_arrow(&table.definition, rows)?))
    }

    /// Deletes the rows of `client` that meet a condition in ABAP's syntax.
    pub fn delete(&self, name: &str, client: &str, filter: &str) -> Result<(), String> {
        self.write(name, |table| Ok(table.without(&matching(table, client, filter, usize::MAX)?)))
    }

    fn write(&self, name: &str, change: impl FnOnce(&Table) -> Result<Table, String>) -> Result<(), String> {
        self.table(name)?;
        self.catalog.change(name, change).map_err(|reason| format!("Cannot change table {name}: {reason}."))
    }

    pub fn table(&self, name: &str) -> Result<Arc<Table>, String> {
        self.catalog.get(name).ok_or_else(|| unknown("table", name, &self.catalog.names()))
    }

    /// The first `limit` stored rows of `client` in key order, as one batch or more.
    pub fn rows(
        &self,
        name: &str,
        columns: Option<&[String]>,
        client: &str,
        limit: usize,
    ) -> Result<Vec<RecordBatch>, String> {
        let table = self.table(name)?;
        let definition = &table.definition;
        let position = |column: &String| {
            let known: Vec<_> = definition.columns.iter().map(|column| &column.name).collect();
            definition.position(column).ok_or_else(|| unknown(&format!("column of {name}"), column, &known))
        };
        let columns = match columns {
            Some(names) => names.iter().map(position).collect::<Result<_, _>>()?,
            None => definition.real_columns(),
        };
        let mut rows = matching(&table, client, "", limit)?.into_iter().flatten().peekable();
        let mut batches = Vec::new();
        while batches.is_empty() || rows.peek().is_some() {
            let rows: Vec<usize> = rows.by_ref().take(BATCH_ROWS).collect();
            batches.push(to_arrow(&table, &columns, &rows).map_err(|error| error.to_string())?);
        }
        Ok(batches)
    }
}

/// What a user of `client` can see of the rows that meet a condition.
pub(super) fn visible(table: &Table, client: &str, condition: Condition) -> Condition {
    if table.definition.is_client_dependent() { condition.in_client(client) } else { condition }
}

fn matching(table: &Table, client: &str, filter: &str, limit: usize) -> Result<Vec<Range<usize>>, String> {
    let dialect =
        Dialect { modern: true, glues_lines: false, strict_parentheses: false, strict_literals: false };
    let lines: Vec<String> = filter.lines().map(str::to_owned).collect();
    let condition = condition::parse(&lines, &table.definition, dialect)
        .map_err(|rejection| rejection.to_string().trim_end_matches('.').to_owned())?;
    Ok(condition::select(table, &visible(table, client, condition), limit, false).ranges)
}

/// Each server is in its RZ12 groups, which have type `S`, and in the logon group PUBLIC.
fn rzllitab(servers: &[Arc<ApplicationServer>]) -> Table {
    let rows = servers.iter().flat_map(|server| {
        let groups = server.groups.iter().map(|group| [group, &server.name, "S"]);
        groups.chain([["PUBLIC", &server.name, ""]])
    });
    let columns = ["CLASSNAME* CHAR 20", "APPLSERVER* CHAR 40", "GROUPTYPE* CHAR 1"];
    Definition::built_in("RZLLITAB", "Assignments of Servers to Groups", &columns)
        .filled(&rows.collect::<Vec<_>>())
}
