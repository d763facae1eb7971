//! The loss between an entry a of one structure and an entry b of the other.
//!
//! The square and KL losses split as f(a) + g(b) - c a h(b), so that their sums are matrix products
//! (Peyré, Cuturi and Solomon). The target's structure is stored as h(b), which for KL is ln b.

use super::problem::QuadraticProblem;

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

impl QuadraticProblem {
    /// The h of the KL loss.
    #[inline]
    pub fn log_of(&self, b: f64) -> f64 {
        if b > 0.0 { b.ln() } else { self.log_of_zero }
    }

    /// The entry that a stored one stands for.
    #[inline]
    pub fn as_entry(&self, axis: usize, stored: f64) -> f64 {
        match (self.method.loss, axis) {
            (Loss::Kl, 1) if stored == self.log_of_zero => 0.0,
            (Loss::Kl, 1) => stored.exp(),
            _ => stored,
        }
    }

    /// The f of the KL loss on axis 0, and its g on axis 1, of a stored entry.
    #[inline]
    pub fn own_kl(&self, axis: usize, x: f64) -> f64 {
        if axis == 0 { x * self.log_of(x) - x } else { self.as_entry(1, x) }
    }

    /// Of two stored entries.
    #[inline]
    pub fn loss(&self, a: f64, b: f64) -> f64 {
        match self.method.loss {
            Loss::Square => (a - b) * (a - b),
            Loss::Kl if self.log_of(a) == b => 0.0,
            Loss::Kl => self.own_kl(0, a) + self.own_kl(1, b) - a * b,
            Loss::Absolute if self.method.loss_power == 1.0 => (a - b).abs(),
            Loss::Absolute => (a - b).abs().powf(self.method.loss_power),
        }
    }
}
