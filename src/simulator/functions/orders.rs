//! The BAPIs that create and show sales orders, and those that end a transaction.

use super::context::Context;
use super::typed::{Outputs, message};
use crate::simulator::custom::Invocation;
use crate::simulator::demo::{NewItem, NewOrder, find_rows};
use crate::wire::abap::Literal::{self, Fields, Rows};
use crate::wire::abap::{View, packed};

/// As in SAP, the order has its number at once, and is stored only by a commit.
pub fn create(context: &mut Context, call: &Invocation) -> Outputs<'static> {
    let (system, client, header) = (context.system, context.user.client.clone(), call.get("ORDER_HEADER_IN"));
    let item = |(index, row): (usize, View<'_>)| NewItem {
        number: Some(row.text_of("ITM_NUMBER"))
            .filter(|it| it != "000000")
            .unwrap_or(format!("{:06}", 10 * index + 10)),
        material: row.text_of("MATERIAL"),
        plant: row.text_of("PLANT"),
        text: row.text_of("SHORT_TEXT"),
        thousandths: row.field("TARGET_QTY").and_then(View::digits).unwrap_or(0),
    };
    let items = Vec::from_iter(call.get("ORDER_ITEMS_IN").rows().enumerate().map(item));
    let mut errors = Vec::new();
    if header.text_of("DOC_TYPE").is_empty() {
        errors.push(message("E", "V1 382", "Enter a sales document type", &[]));
    }
    for (index, NewItem { number, material, .. }) in items.iter().enumerate() {
        if find_rows(&system.catalog, "MARA", &[&client, material]).is_empty() {
            errors.push(message("E", "V1 018", &format!("Material {material} does not exist"), &[material]));
        }
        if items[..index].iter().any(|earlier| earlier.number == *number) {
            errors.push(message("E", "V1 115", &format!("Item {number} already exists"), &[number]));
        }
    }
    if !errors.is_empty() || call.text("TESTRUN") == "X" {
        return vec![("RETURN", Rows(errors))];
    }
    let number = system.business.lock().next_sales_order();
    let sold_to = call.get("ORDER_PARTNERS").rows().find(|row| row.text_of("PARTN_ROLE") == "AG");
    let columns = [
        ("AUART", "DOC_TYPE"),
        ("VKORG", "SALES_ORG"),
        ("VTWEG", "DISTR_CHAN"),
        ("SPART", "DIVISION"),
        ("VDATU", "REQ_DATE_H"),
    ];
    let mut columns = Vec::from(columns.map(|(column, field)| (column, header.text_of(field))));
    columns.push(("BSTNK", header.text_of("PURCH_NO_C").chars().take(20).collect()));
    columns.push(("KUNNR", sold_to.map(|row| row.text_of("PARTN_NUMB")).unwrap_or_default()));
    let user = context.user.name.clone();
    context.transaction.orders.push(NewOrder { client, user, number: number.clone(), columns, items });
    let saved = message(
        "S",
        "V1 311",
        &format!("Standard order {number} has been saved"),
        &["Standard order", &number],
    );
    vec![("SALESDOCUMENT", Literal::Text(number)), ("RETURN", Rows(vec![saved]))]
}

pub fn status(context: &Context, call: &Invocation) -> Outputs<'static> {
    let (catalog, number) = (&context.system.catalog, call.text("SALESDOCUMENT"));
    let key = [context.user.client.as_str(), &number];
    let Some(order) = find_rows(catalog, "VBAK", &key).pop() else {
        let text = format!("Sales document {number} does not exist");
        let error = [("TYPE", "E"), ("CODE", "V1302"), ("MESSAGE", &text), ("MESSAGE_V1", &number)];
        return vec![("RETURN", Literal::texts(error))];
    };
    let rows = find_rows(catalog, "VBAP", &key).into_iter().map(|item| {
        Fields(vec![
            ("DOC_NUMBER", Literal::text(&number)),
            ("DOC_DATE", Literal::Text(order.text("AUDAT"))),
            ("PURCH_NO", Literal::Text(order.text("BSTNK"))),
            ("ITM_NUMBER", Literal::Text(item.text("POSNR"))),
            ("MATERIAL", Literal::Text(item.text("MATNR"))),
            ("SHORT_TEXT", Literal::Text(item.text("ARKTX"))),
            ("REQ_QTY", Literal::Text(packed::format(item.number("KWMENG"), 3))),
            ("NET_VALUE", Literal::Text(packed::format(item.number("NETWR"), 2))),
            ("CURRENCY", Literal::Text(item.text("WAERK"))),
        ])
    });
    vec![("STATUSINFO", Rows(rows.collect()))]
}

/// Only a caller that waits for the update learns that it has failed.
pub fn commit(context: &mut Context, call: &Invocation) -> Outputs<'static> {
    let (system, transaction) = (context.system, std::mem::take(context.transaction));
    let done = transaction.updates.into_iter().try_for_each(|update| update());
    match done.and_then(|()| system.business.lock().save_orders(&system.catalog, transaction.orders)) {
        Err(cause) if call.text("WAIT") == "X" => {
            vec![("RETURN", message("E", "S& 150", &format!("Updating was not possible: {cause}"), &[]))]
        }
        _ => Vec::new(),
    }
}
