//! `partitions="auto"`: looks for the knee, the number of calls in flight beyond which more calls bring no more
//! speed.

/// The numbers of calls in flight that are tried.
const LEVELS: [usize; 16] = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256];
/// A higher level must be this many times as fast to be worth its load on SAP.
const LEAST_GAIN: f64 = 1.12;
const ROUNDS_BETWEEN_TRIALS: u32 = 8;
/// If a round's rate falls below this share of the one before, the next round tries a lower level at once.
const SLOWDOWN: f64 = 0.7;

/// What one call, or a round of calls, delivered. The time of scouts and later column groups counts too, since they
/// wait in SAP's queue as long as pages do.
#[derive(Debug, Clone, Copy, Default)]
pub struct Sample {
    pub full_pages: usize,
    pub rows: usize,
    /// Each call's time, divided by the calls that were in flight with it.
    pub seconds: f64,
}

/// A hill climb over [`LEVELS`]. It measures rows per second over a round of pages, and then tries the neighbouring
/// level for a round. It keeps a higher level only if that is clearly faster, and a lower one unless that is
/// clearly slower. It never stops trying, since the load on SAP changes, so about one round in nine runs at a level
/// that is not the best.
#[derive(Debug, Clone)]
pub struct KneeSearch {
    levels: Vec<usize>,
    /// An index into `levels`, as is `trial`.
    best: usize,
    best_rate: f64,
    trial: Option<usize>,
    upwards: bool,
    rounds_to_wait: u32,
    has_lost_a_trial: bool,
    /// The sum over the calls that began in this round.
    sum: Sample,
    round: u64,
}

impl KneeSearch {
    pub fn new(ceiling: usize) -> Self {
        let levels: Vec<_> = LEVELS.into_iter().filter(|&level| level < ceiling).chain([ceiling]).collect();
        let best = 1.min(levels.len() - 1);
        Self {
            levels,
            best,
            best_rate: 0.0,
            trial: None,
            upwards: true,
            rounds_to_wait: 0,
            has_lost_a_trial: false,
            sum: Sample::default(),
            round: 0,
        }
    }

    pub fn limit(&self) -> usize {
        self.levels[self.trial.unwrap_or(self.best)]
    }

    /// The best number of calls in flight so far.
    pub fn knee(&self) -> usize {
        self.levels[self.best]
    }

    /// Changes whenever the limit does. Only calls begun at the present limit say anything about it.
    pub fn round(&self) -> u64 {
        self.round
    }

    /// Whether the first climb is over, and no trial is running or about to.
    pub fn is_settled(&self) -> bool {
        self.trial.is_none() && self.rounds_to_wait > 1
    }

    /// Drops the calls of this round, and those in flight.
    pub fn discard_round(&mut self) {
        self.start_round(None);
    }

    /// Forgets the rates so far, and searches on from `calls` after one round.
    pub fn restart_at(&mut self, calls: usize) {
        self.best = self.levels.iter().rposition(|&level| level <= calls).unwrap_or(0);
        (self.best_rate, self.rounds_to_wait, self.upwards) = (0.0, 1, true);
        self.start_round(None);
    }

    pub fn cap(&mut self, most: usize) {
        self.levels.retain(|&level| level < most);
        self.levels.push(most);
        self.best = self.best.min(self.levels.len() - 1);
        self.start_round(None);
        (self.rounds_to_wait, self.upwards) = (ROUNDS_BETWEEN_TRIALS, false);
    }

    pub fn observe(&mut self, round: u64, call: Sample) {
        if round != self.round {
            return;
        }
        self.sum.full_pages += call.full_pages;
        self.sum.rows += call.rows;
        self.sum.seconds += call.seconds;
        let limit = self.limit();
        if self.sum.full_pages >= if self.has_lost_a_trial { (2 * limit).max(16) } else { limit.max(4) } {
            let Sample { rows, seconds, .. } = std::mem::take(&mut self.sum);
            self.end_round(rows as f64 / seconds);
        }
    }

    fn end_round(&mut self, rate: f64) {
        match self.trial {
            Some(trial) => {
                let wins = if self.upwards {
                    rate >= LEAST_GAIN * self.best_rate
                } else {
                    self.best_rate < LEAST_GAIN * rate
                };
                if !wins {
                    return self.end_lost_trial();
                }
                self.best = trial;
            }
            None if self.has_lost_a_trial && rate < SLOWDOWN * self.best_rate => {
                (self.rounds_to_wait, self.upwards) = (0, false)
            }
            None => self.rounds_to_wait = self.rounds_to_wait.saturating_sub(1),
        }
        self.best_rate = rate;
        if self.rounds_to_wait == 0 {
            let neighbour = if self.upwards { Some(self.best + 1) } else { self.best.checked_sub(1) };
            match neighbour.filter(|&level| level < self.levels.len()) {
                Some(level) => self.start_round(Some(level)),
                None => self.end_lost_trial(),
            }
        }
    }

    /// Returns to the best level. The first rounds are short, so the first lost trial may be noise and is repeated.
    fn end_lost_trial(&mut self) {
        (self.rounds_to_wait, self.upwards) =
            if self.has_lost_a_trial { (ROUNDS_BETWEEN_TRIALS, !self.upwards) } else { (1, true) };
        self.has_lost_a_trial = true;
        self.start_round(None);
    }

    fn start_round(&mut self, trial: Option<usize>) {
        self.trial = trial;
        self.sum = Sample::default();
        self.round += 1;
    }
}
