//! A TCP stream whose reads and writes end at a [`Deadline`].
//!
//! The socket does not block, and waits in `poll`. A socket's own time-outs would not do: on Windows a read or write
//! that times out may have lost bytes, and leaves the socket unusable.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{IpAddr, Shutdown, TcpStream};
use std::time::Instant;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::dial::dial;
use crate::error::{Cause, Error};
use crate::runtime::{Deadline, POLL_INTERVAL};
use crate::transport::exposure::Exposure;
use crate::transport::{Failure, NetworkError, advice, keepalive};
use crate::wire::{Malformed, WireError, frame};

pub struct Socket {
    stream: TcpStream,
    pub local_address: IpAddr,
    /// The host and port at the other end, for messages.
    pub place: String,
    /// `None` while a read or write that would have to wait fails with `WouldBlock`.
    deadline: Option<Deadline>,
    /// Until then, reads go on without a look at the deadline.
    next_check: Instant,
}

/// The error of the TLS connection on a socket, if that is what failed.
pub fn tls_error(error: &WireError) -> Option<&rustls::Error> {
    let WireError::Io(error) = error else { return None };
    error.get_ref()?.downcast_ref()
}

impl Socket {
    pub fn connect(host: &str, port: u16, exposure: Exposure, deadline: &Deadline) -> Result<Self, Failure> {
        let place = format!("{host}:{port}");
        let stream = dial(host, port, exposure, deadline)?;
        let (local, stream) = stream
            .and_then(|stream| Ok((stream.local_addr()?, configured(stream)?)))
            .map_err(|error| Failure::Unreachable(error.context(format!("{place} cannot be reached"))))?;
        Ok(Self {
            stream,
            local_address: local.ip(),
            place,
            deadline: Some(deadline.clone()),
            next_check: Instant::now(),
        })
    }

    pub fn wait_until(&mut self, deadline: &Deadline) {
        self.deadline = Some(deadline.clone());
    }

    /// For a final message, or a look at what has arrived.
    pub fn without_waiting(&mut self) -> &mut Self {
        self.deadline = None;
        self
    }

    /// Whether the connection is open, and the peer has sent nothing but a keepalive ping.
    pub fn is_idle(&self) -> bool {
        let mut waiting = [0; 12];
        match self.stream.peek(&mut waiting) {
            Ok(_) => waiting.ends_with(frame::PING),
            Err(error) => error.kind() == ErrorKind::WouldBlock,
        }
    }

    pub fn shut_down(&mut self) {
        let _ = self.stream.shutdown(Shutdown::Both);
    }

    /// Classifies an error on this socket. `broken` makes the failure for an error of the network.
    pub fn failure(&self, error: WireError, broken: impl FnOnce(NetworkError) -> Failure) -> Failure {
        match tls_error(&error) {
            Some(rustls::Error::AlertReceived(alert)) if *alert != rustls::AlertDescription::BadRecordMac => {
            }
            Some(cause) => return advice::insecure(&format!("TLS refuses a message ({cause})")),
            None => {}
        }
        match (error, self.deadline.as_ref().map_or(Ok(()), Deadline::check)) {
            (WireError::Insecure(words), _) => advice::insecure(&words),
            (WireError::Malformed(cause), _) => cause.into(),
            (cause @ WireError::TooLong(_), _) => Malformed(cause.to_string()).into(),
            (_, Err(expired)) => expired.into(),
            (WireError::Io(error), _) => broken(error.into()),
        }
    }

    pub fn logon_failure(&self, error: WireError) -> Failure {
        let context = format!("the connection to {} broke before the logon ended", self.place);
        self.failure(error, |cause| Failure::Unreachable(cause.context(context)))
    }

    /// For an error with a `peer` on the way to SAP, which these `keywords` name.
    pub fn peer_failure(&self, error: WireError, peer: &str, keywords: &str) -> Failure {
        match error {
            WireError::Malformed(cause) => {
                Error::communication(format!("Cannot use {peer}: {cause}. Check {keywords}."))
                    .caused_by(Cause::NotRfc)
                    .into()
            }
            error => self.failure(error, |cause| {
                Failure::Unreachable(cause.context(format!("the connection to {peer} broke")))
            }),
        }
    }

