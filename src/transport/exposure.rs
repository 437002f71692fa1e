//! The rule that a password does not travel unencrypted to a public address.

use std::net::{IpAddr, SocketAddr};

use crate::config::{Config, Encryption};
use crate::error::{Cause, Error, Result};

/// Any address counts as public, unless it is in a range that is set aside for use within one site or provider.
pub fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(it) => {
            let is_shared = matches!(it.octets(), [100, 64..=127, ..]);
            !(it.is_private() || it.is_loopback() || it.is_link_local() || it.is_unspecified() || is_shared)
        }
        IpAddr::V6(it) => {
            !(it.is_unique_local() || it.is_loopback() || it.is_unicast_link_local() || it.is_unspecified())
        }
    }
}

/// What the first host of a connection receives in the clear.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exposure {
    /// No password, or the user has allowed it.
    Harmless,
    Password,
    /// The password is inside SNC, at a level that does not encrypt.
    UnsealedPassword,
    ProxyPassword,
}

impl Exposure {
    pub fn of(config: &Config) -> Self {
        let has = |keyword| config.parameter(keyword).is_some();
        let has_password = has("passwd") && !config.logs_on_by_snc();
        match config.encryption() {
            _ if config.allows_plain_text() => Self::Harmless,
            Encryption::Tls { .. } if has("proxy_host") && has("proxy_passwd") => Self::ProxyPassword,
            Encryption::None if has_password || has("mysapsso2") => Self::Password,
            snc @ Encryption::Snc(_) if !snc.is_private() && (has_password || has("mysapsso2")) => {
                Self::UnsealedPassword
            }
            _ => Self::Harmless,
        }
    }

    /// Those of a host's addresses that may be connected to. Fails if it has only others.
    pub fn admit(self, host: &str, addresses: &[SocketAddr]) -> Result<Vec<SocketAddr>> {
        let (what, advice) = match self {
            Self::Harmless => return Ok(addresses.to_vec()),
            Self::Password => (
                "The password",
                "Use WebSocket RFC (wshost and wsport) or SNC. If the way there is private after all, as in a VPN or a \
                 company network with public addresses, allow it with snc_mode=0.",
            ),
            Self::UnsealedPassword => {
                ("The password", "Set snc_qop=3, the level that encrypts, or allow it with use_tls=0.")
            }
            Self::ProxyPassword => {
                ("proxy_passwd", "If the way to the proxy is private after all, allow it with snc_mode=0.")
            }
        };
        let (public, private): (Vec<SocketAddr>, _) = addresses.iter().partition(|it| is_public(it.ip()));
        match public.first() {
            Some(address) if private.is_empty() => Err(Error::config(format!(
                "{what} would travel unencrypted to {host}, whose address {} is a public one. Nothing was sent. {advice}",
                address.ip()
            ))
            .caused_by(Cause::PublicAddress)),
            _ => Ok(private),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn admitted(options: &str, addresses: &[&str]) -> Result<Vec<String>> {
        let url = format!("sap://U@?client=1&{options}");
        let config = Config::resolve(Some(&url), &[], &Default::default()).unwrap();
        let addresses = Vec::from_iter(addresses.iter().map(|it| SocketAddr::new(it.parse().unwrap(), 1)));
        let admitted = Exposure::of(&config).admit("sap", &addresses)?;
        Ok(admitted.iter().map(|it| it.ip().to_string()).collect())
    }

    #[test]
    fn only_the_ranges_of_rfc_1918_6598_3927_4193_and_4291_are_private() {
        let private = "10.0.0.0 10.255.255.255 172.16.0.0 172.31.255.255 192.168.0.0 192.168.255.255 100.64.0.0 \
                       100.127.255.255 169.254.0.1 127.0.0.1 127.255.255.255 ::1 fc00::1 fdff::1 fe80::1 ::ffff:10.0.0.1";
        let public = "9.255.255.255 11.0.0.0 172.15.255.255 172.32.0.0 192.167.255.255 192.169.0.0 100.63.255.255 \
                      100.128.0.0 128.0.0.0 198.18.0.1 203.0.113.7 2001:db8::1 fbff::1 fe00::1 ::ffff:203.0.113.7 64:ff9b::a00:1";
        for (addresses, expected) in [(private, false), (public, true)] {
            for address in addresses.split_whitespace() {
                assert_eq!(is_public(address.parse().unwrap()), expected, "{address}");
            }
        }
    }

    #[test]
    fn a_plain_password_goes_to_no_public_address_and_the_error_names_a_keyword_that_allows_it() {
        for (options, keyword) in [
            ("ashost=a&sysnr=0&passwd=p", "snc_mode=0"),
            ("mshost=a&msserv=1&passwd=p", "snc_mode=0"),
            ("ashost=a&sysnr=0&saprouter=/H/r&passwd=p", "snc_mode=0"),
            ("ashost=a&sysnr=0&mysapsso2=ticket", "snc_mode=0"),
            ("ashost=a&sysnr=0&passwd=p&snc_partnername=p:a&snc_sso=0&snc_qop=2", "use_tls=0"),
            ("wshost=a&wsport=1&passwd=p&proxy_host=b&proxy_passwd=q", "snc_mode=0"),
        ] {
            let error = admitted(options, &["203.0.113.7"]).unwrap_err();
            assert!(error.message.contains(keyword) && error.message.contains("203.0.113.7"), "{error}");
            assert_eq!(admitted(options, &["203.0.113.7", "10.0.0.1"]).unwrap(), ["10.0.0.1"]);
            assert_eq!(admitted(&format!("{options}&{keyword}"), &["203.0.113.7"]).unwrap(), ["203.0.113.7"]);
        }
    }

    #[test]
    fn an_encrypted_password_goes_anywhere() {
        for options in [
            "wshost=a&wsport=1&passwd=p",
            "ashost=a&sysnr=0&passwd=p&snc_partnername=p:a&snc_sso=0",
            "ashost=a&sysnr=0&passwd=unsent&snc_partnername=p:a&snc_qop=1",
        ] {
            assert_eq!(admitted(options, &["203.0.113.7"]).unwrap(), ["203.0.113.7"], "{options}");
        }
    }
}
