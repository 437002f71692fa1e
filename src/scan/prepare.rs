//! From a user's keywords to a read that is ready to run. Whatever can be refused is refused here.

use std::sync::Arc;

use arrow_schema::{Schema, SchemaRef};

use super::currency::{self, Currencies};
use super::options::{AsText, PagingChoice};
use super::{Client, Options, cross_client, diagnose, lookup};
use crate::config::Partitions;
use crate::decode::{Column, Form};
use crate::dictionary::{Field, Generation, ReadFunction, SapType, Table, TableClass};
use crate::error::{Error, Kind, Result};
use crate::filter::{Condition, Context, KeyColumns, Screen};
use crate::plan::{KeyRanges, Layout, Offsets, Paging, Piece, Settings, Sizing, Terrain};
use crate::transport::Stop;

/// A column that is decoded: one of the result's, or after those, a currency that only scales one.
#[derive(Debug, Clone)]
pub(super) struct Output {
    pub position: usize,
    pub column: Column,
    /// The output that holds this amount's currency, if it is to be scaled.
    pub currency: Option<usize>,
}

pub struct Scan {
    pub client: Arc<Client>,
    pub options: Options,
    pub table: Table,
    pub schema: SchemaRef,
    pub(super) function: ReadFunction,
    pub(super) outputs: Vec<Output>,
    pub(super) layout: Layout,
    pub(super) parts: Vec<Condition>,
    pub(super) terrain: Terrain,
    pub(super) by_offsets: bool,
    pub(super) settings: Settings,
    pub(super) decimal_mark: Option<char>,
    pub(super) currencies: Currencies,
}

impl Scan {
    pub fn prepare(client: &Arc<Client>, options: Options, stop: &Stop) -> Result<Self> {
        Self::plan(client, super::describe(client, &options.table, stop)?, options, stop)
    }

    /// For a table that has been described.
    pub fn plan(client: &Arc<Client>, mut table: Table, options: Options, stop: &Stop) -> Result<Self> {
        let (outputs, schema) = outputs(&table, &options)?;
        let function = client.function_for(&table, stop)?;
        refuse_certain_dump(&table, &function)?;
        cross_client::settle(client, &mut table, &function, stop)?;
        let system = client.system(stop)?;
        let context =
            Context { table: &table, screen: Screen::of(function.generation), client: &system.client };
        let parts =
            options.filter.as_ref().map_or(Ok(vec![Condition::default()]), |filter| filter.parts(context))?;

        let layout = Layout::new(
            &table,
            &function,
            &outputs.iter().map(|output| output.position).collect::<Vec<_>>(),
        )?;
        let columns =
            cut_columns(&table, &function, &layout, lookup::indexed_key_columns(client, &table, stop)?);
        let sorted = function.sorts && table.fields.first().is_some_and(|field| field.key);
        let by_offsets = chooses_offsets(options.paging, &table, &columns, sorted)?;
        let settings = settings(client, &options, &table, &function, &layout)?;
        let mut terrain = Terrain {
            columns,
            sorted,
            refuses_skips: function.sorts && !sorted,
            filtered: parts.iter().any(|part| !part.is_true()),
            leftmost: settings.partitions == 1 || options.max_rows.is_some(),
            uncut: Vec::new(),
        };
        let parts = if table.class == TableClass::View && !by_offsets {
            set_null_keys_apart(parts, &mut terrain)
        } else {
            parts
        };
        if options.pieces.iter().flatten().any(|piece| piece.part >= parts.len()) {
            return Err(Error::config(format!(
                "This share of {} was planned for another filter. Plan the read again.",
                table.name
            )));
        }

        let has_decfloat = outputs.iter().any(|output| output.column.field.sap_type == SapType::DecFloat);
        let decimal_mark = if has_decfloat && function.et_data {
            lookup::decimal_mark(client, &system.user, stop)?
        } else {
            None
        };
        let scales = outputs.iter().any(|output| output.currency.is_some());
        let currencies = if scales { Currencies::read(client, stop)? } else { Currencies::default() };
        let client = client.clone();
        Ok(Self {
            client,
            options,
            table,
            schema,
            function,
            outputs,
            layout,
            parts,
            terrain,
            by_offsets,
            settings,
            decimal_mark,
            currencies,
        })
    }

