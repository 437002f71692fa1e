//! Every way to name a system, into one type.
//!
//! Keywords, a URL, `sapnwrfc.ini` and the environment each become a list of settings. `sources` ranks them,
//! `unused` drops those that play no part, `checks` turns the rest into a [`Config`], and `needs` finds what that
//! lacks. What can be refused is refused here, because a failed logon counts against the user. No message quotes a
//! value that could hold a password.

mod checks;
mod display;
mod ini;
mod keywords;
pub mod language;
mod needs;
mod route;
mod services;
mod sources;
#[cfg(test)]
mod tests;
mod unused;
mod url;
mod values;

pub use keywords::only_tunes;
pub use route::RouterString;
pub use services::port;
pub use values::{parse_duration, parse_size};

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use crate::error::Result;
use crate::wire::Secret;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Transport {
    Auto,
    Native,
    Sdk,
}

/// The most calls in flight for one read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Partitions {
    Fixed(usize),
    Auto,
}

/// An application server, and the gateway through which it is reached.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Server {
    pub host: String,
    /// Two digits.
    pub system_number: String,
    pub gateway_host: String,
    pub gateway_port: u16,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Config {
    /// The simulator's settings, if the URL is `demo://`.
    pub demo: Option<Vec<(String, String)>>,
    /// SAP's connection parameters, checked, under their lower-case names.
    pub parameters: BTreeMap<String, Secret>,
    pub transport: Transport,
    pub sdk_path: Option<PathBuf>,
    pub partitions: Partitions,
    pub fetch_size: usize,
    pub max_connections: Option<usize>,
    pub server_group: Option<String>,
    pub timeout: Duration,
    pub connect_timeout: Duration,
    pub retries: u32,
    /// How long work that has begun waits for a system that cannot be reached.
    pub retry_for: Duration,
    pub read_function: String,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            demo: None,
            parameters: BTreeMap::new(),
            transport: Transport::Auto,
            sdk_path: None,
            partitions: Partitions::Fixed(1),
            fetch_size: 256 << 20,
            max_connections: None,
            server_group: None,
            timeout: Duration::from_secs(3600),
            connect_timeout: Duration::from_secs(20),
            retries: 4,
            retry_for: Duration::from_secs(600),
            read_function: "RFC_READ_TABLE".to_owned(),
        }
    }
}

impl Config {
    /// Keywords beat the URL, which beats the ini file. The environment names the system only if the call does
    /// not, and otherwise gives no more than defaults for erpl's own options.
    pub fn resolve(
        url: Option<&str>,
        options: &[(String, String)],
        environment: &BTreeMap<String, String>,
    ) -> Result<Self> {
        checks::check(sources::gather(url, Some("the URL"), options, environment)?)
    }

    /// As [`Self::resolve`], for a URL that a program has put together from other settings. Errors do not mention it.
    pub fn resolve_generated(
        url: &str,
        options: &[(String, String)],
        environment: &BTreeMap<String, String>,
    ) -> Result<Self> {
        checks::check(sources::gather(Some(url), None, options, environment)?)
    }

    /// Whether both send the same logon to the same system, whatever their options.
    pub fn logs_on_like(&self, other: &Self) -> bool {
        (&self.demo, &self.parameters) == (&other.demo, &other.parameters)
    }

    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.parameters.get(name).map(Secret::expose)
    }

    pub fn set_parameter(&mut self, name: &str, value: &str) {
        self.parameters.insert(name.to_owned(), Secret::new(value));
    }

    /// The application server that is named directly, if one is.
    pub fn server(&self) -> Option<Server> {
        let host = self.parameter("ashost")?;
        let system_number = self.parameter("sysnr")?;
        let port = self.parameter("gwserv").map_or_else(|| format!("33{system_number}"), str::to_owned);
        Some(Server {
            host: host.to_owned(),
            system_number: system_number.to_owned(),
            gateway_host: self.parameter("gwhost").unwrap_or(host).to_owned(),
            gateway_port: port.parse().ok()?,
        })
    }

    pub fn route(&self) -> Result<Option<RouterString>> {
        self.parameter("saprouter").map(str::parse).transpose()
    }

    /// Whether a switch or a level is given, and is not 0.
    pub fn is_on(&self, name: &str) -> bool {
        self.parameter(name).is_some_and(|value| value != "0")
    }

    pub fn uses_snc(&self) -> bool {
        self.is_on("snc_mode")
    }
}
