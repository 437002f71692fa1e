//! Takes a path apart into its cloud, bucket and prefix. No error repeats the path, which may hold a secret.

use object_store::path::Path;

use super::windows;
use crate::error::{Error, Result};

/// The domains under which Azure serves storage accounts.
const AZURE_DOMAINS: [&str; 4] =
    ["core.windows.net", "core.usgovcloudapi.net", "core.chinacloudapi.cn", "fabric.microsoft.com"];

/// An object store, as the scheme of a URL names it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scheme {
    S3,
    Azure,
    Gcs,
}

impl Scheme {
    pub fn parse(name: &str) -> Result<Self> {
        match name.to_ascii_lowercase().as_str() {
            "s3" | "s3a" => Ok(Self::S3),
            "az" | "azure" | "abfs" | "abfss" => Ok(Self::Azure),
            "gs" | "gcs" => Ok(Self::Gcs),
            _ => {
                let is_name = name.len() <= 10 && name.chars().all(|c| c.is_ascii_alphanumeric());
                let given = if is_name { format!(", not {name}://") } else { String::new() };
                let [s3, azure, gcs] = [Self::S3, Self::Azure, Self::Gcs].map(Self::form);
                Err(Error::config(format!("The path is a local folder, {s3}, {azure} or {gcs}{given}.")))
            }
        }
    }

    /// The shortest of its names, which every other tool knows too.
    pub fn name(self) -> &'static str {
        match self {
            Self::S3 => "s3",
            Self::Azure => "az",
            Self::Gcs => "gs",
        }
    }

    fn form(self) -> &'static str {
        match self {
            Self::S3 => "s3://bucket/folder",
            Self::Azure => "abfss://container@account.dfs.core.windows.net/folder",
            Self::Gcs => "gs://bucket/folder",
        }
    }
}

/// A folder in an object store.
#[derive(Debug, PartialEq, Eq)]
pub struct Address {
    pub scheme: Scheme,
    /// In Azure, the container.
    pub bucket: String,
    /// Azure's storage account and its domain, if the URL names them.
    pub account: Option<(String, String)>,
    /// As it was written, without slashes at its ends. `%20` in it is three characters.
    pub prefix: String,
}

impl Address {
    /// Returns `None` for a local folder.
    pub fn parse(path: &str) -> Result<Option<Self>> {
        let url = path.split_once("://").filter(|(scheme, _)| !(cfg!(windows) && windows::is_drive(scheme)));
        let Some((scheme, rest)) = url else { return Ok(None) };
        let scheme = Scheme::parse(scheme)?;
        let malformed =
            || Error::config(format!("Write the path as {}, without `..` or `//`.", scheme.form()));
        let (authority, prefix) = rest.split_once('/').unwrap_or((rest, ""));
        let (bucket, account) = match authority.split_once('@') {
            Some((container, host)) if scheme == Scheme::Azure => {
                (container, Some(azure_account(host).ok_or_else(malformed)?))
            }
            _ => (authority, None),
        };
        // An Azure container with a dot is a host, written where the container belongs.
        let punctuation = if scheme == Scheme::Azure { "-_" } else { "-._" };
        let is_name = |c: char| c.is_ascii_alphanumeric() || punctuation.contains(c);
        if bucket.is_empty() || !bucket.chars().all(is_name) || Path::parse(prefix).is_err() {
            return Err(malformed());
        }
        let (bucket, prefix) = (bucket.to_owned(), prefix.trim_matches('/').to_owned());
        Ok(Some(Self { scheme, bucket, account, prefix }))
    }
}

fn azure_account(host: &str) -> Option<(String, String)> {
    let host = host.to_ascii_lowercase();
    let (account, service) = host.split_once('.')?;
    let domain = service.strip_prefix("dfs.").or(service.strip_prefix("blob."))?;
    (!account.is_empty() && AZURE_DOMAINS.contains(&domain)).then(|| (account.to_owned(), domain.to_owned()))
}
