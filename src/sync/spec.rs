//! The arguments for one table, checked as far as that is possible without SAP.

use std::time::Duration;

use crate::error::{Error, Result};
use crate::extract;
use crate::extract::format::{RunArguments, digest};
use crate::extract::watermark::Watermark;
use crate::scan::{Options, PagingChoice};
use crate::schema::Table;

/// The keywords of `sync` that a read does not have.
#[derive(Clone)]
#[cfg_attr(feature = "python", derive(pyo3::FromPyObject))]
pub struct Keywords {
    pub watermark: Option<Vec<String>>,
    pub overlap: Duration,
    pub timezone: Option<String>,
    pub follows: Option<String>,
    pub change_documents: Option<String>,
    pub recheck: u32,
    pub rereads_on_miss: bool,
    pub marks_deletes: bool,
    pub max_deletes: f64,
    pub full: bool,
    /// A run that has paused for longer between its attempts is too old to stand for the present.
    pub longest_pause: Duration,
    /// A run that changes a copy is resumed only if it has worked for this long.
    pub least_resumed_work: Duration,
}

#[derive(Clone)]
pub struct TableSpec {
    pub(super) options: Options,
    /// In their normal form, and without the watermark, which is only a hint here.
    pub(super) arguments: RunArguments,
    pub(super) keywords: Keywords,
    pub(super) watermark: Option<Watermark>,
    /// The date and time of CDHDR, under this table's `overlap` and `timezone`.
    pub(super) change_time: Watermark,
}

impl TableSpec {
    pub fn new(options: Options, mut keywords: Keywords) -> Result<Self> {
        let refusal = match options {
            Options { max_rows: Some(_), .. } => {
                "A copy holds all rows that its filter selects. Use filter, not max_rows."
            }
            Options { paging: PagingChoice::Offsets, .. } => {
                "A copy is compared by key ranges. Leave paging=\"offsets\" out."
            }
            Options { time_as_text: false, .. } => {
                "Delta has no type for a time of day. Leave time_as out, to get texts."
            }
            _ => "",
        };
        if !refusal.is_empty() {
            return Err(Error::config(refusal));
        }
        let watermark =
            |columns| Watermark::new(columns, keywords.overlap, None, keywords.timezone.as_deref());
        let change_time = watermark(vec!["UDATE".to_owned(), "UTIME".to_owned()])?;
        let own = keywords.watermark.clone().map(watermark).transpose()?;
        let extract::TableSpec { options, mut selection, watermark, .. } =
            extract::TableSpec::new(options, None, own, false)?;
        keywords.watermark = watermark.as_ref().map(|_| std::mem::take(&mut selection.watermark));
        keywords.follows = keywords.follows.as_deref().map(Table::normal_name).transpose()?;
        keywords.change_documents = keywords.change_documents.map(|class| class.trim().to_uppercase());
        Ok(Self { options, arguments: selection, keywords, watermark, change_time })
    }

    pub(super) fn has_hints(&self) -> bool {
        let Keywords { watermark, follows, change_documents, .. } = &self.keywords;
        watermark.is_some() || follows.is_some() || change_documents.is_some()
    }

    /// A digest of the keywords whose change makes the marks useless, so that one run must read the whole table.
    pub(super) fn marks_digest(&self) -> String {
        let Keywords { watermark, follows, change_documents, .. } = &self.keywords;
        digest(&(
            watermark,
            follows,
            change_documents,
            self.change_time.timezone(),
            self.options.invalid_as_null,
        ))
    }
}

/// For each table, how many tables it follows, directly or through others.
pub fn depths(specs: &[TableSpec]) -> Result<Vec<usize>> {
    let depth = |start: &TableSpec| {
        let mut spec = start;
        for depth in 0..specs.len() {
            let (table, Some(parent)) = (&spec.options.table, &spec.keywords.follows) else {
                return Ok(depth);
            };
            spec = specs.iter().find(|other| other.options.table == *parent).ok_or_else(|| {
                Error::config(format!(
                    "{table} follows {parent}, which is not among the tables. Add {parent} to them."
                ))
            })?;
        }
        let table = &start.options.table;
        Err(Error::config(format!(
            "The tables that {table} follows lead in a circle. Take follows off one of them."
        )))
    };
    specs.iter().map(depth).collect()
}
