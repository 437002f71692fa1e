//! Finds the rows that a clause selects, by bisecting a table in key order. So a table can have billions.

use std::cmp::Ordering;
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use super::clause::Clause;
use erpl::filter::KeyColumns;
use erpl::plan::Query;
use erpl::schema::{Field, SapType};

pub type Row = Rc<[String]>;

#[derive(Debug, Clone, Copy)]
pub enum Collation {
    Utf8,
    /// Code units, with the shorter value filled up with blanks.
    Utf16,
    DigitsLast,
    /// An order of the code units that this number chooses.
    Shuffled(u16),
}

#[derive(Debug, Clone)]
pub struct Index {
    pub fields: Vec<Arc<Field>>,
    pub collation: Collation,
}

impl Index {
    pub fn new(columns: &[(SapType, usize)], collation: Collation) -> Self {
        let field = |(at, &(sap_type, length))| Arc::new(Field::new(&format!("K{at}"), sap_type, length, 0));
        Self { fields: columns.iter().enumerate().map(field).collect(), collation }
    }

    pub fn order(&self, a: &[String], b: &[String]) -> Ordering {
        let mut columns = (0..a.len()).map(|column| self.compare(column, &a[column], &b[column]));
        columns.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }

    fn compare(&self, column: usize, a: &str, b: &str) -> Ordering {
        let by = |weight: &dyn Fn(u16) -> u16| {
            let weights = |text| str::encode_utf16(text).chain(std::iter::repeat(32)).map(weight);
            weights(a).take(a.len().max(b.len())).cmp(weights(b).take(a.len().max(b.len())))
        };
        match (self.fields[column].sap_type, self.collation) {
            _ if a == b => Ordering::Equal,
            (SapType::Int4, _) => a.parse::<i32>().unwrap().cmp(&b.parse().unwrap()),
            (SapType::Raw, _) | (_, Collation::Utf8) => a.cmp(b),
            (_, Collation::Utf16) => by(&|unit| unit),
            (_, Collation::DigitsLast) => {
                by(&|unit| if (48..58).contains(&unit) { unit + 0x1000 } else { unit })
            }
            (_, Collation::Shuffled(seed)) => by(&|unit| (unit ^ seed).wrapping_mul(40_503)),
        }
    }

    /// The runs of rows that the text of a query's key ranges selects, or the trace that it leaves in SAP.
    pub fn select(
        &self,
        columns: &KeyColumns,
        query: &Query,
        rows: usize,
        row: &dyn Fn(usize) -> Row,
    ) -> Result<Vec<Range<usize>>, String> {
        let lines = query.condition(columns).map_err(|error| error.message)?.lines();
        let clause = Clause::parse(&lines, &self.fields)?;
        let mut found: Vec<Range<usize>> = Vec::new();
        let mut open = Vec::from_iter((rows > 0).then(|| (0..rows, row(0), row(rows - 1))));
        while let Some((run, first, next)) = open.pop() {
            match self.holds(&clause, &first, if run.len() == 1 { &first } else { &next }) {
                Some(false) => {}
                Some(true) => match found.last_mut().filter(|last| last.end == run.start) {
                    Some(last) => last.end = run.end,
                    None => found.push(run),
                },
                None => {
                    let middle = run.start.midpoint(run.end);
                    let key = row(middle);
                    open.extend([(middle..run.end, key.clone(), next), (run.start..middle, first, key)]);
                }
            }
        }
        Ok(found)
    }

    /// Whether the clause holds for all keys from `first` to `last`, or for none. `None` if that is unclear.
    fn holds(&self, clause: &Clause, first: &[String], last: &[String]) -> Option<bool> {
        let (items, decisive) = match clause {
            Clause::All(items) => (items, false),
            Clause::Any(items) => (items, true),
            &Clause::Compare { column, accepts, ref value } => {
                if first[..column] != last[..column] {
                    return None;
                }
                let [low, high] = [first, last].map(|key| self.compare(column, &key[column], value));
                let holds = accepts.contains(&low);
                let spans = low.is_lt() && high.is_gt();
                return (!spans && holds == accepts.contains(&high)).then_some(holds);
            }
        };
        let mut whole = Some(!decisive);
        for item in items {
            match self.holds(item, first, last) {
                Some(truth) if truth == decisive => return Some(decisive),
                Some(_) => {}
                None => whole = None,
            }
        }
        whole
    }
}
