//! The arithmetic between stored and actual amounts.
//!
//! SAP stores an amount with two decimals, whatever its currency has: 500 JPY is stored as 5.00. A read with
//! `currency="actual"` scales it back to 500.00000.

use std::collections::HashMap;

/// The most decimals that a currency has in SAP. A scaled amount always has this many.
pub const MOST_DECIMALS: u32 = 5;
pub const STORED_DECIMALS: u32 = 2;

/// How a read scales the amounts of one column.
#[derive(Debug, Clone)]
pub struct Scale {
    /// The position of the column that holds the currency. `None` if that is in another table.
    pub currency: Option<usize>,
    /// The decimals of each currency. A currency that is not listed has two.
    pub decimals: HashMap<String, u32>,
}

impl Scale {
    /// The amount that the read returns for a stored one. Both are texts in the decoder's `Form::Key`.
    pub(in crate::filter) fn actual(&self, stored: &str, currency: &str) -> Option<String> {
        let decimals = self.decimals.get(currency).copied().unwrap_or(STORED_DECIMALS);
        Some(decimal_text(unscaled(stored)?.checked_mul(unit(decimals))?, MOST_DECIMALS))
    }
}

/// The factor from a stored to a scaled amount, both without their decimal point, for a currency with so many
/// decimals. It is 1,000 for EUR and 100,000 for JPY.
pub fn unit(decimals: u32) -> i128 {
    10i128.pow(MOST_DECIMALS - decimals)
}

/// The number without its decimal point: `5.00` gives 500.
pub fn unscaled(text: &str) -> Option<i128> {
    text.replace('.', "").parse().ok()
}

pub fn decimal_text(unscaled: i128, decimals: u32) -> String {
    let (sign, one, width) = (if unscaled < 0 { "-" } else { "" }, 10i128.pow(decimals), decimals as usize);
    format!("{sign}{}.{:0width$}", unscaled.abs() / one, unscaled.abs() % one)
}
