//! Which server of a group gets the next call.

use std::time::Duration;

use erpl::plan::{Servers, quota};

const START: Duration = Duration::ZERO;

/// The calls that each of three servers gets, of so many offered at once.
fn spread(servers: &mut Servers, calls: usize, now: Duration) -> [usize; 3] {
    let mut taken = [0; 3];
    (0..calls).filter_map(|_| servers.take(now)).for_each(|server| taken[server] += 1);
    taken
}

#[test]
fn a_quota_is_half_the_dialog_processes_and_leaves_two_free() {
    assert_eq!([quota(20, 20), quota(20, 7), quota(5, 5), quota(10, 2), quota(1, 0)], [10, 5, 2, 0, 0]);
}

#[test]
fn servers_fill_up_to_their_quotas_and_no_further() {
    let mut servers = Servers::new([Some(1), Some(0), Some(5)]);
    assert_eq!(spread(&mut servers, 20, START), [1, 0, 5]);
    servers.on_reply(2, None);
    assert_eq!(spread(&mut servers, 20, START), [0, 0, 1]);
}

#[test]
fn with_no_room_anywhere_one_call_at_a_time_goes_on() {
    let mut servers = Servers::new([Some(0); 3]);
    let first = servers.take(START).unwrap();
    assert_eq!(servers.take(START), None);
    servers.on_reply(first, None);
    assert!(servers.take(START).is_some());
}

#[test]
fn without_quotas_a_slower_server_gets_fewer_calls() {
    let mut servers = Servers::new([None; 3]);
    assert_eq!(spread(&mut servers, 3, START), [1, 1, 1]);
    for (server, seconds_per_row) in [1.0, 2.0, 100.0].into_iter().enumerate() {
        servers.on_reply(server, Some(seconds_per_row));
    }
    assert_eq!(spread(&mut servers, 9, START), [6, 3, 0]);
}

#[test]
fn a_failed_server_rests_and_longer_each_time() {
    let mut servers = Servers::new([None, Some(0), Some(1)]);
    let mut now = START;
    for rest in [30, 60, 120].map(Duration::from_secs) {
        assert_eq!(servers.take(now), Some(0));
        servers.on_failure(0, now);
        assert_eq!(spread(&mut servers, 5, now + rest - Duration::from_secs(1)), [0, 0, 1]);
        servers.on_reply(2, None);
        now += rest;
    }
}

#[test]
fn when_all_have_failed_the_one_that_has_rested_longest_is_tried() {
    let mut servers = Servers::new([None; 3]);
    spread(&mut servers, 3, START);
    for (server, second) in [(1, 1), (2, 2), (0, 3)] {
        servers.on_failure(server, Duration::from_secs(second));
    }
    assert!(!servers.any_up(Duration::from_secs(4)));
    assert_eq!(servers.take(Duration::from_secs(4)), Some(1));
}
