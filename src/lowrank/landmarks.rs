//! A factorisation of any cost from a sample of its rows and columns: C ~ C[:, J] C[I, J]^+ C[I, :].
//! Also the price of a plan on a cost that is too large to read whole.

use super::blocks::{STRIP, bands, split, strips};
use crate::geometry::Problem;
use crate::input::Shape;
use crate::numeric::{Decomposer, multiply, view, view_mut};
use crate::plan::Factors;
use crate::runtime::{Allocator, Buffer, Error, Result, Stream, Team};
use crate::simd;
use std::iter::repeat;

/// Sampled rows for each sampled column, so that the fit is one of least squares.
const OVERSAMPLING: usize = 4;
/// Eigenvalues of the sample's Gram matrix below this share of the largest are dropped.
const CUTOFF: f64 = 1e-13;
/// Pairs that price a plan.
const PAIRS: usize = 1 << 20;

#[derive(Default)]
pub struct Landmarks {
    columns: Buffer<u32>,
    rows: Buffer<u32>,
    /// C[I, J], and then the rows that turn C[I, :] into the right factor.
    core: Buffer<f64>,
    inverse: Buffer<f64>,
    gram: Buffer<f64>,
    vectors: Buffer<f64>,
    values: Buffer<f64>,
    decomposer: Decomposer,
    drawn: Buffer<u32>,
}

pub fn no_forbidden(i: usize, costs: &[f64], column: impl Fn(usize) -> usize) -> Result<()> {
    costs.iter().position(|cost| cost.is_infinite()).map_or(Ok(()), |k| {
        Err(Error::Input(text!(
            "cost[{i}, {}] is inf, but a plan of low rank cannot forbid pairs",
            column(k)
        )))
    })
}

impl Landmarks {
    pub fn reserve(&mut self, allocator: &mut Allocator, shape: Shape, rank: usize) -> Result<()> {
        allocator.reserve(&mut self.columns, rank)?;
        allocator.reserve(&mut self.values, rank)?;
        allocator.reserve(&mut self.rows, OVERSAMPLING * rank)?;
        allocator.reserve_each([&mut self.core, &mut self.inverse], OVERSAMPLING * rank * rank)?;
        allocator.reserve_each([&mut self.gram, &mut self.vectors], rank * rank)?;
        allocator.reserve(&mut self.drawn, PAIRS.min(shape.entries()) + 2)?;
        self.decomposer.reserve_eigen(allocator, rank)
    }

    /// Writes U' and V', where the cost is about U V'.
    pub fn factorise(
        &mut self,
        problem: &Problem<'_>,
        team: Team<'_>,
        seed: u64,
        [left, right]: &mut [Buffer<f64>; 2],
    ) -> Result<()> {
        let Self { columns, rows, core, inverse, gram, vectors, values, decomposer, .. } = self;
        let (mut stream, rank, count, cost, Shape { n, m, .. }) =
            (Stream::new(seed, 1), columns.len(), rows.len(), problem.cost, problem.shape);
        for (out, weights) in [(&mut *rows, problem.a), (&mut *columns, problem.b)] {
            let drawn = stream.strata(weights.iter().copied(), out.len());
            out.iter_mut().zip(drawn).for_each(|(out, index)| *out = index as u32);
        }
        let tasks = bands(n).zip(split(left, n));
        cost.readers(team).try_share(repeat(()), tasks, |team, (), (points, mut band)| {
            for (i, (run, chunk)) in
                points.flat_map(|i| columns.chunks(64).enumerate().map(move |chunk| (i, chunk)))
            {
                let costs = &mut [0.0; 64][..chunk.len()];
                cost.entries(i, chunk, costs)
                    .and_then(|()| no_forbidden(i, costs, |k| chunk[k] as usize))?;
                costs
                    .iter()
                    .enumerate()
                    .for_each(|(k, &cost)| band.run(64 * run + k, i..i + 1)[0] = cost);
                team.proceed()?;
            }
            Ok(())
        })?;
        for (out, &i) in core.chunks_mut(rank).zip(&**rows) {
            out.iter_mut()
                .zip(left[i as usize..].iter().step_by(n))
                .for_each(|(out, cost)| *out = *cost);
        }
        let unit = simd::active().largest(core).max(f64::MIN_POSITIVE);
        core.iter_mut().for_each(|cost| *cost /= unit);
        multiply(
            view_mut(gram, rank, rank),
            1.0,
            view(core, count, rank).transpose(),
            view(core, count, rank),
        );
        decomposer.eigen(gram, values, vectors)?;
        for (vector, &value) in vectors.chunks_mut(rank).zip(&**values) {
            let factor = if value > CUTOFF * values[rank - 1] { value.sqrt().recip() } else { 0.0 };
            vector.iter_mut().for_each(|x| *x *= factor);
        }
        let vectors = view(vectors, rank, rank);
        multiply(view_mut(inverse, count, rank), 1.0, view(core, count, rank), vectors.transpose());
        multiply(view_mut(core, count, rank), 1.0 / unit, view(inverse, count, rank), vectors);
        right.fill(0.0);
        cost.readers(team).try_share(
            repeat(()),
            bands(m).zip(split(right, m)),
            |team, (), (points, mut band)| {
                for (strip, (&i, shares)) in strips(points)
                    .flat_map(|strip| repeat(strip).zip(rows.iter().zip(core.chunks(rank))))
                {
                    let costs = &mut [0.0; STRIP][..strip.len()];
                    cost.run(i as usize, strip.clone(), costs)?;
                    no_forbidden(i as usize, costs, |k| strip.start + k)?;
                    (0..rank).for_each(|k| {
                        simd::active().add_scaled(shares[k], costs, band.run(k, strip.clone()))
                    });
                    team.proceed()?;
                }
                Ok(())
            },
        )
    }

    /// The mean cost of pairs drawn from a plan of mass 1, and its standard error.
    pub fn price(
        &mut self,
        problem: &Problem<'_>,
        team: Team<'_>,
        seed: u64,
        factors: &Factors,
    ) -> Result<(f64, f64)> {
        let (mut stream, mut mean, mut variance) = (Stream::new(seed, 2), 0.0, 0.0);
        for ([sources, targets], mass) in factors.components() {
            let count = ((self.drawn.len() - 2) as f64 * mass) as usize + 2;
            let drawn = &mut self.drawn[..count];
            drawn
                .iter_mut()
                .zip(stream.strata(targets.iter().copied(), count))
                .for_each(|(out, j)| *out = j as u32);
            (1..count).for_each(|k| drawn.swap(k, stream.below(k + 1)));
            let (mut own, mut squares) = (0.0, 0.0);
            for (k, (i, &j)) in
                stream.strata(sources.iter().copied(), count).zip(&*drawn).enumerate()
            {
                let cost = problem.entry(i, j as usize)?;
                no_forbidden(i, &[cost], |_| j as usize)?;
                let gap = cost - own;
                own += gap / (k + 1) as f64;
                squares += gap * (cost - own);
            }
            (mean, variance) = (
                mean + mass * own,
                variance + mass * mass * squares / (count * (count - 1)) as f64,
            );
            team.proceed()?;
        }
        Ok((mean, variance.sqrt()))
    }
}
