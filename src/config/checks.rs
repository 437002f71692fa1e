//! From ranked settings to a [`Config`]: each value checked, and in its one spelling.

use std::time::Duration;

use super::keywords::{self, LEVELS, OPTIONS, SWITCHES};
use super::sources::RawConfig;
use super::{Config, RouterString, Transport, language, needs, route, services, unused, values};
use crate::error::{Error, Result};

pub fn check(mut settings: RawConfig) -> Result<Config> {
    unused::remove(&mut settings)?;
    let mut config = Config { demo: settings.demo.take(), ..Config::default() };
    for (&keyword, setting) in &settings.values {
        let text = setting.value.expose();
        let taken = if text.contains(char::is_control) {
            Err(Error::config(format!(
                "{keyword} holds a line break or another control character. Remove it."
            )))
        } else if OPTIONS.contains(&keyword) {
            set_option(&mut config, keyword, text)
        } else {
            set_parameter(&mut config, keyword, text)
        };
        taken.map_err(|error| setting.blame(error))?;
    }
    if !settings.has("connect_timeout") {
        config.connect_timeout = config.connect_timeout.min(config.timeout);
    }
    // Whoever names an SNC partner expects protection, whatever the SDK's default is.
    if !settings.has("snc_mode") && settings.values.keys().any(|keyword| keyword.starts_with("snc_")) {
        config.set_parameter("snc_mode", "1");
    }
    if config.demo.is_none() {
        needs::address(&mut config)?;
        needs::logon(&config)?;
    } else if let Some(keyword) =
        settings.values.keys().find(|it| keywords::names_a_system(it) || **it == "saprouter")
    {
        return Err(settings.values[keyword].blame(Error::config(format!(
            "demo:// starts a simulator of its own, and takes no {keyword}. For another system use sap://."
        ))));
    } else if !settings.has("transport") && !settings.has("sdk_path") {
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
            let (routers, host) = route::split_host(text).unwrap_or(("", text));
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
            let route = route::with_capitals(text);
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
        _ if LEVELS.contains(&keyword) => values::level(text).unwrap_or(0).to_string(),
        _ if SWITCHES.contains(&keyword) => values::switch(keyword, text)?,
        _ => text.to_owned(),
    };
    config.set_parameter(keyword, &value);
    Ok(())
}
