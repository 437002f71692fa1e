//! TLS for WebSocket RFC: which certificates are trusted, and what to say about one that is not.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    AlertDescription, CertificateError, ClientConfig, DigitallySignedStruct, OtherError, RootCertStore,
    SignatureScheme,
};

use crate::config::Config;
use crate::error::{Cause, Error, Result};
use crate::tls;

fn unusable(message: impl AsRef<str>) -> Error {
    Error::config(message).caused_by(Cause::EncryptionFailed)
}

pub fn client_config(config: &Config) -> Result<Arc<ClientConfig>> {
    let builder = ClientConfig::builder_with_provider(tls::provider())
        .with_safe_default_protocol_versions()
        .map_err(Error::internal)?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(Trust::of(config)?));
    let Some(path) = config.parameter("tls_cert_file") else {
        return Ok(Arc::new(builder.with_no_client_auth()));
    };
    let key_file = ("tls_key_file", config.parameter("tls_key_file"));
    let (chain, key) = tls::identity(("tls_cert_file", path), key_file).map_err(unusable)?;
    builder.with_client_auth_cert(chain, key).map(Arc::new).map_err(|cause| {
        unusable(format!(
            "Cannot use the client certificate {path}. It must be of X.509 version 3 and the first in the file, and the key \
             must be its own ({cause})."
        ))
    })
}

