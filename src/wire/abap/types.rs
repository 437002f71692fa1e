//! The types of parameters: scalars, structures and tables, nested within fixed limits.
//!
//! A type is *flat* if its values have a fixed size. It is *deep* if it holds a string or a table at any depth.

use std::collections::HashSet;
use std::sync::Arc;

use crate::wire::Malformed;

/// The most structures and tables that may lie inside each other. It bounds every recursion over a type or a value.
pub const MAX_DEPTH: usize = 32;
/// The most fields in one parameter, counted through all levels.
const MAX_FIELDS: usize = 100_000;
/// The most bytes in a scalar or a structure, without its strings and tables.
const MAX_WIDTH: usize = 1 << 20;
/// A string or a table takes this many bytes in a structure, which refer to its content.
pub(super) const REFERENCE: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Char,
    Numc,
    Date,
    Time,
    Raw,
    Packed,
    Int1,
    Int2,
    Int4,
    Int8,
    Float,
    DecFloat16,
    DecFloat34,
    UtcLong,
    String,
    XString,
}

/// ABAP's letter for each kind, and its bytes if those are fixed.
#[rustfmt::skip]
const LETTERS: [(&str, Kind, Option<usize>); 24] = [
    ("C", Kind::Char, None), ("N", Kind::Numc, None), ("D", Kind::Date, Some(16)), ("T", Kind::Time, Some(12)),
    ("X", Kind::Raw, None), ("P", Kind::Packed, None), ("b", Kind::Int1, Some(1)), ("s", Kind::Int2, Some(2)),
    ("I", Kind::Int4, Some(4)), ("8", Kind::Int8, Some(8)), ("F", Kind::Float, Some(8)),
    ("a", Kind::DecFloat16, Some(8)), ("e", Kind::DecFloat34, Some(16)), ("p", Kind::UtcLong, Some(8)),
    ("g", Kind::String, Some(REFERENCE)), ("y", Kind::XString, Some(REFERENCE)),
    // UTCSECOND, UTCMINUTE, DTDAY, DTWEEK, DTMONTH, TSECOND, TMINUTE and CDAY travel as plain counts.
    ("n", Kind::Int8, Some(8)), ("w", Kind::Int8, Some(8)), ("d", Kind::Int4, Some(4)), ("7", Kind::Int4, Some(4)),
    ("x", Kind::Int4, Some(4)), ("t", Kind::Int4, Some(4)), ("i", Kind::Int2, Some(2)), ("c", Kind::Int2, Some(2)),
];

impl Kind {
    pub fn of_letter(letter: &str) -> Option<Self> {
        LETTERS.iter().find(|it| it.0 == letter).map(|it| it.1)
    }

    fn facts(self) -> (&'static str, Option<usize>) {
        LETTERS.iter().find(|it| it.1 == self).map_or(("", None), |it| (it.0, it.2))
    }

    pub fn letter(self) -> &'static str {
        self.facts().0
    }

    /// Whether a value is a fixed number of characters.
    pub fn is_characters(self) -> bool {
        matches!(self, Self::Char | Self::Numc | Self::Date | Self::Time)
    }

    pub fn is_string(self) -> bool {
        matches!(self, Self::String | Self::XString)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Scalar {
    pub kind: Kind,
    /// Bytes on a Unicode system.
    pub width: usize,
    pub decimals: usize,
}

impl Scalar {
    /// `width` and `decimals` count only for the kinds that leave them open.
    pub fn new(kind: Kind, width: usize, decimals: usize) -> Result<Self, Malformed> {
        let width = kind.facts().1.unwrap_or(width);
        let decimals = if kind == Kind::Packed { decimals } else { 0 };
        let most = if kind == Kind::Packed { 16 } else { MAX_WIDTH };
        if !(1..=most).contains(&width) || decimals > 31 || (kind.is_characters() && width % 2 == 1) {
            let letter = kind.letter();
            return Err(Malformed(format!(
                "type {letter} cannot have {width} bytes and {decimals} decimals"
            )));
        }
        Ok(Self { kind, width, decimals })
    }

    /// Characters, digits or bytes, as the dictionary counts them. 0 where the kind has no length to choose.
    pub fn length(self) -> usize {
        match self.kind {
            Kind::Packed => 2 * self.width - 1,
            Kind::Raw => self.width,
            kind if kind.is_characters() => self.width / 2,
            _ => 0,
        }
    }

    /// The dictionary's name for the type, without a length.
    pub fn name(self) -> &'static str {
        match self.kind {
            Kind::Char => "CHAR",
            Kind::Numc => "NUMC",
            Kind::Date => "DATS",
            Kind::Time => "TIMS",
            Kind::Raw => "RAW",
            Kind::Packed => "DEC",
            Kind::Int1 => "INT1",
            Kind::Int2 => "INT2",
            Kind::Int4 => "INT4",
            Kind::Int8 => "INT8",
            Kind::Float => "FLTP",
            Kind::DecFloat16 => "DECFLOAT16",
            Kind::DecFloat34 => "DECFLOAT34",
            Kind::UtcLong => "UTCLONG",
            Kind::String => "STRING",
            Kind::XString => "RAWSTRING",
        }
    }
}

