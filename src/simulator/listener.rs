//! A port on loopback, with a thread for each connection. Gateways, message servers and routers each have one.

use std::collections::HashMap;
use std::io;
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use crate::runtime::Monitor;

pub struct Listener {
    pub port: u16,
    shared: Arc<Shared>,
    listening: Monitor<Option<JoinHandle<()>>>,
}

/// Serves one connection, given with its serial number. The connection is closed when this returns.
pub type Serve = dyn Fn(&TcpStream, u32) + Send + Sync;

struct Shared {
    serve: Box<Serve>,
    stopped: AtomicBool,
    accepted: AtomicU32,
    connections: Monitor<HashMap<u32, Arc<TcpStream>>>,
}

impl Listener {
    /// Listens on `port`, or with 0 on any free port.
    pub fn start(port: u16, serve: Box<Serve>) -> io::Result<Self> {
        let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|error| {
            let text =
                format!("the simulator cannot listen on port {port}: {error}. Port 0 takes any free one");
            io::Error::new(error.kind(), text)
        })?;
        let port = socket.local_addr()?.port();
        let shared = Arc::new(Shared {
            serve,
            stopped: false.into(),
            accepted: 0.into(),
            connections: Monitor::default(),
        });
        let listening = shared.clone();
        let thread = thread::Builder::new().name("erpl-sim-listen".into());
        let thread = thread.spawn(move || listening.listen(&socket))?;
        Ok(Self { port, shared, listening: Monitor::new(Some(thread)) })
    }

    /// How many connections the port has accepted so far.
    pub fn accepted_connections(&self) -> u32 {
        self.shared.accepted.load(Ordering::SeqCst)
    }

    pub fn is_stopped(&self) -> bool {
        self.shared.stopped.load(Ordering::SeqCst)
    }

    /// Closes the port and breaks every connection.
    pub fn stop(&self) {
        let Some(listening) = self.listening.lock().take() else { return };
        self.shared.stopped.store(true, Ordering::SeqCst);
        // Connect once, because nothing else wakes a thread that is blocked in `accept`.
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
    fn listen(self: Arc<Self>, socket: &TcpListener) {
        for stream in socket.incoming().take_while(|_| !self.stopped.load(Ordering::SeqCst)) {
            let Ok(stream) = stream.map(Arc::new) else {
                // Most likely the process is out of file descriptors, which takes a moment to pass.
                thread::sleep(Duration::from_millis(10));
                continue;
            };
            let number = self.accepted.fetch_add(1, Ordering::SeqCst);
            self.connections.lock().insert(number, stream.clone());
            let shared = self.clone();
            let serve = move || {
                (shared.serve)(&stream, number);
                shared.connections.lock().remove(&number);
            };
            if thread::Builder::new().name("erpl-sim-link".into()).spawn(serve).is_err() {
                self.connections.lock().remove(&number);
            }
        }
    }
}
