//! Which columns travel in which call, and by which route.
//!
//! DATA is compressed, but only 512 characters wide, and it loses parts of some types. ET_DATA has neither limit,
//! but it runs the conversion exits of a few types. A read uses one call for each page wherever one route carries
//! all its columns exactly, since only one call is sure to show one version of a row. Otherwise the columns are
//! split into groups. Each group repeats the key, by which the groups are joined.

use std::collections::BTreeSet;

use crate::error::{Error, Kind, Result};
use crate::schema::{ClientScope, Field, ReadFunction, SapType, Table, Uniqueness};

/// A preselection is used if a page's rows are at least this many times as wide as its own.
const PRESELECTION_GAIN: usize = 4;
const WIDER: &str = "set read_function to a function with wider rows, such as /SAPDS/RFC_READ_TABLE2";

/// The columns of one call, and its route.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ColumnGroup {
    /// Positions in the table, in dictionary order, which is the one order that every generation keeps.
    pub fields: Vec<usize>,
    pub et_data: bool,
}

/// The calls that make up each page of a read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Layout {
    /// The leading key columns, which every group holds. A client that may tell rows apart comes last.
    pub key: Vec<usize>,
    /// Whether those are sure to tell all rows apart.
    pub unique: bool,
    pub groups: Vec<ColumnGroup>,
    /// The key alone, for scouting. Without a key it is the first group, because SAP takes no columns for all.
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
        if let Some(field) = packer.fields(columns).find(|field| !packer.can_carry(field)) {
            return Err(packer.column_refusal(field));
        }
        let mut whole = table.key();
        whole.extend((table.guarantee.clients == ClientScope::Unknown).then_some(0));
        let readable = packer.fields(&whole).take_while(|field| packer.can_carry(field)).count();
        // A table's key is nearly always unique even where SAP has not confirmed that, and the join checks that it
        // is.
        let identifies = table.guarantee.uniqueness != Uniqueness::Declared
            && packer
                .fields(&whole)
                .all(|field| function.et_data_is_exact(field) || function.data_is_exact(field));
        // If the key leaves no room for the columns, its last columns are dropped. Groups can then not be joined.
        let layout = (0..=readable).rev().find_map(|length| {
            let (key, can_join) = (&whole[..length], identifies && length == whole.len());
            let groups = packer.groups(key, columns).filter(|groups| can_join || groups.len() == 1)?;
            let unique = can_join && table.guarantee.is_unique();
            let probe = if key.is_empty() { groups[0].clone() } else { packer.one_call(key)? };
            Some(Self { key: key.to_vec(), unique, groups, probe })
        });
        layout.ok_or_else(|| packer.join_refusal(&whole, columns))
    }

    /// A narrow call for the key and the `tested` columns, if finding the wanted rows first saves much transfer.
    pub fn preselection(
        &self,
        table: &Table,
        function: &ReadFunction,
        tested: &[usize],
    ) -> Option<ColumnGroup> {
        let packer = Packer { table, function };
        let narrow = packer.one_call(&[&self.key, tested].concat())?;
        let is_wide = |group: &ColumnGroup| {
            packer.fields(&group.fields).any(|field| field.sap_type.is_string())
                || packer.width(&group.fields) >= PRESELECTION_GAIN * packer.width(&narrow.fields)
        };
        (self.groups.len() > 1 || (self.unique && is_wide(&self.groups[0]))).then_some(narrow)
    }
}

