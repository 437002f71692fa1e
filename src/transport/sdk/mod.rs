//! SAP's NW RFC SDK as a transport, loaded at run time so that erpl builds and runs without it.
//!
//! `api` declares the C interface. `library`, `connection`, `description`, `function`, `container`, `table`
//! and `socket` wrap it, and hold all the `unsafe` of the transports.

mod api;
mod connection;
mod container;
mod description;
mod failure;
mod function;
mod library;
mod locate;
mod meter;
mod misreadings;
mod session;
mod socket;
mod table;
mod threads;

use std::collections::BTreeMap;
use std::net::SocketAddr;

pub use library::Sdk;
pub use locate::Search;
pub use threads::wait_for_sdk_threads;

use super::exposure::Exposure;
use super::native::{Group, Route};
use super::{Call, Connector, Failure, Session};
use crate::config::{Config, Encryption, Server};
use crate::error::{Error, Result};
use crate::runtime::{Deadline, Log};
use crate::wire::Secret;
use failure::LogonContext;
use session::SdkSession;

pub struct SdkConnector {
    sdk: &'static Sdk,
    parameters: BTreeMap<String, Secret>,
    uses_snc: bool,
    /// A logon group that is used with SNC, and the way to its message server.
    snc_group: Option<(Group, Route)>,
    exposure: Exposure,
    /// The router or proxy that every connection goes to first.
    first_hop: Option<String>,
    context: LogonContext,
}

/// The SDK allocates each row on its own, and glibc would hand a reply's memory back to the system after each
/// call, only to fault it in again for the next. Having freed one large block, it keeps up to twice as much.
fn keep_freed_memory() {
    drop(std::hint::black_box(Vec::<u8>::with_capacity(16 << 20)));
}

impl SdkConnector {
    pub fn new(sdk: &'static Sdk, config: &Config, log: &Log) -> Result<Self> {
        let text = |name| config.parameter(name).unwrap_or_default();
        let context = LogonContext {
            user: match config.parameter("user") {
                _ if config.logs_on_by_snc() || config.logs_on_by_certificate() => String::new(),
                Some(user) => user.to_uppercase(),
                None => text("alias_user").to_owned(),
            },
            client: text("client").to_owned(),
            routed: config.parameter("saprouter").is_some(),
        };
        if threads::was_busy_at_fork() {
            log.warning(
                "This process was forked while SAP's SDK was at work, and the SDK may hang in it until a time-out. \
                 Start processes with the method \"spawn\", or fork between reads.",
            );
        }
        sdk.allow_for_logon(config.connect_timeout);
        keep_freed_memory();
        if config.is_on("trace") {
            let refused =
                |error: Box<_>| Error::config(format!("SAP's SDK cannot trace: {}.", context.words(&error)));
            let folder = sdk.keep_traces().map_err(refused)?;
            log.warning(format!(
                "SAP's SDK writes traces to {}. They can hold table contents, tickets and passwords.",
                folder.display()
            ));
        }
        // The SDK's own ini file can name the library too, so the logon decides whether this failure matters.
        if matches!(config.encryption(), Encryption::Tls { .. })
            && let Err(error) = sdk.load_crypto_library()
        {
            log.warning(format!(
                "TLS needs SAP's cryptographic library beside the SDK or in SNC_LIB: {}.",
                context.words(&error)
            ));
        }
        let mut parameters = config.parameters.clone();
        // Otherwise a wrong password would pass for a logon, and fail again with each call.
        parameters.insert("lcheck".to_owned(), Secret::new("1"));
        // Rows are declared narrower than SAP's, which is known to work only in the classic format.
        parameters.remove("serialization_format");
        // Without a level, or with 8, the SDK takes the one in the variable SNC_QOP.
        if let Encryption::Snc(level) = config.encryption() {
            parameters.insert("snc_qop".to_owned(), Secret::new((level as u8).to_string()));
        }
        let mut default = |name: &str, value| {
            parameters.entry(name.to_owned()).or_insert(Secret::new(value));
        };
        // Tracking changes to tables gains nothing where no container is used twice.
        default("delta", "0");
        default("lang", "E");
        if ["user", "alias_user", "passwd", "lang"]
            .iter()
            .any(|name| text(name).chars().any(|c| c > '\u{ff}'))
        {
            default("codepage", "4103");
        }
        // The SDK ignores a port that comes without its host.
        if let (Some(host), Some(_)) = (config.parameter("ashost"), config.parameter("gwserv")) {
            default("gwhost", host);
        }
        let router = config.route()?.map(|route| route.to("", "").swap_remove(0).host);
        let first_hop = config.parameter("proxy_host").map(str::to_owned).or(router);
        Ok(Self {
            sdk,
            parameters,
            uses_snc: config.uses_snc(),
            snc_group: Group::of(config).filter(|_| config.uses_snc()).zip(Some(Route::of(config)?)),
            exposure: Exposure::of(config),
            first_hop,
            context,
        })
    }

