//! The protocol against what we did not write: recordings of SAP's SDK, and frames from a real system. They
//! lie in `../shared/sap`, outside the repository.

mod captures;
mod limits;
mod messages;
mod recordings;
mod replay;

use std::io::{Cursor, Read, Write};
use std::path::Path;

/// `None`, and a note that the test harness does not swallow, if the folder is absent.
fn outside(name: &str) -> Option<Vec<u8>> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/sap");
    if !folder.is_dir() {
        std::io::stderr()
            .write_all(format!("SKIPPED: a test needs ../shared/sap/{name}\n").as_bytes())
            .unwrap();
        return None;
    }
    Some(std::fs::read(folder.join(name)).unwrap())
}

/// A peer that says what it was given, and keeps what it is told.
struct Script {
    says: Cursor<Vec<u8>>,
    heard: Vec<u8>,
}

impl Script {
    fn new(says: Vec<u8>) -> Self {
        Self { says: Cursor::new(says), heard: Vec::new() }
    }
}

impl Read for Script {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.says.read(buffer)
    }
}

impl Write for Script {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.heard.write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

fn framed(payloads: &[Vec<u8>]) -> Vec<u8> {
    payloads
        .iter()
        .flat_map(|payload| [&(payload.len() as u32).to_be_bytes(), &payload[..]].concat())
        .collect()
}

fn unframed(mut bytes: &[u8]) -> Vec<Vec<u8>> {
    let mut payloads = Vec::new();
    while let Some((length, rest)) = bytes.split_first_chunk() {
        let (payload, after) = rest.split_at(u32::from_be_bytes(*length) as usize);
        payloads.push(payload.to_vec());
        bytes = after;
    }
    payloads
}

fn identity() -> erpl::wire::gateway::client::Identity {
    let (host, program, os_user) = ("vm".to_owned(), "python".to_owned(), "vm".to_owned());
    erpl::wire::gateway::client::Identity { address: [127, 0, 0, 1].into(), host, program, os_user }
}
