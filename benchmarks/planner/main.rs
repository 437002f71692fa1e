//! The planner in virtual time, against the simulator's cost profiles. Prints one JSON line for each measure.
//!
//! The figures are modelled, and the same on every machine. Arguments choose sections by name.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../../tests/planner/model/mod.rs"]
mod model;

use erpl::plan::{FailureKind, ScheduleConfig};
use erpl::simulator::Work;
use model::shapes::{ACDOCA, ALL, DENSE, REPOSRC};
use model::timed::{Order, Outcome, PAGE, Sap, comparing_routes, delivery, profile, settings};
use rayon::prelude::*;

const LARGE: usize = 100_000_000;
const REPOSRC_ROWS: usize = 2_870_000;
/// ERPL's published seconds for one column of REPOSRC, by partitions.
const PUBLISHED: [(usize, f64); 5] = [(1, 94.1), (2, 50.6), (4, 30.0), (8, 21.0), (12, 20.5)];

struct Measure {
    name: String,
    value: f64,
    target: f64,
    at_most: bool,
}

fn at_most(name: impl Into<String>, value: f64, target: f64) -> Measure {
    Measure { name: name.into(), value, target, at_most: true }
}

fn at_least(name: impl Into<String>, value: f64, target: f64) -> Measure {
    Measure { at_most: false, ..at_most(name, value, target) }
}

/// A time counts only for a read that brought each row once.
fn exact(sap: &Sap, outcome: Result<Outcome, String>) -> Outcome {
    let outcome = outcome.unwrap();
    assert!(outcome.is_the_first(sap.rows));
    outcome
}

fn by_keys(sap: Sap, settings: ScheduleConfig) -> Outcome {
    exact(&sap, sap.by_keys(settings))
}

/// The ideal is the cost of the fewest pages, shared evenly by eight work processes.
fn over_ideal(sap: Sap) -> f64 {
    let page = |rows| {
        sap.profile.seconds(Work { rejected: rows * sap.rejected, matched: rows, ..delivery(rows, false).0 })
    };
    let ideal = (0..sap.rows).step_by(PAGE).map(|start| page(PAGE.min(sap.rows - start))).sum::<f64>() / 8.0;
    by_keys(sap, settings(8, PAGE)).seconds / ideal
}

fn ideal() -> Vec<Measure> {
    let mut reads = Vec::new();
    for (name, target) in [("trial", 1.05), ("wan", 1.12), ("column", 1.35)] {
        let sap = |shape| Sap { profile: profile(name), ..Sap::new(shape, LARGE) };
        reads.extend(ALL.map(|shape| (format!("{} keys on {name}", shape.name), sap(shape), target)));
        reads.push((format!("1% filter on {name}"), Sap { rejected: 99, ..sap(ACDOCA) }, 1.1));
    }
    for (name, order) in [("in key order", Order::Unpromised), ("shuffled", Order::Shuffled)] {
        // Without an order there are no hops, and so every shape of key takes the same calls.
        reads.push((format!("no sorting, rows {name}"), Sap { order, ..Sap::new(REPOSRC, LARGE) }, 1.3));
    }
    let measure = |(name, sap, target)| at_most(format!("Time over ideal, {name}"), over_ideal(sap), target);
    reads.into_par_iter().map(measure).collect()
}

fn filter() -> Vec<Measure> {
    let scans = |shape| {
        let sap = Sap { rejected: LARGE / 20_000, ..Sap::new(shape, 20_000) };
        by_keys(sap, settings(8, PAGE)).rejected as f64 / LARGE as f64
    };
    vec![at_most("Table scans for a filter that matches less than a page", worst(ALL.map(scans)), 1.2)]
}

fn auto() -> Vec<Measure> {
    const RUNS: u64 = 30;
    let measure = |(name, work_processes): (&str, usize)| {
        let sap = Sap { profile: profile(name), work_processes, noise: 0.25, ..Sap::new(DENSE, 3050 * PAGE) };
        let rate = |seed, settings| 1.0 / by_keys(Sap { seed, ..sap }, settings).seconds;
        let fixed = [2, 3, 4, 6, 8, 12, 16, 24, 32].map(|partitions| rate(0, settings(partitions, PAGE)));
        let auto: f64 =
            (0..RUNS).map(|seed| rate(seed, ScheduleConfig { auto: true, ..settings(32, PAGE) })).sum();
        let name =
            format!("Automatic partitions over the best fixed, {work_processes} work processes on {name}");
        at_least(name, auto / RUNS as f64 / worst(fixed), 0.85)
    };
    [("published", 2), ("trial", 4), ("trial", 8), ("published", 16)].into_par_iter().map(measure).collect()
}

