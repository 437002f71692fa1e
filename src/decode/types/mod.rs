//! The families of SAP types, a file for each, and the choice among them, which is made once for a column.

mod date;
mod float;
mod notation;
mod number;
mod parsed;
mod raw;
mod text;
mod time;
mod timestamp;

use arrow_array::ArrayRef;
use arrow_array::types::{
    Decimal128Type, Float64Type, Int16Type, Int32Type, Int64Type, TimestampMicrosecondType,
};
use arrow_schema::ArrowError;

use super::buffers::Room;
use super::cells::Cells;
use super::{Column, FlawKind, Form, TextFormat, unicode};
use crate::runtime::cpu::Kernels;
use crate::schema::SapType;
use number::{NumberKeys, Numbers, Shape};
use parsed::{Keys, Parsed, Rewritten};

/// The values of one column, on their way into an array.
pub trait Values: Send {
    /// Appends one value, given as SAP's text in UTF-8 that may be damaged.
    fn push(&mut self, text: &[u8]) -> Option<FlawKind>;

    /// A short cut for DATA: appends leading cells that have no flaw, as `push` would, and returns how many. It
    /// may stop at any cell.
    fn push_ordinary(&mut self, _cells: &Cells<'_>) -> usize {
        0
    }

    fn finish(self: Box<Self>) -> Result<ArrayRef, ArrowError>;
}

pub fn choose(column: &Column, route: TextFormat, kernels: Kernels, room: Room) -> Box<dyn Values> {
    use SapType::*;
    let field = &*column.field;
    let (data_type, shape) = (column.data_type(), Shape::new(field, route));
    let digits = raw::Digits::of(field);
    match (field.sap_type, column.form) {
        (Raw | LongRaw | RawString, Form::Key) => Box::new(Keys::new(room, raw::write_key)),
        (Raw | LongRaw | RawString, Form::Text) => {
            Box::new(Rewritten::new(room, move |text, out| digits.write_text(text, out)))
        }
        (Raw | LongRaw | RawString, _) => Box::new(raw::Bytes::new(digits, kernels, room)),

        (Char | Numc | LongChar | ShortString | String, _) | (Date | Time, Form::Key) | (_, Form::Text) => {
            Box::new(text::Texts::new(column, kernels, room))
        }

        (Packed | Int1 | Int2 | Int4 | Int8, Form::Key) => Box::new(NumberKeys::new(shape, kernels, room)),
        (Packed, _) => Box::new(Numbers::<Decimal128Type>::new(data_type, shape, kernels, room)),
        (Int1 | Int2, _) => Box::new(Numbers::<Int16Type>::new(data_type, shape, kernels, room)),
        (Int4, _) => Box::new(Numbers::<Int32Type>::new(data_type, shape, kernels, room)),
        (Int8, _) => Box::new(Numbers::<Int64Type>::new(data_type, shape, kernels, room)),

        (Float, Form::Key) => Box::new(Keys::new(room, move |text, out| float::write_key(text, route, out))),
        (Float, _) => Box::new(Parsed::<Float64Type, _>::new(data_type, room, move |text| {
            float::parse(text, route).map(Some)
        })),
        (DecFloat, Form::Key) => {
            Box::new(Keys::new(room, move |text, out| float::write_decimal_key(text, route, out)))
        }
        (DecFloat, _) => {
            Box::new(Rewritten::new(room, move |text, out| float::write_decimal(text, route, out)))
        }

        (Date, _) => Box::new(date::Dates::new(data_type, room)),
        (Time, Form::TimeAsText) => Box::new(time::TimeTexts::new(room)),
        (Time, _) => Box::new(time::Times::new(data_type, room)),
        (UtcLong, Form::Key) => Box::new(Keys::new(room, timestamp::write_key)),
        (UtcLong, _) => {
            Box::new(Parsed::<TimestampMicrosecondType, _>::new(data_type, room, timestamp::parse))
        }
    }
}

/// Whether the type's values are SAP's text in every form.
pub fn is_text(sap_type: SapType) -> bool {
    use SapType::*;
    matches!(sap_type, Char | Numc | LongChar | ShortString | String)
}

/// Whether blanks before a value are padding.
fn is_right_aligned(sap_type: SapType) -> bool {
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
