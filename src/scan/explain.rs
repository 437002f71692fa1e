//! A scan's plan in words, for the user and for their Basis team.

use super::Scan;
use super::options::PagingChoice;
use crate::dictionary::TableClass;
use crate::error::printable;

const LONGEST_CLAUSE: usize = 600;

fn size(bytes: usize) -> String {
    format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20))
}

impl Scan {
    pub fn explain(&self) -> String {
        let entries = [
            (
                "Table",
                format!(
                    "{}, {} of {} columns",
                    self.table.name,
                    self.schema.fields().len(),
                    self.table.fields.len()
                ),
            ),
            ("Function", self.function_text()),
            ("Paging", self.paging_text()),
            ("Column groups", self.groups_text()),
            ("Page size", self.page_text()),
            ("WHERE", self.where_text()),
            ("Load on SAP", self.load_text()),
            ("Under writes", self.writes_text()),
        ];
        let lines = entries.map(|(name, text)| {
            format!("{:15}{}", format!("{name}:"), text.replace('\n', &format!("\n{:15}", "")))
        });
        printable(&lines.join("\n"))
    }

    fn function_text(&self) -> String {
        let function = &self.function;
        let with = |has| if has { "with" } else { "without" };
        format!(
            "{} ({} generation, {} GET_SORTED, {} ET_DATA)",
            function.name,
            function.generation,
            with(function.sorts),
            with(function.et_data)
        )
    }

    fn paging_text(&self) -> String {
        let columns = &self.terrain.columns;
        let names = columns.fields.iter().map(|field| field.name.as_str()).collect::<Vec<_>>().join(", ");
        match () {
            () if self.options.paging == PagingChoice::Offsets => "by offsets, as asked".to_owned(),
            () if self.by_offsets => "by offsets, because the first key column cannot be read whole or cannot stand in a WHERE clause".to_owned(),
            () if names.is_empty() => "none: the rows come in one call, because there is neither a usable key nor an order without ties".to_owned(),
            () => {
                let mut text = format!("by key ranges on {names}");
                if matches!(self.table.class, TableClass::Cluster | TableClass::Pool) {
                    text += "\nonly these leading columns reach the database in a pool or cluster table";
                }
                if !self.terrain.sorted {
                    text += "\nSAP cannot sort, so ranges are divided until each fits one call, and rows come in no order";
                }
                text
            }
        }
    }

    fn groups_text(&self) -> String {
        let groups = self.layout.groups.iter().map(|group| {
            let names: Vec<_> =
                group.fields.iter().map(|&column| self.table.fields[column].name.as_str()).collect();
            let listed = if names.len() > 8 {
                format!("{} and {} more", names[..6].join(", "), names.len() - 6)
            } else {
                names.join(", ")
            };
            format!("\n{}: {listed}", if group.et_data { "ET_DATA" } else { "DATA" })
        });
        let count = self.layout.groups.len();
        format!(
            "{count}{}{}",
            if count > 1 { ", one call each, joined by key" } else { "" },
            groups.collect::<String>()
        )
    }

    fn page_text(&self) -> String {
        let sizing = &self.settings.sizing;
        if sizing.rows() < sizing.largest_page() {
            format!(
                "{} rows at first, and up to {} if the strings are short",
                sizing.rows(),
                sizing.largest_page()
            )
        } else {
            format!("{} rows", sizing.rows())
        }
    }

    fn where_text(&self) -> String {
        let Some(first) = self.parts.first() else {
            return "no row can match, so no call is made".to_owned();
        };
        let clause = if first.is_true() { "no filter".to_owned() } else { first.to_string() };
        let mut text: String = clause.chars().take(LONGEST_CLAUSE).collect();
        if text.len() < clause.len() {
            text += " ...";
        }
        if self.parts.len() > 1 {
            text += &format!("\nthis is the first of {} parts, which are read one by one", self.parts.len());
        }
        if let Some(pieces) = &self.options.pieces {
            let range = pieces
                .first()
                .and_then(|piece| self.terrain.columns.condition(&piece.range).ok())
                .unwrap_or_default();
            if !range.is_true() {
                text += &format!("\nthis share starts with the range {range}");
            }
        }
        text
    }

    fn load_text(&self) -> String {
        let settings = &self.settings;
        let calls = format!(
            "at most {} in flight, each in one dialog work process",
            match settings.partitions {
                1 => "1 call".to_owned(),
                calls => format!("{calls} calls"),
            }
        );
        let auto = if settings.auto {
            "\npartitions=\"auto\" stays below that ceiling where more calls buy no speed"
        } else {
            ""
        };
        let group = self.client.config.server_group.as_ref().map(|name| {
            format!("\nspread over server group {name}, within half of each server's dialog processes")
        });
        let memory = size(settings.sizing.sap_bytes(settings.sizing.largest_page()));
        let growth = if self.by_offsets {
            format!(
                "and {} bytes for each row skipped\neach call walks all earlier rows again, so the work grows with the square of the rows",
                self.table.row_bytes()
            )
        } else {
            "strings aside\nthe work grows in line with the rows".to_owned()
        };
        format!(
            "{calls}{auto}{}\na call holds about {memory} of SAP's memory, {growth}",
            group.unwrap_or_default()
        )
    }

    fn writes_text(&self) -> String {
        let mut text = "a read is not a snapshot".to_owned();
        text += if self.by_offsets {
            "\nan insert or a delete shifts the offsets, which can repeat or lose rows that never changed"
        } else {
            "\na row that exists throughout comes exactly once; one inserted or deleted meanwhile, at most once"
        };
        if self.by_offsets && !self.table.guarantee.is_unique() {
            text += "\nrows of a view with equal keys can change places between calls even without a write";
        }
        if self.layout.groups.len() > 1 {
            text += "\na row updated between its column groups can mix two versions";
        }
        if self.parts.len() > 1 {
            text += "\na row whose filtered columns change can move between the parts of the filter, and come twice or not at all";
        }
        text
    }
}
