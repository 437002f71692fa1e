//! Whole messages: replies, requests, logons and their answers. What is read can be written, and reads the same again.

#![no_main]

use erpl::wire::gateway::client::Identity;
use erpl::wire::logon::{Answer, Logon, Opening, System};
use erpl::wire::record::Source;
use erpl::wire::text::Encoding;
use erpl::wire::xml::LineReader;
use erpl::wire::{
    Fault, LineBlock, Parameters, Reply, ReplyContext, Request, Rows, Secret, Table, WireError, lzh,
};
use erpl_fuzz::seed;

erpl_fuzz::target!();

fn check(input: &[u8]) -> bool {
    match input {
        [0, message @ ..] => reply(message),
        [1, message @ ..] => request(message),
        [2, message @ ..] => logon(message),
        [3, message @ ..] => answer(message),
        _ => false,
    }
}

/// A message that arrives in frames of five bytes.
struct Pieces<'a>(&'a [u8]);

impl Source for Pieces<'_> {
    fn available(&mut self) -> Result<&[u8], WireError> {
        Ok(&self.0[..self.0.len().checked_sub(1).map_or(0, |rest| rest % 5 + 1)])
    }

    fn consume(&mut self, bytes: usize) {
        self.0 = &self.0[bytes..];
    }
}

/// With all tables plain and unnumbered; or `None` if one does not inflate. None may have other rows than it announces.
fn plain(parameters: &Parameters) -> Option<Parameters> {
    let table = |table: &Table| {
        let mut rows = Vec::new();
        table.blocks(&mut |block| rows.extend_from_slice(&block.bytes[..block.rows * block.width])).ok()?;
        assert_eq!(rows.len(), table.count * table.width);
        Some(Table::plain(&table.name, table.width, rows))
    };
    Some(Parameters {
        tables: parameters.tables.iter().map(table).collect::<Option<_>>()?,
        ..parameters.clone()
    })
}

fn context(request: &Request) -> ReplyContext<'_> {
    ReplyContext { request, session: [7; 16], program: "SAPLSDTX", microseconds: 1.0 }
}

fn reply(message: &[u8]) -> bool {
    let (request, mut rest) = (call(), message);
    let reply = Reply::decode(&mut rest, &request).map_err(|error| error.to_string());
    assert_eq!(reply, Reply::decode(&mut Pieces(message), &request).map_err(|error| error.to_string()));
    let Ok(reply) = reply else { return false };

    if let Reply::Success(results) = &reply {
        streamed(message, &request, results);
    }
    let mut cut = &message[..message.len() - rest.len() - 1];
    assert!(Reply::decode(&mut cut, &request).is_err(), "a reply passes without its last byte");
    let again = || Reply::decode(&mut &reply.encode(context(&request))[..], &request).unwrap();
    match &reply {
        Reply::Success(results) => {
            let Some(results) = plain(results) else { return false };
            assert!(matches!(again(), Reply::Success(again) if plain(&again) == Some(results)));
        }
        Reply::Failure(fault) if fault.key.is_empty() && fault.text.is_empty() => {}
        Reply::Failure(fault) => {
            assert!(matches!(again(), Reply::Failure(again) if again.to_string() == fault.to_string()));
        }
    }
    true
}

/// Lines that are taken as they arrive equal those of the collected XML, and nothing else changes.
fn streamed(message: &[u8], request: &Request, collected: &Parameters) {
    let (mut lines, mut expected) = (Vec::new(), Vec::new());
    let mut sink = |block: LineBlock<'_>| lines.extend(block.each().map(<[u8]>::to_vec));
    let mut reader = LineReader::with_block("ET_DATA", &mut sink, 16);
    let reply = Reply::decode_streaming(&mut Pieces(message), request, Some(&mut reader));
    let count = reader.finish();

    let mut sink = |block: LineBlock<'_>| expected.extend(block.each().map(<[u8]>::to_vec));
    let mut reader = LineReader::new("ET_DATA", &mut sink);
    let tables: Vec<_> = collected.deep.iter().filter(|xml| reader.recognizes(xml)).collect();
    let expected_count =
        tables.into_iter().try_for_each(|xml| reader.push(xml)).and_then(|()| reader.finish());
    match (reply, count) {
        (Ok(Reply::Success(results)), Ok(count)) => {
            assert_eq!((&results.tables, &results.values), (&collected.tables, &collected.values));
            assert_eq!((Ok(count), lines), (expected_count, expected));
        }
        _ => assert!(expected_count.is_err(), "a valid reply fails when it is streamed"),
    }
}

