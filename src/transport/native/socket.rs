//! A TCP stream that waits only as long as its patience lasts.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream};

use super::dial::dial;
use crate::transport::{Failure, Patience, keepalive};
use crate::wire::{Malformed, WireError, frame};

pub struct Socket {
    stream: TcpStream,
    pub patience: Patience,
}

impl Socket {
    pub fn connect(host: &str, port: u16, patience: &Patience) -> Result<Self, Failure> {
        let stream = dial(host, port, patience)?;
        let stream = stream
            .and_then(tuned)
            .map_err(|cause| Failure::Unreachable(format!("{host}:{port} cannot be reached: {cause}")))?;
        Ok(Self { stream, patience: patience.clone() })
    }

    pub fn local_address(&self) -> io::Result<std::net::IpAddr> {
        Ok(self.stream.local_addr()?.ip())
    }

    /// Whether the peer has neither hung up nor spoken out of turn.
    pub fn is_quiet(&self) -> bool {
        let mut waiting = [0; 12];
        let seen = self.stream.set_nonblocking(true).and_then(|()| self.stream.peek(&mut waiting));
        let quiet = match seen {
            Ok(_) => waiting.ends_with(frame::PING),
            Err(error) => error.kind() == ErrorKind::WouldBlock,
        };
        quiet && self.stream.set_nonblocking(false).is_ok()
    }

    /// Says a last word without waiting for the peer, and hangs up.
    pub fn hang_up(&mut self, last_word: impl FnOnce(&mut TcpStream) -> io::Result<()>) {
        let _ = last_word(&mut self.stream);
        let _ = self.stream.shutdown(Shutdown::Both);
    }

    /// What an error on this socket means. `broken` words a failure of the network.
    pub fn failure(&self, error: WireError, broken: impl FnOnce(String) -> Failure) -> Failure {
        match (error, self.patience.check()) {
            (WireError::Malformed(cause), _) => cause.into(),
            (cause @ WireError::TooLong(_), _) => Malformed(cause.to_string()).into(),
            (_, Err(impatience)) => impatience,
            (WireError::Io(cause), _) if cause.kind() == ErrorKind::UnexpectedEof => {
                broken("the peer closed it".to_owned())
            }
            (WireError::Io(cause), _) => broken(cause.to_string()),
        }
    }

    /// Patience is checked before each attempt, so that a peer that drips cannot outlast it either.
    fn patiently<T>(&mut self, mut attempt: impl FnMut(&mut TcpStream) -> io::Result<T>) -> io::Result<T> {
        loop {
            self.patience.check().map_err(|_| io::Error::other("gave up waiting"))?;
            match attempt(&mut self.stream) {
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
                Err(error) if cfg!(windows) && error.kind() == ErrorKind::TimedOut => {}
                result => return result,
            }
        }
    }
}

fn tuned(stream: TcpStream) -> io::Result<TcpStream> {
    keepalive::enable(&stream);
    stream.set_nodelay(true)?;
    stream.set_read_timeout(Some(Patience::TICK))?;
    stream.set_write_timeout(Some(Patience::TICK))?;
    Ok(stream)
}

impl Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.patiently(|stream| stream.read(buffer))
    }
}

impl Write for Socket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.patiently(|stream| stream.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
