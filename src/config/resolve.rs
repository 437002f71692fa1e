//! Builds a [`Config`] from the merged sources. Each value is checked and normalised: `client=1` becomes `001`.

use std::collections::BTreeMap;
use std::time::Duration;

use super::keywords::{self, LEVELS, OPTIONS, SWITCHES};
use super::raw::RawConfig;
use super::{Config, RouterString, Transport, language, required, router, services, sources, unused, values};
use crate::error::{Error, Result};

impl Config {
    /// Keywords take precedence over the URL, and the URL over the ini file. If the call names a system, the
    /// environment gives only defaults for erpl's own options, so that one system's password is never sent to
    /// another.
    pub fn resolve(
        url: Option<&str>,
        options: &[(String, String)],
        environment: &BTreeMap<String, String>,
    ) -> Result<Self> {
        check(sources::gather(url, Some("the URL"), options, environment)?)
    }

    /// As [`Self::resolve`], for a URL that a program has built from other settings. Errors do not mention the URL,
    /// which the user has never seen.
    pub fn resolve_generated(
        url: &str,
        options: &[(String, String)],
        environment: &BTreeMap<String, String>,
    ) -> Result<Self> {
        check(sources::gather(Some(url), None, options, environment)?)
    }
}

fn check(mut raw: RawConfig) -> Result<Config> {
    unused::remove(&mut raw)?;
    let mut config = Config { demo: raw.demo.take(), ..Config::default() };
    for (&keyword, entry) in &raw.values {
        let text = entry.value.expose();
        let taken =
            if text.contains(char::is_control) && !(keyword.ends_with("_file") && text.contains("-----")) {
                Err(Error::config(format!(
                    "{keyword} holds a line break or another control character. Remove it."
                )))
            } else if OPTIONS.contains(&keyword) {
                set_option(&mut config, keyword, text)
            } else {
                set_parameter(&mut config, keyword, text)
            };
        taken.map_err(|error| entry.with_origin(error))?;
    }
    if !raw.has("connect_timeout") {
        config.connect_timeout = config.connect_timeout.min(config.timeout);
    }
    // A user who sets any SNC parameter expects encryption, whatever the SDK's default is.
    if !raw.has("snc_mode") && raw.values.keys().any(|keyword| keyword.starts_with("snc_")) {
        config.set_parameter("snc_mode", "1");
    }
    if config.demo.is_none() {
        required::complete_address(&mut config)?;
        required::check_logon(&config)?;
    } else if let Some(keyword) =
        raw.values.keys().find(|it| keywords::names_a_system(it) || **it == "saprouter")
    {
        return Err(raw.values[keyword].with_origin(Error::config(format!(
            "demo:// starts a simulator of its own, and takes no {keyword}. For another system use sap://."
        ))));
    } else if !raw.has("transport") && !raw.has("sdk_path") {
        config.transport = Transport::Native;
    }
    Ok(config)
}

fn set_option(config: &mut Config, keyword: &str, text: &str) -> Result<()> {
    match keyword {
        "transport" => config.transport = text.parse()?,
        "sdk_path" => {
            config.sdk_path = Some(std::path::absolute(text).map_err(|cause| {
                Error::config(format!("sdk_path must be the folder of SAP's NW RFC SDK: {cause}."))
            })?)
        }
        "partitions" => config.partitions = text.parse()?,
        "fetch_size" => config.fetch_size = values::parse_size(keyword, text)?,
        "max_connections" => config.max_connections = Some(values::count(keyword, text, 1..=10_000)?),
        "server_group" => config.server_group = Some(values::name(keyword, text, 20)?),
        "timeout" => config.timeout = values::seconds(keyword, text)?,
        "connect_timeout" => config.connect_timeout = values::seconds(keyword, text)?,
        "retries" => config.retries = values::count(keyword, text, 0..=1000)? as u32,
        "retry_for" if text.parse() == Ok(0.0) || values::parse_duration(text) == Some(Duration::ZERO) => {
            config.retry_for = Duration::ZERO
        }
        "retry_for" => config.retry_for = values::seconds(keyword, text)?,
        "read_function" => config.read_function = values::name(keyword, text, 30)?.to_uppercase(),
        _ => return Err(Error::internal(format!("the option {keyword} has no place"))),
    }
    Ok(())
}

fn set_parameter(config: &mut Config, keyword: &str, text: &str) -> Result<()> {
    let wrong = |what: &str| Err(Error::config(format!("{keyword} must be {what}.")));
    let value = match keyword {
        "ashost" | "mshost" | "gwhost" | "wshost" | "proxy_host" => {
            let (routers, host) = router::split_host(text).unwrap_or(("", text));
            if !values::is_host(host) {
                return wrong("a host name or an IP address, with no scheme, user or port");
            }
            if !routers.is_empty() {
                set_parameter(config, "saprouter", routers)?;
            }
            host.to_owned()
        }
        "saprouter" => {
            text.parse::<RouterString>()?;
            let route = router::with_uppercase_letters(text);
            if config.parameter(keyword).is_some_and(|earlier| earlier != route) {
                return wrong("given once: either on its own, or before the host");
            }
            route
        }
        "sysnr" => values::digits(
            keyword,
            text,
            2,
            "two digits, such as \"00\" (a port goes in gwserv, a system ID in sysid)",
        )?,
        "client" => values::digits(keyword, text, 3, "three digits, such as \"100\"")?,
        "gwserv" if values::is_service(text) => services::port(text)?.to_string(),
        "gwserv" => return wrong("a port such as 3300, or a service such as \"sapgw00\""),
        "msserv" if !values::is_service(text) => {
            return wrong("a port such as 3600, or a service such as \"sapmsPRD\"");
        }
        "wsport" | "proxy_port" if values::is_service(text) => services::port(text)?.to_string(),
        "wsport" | "proxy_port" => return wrong("a port such as 443, or a service such as \"https\""),
        "sysid" if values::is_host(text) => text.to_uppercase(),
        "sysid" => return wrong("a system ID such as \"PRD\""),
        "group" => values::name(keyword, text, 20)?,
        "user" if text.chars().count() > 12 => {
            return wrong("at most 12 characters long; a longer name goes in alias_user");
        }
        "lang" => language::key(text)?.to_string(),
        "codepage" => values::digits(keyword, text, 4, "four digits, such as \"4103\"")?,
        "snc_qop" => values::one_of(keyword, text, &["1", "2", "3", "8", "9"])?,
        "tls_fingerprint" => values::fingerprint(keyword, text)?,
        "tls_ca_file" | "tls_cert_file" | "tls_key_file" => values::file(keyword, text)?,
        "snc_lib" if text.starts_with("~/") => values::file(keyword, text)?,
        // SAP's SDK insists on the prefix for the kind of name.
        "snc_partnername" | "snc_myname" if !text.contains(':') => format!("p:{text}"),
        _ if LEVELS.contains(&keyword) => values::level(text).unwrap_or(0).to_string(),
        _ if SWITCHES.contains(&keyword) => values::switch(keyword, text)?,
        _ => text.to_owned(),
    };
    config.set_parameter(keyword, &value);
    Ok(())
}
