//! The loss between an entry a of one structure and an entry b of the other.
//!
//! The square and KL losses split as f(a) + g(b) - c a h(b), so that their sums are matrix products
//! (Peyré, Cuturi and Solomon). The target's structure is stored as h(b), which for KL is ln b.

/// How `Gromov` compares an entry a of the source's structure with an entry b of the target's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Loss {
    /// (a - b)^2.
    #[default]
    Square,
    /// a ln(a / b) - a + b, where a >= 0 and b > 0.
    Kl,
    /// |a - b|^p, for small problems.
    Absolute,
}

impl Loss {
    /// The c of the split.
    pub(super) fn cross(self) -> f64 {
        if self == Self::Square { 2.0 } else { 1.0 }
    }

    /// The f of the split on side 0, and the g on side 1, of a stored entry.
    #[inline]
    pub(super) fn own(self, side: usize, x: f64) -> f64 {
        match (self, side) {
            (Self::Kl, 0) if x > 0.0 => x * x.ln() - x,
            (Self::Kl, 0) => 0.0,
            (Self::Kl, _) => x.exp(),
            _ => x * x,
        }
    }

    /// Of two stored entries.
    #[inline]
    pub(super) fn between(self, power: f64, a: f64, b: f64) -> f64 {
        match self {
            Self::Square => (a - b) * (a - b),
            Self::Kl => self.own(0, a) + self.own(1, b) - a * b,
            Self::Absolute if power == 1.0 => (a - b).abs(),
            Self::Absolute => (a - b).abs().powf(power),
        }
    }
}
