//! Workspace arrays. One `fit` routine a solver both measures and allocates them.

use super::{Error, Result};
use bytemuck::Zeroable;
use std::ops::{Deref, DerefMut};

/// An array that keeps its capacity between solves. Its contents are stale until written.
#[derive(Debug, PartialEq)]
pub struct Buffer<T>(Vec<T>);

impl<T> Default for Buffer<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Deref for Buffer<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> DerefMut for Buffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.0
    }
}

impl<T: Zeroable + Copy> Buffer<T> {
    pub fn assign(&mut self, values: &[T]) -> Result<()> {
        Room::allocating().fit(self, values.len()).map(|()| self.copy_from_slice(values))
    }
}

/// Gives buffers their lengths, or only adds up what they would take.
pub struct Room {
    allocate: bool,
    /// Whether smaller problems must later fit in what is allocated now.
    pub is_reserving: bool,
    bytes: u128,
}

impl Room {
    pub fn allocating() -> Self {
        Self { allocate: true, is_reserving: false, bytes: 0 }
    }

    pub fn reserving() -> Self {
        Self { is_reserving: true, ..Self::allocating() }
    }

    pub fn measuring() -> Self {
        Self { allocate: false, ..Self::allocating() }
    }

    pub fn bytes(&self) -> u128 {
        self.bytes
    }

    /// Sets the length of `buffer`. The contents survive unless it has to grow.
    #[inline]
    pub fn fit<T: Zeroable>(&mut self, buffer: &mut Buffer<T>, len: usize) -> Result<()> {
        let bytes = len as u128 * size_of::<T>() as u128;
        self.bytes += bytes;
        if self.allocate && buffer.len() != len {
            resize(buffer, len).map_err(|()| Error::OutOfMemory { bytes, advice: "" })?;
        }
        Ok(())
    }

    /// `fit`, for an array of an entry a pair, which may take no more than `limit` bytes.
    pub fn fit_pairs(&mut self, buffer: &mut Buffer<f64>, len: usize, limit: f64) -> Result<()> {
        let bytes = len as u128 * 8;
        if (!self.allocate || bytes as f64 <= limit) && self.fit(buffer, len).is_ok() {
            return Ok(());
        }
        let advice = " for its pairs, which is more than memory_limit or the machine allows. The \
                      method lowrank gives a plan as factors, and sinkhorn on points, up to 1e13 pairs, as an operator";
        Err(Error::OutOfMemory { bytes, advice })
    }

    /// Fits `count` items that hold buffers of their own, such as one a thread. Any more are kept.
    pub fn fit_many<T: Default>(
        &mut self,
        items: &mut Vec<T>,
        count: usize,
        mut fit: impl FnMut(&mut Self, usize, &mut T) -> Result<()>,
    ) -> Result<()> {
        let bytes = count as u128 * size_of::<T>() as u128;
        self.bytes += bytes;
        if !self.allocate {
            return (0..count).try_for_each(|k| fit(self, k, &mut T::default()));
        }
        let missing = count.saturating_sub(items.len());
        items.try_reserve_exact(missing).map_err(|_| Error::OutOfMemory { bytes, advice: "" })?;
        items.resize_with(items.len() + missing, T::default);
        items[..count].iter_mut().enumerate().try_for_each(|(k, item)| fit(self, k, item))
    }

    pub fn is_allocating(&self) -> bool {
        self.allocate
    }

    pub fn fit_each<const K: usize, T: Zeroable>(
        &mut self,
        buffers: [&mut Buffer<T>; K],
        len: usize,
    ) -> Result<()> {
        buffers.into_iter().try_for_each(|buffer| self.fit(buffer, len))
    }
}

/// The bytes of the machine's memory.
#[allow(unsafe_code)]
pub fn physical_memory() -> f64 {
    static BYTES: std::sync::OnceLock<f64> = std::sync::OnceLock::new();
    // SAFETY: `sysconf` only reads a setting.
    let setting = |name| unsafe { libc::sysconf(name) } as f64;
    *BYTES.get_or_init(|| setting(libc::_SC_PHYS_PAGES) * setting(libc::_SC_PAGESIZE))
}

/// The old array is freed only on success, so that a refused solve keeps what was reserved.
fn resize<T: Zeroable>(buffer: &mut Buffer<T>, len: usize) -> Result<(), ()> {
    if len <= buffer.0.capacity() {
        buffer.0.resize_with(len, T::zeroed);
        return Ok(());
    }
    buffer.0 = bytemuck::try_zeroed_vec(len)?;
    #[cfg(target_os = "linux")]
    prefer_huge_pages(buffer);
    Ok(())
}

/// With small pages, the first touch of a large kernel takes longer than computing it.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn prefer_huge_pages<T>(storage: &mut [T]) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = storage.as_mut_ptr().cast::<u8>();
    let skipped = start.align_offset(HUGE_PAGE);
    let length = size_of_val(storage).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if length > 0 {
        // SAFETY: the range lies inside `storage`, and this advice does not change its contents.
        unsafe { libc::madvise(start.add(skipped).cast(), length, libc::MADV_HUGEPAGE) };
    }
}
