//! A sweep of Bregman ADMM (Wang and Banerjee): T meets the rows, S meets the columns, and the
//! multipliers Z draw them together.

use super::Regularizer;
use crate::geometry::{Combine, Problem, Row, Scratch};
use crate::input::Shape;
use crate::runtime::{Allocator, Buffer, Result, Team};
use crate::simd;

/// Stands for the logarithm of 0, so that no pair is lost for good.
pub const LEAST_LOG: f64 = -700.0;

/// T, ln(S / mass) less the shifts, and Z / epsilon, each packed as the cost is.
pub type AdmmArrays<'a> = [&'a mut [f64]; 3];

#[derive(Default)]
pub struct Admm {
    /// What scales each column of S to its weight. Times epsilon, they tend to the potential g.
    pub shifts: Buffer<f64>,
    log_weights: Buffer<f64>,
    inverse_weights: Buffer<f64>,
    peaks: Buffer<f64>,
    apart: Buffer<f64>,
}

pub fn write_logs(masses: &[f64], total: f64, out: &mut [f64]) {
    out.iter_mut().zip(masses).for_each(|(out, mass)| *out = mass / total);
    simd::active().log(out);
    out.iter_mut().for_each(|log| *log = simd::greater(*log, LEAST_LOG));
}

/// out = exp(-rate cost), scaled to `total`. Returns the soft minimum of rate times the cost.
pub fn soften(cost: &[f64], rate: f64, total: f64, out: &mut [f64]) -> f64 {
    let simd = simd::active();
    let least = simd.span(cost).0.min(f64::MAX);
    simd.decay(cost, least, rate, out, &[]);
    let sum = simd.total(out).max(1.0);
    let factor = total / sum;
    out.iter_mut().for_each(|x| *x *= factor);
    rate * least - sum.ln()
}

impl Admm {
    pub fn reserve(&mut self, allocator: &mut Allocator, shape: Shape) -> Result<()> {
        let Self { shifts, log_weights, inverse_weights, peaks, apart } = self;
        allocator.reserve_each([shifts, log_weights, inverse_weights, peaks], shape.m)?;
        allocator.reserve(apart, shape.n)
    }

    /// Begins with S equal to T.
    pub fn start(
        &mut self,
        b: &[f64],
        mass: f64,
        team: Team<'_>,
        [plan, logs, duals]: AdmmArrays<'_>,
    ) -> Result<()> {
        team.in_runs(logs, |first, run| write_logs(&plan[first..], mass, run))?;
        write_logs(b, mass, &mut self.log_weights);
        self.inverse_weights.iter_mut().zip(b).for_each(|(out, b)| *out = 1.0 / b.max(1e-300));
        team.in_runs(duals, |_, run| run.fill(0.0))?;
        self.shifts.fill(0.0);
        Ok(())
    }

    /// Returns the chi-squared distance of T from S before the sweep. A regulariser is linearised
    /// at S, and its curvature is added to epsilon.
    pub fn sweep(
        &mut self,
        problem: &mut Problem<'_>,
        team: Team<'_>,
        [plan, logs, duals]: AdmmArrays<'_>,
        (epsilon, (kind, factor)): (f64, (Regularizer, f64)),
    ) -> Result<f64> {
        let Self { shifts, log_weights, inverse_weights, peaks, apart } = self;
        let (simd, a, mass, bands, start) =
            (simd::active(), problem.a, problem.mass, problem.bands, problem.row_start());
        let arrays = bands
            .split_at(plan, start)
            .zip(bands.split_at(logs, start))
            .zip(bands.split_at(duals, start));
        problem.each_row(
            team,
            arrays.zip(bands.split(apart)),
            Combine::Min(peaks),
            |row, state, scratch| {
                let ((((plan, logs), duals), apart), Scratch { reduced, spare, totals, .. }) =
                    (state, scratch);
                let (first, len, weight) = (
                    start(row.index) - start(row.index - row.in_band),
                    row.costs.len(),
                    a[row.index],
                );
                let [plan, logs, duals] =
                    [plan, logs, duals].map(|array| &mut array[first..first + len]);
                if len == 0 {
                    apart[row.in_band] = 0.0;
                    return;
                }
                let line = &mut reduced[..len];
                simd.add_scaled(1.0, row.gather(shifts, spare), logs);
                simd.decay(logs, 0.0, -1.0, line, &[]);
                line.iter_mut().for_each(|other| *other *= mass);
                apart[row.in_band] = simd.chi_squared(plan, line);
                // Relative to the lighter end, or the step would shrink with the plan's entries.
                let own = 1.0 / weight.max(1e-300);
                for (((dual, plan), other), &inverse) in
                    duals.iter_mut().zip(&*plan).zip(&*line).zip(row.gather(inverse_weights, spare))
                {
                    *dual += simd::lesser(
                        -simd::lesser((other - plan) * simd::greater(own, inverse), 1.0),
                        1.0,
                    );
                }
                let curvature = match kind {
                    Regularizer::None => 0.0,
                    Regularizer::Entropic => factor,
                    Regularizer::Quadratic => factor * simd.span(line).1.max(0.0),
                };
                if kind == Regularizer::Entropic {
                    simd.subtract(logs, row.gather(log_weights, spare), line);
                }
                let (rate, factor) = (
                    1.0 / (epsilon + curvature),
                    if kind == Regularizer::None { 0.0 } else { factor },
                );
                // The multiplier of a pair without mass is frozen, and must cancel between the two
                // steps or it could hold the pair at zero. Elsewhere it tends to minus the shift.
                let (extra, shifts) = (
                    if kind == Regularizer::Quadratic { curvature } else { 0.0 },
                    row.gather(shifts, spare),
                );
                for k in 0..len {
                    let multiplier = epsilon * duals[k] + extra * (duals[k] + shifts[k]);
                    line[k] = (row.costs[k] + factor * line[k] + multiplier) * rate - logs[k];
                }
                let shift = soften(line, 1.0, weight, plan) + (weight / mass).ln().max(LEAST_LOG);
                for k in 0..len {
                    logs[k] = duals[k] - simd::lesser(line[k] - shift, -LEAST_LOG);
                    line[k] = -logs[k];
                }
                row.lower(line, 0.0, totals);
            },
        )?;
        peaks.iter_mut().for_each(|peak| *peak = peak.min(f64::MAX));
        let (logs, pattern) = (&*logs, problem.pattern());
        problem.each_band(
            team,
            std::iter::repeat(()),
            Combine::Sum(shifts),
            |rows, (), scratch| {
                for i in rows {
                    let (row, logs) = (Row::of(pattern, i), &logs[start(i)..start(i + 1)]);
                    let line = &mut scratch.reduced[..logs.len()];
                    line.copy_from_slice(logs);
                    simd.add_scaled(1.0, row.gather(peaks, scratch.spare), line);
                    simd.decay(line, 0.0, -1.0, &mut scratch.spare[..line.len()], &[]);
                    row.scatter(1.0, &scratch.spare[..line.len()], scratch.totals);
                }
            },
        )?;
        for ((shift, log), &peak) in shifts.iter_mut().zip(&**log_weights).zip(&**peaks) {
            *shift = if *shift > 0.0 { log + peak - shift.ln() } else { 0.0 };
        }
        Ok(simd.total(apart))
    }
}
