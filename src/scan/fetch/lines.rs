//! Decodes ET_DATA as it arrives, and finds another delimiter if a value holds this one, which SAP does not escape.

use std::collections::HashSet;

use arrow_array::cast::AsArray;

use crate::decode::{Column, Decoded, LineDecoder, LineFormat};
use crate::error::Result;
use crate::transport::LineSink;
use crate::wire::LineBlock;

pub enum Split {
    Columns(Vec<Decoded>),
    /// The lines do not split for certain. They would at this delimiter, if there is one.
    Ambiguous(Option<char>),
}

/// The sink for one call.
pub struct Lines {
    /// Each column with the index of its part in a line.
    columns: Vec<(Column, usize)>,
    format: LineFormat,
    rows: usize,
    /// With one column, SAP writes an empty value as the delimiter alone, which a real value could be too.
    doubts_lone_delimiter: bool,
    /// Made for the first line, so that a call without rows reserves nothing.
    decoder: Option<LineDecoder>,
    /// From the first ambiguous block on, the characters that cannot be the delimiter.
    seen: Option<HashSet<char>>,
}

impl Lines {
    /// `rows` is how many to expect. `is_unused` says that an earlier reply for these rows lacked the delimiter.
    pub fn new(columns: Vec<(Column, usize)>, format: LineFormat, rows: usize, is_unused: bool) -> Self {
        let doubts_lone_delimiter = format.parts == 1 && !is_unused;
        Self { columns, format, rows, doubts_lone_delimiter, decoder: None, seen: None }
    }

    pub fn finish(&mut self) -> Result<Split> {
        let decoder = self.decoder.take().unwrap_or_else(|| LineDecoder::new(&self.columns, self.format, 0));
        let decoded = decoder.finish()?;
        let Some(mut seen) = self.seen.take() else { return Ok(Split::Columns(decoded)) };
        // The earlier blocks are gone, but their texts are in the columns.
        for Decoded { array, flaws } in &decoded {
            array.as_string_opt::<i32>().into_iter().for_each(|texts| note(&mut seen, texts.value_data()));
            flaws.iter().for_each(|flaw| note(&mut seen, flaw.text.as_bytes()));
        }
        Ok(Split::Ambiguous("^~|`¦¬".chars().chain('\u{2400}'..='\u{d7ff}').find(|it| !seen.contains(it))))
    }

    fn decode(&mut self, block: LineBlock<'_>) -> bool {
        let delimiter = self.format.delimiter.to_string();
        let is_in_doubt = self.doubts_lone_delimiter && block.each().any(|line| line == delimiter.as_bytes());
        let new = || LineDecoder::new(&self.columns, self.format, self.rows);
        !is_in_doubt && self.decoder.get_or_insert_with(new).push(block).is_ok()
    }
}

impl LineSink for Lines {
    fn restart(&mut self) {
        (self.decoder, self.seen) = (None, None);
    }

    fn push(&mut self, block: LineBlock<'_>) {
        if !block.lines.is_empty() && (self.seen.is_some() || !self.decode(block)) {
            let seen = self.seen.get_or_insert_with(|| HashSet::from([self.format.delimiter]));
            block.each().for_each(|line| note(seen, line));
        }
    }
}

fn note(seen: &mut HashSet<char>, text: &[u8]) {
    seen.extend(String::from_utf8_lossy(text).chars().filter(|it| !it.is_ascii_alphanumeric()));
}
