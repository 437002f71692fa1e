//! Gives the memory of dropped results back to the operating system.
//!
//! glibc keeps the memory that a worker's arena once held, so a notebook that had read a large table would stay
//! that large. Each buffer of a result therefore reports when it is dropped, and the heap is trimmed once enough is
//! free. While a read is running the threshold is much higher, because the read is about to reuse freed memory.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arrow_array::{Array, ArrayRef, make_array};
use arrow_buffer::Buffer;

const WORTH_RETURNING: usize = 8 << 20;
const WORTH_RETURNING_DURING_A_READ: usize = 1 << 30;

/// The bytes in tracked buffers.
static LIVE: AtomicUsize = AtomicUsize::new(0);
/// The highest value of `LIVE` since the heap was last trimmed.
static PEAK: AtomicUsize = AtomicUsize::new(0);
/// The number of reads in progress.
static READS: AtomicUsize = AtomicUsize::new(0);

struct TrackedBuffer(Buffer);

impl AsRef<[u8]> for TrackedBuffer {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Drop for TrackedBuffer {
    fn drop(&mut self) {
        LIVE.fetch_sub(std::mem::take(&mut self.0).len(), Relaxed);
        return_freed(0);
    }
}

/// Wraps a buffer, without a copy, so that it reports when it is dropped.
pub(super) fn tracked_buffer(buffer: Buffer) -> Buffer {
    PEAK.fetch_max(LIVE.fetch_add(buffer.len(), Relaxed) + buffer.len(), Relaxed);
    Buffer::from(bytes::Bytes::from_owner(TrackedBuffer(buffer)))
}

/// Tracks the buffers of an array that the decoder did not build. Arrow validates the array again.
pub fn tracked(array: ArrayRef) -> ArrayRef {
    let data = array.to_data();
    let buffers = data.buffers().iter().cloned().map(tracked_buffer).collect();
    data.into_builder().buffers(buffers).build().map_or(array, make_array)
}

/// Marks a read as in progress, from `begin` until `end`. Dropping it does not end the read.
pub struct ActiveRead;

impl ActiveRead {
    pub fn begin() -> Self {
        READS.fetch_add(1, Relaxed);
        Self
    }

    /// `replies` is the size in bytes of all replies of the read, which it has freed by now.
    pub fn end(self, replies: usize) {
        READS.fetch_sub(1, Relaxed);
        return_freed(replies);
    }
}

fn return_freed(also_freed: usize) {
    let live = LIVE.load(Relaxed);
    let least = if READS.load(Relaxed) > 0 { WORTH_RETURNING_DURING_A_READ } else { WORTH_RETURNING };
    // Each trim walks the whole heap, so a large result is returned in only a few steps.
    if PEAK.load(Relaxed).saturating_sub(live) + also_freed >= least.max(live / 4) {
        PEAK.store(live, Relaxed);
        trim_heap();
    }
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code)]
fn trim_heap() {
    // SAFETY: the function takes no pointer, and may be called from any thread at any time.
    unsafe { libc::malloc_trim(0) };
}

/// Other allocators return memory by themselves.
#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn trim_heap() {}
