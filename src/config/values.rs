//! Parses single values as users type them: sizes, durations, switches, hosts.

use std::ops::RangeInclusive;
use std::time::Duration;

use crate::error::{Error, Result};

const MAX_SECONDS: f64 = 1e7;
/// A smaller number without a unit is refused, since the user probably meant megabytes or rows.
const MIN_SIZE_WITHOUT_UNIT: f64 = 65_536.0;

pub fn expected(name: &str, what: &str, text: &str) -> Error {
    Error::config(format!("{name} must be {what}, not {text:?}."))
}

/// Bytes, from a number with or without a unit. KB, MB and GB count in thousands, KiB, MiB and GiB in 1,024s.
pub fn parse_size(name: &str, text: &str) -> Result<usize> {
    let lower = text.trim().to_lowercase();
    let number = lower.trim_end_matches(char::is_alphabetic);
    let unit = match &lower[number.len()..] {
        "" | "b" => 1,
        "kb" => 1_000,
        "mb" => 1_000_000,
        "gb" => 1_000_000_000,
        "tb" => 1_000_000_000_000,
        "k" | "kib" => 1 << 10,
        "m" | "mib" => 1 << 20,
        "g" | "gib" => 1 << 30,
        "t" | "tib" => 1 << 40,
        _ => 0u64,
    };
    match number.trim_end().parse::<f64>().map(|number| (number * unit as f64).round()) {
        Ok(1.0..MIN_SIZE_WITHOUT_UNIT) if number == lower => Err(Error::config(format!(
            "{name} needs a unit: {number} alone counts bytes, not megabytes or rows. Write \"{number}MiB\", or \
             \"{number}B\" if you do mean bytes."
        ))),
        Ok(bytes) if (1.0..=(1u64 << 53) as f64).contains(&bytes) => Ok(bytes as usize),
        _ => Err(expected(
            name,
            "a positive number of bytes, or a size such as \"256MiB\" or \"1.5 GB\"",
            text,
        )),
    }
}

pub fn count(name: &str, text: &str, range: RangeInclusive<usize>) -> Result<usize> {
    let what = || format!("a whole number from {} to {}", range.start(), range.end());
    text.parse().ok().filter(|count| range.contains(count)).ok_or_else(|| expected(name, &what(), text))
}

/// A number of seconds, or a span with units.
pub fn seconds(name: &str, text: &str) -> Result<Duration> {
    match text.parse().ok().or_else(|| span(text)) {
        Some(seconds @ 0.001..=MAX_SECONDS) => Ok(Duration::from_secs_f64(seconds)),
        _ => {
            let what = format!("a number of seconds from 0.001 to {MAX_SECONDS}, or a span such as 10m");
            Err(expected(name, &what, text))
        }
    }
}

/// A span such as `90s`, `15m`, `1h 30min` or `2d`. Only zero needs no unit.
pub fn parse_duration(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(span(text)?).ok()
}

fn span(text: &str) -> Option<f64> {
    let text = text.trim().to_lowercase();
    let (mut rest, mut seconds) = (text.as_str(), (text == "0").then_some(0.0));
    while !rest.is_empty() && text != "0" {
        let (number, tail) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && c != '.')?);
        let tail = tail.trim_start();
        let (unit, tail) = tail.split_at(tail.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(tail.len()));
        let unit = match unit {
            "s" | "sec" | "second" | "seconds" => 1.0,
            "m" | "min" | "minute" | "minutes" => 60.0,
            "h" | "hour" | "hours" => 3600.0,
            "d" | "day" | "days" => 86_400.0,
            _ => return None,
        };
        *seconds.get_or_insert(0.0) += unit * number.parse::<f64>().ok()?;
        rest = tail.trim_start();
    }
    seconds
}

/// Pads a number to `width` digits, since YAML and Python's integers lose leading zeros.
pub fn digits(name: &str, text: &str, width: usize, what: &str) -> Result<String> {
    if text.len() <= width && text.bytes().all(|byte| byte.is_ascii_digit()) {
        Ok(format!("{text:0>width$}"))
    } else {
        Err(expected(name, what, text))
    }
}

/// A number, or a word for on or off. As for SAP's SDK, every number but 0 is on.
pub fn level(text: &str) -> Option<i64> {
    match text.to_lowercase().as_str() {
        "true" | "on" | "yes" | "x" => Some(1),
        "false" | "off" | "no" => Some(0),
        number => number.parse().ok(),
    }
}

pub fn switch(name: &str, text: &str) -> Result<String> {
    level(text).map(|level| u8::from(level != 0).to_string()).ok_or_else(|| expected(name, "1 or 0", text))
}

pub fn one_of(name: &str, text: &str, choices: &[&str]) -> Result<String> {
    let choice = choices.iter().find(|choice| choice.eq_ignore_ascii_case(text));
    choice
        .map(|&it| it.to_owned())
        .ok_or_else(|| expected(name, &format!("one of {}", choices.join(", ")), text))
}

/// The name of an object in SAP, such as a logon group, of at most `width` characters.
pub fn name(name: &str, text: &str, width: usize) -> Result<String> {
    if (1..=width).contains(&text.chars().count()) {
        Ok(text.to_owned())
    } else {
        Err(expected(name, &format!("a name of 1 to {width} characters"), text))
    }
}

/// A SHA-256 in lower-case digits, from any of the ways in which browsers and OpenSSL show one.
pub fn fingerprint(name: &str, text: &str) -> Result<String> {
    let lower = text.rsplit('=').next().unwrap_or(text).to_lowercase();
    let digits = lower.replace("sha256:", "").replace([':', ' ', '-', '"', '\'', '\u{200e}'], "");
    if digits.len() == 64 && digits.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        Ok(digits)
    } else {
        Err(expected(name, "the certificate's SHA-256 fingerprint, which has 64 hexadecimal digits", text))
    }
}

/// An absolute path, which still holds after a change of directory. The text is not quoted, since it may be a key.
pub fn file(name: &str, text: &str) -> Result<String> {
    let in_home = text.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    match std::path::absolute(in_home.unwrap_or_else(|| text.into())) {
        Ok(path) if !text.contains("-----") => Ok(path.to_string_lossy().into_owned()),
        _ => Err(Error::config(format!("{name} must be the path of a file, and not its content."))),
    }
}

pub fn is_host(text: &str) -> bool {
    let is_name = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte));
    (1..=100).contains(&text.len()) && (is_name || text.parse::<std::net::Ipv6Addr>().is_ok())
}

pub fn is_service(text: &str) -> bool {
    let is_name = text.starts_with(|c: char| c.is_ascii_alphabetic()) && is_host(text);
    is_name || text.parse::<std::num::NonZeroU16>().is_ok()
}