    /// What this scan covers.
    pub fn pieces(&self) -> Vec<Piece> {
        let whole = || (0..self.parts.len()).map(|part| Piece { part, ..Piece::default() }).collect();
        self.options.pieces.clone().unwrap_or_else(whole)
    }

    /// The WHERE clause for each [`Piece::part`].
    pub fn parts(&self) -> Vec<String> {
        self.parts.iter().map(Condition::to_string).collect()
    }

    /// The columns that the bounds of its pieces refer to.
    pub fn bounds(&self) -> Vec<String> {
        self.terrain.columns.fields.iter().map(|field| field.name.clone()).collect()
    }

    /// Narrows it to what a scan with the same parts and bounds has left.
    pub fn resume(&mut self, unread: Vec<Piece>, max_rows: Option<usize>) {
        (self.options.pieces, self.settings.max_rows) = (Some(unread), max_rows);
    }

    /// Whether it pages by key, so that it can be split and resumed.
    pub fn is_by_key(&self) -> bool {
        !self.by_offsets
    }

    pub(super) fn paging(&self) -> Box<dyn Paging> {
        if self.by_offsets {
            Box::new(Offsets::new(self.pieces(), self.terrain.columns.clone()))
        } else {
            Box::new(KeyRanges::new(self.pieces(), self.terrain.clone()))
        }
    }
}

fn outputs(table: &Table, options: &Options) -> Result<(Vec<Output>, SchemaRef)> {
    let positions =
        |names: &[String]| names.iter().map(|name| table.position(name)).collect::<Result<Vec<_>>>();
    let chosen =
        options.columns.as_deref().map_or_else(|| Ok((0..table.fields.len()).collect()), positions)?;
    if chosen.is_empty() {
        return Err(Error::config(
            "columns is empty. Name at least one column, or leave the keyword out for all.",
        ));
    }
    if let Some((_, &twice)) =
        chosen.iter().enumerate().find(|(index, position)| chosen[..*index].contains(position))
    {
        return Err(Error::config(format!(
            "columns names {} twice. Name each column once.",
            table.fields[twice].name
        )));
    }
    let as_text = match &options.as_text {
        AsText::None => Vec::new(),
        AsText::All => chosen.clone(),
        AsText::Columns(names) => positions(names)?,
    };
    let output = |position: usize, form| Output {
        position,
        column: Column { field: table.fields[position].clone(), form },
        currency: None,
    };
    let typed = if options.time_as_text { Form::TimeAsText } else { Form::Typed };
    let mut outputs: Vec<_> = chosen
        .iter()
        .map(|position| output(*position, if as_text.contains(position) { Form::Text } else { typed }))
        .collect();
    let mut fields = Vec::new();
    for index in 0..chosen.len() {
        let column = outputs[index].column.clone();
        let mut field = column.arrow_field();
        if options.actual_currency && column.field.datatype == "CURR" && column.form != Form::Text {
            let position = currency::currency_column(table, &column.field)?;
            if outputs.iter().all(|output| output.position != position) {
                outputs.push(output(position, Form::Typed));
            }
            outputs[index].currency = outputs.iter().position(|output| output.position == position);
            field = field.with_data_type(currency::actual_type(&column.field));
        }
        fields.push(field);
    }
    Ok((outputs, Arc::new(Schema::new(fields))))
}

/// Other functions of the same interface may not share the fault, so they get their one try.
fn refuse_certain_dump(table: &Table, function: &ReadFunction) -> Result<()> {
    match diagnose::classic_strings(table)
        .filter(|_| function.generation == Generation::Classic && function.name == "RFC_READ_TABLE")
    {
        Some((column, advice)) => {
            Err(Error::new(Kind::Server, format!("Cannot read table {}. {advice}", table.name))
                .on_table(&table.name)
                .on_column(&column))
        }
        None => Ok(()),
    }
}

