//! SAProuter strings: `/H/host/S/port/W/password`, once for each router.

use super::values::{is_host, is_service};
use crate::error::{Error, Result};
use crate::wire::Secret;
use crate::wire::router::Hop;

const DEFAULT_PORT: &str = "3299";
const MAX_ROUTERS: usize = 32;

/// A parsed chain of SAProuters, the proxies through which a client reaches a system behind a firewall.
#[derive(Debug, Clone, Default)]
pub struct RouterString {
    /// At least one router, the nearest first.
    routers: Vec<Hop>,
    /// The password that the last router requires for the hop to the destination.
    password: Secret,
}

impl RouterString {
    /// Every hop, up to and including the destination.
    pub fn to(&self, host: &str, service: &str) -> Vec<Hop> {
        let last =
            Hop { host: host.to_owned(), service: service.to_owned(), password: self.password.clone() };
        self.routers.iter().cloned().chain([last]).collect()
    }
}

impl std::str::FromStr for RouterString {
    type Err = Error;

    /// A closing `/H/` may stand for the destination.
    fn from_str(text: &str) -> Result<Self> {
        let wrong = || {
            Error::config(
                "saprouter must be a route such as \"/H/router\" or \"/H/router/S/3299/W/password\", once for each router.",
            )
        };
        let text = text.strip_suffix("/H/").or(text.strip_suffix("/h/")).unwrap_or(text);
        let parts: Vec<_> = text.strip_prefix('/').ok_or_else(wrong)?.split('/').collect();
        let mut route = Self::default();
        for part in parts.chunks(2) {
            let &[letter, value] = part else { return Err(wrong()) };
            match (letter, route.routers.last_mut()) {
                ("H" | "h", _) if is_host(value) => {
                    let password = std::mem::take(&mut route.password);
                    route.routers.push(Hop {
                        host: value.to_owned(),
                        service: DEFAULT_PORT.to_owned(),
                        password,
                    });
                }
                ("S" | "s", Some(hop)) if is_service(value) => hop.service = value.to_owned(),
                // A /W/ password follows the router that asks for it, and so belongs to the next hop. The older /P/
                // follows the hop that it belongs to.
                ("W" | "w", Some(_)) => route.password = Secret::new(value),
                ("P" | "p", Some(hop)) => hop.password = Secret::new(value),
                _ => return Err(wrong()),
            }
        }
        if route.routers.len() > MAX_ROUTERS {
            return Err(Error::config(format!(
                "saprouter must be a route of at most {MAX_ROUTERS} routers."
            )));
        }
        Ok(route)
    }
}

/// Turns `/h/host/w/secret` into `/H/host/W/secret`. SAP's SDK mistakes a route with lower-case letters for a host
/// name, and would send it to a name server, password included.
pub fn with_uppercase_letters(route: &str) -> String {
    let normalized =
        |(index, part): (usize, &str)| if index % 2 == 1 { part.to_uppercase() } else { part.to_owned() };
    route.split('/').enumerate().map(normalized).collect::<Vec<_>>().join("/")
}

/// Splits a host that starts with its route, as SAP Logon shows it: `/H/router/H/sap` gives `/H/router` and `sap`.
pub fn split_host(text: &str) -> Option<(&str, &str)> {
    let at = text.to_ascii_uppercase().rfind("/H/")?;
    Some((&text[..at], &text[at + "/H/".len()..]))
}