/// A certificate must pass every check that is set.
#[derive(Debug)]
struct Trust {
    /// Checks the issuer, the dates and the host name.
    authorities: Option<Arc<dyn ServerCertVerifier>>,
    /// The content of `tls_ca_file`.
    listed: Vec<CertificateDer<'static>>,
    fingerprint: Option<String>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Trust {
    fn of(config: &Config) -> Result<Self> {
        let fingerprint = config.parameter("tls_fingerprint").map(str::to_owned);
        let mut listed = Vec::new();
        let authorities: Option<Arc<dyn ServerCertVerifier>> = match config.parameter("tls_ca_file") {
            Some(path) => {
                listed = tls::certificates("tls_ca_file", path).map_err(unusable)?;
                let mut roots = RootCertStore::empty();
                roots.add_parsable_certificates(listed.iter().cloned());
                let verifier = WebPkiServerVerifier::builder_with_provider(roots.into(), tls::provider()).build();
                Some(verifier.map_err(|_| unusable(format!("The certificates in tls_ca_file {path} are damaged. Export them again.")))?)
            }
            None if fingerprint.is_some() || config.is_on("tls_trust_all") => None,
            None => Some(Arc::new(rustls_platform_verifier::Verifier::new(tls::provider()).map_err(|cause| {
                unusable(format!("This machine's trusted certificates cannot be loaded ({cause}). Set tls_ca_file or tls_fingerprint."))
            })?)),
        };
        Ok(Self {
            authorities,
            listed,
            fingerprint,
            algorithms: tls::provider().signature_verification_algorithms,
        })
    }
}

/// Why a certificate is refused, as whole sentences.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Distrust(String);

fn distrust(sentences: String) -> rustls::Error {
    CertificateError::Other(OtherError(Arc::new(Distrust(sentences)))).into()
}

/// webpki finds this only in a certificate whose dates hold.
fn is_marked_as_ca(error: &CertificateError) -> bool {
    matches!(error, CertificateError::Other(other) if other.0.downcast_ref() == Some(&webpki::Error::CaUsedAsEndEntity))
}

fn advice(error: &CertificateError, fingerprint: &str, has_ca_file: bool) -> String {
    use CertificateError::*;
    match error {
        Expired | ExpiredContext { .. } => {
            "It has expired. Ask your Basis team to renew it (transaction STRUST).".into()
        }
        NotValidYet | NotValidYetContext { .. } => {
            "It is not valid yet. Check this machine's clock, or ask your Basis team (transaction STRUST)."
                .into()
        }
        NotValidForName | NotValidForNameContext { .. } => format!(
            "It is for another host name: {error}. Give wshost as the certificate has it, or ask your Basis team for one \
             with this name as a subject alternative name."
        ),
        _ if has_ca_file && (*error == UnknownIssuer || is_marked_as_ca(error)) => format!(
            "It is self-signed, or comes from an unknown CA: no chain leads to a certificate in tls_ca_file. Ask your Basis \
             team for their root CA and all intermediate ones, and put them into that file. Or, if they confirm that this is \
             their certificate, give tls_fingerprint=\"{fingerprint}\" in place of the file."
        ),
        _ => format!(
            "{}. Ask your Basis team for the certificates of their CA, and name that file in tls_ca_file. Or, if they \
             confirm that this is their certificate, set tls_fingerprint=\"{fingerprint}\".",
            match error {
                _ if *error == UnknownIssuer || is_marked_as_ca(error) =>
                    "It is self-signed, or comes from an unknown CA".into(),
                _ => format!("Its chain cannot be verified ({error})"),
            }
        ),
    }
}

impl ServerCertVerifier for Trust {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let fingerprint = tls::fingerprint(certificate);
        if self.fingerprint.as_ref().is_some_and(|pinned| *pinned != fingerprint) {
            return Err(distrust(format!(
                "Its SHA-256 is {fingerprint}, and not that in tls_fingerprint. Ask your Basis team whether they have replaced it."
            )));
        }
        let Some(authorities) = &self.authorities else { return Ok(ServerCertVerified::assertion()) };
        let verified = match authorities.verify_server_cert(certificate, intermediates, name, ocsp, now) {
            // OpenSSL marks a self-signed certificate as a CA, and users name that very one in `tls_ca_file`.
            Err(rustls::Error::InvalidCertificate(error))
                if is_marked_as_ca(&error) && self.listed.contains(certificate) =>
            {
                verify_server_name(&ParsedCertificate::try_from(certificate)?, name)
                    .map(|()| ServerCertVerified::assertion())
            }
            verified => verified,
        };
        verified.map_err(|error| match error {
            rustls::Error::InvalidCertificate(error) => {
                distrust(advice(&error, &fingerprint, !self.listed.is_empty()))
            }
            error => error,
        })
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

/// The error for a handshake with `place` that has failed.
pub fn refusal(error: &rustls::Error, place: &str) -> Error {
    use AlertDescription::*;
    let (advice, cause) = match error {
        rustls::Error::InvalidCertificate(CertificateError::Other(other)) if other.0.is::<Distrust>() => {
            (format!("its certificate is not trusted. {}", other.0), Cause::UntrustedCertificate)
        }
        rustls::Error::InvalidCertificate(error) => (
            format!(
                "its certificate cannot be used ({error}). Ask your Basis team for one of version 3, with an RSA key of at \
                 least 2,048 bits (transaction STRUST)."
            ),
            Cause::UntrustedCertificate,
        ),
        rustls::Error::AlertReceived(
            alert @ (CertificateRequired | BadCertificate | CertificateExpired | CertificateRevoked | CertificateUnknown | UnknownCA | AccessDenied),
        ) => (
            format!(
                "it demands a client certificate, or refuses this one ({alert:?}). Check tls_cert_file, and ask your Basis \
                 team whether the system trusts its CA (transaction STRUST)."
            ),
            Cause::EncryptionFailed,
        ),
        rustls::Error::InvalidMessage(_) => (
            "it does not speak TLS. Ask your Basis team for the HTTPS port (transaction SMICM), and give that in wsport.".to_owned(),
            Cause::NotRfc,
        ),
        error => (
            format!("{error}. Ask your Basis team whether it offers TLS 1.2 or 1.3 with ECDHE (ssl/ciphersuites), and whether it demands a client certificate."),
            Cause::EncryptionFailed,
        ),
    };
    Error::communication(format!("There is no TLS connection to {place}, and no logon was sent: {advice}"))
        .caused_by(cause)
        .retryable(false)
}
