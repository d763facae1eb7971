//! The targets are in C, as callers are, so that the tests can replay an input without a fuzzer.
#![no_main]

#[cfg(feature = "kantor")]
extern crate kantor;

unsafe extern "C" {
    fn fuzz(bytes: *const u8, len: usize);
}

// SAFETY: it reads `len` bytes.
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| unsafe { fuzz(bytes.as_ptr(), bytes.len()) });
