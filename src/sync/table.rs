//! The run of one table: from what is stored to the next commit.

use chrono::Utc;

use super::baseline::{Baseline, adopt};
use super::commit::commit;
use super::confirm::check_ranges_are_disjoint;
use super::draft::Draft;
use super::format::{Marks, Pending, Segment, Shape, State, damaged, new_id};
use super::hints::{Hints, window};
use super::index::Blobs;
use super::report::Report;
use super::reread::{Phase, read_scheduled};
use super::resume::{self, NextRun, Unfinished};
use super::source::Source;
use super::{hinted, retired};
use crate::error::{Error, Kind, Result};
use crate::extract::format::{StoredFilter, System};
use crate::scan::Scan;
use crate::store::Lease;

struct TableRun<'a> {
    hints: Hints<'a>,
    source: &'a Source,
    system: &'a System,
    lease: Lease,
    scan: Scan,
    shape: Shape,
}

/// Why a run starts as it does.
#[derive(Clone, Default)]
struct Start {
    /// Whether the user has asked for the whole table.
    asks_for_all: bool,
    /// See [`Pending::restarts`].
    restarts: u32,
    /// What an earlier try of this run has found wrong with the copy.
    damage: Option<Error>,
}

enum Committed {
    UpToDate,
    /// The run was resumed, and its first rows are old. Another should follow at once.
    Behind(Start),
}

/// Brings one copy up to date.
pub fn sync_table(hints: Hints<'_>, source: &Source, system: &System) -> Result<()> {
    let (calls, context, name) = (hints.calls, hints.calls.context, &source.table.name);
    source.parent(hints.sources)?;
    let lease = source.folder.lock(&context.cancel)?;
    let scan = calls.prepare(&source.table, source.options(None))?;
    if let Some(why) = hinted::obstacle(source, &scan).filter(|_| source.spec.has_hints()) {
        context
            .client
            .log
            .warning(format!("Every run reads all of {name}, whatever its hints, because {why}."));
    }
    let table = TableRun { hints, source, system, lease, shape: source.shape(&scan), scan };
    let start = Start { asks_for_all: source.spec.keywords.full, ..Start::default() };
    if let Committed::Behind(start) = table.run_or_make_anew(start)? {
        context.client.log.info(format!("The copy of {name} now catches up on the pause in its run."));
        table.run_or_make_anew(start)?;
    }
    let mut rows = 0;
    table.report(|report| (report.finished, rows) = (true, report.rows));
    if let (0, Some(advice)) = (rows, retired::advice(name)) {
        context.warn(advice);
    }
    Ok(())
}

