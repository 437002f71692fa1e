//! The three ways in which an ABAP function fails.

use super::record::{Writer, tag};
use super::text::Encoding;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum FaultKind {
    /// A declared exception. The session goes on.
    Exception,
    /// A short dump, which ends the session.
    Dump,
    /// An E or A message, which ends the session.
    #[default]
    Message,
}

/// A failed call as SAP reports it. `class`, `severity`, `number` and `variables` describe the ABAP message that
/// came with it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Fault {
    pub kind: FaultKind,
    /// The name of the exception or dump.
    pub key: String,
    pub text: String,
    pub class: String,
    pub severity: String,
    pub number: String,
    pub variables: [String; 4],
}

impl Fault {
    pub fn exception(key: &str, class: &str, number: &str, variables: &[&str]) -> Self {
        Self {
            kind: FaultKind::Exception,
            key: key.to_owned(),
            text: String::new(),
            class: class.to_owned(),
            severity: if class.is_empty() { "" } else { "E" }.to_owned(),
            number: number.to_owned(),
            variables: std::array::from_fn(|i| variables.get(i).copied().unwrap_or_default().to_owned()),
        }
    }

    pub fn dump(key: &str, text: &str) -> Self {
        let base = Self::exception(key, "00", "341", &[key]);
        Self { kind: FaultKind::Dump, text: text.to_owned(), severity: "X".to_owned(), ..base }
    }

    pub fn message(text: &str) -> Self {
        Self { text: text.to_owned(), ..Self::default() }
    }

    pub fn ends_session(&self) -> bool {
        self.kind != FaultKind::Exception
    }

    /// SAP's text for the fault. An exception has no text, so it gives the variables of its message.
    pub fn words(&self) -> String {
        if !self.text.is_empty() {
            return self.text.clone();
        }
        let variables: Vec<_> = self.variables.iter().map(String::as_str).filter(|v| !v.is_empty()).collect();
        variables.join(" ")
    }

    pub(super) fn write(&self, out: &mut Writer, encoding: Encoding) {
        let key = if self.kind == FaultKind::Dump { tag::DUMP } else { tag::EXCEPTION };
        let head = [
            (tag::MESSAGE_CLASS, &self.class),
            (tag::MESSAGE_TYPE, &self.severity),
            (tag::MESSAGE_NUMBER, &self.number),
        ];
        let records = head
            .into_iter()
            .chain((tag::VARIABLE_1..).zip(&self.variables))
            .chain([(key, &self.key), (tag::MESSAGE, &self.text)]);
        for (tag, text) in records.filter(|(_, text)| !text.is_empty()) {
            out.put(tag, &encoding.encode(text));
        }
    }

    /// Takes a record if it belongs to a fault. Returns whether it shows that the call failed.
    pub(super) fn read(&mut self, tag: u16, value: &[u8], encoding: Encoding) -> bool {
        let slot = match tag {
            tag::EXCEPTION | tag::DUMP => {
                self.kind = if tag == tag::DUMP { FaultKind::Dump } else { FaultKind::Exception };
                &mut self.key
            }
            tag::MESSAGE => &mut self.text,
            tag::MESSAGE_CLASS => &mut self.class,
            tag::MESSAGE_TYPE => &mut self.severity,
            tag::MESSAGE_NUMBER => &mut self.number,
            tag::VARIABLE_1..=tag::VARIABLE_4 => &mut self.variables[usize::from(tag - tag::VARIABLE_1)],
            _ => return false,
        };
        *slot = encoding.decode(value);
        matches!(tag, tag::EXCEPTION | tag::DUMP | tag::MESSAGE)
    }
}

impl std::fmt::Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let words = self.words();
        let parts: Vec<_> =
            [self.key.as_str(), words.as_str()].into_iter().filter(|p| !p.is_empty()).collect();
        f.write_str(&parts.join(": "))?;
        if self.class.is_empty() { Ok(()) } else { write!(f, " (message {} {})", self.class, self.number) }
    }
}
