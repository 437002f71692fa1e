//! The message server, as far as a logon needs it: which application server of a group has the least load,
//! and what its SNC name is.

use std::net::{IpAddr, Ipv4Addr};

use super::Malformed;
use super::text::put_ascii;

const EYE_CATCHER: &[u8] = b"**MESSAGE**\0";
const HEADER_LEN: usize = 110;
const SERVER: &str = "MSG_SERVER";
const CLIENT: &str = "-";

/// Offsets in the header.
mod at {
    use std::ops::Range;

    pub const VERSION: usize = 12;
    pub const ERROR: usize = 13;
    pub const RECEIVER: Range<usize> = 14..54;
    pub const KEY: usize = 57;
    pub const ACTION: Range<usize> = 66..68;
    pub const SENDER: Range<usize> = 68..108;
}

/// A flag and an operation.
type Action = [u8; 2];
const ATTACH: Action = [2, 8];
const DETACH: Action = [0, 4];
const QUESTION: Action = [2, 1];
const ANSWER: Action = [3, 1];
const STORAGE_QUESTION: Action = [4, 5];
const STORAGE_ANSWER: Action = [3, 5];

/// Two operation codes ask for the best server. We send this one, because answers to it from real systems are on
/// record.
const BEST_SERVER: u8 = 0x2c;
const BEST_SERVER_OF_SDK: u8 = 0x44;
const GROUP_NAME: std::ops::Range<usize> = 48..88;
/// An answer starts with this many bytes of the question.
const REPEATED: usize = 92;
/// Asks for a server's SNC name. The answer is the question, with the name filled in.
const SECURITY: u8 = 0x09;
const SNC_NAME: std::ops::Range<usize> = 10..266;
const ACCESS_DENIED: i8 = -20;
const NOT_FOUND: u8 = 0x05;
const UNAVAILABLE: u8 = 0x13;

const STORAGE_HEAD_LEN: usize = 36;
const STORAGE_ENTRY_LEN: usize = 104;

/// A message server reports the dispatcher's port. The gateway's port is higher by this much.
const GATEWAY_ABOVE_DISPATCHER: u16 = 100;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ApplicationServer {
    pub host: String,
    pub gateway_port: u16,
}

fn message(action: Action, receiver: &str, sender: &str, body: &[u8]) -> Vec<u8> {
    let mut header = [0; HEADER_LEN];
    header[..EYE_CATCHER.len()].copy_from_slice(EYE_CATCHER);
    header[at::VERSION] = 4;
    put_ascii(&mut header[at::RECEIVER], receiver, if receiver == SERVER { 0 } else { b' ' });
    header[at::ACTION].copy_from_slice(&action);
    put_ascii(&mut header[at::SENDER], sender, if action[0] == ANSWER[0] { 0 } else { b' ' });
    [&header, body].concat()
}

fn split(payload: &[u8]) -> Result<(Action, &[u8]), Malformed> {
    let parts =
        payload.split_first_chunk::<HEADER_LEN>().filter(|(header, _)| header.starts_with(EYE_CATCHER));
    let (header, body) = parts.ok_or_else(|| Malformed("a frame is no message server's".to_owned()))?;
    match header[at::ERROR] as i8 {
        0 => Ok(([header[at::ACTION.start], header[at::ACTION.start + 1]], body)),
        error => Err(Malformed(format!("the message server answered with error {error}"))),
    }
}

fn name(slot: &[u8]) -> String {
    String::from_utf8_lossy(slot).trim_end_matches(['\0', ' ']).to_owned()
}

pub fn attach() -> Vec<u8> {
    message(ATTACH, CLIENT, CLIENT, &[])
}

pub fn denies_access(payload: &[u8]) -> bool {
    payload.starts_with(EYE_CATCHER) && payload.get(at::ERROR) == Some(&(ACCESS_DENIED as u8))
}

pub fn read_attached(payload: &[u8]) -> Result<(), Malformed> {
    split(payload).map(drop)
}

pub fn ask_best_server(group: &str) -> Vec<u8> {
    let mut body = [0; REPEATED + 4];
    body[..4].copy_from_slice(&[BEST_SERVER, 0, 1, 0]);
    body[GROUP_NAME.start - 4..GROUP_NAME.start].copy_from_slice(&(group.len() as u32 + 4).to_be_bytes());
    put_ascii(&mut body[GROUP_NAME], group, 0);
    body[GROUP_NAME.end..].copy_from_slice(&[1, 0, 0, 0, 0, 0x34, 0, 0]);
    message(QUESTION, SERVER, CLIENT, &body)
}

