//! Passes over the cost between two distributed clouds. Each rank keeps its own points of one side, and
//! the blocks of the other side go once round the ranks.

use crate::geometry::{Combine, Ground, Problem, ProblemSpace, Scratch};
use crate::input::{Inputs, Measure, Shape};
use crate::numeric::view;
use crate::runtime::{Allocator, Buffer, Result, Team};
use crate::simd::{self, GibbsRows, TOGETHER};
use std::ops::Range;

/// A row's last minimum serves as its shift while it is within this many epsilons of the true one.
pub const NEAR: f64 = 100.0;

/// The blocks' way round the ranks.
#[derive(Default)]
pub struct Circuit {
    points: [Buffer<f64>; 2],
    counts: [Buffer<usize>; 2],
    /// The block at hand and the next: its points, and then a number for each.
    blocks: [Buffer<f64>; 2],
    space: ProblemSpace,
    d: usize,
    ground: Ground,
    threads: usize,
}

/// Own points as the rows, against the block of the other side that has come by.
pub struct Visit<'v, 'p> {
    pub problem: &'v mut Problem<'p>,
    pub carried: &'v [f64],
    /// The block's first point, among those of all ranks.
    pub first: usize,
}

#[derive(Default)]
pub struct Ring {
    pub circuit: Circuit,
    /// Whether squared distances may be computed inside the pass.
    pub is_tiled: bool,
    shifts: [Buffer<f64>; 2],
    minima: Buffer<f64>,
    sums: Buffer<f64>,
}

impl Circuit {
    /// Where this rank's points of a side lie among all.
    pub fn own(&self, side: usize, rank: usize) -> Range<usize> {
        let first = self.counts[side][..rank].iter().sum();
        first..first + self.counts[side][rank]
    }

    /// Shows `visit` each block of the side opposite `side`. `carried` goes round with this rank's.
    pub fn round(
        &mut self,
        team: Team<'_>,
        side: usize,
        carried: &[f64],
        mut visit: impl FnMut(Visit<'_, '_>) -> Result<()>,
    ) -> Result<()> {
        let (ranks, d, other) = (team.ranks(), self.d, 1 - side);
        ranks.agreed()?;
        let (rank, count, n) = (ranks.own(), ranks.count(), self.points[side].len() / d);
        let (len, neighbours) = (self.counts[other][rank], ranks.turns().next());
        self.blocks[0][..len * d].copy_from_slice(&self.points[other][..len * d]);
        self.blocks[0][len * d..][..len].copy_from_slice(&carried[..len]);
        // A failure waits for the end of the round, since the others wait for this rank's blocks.
        let mut outcome = Ok(());
        for step in 0..count {
            let home = (rank + count - step) % count;
            let (range, [block, next]) = (self.own(other, home), &mut self.blocks);
            let (m, coming) = (range.len(), self.counts[other][(home + count - 1) % count]);
            if m > 0 && outcome.is_ok() {
                let [source, target] = [view(&self.points[side], n, d), view(block, m, d)]
                    .map(|points| Measure::new().points(points));
                let shape = Shape::of_points(n, m, d);
                outcome = self
                    .space
                    .reserve(&mut Allocator::allocating(), shape, self.ground, self.threads)
                    .and_then(|()| {
                        let problem = &mut self.space.load(
                            &Inputs { source, target, cost: None },
                            shape,
                            false,
                        )?;
                        visit(Visit { problem, carried: &block[m * d..][..m], first: range.start })
                    });
            }
            if let Some(neighbours) = neighbours.filter(|_| step + 1 < count) {
                ranks.swap(neighbours, &block[..m * (d + 1)], &mut next[..coming * (d + 1)]);
                std::mem::swap(block, next);
            }
        }
        outcome
    }
}

