//! What the machine has and the environment says. Asking allocates nothing, so it cannot abort.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_int};
use std::io::Read;
use std::sync::OnceLock;

fn setting(name: c_int) -> f64 {
    // SAFETY: `sysconf` only reads a setting.
    unsafe { libc::sysconf(name) as f64 }
}

/// In bytes.
pub fn physical_memory() -> f64 {
    static BYTES: OnceLock<f64> = OnceLock::new();
    *BYTES.get_or_init(|| setting(libc::_SC_PHYS_PAGES) * setting(libc::_SC_PAGESIZE))
}

/// The bytes of all the third-level caches together, or 0 if the system does not tell.
pub(super) fn shared_cache() -> usize {
    fn read<T>(path: &str, parse: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let mut bytes = [0; 1024];
        let len = std::fs::File::open(path).ok()?.read(&mut bytes).ok()?;
        parse(str::from_utf8(&bytes[..len]).ok()?)
    }
    let one = read("/sys/devices/system/cpu/cpu0/cache/index3/size", |size| {
        size.trim_end_matches(['K', '\n']).parse::<f64>().ok()
    });
    let sharers = read("/sys/devices/system/cpu/cpu0/cache/index3/shared_cpu_map", |mask| {
        Some(mask.chars().filter_map(|digit| digit.to_digit(16)).map(u32::count_ones).sum::<u32>())
    });
    let caches = setting(libc::_SC_NPROCESSORS_ONLN) / f64::from(sharers.unwrap_or(1).max(1));
    (1024.0 * one.unwrap_or(0.0) * caches.ceil()) as usize
}

/// Gives `read` an environment variable, which is empty if it is not set.
pub fn with_variable<T>(name: &CStr, read: impl FnOnce(&CStr) -> T) -> T {
    // SAFETY: the value lasts until the environment changes, which no thread may do while others run.
    read(unsafe { libc::getenv(name.as_ptr()).as_ref().map_or(c"", |value| CStr::from_ptr(value)) })
}
