//! The conversion exits that a client can apply exactly. An exit turns a stored value into what SAP's screens show.

use std::borrow::Cow;

use super::{Field, SapType};
use crate::config::language;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    /// ALPHA, and MATN1 as SAP ships it: a number loses its leading zeros.
    LeadingZeros,
    /// ISOLA: a language key such as `E` becomes its code, `EN`.
    Language,
}

impl Exit {
    pub fn of(field: &Field) -> Option<Self> {
        match (field.conversion_exit.as_str(), field.sap_type) {
            ("ALPHA" | "MATN1", SapType::Char | SapType::Numc | SapType::ShortString) => {
                Some(Self::LeadingZeros)
            }
            ("ISOLA", SapType::Char) => Some(Self::Language),
            _ => None,
        }
    }

    /// A value that the exit does not know stays as it is.
    pub fn show(self, stored: &str) -> Cow<'_, str> {
        match self {
            Self::LeadingZeros if stored.len() > 1 && stored.bytes().all(|byte| byte.is_ascii_digit()) => {
                let zeros = stored.len() - stored.trim_start_matches('0').len();
                stored[zeros.min(stored.len() - 1)..].into()
            }
            Self::LeadingZeros => stored.into(),
            Self::Language => stored.parse().ok().and_then(language::code).unwrap_or(stored.into()),
        }
    }
}
