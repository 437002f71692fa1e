//! The settings with which the system speaks SNC, and WebSocket RFC over TLS.

use std::sync::Arc;

use rustls::client::danger::HandshakeSignatureValid;
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, UnixTime};
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{DigitallySignedStruct, DistinguishedName, SignatureScheme};

use super::server::HOST;
use crate::gss::{Acceptor, Library};
use crate::tls;
use crate::wire::snc::Level;

pub struct Snc {
    pub name: String,
    pub acceptor: Acceptor,
    /// As the profile parameter snc/data_protection/min.
    pub least: Level,
}

impl Snc {
    pub fn new(library: &str, name: &str, least: u16) -> Result<Self, String> {
        let library =
            Library::load(library).map_err(|cause| format!("Cannot use snc_lib {library}: {cause}."))?;
        let acceptor = Acceptor::new(library, name).map_err(|cause| {
            format!("The simulator has no key for {name}: {cause}. Name its keytab in KRB5_KTNAME.")
        })?;
        Ok(Self { name: name.to_owned(), acceptor, least: Level::of_number(least) })
    }
}

#[derive(Debug, Clone, Default)]
pub struct WebSocketConfig {
    pub port: u16,
    pub tls: bool,
    /// Without them, the system makes a self-signed certificate.
    pub cert_file: Option<String>,
    pub key_file: Option<String>,
    /// The functions that may be called, if not all. A name may end in `*`.
    pub allowed: Option<Vec<String>>,
}

impl WebSocketConfig {
    /// The settings for TLS, and the fingerprint of the certificate.
    pub(super) fn tls(&self) -> Result<(Arc<rustls::ServerConfig>, String), String> {
        let (chain, key) = match &self.cert_file {
            Some(path) => tls::identity(("cert_file", path), ("key_file", self.key_file.as_deref()))?,
            None => {
                let made = rcgen::generate_simple_self_signed([HOST.into(), "localhost".into()])
                    .map_err(|it| it.to_string())?;
                (vec![made.cert.der().clone()], PrivateKeyDer::Pkcs8(made.signing_key.serialize_der().into()))
            }
        };
        let fingerprint = tls::fingerprint(&chain[0]);
        let clients = Arc::new(AnyClient(tls::provider().signature_verification_algorithms));
        let config = rustls::ServerConfig::builder_with_provider(tls::provider())
            .with_safe_default_protocol_versions()
            .and_then(|builder| builder.with_client_cert_verifier(clients).with_single_cert(chain, key))
            .map_err(|cause| format!("Cannot use cert_file and key_file: {cause}."))?;
        Ok((Arc::new(config), fingerprint))
    }
}

/// Takes no certificate, or any whose key the client has. The logon decides whose it is.
#[derive(Debug)]
struct AnyClient(WebPkiSupportedAlgorithms);

impl ClientCertVerifier for AnyClient {
    fn client_auth_mandatory(&self) -> bool {
        false
    }

    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: UnixTime,
    ) -> Result<ClientCertVerified, rustls::Error> {
        Ok(ClientCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.0)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.0)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.supported_schemes()
    }
}
