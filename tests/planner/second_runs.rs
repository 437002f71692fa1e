//! A run that follows an earlier one costs SAP less, whatever has happened to the table since.

use erpl::plan::{PageBounds, PieceBounds, ScheduleConfig};

use crate::model::shapes::{ACDOCA, ALL, DENSE, Place, REPOSRC, Shape};
use crate::model::timed::{Order, Outcome, PAGE, Sap, profile, settings};

const ROWS: usize = 2_870_000;
const GUID: Shape = ALL[3];

fn run(sap: Sap, earlier: &PageBounds, settings: ScheduleConfig) -> Outcome {
    let is_whole = settings.max_rows.is_none();
    let read = sap.following(earlier, settings).unwrap();
    assert!(!is_whole || read.is_the_first(sap.rows), "{}: {:?}", sap.shape.name, read.rows);
    read
}

fn first(sap: Sap, settings: ScheduleConfig) -> Outcome {
    run(sap, &PageBounds::default(), settings)
}

/// Two runs on `now`: one that knows nothing, and one that follows a run on `before`.
fn without_and_with(before: Sap, now: Sap, settings: ScheduleConfig) -> [Outcome; 2] {
    let earlier = first(before, settings.clone()).bounds;
    shown([first(now, settings.clone()), run(now, &earlier, settings)])
}

fn twice(sap: Sap, settings: ScheduleConfig) -> [Outcome; 2] {
    let first = first(sap, settings.clone());
    let second = run(sap, &first.bounds, settings);
    shown([first, second])
}

/// For a test that fails.
fn shown(reads: [Outcome; 2]) -> [Outcome; 2] {
    println!(
        "calls, skipped rows and seconds: {:?}",
        reads.each_ref().map(|it| (it.calls, it.skipped, it.seconds))
    );
    reads
}

/// Every tenth number, and after each `EVERY` of those one that lies between them.
fn with_inserts<const EVERY: usize>(place: Place) -> Vec<String> {
    let (block, row) = (place.row / (EVERY + 1), place.row % (EVERY + 1));
    vec![format!("{:010}", 10 * (block * EVERY + row) - if row == EVERY { 5 } else { 0 })]
}

/// Every tenth number, but for the last of each `EVERY`.
fn with_deletes<const EVERY: usize>(place: Place) -> Vec<String> {
    vec![format!("{:010}", 10 * (place.row + place.row / (EVERY - 1)))]
}

const TENS: Shape = Shape { key: with_deletes::<{ usize::MAX }>, ..DENSE };

#[test]
fn a_second_run_skips_next_to_nothing_and_makes_fewer_calls() {
    for shape in ALL {
        for name in ["trial", "wan", "column"] {
            let sap = Sap { profile: profile(name), ..Sap::new(shape, ROWS) };
            let [first, second] = twice(sap, settings(8, PAGE));
            assert!(second.skipped <= PAGE && second.peak_calls == 8);
            assert!(second.calls < first.calls && second.calls <= 2 * ROWS / PAGE);
            assert!(second.seconds < 1.02 * first.seconds);
        }
    }
}

#[test]
fn a_full_page_that_has_not_changed_takes_no_further_call() {
    let sap = Sap::new(GUID, 8 * PAGE - 1);
    let [_, second] = twice(sap, settings(8, PAGE));
    assert_eq!(second.calls, 7 + 8 + 1, "a probe for each bound, a read for each page, a scout at the end");
}

#[test]
fn scattered_inserts_and_deletes_bring_no_scouts_back() {
    let changes = [
        (with_inserts::<1000> as fn(_) -> _, ROWS + ROWS / 1000),
        (with_inserts::<20>, ROWS + ROWS / 20),
        (with_deletes::<20>, ROWS - ROWS / 20),
    ];
    for (key, rows) in changes {
        let now = Sap::new(Shape { key, ..DENSE }, rows);
        let [first, second] = without_and_with(Sap::new(TENS, ROWS), now, settings(8, PAGE));
        assert!(second.skipped <= rows / 20 && second.seconds < 1.05 * first.seconds);
    }
}

#[test]
fn a_table_that_has_grown_or_shrunk_is_read_about_as_fast_as_without_bounds() {
    for shape in [DENSE, GUID, ACDOCA] {
        for order in [Order::Sorted, Order::Unpromised] {
            for (before, now) in [(ROWS / 10, ROWS), (ROWS / 2, ROWS), (10 * ROWS, ROWS)] {
                let sap = |rows| Sap { order, ..Sap::new(shape, rows) };
                let [first, second] = without_and_with(sap(before), sap(now), settings(8, PAGE));
                assert!(second.seconds < 1.2 * first.seconds, "{order:?}, {before} rows before");
                assert!(second.calls < first.calls + 150 && second.skipped <= first.skipped + ROWS / 4);
            }
        }
    }
}

#[test]
fn a_table_that_has_been_emptied_costs_one_more_call() {
    let [first, second] = without_and_with(Sap::new(DENSE, ROWS), Sap::new(DENSE, 0), settings(8, PAGE));
    assert_eq!((second.calls, second.bounds), (first.calls + 1, PageBounds::default()));
}

