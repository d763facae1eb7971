//! The derivative of a plan's cost by the points, with the plan held fixed.

use super::implicit::{Engine, Implicit, STRIP, Tile, tiles};
use super::{Stored, row_blocks};
use crate::geometry::{Clouds, Metric};
use crate::input::read_dense;
use crate::runtime::{Result, Team, lock};
use crate::simd::{self, PANEL};
use faer::MatMut;
use std::ops::Range;

impl Stored<'_> {
    /// Adds the derivative by the points of one side to `out`.
    pub fn add_gradient(
        self,
        clouds: &Clouds,
        side: usize,
        team: Team<'_>,
        mut out: MatMut<'_, f64>,
    ) -> Result<()> {
        let is_by_chords = matches!(clouds.ground.metric, Metric::Euclidean | Metric::Cosine);
        match self {
            Self::Scaled(plan) if is_by_chords && plan.pattern().is_none() => {
                let fill = |[rows, cols]: [Range<usize>; 2], tile: &mut Tile| {
                    rows.zip(tile).for_each(|(i, out)| plan.write_run(i, cols.clone(), out))
                };
                add_dense_gradient(&fill, clouds, side, team, out)
            }
            Self::Truncated(plan) => plan.add_gradient(side, team, out),
            Self::Implicit(Implicit { plan, engine: Engine::Device(pairs), .. }) => {
                let potentials = (&|side, k| plan.potential(side, k)) as _;
                lock(pairs).apply((clouds, side), (potentials, plan.epsilon), None, team, out)
            }
            Self::Implicit(plan) if is_by_chords => {
                add_dense_gradient(&|block, tile| plan.fill(block, tile), clouds, side, team, out)
            }
            Self::Dense(plan) if is_by_chords => {
                let fill = |[rows, cols]: [Range<usize>; 2], tile: &mut Tile| {
                    for (i, out) in rows.zip(tile) {
                        read_dense(plan.subcols(cols.start, cols.len()), i..i + 1, out);
                    }
                };
                add_dense_gradient(&fill, clouds, side, team, out)
            }
            _ => {
                self.for_each(|i, j, mass| {
                    clouds.add_derivative(side, (i, j), mass, out.as_mut().row_mut([i, j][side]));
                });
                Ok(())
            }
        }
    }
}

#[repr(align(64))]
struct OnLine(Tile);

fn add_dense_gradient(
    fill: &(dyn Fn([Range<usize>; 2], &mut Tile) + Sync),
    clouds: &Clouds,
    side: usize,
    team: Team<'_>,
    out: MatMut<'_, f64>,
) -> Result<()> {
    let (simd, is_cosine) = (simd::active(), clouds.ground.metric == Metric::Cosine);
    let height = (out.nrows() / 4).next_multiple_of(PANEL).clamp(4 * PANEL, STRIP);
    team.each(row_blocks(out, height), |(first, mut out)| {
        let (mut block, OnLine(tile)) =
            (clouds.counts().map(|len| 0..len), &mut OnLine([[0.0; STRIP]; PANEL]));
        // On the sphere, how much of each point's gradient is along the point itself.
        let mut radial = [0.0; STRIP];
        let mut squares = [0.0; STRIP * PANEL];
        block[side] = first..first + out.nrows();
        for [rows, cols] in tiles(block) {
            fill([rows.clone(), cols.clone()], &mut *tile);
            let (panels, sources) = (clouds.panels(cols.clone()), clouds.sources(rows.clone()));
            if !clouds.ground.is_squared() {
                clouds.fill_norms(
                    rows.clone(),
                    cols.clone(),
                    &mut squares[..rows.len() * cols.len()],
                );
            }
            for ((i, factors), squares) in
                rows.clone().zip(&mut *tile).zip(squares.chunks(cols.len()))
            {
                factors[cols.len()..].fill(0.0);
                clouds.scale_by_chords(side, (i, cols.start), squares, factors);
                match side {
                    _ if !is_cosine => {}
                    0 => radial[i - first] += 0.5 * simd.dot(squares, factors),
                    _ => radial
                        .iter_mut()
                        .zip(factors.iter().zip(squares))
                        .for_each(|(out, (x, square))| *out += 0.5 * x * square),
                }
            }
            let (tile, panels) = (tile[..rows.len()].as_flattened(), panels.as_chunks().0);
            if !clouds.ground.period.is_open() {
                add_periodic_gradient(clouds, (side, first), [rows, cols], tile, out.as_mut());
            } else if side == 0 {
                simd.source_gradient(
                    tile,
                    sources,
                    panels,
                    out.as_mut().subrows_mut(rows.start - first, rows.len()),
                );
            } else {
                simd.target_gradient(tile, sources, panels, out.as_mut());
            }
        }
        for (k, (out, radial)) in
            (first..).zip(out.row_iter_mut().zip(radial)).filter(|_| is_cosine)
        {
            let pairs = clouds.coordinates(if side == 0 { k } else { 0 }, side * k);
            out.iter_mut().zip(pairs).for_each(|(out, (x, y))| *out -= radial * [x, y][side]);
        }
    })
}

/// Adds a tile's factors times the gaps between nearest images. `out` begins at the point `first` of `side`.
fn add_periodic_gradient(
    clouds: &Clouds,
    (side, first): (usize, usize),
    [rows, cols]: [Range<usize>; 2],
    factors: &[f64],
    mut out: MatMut<'_, f64>,
) {
    let (mut targets, mut totals) = ([0.0; STRIP], [0.0; STRIP]);
    for (axis, &length) in clouds.ground.period.lengths().iter().enumerate() {
        let (targets, totals) = (&mut targets[..cols.len()], &mut totals[..cols.len()]);
        targets
            .iter_mut()
            .zip(cols.clone())
            .for_each(|(out, j)| *out = clouds.coordinate(1, j, axis));
        totals.fill(0.0);
        for (i, factors) in rows.clone().zip(factors.chunks(STRIP)) {
            let x = clouds.coordinate(0, i, axis);
            for ((total, y), factor) in totals.iter_mut().zip(&*targets).zip(factors) {
                let gap = x - y;
                *total += factor
                    * if gap.abs() > 0.5 * length { gap - length.copysign(gap) } else { gap };
            }
            if side == 0 {
                out[(i - first, axis)] += simd::active().total(totals);
                totals.fill(0.0);
            }
        }
        cols.clone()
            .zip(&*totals)
            .take(side * STRIP)
            .for_each(|(j, total)| out[(j - first, axis)] -= total);
    }
}
