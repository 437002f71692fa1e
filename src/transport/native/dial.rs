//! Opens a TCP connection, within a deadline.
//!
//! A host's addresses are tried in order, and the attempts overlap (RFC 8305). So an address that drops packets does
//! not use up the time of the others, and a slow one is not given up early.

use std::io;
use std::net::{SocketAddr, TcpStream};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use crate::error::{Cause, Error};
use crate::runtime::{Deadline, POLL_INTERVAL};
use crate::transport::exposure::Exposure;
use crate::transport::{Failure, NetworkError};

/// How long an address has before the next is tried too. Each needless connection shows in the gateway's log.
const HEAD_START: Duration = Duration::from_secs(1);

pub fn dial(
    host: &str,
    port: u16,
    exposure: Exposure,
    deadline: &Deadline,
) -> Result<Result<TcpStream, NetworkError>, Failure> {
    Ok(match deadline.resolve(host, port)? {
        Ok(addresses) => {
            first_to_answer(&exposure.admit(host, &addresses)?, deadline)?.map_err(NetworkError::from)
        }
        Err(error) => Err(NetworkError::new(error.to_string(), Cause::UnknownHost)),
    })
}

fn first_to_answer(addresses: &[SocketAddr], deadline: &Deadline) -> Result<io::Result<TcpStream>, Failure> {
    let head_start = HEAD_START.min(deadline.remaining() / addresses.len().max(1) as u32);
    let (sender, receiver) = mpsc::channel();
    let (mut untried, mut failed, mut next_start) = (addresses.iter(), 0, Instant::now());
    let mut cause = io::Error::other("the name has no address");
    while failed < addresses.len() {
        deadline.check()?;
        if Instant::now() >= next_start
            && let Some(&address) = untried.next()
        {
            // The attempt outlasts the deadline a little, because the deadline's error names the setting to change.
            let (sender, limit) = (sender.clone(), deadline.remaining().saturating_add(2 * POLL_INTERVAL));
            let attempt = move || sender.send(TcpStream::connect_timeout(&address, limit)).is_ok();
            std::thread::Builder::new()
                .name("erpl-connect".to_owned())
                .spawn(attempt)
                .map_err(Error::no_thread)?;
            next_start = Instant::now() + head_start;
        }
        match receiver.recv_timeout(POLL_INTERVAL) {
            Ok(Ok(stream)) => return Ok(Ok(stream)),
            Ok(Err(error)) => (cause, failed, next_start) = (error, failed + 1, Instant::now()),
            Err(_) => {}
        }
    }
    deadline.check()?;
    Ok(Err(cause))
}

#[cfg(test)]
mod tests {
    use socket2::{Domain, Socket, Type};

    use super::*;
    use crate::runtime::CancelToken;

    fn bound() -> (Socket, SocketAddr) {
        let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
        socket.bind(&SocketAddr::from(([127, 0, 0, 1], 0)).into()).unwrap();
        let address = socket.local_addr().unwrap().as_socket().unwrap();
        (socket, address)
    }

    #[test]
    #[cfg_attr(not(target_os = "linux"), ignore = "needs the way in which Linux refuses and drops")]
    fn addresses_that_refuse_or_drop_packets_do_not_hide_one_that_answers() {
        let [(_refusing, refusing), (full, dropping), (listener, answering)] = [bound(), bound(), bound()];
        listener.listen(8).unwrap();
        // A listener whose queue is full drops further attempts, as a firewall does.
        full.listen(0).unwrap();
        let _queued = TcpStream::connect(dropping).unwrap();
        let deadline =
            Deadline::new(Duration::from_secs(9), &CancelToken::default(), &CancelToken::default());
        let stream = first_to_answer(&[dropping, refusing, answering], &deadline).unwrap().unwrap();
        assert_eq!(stream.peer_addr().unwrap(), answering);
        let error = first_to_answer(&[refusing, refusing], &deadline).unwrap().unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::ConnectionRefused);
    }
}
