//! Which source of settings wins: keywords, the URL, the ini file or the environment.

use std::collections::BTreeMap;

use super::keywords::{self, OPTIONS, WAYS};
use super::{ini, url};
use crate::error::{Error, Result};
use crate::wire::Secret;

#[derive(Debug, Clone)]
pub struct Setting {
    pub value: Secret,
    /// Where the user wrote it, unless in a keyword: "the URL", "ERPL_CLIENT", or a file and line.
    pub origin: Option<String>,
}

impl Setting {
    /// The error, with the place to correct.
    pub fn blame(&self, error: Error) -> Error {
        match &self.origin {
            Some(origin) => Error::config(format!("In {origin}: {error}")),
            None => error,
        }
    }
}

#[derive(Debug, Default)]
pub struct RawConfig {
    pub demo: Option<Vec<(String, String)>>,
    pub values: BTreeMap<&'static str, Setting>,
}

impl RawConfig {
    /// Adds a value of the same source. An empty parameter is one that is not set, as it is for SAP's SDK.
    pub fn add(&mut self, keyword: &'static str, value: &str, origin: Option<&str>) -> Result<()> {
        let value = if keywords::is_secret(keyword) { value } else { value.trim() };
        if value.is_empty() && !OPTIONS.contains(&keyword) {
            return Ok(());
        }
        let setting = Setting { value: Secret::new(value), origin: origin.map(str::to_owned) };
        if value.contains("://") && !keywords::is_secret(keyword) {
            let message =
                format!("{keyword} takes no URL. A URL is the first argument of connect(), or ERPL_URL.");
            return Err(setting.blame(Error::config(message)));
        }
        match self.values.insert(keyword, setting.clone()) {
            Some(earlier) if earlier.value != setting.value => Err(setting
                .blame(Error::config(format!("{keyword} is given twice, with different values. Keep one.")))),
            _ => Ok(()),
        }
    }

    pub fn has(&self, keyword: &str) -> bool {
        self.values.contains_key(keyword)
    }

    pub fn text(&self, keyword: &str) -> Option<&str> {
        self.values.get(keyword).map(|setting| setting.value.expose())
    }

    /// Fills the gaps from a weaker source. Its way to the system is left out if this one has chosen another.
    fn over(mut self, mut weaker: Self) -> Self {
        if WAYS.iter().any(|way| self.has(way[0])) {
            let others = WAYS.iter().filter(|way| !self.has(way[0]));
            others.copied().flatten().for_each(|keyword| drop(weaker.values.remove(keyword)));
        }
        weaker.values.append(&mut self.values);
        Self { demo: self.demo.or(weaker.demo), values: weaker.values }
    }
}

fn from_keywords(options: &[(String, String)]) -> Result<RawConfig> {
    let mut settings = RawConfig::default();
    for (name, value) in options {
        let unknown = || Error::config(format!("Unknown connection keyword {name}.{}", keywords::hint(name)));
        settings.add(keywords::canonical(name).ok_or_else(unknown)?, value, None)?;
    }
    Ok(settings)
}

fn from_variables(environment: &BTreeMap<String, String>, wanted: fn(&str) -> bool) -> Result<RawConfig> {
    let mut settings = RawConfig::default();
    for (name, value) in environment.iter().filter(|(_, value)| !value.is_empty()) {
        if let Some(keyword) =
            name.strip_prefix("ERPL_").and_then(keywords::canonical).filter(|it| wanted(it))
        {
            settings.add(keyword, value, Some(name))?;
        }
    }
    Ok(settings)
}

pub fn gather(
    url: Option<&str>,
    url_origin: Option<&str>,
    options: &[(String, String)],
    environment: &BTreeMap<String, String>,
) -> Result<RawConfig> {
    let mut settings = from_keywords(options)?;
    if let Some(url) = url {
        settings = settings.over(url::parse(url, url_origin)?);
    } else if !settings.values.keys().any(|keyword| keywords::names_a_system(keyword)) {
        settings = settings.over(from_variables(environment, |_| true)?);
        if let Some(url) = environment.get("ERPL_URL").filter(|url| !url.is_empty()) {
            settings = settings.over(url::parse(url, Some("ERPL_URL"))?);
        }
    }
    if let Some(destination) = settings.values.remove("dest") {
        settings = settings.over(ini::destination(destination.value.expose(), environment)?);
        // For SAP's SDK, the destination's name is the default of the system ID.
        if settings.has("mshost") && !settings.has("msserv") {
            settings.values.entry("sysid").or_insert(destination);
        }
    }
    Ok(settings.over(from_variables(environment, |keyword| OPTIONS.contains(&keyword))?))
}