fn request(message: &[u8]) -> bool {
    let Ok(request) = Request::decode(message) else { return false };
    let Some(mut parameters) = plain(&request.parameters) else { return false };
    parameters.tables.retain(|table| table.count > 0);
    let again = Request::decode(&request.encode(None)).unwrap();
    assert_eq!((&again.function, &again.wanted), (&request.function, &request.wanted));
    assert_eq!(plain(&again.parameters), Some(parameters.clone()));
    // The simulator answers whatever it has read, by the numbers that the request gave to its tables.
    Reply::Success(parameters).encode(context(&request));
    true
}

fn identity() -> Identity {
    let [host, program, os_user] = ["here", "erpl", "me"].map(str::to_owned);
    Identity { address: [127, 0, 0, 1].into(), host, program, os_user }
}

fn logon(message: &[u8]) -> bool {
    let Ok((logon, _)) = Logon::decode(message) else { return false };
    let encoding = if logon.client.is_ascii() { logon.encoding() } else { Encoding::Utf16 };
    let again = logon.encode(&identity(), encoding, (message.len() as u32).wrapping_mul(0x9e37_79b9));
    assert_eq!(Logon::decode(&again).unwrap().0, logon);
    true
}

fn answer(mut message: &[u8]) -> bool {
    let Ok(answer) = Answer::decode(&mut message) else { return false };
    if let Answer::Accepted(system) = &answer
        && !system.id.is_empty()
        && system.user.encode_utf16().count() <= 12
    {
        let again = system.accept(&Reply::Success(Parameters::default()), context(&call()));
        assert_eq!(Answer::decode(&mut &again[..]).unwrap(), answer);
    }
    true
}

fn call() -> Request {
    let tables = vec![Table::plain("FIELDS", 4, b"A\0B\0C\0D\0".to_vec())];
    let parameters = Parameters { tables, ..Parameters::default() };
    Request { function: "RFC_READ_TABLE".into(), wanted: vec!["DATA".into()], parameters }
}

fn seeds() -> Vec<Vec<u8>> {
    let rows = b"a\0 \0 \0".repeat(20);
    let compressed = Table { rows: Rows::Compressed(lzh::compress(&rows)), ..Table::plain("DATA", 12, rows) };
    let parameters = Parameters {
        values: vec![("ROWCOUNT".into(), vec![1, 0, 0, 0])],
        deep: vec![b"<ET_DATA><item><LINE>a</LINE></item></ET_DATA>".to_vec()],
        tables: vec![compressed, Table::plain("FIELDS", 4, b"E\0F\0".to_vec())],
        ..Parameters::default()
    };
    let mut numbered = call();
    numbered.parameters.tables[0].number = Some(1);
    let faults = [
        Fault::exception("NOT_AUTHORIZED", "TB", "105", &["T000", "b", "c", "d"]),
        Fault::dump("TIME_OUT", "Time limit exceeded."),
        Fault::message("Name or password is incorrect"),
    ];
    let opening = Opening { session: [7; 16], compression: true };
    let [client, user, language] = ["100", "READER", "E"].map(str::to_owned);
    let logon =
        Logon { opening, client, user, language, password: Secret::new("pässword"), ..Logon::default() };
    let system = System { id: "SIM".into(), host: "sap".into(), user: "READER".into(), ..System::default() };
    let success = Reply::Success(parameters.clone());

    let mut seeds = vec![
        seed(0, success.encode(context(&call()))),
        seed(0, success.encode(context(&numbered))),
        seed(1, Request { parameters, ..call() }.encode(None)),
        seed(1, call().encode(Some(&opening))),
        seed(2, logon.encode(&identity(), Encoding::Latin1, 1)),
        seed(2, logon.encode(&identity(), Encoding::Utf16, 2)),
        seed(3, system.accept(&Reply::Success(Parameters::default()), context(&call()))),
        seed(3, system.refuse(&faults[2])),
    ];
    seeds.extend(faults.map(|fault| seed(0, Reply::from(fault).encode(context(&call())))));
    seeds
}
