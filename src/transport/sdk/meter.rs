//! Ends a call whose reply grows too large.
//!
//! The SDK holds a whole reply before it returns, and has no limit of its own. But the operating system counts the
//! bytes that the socket receives, and shutting the socket ends the call.

#![allow(unsafe_code)]

use std::net::{Shutdown, TcpStream};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use crate::error::Error;
use crate::transport::Failure;

/// How often the count is checked. A gigabit link carries a quarter of a megabyte in this time.
const INTERVAL: Duration = Duration::from_millis(2);

/// Runs `work` while a second thread watches `stream`. If that receives more than `limit` bytes, the thread shuts
/// it down, and the result is [`Failure::TooLarge`]. There is no limit where the system does not count the bytes.
pub fn with_reply_limit<T>(
    stream: &TcpStream,
    limit: usize,
    work: impl FnOnce() -> Result<T, Failure>,
) -> Result<T, Failure> {
    let Some(most_bytes) = received(stream).map(|before| before.saturating_add(limit as u64)) else {
        return work();
    };
    let (running, end) = mpsc::channel::<()>();
    let watch = move || loop {
        let has_ended = end.recv_timeout(INTERVAL) != Err(RecvTimeoutError::Timeout);
        if received(stream).is_some_and(|bytes| bytes > most_bytes) {
            let _ = stream.shutdown(Shutdown::Both);
            return true;
        }
        if has_ended {
            return false;
        }
    };
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().name("erpl-meter".to_owned());
        let watcher = thread.spawn_scoped(scope, watch).map_err(Error::no_thread)?;
        let outcome = work();
        drop(running);
        if watcher.join().unwrap_or(true) { Err(Failure::TooLarge) } else { outcome }
    })
}

#[cfg(target_os = "linux")]
fn received(stream: &TcpStream) -> Option<u64> {
    statistics::<libc::tcp_info>(stream, libc::TCP_INFO).map(|info| info.tcpi_bytes_received)
}

#[cfg(target_os = "macos")]
fn received(stream: &TcpStream) -> Option<u64> {
    statistics::<libc::tcp_connection_info>(stream, libc::TCP_CONNECTION_INFO).map(|info| info.tcpi_rxbytes)
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn received(_: &TcpStream) -> Option<u64> {
    None
}

/// Reads a TCP socket option. `T` must be the C struct of integers that the system returns for `option`.
#[cfg(any(target_os = "linux", target_os = "macos"))]
fn statistics<T>(stream: &TcpStream, option: libc::c_int) -> Option<T> {
    let (number, mut length) = (std::os::fd::AsRawFd::as_raw_fd(stream), size_of::<T>() as libc::socklen_t);
    // SAFETY: zeros are valid integers, the descriptor is open, and the system writes at most `length` bytes.
    unsafe {
        let mut info: T = std::mem::zeroed();
        let status =
            libc::getsockopt(number, libc::IPPROTO_TCP, option, (&raw mut info).cast(), &raw mut length);
        (status == 0).then_some(info)
    }
}
