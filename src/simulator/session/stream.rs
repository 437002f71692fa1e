//! A socket, with or without TLS, on which one thread waits to read while another writes.

use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;

use rustls::{ServerConfig, ServerConnection};

use crate::runtime::Monitor;

pub struct Stream<'a> {
    pub socket: &'a TcpStream,
    /// Its lock also keeps two writes apart.
    tls: Monitor<Option<ServerConnection>>,
}

impl<'a> Stream<'a> {
    pub fn plain(socket: &'a TcpStream) -> Self {
        Self { socket, tls: Monitor::new(None) }
    }

    pub fn with_tls(socket: &'a TcpStream, config: Arc<ServerConfig>) -> io::Result<Self> {
        let mut tls = ServerConnection::new(config).map_err(io::Error::other)?;
        tls.set_buffer_limit(None);
        Ok(Self { socket, tls: Monitor::new(Some(tls)) })
    }

    pub fn client_certificate(&self) -> Option<Vec<u8>> {
        Some(self.tls.lock().as_ref()?.peer_certificates()?.first()?.to_vec())
    }

    fn send_records(&self, tls: &mut ServerConnection) -> io::Result<()> {
        while tls.wants_write() {
            tls.write_tls(&mut &*self.socket)?;
        }
        Ok(())
    }
}

impl Read for &Stream<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let decrypted = self.tls.lock().as_mut().map(|tls| tls.reader().read(buffer));
            match decrypted {
                None => return (&*self.socket).read(buffer),
                Some(Err(error)) if error.kind() == ErrorKind::WouldBlock => {}
                Some(result) => return result,
            }
            // Waits without the lock.
            self.socket.peek(&mut [0])?;
            if let Some(tls) = &mut *self.tls.lock() {
                tls.read_tls(&mut &*self.socket)?;
                let processed = tls.process_new_packets().map_err(io::Error::other);
                self.send_records(tls).and(processed)?;
            }
        }
    }
}

impl Write for &Stream<'_> {
    /// Writes all the bytes, so that frames never mix.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut *self.tls.lock() {
            Some(tls) => tls.writer().write_all(bytes).and_then(|()| self.send_records(tls)),
            None => (&*self.socket).write_all(bytes),
        }
        .map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
