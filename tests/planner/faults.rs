//! What a long read does after each kind of fault, and that it gets its speed back.

use erpl::plan::{FailureKind, ScheduleConfig};

use crate::model::shapes::DENSE;
use crate::model::timed::{Arrival, Outcome, Sap, settings};

const ROWS: usize = 1_000_000;
const PAGE: usize = 1024;

fn read(fault: fn(&Arrival<'_>) -> Option<FailureKind>, settings: ScheduleConfig) -> Result<Outcome, String> {
    let read = Sap { fault, ..Sap::new(DENSE, ROWS) }.by_keys(settings)?;
    assert!(read.is_the_first(ROWS), "{read:?}");
    Ok(read)
}

fn declines_a_fifth_call(call: &Arrival<'_>) -> Option<FailureKind> {
    (call.calls > 4).then_some(FailureKind::DatabaseError)
}

#[test]
fn a_server_that_declines_a_fifth_call_gets_four() {
    let read = read(declines_a_fifth_call, settings(8, PAGE)).unwrap();
    assert!(read.limit == 4 && (1..=8).contains(&read.faults), "{read:?}");
}

#[test]
fn with_no_retries_the_first_fault_ends_the_read() {
    let error = read(declines_a_fifth_call, ScheduleConfig { retries: 0, ..settings(8, PAGE) }).unwrap_err();
    assert_eq!(error, "GiveUp on DatabaseError after 0 retries");
}

#[test]
fn a_declined_first_call_blames_the_clause() {
    let error = read(|_| Some(FailureKind::DatabaseError), settings(8, PAGE)).unwrap_err();
    assert_eq!(error, "InvalidClause on DatabaseError after 0 retries");
}

#[test]
fn key_bounds_that_sap_always_declines_are_not_taken_for_overload() {
    let fault = |call: &Arrival<'_>| (call.number > 0).then_some(FailureKind::DatabaseError);
    assert!(read(fault, settings(8, PAGE)).unwrap_err().starts_with("InvalidClause"));
}

#[test]
fn a_lone_declined_call_does_not_make_the_rest_of_the_read_serial() {
    let sap = Sap {
        fault: |call| (call.number == 2).then_some(FailureKind::DatabaseError),
        ..Sap::new(DENSE, ROWS)
    };
    // With a filter, the first calls follow one another.
    let read = Sap { rejected: 1, ..sap }.by_keys(settings(8, PAGE)).unwrap();
    assert_eq!((read.faults, read.limit), (1, 8));
}

#[test]
fn a_call_that_is_always_lost_is_tried_again_four_times() {
    let error = read(|_| Some(FailureKind::Lost), settings(8, PAGE)).unwrap_err();
    assert_eq!(error, "GiveUp on Lost after 4 retries");
}

#[test]
fn a_limit_on_connections_is_tested_ever_more_rarely() {
    let read = read(|call| (call.calls > 3).then_some(FailureKind::Unreachable), settings(8, PAGE)).unwrap();
    assert!(read.limit == 3 && read.faults <= 12, "{read:?}");
}

#[test]
fn pages_stay_below_the_size_that_ran_out_of_memory() {
    let fault =
        |call: &Arrival<'_>| (call.package.query.window.count() > 600).then_some(FailureKind::OutOfMemory);
    let read = read(fault, settings(1, PAGE)).unwrap();
    assert_eq!((read.faults, read.page_rows), (1, 256));
}

#[test]
fn stray_time_outs_wear_down_neither_pages_nor_partitions() {
    let fault = |call: &Arrival<'_>| {
        (call.number % 150 == 100 && call.number < 1400).then_some(FailureKind::TimedOut)
    };
    let read = Sap { fault, work_processes: 64, ..Sap::new(DENSE, 60_000_000) }
        .by_keys(settings(4, 32_768))
        .unwrap();
    assert!(read.is_the_first(60_000_000));
    assert_eq!((read.faults, read.page_rows, read.limit), (9, 32_768, 4));
}

#[test]
fn equal_keys_that_sap_has_no_memory_for_end_the_read() {
    let mut shape = DENSE;
    shape.key = |place| vec![format!("{:010}", place.row / 5000)];
    let fault =
        |call: &Arrival<'_>| (call.package.query.window.count() > 3000).then_some(FailureKind::OutOfMemory);
    let error = Sap { unique: false, fault, ..Sap::new(shape, ROWS) }.by_keys(settings(1, PAGE)).unwrap_err();
    assert_eq!(error, "GiveUp on OutOfMemory after 4 retries");
}

#[test]
fn a_read_outlasts_an_outage_with_few_tries_and_gets_its_speed_back() {
    let fault = |call: &Arrival<'_>| (1.0..500.0).contains(&call.seconds).then_some(FailureKind::Unreachable);
    let read = read(fault, settings(8, PAGE)).unwrap();
    assert!(read.faults < 80 && read.limit == 8 && read.seconds < 560.0, "{read:?}");
}

#[test]
fn an_outage_longer_than_retry_for_ends_the_read() {
    let fault = |call: &Arrival<'_>| (1.0..700.0).contains(&call.seconds).then_some(FailureKind::Unreachable);
    assert!(read(fault, settings(8, PAGE)).unwrap_err().starts_with("GiveUp on Unreachable"));
}

#[test]
fn each_outage_gets_the_whole_of_retry_for() {
    let fault = |call: &Arrival<'_>| {
        let is_down = (1.0..400.0).contains(&call.seconds) || (call.number > 600 && call.seconds < 900.0);
        is_down.then_some(FailureKind::Unreachable)
    };
    let only_the_first =
        |call: &Arrival<'_>| (1.0..400.0).contains(&call.seconds).then_some(FailureKind::Unreachable);
    assert!(
        read(fault, settings(1, PAGE)).unwrap().faults
            > read(only_the_first, settings(1, PAGE)).unwrap().faults
    );
}

#[test]
fn clients_do_not_come_back_from_an_outage_in_step() {
    let fault = |call: &Arrival<'_>| (1.0..300.0).contains(&call.seconds).then_some(FailureKind::Unreachable);
    let [one, other] =
        [1, 2].map(|seed| read(fault, ScheduleConfig { seed, ..settings(1, PAGE) }).unwrap().seconds);
    assert!((one - other).abs() > 0.1, "{one} {other}");
}
