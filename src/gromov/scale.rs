//! The scale of a quadratic problem, from which an unset epsilon is taken.

use super::GromovAlgorithm::Entropic;
use super::Loss;
use super::descent::Descent;
use super::gradient::{Iterate, Scratch};
use super::problem::QuadraticProblem;
use crate::geometry::CostScale;
use crate::runtime::{Result, Team};
use crate::simd;

/// The scale of an entropy, over the product of the structures' deviations. At the default relative
/// epsilon, the assays of SNARE-seq and scGEM then get about what their authors chose.
const ENTROPY: f64 = 0.4;
/// A node whose row has more than this many times the median mean square is an outlier.
const FENCE: f64 = 4.0;

impl QuadraticProblem {
    /// An entropy must not grow with outliers. An inverse step must, since the curvature does.
    pub fn scale(
        &self,
        descent: &mut Descent,
        costs: &mut CostScale,
        team: Team<'_>,
    ) -> Result<f64> {
        let (Descent { scratch, gradient, .. }, method) = (descent, &self.method);
        let (simd, mass, [a, b]) = (simd::active(), self.balance.mass, self.marginals());
        let quadratic = if method.algorithm == Entropic {
            let product = self.deviation(0, scratch, team)? * self.deviation(1, scratch, team)?;
            ENTROPY
                * mass
                * match method.loss {
                    Loss::Absolute => product.powf(0.5 * method.loss_power),
                    loss => 0.5 * loss.cross() * product,
                }
        } else {
            self.weighted_gradient(Iterate::Product, 1.0, scratch, team, gradient)?;
            let rows = gradient.chunks(self.m).zip(a);
            0.5 * rows.map(|(row, a)| a / mass * simd.dot(row, b) / mass).sum::<f64>()
        };
        let mut scale = method.alpha * quadratic;
        if method.is_fused {
            let linear = costs.of_entries([a, b], |i, j| self.cost[i * self.m + j]);
            scale += (1.0 - method.alpha) * linear;
        }
        // A structure without variation leaves the plan to the entropy, whatever its weight.
        Ok(if scale > 0.0 { scale } else { crate::geometry::or_one(self.magnitude / mass) })
    }

    /// The standard deviation of a structure's entries among the nodes that are no outliers. Under the
    /// KL loss, that of the target's is taken over their mean, as the deviation of their logarithms.
    fn deviation(&self, axis: usize, scratch: &mut Scratch, team: Team<'_>) -> Result<f64> {
        let (structure, weights, simd) =
            (self.structure(axis), self.marginals()[axis], simd::active());
        let Scratch { thin, lines, .. } = scratch;
        let [squares, sorted, kept, sums] = lines.each_mut().map(|line| &mut line[..weights.len()]);
        let entry = |x: f64| self.as_entry(axis, x);
        kept.iter_mut().zip(weights).for_each(|(out, weight)| *out = weight / self.balance.mass);
        structure.both_sums(|x| entry(x).powi(2), kept, thin, squares);
        let live = squares.iter().zip(weights).filter(|(_, weight)| **weight > 0.0);
        let count = sorted.iter_mut().zip(live).map(|(out, (square, _))| *out = *square).count();
        let median = *sorted[..count].select_nth_unstable_by(count / 2, f64::total_cmp).1;
        let outliers = kept.iter_mut().zip(&*squares).filter(|(_, x)| **x > FENCE * median);
        outliers.filter(|_| median > 0.0).for_each(|(weight, _)| *weight = 0.0);
        let total = simd.total(kept);
        kept.iter_mut().for_each(|weight| *weight /= total);
        let is_factored = structure.form.rank() > 0;
        let mean = if is_factored {
            structure.after(kept, false, thin, sums, team)?;
            simd.dot(sums, kept)
        } else {
            structure.both_sums(entry, kept, thin, sums);
            0.5 * simd.dot(sums, kept)
        };
        structure.both_sums(|x| entry(x).powi(2), kept, thin, squares);
        let square = 0.5 * simd.dot(squares, kept);
        let variance = Some(square - mean * mean).filter(|&x| x > 1e-13 * square).unwrap_or(0.0);
        let is_logged = self.method.loss == Loss::Kl && axis == 1 && mean > 0.0;
        Ok(variance.sqrt() / if is_logged { mean } else { 1.0 })
    }
}
