//! One conversation with SAP, from the hello to the logoff.

use super::results::NativeResults;
use super::socket::Socket;
use crate::config::Server;
use crate::error::{Cause, Error, Kind};
use crate::runtime::Deadline;
use crate::transport::{Argument, Call, Failure, NetworkError, Parameter, Results, Session, advice};
use crate::wire::gateway::client::{self, Identity, Incoming, Partner};
use crate::wire::gateway::{Conversation, UTF16_LE};
use crate::wire::logon::{Answer, Logon, Opening, System};
use crate::wire::text::is_double_byte;
use crate::wire::xml::LineReader;
use crate::wire::{Reply, Request, WireError};

const MAX_LOGON_REPLY: usize = 1 << 20;
/// For a reply whose size its call does not bound, such as one with strings.
const MAX_REPLY: usize = 2 << 30;

pub struct NativeSession {
    socket: Socket,
    conversation: Conversation,
    system: System,
    /// The logon's settings, which the first call must repeat. `None` after that.
    opening: Option<Opening>,
    alive: bool,
}

fn random<const N: usize>() -> Result<[u8; N], Failure> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(Error::internal)?;
    Ok(bytes)
}

fn identity(socket: &Socket) -> Result<Identity, WireError> {
    Ok(Identity {
        address: socket.local_address()?,
        host: gethostname::gethostname().to_string_lossy().into_owned(),
        program: "erpl".to_owned(),
        os_user: ["USER", "USERNAME"]
            .into_iter()
            .find_map(|name| std::env::var(name).ok())
            .unwrap_or_default(),
    })
}

fn other_code_page(code_page: &str) -> Failure {
    if is_double_byte(code_page) {
        return advice::double_byte(code_page);
    }
    Error::config(
        "This system is not Unicode, or is big-endian, and the native transport speaks only UTF-16LE (code page \
         4103). Use transport=\"sdk\", with SAP's NW RFC SDK, which reads single-byte and big-endian systems.",
    ).caused_by(Cause::NotUnicode)
    .into()
}

fn too_much_data() -> Failure {
    let message = format!(
        "The rows of one call exceed the limit of {} GiB, in which a blob takes twice its size. Read with a smaller \
         package_size. If one row alone is that large, leave out its longest column, or the row with a filter.",
        MAX_REPLY >> 30
    );
    Error::new(Kind::Data, message).into()
}

impl NativeSession {
    pub fn log_on(mut socket: Socket, server: &Server, logon: &Logon) -> Result<Self, Failure> {
        let logon = Logon { opening: Opening { session: random()?, ..logon.opening }, ..logon.clone() };
        let (nonce, seed) = (u128::from_le_bytes(random()?), u32::from_le_bytes(random()?));
        let exchange = |socket: &mut Socket| -> Result<_, WireError> {
            let me = identity(socket)?;
            // The password is not sent to a system whose answer we could not read.
            let code_page = client::greet(socket, &me)?;
            if code_page != *UTF16_LE {
                return Ok(Err(other_code_page(&String::from_utf8_lossy(&code_page))));
            }
            let service = format!("sapdp{}", server.system_number);
            let conversation =
                client::allocate(socket, &me, Partner { host: &server.host, service: &service }, nonce)?;
            client::send(socket, conversation, &logon.encode(&me, logon.encoding(), seed))?;
            let mut incoming = Incoming::new(socket, MAX_LOGON_REPLY);
            let answer = Answer::decode(&mut incoming)?;
            incoming.finish()?;
            Ok(Ok((conversation, answer)))
        };
        let place = format!("{}:{}", server.gateway_host, server.gateway_port);
        let broken = |error: NetworkError| {
            Failure::Unreachable(
                error.context(format!("the connection to {place} broke before the logon ended")),
            )
        };
        match exchange(&mut socket).map_err(|error| socket.failure(error, broken))?? {
            (conversation, Answer::Accepted(system)) => {
                Ok(Self { socket, conversation, system: *system, opening: Some(logon.opening), alive: true })
            }
            (_, Answer::Refused(fault)) => Err(advice::logon_refused(&fault, &logon.user, &logon.client)),
            (_, Answer::OtherCodePage(code_page)) => Err(other_code_page(&code_page)),
        }
    }

    fn exchange(
        &mut self,
        call: &Call,
        limit: usize,
    ) -> Result<Result<Box<dyn Results>, Failure>, WireError> {
        let request = wire_request(call);
        client::send(&mut self.socket, self.conversation, &request.encode(self.opening.take().as_ref()))?;
        call.with_line_sink(|sink| {
            let mut lines = call.lines().map(|name| LineReader::new(name, sink));
            let mut incoming = Incoming::new(&mut self.socket, limit);
            let reply = Reply::decode_streaming(&mut incoming, &request, lines.as_mut())?;
            let (size, goes_on) = incoming.finish()?;
            self.alive = goes_on && !reply.ends_session();
            Ok(results(call, reply, lines, size))
        })
    }
}

fn results(
    call: &Call,
    reply: Reply,
    lines: Option<LineReader<'_>>,
    size: usize,
) -> Result<Box<dyn Results>, Failure> {
    match reply {
        Reply::Failure(fault) => Err(Failure::Fault(fault)),
        Reply::Success(parameters) => {
            let lines = lines.map_or(Ok(None), LineReader::finish)?;
            Ok(Box::new(NativeResults::checked(call, parameters, lines, size)?))
        }
    }
}

pub fn wire_request(call: &Call) -> Request {
    let mut request = Request::new(&call.function);
    for (name, parameter) in &call.parameters {
        if let Parameter::Typed(Argument { direction, input: Some(value), .. }) = parameter {
            request.parameters.put(name, *direction, value.view());
        }
        if !matches!(parameter, Parameter::Typed(Argument { is_wanted: false, .. })) {
            request.wanted.push(name.clone());
        }
    }
    request
}

impl Session for NativeSession {
    fn system(&self) -> &System {
        &self.system
    }

    fn call(&mut self, call: &Call, deadline: &Deadline) -> Result<Box<dyn Results>, Failure> {
        self.socket.deadline = deadline.clone();
        self.alive = false;
        let limit = call.reply_limit.unwrap_or(MAX_REPLY);
        match self.exchange(call, limit.min(call.memory_limit.unwrap_or(limit))) {
            Ok(answer) => answer,
            Err(error) => {
                // The cancel frees SAP's work process sooner than a closed socket does.
                let conversation = self.conversation;
                self.socket.close_with(|stream| client::cancel(stream, conversation));
                Err(match error {
                    WireError::TooLong(_) if call.memory_limit.is_some() => Failure::TooLarge,
                    WireError::TooLong(_) if call.reply_limit.is_none() => too_much_data(),
                    error => self.socket.failure(error, Failure::Lost),
                })
            }
        }
    }

    fn is_alive(&mut self) -> bool {
        self.alive = self.alive && self.socket.is_idle();
        self.alive
    }
}

impl Drop for NativeSession {
    fn drop(&mut self) {
        let (alive, conversation) = (self.alive, self.conversation);
        self.socket
            .close_with(|stream| if alive { client::deallocate(stream, conversation) } else { Ok(()) });
    }
}
