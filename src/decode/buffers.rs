//! Arrow buffers under construction. Unlike Arrow's builders, they let a kernel append in bulk.

use std::sync::Arc;

use arrow_array::types::ByteArrayType;
use arrow_array::{ArrayRef, ArrowPrimitiveType, PrimitiveArray};
use arrow_buffer::{ArrowNativeType, BooleanBuffer, Buffer, NullBuffer};
use arrow_schema::{ArrowError, DataType};

use super::cells::STRIP;
use super::{FlawKind, memory, vector};

/// What to reserve. Memory that is never written costs nothing, and is given back at the end.
#[derive(Debug, Clone, Copy)]
pub struct Room {
    pub rows: usize,
    /// For values whose first few say nothing about the length of the rest.
    pub bytes: usize,
}

/// The row count comes from the peer, so it is believed only so far. Beyond, buffers grow as rows arrive.
const MOST_ROWS_RESERVED: usize = 1 << 20;
const MOST_BYTES_RESERVED: usize = 256 << 20;

/// A bit for each null, up to the last one.
#[derive(Default)]
pub struct Nulls(Vec<u64>);

impl Nulls {
    /// Marks the rows from `first` on whose bits are set.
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
        Some(NullBuffer::new(BooleanBuffer::new(fitted(self.0), 0, rows)))
    }
}

/// Values of one size.
pub struct Fixed<T: ArrowPrimitiveType> {
    pub values: Vec<T::Native>,
    pub nulls: Nulls,
    data_type: DataType,
}

impl<T: ArrowPrimitiveType> Fixed<T> {
    pub fn new(data_type: DataType, room: Room) -> Self {
        Self { values: reserved(room.rows.min(MOST_ROWS_RESERVED)), nulls: Nulls::default(), data_type }
    }

    /// Appends a value, or a null for `None` and for a flaw.
    pub fn push_parsed(&mut self, parsed: Result<Option<T::Native>, FlawKind>) -> Option<FlawKind> {
        let value = parsed.unwrap_or(None);
        self.nulls.mark(self.values.len(), value.is_none().into());
        self.values.push(value.unwrap_or_default());
        parsed.err()
    }

    /// Appends the values and nulls of a strip, up to the first outer `None`. Returns how many.
    #[inline]
    pub fn extend_while(&mut self, values: impl Iterator<Item = Option<Option<T::Native>>>) -> usize {
        let (mut strip, mut nulls, mut taken) = ([T::Native::default(); STRIP], 0, 0);
        for (place, value) in strip.iter_mut().zip(values.map_while(|value| value)) {
            *place = value.unwrap_or_default();
            nulls |= u64::from(value.is_none()) << taken;
            taken += 1;
        }
        self.nulls.mark(self.values.len(), nulls);
        self.values.extend_from_slice(&strip[..taken]);
        taken
    }

    pub fn finish(self) -> Result<ArrayRef, ArrowError> {
        let nulls = self.nulls.finish(self.values.len());
        let array = PrimitiveArray::<T>::try_new(fitted(self.values).into(), nulls)?;
        Ok(Arc::new(array.with_data_type(self.data_type)))
    }
}

/// Values of varying length: append to `bytes`, then end the value.
pub struct Varying {
    pub bytes: Vec<u8>,
    /// They wrap beyond 2 GiB, which `finish` refuses.
    pub offsets: Vec<i32>,
    nulls: Nulls,
}

impl Varying {
    pub fn new(room: Room) -> Self {
        let mut offsets = reserved(room.rows.min(MOST_ROWS_RESERVED) + 1);
        offsets.push(0);
        Self { bytes: reserved(room.bytes.min(MOST_BYTES_RESERVED)), offsets, nulls: Nulls::default() }
    }

    /// Makes room for `bytes` more. Where that takes growing, it is by what the values so far let one expect of
    /// the rest: most columns are far emptier than their fields are long.
    #[inline]
    pub fn make_room(&mut self, bytes: usize) {
        if self.bytes.capacity() - self.bytes.len() < bytes {
            self.grow(bytes);
        }
    }

    #[cold]
    fn grow(&mut self, bytes: usize) {
        let (length, rows) = (self.bytes.len(), self.offsets.len() - 1);
        let rows_to_come = if rows < STRIP { 0 } else { self.offsets.capacity() - self.offsets.len() };
        let expected = (length.saturating_mul(rows_to_come) / rows.max(1)).min(MOST_BYTES_RESERVED);
        let _ = self.bytes.try_reserve_exact(bytes + expected + (length + expected) / 4);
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
        let (offsets, bytes) = (fitted(self.offsets).into(), fitted(self.bytes));
        Ok(Arc::new(vector::byte_array::<T>(offsets, bytes, nulls)?))
    }
}

/// A refusal is no failure: the vector then grows as it is filled.
fn reserved<T>(capacity: usize) -> Vec<T> {
    let mut vector = Vec::new();
    let _ = vector.try_reserve_exact(capacity);
    vector
}

fn fitted<T: ArrowNativeType>(mut vector: Vec<T>) -> Buffer {
    vector.shrink_to_fit();
    memory::tracked_buffer(Buffer::from_vec(vector))
}
