//! The planner against a model of SAP, with no thread, no socket and no sleep.

mod call_queue;
mod climb;
mod coverage;
mod faults;
mod layout;
mod model;
mod routes;
mod second_runs;
mod servers;
mod simulation;
