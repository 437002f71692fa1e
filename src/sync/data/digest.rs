//! The digest of a row's values. It is stored, so it depends on no library's own encoding of a row.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::{Buffer, NullBuffer};
use arrow_schema::DataType;
use xxhash_rust::xxh3::xxh3_128;

enum Values<'a> {
    Variable { offsets: &'a [i32], bytes: &'a [u8] },
    Fixed { width: usize, bytes: Buffer },
}

/// The 128-bit XXH3 of each row's cells, end to end. A null is the byte 0. Any other cell is the byte 1, then the
/// length if its type has no fixed one, and then the value, all little-endian.
pub fn digests(columns: &[ArrayRef], rows: usize) -> Vec<u128> {
    let columns: Vec<(Option<&NullBuffer>, _)> = columns.iter().map(|it| (it.nulls(), values(it))).collect();
    let mut cells = Vec::new();
    let digest = |row: usize| {
        cells.clear();
        for (nulls, values) in &columns {
            match values {
                _ if nulls.is_some_and(|nulls| nulls.is_null(row)) => cells.push(0),
                Values::Variable { offsets, bytes } => {
                    let (start, end) = (offsets[row], offsets[row + 1]);
                    let [a, b, c, d] = (end - start).to_le_bytes();
                    cells.extend([1, a, b, c, d]);
                    cells.extend_from_slice(&bytes[start as usize..end as usize]);
                }
                Values::Fixed { width, bytes } => {
                    cells.push(1);
                    cells.extend_from_slice(&bytes[row * width..][..*width]);
                }
            }
        }
        xxh3_128(&cells)
    };
    (0..rows).map(digest).collect()
}

fn values(column: &ArrayRef) -> Values<'_> {
    match column.data_type() {
        DataType::Utf8 => {
            let texts = column.as_string::<i32>();
            Values::Variable { offsets: texts.value_offsets(), bytes: texts.value_data() }
        }
        DataType::Binary => {
            let bytes = column.as_binary::<i32>();
            Values::Variable { offsets: bytes.value_offsets(), bytes: bytes.value_data() }
        }
        other => {
            let width =
                other.primitive_width().expect("a read returns only texts, bytes and primitive types");
            let data = column.to_data();
            Values::Fixed { width, bytes: data.buffers()[0].slice(data.offset() * width) }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow_array::{Int32Array, StringArray};

    use super::*;

    #[test]
    fn a_digest_is_that_of_the_documented_bytes_wherever_the_row_lies() {
        let texts: ArrayRef = Arc::new(StringArray::from(vec![Some("x"), Some("ab"), Some(""), None]));
        let numbers: ArrayRef = Arc::new(Int32Array::from(vec![Some(9), Some(258), None, Some(0)]));
        let expected = [&b"\x01\x02\0\0\0ab\x01\x02\x01\0\0"[..], b"\x01\0\0\0\0\0", b"\0\x01\0\0\0\0"];
        assert_eq!(digests(&[texts.slice(1, 3), numbers.slice(1, 3)], 3), expected.map(xxh3_128));
    }
}
