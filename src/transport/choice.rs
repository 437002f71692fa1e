//! Which transport serves a configuration.

use super::Connector;
use super::native::{self, Native};
use super::sdk::{Sdk, SdkConnector, Search};
use crate::config::{Config, Encryption, NATIVE_ONLY, Transport};
use crate::error::{Error, Result};
use crate::runtime::Log;

enum Choice {
    Native,
    Sdk(&'static Sdk),
    /// The SDK if it is there and loads, and otherwise native.
    Either(Search),
}

/// Loads the SDK if the user has asked for it in any way: by name, by its place, or by a parameter.
///
/// No parameter is ignored, since that could send in plain text a password that the user meant to protect.
fn choose(config: &Config) -> Result<Choice> {
    let limit = native::limit(config);
    let own =
        Vec::from_iter(NATIVE_ONLY.iter().copied().filter(|it| config.parameter(it).is_some())).join(", ");
    match (config.transport, &limit) {
        (Transport::Sdk, _) if !own.is_empty() => {
            return Err(Error::config(format!(
                "SAP's SDK cannot honour {own}: it takes its certificates from tls_client_pse. Use transport=\"native\"."
            )));
        }
        (_, Some(limit)) if !own.is_empty() => {
            return Err(Error::config(format!(
                "{limit} SAP's SDK cannot honour {own}. Remove one or the other."
            )));
        }
        (Transport::Native, Some(limit)) => {
            return Err(Error::config(format!("{limit} Use transport=\"sdk\", with SAP's NW RFC SDK.")));
        }
        (transport, None) if transport == Transport::Native || !own.is_empty() => return Ok(Choice::Native),
        _ => {}
    }
    let search = Search::new(config.sdk_path.as_deref());
    if config.transport == Transport::Auto && search.named_by.is_none() && limit.is_none() {
        return Ok(Choice::Either(search));
    }
    search.files().and_then(|files| Sdk::load(&files)).map(Choice::Sdk).map_err(|error| {
        Error::config(match &limit {
            Some(limit) => format!("{limit} Otherwise it takes SAP's SDK. {error}"),
            None => format!("{error} Or use transport=\"native\", which needs no SDK."),
        })
    })
}

/// Refuses what no logon could make work, without touching the network.
pub fn validate(config: &Config) -> Result<()> {
    match choose(config)? {
        Choice::Native => Native::new(config).map(drop),
        _ => Ok(()),
    }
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
    let uses_tls = matches!(config.encryption(), Encryption::Tls { .. });
    let may_go_without = config.transport == Transport::Auto && native::limit(config).is_none();
    let sdk = sdk.filter(|sdk| !(uses_tls && may_go_without) || sdk.load_crypto_library().is_ok());
    let connector: Box<dyn Connector> = match sdk {
        Some(sdk) => Box::new(SdkConnector::new(sdk, config, log)?),
        None => Box::new(Native::new(config)?),
    };
    if sdk.is_none() && config.is_on("trace") {
        log.warning("trace has no effect on the native transport. Only SAP's SDK writes trace files.");
    }
    if config.encryption() == (Encryption::Tls { checks_certificate: false }) {
        log.warning("With tls_trust_all, anyone on the network can pose as SAP and get the password. Use tls_fingerprint.");
    }
    let place = sdk.map(|sdk| format!(", from {}", sdk.path.display())).unwrap_or_default();
    log.info(format!("Transport: {}{place}", connector.name()));
    Ok(connector)
}
