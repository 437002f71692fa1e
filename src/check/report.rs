//! The findings of a check, and what follows from them.

use std::fmt;

use crate::error::printable;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Ok,
    /// Reads work, with a limit.
    Note,
    Failed,
    Untested,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ok => "ok",
            Self::Note => "note",
            Self::Failed => "failed",
            Self::Untested => "untested",
        }
    }
}

/// What a finding is about.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Topic {
    Transport,
    Versions,
    Encryption,
    Logon,
    Connection,
    Generation,
    ServerGroup,
    /// The right to call a function.
    Function(String),
    /// A parameter that only some read functions have.
    Parameter(&'static str),
    Table(String),
    Assumption(&'static str),
}

impl fmt::Display for Topic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Transport => f.write_str("transport"),
            Self::Versions => f.write_str("versions"),
            Self::Encryption => f.write_str("encryption"),
            Self::Logon => f.write_str("logon"),
            Self::Connection => f.write_str("connection"),
            Self::Generation => f.write_str("generation"),
            Self::ServerGroup => f.write_str("server_group"),
            Self::Function(name) => f.write_str(name),
            Self::Parameter(name) => f.write_str(name),
            Self::Table(name) => write!(f, "table {name}"),
            Self::Assumption(name) => write!(f, "assumption: {name}"),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Finding {
    pub topic: Topic,
    pub status: Status,
    pub text: String,
    /// What to ask a Basis team for.
    pub authorization: Option<String>,
}

impl Finding {
    pub fn new(topic: Topic, status: Status, text: &str, authorization: Option<String>) -> Self {
        Self { topic, status, text: printable(text), authorization }
    }

    fn is_assumption(&self) -> bool {
        matches!(self.topic, Topic::Assumption(_))
    }
}

#[derive(Debug, Default)]
pub struct Report {
    pub findings: Vec<Finding>,
}

impl Report {
    /// Whether nothing has failed.
    pub fn is_ok(&self) -> bool {
        self.findings.iter().all(|finding| finding.status != Status::Failed)
    }

    /// The last lines of the report: whether erpl is ready, and the authorizations to ask for.
    pub fn conclusion(&self) -> String {
        let verdict =
            if self.is_ok() { "Ready to read, given the right to each table." } else { "Not ready to read." };
        let mut lines = vec![verdict.to_owned()];
        if self
            .findings
            .iter()
            .any(|it| it.is_assumption() && matches!(it.status, Status::Failed | Status::Note))
        {
            lines.push(
                "This system is not as erpl assumes. Please send this report to erpl's maintainers."
                    .to_owned(),
            );
        }
        let mut asked = Vec::new();
        for (status, heading) in [
            (Status::Failed, "Ask your Basis team for:"),
            (Status::Note, "Optionally, ask for:"),
            (Status::Untested, "To test more, ask for:"),
        ] {
            let mut heading = Some(heading.to_owned());
            for authorization in
                self.findings.iter().filter(|it| it.status == status).flat_map(|it| &it.authorization)
            {
                if !asked.contains(&authorization) {
                    asked.push(authorization);
                    lines.extend(heading.take().into_iter().chain([format!("  - {authorization}")]));
                }
            }
        }
        lines.join("\n")
    }

    pub(super) fn add(&mut self, topic: Topic, status: Status, text: &str) {
        self.findings.push(Finding::new(topic, status, text, None));
    }

    pub(super) fn works(&self, topic: &Topic) -> bool {
        self.findings.iter().any(|finding| finding.topic == *topic && finding.status == Status::Ok)
    }

    pub(super) fn may_call(&self, function: &str) -> bool {
        self.works(&Topic::Function(function.to_owned()))
    }

    /// What to ask for, if the function has been found to be forbidden.
    pub(super) fn lacking_for(&self, function: &str) -> Option<String> {
        let topic = Topic::Function(function.to_owned());
        self.findings.iter().find(|finding| finding.topic == topic)?.authorization.clone()
    }

    pub(super) fn may_read(&self, table: &str) -> bool {
        self.works(&Topic::Table(table.to_owned()))
    }

    /// Whether the user has been found to lack the right to read a table.
    pub(super) fn is_denied(&self, table: &str) -> bool {
        let topic = Topic::Table(table.to_owned());
        self.findings.iter().any(|finding| finding.topic == topic && finding.authorization.is_some())
    }

    /// Whether reads can be made, even if an assumption about them has failed.
    pub(super) fn can_read(&self) -> bool {
        self.findings.iter().all(|finding| finding.status != Status::Failed || finding.is_assumption())
    }
}
