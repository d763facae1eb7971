//! The total of an unbalanced plan whose shape is known, and what it pays.
//!
//! Three terms hold it: the rows, the columns, and an entropy. Each is a factor times the KL from its
//! weights, or in a quadratic problem the KL between the tensor squares of both.

use super::marginals::Marginals;
use crate::runtime::sum;

/// A share of the mass by which a sum misses its weight through rounding alone.
const ROUNDING: f64 = 1e-12;

#[derive(Clone, Copy)]
pub struct Penalties {
    factors: [f64; 3],
    totals: [f64; 3],
    is_quadratic: bool,
}

/// KL(x, weight), which keeps its digits where the two are close.
fn divergence(x: f64, weight: f64) -> f64 {
    let gap = x - weight;
    match x {
        0.0 => weight,
        _ if gap.abs() <= ROUNDING * weight => 0.0,
        _ if gap.abs() < 0.5 * weight => x * (gap / weight).ln_1p() - gap,
        _ => x * (x.ln() - weight.max(f64::MIN_POSITIVE).ln()) - gap,
    }
}

/// The KL of `sums` from `weights`, once each is scaled to a total of 1.
pub fn shape_divergence(sums: &[f64], weights: &[f64]) -> f64 {
    let [own, other] = [sums, weights].map(|values| sum(values.iter().copied()));
    let terms = sums.iter().zip(weights).filter(|_| own > 0.0);
    sum(terms.map(|(x, weight)| divergence(x / own, weight / other)))
}

impl Penalties {
    pub fn linear(marginals: Marginals, [source, target]: [f64; 2]) -> Self {
        let factors = [marginals.source_penalty, marginals.target_penalty, 0.0];
        Self { factors, totals: [source, target, source * target], is_quadratic: false }
    }

    pub fn quadratic(marginals: Marginals, totals: [f64; 2], epsilon: f64) -> Self {
        let mut own = Self { is_quadratic: true, ..Self::linear(marginals, totals) };
        own.factors[2] = epsilon;
        own
    }

    /// That of a side whose penalty is infinite.
    fn fixed_mass(&self) -> Option<f64> {
        (0..2).find(|&side| self.factors[side] == f64::INFINITY).map(|side| self.totals[side])
    }

    /// A total to begin with.
    pub fn first_mass(&self) -> f64 {
        self.fixed_mass().unwrap_or(self.totals[0].sqrt() * self.totals[1].sqrt())
    }

    /// The penalties of the linear problem that a plan of this mass sees.
    pub fn linearised(&self, mass: f64) -> [f64; 3] {
        self.factors.map(|factor| if self.is_quadratic { 2.0 * mass * factor } else { factor })
    }

    /// The best total of a shape that has this quadratic and this linear cost, and these divergences.
    /// Where a linear cost leaves no optimum but the empty plan, it is the total that comes nearest, and the flag is set.
    pub fn best_mass(&self, [quadratic, linear]: [f64; 2], divergences: [f64; 3]) -> (f64, bool) {
        if let Some(mass) = self.fixed_mass() {
            return (mass, false);
        }
        let factors = self.factors.map(|factor| factor.min(1e300));
        let (all, first) = (factors.iter().sum::<f64>(), self.first_mass());
        let terms = (0..3).filter(|&k| factors[k] > 0.0);
        let wanted =
            sum(terms.map(|k| factors[k] / all * ((self.totals[k] / first).ln() - divergences[k])));
        if !self.is_quadratic {
            return (first * (wanted - linear / all).exp(), false);
        }
        // The logarithm u of its ratio to the best total without a linear cost has u exp(u) = z.
        let free = first * (wanted - 0.5 * quadratic / all).max(-200.0).exp();
        let z = -0.25 * linear / (all * free);
        if z <= -(-1f64).exp() {
            return (free * (-1f64).exp(), true);
        }
        let newton = |u: f64| u - (u - z * (-u).exp()) / (1.0 + u);
        (free * (0..60).fold(z.max(0.0).ln_1p(), |u, _| newton(u)).exp(), false)
    }

    /// What each term costs at this total. An infinite penalty is a constraint, and costs nothing.
    pub fn paid(&self, mass: f64, divergences: [f64; 3]) -> [f64; 3] {
        std::array::from_fn(|k| {
            let (factor, total) = (self.factors[k], self.totals[k]);
            let plain = mass * divergences[k] + divergence(mass, total);
            let missed = if (mass - total).abs() > ROUNDING * total { mass - total } else { 0.0 };
            match factor {
                0.0 | f64::INFINITY => 0.0,
                _ if self.is_quadratic => factor * (2.0 * mass * plain + missed * missed),
                _ => factor * plain,
            }
        })
    }
}
