//! Decodes the DATA of one reply into Arrow columns, or reports that it has lost something.

use std::sync::Arc;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::Decimal128Type;

use super::FetchPlan;
use crate::decode::{Column, Decoded, Flaw, FlawKind, RowDecoder, Slot};
use crate::dictionary::FieldPlace;
use crate::error::{Error, Kind};
use crate::schema::{Field, Generation, SapType};
use crate::transport::{Failure, Results};

/// Columns are named by their index among the fields that were asked for.
pub struct Reply<'a> {
    pub plan: &'a FetchPlan,
    pub results: &'a dyn Results,
    pub output: &'static str,
    pub rows: usize,
    pub places: Vec<FieldPlace>,
}

impl Reply<'_> {
    /// `None` if DATA cut a number, and the call `can_switch` to ET_DATA, which would bring it whole.
    pub fn decode_rows(
        &self,
        columns: &[(Column, usize)],
        can_switch: bool,
    ) -> Result<Option<Vec<Decoded>>, Failure> {
        let function = &self.plan.function;
        let slots = columns
            .iter()
            .map(|(column, index)| Ok((column.clone(), self.slot(&column.field, self.places[*index])?)));
        let mut decoder = RowDecoder::new(&slots.collect::<Result<Vec<_>, Failure>>()?, self.rows);
        self.results.blocks(self.output, &mut |block| decoder.push(block))?;
        let mut decoded = decoder.finish()?;
        for ((column, _), decoded) in columns.iter().zip(&mut decoded) {
            if function.generation == Generation::Early {
                flag_possibly_negative(&column.field, decoded);
            }
            if can_switch && is_cut(column, decoded) {
                return Ok(None);
            }
        }
        Ok(Some(decoded))
    }

    fn slot(&self, field: &Field, FieldPlace { offset, length, .. }: FieldPlace) -> Result<Slot, Failure> {
        match field.sap_type {
            // The early generation reports one character less than it fills.
            SapType::Packed if self.plan.function.generation == Generation::Early => {
                Ok(Slot { offset, length: length.max(field.length + 1) })
            }
            SapType::Char | SapType::Numc | SapType::LongChar if length < field.length => {
                let message = format!(
                    "SAP gave column {} of {} {length} characters, and the dictionary says {}. If the table has just changed, read it again.",
                    field.name, self.plan.table.name, field.length
                );
                Err(Error::new(Kind::Data, message).on_column(&field.name).into())
            }
            _ => Ok(Slot { offset, length }),
        }
    }
}

/// Keys and unparsed text carry no flaws, so there the `*` itself is the mark.
fn is_cut(column: &Column, decoded: &Decoded) -> bool {
    decoded.flaws.iter().any(|flaw| flaw.kind == FlawKind::Cut)
        || (column.field.sap_type.is_fixed_point()
            && decoded.array.as_string_opt::<i32>().is_some_and(|text| text.value_data().contains(&b'*')))
}

/// The early generation drops the minus sign of a number that uses all its digits, and leaves no mark. So every
/// such number counts as cut.
fn flag_possibly_negative(field: &Field, decoded: &mut Decoded) {
    let Some(numbers) = decoded.array.as_primitive_opt::<Decimal128Type>().filter(|_| field.decimals > 0)
    else {
        return;
    };
    // With one place before the point, the leading zero fills the slot too.
    let least = if field.length > field.decimals + 1 { 10i128.pow(field.length as u32 - 1) } else { 1 };
    let full: Vec<_> =
        (0..numbers.len()).filter(|&row| numbers.is_valid(row) && numbers.value(row) >= least).collect();
    if !full.is_empty() {
        decoded.flaws.extend(full.into_iter().map(|row| Flaw {
            row,
            kind: FlawKind::Cut,
            text: numbers.value_as_string(row),
        }));
        decoded.flaws.sort_by_key(|flaw| flaw.row);
        decoded.array = Arc::new(
            numbers
                .unary_opt::<_, Decimal128Type>(|n| (n < least).then_some(n))
                .with_data_type(numbers.data_type().clone()),
        );
    }
}
