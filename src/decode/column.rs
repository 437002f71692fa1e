//! A column of the result: a field, the form in which it is wanted, and its Arrow type.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_schema::{DECIMAL128_MAX_PRECISION, DataType, TimeUnit};

use crate::schema::{Field, SapType};

/// How the values of a column are represented in Arrow.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Form {
    /// The Arrow type that fits the SAP type.
    Typed,
    /// As `Typed`, but TIMS is `HH:MM:SS`, and 240000 is `24:00:00` with no flaw.
    TimeAsText,
    /// SAP's text, unparsed and without padding.
    Text,
    /// A canonical text for comparing keys. A stored value always gives the same text, from DATA or ET_DATA and in
    /// any user's formats, and that text can be the content of an ABAP literal. A value that cannot be parsed stays
    /// as trimmed text. There are no nulls and no flaws, so half a surrogate pair shows only as U+FFFD.
    Key,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Column {
    pub field: Arc<Field>,
    pub form: Form,
}

impl Column {
    pub fn arrow_field(&self) -> arrow_schema::Field {
        let field = &self.field;
        let facts = [
            ("sap.type", field.datatype.clone()),
            ("sap.length", field.length.to_string()),
            ("sap.decimals", field.decimals.to_string()),
            ("sap.description", field.description.clone()),
            ("sap.key", field.key.to_string()),
        ];
        let reference =
            field.reference.as_ref().map(|to| ("sap.reference", format!("{}.{}", to.table, to.field)));
        let metadata: HashMap<_, _> =
            facts.into_iter().chain(reference).map(|(key, value)| (key.to_owned(), value)).collect();
        arrow_schema::Field::new(&field.name, self.data_type(), true).with_metadata(metadata)
    }

    /// Whether it is a FLTP or DECFLOAT that is wanted as a number, and not as SAP's text.
    pub fn is_parsed_float(&self) -> bool {
        matches!(self.field.sap_type, SapType::Float | SapType::DecFloat)
            && matches!(self.form, Form::Typed | Form::TimeAsText)
    }

    pub fn data_type(&self) -> DataType {
        use SapType::*;
        match (self.field.sap_type, self.form) {
            (_, Form::Text | Form::Key) | (Time, Form::TimeAsText) => DataType::Utf8,
            (Char | Numc | LongChar | ShortString | String | DecFloat, _) => DataType::Utf8,
            (Packed, _) => {
                let (precision, scale) = precision_and_scale(&self.field);
                DataType::Decimal128(precision, scale as i8)
            }
            (Int1 | Int2, _) => DataType::Int16,
            (Int4, _) => DataType::Int32,
            (Int8, _) => DataType::Int64,
            (Float, _) => DataType::Float64,
            (Date, _) => DataType::Date32,
            (Time, _) => DataType::Time64(TimeUnit::Microsecond),
            (UtcLong, _) => DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())),
            (Raw | LongRaw | RawString, _) => DataType::Binary,
        }
    }
}

/// A packed field's digits and decimals, within what Arrow allows. SAP's own limit is lower.
pub(super) fn precision_and_scale(field: &Field) -> (u8, u8) {
    let precision = field.length.max(field.decimals).clamp(1, DECIMAL128_MAX_PRECISION.into());
    (precision as u8, field.decimals.min(precision) as u8)
}
