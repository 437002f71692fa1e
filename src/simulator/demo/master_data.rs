//! What documents refer to: company codes, plants, customers, suppliers and the texts of materials.

use super::generators::*;
use super::items::ItemLayout;
use super::lookup::copied;
use crate::simulator::data::{Definition, Table};

pub const CUSTOMERS: u32 = 5_000;
pub const SUPPLIERS: u32 = 900;

/// A country in which the demo company has customers and suppliers.
pub struct Market {
    country: &'static str,
    city: &'static str,
    language: &'static str,
    pub currency: &'static str,
    /// The company code that serves it. Its sales organization, purchasing organization and plant share the number.
    pub company: &'static str,
}

/// The first market of each company code is its seat.
const MARKETS: [Market; 5] = [
    Market { country: "DE", city: "Köln", language: "D", currency: "EUR", company: "1000" },
    Market { country: "JP", city: "東京", language: "J", currency: "JPY", company: "2000" },
    Market { country: "US", city: "Chicago", language: "E", currency: "USD", company: "3000" },
    Market { country: "CH", city: "Zürich", language: "D", currency: "CHF", company: "1000" },
    Market { country: "FR", city: "Lyon", language: "F", currency: "EUR", company: "1000" },
];

/// Every material has a text in English, and every fourth one in German too.
const TEXTS: ItemLayout = ItemLayout(&[0, 2, 3, 4, 5]);
const ENGLISH_NAMES: [&str; 7] = ["Bolt", "Housing", "Pump", "Valve", "Cable", "Lubricant", "Gasket"];
const GERMAN_NAMES: [&str; 7] = ["Bolzen", "Gehäuse", "Pumpe", "Ventil", "Kabel", "Schmieröl", "Dichtung"];

/// The market of the customer or supplier with this index.
pub fn market(partner: u32) -> &'static Market {
    &MARKETS[partner as usize % MARKETS.len()]
}

pub fn local_currency(company: &str) -> &'static str {
    MARKETS.iter().find(|market| market.company == company).map_or("EUR", |market| market.currency)
}

/// The row of MAKT that holds the English text of the material in this row of MARA.
pub fn english_text(material: u32) -> u32 {
    TEXTS.items(material).end - 1
}

pub fn t001() -> Table {
    #[rustfmt::skip]
    let columns = [
        "MANDT* CLNT", "BUKRS* CHAR 4", "BUTXT CHAR 25", "ORT01 CHAR 25", "LAND1 CHAR 3", "WAERS CUKY", "SPRAS LANG",
        "KTOPL CHAR 4", "PERIV CHAR 2",
    ];
    let row = |&Market { country, city, language, currency, company }| {
        let name = format!("Demo company {country}");
        ["001", company, &name, city, country, currency, language, "INT", "K4"].map(String::from)
    };
    let rows: Vec<_> = MARKETS[..3].iter().map(row).collect();
    Table::built_in(Definition::built_in("T001", "Company Codes", &columns), &rows)
}

/// Each company code has one plant, with the same number.
pub fn t001w() -> Table {
    let row = |market: &Market| ["001", market.company, &format!("Plant {}", market.city)].map(String::from);
    let definition =
        Definition::built_in("T001W", "Plants", &["MANDT* CLNT", "WERKS* CHAR 4", "NAME1 CHAR 30"]);
    Table::built_in(definition, &Vec::from_iter(MARKETS[..3].iter().map(row)))
}

pub fn lfa1(seed: u64) -> Table {
    TableBuilder::new("LFA1", "General Data in Supplier Master", SUPPLIERS as usize, seed)
        .with("MANDT* CLNT", "Client", one_of("001"))
        .with("LIFNR* CHAR 10 = ALPHA", "Supplier", counter(70_000, 1, SUPPLIERS, 10))
        .with("LAND1 CHAR 3", "Country", by_row(|row| market(row).country))
        .with("NAME1 CHAR 35", "Name", by_row(|row| format!("Supplier {}", 70_000 + row)))
        .with("ORT01 CHAR 35", "City", by_row(|row| market(row).city))
        .finish()
}

pub fn kna1(seed: u64) -> Table {
    let street = text(|draw, out| push(out, &format!("Demo Street {}", 1 + draw.below(0, 200))));
    TableBuilder::new("KNA1", "General Data in Customer Master", CUSTOMERS as usize, seed)
        .with("MANDT* CLNT", "Client", one_of("001"))
        .with("KUNNR* CHAR 10 = ALPHA", "Customer", counter(10_000, 1, CUSTOMERS, 10))
        .with("LAND1 CHAR 3", "Country", by_row(|row| market(row).country))
        .with("NAME1 CHAR 35", "Name", by_row(|row| format!("Customer {}", 10_000 + row)))
        .with("ORT01 CHAR 35", "City", by_row(|row| market(row).city))
        .with("PSTLZ CHAR 10", "Postal code", code(10_000, 80_000, 5))
        .with("STRAS CHAR 35", "Street and house number", street)
        .with("AUFSD CHAR 2", "Order block", sometimes(2, one_of("01"), blank()))
        .with("ERDAT DATS", "Created on", date(2005, 18))
        .with("ERNAM CHAR 12", "Created by", one_of("MASTERDATA,BATCH"))
        .with("KTOKD CHAR 4", "Account group", one_of("0001,0001,KUNA"))
        .with("LOEVM CHAR 1", "Flagged for deletion", sometimes(1, one_of("X"), blank()))
        .with("SPRAS LANG", "Language", by_row(|row| market(row).language))
        .with("UPDAT DATS", "Changes confirmed on", one_of("00000000"))
        .with("UPTIM TIMS", "Changes confirmed at", one_of("000000"))
        .finish()
}

pub fn makt(seed: u64, mara: &Table) -> Table {
    let is_english = |row| row == english_text(TEXTS.header(row));
    let description = move |row| {
        let random = mix(seed, TEXTS.header(row).into()) as usize;
        let names = if is_english(row) { ENGLISH_NAMES } else { GERMAN_NAMES };
        format!("{} {}", names[random % names.len()], 10 + random % 990)
    };
    TableBuilder::new("MAKT", "Material Descriptions", TEXTS.first_item(mara.rows() as u32) as usize, seed)
        .with("MANDT* CLNT", "Client", one_of("001"))
        .with("MATNR* CHAR 18 = MATN1", "Material", copied(mara, "MATNR", |row| TEXTS.header(row)))
        .with("SPRAS* LANG", "Language", by_row(move |row| if is_english(row) { "E" } else { "D" }))
        .with("MAKTX CHAR 40", "Description", by_row(description))
        .with(
            "MAKTG CHAR 40",
            "Description in upper case",
            by_row(move |row| description(row).to_uppercase()),
        )
        .finish()
}
