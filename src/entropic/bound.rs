//! A lower bound on the optimum from a guess of g, which judges the plan of an inexact method.

use crate::geometry::{ByRows, Combine, MAX_BANDS, Potentials, Problem};
use crate::input::Shape;
use crate::numeric::fill_least;
use crate::runtime::{Allocator, Result, Team, sum};

/// A gap is measured against at least this share of the cost's typical excess.
const LEAST_YARDSTICK: f64 = 1e-6;

/// What is added to <T, C>.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Regularizer {
    /// Nothing.
    #[default]
    None,
    /// A factor times KL(T, a b').
    Entropic,
    /// Half a factor times the sum of the squares of T.
    Quadratic,
}

#[derive(Default)]
pub struct Bound {
    pub potentials: Potentials,
    /// What the rows would pay if each took its cheapest pair, and the least yardstick.
    floor: f64,
    least: f64,
}

impl Bound {
    pub fn reserve(&mut self, allocator: &mut Allocator, shape: Shape) -> Result<()> {
        self.potentials.reserve(allocator, shape)
    }

    pub fn prepare(&mut self, problem: &mut Problem<'_>, team: Team<'_>) -> Result<()> {
        self.potentials.g.fill(0.0);
        self.transform(problem, team, 0.0)?;
        self.floor = problem.mass
            * self.potentials.means(problem, |f| if f.is_finite() { f } else { 0.0 })[0];
        self.least = problem.mass * LEAST_YARDSTICK * problem.typical_excess()?;
        Ok(())
    }

    /// The gap that is within `tolerance` for this objective. A shift of the cost leaves it alone.
    pub fn allowed_gap(&self, objective: f64, tolerance: f64) -> f64 {
        tolerance * (objective - self.floor).max(self.least) + 64.0 * f64::EPSILON * objective.abs()
    }

    fn transform(&mut self, problem: &mut Problem<'_>, team: Team<'_>, epsilon: f64) -> Result<()> {
        self.drop_weightless(problem);
        self.potentials.f.fill(f64::NAN);
        self.potentials.fill_source((problem, &mut ByRows), team, epsilon)
    }

    fn drop_weightless(&mut self, problem: &Problem<'_>) {
        let weightless = self.potentials.g.iter_mut().zip(problem.b).filter(|(_, b)| **b == 0.0);
        weightless.for_each(|(g, _)| *g = f64::NEG_INFINITY);
    }

    /// Improves the g in `potentials`, and returns the dual. Its KL is to a b' over the mass.
    pub fn find(
        &mut self,
        problem: &mut Problem<'_>,
        team: Team<'_>,
        (kind, factor): (Regularizer, f64),
    ) -> Result<f64> {
        let (epsilon, mut squares) =
            (if kind == Regularizer::Entropic { factor } else { 0.0 }, 0.0);
        // An offset that is large next to the cost would leave its rounding in the potentials.
        let [_, offset] = self.potentials.means(problem, |g| if g.is_finite() { g } else { 0.0 });
        crate::simd::active().add_constant(-offset, &mut self.potentials.g);
        if kind == Regularizer::Quadratic {
            self.drop_weightless(problem);
            let (Potentials { f, g, .. }, a, mut by_band) =
                (&mut self.potentials, problem.a, [0.0; MAX_BANDS]);
            let states = problem.bands.split(f).zip(&mut by_band);
            problem.each_row(team, states, Combine::Nothing, |row, (f, squares), scratch| {
                let (reduced, least) = row.reduce(g, scratch.reduced);
                f[row.in_band] = least;
                if least.is_finite() {
                    let (height, kept) =
                        fill_least(reduced, least, factor * a[row.index], scratch.indices);
                    f[row.in_band] += height;
                    let depths = kept.iter().map(|&k| height - (reduced[k as usize] - least));
                    **squares += depths.map(|depth| 0.5 * depth * (depth / factor)).sum::<f64>();
                }
            })?;
            squares = sum(by_band);
        } else {
            self.transform(problem, team, epsilon)?;
            let weightless =
                self.potentials.f.iter_mut().zip(problem.a).filter(|(_, a)| **a == 0.0);
            weightless.for_each(|(f, _)| *f = f64::NEG_INFINITY);
            self.potentials.g.fill(f64::NAN);
            self.potentials.fill_target((problem, &mut ByRows), team, epsilon)?;
        }
        self.potentials.finish(problem, team, epsilon)?;
        Ok(problem.mass * sum(self.potentials.means(problem, |potential| potential)) - squares)
    }
}
