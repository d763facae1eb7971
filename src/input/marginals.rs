//! What binds the row and column sums of a plan.

use crate::runtime::{Error, Limits, Result};

/// The constraint on one side's sums.
#[derive(Clone, Copy, PartialEq)]
pub enum Marginal {
    Fixed,
    /// By this factor of its KL from the weights. With a factor of 0 it is free.
    Penalised(f64),
    /// At this multiple of the weights.
    Capped(f64),
}

impl Marginal {
    pub fn cap(self) -> f64 {
        match self {
            Self::Fixed => 1.0,
            Self::Penalised(_) => f64::MAX,
            Self::Capped(cap) => cap,
        }
    }
}

/// The constraints on both sides, as options set them: fixed, penalised, capped with a given mass, or free.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Marginals {
    /// An infinite penalty fixes its side, and one of 0 leaves it free.
    pub source_penalty: f64,
    pub target_penalty: f64,
    /// With one, the weights are only caps.
    pub mass: Option<f64>,
}

impl Default for Marginals {
    fn default() -> Self {
        Self::FIXED
    }
}

impl Marginals {
    pub const FIXED: Self =
        Self { source_penalty: f64::INFINITY, target_penalty: f64::INFINITY, mass: None };
    pub const FREE_TARGET: Self = Self { target_penalty: 0.0, ..Self::FIXED };
    /// Of a penalty that a caller sets.
    pub const PENALTY: Limits = Limits { min: 1e-300, max: f64::INFINITY };

    pub fn check(self) -> Result<()> {
        Self::PENALTY.check("source_penalty", self.source_penalty)?;
        Self::PENALTY.check("target_penalty", self.target_penalty)?;
        Limits::POSITIVE.check("mass", self.mass.unwrap_or(1.0))
    }

    /// Options are set one at a time, so those that exclude each other are refused at the solve.
    pub fn check_kind(self) -> Result<()> {
        if self.mass.is_some() && self.are_penalised() {
            return Err(Error::Option(text!(
                "option mass is set together with a penalty; transport is either partial or unbalanced"
            )));
        }
        Ok(())
    }

    pub fn are_fixed(self) -> bool {
        self == Self::FIXED
    }

    pub fn has_free_target(self) -> bool {
        self.target_penalty == 0.0
    }

    pub fn least_penalty(self) -> f64 {
        self.source_penalty.min(self.target_penalty)
    }

    pub fn are_penalised(self) -> bool {
        self.least_penalty().is_finite()
    }

    /// Each side's constraint once the plan and the weights, of these totals, are scaled to 1.
    /// Absent if both are fixed.
    pub fn at_unit_mass(self, totals: [f64; 2]) -> Result<Option<[Marginal; 2]>> {
        let bind = |penalty: f64| {
            if penalty.is_finite() {
                Marginal::Penalised(penalty.min(1e300))
            } else {
                Marginal::Fixed
            }
        };
        match self.mass {
            None => Ok(self
                .are_penalised()
                .then(|| [self.source_penalty, self.target_penalty].map(bind))),
            Some(mass) => {
                self.check_kind()?;
                let mass = check_mass(mass, totals)?;
                Ok(Some(totals.map(|total| Marginal::Capped(total / mass))))
            }
        }
    }
}

/// The costs of a last point on each side, which takes the mass that the other side leaves behind.
#[derive(Clone, Copy)]
pub enum Padding<'a> {
    /// A given mass stays behind for nothing, and none may pass between the last two points.
    Free,
    Priced([&'a [f64]; 2]),
}

impl Padding<'_> {
    /// Of a source and a target, of which one or both are the last.
    pub fn cost(self, pair: [Option<usize>; 2]) -> f64 {
        match (self, pair) {
            (Self::Free, [None, None]) => f64::INFINITY,
            (Self::Priced([prices, _]), [Some(k), _])
            | (Self::Priced([_, prices]), [_, Some(k)]) => prices[k],
            _ => 0.0,
        }
    }
}

/// The mass of a partial plan. One that passes a total by rounding alone is that total.
pub fn check_mass(mass: f64, [source, target]: [f64; 2]) -> Result<f64> {
    let most = source.min(target);
    if mass <= most * (1.0 + BALANCE) {
        return Ok(mass.min(most));
    }
    Err(Error::Option(text!(
        "option mass is {mass:?}, but the weights total {source:?} and {target:?}; it must be \
         above 0 and at most {most:?}"
    )))
}

/// Weights that were normalised in f32 miss their total by about 1e-5.
pub const BALANCE: f64 = 1e-4;
