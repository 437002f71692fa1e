//! Which function modules the system has, by name. The code that runs them is in `functions`.

use std::collections::BTreeMap;

use super::config::Generation::{self, Classic};
use super::config::SimulatorConfig;
use crate::runtime::Monitor;

/// SAP's standard functions, and the copies of RFC_READ_TABLE that a test has installed.
#[derive(Default)]
pub struct FunctionRegistry {
    /// The generation of each copy. `None` follows the system's generation.
    copies: Monitor<BTreeMap<String, Option<Generation>>>,
}

impl FunctionRegistry {
    pub fn find(&self, name: &str, config: SimulatorConfig) -> Option<Function> {
        Function::standard(name, &config).or_else(|| {
            let generation = self.copies.lock().get(name)?.unwrap_or(config.generation);
            Function::standard("RFC_READ_TABLE", &SimulatorConfig { generation, ..config })
        })
    }

    /// Installs a copy of RFC_READ_TABLE under another name, as SAP's customers do.
    pub fn add_copy(&self, name: &str, generation: Option<Generation>) -> Result<(), String> {
        let name = name.trim().to_uppercase();
        if !(1..=30).contains(&name.len()) || Function::standard(&name, &SimulatorConfig::default()).is_some()
        {
            return Err(format!(
                "{name:?} cannot name a copy: use 1 to 30 characters, and no standard function's name"
            ));
        }
        self.copies.lock().insert(name, generation);
        Ok(())
    }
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

impl Function {
    fn standard(name: &str, config: &SimulatorConfig) -> Option<Self> {
        let variant = |output| Self::Read(ReadFunction::variant(output));
        Some(match name {
            "RFCPING" | "RFC_PING" => Self::Ping,
            "RFC_PING_AND_WAIT" => Self::PingAndWait,
            "RFC_GET_FUNCTION_INTERFACE" => Self::Interface,
            "DDIF_FIELDINFO_GET" => Self::FieldInfo,
            "RFC_READ_TABLE" => Self::Read(ReadFunction::standard(config)),
            "BBP_RFC_READ_TABLE" => variant(Output::Data(512)),
            "/SAPDS/RFC_READ_TABLE" | "/BODS/RFC_READ_TABLE" => variant(Output::Data(2048)),
            "/SAPDS/RFC_READ_TABLE2" | "/BODS/RFC_READ_TABLE2" => variant(Output::SmallestThatFits),
            "EM_GET_NUMBER_OF_ENTRIES" => Self::CountRows,
            "RFC_SIMULATE_AUTH_CHECK" if config.auth_check => Self::CheckAuthority,
            "TH_SERVER_LIST" => Self::ServerList,
            "TH_WPINFO" => Self::WorkProcessList,
            _ => return None,
        })
    }

    /// The main program of the function's group, which a reply names.
    pub fn program(self) -> &'static str {
        match self {
            Self::Ping | Self::PingAndWait | Self::CheckAuthority => "SAPLSYSU",
            Self::Interface => "SAPLRFC1",
            Self::FieldInfo => "SAPLSDIFRUNTIME",
            Self::Read(_) | Self::CountRows => "SAPLSDTX",
            Self::ServerList | Self::WorkProcessList => "SAPLTHFB",
        }
    }
}

/// The row widths of the output tables of the `/SAPDS/` and `/BODS/` functions that end in 2.
pub const TABLE_WIDTHS: [usize; 5] = [128, 512, 2048, 8192, 30_000];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Output {
    /// DATA, with rows of this many characters.
    Data(usize),
    /// The narrowest of the TBLOUT tables that holds a row. See `TABLE_WIDTHS`.
    SmallestThatFits,
}

/// RFC_READ_TABLE or one of its relatives, described by the ways in which they differ.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ReadFunction {
    pub generation: Generation,
    /// Whether the function has GET_SORTED.
    pub sorts: bool,
    pub et_data: bool,
    pub output: Output,
    /// Whether the function is safe from the dump that `SimulatorConfig::alignment_dump` turns on.
    pub aligned: bool,
}

impl ReadFunction {
    /// RFC_READ_TABLE itself.
    fn standard(config: &SimulatorConfig) -> Self {
        let SimulatorConfig { generation, get_sorted, et_data, .. } = *config;
        let (sorts, et_data) = (get_sorted && generation != Classic, et_data && generation != Classic);
        Self { generation, sorts, et_data, output: Output::Data(512), aligned: false }
    }

    /// A relative such as BBP_RFC_READ_TABLE. They all follow the classic design.
    fn variant(output: Output) -> Self {
        Self { generation: Classic, sorts: false, et_data: false, output, aligned: true }
    }
}
