//! The port of a message server or a router: on loopback, with a thread for each connection.

use std::collections::HashMap;
use std::io;
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use parking_lot::Mutex;

use super::System;
use crate::wire::WireError;

impl System {
    /// Serves a protocol on a free port for as long as the system runs. A client that breaks it is cut off.
    pub(super) fn add_service(
        self: &Arc<Self>,
        serve: impl Fn(&Self, &TcpStream) -> Result<(), WireError> + Send + Sync + 'static,
    ) -> io::Result<u16> {
        let system = Arc::downgrade(self);
        let listener =
            Listener::start(move |stream| drop(system.upgrade().map(|system| serve(&system, stream))))?;
        let port = listener.port;
        self.services.lock().push(listener);
        Ok(port)
    }

    /// The connections that the message server or router on this port has had.
    pub fn visits(&self, port: u16) -> Option<u32> {
        let services = self.services.lock();
        Some(services.iter().find(|service| service.port == port)?.shared.accepted.load(Ordering::SeqCst))
    }
}

pub struct Listener {
    port: u16,
    shared: Arc<Shared>,
    listening: Mutex<Option<JoinHandle<()>>>,
}

#[derive(Default)]
struct Shared {
    stopped: AtomicBool,
    accepted: AtomicU32,
    connections: Mutex<HashMap<u32, Arc<TcpStream>>>,
}

impl Listener {
    fn start(serve: impl Fn(&TcpStream) + Send + Sync + 'static) -> io::Result<Self> {
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let (port, shared) = (socket.local_addr()?.port(), Arc::<Shared>::default());
        let listening = shared.clone();
        let thread = thread::Builder::new().name("erpl-sim-listen".into());
        let thread = thread.spawn(move || listening.listen(&socket, &Arc::new(serve)))?;
        Ok(Self { port, shared, listening: Mutex::new(Some(thread)) })
    }

    /// Closes the port and breaks every connection.
    pub fn stop(&self) {
        let Some(listening) = self.listening.lock().take() else { return };
        self.shared.stopped.store(true, Ordering::SeqCst);
        // Only a connection wakes a thread that waits for one.
        if TcpStream::connect_timeout(&(Ipv4Addr::LOCALHOST, self.port).into(), Duration::from_secs(1))
            .is_ok()
        {
            listening.join().ok();
        }
        for stream in self.shared.connections.lock().values() {
            stream.shutdown(Shutdown::Both).ok();
        }
    }
}

impl Shared {
    fn listen(
        self: Arc<Self>,
        socket: &TcpListener,
        serve: &Arc<impl Fn(&TcpStream) + Send + Sync + 'static>,
    ) {
        for stream in socket.incoming().take_while(|_| !self.stopped.load(Ordering::SeqCst)) {
            let Ok(stream) = stream.map(Arc::new) else {
                // Most likely the process is out of file descriptors, which takes a moment to pass.
                thread::sleep(Duration::from_millis(10));
                continue;
            };
            let number = self.accepted.fetch_add(1, Ordering::SeqCst);
            self.connections.lock().insert(number, stream.clone());
            let (shared, serve) = (self.clone(), serve.clone());
            let serve = move || {
                serve(&stream);
                shared.connections.lock().remove(&number);
            };
            if thread::Builder::new().name("erpl-sim-link".into()).spawn(serve).is_err() {
                self.connections.lock().remove(&number);
            }
        }
    }
}
