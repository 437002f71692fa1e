//! One application server: a gateway port on loopback, its connections, and its work processes.

use std::collections::HashMap;
use std::io;
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use parking_lot::Mutex;

use super::work_processes::WorkProcesses;
use super::{System, session};

pub const SYSTEM_ID: &str = "SIM";
pub const HOST: &str = "127.0.0.1";

#[derive(Debug, Clone)]
pub struct ServerSettings {
    /// 0 takes any free port.
    pub port: u16,
    pub work_processes: usize,
    /// Divides every modelled cost.
    pub speed: f64,
    /// The RZ12 groups that it belongs to.
    pub groups: Vec<String>,
}

impl Default for ServerSettings {
    fn default() -> Self {
        Self { port: 0, work_processes: 8, speed: 1.0, groups: vec!["parallel_generators".into()] }
    }
}

pub struct ApplicationServer {
    /// Its place among the system's servers, and its instance number.
    pub number: usize,
    /// As in RZLLITAB and TH_SERVER_LIST: `simulator_SIM_00`.
    pub name: String,
    /// The gateway's.
    pub port: u16,
    pub speed: f64,
    pub groups: Vec<String>,
    pub(super) work_processes: WorkProcesses,
    stopped: AtomicBool,
    connections: Mutex<HashMap<u32, Arc<TcpStream>>>,
    listening: Mutex<Option<JoinHandle<()>>>,
}

impl ApplicationServer {
    pub(super) fn start(
        system: Weak<System>,
        number: usize,
        settings: ServerSettings,
    ) -> io::Result<Arc<Self>> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, settings.port)).map_err(|error| {
            let text = format!(
                "the simulator cannot listen on port {}: {error}. Port 0 takes any free one",
                settings.port
            );
            io::Error::new(error.kind(), text)
        })?;
        let server = Arc::new(Self {
            number,
            name: format!("simulator_{SYSTEM_ID}_{number:02}"),
            port: listener.local_addr()?.port(),
            speed: settings.speed,
            groups: settings.groups,
            work_processes: WorkProcesses::new(settings.work_processes),
            stopped: AtomicBool::new(false),
            connections: Mutex::default(),
            listening: Mutex::default(),
        });
        let listening = server.clone();
        let thread = thread::Builder::new().name("erpl-sim-listen".into());
        *server.listening.lock() = Some(thread.spawn(move || listening.listen(&listener, &system))?);
        Ok(server)
    }

    /// Where a message server or TH_SERVER_LIST says it is. Nothing listens there.
    pub fn dispatcher_port(&self) -> u16 {
        self.port.saturating_sub(100)
    }

    pub fn is_stopped(&self) -> bool {
        self.stopped.load(Ordering::SeqCst)
    }

    /// Closes the port and breaks every connection. Calls that are running end by themselves soon after.
    pub fn stop(&self) {
        let Some(listening) = self.listening.lock().take() else { return };
        self.stopped.store(true, Ordering::SeqCst);
        // Only a connection wakes a thread that waits for one.
        if TcpStream::connect_timeout(&(Ipv4Addr::LOCALHOST, self.port).into(), Duration::from_secs(1))
            .is_ok()
        {
            listening.join().ok();
        }
        for stream in self.connections.lock().values() {
            stream.shutdown(Shutdown::Both).ok();
        }
    }

    fn listen(self: Arc<Self>, listener: &TcpListener, system: &Weak<System>) {
        for (number, stream) in (0..=u32::MAX).cycle().zip(listener.incoming()) {
            let Some(system) = system.upgrade().filter(|_| !self.is_stopped()) else { return };
            let Ok(stream) = stream.map(Arc::new) else {
                // Most likely the process is out of file descriptors, which takes a moment to pass.
                thread::sleep(Duration::from_millis(10));
                continue;
            };
            self.connections.lock().insert(number, stream.clone());
            let server = self.clone();
            let serve = move || {
                session::serve(&system, &server, &stream, number);
                server.connections.lock().remove(&number);
            };
            if thread::Builder::new().name("erpl-sim-link".into()).spawn(serve).is_err() {
                self.connections.lock().remove(&number);
            }
        }
    }
}
