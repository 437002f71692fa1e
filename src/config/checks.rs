//! From ranked settings to a [`Config`]: each value in its one spelling, and nothing missing for a logon.

use super::keywords::{self, OPTIONS, SWITCHES, WAYS};
use super::sources::Settings;
use super::{Config, Route, Transport, language, route, values};
use crate::error::{Error, Result};

const NO_SYSTEM: &str = "No SAP system is named. Name one in any of these ways:
  erpl.connect(ashost=\"sap.example.com\", sysnr=\"00\", client=\"100\", user=\"READER\", passwd=...)
  erpl.connect(\"sap://READER:password@sap.example.com?sysnr=00&client=100\")
  erpl.connect(dest=\"PRD\"), for a destination in sapnwrfc.ini
  the environment variable ERPL_URL, which holds such a URL
To try erpl without SAP, use erpl.connect(\"demo://\").";

pub fn check(mut settings: Settings) -> Result<Config> {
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
        check_address(&mut config)?;
        check_logon(&config)?;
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
        "saprouter" if config.parameter(keyword).is_some_and(|earlier| earlier != text) => {
            return wrong("given once: either on its own, or before the host");
        }
        "saprouter" => text.parse::<Route>().map(|_| text.to_owned())?,
        "sysnr" => values::digits(
            keyword,
            text,
            2,
            "two digits, such as \"00\" (a port goes in gwserv, a system ID in sysid)",
        )?,
        "client" => values::digits(keyword, text, 3, "three digits, such as \"100\"")?,
        "gwserv" => match values::port(text) {
            Some(port) => port.to_string(),
            None => return wrong("a port such as 3300, or a service such as \"sapgw00\""),
        },
        "msserv" if !values::is_service(text) => {
            return wrong("a port such as 3600, or a service such as \"sapmsPRD\"");
        }
        "wsport" | "proxy_port" => values::count(keyword, text, 1..=65_535)?.to_string(),
        "sysid" if text.len() == 3 && text.bytes().all(|byte| byte.is_ascii_alphanumeric()) => {
            text.to_uppercase()
        }
        "sysid" => return wrong("three letters or digits, such as \"PRD\""),
        "group" => values::name(keyword, text, 20)?,
        "user" if text.chars().count() > 12 => {
            return wrong("at most 12 characters long; a longer name goes in alias_user");
        }
        "lang" => language::key(text)?.to_string(),
        "codepage" => values::digits(keyword, text, 4, "four digits, such as \"4103\"")?,
        "snc_qop" => values::one_of(keyword, text, &["1", "2", "3", "8", "9"])?,
        "trace" => values::count(keyword, text, 0..=4)?.to_string(),
        _ if SWITCHES.contains(&keyword) => values::switch(keyword, text)?,
        _ => text.to_owned(),
    };
    config.set_parameter(keyword, &value);
    Ok(())
}

fn check_address(config: &mut Config) -> Result<()> {
    let has = |keyword| config.parameter(keyword).is_some();
    let wrong = |message: &str| Err(Error::config(message));
    match WAYS.iter().map(|way| way[0]).filter(|host| has(host)).collect::<Vec<_>>()[..] {
        [] => match config.parameters.keys().find(|keyword| keywords::names_a_system(keyword)) {
            Some(keyword) => wrong(&format!(
                "{keyword} needs a host: ashost for an application server, or mshost for a logon group. A call that \
                 names any part of the address takes none of it from the environment."
            )),
            None => wrong(NO_SYSTEM),
        },
        ["ashost"] if !has("sysnr") => {
            let Some(port) = config.parameter("gwserv").and_then(values::port) else {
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
        [_] => Ok(()),
        ref hosts => {
            wrong(&format!("{} are different ways to reach a system. Keep one.", hosts.join(" and ")))
        }
    }
}

fn check_logon(config: &Config) -> Result<()> {
    let has = |keyword| config.parameter(keyword).is_some();
    let is = |keyword, value| config.parameter(keyword) == Some(value);
    // A message server can name the SNC partner itself.
    if config.uses_snc() && !has("snc_partnername") && !has("mshost") {
        return Err(Error::config(
            "SNC needs snc_partnername, the system's SNC name, such as \"p:CN=PRD, O=ACME\".",
        ));
    }
    let needs_no_password = has("mysapsso2")
        || has("x509cert")
        || is("tls_client_certificate_logon", "1")
        || (config.uses_snc() && !is("snc_sso", "0"));
    let needs = [
        ("client", has("client")),
        ("user", needs_no_password || has("user") || has("alias_user")),
        ("passwd", needs_no_password || has("passwd")),
    ];
    let missing: Vec<_> = needs.iter().filter(|(_, met)| !met).map(|(keyword, _)| *keyword).collect();
    if missing.is_empty() {
        return Ok(());
    }
    Err(Error::config(format!(
        "The logon lacks {}. Give client, user and passwd where the system is named: variables such as ERPL_PASSWD \
         count only if the environment names the system too.",
        missing.join(", ")
    )))
}
