//! A TCP stream whose reads and writes end at a [`Deadline`].

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};

use super::dial::dial;
use crate::runtime::{Deadline, POLL_INTERVAL};
use crate::transport::{Failure, NetworkError, keepalive};
use crate::wire::{Malformed, WireError, frame};

pub struct Socket {
    stream: TcpStream,
    pub deadline: Deadline,
}

impl Socket {
    pub fn connect(host: &str, port: u16, deadline: &Deadline) -> Result<Self, Failure> {
        let stream = dial(host, port, deadline)?;
        let stream = stream.and_then(|stream| Ok(configured(stream)?)).map_err(|error| {
            Failure::Unreachable(error.context(format!("{host}:{port} cannot be reached")))
        })?;
        Ok(Self { stream, deadline: deadline.clone() })
    }

    pub fn local_address(&self) -> io::Result<std::net::IpAddr> {
        Ok(self.stream.local_addr()?.ip())
    }

    /// Whether the connection is open, and the peer has sent nothing but a keepalive ping.
    pub fn is_idle(&self) -> bool {
        let mut waiting = [0; 12];
        let seen = self.stream.set_nonblocking(true).and_then(|()| self.stream.peek(&mut waiting));
        let quiet = match seen {
            Ok(_) => waiting.ends_with(frame::PING),
            Err(error) => error.kind() == ErrorKind::WouldBlock,
        };
        quiet && self.stream.set_nonblocking(false).is_ok()
    }

    /// Sends a final message without waiting for an answer, and closes the connection.
    pub fn close_with(&mut self, farewell: impl FnOnce(&mut TcpStream) -> io::Result<()>) {
        let _ = farewell(&mut self.stream);
        let _ = self.stream.shutdown(Shutdown::Both);
    }

    /// Classifies an error on this socket. `broken` makes the failure for an error of the network.
    pub fn failure(&self, error: WireError, broken: impl FnOnce(NetworkError) -> Failure) -> Failure {
        match (error, self.deadline.check()) {
            (WireError::Malformed(cause), _) => cause.into(),
            (cause @ WireError::TooLong(_), _) => Malformed(cause.to_string()).into(),
            (_, Err(expired)) => expired.into(),
            (WireError::Io(error), _) => broken(error.into()),
        }
    }

    /// Checks the deadline before each attempt, so that a peer which sends one byte at a time cannot outlast it.
    fn until_deadline<T>(
        &mut self,
        mut attempt: impl FnMut(&mut TcpStream) -> io::Result<T>,
    ) -> io::Result<T> {
        loop {
            self.deadline.check().map_err(|_| io::Error::other("gave up waiting"))?;
            match attempt(&mut self.stream) {
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
                Err(error) if cfg!(windows) && error.kind() == ErrorKind::TimedOut => {}
                result => return result,
            }
        }
    }
}

fn configured(stream: TcpStream) -> io::Result<TcpStream> {
    keepalive::enable(&stream);
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(POLL_INTERVAL))?;
    stream.set_write_timeout(Some(POLL_INTERVAL))?;
    Ok(stream)
}

impl Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.until_deadline(|stream| stream.read(buffer))
    }
}

impl Write for Socket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.until_deadline(|stream| stream.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
