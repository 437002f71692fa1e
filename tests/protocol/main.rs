//! The protocol against bytes that we did not write: frames captured from real systems, and recordings of SAP's
//! SDK.
//!
//! Neither is part of the repository, so their tests are ignored by default. `make test` runs them if it finds the
//! files, and names their folders in ERPL_CAPTURES and ERPL_RECORDINGS.

mod captures;
mod functions;
mod limits;
mod messages;
mod recordings;
mod replay;
mod snc;
mod websocket;

use std::io::{Cursor, Read, Write};
use std::path::Path;

/// A file in the folder that an environment variable names.
fn outside_file(variable: &str, name: &str) -> Vec<u8> {
    let folder = std::env::var(variable).unwrap_or_else(|_| panic!("set {variable}, or run `make test`"));
    let path = Path::new(&folder).join(format!("{name}.bin"));
    std::fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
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
