//! The buffer that faer takes for each thread's dense products.

use super::error::Result;
use super::heap::{ensure_headroom, in_turn};
use super::machine::shared_cache;
use super::memory::Allocator;
use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};
use std::cell::Cell;

/// The state of the buffer that faer takes for each thread at its first large product.
#[derive(Clone, Copy, PartialEq)]
enum ThreadBuffer {
    Absent,
    Ready,
    /// The thread is ending, as the main one is in `atexit` and static destructors.
    Destroyed,
}

struct Farewell;

impl Drop for Farewell {
    fn drop(&mut self) {
        BUFFER.set(ThreadBuffer::Destroyed);
    }
}

thread_local! {
    static BUFFER: Cell<ThreadBuffer> = const { Cell::new(ThreadBuffer::Absent) };
    static FAREWELL: Farewell = const { Farewell };
}

/// Runs faer on this thread, or if its buffer is gone, on a new one.
#[inline]
pub fn with_buffer<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    #[cold]
    fn on_new_thread(work: &mut (dyn FnMut() + Send)) {
        std::thread::scope(|scope| drop(scope.spawn(work)));
    }
    let (mut work, mut result) = (Some(work), None);
    let mut once = || result = work.take().map(|work| work());
    if BUFFER.get() == ThreadBuffer::Destroyed {
        on_new_thread(&mut once)
    } else {
        once()
    }
    result.expect("the work has run")
}

pub(super) fn is_ready_for_products() -> bool {
    BUFFER.get() != ThreadBuffer::Absent
}

/// Makes faer take its buffer now. It is twice the machine's cache, and faer aborts without it.
pub fn reserve_products(allocator: &mut Allocator) -> Result<()> {
    const SIDE: usize = 24;
    allocator.has_products = true;
    if allocator.is_allocating() && !is_ready_for_products() {
        let (zeros, mut out) = ([0.0; SIDE * SIDE], [0.0; SIDE * SIDE]);
        let zeros = MatRef::from_row_major_slice(&zeros, SIDE, SIDE);
        let out = MatMut::from_row_major_slice_mut(&mut out, SIDE, SIDE);
        in_turn(|| {
            ensure_headroom(2 * shared_cache().max(8 << 20) + (2 << 20))
                .map(|()| matmul(out, Accum::Replace, zeros, zeros, 1.0, Par::Seq))
        })?;
        // Registered after faer's destructor, so that it runs before it.
        FAREWELL.with(|_| BUFFER.set(ThreadBuffer::Ready));
    }
    Ok(())
}
