//! Reads `sapnwrfc.ini`: lines of `KEY=value`, where each `DEST=name` starts a destination.
//!
//! This parser accepts more than SAP's SDK does (UTF-16, keys in either case, quotes, comments after a value), so
//! erpl gives the SDK the values and never the destination's name. Like the SDK, it skips prose and the keys of
//! other programs. Unlike the SDK, it refuses a line that was plainly meant as a setting and would have no effect.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::raw::RawConfig;
use super::{keywords, values};
use crate::error::{Error, Result, did_you_mean};

const FILE_NAME: &str = "sapnwrfc.ini";
const MAX_BYTES: u64 = 16 << 20;
const QUOTES: [(char, char); 4] = [('"', '"'), ('\'', '\''), ('“', '”'), ('‘', '’')];

struct Section<'a> {
    name: &'a str,
    /// Each line with its line number.
    lines: Vec<(usize, &'a str)>,
}

/// The settings of one destination, from the file or folder in `RFC_INI`, or else from the working directory.
pub fn destination(name: &str, environment: &BTreeMap<String, String>) -> Result<RawConfig> {
    let place = environment.get("RFC_INI").filter(|place| !place.is_empty()).map_or(".", String::as_str);
    let place = std::path::absolute(place).unwrap_or_else(|_| PathBuf::from(place));
    let path = if place.is_dir() { place.join(FILE_NAME) } else { place };
    let text = read(&path).map_err(|cause| {
        Error::config(format!(
            "Cannot read {} for dest={name:?}: {cause}. Put {FILE_NAME} in the working directory, or set RFC_INI \
             to its path.",
            path.display()
        ))
    })?;
    let sections = sections(&text);
    if sections.is_empty() && text.contains('\0') {
        return Err(Error::config(format!(
            "Cannot read {} for dest={name:?}: it holds NUL characters, as UTF-16 without a byte order mark does. Save \
             the file as UTF-8.",
            path.display()
        )));
    }
    let exact = sections.iter().rfind(|section| section.name == name);
    match exact.or_else(|| sections.iter().rfind(|section| section.name.eq_ignore_ascii_case(name))) {
        Some(section) => parse_section(section, &path),
        None => {
            let names: Vec<_> = sections.iter().map(|section| section.name).collect();
            let known = match names.as_slice() {
                [] => "It has none: each starts with a line DEST=name, without brackets.".to_owned(),
                _ => format!("It has {}.{}", names.join(", "), did_you_mean(name, names.iter().copied())),
            };
            Err(Error::config(format!("{} has no destination {name}. {known}", path.display())))
        }
    }
}

/// The file's text, with `\n` for every kind of line end. It is UTF-8, unless a byte order mark says UTF-16.
///
/// Invalid bytes become U+FFFD, and are an error only in a value that is used. So a file in Windows-1252 works if
/// its umlauts are all in comments or in other destinations.
fn read(path: &Path) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(std::io::Error::other(format!("it exceeds the limit of {} MiB", MAX_BYTES >> 20)));
    }
    // `copy` on Windows can append a Ctrl-Z as a single byte, which in UTF-16 would be half a character.
    if bytes.len() % 2 == 1 && bytes.ends_with(b"\x1a") {
        bytes.pop();
    }
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    Ok(text.replace("\r\n", "\n").replace('\r', "\n").replace(['\u{feff}', '\u{1a}'], ""))
}

fn sections(text: &str) -> Vec<Section<'_>> {
    let (mut sections, mut in_destination) = (Vec::<Section<'_>>::new(), false);
    let mut snc_for_all = Vec::new();
    for (number, line) in (1..).zip(text.lines().map(str::trim)) {
        if line.is_empty() || ["#", ";", "//", "/*"].iter().any(|mark| line.starts_with(mark)) {
            continue;
        }
        match assignment(line).map(|(key, value)| (keywords::canonical(key), uncommented(value))) {
            Some((Some("dest"), name)) if !name.is_empty() => {
                sections.push(Section { name: unquoted(name).unwrap_or(name), lines: Vec::new() });
                in_destination = true;
            }
            // Outside a destination, SNC settings apply to all destinations, unless they switch SNC off. The SDK
            // ignores them there, and so sends in plain text a password that was meant to be encrypted.
            Some((Some("snc_mode"), mode)) if !in_destination && values::level(mode) == Some(0) => {}
            Some((Some("snc_mode" | "snc_partnername"), _)) if !in_destination => {
                snc_for_all.push((number, line))
            }
            None if uncommented(line) == "DEFAULT" => in_destination = false,
            _ => {}
        }
        if let Some(section) = sections.last_mut().filter(|_| in_destination) {
            section.lines.push((number, line));
        }
    }
    for section in &mut sections {
        section.lines.splice(..0, snc_for_all.iter().copied());
    }
    sections
}

