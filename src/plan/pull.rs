//! The derivative of a plan's cost by the points, with the plan held fixed.

use super::{ScaledKernel, Stored, row_blocks};
use crate::geometry::{Clouds, Metric, euclidean_factor};
use crate::runtime::Team;
use crate::simd::{self, Lanes, PANEL, Real};
use faer::MatMut;

/// A dense plan is read in tiles of this many panels by `PANEL` rows, which fit on the stack.
const PANELS: usize = 16;
const STRIP: usize = PANELS * PANEL;

impl Stored<'_> {
    /// Adds the derivative by the points of one side to `out`.
    pub fn add_pull(self, clouds: &Clouds, side: usize, team: Team<'_>, mut out: MatMut<'_, f64>) {
        match self {
            Self::Scaled(plan) if clouds.ground.metric == Metric::Euclidean => {
                team.each(row_blocks(out, STRIP), |(first, out)| match plan.is_single {
                    true => pull_dense::<f32>(plan, clouds, side, first, out),
                    false => pull_dense::<f64>(plan, clouds, side, first, out),
                });
            }
            _ => self.for_each(|i, j, mass| {
                clouds.add_slope(side, (i, j), mass, out.as_mut().row_mut([i, j][side]));
            }),
        }
    }
}

/// Serves the points of `side` from `first` on, one a row of `out`.
fn pull_dense<T: Real>(
    plan: &ScaledKernel,
    clouds: &Clouds,
    side: usize,
    first: usize,
    mut out: MatMut<'_, f64>,
) {
    let (simd, power) = (simd::active(), clouds.ground.power);
    let mut ranges = [0..plan.u.len(), 0..plan.v.len()];
    ranges[side] = first..first + out.nrows();
    let mut tile = [[0.0; STRIP]; PANEL];
    for left in ranges[1].clone().step_by(STRIP) {
        let cols = left..ranges[1].end.min(left + STRIP);
        let panels = clouds.panels(cols.clone());
        for top in ranges[0].clone().step_by(PANEL) {
            let rows = top..ranges[0].end.min(top + PANEL);
            for (i, factors) in rows.clone().zip(&mut tile) {
                let (factors, padding) = factors.split_at_mut(cols.len());
                padding.fill(0.0);
                if power != 2.0 {
                    simd.norms(
                        simd::Norm::SumOfSquares,
                        clouds.d,
                        clouds.sources(i..i + 1),
                        panels,
                        factors,
                    );
                }
                let entries = plan.row::<T>(i)[cols.clone()].iter().zip(&plan.v[cols.clone()]);
                for (factor, (&entry, v)) in factors.iter_mut().zip(entries) {
                    *factor = entry.into() * v * plan.u[i] * euclidean_factor(*factor, power);
                }
            }
            let (tile, sources) = (&tile[..rows.len()], clouds.sources(rows.clone()));
            let panels: &[Lanes] = panels.as_chunks().0;
            if side == 0 {
                let out = out.as_mut().subrows_mut(top - first, rows.len());
                simd.pull_sources(tile.as_flattened(), sources, panels, out);
            } else {
                simd.pull_targets(tile.as_flattened(), sources, panels, out.as_mut());
            }
        }
    }
}
