//! The logon and the calls of one connection: the queue, the function, the modelled time, and the reply.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use cpu_time::ThreadTime;

use super::link::{Carrier, Link};
use crate::simulator::faults::{ConnectStep, Failure};
use crate::simulator::functions::{self, Context, Transaction};
use crate::simulator::registry::Function;
use crate::simulator::server::{HOST, SYSTEM_ID};
use crate::simulator::{Call, User};
use crate::wire::gateway::server::{self, Event};
use crate::wire::logon::{self, Logon};
use crate::wire::{Fault, FaultKind, Reply, ReplyContext, Request};

/// How often a call whose client has gone checks whether the server still runs.
const POLL: Duration = Duration::from_millis(20);

/// Why a call ends without a whole reply.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Interruption {
    Cancelled,
    Dropped,
}

#[derive(Clone, Copy)]
struct IncomingCall<'a> {
    request: &'a Request,
    function: Option<&'a Function>,
    /// Set if the call came inside the logon message, or after a reset. The reply then starts with this description.
    description: Option<&'a logon::System>,
    started: Instant,
}

/// A reply that is ready to be sent.
struct EncodedReply {
    message: Vec<u8>,
    ends: bool,
    outcome: String,
}

/// The thread that runs the calls of one connection. Its methods return `None` when the connection must end.
struct Dialog<'a> {
    link: &'a Link<'a>,
    inbox: Receiver<Event>,
    /// After the logon, it names the user however they logged on.
    logon: Logon,
    /// The one that is being answered.
    message: Vec<u8>,
}

/// Returns when the connection must end.
pub fn run(link: &Link, inbox: Receiver<Event>) -> Option<()> {
    let Ok(Event::Message(message)) = inbox.recv() else { return None };
    let (logon, request) = match link.carrier {
        Carrier::Gateway(_) => Logon::decode(&message).ok()?,
        Carrier::WebSocket { .. } => Logon::decode_records(&message).ok()?,
    };
    let mut dialog = Dialog { link, inbox, logon, message };
    let mut transaction = Transaction::default();
    let (description, mut was_reset) = (dialog.log_on(&request, &mut transaction)?, false);
    loop {
        match dialog.inbox.recv().ok()? {
            Event::Message(message) => {
                // The first reply of a new context describes the system again.
                let request = Request::decode(&message).ok()?;
                dialog.message = message;
                dialog.answer(&request, was_reset.then_some(&description), &mut transaction)?;
                was_reset = request.function == "SYSTEM_RESET_RFC_SERVER";
            }
            // A cancel that the client sent before it saw the reply.
            _ => dialog.end_with(Interruption::Cancelled)?,
        }
    }
}

