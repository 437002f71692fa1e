//! Finds bounds among the keys that SAP has returned from a range.

use super::guess;
use crate::filter::{Bound, KeyColumns, KeyRange};
use crate::plan::Keys;

/// The most keys of a reply that are sorted here, which is only ever a guess at SAP's order.
const MOST_SORTED: usize = 64;

/// Whether a bound that lies in a range leaves two parts that differ from it.
pub fn divides(range: &KeyRange, bound: &Bound) -> bool {
    range.low.as_ref() != Some(bound) && range.high.as_ref() != Some(bound)
}

/// Where rows must be found to show that the prefix of a key lies inside a range. An open end needs no proof.
pub fn sides_to_probe(range: &KeyRange, prefix: &Bound) -> Vec<KeyRange> {
    let below = range.low.as_ref().map(|_| KeyRange { low: None, high: Some(prefix.clone()) });
    let above = range.high.as_ref().map(|_| KeyRange { low: Some(prefix.clone()), high: None });
    above.into_iter().chain(below).collect()
}

/// The last bound in a sorted reply that no two equal keys straddle, and the number of the reply's rows before it.
pub fn last_change(columns: &KeyColumns, reply: &dyn Keys, is_unique: bool) -> Option<(usize, Bound)> {
    let mut following = None;
    for row in (0..reply.rows()).rev() {
        let key = reply.key(row);
        let changes = following.as_ref().map_or(is_unique, |following| *following != key);
        if changes && columns.is_writable(&key) {
            return Some((row + 1, Bound::after(key)));
        }
        if let Some(following) = following.replace(key).filter(|it| changes && columns.is_writable(it)) {
            return Some((row + 1, Bound::before(following)));
        }
    }
    None
}

pub fn looks_sorted(columns: &KeyColumns, reply: &dyn Keys) -> bool {
    let last_rows = reply.rows().saturating_sub(MOST_SORTED)..reply.rows();
    last_rows.map(|row| guess::sort_key(columns, &reply.key(row))).is_sorted()
}

/// A bound that divides `range` at a writable key of the reply, probably near the middle.
pub fn middle(columns: &KeyColumns, range: &KeyRange, reply: &dyn Keys) -> Option<Bound> {
    let keys = (0..reply.rows()).map(|row| reply.key(row)).filter(|key| columns.is_writable(key));
    let bound_at = |key: Vec<_>| {
        [Bound::before(key.clone()), Bound::after(key)].into_iter().find(|it| divides(range, it))
    };
    let mut bounds: Vec<_> = keys.filter_map(bound_at).take(MOST_SORTED).collect();
    bounds.sort_by_cached_key(|bound| guess::sort_key(columns, &bound.values));
    (!bounds.is_empty()).then(|| bounds.swap_remove(bounds.len() / 2))
}
