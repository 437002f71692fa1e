//! The run of one table: from what is stored to the next commit.

use std::time::Duration;

use chrono::Utc;

use super::baseline::{Baseline, adopt};
use super::commit::commit;
use super::confirm::check_ranges_are_disjoint;
use super::draft::Draft;
use super::folder::unless_damaged;
use super::format::{Marks, Pending, Segment, Shape, State, damaged, new_id};
use super::hints::{Hints, window};
use super::index::Blobs;
use super::report::Report;
use super::reread::{Findings, read_scheduled};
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
    full: bool,
    /// What an earlier try of this run has found wrong with the copy.
    damage: Option<Error>,
}

/// Brings one copy up to date.
pub fn sync_table(hints: Hints<'_>, source: &Source, system: &System) -> Result<()> {
    let (calls, context) = (hints.calls, hints.calls.context);
    source.parent(hints.sources)?;
    let lease = source.folder.lock(&context.cancel)?;
    let scan = calls.prepare(&source.table, source.options(None))?;
    let table = TableRun { hints, source, system, lease, shape: source.shape(&scan), scan };
    let is_outdated = table.run_or_make_anew(source.spec.keywords.full)?;
    if is_outdated {
        context
            .client
            .log
            .info(format!("The copy of {} now catches up on the pause in its run.", source.table.name));
        table.run_or_make_anew(false)?;
    }
    let mut rows = 0;
    table.report(|report| (report.finished, rows) = (true, report.rows));
    retired::advice(&source.table.name)
        .filter(|_| rows == 0)
        .into_iter()
        .for_each(|advice| context.warn(advice));
    Ok(())
}

