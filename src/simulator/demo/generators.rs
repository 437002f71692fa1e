//! Columns whose values are computed from the seed and the row's index.

use crate::simulator::data::{Cell, Column, Definition, Scratch, Source, Table};

/// The input from which one cell's value is computed.
#[derive(Clone, Copy)]
pub struct Draw {
    pub row: u32,
    /// Random bits that belong to this cell.
    pub random: u64,
}

impl Draw {
    /// A random number below `bound`. Each `nth` from 0 to 3 uses different bits, so one cell can draw four
    /// numbers.
    pub fn below(self, nth: u32, bound: u32) -> u32 {
        (((self.random.rotate_left(16 * nth) >> 32) * u64::from(bound)) >> 32) as u32
    }
}

type Compute = dyn for<'a> Fn(Draw, &'a mut Scratch) -> Cell<'a> + Send + Sync;

/// Computes a column's value for any row. The same row always gives the same value.
pub struct Generator(Box<Compute>);

/// SplitMix64: any two inputs give unrelated outputs.
#[inline]
pub fn mix(seed: u64, index: u64) -> u64 {
    let mut bits = seed.wrapping_add(index.wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

/// A seed of its own for each name.
pub fn named_seed(seed: u64, name: &str) -> u64 {
    name.bytes().fold(seed, |seed, byte| mix(seed, byte.into()))
}

#[inline]
pub fn push(out: &mut Vec<u16>, ascii: &str) {
    out.extend(ascii.bytes().map(u16::from));
}

#[inline]
pub fn push_digits(out: &mut Vec<u16>, mut number: u64, width: usize) {
    let start = out.len();
    out.resize(start + width, b'0'.into());
    for digit in out[start..].iter_mut().rev() {
        *digit += (number % 10) as u16;
        number /= 10;
    }
}

fn generator(
    compute: impl for<'a> Fn(Draw, &'a mut Scratch) -> Cell<'a> + Send + Sync + 'static,
) -> Generator {
    Generator(Box::new(compute))
}

pub fn text(write: impl Fn(Draw, &mut Vec<u16>) + Send + Sync + 'static) -> Generator {
    generator(move |draw, scratch| {
        scratch.text.clear();
        write(draw, &mut scratch.text);
        Cell::Text(&scratch.text)
    })
}

/// A text that follows from the row's index alone.
pub fn by_row<Text: AsRef<str>>(compute: impl Fn(u32) -> Text + Send + Sync + 'static) -> Generator {
    text(move |draw, out| out.extend(compute(draw.row).as_ref().encode_utf16()))
}

pub fn number(compute: impl Fn(Draw) -> i64 + Send + Sync + 'static) -> Generator {
    generator(move |draw, _| Cell::Number(compute(draw).into()))
}

/// The entries of a list that is written with commas.
fn entries(list: &str) -> Vec<Vec<u16>> {
    list.split(',').map(|entry| entry.encode_utf16().collect()).collect()
}

/// A random entry of a comma-separated list. Earlier entries are more frequent.
pub fn one_of(list: &str) -> Generator {
    let entries = entries(list);
    let count = entries.len() as u32;
    text(move |draw, out| out.extend(&entries[draw.below(0, count).min(draw.below(2, count)) as usize]))
}

/// The entries of a list in turn, each for `run` rows.
pub fn in_turn(run: u32, list: &str) -> Generator {
    let entries = entries(list);
    text(move |draw, out| out.extend(&entries[(draw.row / run % entries.len() as u32) as usize]))
}

/// A number of `width` digits that counts up from `first`. It stays the same for `run` rows, and starts again after
/// `period` steps.
pub fn counter(first: u64, run: u32, period: u32, width: usize) -> Generator {
    text(move |draw, out| push_digits(out, first + u64::from(draw.row / run % period), width))
}

/// A random one of the `count` numbers from `first` on, as `width` digits.
pub fn code(first: u64, count: u32, width: usize) -> Generator {
    text(move |draw, out| push_digits(out, first + u64::from(draw.below(0, count)), width))
}

/// `filled` in `percent` of the rows, and `otherwise` in the rest.
pub fn sometimes(percent: u32, filled: Generator, otherwise: Generator) -> Generator {
    generator(move |draw, scratch| {
        let chosen = if (mix(draw.random, 0) as u32) % 100 < percent { &filled } else { &otherwise };
        (chosen.0)(draw, scratch)
    })
}

pub fn blank() -> Generator {
    generator(|_, _| Cell::Text(&[]))
}

pub fn date(first_year: u32, years: u32) -> Generator {
    text(move |draw, out| {
        let (year, month, day) =
            (first_year + draw.below(0, years), 1 + draw.below(1, 12), 1 + draw.below(2, 28));
        push_digits(out, (year * 10_000 + month * 100 + day).into(), 8);
    })
}

/// A date that is often unset: zeros as a rule, and blanks now and then.
pub fn optional_date(percent: u32) -> Generator {
    sometimes(percent, date(2023, 4), one_of("00000000,00000000,00000000,"))
}

pub fn time() -> Generator {
    text(|draw, out| {
        push_digits(
            out,
            (draw.below(0, 24) * 10_000 + draw.below(1, 60) * 100 + draw.below(2, 60)).into(),
            6,
        );
    })
}

/// A number of up to `digits` digits, with every magnitude equally likely.
pub fn amount(digits: u32, negative_percent: u32) -> Generator {
    number(move |draw| {
        let magnitude = (mix(draw.random, 1) % 10u64.pow(digits - draw.below(0, digits - 2))) as i64;
        if draw.below(1, 100) < negative_percent { -magnitude } else { magnitude }
    })
}

pub fn optional_amount(percent: u32, digits: u32) -> Generator {
    sometimes(percent, amount(digits, 20), number(|_| 0))
}

pub fn integer(bound: u32) -> Generator {
    number(move |draw| draw.below(0, bound).into())
}

/// The length of a row's blob: about 250 bytes on average, and a megabyte in one row of 400,000.
pub fn blob_length(seed: u64, row: u32) -> u32 {
    let draw = Draw { row, random: mix(seed, row.into()) };
    match draw.below(0, 1000) {
        _ if row % 400_000 == 123_456 => 1_000_000 + draw.below(2, 50_000),
        0..10 => 0,
        10..970 => 24 + draw.below(2, 320),
        _ => 500 + draw.below(2, 3800),
    }
}

/// Bytes that do not compress.
pub fn blob(seed: u64) -> Generator {
    generator(move |draw, scratch| {
        let length = blob_length(seed, draw.row) as usize;
        scratch.bytes.resize(length.next_multiple_of(8), 0);
        for (index, chunk) in scratch.bytes.as_chunks_mut().0.iter_mut().enumerate() {
            *chunk = mix(draw.random, index as u64).to_le_bytes();
        }
        Cell::Bytes(&scratch.bytes[..length])
    })
}

/// Builds a table of computed columns. Nothing sorts its rows, so the generators of the key must ascend with the
/// row.
pub struct TableBuilder {
    definition: Definition,
    generators: GeneratedRows,
    seed: u64,
}

struct GeneratedRows {
    rows: usize,
    /// Each column's seed and generator.
    columns: Vec<(u64, Generator)>,
}

impl Source for GeneratedRows {
    fn rows(&self) -> usize {
        self.rows
    }

    #[inline]
    fn cell<'a>(&'a self, row: usize, column: usize, scratch: &'a mut Scratch) -> Cell<'a> {
        let (seed, Generator(compute)) = &self.columns[column];
        compute(Draw { row: row as u32, random: mix(*seed, row as u64) }, scratch)
    }
}

impl TableBuilder {
    pub fn new(name: &str, description: &str, rows: usize, seed: u64) -> Self {
        Self {
            definition: Definition::built_in(name, description, &[]),
            generators: GeneratedRows { rows, columns: Vec::new() },
            seed: named_seed(seed, name),
        }
    }

    /// Adds a column written as for `Column::built_in`. After it may stand `> FIELD` or `> TABLE-FIELD` for
    /// its currency or unit, or `= EXIT` for its conversion exit.
    pub fn with(mut self, definition: &str, description: &str, generator: Generator) -> Self {
        let (definition, exit) = definition.split_once(" = ").unwrap_or((definition, ""));
        let (definition, reference) = definition.split_once(" > ").unwrap_or((definition, ""));
        let (table, field) = reference.split_once('-').unwrap_or(("", reference));
        self.generators.columns.push((mix(self.seed, self.width() as u64), generator));
        let column = Column::built_in(definition);
        self.definition.columns.push(Column {
            description: description.into(),
            conversion_exit: if exit.is_empty() { column.conversion_exit } else { exit.into() },
            reference: (!field.is_empty()).then(|| (table.into(), field.into())),
            ..column
        });
        self
    }

    /// Gives the last column another data element than its name.
    pub fn of_element(mut self, data_element: &str) -> Self {
        if let Some(column) = self.definition.columns.last_mut() {
            column.data_element = data_element.into();
        }
        self
    }

    pub fn width(&self) -> usize {
        self.definition.columns.len()
    }

    pub fn finish(self) -> Table {
        Table::sorted(self.definition, self.generators)
    }
}
