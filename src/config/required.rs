//! Checks that a [`Config`] has what a logon requires: one complete address, and credentials.

use super::Config;
use super::keywords::{self, ADDRESS_KINDS};
use crate::error::{Error, Result};

const NO_SYSTEM: &str = "No SAP system is named. Name one in any of these ways:
  erpl.connect(ashost=\"sap.example.com\", sysnr=\"00\", client=\"100\", user=\"READER\", passwd=...)
  erpl.connect(\"sap://READER:password@sap.example.com?sysnr=00&client=100\")
  erpl.connect(dest=\"PRD\"), for a destination in sapnwrfc.ini
  the environment variable ERPL_URL, which holds such a URL
To try erpl without SAP, use erpl.connect(\"demo://\").";

/// Checks that there is exactly one complete address. If `sysnr` is missing, it is derived from the gateway's port.
pub fn complete_address(config: &mut Config) -> Result<()> {
    let has = |keyword| config.parameter(keyword).is_some();
    let wrong = |message: &str| Err(Error::config(message));
    match ADDRESS_KINDS.iter().map(|kind| kind[0]).filter(|host| has(host)).collect::<Vec<_>>()[..] {
        // The SDK finds the address among the entries of SAP Logon.
        [] if has("saplogon_id") => Ok(()),
        [] => match config.parameters.keys().find(|keyword| keywords::names_a_system(keyword)) {
            Some(keyword) => wrong(&format!(
                "{keyword} needs a host: ashost for an application server, or mshost for a logon group. A call that \
                 names any part of the address takes none of it from the environment."
            )),
            None => wrong(NO_SYSTEM),
        },
        ["ashost"] if !has("sysnr") => {
            let Some(port) = config.parameter("gwserv").and_then(|port| port.parse::<u16>().ok()) else {
                return wrong(
                    "ashost needs sysnr, the two-digit system number: the gateway's port is 3300 plus that.",
                );
            };
            let number = if matches!(port / 100, 33 | 48) { port % 100 } else { 0 };
            config.set_parameter("sysnr", &format!("{number:02}"));
            Ok(())
        }
        ["mshost"] if !has("msserv") && !has("sysid") => wrong(
            "mshost needs msserv, the message server's port (often 3600 plus its system number), or sysid.",
        ),
        ["wshost"] if !has("wsport") => wrong("wshost needs wsport, the system's HTTPS port."),
        ["wshost"] if config.server_group.is_some() => wrong(
            "server_group does not work with wshost: SAP lists only its servers' gateways, which have no TLS. Remove \
             server_group, and let a load balancer such as SAP Web Dispatcher spread the connections, or use SNC.",
        ),
        [_] => Ok(()),
        ref hosts => {
            wrong(&format!("{} are different ways to reach a system. Keep one.", hosts.join(" and ")))
        }
    }
}

/// Checks that there is a client, and a user with a password or something that replaces them, such as a ticket.
pub fn check_logon(config: &Config) -> Result<()> {
    let has = |keyword| config.parameter(keyword).is_some();
    // A message server can name the SNC partner itself.
    if config.uses_snc() && !has("snc_partnername") && !has("mshost") && !has("saplogon_id") {
        return Err(Error::config(
            "SNC needs snc_partnername, the system's SNC name, such as \"p:SAP/prd@EXAMPLE.COM\". To log \
             on without encryption, set snc_mode=0.",
        ));
    }
    if has("tls_key_file") && !has("tls_cert_file") {
        return Err(Error::config(
            "tls_key_file needs tls_cert_file, the client certificate that the key belongs to.",
        ));
    }
    if config.is_on("tls_trust_all") && (has("tls_ca_file") || has("tls_fingerprint")) {
        return Err(Error::config(
            "tls_trust_all would switch off the check of tls_ca_file or tls_fingerprint. Remove it.",
        ));
    }
    let needs_no_password = has("mysapsso2")
        || has("x509cert")
        || has("extiddata")
        || (has("saplogon_id") && !has("user"))
        || config.logs_on_by_certificate()
        || config.logs_on_by_snc();
    let required = [
        ("client", has("client")),
        ("user", needs_no_password || has("user") || has("alias_user")),
        ("passwd", needs_no_password || has("passwd")),
    ];
    let missing: Vec<_> = required.iter().filter(|(_, met)| !met).map(|(keyword, _)| *keyword).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let flags = " The command erpl also takes --password-prompt, --password-stdin or --password-env.";
    Err(Error::config(format!(
        "The logon lacks {}. Give client, user and passwd where the system is named: variables such as ERPL_PASSWD \
         count only if the environment names the system too.{}",
        missing.join(", "),
        if missing.contains(&"passwd") { flags } else { "" }
    )))
}
