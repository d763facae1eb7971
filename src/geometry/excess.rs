//! A quick measure of how far a cost varies along its rows, which tells annealing where to begin.

use super::Problem;
use crate::runtime::Result;

const SAMPLED_ROWS: usize = 5;
const SAMPLED_COLUMNS: usize = 256;
/// Entries above a jump of this factor stand for forbidden pairs.
const PROHIBITIVE: f64 = 1e5;

impl Problem<'_> {
    /// A median of C_ij - min_j C_ij, from a few rows; 0 if they are constant. Huge entries must not
    /// send annealing astray, even if they are most.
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

fn median_excess(costs: &mut [f64]) -> f64 {
    costs.sort_unstable_by(f64::total_cmp);
    let Some(&least) = costs.first() else { return 0.0 };
    let above = &costs[costs.partition_point(|&cost| cost == least)..];
    let jump = above.windows(2).position(|pair| pair[1] - least > PROHIBITIVE * (pair[0] - least));
    above.get(jump.unwrap_or(above.len()) / 2).map_or(0.0, |median| median - least)
}
