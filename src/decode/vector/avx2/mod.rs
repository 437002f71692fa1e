//! The AVX2 kernels. They read through slices only, and their raw writes go to arrays or to the reserved capacity of
//! a `Vec`.

mod calendar;
mod delimiters;
mod hex;
mod numbers;
mod ops;
mod text;

pub use calendar::{dates, times};
pub use delimiters::delimiters;
pub use hex::hex;
pub use numbers::{long_numbers, numbers};
pub use text::ascii;
