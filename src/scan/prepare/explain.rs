//! A scan's plan in words, for the user and for their Basis team.

use super::Scan;
use crate::error::printable;
use crate::scan::outputs::{Conversion, LookedUp, Output};
use crate::scan::{RouteChoice, Stats};
use crate::schema::{TableClass, Uniqueness};

const LONGEST_CLAUSE: usize = 600;

fn size(bytes: usize) -> String {
    format!("{:.1} MiB", bytes as f64 / f64::from(1 << 20))
}

/// SAP's name for a value of [`Stats::route`].
fn route_name(route: &str) -> String {
    if route == "both" { "DATA and ET_DATA".to_owned() } else { route.to_uppercase() }
}

impl Scan {
    pub fn explain(&self, last_run: Option<&Stats>) -> String {
        let entries = [
            ("Table", self.table_text()),
            ("Key", self.key_text()),
            ("Function", self.function_text()),
            ("Encryption", self.plan.client.config.encryption().to_string()),
            ("Paging", self.paging_text()),
            ("Column groups", self.groups_text()),
            ("Route", self.route_text(last_run)),
            ("Page size", self.page_text()),
            ("WHERE", self.where_text()),
            ("Look-ups", self.lookups_text()),
            ("Load on SAP", self.load_text()),
            ("Under writes", self.writes_text()),
        ];
        let lines = entries.into_iter().filter(|(_, text)| !text.is_empty()).map(|(name, text)| {
            format!("{:15}{}", format!("{name}:"), text.replace('\n', &format!("\n{:15}", "")))
        });
        printable(&Vec::from_iter(lines).join("\n"))
    }

    fn table_text(&self) -> String {
        let (table, columns) = (&self.plan.fetch.table, self.schema().fields().len());
        let roles = match table.class {
            TableClass::Entity => {
                "\na CDS entity returns only the rows that the user's roles allow, without any error"
            }
            _ => "",
        };
        format!("{}, {columns} of {} columns{roles}", table.name, table.fields.len())
    }

    fn key_text(&self) -> String {
        let why = match self.plan.fetch.table.guarantee.uniqueness {
            Uniqueness::Enforced => return "unique and never NULL".to_owned(),
            Uniqueness::Unconfirmed => "DD02L, which would confirm it, may not be read or lacks the table",
            Uniqueness::Redirected => "S/4HANA redirects this table to a view",
            Uniqueness::Declared => "this is a view",
        };
        format!("may repeat or be NULL, because {why}")
    }

    fn function_text(&self) -> String {
        let function = &self.plan.fetch.function;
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
        let columns = &self.plan.fetch.key.columns;
        let names = columns.fields.iter().map(|field| field.name.as_str()).collect::<Vec<_>>().join(", ");
        match () {
            () if self.plan.by_offsets => "by offsets, as asked".to_owned(),
            () if names.is_empty() => "none: the rows come in one call, because there is no first key column that can stand in a WHERE clause".to_owned(),
            () => {
                let mut text = format!("by key ranges on {names}");
                if matches!(self.plan.fetch.table.class, TableClass::Cluster | TableClass::Pool) {
                    text += "\nonly these leading columns reach the database in a pool or cluster table";
                }
                if !self.plan.fetch.key.sorted {
                    text += "\nSAP cannot sort, so ranges are divided until each fits one call, and rows come in no order";
                }
                text
            }
        }
    }

    fn groups_text(&self) -> String {
        let groups = self.plan.fetch.layout.groups.iter().map(|group| {
            let names: Vec<_> = group
                .fields
                .iter()
                .map(|&column| self.plan.fetch.table.fields[column].name.as_str())
                .collect();
            let listed = if names.len() > 8 {
                format!("{} and {} more", names[..6].join(", "), names.len() - 6)
            } else {
                names.join(", ")
            };
            format!("\n{}: {listed}", if group.et_data { "ET_DATA" } else { "DATA" })
        });
        let count = self.plan.fetch.layout.groups.len();
        format!(
            "{count}{}{}",
            if count > 1 { ", each read twice and compared, and joined by key" } else { "" },
            groups.collect::<String>()
        )
    }

