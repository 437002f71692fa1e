//! A model of SAP with no socket and no clock, for the planner's tests and its benchmark.
//!
//! It sees a call as SAP does, as lines of WHERE text and two numbers, and shares no code with the client.

pub mod clause;
pub mod index;
pub mod shapes;
pub mod timed;
