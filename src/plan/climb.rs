//! `partitions="auto"`: finds the knee of the throughput curve by trying the neighbouring rung of a ladder.

const LADDER: [usize; 16] = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256];
/// More load on SAP must buy at least this much speed.
const WORTHWHILE: f64 = 1.12;
const ROUNDS_OF_REST: u32 = 8;
/// A round this much slower than the one before ends the rest, to try less load.
const SLUMP: f64 = 0.7;

/// What some calls brought. Scouts and later column groups count too: in a queue they wait as long as pages do.
#[derive(Debug, Clone, Copy, Default)]
pub struct Yield {
    pub full_pages: usize,
    pub rows: usize,
    /// Each call's time, divided by the calls that were in flight with it.
    pub seconds: f64,
}

#[derive(Debug, Clone)]
pub struct Climb {
    rungs: Vec<usize>,
    home: usize,
    home_rate: f64,
    trial: Option<usize>,
    upwards: bool,
    rest: u32,
    has_failed: bool,
    /// Of the calls begun in this round.
    sum: Yield,
    round: u64,
}

impl Climb {
    pub fn new(ceiling: usize) -> Self {
        let rungs: Vec<_> = LADDER.into_iter().filter(|&rung| rung < ceiling).chain([ceiling]).collect();
        let home = 1.min(rungs.len() - 1);
        Self {
            rungs,
            home,
            home_rate: 0.0,
            trial: None,
            upwards: true,
            rest: 0,
            has_failed: false,
            sum: Yield::default(),
            round: 0,
        }
    }

    pub fn limit(&self) -> usize {
        self.rungs[self.trial.unwrap_or(self.home)]
    }

    /// The best rung so far.
    pub fn knee(&self) -> usize {
        self.rungs[self.home]
    }

    /// Changes whenever the limit does. Only calls begun at the present limit say anything about it.
    pub fn round(&self) -> u64 {
        self.round
    }

    pub fn cap(&mut self, most: usize) {
        self.rungs.retain(|&rung| rung < most);
        self.rungs.push(most);
        self.home = self.home.min(self.rungs.len() - 1);
        self.go(None);
        (self.rest, self.upwards) = (ROUNDS_OF_REST, false);
    }

    pub fn observe(&mut self, round: u64, call: Yield) {
        if round != self.round {
            return;
        }
        self.sum.full_pages += call.full_pages;
        self.sum.rows += call.rows;
        self.sum.seconds += call.seconds;
        let limit = self.limit();
        if self.sum.full_pages >= if self.has_failed { (2 * limit).max(16) } else { limit.max(4) } {
            let Yield { rows, seconds, .. } = std::mem::take(&mut self.sum);
            self.judge(rows as f64 / seconds);
        }
    }

    fn judge(&mut self, rate: f64) {
        match self.trial {
            Some(trial) => {
                let wins = if self.upwards {
                    rate >= WORTHWHILE * self.home_rate
                } else {
                    self.home_rate < WORTHWHILE * rate
                };
                if !wins {
                    return self.turn_back();
                }
                self.home = trial;
            }
            None if self.has_failed && rate < SLUMP * self.home_rate => {
                (self.rest, self.upwards) = (0, false)
            }
            None => self.rest = self.rest.saturating_sub(1),
        }
        self.home_rate = rate;
        if self.rest == 0 {
            let neighbour = if self.upwards { Some(self.home + 1) } else { self.home.checked_sub(1) };
            match neighbour.filter(|&rung| rung < self.rungs.len()) {
                Some(rung) => self.go(Some(rung)),
                None => self.turn_back(),
            }
        }
    }

    /// The first rounds are short, so the first failure may be noise and gets a second try.
    fn turn_back(&mut self) {
        (self.rest, self.upwards) = if self.has_failed { (ROUNDS_OF_REST, !self.upwards) } else { (1, true) };
        self.has_failed = true;
        self.go(None);
    }

    fn go(&mut self, trial: Option<usize>) {
        self.trial = trial;
        self.sum = Yield::default();
        self.round += 1;
    }
}
