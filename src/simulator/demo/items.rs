//! Which rows of a table of items belong to which row of its table of headers.

use std::ops::Range;

/// A pattern of item counts that repeats. It lists the row at which each header's items start, and then the row at
/// which the pattern ends: `[0, 1, 4]` gives the headers one and three items in turn.
#[derive(Clone, Copy)]
pub struct ItemLayout(pub &'static [u32]);

impl ItemLayout {
    /// The number of headers and of items in the pattern.
    fn period(self) -> (u32, u32) {
        (self.0.len() as u32 - 1, self.0[self.0.len() - 1])
    }

    /// The row of a header's first item, which is also the number of items of all headers before it.
    pub fn first_item(self, header: u32) -> u32 {
        let (headers, items) = self.period();
        header / headers * items + self.0[(header % headers) as usize]
    }

    pub fn items(self, header: u32) -> Range<u32> {
        self.first_item(header)..self.first_item(header + 1)
    }

    pub fn header(self, item: u32) -> u32 {
        let (headers, items) = self.period();
        item / items * headers + self.0.partition_point(|&start| start <= item % items) as u32 - 1
    }

    /// An item's position within its document, from 0.
    pub fn position(self, item: u32) -> u32 {
        item - self.first_item(self.header(item))
    }
}
