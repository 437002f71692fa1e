//! One read, from the user's keywords to Arrow record batches.
//!
//! 1. `prepare` checks the [`Options`] against the table and the system, and makes a [`Scan`].
//! 2. `run` starts a [`Run`] of that scan. Its workers take calls from the planner, and join the replies into pages.
//! 3. `fetch` makes one such call, and decodes its reply.
//!
//! Each step imports only the later ones. `prepare` hands `run` a `RunPlan` and `fetch` a `FetchPlan`, and neither of
//! them sees the [`Scan`].

mod currency;
mod fetch;
mod local_filter;
mod options;
mod outputs;
mod prepare;
mod run;
mod selection;
mod texts;

pub use options::{AsText, Options, PagingChoice, Presentation, RouteChoice};
pub use outputs::schema;
pub use prepare::{FirstCall, Scan};
pub use run::{Event, Placement, Poll, Run, Stats};
pub use texts::{cell_text, read_texts};
