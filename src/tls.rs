//! What both ends of a TLS connection need: the algorithms, and certificates and keys from PEM files.

use std::sync::Arc;

use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds with a C compiler alone")]
pub fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

/// SHA-256, in lower-case hexadecimal digits.
pub fn fingerprint(certificate: &CertificateDer<'_>) -> String {
    let digest = ring::digest::digest(&ring::digest::SHA256, certificate);
    digest.as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}

fn text(keyword: &str, path: &str) -> Result<String, String> {
    let bytes = std::fs::read(path).map_err(|cause| format!("Cannot read {keyword} {path}: {cause}."))?;
    // In files that were joined, a section can follow another on its line, or a byte order mark.
    Ok(encoding_rs::UTF_8.decode(&bytes).0.replace("-----BEGIN", "\n-----BEGIN"))
}

/// At least one. `keyword` is what the user calls the file.
pub fn certificates(keyword: &str, path: &str) -> Result<Vec<CertificateDer<'static>>, String> {
    match CertificateDer::pem_slice_iter(text(keyword, path)?.as_bytes()).collect::<Result<Vec<_>, _>>() {
        Ok(found) if !found.is_empty() => Ok(found),
        _ => Err(format!(
            "{keyword} {path} is not a whole certificate in PEM, the text that starts with -----BEGIN CERTIFICATE-----. \
             `openssl x509 -inform der` converts a binary .cer or .crt file, `openssl pkcs7 -print_certs` a .p7b, and \
             `openssl pkcs12 -nodes` a .p12 or .pfx."
        )),
    }
}

/// A certificate's chain and its key, which is in the same file unless `key_file` names another. Each argument is a
/// keyword and its value.
pub fn identity(
    (cert_keyword, cert_file): (&str, &str),
    (key_keyword, key_file): (&str, Option<&str>),
) -> Result<(Vec<CertificateDer<'static>>, PrivateKeyDer<'static>), String> {
    let chain = certificates(cert_keyword, cert_file)?;
    let key = match key_file {
        Some(path) => private_key(key_keyword, path)?,
        None => private_key(cert_keyword, cert_file).map_err(|error| {
            format!("{error} If the key has a file of its own, name it in {key_keyword}.")
        })?,
    };
    Ok((chain, key))
}

fn private_key(keyword: &str, path: &str) -> Result<PrivateKeyDer<'static>, String> {
    PrivateKeyDer::from_pem_slice(text(keyword, path)?.as_bytes()).map_err(|_| {
        format!(
            "{keyword} {path} holds no unencrypted private key in PEM, the text that starts with -----BEGIN PRIVATE \
             KEY-----. `openssl pkey` removes a key's passphrase."
        )
    })
}
