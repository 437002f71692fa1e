//! Keywords and their values as the user wrote them, before the values are checked.

use std::collections::BTreeMap;

use super::keywords::{self, ADDRESS_KINDS, OPTIONS};
use super::values;
use crate::error::{Error, Result};
use crate::wire::Secret;

#[derive(Debug, Clone)]
pub struct RawValue {
    pub value: Secret,
    /// Where the user wrote it, unless in a keyword: "the URL", "ERPL_CLIENT", or a file and line.
    pub origin: Option<String>,
}

impl RawValue {
    /// Puts the origin of the value before the message, as in "In ERPL_CLIENT: client must be ...".
    pub fn with_origin(&self, error: Error) -> Error {
        match &self.origin {
            Some(origin) => Error::config(format!("In {origin}: {error}")),
            None => error,
        }
    }
}

/// The values of one source, or of several after [`Self::with_fallback`], by canonical keyword.
#[derive(Debug, Default)]
pub struct RawConfig {
    pub demo: Option<Vec<(String, String)>>,
    /// Whether a URL starts with `saps://`, which nothing may turn into plain text.
    pub is_saps: bool,
    pub values: BTreeMap<&'static str, RawValue>,
}

impl RawConfig {
    /// Adds a value. One source may not give a keyword two different values. An empty SAP parameter counts as not
    /// set, as it does for SAP's SDK.
    pub fn add(&mut self, keyword: &'static str, value: &str, origin: Option<&str>) -> Result<()> {
        let value = if keywords::is_secret(keyword) { value } else { value.trim() };
        if value.is_empty() && !OPTIONS.contains(&keyword) {
            return Ok(());
        }
        let entry = RawValue { value: Secret::new(value), origin: origin.map(str::to_owned) };
        if value.contains("://") && !keywords::is_secret(keyword) {
            let message =
                format!("{keyword} takes no URL. A URL is the first argument of connect(), or ERPL_URL.");
            return Err(entry.with_origin(Error::config(message)));
        }
        match self.values.insert(keyword, entry.clone()) {
            Some(earlier) if earlier.value != entry.value => Err(entry.with_origin(Error::config(format!(
                "{keyword} is given twice, with different values. Keep one."
            )))),
            _ => Ok(()),
        }
    }

    pub fn has(&self, keyword: &str) -> bool {
        self.values.contains_key(keyword)
    }

    pub fn text(&self, keyword: &str) -> Option<&str> {
        self.values.get(keyword).map(|entry| entry.value.expose())
    }

    /// Takes each value that is missing here from a source of lower precedence. If this source names a host, the
    /// other kinds of address are not taken: `mshost` in a keyword drops the `ashost` and `sysnr` of a URL.
    /// In the same way, `alias_user` drops `user`, and a request for encryption drops a switch that turns it off.
    pub fn with_fallback(mut self, mut weaker: Self) -> Self {
        if ADDRESS_KINDS.iter().any(|kind| self.has(kind[0])) {
            let others = ADDRESS_KINDS.iter().filter(|kind| !self.has(kind[0]));
            others.copied().flatten().for_each(|keyword| drop(weaker.values.remove(keyword)));
        }
        if self.has("alias_user") {
            weaker.values.remove("user");
        }
        let asks = |prefix| self.values.keys().any(|keyword| keyword.starts_with(prefix));
        let asks_for_tls = asks("tls_") || (self.has("wshost") && !weaker.has("wshost"));
        for (switch, is_asked_for) in [("snc_mode", asks("snc_")), ("use_tls", asks_for_tls)] {
            if is_asked_for && weaker.text(switch).and_then(values::level) == Some(0) {
                weaker.values.remove(switch);
            }
        }
        weaker.values.append(&mut self.values);
        Self {
            demo: self.demo.or(weaker.demo),
            is_saps: self.is_saps || weaker.is_saps,
            values: weaker.values,
        }
    }
}
