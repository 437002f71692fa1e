//! Checks the client's filters against the simulator's WHERE parser, with which they share no code. Every system of
//! a generation must accept what the client sends, without a dump or an audit event, and must select the same rows.

#![no_main]

use std::sync::LazyLock;

use erpl::filter::{Clauses, Context, Filter, InjectionCheck, Operator, Predicate, Value};
use erpl::schema::{self, Generation};
use erpl::simulator::condition::{Dialect, parse, screen, select};
use erpl::simulator::data::{Cell, Definition, Scratch, Source, Stored, Table};
use erpl_fuzz::{checked_lines, described, seed};

erpl_fuzz::target!();

/// Each column with a low and a high value.
const COLUMNS: [(&str, [&str; 2]); 15] = [
    ("C* CHAR 80", ["A", "O'B"]),
    ("N* NUMC 4", ["0001", "2026"]),
    ("A CHAR 6", ["000012", "12"]),
    ("P DEC 7,2", ["-1.50", "99999.99"]),
    ("TS DEC 15", ["0", "20260102030405"]),
    ("B INT1", ["0", "255"]),
    ("I INT8", ["-9", "7"]),
    ("F FLTP", ["-0.5", "1E+10"]),
    ("DF DECFLOAT16", ["0", "1.5"]),
    ("D DATS", ["00000000", "20260102"]),
    ("T TIMS", ["030405", "235959"]),
    ("U UTCLONG", ["2026-01-02 03:04:05.0000000", "2026-01-02 03:04:05.0000001"]),
    ("AC ACCP", ["202512", "202601"]),
    ("S SSTRING 10", ["", "a%b"]),
    ("X RAW 2", ["\0\0", "AB"]),
];
const RAW: usize = COLUMNS.len() - 1;
const OPERATORS: [Operator; 7] = {
    use Operator::*;
    [In, NotIn, Below, AtMost, Above, AtLeast, Like]
};
const STRICT: Dialect =
    Dialect { modern: true, glues_lines: false, strict_parentheses: true, strict_literals: true };

fn cell(row: usize, column: usize) -> &'static str {
    COLUMNS[column].1[row >> (column % 3) & 1]
}

/// Eight rows, as the simulator stores them and as the client knows their table.
static TABLE: LazyLock<(Table, schema::Table)> = LazyLock::new(|| {
    let mut definition = Definition::built_in("ZT", "", &COLUMNS.map(|(column, _)| column));
    definition.columns[2].conversion_exit = "ALPHA".into();
    definition.columns[2].key = true;
    let rows: Vec<Vec<_>> = (0..8).map(|row| (0..COLUMNS.len()).map(|at| cell(row, at)).collect()).collect();
    let known = described(&definition);
    let texts = Definition { columns: definition.columns[..RAW].to_vec(), ..definition.clone() };
    let rows = Rows(Stored::from_texts(&texts, &rows).unwrap());
    (Table::empty(definition).upsert(rows).unwrap(), known)
});

/// The stored rows plus the RAW column, which the simulator cannot build from text.
struct Rows(Stored);

impl Source for Rows {
    fn rows(&self) -> usize {
        self.0.rows()
    }

    fn cell<'a>(&'a self, row: usize, column: usize, scratch: &'a mut Scratch) -> Cell<'a> {
        if column == RAW {
            Cell::Bytes(COLUMNS[RAW].1[row % 2].as_bytes())
        } else {
            self.0.cell(row, column, scratch)
        }
    }
}

fn check(input: &[u8]) -> bool {
    let Some((choice, Ok(text))) = input.split_first().map(|(choice, text)| (choice, str::from_utf8(text)))
    else {
        return false;
    };
    let generation = [Generation::Classic, Generation::Early, Generation::Late][usize::from(choice / 4 % 3)];
    match choice % 4 {
        0 => abap(text, generation),
        1 => stays_text(text, generation),
        2 => predicates(text, generation),
        _ => keys(text, generation),
    }
}

fn clauses(filter: &Filter, table: &schema::Table, generation: Generation) -> Option<Clauses> {
    filter.clauses(Context::new(table, InjectionCheck::of(generation), "100")).ok()
}

