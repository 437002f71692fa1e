//! Without probes, a link that a firewall has dropped looks like a slow call, for as long as `timeout` lasts.

use std::net::TcpStream;
use std::time::Duration;

use socket2::{SockRef, TcpKeepalive};

/// A system that does not allow this leaves the time-outs to do the job.
pub fn enable(stream: &TcpStream) {
    let _ = SockRef::from(stream).set_tcp_keepalive(&TcpKeepalive::new().with_time(Duration::from_secs(60)));
}
