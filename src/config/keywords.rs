//! The names that a connection takes, and what kind of thing each one sets.

use std::collections::BTreeSet;

use crate::error::did_you_mean;

/// erpl's own options. They say how to read, never where or as whom.
#[rustfmt::skip]
pub const OPTIONS: &[&str] = &[
    "transport", "sdk_path", "partitions", "fetch_size", "max_connections", "server_group", "timeout",
    "connect_timeout", "retries", "retry_for", "read_function",
];

/// The keywords that address one application server.
const APPLICATION_SERVER: &[&str] = &["ashost", "sysnr", "gwhost", "gwserv"];
/// The keywords that address a logon group, for which a message server picks the application server.
pub const LOGON_GROUP: &[&str] = &["mshost", "msserv", "sysid", "group"];
/// The keywords that address a WebSocket endpoint.
pub const WEBSOCKET_ENDPOINT: &[&str] = &["wshost", "wsport"];

/// The three kinds of address. The first keyword of each is its host, and giving that host chooses the kind.
pub const ADDRESS_KINDS: [&[&str]; 3] = [APPLICATION_SERVER, LOGON_GROUP, WEBSOCKET_ENDPOINT];

/// Parameters that apply only together with `wshost`.
#[rustfmt::skip]
pub const WEBSOCKET_ONLY: &[&str] = &[
    "use_tls", "tls_client_pse", "tls_client_certificate_logon", "tls_trust_all", "proxy_host", "proxy_port",
    "proxy_user", "proxy_passwd", "tls_ca_file", "tls_fingerprint", "tls_cert_file", "tls_key_file",
];

/// erpl's own parameters for TLS. SAP's SDK keeps all that in a file of its own format.
pub const NATIVE_ONLY: &[&str] = &["tls_ca_file", "tls_fingerprint", "tls_cert_file", "tls_key_file"];

/// Parameters that a client's logon ignores. Most belong to server programs that SAP calls, which can share a
/// destination with a client.
#[rustfmt::skip]
pub const NOT_FOR_CLIENTS: &[&str] = &[
    "program_id", "tpname", "server_name", "reg_count", "max_reg_count", "sys_ids", "logon_group_check_interval",
    "tls_server_pse", "tls_server_partner_auth", "tls_sapcryptolib",
];

/// Parameters that are taken exactly as given, and never shown.
const SECRETS: &[&str] = &["passwd", "mysapsso2", "x509cert", "extiddata", "proxy_passwd"];

/// Parameters that are 0 or 1, and decide how a logon is protected.
#[rustfmt::skip]
pub const SWITCHES: &[&str] = &[
    "snc_mode", "snc_sso", "use_tls", "tls_client_certificate_logon", "tls_trust_all", "password_change_enforced",
];

/// Numbers that only tune SAP's SDK, which takes any other text for 0.
#[rustfmt::skip]
pub const LEVELS: &[&str] = &[
    "trace", "no_compression", "delta", "lcheck", "getsso2", "abap_debug", "use_sapgui", "use_symbolic_names",
    "no_basxml", "asxml", "use_repository_roundtrip_optimization", "pcs", "on_cce",
];

/// Texts that only tune SAP's SDK.
const TUNING: &[&str] = &["codepage", "cfit", "compression_type", "serialization_format", "extidtype"];

#[rustfmt::skip]
const OTHERS: &[&str] = &[
    "dest", "saplogon_id", "saprouter", "client", "user", "lang", "alias_user", "snc_partnername", "snc_myname",
    "snc_qop", "snc_lib", "snc_partner_names",
];

const ALIASES: &[(&str, &str)] = &[("password", "passwd"), ("r3name", "sysid")];

/// What other tools call our keywords, without underscores.
#[rustfmt::skip]
const FOREIGN_NAMES: &[(&str, &str)] = &[
    ("host", "ashost"), ("hostname", "ashost"), ("server", "ashost"), ("port", "gwserv"), ("instance", "sysnr"),
    ("systemnumber", "sysnr"), ("sid", "sysid"), ("systemid", "sysid"), ("mandt", "client"), ("mandant", "client"),
    ("clientnum", "client"), ("username", "user"), ("login", "user"), ("pwd", "passwd"), ("language", "lang"),
    ("router", "saprouter"), ("destination", "dest"), ("logongroup", "group"), ("threads", "partitions"),
    ("partitionnum", "partitions"), ("cafile", "tls_ca_file"), ("cacert", "tls_ca_file"), ("certfile", "tls_cert_file"),
    ("keyfile", "tls_key_file"), ("fingerprint", "tls_fingerprint"),
];

fn all() -> impl Iterator<Item = &'static str> {
    let lists = [OPTIONS, SECRETS, SWITCHES, OTHERS, LEVELS, TUNING, WEBSOCKET_ONLY, NOT_FOR_CLIENTS];
    ADDRESS_KINDS.into_iter().chain(lists).flatten().copied()
}

/// The keyword for `name`, which may be an alias and in either case: `PASSWORD` gives `passwd`.
pub fn canonical(name: &str) -> Option<&'static str> {
    let names = all().map(|keyword| (keyword, keyword));
    names.chain(ALIASES.iter().copied()).find(|(it, _)| it.eq_ignore_ascii_case(name)).map(|(_, it)| it)
}

pub fn is_secret(keyword: &str) -> bool {
    SECRETS.contains(&keyword)
}

/// Whether this parameter only tunes SAP's SDK. Leaving it out changes neither the user, nor the system, nor the
/// encryption.
pub fn only_tunes(keyword: &str) -> bool {
    LEVELS.contains(&keyword) || TUNING.contains(&keyword)
}

/// Whether this keyword decides which system gets the password.
pub fn names_a_system(keyword: &str) -> bool {
    matches!(keyword, "dest" | "saplogon_id")
        || (keyword != "group" && ADDRESS_KINDS.iter().any(|kind| kind.contains(&keyword)))
}

/// The keyword that `name` almost certainly means.
pub fn meant_by(name: &str) -> Option<&'static str> {
    let name = name.to_lowercase();
    let bare = name.replace(['_', '-', ' '], "");
    let known = FOREIGN_NAMES.iter().find(|(foreign, _)| *foreign == bare).map(|(_, keyword)| *keyword);
    let length = name.chars().count();
    let is_near = |it: &&str| it.len().abs_diff(length) <= 1 && strsim::osa_distance(it, &name) <= 1;
    known.or_else(|| all().find(is_near))
}

/// Whether `name` is a keyword of a connection, or almost certainly means one.
pub fn is_connection_keyword(name: &str) -> bool {
    canonical(name).or_else(|| meant_by(name)).is_some()
}

/// What to say after "unknown keyword".
pub fn hint(name: &str) -> String {
    match meant_by(name).map_or_else(
        || did_you_mean(name, all().collect::<BTreeSet<_>>()),
        |it| format!(" Did you mean {it}?"),
    ) {
        guess if guess.is_empty() => format!(
            " The usual ones are ashost, sysnr, mshost, sysid, group, saprouter, wshost, wsport, tls_ca_file, snc_partnername, \
             client, user, passwd, lang, dest, {}.",
            OPTIONS.join(", ")
        ),
        guess => guess,
    }
}