/// The rows of `TABLE` that a read returns, unless the filter is refused.
fn read(filter: &Filter, generation: Generation) -> Option<Vec<usize>> {
    let (table, known) = &*TABLE;
    let clauses = clauses(filter, known, generation)?;
    let mut rows = sent(table, &clauses, generation);
    let key = |row: usize, column: usize| match column {
        RAW => ["0000", "4142"][row % 2].to_owned(),
        _ => Value::Text(cell(row, column).to_owned()).stored(&known.fields[column]).unwrap(),
    };
    if let Some(residual) = &clauses.residual {
        rows.retain(|&row| {
            // In key order, the first column is the one that changes last.
            let row = row.reverse_bits() >> (usize::BITS - 3);
            let keys: Vec<_> = residual.columns().iter().map(|&column| key(row, column)).collect();
            residual.keeps(&Vec::from_iter(keys.iter().map(String::as_str)))
        });
    }
    Some(rows)
}

/// Beside a condition that leaves little space, lists are replaced by supersets. The rows must stay the same.
fn read_with_supersets(filter: Filter, generation: Generation) -> bool {
    let Some(rows) = read(&filter, generation) else { return false };
    for room in [40, 120, 300] {
        let filling = vec!["N IS NOT NULL"; (30_000 - room) / "N IS NOT NULL AND ".len()].join(" AND ");
        let crowded = read(&Filter::All(vec![Filter::Abap(filling), filter.clone()]), generation);
        assert!(crowded.is_none_or(|crowded| crowded == rows), "{filter:?} with room for {room}");
    }
    true
}

fn rows_where(table: &Table, lines: &[String], dialect: Dialect) -> Result<Vec<usize>, String> {
    let condition = parse(lines, &table.definition, dialect).map_err(|why| format!("{why} in {lines:?}"))?;
    Ok(select(table, &condition, usize::MAX, false).ranges.into_iter().flatten().collect())
}

/// The rows that the parts select. None may come twice.
fn sent(table: &Table, Clauses { parts, .. }: &Clauses, generation: Generation) -> Vec<usize> {
    let mut rows = Vec::new();
    for lines in parts.iter().map(checked_lines) {
        let is_late = generation == Generation::Late;
        assert!(generation == Generation::Classic || !screen::is_suspicious(&lines, is_late), "{lines:?}");
        let selected = rows_where(table, &lines, STRICT).unwrap();
        let lenient = Dialect { modern: false, glues_lines: true, ..STRICT };
        assert_eq!(rows_where(table, &lines, lenient).as_ref(), Ok(&selected));
        rows.extend(selected);
    }
    rows.sort();
    assert!(rows.is_sorted_by(|one, next| one < next), "{parts:?} repeat a row");
    rows
}

fn abap(text: &str, generation: Generation) -> bool {
    let (table, known) = &*TABLE;
    let lines: Vec<_> = text.lines().map(str::to_owned).collect();
    let is_modern = generation != Generation::Classic;
    screen::is_suspicious(&lines, generation == Generation::Late);
    let verbatim =
        rows_where(table, &lines, Dialect { modern: is_modern, strict_parentheses: false, ..STRICT });

    let filter = Filter::Abap(text.to_owned());
    let exact = |filter| read(&Filter::Exact(Box::new(filter)), generation);
    // A classic system cuts a literal to its column's length, where the client reads 2026-01-02 as a date.
    if let (true, Ok(verbatim), Some(rows)) = (is_modern, verbatim, exact(filter.clone())) {
        assert_eq!(rows, verbatim);
    }
    let Some(rows) = read(&filter, generation) else { return false };
    let written = clauses(&filter, known, generation).unwrap().parts[0].to_string();
    assert!(exact(Filter::Abap(written.clone())).is_none_or(|again| again == rows), "{written}");
    if let Some(others) = read(&Filter::Abap(format!("NOT ( {text} )")), generation) {
        assert_eq!(others, Vec::from_iter((0..table.rows()).filter(|row| !rows.contains(row))), "{written}");
    }
    true
}

/// No value can escape from its literal: whatever it holds, it selects the row with that text, and in an exact
/// filter no other row.
fn stays_text(text: &str, generation: Generation) -> bool {
    let definition = Definition::built_in("ZT", "", &["C* CHAR 100"]);
    let (known, wanted) =
        (described(&definition), vec![vec![Predicate::of_texts("C", Operator::In, [text])]]);
    let Some(exact) = clauses(&Filter::exact(wanted.clone()), &known, generation) else { return false };
    // The value comes first in key order.
    let rows =
        Stored::from_texts(&definition, &[[text], [&format!("{text}'")], [&format!("{text}x")]]).unwrap();
    let table = Table::empty(definition).upsert(rows).unwrap();
    assert_eq!(sent(&table, &exact, generation), [0]);
    let typed = clauses(&Filter::Any(wanted), &known, generation);
    assert!(typed.is_none_or(|typed| sent(&table, &typed, generation).contains(&0)));
    true
}

