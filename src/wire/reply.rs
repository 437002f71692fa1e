//! What a server says: the results of a call, or why it failed.

use super::collector::Collector;
use super::opening::read_encoding;
use super::parameters::XmlPieces;
use super::record::{self, Source, Writer, tag};
use super::text::{Encoding, padded};
use super::xml::LineReader;
use super::{Fault, Parameters, Request, WireError, malformed};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Reply {
    Success(Parameters),
    Failure(Box<Fault>),
}

/// What a reply holds besides the results.
#[derive(Debug, Clone, Copy)]
pub struct ReplyContext<'a> {
    /// The call that is answered. Tables that it numbered are answered by number.
    pub request: &'a Request,
    pub session: [u8; 16],
    /// The ABAP program that ran, such as `SAPLSDTX`.
    pub program: &'a str,
    pub microseconds: f64,
}

impl From<Fault> for Reply {
    fn from(fault: Fault) -> Self {
        Self::Failure(Box::new(fault))
    }
}

impl Reply {
    pub fn ends_session(&self) -> bool {
        matches!(self, Self::Failure(fault) if fault.ends_session())
    }

    pub fn encode(&self, context: ReplyContext<'_>) -> Vec<u8> {
        let mut out = Writer::default();
        self.write(&mut out, context);
        out.finish()
    }

    pub(super) fn write(&self, out: &mut Writer, context: ReplyContext<'_>) {
        out.mark(tag::REPLY);
        let results = match self {
            Self::Success(results) => results,
            Self::Failure(fault) => return fault.write(out, Encoding::Utf16),
        };
        let sent = &context.request.parameters;
        let numbered = || sent.tables.iter().filter_map(|table| Some((table, table.number?.to_be_bytes())));
        for (_, number) in numbered() {
            out.put(tag::DELTA_BEGIN, &number);
        }
        out.mark(tag::RESULT)
            .put(tag::SESSION, &context.session)
            .put(tag::SUCCESS, &[0; 4])
            .mark(tag::PARAMETERS);
        for name in results.outputs() {
            out.text(tag::OUTPUT, &name);
        }
        results.write_values(out, XmlPieces::OfServer);
        let by_name =
            results.tables.iter().filter(|table| sent.table(&table.name).is_none_or(|t| t.number.is_none()));
        let first_free =
            sent.tables.iter().filter_map(|table| table.number).max().unwrap_or(0).wrapping_add(1);
        for (index, table) in (0..).zip(by_name) {
            out.text(tag::TABLE, &table.name)
                .put(tag::TABLE_NUMBER, &first_free.wrapping_add(index).to_be_bytes());
            table.write_rows(out, tag::SERVER_ROW);
        }
        out.put(tag::PROGRAM, &padded(context.program, 40));
        for (before, number) in numbered() {
            if let Some(table) = results.table(&before.name).filter(|table| table.rows != before.rows) {
                out.put(
                    tag::DELTA_REPLACE,
                    &[10u32.to_be_bytes(), number, (table.count as u32).to_be_bytes()].concat(),
                );
                table.write_rows(out, tag::SERVER_ROW);
            }
            out.put(tag::DELTA_END, &number);
        }
        out.put(tag::SERVER_TIME, &context.microseconds.to_le_bytes());
    }

    /// Reads the reply to `request`.
    pub fn decode(source: &mut impl Source, request: &Request) -> Result<Self, WireError> {
        Self::decode_streaming(source, request, None)
    }

    /// As `decode`, but one table of strings goes to `lines` as it arrives.
    pub fn decode_streaming(
        source: &mut impl Source,
        request: &Request,
        lines: Option<&mut LineReader<'_>>,
    ) -> Result<Self, WireError> {
        let mut reply = Self::decode_with(source, lines, |_, _, _| {})?;
        if let Self::Success(results) = &mut reply {
            // A server that numbers tables unasked counts them in the order in which they were sent.
            let sent: Vec<_> = request.parameters.tables.iter().filter(|table| table.count > 0).collect();
            for table in results.tables.iter_mut().filter(|table| table.name.is_empty()) {
                match table.number.and_then(|number| sent.get((number as usize).checked_sub(1)?)) {
                    Some(original) => table.name.clone_from(&original.name),
                    None => return malformed("the reply refers to a table that was not sent"),
                }
            }
        }
        Ok(reply)
    }

    /// Shows each record to `watch` as well, because the answer to a logon and to its call are one message.
    pub(super) fn decode_with(
        source: &mut impl Source,
        lines: Option<&mut LineReader<'_>>,
        mut watch: impl FnMut(u16, &[u8], Encoding),
    ) -> Result<Self, WireError> {
        let (mut collector, mut fault) = (Collector::new(lines), Fault::default());
        let (mut value, mut encoding) = (Vec::new(), Encoding::Utf16);
        let (mut failed, mut succeeded, mut timed, mut is_bare) = (false, false, false, true);
        while let Some(tag) = record::next(source, &mut value)? {
            watch(tag, &value, encoding);
            is_bare &= !matches!(tag, tag::REPLY | tag::EXCEPTION..tag::SUCCESS);
            match tag {
                tag::ENCODING => encoding = read_encoding(&value),
                tag::SUCCESS | tag::RESULT => succeeded = true,
                tag::SERVER_TIME => timed = true,
                tag::EXCEPTION..tag::SUCCESS => failed |= fault.read(tag, &value, encoding),
                _ => collector.read(tag, &value, encoding)?,
            }
        }
        // A server that is built on SAP's SDK marks neither the reply nor its success, and only gives its time.
        match (failed, succeeded || (timed && is_bare)) {
            (true, _) => Ok(fault.into()),
            (false, true) => Ok(Self::Success(collector.finish()?)),
            (false, false) => malformed("the reply reports neither success nor failure"),
        }
    }
}
