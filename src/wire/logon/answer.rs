//! What a server says to a logon.

use crate::wire::opening::{is_utf16_le, read_code_page, write_for_server};
use crate::wire::record::{Source, Writer, tag};
use crate::wire::text::{Encoding, padded};
use crate::wire::{Fault, Reply, ReplyContext, WireError};

/// `FREE` in EBCDIC, which starts a refusal that has no records.
const FREE: [u8; 4] = [0xc6, 0xd9, 0xc5, 0xc5];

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
    /// Whether it is not Unicode. Only SAP's SDK logs on to such a system.
    pub is_single_byte: bool,
}

impl System {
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
        write_for_server(&mut out, Encoding::Utf16);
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
        write_for_server(&mut out, Encoding::Latin1);
        out.put(tag::CODE_PAGE, b"1100");
        self.write_names(&mut out, Encoding::Latin1);
        fault.write(out.mark(tag::REPLY), Encoding::Latin1);
        out.finish()
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Answer {
    Accepted(Box<System>),
    /// Accepted, by a system that does not speak UTF-16LE but this code page.
    OtherCodePage(String),
    Refused(Box<Fault>),
}

impl Answer {
    pub fn decode(source: &mut impl Source) -> Result<Self, WireError> {
        if source.available()?.starts_with(&FREE) {
            return Ok(Self::Refused(Box::new(Fault::message("the system ended the session at logon"))));
        }
        let (mut system, mut unicode, mut code_page) = (System::default(), false, String::new());
        let reply = Reply::decode_with(source, None, |tag, value, encoding| {
            let slot = match tag {
                tag::ENCODING => return (unicode, code_page) = (is_utf16_le(value), read_code_page(value)),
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
            Reply::Success(_) => Self::OtherCodePage(code_page),
        })
    }
}
