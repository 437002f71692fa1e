//! Which source of settings wins: keywords, the URL, the ini file or the environment.

use std::collections::BTreeMap;

use super::keywords::{self, OPTIONS};
use super::raw::RawConfig;
use super::{ini, url};
use crate::error::{Error, Result};

fn from_keywords(options: &[(String, String)]) -> Result<RawConfig> {
    let mut raw = RawConfig::default();
    for (name, value) in options {
        let unknown = || Error::config(format!("Unknown connection keyword {name}.{}", keywords::hint(name)));
        raw.add(keywords::canonical(name).ok_or_else(unknown)?, value, None)?;
    }
    Ok(raw)
}

fn from_variables(environment: &BTreeMap<String, String>, wanted: fn(&str) -> bool) -> Result<RawConfig> {
    let mut raw = RawConfig::default();
    for (name, value) in environment.iter().filter(|(_, value)| !value.is_empty()) {
        if let Some(keyword) =
            name.strip_prefix("ERPL_").and_then(keywords::canonical).filter(|it| wanted(it))
        {
            raw.add(keyword, value, Some(name))?;
        }
    }
    Ok(raw)
}

/// Merges all sources. `url_origin` is what error messages call the URL.
pub fn gather(
    url: Option<&str>,
    url_origin: Option<&str>,
    options: &[(String, String)],
    environment: &BTreeMap<String, String>,
) -> Result<RawConfig> {
    let mut raw = from_keywords(options)?;
    if let Some(url) = url {
        raw = raw.with_fallback(url::parse(url, url_origin)?);
    } else if !raw.values.keys().any(|keyword| keywords::names_a_system(keyword)) {
        raw = raw.with_fallback(from_variables(environment, |_| true)?);
        if let Some(url) = environment.get("ERPL_URL").filter(|url| !url.is_empty()) {
            raw = raw.with_fallback(url::parse(url, Some("ERPL_URL"))?);
        }
    }
    if let Some(destination) = raw.values.remove("dest") {
        raw = raw.with_fallback(ini::destination(destination.value.expose(), environment)?);
        // For SAP's SDK, the destination's name is the default of the system ID.
        if raw.has("mshost") && !raw.has("msserv") {
            raw.values.entry("sysid").or_insert(destination);
        }
    }
    Ok(raw.with_fallback(from_variables(environment, |keyword| OPTIONS.contains(&keyword))?))
}
