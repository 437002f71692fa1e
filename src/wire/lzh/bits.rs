//! Reads bits, least significant first.
//!
//! Zeros follow the end of the input, so that no read can fail. Ask `overran` before trusting what was read.

/// How many bytes one `UncheckedBits` can read.
pub const UNCHECKED_BYTES: usize = 1024;
const WORD: usize = size_of::<u64>();

#[derive(Clone, Copy)]
pub struct Bits<'a> {
    input: &'a [u8],
    position: usize,
}

impl<'a> Bits<'a> {
    pub fn new(input: &'a [u8]) -> Self {
        Self { input, position: 0 }
    }

    /// The next 57 bits or more.
    #[inline]
    pub fn peek(&self) -> u64 {
        u64::from_le_bytes(*self.next_bytes(&mut None)) >> self.phase()
    }

    pub fn skip(&mut self, count: u8) {
        self.position += usize::from(count);
    }

    /// Reads up to 16 bits.
    #[inline]
    pub fn take(&mut self, count: u8) -> usize {
        let value = self.peek() as usize & ((1 << count) - 1);
        self.skip(count);
        value
    }

    /// How many bits of the current byte have been read.
    pub fn phase(&self) -> u8 {
        (self.position % 8) as u8
    }

    /// Whether more bits were read than the input has.
    pub fn overran(&self) -> bool {
        self.position.div_ceil(8) > self.input.len()
    }

    /// The next bits, for reading without checks. Near the end of the input they are copied to `spare`.
    #[inline(always)]
    pub fn unchecked<'b>(&self, spare: &'b mut Option<[u8; UNCHECKED_BYTES + WORD]>) -> UncheckedBits<'b>
    where
        'a: 'b,
    {
        UncheckedBits { bytes: self.next_bytes(spare), position: self.phase().into() }
    }

    /// Moves on to the position that `unchecked` has reached.
    #[inline(always)]
    pub fn resume(&mut self, unchecked: UncheckedBits<'_>) {
        self.position = self.position / 8 * 8 + unchecked.position;
    }

    #[inline(always)]
    fn next_bytes<'b, const N: usize>(&self, spare: &'b mut Option<[u8; N]>) -> &'b [u8; N]
    where
        'a: 'b,
    {
        let rest = self.input.get(self.position / 8..).unwrap_or_default();
        rest.first_chunk().unwrap_or_else(|| {
            let padded = spare.insert([0; N]);
            padded[..rest.len()].copy_from_slice(rest);
            padded
        })
    }
}

/// The next `UNCHECKED_BYTES` of the input as an array of fixed size, so that the hot loop needs no bounds checks.
#[derive(Clone, Copy)]
pub struct UncheckedBits<'a> {
    bytes: &'a [u8; UNCHECKED_BYTES + WORD],
    position: usize,
}

impl UncheckedBits<'_> {
    /// The next 57 bits or more.
    #[inline(always)]
    pub fn peek(&self) -> u64 {
        let mut word = [0; WORD];
        word.copy_from_slice(&self.bytes[self.position / 8 % UNCHECKED_BYTES..][..WORD]);
        u64::from_le_bytes(word) >> (self.position % 8)
    }

    #[inline(always)]
    pub fn skip(&mut self, count: u8) {
        self.position += usize::from(count);
    }
}
