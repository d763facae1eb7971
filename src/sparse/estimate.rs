//! How far the value of a sample may lie from that of the whole cost.
//!
//! The sample's value is too high on average. The semi-dual of the whole cost, at the sample's target
//! potential, is too low. They differ by a sum over the rows, which a few rows estimate.

use crate::geometry::{Problem, offsets};
use crate::runtime::{Result, Stream, Team};
use crate::simd;

const ROWS: usize = 256;
/// The standard errors that are added to the estimate.
const MARGIN: f64 = 2.0;

/// `spare` has an item a target. The penalty is that of the source, or infinite.
pub fn value_error(
    problem: &mut Problem<'_>,
    team: Team<'_>,
    [f, g]: [&[f64]; 2],
    (epsilon, penalty): (f64, f64),
    spare: &mut [f64],
) -> Result<f64> {
    let (simd, [source, target], mut sums) = (simd::active(), problem.totals, [0.0; 2]);
    offsets(g, problem.b, problem.mass / target, epsilon, spare);
    for i in problem.parts[0].strata(&mut Stream::new(0, 1), problem.a, ROWS).flatten() {
        team.proceed()?;
        let mut soft = f64::INFINITY;
        problem.with_checked_row(i, |row, reduced| {
            let (reduced, least) = row.reduce(spare, reduced);
            if least.is_finite() {
                reduced.iter_mut().for_each(|x| *x = (least - *x) / epsilon);
                simd.exp(reduced);
                soft = least - epsilon * simd.total(reduced).ln();
            }
        })?;
        // By how much the sample's soft minimum is above the true one, and what that costs the row.
        let excess = f[i] * (1.0 + epsilon / penalty) - soft;
        let loss = match penalty + epsilon {
            _ if soft == f64::INFINITY => 0.0,
            f64::INFINITY => excess,
            sum => sum * ((-soft / sum).exp() - (-f[i] / penalty).exp()),
        };
        sums = [sums[0] + loss / epsilon, sums[1] + (loss / epsilon).powi(2)];
    }
    let [mean, square] = problem.ranks()[0].totals(sums).map(|sum| sum / ROWS as f64);
    let deviation = ((square - mean * mean).max(0.0) / ROWS as f64).sqrt();
    Ok(source * epsilon * (mean.abs() + MARGIN * deviation))
}
