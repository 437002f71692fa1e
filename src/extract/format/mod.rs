//! The stored format, which `docs/extract-format.md` describes. Every later release must read what this one writes.
//!
//! The types here repeat some of `filter` and `plan` on purpose, so that no change elsewhere in the crate can
//! change what is written. The names of their fields and variants are part of the format.

mod bounds;
mod checkpoint;
mod filter;
mod state;
mod v1;

pub use bounds::StoredBounds;
pub use checkpoint::Checkpoint;
pub use filter::StoredFilter;
pub use state::{
    DataFile, Latest, LatestRun, RunArguments, RunId, RunState, Since, StampWindow, System, TextColumns,
    Window,
};
pub use v1::{filter_in_record, link_runs};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::error::{Error, Result};

const FORMAT: u64 = 2;

/// The content of a state file.
pub trait Stored: Serialize + DeserializeOwned {
    fn from_format_1(state: Value) -> serde_json::Result<Self>;
}

/// Why [`unwrap`] has refused a file.
pub enum Unreadable {
    Damaged(String),
    TooNew(Error),
}

pub fn encode(state: &impl Serialize) -> Result<Vec<u8>> {
    wrap(FORMAT, state)
}

/// Parses a state file of any known format. `advice` completes the error for a damaged file, after "Restore it, or".
pub fn decode<T: Stored>(content: &[u8], location: &str, advice: &str) -> Result<T> {
    let damaged = |why: &dyn std::fmt::Display| {
        Error::extract(format!("{location} is damaged ({why}). Restore it, or {advice}."))
    };
    match unwrap(content, FORMAT, location) {
        Ok((1, state)) => T::from_format_1(state).map_err(|cause| damaged(&cause)),
        Ok((_, state)) => serde_json::from_value(state).map_err(|cause| damaged(&cause)),
        Err(Unreadable::Damaged(why)) => Err(damaged(&why)),
        Err(Unreadable::TooNew(error)) => Err(error),
    }
}

/// A state file: the state as JSON, with the number of its format and a checksum.
pub fn wrap(format: u64, state: &impl Serialize) -> Result<Vec<u8>> {
    let mut state = serde_json::to_value(state).map_err(Error::internal)?;
    let crc32 = checksum(&mut state);
    Ok(format!("{}\n", json!({"format": format, "crc32": crc32, "state": state})).into_bytes())
}

/// The format and the state of a file from [`wrap`], if its checksum is right and its format at most `newest`.
pub fn unwrap(content: &[u8], newest: u64, location: &str) -> Result<(u64, Value), Unreadable> {
    let mut file: serde_json::Map<_, _> =
        serde_json::from_slice(content).map_err(|cause| Unreadable::Damaged(cause.to_string()))?;
    let format = match file.get("format").and_then(Value::as_u64) {
        None | Some(0) => return Err(Unreadable::Damaged("it names no format".to_owned())),
        Some(newer) if newer > newest => {
            return Err(Unreadable::TooNew(Error::extract(format!(
                "{location} has format {newer}, from a newer erpl. This one knows formats up to {newest}. Upgrade erpl."
            ))));
        }
        Some(format) => format,
    };
    let mut state = file.remove("state").unwrap_or_default();
    if file.get("crc32") != Some(&checksum(&mut state).into()) {
        return Err(Unreadable::Damaged("its checksum does not match".to_owned()));
    }
    Ok((format, state))
}

/// The CRC-32 of a state as compact JSON with sorted keys, so that the file's layout and line ends do not matter.
fn checksum(state: &mut Value) -> u32 {
    state.sort_all_objects();
    let mut crc = flate2::Crc::new();
    crc.update(state.to_string().as_bytes());
    crc.sum()
}

/// The SHA-256 of a value's JSON, in hexadecimal.
pub fn digest(value: &impl Serialize) -> String {
    struct Hasher(ring::digest::Context);

    impl std::io::Write for Hasher {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            self.0.update(bytes);
            Ok(bytes.len())
        }

        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }

    let mut hasher = Hasher(ring::digest::Context::new(&ring::digest::SHA256));
    serde_json::to_writer(&mut hasher, value).expect("stored types have only texts as keys");
    hasher.0.finish().as_ref().iter().map(|byte| format!("{byte:02x}")).collect()
}
