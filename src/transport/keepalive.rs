//! TCP keepalive. Without it, a connection that a firewall has dropped looks like a slow call until `timeout` ends
//! it.

use std::net::TcpStream;
use std::time::Duration;

use socket2::{SockRef, TcpKeepalive};

/// A failure is ignored, since the time-outs still apply.
pub fn enable(stream: &TcpStream) {
    let _ = SockRef::from(stream).set_tcp_keepalive(&TcpKeepalive::new().with_time(Duration::from_secs(60)));
}
