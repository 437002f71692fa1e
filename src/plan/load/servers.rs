//! Which application server of a group gets the next call.

use std::time::Duration;

/// A server that failed gets no call for this long. The time doubles with each further failure.
const FIRST_BACK_OFF: Duration = Duration::from_secs(30);
/// The weight of the newest call in a server's average.
const SMOOTHING: f64 = 0.25;

/// The calls that a server may get from us: at most half of its dialog processes, leaving two free for people.
/// SAP's own quota for parallel RFC cannot be read from outside.
pub fn quota(dialog: usize, free: usize) -> usize {
    (dialog / 2).min(free.saturating_sub(2))
}

#[derive(Debug, Clone, Default)]
struct Server {
    /// Unknown without the right to see its work processes.
    quota: Option<usize>,
    in_flight: usize,
    seconds_per_row: Option<f64>,
    failures: u32,
    backing_off_until: Duration,
}

#[derive(Debug, Clone)]
pub struct Servers(Vec<Server>);

impl Servers {
    pub fn new(quotas: impl IntoIterator<Item = Option<usize>>) -> Self {
        Self(quotas.into_iter().map(|quota| Server { quota, ..Server::default() }).collect())
    }

    pub fn in_flight(&self, server: usize) -> usize {
        self.0[server].in_flight
    }

    pub fn set_quota(&mut self, server: usize, quota: Option<usize>) {
        self.0[server].quota = quota;
    }

    /// Whether any server may get a call now, and is not backing off after a failure.
    pub fn any_up(&self, now: Duration) -> bool {
        self.0.iter().any(|server| server.backing_off_until <= now)
    }

    /// Takes a place on the server that should answer soonest, among those below their quota. If all quotas are
    /// zero, one call at a time is allowed. If all servers are backing off, the one whose time ends first is tried.
    pub fn take(&mut self, now: Duration) -> Option<usize> {
        let earliest = self.0.iter().map(|server| server.backing_off_until).min()?.max(now);
        let up = || self.0.iter().enumerate().filter(|(_, server)| server.backing_off_until <= earliest);
        let idle = self.0.iter().all(|server| server.in_flight == 0)
            && up().all(|(_, server)| server.quota == Some(0));
        let fastest =
            self.0.iter().filter_map(|server| server.seconds_per_row).min_by(f64::total_cmp).unwrap_or(1.0);
        let wait =
            |server: &Server| server.seconds_per_row.unwrap_or(fastest) * (server.in_flight + 1) as f64;
        let (index, _) = up()
            .filter(|(_, server)| idle || server.quota.is_none_or(|quota| server.in_flight < quota))
            .min_by(|(_, a), (_, b)| wait(a).total_cmp(&wait(b)))?;
        self.0[index].in_flight += 1;
        Some(index)
    }

    /// `seconds_per_row` is `None` for a call that was too small to show the server's speed.
    pub fn on_reply(&mut self, server: usize, seconds_per_row: Option<f64>) {
        let server = &mut self.0[server];
        server.in_flight -= 1;
        server.failures = 0;
        if let Some(new) = seconds_per_row {
            server.seconds_per_row =
                Some(server.seconds_per_row.map_or(new, |old| old + SMOOTHING * (new - old)));
        }
    }

    pub fn on_failure(&mut self, server: usize, now: Duration) {
        let server = &mut self.0[server];
        server.in_flight -= 1;
        if server.backing_off_until <= now {
            server.backing_off_until = now + FIRST_BACK_OFF * (1 << server.failures.min(6));
            server.failures += 1;
        }
    }
}
