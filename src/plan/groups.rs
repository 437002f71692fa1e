//! Which columns travel in which call, and by which route.
//!
//! DATA is compressed and cheap, but 512 characters wide, and loses parts of some types. ET_DATA has neither
//! fault. Each group repeats the key, by which the groups are joined.

use std::collections::BTreeSet;

use crate::dictionary::{Field, ReadFunction, SapType, Table, Uniqueness};
use crate::error::{Error, Kind, Result};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ColumnGroup {
    /// Positions in the table, in dictionary order, which is the one order that every generation keeps.
    pub fields: Vec<usize>,
    pub et_data: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Layout {
    /// The leading key columns, which every group holds.
    pub key: Vec<usize>,
    /// Whether those tell all rows apart.
    pub unique: bool,
    pub groups: Vec<ColumnGroup>,
    /// The key alone, for scouting.
    pub probe: ColumnGroup,
}

struct Packer<'a> {
    table: &'a Table,
    function: &'a ReadFunction,
}

impl Layout {
    /// `columns` are positions in the table.
    pub fn new(table: &Table, function: &ReadFunction, columns: &[usize]) -> Result<Self> {
        let packer = Packer { table, function };
        if let Some(field) =
            columns.iter().map(|&column| &table.fields[column]).find(|field| !packer.can_carry(field))
        {
            let what = if field.sap_type.is_string() {
                "is a string".to_owned()
            } else {
                format!("is wider than {} characters", function.width())
            };
            return Err(packer.refusal(&format!("column {} {what}", field.name)).on_column(&field.name));
        }
        // A key that takes too much of the row is given up from its end, and uniqueness with it.
        let whole = table.key();
        let readable = whole.iter().take_while(|&&column| packer.can_carry(&table.fields[column])).count();
        let unique = table.guarantee.uniqueness != Uniqueness::Declared
            && whole.iter().all(|&column| packer.identifies(&table.fields[column]));
        let layout = (0..=readable)
            .rev()
            .find_map(|length| packer.pack(&whole[..length], unique && length == whole.len(), columns));
        layout.ok_or_else(|| packer.refusal(&format!(
            "the columns are wider than {} characters, and there is no unique key, or no room beside it, by which to join several calls",
            function.width()
        )))
    }
}

impl Packer<'_> {
    fn fits_data(&self, field: &Field) -> bool {
        !field.sap_type.is_string() && self.function.slot(field) <= self.function.width()
    }

    fn can_carry(&self, field: &Field) -> bool {
        self.function.et_data || self.fits_data(field)
    }

    /// Whether different values of a key column always arrive as different.
    fn identifies(&self, field: &Field) -> bool {
        self.function.et_data || self.function.data_is_exact(field)
    }

    fn needs_et_data(&self, columns: &[usize], room: usize) -> bool {
        let inexact = columns.iter().any(|&column| !self.function.data_is_exact(&self.table.fields[column]));
        self.function.et_data && (inexact || self.width(columns) > room)
    }

    fn width(&self, columns: &[usize]) -> usize {
        columns.iter().map(|&column| self.function.slot(&self.table.fields[column])).sum()
    }

    /// The columns beyond the key, in units that must stay together: a long field needs its length before it.
    fn units(&self, key: &[usize], columns: &[usize]) -> Vec<Vec<usize>> {
        let is_long = |column: usize| {
            column > 0 && matches!(self.table.fields[column].sap_type, SapType::LongChar | SapType::LongRaw)
        };
        let mut rest: BTreeSet<_> = columns.iter().copied().filter(|column| !key.contains(column)).collect();
        let mut units = Vec::new();
        while let Some(column) = rest.pop_last() {
            let length = Some(column)
                .filter(|&column| is_long(column))
                .map(|column| column - 1)
                .filter(|length| !key.contains(length));
            rest.retain(|&other| Some(other) != length);
            units.push(length.into_iter().chain([column]).collect());
        }
        units
    }

    fn pack(&self, key: &[usize], unique: bool, columns: &[usize]) -> Option<Layout> {
        let group = |others: &[usize], et_data| {
            let fields: BTreeSet<_> = key.iter().chain(others).copied().collect();
            ColumnGroup { fields: fields.into_iter().collect(), et_data }
        };
        let probe = group(&[], self.needs_et_data(key, self.function.width()));
        let layout = |groups| Some(Layout { key: key.to_vec(), unique, groups, probe: probe.clone() });
        let units = self.units(key, columns);
        let all_at_once = vec![group(&units.concat(), true)];
        if probe.et_data {
            return layout(all_at_once);
        }
        let room = self.function.width().checked_sub(self.width(key))?;
        let (by_et_data, mut by_data): (Vec<_>, Vec<_>) =
            units.into_iter().partition(|unit| self.needs_et_data(unit, room));
        by_data.sort_by_key(|unit| std::cmp::Reverse(self.width(unit)));
        let mut bins: Vec<(usize, Vec<usize>)> = Vec::new();
        for unit in by_data {
            let width = self.width(&unit);
            match bins.iter_mut().find(|(free, _)| *free >= width) {
                Some((free, bin)) => {
                    *free -= width;
                    bin.extend(unit);
                }
                None => bins.push((room.checked_sub(width)?, unit)),
            }
        }
        let mut groups: Vec<_> = bins.iter().map(|(_, bin)| group(bin, false)).collect();
        if !by_et_data.is_empty() || groups.is_empty() {
            groups.push(group(&by_et_data.concat(), !by_et_data.is_empty()));
        }
        let wasteful = bins.len() > 1 && room < self.function.width() / 2;
        match groups.len() {
            2.. if self.function.et_data && (!unique || wasteful) => layout(all_at_once),
            2.. if !unique => None,
            _ => layout(groups),
        }
    }

    fn refusal(&self, why: &str) -> Error {
        let message = format!(
            "Cannot read {} through {}, which has no ET_DATA on this system: {why}. Ask for fewer columns, have SAP note 2246160 \
             applied, or set read_function to a function with wider rows, such as /SAPDS/RFC_READ_TABLE2.",
            self.table.name, self.function.name
        );
        Error::new(Kind::Data, message).on_table(&self.table.name)
    }
}
