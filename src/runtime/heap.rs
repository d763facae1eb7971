//! Small allocations that give an error where those of the standard library would abort the host.

use super::{Error, Result};
use std::fmt;
use std::mem::MaybeUninit;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
pub use triomphe::Arc;

/// `format!`, which gives less text, or none, when memory has run out.
macro_rules! text {
    ($($arguments:tt)*) => { $crate::runtime::format_softly(format_args!($($arguments)*)) };
}

pub fn format_softly(arguments: fmt::Arguments<'_>) -> String {
    struct Soft(String);

    impl fmt::Write for Soft {
        fn write_str(&mut self, more: &str) -> fmt::Result {
            self.0.try_reserve(more.len()).map(|()| self.0.push_str(more)).or(Err(fmt::Error))
        }
    }

    let mut soft = Soft(String::new());
    let _cut = fmt::write(&mut soft, arguments);
    soft.0
}

pub fn lack_of<T>(count: usize) -> Error {
    Error::OutOfMemory { bytes: count as u128 * size_of::<T>() as u128, advice: "" }
}

pub fn boxed<T>(value: T) -> Result<Box<T>> {
    let place = bytemuck::try_zeroed_box::<MaybeUninit<T>>().map_err(|()| lack_of::<T>(1))?;
    Ok(Box::write(place, value))
}

pub fn counted<T>(value: T) -> Result<Arc<T>> {
    Arc::try_new(value).map_err(|_| lack_of::<T>(1))
}

/// Makes room for `more` items, so that pushing them allocates nothing.
pub fn grow<T>(items: &mut Vec<T>, more: usize) -> Result<()> {
    items.try_reserve(more).map_err(|_| lack_of::<T>(items.len().saturating_add(more)))
}

pub fn push<T>(items: &mut Vec<T>, item: T) -> Result<()> {
    grow(items, 1).map(|()| items.push(item))
}

/// Runs a large allocation while no other thread makes one, so that none takes the headroom that
/// another has just found. The lock holds a process id, because a fork may copy it locked.
pub fn in_turn<R>(allocate: impl FnOnce() -> R) -> R {
    static HOLDER: AtomicU32 = AtomicU32::new(0);
    let process = std::process::id();
    while HOLDER.swap(process, SeqCst) == process {
        std::thread::yield_now();
    }
    let _release = super::guards::OnExit(|| HOLDER.store(0, SeqCst));
    allocate()
}

/// Takes `bytes` and gives them back, ahead of a library that would abort without them.
pub fn ensure_headroom(bytes: usize) -> Result<()> {
    let mut block = Vec::<u8>::new();
    grow(&mut block, bytes).map(|()| drop(std::hint::black_box(block)))
}
