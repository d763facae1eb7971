//! The choice of instruction set.

use crate::runtime::with_variable;
use pulp::Arch;
use std::ffi::CStr;
use std::sync::OnceLock;

/// An instruction set that this processor has.
#[derive(Clone, Copy)]
pub struct Level(pub(super) Arch);

impl Level {
    /// The levels of this processor, best first.
    pub fn available() -> impl Iterator<Item = Self> {
        let levels = [
            #[cfg(target_arch = "x86_64")]
            pulp::x86::V4::try_new().map(Arch::V4),
            #[cfg(target_arch = "x86_64")]
            pulp::x86::V3::try_new().map(Arch::V3),
            #[cfg(target_arch = "aarch64")]
            pulp::aarch64::Neon::try_new().map(Arch::Neon),
            Some(Arch::Scalar),
        ];
        levels.into_iter().flatten().map(Self)
    }

    pub fn name(self) -> &'static CStr {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Arch::V4(_) => c"avx512",
            #[cfg(target_arch = "x86_64")]
            Arch::V3(_) => c"avx2",
            #[cfg(target_arch = "aarch64")]
            Arch::Neon(_) => c"neon",
            _ => c"scalar",
        }
    }
}

/// The level that `KANTOR_SIMD` names if the processor has it, or else the best one.
#[inline]
pub fn active() -> Level {
    static ACTIVE: OnceLock<Level> = OnceLock::new();
    *ACTIVE.get_or_init(|| {
        let find = |wanted: &CStr| Level::available().find(|level| level.name() == wanted);
        with_variable(c"KANTOR_SIMD", find).unwrap_or(Level(Arch::new()))
    })
}