    /// Checks the deadline once in each poll interval, so that a peer which sends one byte at a time cannot outlast
    /// it. A reply that comes between two checks is read even after a cancel, which keeps the session.
    fn until_deadline<T>(
        &mut self,
        awaited: PollFlags,
        mut attempt: impl FnMut(&mut TcpStream) -> io::Result<T>,
    ) -> io::Result<T> {
        loop {
            let Some(deadline) = &self.deadline else { return attempt(&mut self.stream) };
            let now = Instant::now();
            if now >= self.next_check {
                deadline.check().map_err(|_| io::Error::other("gave up waiting"))?;
                self.next_check = now + POLL_INTERVAL;
            }
            let result = match attempt(&mut self.stream) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    self.wait_for(awaited).and_then(|()| attempt(&mut self.stream))
                }
                result => result,
            };
            match result {
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
                result => return result,
            }
            self.next_check = now;
        }
    }

    /// Waits for at most one poll interval. The next attempt finds out whether the socket is ready or broken.
    fn wait_for(&self, event: PollFlags) -> io::Result<()> {
        let limit = Timespec::try_from(POLL_INTERVAL).map_err(io::Error::other)?;
        Ok(poll(&mut [PollFd::new(&self.stream, event)], Some(&limit)).map(drop)?)
    }
}

fn configured(stream: TcpStream) -> io::Result<TcpStream> {
    keepalive::enable(&stream);
    stream.set_nodelay(true)?;
    stream.set_nonblocking(true)?;
    Ok(stream)
}

impl Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.until_deadline(PollFlags::IN, |stream| stream.read(buffer))
    }
}

impl Write for Socket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // Nothing is sent after a cancel.
        self.next_check = Instant::now();
        self.until_deadline(PollFlags::OUT, |stream| stream.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::net::TcpListener;
    use std::time::Duration;

    use super::*;
    use crate::runtime::CancelToken;

    #[test]
    fn after_a_cancel_a_reply_is_read_until_the_next_check_and_nothing_is_sent() {
        let (listener, cancel) = (TcpListener::bind("127.0.0.1:0").unwrap(), CancelToken::default());
        let deadline = Deadline::new(Duration::MAX, &cancel, &CancelToken::default());
        let mut socket = Socket::connect(
            "127.0.0.1",
            listener.local_addr().unwrap().port(),
            Exposure::Password,
            &deadline,
        )
        .unwrap();
        let mut peer = listener.accept().unwrap().0;
        peer.write_all(b"ab").unwrap();
        cancel.cancel();
        socket.next_check = Instant::now() + Duration::from_secs(3600);
        assert_eq!(socket.read(&mut [0]).unwrap(), 1);
        assert!(socket.write(b"c").is_err());
        assert!(socket.read(&mut [0]).is_err());
    }

    #[test]
    fn no_byte_is_lost_while_a_peer_keeps_reads_and_writes_waiting_for_several_poll_intervals() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let deadline = Deadline::new(Duration::MAX, &CancelToken::default(), &CancelToken::default());
        let mut socket = Socket::connect(
            "127.0.0.1",
            listener.local_addr().unwrap().port(),
            Exposure::Password,
            &deadline,
        )
        .unwrap();
        let mut peer = listener.accept().unwrap().0;
        // More than the buffers of both sides hold.
        let sent = Vec::from_iter((0..16 << 20).map(|index| (index % 251) as u8));
        let (mut at_peer, mut echoed) = (vec![0; sent.len()], Vec::new());
        let echo = std::thread::spawn(move || {
            std::thread::sleep(3 * POLL_INTERVAL);
            peer.read_exact(&mut at_peer).unwrap();
            std::thread::sleep(3 * POLL_INTERVAL);
            peer.write_all(&at_peer).unwrap();
        });
        socket.write_all(&sent).unwrap();
        socket.read_to_end(&mut echoed).unwrap();
        echo.join().unwrap();
        assert!(echoed == sent);
    }
}
