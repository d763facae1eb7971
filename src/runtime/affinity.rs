//! The cores that the process was given. A host may bind its calling thread to one of them, and a new
//! thread would inherit that.

#![allow(unsafe_code)]

use libc::{c_int, cpu_set_t};
use std::ffi::CStr;
use std::sync::OnceLock;

const CORES: usize = libc::CPU_SETSIZE as usize;

static AT_LOAD: OnceLock<cpu_set_t> = OnceLock::new();

#[used]
#[unsafe(link_section = ".init_array")]
static RECORD: extern "C" fn() = {
    extern "C" fn record() {
        AT_LOAD.get_or_init(own_cores);
    }
    record
};

fn own_cores() -> cpu_set_t {
    // SAFETY: a set of zeros is empty, and the call writes only the set.
    unsafe {
        let mut cores = std::mem::zeroed();
        libc::sched_getaffinity(0, size_of::<cpu_set_t>(), &raw mut cores);
        cores
    }
}

fn bind(cores: &cpu_set_t) {
    // SAFETY: the call only reads the set. If it fails, the thread stays where it is.
    unsafe { libc::sched_setaffinity(0, size_of::<cpu_set_t>(), cores) };
}

/// OpenMP binds the first thread before this library is loaded, but keeps the cores as its places.
fn for_each_openmp_core(mut visit: impl FnMut(usize)) -> Option<()> {
    /// `F` must be the function's type.
    unsafe fn find<F>(name: &CStr) -> Option<F> {
        // SAFETY: the caller's contract.
        unsafe {
            let address = libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr());
            (!address.is_null()).then(|| std::mem::transmute_copy(&address))
        }
    }
    // SAFETY: these are the types of OpenMP 4.5, and `ids` has room for the place.
    unsafe {
        let places = find::<unsafe extern "C" fn() -> c_int>(c"omp_get_num_places")?;
        let size = find::<unsafe extern "C" fn(c_int) -> c_int>(c"omp_get_place_num_procs")?;
        let list = find::<unsafe extern "C" fn(c_int, *mut c_int)>(c"omp_get_place_proc_ids")?;
        let mut ids = [0; CORES];
        for place in 0..places() {
            let ids = ids.get_mut(..size(place) as usize)?;
            list(place, ids.as_mut_ptr());
            ids.iter().for_each(|&id| visit(id as usize));
        }
    }
    Some(())
}

/// Runs `work` with this thread free on all of the process's cores, and then binds it as before.
pub fn on_all_cores<R>(work: impl FnOnce() -> R) -> R {
    let own = own_cores();
    let mut all = own;
    // SAFETY: these only change and read bits of a set, within its size.
    unsafe {
        for_each_openmp_core(|core| libc::CPU_SET(core.min(CORES - 1), &mut all));
        let at_load = AT_LOAD.get().unwrap_or(&own);
        let given = (0..CORES).filter(|&core| libc::CPU_ISSET(core, at_load));
        given.for_each(|core| libc::CPU_SET(core, &mut all));
    }
    bind(&all);
    let _restore = super::guards::OnExit(|| bind(&own));
    work()
}
