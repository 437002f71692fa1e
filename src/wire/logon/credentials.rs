//! What a client says to log on.

use super::Opening;
use crate::wire::gateway::client::Identity;
use crate::wire::record::{Writer, tag};
use crate::wire::request::RELEASE;
use crate::wire::text::Encoding;
use crate::wire::{Request, Secret, WireError, malformed};

/// `RFC000000000` in EBCDIC. A client that traces puts a `T` in the last place.
const EYE_CATCHER: [u8; 12] = [0xd9, 0xc6, 0xc3, 0xf0, 0xf0, 0xf0, 0xf0, 0xf0, 0xf0, 0xf0, 0xf0, 0xf0];
const SCRAMBLE_KEY: [u32; 16] = [
    0xf0ed53b8, 0x3244f1f8, 0x76c67959, 0xfd4f13a2, 0xc15195ec, 0x5483c234, 0x774943a2, 0x7de26596,
    0x5e539878, 0x9a17a33c, 0xd383a8b8, 0x29fbdca5, 0x55d70277, 0x8413acdd, 0xf9b83116, 0x610e6dfa,
];

/// SAP's obfuscation of the password. Applying it twice gives the input back. It is no protection: anyone on the
/// network path can read the password.
fn scramble(seed: u32, bytes: &[u8]) -> impl Iterator<Item = u8> {
    let start = seed ^ (seed >> 5) ^ (seed << 1);
    (0u32..).zip(bytes).map(move |(i, byte)| {
        let place = (start.wrapping_add(i) % 64) as usize;
        let noise = seed.wrapping_mul(i).wrapping_mul(i).wrapping_sub(i) as u8;
        byte ^ SCRAMBLE_KEY[place / 4].to_be_bytes()[place % 4] ^ noise
    })
}

/// An empty user, alias or password is not sent. With SNC or a certificate, the server knows the user without them.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Logon {
    pub opening: Opening,
    pub client: String,
    pub user: String,
    pub alias: String,
    pub password: Secret,
    /// Asks to be logged on as the owner of the TLS client certificate.
    pub by_certificate: bool,
    /// SAP's one-character key.
    pub language: String,
}

impl Logon {
    /// The narrowest encoding that holds the user's name and password.
    pub fn encoding(&self) -> Encoding {
        let mut text = [&self.user, &self.alias, self.password.expose(), &self.language]
            .into_iter()
            .flat_map(str::chars);
        if text.all(|c| u8::try_from(c).is_ok()) { Encoding::Latin1 } else { Encoding::Utf16 }
    }

    /// The message for a gateway. `seed` is any random number.
    pub fn encode(&self, me: &Identity, encoding: Encoding, seed: u32) -> Vec<u8> {
        [&EYE_CATCHER[..], &self.encode_records(me, encoding, seed)].concat()
    }

    /// The message for a WebSocket.
    pub fn encode_records(&self, me: &Identity, encoding: Encoding, seed: u32) -> Vec<u8> {
        let text = |text: &str| encoding.encode(text);
        let mut out = Writer::default();
        self.opening.write(&mut out, encoding);
        out.put(tag::CLIENT, &text(&self.client));
        for (tag, name) in [(tag::USER, &self.user), (tag::ALIAS, &self.alias)] {
            if !name.is_empty() {
                out.put(tag, &text(name));
            }
        }
        if let password @ [_, ..] = &text(self.password.expose())[..] {
            out.put(
                tag::PASSWORD,
                &Vec::from_iter(seed.to_le_bytes().into_iter().chain(scramble(seed, password))),
            );
        }
        if self.by_certificate {
            out.mark(tag::CERTIFICATE_LOGON);
        }
        out.put(tag::LANGUAGE, &text(&self.language))
            .put(tag::LOGON, &[1])
            .put(tag::ADDRESS, &text(&me.address.to_string()))
            .put(tag::PARTNER_TYPE, &text("E"))
            .put(tag::RELEASE, &text(RELEASE))
            .put(tag::KERNEL, &text(RELEASE))
            .put(tag::HOST, &text(&me.host))
            .put(tag::DESTINATION, &text("<unknown>"))
            .put(tag::PROGRAM, &text(&me.program))
            .mark(tag::CALL)
            .put(tag::CALLER_RELEASE, &text(RELEASE))
            .put(tag::FUNCTION, &text("RFCPING"));
        out.finish()
    }

    /// The logon, and the call that came with it.
    pub fn decode(message: &[u8]) -> Result<(Self, Request), WireError> {
        let Some(records) = message.strip_prefix(&EYE_CATCHER[..11]).and_then(|rest| rest.get(1..)) else {
            return malformed("the first message is no logon");
        };
        Self::decode_records(records)
    }

    pub fn decode_records(records: &[u8]) -> Result<(Self, Request), WireError> {
        let mut logon = Self::default();
        let request = Request::decode_with(records, |tag, value, encoding| match tag {
            tag::CLIENT => logon.client = encoding.decode(value),
            tag::USER => logon.user = encoding.decode(value),
            tag::ALIAS => logon.alias = encoding.decode(value),
            tag::CERTIFICATE_LOGON => logon.by_certificate = true,
            tag::LANGUAGE => logon.language = encoding.decode(value),
            tag::PASSWORD => {
                if let Some((seed, rest)) = value.split_first_chunk() {
                    let plain: Vec<_> = scramble(u32::from_le_bytes(*seed), rest).collect();
                    logon.password = Secret::new(encoding.decode_verbatim(&plain));
                }
            }
            _ => logon.opening.read(tag, value),
        })?;
        Ok((logon, request))
    }
}
