//! Deterministic simulation: the real planner reads random tables under writes, faults and delays, is killed
//! and resumed, and must bring each row exactly once, as one version of itself. All of a case follows from its seed.
//!
//! `PLANNER_SEEDS=17` repeats one case and prints it, and `PLANNER_SEEDS=0..100000` runs many.

mod count;
mod earlier;
mod run;
mod server;
mod table;

use std::ops::Range;
use std::panic::catch_unwind;
use std::time::Duration;

use erpl::filter::KeyColumns;
use erpl::plan::*;
use fastrand::Rng;
use run::{Cut, Plan, Run};
use server::{ROW_BYTES, Server, Weather};
use table::{Table, one_of};

const QUICK: Range<u64> = 0..2000;
/// More rows than any table has.
const AMPLE: usize = 100_000;
/// The run after so many failed ones has nothing in its way.
const MOST_RESUMES: usize = 3;

struct Case {
    server: Server,
    by_offsets: bool,
    grouping: Grouping,
    max_rows: Option<usize>,
    /// What every run of the case is told about an earlier one, whatever pieces it begins with.
    earlier: PageBounds,
    verbose: bool,
}

impl Case {
    fn random(dice: &mut Rng, verbose: bool) -> Self {
        let table = Table::random(dice);
        let mut fields = table.index.fields.clone();
        if dice.u8(..6) == 0 {
            fields.truncate(dice.usize(..=fields.len()));
        }
        let by_offsets = dice.u8(..5) == 0;
        let sorted = by_offsets || dice.u8(..4) > 0;
        let traits = KeyTraits {
            columns: KeyColumns {
                unique: !table.is_view && fields.len() == table.index.fields.len(),
                fields,
            },
            sorted,
            refuses_skips: !sorted && dice.u8(..3) == 0,
            filtered: table.parts > 1 || dice.u8(..4) == 0,
            in_key_order: false,
            null_key_parts: Vec::from_iter((table.is_view && table.parts > 1 && !by_offsets).then_some(0)),
        };
        let delivered = one_of(dice, &[1, 1, 2, 3]);
        let preselects = table.has_long_list && dice.bool();
        let grouping = Grouping {
            groups: delivered + usize::from(preselects),
            preselects,
            has_unwanted_rows: table.has_long_list,
        };
        let (shuffles, recovers) = (!by_offsets && dice.bool(), dice.u8(..4) == 0);
        Self {
            grouping,
            max_rows: (dice.u8(..4) == 0).then(|| dice.usize(..table.rows.len() + 3)),
            server: Server { table, traits, shuffles, recovers, calls: 0.into() },
            by_offsets,
            earlier: PageBounds::default(),
            verbose,
        }
    }

    fn plan(&self, dice: &mut Rng, is_last: bool) -> Plan {
        let (partitions, package_size) =
            (one_of(dice, &[1, 1, 2, 3, 4, 8, 12]), one_of(dice, &[1, 2, 3, 5, 8, 10, 16, 50]));
        let budget = if is_last { AMPLE } else { one_of(dice, &[1, 7, 20, 64, AMPLE, AMPLE]) };
        let sizing = Sizing::new(Some(package_size), budget * ROW_BYTES, partitions, ROW_BYTES, 1);
        let is_one_call = self.grouping == Grouping::ONE_CALL;
        let has_strings = is_one_call && dice.u8(..4) == 0;
        let settings = ScheduleConfig {
            compares_routes_after: (is_one_call && !has_strings).then_some(Duration::ZERO),
            partitions,
            auto: dice.u8(..5) == 0,
            grouping: self.grouping,
            retry_for: Duration::from_secs(600),
            seed: dice.u64(..),
            max_rows: self.max_rows,
            retries: one_of(dice, &[0, 1, 4, 4, 4, 9]),
            // Pages that start small and grow.
            sizing: if has_strings { sizing.with_strings() } else { sizing.with_lines(ROW_BYTES) },
        };
        let plan = Plan {
            settings,
            package_size,
            budget,
            weather: if is_last { Weather::FAIR } else { Weather::random(dice) },
            consumer: one_of(dice, &[0, 10, 500]),
            lifetime: if is_last || dice.u8(..4) > 0 { usize::MAX } else { dice.usize(..120) },
        };
        if self.verbose {
            println!("{plan:?}");
        }
        plan
    }

    fn traits(&self, plan: &Plan) -> KeyTraits {
        KeyTraits {
            in_key_order: plan.settings.partitions == 1 || self.max_rows.is_some(),
            ..self.server.traits.clone()
        }
    }

    /// No more rows than this are alike to every WHERE clause.
    fn most_alike(&self) -> usize {
        let Server { table, traits, .. } = &self.server;
        let cut = if table.has_unwritable_keys || !traits.null_key_parts.is_empty() {
            0
        } else {
            traits.columns.fields.len()
        };
        table.rows.chunk_by(|a, b| a.key[..cut] == b.key[..cut]).map(<[_]>::len).max().unwrap_or(0)
    }

    /// Offsets promise nothing about a table whose rows come and go.
    fn is_exact(&self) -> bool {
        !self.by_offsets || self.server.table.changing_rows() == 0
    }

    fn split(&self, whole: Vec<Piece>, dice: &mut Rng) -> Vec<Vec<Piece>> {
        let (parts, plan) = (dice.usize(2..9), self.plan(dice, false));
        let splitter = Splitter::new(whole.clone(), self.traits(&plan), parts);
        let mut run = Run::new(&self.server, Box::new(splitter), &plan, dice);
        let shares = if run.play().is_ok() { run.schedule.paging().shares() } else { vec![whole] };
        assert!(
            shares.len() <= parts && run.largest_call == 0,
            "a splitter reads rows, or finds too many parts"
        );
        shares
    }

