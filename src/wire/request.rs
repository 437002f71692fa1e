//! What a client says: a call of one function.

use super::collector::Collector;
use super::opening::{Opening, read_encoding};
use super::parameters::XmlPieces;
use super::record::{self, Writer, tag};
use super::text::Encoding;
use super::{Parameters, WireError, malformed};

/// The release that our client reports. It is the release of SAP's SDK whose requests ours equal.
pub(super) const RELEASE: &str = "753";
/// The most bytes that our server takes in one request.
pub(super) const MAX_REQUEST: usize = 256 << 20;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Request {
    pub function: String,
    /// The outputs to return, tables included.
    pub wanted: Vec<String>,
    pub parameters: Parameters,
}

impl Request {
    pub fn new(function: &str) -> Self {
        Self { function: function.to_owned(), ..Self::default() }
    }

    pub fn wants(&self, output: &str) -> bool {
        self.wanted.iter().any(|name| name == output)
    }

    /// The first call after the logon repeats the logon's opening.
    pub fn encode(&self, opening: Option<&Opening>) -> Vec<u8> {
        let mut out = Writer::default();
        if let Some(opening) = opening {
            opening.write(&mut out, Encoding::Utf16);
        }
        out.mark(tag::CALL)
            .text(tag::CALLER_RELEASE, RELEASE)
            .text(tag::FUNCTION, &self.function)
            .mark(tag::PARAMETERS);
        for name in &self.wanted {
            out.text(tag::OUTPUT, name);
        }
        self.parameters.write_values(&mut out, XmlPieces::OfClient);
        for table in self.parameters.tables.iter().filter(|table| table.count > 0) {
            out.text(tag::TABLE, &table.name);
            table.write_rows(&mut out, tag::ROW);
        }
        out.finish()
    }

    pub fn decode(message: &[u8]) -> Result<Self, WireError> {
        Self::decode_with(message, |_, _, _| {})
    }

    /// Shows each record to `watch` as well, because a logon and its call are one message.
    pub(super) fn decode_with(
        mut message: &[u8],
        mut watch: impl FnMut(u16, &[u8], Encoding),
    ) -> Result<Self, WireError> {
        let (mut request, mut collector) = (Self::default(), Collector::default());
        let (mut value, mut encoding) = (Vec::new(), Encoding::Utf16);
        while let Some(tag) = record::next(&mut message, &mut value)? {
            watch(tag, &value, encoding);
            match tag {
                tag::ENCODING => encoding = read_encoding(&value),
                tag::FUNCTION => request.function = encoding.decode(&value),
                tag::OUTPUT => request.wanted.push(encoding.decode(&value)),
                _ => collector.read(tag, &value, encoding)?,
            }
        }
        if request.function.is_empty() {
            return malformed("a request names no function");
        }
        Ok(Self { parameters: collector.finish()?, ..request })
    }
}
