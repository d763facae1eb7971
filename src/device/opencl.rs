//! OpenCL, through the loader that the machine has.

#![allow(unsafe_code)]

use super::driver::{Abilities, Argument, Driver, Handle, failure};
use crate::runtime::{Error, Result};
use opencl3::command_queue::{self, CommandQueue};
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_GPU, Device};
use opencl3::error_codes::{
    CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES,
    CL_PLATFORM_NOT_FOUND_KHR, ClError, DLOPEN_RUNTIME_LOAD_FAILED,
};
use opencl3::event::Event;
use opencl3::program::Program;
use opencl3::types::{CL_BLOCKING, cl_event};
use opencl3::{kernel, memory, platform};
use std::ffi::CStr;
use std::ptr::{null, null_mut};

pub struct OpenCl {
    context: Context,
    queue: CommandQueue,
    abilities: Abilities,
}

fn is_gpu(device: &Device) -> bool {
    device.dev_type().is_ok_and(|kind| kind & CL_DEVICE_TYPE_GPU != 0)
}

/// Those of all platforms, with the GPUs first.
fn devices() -> Result<Vec<Device>> {
    let platforms = match platform::get_platforms() {
        Err(ClError(DLOPEN_RUNTIME_LOAD_FAILED)) => {
            return Err(Error::Device(text!(
                "option device is opencl, but no OpenCL library could be loaded; install the OpenCL loader and the device's driver"
            )));
        }
        Err(ClError(CL_PLATFORM_NOT_FOUND_KHR)) => Vec::new(),
        found => found.map_err(|cause| failure("start", cause))?,
    };
    let ids = platforms.iter().filter_map(|own| own.get_devices(CL_DEVICE_TYPE_ALL).ok());
    let mut devices: Vec<_> = ids.flatten().map(Device::new).collect();
    devices.sort_by_key(|device| !is_gpu(device));
    Ok(devices)
}

pub fn names() -> Result<Vec<String>> {
    devices()?.iter().map(|own| own.name().map_err(|cause| failure("start", cause))).collect()
}

pub fn open(index: usize) -> Result<Box<dyn Driver>> {
    let device = devices()?[index];
    let start = || {
        let context = Context::from_device(&device)?;
        let abilities = Abilities {
            has_double: device.extensions()?.contains("cl_khr_fp64"),
            is_gpu: is_gpu(&device),
            units: device.max_compute_units()? as usize,
            largest: device.max_mem_alloc_size()?,
        };
        // The call that replaces it needs OpenCL 2.0.
        #[allow(deprecated)]
        let queue = CommandQueue::create_default(&context, 0)?;
        Ok::<_, ClError>(OpenCl { queue, context, abilities })
    };
    Ok(Box::new(start().map_err(|cause| failure("start", cause))?))
}

/// Releases the event of a command.
fn queued(task: &str, outcome: Result<cl_event, i32>) -> Result<()> {
    outcome.map(|event| drop(Event::new(event))).map_err(|code| failure(task, ClError(code)))
}

impl Driver for OpenCl {
    fn abilities(&self) -> Abilities {
        self.abilities
    }

    fn allocate(&self, bytes: usize) -> Result<Option<Handle>> {
        let (context, queue) = (self.context.get(), self.queue.get());
        // SAFETY: no host memory is lent, and the one byte that is written lies in the new array.
        let made = unsafe {
            memory::create_buffer(context, memory::CL_MEM_READ_WRITE, bytes, null_mut()).and_then(
                |array| {
                    // Drivers take the memory at its first use.
                    let zero = [0u8].as_ptr().cast();
                    command_queue::enqueue_write_buffer(
                        queue,
                        array,
                        CL_BLOCKING,
                        0,
                        1,
                        zero,
                        0,
                        null(),
                    )
                    .map(|event| (array as Handle, Event::new(event)).0)
                    .inspect_err(|_| self.free(array as Handle))
                },
            )
        };
        match made {
            Err(CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_RESOURCES | CL_OUT_OF_HOST_MEMORY) => {
                Ok(None)
            }
            made => made.map(Some).map_err(|code| failure("allocate", ClError(code))),
        }
    }

    fn free(&self, array: Handle) {
        // SAFETY: its owner frees an array once. A lost device has nothing left to free.
        unsafe { memory::release_mem_object(array as _) }.ok();
    }

    fn write(&self, array: Handle, offset: usize, bytes: &[u8]) -> Result<()> {
        let (queue, len, from) = (self.queue.get(), bytes.len(), bytes.as_ptr().cast());
        // SAFETY: the call blocks, so `bytes` outlives the copy.
        queued("take data", unsafe {
            command_queue::enqueue_write_buffer(
                queue,
                array as _,
                CL_BLOCKING,
                offset,
                len,
                from,
                0,
                null(),
            )
        })
    }

    fn read(&self, array: Handle, offset: usize, bytes: &mut [u8]) -> Result<()> {
        let (queue, len, to) = (self.queue.get(), bytes.len(), bytes.as_mut_ptr().cast());
        // SAFETY: as in `write`.
        queued("return its results", unsafe {
            command_queue::enqueue_read_buffer(
                queue,
                array as _,
                CL_BLOCKING,
                offset,
                len,
                to,
                0,
                null(),
            )
        })
    }

    fn build(&self, source: &str) -> Result<Handle> {
        let built = Program::create_and_build_from_source(&self.context, source, "-w");
        let program = built.map_err(|log| failure("build a kernel", log.trim_end()))?;
        Ok(std::mem::ManuallyDrop::new(program).get() as Handle)
    }

    fn kernel(&self, program: Handle, name: &CStr) -> Result<Handle> {
        let made = kernel::create_kernel(program as _, name);
        made.map(|kernel| kernel as Handle).map_err(|code| failure("build a kernel", ClError(code)))
    }

    fn launch(
        &self,
        kernel: Handle,
        [groups, threads]: [usize; 2],
        arguments: &[Argument],
    ) -> Result<()> {
        let (queue, kernel, all) = (self.queue.get(), kernel as _, groups * threads);
        // SAFETY: the arguments are copied, and each operator sizes the arrays that its kernels touch.
        queued("run a kernel", unsafe {
            let given = (0..).zip(arguments).try_for_each(|(k, argument)| {
                let bytes = argument.bytes();
                kernel::set_kernel_arg(kernel, k, bytes.len(), bytes.as_ptr().cast())
            });
            given.and_then(|()| {
                command_queue::enqueue_nd_range_kernel(
                    queue,
                    kernel,
                    1,
                    null(),
                    &all,
                    &threads,
                    0,
                    null(),
                )
            })
        })
    }

    fn wait(&self) -> Result<()> {
        self.queue.finish().map_err(|cause| failure("run a kernel", cause))
    }
}
