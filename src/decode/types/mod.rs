//! One file for each family of SAP types, and [`choose`], which picks the builder for a column.

mod builder;
mod date;
mod float;
mod notation;
mod number;
mod padding;
mod parsed;
mod raw;
mod text;
mod time;
mod timestamp;

pub use builder::{SlowPath, ValueBuilder};
pub use date::days_since_1970;
pub use time::{MICROSECONDS_A_DAY, microseconds};

use arrow_array::types::{
    Decimal128Type, Float64Type, Int16Type, Int32Type, Int64Type, TimestampMicrosecondType,
};

use super::buffers::Capacity;
use super::{Column, Form, TextFormat};
use crate::runtime::cpu::Kernels;
use crate::schema::SapType;
use number::{NumberKeys, NumberParser, Numbers};
use parsed::{Keys, Parsed, Rewritten};

/// The builder for a column. It is chosen once, so that no value needs a match on its type.
pub fn choose(
    column: &Column,
    format: TextFormat,
    kernels: Kernels,
    capacity: Capacity,
) -> Box<dyn ValueBuilder> {
    use SapType::*;
    let field = &*column.field;
    let (data_type, parser) = (column.data_type(), NumberParser::new(field, format));
    let digits = raw::Digits::of(field);
    match (field.sap_type, column.form) {
        (Raw | LongRaw | RawString, Form::Key) => Box::new(Keys::new(capacity, raw::write_key)),
        (Raw | LongRaw | RawString, Form::Text) => {
            Box::new(Rewritten::new(capacity, move |text, out| digits.write_text(text, out)))
        }
        (Raw | LongRaw | RawString, _) => Box::new(raw::Bytes::new(digits, kernels, capacity)),

        (Char | Numc | LongChar | ShortString | String, _) | (Date | Time, Form::Key) | (_, Form::Text) => {
            Box::new(text::Texts::new(column, kernels, capacity))
        }

        (Packed | Int1 | Int2 | Int4 | Int8, Form::Key) => {
            Box::new(NumberKeys::new(parser, kernels, capacity))
        }
        (Packed, _) => Box::new(Numbers::<Decimal128Type>::new(data_type, parser, kernels, capacity)),
        (Int1 | Int2, _) => Box::new(Numbers::<Int16Type>::new(data_type, parser, kernels, capacity)),
        (Int4, _) => Box::new(Numbers::<Int32Type>::new(data_type, parser, kernels, capacity)),
        (Int8, _) => Box::new(Numbers::<Int64Type>::new(data_type, parser, kernels, capacity)),

        (Float, Form::Key) => {
            Box::new(Keys::new(capacity, move |text, out| float::write_key(text, format, out)))
        }
        (Float, _) => Box::new(Parsed::<Float64Type, _>::new(data_type, capacity, move |text| {
            float::parse(text, format).map(Some)
        })),
        (DecFloat, Form::Key) => {
            Box::new(Keys::new(capacity, move |text, out| float::write_decimal_key(text, format, out)))
        }
        (DecFloat, _) => {
            Box::new(Rewritten::new(capacity, move |text, out| float::write_decimal(text, format, out)))
        }

        (Date, _) => Box::new(date::Dates::new(data_type, kernels, capacity)),
        (Time, Form::TimeAsText) => Box::new(time::TimeTexts::new(capacity)),
        (Time, _) => Box::new(time::Times::new(data_type, kernels, capacity)),
        (UtcLong, Form::Key) => Box::new(Keys::new(capacity, timestamp::write_key)),
        (UtcLong, _) => {
            Box::new(Parsed::<TimestampMicrosecondType, _>::new(data_type, capacity, timestamp::parse))
        }
    }
}

/// Whether the type's values are SAP's text in every form.
pub fn is_text(sap_type: SapType) -> bool {
    use SapType::*;
    matches!(sap_type, Char | Numc | LongChar | ShortString | String)
}