/// Each figure is the worst of several reads with 25% noise, or with automatic partitions their mean.
fn routes() -> Vec<Measure> {
    const RUNS: u64 = 10;
    let measure = |(name, partitions): (&str, Option<usize>)| {
        let sap = |seed| Sap { profile: profile(name), noise: 0.25, seed, ..Sap::new(REPOSRC, LARGE) };
        let fixed = ScheduleConfig { auto: partitions.is_none(), ..settings(partitions.unwrap_or(32), PAGE) };
        let seconds = |et_data, settings: &ScheduleConfig| -> Vec<f64> {
            let read = |seed| by_keys(Sap { et_data, ..sap(seed) }, settings.clone()).seconds;
            (0..RUNS).into_par_iter().map(read).collect()
        };
        let mean = |seconds: Vec<f64>| seconds.iter().sum::<f64>() / RUNS as f64;
        let better = mean(seconds(false, &fixed)).min(mean(seconds(true, &fixed)));
        let searching = seconds(false, &comparing_routes(fixed));
        let (seconds, partitions) = match partitions {
            Some(1) => (worst(searching), "1 partition".to_owned()),
            Some(partitions) => (worst(searching), format!("{partitions} partitions")),
            None => (mean(searching), "automatic partitions".to_owned()),
        };
        at_most(format!("Time over the better fixed route, {partitions} on {name}"), seconds / better, 1.05)
    };
    let reads = ["lan", "thin"].map(|name| [Some(1), Some(8), None].map(|partitions| (name, partitions)));
    reads.concat().into_iter().map(measure).collect()
}

fn reposrc() -> Vec<Measure> {
    let sap = Sap { profile: profile("published"), ..Sap::new(REPOSRC, REPOSRC_ROWS) };
    let by_offsets = |partitions| exact(&sap, sap.by_offsets(settings(partitions, PAGE))).seconds;
    let keys = by_keys(sap, settings(8, PAGE));
    let over_published = PUBLISHED.map(|(partitions, seconds)| by_offsets(partitions) / seconds);
    let largest = |parts: usize| {
        let sizes = sap.split(parts, settings(8, PAGE)).unwrap().parts;
        assert_eq!(sizes.iter().sum::<usize>(), sap.rows);
        let over_mean = worst(sizes.iter().map(|&rows| (rows * parts) as f64 / sap.rows as f64));
        at_most(format!("Largest of {parts} parts over the mean, in virtual time"), over_mean, 1.35)
    };
    vec![
        at_most(
            "Rows skipped for each delivered, in virtual time",
            keys.skipped as f64 / sap.rows as f64,
            1.05,
        ),
        at_most("Virtual seconds for REPOSRC by key on published", keys.seconds, 7.7),
        at_least("Keys over offsets on published, in virtual time", by_offsets(8) / keys.seconds, 2.2),
        at_most("Time by offsets over the published time, at its worst", worst(over_published), 1.1),
        largest(8),
        largest(64),
    ]
}

fn calls() -> Vec<Measure> {
    let calls = |partitions, page| {
        worst(ALL.map(|shape| by_keys(Sap::new(shape, 100_000), settings(partitions, page)).calls as f64))
    };
    let most = worst((1..=12).flat_map(|partitions| [8192, 16_384].map(|page| calls(partitions, page))));
    let sap = Sap::new(REPOSRC, 10_000_000);
    let strained = Sap { fault: |call| (call.calls > 4).then_some(FailureKind::DatabaseError), ..sap };
    let slower = by_keys(strained, settings(8, PAGE)).seconds / by_keys(sap, settings(4, PAGE)).seconds;
    vec![
        at_most("Calls for 100,000 rows, at 1 to 12 partitions", most, 100.0),
        at_most("Time at 8 partitions where SAP declines a fifth call, over the time at 4", slower, 1.05),
    ]
}

fn worst(values: impl IntoIterator<Item = f64>) -> f64 {
    values.into_iter().fold(0.0, f64::max)
}

fn main() {
    let chosen: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let sections = [
        ("ideal", ideal as fn() -> _),
        ("filter", filter),
        ("auto", auto),
        ("routes", routes),
        ("reposrc", reposrc),
        ("calls", calls),
    ];
    for (_, section) in
        sections.iter().filter(|(name, _)| chosen.is_empty() || chosen.iter().any(|c| c == name))
    {
        for Measure { name, value, target, at_most } in section() {
            let value = (value * 1e4).round() / 1e4;
            println!(
                "{}",
                serde_json::json!({"measure": name, "value": value, "target": target, "at_most": at_most})
            );
        }
    }
}
