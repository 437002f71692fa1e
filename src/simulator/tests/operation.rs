//! Logons, work processes, modelled costs, faults and servers.

use std::time::{Duration, Instant};

use super::*;
use crate::simulator::costs::Work;

const CLIENTS: Read = Read { table: "T000", ..READ };

fn eventually(what: &str, holds: impl Fn() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(60), "never {what}");
        std::thread::sleep(Duration::from_millis(1));
    }
}

fn inject(simulator: &Simulator, fault: &str, when: Injection) {
    simulator.system.faults.inject(Injection { fault: fault.into(), ..when }).unwrap();
}

/// A session whose call holds a work process until it is given up.
fn occupying(simulator: &Simulator) -> Session {
    let (mut session, mut request) = (simulator.session(), Request::new("RFC_PING_AND_WAIT"));
    let before = simulator.system.servers()[0].work_processes.running();
    request.parameters.set_int("SECONDS", 1000);
    session.send(&request);
    eventually("running", || simulator.system.servers()[0].work_processes.running() > before);
    session
}

#[test]
fn the_fifth_failed_logon_locks_the_user_and_a_success_resets_the_count() {
    let simulator = start(&[]);
    let attempt = |password| Session::open(simulator.port, "demo", password).map(drop);
    for failures in [4, 4, 5] {
        (0..failures).for_each(|_| assert!(attempt("wrong").unwrap_err().contains("incorrect")));
        assert_eq!(attempt(DEMO_PASSWORD).is_ok(), failures == 4);
    }
    assert_eq!((simulator.counters().logons, simulator.counters().failed_logons), (2, 14));
}

#[test]
fn denied_functions_and_tables_fail_and_a_copy_still_works() {
    let simulator = start(&[]);
    simulator.system.functions.add_copy("z_read_table", None).unwrap();
    simulator.system.users.deny(DEMO_USER, &["RFC_READ*".into()], &["BKPF".into()]).unwrap();
    let copy = Read { function: "Z_READ_TABLE", ..CLIENTS };
    assert_eq!(simulator.outcome(CLIENTS), "RFC_NO_AUTHORITY");
    assert_eq!(simulator.outcome(copy), "ok");
    assert_eq!(simulator.outcome(Read { table: "BKPF", ..copy }), "NOT_AUTHORIZED");
    assert_eq!(simulator.outcome(Read { function: "Z_OTHER", ..copy }), "CALL_FUNCTION_NOT_FOUND");
}

#[test]
fn a_call_waits_for_a_work_process_which_a_cancel_frees() {
    let simulator =
        Simulator::start(SimulatorConfig { work_processes: 1, ..SimulatorConfig::default() }).unwrap();
    let (mut first, mut second) = (occupying(&simulator), simulator.session());
    second.send(&CLIENTS.request());
    eventually("queued", || simulator.counters().calls_in_flight == 2);
    client::cancel(&mut first.stream, first.conversation).unwrap();
    assert!(first.receive(&Request::default()).unwrap_err().to_string().contains("code 18"));
    assert!(matches!(second.receive(&CLIENTS.request()), Ok(Reply::Success(_))));
    assert_eq!((simulator.counters().cancelled_calls, simulator.counters().peak_calls_in_flight), (1, 2));
}

#[test]
fn the_published_profile_gives_the_published_time_of_a_serial_read() {
    let profile = start(&[("profile", "published")]).system.config.lock().profile;
    let window =
        |skipped: usize| Work { skipped, delivered: 32_768.min(2_870_000 - skipped), ..Work::default() };
    let seconds: f64 = (0..2_870_000).step_by(32_768).map(|skip| profile.seconds(window(skip))).sum();
    assert!((seconds / 94.1 - 1.0).abs() < 0.02, "{seconds}");
}

#[test]
fn a_call_takes_at_least_its_modelled_time_and_longer_beside_others() {
    let simulator = start(&[("profile", "published"), ("time_scale", "0.1")]);
    let _others = [(); 7].map(|()| occupying(&simulator));
    let (mut session, started) = (simulator.session(), Instant::now());
    session.call(&Read { table: "D010TAB", skip: 2_000_000, count: 1, ..READ }.request()).unwrap();
    assert!(started.elapsed().as_secs_f64() > 0.1 * 0.92 * (1.0 + 7.0 * 0.065));
    assert_eq!((simulator.counters().rows_skipped, simulator.counters().rows_delivered), (2_000_000, 1));
}

