//! The remote-enabled functions of the simulated system. They compute a reply, and never wait or send.

mod dictionary;
mod interface;
mod monitoring;
mod read;

use std::time::Duration;

use super::costs::Work;
use super::faults::Failure;
use super::{ApplicationServer, Call, Settings, System, User};
use crate::wire::layout::Structure;
use crate::wire::{Fault, Parameters, Reply, Request, Table};
pub use dictionary::dd40l;
use read::{Output, ReadFunction};

type Outcome<T = Parameters> = Result<T, Box<Fault>>;

/// What a function may know, and what it reports besides its reply.
pub struct Context<'a> {
    pub system: &'a System,
    pub server: &'a ApplicationServer,
    pub settings: Settings,
    pub user: User,
    /// Whether the client accepts compressed tables.
    pub compress: bool,
    pub call: Call,
    pub failure: Option<Failure>,
    pub work: Work,
    /// Real time that the function takes, whatever the profile.
    pub pause: Duration,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Function {
    Ping,
    PingAndWait,
    Interface,
    FieldInfo,
    Read(ReadFunction),
    CountRows,
    CheckAuthority,
    ServerList,
    WorkProcessList,
}

pub fn is_standard(name: &str) -> bool {
    Function::standard(name, &Settings::default()).is_some()
}

impl Function {
    pub fn find(system: &System, name: &str) -> Option<Self> {
        let settings = *system.settings.lock();
        Self::standard(name, &settings).or_else(|| {
            let generation = system.copies.lock().get(name)?.unwrap_or(settings.generation);
            Self::standard("RFC_READ_TABLE", &Settings { generation, ..settings })
        })
    }

    fn standard(name: &str, settings: &Settings) -> Option<Self> {
        let variant = |output| Self::Read(ReadFunction::variant(output));
        Some(match name {
            "RFCPING" | "RFC_PING" => Self::Ping,
            "RFC_PING_AND_WAIT" => Self::PingAndWait,
            "RFC_GET_FUNCTION_INTERFACE" => Self::Interface,
            "DDIF_FIELDINFO_GET" => Self::FieldInfo,
            "RFC_READ_TABLE" => Self::Read(ReadFunction::standard(settings)),
            "BBP_RFC_READ_TABLE" => variant(Output::Data(512)),
            "/SAPDS/RFC_READ_TABLE" | "/BODS/RFC_READ_TABLE" => variant(Output::Data(2048)),
            "/SAPDS/RFC_READ_TABLE2" | "/BODS/RFC_READ_TABLE2" => variant(Output::SmallestThatFits),
            "EM_GET_NUMBER_OF_ENTRIES" => Self::CountRows,
            "RFC_SIMULATE_AUTH_CHECK" => Self::CheckAuthority,
            "TH_SERVER_LIST" => Self::ServerList,
            "TH_WPINFO" => Self::WorkProcessList,
            _ => return None,
        })
    }

    /// The main program of its function group.
    pub fn program(self) -> &'static str {
        match self {
            Self::Ping | Self::PingAndWait | Self::CheckAuthority => "SAPLSYSU",
            Self::Interface => "SAPLRFC1",
            Self::FieldInfo => "SAPLSDIFRUNTIME",
            Self::Read(_) | Self::CountRows => "SAPLSDTX",
            Self::ServerList | Self::WorkProcessList => "SAPLTHFB",
        }
    }

    /// Copies a read function's input into `call`. Returns whether the call asks for rows.
    pub fn note_read(self, request: &Request, call: &mut Call) -> bool {
        let Self::Read(function) = self else { return false };
        function.note(request, call);
        !call.no_data
    }
}

impl Context<'_> {
    /// What the work so far takes on this server, when the call runs alone.
    pub fn modelled_seconds(&self) -> f64 {
        self.settings.profile.seconds(self.work) * self.settings.time_scale / self.server.speed
    }

    pub fn run(&mut self, function: Option<Function>, request: &Request) -> Reply {
        match self.results(function, request) {
            Ok(mut results) => {
                results.values.retain(|(name, _)| request.wants(name));
                results.tables.retain(|table| request.wants(&table.name));
                if self.compress {
                    results.tables = results.tables.into_iter().map(Table::compressed_if_large).collect();
                }
                Reply::Success(results)
            }
            Err(fault) => Reply::Failure(fault),
        }
    }

    fn results(&mut self, function: Option<Function>, request: &Request) -> Outcome {
        let (name, input) = (&request.function, &request.parameters);
        let Some(function) = function else {
            return Err(Fault::dump(
                "CALL_FUNCTION_NOT_FOUND",
                &format!("Function module \"{name}\" not found."),
            )
            .into());
        };
        if !self.user.may_call(name) {
            return Err(Fault::dump(
                "RFC_NO_AUTHORITY",
                &format!("No RFC authorization for function module {name}."),
            )
            .into());
        }
        match function {
            Function::Ping => Ok(Parameters::default()),
            Function::PingAndWait => {
                self.pause = Duration::from_secs(input.int("SECONDS").unwrap_or(0).try_into().unwrap_or(0));
                Ok(Parameters::default())
            }
            Function::Interface => interface::describe(self.system, input),
            Function::FieldInfo => dictionary::field_info(self.system, input),
            Function::Read(function) => function.run(self, request),
            Function::CountRows => Ok(monitoring::count_rows(self, input)),
            Function::CheckAuthority => Ok(monitoring::check_authority(self, input)),
            Function::ServerList => Ok(monitoring::server_list(self.system)),
            Function::WorkProcessList => monitoring::work_process_list(self, input),
        }
    }
}

/// One text member of each row of an input table.
fn texts(input: &Parameters, table: &str, layout: &Structure, member: &str) -> Vec<String> {
    let rows = input.table(table).and_then(|table| table.to_rows().ok()).unwrap_or_default();
    rows.iter().map(|row| layout.text(row, member)).collect()
}

fn table_of(name: &str, layout: &Structure, rows: impl IntoIterator<Item = Vec<u8>>) -> Table {
    Table::plain(name, layout.width(2), rows.into_iter().flatten().collect())
}
