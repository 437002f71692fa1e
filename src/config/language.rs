//! SAP's one-character language keys. They are case-sensitive, and often not the ISO code's first letter.

use crate::error::{Error, Result};

#[rustfmt::skip]
const KEYS: &[(&str, char)] = &[
    ("AF", 'a'), ("AR", 'A'), ("BG", 'W'), ("CA", 'c'), ("CS", 'C'), ("DA", 'K'), ("DE", 'D'), ("EL", 'G'),
    ("EN", 'E'), ("ES", 'S'), ("ET", '9'), ("FI", 'U'), ("FR", 'F'), ("HE", 'B'), ("HI", '묩'), ("HR", '6'),
    ("HU", 'H'), ("ID", 'i'), ("IS", 'b'), ("IT", 'I'), ("JA", 'J'), ("KK", '뱋'), ("KO", '3'), ("LT", 'X'),
    ("LV", 'Y'), ("MS", '7'), ("NL", 'N'), ("NO", 'O'), ("PL", 'L'), ("PT", 'P'), ("RO", '4'), ("RU", 'R'),
    ("SH", 'd'), ("SK", 'Q'), ("SL", '5'), ("SR", '0'), ("SV", 'V'), ("TH", '2'), ("TR", 'T'), ("UK", '8'),
    ("VI", '쁩'), ("ZF", 'M'), ("ZH", '1'), ("Z1", 'Z'), ("Z2", '('), ("Z3", ')'), ("Z4", ','), ("Z5", '.'),
    ("Z6", '/'), ("Z7", ':'), ("Z8", ';'), ("Z9", '&'),
];

/// The key for a key, a two-letter code or a locale.
pub fn key(text: &str) -> Result<char> {
    let upper = text.to_uppercase();
    let code = match upper.split(['_', '-', '.']).collect::<Vec<_>>()[..] {
        ["ZH", "TW" | "HK" | "MO" | "HANT", ..] => "ZF",
        [code, ..] => code,
        [] => "",
    };
    let known = KEYS.iter().find(|(iso, key)| *iso == code || text.chars().eq([*key]));
    known.map(|(_, key)| *key).ok_or_else(|| {
        let codes: Vec<_> = KEYS.iter().map(|(iso, _)| *iso).collect();
        Error::config(format!(
            "lang must be a two-letter code such as \"EN\", a locale such as \"en_US\", or SAP's case-sensitive key \
             such as \"E\", not {text:?}. The codes are {}.",
            codes.join(", ")
        ))
    })
}
