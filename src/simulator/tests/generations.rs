//! What each generation of RFC_READ_TABLE accepts, reorders, leaves out and refuses.

use super::*;

/// The outcome on classic, early and late.
fn outcomes<const N: usize>(columns: &[&str], rows: &[[&str; N]], read: Read) -> [String; 3] {
    GENERATIONS.map(|generation| start(&[("generation", generation)]).with(columns, rows).outcome(read))
}

const PAIR: [&str; 2] = ["A* CHAR 1", "B CHAR 1"];

#[test]
fn an_unknown_field_is_refused_dropped_or_misreported() {
    let read = Read { fields: &["A", "b"], ..READ };
    assert_eq!(outcomes(&PAIR, &[["1", "x"]], read), ["FIELD_NOT_VALID", "ok", "TABLE_WITHOUT_DATA"]);
}

#[test]
fn only_the_early_function_returns_dictionary_order() {
    let lines = GENERATIONS.map(|generation| {
        start(&[("generation", generation)])
            .with(&PAIR, &[["1", "x"]])
            .lines(Read { fields: &["B", "A"], ..READ })
    });
    assert_eq!(lines, [["x|1"], ["1|x"], ["x|1"]]);
}

#[test]
fn a_string_column_dumps_classic_and_vanishes_from_modern_data() {
    let (columns, rows) = (["A* CHAR 2", "S STRING", "B CHAR 2", "C CHAR 1"], [["aa", "s", "bb", "c"]]);
    assert_eq!(outcomes(&columns, &rows, Read { fields: &["A"], ..READ })[0], "ASSIGN_CASTING_ILLEGAL_CAST");
    assert_eq!(outcomes(&columns, &rows, Read { no_data: true, ..READ }), ["ok"; 3]);
    assert_eq!(outcomes(&columns, &rows, Read { fields: &["S"], ..READ })[1..], ["TABLE_WITHOUT_DATA"; 2]);
    assert_eq!(start(&[]).with(&columns, &rows).lines(READ), ["aa|bb|c"]);
    assert_eq!(start(&[("generation", "early")]).with(&columns, &rows).lines(READ), ["aa|bb c"]);
}

#[test]
fn a_row_above_512_fails_on_modern_only_when_there_is_one() {
    let (wide, exact) = (["A* CHAR 255", "B CHAR 257"], Read { delimiter: "", ..READ });
    assert_eq!(outcomes(&wide, &[["a", "b"]], exact), ["ok"; 3]);
    assert_eq!(outcomes(&wide, &[["a", "b"]], READ), ["DATA_BUFFER_EXCEEDED"; 3]);
    assert_eq!(outcomes::<2>(&wide, &[], READ), ["DATA_BUFFER_EXCEEDED", "ok", "ok"]);
    assert_eq!(outcomes(&wide, &[["a", "b"]], Read { function: "/SAPDS/RFC_READ_TABLE", ..READ }), ["ok"; 3]);
}

#[test]
fn modern_offsets_need_sorting_and_a_multiple_of_the_count() {
    let refused = ["ok", "OPTION_NOT_VALID", "OPTION_NOT_VALID"];
    assert_eq!(outcomes(&PAIR, &[["1", "x"]], Read { skip: 4, count: 2, sorted: false, ..READ }), refused);
    assert_eq!(outcomes(&PAIR, &[["1", "x"]], Read { skip: 3, count: 2, ..READ }), refused);
    assert_eq!(outcomes(&PAIR, &[["1", "x"]], Read { skip: i32::MAX, count: i32::MAX, ..READ }), ["ok"; 3]);
}

#[test]
fn unsorted_rows_are_all_there_in_a_new_order_each_time() {
    let simulator = start(&[]);
    let read =
        Read { table: "SFLIGHT", fields: &["CARRID", "CONNID", "FLDATE"], filter: "SEATSOCC > 99", ..READ };
    let [mut first, second] = [(); 2].map(|()| simulator.lines(Read { sorted: false, ..read }));
    assert_ne!(first, second);
    first.sort();
    assert_eq!(first, simulator.lines(read));
}

