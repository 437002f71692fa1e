//! The real counter counts the same random tables, under the same writes, faults and delays.

use erpl::plan::{Counter, Piece, Sizing};
use fastrand::Rng;

use super::run::{Cut, Run};
use super::server::ROW_BYTES;
use super::{Case, MOST_RESUMES, for_each_seed};

fn simulate(seed: u64, verbose: bool) {
    let dice = &mut Rng::with_seed(seed);
    let mut case = Case::random(dice, verbose);
    (case.max_rows, case.by_offsets, case.server.traits.refuses_skips) = (None, false, false);
    let table = &case.server.table;
    let whole = Vec::from_iter((0..table.parts).map(|part| Piece { part, ..Piece::default() }));
    for attempt in 0.. {
        let mut plan = case.plan(dice, attempt >= MOST_RESUMES);
        let (fetch_size, partitions) = (plan.budget * ROW_BYTES, plan.settings.partitions);
        // A count has one route, and no strings.
        plan.settings.compares_routes_after = None;
        plan.settings.sizing = Sizing::new(Some(plan.package_size), fetch_size, partitions, ROW_BYTES, 1);
        let counter = Counter::new(whole.clone(), case.traits(&plan));
        let mut run = Run::new(&case.server, Box::new(counter), &plan, dice);
        let outcome = run.play();
        if let Err(Cut::Refused(message)) = &outcome {
            let is_forced = case.most_alike() >= plan.budget.max(2);
            assert!(is_forced && message.contains("counted in one call"), "the count is refused: {message}");
        }
        if case.most_alike() <= 1 {
            assert!(run.furthest_call <= plan.package_size.max(2), "SAP holds more than a page");
        }
        if outcome.is_ok() {
            assert!(run.pages.is_empty() && run.schedule.paging().counted() == Some(run.counted.len()));
            for (row, stored) in table.rows.iter().enumerate() {
                let times = run.counted.iter().filter(|&&other| other == row).count();
                assert!(times <= 1, "row {row} was counted {times} times");
                assert!(
                    times == 1 || !stored.exists_throughout() || stored.part >= table.parts,
                    "row {row} was missed"
                );
            }
            return;
        }
        assert!(attempt < MOST_RESUMES, "the count fails with nothing in its way: {outcome:?}");
    }
}

#[test]
fn random_counts_take_each_row_once() {
    for_each_seed(simulate);
}