    /// The SDK picks among a host's addresses by itself, so each must pass. For a logon group it also picks the
    /// server, and only the message server is known here. A name that has no address is left for the SDK to report.
    fn check_exposure(&self, server: Option<&Server>, deadline: &Deadline) -> Result<(), Failure> {
        let named =
            ["gwhost", "ashost", "mshost"].iter().find_map(|it| Some(self.parameters.get(*it)?.expose()));
        let host = self.first_hop.as_deref().or(server.map(|it| &*it.gateway_host)).or(named);
        let Some(host) = host.filter(|_| self.exposure != Exposure::Harmless) else { return Ok(()) };
        let mut addresses = deadline.resolve(host, 0)?.unwrap_or_default();
        if std::env::var_os("SAP_IPv6_ACTIVE").is_none() && addresses.iter().any(SocketAddr::is_ipv4) {
            addresses.retain(SocketAddr::is_ipv4);
        }
        Ok(addresses.chunks(1).try_for_each(|address| self.exposure.admit(host, address).map(drop))?)
    }

    fn parameters_for(&self, server: Option<&Server>) -> Vec<(String, Secret)> {
        let mut parameters = self.parameters.clone();
        if let Some(server) = server {
            let server = if self.uses_snc { server.for_snc() } else { server.clone() };
            parameters.retain(|name, _| !["mshost", "msserv", "sysid", "group"].contains(&name.as_str()));
            let mut set = |name: &str, value: &str| parameters.insert(name.to_owned(), Secret::new(value));
            set("ashost", &server.host);
            set("sysnr", &server.system_number);
            set("gwhost", &server.gateway_host);
            set("gwserv", &server.gateway_port.to_string());
        }
        parameters.into_iter().collect()
    }
}

impl Connector for SdkConnector {
    fn name(&self) -> String {
        format!("sdk (SAP NW RFC SDK {})", self.sdk.version)
    }

    fn reply_row_bytes(&self, _: usize, needed: usize) -> usize {
        2 * needed + function::ROW_OVERHEAD
    }

    fn holds_lines(&self) -> bool {
        true
    }

    fn check(&self, call: &Call) -> Result<()> {
        misreadings::check(self.sdk, call)
    }

    fn open(&self, server: Option<&Server>, deadline: &Deadline) -> Result<Box<dyn Session>, Failure> {
        let (mut server, mut partner) = (server.cloned(), None);
        // Given a logon group, the SDK ignores `snc_partnername` and believes the message server. Given a server, it
        // does not ask for the name.
        match (&self.snc_group, &server, self.parameters.contains_key("snc_partnername")) {
            (Some((group, route)), None, true) => server = Some(group.best_server(route, deadline)?),
            (Some((group, route)), Some(server), false) => {
                partner = Some(group.snc_name(route, server, deadline)?)
            }
            _ => {}
        }
        self.check_exposure(server.as_ref(), deadline)?;
        let mut parameters = self.parameters_for(server.as_ref());
        parameters.extend(partner.map(|name| ("snc_partnername".to_owned(), Secret::new(name))));
        Ok(Box::new(SdkSession::log_on(&self.sdk.api, parameters, &self.context, deadline)?))
    }
}
