//! SAProuter strings: `/H/host/S/port/W/password`, once for each router.

use crate::error::{Error, Result};
use crate::wire::Secret;
use crate::wire::router::Hop;

const DEFAULT_PORT: &str = "3299";
const MAX_ROUTERS: usize = 32;

/// The routers, each with the password that it asks for. A closing `/H/` may stand for the system.
pub fn parse(text: &str) -> Result<Vec<Hop>> {
    let wrong = || {
        Error::config(
            "saprouter must be a route such as \"/H/router\" or \"/H/router/S/3299/W/password\", once for each router.",
        )
    };
    let text = text.strip_suffix('/').unwrap_or(text);
    let text = text.strip_suffix("/H").or(text.strip_suffix("/h")).unwrap_or(text);
    let parts: Vec<_> = text.strip_prefix('/').ok_or_else(wrong)?.split('/').collect();
    let mut hops = Vec::<Hop>::new();
    for part in parts.chunks(2) {
        let &[letter, value] = part else { return Err(wrong()) };
        match (letter, hops.last_mut()) {
            _ if value.is_empty() => return Err(wrong()),
            ("H" | "h", _) if super::values::is_host(value) => {
                hops.push(Hop { host: value.to_owned(), service: DEFAULT_PORT.to_owned(), ..Hop::default() });
            }
            ("S" | "s", Some(hop)) if super::values::is_service(value) => hop.service = value.to_owned(),
            ("W" | "w" | "P" | "p", Some(hop)) => hop.password = Secret::new(value),
            _ => return Err(wrong()),
        }
    }
    if hops.len() > MAX_ROUTERS { Err(wrong()) } else { Ok(hops) }
}

/// A route and a host, from a host that has its route before it, as SAP Logon shows it.
pub fn split_host(text: &str) -> Option<(&str, &str)> {
    let at = text.to_ascii_uppercase().rfind("/H/")?;
    Some((&text[..at], &text[at + "/H/".len()..]))
}
