//! Chooses the share of a copy that a run with hints reads again, whatever the hints say.

use std::ops::Range;

use super::draft::Draft;
use crate::error::Result;

/// Schedules one in `runs` of the rows, those that were compared longest ago, and every row that has waited for
/// `runs` runs.
pub fn schedule_share(draft: &mut Draft<'_>, runs: u32) -> Result<()> {
    if runs == 0 {
        return Ok(());
    }
    let (run, index, state) = (draft.run(), &draft.index, &mut draft.pending.state);
    let mut quota = state.rows().div_ceil(runs as usize);
    let is_overdue = |compared: u32| run.saturating_sub(compared) >= runs;
    let mut parts: Vec<_> = state.segments.drain(..).map(|segment| vec![segment]).collect();
    let mut oldest_first: Vec<_> = parts.iter_mut().filter(|part| part[0].compared < run).collect();
    oldest_first.sort_by_key(|part| part[0].compared);
    for part in oldest_first {
        let segment = &mut part[0];
        if quota == 0 && !is_overdue(segment.compared) {
            break;
        }
        if segment.rows <= quota || !index.is_ordered {
            quota = quota.saturating_sub(segment.rows);
            segment.schedule();
            continue;
        }
        let (entries, mut spans) = (index.load(segment)?, Vec::<Range<usize>>::new());
        for (position, entry) in entries.iter().enumerate() {
            if is_overdue(entry.compared) || (quota > 0 && entry.compared == segment.compared) {
                quota = quota.saturating_sub(1);
                match spans.last_mut() {
                    Some(span) if span.end == position => span.end += 1,
                    _ => spans.push(position..position + 1),
                }
            }
        }
        *part = index.schedule_spans(segment, &entries, &spans)?;
    }
    state.segments.extend(parts.into_iter().flatten());
    Ok(())
}
