//! The first message of a conversation, and its answer. It carries a call too, normally of RFCPING.

use super::gateway::client::Identity;
use super::record::{Source, Writer, tag};
use super::request::RELEASE;
use super::text::{Encoding, padded};
use super::{Fault, Reply, ReplyContext, Request, Secret, WireError, malformed};

/// `RFC000000000` in EBCDIC.
const EYE_CATCHER: [u8; 12] = [0xd9, 0xc6, 0xc3, 0xf0, 0xf0, 0xf0, 0xf0, 0xf0, 0xf0, 0xf0, 0xf0, 0xf0];
/// `FREE` in EBCDIC, which starts a refusal that has no records.
const FREE: [u8; 4] = [0xc6, 0xd9, 0xc5, 0xc5];
const OFFERS_COMPRESSION: u8 = 0x02;
const CLIENT_CAPABILITIES: [u8; 11] = [4, 1, 0, 3, 0, 0x0a, 2, 0, 0, 0, 0x23];
const SERVER_CAPABILITIES: [u8; 11] = [4, 1, 0, 3, 1, 3, 2, 0, 0, 0, 0x23];
const SCRAMBLE_KEY: [u32; 16] = [
    0xf0ed53b8, 0x3244f1f8, 0x76c67959, 0xfd4f13a2, 0xc15195ec, 0x5483c234, 0x774943a2, 0x7de26596,
    0x5e539878, 0x9a17a33c, 0xd383a8b8, 0x29fbdca5, 0x55d70277, 0x8413acdd, 0xf9b83116, 0x610e6dfa,
];

/// Its own inverse, and no protection: anyone on the path can read the password.
fn scramble(seed: u32, bytes: &[u8]) -> impl Iterator<Item = u8> {
    let start = seed ^ (seed >> 5) ^ (seed << 1);
    (0u32..).zip(bytes).map(move |(i, byte)| {
        let place = (start.wrapping_add(i) % 64) as usize;
        let noise = seed.wrapping_mul(i).wrapping_mul(i).wrapping_sub(i) as u8;
        byte ^ SCRAMBLE_KEY[place / 4].to_be_bytes()[place % 4] ^ noise
    })
}

/// The digits of the code page follow a byte that tells single bytes from UTF-16.
fn encoding_record(sender: u8, encoding: Encoding) -> [u8; 8] {
    match encoding {
        Encoding::Latin1 => [sender, 1, 1, 1, 1, 1, 0, 0],
        Encoding::Utf16 => [sender, 1, 1, 5, 4, 1, 0, 3],
    }
}

pub(super) fn read_encoding(record: &[u8]) -> Encoding {
    if record.get(3) == Some(&5) { Encoding::Utf16 } else { Encoding::Latin1 }
}

/// What a client states in its logon, and again in its first call.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Opening {
    pub session: [u8; 16],
    pub compression: bool,
}

impl Opening {
    pub(super) fn write(&self, out: &mut Writer, encoding: Encoding) {
        out.put(tag::ENCODING, &encoding_record(3, encoding))
            .put(tag::FLAGS, &[0, 0, 0x0e, 0x09 | if self.compression { OFFERS_COMPRESSION } else { 0 }])
            .put(tag::CAPABILITIES, &CLIENT_CAPABILITIES)
            .mark(tag::NO_DELTA)
            .put(tag::SESSION, &self.session);
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Logon {
    pub opening: Opening,
    pub client: String,
    pub user: String,
    pub password: Secret,
    /// SAP's one-character key.
    pub language: String,
}

impl Logon {
    /// The narrowest encoding that holds the user's name and password.
    pub fn encoding(&self) -> Encoding {
        let mut text = self.user.chars().chain(self.password.expose().chars()).chain(self.language.chars());
        if text.all(|c| u8::try_from(c).is_ok()) { Encoding::Latin1 } else { Encoding::Utf16 }
    }

    /// `seed` is any random number.
    pub fn encode(&self, me: &Identity, encoding: Encoding, seed: u32) -> Vec<u8> {
        let text = |text: &str| encoding.encode(text);
        let password: Vec<_> =
            seed.to_le_bytes().into_iter().chain(scramble(seed, &text(self.password.expose()))).collect();
        let mut out = Writer::after(&EYE_CATCHER);
        self.opening.write(&mut out, encoding);
        out.put(tag::CLIENT, &text(&self.client))
            .put(tag::USER, &text(&self.user))
            .put(tag::PASSWORD, &password)
            .put(tag::LANGUAGE, &text(&self.language))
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
        let Some(records) = message.strip_prefix(&EYE_CATCHER) else {
            return malformed("the first message is no logon");
        };
        let mut logon = Self::default();
        let request = Request::decode_with(records, |tag, value, encoding| match tag {
            tag::FLAGS => {
                logon.opening.compression = value.last().is_some_and(|f| f & OFFERS_COMPRESSION != 0)
            }
            tag::SESSION => logon.opening.session = value.try_into().unwrap_or_default(),
            tag::CLIENT => logon.client = encoding.decode(value),
            tag::USER => logon.user = encoding.decode(value),
            tag::LANGUAGE => logon.language = encoding.decode(value),
            tag::PASSWORD => {
                if let Some((seed, rest)) = value.split_first_chunk() {
                    let plain: Vec<_> = scramble(u32::from_le_bytes(*seed), rest).collect();
                    logon.password = Secret::new(encoding.decode_verbatim(&plain));
                }
            }
            _ => {}
        })?;
        Ok((logon, request))
    }
}

/// How a system describes itself and the session when it accepts a logon.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct System {
    pub id: String,
    pub number: String,
    pub host: String,
    pub address: String,
    pub release: String,
    pub kernel: String,
    pub user: String,
    pub client: String,
    pub language: String,
}

impl System {
    fn write_opening(&self, out: &mut Writer, encoding: Encoding) {
        out.put(tag::ENCODING, &encoding_record(1, encoding))
            .put(tag::FLAGS, &[0, 0, 0x0e, 0x09 | OFFERS_COMPRESSION])
            .put(tag::CAPABILITIES, &SERVER_CAPABILITIES);
    }

