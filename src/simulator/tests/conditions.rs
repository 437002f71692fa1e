//! The WHERE clause: its grammar, and the index, against a plain evaluation row by row.

use std::sync::Arc;

use arrow_array::{LargeStringArray, RecordBatch};

use super::*;
use crate::simulator::condition::{Dialect, parse, select};
use crate::simulator::data::{Cell, Collation, Kind, Scratch, TableClass};

type Row = [Option<String>; 3];
/// SQL's three truth values, with None for unknown.
type Oracle = Box<dyn Fn(&Row) -> Option<bool>>;

fn word(rng: &mut fastrand::Rng) -> String {
    (0..rng.usize(..3)).map(|_| rng.choice(['1', 'A', 'b']).unwrap()).collect()
}

fn random_clause(rng: &mut fastrand::Rng, collation: Collation, depth: u32) -> (String, Oracle) {
    if depth > 0 && rng.u8(..4) > 0 {
        let (left, of_left) = random_clause(rng, collation, depth - 1);
        let (right, of_right) = random_clause(rng, collation, depth - 1);
        let (any, negated) = (rng.bool(), rng.u8(..4) == 0);
        let oracle = move |row: &Row| match (of_left(row), of_right(row)) {
            (left, right) if left == Some(any) || right == Some(any) => Some(any != negated),
            (left, right) => left.and(right).map(|_| any == negated),
        };
        let (not, operator) = (if negated { "NOT" } else { "" }, if any { "OR" } else { "AND" });
        return (format!("{not} ( {left} {operator} {right} )"), Box::new(oracle));
    }
    let (column, a, b) = (rng.usize(..3), word(rng), word(rng));
    let tests = [
        format!("= '{a}'"),
        format!("<> '{a}'"),
        format!("LT '{a}'"),
        format!("<= '{a}'"),
        format!("> '{a}'"),
        format!(">= '{a}'"),
        format!("BETWEEN '{a}' AND '{b}'"),
        format!("NOT IN ('{a}','{b}')"),
        format!("LIKE '{a}%'"),
        format!("NOT LIKE '%{a}'"),
        "IS NULL".to_owned(),
    ];
    let test = rng.usize(..tests.len());
    let oracle = move |row: &Row| {
        let Some(value) = &row[column] else { return (test == 10).then_some(true) };
        let units = |text: &str| text.encode_utf16().collect::<Vec<_>>();
        let [to_a, to_b] = [&a, &b]
            .map(|other| collation.compare(Kind::Char, Cell::Text(&units(value)), Cell::Text(&units(other))));
        let (between, listed) = (to_a.is_ge() && to_b.is_le(), *value == a || *value == b);
        let comparisons =
            [to_a.is_eq(), to_a.is_ne(), to_a.is_lt(), to_a.is_le(), to_a.is_gt(), to_a.is_ge()];
        let others = [between, !listed, value.starts_with(&a), !value.ends_with(&a), false];
        comparisons.into_iter().chain(others).nth(test)
    };
    (format!("{} {}", ["a", "B", "C"][column], tests[test]), Box::new(oracle))
}

#[test]
fn the_index_finds_what_a_plain_evaluation_finds() {
    let dialect =
        Dialect { modern: true, glues_lines: false, strict_parentheses: true, strict_literals: true };
    let (simulator, mut rng) = (start(&[]), fastrand::Rng::with_seed(3));
    for collation in [Collation::Binary, Collation::DigitsLast, Collation::Shuffled] {
        let columns = ["A", "B", "C"].map(|name| {
            let values: LargeStringArray =
                (0..400).map(|_| (rng.u8(..9) > 0).then(|| word(&mut rng))).collect();
            (name, Arc::new(values) as _)
        });
        let definition = Definition::built_in("ZT", "", &["A* CHAR 2", "B* CHAR 2", "C CHAR 2"]);
        let view = Definition { class: TableClass::View, collation, ..definition };
        simulator.system.add_table(view, &RecordBatch::try_from_iter(columns).unwrap()).unwrap();
        let table = simulator.system.table("ZT").unwrap();
        let text = |row, column| match table.cell(row, column, &mut Scratch::default()) {
            Cell::Text(text) => Some(String::from_utf16_lossy(text)),
            _ => None,
        };
        let rows: Vec<Row> = (0..400).map(|row| [0, 1, 2].map(|column| text(row, column))).collect();
        for _ in 0..500 {
            let (clause, oracle) = random_clause(&mut rng, collation, 3);
            let expected: Vec<_> = (0..400).filter(|&row| oracle(&rows[row]) == Some(true)).collect();
            let limit = rng.usize(1..500);
            let found = select(
                &table,
                &parse(std::slice::from_ref(&clause), &table.definition, dialect).unwrap(),
                limit,
                true,
            );
            assert_eq!(found.found + found.beyond, expected.len(), "{clause}");
            assert!(found.ranges.into_iter().flatten().eq(expected.into_iter().take(limit)), "{clause}");
        }
    }
}

