//! Chooses the window of a run with a watermark. The run starts at the mark of the stored runs if those hold every
//! earlier row, and otherwise as far back as it takes to miss none.

use super::format::{RunState, Since, StampWindow, Window};
use super::history::{Chain, History};
use super::stamp::Stamp;
use super::watermark::{Clock, Watermark};

/// The inputs that decide the window of a run.
pub struct Start<'a> {
    pub history: &'a History,
    /// The new run, still without a window. Its shape, its watermark columns and its start time are used.
    pub run: &'a RunState,
    pub watermark: &'a Watermark,
    pub stamps: &'a [Stamp],
    /// Whether the new run has `on_invalid="null"`, and so may continue runs that hold such nulls.
    pub accepts_nulled_values: bool,
}

impl Start<'_> {
    /// Returns the window. If it does not continue the last run of this shape, also returns the reason, for a
    /// warning.
    pub fn window(&self) -> (Window, Option<String>) {
        if self.history.latest.is_empty() {
            let why =
                self.history.non_sample_runs().next().map(|_| "latest.json has been deleted".to_owned());
            return (self.base(self.earliest_since()), why);
        }
        let chain = self.chain();
        match self.increment(&chain) {
            Ok(window) => (window, chain.gap),
            Err(why) => (self.base(self.earliest_since()), Some(chain.gap.unwrap_or(why))),
        }
    }

    /// The stored runs that the new run can continue.
    fn chain(&self) -> Chain<'_> {
        self.history.chain(&self.run.shape(), |other| {
            let has_nulls = !other.nulled.is_empty() && !self.accepts_nulled_values;
            has_nulls.then(|| format!("{other} holds values that on_invalid=\"null\" has replaced"))
        })
    }

    /// The window of a base, which reads every row from `since` on.
    pub fn base(&self, since: Option<Since>) -> Window {
        let stamp = |clock: Clock| StampWindow {
            ceiling: clock.at(self.run.id.started).unwrap_or_default(),
            ..StampWindow::default()
        };
        let mut window = Window {
            since,
            timezone: self.watermark.timezone(),
            stamps: self.clocks().map(stamp).collect(),
            ..Window::default()
        };
        make_base(&mut window, self.clocks());
        window
    }

    /// Whether `since` or `overlap` now ask for earlier rows than the window of an unfinished run includes.
    pub fn asks_for_more_than(&self, window: &Window) -> bool {
        let starts_earlier = |(clock, own): (Clock, &StampWindow)| {
            own.previous.is_some_and(|mark| clock.before(mark).max(clock.since(window.since)) < own.from)
        };
        self.is_earlier(self.watermark.since, window.since)
            || self.clocks().zip(&window.stamps).any(starts_earlier)
    }

    /// The window that continues `chain`, or the reason why the run must be a base.
    fn increment(&self, chain: &Chain<'_>) -> Result<Window, String> {
        let Some(base) = chain.runs.first().map(|run| &run.state).filter(|base| !base.from_format_1) else {
            return Err(self.why_no_chain());
        };
        let has_other_stamps = base.selection.watermark != self.run.selection.watermark;
        if self.is_earlier(self.watermark.since, base.since()) || (base.since().is_some() && has_other_stamps)
        {
            return Err(format!("{base} was limited by since, and this run asks for earlier rows"));
        }
        let mut window = Window { base: Some(base.id.clone()), ..self.base(base.since()) };
        let own = self.clocks().zip(&mut window.stamps);
        // A base that was read without these stamps has no mark. But it is newer than any earlier run of its shape,
        // so the mark of such a run is safe to use.
        let shape = base.shape();
        let earlier =
            self.history.non_sample_runs().filter(|run| run.shape == shape && run.state.id < base.id);
        let mut candidates = earlier.chain(chain.runs.iter().copied()).rev().map(|run| &run.state);
        if let Some((parent, marks)) = candidates.find_map(|run| Some((run, self.marks(run)?))) {
            for ((clock, own), mark) in own.zip(marks) {
                own.previous = mark.mark();
                own.from = own.from.max(own.previous.map_or(mark.from, |mark| clock.before(mark)));
            }
            window.after = Some(parent.id.clone().max(base.id.clone()));
        } else if base.window.is_none() && self.watermark.since.is_some() {
            for (clock, own) in own {
                own.from = clock
                    .since(self.watermark.since)
                    .min(clock.at(base.id.started).and_then(|at| clock.before(at)));
            }
            window.after = Some(base.id.clone());
        } else {
            return Err("no stored run has these watermark columns and this timezone".to_owned());
        }
        Ok(window)
    }

    /// The marks of a stored run, if it used the same stamps and time zone as the new one. A mark that was made
    /// without a time zone is safe in every zone.
    fn marks<'r>(&self, run: &'r RunState) -> Option<&'r [StampWindow]> {
        let window = run.window.as_ref()?;
        let zones = window.timezone.clone().zip(self.watermark.timezone());
        let fits = run.selection.watermark == self.run.selection.watermark
            && window.stamps.len() == self.stamps.len()
            && (zones.is_none_or(|(one, other)| one == other) || self.stamps.iter().all(Stamp::is_in_utc));
        (fits && !run.from_format_1).then_some(&window.stamps)
    }

    /// The `since` for a new base. The base must reach as far back as the runs that it replaces, even if the
    /// caller's `since` has moved forward.
    fn earliest_since(&self) -> Option<Since> {
        let runs = || self.history.non_sample_runs().map(|run| &run.state);
        let of_this_job = runs().rfind(|run| run.selection.filter == self.run.selection.filter);
        match of_this_job.or_else(|| runs().next_back()).map(RunState::since) {
            Some(earlier) if self.is_earlier(earlier, self.watermark.since) => earlier,
            _ => self.watermark.since,
        }
    }

    /// Explains why no stored run has the new run's shape.
    fn why_no_chain(&self) -> String {
        let Some(last) = self.history.non_sample_runs().next_back().map(|run| &run.state) else {
            return "no earlier run is stored whole".to_owned();
        };
        let selection = super::format::RunArguments {
            watermark: last.selection.watermark.clone(),
            ..self.run.selection.clone()
        };
        match last.selection.difference(&selection) {
            _ if last.from_format_1 => "a mark of format 1 does not show which rows it covers".to_owned(),
            _ if last.system != self.run.system => "the mark belongs to another system".to_owned(),
            Some("filter") => "the mark belongs to another filter. read_extract will return only the new filter's rows, so give each filter its own path".to_owned(),
            Some(keyword) => format!("the mark belongs to another value for {keyword}"),
            None => "the table's columns or its key have changed in SAP".to_owned(),
        }
    }

    fn is_earlier(&self, one: Option<Since>, other: Option<Since>) -> bool {
        self.clocks().any(|clock| clock.since(one) < clock.since(other))
    }

    fn clocks(&self) -> impl Iterator<Item = Clock> {
        self.watermark.clocks(self.stamps)
    }
}

/// Makes `window` that of a base: it continues no other run, and reads every row from its `since` on.
pub fn make_base(window: &mut Window, clocks: impl Iterator<Item = Clock>) {
    (window.after, window.base, window.by_changed_keys) = (None, None, false);
    for (clock, own) in clocks.zip(&mut window.stamps) {
        (own.from, own.previous) = (clock.since(window.since), None);
    }
}
