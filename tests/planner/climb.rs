//! `partitions="auto"`.

use erpl::plan::{FailureKind, ScheduleConfig};

use crate::model::shapes::DENSE;
use crate::model::timed::{Outcome, PAGE, Sap, settings};

fn sap(work_processes: usize) -> Sap {
    Sap { work_processes, ..Sap::new(DENSE, 600 * PAGE) }
}

fn climb(sap: Sap, ceiling: usize) -> Outcome {
    let read = sap.by_keys(ScheduleConfig { auto: true, ..settings(ceiling, PAGE) }).unwrap();
    assert!(read.is_the_first(sap.rows));
    read
}

#[test]
fn the_knee_is_at_the_number_of_work_processes() {
    for work_processes in [1, 2, 4, 8, 16] {
        let read = climb(sap(work_processes), 32);
        assert_eq!(read.knee, Some(work_processes));
        assert!(read.peak_calls <= 2 * work_processes + 1, "{read:?}");
    }
}

#[test]
fn the_climb_stops_at_its_ceiling() {
    for ceiling in [1, 2, 5, 8] {
        let read = climb(sap(64), ceiling);
        assert_eq!((read.peak_calls, read.knee), (ceiling, Some(ceiling)));
    }
}

#[test]
fn the_climb_stays_below_a_load_that_was_declined() {
    let read =
        climb(Sap { fault: |call| (call.calls > 4).then_some(FailureKind::DatabaseError), ..sap(16) }, 32);
    assert!(read.knee == Some(4) && read.faults <= 3, "{read:?}");
}

#[test]
fn the_climb_backs_off_when_sap_slows_down() {
    let busy = Sap { later: Some((30.0, 3)), ..Sap { rows: 1500 * PAGE, ..sap(8) } };
    let read = climb(busy, 8);
    assert_eq!((read.peak_calls, read.knee), (8, Some(3)));
}
