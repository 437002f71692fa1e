//! Drops the parameters that the chosen way to the system does not use, whatever they hold, as SAP's SDK does.
//!
//! The SDK also drops a request for encryption that the way cannot meet, and logs on in plain text. That is refused.

use super::keywords::{NOT_FOR_CLIENTS, WAYS, WEBSOCKET};
use super::sources::RawConfig;
use super::values;
use crate::error::{Error, Result};

pub fn remove(settings: &mut RawConfig) -> Result<()> {
    let [_, logon_group, websocket] = WAYS;
    let is_off = |keyword| settings.text(keyword).and_then(values::level) == Some(0);
    let asks_for = |keyword| settings.has(keyword) && !is_off(keyword);
    let snc: Vec<_> = settings.values.keys().copied().filter(|it| it.starts_with("snc_")).collect();
    let uses_snc = !snc.is_empty() && !is_off("snc_mode");
    let mut unused = NOT_FOR_CLIENTS.to_vec();
    if settings.has("wshost") {
        if uses_snc && is_off("use_tls") {
            return Err(Error::config(
                "SNC does not protect a WebSocket connection, and use_tls=0 switches TLS off. Remove use_tls, or set \
                 snc_mode=0 to log on without encryption.",
            ));
        }
    } else {
        let tls = ["use_tls", "tls_client_pse", "tls_client_certificate_logon"];
        if let Some(keyword) = tls.into_iter().find(|it| asks_for(it) && !is_off("use_tls") && !uses_snc) {
            return Err(settings.values[keyword].blame(Error::config(format!(
                "{keyword} asks for TLS, which only a WebSocket connection has. Name the system with wshost and \
                 wsport, or set use_tls=0 to log on without encryption."
            ))));
        }
        unused.extend(WEBSOCKET);
        if settings.has("ashost") || settings.has("mshost") {
            unused.extend(websocket);
        }
        if settings.has("ashost") {
            unused.extend(logon_group);
        }
    }
    if !uses_snc {
        unused.extend(snc.iter().filter(|it| **it != "snc_mode"));
    }
    settings.values.retain(|keyword, _| !unused.contains(keyword));
    Ok(())
}
