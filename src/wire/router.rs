//! SAProuter: the first frame names the route, and once the router agrees it relays all that follows.

use super::{Malformed, Secret, frame};

const REQUEST: &[u8] = b"NI_ROUTE\0";
const REFUSAL: &[u8] = b"NI_RTERR\0";
const ROUTE_VERSION: u8 = 2;
const NI_VERSION: u8 = 0x28;
const ERROR_BRACKET: &str = "*ERR*";

/// The return codes of a refusal.
pub const PARTNER_NOT_REACHED: i32 = -92;
pub const PERMISSION_DENIED: i32 = -94;

/// One hop of a route: a router, or at the end a gateway or message server.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Hop {
    pub host: String,
    /// A port, or a service name that the router before this hop resolves.
    pub service: String,
    /// The password that the router before this hop asks for.
    pub password: Secret,
}

impl Hop {
    fn encode(&self) -> Vec<u8> {
        format!("{}\0{}\0{}\0", self.host, self.service, self.password.expose()).into_bytes()
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Request {
    /// From the first router to the destination.
    pub hops: Vec<Hop>,
    /// The hop to which the router that gets this request is to connect.
    pub next: usize,
}

impl Request {
    pub fn encode(&self) -> Vec<u8> {
        let entries: Vec<_> = self.hops.iter().map(Hop::encode).collect();
        let length = |entries: &[Vec<u8>]| (entries.iter().map(Vec::len).sum::<usize>() as u32).to_be_bytes();
        let (count, to_go) = (self.hops.len() as u8, (self.hops.len() - self.next) as u8);
        let head = [ROUTE_VERSION, NI_VERSION, count, 0, 0, 0, to_go];
        [REQUEST, &head, &length(&entries), &length(&entries[..self.next]), &entries.concat()].concat()
    }

    pub fn decode(payload: &[u8]) -> Result<Self, Malformed> {
        let malformed = || Malformed("the first frame is no route".to_owned());
        let (head, entries) =
            payload.strip_prefix(REQUEST).and_then(<[u8]>::split_first_chunk::<15>).ok_or_else(malformed)?;
        let (count, to_go) = (usize::from(head[2]), usize::from(head[6]));
        let texts: Vec<_> =
            entries.split(|&byte| byte == 0).map(|text| String::from_utf8_lossy(text).into_owned()).collect();
        let hop = |[host, service, password]: &[String; 3]| Hop {
            host: host.clone(),
            service: service.clone(),
            password: Secret::new(password),
        };
        let hops: Vec<_> = texts.as_chunks().0.iter().map(hop).collect();
        if hops.len() != count || !(1..count).contains(&to_go) {
            return Err(malformed());
        }
        Ok(Self { hops, next: count - to_go })
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Answer {
    Accepted,
    Refused { code: i32, message: String },
}

impl Answer {
    pub fn encode(&self) -> Vec<u8> {
        let Self::Refused { code, message } = self else { return frame::PONG.to_vec() };
        let fields = [ERROR_BRACKET, "1", message, &code.to_string(), "NI (network interface)", "753", "40"];
        // Module, line, detail, time, system call, errno and its text stay empty.
        let rest = ["", "", "", "", "", "", "", "1", "SAProuter", "", "", "", "", ERROR_BRACKET, ""];
        let text = [&fields[..], &rest].concat().join("\0");
        let length = (text.len() as u32).to_be_bytes();
        // SAP's SDK rejects the frame unless it ends with four zero bytes, the length of a further, empty text.
        [REFUSAL, &[NI_VERSION, 0, 0], &code.to_be_bytes(), &length, text.as_bytes(), &[0; 4]].concat()
    }

    pub fn decode(payload: &[u8]) -> Result<Self, Malformed> {
        match payload.strip_prefix(REFUSAL).and_then(<[u8]>::split_first_chunk::<11>) {
            Some((&[_, _, _, a, b, c, d, ..], text)) => {
                let message = text.split(|&byte| byte == 0).nth(2).unwrap_or_default();
                let message = String::from_utf8_lossy(&message[..message.len().min(300)]).into_owned();
                Ok(Self::Refused { code: i32::from_be_bytes([a, b, c, d]), message })
            }
            None if payload == frame::PONG => Ok(Self::Accepted),
            None => Err(Malformed("the answer to the route is no SAProuter's".to_owned())),
        }
    }
}
