//! The simulator as a client sees it, through a socket and `wire` alone.

mod conditions;
mod demo;
mod generations;
mod operation;
mod values;

use std::net::{Ipv4Addr, TcpStream};

use super::data::{Definition, Table};
use super::*;
use crate::wire::gateway::Conversation;
use crate::wire::gateway::client::{self, Identity, Incoming, Partner};
use crate::wire::layout::{RFC_DB_FLD, RFC_DB_OPT, Value};
use crate::wire::logon::{Answer, Logon, Opening};
use crate::wire::text::{Encoding, trimmed};
use crate::wire::{self, Fault, Parameters, Reply, Request, Secret, WireError, xml};

const GENERATIONS: [&str; 3] = ["classic", "early", "late"];

/// A simulator with these settings changed.
fn start(changes: &[(&str, &str)]) -> Simulator {
    let simulator = Simulator::start(SimulatorConfig::default()).unwrap();
    changes.iter().for_each(|(name, value)| simulator.system.config.lock().change(name, value).unwrap());
    simulator
}

impl Simulator {
    /// Adds the table ZT.
    fn with<const N: usize>(self, columns: &[&str], rows: &[[&str; N]]) -> Self {
        self.system.catalog.put(Table::built_in(Definition::built_in("ZT", "", columns), rows));
        self
    }

    fn session(&self) -> Session {
        Session::open(self.port, DEMO_USER, DEMO_PASSWORD).unwrap()
    }

    /// One call on a connection of its own.
    fn read(&self, read: Read) -> Result<Parameters, Box<Fault>> {
        match self.session().call(&read.request()).unwrap() {
            Reply::Success(results) => Ok(results),
            Reply::Failure(fault) => Err(fault),
        }
    }

    /// The rows without their padding, or the lines.
    fn lines(&self, read: Read) -> Vec<String> {
        let results = self.read(read).unwrap();
        let mut lines: Vec<_> =
            results.table("DATA").unwrap().to_rows().unwrap().iter().map(|row| trimmed(row)).collect();
        if let Some(deep) = results.xml("ET_DATA") {
            let mut sink = |block: crate::wire::LineBlock<'_>| {
                lines.extend(block.each().map(|line| String::from_utf8_lossy(line).into()))
            };
            let mut reader = xml::LineReader::new("ET_DATA", &mut sink);
            reader.push(deep).and_then(|()| reader.finish()).unwrap();
        }
        lines
    }

    /// The key of the exception or dump; `ok` if there is none.
    fn outcome(&self, read: Read) -> String {
        self.read(read).map_or_else(|fault| fault.key, |_| "ok".into())
    }

    fn counters(&self) -> Counters {
        self.system.statistics.total()
    }
}

struct Session {
    stream: TcpStream,
    conversation: Conversation,
}

impl Session {
    /// Fails with the words of a refusal.
    fn open(port: u16, user: &str, password: &str) -> Result<Self, String> {
        let me = Identity {
            address: Ipv4Addr::LOCALHOST.into(),
            host: "test".into(),
            program: "test".into(),
            os_user: "test".into(),
        };
        let logon = Logon {
            opening: Opening { session: [1; 16], compression: true },
            client: DEMO_CLIENT.into(),
            user: user.into(),
            password: Secret::new(password),
            language: "E".into(),
            ..Logon::default()
        };
        let attempt = || -> Result<_, WireError> {
            let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, port))?;
            client::greet(&mut stream, &me)?;
            let conversation = client::allocate(
                &mut stream,
                &me,
                Partner { host: "test", service: "sapdp00", uses_snc: false },
                1,
            )?;
            client::send(&mut stream, conversation, None, &logon.encode(&me, Encoding::Latin1, 7))?;
            Ok((Answer::decode(&mut Incoming::new(&mut stream, usize::MAX))?, Self { stream, conversation }))
        };
        match attempt().map_err(|error| error.to_string())? {
            (Answer::Refused(fault), _) => Err(fault.words()),
            (_, session) => Ok(session),
        }
    }

    fn send(&mut self, request: &Request) {
        client::send(&mut self.stream, self.conversation, None, &request.encode(None)).unwrap();
    }

    fn receive(&mut self, request: &Request) -> Result<Reply, WireError> {
        Reply::decode(&mut Incoming::new(&mut self.stream, usize::MAX), request)
    }

    fn call(&mut self, request: &Request) -> Result<Reply, WireError> {
        self.send(request);
        self.receive(request)
    }
}

#[derive(Clone, Copy)]
struct Read<'a> {
    function: &'a str,
    table: &'a str,
    fields: &'a [&'a str],
    /// Lines end at `\n`.
    filter: &'a str,
    skip: i32,
    count: i32,
    delimiter: &'a str,
    sorted: bool,
    no_data: bool,
    et_data: bool,
}

/// All of ZT, sorted, with `|` between the fields.
const READ: Read = Read {
    function: "RFC_READ_TABLE",
    table: "ZT",
    fields: &[],
    filter: "",
    skip: 0,
    count: 0,
    delimiter: "|",
    sorted: true,
    no_data: false,
    et_data: false,
};

impl Read<'_> {
    fn request(&self) -> Request {
        let mut input = Parameters::default();
        input.set_text("QUERY_TABLE", self.table, 30);
        input.set_text("DELIMITER", self.delimiter, 1);
        input.set_int("ROWSKIPS", self.skip);
        input.set_int("ROWCOUNT", self.count);
        for (name, set) in
            [("GET_SORTED", self.sorted), ("NO_DATA", self.no_data), ("USE_ET_DATA_4_RETURN", self.et_data)]
        {
            input.set_text(name, if set { "X" } else { "" }, 1);
        }
        let fields = self.fields.iter().flat_map(|name| RFC_DB_FLD.row(&[("FIELDNAME", Value::Text(name))]));
        let lines = self.filter.lines().flat_map(|line| RFC_DB_OPT.row(&[("TEXT", Value::Text(line))]));
        input.tables.push(wire::Table::plain("FIELDS", RFC_DB_FLD.width(2), fields.collect()));
        input.tables.push(wire::Table::plain("OPTIONS", RFC_DB_OPT.width(2), lines.collect()));
        let wanted = ["DATA", "FIELDS", "ET_DATA"].map(String::from).into();
        Request { function: self.function.into(), wanted, parameters: input }
    }
}
