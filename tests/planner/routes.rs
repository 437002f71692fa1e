//! `route="auto"`.

use erpl::plan::{FailureKind, Route, RouteFinding, ScheduleConfig, Sizing};

use crate::model::shapes::DENSE;
use crate::model::timed::{Arrival, Outcome, PAGE, Sap, XML_BYTES, comparing_routes, profile, settings};

fn sap(name: &str, pages: usize) -> Sap {
    Sap { profile: profile(name), ..Sap::new(DENSE, pages * PAGE) }
}

/// As `lan`, with a link of this many megabits a second.
fn with_link(megabits: f64, pages: usize) -> Sap {
    let mut sap = sap("lan", pages);
    sap.profile.bandwidth = megabits * 1e6 / 8.0;
    sap
}

fn read(sap: Sap, settings: ScheduleConfig) -> Outcome {
    let read = sap.by_keys(settings).unwrap();
    assert!(read.is_the_first(sap.rows));
    read
}

fn search(sap: Sap, partitions: usize) -> Outcome {
    read(sap, comparing_routes(settings(partitions, PAGE)))
}

fn automatic() -> ScheduleConfig {
    ScheduleConfig { auto: true, ..settings(32, PAGE) }
}

#[test]
fn the_faster_route_is_kept_through_noise() {
    for (name, faster) in [("lan", Route::EtData), ("thin", Route::Data)] {
        for (seed, partitions) in (0..).zip([1, 2, 4, 8, 8, 16]) {
            let read = search(Sap { noise: 0.25, seed, ..sap(name, 500) }, partitions);
            assert!(matches!(read.route_finding, Some(RouteFinding::Timed { .. })), "{name}: {read:?}");
            assert_eq!(read.route(), faster, "{name}: {read:?}");
        }
    }
}

#[test]
fn a_tie_stays_on_data() {
    for name in ["published", "trial", "wan", "column"] {
        for (seed, (noise, partitions)) in (0..).zip([(0.0, 1), (0.0, 8), (0.25, 1), (0.25, 8)]) {
            let read = search(Sap { noise, seed, ..sap(name, 400) }, partitions);
            assert_eq!(read.route(), Route::Data, "{name}: {read:?}");
            assert!((1..200).contains(&read.et_data_calls), "{name}: {read:?}");
        }
    }
}

#[test]
fn a_gain_that_noise_has_hidden_is_soon_looked_for_again() {
    let cost = |call: &Arrival<'_>| match call.package.tries_et_data && call.seconds < 50.0 {
        true => [0.85, 1.45][call.package.ticket.count_ones() as usize % 2],
        false => 1.0,
    };
    let sap = |pages| Sap { cost, ..sap("lan", pages) };
    assert_eq!([150, 400].map(|pages| search(sap(pages), 1).route()), [Route::Data, Route::EtData]);
}

#[test]
fn a_short_read_tries_nothing() {
    assert_eq!(search(sap("lan", 30), 1).et_data_calls, 0);
    assert_eq!(search(sap("lan", 100), 8).et_data_calls, 0);
}

#[test]
fn a_thin_link_gets_single_pages_through_et_data() {
    assert!((1..=3).contains(&search(sap("thin", 600), 8).et_data_calls));
}

/// The link carries one call through ET_DATA with ease, and eight only through DATA.
#[test]
fn the_routes_are_compared_with_all_calls_on_the_same_one() {
    assert_eq!(search(with_link(200.0, 400), 1).route(), Route::EtData);
    let read = search(with_link(200.0, 400), 8);
    assert!(read.route() == Route::Data && read.et_data_calls > 8, "{read:?}");
}

#[test]
fn no_read_gets_much_slower_wherever_it_ends() {
    for megabits in [10.0, 80.0, 120.0, 160.0, 240.0] {
        for pages in [50, 100, 130, 160, 200] {
            let sap = with_link(megabits, pages);
            let slower = search(sap, 8).seconds / read(sap, settings(8, PAGE)).seconds;
            assert!(slower < 1.2, "{pages} pages at {megabits} Mbit/s take {slower} times as long");
        }
    }
}

#[test]
fn a_read_that_gets_faster_by_itself_stays_on_data() {
    let warming = Sap { cost: |call| 0.99f64.powi(call.number as i32), ..sap("trial", 200) };
    let read = search(warming, 1);
    assert!(read.route() == Route::Data && read.et_data_calls >= 8, "{read:?}");
}

#[test]
fn the_choice_follows_a_system_that_changes() {
    let worsens =
        |call: &Arrival<'_>| if call.package.tries_et_data && call.seconds > 30.0 { 2.0 } else { 1.0 };
    let read = search(Sap { cost: worsens, ..sap("lan", 900) }, 8);
    assert!(read.route() == Route::Data && read.et_data_calls > 400, "{read:?}");
    let improves =
        |call: &Arrival<'_>| if call.package.tries_et_data && call.seconds < 15.0 { 3.0 } else { 1.0 };
    assert_eq!(search(Sap { cost: improves, ..sap("lan", 700) }, 8).route(), Route::EtData);
}

