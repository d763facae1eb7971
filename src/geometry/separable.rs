//! Soft minima of a cost that is a sum over axes, taken one axis at a time (Solomon et al.).
//! Any dense cost is such a sum, over one axis.
//!
//! An axis is a product with its kernel. A sum that comes out too small to trust is taken again
//! term by term, so the result is right at any epsilon.

use super::windows::{NEGLIGIBLE, Sums};
use super::{Ground, Period};
use crate::input::{Grid, GridSize};
use crate::numeric::{multiply, view, view_mut};
use crate::runtime::{Allocator, Buffer, Result, Team, reserve_products};
use crate::simd;
use std::ops::Range;

/// Kernels are scaled by this, so that no product with them is subnormal.
const LIFT: f64 = 1e150;
/// Below this, the terms that were flushed to zero could matter.
const TRUSTED: f64 = 1e-200;

/// Lines that go through a product together.
const LINES: usize = 64;

/// A line is summed term by term, and not by a product, if it is longer than the first of these
/// and the second times the kernel's reach in cells.
const WINDOWED: [f64; 2] = [200.0, 30.0];

#[derive(Clone, Copy, bytemuck::Zeroable)]
struct Axis {
    /// These two are by source and target.
    counts: [usize; 2],
    spacings: [f64; 2],
    /// Where its costs begin, and the least of them.
    start: usize,
    floor: f64,
    /// Where the places of its sources begin, which those of its targets follow.
    first_place: usize,
}

impl Axis {
    fn places(&self, side: usize) -> Range<usize> {
        let first = self.first_place + side * self.counts[0];
        first..first + self.counts[side]
    }

    fn entries(&self) -> Range<usize> {
        self.start..self.start + self.counts[0] * self.counts[1]
    }
}

#[derive(Default)]
pub struct Separable {
    axes: Buffer<Axis>,
    is_squared: bool,
    period: Period,
    /// Whether each axis's cost is convex in the gap between points that lie in order.
    is_monge: bool,
    costs: Buffer<f64>,
    kernel: Buffer<f64>,
    places: Buffer<f64>,
    /// That of `kernel`, or 0.
    epsilon: f64,
}

/// The arrays between one axis and the next.
#[derive(Default)]
pub struct Stages {
    tensors: [Buffer<f64>; 2],
    lines: Buffer<f64>,
    terms: Buffer<f64>,
}

impl Stages {
    pub fn reserve(&mut self, allocator: &mut Allocator, size: GridSize) -> Result<()> {
        let Self { tensors: [first, second], lines, terms } = self;
        reserve_products(allocator)?;
        allocator.reserve_each([first, second, lines, terms], size.tensor)
    }
}

impl Separable {
    pub fn reserve(&mut self, allocator: &mut Allocator, size: GridSize, limit: f64) -> Result<()> {
        let limit = if size.axes > 1 { f64::INFINITY } else { limit };
        allocator.reserve_pairs(&mut self.costs, size.entries, limit)?;
        allocator.reserve_pairs(&mut self.kernel, size.entries, limit)?;
        allocator.reserve(&mut self.places, 2 * (size.tensor + size.axes))?;
        allocator.reserve(&mut self.axes, size.axes)
    }