impl Dialog<'_> {
    fn log_on(&mut self, request: &Request, transaction: &mut Transaction) -> Option<logon::System> {
        let Link { system, server, .. } = self.link;
        if system.faults.silences(ConnectStep::Logon) {
            return self.inbox.iter().last().and(None);
        }
        let user = system.users.log_on(&self.logon, self.link.proof.lock().as_ref());
        self.logon.user = user.as_ref().map(|user| user.name.clone()).unwrap_or_default();
        let (release, kernel) = system.config.lock().releases();
        let description = logon::System {
            id: SYSTEM_ID.into(),
            number: format!("{:02}", server.number),
            host: "simulator".into(),
            address: HOST.into(),
            release: release.into(),
            kernel: kernel.into(),
            user: self.logon.user.clone(),
            client: self.logon.client.clone(),
            language: self.logon.language.clone(),
            is_single_byte: false,
        };
        if let Err(words) = user {
            self.link.count(|counters| counters.failed_logons += 1);
            return self.send(&description.refuse(&Fault::message(words)), true, None).and(None);
        }
        self.link.count(|counters| counters.logons += 1);
        self.answer(request, Some(&description), transaction).map(|()| description)
    }

    fn answer(
        &self,
        request: &Request,
        description: Option<&logon::System>,
        transaction: &mut Transaction,
    ) -> Option<()> {
        let Link { system, server, .. } = *self.link;
        let (cpu, started) = (ThreadTime::try_now(), Instant::now());
        let mut context = Context {
            system,
            server,
            config: *system.config.lock(),
            user: self.user()?,
            transaction,
            compress: self.logon.opening.compression,
            call: Call { function: request.function.clone(), server: server.name.clone(), ..Call::default() },
            failure: None,
            work: Default::default(),
            pause: Duration::ZERO,
        };
        let function = system.function(&request.function);
        let incoming = IncomingCall { request, function: function.as_ref(), description, started };
        let result = if description.is_some() && request.function == "RFCPING" {
            Ok(self.compute(&mut context, incoming))
        } else {
            self.dispatch(&mut context, incoming)
        };
        let goes_on = match result {
            Ok(answer) => {
                let cut_after = match context.failure {
                    Some(Failure::DropReply) => Some(0),
                    Some(Failure::DropMidReply) => Some(answer.message.len() / 2),
                    _ => None,
                };
                self.send(&answer.message, answer.ends, cut_after)
            }
            Err(interruption) => self.end_with(interruption),
        };
        let cpu = cpu.and_then(|cpu| cpu.try_elapsed()).unwrap_or_default();
        self.link.count(|counters| counters.cpu_seconds += cpu.as_secs_f64());
        goes_on
    }

    fn compute(&self, context: &mut Context, incoming: IncomingCall) -> EncodedReply {
        let function = &incoming.request.function;
        let reply = match self.link.allows(function) {
            true => functions::run(context, incoming.function, incoming.request),
            false => Fault::message(&format!("UCON RFC Rejected; Called Function :{function}")).into(),
        };
        if matches!(&reply, Reply::Failure(fault) if fault.kind == FaultKind::Dump) {
            self.link.count(|counters| counters.dumps += 1);
        }
        let envelope = ReplyContext {
            request: incoming.request,
            session: self.logon.opening.session,
            program: incoming.function.map_or("SAPMSSY1", Function::program),
            microseconds: incoming.started.elapsed().as_secs_f64().max(context.modelled_seconds()) * 1e6,
        };
        let message = match incoming.description {
            Some(description) => description.accept(&reply, envelope),
            None => reply.encode(envelope),
        };
        let outcome = match &reply {
            Reply::Success(_) => "ok",
            Reply::Failure(fault) if fault.key.is_empty() => "message",
            Reply::Failure(fault) => &fault.key,
        };
        EncodedReply { message, ends: reply.ends_session(), outcome: outcome.into() }
    }

    /// Looked up for each call, because authorizations can change during a session.
    fn user(&self) -> Option<User> {
        self.link.system.users.get(&self.logon.client, &self.logon.user)
    }

    /// Runs a call on a work process, and counts and logs it. That is done before the client sees the reply, so a
    /// test that has the reply also sees the counters.
    fn dispatch(&self, context: &mut Context, incoming: IncomingCall) -> Result<EncodedReply, Interruption> {
        let system = self.link.system;
        let reads = functions::record_read(incoming.function, incoming.request, &mut context.call);
        self.link.count(|counters| {
            counters.calls += 1;
            counters.read_calls += usize::from(reads);
            counters.calls_in_flight += 1;
        });
        context.failure =
            system.faults.for_call(&context.call, reads, system.statistics.total().calls_in_flight);
        if reads {
            system.run_read_hook(&context.call);
        }
        let result = self.execute(context, incoming);

        let dropped = matches!(context.failure, Some(Failure::DropReply | Failure::DropMidReply));
        context.call.outcome = match &result {
            Err(Interruption::Cancelled) => "cancelled",
            _ if dropped => "dropped",
            Err(Interruption::Dropped) => "dropped",
            Ok(answer) => &answer.outcome,
        }
        .to_owned();
        let work = context.work;
        context.call.rows = if context.call.outcome == "ok" { work.delivered } else { 0 };
        self.link.count(|counters| {
            counters.calls_in_flight -= 1;
            counters.cancelled_calls += usize::from(matches!(result, Err(Interruption::Cancelled)));
            counters.rows_delivered += context.call.rows;
            counters.rows_skipped += work.skipped;
            counters.rows_examined += work.delivered + work.skipped + work.rejected;
        });
        system.statistics.log(std::mem::take(&mut context.call));
        result
    }

    fn execute(&self, context: &mut Context, incoming: IncomingCall) -> Result<EncodedReply, Interruption> {
        let (server, config) = (self.link.server, context.config);
        let mut waited = Ok(());
        let process = server.work_processes.occupy(config.profile.contention, || {
            waited = self.wait(Duration::ZERO);
            waited.is_err()
        });
        let process = waited.and(process.ok_or(Interruption::Dropped))?;
        match context.failure {
            Some(Failure::Drop) => return Err(Interruption::Dropped),
            Some(Failure::Stall(length)) => self.wait(length.unwrap_or(Duration::MAX))?,
            _ => {}
        }
        let answer = self.compute(context, incoming);
        self.wait(context.pause)?;

        while let Some(remaining) = process.remaining(context.modelled_seconds()) {
            match self.wait(remaining) {
                // SAP goes on working for a client that has merely gone away.
                Err(Interruption::Dropped) if !server.is_stopped() => std::thread::sleep(remaining.min(POLL)),
                other => other?,
            }
        }
        Ok(answer)
    }

    /// Sleeps, unless the client cancels or goes away. A second call during a call violates the protocol, and drops
    /// the connection.
    fn wait(&self, length: Duration) -> Result<(), Interruption> {
        match self.inbox.recv_timeout(length) {
            Err(RecvTimeoutError::Timeout) => Ok(()),
            Ok(Event::Cancel) => Err(Interruption::Cancelled),
            Ok(_) | Err(RecvTimeoutError::Disconnected) => Err(Interruption::Dropped),
        }
    }

    fn end_with(&self, interruption: Interruption) -> Option<()> {
        self.link.release();
        if let (Interruption::Cancelled, Carrier::Gateway(conversation)) = (interruption, self.link.carrier) {
            self.link.send_payload(&server::cancelled(conversation)).ok();
        }
        None
    }

    /// Sends a reply, which an injected fault may cut after some bytes. With `ends`, the reply ends the conversation.
    fn send(&self, message: &[u8], ends: bool, cut_after: Option<usize>) -> Option<()> {
        if ends || cut_after.is_some() {
            self.link.release();
        }
        let mut allowance = cut_after.unwrap_or(usize::MAX);
        let config = *self.link.system.config.lock();
        let seconds_per_byte = config.time_scale / config.profile.bandwidth;
        // Counted from the last frame's modelled end, so that what each sleep overshoots does not add up.
        let mut sent = Instant::now();
        let hook = self.link.system.reply_hook.lock().clone();
        let changed = hook.map(|hook| hook(&self.message, message));
        for frame in self.link.reply_frames(changed.as_deref().unwrap_or(message), ends).ok()? {
            if seconds_per_byte > 0.0 {
                let length = Duration::from_secs_f64(frame.len() as f64 * seconds_per_byte);
                sent = self.link.system.network.queue(sent, length);
                std::thread::sleep(sent.saturating_duration_since(Instant::now()));
            }
            self.link.send(&frame[..frame.len().min(allowance)]).ok()?;
            allowance = allowance.checked_sub(frame.len())?;
        }
        (!ends).then_some(())
    }
}
