//! The arguments of an extract, checked as far as that is possible without SAP.

use super::format::{RunArguments, RunState, StoredFilter, TextColumns};
use super::watermark::Watermark;
use crate::error::{Error, Result};
use crate::scan::{AsText, Options, Presentation};
use crate::schema::Table;

/// One table's arguments.
#[derive(Clone)]
pub struct TableSpec {
    pub(super) run: Option<String>,
    pub options: Options,
    /// The arguments that the run's state stores, in their normal form.
    pub selection: RunArguments,
    pub watermark: Option<Watermark>,
    /// Whether to read everything, whatever the marks.
    pub full: bool,
}

impl TableSpec {
    pub fn new(
        mut options: Options,
        run: Option<String>,
        watermark: Option<Watermark>,
        full: bool,
    ) -> Result<Self> {
        options.table = Table::normal_name(&options.table)?;
        refuse_presentation(&options.presentation)?;
        run.as_deref().map(super::name::escape).transpose()?;
        let names = |names: &[String]| Vec::from_iter(names.iter().map(|name| name.trim().to_uppercase()));
        let filter = options.filter.as_ref().map(StoredFilter::from);
        let selection = RunArguments {
            columns: options.columns.as_deref().map(names),
            filter: filter.as_ref().map(StoredFilter::digest),
            max_rows: options.max_rows,
            as_text: match &options.as_text {
                AsText::None => TextColumns::None,
                AsText::All => TextColumns::All,
                AsText::Columns(columns) => TextColumns::Columns(names(columns)),
            },
            time_as_text: options.time_as_text,
            actual_currency: options.actual_currency,
            watermark: watermark.as_ref().map(|watermark| names(&watermark.columns)).unwrap_or_default(),
        };
        // In its normal form, a filter gives the same WHERE clauses in every attempt.
        (options.columns, options.filter) = (selection.columns.clone(), filter.map(Into::into));
        Ok(Self { run, options, selection, watermark, full })
    }

    /// The first keyword whose value differs from the one with which `run` was started.
    pub(super) fn difference(&self, run: &RunState) -> Option<&'static str> {
        let mut selection = self.selection.clone();
        if run.from_format_1 && run.selection.filter != selection.filter {
            selection.filter =
                self.options.filter.as_ref().map(|it| StoredFilter::from(it).digest_in_format_1());
        }
        run.selection.difference(&selection)
    }
}

/// Runs are merged by their stored keys, and a text can change while its row does not.
fn refuse_presentation(presentation: &Presentation) -> Result<()> {
    let keyword = match presentation {
        Presentation { aliases, .. } if aliases.iter().any(|alias| !alias.is_empty()) => {
            "the new names in columns"
        }
        Presentation { labels: true, .. } => "names=\"labels\"",
        Presentation { conversion_exits: true, .. } => "conversion_exits",
        Presentation { texts, .. } if !texts.is_empty() => "texts",
        _ => return Ok(()),
    };
    Err(Error::config(format!(
        "An extract or a copy keeps SAP's names and stored values, so that later runs can be matched with it. Leave out \
         {keyword}. For a file to read, use read_table or `erpl read`."
    )))
}

/// Replaces the arguments in `options` with those of a stored run, except for the filter. Limits such as
/// `partitions` stay.
pub fn stored_options(selection: &RunArguments, options: Options) -> Options {
    Options {
        columns: selection.columns.clone(),
        max_rows: selection.max_rows,
        as_text: match &selection.as_text {
            TextColumns::None => AsText::None,
            TextColumns::All => AsText::All,
            TextColumns::Columns(columns) => AsText::Columns(columns.clone()),
        },
        time_as_text: selection.time_as_text,
        actual_currency: selection.actual_currency,
        ..options
    }
}
