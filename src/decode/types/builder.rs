//! The interface that every family of SAP types implements.

use arrow_array::ArrayRef;
use arrow_schema::ArrowError;

use super::padding::unpadded;
use crate::decode::strip::Strip;
use crate::decode::{Flaw, FlawKind, unicode};
use crate::schema::SapType;

const FLAW_TEXT_LENGTH: usize = 100;

/// Builds the Arrow array of one column from SAP's texts.
pub trait ValueBuilder: Send {
    /// Appends one value, given as SAP's text in UTF-8 that may be damaged. This defines the correct result.
    fn push(&mut self, text: &[u8]) -> Option<FlawKind>;

    /// Appends a strip, exactly as `push` would. A builder that has a kernel gives `slow` only the values that the
    /// kernel does not take.
    fn push_strip(&mut self, strip: &Strip<'_>, slow: &mut SlowPath) {
        (0..strip.rows()).for_each(|row| slow.push(self, strip, row));
    }

    fn finish(self: Box<Self>) -> Result<ArrayRef, ArrowError>;
}

/// Gives single values of one column to [`ValueBuilder::push`], and records their flaws.
pub struct SlowPath {
    sap_type: SapType,
    scratch: Vec<u8>,
    pub rows_before_strip: usize,
    pub flaws: Vec<Flaw>,
}

impl SlowPath {
    pub fn new(sap_type: SapType) -> Self {
        Self { sap_type, scratch: Vec::new(), rows_before_strip: 0, flaws: Vec::new() }
    }

    #[inline(never)]
    pub fn push(&mut self, builder: &mut (impl ValueBuilder + ?Sized), strip: &Strip<'_>, row: usize) {
        let text = strip.text(row, &mut self.scratch);
        if let Some(kind) = builder.push(text) {
            let text = excerpt(unpadded(self.sap_type, text));
            self.flaws.push(Flaw { row: self.rows_before_strip + row, kind, text });
        }
    }
}

#[cold]
fn excerpt(text: &[u8]) -> String {
    // A character takes at most six bytes, as two surrogates.
    let mut repaired = Vec::new();
    unicode::append_repaired(&text[..text.len().min(6 * FLAW_TEXT_LENGTH)], &mut repaired);
    String::from_utf8_lossy(&repaired).chars().take(FLAW_TEXT_LENGTH).collect()
}
