//! The floating-point settings. The solvers make infinities and NaN on purpose, and need subnormals
//! and rounding to nearest, so a host's traps and modes are put aside while they run.
//!
//! `fesetenv` would do, but it also reloads the x87 unit, which is slow next to a small solve.

use registers::{DEFAULT, read, write};

/// Runs `body` with the default settings, and then restores those of the caller, flags included.
#[inline]
pub(super) fn with_defaults<R>(body: impl FnOnce() -> R) -> R {
    // The compiler takes arithmetic to be pure, so only a call keeps it between the two writes.
    #[inline(never)]
    fn apart<R>(body: impl FnOnce() -> R) -> R {
        body()
    }
    let outer = read();
    write(DEFAULT);
    let result = apart(body);
    write(outer);
    result
}

#[cfg(target_arch = "x86_64")]
mod registers {
    use std::arch::asm;

    // MXCSR with every exception masked.
    pub(super) const DEFAULT: u32 = 0x1f80;

    pub fn read() -> u32 {
        let mut settings = 0;
        // SAFETY: it writes four bytes to `settings`.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut settings, options(nostack)) };
        settings
    }

    pub fn write(settings: u32) {
        // SAFETY: the value is the default, or what the host had, just before it is returned to.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const settings, options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
mod registers {
    use std::arch::asm;

    // FPCR and FPSR.
    pub(super) const DEFAULT: [u64; 2] = [0, 0];

    pub fn read() -> [u64; 2] {
        let (control, flags);
        // SAFETY: it only reads the two registers.
        unsafe { asm!("mrs {}, fpcr", "mrs {}, fpsr", out(reg) control, out(reg) flags) };
        [control, flags]
    }

    pub fn write([control, flags]: [u64; 2]) {
        // SAFETY: the values are the default, or what the host had, just before it is returned to.
        unsafe { asm!("msr fpcr, {}", "msr fpsr, {}", in(reg) control, in(reg) flags) };
    }
}

/// Other processors keep the settings of the host.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod registers {
    pub(super) const DEFAULT: u32 = 0;

    pub fn read() -> u32 {
        DEFAULT
    }

    pub fn write(_: u32) {}
}
