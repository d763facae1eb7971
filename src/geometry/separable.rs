//! Soft minima of a cost that is a sum over axes, taken one axis at a time (Solomon et al.).
//! Any dense cost is such a sum, over one axis.
//!
//! An axis is a product with its kernel. A sum that comes out too small to trust is taken again
//! term by term, so the result is right at any epsilon.

use super::scale::row_excess;
use super::{Grid, Ground};
use crate::runtime::{Buffer, Result, Room, Team, fit_products, multiply, view, view_mut};
use crate::simd;

/// Kernels are scaled by this, so that no product with them is subnormal.
const LIFT: f64 = 1e150;
/// Below this, the terms that were flushed to zero could matter.
const TRUSTED: f64 = 1e-200;
/// Lines that go through a product together.
const LINES: usize = 64;

/// What a pair of grids takes, or either of them with itself.
#[derive(Clone, Copy, PartialEq)]
pub struct GridRoom {
    axes: usize,
    entries: usize,
    tensor: usize,
}

impl GridRoom {
    /// Absent unless going by axes takes far less than going by pairs.
    pub fn of(grids: [Grid<'_>; 2]) -> Option<Self> {
        let axes = grids[0].counts.len();
        let longer = (0..axes).map(|k| grids[0].counts.get(k).max(grids[1].counts.get(k)) as usize);
        let entries =
            longer.clone().fold(0, |sum, len| len.saturating_mul(len).saturating_add(sum));
        let tensor = longer.fold(1, usize::saturating_mul);
        let points = grids[0].len() + grids[1].len();
        let is_lean = tensor <= 8 * points && entries <= 32 * points;
        (axes > 1 && is_lean).then_some(Self { axes, entries, tensor })
    }

    pub fn dense(n: usize, m: usize) -> Self {
        Self { axes: 1, entries: n.saturating_mul(m), tensor: n.max(m) }
    }
}

#[derive(Clone, Copy, bytemuck::Zeroable)]
struct Axis {
    /// These three are by source and target.
    counts: [usize; 2],
    origins: [f64; 2],
    spacings: [f64; 2],
    /// Where its costs begin, and the least of them.
    start: usize,
    floor: f64,
}

impl Axis {
    fn entries(&self) -> std::ops::Range<usize> {
        self.start..self.start + self.counts[0] * self.counts[1]
    }
}

#[derive(Default)]
pub struct Separable {
    axes: Buffer<Axis>,
    is_squared: bool,
    costs: Buffer<f64>,
    kernel: Buffer<f64>,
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
    pub fn fit(&mut self, room: &mut Room, size: GridRoom) -> Result<()> {
        let Self { tensors: [first, second], lines, terms } = self;
        fit_products(room)?;
        room.fit_each([first, second, lines, terms], size.tensor)
    }
}

impl Separable {
    pub fn fit(&mut self, room: &mut Room, size: GridRoom, limit: f64) -> Result<()> {
        let limit = if size.axes > 1 { f64::INFINITY } else { limit };
        room.fit_pairs(&mut self.costs, size.entries, limit)?;
        room.fit_pairs(&mut self.kernel, size.entries, limit)?;
        room.fit(&mut self.axes, size.axes)
    }

    /// The grids have been checked, and `ground` is separable.
    pub fn load_grids(&mut self, grids: [Grid<'_>; 2], ground: Ground) {
        let mut start = 0;
        for (k, axis) in self.axes.iter_mut().enumerate() {
            *axis = Axis {
                counts: grids.map(|grid| grid.counts.get(k) as usize),
                origins: grids.map(|grid| grid.origin.map_or(0.0, |origin| origin[k])),
                spacings: grids.map(|grid| grid.spacing.map_or(1.0, |spacing| spacing[k])),
                start,
                floor: 0.0,
            };
            start = axis.entries().end;
        }
        self.is_squared = ground == Ground::SQUARED;
        self.write_costs();
    }

    fn write_costs(&mut self) {
        self.epsilon = 0.0;
        for axis in self.axes.iter() {
            let place = |side: usize, k: usize| axis.origins[side] + k as f64 * axis.spacings[side];
            for (at, cost) in self.costs[axis.entries()].iter_mut().enumerate() {
                let gap = place(0, at / axis.counts[1]) - place(1, at % axis.counts[1]);
                *cost = if self.is_squared { gap * gap } else { gap.abs() };
            }
        }
    }

    /// The rows of a dense cost, for the caller to write.
    pub fn load_dense(&mut self, n: usize, m: usize) -> &mut [f64] {
        (self.axes[0].counts, self.axes[0].start, self.epsilon) = ([n, m], 0, 0.0);
        &mut self.costs
    }

    /// Those of every axis.
    pub fn costs(&self) -> &[f64] {
        &self.costs[..self.axes.last().map_or(0, |axis| axis.entries().end)]
    }

    /// The mean of C_ij - min_j C_ij under the product of the weights.
    pub fn mean_excess(&self, stages: &mut Stages, weights: [&[f64]; 2], team: Team<'_>) -> f64 {
        let mut strides = weights.map(<[f64]>::len);
        let mut mean = 0.0;
        for axis in self.axes.iter() {
            for (side, sums) in stages.tensors.iter_mut().enumerate() {
                let (count, total) = (axis.counts[side], simd::active().total(weights[side]));
                strides[side] /= count;
                sums[..count].fill(0.0);
                for (at, run) in weights[side].chunks(strides[side]).enumerate() {
                    sums[at % count] += run.iter().sum::<f64>() / total;
                }
            }
            let ([a, b], m) = (&stages.tensors, axis.counts[1]);
            let rows =
                self.costs[axis.entries()].chunks(m).map(|row| row_excess(row, &b[..m], 1.0));
            let (excess, allowed) = rows
                .inspect(|_| _ = team.poll())
                .zip(&**a)
                .fold((0.0, 0.0), |sums, (row, a)| (sums.0 + a * row.0, sums.1 + a * row.1));
            mean += excess / allowed;
        }
        mean
    }

    pub fn set_epsilon(&mut self, epsilon: f64, team: Team<'_>) {
        const RUN: usize = 1 << 16;
        if self.epsilon == epsilon {
            return;
        }
        // An abandoned call may leave the kernel half written.
        self.epsilon = f64::NAN;
        for axis in self.axes.iter_mut() {
            let (costs, kernel) = (&self.costs[axis.entries()], &mut self.kernel[axis.entries()]);
            axis.floor = simd::active().span(costs).0.min(f64::MAX);
            team.each(costs.chunks(RUN).zip(kernel.chunks_mut(RUN)), |(costs, kernel)| {
                simd::active().decay(costs, axis.floor, 1.0 / epsilon, kernel, &[]);
                kernel.iter_mut().for_each(|entry| *entry *= LIFT);
            });
        }
        self.epsilon = epsilon;
    }

    /// For each point of `side`, the soft minimum over the other side of the cost less `offsets`.
    pub fn soft_min<'s>(
        &mut self,
        stages: &'s mut Stages,
        team: Team<'_>,
        (side, epsilon): (usize, f64),
        offsets: &[f64],
    ) -> &'s [f64] {
        self.set_epsilon(epsilon, team);
        self.transform(stages, team, side, offsets)
    }