    /// The grids have been checked, and `ground` is separable.
    pub fn load_grids(&mut self, grids: [Grid<'_>; 2], ground: Ground) {
        let (mut start, mut first_place) = (0, 0);
        for (k, axis) in self.axes.iter_mut().enumerate() {
            *axis = Axis {
                counts: grids.map(|grid| grid.counts.get(k) as usize),
                spacings: grids.map(|grid| grid.spacing.map_or(1.0, |spacing| spacing[k])),
                start,
                floor: 0.0,
                first_place,
            };
            start = axis.entries().end;
            for (side, grid) in grids.into_iter().enumerate() {
                let (origin, places) = (
                    grid.origin.map_or(0.0, |origin| origin[k]),
                    &mut self.places[axis.places(side)],
                );
                places
                    .iter_mut()
                    .enumerate()
                    .for_each(|(at, out)| *out = origin + at as f64 * axis.spacings[side]);
            }
            first_place = axis.places(1).end;
        }
        (self.is_squared, self.period) = (ground.is_squared(), ground.period);
        self.write_costs();
    }

    fn write_costs(&mut self) {
        self.epsilon = 0.0;
        self.is_monge = self.period.is_open()
            && self.axes.iter().all(|axis| axis.spacings[0] * axis.spacings[1] > 0.0);
        for (k, axis) in self.axes.iter().enumerate() {
            let place = |side: usize, k: usize| self.places[axis.places(side).start + k];
            for (at, cost) in self.costs[axis.entries()].iter_mut().enumerate() {
                let gap = self
                    .period
                    .centred(k, place(0, at / axis.counts[1]) - place(1, at % axis.counts[1]));
                *cost = if self.is_squared { gap * gap } else { gap.abs() };
            }
        }
    }

    /// The rows of a dense cost, for the caller to write.
    pub fn load_dense(&mut self, n: usize, m: usize) -> &mut [f64] {
        (self.axes[0].counts, self.axes[0].start, self.epsilon) = ([n, m], 0, 0.0);
        self.is_monge = false;
        &mut self.costs
    }

    /// Those of every axis.
    pub fn costs(&self) -> &[f64] {
        &self.costs[..self.axes.last().map_or(0, |axis| axis.entries().end)]
    }

    pub fn entry(&self, mut i: usize, mut j: usize) -> f64 {
        let terms = self.axes.iter().rev().map(|&Axis { counts: [n, m], start, .. }| {
            let cost = self.costs[start + i % n * m + j % m];
            (i, j) = (i / n, j / m);
            cost
        });
        terms.sum()
    }

    pub fn set_epsilon(&mut self, epsilon: f64, team: Team<'_>) -> Result<()> {
        const RUN: usize = 1 << 16;
        if self.epsilon == epsilon {
            return Ok(());
        }
        // An abandoned call may leave the kernel half written.
        self.epsilon = f64::NAN;
        for axis in self.axes.iter_mut() {
            let (costs, kernel) = (&self.costs[axis.entries()], &mut self.kernel[axis.entries()]);
            axis.floor = simd::active().span(costs).0.min(f64::MAX);
            team.each(costs.chunks(RUN).zip(kernel.chunks_mut(RUN)), |(costs, kernel)| {
                simd::active().decay(costs, axis.floor, 1.0 / epsilon, kernel, &[]);
                kernel.iter_mut().for_each(|entry| *entry *= LIFT);
            })?;
        }
        self.epsilon = epsilon;
        Ok(())
    }

    /// For each point of `side`, the soft minimum over the other side of the cost less `offsets`.
    pub fn soft_min<'s>(
        &mut self,
        stages: &'s mut Stages,
        team: Team<'_>,
        (side, epsilon): (usize, f64),
        offsets: &[f64],
    ) -> Result<&'s [f64]> {
        self.set_epsilon(epsilon, team)?;
        self.transform(stages, team, side, offsets)
    }

    /// `soft_min` at the epsilon that is set.
    pub fn transform<'s>(
        &self,
        stages: &'s mut Stages,
        team: Team<'_>,
        side: usize,
        offsets: &[f64],
    ) -> Result<&'s [f64]> {
        let Stages { tensors: [from, to], lines, terms } = stages;
        let mut len = offsets.len();
        from.iter_mut().zip(offsets).for_each(|(out, offset)| *out = -offset);
        // Each step takes the first index away, and puts the other side's last.
        for axis in self.axes.iter() {
            let (taken, given) = (axis.counts[1 - side], axis.counts[side]);
            let (count, input) = (len / taken, &from[..len]);
            let blocks =
                lines[..len].chunks_mut(LINES * taken).zip(terms.chunks_mut(LINES * taken));
            let tasks = blocks.zip(to[..count * given].chunks_mut(LINES * given)).enumerate();
            team.pass(std::iter::repeat(()), tasks, |team, (), (block, ((lines, terms), out))| {
                for (k, values) in input.chunks(count).enumerate() {
                    let places = lines[k..].iter_mut().step_by(taken);
                    places.zip(&values[block * LINES..]).for_each(|(out, x)| *out = *x);
                }
                self.transform_lines((axis, side), lines, terms, out, team)
            })?;
            len = count * given;
            std::mem::swap(from, to);
        }
        Ok(&from[..len])
    }

    fn transform_lines(
        &self,
        (axis, side): (&Axis, usize),
        lines: &[f64],
        terms: &mut [f64],
        out: &mut [f64],
        team: Team<'_>,
    ) -> Result<()> {
        let (simd, epsilon, [n, m]) = (simd::active(), self.epsilon, axis.counts);
        let (taken, given) = (axis.counts[1 - side], axis.counts[side]);
        let (count, mut minima) = (lines.len() / taken, [0.0; LINES]);
        let (costs, strides) =
            (&self.costs[axis.entries()], if side == 0 { [m, 1] } else { [1, m] });
        let places = (self.is_monge && self.is_squared)
            .then(|| [side, 1 - side].map(|side| &self.places[axis.places(side)]));
        let sums =
            |line| Sums { line, costs, strides, epsilon, is_monge: self.is_monge, places, team };
        let reach = (NEGLIGIBLE * epsilon).sqrt() / axis.spacings[1 - side].abs();
        if places.is_some() && taken as f64 > WINDOWED[0] + WINDOWED[1] * reach {
            let mut lines = lines.chunks(taken).zip(out.chunks_mut(given));
            return lines.try_for_each(|(line, out)| sums(line).write(0, out, 0..taken, terms));
        }
        for ((line, terms), least) in
            lines.chunks(taken).zip(terms.chunks_mut(taken)).zip(&mut minima)
        {
            *least = simd.span(line).0;
            simd.decay(line, least.min(f64::MAX), 1.0 / epsilon, terms, &[]);
        }
        let kernel = view(&self.kernel[axis.start..], n, m);
        let kernel = if side == 0 { kernel.transpose() } else { kernel };
        multiply(view_mut(out, count, given), 1.0, view(terms, count, taken), kernel);
        // Not as the factor of the product, which may go to the terms first and underflow there.
        out.iter_mut().for_each(|sum| *sum *= 1.0 / LIFT);
        simd.log(out);
        let (spare, trusted) = (&mut terms[..taken], TRUSTED.ln());
        for ((line, out), least) in lines.chunks(taken).zip(out.chunks_mut(given)).zip(minima) {
            if simd.span(out).0 > trusted || least == f64::INFINITY {
                out.iter_mut().for_each(|log| *log = least + axis.floor - epsilon * *log);
                continue;
            }
            let mut first = 0;
            for run in out.chunk_by_mut(|p, q| (*p > trusted) == (*q > trusted)) {
                if run[0] > trusted {
                    run.iter_mut().for_each(|log| *log = least + axis.floor - epsilon * *log);
                } else {
                    sums(line).write(first, run, 0..taken, spare)?;
                }
                first += run.len();
            }
        }
        Ok(())
    }

    /// The cost of the plan T_ij = masses_i exp((soft_i + offsets_j - C_ij) / epsilon), on grids.
    pub fn price(
        &mut self,
        stages: &mut Stages,
        team: Team<'_>,
        epsilon: f64,
        [masses, soft, offsets]: [&[f64]; 3],
    ) -> Result<f64> {
        let mut total = 0.0;
        for k in 0..self.axes.len() {
            // The kernel of this cost is the true one times the true cost.
            self.costs[self.axes[k].entries()].iter_mut().for_each(|c| *c -= epsilon * c.ln());
            (self.epsilon, self.is_monge) = (0.0, false);
            let priced = self.soft_min(stages, team, (0, epsilon), offsets);
            self.write_costs();
            let rows = masses.iter().zip(soft).zip(priced?).filter(|((mass, _), _)| **mass > 0.0);
            total += rows
                .map(|((mass, soft), priced)| mass * ((soft - priced) / epsilon).exp())
                .sum::<f64>();
        }
        Ok(total)
    }
}
