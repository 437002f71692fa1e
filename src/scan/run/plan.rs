//! What a run needs to know of its scan.

use std::sync::Arc;

use super::assemble::Assembler;
use crate::client::{Client, ReadShare};
use crate::plan::ScheduleConfig;
use crate::scan::fetch::FetchPlan;

/// Cheap to clone, since each run takes a copy.
#[derive(Clone)]
pub struct RunPlan {
    pub client: Arc<Client>,
    pub fetch: Arc<FetchPlan>,
    pub assembler: Arc<Assembler>,
    pub schedule: ScheduleConfig,
    pub by_offsets: bool,
    /// Why the read takes its route, unless the schedule compares the routes.
    pub route_reason: String,
    /// Whether each page comes with its [`super::Placement`]. Pages without rows are then delivered too.
    pub places_pages: bool,
    /// No call starts while this many pages wait for the consumer, even if `fetch_size` has room.
    pub most_waiting_pages: usize,
    pub ignores_server_group: bool,
    pub read_share: Option<Arc<ReadShare>>,
    /// The id under which the client remembers the run, once it has ended.
    pub read_id: Option<String>,
    /// The rows that the last run of the same read delivered.
    pub earlier_rows: Option<usize>,
}

impl RunPlan {
    /// Whether no filter leaves out a row.
    pub fn is_unfiltered(&self) -> bool {
        let FetchPlan { key, parts, .. } = &*self.fetch;
        let is_filtered = key.filtered || parts.is_empty() || self.assembler.drops_rows();
        !is_filtered && self.assembler.client_check.is_none()
    }

    /// The route on which a run starts, as in [`super::Stats::route`].
    pub fn planned_route(&self) -> &'static str {
        let groups = &self.fetch.layout.groups;
        match groups.iter().filter(|group| group.et_data).count() {
            0 => "data",
            count if count == groups.len() => "et_data",
            _ => "both",
        }
    }
}
