//! What the targets in `bin` share. Each has two functions: `seeds` makes valid inputs with erpl's own writers, and
//! `check` panics if erpl does wrong with an input, and else tells whether erpl accepted it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::Arc;

use erpl::filter::Condition;
use erpl::schema::{Field, SapType, Table, TableClass, Uniqueness};
use erpl::simulator::data::Definition;

/// Makes a fuzz target of the file's `seeds` and `check`.
#[macro_export]
macro_rules! target {
    () => {
        libfuzzer_sys::fuzz_target!(init: $crate::plant(env!("CARGO_BIN_NAME"), seeds(), check), |input: &[u8]| {
            check(input);
        });
    };
}

/// Writes the seeds to where cargo-fuzz looks for them. One that erpl refuses would leave its parser untried.
pub fn plant(target: &str, seeds: Vec<Vec<u8>>, check: fn(&[u8]) -> bool) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
    std::fs::create_dir_all(&folder).unwrap();
    for (number, seed) in seeds.iter().enumerate() {
        assert!(check(seed), "seed {number} is refused: {}", seed.escape_ascii());
        std::fs::write(folder.join(format!("seed-{number}")), seed).unwrap();
    }
}

/// A seed for a target whose first byte chooses what the rest is.
pub fn seed(choice: u8, rest: impl AsRef<[u8]>) -> Vec<u8> {
    [&[choice], rest.as_ref()].concat()
}

/// A word to stand in a password. It depends on the input, so the fuzzer cannot learn to write it elsewhere.
pub fn marker(input: &[u8]) -> String {
    let mut hasher = DefaultHasher::new();
    input.hash(&mut hasher);
    format!("x{:09x}", hasher.finish() >> 28)
}

#[track_caller]
pub fn assert_hidden(marker: &str, config: &erpl::error::Result<erpl::config::Config>) {
    let shown = match config {
        Ok(config) => format!("{config} {config:?} {} {:?}", config.system_name(), config.route()),
        Err(error) => format!("{error:?}"),
    };
    assert!(!shown.to_ascii_lowercase().contains(marker), "the password {marker} shows in {shown}");
}

/// A table of the simulator, as the client knows it.
pub fn described(definition: &Definition) -> Table {
    let fields = definition.columns.iter().map(|column| {
        let sap_type = SapType::of(column.datatype, column.letter()).unwrap();
        Arc::new(Field {
            datatype: column.datatype.to_owned(),
            key: column.key,
            conversion_exit: column.conversion_exit.clone(),
            ..Field::new(&column.name, sap_type, column.length, column.decimals)
        })
    });
    let mut table = Table::new(&definition.name, TableClass::Transparent, fields.collect());
    table.guarantee.uniqueness = Uniqueness::Enforced;
    table
}

/// The lines of OPTIONS. Each must fit, must not cut a literal, and must stand a system that glues them together.
#[track_caller]
pub fn checked_lines(condition: &Condition) -> Vec<String> {
    let lines = condition.lines();
    for line in &lines {
        assert!(line.encode_utf16().count() <= 72, "{line}");
        assert!(line.starts_with(' ') && line.matches('\'').count() % 2 == 0, "{line}");
    }
    lines
}

/// Says its bytes, at most `step` at a time, and keeps what it is told.
pub struct Peer<'a> {
    pub says: &'a [u8],
    pub step: usize,
    pub heard: Vec<u8>,
}

impl<'a> Peer<'a> {
    pub fn new(says: &'a [u8]) -> Self {
        Self { says, step: usize::MAX, heard: Vec::new() }
    }
}

impl Read for Peer<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let most = buffer.len().min(self.step);
        self.says.read(&mut buffer[..most])
    }
}

impl Write for Peer<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.heard.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