#[test]
fn a_fault_strikes_only_the_calls_it_was_ordered_for() {
    let simulator = start(&[]);
    inject(&simulator, "time_limit", Injection { after: 1, times: Some(2), ..Injection::default() });
    assert_eq!([(); 4].map(|()| simulator.outcome(CLIENTS)), ["ok", "TIME_OUT", "TIME_OUT", "ok"]);

    inject(&simulator, "out_of_memory", Injection { above_rows: Some(10), ..Injection::default() });
    let outcomes = [10, 11].map(|count| simulator.outcome(Read { count, ..CLIENTS }));
    assert_eq!(outcomes, ["ok", "TSV_TNEW_PAGE_ALLOC_FAILED"]);

    simulator.system.faults.clear();
    inject(&simulator, "db_error", Injection { above_calls: Some(1), ..Injection::default() });
    assert_eq!(simulator.outcome(CLIENTS), "ok");
    let _other = occupying(&simulator);
    assert!(simulator.read(CLIENTS).unwrap_err().words().starts_with("DB_Error on T000"));
}

#[test]
fn a_dropped_connection_gives_no_whole_reply() {
    for fault in ["drop", "drop_mid_reply"] {
        let simulator = start(&[]);
        inject(&simulator, fault, Injection::default());
        assert!(simulator.session().call(&Read { table: "BKPF", ..READ }.request()).is_err());
        let counters = simulator.counters();
        assert_eq!((counters.rows_delivered, counters.open_connections), (0, 0));
        assert_eq!(counters.bytes_sent > 100_000, fault == "drop_mid_reply");
        assert_eq!(simulator.system.statistics.calls()[0].outcome, "dropped");
    }
}

#[test]
fn a_silent_server_answers_nothing_more_until_it_stops() {
    // The bytes of the frames before the silence: none, the hello, and then two headers.
    for (fault, received, sent) in
        [("silent_hello", 68, 0), ("silent_gateway", 500, 68), ("silent_logon", 1000, 236)]
    {
        let simulator = start(&[]);
        inject(&simulator, fault, Injection::default());
        let port = simulator.port;
        let logon = std::thread::spawn(move || Session::open(port, DEMO_USER, DEMO_PASSWORD).is_ok());
        eventually("reached", || simulator.counters().bytes_received >= received);
        simulator.system.stop();
        assert!(!logon.join().unwrap());
        assert_eq!(simulator.counters().bytes_sent, sent);
    }
}

#[test]
fn connections_beyond_the_cap_are_refused_before_any_logon() {
    let simulator = start(&[("max_connections", "1")]);
    let first = simulator.session();
    let refusal = Session::open(simulator.port, DEMO_USER, DEMO_PASSWORD).map(drop).unwrap_err();
    assert!(refusal.contains("max no of 1 conversations exceeded"), "{refusal}");
    drop(first);
    eventually("closed", || simulator.counters().open_connections == 0);
    assert_eq!(simulator.outcome(CLIENTS), "ok");
    assert_eq!((simulator.counters().peak_connections, simulator.counters().failed_logons), (1, 0));
}

#[test]
fn each_server_has_its_own_port_and_counters_and_can_die_alone() {
    let simulator = start(&[]);
    let second = simulator
        .add_server(ServerConfig { groups: vec!["night".into()], ..ServerConfig::default() })
        .unwrap();
    let mut session = Session::open(second.port, DEMO_USER, DEMO_PASSWORD).unwrap();
    session.call(&CLIENTS.request()).unwrap();
    assert_eq!([0, 1].map(|server| simulator.system.statistics.of_server(server).read_calls), [0, 1]);
    second.stop();
    assert!(session.receive(&CLIENTS.request()).is_err());
    assert!(Session::open(second.port, DEMO_USER, DEMO_PASSWORD).is_err());
    let members = Read {
        table: "RZLLITAB",
        fields: &["APPLSERVER"],
        filter: "CLASSNAME = 'night' AND GROUPTYPE = 'S'",
        ..READ
    };
    assert_eq!(simulator.lines(members), [&second.name[..]]);
}

#[test]
fn a_misspelt_option_is_named_with_the_nearest() {
    let error =
        |name: &str, value: &str| SimulatorConfig::from_pairs(&[(name.into(), value.into())]).unwrap_err();
    assert!(error("timescale", "1").contains("Did you mean \"time_scale\"?"));
    assert!(error("profile", "trail").contains("Did you mean \"trial\"?"));
    assert!(error("work_processes", "0").contains("from 1 to 1000"));
    assert!(error("time_scale", "NaN").contains("time_scale"));
}
