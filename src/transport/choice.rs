//! Which transport serves a configuration.

use super::Connector;
use super::native::{self, Native};
use super::sdk::{Sdk, SdkConnector, Search};
use crate::config::{Config, Transport};
use crate::error::{Error, Result};
use crate::runtime::Log;

enum Choice {
    Native,
    Sdk(&'static Sdk),
    /// The SDK if it is there and loads, and otherwise native.
    Either(Search),
}

/// Loads the SDK if the user has asked for it in any way: by name, by its place, or by a parameter.
fn choose(config: &Config) -> Result<Choice> {
    // Ignoring such a parameter could send a password in plain text that the user meant to protect.
    let unsupported = native::unsupported_parameters(config).join(", ");
    let limit = format!(
        "The native transport cannot honour {unsupported}: it logs on with user and password, and encrypts nothing."
    );
    if config.transport == Transport::Native {
        let refusal = Error::config(format!("{limit} Use transport=\"sdk\", with SAP's NW RFC SDK."));
        return if unsupported.is_empty() { Ok(Choice::Native) } else { Err(refusal) };
    }
    let search = Search::new(config.sdk_path.as_deref());
    if config.transport == Transport::Auto && search.named_by.is_none() && unsupported.is_empty() {
        return Ok(Choice::Either(search));
    }
    search.files().and_then(|files| Sdk::load(&files)).map(Choice::Sdk).map_err(|error| {
        let otherwise =
            if unsupported.is_empty() { "Or use transport=\"native\", which needs no SDK." } else { &limit };
        Error::config(format!("{error} {otherwise}"))
    })
}

/// Refuses what no logon could make work, without touching the network.
pub fn validate(config: &Config) -> Result<()> {
    choose(config).map(drop)
}

/// The transport that the configuration asks for.
pub fn connector(config: &Config, log: &Log) -> Result<Box<dyn Connector>> {
    let sdk = match choose(config)? {
        Choice::Native => None,
        Choice::Sdk(sdk) => Some(sdk),
        Choice::Either(search) => {
            let loaded = search.files().and_then(|files| Sdk::load(&files));
            loaded.inspect_err(|error| log.info(format!("Going without the SDK. {error}"))).ok()
        }
    };
    let connector: Box<dyn Connector> = match sdk {
        Some(sdk) => Box::new(SdkConnector::new(sdk, config, log)?),
        None => Box::new(Native::new(config)?),
    };
    if sdk.is_none() && config.is_on("trace") {
        log.warning("trace has no effect on the native transport. Only SAP's SDK writes trace files.");
    }
    let place = sdk.map(|sdk| format!(", from {}", sdk.path.display())).unwrap_or_default();
    log.info(format!("Transport: {}{place}", connector.name()));
    Ok(connector)
}
