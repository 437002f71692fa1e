//! Amounts as SAP stores them: as a count of the currency's smallest unit, such as cents or yen.

use super::generators::mix;

/// The worth of a currency's smallest unit, in millionths of a euro.
fn worth(currency: &str) -> i64 {
    match currency {
        "CHF" => 10_625,
        "JPY" => 5_432,
        "KWD" => 2_780,
        "USD" => 8_516,
        _ => 10_000,
    }
}

pub fn convert(amount: i64, from: &str, to: &str) -> i64 {
    amount * worth(from) / worth(to)
}

/// The price of one unit of the material in this row of MARA: between 1 and 500 euros.
pub fn price(seed: u64, material: u32, currency: &str) -> i64 {
    convert(100 + (mix(seed, material.into()) % 49_900) as i64, "EUR", currency)
}
