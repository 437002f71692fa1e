//! One logon through the SDK, made interruptible: whatever can block runs on a thread that can be left behind.

use super::activity::Inside;
use super::api::Api;
use super::connection::Connection;
use super::failure::Context;
use super::function::Function;
use super::meter;
use super::rescue;
use super::socket::Socket;
use crate::transport::{Call, Failure, Patience, Results, Session, advice};
use crate::wire::Secret;
use crate::wire::logon::System;

pub struct SdkSession {
    api: &'static Api,
    context: Context,
    system: System,
    /// Dropped before the socket, so that the logoff gets out.
    connection: Option<Connection>,
    socket: Option<Socket>,
}

impl SdkSession {
    pub fn log_on(
        api: &'static Api,
        parameters: Vec<(String, Secret)>,
        context: &Context,
        patience: &Patience,
    ) -> Result<Self, Failure> {
        patience.check()?;
        let (inside, context) = (Inside::enter(), context.clone());
        let (line, rescue) = rescue::prepare();
        let open = move || {
            line.tie_to_this_thread();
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
        patience.outlast(open).inspect_err(|_| rescue.start())?.0
    }
}

impl Session for SdkSession {
    fn system(&self) -> &System {
        &self.system
    }

    fn call(&mut self, call: &Call, patience: &Patience) -> Result<Box<dyn Results>, Failure> {
        patience.check()?;
        let connection =
            self.connection.take().ok_or_else(|| Failure::Lost("the session has ended".to_owned()))?;
        // The SDK holds two bytes for each character that it receives.
        let metered = self.socket.as_ref().zip(call.memory_limit.map(|bytes| bytes / 2));
        let (api, call, inside) = (self.api, call.clone(), Inside::enter());
        let invoke = move || match Function::new(api, call) {
            Ok(mut function) => {
                let (connection, result) = connection.invoke(&mut function);
                (connection, result.map(|()| function), inside)
            }
            Err(error) => (Some(connection), Err(error), inside),
        };
        let outcome = match metered {
            Some((socket, limit)) => meter::within(&socket.stream, limit, || patience.outlast(invoke)),
            None => patience.outlast(invoke),
        };
        // Dropping the socket shuts it, which ends the call that was left behind.
        let (connection, result, _) = outcome.inspect_err(|_| self.socket = None)?;
        self.connection = connection;
        Ok(Box::new(result.map_err(|error| self.context.of_call(&error))?))
    }

    fn is_alive(&mut self) -> bool {
        self.connection.is_some() && !self.socket.as_ref().is_some_and(Socket::is_closed)
    }
}
