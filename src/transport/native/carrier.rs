//! What a session needs of the connection that carries its messages.

use super::socket::Socket;
use crate::error::{Cause, Error};
use crate::transport::{Failure, advice};
use crate::wire::WireError;
use crate::wire::gateway::client::Identity;
use crate::wire::logon::Logon;
use crate::wire::record::Source;
use crate::wire::text::is_double_byte;

pub trait Carrier: Send + 'static {
    type Incoming<'a>: Source;

    fn socket(&mut self) -> &mut Socket;

    /// The first message, with fresh random values.
    fn logon_message(&self, logon: &mut Logon, me: &Identity) -> Result<Vec<u8>, Error>;

    fn send(&mut self, message: &[u8]) -> Result<(), WireError>;

    /// A reply of more than `limit` bytes is refused.
    fn receive(&mut self, limit: usize) -> Self::Incoming<'_>;

    /// Ends a reply whose end record has been read. Returns its size, and whether the conversation goes on.
    fn finish(incoming: Self::Incoming<'_>) -> Result<(usize, bool), WireError>;

    /// Whether the connection is open, and the peer has sent nothing but pings.
    fn is_idle(&mut self) -> bool;

    /// Asks SAP to stop the running call, if there is a way to, without waiting.
    fn cancel(&mut self);

    /// Says goodbye, without waiting.
    fn log_off(&mut self);
}

pub fn random<const N: usize>() -> Result<[u8; N], Error> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(Error::internal)?;
    Ok(bytes)
}

pub fn identity(socket: &Socket) -> Identity {
    Identity {
        address: socket.local_address,
        host: gethostname::gethostname().to_string_lossy().into_owned(),
        program: "erpl".to_owned(),
        os_user: ["USER", "USERNAME"]
            .into_iter()
            .find_map(|name| std::env::var(name).ok())
            .unwrap_or_default(),
    }
}

pub fn other_code_page(code_page: &str) -> Failure {
    if is_double_byte(code_page) {
        return advice::double_byte(code_page);
    }
    Error::config(
        "This system is not Unicode, or is big-endian, and the native transport speaks only UTF-16LE (code page \
         4103). Use transport=\"sdk\", with SAP's NW RFC SDK, which reads single-byte and big-endian systems.",
    )
    .caused_by(Cause::NotUnicode)
    .into()
}
