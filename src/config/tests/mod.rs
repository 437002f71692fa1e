//! What the sources resolve to. Settings are written as `name=value` with `|` between them.

mod ini;
mod sources;
mod values;

use super::Config;
use crate::error::{Kind, Result};

const URL: &str = "sap://READER:hunter2@sap.example?sysnr=00&client=100";

fn pairs(text: &str) -> Vec<(String, String)> {
    let pairs = text.split('|').filter_map(|pair| pair.split_once('='));
    pairs.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
}

fn resolve(url: Option<&str>, options: &str, environment: &str) -> Result<Config> {
    Config::resolve(url, &pairs(options), &pairs(environment).into_iter().collect())
}

/// A complete logon, changed by these keywords.
fn with(options: &str) -> Result<Config> {
    resolve(Some(URL), options, "")
}

#[track_caller]
fn assert_parameters(config: Result<Config>, expected: &str) {
    let config = config.unwrap();
    for (name, value) in pairs(expected) {
        assert_eq!(config.parameter(&name).unwrap_or_default(), value, "{name}");
    }
}

#[track_caller]
fn assert_refused(config: Result<Config>, words: &str) {
    let error = config.unwrap_err();
    assert!(error.kind == Kind::Config && error.message.contains(words), "{error}");
    assert!(!error.message.contains("hunter"), "{error}");
}
