//! What kind of system to simulate, and how that is written in a URL or on a command line.

use std::str::FromStr;

use super::choice::{choose, unknown};
use super::costs::Profile;

/// The three designs of RFC_READ_TABLE, oldest first. `Classic` has neither GET_SORTED nor ET_DATA. `Early` and
/// `Late` have both and are called *modern*. `docs/simulator.md` lists all differences.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Generation {
    Classic,
    Early,
    Late,
}

impl FromStr for Generation {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        choose(
            "generation",
            name,
            &[("classic", Self::Classic), ("early", Self::Early), ("late", Self::Late)],
        )
    }
}

/// How the rows of a reply are compressed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Compression {
    /// So cheap that the simulator's own CPU does not limit a modelled run.
    Fast,
    /// The size and the mix of tokens that SAP's coder gives, at about its cost.
    Sap,
}

/// The kind of system to simulate. Each call works with a copy, so a test can change most of it between calls.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct SimulatorConfig {
    pub profile: Profile,
    /// Multiplies every modelled cost.
    pub time_scale: f64,
    pub work_processes: usize,
    pub seed: u64,
    pub generation: Generation,
    pub compression: Compression,
    /// 0 takes any free port.
    pub port: u16,
    pub max_connections: Option<usize>,
    /// The bytes that one call may hold before it dumps.
    pub memory_limit: Option<usize>,
    /// Without GET_SORTED, rows come in a new order each time. If this is off, they come in key order anyway.
    pub shuffle: bool,
    /// Whether a modern RFC_READ_TABLE has GET_SORTED.
    pub get_sorted: bool,
    /// Whether a modern RFC_READ_TABLE has ET_DATA.
    pub et_data: bool,
    /// This and the next two choose the `Dialect` of WHERE clauses, which explains them.
    pub glue_lines: bool,
    pub strict_parentheses: bool,
    pub strict_literals: bool,
    /// The classic function dumps on tables that have a FLTP column.
    pub alignment_dump: bool,
    /// Whether the system has a table access list. Without one, the early function records a suspicious clause and
    /// still runs it.
    pub access_list: bool,
    /// Whether the system has RFC_SIMULATE_AUTH_CHECK.
    pub auth_check: bool,
    /// Whether the system has RFC_METADATA_GET.
    pub metadata_get: bool,
    /// Whether DDIF_FIELDINFO_GET says as little about a structure as a live system has been reported to.
    pub bare_field_info: bool,
    /// What EM_GET_NUMBER_OF_ENTRIES says instead of the truth, such as -1 for a count that has failed.
    pub count_result: Option<i32>,
    /// The real time that EM_GET_NUMBER_OF_ENTRIES takes.
    pub count_seconds: f64,
}

impl Default for SimulatorConfig {
    fn default() -> Self {
        Self {
            profile: Profile::NONE,
            time_scale: 1.0,
            work_processes: 8,
            seed: 0,
            generation: Generation::Late,
            compression: Compression::Fast,
            port: 0,
            max_connections: None,
            memory_limit: None,
            shuffle: true,
            get_sorted: true,
            et_data: true,
            glue_lines: false,
            strict_parentheses: false,
            strict_literals: true,
            alignment_dump: false,
            access_list: true,
            auth_check: true,
            metadata_get: true,
            bare_field_info: false,
            count_result: None,
            count_seconds: 0.0,
        }
    }
}

impl SimulatorConfig {
    /// The options that `from_pairs` takes.
    const NAMES: [&str; 7] =
        ["profile", "time_scale", "work_processes", "seed", "generation", "compression", "port"];

    pub fn from_pairs(pairs: &[(String, String)]) -> Result<Self, String> {
        let mut config = Self::default();
        for (name, value) in pairs {
            match name.as_str() {
                "work_processes" => config.work_processes = number(name, value, 1..=1000)?,
                "seed" => config.seed = number(name, value, 0..=u64::MAX)?,
                "port" => config.port = number(name, value, 0..=u16::MAX)?,
                known if Self::NAMES.contains(&known) => config.change(name, value)?,
                _ => return Err(unknown("simulator option", name, &Self::NAMES)),
            }
        }
        Ok(config)
    }

    /// The releases of the system and of its kernel.
    pub fn releases(&self) -> (&'static str, &'static str) {
        if self.generation == Generation::Classic { ("731", "722") } else { ("758", "793") }
    }

    /// Sets one of the options that may change while the system runs.
    pub fn change(&mut self, name: &str, value: &str) -> Result<(), String> {
        let switch = || choose(name, value, &[("true", true), ("false", false)]);
        let limit = || match value {
            "None" => Ok(None),
            _ => number(name, value, 0..=usize::MAX).map(Some),
        };
        match name {
            "profile" => self.profile = choose(name, value, &Profile::ALL)?,
            "time_scale" => self.time_scale = number(name, value, 0.0..=1000.0)?,
            "generation" => self.generation = value.parse()?,
            "compression" => {
                self.compression =
                    choose(name, value, &[("fast", Compression::Fast), ("sap", Compression::Sap)])?;
            }
            "max_connections" => self.max_connections = limit()?,
            "memory_limit" => self.memory_limit = limit()?,
            "shuffle" => self.shuffle = switch()?,
            "get_sorted" => self.get_sorted = switch()?,
            "et_data" => self.et_data = switch()?,
            "glue_lines" => self.glue_lines = switch()?,
            "strict_parentheses" => self.strict_parentheses = switch()?,
            "strict_literals" => self.strict_literals = switch()?,
            "alignment_dump" => self.alignment_dump = switch()?,
            "access_list" => self.access_list = switch()?,
            "auth_check" => self.auth_check = switch()?,
            "metadata_get" => self.metadata_get = switch()?,
            "bare_field_info" => self.bare_field_info = switch()?,
            "count_result" => self.count_result = Some(number(name, value, i32::MIN..=i32::MAX)?),
            "count_seconds" => self.count_seconds = number(name, value, 0.0..=1000.0)?,
            _ => return Err(format!("{name:?} is nothing that a running simulator can change")),
        }
        Ok(())
    }
}

fn number<T: FromStr + PartialOrd + std::fmt::Display>(
    name: &str,
    value: &str,
    range: std::ops::RangeInclusive<T>,
) -> Result<T, String> {
    value.trim().parse().ok().filter(|number| range.contains(number)).ok_or_else(|| {
        format!(
            "the simulator's {name} must be a number from {} to {}, not {value:?}",
            range.start(),
            range.end()
        )
    })
}