#[test]
fn bounds_help_at_another_page_size_and_other_partitions() {
    let sap = Sap::new(REPOSRC, ROWS);
    let earlier = first(sap, settings(1, PAGE)).bounds;
    for (partitions, page) in [(2, PAGE), (8, PAGE), (12, PAGE), (8, 4 * PAGE), (8, 50_000), (8, PAGE / 8)] {
        let settings = settings(partitions, page);
        let (without, with) = (first(sap, settings.clone()), run(sap, &earlier, settings));
        assert!(with.skipped <= ROWS / 10 && with.calls < without.calls, "{partitions}, {page}");
        assert!(with.seconds < 1.1 * without.seconds, "{partitions}, {page}");
    }
}

#[test]
fn one_partition_pays_nothing() {
    for shape in ALL {
        for rows in [100_000, ROWS] {
            let sap = Sap::new(shape, rows);
            let [first, second] = twice(sap, settings(1, PAGE));
            assert!(second.calls <= first.calls && second.skipped == 0);
        }
    }
}

#[test]
fn a_table_of_one_page_leaves_no_bounds() {
    for order in [Order::Sorted, Order::Shuffled] {
        let read = first(Sap { order, ..Sap::new(REPOSRC, PAGE) }, settings(8, PAGE));
        assert_eq!(read.bounds, PageBounds::default());
    }
}

#[test]
fn with_a_filter_sap_searches_the_table_only_once() {
    let sap = Sap { rejected: 100, rejected_at_end: 100_000_000, ..Sap::new(ACDOCA, 1_000_000) };
    let [first, second] = twice(sap, settings(8, PAGE));
    assert!(second.skipped == 0 && second.seconds < first.seconds);
    assert!(second.rejected < 101 * 1_000_000 + sap.rejected_at_end, "{}", second.rejected);
    let [_, second] = without_and_with(sap, Sap { rows: 1000, ..sap }, settings(8, PAGE));
    assert_eq!(second.calls, 1);
}

#[test]
fn a_read_with_max_rows_gains_too() {
    let (sap, most) = (Sap::new(REPOSRC, 10 * ROWS), ROWS);
    let limited = ScheduleConfig { max_rows: Some(most), ..settings(8, PAGE) };
    let [first, second] = twice(sap, limited);
    assert_eq!(second.rows.iter().map(|run| run.len()).sum::<usize>(), most);
    assert!(second.skipped < first.skipped / 2 && second.seconds < 1.05 * first.seconds);
}

#[test]
fn a_system_that_cannot_sort_gains_too() {
    let thinned = Sap::new(Shape { key: with_deletes::<19>, ..DENSE }, ROWS - ROWS / 19);
    for (before, now) in [(Sap::new(ACDOCA, ROWS), Sap::new(ACDOCA, ROWS)), (Sap::new(TENS, ROWS), thinned)] {
        for order in [Order::Unpromised, Order::Shuffled] {
            let [first, second] =
                without_and_with(Sap { order, ..before }, Sap { order, ..now }, settings(8, PAGE));
            assert!(second.skipped <= first.skipped / 5 && second.seconds < first.seconds, "{order:?}");
        }
    }
}

#[test]
fn bounds_neither_multiply_nor_decay_over_many_nights() {
    for (shape, order) in [(GUID, Order::Sorted), (DENSE, Order::Sorted), (DENSE, Order::Unpromised)] {
        let (mut rows, mut bounds) = (ROWS, PageBounds::default());
        for night in 0..20 {
            let read = run(Sap { order, ..Sap::new(shape, rows) }, &bounds, settings(8, PAGE));
            let (pages, keys) = (rows.div_ceil(PAGE), read.bounds.pieces[0].keys.len());
            let most_calls = if order == Order::Sorted { 5 * pages / 2 } else { 4 * pages };
            assert!(keys < 2 * pages, "{keys} bounds for {pages} pages in night {night}");
            assert!(night == 0 || (read.skipped <= rows / 10 && read.calls <= most_calls), "night {night}");
            (rows, bounds) = (rows + rows / 100, read.bounds);
        }
    }
}

#[test]
fn a_read_of_very_many_pages_leaves_few_bounds_that_still_help() {
    let (sap, page) = (Sap::new(GUID, 120_000), 10);
    let [first, second] = twice(sap, settings(8, page));
    assert!((2000..=5000).contains(&first.bounds.pieces[0].keys.len()));
    assert!(second.calls < 14_000 && second.skipped < 1200);
}

#[test]
fn made_up_bounds_cost_few_calls() {
    let sap = Sap::new(DENSE, ROWS);
    let without = first(sap, settings(8, PAGE));
    let keys: [fn(usize) -> usize; 5] = [
        |_| 0,
        |_| 9_999_999_999,
        |number| number,
        |number| ROWS - 500 * number,
        |number| number * 7919 % 5000 * 500,
    ];
    for key in keys {
        for gap in [1, PAGE, usize::MAX / 5000] {
            let keys = (1..5000).map(|number| (number * gap, vec![format!("{:010}", key(number))])).collect();
            let earlier = PageBounds { pieces: vec![PieceBounds { origin: 0, rows: 5000 * gap, keys }] };
            let with = run(sap, &earlier, settings(8, PAGE));
            assert!(
                with.calls < 1000 && with.seconds < 1.2 * without.seconds,
                "{:?}",
                (with.calls, with.seconds)
            );
        }
    }
}
