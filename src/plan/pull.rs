//! The derivative of a plan's cost by the points, with the plan held fixed.

use super::implicit::{STRIP, Tile, tiles};
use super::{ScaledKernel, Stored, row_blocks};
use crate::geometry::{Clouds, Metric, euclidean_factor};
use crate::runtime::Team;
use crate::simd::{self, Lanes, PANEL, Real};
use faer::MatMut;
use std::ops::Range;

impl Stored<'_> {
    /// Adds the derivative by the points of one side to `out`.
    pub fn add_pull(self, clouds: &Clouds, side: usize, team: Team<'_>, mut out: MatMut<'_, f64>) {
        let is_euclidean = clouds.ground.metric == Metric::Euclidean;
        match self {
            Self::Scaled(plan) if is_euclidean && plan.pattern().is_none() => {
                let fill = if plan.is_single { fill_scaled::<f32> } else { fill_scaled::<f64> };
                pull_dense(&|block, tile| fill(plan, block, tile), clouds, side, team, out);
            }
            Self::Implicit(plan) if is_euclidean => {
                pull_dense(&|block, tile| plan.fill(block, tile), clouds, side, team, out);
            }
            _ => self.for_each(|i, j, mass| {
                clouds.add_slope(side, (i, j), mass, out.as_mut().row_mut([i, j][side]));
            }),
        }
    }
}

fn fill_scaled<T: Real>(plan: &ScaledKernel, [rows, cols]: [Range<usize>; 2], tile: &mut Tile) {
    for (i, out) in rows.zip(tile) {
        let entries = plan.row::<T>(i)[cols.clone()].iter().zip(&plan.v[cols.clone()]);
        out.iter_mut()
            .zip(entries)
            .for_each(|(out, (&entry, v))| *out = entry.into() * v * plan.u[i]);
    }
}

fn pull_dense(
    fill: &(dyn Fn([Range<usize>; 2], &mut Tile) + Sync),
    clouds: &Clouds,
    side: usize,
    team: Team<'_>,
    out: MatMut<'_, f64>,
) {
    let (simd, power) = (simd::active(), clouds.ground.power);
    team.each(row_blocks(out, STRIP), |(first, mut out)| {
        let (mut block, mut tile) = (clouds.counts().map(|len| 0..len), [[0.0; STRIP]; PANEL]);
        block[side] = first..first + out.nrows();
        for [rows, cols] in tiles(block) {
            fill([rows.clone(), cols.clone()], &mut tile);
            let (panels, mut squares) = (clouds.panels(cols.clone()), [0.0; STRIP]);
            for (i, factors) in rows.clone().zip(&mut tile) {
                factors[cols.len()..].fill(0.0);
                if power != 2.0 {
                    let (source, out) = (clouds.sources(i..i + 1), &mut squares[..cols.len()]);
                    simd.norms(simd::Norm::SumOfSquares, clouds.d, source, panels, out);
                }
                factors
                    .iter_mut()
                    .zip(&squares)
                    .for_each(|(x, &square)| *x *= euclidean_factor(square, power));
            }
            let (tile, sources) = (&tile[..rows.len()], clouds.sources(rows.clone()));
            let panels: &[Lanes] = panels.as_chunks().0;
            if side == 0 {
                let out = out.as_mut().subrows_mut(rows.start - first, rows.len());
                simd.pull_sources(tile.as_flattened(), sources, panels, out);
            } else {
                simd.pull_targets(tile.as_flattened(), sources, panels, out.as_mut());
            }
        }
    });
}
