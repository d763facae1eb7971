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
            self.entropy_scale(
                self.deviation(0, scratch, team)? * self.deviation(1, scratch, team)?,
            )
        } else {
            self.weighted_gradient(Iterate::Product, 1.0, scratch, team, gradient)?;
            let rows = gradient.chunks(self.m).zip(a);
            0.5 * rows.map(|(row, a)| a / mass * simd.dot(row, b) / mass).sum::<f64>()
        };
        Ok(self.weigh_scales([quadratic, self.magnitude / mass], costs, |i, j| {
            self.cost[i * self.m + j]
        }))
    }

    /// From the product of the structures' deviations.
    pub fn entropy_scale(&self, product: f64) -> f64 {
        ENTROPY
            * self.balance.mass
            * match self.method.loss {
                Loss::Absolute => product.powf(0.5 * self.method.loss_power),
                loss => 0.5 * loss.cross() * product,
            }
    }

    /// Adds the scale of the linear term to that of the quadratic one.
    pub fn weigh_scales(
        &self,
        [quadratic, magnitude]: [f64; 2],
        costs: &mut CostScale,
        cost: impl Fn(usize, usize) -> f64,
    ) -> f64 {
        let linear =
            if self.method.is_fused { costs.of_entries(self.marginals(), cost) } else { 0.0 };
        let scale = self.method.alpha * quadratic + (1.0 - self.method.alpha) * linear;
        // A structure without variation leaves the plan to the entropy, whatever its weight.
        if scale > 0.0 { scale } else { crate::geometry::or_one(magnitude) }
    }

    /// `deviation`, of a structure. Under the
    /// KL loss, that of the target's is taken over their mean, as the deviation of their logarithms.
    fn deviation(&self, axis: usize, scratch: &mut Scratch, team: Team<'_>) -> Result<f64> {
        let (structure, weights, simd) =
            (self.structure(axis), self.marginals()[axis], simd::active());
        let Scratch { thin, lines, .. } = scratch;
        let [squares, sorted, kept, sums] = lines.each_mut().map(|line| &mut line[..weights.len()]);
        let entry = |x: f64| self.as_entry(axis, x);
        let [deviation, mean] = deviation(weights, [squares, sorted, kept], |kept, squares| {
            structure.both_sums(|x| entry(x).powi(2), kept, thin, squares);
            squares.iter_mut().for_each(|square| *square *= 0.5);
            if structure.form.rank() > 0 {
                structure.after(kept, false, thin, sums, team).map(|()| simd.dot(sums, kept))
            } else {
                structure.both_sums(entry, kept, thin, sums);
                Ok(0.5 * simd.dot(sums, kept))
            }
        })?;
        let is_logged = self.method.loss == Loss::Kl && axis == 1 && mean > 0.0;
        Ok(deviation / if is_logged { mean } else { 1.0 })
    }
}

/// The standard deviation and the mean of a structure's entries among the nodes that are no outliers.
/// For weights of total 1, `moments` writes each node's mean square, and returns the mean entry.
pub fn deviation(
    weights: &[f64],
    [squares, sorted, kept]: [&mut [f64]; 3],
    mut moments: impl FnMut(&[f64], &mut [f64]) -> Result<f64>,
) -> Result<[f64; 2]> {
    let (simd, mass) = (simd::active(), simd::active().total(weights));
    kept.iter_mut().zip(weights).for_each(|(out, weight)| *out = weight / mass);
    let mut mean = moments(kept, squares)?;
    let live = squares.iter().zip(weights).filter(|(_, weight)| **weight > 0.0);
    let count = sorted.iter_mut().zip(live).map(|(out, (square, _))| *out = *square).count();
    let median = *sorted[..count].select_nth_unstable_by(count / 2, f64::total_cmp).1;
    let outliers =
        kept.iter_mut().zip(&*squares).filter(|(_, x)| median > 0.0 && **x > FENCE * median);
    if outliers.map(|(weight, _)| *weight = 0.0).count() > 0 {
        let total = simd.total(kept);
        kept.iter_mut().for_each(|weight| *weight /= total);
        mean = moments(kept, squares)?;
    }
    let square = simd.dot(squares, kept);
    Ok([Some(square - mean * mean).filter(|&x| x > 1e-13 * square).map_or(0.0, f64::sqrt), mean])
}
