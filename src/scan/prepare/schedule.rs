//! The limits of one read's schedule: the user's keywords, and the memory that a row takes here and in SAP.

use crate::client::Client;
use crate::config::Partitions;
use crate::error::Result;
use crate::plan::{ColumnGroup, Grouping, ScheduleConfig, Sizing};
use crate::scan::Options;
use crate::scan::fetch::FetchPlan;
use crate::scan::run::Assembler;
use crate::schema::SapType::{Char, LongChar, Numc, ShortString};
use crate::schema::{Field, SapType};

/// The XML around each line of ET_DATA.
const LINE_MARKUP: usize = "<item><LINE></LINE></item>".len();

pub fn schedule_config(
    client: &Client,
    options: &Options,
    fetch: &FetchPlan,
    assembler: &Assembler,
    compares_routes: bool,
) -> Result<ScheduleConfig> {
    let (config, FetchPlan { table, function, layout, .. }) = (&client.config, fetch);
    let auto = options.partitions.unwrap_or(config.partitions) == Partitions::Auto;
    let partitions = client.most_calls(options.partitions);
    let grouping = Grouping {
        groups: layout.groups.len() + usize::from(fetch.preselection.is_some()),
        preselects: fetch.preselection.is_some(),
        has_unwanted_rows: assembler.drops_rows(),
    };
    let fields = || layout.groups.iter().flat_map(|group| &group.fields).map(|&column| &table.fields[column]);
    let holds_lines = client.pool()?.holds_lines();
    let field_bytes = |group: &ColumnGroup, field: &Field| match (group.et_data, holds_lines) {
        // Two bytes a character cover the Arrow column and the compressed reply.
        (false, _) => 2 * field.length + 8,
        (true, true) => 2 * field.length + 8 + field.internal_length,
        // Only the Arrow column is in memory. A Chinese character takes three bytes there.
        (true, false) if matches!(field.sap_type, Char | Numc | LongChar | ShortString) => {
            3 * field.length + 4
        }
        (true, false) => 2 * field.length + 8,
    };
    let values = layout
        .groups
        .iter()
        .flat_map(|group| group.fields.iter().map(|&column| field_bytes(group, &table.fields[column])));
    // Reading a page again keeps its keys and a digest of each row.
    let key_bytes: usize = layout.key.iter().map(|&column| 2 * table.fields[column].length + 8).sum();
    let verifying = if layout.groups.len() > 1 { layout.groups.len() * (key_bytes + 16) } else { 0 };
    let row_bytes = values.sum::<usize>() + verifying + 32;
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
    let sizing = if unbounded { sizing.with_strings() } else { sizing.with_lines(line_bytes(fetch)) };
    Ok(ScheduleConfig {
        partitions,
        auto,
        compares_routes_after: compares_routes.then_some(options.short_read),
        grouping,
        max_rows: options.max_rows,
        retries: config.retries,
        retry_for: config.retry_for,
        seed: fastrand::u64(..) ^ u64::from(std::process::id()),
        sizing,
    })
}

/// What a row would take on top if the groups that go through DATA came through ET_DATA. A character counts as two
/// bytes, which it takes in SAP's SDK.
fn line_bytes(FetchPlan { table, function, layout, .. }: &FetchPlan) -> usize {
    let characters = |&column: &usize| {
        let field = &table.fields[column];
        let separators = if field.sap_type.is_integer() { field.length / 3 + 1 } else { 0 };
        function.slot(field) + separators + 1
    };
    let by_data = layout.groups.iter().filter(|group| !group.et_data);
    by_data.map(|group| 2 * (LINE_MARKUP + group.fields.iter().map(characters).sum::<usize>())).sum()
}
