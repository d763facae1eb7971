//! The loss between an entry a of one structure and an entry b of the other.
//!
//! The square and KL losses split as f(a) + g(b) - c a h(b), so that their sums are matrix products
//! (Peyré, Cuturi and Solomon). The target's structure is stored as h(b), which for KL is ln b.

/// Under the logarithm of the KL loss, a zero counts as this share of the largest entry.
pub const KL_ZERO: f64 = 1e-18;

/// How `Gromov` compares an entry a of the source's structure with an entry b of the target's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Loss {
    /// (a - b)^2.
    #[default]
    Square,
    /// a ln(a / b) - a + b, where neither is negative and 0 ln 0 = 0. Under the logarithm, a zero b
    /// counts as 1e-18 of the largest entry of the two structures.
    Kl,
    /// |a - b|^p, for small problems.
    Absolute,
}

impl Loss {
    /// The c of the split.
    pub(super) fn cross(self) -> f64 {
        if self == Self::Square { 2.0 } else { 1.0 }
    }
}
