//! Both pagings cover a table with no gap and no overlap, and stop where they are told to.

use erpl::plan::{Grouping, ScheduleConfig};

use crate::model::shapes::{ACDOCA, ALL, DENSE, REPOSRC};
use crate::model::timed::{Order, Outcome, PAGE, Sap, settings};

const LAST_ROW: usize = i32::MAX as usize;

fn both_ways(sap: Sap, settings: ScheduleConfig) -> [Outcome; 2] {
    [sap.by_keys(settings.clone()).unwrap(), sap.by_offsets(settings).unwrap()]
}

#[test]
fn pages_tile_a_table_that_ends_before_on_or_after_their_edge() {
    for rows in [0, 1, 99, 100, 101, 1199, 1200, 1201] {
        for partitions in [1, 2, 4, 8, 12] {
            for read in both_ways(Sap::new(REPOSRC, rows), settings(partitions, 100)) {
                assert!(read.is_the_first(rows), "{rows} rows at {partitions}: {read:?}");
                assert!(read.peak_calls <= partitions);
            }
        }
    }
}

#[test]
fn max_rows_before_on_and_inside_a_windows_edge_is_exact() {
    for most in [0, 1, 999, 1000, 1001, 2000, 2300, 2499, 2500, 2501] {
        for (partitions, groups) in [(1, 1), (1, 2), (3, 1), (8, 3)] {
            let grouping = Grouping { groups, ..Grouping::ONE_CALL };
            let limited = ScheduleConfig { max_rows: Some(most), grouping, ..settings(partitions, 1000) };
            for read in both_ways(Sap::new(ACDOCA, 2500), limited) {
                let rows: usize = read.rows.iter().map(|run| run.len()).sum();
                assert_eq!(rows, most.min(2500), "{read:?}");
                assert!(read.rows.is_sorted_by(|a, b| a.end < b.start), "{read:?}");
                assert!(partitions > 1 || read.is_the_first(rows), "{read:?}");
            }
        }
    }
}

#[test]
fn a_small_max_rows_takes_one_call() {
    for read in
        both_ways(Sap::new(REPOSRC, 1_000_000), ScheduleConfig { max_rows: Some(10), ..settings(8, PAGE) })
    {
        assert_eq!((read.calls, read.skipped), (1, 0));
    }
}

#[test]
fn offsets_read_a_table_that_ends_just_before_the_int4_edge() {
    for rows in [LAST_ROW - 1, LAST_ROW - 1000, (1 << 31) - (1 << 22)] {
        assert!(Sap::new(DENSE, rows).by_offsets(settings(8, 1 << 22)).unwrap().is_the_first(rows));
    }
}

#[test]
fn offsets_refuse_to_pass_the_int4_edge() {
    let sap = Sap::new(DENSE, LAST_ROW + 1);
    let message = sap.by_offsets(settings(8, 1 << 22)).unwrap_err();
    assert!(message.contains("2147483647") && message.contains("paging=\"keys\""), "{message}");
    let limited = ScheduleConfig { max_rows: Some(LAST_ROW), ..settings(8, 1 << 22) };
    assert!(sap.by_offsets(limited).unwrap().is_the_first(LAST_ROW));
}

#[test]
fn keys_cover_more_rows_than_an_int4_can_count() {
    let rows = (1 << 32) + 12_345;
    let read = Sap::new(DENSE, rows).by_keys(settings(8, 1 << 20)).unwrap();
    assert!(read.is_the_first(rows));
    assert!(read.skipped < rows);
}

#[test]
fn every_shape_of_key_keeps_all_partitions_busy_in_any_order() {
    for shape in ALL {
        for order in [Order::Sorted, Order::Unpromised, Order::Shuffled] {
            let read = Sap { order, ..Sap::new(shape, 1_000_000) }.by_keys(settings(8, PAGE)).unwrap();
            assert!(read.is_the_first(1_000_000) && read.peak_calls == 8, "{}: {read:?}", shape.name);
        }
    }
}

#[test]
fn a_filter_that_matches_less_than_a_page_takes_one_call() {
    let read = Sap { rejected: 5000, ..Sap::new(ACDOCA, 20_000) }.by_keys(settings(8, PAGE)).unwrap();
    assert!(read.is_the_first(20_000) && read.calls == 1, "{read:?}");
}

#[test]
fn hops_search_the_rows_past_a_filters_last_match_only_once() {
    let sap = Sap { rejected_at_end: 100_000_000, ..Sap::new(DENSE, 3500) };
    let read = sap.by_keys(settings(8, 1000)).unwrap();
    assert!(read.is_the_first(3500));
    assert!(read.rejected <= 3 * sap.rejected_at_end, "one hop, one scout and one read: {read:?}");
}

#[test]
fn a_splitter_finds_even_parts() {
    for (shape, parts) in ALL.into_iter().zip([2, 3, 8, 8, 16, 8]) {
        let sizes = Sap::new(shape, 500_000).split(parts, settings(8, PAGE)).unwrap().parts;
        assert_eq!((sizes.len(), sizes.iter().sum()), (parts, 500_000));
        assert!(sizes.iter().all(|rows| 100 * rows * parts <= 135 * 500_000), "{}: {sizes:?}", shape.name);
    }
}

#[test]
fn a_splitter_looks_past_keys_that_give_no_bound() {
    let mut shape = DENSE;
    shape.key = |place| vec![format!("{:010}", place.row / 5000)];
    let sap = Sap { unique: false, ..Sap::new(shape, 400_000) };
    let sizes = sap.split(4, settings(8, PAGE)).unwrap().parts;
    assert!(sizes.iter().all(|&rows| rows <= 135_000), "{sizes:?}");
}
