//! A Gibbs plan between points, whose entries are computed whenever they are read.

use super::row_blocks;
use crate::device::Pairs;
use crate::geometry::{Clouds, Separable, Stages};
use crate::input::Shape;
use crate::numeric::{multiply_add, view};
use crate::runtime::{Allocator, Buffer, Result, Team, lock};
use crate::simd::{self, PANEL, Real};
use faer::{MatMut, MatRef};
use std::ops::Range;
use std::sync::Mutex;

/// Entries are made in tiles of `PANEL` rows by this many columns, which fit on the stack.
pub const STRIP: usize = 16 * PANEL;
pub type Tile = [[f64; STRIP]; PANEL];

/// T_ij = factors_i exp((least_i + offsets_j - C_ij) / epsilon).
#[derive(Default)]
pub struct Gibbs {
    pub factors: Buffer<f64>,
    pub least: Buffer<f64>,
    pub offsets: Buffer<f64>,
    pub epsilon: f64,
}

impl Gibbs {
    pub fn reserve(&mut self, allocator: &mut Allocator, shape: Shape) -> Result<()> {
        allocator.reserve_each([&mut self.factors, &mut self.least], shape.n)?;
        allocator.reserve(&mut self.offsets, shape.m)
    }

    /// An entry is exp((potential(0, i) + potential(1, j) - C_ij) / epsilon).
    pub fn potential(&self, side: usize, k: usize) -> f64 {
        if side == 0 {
            self.least[k] + self.epsilon * self.factors[k].ln()
        } else {
            self.offsets[k]
        }
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.factors.copy_from_slice(&other.factors);
        self.least.copy_from_slice(&other.least);
        self.offsets.copy_from_slice(&other.offsets);
        self.epsilon = other.epsilon;
    }
}

/// The tiles that cover a block whose first column is a multiple of `PANEL`.
pub fn tiles([rows, cols]: [Range<usize>; 2]) -> impl Iterator<Item = [Range<usize>; 2]> {
    cols.clone().step_by(STRIP).flat_map(move |left| {
        let (bottom, right) = (rows.end, cols.end.min(left + STRIP));
        rows.clone().step_by(PANEL).map(move |top| [top..bottom.min(top + PANEL), left..right])
    })
}

/// The cost between two grids, and room for a product with their plan.
#[derive(Default)]
pub struct Axes {
    pub cost: Separable,
    pub stages: Stages,
    pub offsets: Buffer<f64>,
}

/// What computes the products of a plan. Those with a workspace are locked, because a getter works in it.
#[derive(Clone, Copy)]
pub enum Engine<'a> {
    Tiles,
    Axes(&'a Mutex<Axes>),
    Device(&'a Mutex<Pairs>),
}

#[derive(Clone, Copy)]
pub struct Implicit<'a> {
    pub plan: &'a Gibbs,
    pub clouds: &'a Clouds,
    pub engine: Engine<'a>,
}