impl std::fmt::Display for Scalar {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.kind {
            Kind::Char | Kind::Numc | Kind::Raw => write!(f, "{}({})", self.name(), self.length()),
            Kind::Packed => write!(f, "DEC({},{})", self.length(), self.decimals),
            _ => f.write_str(self.name()),
        }
    }
}

/// Cloning a type is cheap.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Type {
    Scalar(Scalar),
    Structure(Arc<Structure>),
    Table(Arc<TableType>),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Field {
    pub name: String,
    pub type_: Type,
    pub description: String,
}

/// Where the fields of a structure start, and its bytes with the padding at its end.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Placement {
    pub offsets: Vec<usize>,
    pub width: usize,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Structure {
    pub name: String,
    pub fields: Vec<Field>,
    /// For one byte in a character, and for two.
    placements: [Placement; 2],
    shape: Shape,
    initial: Vec<u8>,
}

#[derive(Debug, PartialEq, Eq)]
pub struct TableType {
    /// Empty for a TABLES parameter, which is declared by its row.
    pub name: String,
    pub row: Type,
}

/// What is known of a type without a walk through it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
struct Shape {
    depth: usize,
    fields: usize,
    is_flat: bool,
    alignments: [usize; 2],
}

impl Shape {
    fn checked(self, name: &str) -> Result<Self, Malformed> {
        if self.depth > MAX_DEPTH || self.fields > MAX_FIELDS {
            return Err(Malformed(format!(
                "type {name} exceeds the limit of {MAX_DEPTH} levels or of {MAX_FIELDS} fields"
            )));
        }
        Ok(self)
    }
}

impl Type {
    pub fn scalar(kind: Kind, width: usize, decimals: usize) -> Result<Self, Malformed> {
        Scalar::new(kind, width, decimals).map(Self::Scalar)
    }

    pub fn table(name: &str, row: Self) -> Result<Self, Malformed> {
        let table = Self::Table(Arc::new(TableType { name: name.to_owned(), row }));
        table.shape().checked(name).map(|_| table)
    }

    /// A structure with each field at the next multiple of its alignment.
    pub fn structure(name: &str, fields: Vec<Field>) -> Result<Self, Malformed> {
        Self::placed_structure(name, fields, [None, None])
    }

    /// A structure with the placements that SAP has given, which can have more padding than the fields explain. Those
    /// of a deep structure are not used, since it travels by the names of its fields. The Unicode placement stands in
    /// for a missing other one, which only a system that is not Unicode needs.
    pub fn placed_structure(
        name: &str,
        fields: Vec<Field>,
        given: [Option<Placement>; 2],
    ) -> Result<Self, Malformed> {
        let shapes = Vec::from_iter(fields.iter().map(|field| field.type_.shape()));
        let shape = Shape {
            depth: 1 + shapes.iter().map(|it| it.depth).max().unwrap_or(0),
            fields: shapes.iter().map(|it| 1 + it.fields).sum(),
            is_flat: shapes.iter().all(|it| it.is_flat),
            alignments: [0, 1].map(|index| shapes.iter().map(|it| it.alignments[index]).max().unwrap_or(1)),
        }
        .checked(name)?;
        let names: HashSet<_> = fields.iter().map(|field| &field.name).collect();
        if fields.is_empty() || names.len() < fields.len() {
            return Err(Malformed(format!("structure {name} has no fields, or two of one name")));
        }
        let [narrow, unicode] = given.map(|placement| placement.filter(|_| shape.is_flat));
        let narrow = narrow.or_else(|| unicode.clone());
        let placements = [(narrow, 1), (unicode, 2)].map(|(given, character_bytes)| {
            let placement = given.unwrap_or_else(|| aligned(&fields, shape, character_bytes));
            holds(&placement, &fields, character_bytes).then_some(placement)
        });
        let [Some(narrow), Some(unicode)] = placements else {
            return Err(Malformed(format!(
                "the fields of structure {name} overlap, or exceed its width or the limit of {MAX_WIDTH} bytes"
            )));
        };
        let mut initial = vec![0; unicode.width];
        for (field, &offset) in fields.iter().zip(&unicode.offsets) {
            field.type_.clear(&mut initial[offset..][..field.type_.width()]);
        }
        let (name, placements) = (name.to_owned(), [narrow, unicode]);
        Ok(Self::Structure(Arc::new(Structure { name, fields, placements, shape, initial })))
    }

