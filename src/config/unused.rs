//! Drops the parameters that do not apply to the chosen kind of address, without checking their values, as SAP's
//! SDK does.
//!
//! The SDK also drops a request for encryption that the kind of address cannot meet, and logs on in plain text.
//! erpl refuses such a request.

use super::keywords::{LOGON_GROUP, NATIVE_ONLY, NOT_FOR_CLIENTS, WEBSOCKET_ENDPOINT, WEBSOCKET_ONLY};
use super::raw::RawConfig;
use super::values;
use crate::error::{Error, Result};

pub fn remove(raw: &mut RawConfig) -> Result<()> {
    let is_off = |keyword| raw.text(keyword).and_then(values::level) == Some(0);
    let asks_for = |keyword| raw.has(keyword) && !is_off(keyword);
    let snc: Vec<_> = raw.values.keys().copied().filter(|it| it.starts_with("snc_")).collect();
    let uses_snc = !snc.is_empty() && !is_off("snc_mode");
    let mut unused = NOT_FOR_CLIENTS.to_vec();
    if raw.is_saps && (is_off("use_tls") || !raw.has("wshost")) {
        return Err(Error::config(
            "saps:// asks for TLS, so it needs its host, and cannot go with use_tls=0, ashost or mshost. For a connection \
             without TLS, use sap://.",
        ));
    }
    if raw.has("wshost") {
        if uses_snc && is_off("use_tls") {
            return Err(Error::config(
                "SNC does not protect a WebSocket connection, and use_tls=0 switches TLS off. Remove use_tls, or set \
                 snc_mode=0 to log on without encryption.",
            ));
        }
        if let Some(keyword) = NATIVE_ONLY.iter().find(|it| raw.has(it) && is_off("use_tls")) {
            return Err(Error::config(format!(
                "{keyword} asks for TLS, and use_tls=0 switches it off. Keep one."
            )));
        }
        if uses_snc {
            unused.extend(&snc);
        }
    } else {
        let tls = ["use_tls", "tls_client_pse", "tls_client_certificate_logon"];
        if let Some(keyword) =
            tls.iter().chain(NATIVE_ONLY).find(|it| asks_for(it) && !is_off("use_tls") && !uses_snc)
        {
            return Err(raw.values[keyword].with_origin(Error::config(format!(
                "{keyword} asks for TLS, which only a WebSocket connection has. Name the system with saps://, or \
                 with wshost and wsport. Or set use_tls=0 to log on without encryption."
            ))));
        }
        // `use_tls=0` also allows a plain logon to a public address.
        unused.extend(WEBSOCKET_ONLY.iter().filter(|it| **it != "use_tls" || !is_off(it)));
        if raw.has("ashost") || raw.has("mshost") {
            unused.extend(WEBSOCKET_ENDPOINT);
        }
        if raw.has("ashost") {
            unused.extend(LOGON_GROUP);
        }
    }
    if !uses_snc {
        unused.extend(snc.iter().filter(|it| **it != "snc_mode"));
    }
    raw.values.retain(|keyword, _| !unused.contains(keyword));
    Ok(())
}
