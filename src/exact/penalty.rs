//! The big-M of the simplex: what unplaced mass pays above the guessed potentials.
//!
//! It starts small and is raised only as far as it must be, since a huge one would swamp the costs in rounding.

use super::basis::Basis;
use super::tuning::{LAST_DOUBLING, PRICING_PENALTY};

/// Keeps sums of penalties and costs finite.
pub const MAX_PENALTY: f64 = 1e305;

pub struct Penalty {
    /// About how far the guess is off.
    unit: f64,
    value: f64,
    growth: f64,
    /// No path through the allowed pairs costs more than this.
    sufficient: f64,
    /// Unplaced flow up to this is left where it is.
    excused: i128,
}

impl Penalty {
    /// Begins at `first` times the list's `slack`. No cost is larger than `bound`.
    pub fn begin(basis: &mut Basis, first: f64, slack: f64, bound: f64) -> Self {
        let unit = [slack, 1e-3 * bound, 1.0].into_iter().find(|&unit| unit > 0.0).unwrap_or(1.0);
        let guessed = basis.tops().fold(0.0, |most, top| basis.cost[top].abs().max(most));
        let sufficient = (4.0 * (basis.root() as f64 * bound + guessed) + unit).min(MAX_PENALTY);
        basis.raise_penalty(unit * first, 0);
        Self { unit, value: unit * first, growth: 4.0, sufficient, excused: 0 }
    }

    /// Whether any mass pays it.
    pub fn is_paid(&self, basis: &Basis) -> bool {
        basis.has_unplaced_mass(self.excused)
    }

    /// Whether raising it is likely to do what a pass over the cost would, and for less.
    pub fn is_low(&self) -> bool {
        self.value < PRICING_PENALTY * self.unit
    }

    /// For mass that may only lack arcs on the list. A large penalty stays as it is.
    pub fn double(&mut self, basis: &mut Basis) {
        self.raise(basis, if self.value < LAST_DOUBLING * self.unit { self.value } else { 0.0 });
    }

    /// For mass that no pair of the whole cost attracts. What a sufficient penalty leaves cannot be
    /// placed, and the certificate judges whether it matters.
    pub fn escalate(&mut self, basis: &mut Basis) {
        if self.value >= self.sufficient {
            self.excused = basis.unplaced_mass();
        } else {
            self.raise(basis, (self.value * self.growth).min(self.sufficient));
            self.growth *= self.growth;
        }
    }

    /// After a repair has taken it out of the basis, whose plan has costs of about this size.
    pub fn restart(&mut self, costs: f64) {
        self.unit = if costs > 0.0 { self.unit.min(costs) } else { self.unit };
        (self.value, self.growth) = (self.unit, 4.0);
    }

    fn raise(&mut self, basis: &mut Basis, step: f64) {
        basis.raise_penalty(step, self.excused);
        self.value += step;
    }
}
