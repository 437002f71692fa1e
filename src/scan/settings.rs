//! The schedule's settings for one read: the user's keywords, and what a row takes here and in SAP.

use super::{Client, Options};
use crate::config::Partitions;
use crate::dictionary::{ReadFunction, SapType, Table};
use crate::error::Result;
use crate::plan::{Grouping, Layout, Settings, Sizing};

pub fn settings(
    client: &Client,
    options: &Options,
    table: &Table,
    function: &ReadFunction,
    layout: &Layout,
    grouping: Grouping,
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
    // Reading a page again keeps its keys and a digest of each row.
    let key_bytes: usize = layout.key.iter().map(|&column| 2 * table.fields[column].length + 8).sum();
    let verifying = if layout.groups.len() > 1 { layout.groups.len() * (key_bytes + 16) } else { 0 };
    let row_bytes = fields().map(|field| 2 * field.length + 8).sum::<usize>() + xml + verifying + 32;
    let widest = layout
        .groups
        .iter()
        .filter(|group| !group.et_data)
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
        grouping,
        max_rows: options.max_rows,
        retries: config.retries,
        retry_for: config.retry_for,
        seed: fastrand::u64(..) ^ u64::from(std::process::id()),
        sizing,
    })
}
