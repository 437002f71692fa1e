//! `currency="actual"`. SAP stores every amount as if its currency had two decimals: 1,000 yen is stored as 10.00.
//! Table TCURX lists the currencies that have another number.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::{ArrayRef, Decimal128Array, StringArray};
use arrow_schema::DataType;

use crate::client::{Client, lookup};
use crate::error::{Error, Kind, Result};
use crate::filter::{MOST_DECIMALS, Scale};
use crate::runtime::CancelToken;
use crate::schema::Field;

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

    /// For a filter on amounts whose currency is in this column, or else in another table.
    pub fn into_scale(self, currency: Option<usize>) -> Scale {
        Scale { currency, decimals: self.0 }
    }

    /// Multiplies by 10 to the power of two less the currency's decimals. Without a currency, any amount but zero
    /// becomes null.
    pub fn scale(&self, field: &Field, amounts: &Decimal128Array, currencies: &StringArray) -> ArrayRef {
        let scale = |(amount, currency): (Option<i128>, Option<&str>)| match amount? {
            0 => Some(0),
            amount => Some(amount * 10i128.pow(MOST_DECIMALS - self.0.get(currency?).copied().unwrap_or(2))),
        };
        let scaled: Decimal128Array = amounts.iter().zip(currencies).map(scale).collect();
        Arc::new(scaled.with_data_type(actual_type(field)))
    }
}

/// The type of a scaled amount, which is wide enough for every currency.
pub fn actual_type(field: &Field) -> DataType {
    DataType::Decimal128((field.length as u32 + MOST_DECIMALS) as u8, MOST_DECIMALS as i8)
}
