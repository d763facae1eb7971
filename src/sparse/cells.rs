//! A coarse estimate of the plan, by which a row draws its columns: first a cell of the targets, and
//! then a point in it.

use crate::entropic::{Sinkhorn, SinkhornSpace};
use crate::geometry::{Cells, Clouds, Ground, Hierarchy, Metric, Problem, Start, offsets};
use crate::input::{Inputs, Measure, Shape};
use crate::numeric::view;
use crate::runtime::{Allocator, Buffer, Result, Stream};
use crate::simd;
use crate::solver::{Call, Options, solve_part};

/// The cells for each entry of a row, and the most in all.
const CELLS_AN_ENTRY: usize = 16;
const MOST_CELLS: usize = 4096;
/// With fewer targets in a cell, passes over the whole cost are about as quick.
const LEAST_IN_CELL: usize = 4;
/// Above this share of the cost's typical excess, an epsilon leaves the plan near the product of the weights.
const SHARP: f64 = 0.1;
/// A cell widens the kernel by this many times its variance along one axis.
const WIDENING: f64 = 4.0;
const ERROR: f64 = 0.02;
/// The plan's share in the density of a row. The roots of the weights have the rest.
pub const TRUST: f64 = 0.9;

#[derive(Default)]
pub struct CoarsePlan {
    hierarchy: Hierarchy,
    cells: Cells,
    /// The running total of the roots of the targets' weights, in the order of the cells, from 0 to 1.
    roots: Buffer<f64>,
    /// Of the sources that are drawn, and of the cells.
    points: [Buffer<f64>; 2],
    weights: [Buffer<f64>; 2],
    sinkhorn: SinkhornSpace,
    /// All the sources, and the cells.
    clouds: Clouds,
    offsets: Buffer<f64>,
    epsilon: f64,
    threads: usize,
}

fn cell_count(shape: Shape, samples: usize) -> usize {
    (CELLS_AN_ENTRY * samples.div_ceil(shape.whole().n)).min(MOST_CELLS)
}

fn inner_options(ground: Ground) -> Options {
    Options::on(ground).tolerance(ERROR).max_iterations(100).memory_limit(0.0)
}

