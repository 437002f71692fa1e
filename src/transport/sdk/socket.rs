//! Finds the socket under one of the SDK's connections, so that a call can be cancelled.
//!
//! `RfcCancel` waits for the peer's answer, and a call has no time limit. Shutting the socket down is the only way
//! to end a call to a silent peer.

#![allow(unsafe_code)]

use std::net::{Shutdown, TcpStream};

/// A duplicate of the SDK's socket descriptor. The SDK may close its own at any time, and that number could then
/// belong to another file. Dropping this shuts the socket down.
pub struct Socket {
    pub stream: TcpStream,
    process: u32,
}

#[cfg(unix)]
impl Socket {
    /// Finds the connected socket of this process that has this local port. `None` if there is none, or it is
    /// ambiguous.
    pub fn find(port: u16) -> Option<Self> {
        use std::os::fd::RawFd;

        let listing = std::fs::read_dir("/proc/self/fd").or_else(|_| std::fs::read_dir("/dev/fd")).ok()?;
        let descriptors: Vec<RawFd> =
            listing.flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
        // Closing a copy of a file's descriptor would release the locks on that file, so only sockets are copied.
        let copies = descriptors
            .into_iter()
            .filter(|&descriptor| local_port(descriptor) == Some(port))
            .filter_map(copy);
        let mut found: Vec<_> = copies
            .collect::<Vec<_>>()
            .into_iter()
            .filter(|stream| stream.local_addr().is_ok_and(|address| address.port() == port))
            .filter_map(|stream| Some((stream.peer_addr().ok()?, stream)))
            .collect();
        // Connections to different peers can share a local port, and then there is no telling which is meant.
        let (peer, stream) = found.pop()?;
        found.iter().all(|(other, _)| *other == peer).then(|| {
            crate::transport::keepalive::enable(&stream);
            Self { stream, process: std::process::id() }
        })
    }

    /// Whether the peer has closed the connection. This peeks without making the socket non-blocking, since the SDK
    /// shares that mode.
    pub fn is_closed(&self) -> bool {
        use std::io::{Error, ErrorKind};
        use std::os::fd::AsRawFd;

        let (mut byte, flags) = (0u8, libc::MSG_PEEK | libc::MSG_DONTWAIT);
        // SAFETY: the descriptor is open, and the buffer has this length.
        match unsafe { libc::recv(self.stream.as_raw_fd(), (&raw mut byte).cast(), 1, flags) } {
            0 => true,
            1.. => false,
            _ => !matches!(Error::last_os_error().kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted),
        }
    }
}

#[cfg(unix)]
fn copy(descriptor: std::os::fd::RawFd) -> Option<TcpStream> {
    // SAFETY: copying fails harmlessly if the number is closed by now, and nothing else owns the copy.
    unsafe {
        let copy = libc::fcntl(descriptor, libc::F_DUPFD_CLOEXEC, 0);
        (copy >= 0).then(|| std::os::fd::FromRawFd::from_raw_fd(copy))
    }
}

#[cfg(unix)]
fn local_port(descriptor: std::os::fd::RawFd) -> Option<u16> {
    let mut length = size_of::<libc::sockaddr_in6>() as libc::socklen_t;
    // SAFETY: zeros are a valid address, the system writes at most `length` bytes, and any number may be asked about.
    let address = unsafe {
        let mut address: libc::sockaddr_in6 = std::mem::zeroed();
        (libc::getsockname(descriptor, (&raw mut address).cast(), &raw mut length) == 0).then_some(address)?
    };
    // Both families have the port in the same place.
    matches!(address.sin6_family.into(), libc::AF_INET | libc::AF_INET6)
        .then(|| u16::from_be(address.sin6_port))
}

/// Windows does not list a process's sockets, so there an abandoned call runs on until SAP answers.
#[cfg(not(unix))]
impl Socket {
    pub fn find(_port: u16) -> Option<Self> {
        None
    }

    pub fn is_closed(&self) -> bool {
        self.stream.peer_addr().is_err()
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        // The child of a fork shares the socket with its parent.
        if self.process == std::process::id() {
            let _ = self.stream.shutdown(Shutdown::Both);
        }
    }
}