impl Ring {
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        shape: Shape,
        ground: Ground,
        threads: usize,
    ) -> Result<()> {
        let (spread, circuit) = (shape.distributed.unwrap_or_default(), &mut self.circuit);
        let (own, block) = (shape.n.max(shape.m), spread.largest[0].max(spread.largest[1]));
        (circuit.d, circuit.ground, circuit.threads) = (shape.d, ground, threads);
        for (side, len) in shape.counts().into_iter().enumerate() {
            allocator.reserve(&mut circuit.points[side], len * shape.d)?;
            allocator.reserve(&mut circuit.counts[side], spread.ranks)?;
            allocator.reserve(&mut self.shifts[side], len)?;
        }
        allocator.reserve_each(circuit.blocks.each_mut(), block * (shape.d + 1))?;
        allocator.reserve_each([&mut self.minima, &mut self.sums], own)?;
        circuit.space.reserve(allocator, Shape::of_points(own, block, shape.d), ground, threads)
    }

    /// Returns a bound on the squared distances among all ranks' points.
    pub fn load(&mut self, inputs: &Inputs<'_>) -> Result<f64> {
        let Circuit { points, counts, blocks: [ends, _], d, .. } = &mut self.circuit;
        for (side, measure) in inputs.sides().into_iter().enumerate() {
            let given = measure.points.expect("the solver has packed them");
            given.read_rows("points", 0..given.size().0, &mut points[side])?;
            counts[side].copy_from_slice(measure.part.counts);
            self.shifts[side].fill(0.0);
        }
        let mut widths = 0.0;
        for sign in [1.0, -1.0] {
            let ends = &mut ends[..*d];
            ends.fill(f64::INFINITY);
            for point in points.iter().flat_map(|points| points.chunks(*d)) {
                ends.iter_mut().zip(point).for_each(|(end, x)| *end = end.min(sign * x));
            }
            inputs.source.part.ranks.min(ends);
            widths -= ends.iter().sum::<f64>();
        }
        self.is_tiled = false;
        Ok(widths * widths)
    }

    /// For each own point of `side`, the soft minimum of the cost less the other side's offsets.
    pub fn soft_min(
        &mut self,
        team: Team<'_>,
        (side, epsilon): (usize, f64),
        offsets: &[f64],
    ) -> Result<&[f64]> {
        let (shifts, rate) = (&mut *self.shifts[side], 1.0 / epsilon);
        let (minima, sums) = (&mut self.minima[..shifts.len()], &mut self.sums[..shifts.len()]);
        let is_tiled = self.is_tiled && self.circuit.ground == Ground::SQUARED && epsilon > 0.0;
        for is_guess in [true, false] {
            minima.fill(f64::INFINITY);
            sums.fill(0.0);
            self.circuit.round(team, side, offsets, |Visit { problem, carried, .. }| {
                let states = problem.bands.split(minima).zip(problem.bands.split(sums));
                if let Some(clouds) = problem.clouds().filter(|_| is_tiled) {
                    let panels = clouds.panels(0..carried.len());
                    return problem.each_tiled_band(
                        team,
                        states,
                        Combine::Nothing,
                        |team, band, (minima, sums), entries, scratch| {
                            for top in band.clone().step_by(TOGETHER) {
                                team.proceed()?;
                                let group: [usize; TOGETHER] =
                                    std::array::from_fn(|r| (top + r).min(band.end - 1));
                                let (sources, shifts) = (
                                    group.map(|i| clouds.sources(i..i + 1)),
                                    group.map(|i| shifts[i]),
                                );
                                let rows =
                                    GibbsRows { sources, shifts, panels, offsets: carried, rate };
                                let [found, least] = simd::active().gibbs_pass(
                                    rows,
                                    [0.0; TOGETHER],
                                    entries,
                                    scratch.totals,
                                );
                                for (r, k) in
                                    (top - band.start..band.len()).take(TOGETHER).enumerate()
                                {
                                    (minima[k], sums[k]) =
                                        (minima[k].min(least[r]), sums[k] + found[r]);
                                }
                            }
                            Ok(())
                        },
                    );
                }
                problem.each_row(team, states, Combine::Nothing, |row, (minima, sums), scratch| {
                    let (reduced, least) = row.reduce(carried, scratch.reduced);
                    minima[row.in_band] = minima[row.in_band].min(least);
                    if epsilon > 0.0 {
                        simd::active().decay(reduced, shifts[row.index], rate, scratch.spare, &[]);
                        sums[row.in_band] += simd::active().total(scratch.spare);
                    }
                })
            })?;
            if epsilon == 0.0 {
                return Ok(minima);
            }
            let mut is_far = false;
            simd::active().log(sums);
            for ((shift, &least), soft) in shifts.iter_mut().zip(&*minima).zip(&mut *sums) {
                *soft = if least.is_finite() { *shift - epsilon * *soft } else { least };
                if least.is_finite() {
                    is_far |= (least - std::mem::replace(shift, least)).abs() * rate > NEAR;
                }
            }
            if !(is_guess && team.ranks().any(is_far)) {
                break;
            }
        }
        Ok(sums)
    }

    /// The cost of the plan factors_i exp((least_i + offsets_j - C_ij) / epsilon), on this rank's rows.
    pub fn price(
        &mut self,
        team: Team<'_>,
        epsilon: f64,
        [factors, least, offsets]: [&[f64]; 3],
    ) -> Result<f64> {
        let (priced, simd) = (&mut self.sums[..factors.len()], simd::active());
        priced.fill(0.0);
        self.circuit.round(team, 0, offsets, |Visit { problem, carried, .. }| {
            problem.each_row(
                team,
                problem.bands.split(priced),
                Combine::Nothing,
                |row, priced, Scratch { reduced, spare, .. }| {
                    if factors[row.index] > 0.0 {
                        simd.decay(
                            row.reduce(carried, reduced).0,
                            least[row.index],
                            1.0 / epsilon,
                            spare,
                            &[],
                        );
                        priced[row.in_band] += simd.dot(spare, row.costs);
                    }
                },
            )
        })?;
        Ok(simd.dot(priced, factors))
    }
}
