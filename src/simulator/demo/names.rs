//! Program and table names that ascend with an index, so that a sorted table needs no storage.
//!
//! A name is a family's prefix, some words and an ending. Each of those lists is sorted and no entry is a prefix of
//! another, so names sort as their positions in the lists do.

use super::generators::{Generator, mix, push, text};

const WORDS: [&str; 64] = [
    "ACC", "ADR", "ALV", "API", "ARCH", "BAL", "BANK", "BOM", "BP", "BUS", "CALC", "CFG", "CO", "CRM",
    "CUST", "DB", "DOC", "EDI", "EHS", "ENQ", "FI", "FORM", "GEN", "GL", "GUI", "HR", "HTTP", "IDOC", "INV",
    "ITEM", "JOB", "KEY", "LOG", "MAP", "MAT", "MM", "MSG", "NODE", "OBJ", "ORD", "PAY", "PLAN", "PM", "PP",
    "QM", "REP", "RFC", "RULE", "SD", "SRV", "STAT", "SYS", "TAX", "TEST", "TOOL", "UI", "UPD", "USR", "VAR",
    "WF", "WM", "XML", "YE", "ZONE",
];

// Each `#` becomes a random digit or letter, without which names would compress better than real ones.
const CLASS_INCLUDES: &[&str] = &["CCDEF", "CCIMP", "CM0##", "CM1##", "CM2##", "CO", "CP", "CU"];
const INTERFACE_INCLUDES: &[&str] = &["IP", "IT", "IU"];
const GROUP_INCLUDES: &[&str] = &["$##", "F##", "I##", "U##"];
const ALONE: &[&str] = &["###"];
const RANDOM: &[u8; 32] = b"0123456789ABCDEFGHIKLMNOPRSTUVWX";

struct Family {
    prefix: &'static str,
    /// How many of every 1,000 names belong to this family.
    share: u64,
    words: u32,
    separator: &'static str,
    /// Classes and interfaces are filled up with `=` to 30 characters.
    filled: bool,
    endings: &'static [&'static str],
}

const fn classes(prefix: &'static str, share: u64, endings: &'static [&'static str]) -> Family {
    Family { prefix, share, words: 3, separator: "_", filled: true, endings }
}

const fn programs(prefix: &'static str, share: u64, words: u32, endings: &'static [&'static str]) -> Family {
    Family { prefix, share, words, separator: "", filled: false, endings }
}

const FAMILIES: [Family; 17] = [
    programs("/1BCDWB/", 30, 3, ALONE),
    classes("/AIF/CL_", 4, CLASS_INCLUDES),
    classes("/IWBEP/CL_", 16, CLASS_INCLUDES),
    programs("/SAPAPO/L", 12, 3, GROUP_INCLUDES),
    classes("CL_", 110, CLASS_INCLUDES),
    classes("CX_", 14, CLASS_INCLUDES),
    programs("DB", 9, 3, ALONE),
    programs("F", 80, 3, ALONE),
    programs("H", 70, 3, ALONE),
    classes("IF_", 16, INTERFACE_INCLUDES),
    programs("L", 300, 3, GROUP_INCLUDES),
    programs("M", 85, 3, ALONE),
    programs("R", 160, 4, ALONE),
    programs("SAPL", 75, 3, ALONE),
    programs("SAPM", 15, 3, ALONE),
    programs("Y", 1, 3, ALONE),
    programs("Z_", 3, 3, ALONE),
];

/// A given number of program names.
pub struct ProgramNames {
    seed: u64,
    /// For each family: the index of its first name, and the distance between two consecutive stems (a name without
    /// its ending) among all combinations of words.
    ranges: [(u32, u32); FAMILIES.len()],
}

impl ProgramNames {
    /// `count` is at most 2.9 million, above which the families run out of words.
    pub fn new(seed: u64, count: u64) -> Self {
        let mut start = 0;
        let ranges = FAMILIES.map(|family| {
            let names = (count * family.share).div_ceil(1000);
            let stride = (1 << (6 * family.words)) / names.div_ceil(family.endings.len() as u64);
            start += names;
            ((start - names) as u32, stride as u32)
        });
        Self { seed, ranges }
    }

    pub fn write(&self, index: u32, out: &mut Vec<u16>) {
        let which = self.ranges.partition_point(|&(start, _)| start <= index) - 1;
        let (family, (start, stride)) = (&FAMILIES[which], self.ranges[which]);
        let endings = family.endings.len() as u32;
        let (stem, ending) = ((index - start) / endings, (index - start) % endings);
        push(out, family.prefix);
        let position = stem * stride + mix(self.seed, (start + stem).into()) as u32 % stride;
        write_words(position, family.words, family.separator, out);
        if family.filled {
            out.resize(30, b'='.into());
        }
        let random = mix(!self.seed, index.into()).to_le_bytes();
        let ending = family.endings[ending as usize].bytes().zip(random);
        out.extend(ending.map(|(byte, random)| {
            u16::from(if byte == b'#' { RANDOM[usize::from(random % 32)] } else { byte })
        }));
    }
}

/// Writes name `index` of `count` ascending table names. `random` chooses among the names that keep this order.
pub fn write_table_name(index: u32, count: u32, random: u64, out: &mut Vec<u16>) {
    let stride = (1 << 18) / count;
    write_words(index * stride + random as u32 % stride, 3, "", out);
}

/// One to `most` words of up to four letters, with blanks between them.
pub fn words(most: u32) -> Generator {
    text(move |draw, out| write_words(draw.random as u32, 1 + draw.below(0, most), " ", out))
}

/// The words that are the digits of `position` in base 64.
fn write_words(position: u32, words: u32, separator: &str, out: &mut Vec<u16>) {
    for place in (0..words).rev() {
        push(out, WORDS[(position >> (6 * place)) as usize % 64]);
        if place > 0 {
            push(out, separator);
        }
    }
}
