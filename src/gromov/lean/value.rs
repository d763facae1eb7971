//! The true objective of a step's plan, whatever the features leave out.

use super::descent::Descent;
use super::found::Found;
use super::objective::Objective;
use crate::gromov::problem::QuadraticProblem;
use crate::numeric::view_mut;
use crate::plan::Stored;
use crate::runtime::{Allocator, Buffer, Result, Stream, Team};
use crate::simd;
use crate::solver::Summary;

/// The pairs that are drawn from an entropic plan.
const DRAWS: usize = 64;
/// The moments lose the digits of an objective below this share of the structures' squares. A plan of
/// up to `FEW_ENTRIES` is then summed term by term.
const CANCELLED: f64 = 1e-6;
const FEW_ENTRIES: usize = 1 << 16;

/// An entropic plan has n^2 m^2 terms. The features give their sum, and a sample what those miss.
#[derive(Default)]
pub struct Sampled {
    /// A column for each draw.
    rows: Buffer<f64>,
    images: Buffer<f64>,
    /// Each side's weighted sums of squares by its features.
    squares: [Buffer<f64>; 2],
    spare: Buffer<f64>,
}

impl Sampled {
    pub fn reserve(&mut self, allocator: &mut Allocator, [n, m]: [usize; 2]) -> Result<()> {
        allocator.reserve(&mut self.rows, 2 * DRAWS * n)?;
        allocator.reserve(&mut self.images, 2 * DRAWS * m)?;
        allocator.reserve(&mut self.squares[0], n)?;
        allocator.reserve(&mut self.squares[1], m)?;
        allocator.reserve(&mut self.spare, m.max((super::route::MAX_WIDTH + 1).pow(2)))
    }

    /// The mean, and its standard error, of what the features miss in the terms of one pair.
    fn miss(
        &mut self,
        (problem, objective, unit): (&QuadraticProblem, Objective<'_>, f64),
        descent: &Descent,
        team: Team<'_>,
    ) -> Result<[f64; 2]> {
        let (simd, Objective { features, columns, .. }, [n, m]) =
            (simd::active(), objective, [problem.n, problem.m]);
        let (stream, mut sources) = (&mut Stream::new(0, 0), [0; DRAWS]);
        sources
            .iter_mut()
            .zip(stream.strata(features[0].shares.iter().copied(), DRAWS))
            .for_each(|(out, i)| *out = i);
        self.rows.fill(0.0);
        for (rows, &i) in self.rows.chunks_mut(2 * n).zip(&sources) {
            rows[n + i] = 1.0;
            problem.structures[0].row(i, false, rows);
            rows[..n].iter_mut().for_each(|x| *x /= unit);
        }
        let rows = view_mut(&mut self.rows, 2 * DRAWS, n);
        descent.step.carry(
            team,
            true,
            rows.as_ref().transpose(),
            view_mut(&mut self.images, 2 * DRAWS, m).transpose_mut(),
        )?;
        for (side, squares) in self.squares.iter_mut().enumerate() {
            features[side].row_squares(&features[side].shares, &mut self.spare, squares);
        }
        let (mut misses, linear) = ([0.0; DRAWS], columns.linear);
        for (((out, &i), rows), images) in misses
            .iter_mut()
            .zip(&sources)
            .zip(self.rows.chunks(2 * n))
            .zip(self.images.chunks(2 * m))
        {
            let j = stream.strata(images[m..].iter().copied(), 1).next().unwrap_or(0);
            let other = problem.structures[1].row(j, false, &mut self.spare);
            let square = |row: &[f64], side: usize, unit: f64| {
                row.iter()
                    .zip(&*features[side].shares)
                    .map(|(x, share)| share * (x / unit).powi(2))
                    .sum::<f64>()
            };
            let truth = square(&rows[..n], 0, 1.0) + square(other, 1, unit)
                - 2.0 * simd.dot(other, images) / unit / problem.balance.mass;
            let (x, y) = (&features[0].row(i)[linear..], &features[1].row(j)[linear..]);
            let lines = descent
                .moments
                .chunks(columns.width())
                .skip(linear)
                .map(|line| line[linear] - 2.0 * simd.dot(&line[linear + 1..], &y[1..]));
            let paired: f64 = lines
                .zip(x)
                .enumerate()
                .map(|(k, (line, x))| if k == 0 { line } else { -2.0 * x * line })
                .sum();
            *out = truth
                - (self.squares[0][i] + self.squares[1][j]
                    - 2.0 * ((features[0].mean + x[0]) * (features[1].mean + y[0]) + paired));
        }
        let mean = simd.total(&misses) / DRAWS as f64;
        Ok([
            mean,
            (misses.iter().map(|miss| (miss - mean).powi(2)).sum::<f64>()
                / (DRAWS * (DRAWS - 1)) as f64)
                .sqrt(),
        ])
    }
}

impl Found {
    /// The value of the last step's plan, and its parts.
    pub fn price(
        &mut self,
        (problem, objective, unit): (&QuadraticProblem, Objective<'_>, f64),
        (descent, sampled, is_exact): (&Descent, &mut Sampled, bool),
        team: Team<'_>,
    ) -> Result<Summary> {
        let (whole, mass) =
            (Objective { rank: objective.columns.rank, ..objective }, problem.balance.mass);
        let (own, scale) = (whole.structure_cost(&descent.moments), (mass * unit).powi(2));
        let size: f64 = whole
            .features
            .iter()
            .map(|side| {
                side.mean.powi(2)
                    + side.variances[whole.columns.linear..].iter().sum::<f64>().powi(2)
            })
            .sum();
        let Stored::Sparse(plan) = descent.step.plan() else {
            let [miss, error] = if is_exact {
                [0.0; 2]
            } else {
                sampled.miss((problem, whole, unit), descent, team)?
            };
            let costs = [
                mass * whole.transport_cost(&descent.moments).max(0.0),
                scale * (own + miss).max(0.0),
            ];
            return Ok(Summary {
                standard_error: (!is_exact).then_some(problem.method.alpha * scale * error),
                ..Self::summarise(problem, costs)
            });
        };
        let entries = plan.entries();
        let is_summed = !is_exact || (own < CANCELLED * size && entries.len() <= FEW_ENTRIES);
        let structure_cost = if is_summed {
            self.terms.sum((&problem.structures, entries), &mut self.rows, team)?
        } else {
            scale * own.max(0.0)
        };
        let paid = entries.iter().filter(|_| problem.method.is_fused).map(|e| {
            e.mass
                * problem
                    .features
                    .coordinates(e.source as usize, e.target as usize)
                    .map(|(x, y)| (x - y).powi(2))
                    .sum::<f64>()
        });
        Ok(Self::summarise(problem, [paid.sum(), structure_cost]))
    }
}
