//! Dual potentials, and the c-transforms that give one side's from the other's.
//!
//! With `epsilon` zero a transform is a minimum, and otherwise a weighted soft minimum. It fills
//! only the entries that are NaN, and leaves +inf where no pair is allowed.

use super::passes::{ByRows, Costs};
use super::{Combine, Problem};
use crate::input::Shape;
use crate::runtime::{Allocator, Buffer, Ranks, Result, Team, sum};
use crate::simd;
use std::iter::repeat;

/// Where a solve begins.
#[derive(Clone, Copy)]
pub enum Start<'a> {
    Cold,
    /// From the last solve, which had the same sizes.
    Warm,
    /// From the caller's source and target potentials, in which NaN is unknown.
    Given([Option<&'a [f64]>; 2]),
}

#[derive(Default)]
pub struct Potentials {
    pub f: Buffer<f64>,
    pub g: Buffer<f64>,
    offsets: Buffer<f64>,
    minima: Buffer<f64>,
    sums: Buffer<f64>,
}

/// Folds weights into a potential: h = g + epsilon ln(weight / mass). A point without a finite
/// potential gets -inf, which drops it from every minimum.
pub fn offsets(potential: &[f64], weights: &[f64], mass: f64, epsilon: f64, out: &mut [f64]) {
    out.fill(0.0);
    if epsilon > 0.0 {
        out.iter_mut().zip(weights).for_each(|(out, weight)| *out = weight / mass);
        simd::active().log(out);
    }
    for (out, potential) in out.iter_mut().zip(potential) {
        *out = if potential.is_finite() { potential + epsilon * *out } else { f64::NEG_INFINITY };
    }
}

impl Potentials {
    pub fn reserve(&mut self, allocator: &mut Allocator, shape: Shape) -> Result<()> {
        allocator.reserve(&mut self.f, shape.n)?;
        allocator.reserve(&mut self.offsets, shape.n.max(shape.m))?;
        allocator.reserve_each([&mut self.g, &mut self.minima, &mut self.sums], shape.m)
    }

    /// Gives `g` a finite starting value everywhere.
    pub fn start(
        &mut self,
        (problem, passes): Costs<'_, '_>,
        team: Team<'_>,
        start: Start<'_>,
        epsilon: f64,
    ) -> Result<()> {
        match start {
            Start::Cold => self.g.fill(0.0),
            Start::Warm => {}
            Start::Given(given) => {
                for (own, given) in [&mut self.f, &mut self.g].into_iter().zip(given) {
                    own.fill(f64::NAN);
                    own.iter_mut().zip(given.unwrap_or(&[])).for_each(|(own, given)| *own = *given);
                }
                if has_unknown(&self.g, problem.ranks()[1]) {
                    self.fill_source((problem, passes), team, epsilon)?;
                    self.fill_target((problem, passes), team, epsilon)?;
                    zero_unbounded(&mut self.g);
                }
            }
        }
        Ok(())
    }

    /// Extends the potentials to the points without weight.
    pub fn extend(
        &mut self,
        (problem, passes): Costs<'_, '_>,
        team: Team<'_>,
        epsilon: f64,
    ) -> Result<()> {
        for (potential, weights) in [(&mut self.f, problem.a), (&mut self.g, problem.b)] {
            zero_unbounded(potential);
            let weightless =
                potential.iter_mut().zip(weights).filter(|(_, weight)| **weight == 0.0);
            weightless.for_each(|(potential, _)| *potential = f64::NAN);
        }
        self.fill_target((problem, passes), team, epsilon)?;
        zero_unbounded(&mut self.g);
        self.fill_source((problem, passes), team, epsilon)?;
        zero_unbounded(&mut self.f);
        Ok(())
    }

    pub fn zero_unknown(&mut self) {
        zero_unbounded(&mut self.f);
        zero_unbounded(&mut self.g);
    }

    /// `extend` by the rows of the cost, and then `centre`.
    pub fn finish(
        &mut self,
        problem: &mut Problem<'_>,
        team: Team<'_>,
        epsilon: f64,
    ) -> Result<()> {
        self.extend((problem, &mut ByRows), team, epsilon).map(|()| self.centre(problem))
    }

    /// Makes <a, f> = <b, g>.
    pub fn centre(&mut self, problem: &Problem<'_>) {
        let [source, target] = self.means(problem, |potential| potential);
        let shift = 0.5 * (source - target);
        self.f.iter_mut().for_each(|f| *f -= shift);
        self.g.iter_mut().for_each(|g| *g += shift);
    }

    /// The weighted means of a function of f, and of g.
    pub fn means(&self, problem: &Problem<'_>, function: impl Fn(f64) -> f64) -> [f64; 2] {
        let unit = 1.0 / problem.mass;
        let [rows, columns] = problem.ranks();
        [(&self.f, problem.a, rows), (&self.g, problem.b, columns)].map(
            |(potential, weights, ranks)| {
                ranks.total(sum(potential
                    .iter()
                    .zip(weights)
                    .map(|(&x, weight)| weight * unit * function(x))))
            },
        )
    }

    /// f_i = softmin_j (C_ij - g_j).
    pub fn fill_source(
        &mut self,
        (problem, passes): Costs<'_, '_>,
        team: Team<'_>,
        epsilon: f64,
    ) -> Result<()> {
        if !has_unknown(&self.f, problem.ranks()[0]) {
            return Ok(());
        }
        let h = &mut self.offsets[..self.g.len()];
        offsets(&self.g, problem.b, problem.mass, epsilon, h);
        if let Some(found) = passes.soft_minima((team, problem), (0, epsilon), h)? {
            fill_unknown(&mut self.f, found);
            return Ok(());
        }
        let (h, states) = (&*h, problem.bands.split(&mut self.f));
        problem.each_row(team, states, Combine::Nothing, |row, f, scratch| {
            let f = &mut f[row.in_band];
            if f.is_nan() {
                let (reduced, least) = row.reduce(h, scratch.reduced);
                *f = least;
                if epsilon > 0.0 && least.is_finite() {
                    let terms = &mut scratch.spare[..reduced.len()];
                    simd::active().decay(reduced, least, 1.0 / epsilon, terms, row.upcoming);
                    *f -= epsilon * simd::active().magnitude(terms).ln();
                }
            }
        })
    }

    /// g_j = softmin_i (C_ij - f_i).
    pub fn fill_target(
        &mut self,
        (problem, passes): Costs<'_, '_>,
        team: Team<'_>,
        epsilon: f64,
    ) -> Result<()> {
        if !has_unknown(&self.g, problem.ranks()[1]) {
            return Ok(());
        }
        let h = &mut self.offsets[..self.f.len()];
        offsets(&self.f, problem.a, problem.mass, epsilon, h);
        if let Some(found) = passes.soft_minima((team, problem), (1, epsilon), h)? {
            fill_unknown(&mut self.g, found);
            return Ok(());
        }
        column_minima(problem, team, h, &mut self.minima)?;
        self.sums.fill(1.0);
        if epsilon > 0.0 {
            self.minima.iter_mut().for_each(|least| *least = least.min(f64::MAX));
            column_sums(problem, team, h, (&self.minima, epsilon), &mut self.sums)?;
        }
        for ((g, least), sum) in self.g.iter_mut().zip(&*self.minima).zip(&*self.sums) {
            if g.is_nan() {
                *g = least - epsilon * sum.ln();
            }
        }
        Ok(())
    }
}

fn has_unknown(potential: &[f64], ranks: Ranks<'_>) -> bool {
    ranks.any(potential.iter().any(|x| x.is_nan()))
}

fn fill_unknown(potential: &mut [f64], found: &[f64]) {
    potential.iter_mut().zip(found).filter(|(x, _)| x.is_nan()).for_each(|(x, found)| *x = *found);
}

/// A point with no allowed pair may have any potential.
fn zero_unbounded(potential: &mut [f64]) {
    potential.iter_mut().filter(|x| !x.is_finite()).for_each(|x| *x = 0.0);
}

fn column_minima(
    problem: &mut Problem<'_>,
    team: Team<'_>,
    h: &[f64],
    out: &mut [f64],
) -> Result<()> {
    problem.each_row(team, repeat(()), Combine::Min(out), |row, (), scratch| {
        let offset = h[row.index];
        if offset.is_finite() {
            row.lower(row.costs, offset, scratch.totals);
        }
    })
}

fn column_sums(
    problem: &mut Problem<'_>,
    team: Team<'_>,
    h: &[f64],
    (minima, epsilon): (&[f64], f64),
    out: &mut [f64],
) -> Result<()> {
    problem.each_row(team, repeat(()), Combine::Sum(out), |row, (), scratch| {
        let offset = h[row.index];
        if offset.is_finite() {
            // Rounded as in `column_minima`, so that the largest term is exactly 1.
            let shifted = &mut scratch.reduced[..row.costs.len()];
            let minima = row.gather(minima, scratch.spare);
            for ((out, cost), least) in shifted.iter_mut().zip(row.costs).zip(minima) {
                *out = (cost - offset) - least;
            }
            let terms = &mut scratch.spare[..shifted.len()];
            simd::active().decay(shifted, 0.0, 1.0 / epsilon, terms, row.upcoming);
            row.scatter(1.0, terms, scratch.totals);
        }
    })
}
