//! A start from many descents on a small copy of the problem, in which clusters stand for nodes.
//!
//! Shapes have a few distant optima, such as head to tail, and the small copy tells them apart. It
//! is the problem itself, restricted to plans that treat the nodes of a cluster alike.

use super::descent::{Descent, Task};
use super::placing::BLUR;
use super::problem::{QuadraticProblem, SMALL};
use super::{Gromov, GromovAlgorithm, Loss};
use crate::geometry::Structure;
use crate::input::{Form, Shape};
use crate::runtime::{Allocator, Buffer, Result, Stream};
use crate::simd;
use crate::solver::Options;

const MAX_CLUSTERS: usize = 40;
const STARTS: usize = 32;
const STEPS: u64 = 30;
/// Clusters that remove less than this share of the product plan's objective mean nothing.
const USEFUL: f64 = 0.2;

#[derive(Default)]
pub struct Coarse {
    problem: QuadraticProblem,
    descent: Descent,
    best: Buffer<f64>,
    /// The cluster of each row, and of each column.
    clusters: [Buffer<u32>; 2],
    nearest: Buffer<f64>,
}

impl Coarse {
    pub fn applies(method: &Gromov, shape: Shape) -> bool {
        let is_dense = shape.forms.iter().all(|form| form.is_dense());
        method.has_rival_starts()
            && method.loss == Loss::Square
            && is_dense
            && shape.n.min(shape.m) >= SMALL
    }

    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        method: &Gromov,
        shape: Shape,
    ) -> Result<()> {
        let ([n, m], method) = (QuadraticProblem::size(method, shape), &exact(method));
        let count = (n / 4).min(MAX_CLUSTERS);
        let small = Shape { forms: [Form::Dense; 2], ..Shape::of_points(count, count, 1) };
        self.problem.reserve(allocator, method, small, &Options::new())?;
        self.descent.reserve(allocator, method, small, (1, None))?;
        allocator.reserve(&mut self.best, count * count)?;
        allocator.reserve(&mut self.clusters[0], n)?;
        allocator.reserve(&mut self.clusters[1], m)?;
        allocator.reserve(&mut self.nearest, m)
    }

    /// Solves the restricted problem, and tells whether its plan says anything about the whole.
    /// `product` is the objective of the product plan.
    pub fn search(&mut self, task: Task<'_>, product: f64) -> Result<bool> {
        let small = Task {
            problem: &self.problem,
            team: task.team.alone().nested(),
            tolerance: 1e-4,
            steps: STEPS,
            ..task
        };
        let (descent, mut least) = (&mut self.descent, f64::INFINITY);
        descent.oracle.is_warm = false;
        descent.place_product(small)?;
        let before = descent.objective;
        for start in 0..STARTS {
            if start > 0 {
                descent.place_random(small, Stream::new(0, start), 1.0 - BLUR)?;
            }
            if descent.conditional_gradient(small)?.is_some() && small.team.poll().is_some() {
                return Ok(false);
            } else if descent.objective < least {
                least = descent.objective;
                self.best.copy_from_slice(&descent.plan);
            }
        }
        Ok(before - least > USEFUL * product.abs())
    }

    /// Makes the small problem, and returns the lesser share of a structure's variance that it keeps.
    pub fn restrict(&mut self, Task { problem: whole, team, .. }: Task<'_>) -> Result<f64> {
        let (small, count) = (&mut self.problem, self.best.len().isqrt());
        (small.method, small.balance) = (exact(&whole.method), whole.balance);
        for (axis, weights) in whole.marginals().into_iter().enumerate() {
            let clusters = &mut *self.clusters[axis];
            find_clusters(
                whole.structure(axis),
                count,
                &mut self.nearest[..weights.len()],
                clusters,
            );
            small.weights[axis].fill(0.0);
            clusters
                .iter()
                .zip(weights)
                .for_each(|(&cluster, weight)| small.weights[axis][cluster as usize] += weight);
        }
        let QuadraticProblem { structures, cost, weights: totals, .. } = small;
        let spare = &mut *self.nearest;
        let mut average = |values: &[f64], [rows, columns]: [usize; 2], out: &mut [f64]| {
            let side = |axis: usize| {
                self.clusters[axis]
                    .iter()
                    .zip(whole.marginals()[axis])
                    .map(move |(&k, &weight)| (k as usize, weight))
            };
            let (share, len) = (
                |axis: usize, k: usize, weight: f64| {
                    weight / totals[axis][k].max(f64::MIN_POSITIVE)
                },
                self.clusters[columns].len(),
            );
            out.fill(0.0);
            for (k, out) in out.chunks_mut(count).enumerate() {
                spare.fill(0.0);
                for (row, (_, weight)) in
                    values.chunks(len).zip(side(rows)).filter(|(_, (own, _))| *own == k)
                {
                    simd::active().add_scaled(share(rows, k, weight), row, &mut spare[..len]);
                }
                side(columns)
                    .zip(&*spare)
                    .for_each(|((l, weight), x)| out[l] += share(columns, l, weight) * x);
            }
        };
        for (axis, structure) in structures.iter_mut().enumerate() {
            team.proceed()?;
            average(&whole.structure(axis).values, [axis; 2], &mut structure.values);
            structure.inspect(&"a coarse structure")?;
        }
        average(&whole.cost, [0, 1], cost);
        small.prepare(&mut self.descent.scratch);
        let (simd, unit) = (simd::active(), whole.balance.mass.recip());
        let square = |problem: &QuadraticProblem, axis: usize| {
            0.5 * unit * simd.dot(&problem.own_sums[axis], problem.marginals()[axis]) * unit
        };
        let shares = [0, 1].map(|axis| {
            let weights = small.marginals()[axis];
            let rows = small.structure(axis).values.chunks(count).zip(weights);
            let mean: f64 = rows.map(|(row, x)| x * unit * simd.dot(row, weights) * unit).sum();
            (square(small, axis) - mean * mean) / (square(whole, axis) - mean * mean)
        });
        Ok(shares[0].min(shares[1]))
    }

    /// Writes the best plan of the small problem as one of the whole.
    pub fn lift(&self, whole: &QuadraticProblem, plan: &mut [f64]) {
        let (count, [a, b]) = (self.problem.n, whole.marginals());
        let share = |axis: usize, k: u32, weight: f64| {
            weight / self.problem.weights[axis][k as usize].max(f64::MIN_POSITIVE)
        };
        for ((row, &k), &a) in plan.chunks_mut(whole.m).zip(&*self.clusters[0]).zip(a) {
            for ((out, &l), &b) in row.iter_mut().zip(&*self.clusters[1]).zip(b) {
                *out = share(0, k, a) * self.best[k as usize * count + l as usize] * share(1, l, b);
            }
        }
    }
}

fn exact(method: &Gromov) -> Gromov {
    method.clone().algorithm(GromovAlgorithm::ConditionalGradient)
}

/// Farthest-point sampling, by a dissimilarity that suits both distances and kernels.
fn find_clusters(structure: &Structure, count: usize, nearest: &mut [f64], clusters: &mut [u32]) {
    let (len, values, mut centre) = (structure.len, &*structure.values, 0);
    nearest.fill(f64::INFINITY);
    for cluster in 0..count as u32 {
        let row = &values[centre * len..][..len];
        for k in 0..len {
            let apart = (row[centre] + values[k * len + k] - 2.0 * row[k]).abs();
            if apart < nearest[k] {
                (nearest[k], clusters[k]) = (apart, cluster);
            }
        }
        centre = (0..len).fold(0, |far, k| if nearest[k] > nearest[far] { k } else { far });
    }
}
