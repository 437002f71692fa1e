//! What the index knows of one row, and the bytes in which a list of such entries is stored.

use super::key::RowKey;
use crate::error::{Error, Result};

/// Ends each key. It occurs in no UTF-8 text.
const KEY_END: u8 = 0xfe;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Entry {
    pub key: RowKey,
    pub digest: u128,
    /// The file group that holds the row.
    pub group: u32,
    /// The last run that read the row as part of a key range. Its segment may know of a later one.
    pub compared: u32,
}

/// One Zstandard frame of the count, and then each field of all entries in turn.
pub fn encode(entries: &[Entry]) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(48 * entries.len() + 8);
    bytes.extend((entries.len() as u64).to_le_bytes());
    entries.iter().for_each(|entry| bytes.extend(entry.digest.to_le_bytes()));
    entries.iter().for_each(|entry| bytes.extend(entry.group.to_le_bytes()));
    entries.iter().for_each(|entry| bytes.extend(entry.compared.to_le_bytes()));
    for entry in entries {
        bytes.extend_from_slice(&entry.key.0);
        bytes.push(KEY_END);
    }
    zstd::bulk::compress(&bytes, 1).map_err(Error::internal)
}

pub fn decode(frame: &[u8]) -> Option<Vec<Entry>> {
    let bytes = zstd::decode_all(frame).ok()?;
    let (count, rest) = bytes.split_first_chunk()?;
    let count = usize::try_from(u64::from_le_bytes(*count)).ok()?;
    let (digests, rest) = rest.split_at_checked(count.checked_mul(16)?)?;
    let (groups, rest) = rest.split_at_checked(4 * count)?;
    let (runs, keys) = rest.split_at_checked(4 * count)?;
    let mut keys = keys.split(|&byte| byte == KEY_END);
    let entry = |row: usize| {
        Some(Entry {
            key: RowKey(keys.next()?.into()),
            digest: u128::from_le_bytes(digests.as_chunks().0[row]),
            group: u32::from_le_bytes(groups.as_chunks().0[row]),
            compared: u32::from_le_bytes(runs.as_chunks().0[row]),
        })
    };
    (0..count).map(entry).collect()
}