/// `None` if the group is unknown, or has no server that is up.
pub fn read_best_server(payload: &[u8]) -> Result<Option<ApplicationServer>, Malformed> {
    let body = split(payload)?.1;
    if !matches!(body, [BEST_SERVER | BEST_SERVER_OF_SDK, ..]) {
        return Err(Malformed("the message server answered another question".to_owned()));
    }
    if body.get(1).is_some_and(|&error| error != 0) {
        return Ok(None);
    }
    let server = || {
        let (&[a, b, c, d], rest) = body.get(REPEATED..)?.split_first_chunk()?;
        let host = name(rest.get(..usize::from(u16::from_be_bytes([c, d])))?);
        let gateway_port = u16::from_be_bytes([a, b]).checked_add(GATEWAY_ABOVE_DISPATCHER)?;
        Some(ApplicationServer { host, gateway_port })
    };
    let server =
        server().ok_or_else(|| Malformed("the message server's answer names no server".to_owned()))?;
    Ok(Some(server).filter(|server| !server.host.is_empty()))
}

pub fn ask_snc_name(address: IpAddr, gateway_port: u16) -> Vec<u8> {
    let (short, long) = match address {
        IpAddr::V4(address) => (address, address.to_ipv6_mapped()),
        IpAddr::V6(address) => (Ipv4Addr::UNSPECIFIED, address),
    };
    let dispatcher = gateway_port.saturating_sub(GATEWAY_ABOVE_DISPATCHER).to_be_bytes();
    let body = [
        &[SECURITY, 0, 2, 0][..],
        &short.octets(),
        &dispatcher,
        &[0; SNC_NAME.end - SNC_NAME.start],
        &long.octets(),
    ];
    message(QUESTION, SERVER, CLIENT, &body.concat())
}

/// `None` if the server has no SNC name.
pub fn read_snc_name(payload: &[u8]) -> Result<Option<String>, Malformed> {
    match split(payload)?.1 {
        body @ [SECURITY, 0, ..] => Ok(body.get(SNC_NAME).map(name).filter(|name| !name.is_empty())),
        [SECURITY, ..] => Ok(None),
        _ => Err(Malformed("the message server answered another question".to_owned())),
    }
}

pub fn detach() -> Vec<u8> {
    message(DETACH, CLIENT, CLIENT, &[])
}

/// The server's side: the answer to one frame, or `None` when the client leaves. `gateway_of` gives the address and
/// gateway port of a group's best server. All servers have the same `snc_name`.
pub fn answer(
    payload: &[u8],
    snc_name: Option<&str>,
    gateway_of: impl Fn(&str) -> Option<(Ipv4Addr, u16)>,
) -> Result<Option<Vec<u8>>, Malformed> {
    let dispatcher_of = |group: &[u8]| {
        let (address, gateway) = gateway_of(&name(group))?;
        Some((address, gateway.checked_sub(GATEWAY_ABOVE_DISPATCHER)?.to_be_bytes()))
    };
    let (action, question) = split(payload)?;
    let mut body = question.to_vec();
    let action = match (action, question) {
        (DETACH, _) => return Ok(None),
        (ATTACH, _) => {
            let mut attached = message(ATTACH, CLIENT, SERVER, &[]);
            attached[at::KEY] = 1;
            return Ok(Some(attached));
        }
        (QUESTION, [BEST_SERVER | BEST_SERVER_OF_SDK, ..]) if question.len() >= REPEATED => {
            body.truncate(REPEATED);
            body[3] = 3;
            match dispatcher_of(&question[GROUP_NAME]) {
                Some((address, port)) => {
                    let host = address.to_string();
                    body.extend([&port, &(host.len() as u16).to_be_bytes(), host.as_bytes(), b" "].concat());
                }
                None => body[1] = NOT_FOUND,
            }
            ANSWER
        }
        (QUESTION, [SECURITY, ..]) if question.len() >= SNC_NAME.end && snc_name.is_some() => {
            body[3] = 3;
            put_ascii(&mut body[SNC_NAME], snc_name.unwrap_or_default(), 0);
            ANSWER
        }
        (QUESTION, [_, _, _, _, ..]) => {
            (body[1], body[3]) = (UNAVAILABLE, 3);
            ANSWER
        }
        // The SDK first reads the group's entry in the server's storage, under two spellings of its name.
        (STORAGE_QUESTION, _) if question.len() >= STORAGE_HEAD_LEN => {
            body[13] = 2;
            for entry in body[STORAGE_HEAD_LEN..].as_chunks_mut::<STORAGE_ENTRY_LEN>().0 {
                entry[2] = 1;
                match dispatcher_of(&entry[8..28]) {
                    Some((address, port)) => {
                        let value =
                            [&b"LG_EYECAT\x01"[..], &address.octets(), &[0; 4], &port, b"758 "].concat();
                        entry[28..][..value.len()].copy_from_slice(&value);
                    }
                    None => entry[3] = 1,
                }
            }
            STORAGE_ANSWER
        }
        _ => return Err(Malformed("a request to the message server is unknown".to_owned())),
    };
    Ok(Some(message(action, CLIENT, SERVER, &body)))
}
