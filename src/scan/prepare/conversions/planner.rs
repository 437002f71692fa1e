//! Gives each output its conversion, and plans the look-ups that those need.

use std::cell::OnceCell;
use std::sync::Arc;

use super::currency::{self, CurrencyPlace};
use super::exits;
use super::other_table::{Link, OtherTable, Tables};
use super::texts::{self, TextPlace};
use crate::client::Client;
use crate::decode::Form;
use crate::error::Result;
use crate::filter::Scale;
use crate::runtime::CancelToken;
use crate::scan::Options;
use crate::scan::currency::Currencies;
use crate::scan::outputs::{Conversion, LookedUp, Output};
use crate::scan::run::{KeyedRows, Lookup};
use crate::scan::selection::Selected;
use crate::schema::{Exit, Field, ReadFunction, Table};

/// The caches of a read's look-ups take at most this part of `fetch_size` together.
const CACHE_SHARE: usize = 8;

/// It asks SAP only for what a column or the filter needs, and for each thing once.
pub struct Conversions<'a> {
    tables: Tables<'a>,
    table: &'a Table,
    options: &'a Options,
    currencies: OnceCell<Result<Currencies>>,
    materials_lose_their_zeros: OnceCell<Result<bool>>,
}

/// A look-up that is being planned. One in another table serves all amounts whose currencies are there.
struct Draft {
    source: Source,
    /// The outputs whose currencies it finds.
    amounts: Vec<usize>,
}

enum Source {
    Table {
        link: Link,
        values: Vec<String>,
        language: Option<String>,
    },
    /// With the output that holds the codes.
    Domain(texts::FixedValues, usize),
}

impl<'a> Conversions<'a> {
    pub fn new(
        client: &'a Arc<Client>,
        table: &'a Table,
        function: &'a ReadFunction,
        options: &'a Options,
        cancel: &'a CancelToken,
    ) -> Self {
        let tables = Tables { client, function, cancel, described: Default::default() };
        Self {
            tables,
            table,
            options,
            currencies: OnceCell::new(),
            materials_lose_their_zeros: OnceCell::new(),
        }
    }

    /// The conversion exit that the read applies to a column, or would if it were selected.
    pub fn exit(&self, field: &Field) -> Result<Option<Exit>> {
        let is_wanted = self.options.presentation.conversion_exits && !self.options.is_as_text(field);
        let exit = Exit::of(field).filter(|_| is_wanted);
        let ask = || exits::materials_lose_their_zeros(self.tables.client, self.tables.cancel);
        let is_customized = exit.is_some()
            && field.conversion_exit == "MATN1"
            && !self.materials_lose_their_zeros.get_or_init(ask).clone()?;
        Ok(exit.filter(|_| !is_customized))
    }

    /// How the read scales a column, or would if it were selected.
    pub fn scale(&self, field: &Field) -> Result<Option<Scale>> {
        if !self.options.scales(field) {
            return Ok(None);
        }
        let own = match currency::place(&self.tables, self.table, field)? {
            CurrencyPlace::Own(position) => Some(position),
            CurrencyPlace::Other(..) => None,
        };
        Ok(Some(self.read_currencies()?.into_scale(own)))
    }

    fn read_currencies(&self) -> Result<Currencies> {
        self.currencies.get_or_init(|| Currencies::read(self.tables.client, self.tables.cancel)).clone()
    }

    /// `outputs` start with those of `selected`, and any further ones are amounts. This adds the outputs that the
    /// conversions need.
    pub fn plan(
        &self,
        selected: &[Selected],
        outputs: &mut Vec<Output>,
    ) -> Result<(Vec<Lookup>, Currencies)> {
        let (mut drafts, mut currencies) = (Vec::new(), Currencies::default());
        for index in 0..outputs.len() {
            let position = outputs[index].position;
            let field = &self.table.fields[position];
            outputs[index].conversion = if selected.get(index).is_some_and(|column| column.is_text) {
                let source = match texts::place(&self.tables, self.table, position)? {
                    TextPlace::Table { link, text, language } => {
                        Source::Table { link, values: vec![text], language }
                    }
                    TextPlace::Domain(values) => Source::Domain(values, index),
                };
                drafts.push(Draft { source, amounts: Vec::new() });
                Conversion::Text(LookedUp { lookup: drafts.len() - 1, column: 0 })
            } else if self.options.scales(field) {
                let place = currency::place(&self.tables, self.table, field)?;
                currencies = self.read_currencies()?;
                match place {
                    CurrencyPlace::Own(position) => {
                        Conversion::OwnCurrency(self.key_output(outputs, selected, position))
                    }
                    CurrencyPlace::Other(link, column) => {
                        Conversion::LookedUpCurrency(add_currency(&mut drafts, link, column, index))
                    }
                }
            } else {
                self.exit(field)?.map_or(Conversion::None, Conversion::Exit)
            };
        }
        let fetch_size = self.options.fetch_size.unwrap_or(self.tables.client.config.fetch_size);
        let cache_bytes = fetch_size / CACHE_SHARE / drafts.len().max(1);
        let lookup = |Draft { source, amounts }| {
            let (source, inputs, columns): (Box<dyn KeyedRows>, _, _) = match source {
                Source::Domain(values, codes) => (Box::new(values), vec![codes], 1),
                Source::Table { link, values, language } => {
                    let inputs =
                        link.key.iter().map(|&(ours, _)| self.key_output(outputs, selected, ours)).collect();
                    let columns = values.len();
                    let other =
                        OtherTable::new(&self.tables, link, values, language.as_deref(), self.options)?;
                    (Box::new(other), inputs, columns)
                }
            };
            Ok(Lookup::new(source, inputs, columns, amounts, cache_bytes))
        };
        Ok((drafts.into_iter().map(lookup).collect::<Result<_>>()?, currencies))
    }

    /// An output outside the result that holds this column in `Form::Key`, and is never converted.
    fn key_output(&self, outputs: &mut Vec<Output>, selected: &[Selected], position: usize) -> usize {
        let is_it = |at: &usize| outputs[*at].position == position && outputs[*at].column.form == Form::Key;
        (selected.len()..outputs.len()).find(is_it).unwrap_or_else(|| {
            outputs.push(Output::new(self.table, position, Form::Key));
            outputs.len() - 1
        })
    }
}

/// Notes that the output `amount` has its currency in this column of another table.
fn add_currency(drafts: &mut Vec<Draft>, link: Link, name: String, amount: usize) -> LookedUp {
    for (lookup, Draft { source, amounts }) in drafts.iter_mut().enumerate() {
        if let Source::Table { link: known, values, .. } = source
            && known.other.name == link.other.name
            && !amounts.is_empty()
        {
            amounts.push(amount);
            let column = values.iter().position(|known| *known == name).unwrap_or(values.len());
            values.extend((column == values.len()).then_some(name));
            return LookedUp { lookup, column };
        }
    }
    let source = Source::Table { link, values: vec![name], language: None };
    drafts.push(Draft { source, amounts: vec![amount] });
    LookedUp { lookup: drafts.len() - 1, column: 0 }
}