impl Implicit<'_> {
    fn whole(self) -> [Range<usize>; 2] {
        self.clouds.counts().map(|len| 0..len)
    }

    pub fn fill(self, [rows, cols]: [Range<usize>; 2], tile: &mut Tile) {
        let (Self { plan, clouds, .. }, simd, len) = (self, simd::active(), cols.len());
        let (mut costs, mut reduced) = ([0.0; STRIP * PANEL], [0.0; STRIP]);
        clouds.fill(rows.clone(), cols.clone(), &mut costs[..rows.len() * len]);
        for ((i, out), costs) in rows.zip(tile).zip(costs.chunks(len)) {
            let (out, factor) = (&mut out[..len], plan.factors[i]);
            if factor == 0.0 {
                out.fill(0.0);
                continue;
            }
            simd.subtract(costs, &plan.offsets[cols.clone()], &mut reduced);
            simd.decay(&reduced, plan.least[i], 1.0 / plan.epsilon, out, &[]);
            out.iter_mut().for_each(|entry| *entry *= factor);
        }
    }

    pub fn for_each(self, mut visit: impl FnMut(usize, usize, f64)) {
        let mut tile = [[0.0; STRIP]; PANEL];
        for [rows, cols] in tiles(self.whole()) {
            self.fill([rows.clone(), cols.clone()], &mut tile);
            for (i, row) in rows.zip(&tile) {
                cols.clone().zip(row).filter(|(_, x)| **x > 0.0).for_each(|(j, &x)| visit(i, j, x));
            }
        }
    }

    /// Soft minima take no signs, so the positive and the negative part of each column go apart.
    fn apply_by_axes<X: Real>(
        self,
        axes: &mut Axes,
        team: Team<'_>,
        transpose: bool,
        x: MatRef<'_, X>,
        out: MatMut<'_, f64>,
    ) -> Result<()> {
        let (epsilon, to) = (self.plan.epsilon, usize::from(transpose));
        let own = |side: usize, k: usize| self.plan.potential(side, k);

        for (x, mut out) in x.col_iter().zip(out.col_iter_mut()) {
            for sign in
                [1.0, -1.0].into_iter().filter(|sign| x.iter().any(|&x| sign * x.into() > 0.0))
            {
                let given = &mut axes.offsets[..x.nrows()];
                for (k, (out, &x)) in given.iter_mut().zip(x.iter()).enumerate() {
                    *out = own(1 - to, k) + epsilon * (sign * x.into()).max(0.0).ln();
                }
                let soft = axes.cost.soft_min(&mut axes.stages, team, (to, epsilon), given)?;
                for (k, (out, soft)) in out.as_mut().iter_mut().zip(soft).enumerate() {
                    *out += sign * ((own(to, k) - soft) / epsilon).exp();
                }
            }
        }
        Ok(())
    }

    /// `apply` by matrix products, for many columns. They need a workspace that is reserved for them.
    pub fn apply_by_products(
        self,
        team: Team<'_>,
        transpose: bool,
        x: MatRef<'_, f64>,
        out: MatMut<'_, f64>,
    ) -> Result<()> {
        team.each(row_blocks(out, STRIP), |(first, mut out)| {
            let (mut block, mut tile) = (self.whole(), [[0.0; STRIP]; PANEL]);
            block[usize::from(transpose)] = first..first + out.nrows();
            for [rows, cols] in tiles(block) {
                self.fill([rows.clone(), cols.clone()], &mut tile);
                let entries = view(tile.as_flattened(), rows.len(), STRIP).subcols(0, cols.len());
                let (entries, from, to) = if transpose {
                    (entries.transpose(), rows, cols)
                } else {
                    (entries, cols, rows)
                };
                multiply_add(
                    out.as_mut().subrows_mut(to.start - first, to.len()),
                    1.0,
                    entries,
                    x.subrows(from.start, from.len()),
                );
            }
        })
    }

    /// out += T x, or T' x.
    pub fn apply<X: Real>(
        self,
        team: Team<'_>,
        transpose: bool,
        x: MatRef<'_, X>,
        out: MatMut<'_, f64>,
    ) -> Result<()> {
        let is_finite = || x.col_iter().all(|column| column.iter().all(|&x| x.into().is_finite()));
        match self.engine {
            Engine::Axes(axes) if is_finite() => {
                return self.apply_by_axes(&mut lock(axes), team, transpose, x, out);
            }
            Engine::Device(pairs) => {
                let (plan, values) = (self.plan, |k: usize, column: usize| x[(k, column)].into());
                let potentials = (&|side, k| plan.potential(side, k)) as _;
                return lock(pairs).apply(
                    (self.clouds, usize::from(transpose)),
                    (potentials, plan.epsilon),
                    Some(&values),
                    team,
                    out,
                );
            }
            _ => {}
        }
        let simd = simd::active();
        team.each(row_blocks(out, STRIP), |(first, mut out)| {
            let (mut block, mut tile, mut line) =
                (self.whole(), [[0.0; STRIP]; PANEL], [0.0; STRIP]);
            block[usize::from(transpose)] = first..first + out.nrows();
            for [rows, cols] in tiles(block) {
                self.fill([rows.clone(), cols.clone()], &mut tile);
                let line = &mut line[..cols.len()];
                for (x, mut out) in x.col_iter().zip(out.as_mut().col_iter_mut()) {
                    if transpose {
                        line.fill(0.0);
                        rows.clone()
                            .zip(&tile)
                            .for_each(|(i, row)| simd.add_scaled(x[i].into(), row, line));
                        out.iter_mut().zip(&*line).for_each(|(out, sum)| *out += sum);
                    } else {
                        line.iter_mut().zip(cols.clone()).for_each(|(out, j)| *out = x[j].into());
                        rows.clone()
                            .zip(&tile)
                            .for_each(|(i, row)| out[i - first] += simd.dot(line, row));
                    }
                }
            }
        })
    }
}
