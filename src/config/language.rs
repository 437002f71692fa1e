//! SAP's one-character language keys. They are case-sensitive, and often not the ISO code's first letter.

use std::borrow::Cow;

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

/// The rest of ISO 639-1. A code that is in neither list is a mistake, such as JP for Japanese.
const OTHER_CODES: &str = "AA AB AE AK AM AN AS AV AY AZ BA BE BH BI BM BN BO BR BS CE CH CO CR CU CV CY DV DZ EE EO EU FA FF \
    FJ FO FY GA GD GL GN GU GV HA HO HT HY HZ IA IE IG II IK IO IU JV KA KG KI KJ KL KM KN KR KS KU KV KW KY LA LB LG LI LN \
    LO LU MG MH MI MK ML MN MR MT MY NA NB ND NE NG NN NR NV NY OC OJ OM OR OS PA PI PS QU RM RN RW SA SC SD SE SG SI SM SN \
    SO SQ SS ST SU SW TA TE TG TI TK TL TN TO TS TT TW TY UG UR UZ VE VO WA WO XH YI YO ZA ZU";

/// The key that SAP's SDK computes for a newer language, or for a regional variant such as 6N, British English.
fn computed(code: &str) -> Option<char> {
    let &[first, second] = code.as_bytes() else { return None };
    let is_variant = first.is_ascii_digit() && second.is_ascii_uppercase();
    let exists = is_variant || OTHER_CODES.split(' ').any(|other| other == code);
    exists.then(|| char::from_u32(0xac00 + 96 * u32::from(first - b' ') + u32::from(second - b' ')))?
}

/// The two-letter code of a language key.
pub fn code(key: char) -> Option<Cow<'static, str>> {
    if let Some((code, _)) = KEYS.iter().find(|(_, known)| *known == key) {
        return Some(Cow::Borrowed(code));
    }
    let number = u32::from(key).checked_sub(0xac00)?;
    let code: String =
        [number / 96, number % 96].into_iter().filter_map(|it| char::from_u32(it + 32)).collect();
    (computed(&code) == Some(key)).then_some(code.into())
}

/// SAP's key for a language, which may be given as a key (`E`), a two-letter code (`EN`) or a locale (`en_US`).
pub fn key(text: &str) -> Result<char> {
    let upper = text.to_uppercase();
    let code = match upper.split(['_', '-', '.']).collect::<Vec<_>>()[..] {
        ["ZH", "TW" | "HK" | "MO" | "HANT", ..] => "ZF",
        [code, ..] => code,
        [] => "",
    };
    let known = KEYS.iter().find(|(iso, key)| *iso == code || text.chars().eq([*key]));
    let is_computed = |key: &char| text.len() == key.len_utf8() && ('\u{ac00}'..='\u{d7a3}').contains(key);
    let key =
        known.map(|(_, key)| *key).or_else(|| computed(code)).or(text.chars().next().filter(is_computed));
    key.ok_or_else(|| {
        let codes: Vec<_> = KEYS.iter().map(|(iso, _)| *iso).collect();
        Error::config(format!(
            "lang must be a two-letter code such as \"EN\", a locale such as \"en_US\", or SAP's case-sensitive key \
             such as \"E\", not {text:?}. The usual codes are {}.",
            codes.join(", ")
        ))
    })
}
