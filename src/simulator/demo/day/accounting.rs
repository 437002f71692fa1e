//! A day in accounting: documents are posted, and payments clear the open items of older ones.

use super::draft::Draft;
use super::row::Row;
use super::workday::{NO_DATE, NumberRange, USER, Workday};
use crate::simulator::demo::change_documents::BELEG;

const BANK_ACCOUNT: &str = "0000113100";

pub fn work(day: &mut Workday, bkpf: &mut Draft, bseg: &mut Draft, numbers: &mut NumberRange) {
    let is_payment = |header: &Row| matches!(header.text("BLART").as_str(), "DZ" | "KZ");
    for template in bkpf.rows(day.pick(120..=180, bkpf.all())).into_iter().filter(|it| !is_payment(it)) {
        let items = bseg.items_of(&template);
        let header = posted(day, template, numbers);
        items.into_iter().for_each(|item| bseg.put(open_item_of(&header, item)));
        bkpf.put(header);
    }
    let is_open =
        |item: &Row| matches!(item.text("KOART").as_str(), "D" | "K") && item.text("AUGBL").is_empty();
    for invoice in bkpf.rows(day.pick(100..=140, bkpf.all())) {
        if let Some(item) = bseg.items_of(&invoice).into_iter().find(is_open) {
            day.log(BELEG, &invoice, "U");
            let payment = posted(day, invoice, numbers).with("TCODE", BELEG.transaction);
            pay(day, payment, item, bkpf, bseg);
        }
    }
}

/// Posts a payment that clears `item`. The header of the invoice does not change.
fn pay(day: &Workday, payment: Row, item: Row, bkpf: &mut Draft, bseg: &mut Draft) {
    let (document_type, partner_key, partner_side, bank_key) =
        if item.text("KOART") == "D" { ("DZ", "15", "H", "40") } else { ("KZ", "25", "S", "50") };
    let cleared = |item: Row| {
        item.with("AUGDT", &day.date).with("AUGCP", &day.date).with("AUGBL", &payment.text("BELNR"))
    };
    let copy = open_item_of(&payment, item.clone());
    let partner = copy.clone().with("BUZEI", "001").with("BSCHL", partner_key).with("SHKZG", partner_side);
    let bank =
        copy.with("BUZEI", "002").with("BSCHL", bank_key).with("KOART", "S").with("HKONT", BANK_ACCOUNT);
    bseg.put(cleared(item));
    bseg.put(cleared(partner));
    bseg.put(bank.with("KUNNR", "").with("LIFNR", ""));
    bkpf.put(payment.with("BLART", document_type));
}

/// A new header, in the company code and currency of `template`.
fn posted(day: &Workday, template: Row, numbers: &mut NumberRange) -> Row {
    let (number, year) = (numbers.take(), &day.date[..4]);
    let reference = format!("{number}{}{year}", template.text("BUKRS"));
    template
        .with("BELNR", &number)
        .with("GJAHR", year)
        .with("BLDAT", &day.date)
        .with("BUDAT", &day.date)
        .with("MONAT", &day.date[4..6])
        .with("CPUDT", &day.date)
        .with("CPUTM", &day.time)
        .with("AEDAT", NO_DATE)
        .with("USNAM", USER)
        .with("AWTYP", "BKPF")
        .with("AWKEY", &reference)
}

fn open_item_of(header: &Row, template: Row) -> Row {
    let item = template.with("BELNR", &header.text("BELNR")).with("GJAHR", &header.text("GJAHR"));
    item.with("AUGDT", NO_DATE).with("AUGCP", NO_DATE).with("AUGBL", "")
}
