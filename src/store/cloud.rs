//! Builds `object_store`'s client for a bucket, and knows the names of its options.

use std::str::FromStr;
use std::sync::Arc;

use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey, AwsCredential};
use object_store::azure::{AzureConfigKey, AzureCredential, MicrosoftAzureBuilder};
use object_store::gcp::{GcpCredential, GoogleCloudStorageBuilder, GoogleConfigKey};
use object_store::{ObjectStore, RetryConfig};

use super::address::{Address, Scheme};
use super::credentials::CachedCredentials;
use super::location::Location;
use super::redact::Redactor;
use crate::config::parse_duration;
use crate::error::{Error, Result};

const MAX_RETRIES: &str = "max_retries";
const RETRY_TIMEOUT: &str = "retry_timeout";

/// The one name of an option that `object_store` takes under several, or `None` if it does not know the name.
pub fn option_name(scheme: Scheme, name: &str) -> Option<String> {
    fn canonical<Key: FromStr + AsRef<str>>(name: &str) -> Option<String> {
        name.parse::<Key>().ok().map(|key| key.as_ref().to_owned())
    }
    match scheme {
        _ if [MAX_RETRIES, RETRY_TIMEOUT].contains(&name) => Some(name.to_owned()),
        Scheme::S3 => canonical::<AmazonS3ConfigKey>(name),
        Scheme::Azure => canonical::<AzureConfigKey>(name),
        Scheme::Gcs => canonical::<GoogleConfigKey>(name),
    }
}

/// Whether requests can be sent to this URL, and errors may show it.
pub fn is_endpoint(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || "-._~:/[]".contains(c))
        && reqwest::Url::parse(text).is_ok_and(|url| {
            ["http", "https"].contains(&url.scheme()) && text[url.scheme().len()..].starts_with("://")
        })
}

pub fn open(address: &Address, location: &Location, redactor: &Redactor) -> Result<Arc<dyn ObjectStore>> {
    // This fails only if a provider is already installed.
    let _ = Arc::unwrap_or_clone(crate::tls::provider()).install_default();
    build(address, location, redactor).map_err(|cause| {
        Error::config(format!(
            "The settings for {} are not usable: {}. Check storage_options and the cloud's variables.",
            location.path,
            redactor.redact(&cause.to_string())
        ))
    })
}

fn build(
    address: &Address,
    location: &Location,
    redactor: &Redactor,
) -> Result<Arc<dyn ObjectStore>, Box<dyn std::error::Error>> {
    let (mut options, mut retry) = (location.options.clone(), RetryConfig::default());
    if let Some(count) = options.remove(MAX_RETRIES) {
        retry.max_retries = count.parse()?;
    }
    if let Some(span) = options.remove(RETRY_TIMEOUT) {
        retry.retry_timeout = parse_duration(&span).ok_or("retry_timeout is no duration")?;
    }
    // The three builders have the same methods, but no trait.
    macro_rules! configured {
        ($builder:expr, $convert:expr) => {{
            let mut builder = $builder.with_retry(retry);
            for (name, value) in options {
                builder = builder.with_config(name.parse()?, value);
            }
            if let Some(source) = &location.credentials {
                builder = builder.with_credentials(CachedCredentials::new(source, redactor, $convert));
            }
            Arc::new(builder.build()?)
        }};
    }
    let bucket = &address.bucket;
    Ok(match address.scheme {
        Scheme::S3 => configured!(AmazonS3Builder::new().with_bucket_name(bucket), |it| AwsCredential {
            key_id: it.key_id.unwrap_or_default(),
            secret_key: it.secret,
            token: it.session_token,
        }),
        Scheme::Azure => configured!(MicrosoftAzureBuilder::new().with_container_name(bucket), |it| {
            AzureCredential::BearerToken(it.secret)
        }),
        Scheme::Gcs => configured!(GoogleCloudStorageBuilder::new().with_bucket_name(bucket), |it| {
            GcpCredential { bearer: it.secret }
        }),
    })
}