    /// The rows of a share. A run that fails is resumed where it can be, and otherwise counts for nothing.
    /// `None` if the read has to fail.
    fn read(&self, mut pieces: Vec<Piece>, dice: &mut Rng) -> Option<Vec<usize>> {
        let mut rows = Vec::new();
        for resumes in 0.. {
            let plan = self.plan(dice, resumes >= MOST_RESUMES);
            let paging: Box<dyn Paging> = if self.by_offsets {
                Box::new(Offsets::new(pieces.clone(), self.server.traits.columns.clone()))
            } else {
                Box::new(
                    KeyRanges::new(pieces.clone(), self.traits(&plan)).following(&self.earlier).recording(),
                )
            };
            let mut run = Run::new(&self.server, paging, &plan, dice);
            let outcome = run.play();
            if self.verbose {
                println!("{outcome:?} with the pages {:?}", run.pages);
            }
            self.check_run(&run, &plan, &outcome);
            if outcome == Err(Cut::RepeatedKey) {
                return None;
            }
            let unread = run.schedule.paging().unread().filter(|_| self.max_rows.is_none());
            if outcome.is_ok() || unread.is_some() {
                rows.extend(run.pages.iter().flat_map(|page| &page.1));
            }
            if outcome.is_ok() {
                assert!(
                    unread.is_none_or(|pieces| pieces.is_empty()),
                    "a finished read leaves pieces unread"
                );
                break;
            }
            pieces = unread.unwrap_or(pieces);
            // What is left has gaps, which a splitter must keep.
            if self.max_rows.is_none() && dice.u8(..4) == 0 {
                pieces = self.split(pieces, dice).concat();
            }
        }
        Some(rows)
    }

    fn check_run(&self, run: &Run<'_>, plan: &Plan, outcome: &Result<(), Cut>) {
        let stored = &self.server.table.rows;
        if let Err(Cut::Refused(message)) = outcome {
            let is_forced = !self.by_offsets && self.most_alike() >= plan.budget.max(2);
            assert!(is_forced && message.contains("must come in one call"), "the read is refused: {message}");
        }
        if self.by_offsets || self.most_alike() <= 1 {
            assert!(run.largest_call <= plan.package_size.max(2), "a call is larger than package_size");
        }
        if !self.server.traits.sorted || !self.is_exact() {
            return;
        }
        let place = |&row: &usize| (stored[row].part, stored[row].rank);
        let page = |id| run.pages.iter().filter(move |page| page.0 == id).flat_map(|page| &page.1);
        let ordered: Vec<_> = run.schedule.paging().order().into_iter().flat_map(page).map(place).collect();
        let streamed: Vec<_> = run.pages.iter().flat_map(|page| &page.1).map(place).collect();
        assert!(ordered.len() == streamed.len() && ordered.is_sorted(), "the pages are not in key order");
        if plan.settings.partitions == 1 {
            assert!(streamed == ordered, "a stream of one partition is not in key order");
        }
        if plan.settings.partitions == 1 && self.max_rows.is_some() {
            let is_passed = |row: &usize| stored[*row].is_due() && Some(&place(row)) < streamed.last();
            let came = |row| run.pages.iter().any(|page| page.1.contains(&row));
            assert!((0..stored.len()).filter(is_passed).all(came), "max_rows did not bring the first rows");
        }
    }

    fn check_rows(&self, rows: &[usize]) {
        let table = &self.server.table;
        assert!(self.max_rows.is_none_or(|most| rows.len() <= most), "more than max_rows came");
        for (row, stored) in table.rows.iter().enumerate().filter(|_| self.is_exact()) {
            let times = rows.iter().filter(|&&other| other == row).count();
            let is_due = stored.is_due() && stored.part < table.parts && self.max_rows != Some(rows.len());
            assert!(times <= 1, "row {row} came {times} times");
            assert!(times == 1 || !is_due, "row {row} was lost");
        }
    }
}

fn simulate(seed: u64, verbose: bool) {
    let dice = &mut Rng::with_seed(seed);
    let mut case = Case::random(dice, verbose);
    if !case.by_offsets && dice.bool() {
        case.earlier = earlier::bounds(&case.server, &case.plan(dice, true), dice);
    }
    let Server { table, traits, .. } = &case.server;
    if verbose {
        println!("{:?}\n{traits:?}\nby offsets: {}", table.index.collation, case.by_offsets);
        println!("{:?}", case.earlier);
        table.rows.iter().enumerate().for_each(|(number, row)| println!("{number}: {row:?}"));
    }
    let whole = (0..table.parts).map(|part| Piece { part, ..Piece::default() }).collect();
    let shares =
        if case.max_rows.is_none() && dice.u8(..6) == 0 { case.split(whole, dice) } else { vec![whole] };
    let rows: Option<Vec<_>> = shares.into_iter().map(|share| case.read(share, dice)).collect();
    rows.inspect(|rows| case.check_rows(&rows.concat()));
}

fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("PLANNER_SEEDS") else { return QUICK };
    let number =
        |text: &str| text.parse::<u64>().expect("PLANNER_SEEDS is a seed or a range, such as 0..1000");
    text.split_once("..")
        .map_or_else(|| number(&text)..number(&text) + 1, |(first, end)| number(first)..number(end))
}

fn for_each_seed(simulate: fn(u64, bool)) {
    let seeds = seeds();
    let verbose = seeds.end - seeds.start == 1;
    for seed in seeds {
        assert!(
            catch_unwind(|| simulate(seed, verbose)).is_ok(),
            "Repeat this failure with PLANNER_SEEDS={seed}"
        );
    }
}

#[test]
fn random_reads_keep_every_invariant() {
    for_each_seed(simulate);
}
