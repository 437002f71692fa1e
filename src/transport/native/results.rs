//! A reply as it came, with its tables still compressed.

use crate::transport::Results;
use crate::wire::text::trimmed;
use crate::wire::{Malformed, Parameters, RowBlock, xml};

pub struct NativeResults {
    pub parameters: Parameters,
    pub size: usize,
}

/// SAP returns every output that was asked for, empty ones too. Taking a missing table for an empty one
/// would end a read early.
fn missing(name: &str) -> Malformed {
    Malformed(format!("the reply lacks {name}"))
}

impl Results for NativeResults {
    fn text(&self, name: &str) -> Result<String, Malformed> {
        self.parameters.value(name).map(trimmed).ok_or_else(|| missing(name))
    }

    fn count(&self, name: &str) -> Result<usize, Malformed> {
        match self.parameters.table(name) {
            Some(table) => Ok(table.count),
            None => self.parameters.xml(name).map(xml::count_lines).ok_or_else(|| missing(name)),
        }
    }

    fn blocks(&self, name: &str, sink: &mut dyn FnMut(RowBlock<'_>)) -> Result<(), Malformed> {
        self.parameters.table(name).ok_or_else(|| missing(name))?.blocks(sink)
    }

    fn lines(&self, name: &str, sink: &mut dyn FnMut(&[u8])) -> Result<(), Malformed> {
        xml::read_lines(self.parameters.xml(name).ok_or_else(|| missing(name))?, name, sink)
    }

    fn size(&self) -> usize {
        self.size
    }
}