impl Packer<'_> {
    fn fields(&self, columns: &[usize]) -> impl Iterator<Item = &Field> {
        columns.iter().map(|&column| self.table.fields[column].as_ref())
    }

    fn width(&self, columns: &[usize]) -> usize {
        self.fields(columns).map(|field| self.function.slot(field)).sum()
    }

    fn can_carry(&self, field: &Field) -> bool {
        self.function.et_data_is_exact(field)
            || (!field.sap_type.is_string() && self.function.slot(field) <= self.function.width())
    }

    /// Whether only ET_DATA returns the field exactly. Where neither route does, DATA is used, because its losses
    /// can be detected.
    fn needs_et_data(&self, field: &Field) -> bool {
        self.function.et_data_is_exact(field) && !self.function.data_is_exact(field)
    }

    fn suits_et_data(&self, columns: &[usize]) -> bool {
        self.function.et_data && self.fields(columns).all(|field| self.function.et_data_is_exact(field))
    }

    fn suits_data(&self, columns: &[usize]) -> bool {
        !self.fields(columns).any(|field| self.needs_et_data(field))
            && self.width(columns) <= self.function.width()
    }

    fn one_call(&self, columns: &[usize]) -> Option<ColumnGroup> {
        let fields = Vec::from_iter(BTreeSet::from_iter(columns.iter().copied()));
        let et_data = !self.suits_data(&fields);
        (!et_data || self.suits_et_data(&fields)).then_some(ColumnGroup { fields, et_data })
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

    /// Packs the columns into few groups: one for all that ET_DATA can carry, and the rest into DATA, widest first.
    fn groups(&self, key: &[usize], columns: &[usize]) -> Option<Vec<ColumnGroup>> {
        let units = self.units(key, columns);
        if let Some(group) = self.one_call(&[key, &units.concat()].concat()) {
            return Some(vec![group]);
        }
        let (by_et_data, mut by_data): (Vec<_>, Vec<_>) =
            units.into_iter().partition(|unit| self.suits_et_data(&[key, unit].concat()));
        by_data.sort_by_key(|unit| std::cmp::Reverse(self.width(unit)));
        let mut bins: Vec<(usize, Vec<usize>)> = Vec::new();
        for unit in by_data {
            let width = self.width(&unit);
            match bins.iter_mut().find(|(free, _)| *free >= width) {
                Some((free, bin)) => {
                    *free -= width;
                    bin.extend(unit);
                }
                None => bins.push((self.function.width().checked_sub(self.width(key) + width)?, unit)),
            }
        }
        let bins =
            bins.into_iter().map(|(_, bin)| bin).chain([by_et_data.concat()]).filter(|bin| !bin.is_empty());
        let groups: Option<Vec<_>> = bins.map(|bin| self.one_call(&[key, &bin].concat())).collect();
        groups.filter(|groups| !groups.is_empty())
    }

    fn column_refusal(&self, field: &Field) -> Error {
        let (width, note) = (self.function.width(), "have SAP note 2246160 applied");
        let (what, way_out) = match field.sap_type {
            SapType::Raw | SapType::LongRaw => (
                format!("has {} bytes", field.length),
                "Leave it out: no read function delivers more than 127 bytes of a RAW or LRAW".to_owned(),
            ),
            sap_type if sap_type.is_string() => {
                ("is a string".to_owned(), format!("Leave it out, or {note}"))
            }
            _ => (format!("is wider than {width} characters"), format!("Leave it out, {note}, or {WIDER}")),
        };
        let message = format!(
            "Cannot read {} through {}, which has no ET_DATA on this system: column {} {what}. {way_out}.{}",
            self.table.name,
            self.function.name,
            field.name,
            Table::packed_content_advice(&self.table.name)
        );
        Error::new(Kind::Data, message).on_table(&self.table.name).on_column(&field.name)
    }

    fn join_refusal(&self, key: &[usize], columns: &[usize]) -> Error {
        let (table, function) = (&self.table.name, &self.function.name);
        let message = if self.function.et_data {
            let all = Vec::from_iter(BTreeSet::from_iter(key.iter().chain(columns).copied()));
            let converted = self.fields(&all).filter(|field| !self.function.et_data_is_exact(field));
            format!(
                "Cannot read these columns of {table} together: some need ET_DATA, which would change {} by a \
                 conversion exit, and there is no unique key that both routes carry, by which to join two calls. \
                 Leave those columns out, or read them in a read of their own, without any RAW, float or string \
                 column, even one of the key.",
                converted.map(|field| field.name.as_str()).collect::<Vec<_>>().join(", ")
            )
        } else {
            format!(
                "Cannot read {table} through {function}, which has no ET_DATA on this system: the columns are wider \
                 than {} characters, and there is no unique key, or no room beside it, by which to join several \
                 calls. Ask for fewer columns, have SAP note 2246160 applied, or {WIDER}.",
                self.function.width()
            )
        };
        Error::new(Kind::Data, message).on_table(table)
    }
}
