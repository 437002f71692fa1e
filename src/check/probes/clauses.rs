//! The WHERE clauses that filters become.

use super::context::{ProbeContext, ProbeResult, require, same};
use super::sample::{NAMES, Sample, literal};
use crate::filter::{Condition, LISTS_LITERALS, LISTS_SIZE};

/// NOT, LIKE with its escape, IS NULL and a doubled quote, over several lines.
pub fn grammar(context: &ProbeContext<'_>) -> ProbeResult {
    let sample = Sample::of(context)?;
    sample.probed.only_if_it_declines_harmlessly()?;
    let like =
        |pattern| -> ProbeResult<_> { Ok(Condition::like("TABNAME", &literal(pattern)?, &literal("#")?)) };
    let equal = |name| literal(name).map(|name| Condition::compare("TABNAME", "=", &name));
    let condition = Condition::all([
        Condition::any([like("DD02_")?, like("T%")?, like("USR#_%")?, Condition::is_null("TABNAME")]),
        Condition::any([equal("T000")?, equal("T'006")?]).negated(),
    ]);
    let is_wanted =
        |name: &str| name != "T000" && ["DD02", "T", "USR_"].iter().any(|start| name.starts_with(start));
    require(
        same(sample.narrowed(condition)?, sample.rows_named(is_wanted)),
        "a clause with NOT, LIKE and IS NULL selects the wrong rows, so filters cannot be trusted",
    )
}

/// As long as a list on a column outside the key may be. The sample's names stand last, so a clause that is cut
/// short loses them.
pub fn length(context: &ProbeContext<'_>) -> ProbeResult {
    let sample = Sample::of(context)?;
    sample.probed.only_if_it_declines_harmlessly()?;
    let digits = (LISTS_SIZE / LISTS_LITERALS).saturating_sub("'ZZ_NO',".len());
    let filling: Vec<_> = (0..LISTS_LITERALS).map(|number| format!("ZZ_NO{number:0digits$}")).collect();
    let read_call =
        sample.read_call(filling.iter().map(String::as_str).chain(NAMES), Condition::default())?;
    require(
        same(sample.probed.call(&read_call)?, sample.rows.clone()),
        "a long list selects the wrong rows. Filter on fewer values at a time",
    )
}
