//! Arrow buffers under construction. Unlike Arrow's builders, they let a kernel append in bulk.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::types::ByteArrayType;
use arrow_array::{ArrayRef, ArrowPrimitiveType, GenericByteArray, PrimitiveArray};
use arrow_buffer::{ArrowNativeType, BooleanBuffer, Buffer, NullBuffer, OffsetBuffer, ScalarBuffer};
use arrow_schema::{ArrowError, DataType};

use super::strip::{RowMask, STRIP};
use super::{FlawKind, memory};

/// How much to reserve for a column. Reserving too much is cheap: memory that is never written costs nothing, and
/// is given back at the end.
#[derive(Debug, Clone, Copy)]
pub struct Capacity {
    /// The expected number of rows.
    pub rows: usize,
    /// The expected size of all values, or 0 to estimate it from the first rows.
    pub bytes: usize,
}

/// The row count comes from the server and could be absurd, so reservations are capped. Beyond the cap, buffers
/// grow as rows arrive.
const MAX_ROWS_RESERVED: usize = 1 << 20;
const MAX_BYTES_RESERVED: usize = 256 << 20;

/// From this size on, an allocation may be a memory mapping of its own, and stays one if it shrinks. A process may
/// have only 65,000 of those, so a small result is copied out of a large reservation.
const MAPPED: usize = 128 << 10;

/// A bitmap with a set bit for each null row. It grows only when a null is marked.
#[derive(Default)]
pub struct Nulls(Vec<u64>);

impl Nulls {
    /// Marks row `first + i` as null for each bit `i` that is set in `rows`.
    pub fn mark(&mut self, first: usize, rows: u64) {
        if rows != 0 {
            let (word, bits) = (first / 64, u128::from(rows) << (first % 64));
            self.0.resize(self.0.len().max(word + 2), 0);
            self.0[word] |= bits as u64;
            self.0[word + 1] |= (bits >> 64) as u64;
        }
    }

    fn finish(mut self, rows: usize) -> Option<NullBuffer> {
        if self.0.is_empty() {
            return None;
        }
        self.0.resize(rows.div_ceil(64), 0);
        self.0.iter_mut().for_each(|word| *word = (!*word).to_le());
        Some(NullBuffer::new(BooleanBuffer::new(into_buffer(self.0), 0, rows)))
    }
}

/// A column of fixed-size values, such as numbers and dates.
pub struct FixedBuffer<T: ArrowPrimitiveType> {
    pub values: Vec<T::Native>,
    pub nulls: Nulls,
    data_type: DataType,
}

impl<T: ArrowPrimitiveType> FixedBuffer<T> {
    pub fn new(data_type: DataType, capacity: Capacity) -> Self {
        Self { values: reserved(capacity.rows.min(MAX_ROWS_RESERVED)), nulls: Nulls::default(), data_type }
    }

    /// Appends a value, or a null for `None` and for a flaw.
    pub fn push_parsed(&mut self, parsed: Result<Option<T::Native>, FlawKind>) -> Option<FlawKind> {
        let value = parsed.unwrap_or(None);
        self.nulls.mark(self.values.len(), value.is_none().into());
        self.values.push(value.unwrap_or_default());
        parsed.err()
    }

    /// Appends the `run` of a strip's values, with a null for each bit that is set in `nulls`.
    #[inline]
    pub fn extend_run(&mut self, values: &[T::Native; STRIP], nulls: RowMask, run: Range<usize>) {
        self.nulls.mark(self.values.len(), (u64::from(nulls) & ((1 << run.end) - 1)) >> run.start);
        self.values.extend_from_slice(&values[run]);
    }

    pub fn finish(self) -> Result<ArrayRef, ArrowError> {
        let nulls = self.nulls.finish(self.values.len());
        let array = PrimitiveArray::<T>::try_new(into_buffer(self.values).into(), nulls)?;
        Ok(Arc::new(array.with_data_type(self.data_type)))
    }
}

/// A column of strings or binary values. To add one, append to `bytes` and call [`Self::end_value`].
pub struct VariableBuffer {
    pub bytes: Vec<u8>,
    /// The offsets overflow beyond 2 GiB, and `finish` then returns an error.
    pub offsets: Vec<i32>,
    nulls: Nulls,
}

impl VariableBuffer {
    pub fn new(capacity: Capacity) -> Self {
        let mut offsets = reserved(capacity.rows.min(MAX_ROWS_RESERVED) + 1);
        offsets.push(0);
        Self { bytes: reserved(capacity.bytes.min(MAX_BYTES_RESERVED)), offsets, nulls: Nulls::default() }
    }