#[test]
fn times_under_different_loads_are_not_compared() {
    // From ET_DATA's trial on SAP takes two calls at a time, and each is quicker for that.
    let fault = |call: &Arrival<'_>| {
        let is_declined = call.calls > 2 && (6.9..9.0).contains(&call.seconds) && !call.package.tries_et_data;
        is_declined.then_some(FailureKind::DatabaseError)
    };
    let read = search(Sap { fault, work_processes: 2, ..sap("trial", 200) }, 8);
    assert_eq!((read.limit, read.route_finding), (2, Some(RouteFinding::NotCompared)), "{read:?}");
    assert!(read.et_data_calls > 8);
}

#[test]
fn a_trial_that_fails_is_the_only_one_and_needs_no_retries() {
    use FailureKind::*;
    let faults: [fn(&Arrival<'_>) -> _; 5] = [
        |call| call.package.tries_et_data.then_some(Lost),
        |call| call.package.tries_et_data.then_some(TimedOut),
        |call| call.package.tries_et_data.then_some(OutOfMemory),
        |call| call.package.tries_et_data.then_some(DatabaseError),
        |call| call.package.tries_et_data.then_some(TooLarge),
    ];
    for fault in faults {
        let settings = ScheduleConfig { retries: 0, ..comparing_routes(settings(4, PAGE)) };
        let read = read(Sap { fault, ..sap("lan", 900) }, settings);
        assert_eq!((read.et_data_calls, read.route_finding), (1, Some(RouteFinding::EtDataFailed)));
        assert_eq!((read.page_rows, read.limit), (PAGE, 4));
    }
}

#[test]
fn a_trial_outlasts_a_connection_that_is_refused() {
    let fault = |call: &Arrival<'_>| {
        (call.package.tries_et_data && call.seconds < 7.5).then_some(FailureKind::Unreachable)
    };
    let read = search(Sap { fault, ..sap("lan", 1100) }, 8);
    assert!(read.faults > 0 && read.route() == Route::EtData, "{read:?}");
}

#[test]
fn a_read_returns_to_et_data_after_losing_its_connections_there() {
    let fault = |call: &Arrival<'_>| {
        (call.package.tries_et_data && (15.0..16.0).contains(&call.seconds)).then_some(FailureKind::Lost)
    };
    let read = search(Sap { fault, ..sap("lan", 900) }, 8);
    assert!(read.faults > 0 && read.route() == Route::EtData, "{read:?}");
}

#[test]
fn a_lack_of_memory_after_et_data_has_won_is_not_repeated_through_data() {
    let fault = |call: &Arrival<'_>| {
        (call.seconds > 15.0 && call.package.query.window.count() == PAGE).then_some(FailureKind::OutOfMemory)
    };
    let read = search(Sap { fault, ..sap("lan", 900) }, 8);
    assert!((1..=8).contains(&read.faults) && read.page_rows < PAGE, "{read:?}");
}

#[test]
fn pages_shrink_to_fit_fetch_size_only_while_they_come_through_et_data() {
    let fetch_size = 4 * PAGE * 50;
    let sizing = Sizing::new(Some(PAGE), fetch_size, 4, 50, 1).with_lines(XML_BYTES);
    for (name, page_rows) in [("lan", PAGE / 2), ("thin", PAGE)] {
        let settings = ScheduleConfig { sizing: sizing.clone(), ..comparing_routes(settings(4, PAGE)) };
        let read = read(sap(name, 300), settings);
        assert!(read.et_data_calls > 0 && read.peak_reserved <= fetch_size, "{name}: {read:?}");
        assert_eq!(read.page_rows, page_rows, "{name}");
    }
}

#[test]
fn automatic_partitions_find_the_same_knee_beside_the_search_for_a_route() {
    for (name, route) in [("lan", Route::EtData), ("trial", Route::Data)] {
        for work_processes in [2, 8] {
            let read = read(Sap { work_processes, ..sap(name, 900) }, comparing_routes(automatic()));
            assert_eq!((read.knee, read.route()), (Some(work_processes), route), "{name}");
            assert!(read.et_data_calls > 0);
        }
    }
}

/// ET_DATA is the faster route at two calls, and fills this link long before DATA reaches its knee.
#[test]
fn a_route_with_a_lower_knee_does_not_hold_the_read_back() {
    let sap = Sap { work_processes: 16, ..with_link(200.0, 1200) };
    assert_eq!(search(sap, 2).route(), Route::EtData);
    let read = read(sap, comparing_routes(automatic()));
    assert!(read.knee >= Some(16) && read.route() == Route::Data, "{read:?}");
}
