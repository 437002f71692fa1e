//! Writes a value of any type, as SAP's SDK does.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::escape::{element_name, escape};
use crate::wire::abap::{Kind, Type, View};

/// The XML from `<NAME>` to `</NAME>`.
pub fn encode(name: &str, value: View<'_>) -> Vec<u8> {
    let mut xml = Vec::new();
    element(&element_name(name), value, &mut xml);
    xml
}

fn element(name: &str, value: View<'_>, xml: &mut Vec<u8>) {
    xml.extend([b"<", name.as_bytes(), b">"].into_iter().flatten());
    match value.type_ {
        Type::Scalar(scalar) => escape(text(scalar.kind, value).as_bytes(), is_special, xml),
        Type::Structure(_) => {
            value.fields().for_each(|(field, it)| element(&element_name(&field.name), it, xml))
        }
        Type::Table(_) => value.rows().for_each(|row| element("item", row, xml)),
    }
    xml.extend([b"</", name.as_bytes(), b">"].into_iter().flatten());
}

fn is_special(byte: u8) -> bool {
    matches!(byte, b'&' | b'<' | b'>') || (byte < 0x20 && !matches!(byte, b'\t' | b'\n' | b'\r'))
}

fn text(kind: Kind, value: View<'_>) -> String {
    if matches!(kind, Kind::Raw | Kind::XString) {
        return BASE64_STANDARD.encode(value.content());
    }
    let text = value.text().unwrap_or_default();
    match kind {
        Kind::Date if text.len() == 8 && text.is_ascii() => {
            format!("{}-{}-{}", &text[..4], &text[4..6], &text[6..])
        }
        Kind::Time if text.len() == 6 && text.is_ascii() => {
            format!("{}:{}:{}", &text[..2], &text[2..4], &text[4..])
        }
        Kind::Float => text.parse().map_or(text, float),
        _ => text,
    }
}

/// As C's `%.32G`.
fn float(number: f64) -> String {
    let scientific = format!("{number:.31e}");
    let Some((mantissa, Ok(exponent))) =
        scientific.split_once('e').map(|(it, power)| (it, power.parse::<i32>()))
    else {
        return scientific;
    };
    let trimmed = |text: &str| {
        if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text }.to_owned()
    };
    match exponent {
        -4..32 => trimmed(&format!("{number:.*}", (31 - exponent) as usize)),
        _ => format!("{}E{exponent:+03}", trimmed(mantissa)),
    }
}
