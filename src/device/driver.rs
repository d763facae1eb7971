//! What the kernels need of a runtime.

use crate::runtime::{Error, Result};
use std::ffi::CStr;
use std::fmt::Display;

/// A driver's own name for an array, a program or a kernel.
pub type Handle = usize;

/// The bytes of a kernel's argument, and their number.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub struct Argument([u8; 8], usize);

impl Argument {
    pub fn of<T: bytemuck::Pod>(value: T) -> Self {
        let mut bytes = [0; 8];
        bytes[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
        Self(bytes, size_of::<T>())
    }

    /// Counts of points are checked to fit an int.
    pub fn int(value: usize) -> Self {
        Self::of(value as i32)
    }

    #[cfg(feature = "device")]
    pub fn bytes(&self) -> &[u8] {
        &self.0[..self.1]
    }
}

#[derive(Clone, Copy)]
pub struct Abilities {
    pub has_double: bool,
    pub is_gpu: bool,
    /// Its multiprocessors, or its cores.
    pub units: usize,
    /// The bytes of its largest array.
    pub largest: u64,
}

/// One device, with a queue that runs in order. Transfers have ended when they return.
pub trait Driver: Send + Sync {
    fn abilities(&self) -> Abilities;

    /// Absent if the device is full.
    fn allocate(&self, bytes: usize) -> Result<Option<Handle>>;

    fn free(&self, array: Handle);

    fn write(&self, array: Handle, offset: usize, bytes: &[u8]) -> Result<()>;

    fn read(&self, array: Handle, offset: usize, bytes: &mut [u8]) -> Result<()>;

    fn build(&self, source: &str) -> Result<Handle>;

    fn kernel(&self, program: Handle, name: &CStr) -> Result<Handle>;

    /// One thread at a time may launch a kernel. `size` is the groups, and the threads of each.
    fn launch(&self, kernel: Handle, size: [usize; 2], arguments: &[Argument]) -> Result<()>;

    fn wait(&self) -> Result<()>;
}

#[cfg_attr(not(feature = "device"), allow(dead_code))]
pub fn failure(task: &str, cause: impl Display) -> Error {
    Error::Device(text!("the device failed to {task}: {cause}"))
}
