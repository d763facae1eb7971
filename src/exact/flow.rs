//! Masses as integers, so that sums of them are exact, and so is degeneracy.

/// The total mass is between this many units of flow and twice as many.
const UNITS: f64 = (1u128 << 120) as f64;
/// Flow this many bits below the mass around it comes from the rounding of the weights.
pub const ROUND_OFF_BITS: u32 = 48;

/// An entry of a plan.
#[derive(Clone, Copy, Default, bytemuck::Zeroable, bytemuck::Pod)]
#[repr(C)]
pub struct Flow {
    pub amount: i128,
    pub source: u32,
    pub target: u32,
    /// Its cost on the way into a basis, and its target's potential on the way out.
    pub price: f64,
}

/// The scale of a problem's flows.
#[derive(Clone, Copy, Default)]
pub struct Units {
    /// The mass of `UNITS`.
    magnitude: f64,
    inverse: f64,
    /// The flow that leaves all the sources.
    pub total: i128,
}

impl Units {
    pub fn new(mass: f64) -> Self {
        // A power of two, so that weights with equal sums keep them.
        let magnitude = f64::from_bits(mass.to_bits() & (0x7ff << 52));
        Self { magnitude, inverse: 1.0 / magnitude, total: 0 }
    }

    /// Any weight above zero gets a unit.
    #[inline]
    pub fn flow_of(self, weight: f64) -> i128 {
        ((weight * self.inverse * UNITS) as i128).max((weight > 0.0).into())
    }

    #[inline]
    pub fn mass_of(self, flow: i128) -> f64 {
        // In halves, which the processor converts itself.
        let (high, low) = ((flow >> 62) as i64, flow as i64 & ((1 << 62) - 1));
        (high as f64 * (1u64 << 62) as f64 + low as f64) / UNITS * self.magnitude
    }

    /// The flow that the rounding of all the weights could add up to.
    pub fn round_off(self) -> i128 {
        self.total >> ROUND_OFF_BITS
    }

    /// Whether a flow is only the rounding of the weights at its ends, of which it is told the lighter.
    #[inline]
    pub fn is_round_off(self, flow: i128, lighter: impl FnOnce() -> i128) -> bool {
        flow <= self.round_off() && flow <= lighter() >> 30
    }
}