#[test]
fn the_client_column_is_refused_by_modern_and_finds_nothing_on_classic() {
    let read = Read { table: "SFLIGHT", filter: "MANDT = '002'", ..READ };
    assert!(start(&[]).read(read).unwrap_err().words().starts_with("The client field"));
    assert_eq!(start(&[("generation", "classic")]).lines(read).len(), 0);
    assert_eq!(start(&[]).lines(Read { table: "T000", ..read }).len(), 1);
}

#[test]
fn a_bad_clause_dumps_classic_and_is_a_database_error_on_modern() {
    let read = Read { filter: "A != '1'", ..READ };
    let faults = GENERATIONS
        .map(|name| start(&[("generation", name)]).with(&PAIR, &[["1", "x"]]).read(read).unwrap_err());
    assert_eq!(faults[0].key, "SAPSQL_PARSE_ERROR");
    assert_eq!(faults[1].variables.concat(), "DB_ErrorZT");
    assert!(faults[2].words().starts_with("DB_Error on ZT: "));
}

#[test]
fn a_long_literal_is_cut_by_classic_and_dumps_modern() {
    let read = Read { filter: "A = '10'", ..READ };
    assert_eq!(start(&[("generation", "classic")]).with(&PAIR, &[["1", "x"]]).lines(read), ["1|x"]);
    assert_eq!(outcomes(&PAIR, &[["1", "x"]], read)[1..], ["SAPSQL_DATA_LOSS"; 2]);
}

#[test]
fn ordinary_values_trip_the_screen_and_leave_an_audit_event() {
    for (filter, early, late) in [
        ("A = 'TURN LEFT NOW'", 1, 1),
        ("A = 'A|B'", 1, 1),
        ("A = 'PUMP (OLD'", 1, 0),
        ("A = 'X' AND DELETED = ''", 1, 0),
        ("A = 'CLEFT PALATE'", 0, 1),
        ("A = 'A|B $'", 0, 1),
        ("A IN ('A','B'", 1, 1),
        ("A = 'LEFTOVER'", 0, 0),
    ] {
        for (generation, events) in [("classic", 0), ("early", early), ("late", late)] {
            let simulator =
                start(&[("generation", generation)]).with(&["A* CHAR 20", "DELETED CHAR 1"], &[["", ""]]);
            let refused = simulator
                .read(Read { filter, ..READ })
                .is_err_and(|fault| fault.words().contains("suspicious"));
            assert_eq!(
                (simulator.counters().audit_events, refused),
                (events, events == 1),
                "{generation}: {filter}"
            );
        }
    }
}

#[test]
fn the_bbp_function_avoids_the_alignment_dump() {
    let simulator = start(&[("generation", "classic"), ("alignment_dump", "true")])
        .with(&["A* CHAR 1", "F FLTP"], &[["1", "2"]]);
    let read = Read { fields: &["A"], ..READ };
    assert_eq!(simulator.outcome(read), "ASSIGN_BASE_WRONG_ALIGNMENT");
    assert_eq!(simulator.lines(Read { function: "BBP_RFC_READ_TABLE", ..read }), ["1"]);
    assert_eq!(simulator.counters().dumps, 1);
}

#[test]
fn a_long_column_needs_its_length_field_just_before_it() {
    let simulator = start(&[]).with(&["A* CHAR 1", "N INT2", "L LCHR 600"], &[["1", "2", "xy"]]);
    assert_eq!(simulator.lines(Read { fields: &["N", "L"], et_data: true, ..READ }), ["2|xy"]);
    assert_eq!(
        simulator.outcome(Read { fields: &["N", "A", "L"], et_data: true, ..READ }),
        "OPTION_NOT_VALID"
    );
}

#[test]
fn skipped_rows_count_against_the_memory_limit_at_full_width() {
    let simulator = start(&[("memory_limit", "1000000")]);
    let read = Read { table: "ZWIDE_BSEG", fields: &["BELNR"], count: 100, ..READ };
    assert_eq!(simulator.outcome(read), "ok");
    assert_eq!(simulator.outcome(Read { skip: 200, ..read }), "TSV_TNEW_PAGE_ALLOC_FAILED");
}
