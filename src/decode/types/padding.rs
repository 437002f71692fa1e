//! Which blanks around a value are padding, by its SAP type.

use crate::decode::unicode;
use crate::schema::SapType;

/// Whether blanks before a value are padding.
pub fn is_right_aligned(sap_type: SapType) -> bool {
    sap_type.is_integer() || matches!(sap_type, SapType::Packed | SapType::Float | SapType::DecFloat)
}

#[inline]
pub fn unpadded(sap_type: SapType, text: &[u8]) -> &[u8] {
    match sap_type {
        SapType::ShortString | SapType::String => text,
        _ if is_right_aligned(sap_type) => unicode::trim(text),
        _ => unicode::trim_end(text),
    }
}
