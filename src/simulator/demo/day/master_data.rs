//! A day's changes to customers and to the texts of materials. Neither table has a stamp for them.

use super::draft::Draft;
use super::workday::Workday;
use crate::simulator::demo::change_documents::{DEBI, MATERIAL};

const REVISION: &str = ", rev. ";

pub fn work(day: &mut Workday, kna1: &mut Draft, makt: &mut Draft) {
    for customer in kna1.rows(day.pick(8..=15, kna1.all())) {
        day.log(DEBI, &customer, "U");
        let (_, house) = split_number(&customer.text("STRAS"), " ");
        kna1.put(customer.with("STRAS", &format!("Demo Street {}", house + day.rng.u32(1..=20))));
    }
    for text in makt.rows(day.pick(10..=20, makt.all())) {
        day.log(MATERIAL, &text, "U");
        let (name, revision) = split_number(&text.text("MAKTX"), REVISION);
        let description = format!("{name:.25}{REVISION}{}", revision + 1);
        makt.put(text.with("MAKTX", &description).with("MAKTG", &description.to_uppercase()));
    }
}

/// The text before the last `separator` and the number after it, or else the whole text and 0.
fn split_number(text: &str, separator: &str) -> (String, u32) {
    let parts = text.rsplit_once(separator).and_then(|(start, end)| Some((start, end.parse::<u16>().ok()?)));
    let (start, number) = parts.unwrap_or((text, 0));
    (start.to_owned(), number.into())
}
