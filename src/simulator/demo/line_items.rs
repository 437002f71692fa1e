//! BSEG, the line items of the accounting documents in BKPF.
//!
//! A document's first item goes to a customer, a supplier or a ledger account, and the other items balance it.

use std::sync::Arc;

use chrono::NaiveDate;

use super::calendar::{dates, soon_after};
use super::generators::*;
use super::items::ItemLayout;
use super::lookup::{Lookup, copied};
use super::master_data::{CUSTOMERS, SUPPLIERS, local_currency};
use super::names::words;
use super::prices::convert;
use crate::simulator::data::Table;

pub const ITEMS: ItemLayout = ItemLayout(&[0, 2, 5, 7, 9, 13]);
/// In one document of so many, the first item has been cleared.
pub const CLEARED_EVERY: u32 = 3;

/// What an item is posted to, and on which side.
struct Posting {
    account_type: &'static str,
    key: &'static str,
    side: &'static str,
    account: &'static str,
}

const RECEIVABLE: Posting = Posting { account_type: "D", key: "01", side: "S", account: "0000140000" };
const REVENUE: Posting = Posting { account_type: "S", key: "50", side: "H", account: "0000800000" };
const PAYABLE: Posting = Posting { account_type: "K", key: "31", side: "H", account: "0000160000" };
const ACCRUAL: Posting = Posting { account_type: "S", key: "50", side: "H", account: "0000089000" };
const EXPENSE: Posting = Posting { account_type: "S", key: "40", side: "S", account: "0000400000" };

/// The values of an item that depend on its header or on the other items, by the item's row.
struct Documents {
    seed: u64,
    company: Lookup,
    number: Lookup,
    document_type: Lookup,
    entered_on: Lookup,
    currency: Lookup,
    customer: Lookup,
}

impl Documents {
    fn random(&self, item: u32) -> u64 {
        mix(self.seed, item.into())
    }

    fn posting(&self, item: u32) -> &'static Posting {
        match (self.document_type.get(ITEMS.header(item)).as_str(), ITEMS.position(item)) {
            ("DR", 0) => &RECEIVABLE,
            ("DR", _) => &REVENUE,
            ("KR" | "RE", 0) => &PAYABLE,
            (_, 0) => &ACCRUAL,
            _ => &EXPENSE,
        }
    }

    /// Each balancing item is converted on its own, so that the document balances in every currency.
    fn amount(&self, item: u32, converted: impl Fn(i64) -> i64) -> i64 {
        let balancing = |item| converted(100 + (self.random(item) % 2_000_000) as i64);
        match ITEMS.position(item) {
            0 => ITEMS.items(ITEMS.header(item)).skip(1).map(balancing).sum(),
            _ => balancing(item),
        }
    }

    fn document_amount(&self, item: u32) -> i64 {
        self.amount(item, |amount| amount)
    }

    fn local_amount(&self, item: u32) -> i64 {
        let header = ITEMS.header(item);
        let (from, to) = (self.currency.get(header), local_currency(&self.company.get(header)));
        self.amount(item, |amount| convert(amount, &from, to))
    }

    fn cleared_on(&self, item: u32) -> Option<NaiveDate> {
        let entered_on = self.entered_on.get(cleared_document(item)?);
        Some(soon_after(NaiveDate::parse_from_str(&entered_on, "%Y%m%d").ok()?, self.random(item)))
    }

    /// A neighbour in the same company code and fiscal year.
    fn clearing_document(&self, item: u32) -> String {
        cleared_document(item).map(|header| self.number.get(header ^ 2)).unwrap_or_default()
    }

    fn customer(&self, item: u32) -> String {
        let row = (self.random(item) % u64::from(CUSTOMERS)) as u32;
        if self.posting(item).account_type == "D" { self.customer.get(row) } else { String::new() }
    }

    fn supplier(&self, item: u32) -> String {
        let number = 70_000 + self.random(item) % u64::from(SUPPLIERS);
        if self.posting(item).account_type == "K" { format!("{number:010}") } else { String::new() }
    }
}

/// The row of an item's header, if the item is cleared.
fn cleared_document(item: u32) -> Option<u32> {
    Some(ITEMS.header(item))
        .filter(|header| header.is_multiple_of(CLEARED_EVERY) && ITEMS.position(item) == 0)
}

pub fn bseg(seed: u64, bkpf: &Table, kna1: &Table) -> Table {
    let documents = Arc::new(Documents {
        seed: named_seed(seed, "line items"),
        company: Lookup::new(bkpf, "BUKRS"),
        number: Lookup::new(bkpf, "BELNR"),
        document_type: Lookup::new(bkpf, "BLART"),
        entered_on: Lookup::new(bkpf, "CPUDT"),
        currency: Lookup::new(bkpf, "WAERS"),
        customer: Lookup::new(kna1, "KUNNR"),
    });
    let texts = |value: fn(&Documents, u32) -> String| {
        let documents = documents.clone();
        by_row(move |item| value(&documents, item))
    };
    let amounts = |value: fn(&Documents, u32) -> i64| {
        let documents = documents.clone();
        number(move |draw| value(&documents, draw.row))
    };
    let cleared_on = || {
        let documents = documents.clone();
        dates(move |item| documents.cleared_on(item))
    };
    let of_header = |column| copied(bkpf, column, |item| ITEMS.header(item));
    let position = text(|draw, out| push_digits(out, (1 + ITEMS.position(draw.row)).into(), 3));
    TableBuilder::new(
        "BSEG",
        "Accounting Document Segment",
        ITEMS.first_item(bkpf.rows() as u32) as usize,
        seed,
    )
    .with("MANDT* CLNT", "Client", one_of("001"))
    .with("BUKRS* CHAR 4", "Company code", of_header("BUKRS"))
    .with("BELNR* CHAR 10 = ALPHA", "Document number", of_header("BELNR"))
    .with("GJAHR* NUMC 4", "Fiscal year", of_header("GJAHR"))
    .with("BUZEI* NUMC 3", "Line item", position)
    .with("AUGDT DATS", "Clearing date", cleared_on())
    .with("AUGCP DATS", "Clearing entry date", cleared_on())
    .with("AUGBL CHAR 10 = ALPHA", "Clearing document", texts(Documents::clearing_document))
    .with("BSCHL CHAR 2", "Posting key", texts(|it, item| it.posting(item).key.into()))
    .with("KOART CHAR 1", "Account type", texts(|it, item| it.posting(item).account_type.into()))
    .with("SHKZG CHAR 1", "Debit or credit", texts(|it, item| it.posting(item).side.into()))
    .with("GSBER CHAR 4", "Business area", one_of(",1000,9900"))
    .with("MWSKZ CHAR 2", "Tax code", one_of(",V0,A0"))
    .with("DMBTR CURR 13,2 > T001-WAERS", "Amount in local currency", amounts(Documents::local_amount))
    .with("WRBTR CURR 13,2 > BKPF-WAERS", "Amount in document currency", amounts(Documents::document_amount))
    .with("PSWBT CURR 13,2 > PSWSL", "Amount in the ledger", amounts(Documents::document_amount))
    .with("PSWSL CUKY", "Ledger currency", of_header("WAERS"))
    .with("SGTXT CHAR 50", "Item text", sometimes(60, words(5), blank()))
    .with(
        "HKONT CHAR 10 = ALPHA",
        "General ledger account",
        texts(|it, item| it.posting(item).account.into()),
    )
    .with("KUNNR CHAR 10 = ALPHA", "Customer", texts(Documents::customer))
    .with("LIFNR CHAR 10 = ALPHA", "Supplier", texts(Documents::supplier))
    .finish()
}
