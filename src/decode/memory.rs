//! Gives the memory of dropped results back to the operating system.
//!
//! glibc keeps what a worker's arena once held, so a notebook that had read a large table would stay that large.
//! Each buffer of a result therefore reports when it is dropped. A running read is about to use freed memory again,
//! and so holds the return back unless there is very much of it.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use arrow_array::{Array, ArrayRef, make_array};
use arrow_buffer::Buffer;

const WORTH_RETURNING: usize = 8 << 20;
const WORTH_RETURNING_BESIDE_A_READ: usize = 1 << 30;

/// The bytes in such buffers, and the most that they have been since memory was last returned.
static LIVE: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);
static READS: AtomicUsize = AtomicUsize::new(0);

struct Owner(Buffer);

impl AsRef<[u8]> for Owner {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        LIVE.fetch_sub(std::mem::take(&mut self.0).len(), Relaxed);
        return_freed(0);
    }
}

/// The same bytes, without a copy.
pub(super) fn tracked_buffer(buffer: Buffer) -> Buffer {
    PEAK.fetch_max(LIVE.fetch_add(buffer.len(), Relaxed) + buffer.len(), Relaxed);
    Buffer::from(bytes::Bytes::from_owner(Owner(buffer)))
}

/// For an array that the decoder did not build. Arrow checks it again.
pub fn tracked(array: ArrayRef) -> ArrayRef {
    let data = array.to_data();
    let buffers = data.buffers().iter().cloned().map(tracked_buffer).collect();
    data.into_builder().buffers(buffers).build().map_or(array, make_array)
}

/// A read in progress.
pub struct ActiveRead;

impl ActiveRead {
    pub fn begin() -> Self {
        READS.fetch_add(1, Relaxed);
        Self
    }

    /// `replies` is the size of all that it received, which it has freed by now.
    pub fn end(self, replies: usize) {
        READS.fetch_sub(1, Relaxed);
        return_freed(replies);
    }
}

fn return_freed(also_freed: usize) {
    let live = LIVE.load(Relaxed);
    let least = if READS.load(Relaxed) > 0 { WORTH_RETURNING_BESIDE_A_READ } else { WORTH_RETURNING };
    // Each return walks the whole heap, so a large result is returned in a few steps.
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
