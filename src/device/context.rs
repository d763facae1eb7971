//! The devices of the machine. Each is opened once, and shared by all the solvers of the process.

use super::driver::{Abilities, Argument, Driver, Handle};
use super::program::Program;
use crate::runtime::{Error, Result, lock};
use std::ffi::CStr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

/// What a solver computes on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Device {
    /// The processor's own cores.
    #[default]
    Cpu,
    /// A device of any maker that has an OpenCL driver.
    OpenCl,
}

/// A kind of device, and a position in its list.
pub type Place = (Device, usize);

/// The process that first called a driver. Its threads and its locks are not a child's.
static OWNER: AtomicU32 = AtomicU32::new(0);
static OPENED: Mutex<Vec<&'static Context>> = Mutex::new(Vec::new());

fn check_process() -> Result<()> {
    let process = std::process::id();
    match OWNER.compare_exchange(0, process, SeqCst, SeqCst) {
        Err(owner) if owner != process => Err(Error::Device(text!(
            "a device was used before this process was forked, and its driver does not survive a fork; start the process anew, or fork before the first use"
        ))),
        _ => Ok(()),
    }
}

type Api = (fn() -> Result<Vec<String>>, fn(usize) -> Result<Box<dyn Driver>>);

impl Device {
    /// The names of the devices of this kind, in the order of `Options::device`. OpenCL lists GPUs first.
    pub fn names(self) -> Result<Vec<String>> {
        if self == Self::Cpu {
            return Ok(vec!["cpu".into()]);
        }
        check_process()?;
        // Some loaders list nothing to a second thread while the first is starting them.
        let _turn = lock(&OPENED);
        self.api()?.0()
    }

    pub(crate) fn name(self) -> &'static str {
        ["cpu", "opencl"][self as usize]
    }

    fn api(self) -> Result<Api> {
        match self {
            #[cfg(feature = "device")]
            Self::OpenCl => Ok((super::opencl::names, super::opencl::open)),
            _ => Err(Error::Device(text!(
                "option device is {}, but this library was built without its Cargo feature device",
                self.name()
            ))),
        }
    }
}

pub struct Context {
    place: Place,
    driver: Box<dyn Driver>,
    pub abilities: Abilities,
    /// The lock also keeps two threads from giving one kernel its arguments.
    built: Mutex<Built>,
}

#[derive(Default)]
struct Built {
    programs: Vec<(Program, Handle)>,
    kernels: Vec<(Handle, &'static CStr, Handle)>,
}

impl Context {
    pub fn open(place @ (device, index): Place) -> Result<&'static Self> {
        check_process()?;
        let mut opened = lock(&OPENED);
        if let Some(found) = opened.iter().find(|context| context.place == place) {
            return Ok(found);
        }
        let (names, open) = device.api()?;
        let (names, kind) = (names()?, device.name());
        if names.is_empty() {
            return Err(Error::Device(text!(
                "option device is {kind}, but its runtime finds no device; install the device's driver"
            )));
        } else if index >= names.len() {
            return Err(Error::Device(text!(
                "option device_index is {index}, but it counts from 0, and the {kind} devices are: {}",
                names.join("; ")
            )));
        }
        let driver = open(index)?;
        let context =
            Self { place, abilities: driver.abilities(), driver, built: Mutex::default() };
        opened.push(Box::leak(Box::new(context)));
        Ok(opened[opened.len() - 1])
    }

    pub(super) fn driver(&self) -> Result<&dyn Driver> {
        check_process().map(|()| &*self.driver)
    }

    /// Builds these kernels now, so that their launches allocate nothing.
    pub fn build(&self, program: Program, names: &[&'static CStr]) -> Result<()> {
        let driver = self.driver()?;
        names.iter().try_for_each(|name| lock(&self.built).find(driver, program, name).map(drop))
    }

    pub fn launch(
        &self,
        (program, name): (Program, &'static CStr),
        groups: usize,
        arguments: &[Argument],
    ) -> Result<()> {
        let (driver, mut built) = (self.driver()?, lock(&self.built));
        driver.launch(built.find(driver, program, name)?, [groups, program.threads()], arguments)
    }

    /// Until all launches have ended.
    pub fn wait(&self) -> Result<()> {
        self.driver()?.wait()
    }
}

impl Built {
    fn find(
        &mut self,
        driver: &dyn Driver,
        program: Program,
        name: &'static CStr,
    ) -> Result<Handle> {
        let program = match self.programs.iter().find(|own| own.0 == program) {
            Some(found) => found.1,
            None => driver
                .build(&program.source())
                .inspect(|&own| self.programs.push((program, own)))?,
        };
        match self.kernels.iter().find(|own| (own.0, own.1) == (program, name)) {
            Some(found) => Ok(found.2),
            None => {
                driver.kernel(program, name).inspect(|&own| self.kernels.push((program, name, own)))
            }
        }
    }
}
