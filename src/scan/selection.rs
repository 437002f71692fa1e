//! The columns of a result, and their names.

use super::Options;
use crate::error::{Error, Result};
use crate::schema::Table;

#[derive(Debug, Clone)]
pub struct Selected {
    /// In the table.
    pub position: usize,
    /// Whether it is the text of that column's code, and not the column itself.
    pub is_text: bool,
    pub name: String,
}

impl Selected {
    /// Its name if nothing were renamed.
    pub fn plain_name(&self, table: &Table) -> String {
        format!("{}{}", table.fields[self.position].name, if self.is_text { TEXT_SUFFIX } else { "" })
    }

    /// Empty if SAP has none for the column.
    pub fn description(&self, table: &Table) -> String {
        let description = &table.fields[self.position].description;
        if self.is_text && !description.is_empty() {
            format!("{description} (text)")
        } else {
            description.clone()
        }
    }
}

const TEXT_SUFFIX: &str = "_TEXT";

/// What the user has selected, before any projection.
pub struct Selection<'a> {
    table: &'a Table,
    columns: Vec<Selected>,
}

impl<'a> Selection<'a> {
    pub fn new(table: &'a Table, options: &Options) -> Result<Self> {
        let presentation = &options.presentation;
        let codes = presentation.texts.iter().map(|name| table.position(name)).collect::<Result<Vec<_>>>()?;
        let mut columns = listed(table, options, &codes)?;
        for (column, alias) in columns.iter_mut().zip(&presentation.aliases) {
            column.name.clone_from(alias);
        }
        for position in codes {
            if columns.iter().any(|column| column.is_text && column.position == position) {
                continue;
            }
            let code = columns.iter().position(|column| column.position == position);
            let alias = code.map(|at| &columns[at].name).filter(|name| !name.is_empty());
            let name = alias.map(|alias| format!("{alias}{TEXT_SUFFIX}")).unwrap_or_default();
            columns
                .insert(code.map_or(columns.len(), |at| at + 1), Selected { position, is_text: true, name });
        }
        let mut selection = Self { table, columns };
        selection.name_the_rest(presentation.labels);
        selection.refuse_equal_names().map(|()| selection)
    }

    /// A label that several columns have is followed by SAP's name, so that no name depends on their order.
    fn name_the_rest(&mut self, by_labels: bool) {
        let wanted = |column: &Selected| match column.description(self.table) {
            _ if !column.name.is_empty() => column.name.clone(),
            label if by_labels && !label.is_empty() => label,
            _ => column.plain_name(self.table),
        };
        let names = Vec::from_iter(self.columns.iter().map(wanted));
        let folded = Vec::from_iter(names.iter().map(|name| name.to_uppercase()));
        for ((column, name), own) in self.columns.iter_mut().zip(names).zip(&folded) {
            let plain = column.plain_name(self.table);
            let is_label = column.name.is_empty() && name != plain;
            let is_shared = is_label && folded.iter().filter(|other| *other == own).count() > 1;
            column.name = if is_shared { format!("{name} ({plain})") } else { name };
        }
    }

    /// Most engines ignore the case of a name.
    fn refuse_equal_names(&self) -> Result<()> {
        let mut seen = std::collections::HashSet::new();
        match self.columns.iter().find(|column| !seen.insert(column.name.to_uppercase())) {
            Some(column) => Err(Error::config(format!(
                "The result would have two columns named {}. Give each a name of its own in columns.",
                column.name
            ))),
            None => Ok(()),
        }
    }

    /// The columns of the result.
    pub fn projected(&self, names: Option<&[String]>) -> Result<Vec<Selected>> {
        let find = |name: &String| {
            self.columns.iter().find(|column| column.name == *name).cloned().ok_or_else(|| {
                Error::config(format!(
                    "The read of {} no longer has a column {name}. Scan it again.",
                    self.table.name
                ))
            })
        };
        names.map_or_else(|| Ok(self.columns.clone()), |names| names.iter().map(find).collect())
    }

    /// The position of the column that a filter names, by SAP's name or by its name in the result.
    pub fn position(&self, name: &str) -> Result<usize> {
        let (in_table, folded) = (self.table.position(name), name.to_uppercase());
        let Some(column) = self.columns.iter().find(|column| column.name.to_uppercase() == folded) else {
            return in_table;
        };
        let own = &self.table.fields[column.position].name;
        let other = in_table.ok().filter(|&position| column.is_text || position != column.position);
        let why = match other.map(|position| (position, self.table.fields[position].name == name)) {
            Some((position, true)) if column.name != name => return Ok(position),
            Some((position, is_exact)) if is_exact || column.name != name => format!(
                "could be SAP's column {} or the result's name for {}. Give that another name in columns",
                self.table.fields[position].name,
                column.plain_name(self.table)
            ),
            _ if column.is_text => {
                format!("is a text that erpl adds afterwards. Filter by {own}, or filter the result")
            }
            _ => return Ok(column.position),
        };
        Err(Error::filter(format!("The filter names {name}, which {why}.")).on_column(own))
    }
}

/// The items of `columns`, still without names. They may include the texts of `codes`.
fn listed(table: &Table, options: &Options, codes: &[usize]) -> Result<Vec<Selected>> {
    let unnamed = |position, is_text| Selected { position, is_text, name: String::new() };
    let Some(names) = &options.columns else {
        return Ok((0..table.fields.len()).map(|position| unnamed(position, false)).collect());
    };
    if names.is_empty() {
        return Err(Error::config(
            "columns is empty. Name at least one column, or leave the keyword out for all.",
        ));
    }
    let mut columns = Vec::<Selected>::new();
    for name in names {
        let column = table.position(name).map(|position| unnamed(position, false)).or_else(|error| {
            let mut texts = codes.iter().map(|&position| unnamed(position, true));
            texts.find(|text| text.plain_name(table).eq_ignore_ascii_case(name.trim())).ok_or(error)
        })?;
        if columns.iter().any(|other| (other.position, other.is_text) == (column.position, column.is_text)) {
            let name = column.plain_name(table);
            return Err(Error::config(format!("columns names {name} twice. Name each column once.")));
        }
        columns.push(column);
    }
    Ok(columns)
}
