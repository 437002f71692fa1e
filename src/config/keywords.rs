//! The names that a connection takes, and what kind of thing each one sets.

use crate::error::did_you_mean;

/// erpl's own options. They say how to read, never where or as whom.
#[rustfmt::skip]
pub const OPTIONS: &[&str] = &[
    "transport", "sdk_path", "partitions", "fetch_size", "max_connections", "server_group", "timeout",
    "connect_timeout", "retries", "retry_for", "read_function",
];

/// The three ways to reach a system. Each list starts with the host that chooses the way.
pub const WAYS: [&[&str]; 3] = [
    &["ashost", "sysnr", "gwhost", "gwserv"],
    &["mshost", "msserv", "sysid", "group"],
    &["wshost", "wsport"],
];

/// Taken exactly as given, and never shown.
const SECRETS: &[&str] = &["passwd", "mysapsso2", "x509cert", "proxy_passwd"];

/// Parameters that are 0 or 1.
#[rustfmt::skip]
pub const SWITCHES: &[&str] = &[
    "snc_mode", "snc_sso", "use_tls", "tls_client_certificate_logon", "tls_trust_all", "no_compression", "delta",
    "lcheck", "getsso2", "abap_debug", "use_symbolic_names",
];

#[rustfmt::skip]
const OTHERS: &[&str] = &[
    "dest", "saprouter", "client", "user", "lang", "alias_user", "pcs", "codepage", "snc_partnername",
    "snc_myname", "snc_qop", "snc_lib", "tls_client_pse", "proxy_host", "proxy_port", "proxy_user", "trace",
    "compression_type", "serialization_format", "on_cce", "use_sapgui",
];

const ALIASES: &[(&str, &str)] = &[("password", "passwd"), ("r3name", "sysid")];

/// What other tools call our keywords, without underscores.
#[rustfmt::skip]
const NEAR_MISSES: &[(&str, &str)] = &[
    ("host", "ashost"), ("hostname", "ashost"), ("server", "ashost"), ("port", "gwserv"), ("instance", "sysnr"),
    ("systemnumber", "sysnr"), ("sid", "sysid"), ("systemid", "sysid"), ("mandt", "client"), ("mandant", "client"),
    ("clientnum", "client"), ("username", "user"), ("login", "user"), ("pwd", "passwd"), ("language", "lang"),
    ("router", "saprouter"), ("destination", "dest"), ("logongroup", "group"), ("threads", "partitions"),
    ("partitionnum", "partitions"),
];

fn all() -> impl Iterator<Item = &'static str> {
    [OPTIONS, SECRETS, SWITCHES, OTHERS].into_iter().chain(WAYS).flatten().copied()
}

/// The keyword that `name` spells, in either case or by an alias.
pub fn canonical(name: &str) -> Option<&'static str> {
    let spellings = all().map(|keyword| (keyword, keyword));
    spellings.chain(ALIASES.iter().copied()).find(|(it, _)| it.eq_ignore_ascii_case(name)).map(|(_, it)| it)
}

pub fn is_secret(keyword: &str) -> bool {
    SECRETS.contains(&keyword)
}

/// Whether this keyword decides which system gets the password.
pub fn names_a_system(keyword: &str) -> bool {
    keyword == "dest" || (keyword != "group" && WAYS.iter().any(|way| way.contains(&keyword)))
}

/// The keyword that `name` almost certainly means.
pub fn meant_by(name: &str) -> Option<&'static str> {
    let name = name.to_lowercase();
    let bare = name.replace(['_', '-', ' '], "");
    let known = NEAR_MISSES.iter().find(|(miss, _)| *miss == bare).map(|(_, keyword)| *keyword);
    let length = name.chars().count();
    let is_near = |it: &&str| it.len().abs_diff(length) <= 1 && strsim::osa_distance(it, &name) <= 1;
    known.or_else(|| all().find(is_near))
}

/// What to say after "unknown keyword".
pub fn hint(name: &str) -> String {
    match meant_by(name).map_or_else(|| did_you_mean(name, all()), |it| format!(" Did you mean {it}?")) {
        guess if guess.is_empty() => format!(
            " The usual ones are ashost, sysnr, mshost, sysid, group, saprouter, client, user, passwd, lang, dest, {}.",
            OPTIONS.join(", ")
        ),
        guess => guess,
    }
}
