//! One function for each assumption. Each makes a few small calls on tables of SAP's basis, which every system has.

pub mod clauses;
pub mod clients;
pub mod context;
pub mod numbers;
pub mod paging;
pub mod rows;
mod sample;
pub mod system;