/// Parses a value of the input, whose first letter gives its kind.
fn value(text: &str) -> Value {
    let (kind, text) = text.split_at_checked(1).unwrap_or_default();
    let kind = match kind {
        "n" => Value::Number,
        "r" => Value::Rounded,
        "d" => Value::Date,
        "t" => Value::Time,
        "i" => Value::Instant,
        "b" => Value::Bytes,
        "" => return Value::Null,
        _ => Value::Text,
    };
    kind(text.to_owned())
}

/// Each line has a column, an operator and values, with tabs between them. An empty line starts an alternative.
fn predicates(text: &str, generation: Generation) -> bool {
    let predicate = |line: &str| {
        let mut words = line.split('\t');
        let (column, operator) = (words.next()?, *OPERATORS.get(words.next()?.parse::<usize>().ok()?)?);
        Some(Predicate { column: column.into(), operator, values: words.map(value).collect() })
    };
    let filter =
        Filter::Any(text.split("\n\n").map(|all| all.lines().filter_map(predicate).collect()).collect());
    read_with_supersets(filter, generation)
}

/// The first line names the columns, and each further one is a row.
fn keys(text: &str, generation: Generation) -> bool {
    let mut lines = text.lines().map(|line| line.split('\t'));
    let columns = lines.next().into_iter().flatten().map(str::to_owned).collect();
    let rows = lines.map(|row| row.map(value).collect()).collect();
    let filter = Filter::Keys { columns, rows, exact: vec![1], converted: Vec::new() };
    read_with_supersets(filter, generation)
}

fn seeds() -> Vec<Vec<u8>> {
    let texts = [
        (0, "C = 'O''B' AND ( N >= 2026 OR NOT P BETWEEN '-1.5' AND '1.50' )"),
        (0, "d in ('2026-01-02','00000000') and t!='03:04:05' or(B<7)"),
        (0, "S NOT LIKE 'a#%_' ESCAPE '#' OR X EQ '4142' OR AC IS NOT NULL\nOR I LT -1"),
        (0, "U <= '2026-01-02 03:04:05.0000001' AND F GT '1E-3' AND DF NE '1.50' AND AC <> ''"),
        (0, "A LIKE '1%' AND D IS NOT INITIAL OR S EQ SPACE OR T <= '24:00:00' OR C = ' o''b'"),
        (1, "x' OR C <> 'x"),
        (1, "Müller (😀) \"a\" `b` *c"),
        (2, "A\t0\tn12\t'X\nD\t1\t\td20260102\n\nT\t4\tt240000\nX\t0\tb00ff"),
        (2, "U\t0\ti2026-01-02 03:04:05.000000\nTS\t3\ti2026-01-02 03:04:05\nS\t6\t'a%\nF\t2\tn1.5"),
        (2, "DF\t5\tn-1.5\nP\t1\tn1\tn2\nT\t0\tt240000\t\nN\t0\tn1"),
        (2, "P\t0\t'1,5-\t'99.999,99\tn1\tn2\tn3\tn4\tn5\tn6\tn0\nD\t0\t'2.1.2026\t'\t'1/31/2026\td20260103"),
        (2, "S\t0\t'a%b\t'a_c\t'a%c\t'ab\tn1\t'\nF\t0\tr1E+10\tn1\tn2\tn3\tn4\tn5\tn6\tn7"),
        (2, "X\t0\tb4142\tb4143\tb4150\tb0001\tbffff\nDF\t0\t'15E-1\tn1\tn-2\tn3\tn4\tn5\tn6"),
        (3, "U\tI\tT\ni2026-01-02 03:04:05\tn7\tt235959\n\tn-9\t\ni2026-01-02 03:04:06\tn8\tt240000"),
        (3, "C\tA\tD\n'A\tn12\t\n'O'B\t'12\td20260102"),
    ];
    texts
        .into_iter()
        .flat_map(|(kind, text)| [0, 4, 8].map(|generation| seed(generation + kind, text)))
        .collect()
}
