//! Memory on a device.

use super::context::Context;
use super::driver::{Argument, Handle};
use crate::runtime::{Error, Result};
use bytemuck::{Pod, cast_slice, cast_slice_mut};

/// It keeps its capacity between solves. Its contents are stale until written.
#[derive(Default)]
pub struct Array(Option<View>);

/// An array, for as long as that is neither dropped nor reserved again.
#[derive(Clone, Copy)]
pub struct View {
    context: &'static Context,
    handle: Handle,
    bytes: usize,
}

impl Array {
    /// The old array is freed only on success, so that a refused solve keeps what was reserved.
    pub fn reserve(&mut self, context: &'static Context, bytes: usize) -> Result<()> {
        if self.0.is_some_and(|own| own.bytes >= bytes && std::ptr::eq(own.context, context)) {
            return Ok(());
        }
        let (driver, fits) = (context.driver()?, bytes as u64 <= context.abilities.largest);
        let advice = " on the device, which has no room for it";
        let made = if fits { driver.allocate(bytes.max(8))? } else { None };
        let handle = made.ok_or(Error::OutOfMemory { bytes: bytes as u128, advice })?;
        *self = Self(Some(View { context, handle, bytes }));
        Ok(())
    }

    pub fn view(&self) -> View {
        self.0.expect("an array that is reserved")
    }

    pub fn argument(&self) -> Argument {
        self.view().argument()
    }
}

impl Drop for Array {
    fn drop(&mut self) {
        if let Some((Ok(driver), handle)) = self.0.map(|own| (own.context.driver(), own.handle)) {
            driver.free(handle);
        }
    }
}

impl View {
    /// The byte at which item `first` lies.
    fn offset<T>(self, first: usize, len: usize) -> usize {
        assert!((first + len) * size_of::<T>() <= self.bytes, "a transfer within the array");
        first * size_of::<T>()
    }

    pub fn write<T: Pod>(self, first: usize, values: &[T]) -> Result<()> {
        self.context.driver()?.write(
            self.handle,
            self.offset::<T>(first, values.len()),
            cast_slice(values),
        )
    }

    pub fn read<T: Pod>(self, first: usize, out: &mut [T]) -> Result<()> {
        self.context.driver()?.read(
            self.handle,
            self.offset::<T>(first, out.len()),
            cast_slice_mut(out),
        )
    }

    pub fn argument(self) -> Argument {
        Argument::of(self.handle)
    }
}
