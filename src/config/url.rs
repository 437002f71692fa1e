//! `sap://USER:password@host:port?keyword=value`, the same with `saps://` for WebSocket RFC over TLS, and `demo://`.
//!
//! In a malformed URL any part may be a piece of the password, so errors describe the URL and do not quote it.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::keywords;
use super::raw::RawConfig;
use crate::error::{Error, Result};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');
const ESCAPES: &str = "In a user, password or value, write @ as %40, / as %2F, ? as %3F, # as %23, & as %26, = as %3D and % as \
                       %25, or pass it as a keyword";

pub fn escape(text: &str) -> impl std::fmt::Display {
    utf8_percent_encode(text, RESERVED)
}

/// `origin` is where the user wrote the URL, for messages. It is `None` if a program has put the URL together.
pub fn parse(url: &str, origin: Option<&str>) -> Result<RawConfig> {
    let place = origin.map(|origin| format!("In {origin}: ")).unwrap_or_default();
    let wrong = |what: &str| Error::config(format!("{place}{what}."));
    let unescape = |text: &str| match percent_decode_str(text).decode_utf8() {
        Ok(text) => Ok(text.into_owned()),
        Err(_) => Err(wrong(&format!("a % escape is not UTF-8. {ESCAPES}"))),
    };
    let (scheme, rest) = url.trim().split_once("://").unwrap_or_default();
    let demo = scheme.eq_ignore_ascii_case("demo");
    let secure = scheme.eq_ignore_ascii_case("saps");
    if !demo && !secure && !scheme.eq_ignore_ascii_case("sap") {
        return Err(wrong(
            "expected sap://USER:password@host?sysnr=00&client=100, saps://USER:password@host:44300?client=100, or demo://",
        ));
    }
    let (location, query) = rest.split_once('?').unwrap_or((rest, ""));
    let authority = location.strip_suffix('/').unwrap_or(location);
    if authority.contains('/') || query.contains('@') || rest.contains('#') {
        return Err(wrong(&format!("a /, ?, # or @ is out of place. {ESCAPES}")));
    }
    let (credentials, address) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
    let (host, port) = split_address(address).ok_or_else(|| {
        wrong("expected a host after the @, and after a colon the gateway's port, as in sap://USER:password@host:3300")
    })?;

    let mut raw = RawConfig { demo: demo.then(Vec::new), is_saps: secure, ..RawConfig::default() };
    let address = match secure {
        true => [("wshost", host), ("wsport", port)],
        false => [("ashost", host), ("gwserv", port)],
    };
    for (keyword, value) in [("user", user), ("passwd", password)].into_iter().chain(address) {
        raw.add(keyword, &unescape(value)?, origin)?;
    }
    let misplaced = || wrong(&format!("expected keyword=value after the ? and after each &. {ESCAPES}"));
    let mut after_secret = false;
    for pair in query.split('&').filter(|pair| !pair.is_empty()) {
        let is_word =
            |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        let (name, value) = pair.split_once('=').filter(|(name, _)| is_word(name)).ok_or_else(misplaced)?;
        let keyword = keywords::canonical(name);
        let holds_secret = keyword.is_some_and(|it| keywords::is_secret(it) || it == "saprouter");
        // With a wrong separator, as in `user=A;passwd=B`, the password would become part of this value.
        if value.contains('=') && !holds_secret && !keyword.is_some_and(|it| it.starts_with("snc_")) {
            return Err(misplaced());
        }
        after_secret |= holds_secret;
        match (keyword, &mut raw.demo) {
            (Some(keyword), _) => raw.add(keyword, &unescape(value)?, origin)?,
            (None, _) if after_secret => {
                return Err(wrong(&format!("what follows a password is no keyword of connect(). {ESCAPES}")));
            }
            (None, Some(demo)) => demo.push((name.to_owned(), unescape(value)?)),
            (None, None) => {
                return Err(Error::config(format!("{place}unknown keyword {name}.{}", keywords::hint(name))));
            }
        }
    }
    if secure && !raw.has("wsport") {
        if raw.has("sysnr") {
            return Err(wrong(
                "saps:// takes no sysnr, but the system's HTTPS port, as in saps://USER@host:44300",
            ));
        }
        raw.add("wsport", "443", origin)?;
    }
    Ok(raw)
}

/// The host and the port, either of which may be empty.
fn split_address(address: &str) -> Option<(&str, &str)> {
    let (host, port) = match address.strip_prefix('[') {
        Some(bracketed) => bracketed.split_once(']')?,
        None => address.split_at(address.find(':').unwrap_or(address.len())),
    };
    match port.strip_prefix(':') {
        Some(port) => port.parse::<u16>().is_ok().then_some((host, port)),
        None => port.is_empty().then_some((host, port)),
    }
}