    /// Reserves at least `bytes` more. If the buffer has to grow, it grows for all rows to come, by the average
    /// length of the values so far. The field's length would be a poor estimate, since most values are far shorter.
    #[inline]
    pub fn reserve(&mut self, bytes: usize) {
        if self.bytes.capacity() - self.bytes.len() < bytes {
            self.grow(bytes);
        }
    }

    #[cold]
    fn grow(&mut self, bytes: usize) {
        let (length, rows) = (self.bytes.len(), self.offsets.len() - 1);
        let rows_to_come = if rows < STRIP { 0 } else { self.offsets.capacity() - self.offsets.len() };
        let expected = (length.saturating_mul(rows_to_come) / rows.max(1)).min(MAX_BYTES_RESERVED);
        if self.bytes.try_reserve_exact(bytes + expected + (length + expected) / 4).is_err() {
            self.bytes.reserve_exact(bytes);
        }
    }

    #[inline]
    pub fn end_value(&mut self) {
        self.offsets.push(self.bytes.len() as i32);
    }

    /// Ends the value as a null, and drops its bytes from `start` on.
    pub fn end_null(&mut self, start: usize) {
        self.bytes.truncate(start);
        self.nulls.mark(self.offsets.len() - 1, 1);
        self.end_value();
    }

    /// Appends what `write` writes, or a null if it finds a flaw.
    #[inline]
    pub fn push_written(
        &mut self,
        write: impl FnOnce(&mut Vec<u8>) -> Result<(), FlawKind>,
    ) -> Option<FlawKind> {
        let start = self.bytes.len();
        let flaw = write(&mut self.bytes).err();
        if flaw.is_some() {
            self.end_null(start)
        } else {
            self.end_value()
        }
        flaw
    }

    pub fn finish<T: ByteArrayType<Offset = i32>>(self) -> Result<ArrayRef, ArrowError> {
        if i32::try_from(self.bytes.len()).is_err() {
            return Err(ArrowError::OffsetOverflowError(self.bytes.len()));
        }
        let nulls = self.nulls.finish(self.offsets.len() - 1);
        let (offsets, bytes) = (into_buffer(self.offsets).into(), into_buffer(self.bytes));
        Ok(Arc::new(byte_array::<T>(offsets, bytes, nulls)?))
    }
}

/// A failed reservation is ignored: the vector then grows as it is filled.
fn reserved<T>(capacity: usize) -> Vec<T> {
    let mut vector = Vec::new();
    let _ = vector.try_reserve_exact(capacity);
    vector
}

/// Frees the spare capacity, and lets `memory` track the rest.
fn into_buffer<T: ArrowNativeType>(mut vector: Vec<T>) -> Buffer {
    if size_of_val(vector.as_slice()) < MAPPED && size_of::<T>() * vector.capacity() >= MAPPED {
        vector = vector.to_vec();
    }
    vector.shrink_to_fit();
    memory::tracked_buffer(Buffer::from_vec(vector))
}

/// Builds an array of strings or bytes. Arrow would validate it value by value, which costs a third as much as
/// decoding it. So the usual array, binary or all ASCII, is validated here by loops that the compiler vectorises.
#[allow(unsafe_code)]
fn byte_array<T: ByteArrayType<Offset = i32>>(
    offsets: ScalarBuffer<i32>,
    bytes: Buffer,
    nulls: Option<NullBuffer>,
) -> Result<GenericByteArray<T>, ArrowError> {
    let is_valid = offsets.first() == Some(&0)
        && offsets.iter().zip(&offsets[1..]).fold(true, |rising, (start, end)| rising & (start <= end))
        && offsets[offsets.len() - 1] as usize <= bytes.len()
        && nulls.as_ref().is_none_or(|nulls| nulls.len() == offsets.len() - 1)
        && (T::DATA_TYPE == arrow_schema::DataType::Binary || bytes.is_ascii());
    if !is_valid {
        return GenericByteArray::try_new(OffsetBuffer::new(offsets), bytes, nulls);
    }
    // SAFETY: the offsets rise from 0 and stay within the bytes, the nulls match them, and in ASCII every offset is
    // the boundary of a character.
    Ok(unsafe { GenericByteArray::new_unchecked(OffsetBuffer::new_unchecked(offsets), bytes, nulls) })
}