    /// `soft_min` at the epsilon that is set.
    pub fn transform<'s>(
        &self,
        stages: &'s mut Stages,
        team: Team<'_>,
        side: usize,
        offsets: &[f64],
    ) -> &'s [f64] {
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
            team.share(std::iter::repeat(()), tasks, |team, (), (block, ((lines, terms), out))| {
                team.poll();
                for (k, values) in input.chunks(count).enumerate() {
                    let places = lines[k..].iter_mut().step_by(taken);
                    places.zip(&values[block * LINES..]).for_each(|(out, x)| *out = *x);
                }
                self.transform_lines((axis, side), lines, terms, out, team);
            });
            len = count * given;
            std::mem::swap(from, to);
        }
        &from[..len]
    }

    fn transform_lines(
        &self,
        (axis, side): (&Axis, usize),
        lines: &[f64],
        terms: &mut [f64],
        out: &mut [f64],
        team: Team<'_>,
    ) {
        let (simd, epsilon, [n, m]) = (simd::active(), self.epsilon, axis.counts);
        let (taken, given) = (axis.counts[1 - side], axis.counts[side]);
        let (count, mut minima) = (lines.len() / taken, [0.0; LINES]);
        for ((line, terms), least) in
            lines.chunks(taken).zip(terms.chunks_mut(taken)).zip(&mut minima)
        {
            *least = simd.span(line).0;
            simd.decay(line, least.min(f64::MAX), 1.0 / epsilon, terms, &[]);
        }
        let (kernel, costs) = (view(&self.kernel[axis.start..], n, m), &self.costs[axis.entries()]);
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
            for (k, log) in out.iter_mut().enumerate() {
                *log = if *log > trusted {
                    least + axis.floor - epsilon * *log
                } else {
                    if k % 256 == 255 {
                        team.poll();
                    }
                    if side == 0 {
                        spare
                            .iter_mut()
                            .zip(line)
                            .zip(&costs[k * m..])
                            .for_each(|((out, x), c)| *out = x + c);
                    } else {
                        spare
                            .iter_mut()
                            .zip(line)
                            .zip(costs.chunks(m))
                            .for_each(|((out, x), c)| *out = x + c[k]);
                    }
                    soft_least(spare, epsilon)
                };
            }
        }
    }

    /// The cost of the plan T_ij = masses_i exp((soft_i + offsets_j - C_ij) / epsilon), on grids.
    pub fn price(
        &mut self,
        stages: &mut Stages,
        team: Team<'_>,
        epsilon: f64,
        [masses, soft, offsets]: [&[f64]; 3],
    ) -> f64 {
        let mut total = 0.0;
        for k in 0..self.axes.len() {
            // The kernel of this cost is the true one times the true cost.
            self.costs[self.axes[k].entries()].iter_mut().for_each(|c| *c -= epsilon * c.ln());
            self.epsilon = 0.0;
            let priced = self.soft_min(stages, team, (0, epsilon), offsets);
            let rows = masses.iter().zip(soft).zip(priced).filter(|((mass, _), _)| **mass > 0.0);
            total += rows
                .map(|((mass, soft), priced)| mass * ((soft - priced) / epsilon).exp())
                .sum::<f64>();
            self.write_costs();
        }
        total
    }
}

/// -epsilon ln sum exp(-value / epsilon). It spoils `values`.
fn soft_least(values: &mut [f64], epsilon: f64) -> f64 {
    let (simd, rate) = (simd::active(), 1.0 / epsilon);
    let least = simd.span(values).0.min(f64::MAX);
    values.iter_mut().for_each(|x| *x = (least - *x) * rate);
    simd.exp(values);
    least - epsilon * simd.total(values).ln()
}
