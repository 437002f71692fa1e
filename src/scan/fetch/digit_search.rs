//! Finds the leading digits that DATA has replaced with `*`, by a binary search with WHERE clauses. One search
//! serves all such rows of a reply.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use arrow_array::types::{Decimal128Type, DecimalType};

use crate::decode::Flaw;
use crate::error::Error;
use crate::filter::{Condition, InjectionCheck, Literal};
use crate::schema::{Field, SapType};
use crate::transport::Failure;

/// The first digits of this century's time stamps. SAP cuts every TIMESTAMPL, so these are tried first.
const CENTURY: i128 = 20;

/// The start of a number: its sign, and the digits that were lost.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct LeadingDigits {
    sign: i128,
    /// The place value of the last lost digit, such as 1000.
    unit: i128,
    digits: i128,
}

impl LeadingDigits {
    /// The whole number without its decimal point, given SAP's text for the rest.
    pub fn value(self, text: &str) -> i128 {
        self.sign * digits(text).fold(self.digits, |value, digit| 10 * value + i128::from(digit))
    }

    /// Selects the numbers with these leading digits.
    pub fn condition(self, field: &Field) -> Result<Condition, Error> {
        self.up_to(self.digits, field)
    }

    /// Selects the numbers whose lost digits are from these to `last`.
    fn up_to(self, last: i128, field: &Field) -> Result<Condition, Error> {
        let ends = [self.digits * self.unit, ((last + 1) * self.unit - 1).min(largest(field, self.sign))];
        let operators = if self.sign > 0 { [">=", "<="] } else { ["<=", ">="] };
        let compare = |(operator, end)| {
            let text = Decimal128Type::format_decimal(self.sign * end, 38, field.decimals as i8);
            let literal = Literal::new(&text, InjectionCheck::STRICTEST).map_err(Error::internal)?;
            Ok(Condition::compare(&field.name, operator, &literal))
        };
        let range = operators.into_iter().zip(ends).map(compare).collect::<Result<Vec<_>, Error>>()?;
        // The database's NULL reads as zero, and SAP cuts even that where all digits are decimals.
        let null = (self.digits == 0).then(|| Condition::is_null(&field.name));
        Ok(Condition::any([Condition::all(range)].into_iter().chain(null)))
    }
}

/// Makes one call, and says for each row of the first reply whether it also meets the condition.
pub type Select<'a> = &'a dyn Fn(Condition) -> Result<Vec<bool>, Failure>;

/// The lead of each of these cut values that is found, by row.
pub fn search(
    field: &Field,
    flaws: &[&Flaw],
    select: Select<'_>,
) -> Result<HashMap<usize, LeadingDigits>, Failure> {
    let mut search = Search { field, select, found: HashMap::new() };
    for sign in [1, -1] {
        // A slot of one character does not even show the sign.
        let has_sign = |text: &str| text == "*" || text.ends_with('-') == (sign < 0);
        let mut flaws = flaws.to_vec();
        flaws.retain(|flaw| has_sign(&flaw.text) && !search.found.contains_key(&flaw.row));
        let Some(left) = flaws.first().map(|flaw| digits(&flaw.text).count()) else { continue };
        if left > field.length.min(31) {
            continue;
        }
        let alike = flaws.iter().filter(|flaw| digits(&flaw.text).count() == left);
        let mut rows: Vec<_> = alike.map(|flaw| flaw.row).collect();
        let lead = LeadingDigits { sign, unit: 10i128.pow(left as u32), digits: 0 };
        if (field.length, field.decimals) == (21, 7) {
            search.halve(lead, CENTURY..=CENTURY, rows.clone())?;
            rows.retain(|row| !search.found.contains_key(row));
        }
        // The `*` stands for two characters at least. Left of the point, those are digits.
        let least = if left > field.decimals { 10 } else { 0 };
        search.halve(lead, least..=largest(field, sign) / lead.unit, rows)?;
    }
    Ok(search.found)
}

struct Search<'a> {
    field: &'a Field,
    select: Select<'a>,
    found: HashMap<usize, LeadingDigits>,
}

impl Search<'_> {
    fn halve(
        &mut self,
        lead: LeadingDigits,
        lost: RangeInclusive<i128>,
        rows: Vec<usize>,
    ) -> Result<(), Failure> {
        if rows.is_empty() || lost.is_empty() {
            return Ok(());
        }
        let (first, last) = lost.into_inner();
        let (lead, middle) = (LeadingDigits { digits: first, ..lead }, first.midpoint(last));
        let is_selected = (self.select)(lead.up_to(middle, self.field)?)?;
        let (lower, upper): (Vec<_>, Vec<_>) = rows.into_iter().partition(|&row| is_selected[row]);
        if first == middle {
            self.found.extend(lower.into_iter().map(|row| (row, lead)));
        } else {
            self.halve(lead, first..=middle, lower)?;
        }
        self.halve(lead, middle + 1..=last, upper)
    }
}

fn largest(field: &Field, sign: i128) -> i128 {
    let bits = match field.sap_type {
        SapType::Int2 => 15,
        SapType::Int4 => 31,
        SapType::Int8 => 63,
        _ => return 10i128.pow(field.length.min(31) as u32) - 1,
    };
    (1 << bits) - i128::from(sign > 0)
}

fn digits(text: &str) -> impl Iterator<Item = u32> {
    text.chars().filter_map(|c| c.to_digit(10))
}