impl CoarsePlan {
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        (method, shape): (&Sinkhorn, Shape),
        ground: Ground,
        threads: usize,
    ) -> Result<()> {
        if shape.d == 0 || !ground.is_radial() {
            return Ok(());
        }
        let (count, d) =
            (MOST_CELLS.min(shape.m / LEAST_IN_CELL).max(1), ground.packed_dimension(shape.d));
        self.hierarchy.reserve(allocator, shape.m, d)?;
        allocator.reserve(&mut self.roots, shape.m + 1)?;
        allocator.reserve_each(self.points.each_mut(), count * d)?;
        allocator.reserve_each(self.weights.each_mut(), count)?;
        allocator.reserve(&mut self.offsets, count)?;
        self.clouds.reserve(allocator, Shape::of_points(shape.n, count, d), ground)?;
        self.threads = threads;
        self.sinkhorn.reserve(
            method,
            allocator,
            Shape::of_points(count, count, d),
            &inner_options(ground),
            threads,
        )
    }

    /// Solves between the cells and a sample of the sources, and tells whether that was worth it.
    pub fn solve(
        &mut self,
        (method, epsilon): (&Sinkhorn, f64),
        problem: &mut Problem<'_>,
        samples: usize,
        call: &Call<'_>,
    ) -> Result<bool> {
        let (count, [ranks, _]) = (cell_count(problem.shape, samples), problem.ranks());
        let Some(clouds) = problem.clouds().filter(|clouds| clouds.ground.is_radial()) else {
            return Ok(false);
        };
        if problem.shape.m < LEAST_IN_CELL * count.max(MOST_CELLS / 4)
            || ranks.any(clouds.radial_bound().is_none())
            || epsilon > SHARP * problem.typical_excess()?
        {
            return Ok(false);
        }
        let Self { hierarchy, points, weights, roots, .. } = self;
        let (d, ground) = (clouds.d, clouds.ground);
        let targets = hierarchy.build((clouds, 1), problem.b, call.team)?;
        let cells = hierarchy.coarsen(targets, count);
        roots[0] = 0.0;
        (0..targets.len).for_each(|k| roots[k + 1] = roots[k] + hierarchy.share(targets, k).sqrt());
        let total = roots[targets.len];
        roots[..=targets.len].iter_mut().for_each(|root| *root /= total);
        for (k, point) in points[1].chunks_mut(d).take(cells.len).enumerate() {
            // On a sphere, the centre of a cell may have no direction.
            let is_flat = ground.metric == Metric::Euclidean
                || hierarchy.centre(cells, k).iter().any(|&x| x != 0.0);
            point.copy_from_slice(if is_flat {
                hierarchy.centre(cells, k)
            } else {
                hierarchy.centre(targets, hierarchy.start(cells, k))
            });
            weights[1][k] = hierarchy.share(cells, k);
        }
        points[0].fill(0.0);
        for (point, i) in points[0].chunks_mut(d).zip(problem.parts[0].strata(
            &mut Stream::new(0, 2),
            problem.a,
            count,
        )) {
            i.into_iter().for_each(|i| point.copy_from_slice(clouds.sources(i..i + 1)));
        }
        ranks.sum(&mut points[0]);
        ranks.agreed()?;
        weights[0].fill(1.0 / count as f64);
        let (lens, totals) = (
            [count, cells.len],
            if method.marginals.are_fixed() { [1.0; 2] } else { problem.totals },
        );
        weights
            .iter_mut()
            .zip(totals)
            .for_each(|(weights, total)| weights.iter_mut().for_each(|weight| *weight *= total));
        let [source, target] = [0, 1].map(|side| {
            Measure::new()
                .points(view(&points[side], lens[side], d))
                .weights(&weights[side][..lens[side]])
        });
        // The kernel's mean over a cell is about that of a wider kernel at its centre.
        (self.cells, self.epsilon) = (
            cells,
            epsilon
                + ground.of_square(
                    (WIDENING * cells.variance / d as f64)
                        .min(if ground.metric == Metric::Euclidean { f64::MAX } else { 1.0 }),
                ),
        );
        let (inputs, team) = (Inputs { source, target, cost: None }, call.team.apart().nested());
        solve_part(
            (&method.clone().epsilon(self.epsilon), &mut self.sinkhorn),
            (inputs, &inner_options(ground), Start::Cold),
            (team, self.threads),
        )?;
        call.team.proceed()?;
        offsets(
            self.sinkhorn.potentials()[1],
            &weights[1][..cells.len],
            1.0,
            self.epsilon,
            &mut self.offsets[..cells.len],
        );
        let (n, centres) = (problem.shape.n, view(&points[1], cells.len, d));
        self.clouds.reserve(
            &mut Allocator::allocating(),
            Shape::of_points(n, cells.len, d),
            ground,
        )?;
        self.clouds.load_named(
            [view(clouds.sources(0..n), n, d).into(), centres.into()],
            [&"source.points", &"a cell"],
        )?;
        Ok(true)
    }

    /// The density of row `i`: its running total over the cells, which ends at `total`.
    pub fn row<'a>(
        &self,
        i: usize,
        total: f64,
        (costs, out): (&mut [f64], &'a mut [f64]),
    ) -> &'a [f64] {
        let (simd, len) = (simd::active(), self.cells.len);
        let (costs, out) = (&mut costs[..len], &mut out[..len]);
        self.clouds.fill(i..i + 1, 0..len, out);
        let least = simd.subtract(out, &self.offsets[..len], costs);
        simd.decay(costs, least, 1.0 / self.epsilon, out, &[]);
        let (factor, mut sum) = (TRUST * total / simd.total(out), 0.0);
        for (k, out) in out.iter_mut().enumerate() {
            sum += *out;
            *out = factor * sum
                + (1.0 - TRUST) * total * self.roots[self.hierarchy.start(self.cells, k + 1)];
        }
        out
    }

    /// The target that lies this far through a cell, and its share of the cell.
    #[inline]
    pub fn pick(&self, cell: usize, place: f64) -> (usize, f64) {
        let [first, end] = [cell, cell + 1].map(|k| self.hierarchy.start(self.cells, k));
        let (roots, width) = (&self.roots[first..=end], self.roots[end] - self.roots[first]);
        let k = roots[1..end - first].partition_point(|&root| root <= roots[0] + place * width);
        (
            self.hierarchy.index(first + k),
            if width > 0.0 { (roots[k + 1] - roots[k]) / width } else { 1.0 },
        )
    }
}
