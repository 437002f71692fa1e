//! How a [`Config`] protects the connection, and what the logon consists of.

use std::fmt;

use super::Config;
use crate::wire::snc::Level;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encryption {
    None,
    Tls {
        checks_certificate: bool,
    },
    /// The least protection. A server may raise it.
    Snc(Level),
}

impl Encryption {
    /// Whether only the named system can read what is sent.
    pub fn is_private(self) -> bool {
        matches!(self, Self::Tls { checks_certificate: true } | Self::Snc(Level::Sealed))
    }
}

impl fmt::Display for Encryption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::None => {
                "none: plain RFC protects neither password nor data. WebSocket RFC over TLS and SNC do."
            }
            Self::Tls { checks_certificate: true } => "TLS",
            Self::Tls { checks_certificate: false } => {
                "TLS, with whoever answers: tls_trust_all accepts any certificate."
            }
            Self::Snc(Level::Sealed) => "SNC",
            Self::Snc(_) => "SNC, at a level that does not encrypt. For that, set snc_qop=3 or 9.",
        })
    }
}

impl Config {
    pub fn encryption(&self) -> Encryption {
        match self.parameter("wshost") {
            Some(_) if self.parameter("use_tls") == Some("0") => Encryption::None,
            Some(_) => Encryption::Tls { checks_certificate: !self.is_on("tls_trust_all") },
            None if self.uses_snc() => {
                let number = self.parameter("snc_qop").and_then(|number| number.parse().ok());
                Encryption::Snc(number.map_or(Level::Sealed, Level::of_number))
            }
            None => Encryption::None,
        }
    }

    pub fn uses_snc(&self) -> bool {
        self.is_on("snc_mode")
    }

    /// Whether the SNC name logs the user on, in place of a password.
    pub fn logs_on_by_snc(&self) -> bool {
        self.uses_snc() && self.parameter("snc_sso") != Some("0")
    }

    /// Beside a password, a client certificate only opens the TLS connection, as a proxy may demand.
    pub fn logs_on_by_certificate(&self) -> bool {
        match self.parameter("tls_client_certificate_logon") {
            Some(switch) => switch == "1",
            None => self.parameter("tls_cert_file").is_some() && self.parameter("passwd").is_none(),
        }
    }

    /// Whether the user has said that a password may travel unencrypted.
    pub fn allows_plain_text(&self) -> bool {
        ["snc_mode", "use_tls"].iter().any(|switch| self.parameter(switch) == Some("0"))
    }
}
