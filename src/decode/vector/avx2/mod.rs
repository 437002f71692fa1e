//! The AVX2 kernels. They read through slices only, and their raw writes go to the reserved capacity of a `Vec`.

mod hex;
mod numbers;
mod ops;
mod text;

pub use hex::hex;
pub use numbers::numbers;
pub use text::ascii;
