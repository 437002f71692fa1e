//! Which route a run is on, and why, in words.

use super::RunPlan;
use crate::plan::{Route, RouteFinding};

/// `stats["route"]` and `stats["route_reason"]`.
pub fn describe(
    plan: &RunPlan,
    finding: Option<RouteFinding>,
    has_cut_a_number: bool,
) -> (&'static str, String) {
    let groups = &plan.fetch.layout.groups;
    match finding {
        _ if has_cut_a_number && groups.len() == 1 => ("et_data", "DATA cut a number".to_owned()),
        None => (plan.planned_route(), plan.route_reason.clone()),
        Some(RouteFinding::NotCompared) => ("data", "the routes have not been compared".to_owned()),
        Some(RouteFinding::EtDataFailed) => ("data", "a call through ET_DATA failed".to_owned()),
        Some(RouteFinding::Timed { data, et_data, chosen }) => {
            let times = format!(
                "a row took {:.1} µs through DATA and {:.1} µs through ET_DATA",
                1e6 * data,
                1e6 * et_data
            );
            match chosen {
                Route::EtData => ("et_data", times),
                Route::Data if data <= et_data => ("data", times),
                Route::Data => ("data", format!("{times}, which is no clear gain")),
            }
        }
    }
}
