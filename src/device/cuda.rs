//! CUDA, through NVIDIA's driver and its runtime compiler.

#![allow(unsafe_code)]

use super::driver::{Abilities, Argument, Driver, Handle, failure};
use crate::runtime::{Error, Result};
use cudarc::driver::result::{self as call, DriverError, device};
use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUresult};
use cudarc::nvrtc::{result as compiler, sys as nvrtc};
use std::ffi::{CStr, CString};
use std::ptr::null_mut;

const MAX_ARGUMENTS: usize = 24;

pub struct Cuda {
    /// The device's primary context, which the caller's own CUDA code shares.
    context: Handle,
    stream: Handle,
    /// Its compute capability, such as 90.
    architecture: i32,
    abilities: Abilities,
}

fn lack_of(library: &str) -> Error {
    Error::Device(text!("option device is cuda, but {library} could not be loaded"))
}

pub fn names() -> Result<Vec<String>> {
    // SAFETY: it only tries to load the library.
    if !unsafe { sys::is_culib_present() } {
        return Err(lack_of("NVIDIA's driver, libcuda,"));
    }
    let listed = match call::init() {
        Err(DriverError(CUresult::CUDA_ERROR_NO_DEVICE)) => Ok(Vec::new()),
        started => started.and_then(|()| {
            (0..device::get_count()?).map(|k| device::get_name(device::get(k)?)).collect()
        }),
    };
    listed.map_err(|cause| failure("start", cause))
}

pub fn open(index: usize) -> Result<Box<dyn Driver>> {
    // SAFETY: it only tries to load the library.
    if !unsafe { nvrtc::is_culib_present() } {
        return Err(lack_of("CUDA's runtime compiler, libnvrtc,"));
    }
    // SAFETY: `names` has started the driver, and listed this device.
    let start = || unsafe {
        let own = device::get(index as i32)?;
        let read = |attribute| device::get_attribute(own, attribute);
        Ok::<_, DriverError>(Cuda {
            context: call::primary_ctx::retain(own)? as Handle,
            stream: 0,
            architecture: 10 * read(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?
                + read(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
            abilities: Abilities {
                has_double: true,
                is_gpu: true,
                units: read(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? as usize,
                largest: device::total_mem(own)? as u64,
            },
        })
    };
    let cuda = start().map_err(|cause| failure("start", cause))?;
    let stream =
        cuda.run("start", |_| call::stream::create(call::stream::StreamKind::NonBlocking))?;
    Ok(Box::new(Cuda { stream: stream as Handle, ..cuda }))
}

impl Cuda {
    /// Makes the context current, and then gives the thread its own back.
    fn run<T>(
        &self,
        task: &str,
        work: impl FnOnce(sys::CUstream) -> Result<T, DriverError>,
    ) -> Result<T> {
        // SAFETY: the context is retained for the life of the process.
        let outcome = unsafe {
            sys::cuCtxPushCurrent_v2(self.context as _).result().and_then(|()| {
                let outcome = work(self.stream as _);
                sys::cuCtxPopCurrent_v2(&mut null_mut());
                outcome
            })
        };
        outcome.map_err(|cause| failure(task, cause))
    }

    /// To machine code, which also loads on a driver that is older than the compiler.
    fn compile(&self, source: &str) -> Result<Vec<u8>> {
        let source = CString::new(source).expect("a source without NUL");
        let options = [format!("--gpu-architecture=sm_{}", self.architecture), "--ftz=true".into()];
        let refuse = |cause: &dyn std::fmt::Display| failure("build a kernel", cause);
        let program = compiler::create_program(&source, None).map_err(|cause| refuse(&cause))?;
        let (mut size, mut code) = (0, Vec::new());
        // SAFETY: the program lives until it is destroyed here, and `code` has the size that it reports.
        unsafe {
            let built = compiler::compile_program(program, &options).and_then(|()| {
                nvrtc::nvrtcGetCUBINSize(program, &mut size).result()?;
                code.resize(size, 0u8);
                nvrtc::nvrtcGetCUBIN(program, code.as_mut_ptr().cast()).result()
            });
            let log = compiler::get_program_log(program).unwrap_or_default();
            compiler::destroy_program(program).ok();
            let log = String::from_utf8_lossy(bytemuck::cast_slice(&log));
            let log = log.trim_end_matches(['\0', '\n']);
            built.map(|()| code).map_err(|cause| refuse(&format_args!("{cause} {log}")))
        }
    }
}

impl Driver for Cuda {
    fn abilities(&self) -> Abilities {
        self.abilities
    }

    fn allocate(&self, bytes: usize) -> Result<Option<Handle>> {
        // SAFETY: the memory is only read by kernels, after it is written.
        self.run("allocate", |_| match unsafe { call::malloc_sync(bytes) } {
            Err(DriverError(CUresult::CUDA_ERROR_OUT_OF_MEMORY)) => Ok(None),
            made => made.map(|array| Some(array as Handle)),
        })
    }

    fn free(&self, array: Handle) {
        // SAFETY: its owner frees an array once. A lost device has nothing left to free.
        self.run("free", |_| unsafe { call::free_sync(array as _) }).ok();
    }

    fn write(&self, array: Handle, offset: usize, bytes: &[u8]) -> Result<()> {
        // SAFETY: `Array` has checked the range, and the copy ends before `bytes` can.
        self.run("take data", |stream| unsafe {
            call::memcpy_htod_async((array + offset) as _, bytes, stream)?;
            call::stream::synchronize(stream)
        })
    }

    fn read(&self, array: Handle, offset: usize, bytes: &mut [u8]) -> Result<()> {
        // SAFETY: as in `write`.
        self.run("return its results", |stream| unsafe {
            call::memcpy_dtoh_async(bytes, (array + offset) as _, stream)?;
            call::stream::synchronize(stream)
        })
    }

    fn build(&self, source: &str) -> Result<Handle> {
        let code = self.compile(source)?;
        // SAFETY: `code` is what the compiler made.
        let load = |_| unsafe { call::module::load_data(code.as_ptr().cast()) };
        self.run("build a kernel", load).map(|module| module as Handle)
    }

    fn kernel(&self, program: Handle, name: &CStr) -> Result<Handle> {
        // SAFETY: modules are never unloaded.
        let find = |_| unsafe { call::module::get_function(program as _, name.into()) };
        self.run("build a kernel", find).map(|function| function as Handle)
    }

    fn launch(&self, kernel: Handle, size: [usize; 2], arguments: &[Argument]) -> Result<()> {
        let mut places = [null_mut(); MAX_ARGUMENTS];
        for (k, argument) in arguments.iter().enumerate() {
            places[k] = argument.bytes().as_ptr().cast_mut().cast();
        }
        let [groups, threads] = size.map(|count| (count as u32, 1, 1));
        // SAFETY: the arguments are copied, and each operator sizes the arrays that its kernels touch.
        self.run("run a kernel", |stream| unsafe {
            call::launch_kernel(kernel as _, groups, threads, 0, stream, &mut places)
        })
    }

    fn wait(&self) -> Result<()> {
        // SAFETY: the stream is never destroyed.
        self.run("run a kernel", |stream| unsafe { call::stream::synchronize(stream) })
    }
}
