//! Marginals that may give way: by a KL penalty, or within a cap.
//!
//! The best total mass has a closed form (Séjourné, Vialard and Peyré). What is left is a problem
//! on plans of mass 1, like the balanced one, but with weights that depend on the potentials.

use crate::input::Marginal;
use crate::runtime::{Ranks, sum};

/// Keeps a density finite while its level is still a guess.
const NO_CAP: f64 = 600.0;

/// A point of potential p has its weight times min(cap, exp((level - p) / temperature)).
#[derive(Clone, Copy)]
pub struct MarginalProx {
    pub marginal: Marginal,
    pub temperature: f64,
    pub level: f64,
    log_cap: f64,
}

impl MarginalProx {
    /// `smoothing` is what the plan's own entropy, or a proximal term, adds to the temperature.
    pub fn new(marginal: Marginal, smoothing: f64, level: f64) -> Self {
        let (temperature, log_cap) = match marginal {
            Marginal::Fixed => (f64::INFINITY, NO_CAP),
            Marginal::Penalised(penalty) => (penalty + smoothing, NO_CAP),
            Marginal::Capped(cap) => (smoothing, cap.ln()),
        };
        Self { marginal, temperature, level, log_cap }
    }

    #[inline]
    pub fn log_density(&self, potential: f64) -> f64 {
        match self.marginal {
            Marginal::Fixed => 0.0,
            _ => ((self.level - potential) / self.temperature).min(self.log_cap),
        }
    }

    /// How fast the log density falls as the potential rises by epsilon.
    pub fn curvature(&self, potential: f64, epsilon: f64) -> f64 {
        if self.log_density(potential) < self.log_cap { epsilon / self.temperature } else { 0.0 }
    }

    /// The potential, less `lead`, at which a point draws what it wants. At `soft` it draws its weight.
    pub fn settle(&self, soft: f64, lead: f64, epsilon: f64) -> f64 {
        if self.marginal == Marginal::Fixed || !soft.is_finite() {
            return soft;
        }
        // As a mean of the two, so that a huge `soft` does not cancel.
        let [own, other] =
            [self.temperature, epsilon].map(|part| part / (self.temperature + epsilon));
        let free = own * soft + other * (self.level - lead);
        if let Marginal::Capped(_) = self.marginal {
            free.min(soft + epsilon * self.log_cap)
        } else {
            free
        }
    }

    /// The same marginal and level without the smoothing, as `settle` takes it for an exact step.
    pub fn cold(self) -> Self {
        Self::new(self.marginal, 0.0, self.level)
    }

    /// Moves the level so that the reweighted weights total 1, and returns this side's part of the dual.
    /// A capped side is never distributed.
    pub fn balance(
        &mut self,
        weights: &[f64],
        potentials: &[f64],
        (order, ranks): (&mut [u32], Ranks<'_>),
    ) -> f64 {
        let is_live = |k: &usize| weights[*k] > 0.0 && potentials[*k].is_finite();
        let live = || (0..weights.len()).filter(is_live).map(|k| (weights[k], potentials[k]));
        match self.marginal {
            Marginal::Fixed => self.level = ranks.total(sum(live().map(|(weight, p)| weight * p))),
            Marginal::Penalised(_) => {
                let least = ranks.least(live().fold(f64::MAX, |least, (_, p)| least.min(p)));
                let exponent = |p: f64| (least - p) / self.temperature;
                // At a large penalty the total is nearly 1, and its digits are in the difference.
                let lost = (0..weights.len()).map(|k| {
                    if is_live(&k) {
                        -weights[k] * exponent(potentials[k]).exp_m1()
                    } else {
                        weights[k]
                    }
                });
                let log = match ranks.total(sum(lost)) {
                    lost if lost < 0.5 => (-lost).ln_1p(),
                    _ => {
                        ranks.total(sum(live().map(|(weight, p)| weight * exponent(p).exp()))).ln()
                    }
                };
                self.level = if log.is_finite() { least - self.temperature * log } else { 0.0 };
            }
            Marginal::Capped(cap) => {
                let count = order
                    .iter_mut()
                    .zip((0..weights.len()).filter(is_live))
                    .map(|(out, k)| *out = k as u32)
                    .count();
                let order = &mut order[..count];
                order.sort_unstable_by(|&p, &q| {
                    potentials[q as usize].total_cmp(&potentials[p as usize])
                });
                let brink = self.fill(
                    order.iter().map(|&k| (weights[k as usize], potentials[k as usize])),
                    1.0 / cap,
                );
                self.level = brink + self.temperature * self.log_cap;
                let paid = |p: f64| self.log_density(p).exp() * (p.min(brink) - brink);
                return self.level + sum(live().map(|(weight, p)| weight * paid(p)));
            }
        }
        self.level
    }

    /// The potential below which points are full, when `wanted` of the weight is in use.
    /// The points come by falling potential.
    fn fill(&self, points: impl Iterator<Item = (f64, f64)> + Clone, wanted: f64) -> f64 {
        // The weight that stays unused, and that of the points passed, whole and as they would be reweighted.
        let unused = sum(points.clone().map(|(weight, _)| weight)) - wanted;
        let (mut passed, mut reweighted, mut last) = (0.0, 0.0, f64::NAN);
        for (weight, potential) in points {
            let lower = if reweighted > 0.0 {
                reweighted * ((potential - last) / self.temperature).exp()
            } else {
                0.0
            };
            if passed > 0.0 && passed - lower >= unused {
                let brink =
                    last + self.temperature * ((passed - unused).max(0.0) / reweighted).ln();
                return brink.clamp(potential, last);
            }
            (passed, reweighted, last) = (passed + weight, lower + weight, potential);
        }
        if passed > 0.0 {
            last + self.temperature * (wanted / reweighted).min(1.0).ln()
        } else {
            0.0
        }
    }
}
