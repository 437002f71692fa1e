//! The times of a round of pages, and whether one route's are clearly better than the other's.

/// ET_DATA must be this many times as fast to be worth its bytes.
const LEAST_GAIN: f64 = 1.12;
/// A difference is clear if it is this many standard errors. The test is repeated after each page, so the usual
/// two would often be reached by chance.
const CLEAR: f64 = 3.0;
/// Two rounds can be compared if their calls in flight are within this factor.
const SIMILAR_LOAD: f64 = 1.25;

/// The time of one full page.
#[derive(Debug, Clone, Copy)]
pub struct Timing {
    pub seconds_per_row: f64,
    /// The most calls that were in flight with it, itself included.
    pub calls: usize,
}

/// Sums over the pages of one round.
#[derive(Debug, Clone, Copy, Default)]
pub struct Timings {
    pub pages: usize,
    seconds: f64,
    squares: f64,
    calls: usize,
}

impl Timings {
    pub fn add(&mut self, Timing { seconds_per_row, calls }: Timing) {
        self.pages += 1;
        self.seconds += seconds_per_row;
        self.squares += seconds_per_row * seconds_per_row;
        self.calls += calls;
    }

    pub fn seconds_per_row(&self) -> f64 {
        self.seconds / self.pages as f64
    }

    /// Whether each page took longer, and the calls together also brought fewer rows a second. Either alone may only
    /// mean that another number of calls was in flight.
    pub fn is_slower_than(&self, other: &Self) -> bool {
        let slowdown = self.seconds_per_row() / other.seconds_per_row();
        slowdown > 1.0 && slowdown > self.mean_calls() / other.mean_calls()
    }

    /// The variance of a page's time, relative to the square of the mean.
    fn relative_variance(&self) -> f64 {
        let pages = self.pages as f64;
        ((self.squares * pages / self.seconds.powi(2) - 1.0) * pages / (pages - 1.0)).max(0.0)
    }

    fn mean_calls(&self) -> f64 {
        self.calls as f64 / self.pages as f64
    }
}

/// How ET_DATA's round compares with DATA's. Each must have at least two pages.
pub struct Gain {
    /// The logarithm of how many times as fast ET_DATA was.
    estimate: f64,
    standard_error: f64,
    /// Whether about as many calls were in flight. If not, the times say nothing about the routes.
    pub is_comparable: bool,
}

impl Gain {
    pub fn new(data: &Timings, et_data: &Timings) -> Self {
        // A few pages can agree by chance, so the noisier round stands for both.
        let variance = data.relative_variance().max(et_data.relative_variance());
        Self {
            estimate: (data.seconds_per_row() / et_data.seconds_per_row()).ln(),
            standard_error: (variance / data.pages as f64 + variance / et_data.pages as f64).sqrt(),
            is_comparable: (data.mean_calls() / et_data.mean_calls()).ln().abs() <= SIMILAR_LOAD.ln(),
        }
    }

    pub fn seems_enough(&self) -> bool {
        self.estimate >= LEAST_GAIN.ln()
    }

    /// Whether it seems enough, and is not just noise.
    pub fn is_clearly_enough(&self) -> bool {
        self.seems_enough() && self.estimate >= CLEAR * self.standard_error
    }

    /// Whether it seems at least half enough, and may well be more.
    pub fn is_near_miss(&self) -> bool {
        2.0 * self.estimate >= LEAST_GAIN.ln() && !self.is_clearly_too_small()
    }

    pub fn is_clearly_too_small(&self) -> bool {
        self.estimate + CLEAR * self.standard_error < LEAST_GAIN.ln()
    }
}
