//! The one link over which all replies of a system leave.

use std::time::{Duration, Instant};

use crate::runtime::Monitor;

/// Carries one frame at a time. Each connection waits for its frame before it queues the next, so those that are
/// sending share the bandwidth evenly.
#[derive(Default)]
pub struct Network {
    busy_until: Monitor<Option<Instant>>,
}

impl Network {
    /// Queues a frame that is `ready` at this moment, and takes `length` to send. Returns when it will have left.
    pub fn queue(&self, ready: Instant, length: Duration) -> Instant {
        let mut busy_until = self.busy_until.lock();
        let start = busy_until.map_or(ready, |until| until.max(ready));
        *busy_until.insert(start + length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_of_all_connections_follow_each_other_and_an_idle_link_saves_nothing_up() {
        let (network, start, second) = (Network::default(), Instant::now(), Duration::from_secs(1));
        let ends =
            [0, 0, 1, 10].map(|ready| (network.queue(start + ready * second, second) - start).as_secs());
        assert_eq!(ends, [1, 2, 3, 11]);
    }
}
