//! Calls of any function module, which may change something in SAP.
//!
//! `request` checks a caller's [`Input`]s against the function's description, and `encode` converts them. `exchange`
//! sends the request once on a leased session, and `outputs` reads the reply. [`call`], [`Session`] and [`ManyCalls`]
//! decide which session that is, and what becomes of it.
//!
//! Nothing here repeats a call that may have reached SAP, unless the caller has said that it is idempotent. Every
//! [`CallError`] says whether the function ran.

mod arrow_input;
mod arrow_output;
mod description;
mod encode;
mod exchange;
mod failure;
mod flaws;
mod input;
mod item;
mod long_texts;
mod many;
mod outputs;
mod path;
mod request;
mod scalars;
mod session;
mod single;
mod utclong;

pub use description::{DescribedField, describe, list_fields};
pub use encode::{encode, match_names};
pub use exchange::Outcome;
pub use failure::{CallError, Ran};
pub use input::Input;
pub use item::{Item, Scratch};
pub use long_texts::{TextSelection, read_long_texts};
pub use many::{ManyCalls, ManyOptions, ManyStats};
pub use outputs::{Output, Outputs, Reply};
pub use request::{CallOptions, Inputs, Request};
pub use session::Session;
pub use single::call;
