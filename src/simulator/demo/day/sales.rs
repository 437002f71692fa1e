//! A day in sales: orders are created, changed, deleted and archived.

use chrono::Days;

use super::draft::Draft;
use super::row::Row;
use super::workday::{NO_DATE, NumberRange, USER, Workday};
use crate::simulator::demo::change_documents::VERKBELEG;

const DELETED: usize = 5;

pub fn work(day: &mut Workday, vbak: &mut Draft, vbap: &mut Draft, numbers: &mut NumberRange) {
    let all = vbak.all();
    for template in vbak.rows(day.pick(250..=350, all.clone())) {
        create(day, template, &numbers.take(), vbak, vbap);
    }
    let archived = all.start..all.end.min(all.start + day.rng.u32(20..=40) as usize);
    for order in vbak.rows(archived.clone()) {
        delete(&order, vbak, vbap);
    }
    for (nth, order) in vbak.rows(day.pick_recent(80..=120, archived.end..all.end)).into_iter().enumerate() {
        day.log(VERKBELEG, &order, if nth < DELETED { "D" } else { "U" });
        if nth < DELETED {
            delete(&order, vbak, vbap);
        } else {
            change(day, order, vbak, vbap);
        }
    }
}

/// Like many applications, sales writes no change document for a new order.
fn create(day: &mut Workday, template: Row, number: &str, vbak: &mut Draft, vbap: &mut Draft) {
    let mut total = 0;
    for item in vbap.items_of(&template) {
        let item = new_item(day, item).with("VBELN", number);
        total += item.number("NETWR");
        vbap.put(item);
    }
    let delivery = (day.now + Days::new(14)).format("%Y%m%d").to_string();
    let order =
        created(day, template).with("VBELN", number).with("AUDAT", &day.date).with("VDATU", &delivery);
    vbak.put(order.with_number("NETWR", total));
}

/// Adds, deletes or changes one item. Each of these changes the header's value too.
fn change(day: &mut Workday, order: Row, vbak: &mut Draft, vbap: &mut Draft) {
    let items = vbap.items_of(&order);
    let mut total: i128 = items.iter().map(|item| item.number("NETWR")).sum();
    if let Some(item) = day.rng.choice(&items) {
        match day.rng.u32(..4) {
            0 => {
                let last: u32 = items[items.len() - 1].text("POSNR").parse().unwrap_or(0);
                let added = new_item(day, item.clone()).with("POSNR", &format!("{:06}", last + 10));
                total += added.number("NETWR");
                vbap.put(added);
            }
            1 if items.len() > 1 => {
                total -= item.number("NETWR");
                vbap.delete(item);
            }
            _ => {
                let quantity = item.number("KWMENG") / 1000 + day.rng.i128(1..=10);
                let changed = with_quantity(item.clone(), quantity).with("AEDAT", &day.date);
                total += changed.number("NETWR") - item.number("NETWR");
                vbap.put(changed);
            }
        }
    }
    vbak.put(order.with("AEDAT", &day.date).with_number("NETWR", total));
}

fn delete(order: &Row, vbak: &mut Draft, vbap: &mut Draft) {
    vbap.items_of(order).iter().for_each(|item| vbap.delete(item));
    vbak.delete(order);
}

fn new_item(day: &mut Workday, template: Row) -> Row {
    with_quantity(created(day, template), day.rng.i128(1..=50))
}

fn created(day: &Workday, row: Row) -> Row {
    row.with("ERDAT", &day.date).with("ERZET", &day.time).with("ERNAM", USER).with("AEDAT", NO_DATE)
}

fn with_quantity(item: Row, quantity: i128) -> Row {
    let value = item.number("NETPR") * quantity;
    item.with_number("KWMENG", 1000 * quantity).with_number("NETWR", value)
}
