//! Purchase orders and their items.

use super::calendar::{created_on, dates, soon_after};
use super::generators::*;
use super::items::ItemLayout;
use super::lookup::copied;
use super::master_data::{SUPPLIERS, english_text, market};
use super::prices;
use crate::simulator::data::Table;

const ORDERS: u32 = 10_000;
const FIRST_ORDER: u64 = 4_500_000_000;
/// The number that the first new order gets.
pub const NEXT_ORDER: u64 = FIRST_ORDER + ORDERS as u64;
/// In one order of so many, the first item has been changed since it was created.
pub const CHANGED_EVERY: u32 = 3;
pub const ITEMS: ItemLayout = ItemLayout(&[0, 2, 3, 8, 9, 12]);

fn draw(seed: u64, row: u32) -> Draw {
    Draw { row, random: mix(named_seed(seed, "purchasing"), row.into()) }
}

fn supplier(seed: u64, order: u32) -> u32 {
    draw(seed, order).below(0, SUPPLIERS)
}

pub fn ekko(seed: u64) -> Table {
    let created = || dates(|order| Some(created_on(order, ORDERS)));
    let company = || by_row(move |order| market(supplier(seed, order)).company);
    let supplier_number = by_row(move |order| format!("{:010}", 70_000 + supplier(seed, order)));
    TableBuilder::new("EKKO", "Purchasing Document Header", ORDERS as usize, seed)
        .with("MANDT* CLNT", "Client", one_of("001"))
        .with("EBELN* CHAR 10 = ALPHA", "Purchasing document", counter(FIRST_ORDER, 1, ORDERS, 10))
        .with("BUKRS CHAR 4", "Company code", company())
        .with("BSTYP CHAR 1", "Document category", one_of("F"))
        .with("BSART CHAR 4", "Document type", one_of("NB"))
        .with("LOEKZ CHAR 1", "Deletion indicator", blank())
        .with("AEDAT DATS", "Created on", created())
        .with("ERNAM CHAR 12", "Created by", one_of("BUYER1,BUYER2,BATCH"))
        .with("LIFNR CHAR 10 = ALPHA", "Supplier", supplier_number)
        .with("ZTERM CHAR 4", "Terms of payment", one_of("0001,0002,ZB01"))
        .with("EKORG CHAR 4", "Purchasing organization", company())
        .with("EKGRP CHAR 3", "Purchasing group", code(1, 8, 3))
        .with("WAERS CUKY", "Currency", by_row(move |order| market(supplier(seed, order)).currency))
        .with("BEDAT DATS", "Document date", created())
        .finish()
}

pub fn ekpo(seed: u64, ekko: &Table, mara: &Table, makt: &Table) -> Table {
    let materials = mara.rows() as u32;
    let material = move |item| draw(seed, item).below(2, materials);
    let quantity = move |item| i64::from(10 + 10 * draw(seed, item).below(1, 50));
    let price = move |item| {
        prices::price(seed, material(item), market(supplier(seed, ITEMS.header(item))).currency) * 6 / 10
    };
    let of_order = |column| copied(ekko, column, |item| ITEMS.header(item));
    let position = text(|draw, out| push_digits(out, (10 + 10 * ITEMS.position(draw.row)).into(), 5));
    let changed = dates(move |item| {
        let order = ITEMS.header(item);
        let is_changed = order.is_multiple_of(CHANGED_EVERY) && ITEMS.position(item) == 0;
        let created = created_on(order, ORDERS);
        Some(if is_changed { soon_after(created, draw(seed, item).random) } else { created })
    });
    let value = number(move |draw| price(draw.row) * quantity(draw.row));
    TableBuilder::new("EKPO", "Purchasing Document Item", ITEMS.first_item(ORDERS) as usize, seed)
        .with("MANDT* CLNT", "Client", one_of("001"))
        .with("EBELN* CHAR 10 = ALPHA", "Purchasing document", of_order("EBELN"))
        .with("EBELP* NUMC 5", "Item", position)
        .with("LOEKZ CHAR 1", "Deletion indicator", blank())
        .with("AEDAT DATS", "Changed on", changed)
        .with("TXZ01 CHAR 40", "Item text", copied(makt, "MAKTX", move |item| english_text(material(item))))
        .with("MATNR CHAR 18 = MATN1", "Material", copied(mara, "MATNR", material))
        .with("BUKRS CHAR 4", "Company code", of_order("BUKRS"))
        .with("WERKS CHAR 4", "Plant", of_order("BUKRS"))
        .with("MATKL CHAR 9", "Material group", copied(mara, "MATKL", material))
        .with("MENGE QUAN 13,3 > MEINS", "Order quantity", number(move |draw| 1000 * quantity(draw.row)))
        .with("MEINS UNIT 3 = CUNIT", "Order unit", copied(mara, "MEINS", material))
        .with("NETPR CURR 11,2 > EKKO-WAERS", "Net price", number(move |draw| price(draw.row)))
        .with("PEINH DEC 5", "Price unit", number(|_| 1))
        .with("NETWR CURR 13,2 > EKKO-WAERS", "Net value", value)
        .with("ELIKZ CHAR 1", "Delivery completed", sometimes(80, one_of("X"), blank()))
        .finish()
}
