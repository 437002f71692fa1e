//! Connects to an S3 bucket with the settings in the usual AWS environment variables.

use std::time::Duration;

use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey as Key};
use object_store::{ClientConfigKey, RetryConfig};

use crate::error::{Error, Result};

pub fn open(bucket: &str) -> Result<AmazonS3> {
    // This fails only if a provider is already installed.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds with a C compiler alone")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let refused =
        |cause| Error::config(format!("The AWS variables for s3://{bucket} are not usable: {cause}."));
    configured(
        std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?))),
    )?
    .with_bucket_name(bucket)
    .build()
    .map_err(refused)
}

/// Cuts an error from S3 down to its code and message. The rest can repeat the request, with the access key and the
/// session token.
pub fn without_credentials(error: &str) -> String {
    let Some((before, body)) = error.split_once("<Error>") else { return error.to_owned() };
    let element =
        |name| Some(body.split_once(&format!("<{name}>"))?.1.split_once('<')?.0.trim_end_matches('.'));
    let said: Vec<_> = ["Code", "Message"].into_iter().filter_map(element).collect();
    format!("{}{}", before.split_once("<?xml").map_or(before, |(start, _)| start), said.join(": "))
}

/// Applies the `AWS_` variables. Without keys, `object_store` would ask AWS's metadata service for them. That must
/// not happen for another vendor's store, so an endpoint without both keys is refused.
fn configured(variables: impl Iterator<Item = (String, String)>) -> Result<AmazonS3Builder> {
    let retries =
        RetryConfig { max_retries: 8, retry_timeout: Duration::from_secs(120), ..Default::default() };
    let mut builder = AmazonS3Builder::new().with_retry(retries);
    let mut has_profile = false;
    for (name, value) in
        variables.filter(|(name, value)| name.starts_with("AWS_") && !value.trim().is_empty())
    {
        has_profile |= name == "AWS_PROFILE";
        if let Ok(key) = name.to_lowercase().parse() {
            if value.trim().contains(char::is_control) {
                return Err(Error::config(format!("{name} holds a control character. Set it again.")));
            }
            builder = builder.with_config(key, value.trim());
        }
    }
    let endpoint = builder.get_config_value(&Key::S3Endpoint).or(builder.get_config_value(&Key::Endpoint));
    let has_id = builder.get_config_value(&Key::AccessKeyId).is_some();
    let has_secret = builder.get_config_value(&Key::SecretAccessKey).is_some();
    if !(has_id && has_secret) && (endpoint.is_some() || has_profile || has_id || has_secret) {
        return Err(Error::config(
            "Set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. With an endpoint, a profile or one of the two, \
             erpl looks for credentials nowhere else. For a profile, use `aws configure export-credentials`.",
        ));
    }
    match endpoint.map(|endpoint| reqwest::Url::parse(&endpoint)) {
        None => Ok(builder),
        Some(Ok(url)) if matches!(url.scheme(), "http" | "https") && url.password().is_none() => Ok(builder
            .with_config(Key::Client(ClientConfigKey::AllowHttp), (url.scheme() == "http").to_string())),
        Some(_) => {
            Err(Error::config("AWS_ENDPOINT_URL must be http:// or https://, a host, and perhaps a port."))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_accepted(variables: &[(&str, &str)]) -> bool {
        configured(variables.iter().map(|&(name, value)| (name.to_owned(), value.to_owned()))).is_ok()
    }

    #[test]
    fn an_endpoint_or_a_key_rules_out_every_other_source_of_credentials() {
        let (id, secret) = (("AWS_ACCESS_KEY_ID", "a"), ("AWS_SECRET_ACCESS_KEY", "b"));
        for name in ["AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT"] {
            let endpoint = (name, "http://127.0.0.1:9000");
            assert!(is_accepted(&[endpoint, id, secret]));
            assert!(!is_accepted(&[endpoint]));
            assert!(!is_accepted(&[endpoint, (id.0, ""), (secret.0, "")]));
            assert!(!is_accepted(&[(name, "127.0.0.1:9000"), id, secret]));
        }
        assert!(!is_accepted(&[id]) && !is_accepted(&[secret]) && !is_accepted(&[("AWS_PROFILE", "x")]));
    }
}
