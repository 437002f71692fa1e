//! The queue of `call_many`, against a server in virtual time.

use std::time::Duration;

use erpl::plan::{CallQueue, QueueLimits, Ticket};

/// Runs calls of these milliseconds on a server with so many work processes, which more calls than that share.
/// Returns the time that all took, and the calls in flight at each start.
fn run(costs: &[u64], processes: usize, most_calls: usize, auto: bool) -> (Duration, Vec<usize>) {
    let mut queue =
        CallQueue::new(QueueLimits { most_calls, auto, retries: 0, retry_for: Duration::ZERO }, 0);
    costs.iter().enumerate().for_each(|(index, &cost)| queue.push(index, cost as f64));
    let (mut now, mut running, mut levels) = (Duration::ZERO, Vec::<(Duration, Ticket)>::new(), Vec::new());
    loop {
        while let Some(ticket) = queue.next(now, None) {
            let slowdown = (queue.in_flight() as f64 / processes as f64).max(1.0);
            running.push((now + Duration::from_millis(costs[ticket.index]).mul_f64(slowdown), ticket));
            levels.push(queue.in_flight());
        }
        running.sort_by_key(|(end, _)| std::cmp::Reverse(*end));
        let Some((end, ticket)) = running.pop() else { return (now, levels) };
        now = end;
        queue.on_end(ticket, now, false);
    }
}

#[test]
fn the_longest_call_goes_first_so_that_the_short_ones_fit_beside_it() {
    let (time, levels) = run(&[10, 10, 10, 10, 40], 2, 2, false);
    assert_eq!((time, levels.into_iter().max()), (Duration::from_millis(40), Some(2)));
}

#[test]
fn auto_settles_at_the_calls_that_the_server_can_run_at_once() {
    let (_, mut levels) = run(&[100; 3000], 4, 16, true);
    levels.sort_unstable();
    assert_eq!(levels[levels.len() / 2], 4);
}
