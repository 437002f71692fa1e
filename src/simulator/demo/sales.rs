//! Sales orders and their items.

use chrono::{Days, NaiveDate};

use super::calendar::{created_on, dates, soon_after};
use super::generators::*;
use super::items::ItemLayout;
use super::lookup::copied;
use super::master_data::{CUSTOMERS, Market, english_text, market};
use super::prices::price;
use crate::simulator::data::Table;

const ORDERS: u32 = 50_000;
const FIRST_ORDER: u64 = 1;
/// The number that the first new order gets.
pub const NEXT_ORDER: u64 = FIRST_ORDER + ORDERS as u64;
/// One order in so many has been changed since it was created.
pub const CHANGED_EVERY: u32 = 3;
const ITEMS: ItemLayout = ItemLayout(&[0, 1, 3, 4, 8, 9]);

/// The values on which an order and its items must agree, by their rows.
#[derive(Clone, Copy)]
struct Orders {
    seed: u64,
    materials: u32,
}

impl Orders {
    fn new(seed: u64, mara: &Table) -> Self {
        Self { seed, materials: mara.rows() as u32 }
    }

    fn draw(self, row: u32) -> Draw {
        Draw { row, random: mix(named_seed(self.seed, "sales"), row.into()) }
    }

    fn customer(self, order: u32) -> u32 {
        self.draw(order).below(0, CUSTOMERS)
    }

    fn market(self, order: u32) -> &'static Market {
        market(self.customer(order))
    }

    fn changed_on(self, order: u32) -> Option<NaiveDate> {
        let is_changed = order.is_multiple_of(CHANGED_EVERY);
        is_changed.then(|| soon_after(created_on(order, ORDERS), self.draw(order).random))
    }

    fn material(self, item: u32) -> u32 {
        self.draw(item).below(2, self.materials)
    }

    fn quantity(self, item: u32) -> i64 {
        (1 + self.draw(item).below(1, 50)).into()
    }

    fn price(self, item: u32) -> i64 {
        price(self.seed, self.material(item), self.market(ITEMS.header(item)).currency)
    }

    fn value(self, item: u32) -> i64 {
        self.price(item) * self.quantity(item)
    }
}

pub fn vbak(seed: u64, kna1: &Table, mara: &Table) -> Table {
    let orders = Orders::new(seed, mara);
    let created = |order| Some(created_on(order, ORDERS));
    let total = number(move |draw| ITEMS.items(draw.row).map(|item| orders.value(item)).sum());
    let company = || by_row(move |order| orders.market(order).company);
    TableBuilder::new("VBAK", "Sales Document: Header Data", ORDERS as usize, seed)
        .with("MANDT* CLNT", "Client", one_of("001"))
        .with("VBELN* CHAR 10 = ALPHA", "Sales document", counter(FIRST_ORDER, 1, ORDERS, 10))
        .with("ERDAT DATS", "Created on", dates(created))
        .with("ERZET TIMS", "Created at", time())
        .with("ERNAM CHAR 12", "Created by", one_of("SALES1,SALES2,EDI"))
        .with("AUDAT DATS", "Document date", dates(created))
        .with("VBTYP CHAR 1", "Document category", one_of("C"))
        .with("AUART CHAR 4", "Document type", one_of("TA,TA,SO"))
        .with("LIFSK CHAR 2", "Delivery block", sometimes(3, one_of("01"), blank()))
        .with("FAKSK CHAR 2", "Billing block", sometimes(2, one_of("02"), blank()))
        .with("NETWR CURR 15,2 > WAERK", "Net value", total)
        .with("WAERK CUKY", "Currency", by_row(move |order| orders.market(order).currency))
        .with("VKORG CHAR 4", "Sales organization", company())
        .with("VTWEG CHAR 2", "Distribution channel", one_of("10,12"))
        .with("SPART CHAR 2", "Division", one_of("00"))
        .with(
            "VDATU DATS",
            "Requested delivery date",
            dates(move |order| Some(created(order)? + Days::new(14))),
        )
        .with("BSTNK CHAR 20", "Customer's order number", sometimes(70, code(100_000, 900_000, 6), blank()))
        .with(
            "KUNNR CHAR 10 = ALPHA",
            "Sold-to party",
            copied(kna1, "KUNNR", move |row| orders.customer(row)),
        )
        .with("AEDAT DATS", "Changed on", dates(move |order| orders.changed_on(order)))
        .with("BUKRS_VF CHAR 4", "Company code to be billed", company())
        .finish()
}

pub fn vbap(seed: u64, vbak: &Table, mara: &Table, makt: &Table) -> Table {
    let orders = Orders::new(seed, mara);
    let of_order = |column| copied(vbak, column, |item| ITEMS.header(item));
    let of_material = |column| copied(mara, column, move |item| orders.material(item));
    let position = text(|draw, out| push_digits(out, (10 + 10 * ITEMS.position(draw.row)).into(), 6));
    let description = copied(makt, "MAKTX", move |item| english_text(orders.material(item)));
    // The change of an order was to its first item.
    let changed =
        dates(move |item| orders.changed_on(ITEMS.header(item)).filter(|_| ITEMS.position(item) == 0));
    TableBuilder::new("VBAP", "Sales Document: Item Data", ITEMS.first_item(ORDERS) as usize, seed)
        .with("MANDT* CLNT", "Client", one_of("001"))
        .with("VBELN* CHAR 10 = ALPHA", "Sales document", of_order("VBELN"))
        .with("POSNR* NUMC 6", "Item", position)
        .with("MATNR CHAR 18 = MATN1", "Material", of_material("MATNR"))
        .with("MATKL CHAR 9", "Material group", of_material("MATKL"))
        .with("ARKTX CHAR 40", "Item text", description)
        .with("PSTYV CHAR 4", "Item category", one_of("TAN"))
        .with("ABGRU CHAR 2", "Reason for rejection", blank())
        .with("MEINS UNIT 3 = CUNIT", "Base unit", of_material("MEINS"))
        .with("NETWR CURR 15,2 > WAERK", "Net value", number(move |draw| orders.value(draw.row)))
        .with("WAERK CUKY", "Currency", of_order("WAERK"))
        .with(
            "KWMENG QUAN 15,3 > VRKME",
            "Order quantity",
            number(move |draw| 1000 * orders.quantity(draw.row)),
        )
        .with("VRKME UNIT 3 = CUNIT", "Sales unit", of_material("MEINS"))
        .with("WERKS CHAR 4", "Plant", of_order("VKORG"))
        .with("ERDAT DATS", "Created on", of_order("ERDAT"))
        .with("ERNAM CHAR 12", "Created by", of_order("ERNAM"))
        .with("ERZET TIMS", "Created at", of_order("ERZET"))
        .with("NETPR CURR 11,2 > WAERK", "Net price", number(move |draw| orders.price(draw.row)))
        .with("KPEIN DEC 5", "Pricing unit", number(|_| 1))
        .with("AEDAT DATS", "Changed on", changed)
        .finish()
}
