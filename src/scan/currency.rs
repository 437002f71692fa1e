//! `currency="actual"`. SAP stores every amount as if its currency had two decimals: 1,000 yen is stored as 10.00.
//! Table TCURX lists the currencies that have another number.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Decimal128Type;
use arrow_array::{ArrayRef, Decimal128Array};
use arrow_schema::DataType;

use crate::client::{Client, lookup};
use crate::error::{Error, Kind, Result};
use crate::filter::{MOST_DECIMALS, Scale};
use crate::runtime::CancelToken;
use crate::schema::{Field, SapType, Table};

/// The decimals of each currency that does not have two.
#[derive(Debug, Clone, Default)]
pub struct Currencies(HashMap<String, u32>);

impl Currencies {
    pub fn read(client: &Client, cancel: &CancelToken) -> Result<Self> {
        let entry = |row: Vec<String>| match row[1].parse() {
            Ok(decimals @ 0..=MOST_DECIMALS) => Ok((row[0].clone(), decimals)),
            _ => Err(Error::new(
                Kind::Data,
                format!(
                    "TCURX gives {} {} decimals, and erpl scales by 0 to {MOST_DECIMALS}. Use currency=\"stored\".",
                    row[0], row[1]
                ),
            )),
        };
        lookup::rows(client, "TCURX", &["CURRKEY", "CURRDEC"], &[], cancel)?
            .into_iter()
            .map(entry)
            .collect::<Result<_>>()
            .map(Self)
    }

    /// For a filter on amounts whose currency is in this column.
    pub fn into_scale(self, currency: usize) -> Scale {
        Scale { currency, decimals: self.0 }
    }

    /// Multiplies by 10 to the power of two less the currency's decimals. `target` has three more decimals.
    pub fn scale(&self, amounts: &ArrayRef, currencies: &ArrayRef, target: &DataType) -> ArrayRef {
        let pairs = amounts.as_primitive::<Decimal128Type>().iter().zip(currencies.as_string::<i32>());
        let decimals =
            |currency: Option<&str>| currency.and_then(|key| self.0.get(key)).copied().unwrap_or(2);
        let scaled: Decimal128Array = pairs
            .map(|(amount, currency)| Some(amount? * 10i128.pow(MOST_DECIMALS - decimals(currency))))
            .collect();
        Arc::new(scaled.with_data_type(target.clone()))
    }
}

/// The type of a scaled amount, which is wide enough for every currency.
pub fn actual_type(field: &Field) -> DataType {
    DataType::Decimal128((field.length as u32 + MOST_DECIMALS) as u8, MOST_DECIMALS as i8)
}

/// The position of the column that holds an amount's currency, if the amount can be scaled.
pub fn currency_column(table: &Table, field: &Field) -> Result<usize> {
    let refusal = |why: String, way_out: &str| {
        let message = format!(
            "currency=\"actual\" cannot scale {} of {}: {why}. Leave that column out of the columns and the filter, or \
             read with currency=\"stored\"{way_out}.",
            field.name, table.name
        );
        Error::config(message).on_table(&table.name).on_column(&field.name)
    };
    // SAP has no general rule for such a field. Each application scales it in its own way.
    if field.decimals != 2 {
        return Err(refusal(format!("it has {} decimals, and SAP's rule is for two", field.decimals), ""));
    }
    let reference = field.reference.as_ref();
    let own = reference
        .filter(|reference| reference.table == table.name)
        .and_then(|reference| table.position(&reference.field).ok());
    own.filter(|&column| table.fields[column].sap_type == SapType::Char).ok_or_else(|| {
        let place = reference.map_or("no column".to_owned(), |to| format!("{}-{}", to.table, to.field));
        let why = format!("the dictionary finds its currency in {place}");
        refusal(why, " and scale by TCURX after joining the currency")
    })
}
