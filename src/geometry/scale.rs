//! The size of a cost's variation, which a shift of the cost leaves alone.

use super::{Combine, Problem};
use crate::runtime::{Result, Stream, Team, sum};
use crate::simd;

const SAMPLED_ROWS: usize = 5;
const SAMPLED_COLUMNS: usize = 256;
/// Entries above a jump of this factor stand for forbidden pairs.
const PROHIBITIVE: f64 = 1e5;

impl Problem<'_> {
    /// The weighted mean of C_ij - min_j C_ij over the finite entries, or 1 if that is 0.
    /// `spare` holds two arrays of one item a row.
    pub fn mean_excess(
        &mut self,
        team: Team<'_>,
        [excess, weight]: [&mut [f64]; 2],
    ) -> Result<f64> {
        let (a, b, mass) = (self.a, self.b, self.mass);
        if let Some((grid, stages)) = &mut self.grid {
            return Ok(or_one(grid.mean_excess(stages, [a, b], team)));
        } else if let Some(ring) = &mut self.ring {
            return ring.mean_excess(team, [a, b], mass);
        }
        let states = self.bands.split(excess).zip(self.bands.split(weight));
        self.each_row(team, states, Combine::Nothing, |row, (excess, weight), scratch| {
            let (total, allowed) = row_excess(row.costs, row.gather(b, scratch.spare), mass);
            let share = a[row.index] / mass;
            (excess[row.in_band], weight[row.in_band]) = (share * total, share * allowed);
        })?;
        let [excess, weight] =
            self.ranks()[0].totals([excess, weight].map(|rows| sum(rows.iter().copied())));
        Ok(or_one(excess / weight))
    }

    /// An estimate of `mean_excess` from this many rows, drawn by weight.
    pub fn sampled_excess(&mut self, count: usize) -> Result<f64> {
        let (a, b, mass, cost, mut sums) = (self.a, self.b, self.mass, self.cost, (0.0, 0.0));
        for i in self.parts[0].strata(&mut Stream::new(0, 0), a, count).flatten() {
            let mut checked = Ok(());
            self.with_row(i, |row, spare| {
                checked = cost.check(&row, b.len(), &mut Default::default());
                let (total, allowed) = row_excess(row.costs, row.gather(b, spare), mass);
                sums = (sums.0 + total, sums.1 + allowed);
            })?;
            checked?;
        }
        let [excess, weight] = self.ranks()[0].totals(sums.into());
        Ok(or_one(excess / weight))
    }

    /// A quick, robust relative of `mean_excess`, from a few rows; 0 if they are constant.
    /// It only steers annealing, which a few huge entries must not send astray.
    pub fn typical_excess(&mut self) -> Result<f64> {
        let n = self.shape.n;
        let mut medians = [0.0; SAMPLED_ROWS];
        for (k, median) in medians.iter_mut().enumerate() {
            self.with_row((2 * k + 1) * n / (2 * SAMPLED_ROWS), |row, spare| {
                let finite = row.costs.iter().filter(|cost| cost.is_finite());
                // An odd step does not fall in with the sides of images.
                let step = (finite.clone().count() / SAMPLED_COLUMNS) | 1;
                let count =
                    spare.iter_mut().zip(finite.step_by(step)).map(|(out, x)| *out = *x).count();
                *median = median_excess(&mut spare[..count]);
            })?;
        }
        medians.sort_unstable_by(f64::total_cmp);
        let varying = &medians[medians.partition_point(|&median| median == 0.0)..];
        let own = varying.get(varying.len() / 2).copied().unwrap_or(0.0);
        let [total, count] = self.ranks()[0].totals([own, f64::from(own > 0.0)]);
        Ok(total / count.max(1.0))
    }
}

pub fn or_one(scale: f64) -> f64 {
    if scale > 0.0 { scale } else { 1.0 }
}

/// The sums of w (cost - least cost) and of w over the finite costs, where w = weight / mass.
pub(super) fn row_excess(costs: &[f64], weights: &[f64], mass: f64) -> (f64, f64) {
    let mut lanes = [0.0; 16];
    simd::active().fold_minima(costs, &mut lanes);
    let least = lanes.into_iter().fold(f64::INFINITY, f64::min);
    simd::active().weighted_excess(costs, least, weights, 1.0 / mass)
}

fn median_excess(costs: &mut [f64]) -> f64 {
    costs.sort_unstable_by(f64::total_cmp);
    let Some(&least) = costs.first() else { return 0.0 };
    let above = &costs[costs.partition_point(|&cost| cost == least)..];
    let jump = above.windows(2).position(|pair| pair[1] - least > PROHIBITIVE * (pair[0] - least));
    above.get(jump.unwrap_or(above.len()) / 2).map_or(0.0, |median| median - least)
}
