//! Scalars to and from ABAP's plain notation: `20240229`, `235901`, `-123.45`, `1E+40`, and for a UTCLONG its count of
//! ticks. Nothing is rounded or cut on the way.

use super::{DecFloat, Heap, Kind, Scalar, packed};
use crate::wire::Malformed;
use crate::wire::text::trimmed;

impl Scalar {
    /// `content` is that of a view. `None` for bytes, and for a number that is not valid.
    pub(super) fn format(self, content: &[u8]) -> Option<String> {
        match self.kind {
            Kind::Char | Kind::Numc | Kind::Date | Kind::Time => Some(trimmed(content)),
            Kind::String => Some(String::from_utf8_lossy(content).into_owned()),
            Kind::Raw | Kind::XString => None,
            Kind::Packed => Some(packed::format(packed::decode(content)?, self.decimals)),
            Kind::Float => Some(format!("{:?}", f64::from_le_bytes(content.try_into().ok()?))),
            Kind::DecFloat16 | Kind::DecFloat34 => Some(DecFloat::decode(content)?.to_string()),
            _ => Some(self.integer(content)?.to_string()),
        }
    }

    #[inline]
    pub(super) fn integer(self, bytes: &[u8]) -> Option<i64> {
        Some(match self.kind {
            Kind::Int1 => (*bytes.first()?).into(),
            Kind::Int2 => i16::from_le_bytes(bytes.try_into().ok()?).into(),
            Kind::Int4 => i32::from_le_bytes(bytes.try_into().ok()?).into(),
            Kind::Int8 | Kind::UtcLong => i64::from_le_bytes(bytes.try_into().ok()?),
            _ => return None,
        })
    }

    /// Writes the value that `text` stands for. The error does not quote it, since it may be a secret.
    pub fn parse(self, text: &str, slot: &mut [u8], heap: &mut Heap) -> Result<(), Malformed> {
        let written = match self.kind {
            Kind::String => return heap.store(text.into(), slot),
            Kind::Char | Kind::Numc | Kind::Date | Kind::Time => {
                return self.put_units(text.encode_utf16(), slot);
            }
            Kind::Raw | Kind::XString => None,
            Kind::Packed => {
                DecFloat::parse(text).and_then(|it| packed::encode(it.scaled(self.decimals)?, slot))
            }
            Kind::Float => text.parse().ok().map(|it: f64| slot.copy_from_slice(&it.to_le_bytes())),
            Kind::DecFloat16 | Kind::DecFloat34 => DecFloat::parse(text).and_then(|it| it.encode(slot)),
            _ => text.parse().ok().and_then(|number: i64| {
                slot.copy_from_slice(&number.to_le_bytes()[..self.width]);
                (self.integer(slot) == Some(number)).then_some(())
            }),
        };
        written.ok_or_else(|| self.misfit())
    }

    /// Writes characters, and blanks after them.
    pub fn put_units(self, mut units: impl Iterator<Item = u16>, slot: &mut [u8]) -> Result<(), Malformed> {
        const BLANK: u16 = b' ' as u16;
        slot.as_chunks_mut().0.fill_with(|| units.next().unwrap_or(BLANK).to_le_bytes());
        if units.all(|unit| unit == BLANK) { Ok(()) } else { Err(self.misfit()) }
    }

    /// Writes a RAWSTRING, or a RAW and zeros after it.
    pub fn put_bytes(self, bytes: &[u8], slot: &mut [u8], heap: &mut Heap) -> Result<(), Malformed> {
        if self.kind.is_string() {
            return heap.store(bytes.to_vec(), slot);
        }
        let (start, rest) = slot.split_at_mut_checked(bytes.len()).ok_or_else(|| self.misfit())?;
        start.copy_from_slice(bytes);
        rest.fill(0);
        Ok(())
    }

    pub fn misfit(self) -> Malformed {
        Malformed(format!("a value is not a valid {self}"))
    }
}
