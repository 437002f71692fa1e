//! A day in purchasing: orders are created and changed. EKKO-AEDAT stays the creation date, so only a change
//! document tells of a changed header.

use super::draft::Draft;
use super::row::Row;
use super::workday::{NumberRange, USER, Workday};
use crate::simulator::demo::change_documents::EINKBELEG;

pub fn work(day: &mut Workday, ekko: &mut Draft, ekpo: &mut Draft, numbers: &mut NumberRange) {
    for template in ekko.rows(day.pick(50..=70, ekko.all())) {
        let number = numbers.take();
        for item in ekpo.items_of(&template) {
            let item = with_quantity(item, 10 * day.rng.i128(1..=50));
            ekpo.put(
                item.with("EBELN", &number).with("AEDAT", &day.date).with("LOEKZ", "").with("ELIKZ", ""),
            );
        }
        let order = template.with("EBELN", &number).with("AEDAT", &day.date).with("BEDAT", &day.date);
        day.log(EINKBELEG, &order, "I");
        ekko.put(order.with("ERNAM", USER));
    }
    for (nth, order) in ekko.rows(day.pick_recent(25..=40, ekko.all())).into_iter().enumerate() {
        day.log(EINKBELEG, &order, "U");
        let item = day.rng.choice(ekpo.items_of(&order)).filter(|item| item.text("LOEKZ").is_empty());
        match (nth % 4, item) {
            (0, _) | (_, None) => {
                let terms = if order.text("ZTERM") == "0001" { "0002" } else { "0001" };
                ekko.put(order.with("ZTERM", terms));
            }
            // Purchasing keeps a deleted item, and flags it.
            (1, Some(item)) => ekpo.put(item.with("LOEKZ", "L").with("AEDAT", &day.date)),
            (_, Some(item)) => {
                let quantity = item.number("MENGE") / 1000 + 10;
                ekpo.put(with_quantity(item, quantity).with("AEDAT", &day.date));
            }
        }
    }
}

fn with_quantity(item: Row, quantity: i128) -> Row {
    let value = item.number("NETPR") * quantity;
    item.with_number("MENGE", 1000 * quantity).with_number("NETWR", value)
}