fn assignment(line: &str) -> Option<(&str, &str)> {
    line.split_once('=').map(|(key, value)| (key.trim(), value.trim()))
}

/// For a line that sets none of our keywords: the error message, if the line looks like a mistyped setting. That is
/// so if it resembles a keyword that the destination does not set elsewhere, as `CLEINT=100` does, or if it is
/// about SNC or TLS.
fn mistake(line: &str, is_set: impl Fn(&str) -> bool) -> Option<String> {
    const SEPARATORS: [char; 3] = [' ', '\t', ':'];
    let words: Vec<_> = line.split(SEPARATORS).filter(|word| !word.is_empty()).collect();
    let first = *words.first()?;
    let starts_with = |prefix| first.to_lowercase().starts_with(prefix);
    let protects = starts_with("snc") || starts_with("tls");
    match assignment(line).map(|(key, _)| (key, keywords::meant_by(key))) {
        Some((key, meant)) if meant.is_some() || !key.contains(SEPARATORS) => {
            let would_be_ignored = protects || meant.is_some_and(|keyword| !is_set(keyword));
            would_be_ignored.then(|| format!("unknown key {key}.{}", keywords::hint(key)))
        }
        _ => {
            let keyword =
                keywords::canonical(first).filter(|_| words.len() == 2 && first == first.to_uppercase());
            let would_be_ignored = starts_with("snc_") || keyword.is_some_and(|keyword| !is_set(keyword));
            would_be_ignored.then(|| "expected KEY=value, or a comment that starts with #.".to_owned())
        }
    }
}

fn uncommented(value: &str) -> &str {
    let value = value.trim();
    let mut comments = value.match_indices(['#', ';']).map(|(at, _)| &value[..at]);
    comments.find(|before| before.ends_with(char::is_whitespace)).unwrap_or(value).trim_end()
}

fn unquoted(value: &str) -> Option<&str> {
    QUOTES.iter().find_map(|&(open, close)| value.strip_prefix(open)?.strip_suffix(close))
}

fn parse_section(section: &Section<'_>, path: &Path) -> Result<RawConfig> {
    let mut raw = RawConfig::default();
    let (mut quotes_values, mut quoted_secret) = (false, None);
    let keys = section.lines.iter().filter_map(|(_, line)| assignment(line));
    let keys: BTreeSet<_> =
        keys.filter(|(_, value)| !value.is_empty()).map(|(key, _)| key.to_lowercase()).collect();
    let mut heading = None;
    for &(number, line) in &section.lines {
        let origin = format!("{}, line {number}", path.display());
        let wrong = |what: &str| Error::config(format!("In {origin}: {what}"));
        let setting = assignment(line).and_then(|(key, value)| Some((keywords::canonical(key)?, key, value)));
        let Some((keyword, key, value)) = setting else {
            if let Some(mistake) = mistake(line, |keyword| keys.contains(keyword)) {
                return Err(wrong(&mistake));
            }
            if line.starts_with('[') && line.ends_with(']') {
                heading = Some(wrong("a name in brackets starts no destination. Write DEST=name."));
            }
            continue;
        };
        if let Some(heading) = heading {
            return Err(heading);
        }
        // As for the SDK, an empty value changes nothing. If the destination has PASSWD, then PASSWORD is another
        // program's key.
        if value.is_empty() || (key.eq_ignore_ascii_case("password") && keys.contains(keyword)) {
            continue;
        }
        let value = if keywords::is_secret(keyword) {
            quoted_secret = quoted_secret.or(unquoted(value).map(|_| {
                wrong(&format!(
                    "other values stand in quotes, so it is unclear whether the quotes belong to {key}. Remove \
                     all quotes that are no part of a value."
                ))
            }));
            value
        } else {
            let value = uncommented(value);
            quotes_values |= unquoted(value).is_some();
            unquoted(value).unwrap_or(value)
        };
        if value.contains(char::REPLACEMENT_CHARACTER) {
            return Err(wrong(&format!("{key} is neither UTF-8 nor UTF-16. Save the file as UTF-8.")));
        }
        raw.values.remove(keyword);
        raw.add(keyword, value, Some(&origin))?;
    }
    raw.values.remove("dest");
    quoted_secret.filter(|_| quotes_values).map_or(Ok(raw), Err)
}