    fn shape(&self) -> Shape {
        match self {
            Self::Scalar(Scalar { kind, width, .. }) => {
                let alignments = match kind {
                    Kind::Raw | Kind::Packed => [1, 1],
                    kind if kind.is_characters() => [1, 2],
                    kind if kind.is_string() => [4, 4],
                    _ => [*width; 2],
                };
                Shape { depth: 0, fields: 0, is_flat: !kind.is_string(), alignments }
            }
            Self::Structure(structure) => structure.shape,
            Self::Table(table) => {
                let row = table.row.shape();
                Shape { depth: row.depth + 1, is_flat: false, alignments: [4, 4], ..row }
            }
        }
    }

    pub fn is_flat(&self) -> bool {
        self.shape().is_flat
    }

    /// The bytes of a value on a Unicode system.
    #[inline]
    pub fn width(&self) -> usize {
        self.width_for(2)
    }

    #[inline]
    pub fn width_for(&self, character_bytes: usize) -> usize {
        match self {
            Self::Scalar(scalar) if scalar.kind.is_characters() => scalar.width / 2 * character_bytes,
            Self::Scalar(scalar) => scalar.width,
            Self::Structure(structure) => structure.placement(character_bytes).width,
            Self::Table(_) => REFERENCE,
        }
    }

    /// The bytes of a value up to the end of its last field.
    pub fn unpadded_width(&self) -> usize {
        let Self::Structure(structure) = self else { return self.width() };
        structure.places().last().map_or(0, |(field, offset)| offset + field.type_.unpadded_width())
    }

    /// The type of a table's rows.
    pub fn row(&self) -> Option<&Self> {
        if let Self::Table(table) = self { Some(&table.row) } else { None }
    }

    /// The fields of a structure. Any other type has none.
    pub fn fields(&self) -> &[Field] {
        if let Self::Structure(structure) = self { &structure.fields } else { &[] }
    }

    /// Writes the initial value into the `width` bytes of `slot`.
    pub fn clear(&self, slot: &mut [u8]) {
        match self {
            Self::Scalar(Scalar { kind: Kind::Char, .. }) => slot.as_chunks_mut().0.fill([b' ', 0]),
            Self::Scalar(Scalar { kind, .. }) if kind.is_characters() => {
                slot.as_chunks_mut().0.fill([b'0', 0])
            }
            Self::Scalar(Scalar { kind, .. }) => {
                let end: &[u8] = match kind {
                    Kind::Packed => &[0x0c],
                    Kind::DecFloat16 => &[0x38, 0x22],
                    Kind::DecFloat34 => &[0x08, 0x22],
                    _ => &[],
                };
                let (zeros, last) = slot.split_at_mut(slot.len() - end.len());
                zeros.fill(0);
                last.copy_from_slice(end);
            }
            Self::Structure(structure) => slot.copy_from_slice(&structure.initial),
            Self::Table(_) => slot.fill(0),
        }
    }

    /// Appends an initial value to `rows`, and returns its bytes.
    pub fn append_to<'a>(&self, rows: &'a mut Vec<u8>) -> &'a mut [u8] {
        let start = rows.len();
        rows.resize(start + self.width(), 0);
        self.clear(&mut rows[start..]);
        &mut rows[start..]
    }
}

impl Structure {
    pub fn placement(&self, character_bytes: usize) -> &Placement {
        &self.placements[character_bytes - 1]
    }

    /// Each field, with its offset on a Unicode system.
    #[inline]
    pub fn places(&self) -> impl ExactSizeIterator<Item = (&Field, usize)> + Clone {
        self.fields.iter().zip(self.placement(2).offsets.iter().copied())
    }

    /// The field of this name, and its bytes in `slot`, which is a whole structure.
    pub fn slot_of<'a>(&self, name: &str, slot: &'a mut [u8]) -> Option<(&Field, &'a mut [u8])> {
        let (field, offset) = self.places().find(|(field, _)| field.name == name)?;
        Some((field, &mut slot[offset..][..field.type_.width()]))
    }
}

fn aligned(fields: &[Field], shape: Shape, character_bytes: usize) -> Placement {
    let mut end = 0usize;
    let place = |field: &Field| {
        let start = end.next_multiple_of(field.type_.shape().alignments[character_bytes - 1]);
        end = start + field.type_.width_for(character_bytes);
        start
    };
    let offsets = fields.iter().map(place).collect();
    Placement { offsets, width: end.next_multiple_of(shape.alignments[character_bytes - 1]) }
}

/// Whether the fields follow each other within the width.
fn holds(placement: &Placement, fields: &[Field], character_bytes: usize) -> bool {
    let next_starts = placement.offsets.iter().skip(1).chain([&placement.width]);
    let mut places = fields.iter().zip(&placement.offsets).zip(next_starts);
    placement.offsets.len() == fields.len()
        && placement.width <= MAX_WIDTH
        && places.all(|((field, start), next)| start + field.type_.width_for(character_bytes) <= *next)
}
