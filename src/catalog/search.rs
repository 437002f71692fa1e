//! `search_tables`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::describe;
use crate::client::Client;
use crate::error::{Kind, Result};
use crate::filter::{Filter, Operator, Predicate};
use crate::runtime::CancelToken;
use crate::scan::{Options, Scan, read_texts};

/// The values of DD02L-TABCLASS that hold rows, and our words for them.
const KINDS: [(&str, &str); 4] =
    [("TRANSP", "table"), ("VIEW", "view"), ("POOL", "pool table"), ("CLUSTER", "cluster table")];
const ENGLISH: &str = "E";
/// SAP's LIKE is case-sensitive. So SAP gets the first letters of the longest words in every mix of upper and lower
/// case, and erpl searches the descriptions that come back.
const WORDS_SENT: usize = 2;
const LETTERS_SENT: usize = 4;

pub struct FoundTable {
    pub name: String,
    pub kind: &'static str,
    pub description: String,
}

/// The tables whose name matches `name` and whose description holds every word of `text`, in the order of their
/// names. Case does not matter, and an empty argument matches all tables.
pub fn search_tables(
    client: &Arc<Client>,
    name: &str,
    text: &str,
    cancel: &CancelToken,
) -> Result<Vec<FoundTable>> {
    let search = Search { client, cancel };
    let name = Some(name.trim()).filter(|name| !name.is_empty());
    let named = name.map(|name| Predicate::of_texts("TABNAME", Operator::Like, [name_pattern(name)]));
    let text = text.to_lowercase();
    let (kinds, descriptions) = if text.trim().is_empty() {
        let kinds = search.kinds(named.clone())?;
        let descriptions =
            match if kinds.is_empty() { Ok(BTreeMap::new()) } else { search.descriptions(named, "") } {
                Err(error) if error.kind == Kind::Authorization => {
                    client.log.warning(format!("Listing tables without their descriptions. {error}"));
                    BTreeMap::new()
                }
                descriptions => descriptions?,
            };
        (kinds, descriptions)
    } else {
        let descriptions = search.descriptions(named, &text)?;
        (search.kinds(Some(Predicate::of_texts("TABNAME", Operator::In, descriptions.keys())))?, descriptions)
    };
    let found = |(name, kind)| FoundTable {
        description: descriptions.get(&name).cloned().unwrap_or_default(),
        name,
        kind,
    };
    Ok(kinds.into_iter().map(found).collect())
}

struct Search<'a> {
    client: &'a Arc<Client>,
    cancel: &'a CancelToken,
}

impl Search<'_> {
    /// The kind of each table that holds rows.
    fn kinds(&self, named: Option<Predicate>) -> Result<BTreeMap<String, &'static str>> {
        let classes = Predicate::of_texts("TABCLASS", Operator::In, KINDS.map(|(class, _)| class));
        let rows = self.read("DD02L", &["TABNAME", "TABCLASS"], vec![active(named, classes)])?;
        let kind =
            |row: Vec<String>| Some((row[0].clone(), KINDS.iter().find(|(class, _)| *class == row[1])?.1));
        Ok(rows.into_iter().filter_map(kind).collect())
    }

    /// For each table, a description that holds the lower-case `words`: in the logon language, or else in English.
    fn descriptions(&self, named: Option<Predicate>, words: &str) -> Result<BTreeMap<String, String>> {
        let language = self.client.system(self.cancel)?.language;
        let mut filters =
            vec![active(named, Predicate::of_texts("DDLANGUAGE", Operator::In, [&language, ENGLISH]))];
        for patterns in text_patterns(words) {
            let like = |pattern| vec![Predicate::of_texts("DDTEXT", Operator::Like, [pattern])];
            filters.push(Filter::exact(patterns.into_iter().map(like).collect()));
        }
        let mut rows = self.read("DD02T", &["TABNAME", "DDLANGUAGE", "DDTEXT"], filters)?;
        rows.retain(|row| words.split_whitespace().all(|word| row[2].to_lowercase().contains(word)));
        // A later row replaces an earlier one in the map.
        rows.sort_by_key(|row| row[1] == language);
        Ok(rows.into_iter().map(|row| (row[0].clone(), row[2].clone())).collect())
    }

    fn read(&self, table: &str, columns: &[&str], filters: Vec<Filter>) -> Result<Vec<Vec<String>>> {
        let Self { client, cancel } = *self;
        let columns = Some(columns.iter().map(|&column| column.to_owned()).collect());
        let options = Options {
            table: table.to_owned(),
            columns,
            filter: Some(Filter::All(filters)),
            ..Options::default()
        };
        read_texts(
            &Scan::prepare(client, describe(client, table, cancel)?, &options, cancel)?.start()?,
            cancel,
        )
    }
}

/// Selects the active version of the entries that meet both predicates.
fn active(named: Option<Predicate>, other: Predicate) -> Filter {
    let is_active = Predicate::of_texts("AS4LOCAL", Operator::In, ["A"]);
    Filter::exact(vec![named.into_iter().chain([is_active, other]).collect()])
}

/// A pattern for LIKE. A name without wildcards is looked for anywhere in the tables' names.
fn name_pattern(name: &str) -> String {
    let name =
        if name.contains(['*', '%', '?']) { name.to_uppercase() } else { format!("*{name}*").to_uppercase() };
    let mut pattern = String::new();
    for c in name.chars() {
        match c {
            '*' | '%' if pattern.ends_with('%') => {}
            '*' | '%' => pattern.push('%'),
            '?' => pattern.push('_'),
            '#' | '_' => pattern.extend(['#', c]),
            _ => pattern.push(c),
        }
    }
    pattern
}

/// For each of the longest runs of letters and digits, patterns of which every text with that run matches one.
fn text_patterns(words: &str) -> Vec<BTreeSet<String>> {
    let mut runs: Vec<_> =
        words.split(|c: char| !c.is_alphanumeric()).filter(|run| !run.is_empty()).collect();
    runs.sort_by_key(|run| std::cmp::Reverse(run.chars().count()));
    let in_every_case = |run: &str| {
        let mut starts = BTreeSet::from([String::new()]);
        for lower in run.chars().take(LETTERS_SENT) {
            // SAP keeps a letter such as ß, whose upper case is two letters.
            let upper =
                Some(lower.to_uppercase()).filter(|upper| upper.len() == 1).and_then(|mut it| it.next());
            starts = starts
                .iter()
                .flat_map(|start| [lower, upper.unwrap_or(lower)].map(|c| format!("{start}{c}")))
                .collect();
        }
        starts.into_iter().map(|start| format!("%{start}%")).collect()
    };
    runs.into_iter().take(WORDS_SENT).map(in_every_case).collect()
}