    fn route_text(&self, last_run: Option<&Stats>) -> String {
        let (route, reason) = match self.plan.schedule.compares_routes_after {
            Some(_) => ("data", None),
            None => (self.plan.planned_route(), Some(self.route.reason())),
        };
        let mut text = match (reason, self.route.choice, route) {
            (None, ..) => {
                "DATA at first\na long read also times ET_DATA, and moves there if that is clearly faster"
                    .to_owned()
            }
            (Some(reason), RouteChoice::Auto, _)
            | (Some(reason), RouteChoice::Data, "data")
            | (Some(reason), RouteChoice::EtData, "et_data") => {
                format!("{}, because {reason}", route_name(route))
            }
            (Some(reason), ..) => format!("{}, and not as asked, because {reason}", route_name(route)),
        };
        if let Some(run) = last_run.filter(|run| reason != Some(&run.route_reason)) {
            text += &format!("\nlast run: {}, because {}", route_name(run.route), run.route_reason);
        }
        text
    }

    fn page_text(&self) -> String {
        let sizing = &self.plan.schedule.sizing;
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
        // The first of two parts may be the one for NULL keys.
        let Some(first) = self.plan.fetch.parts.get(self.plan.fetch.key.null_key_parts.len().min(1)) else {
            return "no row can match, so no call is made".to_owned();
        };
        let clause = if first.is_true() { "no filter".to_owned() } else { first.to_string() };
        let mut text: String = clause.chars().take(LONGEST_CLAUSE).collect();
        if text.len() < clause.len() {
            text += " ...";
        }
        if self.plan.fetch.parts.len() > 1 {
            text +=
                &format!("\nthis is one of {} parts, which are read one by one", self.plan.fetch.parts.len());
        }
        if self.plan.fetch.local_filter.is_some() {
            text += "\na list is too long for one call, so this also selects other rows, which erpl discards";
        }
        if !self.plan.assembler.amount_tests.is_empty() {
            text += "\nthis selects the amounts that match in any currency, and erpl discards those that do not in theirs";
        }
        if self.plan.fetch.preselection.is_some() {
            text += "\na narrow call for each page finds the wanted rows, and then their columns are read";
        }
        let range =
            self.pieces.first().and_then(|piece| self.plan.fetch.key.columns.condition(&piece.range).ok());
        if let Some(range) = range.filter(|range| !range.is_true()) {
            text += &format!("\nthis share starts with the range {range}");
        }
        text
    }

    fn lookups_text(&self) -> String {
        let assembler = &self.plan.assembler;
        let line = |output: &Output| {
            let (what, LookedUp { lookup, column }) = match output.conversion {
                Conversion::LookedUpCurrency(place) => ("currency", place),
                Conversion::Text(place) => ("text", place),
                _ => return None,
            };
            let origin = assembler.lookups[lookup].source.origin(column);
            Some(format!("the {what} of {} from {origin}", output.column.field.name))
        };
        Vec::from_iter(assembler.outputs.iter().filter_map(line)).join("\n")
    }

    fn load_text(&self) -> String {
        let settings = &self.plan.schedule;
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
        let group = self.plan.client.config.server_group.as_ref().map(|name| {
            format!("\nspread over server group {name}, within half of each server's dialog processes")
        });
        let memory = size(settings.sizing.sap_bytes(settings.sizing.largest_page()));
        let growth = if self.plan.by_offsets {
            format!(
                "and {} bytes for each row skipped\neach call walks all earlier rows again, so the work grows with the square of the rows",
                self.plan.fetch.table.row_bytes()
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
        text += if self.plan.by_offsets {
            "\nan insert or a delete shifts the offsets, which can repeat or lose rows that never changed"
        } else {
            "\na row that exists throughout comes exactly once; one inserted or deleted meanwhile, at most once"
        };
        if self.plan.by_offsets && !self.plan.fetch.table.guarantee.is_unique() {
            text += "\nrows with equal keys can change places between calls even without a write";
        }
        text += match self.plan.fetch.layout.groups.len() {
            1 => "\neach row comes in one call, and so is one version of itself",
            _ => "\na row that is updated between its column groups is read again",
        };
        text
    }
}
