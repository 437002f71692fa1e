//! One conversation with SAP, from the logon to the logoff.

use super::carrier::{Carrier, identity, other_code_page};
use super::results::NativeResults;
use crate::error::{Error, Kind};
use crate::runtime::Deadline;
use crate::transport::{Argument, Call, Failure, Parameter, Results, Session, advice};
use crate::wire::logon::{Answer, Logon, Opening, System};
use crate::wire::xml::LineReader;
use crate::wire::{Reply, Request, WireError};

const MAX_LOGON_REPLY: usize = 1 << 20;
/// For a reply whose size its call does not bound, such as one with strings.
const MAX_REPLY: usize = 2 << 30;

pub struct NativeSession<C: Carrier> {
    carrier: C,
    system: System,
    /// The logon's settings, which the first call must repeat. `None` after that.
    opening: Option<Opening>,
    alive: bool,
}

fn too_much_data() -> Failure {
    let message = format!(
        "The rows of one call exceed the limit of {} GiB, in which a blob takes twice its size. Read with a smaller \
         package_size. If one row alone is that large, leave out its longest column, or the row with a filter.",
        MAX_REPLY >> 30
    );
    Error::new(Kind::Data, message).into()
}

impl<C: Carrier> NativeSession<C> {
    pub fn log_on(mut carrier: C, logon: &Logon) -> Result<Self, Failure> {
        let (mut logon, me) = (logon.clone(), identity(carrier.socket()));
        let message = carrier.logon_message(&mut logon, &me)?;
        let answer = carrier.send(&message).and_then(|()| {
            let mut incoming = carrier.receive(MAX_LOGON_REPLY);
            let answer = Answer::decode(&mut incoming)?;
            C::finish(incoming).map(|_| answer)
        });
        match answer.map_err(|error| carrier.socket().logon_failure(error))? {
            Answer::Accepted(mut system) => {
                // Not every server repeats them.
                for (told, sent) in [
                    (&mut system.user, logon.user),
                    (&mut system.client, logon.client),
                    (&mut system.language, logon.language),
                ] {
                    if told.is_empty() {
                        *told = sent;
                    }
                }
                Ok(Self { carrier, system: *system, opening: Some(logon.opening), alive: true })
            }
            Answer::Refused(fault) => {
                let user = if logon.password.expose().is_empty() {
                    String::new()
                } else {
                    logon.user + &logon.alias
                };
                Err(advice::logon_refused(&fault, &user, &logon.client))
            }
            Answer::OtherCodePage(code_page) => Err(other_code_page(&code_page)),
        }
    }

    fn exchange(
        &mut self,
        call: &Call,
        limit: usize,
    ) -> Result<Result<Box<dyn Results>, Failure>, WireError> {
        let request = wire_request(call);
        self.carrier.send(&request.encode(self.opening.take().as_ref()))?;
        call.with_line_sink(|sink| {
            let mut lines = call.lines().map(|name| LineReader::new(name, sink));
            let mut incoming = self.carrier.receive(limit);
            let reply = Reply::decode_streaming(&mut incoming, &request, lines.as_mut())?;
            let (size, goes_on) = C::finish(incoming)?;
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

impl<C: Carrier> Session for NativeSession<C> {
    fn system(&self) -> &System {
        &self.system
    }

    fn call(&mut self, call: &Call, deadline: &Deadline) -> Result<Box<dyn Results>, Failure> {
        self.carrier.socket().wait_until(deadline);
        self.alive = false;
        let limit = call.reply_limit.unwrap_or(MAX_REPLY);
        match self.exchange(call, limit.min(call.memory_limit.unwrap_or(limit))) {
            Ok(answer) => answer,
            Err(error) => {
                let failure = match error {
                    WireError::TooLong(_) if call.memory_limit.is_some() => Failure::TooLarge,
                    WireError::TooLong(_) if call.reply_limit.is_none() => too_much_data(),
                    error => self.carrier.socket().failure(error, Failure::Lost),
                };
                // A cancel frees SAP's work process sooner than a closed socket does.
                self.carrier.cancel();
                self.carrier.socket().shut_down();
                Err(failure)
            }
        }
    }

    fn is_alive(&mut self) -> bool {
        self.alive = self.alive && self.carrier.is_idle();
        self.alive
    }
}

impl<C: Carrier> Drop for NativeSession<C> {
    fn drop(&mut self) {
        if self.alive {
            self.carrier.log_off();
        }
        self.carrier.socket().shut_down();
    }
}
