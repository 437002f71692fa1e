//! Turns table and run names into folder names and back, and names the Parquet files.
//!
//! A special character becomes `~` and two hexadecimal digits: `/DMO/FLIGHT` is `~2FDMO~2FFLIGHT`. The usual `%`
//! would be decoded by every reader that takes a URL.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::error::{Error, Result};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
/// File systems allow 255 bytes, of which suffixes take some.
const LONGEST: usize = 230;

pub fn escape(name: &str) -> Result<String> {
    let mut text = utf8_percent_encode(name, ESCAPED).to_string().replace('%', "~");
    // Readers skip what starts with a dot or an underscore, and Windows drops a dot at the end.
    if text.starts_with(['.', '_']) {
        text = format!("~{:02X}{}", text.as_bytes()[0], &text[1..]);
    }
    if let Some(start) = text.strip_suffix('.') {
        text = format!("{start}~2E");
    }
    if text.is_empty() || text.len() > LONGEST {
        return Err(Error::config(format!(
            "{name:?} cannot name a folder. Use 1 to {LONGEST} letters, digits and dashes; other characters count three times or more."
        )));
    }
    Ok(text)
}

pub fn unescape(folder: &str) -> String {
    percent_decode_str(&folder.replace('~', "%")).decode_utf8_lossy().into_owned()
}

/// With the attempt in its name, a process that has lost its lease cannot overwrite its successor's file.
pub fn data_file(number: usize, attempt: u32) -> String {
    format!("part-{number:05}-{attempt:08x}.parquet")
}

/// The id of the attempt in a name that [`data_file`] has made. `None` for any other name.
pub fn attempt_of(file: &str) -> Option<u32> {
    let (number, attempt) = file.strip_prefix("part-")?.strip_suffix(".parquet")?.split_once('-')?;
    let attempt = u32::from_str_radix(attempt, 16).ok()?;
    (data_file(number.parse().ok()?, attempt) == file).then_some(attempt)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_is_one_visible_folder_and_comes_back() {
        for name in
            ["/DMO/FLIGHT", "..", ".", "../x", "_erpl", "a:b+c", "~2F", "%2F", "a=b", "ü\\", "a.", "C:"]
        {
            let folder = escape(name).unwrap();
            assert!(folder.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"~-_.".contains(&byte)));
            assert!(!folder.starts_with(['.', '_']) && !folder.ends_with('.'), "{folder}");
            assert_eq!(unescape(&folder), name);
        }
    }
}
