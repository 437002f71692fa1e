//! Turns every way to name an SAP system into one [`Config`].
//!
//! Keywords, a URL (`url`), `sapnwrfc.ini` (`ini`) and environment variables each become a `RawConfig` of unchecked
//! values. `sources` merges them by precedence, and `unused` drops the parameters that do not apply. `resolve`
//! checks each value, and `required` checks that the address and the logon are complete.
//!
//! Whatever can be refused is refused here, before any logon, because SAP locks a user after too many failed
//! logons. No message quotes a value that could hold a password.

mod display;
mod encryption;
mod ini;
mod keywords;
pub mod language;
mod raw;
mod required;
mod resolve;
mod router;
mod services;
mod sources;
#[cfg(test)]
mod tests;
mod types;
mod unused;
mod url;
mod values;

pub use encryption::Encryption;
pub use keywords::{NATIVE_ONLY, is_connection_keyword, only_tunes};
pub use router::RouterString;
pub use services::port;
pub use types::{Config, Partitions, Server, Transport};
pub use values::{parse_duration, parse_size};
