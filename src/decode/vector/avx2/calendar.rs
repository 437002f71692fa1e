//! The portable kernels for dates and times, compiled for AVX2.

use crate::decode::strip::{STRIP, Strip};
use crate::decode::vector::calendar::{self, Found};

#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
pub fn dates(strip: &Strip<'_>, days: &mut [i32; STRIP]) -> Found {
    calendar::dates(strip, days)
}

#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
pub fn times(strip: &Strip<'_>, microseconds: &mut [i64; STRIP]) -> Found {
    calendar::times(strip, microseconds)
}