impl TableRun<'_> {
    fn report(&self, change: impl FnOnce(&mut Report)) {
        self.hints.calls.context.update_table(self.hints.calls.table, |status| change(&mut status.report));
    }

    fn run_or_make_anew(&self, start: Start) -> Result<Committed> {
        match self.run(start.clone()) {
            Err(error) if error.kind == Kind::DamagedCopy => self.run(Start { damage: Some(error), ..start }),
            other => other,
        }
        .map_err(|error| match error.kind {
            Kind::DamagedCopy => Error::storage(format!("The copy cannot be made, because {error}.")),
            _ => error,
        })
    }

    /// Makes one commit.
    fn run(&self, start: Start) -> Result<Committed> {
        let (source, Hints { calls, delta, .. }) = (self.source, self.hints);
        let mut baseline = Baseline::load(delta, &source.folder)?;
        baseline.refuse_foreign(&source.folder)?;
        self.report(|report| {
            report.path = Some(source.folder.location());
            report.rows = baseline.state.as_ref().map_or(0, State::rows);
            report.version = baseline.snapshot.as_ref().map(|snapshot| snapshot.version);
        });
        self.refuse_other_system(&baseline, &start)?;
        let blobs = Blobs::new(&source.folder)?;
        let difference = baseline.state.as_ref().and_then(|state| state.shape.difference(&self.shape));
        let damage = match start.damage.clone() {
            None if difference.is_none() => self.find_damage(&mut baseline, &blobs)?,
            damage => damage,
        };
        let why_anew = difference.or(damage.as_ref().map(Error::to_string));
        let base = baseline.state.as_ref().filter(|_| why_anew.is_none());

        let next = NextRun {
            source,
            system: self.system,
            shape: &self.shape,
            base,
            asks_for_all: start.asks_for_all,
            follows_damage: start.damage.is_some(),
        };
        let (table, log) = (&source.table.name, &calls.context.client.log);
        let (unfinished, why_not) = resume::unfinished(&next, &baseline, &blobs)?;
        if let Some(why) = why_not {
            log.info(format!("The unfinished run of {table} is not resumed, because {why}."));
        }
        let is_resumed = matches!(unfinished, Unfinished::Resumed(_));
        let mut draft = match unfinished {
            Unfinished::Resumed(pending) => {
                log.info(format!("The run of {table} resumes."));
                calls.limit_pages(pending.state.page_rows);
                Draft::new(source, calls, &self.scan, &self.lease, blobs, *pending)
            }
            Unfinished::GivenUp { restarts } => {
                if let Some(why) = why_anew {
                    calls.context.warn(format!("The copy of {table} is made anew, because {why}."));
                }
                // A run that is asked for everything also finds out whether SAP has more memory by now.
                calls.limit_pages(base.filter(|_| !start.asks_for_all).and_then(|base| base.page_rows));
                self.begin(base, &Start { restarts: restarts.max(start.restarts), ..start.clone() }, blobs)?
            }
        };
        let outcome = self.read(&mut draft, base).and_then(|()| commit(&mut draft, delta, baseline));
        draft.count_work();
        let pending = &draft.pending;
        self.report(|report| {
            report.full |= pending.full;
            report.calls += pending.counts.calls;
            report.seconds += pending.counts.milliseconds as f64 / 1000.0;
            if let Ok(version) = outcome {
                (report.version, report.rows) = (Some(version), pending.state.rows());
                report.add_changes(&pending.counts);
            }
        });
        outcome?;
        let is_old = resume::is_old(pending, source);
        let asks_for_all = start.asks_for_all && (is_old || !pending.asks_for_all);
        // With hints it costs little to catch up on the time that a load has taken.
        let is_behind =
            is_resumed && (is_old || asks_for_all || (pending.base.is_none() && self.uses_hints()));
        let next = Start { asks_for_all, restarts: pending.restarts, damage: None };
        Ok(if is_behind { Committed::Behind(next) } else { Committed::UpToDate })
    }

    fn uses_hints(&self) -> bool {
        self.source.spec.has_hints() && hinted::obstacle(self.source, &self.scan).is_none()
    }

    /// A test system must not overwrite the copy of production by a slip.
    fn refuse_other_system(&self, baseline: &Baseline, start: &Start) -> Result<()> {
        match &baseline.state {
            Some(state) if state.system.id != self.system.id && !start.asks_for_all => {
                Err(Error::extract(format!(
                    "{} is a copy of {}, and this is {}. Use another path, or pass full=True once to replace its rows.",
                    self.source.folder.location(),
                    state.system.id,
                    self.system.id
                )))
            }
            _ => Ok(()),
        }
    }

    fn find_damage(&self, baseline: &mut Baseline, blobs: &Blobs) -> Result<Option<Error>> {
        let (Source { folder, layout, .. }, cancel) = (self.source, &self.hints.calls.context.cancel);
        let checked = match (&mut baseline.state, &baseline.snapshot) {
            (_, None) => Ok(()),
            (None, Some(_)) => Err(damaged("its state is missing or damaged")),
            (Some(state), Some(snapshot)) => blobs
                .check(state.blobs())
                .and_then(|()| adopt(&mut state.files, snapshot, folder, layout, cancel)),
        };
        match checked {
            Err(error) if error.kind == Kind::DamagedCopy => Ok(Some(error)),
            other => other.map(|()| None),
        }
    }

    /// Begins a run on `base`, or without one, a run that makes the copy anew.
    fn begin(&self, base: Option<&State>, start: &Start, blobs: Blobs) -> Result<Draft<'_>> {
        let (source, spec) = (self.source, &self.source.spec);
        let followed = self.hints.followed(source)?.and_then(|(_, state)| Some(state?.id));
        let marks =
            Marks { keywords: spec.marks_digest(), stamps: Vec::new(), started: Utc::now(), followed };
        let continued =
            base.filter(|base| base.marks.keywords == marks.keywords && base.system == *self.system);
        let full = start.asks_for_all || !self.uses_hints() || continued.is_none_or(|base| base.rows() == 0);
        let old = match base {
            Some(base) => base.clone(),
            None => {
                let filter = spec.options.filter.as_ref().map(|filter| StoredFilter::from(filter).encode());
                let whole = |piece: &crate::plan::Piece| Segment {
                    piece: piece.clone().into(),
                    ..Segment::default()
                };
                State {
                    filter: filter.map(|filter| blobs.put(&filter.map_err(Error::internal)?)).transpose()?,
                    segments: self.scan.pieces().iter().map(whole).collect(),
                    ..State::default()
                }
            }
        };
        let pending = Pending {
            base: base.map(|base| base.id),
            window: window(source, continued.map_or(&[], |base| &base.marks.stamps), marks.started),
            full,
            asks_for_all: start.asks_for_all,
            restarts: start.restarts,
            // Without asking the hints, a run cannot know all the keys that they name.
            changed: (base.is_some() && !(full && spec.has_hints())).then(Vec::new),
            state: State {
                id: new_id()?,
                run: old.run + 1,
                system: self.system.clone(),
                shape: self.shape.clone(),
                invalid_as_null: spec.options.invalid_as_null,
                marks,
                files: Vec::new(),
                ..old
            },
            ..Pending::default()
        };
        let mut draft = Draft::new(source, self.hints.calls, &self.scan, &self.lease, blobs, pending);
        match full {
            true => schedule_all(&mut draft),
            false => hinted::schedule_tail(&mut draft)?,
        }
        // The checkpoint names the run before it writes a file, so that the next run can find and delete that file.
        draft.checkpoint().map(|()| draft)
    }

    /// Reads all that the run needs from SAP.
    fn read(&self, draft: &mut Draft<'_>, base: Option<&State>) -> Result<()> {
        if draft.pending.has_read_all {
            return Ok(());
        }
        read_scheduled(draft, Phase::Resumable)?;
        if let Some(base) = base.filter(|_| !draft.pending.full)
            && let Some(why) = hinted::update(self.hints, draft, base)?
        {
            let log = &self.hints.calls.context.client.log;
            log.warning(format!("This run reads all of {}. {why}", self.source.table.name));
            draft.pending.full = true;
            // After a miss the hints have been read, so the keys for the followers are still complete.
            if draft.pending.counts.missed == 0 {
                draft.pending.changed = None;
            }
            schedule_all(draft);
            read_scheduled(draft, Phase::Resumable)?;
        }
        if draft.pending.base.is_some() {
            check_ranges_are_disjoint(draft)?;
        }
        let segments = std::mem::take(&mut draft.pending.state.segments);
        (draft.pending.state.segments, draft.pending.has_read_all) =
            (draft.index.coalesce(segments, draft.calls.page_rows())?, true);
        draft.checkpoint()
    }
}

/// Schedules every segment that the run has not read yet.
fn schedule_all(draft: &mut Draft<'_>) {
    let State { run, segments, .. } = &mut draft.pending.state;
    segments.iter_mut().filter(|segment| segment.compared < *run).for_each(|segment| segment.schedule());
}