#[test]
fn a_keyset_page_examines_only_the_rows_it_delivers() {
    let simulator = start(&[]);
    let read = Read { table: "D010TAB", count: 1000, ..READ };
    let page = simulator.lines(Read { skip: 20_000_000, ..read });
    let (master, name) = page[0].split_once('|').map(|(master, name)| (master.trim_end(), name)).unwrap();
    simulator.system.statistics.reset();
    let filter = &format!(
        "MASTER >= '{master}' AND\n ( MASTER > '{master}' OR\n ( MASTER = '{master}' AND\n TABNAME > '{name}' ) )"
    );
    assert_eq!(simulator.lines(Read { filter, count: 999, ..read }), page[1..]);
    assert_eq!(simulator.counters().rows_examined, 999);
}

#[test]
fn a_cluster_table_is_searched_only_by_the_key_of_its_cluster() {
    let rows: Vec<_> = (0..1000).map(|row| [(row / 100).to_string(), (row % 100).to_string()]).collect();
    let cluster = TableClass::Cluster { physical: "RFBLG".into(), key_columns: 1 };
    for (class, examined) in [(TableClass::Transparent, 1), (cluster, 100)] {
        let (simulator, definition) =
            (start(&[]), Definition::built_in("ZT", "", &["DOC* NUMC 1", "LINE* NUMC 2"]));
        simulator.system.catalog.put(Table::built_in(Definition { class, ..definition }, &rows));
        assert_eq!(simulator.lines(Read { filter: "DOC = '3' AND LINE = 7", ..READ }), ["3|07"]);
        assert_eq!(simulator.counters().rows_examined, examined);
    }
}

#[test]
fn clauses_fail_only_on_systems_with_the_flaw() {
    let columns = ["D* DATS", "T* TIMS"];
    for (flaw, filter) in [
        ("glue_lines", "D = '20260101' AND \nT > '120000'"),
        ("strict_parentheses", "(D = '20260101' AND T > '120000')"),
        ("strict_literals", "D > '' AND T > '120000'"),
        ("strict_literals", "D < '20260231' AND T > '120000'"),
    ] {
        let system = |flawed| {
            start(&[(flaw, flawed)]).with(&columns, &[["20260101", "110000"], ["20260101", "130000"]])
        };
        assert_eq!(system("false").lines(Read { filter, ..READ }), ["20260101|130000"], "{filter}");
        assert_ne!(system("true").outcome(Read { filter, ..READ }), "ok", "{filter}");
        let safe = "( D = '20260101' AND\n T > '120000' )";
        assert_eq!(system("true").lines(Read { filter: safe, ..READ }).len(), 1);
    }
}

#[test]
fn literals_keep_their_quotes_and_blanks_and_comments_are_ignored() {
    let simulator = start(&[])
        .with(&["N* CHAR 9", "P DEC 5,2"], &[["O'BRIEN", "-1.5"], ["A  B", "2"], ["", "0"], ["5%", "9"]]);
    for (filter, expected) in [
        ("N = 'O''BRIEN' \" OR N = ''", "O'BRIEN"),
        ("* N = ''\nn eq 'A  B  '", "A  B"),
        ("N = ''", ""),
        ("N LIKE '_#%' ESCAPE '#'", "5%"),
        ("P IN ( '1.5-', '7' )", "O'BRIEN"),
    ] {
        assert_eq!(simulator.lines(Read { filter, fields: &["N"], ..READ }), [expected], "{filter}");
    }
    let nested = "(\n".repeat(5000) + &")\n".repeat(5000);
    for filter in
        ["N='A'", "N = 'A\n B'", "N IN ( 'A')", "N = 'A' ORDER BY N", "X = 1", "P = 'one'", "N =", &nested]
    {
        assert_eq!(simulator.outcome(Read { filter, ..READ }), "OPTION_NOT_VALID", "{filter}");
    }
}