    fn write_names(&self, out: &mut Writer, encoding: Encoding) {
        let records = [
            (tag::ADDRESS, format!("{:15}", self.address)),
            (tag::ADDRESS_V6, self.address.clone()),
            (tag::HOST, format!("{}_{}_{}", self.host, self.id, self.number)),
            (tag::PARTNER_TYPE, "3".to_owned()),
            (tag::KERNEL, format!("{:4}", self.kernel)),
            (tag::RELEASE, format!("{:4}", self.release)),
            (tag::DESTINATION, "<unknown>".to_owned()),
            (tag::PROGRAM, "SAPLSYSU".to_owned()),
        ];
        for (tag, text) in records {
            out.put(tag, &encoding.encode(&text));
        }
    }

    /// Accepts a logon, and answers the call that came with it.
    pub fn accept(&self, reply: &Reply, context: ReplyContext<'_>) -> Vec<u8> {
        let mut out = Writer::default();
        self.write_opening(&mut out, Encoding::Utf16);
        out.put(tag::LOGON_STATUS, &[0])
            .text(tag::CODE_PAGE, "1100")
            .text(tag::SYSTEM_ID, &self.id)
            .text(tag::INSTALLATION, "0000000000")
            .text(tag::SYSTEM_NUMBER, &self.number)
            .text(tag::SYSTEM_HOST, &self.host);
        self.write_names(&mut out, Encoding::Utf16);
        out.put(tag::SESSION_USER, &padded(&self.user, 12))
            .text(tag::SESSION_CLIENT, &self.client)
            .text(tag::SESSION_LANGUAGE, &self.language);
        reply.write(&mut out, context);
        out.finish()
    }

    /// Refuses a logon. The frame that carries this ends the conversation.
    pub fn refuse(&self, fault: &Fault) -> Vec<u8> {
        let mut out = Writer::default();
        self.write_opening(&mut out, Encoding::Latin1);
        out.put(tag::CODE_PAGE, b"1100");
        self.write_names(&mut out, Encoding::Latin1);
        fault.write(out.mark(tag::REPLY), Encoding::Latin1);
        out.finish()
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Answer {
    Accepted(Box<System>),
    /// Accepted, by a system that does not speak UTF-16LE.
    OtherCodePage,
    Refused(Box<Fault>),
}

impl Answer {
    pub fn decode(source: &mut impl Source) -> Result<Self, WireError> {
        if source.available()?.starts_with(&FREE) {
            return Ok(Self::Refused(Box::new(Fault::message("the system ended the session at logon"))));
        }
        let (mut system, mut unicode) = (System::default(), false);
        let reply = Reply::decode_with(source, |tag, value, encoding| {
            let slot = match tag {
                tag::ENCODING => {
                    return unicode = value.get(3..) == Some(&encoding_record(1, Encoding::Utf16)[3..]);
                }
                tag::SYSTEM_ID => &mut system.id,
                tag::SYSTEM_NUMBER => &mut system.number,
                tag::SYSTEM_HOST => &mut system.host,
                tag::ADDRESS => &mut system.address,
                tag::RELEASE => &mut system.release,
                tag::KERNEL => &mut system.kernel,
                tag::SESSION_USER => &mut system.user,
                tag::SESSION_CLIENT => &mut system.client,
                tag::SESSION_LANGUAGE => &mut system.language,
                // Older releases name the system only inside `host_SID_NN`.
                tag::HOST if system.id.is_empty() => {
                    return system.id =
                        encoding.decode(value).rsplit('_').nth(1).unwrap_or_default().to_owned();
                }
                _ => return,
            };
            *slot = encoding.decode(value);
        })?;
        Ok(match reply {
            Reply::Failure(fault) => Self::Refused(fault),
            Reply::Success(_) if unicode => Self::Accepted(Box::new(system)),
            Reply::Success(_) => Self::OtherCodePage,
        })
    }
}
