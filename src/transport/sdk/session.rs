//! One logon through the SDK. The SDK's calls cannot be interrupted, so each runs on a thread that can be
//! abandoned.

use super::api::Api;
use super::connection::Connection;
use super::failure::LogonContext;
use super::function::Function;
use super::meter;
use super::socket::Socket;
use super::threads::{ABANDONED_LOGONS, INSIDE_SDK};
use crate::error::Cause;
use crate::runtime::Deadline;
use crate::transport::{Call, Failure, NetworkError, Results, Session, advice};
use crate::wire::Secret;
use crate::wire::logon::System;
use std::sync::{Arc, OnceLock};

/// Each holds a thread and a socket until its peer answers or closes the connection.
const MOST_ABANDONED_LOGONS: u32 = 64;

pub struct SdkSession {
    api: &'static Api,
    context: LogonContext,
    system: System,
    /// Dropped before the socket, so that the logoff gets out.
    connection: Option<Connection>,
    socket: Option<Socket>,
}

impl SdkSession {
    pub fn log_on(
        api: &'static Api,
        parameters: Vec<(String, Secret)>,
        context: &LogonContext,
        deadline: &Deadline,
    ) -> Result<Self, Failure> {
        deadline.check()?;
        if ABANDONED_LOGONS.get() >= MOST_ABANDONED_LOGONS {
            let text = format!(
                "SAP's SDK is still waiting for {MOST_ABANDONED_LOGONS} earlier logons that got no answer, so erpl starts \
                 no further one. Restart this process, or use transport=\"native\""
            );
            return Err(Failure::Unreachable(NetworkError::new(text, Cause::TooManyUnansweredLogons)));
        }
        let (inside, context) = (INSIDE_SDK.add(), context.clone());
        // If the wait ends first, this gets a count, which the thread holds until it ends.
        let abandoned = Arc::new(OnceLock::new());
        let held_by_thread = abandoned.clone();
        let open = move || {
            let _abandoned = held_by_thread;
            let opened = Connection::open(api, &parameters).map_err(|error| context.of_logon(&error));
            let opened =
                opened.and_then(|it| it.double_byte.as_deref().map(advice::double_byte).map_or(Ok(it), Err));
            let session = opened.map(|connection| Self {
                api,
                context,
                system: connection.system.clone(),
                socket: connection.local_port().and_then(Socket::find),
                connection: Some(connection),
            });
            // If nobody waits any longer, the session is closed before the thread counts as gone.
            (session, inside)
        };
        deadline.run_abandonable(open).inspect_err(|_| drop(abandoned.set(ABANDONED_LOGONS.add())))?.0
    }
}

impl Session for SdkSession {
    fn system(&self) -> &System {
        &self.system
    }

    fn call(&mut self, call: &Call, deadline: &Deadline) -> Result<Box<dyn Results>, Failure> {
        deadline.check()?;
        let connection = self
            .connection
            .take()
            .ok_or_else(|| Failure::Lost(NetworkError::new("the session has ended", None)))?;
        // The SDK holds two bytes for each character that it receives.
        let metered = self.socket.as_ref().zip(call.memory_limit.map(|bytes| bytes / 2));
        let (api, call, inside) = (self.api, call.clone(), INSIDE_SDK.add());
        let invoke = move || match Function::new(api, call) {
            Ok(mut function) => {
                let (connection, result) = connection.invoke(&mut function);
                (connection, result.map(|()| function), inside)
            }
            Err(error) => (Some(connection), Err(error), inside),
        };
        let invoke = || Ok(deadline.run_abandonable(invoke)?);
        let outcome = match metered {
            Some((socket, limit)) => meter::with_reply_limit(&socket.stream, limit, invoke),
            None => invoke(),
        };
        // Dropping the socket shuts it, which ends the abandoned call.
        let (connection, result, _) = outcome.inspect_err(|_| self.socket = None)?;
        self.connection = connection;
        let mut function = result.map_err(|error| self.context.of_call(&error))?;
        function.remove_sent_rows()?;
        function.deliver_lines()?;
        Ok(Box::new(function))
    }

    fn is_alive(&mut self) -> bool {
        self.connection.is_some() && !self.socket.as_ref().is_some_and(Socket::is_closed)
    }
}