impl TableRun<'_> {
    fn report(&self, change: impl FnOnce(&mut Report)) {
        self.hints.calls.context.update_table(self.hints.calls.table, |status| change(&mut status.report));
    }

    fn run_or_make_anew(&self, full: bool) -> Result<bool> {
        match self.run(Start { full, damage: None }) {
            Err(error) if error.kind == Kind::DamagedCopy => self.run(Start { full, damage: Some(error) }),
            other => other,
        }
        .map_err(|error| match error.kind {
            Kind::DamagedCopy => Error::storage(format!("The copy cannot be made, because {error}.")),
            _ => error,
        })
    }

    /// Makes one commit. Returns whether another run should follow at once. That is so after a load that was
    /// resumed, if its first rows are old or if hints make it cheap.
    fn run(&self, start: Start) -> Result<bool> {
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

        let resumed = self.resumable(&baseline, base, &start, &blobs)?;
        let (is_resumed, table) = (resumed.is_some(), &source.table.name);
        let mut draft = match resumed {
            Some(pending) => {
                calls.context.client.log.info(format!("The run of {table} resumes."));
                Draft::new(source, calls, &self.scan, &self.lease, blobs, pending)
            }
            None => {
                why_anew.inspect(|why| {
                    calls.context.warn(format!("The copy of {table} is made anew, because {why}."))
                });
                self.begin(base, &start, blobs)?
            }
        };
        let outcome =
            self.read(&mut draft, base).and_then(|()| commit(&mut draft, delta, baseline, damage.is_some()));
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
        outcome.map(|_| is_resumed && pending.base.is_none() && (self.is_old(pending) || self.uses_hints()))
    }

    fn is_old(&self, pending: &Pending) -> bool {
        pending.paused_seconds >= self.source.spec.keywords.longest_pause.as_secs()
    }

    fn uses_hints(&self) -> bool {
        self.source.spec.has_hints() && hinted::obstacle(self.source, &self.scan).is_none()
    }

    /// A test system must not overwrite the copy of production by a slip.
    fn refuse_other_system(&self, baseline: &Baseline, start: &Start) -> Result<()> {
        match &baseline.state {
            Some(state) if state.system.id != self.system.id && !start.full => Err(Error::extract(format!(
                "{} is a copy of {}, and this is {}. Use another path, or pass full=True once to replace its rows.",
                self.source.folder.location(),
                state.system.id,
                self.system.id
            ))),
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

    /// The run that an earlier attempt has left, if this one can go on with it. Otherwise that run's files are deleted.
    fn resumable(
        &self,
        baseline: &Baseline,
        base: Option<&State>,
        start: &Start,
        blobs: &Blobs,
    ) -> Result<Option<Pending>> {
        let folder = &self.source.folder;
        let Some(mut pending) = folder.pending()? else { return Ok(None) };
        pending.paused_seconds += (Utc::now() - pending.saved).num_seconds().unsigned_abs();
        // A load may need several nights. A later run must not mix two nights in one commit.
        let worked = Duration::from_millis(pending.counts.milliseconds);
        let is_worthwhile = pending.base.is_none()
            || (!self.is_old(&pending) && worked >= self.source.spec.keywords.least_resumed_work);
        let (state, committed, present) = (&pending.state, baseline.committed_files(), folder.list()?);
        let has_read =
            |segment: &Segment| segment.reread.as_ref().is_some_and(|reread| !reread.done.is_empty());
        let fits = (pending.has_read_all || state.segments.iter().any(has_read))
            && start.damage.is_none()
            && (pending.full || !start.full)
            && pending.base.is_none_or(|id| base.is_some_and(|base| base.id == id))
            && baseline.state.as_ref().is_none_or(|last| last.id != state.id)
            && state.shape.difference(&self.shape).is_none()
            && (&state.system, &state.marks.keywords) == (self.system, &self.source.spec.marks_digest())
            && state
                .files
                .iter()
                .all(|it| present.get(&it.name) == Some(&it.bytes) && !committed.contains(it.name.as_str()));
        if fits && is_worthwhile && unless_damaged(blobs.check(pending.blobs()))?.is_some() {
            return Ok(Some(pending));
        }
        folder.close_run(pending.state.id, &committed).map(|()| None)
    }

    /// Begins a run on `base`, or without one, a run that makes the copy anew.
    fn begin(&self, base: Option<&State>, start: &Start, blobs: Blobs) -> Result<Draft<'_>> {
        let (source, spec, log) = (self.source, &self.source.spec, &self.hints.calls.context.client.log);
        let followed = self.hints.followed(source)?.and_then(|(_, state)| Some(state?.id));
        let marks =
            Marks { keywords: spec.marks_digest(), stamps: Vec::new(), started: Utc::now(), followed };
        let continued =
            base.filter(|base| base.marks.keywords == marks.keywords && base.system == *self.system);
        let full = start.full || !self.uses_hints() || continued.is_none_or(|base| base.rows() == 0);
        if let Some(why) = hinted::obstacle(source, &self.scan).filter(|_| spec.has_hints()) {
            log.warning(format!(
                "Every run reads all of {}, whatever its hints, because {why}.",
                source.table.name
            ));
        }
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
        read_scheduled(draft, &mut Findings::default(), true)?;
        if let Some(base) = base.filter(|_| !draft.pending.full)
            && let Some(why) = hinted::update(self.hints, draft, base)?
        {
            let log = &self.hints.calls.context.client.log;
            log.warning(format!("This run reads all of {}. {why}", self.source.table.name));
            draft.pending.full = true;
            // After a miss the hints have been read, so the keys for the followers are still complete.
            draft.pending.changed.take_if(|_| draft.pending.counts.missed == 0);
            schedule_all(draft);
            read_scheduled(draft, &mut Findings::default(), true)?;
        }
        if draft.pending.base.is_some() {
            check_ranges_are_disjoint(draft)?;
        }
        let segments = std::mem::take(&mut draft.pending.state.segments);
        (draft.pending.state.segments, draft.pending.has_read_all) = (draft.index.coalesce(segments)?, true);
        draft.checkpoint()
    }
}

/// Schedules every segment that the run has not read yet.
fn schedule_all(draft: &mut Draft<'_>) {
    let State { run, segments, .. } = &mut draft.pending.state;
    segments.iter_mut().filter(|segment| segment.compared < *run).for_each(|segment| segment.schedule(false));
}
