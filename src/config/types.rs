//! [`Config`], the checked description of a connection, and the types of its fields.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use super::router::RouterString;
use super::values::expected;
use crate::error::{Error, Result};
use crate::wire::Secret;

const MAX_PARTITIONS: usize = 256;

/// Which implementation of the RFC protocol to use: erpl's own, or SAP's NW RFC SDK.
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

impl FromStr for Partitions {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().parse() {
            Ok(count @ 1..=MAX_PARTITIONS) => Ok(Self::Fixed(count)),
            _ if text.trim().eq_ignore_ascii_case("auto") => Ok(Self::Auto),
            _ => Err(expected(
                "partitions",
                &format!("a number from 1 to {MAX_PARTITIONS}, or \"auto\""),
                text,
            )),
        }
    }
}

impl FromStr for Transport {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.to_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "native" => Ok(Self::Native),
            "sdk" => Ok(Self::Sdk),
            _ => Err(expected("transport", "\"auto\", \"native\" or \"sdk\"", text)),
        }
    }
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

impl Server {
    /// For a server that the system has listed with its plain gateway: the same with the gateway's port for SNC.
    pub fn for_snc(&self) -> Self {
        Self { gateway_port: self.gateway_port.saturating_add(4800 - 3300), ..self.clone() }
    }
}

/// Where to connect, as whom, and with which of erpl's options. [`Config::resolve`] builds one and checks it,
/// without contacting SAP. It is plain data and cheap to clone. Neither `Debug` nor `Display` shows a password.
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
    /// Whether both configurations send the same logon to the same system, whatever their options.
    pub fn logs_on_like(&self, other: &Self) -> bool {
        (&self.demo, &self.parameters) == (&other.demo, &other.parameters)
    }

    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.parameters.get(name).map(Secret::expose)
    }

    pub fn set_parameter(&mut self, name: &str, value: &str) {
        self.parameters.insert(name.to_owned(), Secret::new(value));
    }

    /// The application server, if `ashost` names one directly.
    pub fn server(&self) -> Option<Server> {
        let host = self.parameter("ashost")?;
        let system_number = self.parameter("sysnr")?;
        let hundreds = if self.is_on("snc_mode") { 48 } else { 33 };
        let port =
            self.parameter("gwserv").map_or_else(|| format!("{hundreds}{system_number}"), str::to_owned);
        Some(Server {
            host: host.to_owned(),
            system_number: system_number.to_owned(),
            gateway_host: self.parameter("gwhost").unwrap_or(host).to_owned(),
            gateway_port: port.parse().ok()?,
        })
    }

    /// The SAProuters between the client and the system, if there are any.
    pub fn route(&self) -> Result<Option<RouterString>> {
        self.parameter("saprouter").map(str::parse).transpose()
    }

    /// Whether the parameter is set to anything but 0.
    pub fn is_on(&self, name: &str) -> bool {
        self.parameter(name).is_some_and(|value| value != "0")
    }
}