fn cut_columns(table: &Table, function: &ReadFunction, layout: &Layout, indexed: usize) -> KeyColumns {
    // Early DATA drops a minus sign without a mark, which would put a bound in the wrong place.
    let misleads = |field: &Field| {
        field.sap_type == SapType::Packed && !function.et_data && !function.data_is_exact(field)
    };
    let key = layout.key.iter().take(indexed).map(|&column| table.fields[column].clone());
    let fields: Vec<_> = key.take_while(|field| KeyColumns::admits(field) && !misleads(field)).collect();
    KeyColumns { unique: layout.unique && fields.len() == layout.key.len(), fields }
}

/// Offsets are exact only in an order that has no ties. Without one, and without a key, rows come in one call.
fn chooses_offsets(choice: PagingChoice, table: &Table, columns: &KeyColumns, sorted: bool) -> Result<bool> {
    let name = &table.name;
    let keyless = columns.fields.is_empty() && !columns.unique;
    match choice {
        PagingChoice::Offsets if !sorted => Err(Error::config(format!(
            "Cannot page {name} by offsets: SAP cannot sort it here, so windows would repeat and lose rows. Use paging=\"auto\"."
        ))),
        PagingChoice::Keys if keyless => Err(Error::config(format!(
            "Cannot page {name} by key: it has no first key column that can stand in a WHERE clause. Use paging=\"auto\"."
        ))),
        PagingChoice::Offsets => Ok(true),
        _ => Ok(keyless && sorted && table.class != TableClass::View),
    }
}

/// A NULL lies in no key range, and a view's key may hold one. Such rows become a part of their own.
fn set_null_keys_apart(parts: Vec<Condition>, terrain: &mut Terrain) -> Vec<Condition> {
    if terrain.columns.fields.is_empty() {
        return parts;
    }
    let names = || terrain.columns.fields.iter().map(|field| field.name.as_str());
    let sides = [
        Condition::any(names().map(Condition::is_null)),
        Condition::all(names().map(Condition::is_not_null)),
    ];
    terrain.uncut = (0..parts.len()).map(|part| 2 * part).collect();
    parts.iter().flat_map(|part| sides.clone().map(|side| Condition::all([side, part.clone()]))).collect()
}

fn settings(
    client: &Client,
    options: &Options,
    table: &Table,
    function: &ReadFunction,
    layout: &Layout,
) -> Result<Settings> {
    let config = &client.config;
    let wanted = options.partitions.unwrap_or(config.partitions);
    let (auto, partitions) = (wanted == Partitions::Auto, client.most_calls(wanted));
    let fields = || layout.groups.iter().flat_map(|group| &group.fields).map(|&column| &table.fields[column]);
    // Two bytes a character cover the Arrow column and the compressed reply. XML is not compressed.
    let xml: usize = layout
        .groups
        .iter()
        .filter(|group| group.et_data)
        .flat_map(|group| &group.fields)
        .map(|&c| table.fields[c].internal_length)
        .sum();
    let row_bytes = fields().map(|field| 2 * field.length + 8).sum::<usize>() + xml + 32;
    let widest = layout
        .groups
        .iter()
        .map(|group| group.fields.iter().map(|&c| function.slot(&table.fields[c])).sum())
        .max()
        .unwrap_or(0);
    let reply_row =
        function.outputs.iter().map(|output| output.1).find(|&width| width >= widest).unwrap_or(widest);
    let fetch_size = options.fetch_size.unwrap_or(config.fetch_size);
    let sizing = Sizing::new(
        options.package_size.map(Into::into),
        fetch_size,
        partitions,
        row_bytes + client.pool()?.reply_row_bytes(reply_row, widest),
        table.row_bytes() + 2 * reply_row,
    );
    let unbounded = fields().any(|field| matches!(field.sap_type, SapType::String | SapType::RawString));
    let sizing = if unbounded { sizing.with_strings() } else { sizing };
    Ok(Settings {
        partitions,
        auto,
        groups: layout.groups.len(),
        max_rows: options.max_rows,
        retries: config.retries,
        sizing,
    })
}
