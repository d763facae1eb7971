//! Gromov-Wasserstein on features of the nodes (Scetbon et al.; Houry, Feydy and Vialard).

use super::descent::Descent;
use super::features::{Columns, Features};
use super::found::Found;
use super::levels::Levels;
use super::objective::Objective;
use super::route::Route;
use super::step::{Level, find_moments};
use super::value::Sampled;
use crate::geometry::CostScale;
use crate::gromov::Gromov;
use crate::gromov::problem::QuadraticProblem;
use crate::gromov::scale::deviation;
use crate::gromov::tuning::{BEAM, COARSEST, RANK_GAIN, RANK_STEP};
use crate::input::Shape;
use crate::runtime::{Allocator, Buffer, Phase, Result, Status, Team};
use crate::solver::{Call, Finished, Summary};

/// The default where the features are not exact. They err by about this share of the objective.
const INEXACT_TOLERANCE: f64 = 1e-4;
/// The marginal error of an entropic plan is the tolerance, within these.
const MARGINAL_ERRORS: [f64; 2] = [1e-12, 1e-6];

#[derive(Default)]
pub struct Embedded {
    pub features: [Features; 2],
    pub columns: Columns,
    /// The bounds on the ranks of the structures, where they are low.
    pub exact_ranks: [Option<usize>; 2],
    /// The tables are those of the structures over this.
    pub unit: f64,
    levels: Levels,
    pub descent: Descent,
    pub sampled: Sampled,
    costs: CostScale,
    pub lines: [Buffer<f64>; 3],
    pub square: Buffer<f64>,
}

impl Embedded {
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        (method, shape): (&Gromov, Shape),
        route: Route,
        threads: usize,
    ) -> Result<()> {
        let Route::Features { columns, exact_ranks } = route else { return Ok(()) };
        let (counts, is_entropic) = (shape.counts(), method.takes_epsilon());
        (self.columns, self.exact_ranks) = (columns, exact_ranks);
        for (side, features) in self.features.iter_mut().enumerate() {
            features.reserve(allocator, counts[side], columns, exact_ranks[side])?;
        }
        self.levels.reserve(allocator, counts, columns)?;
        self.descent.reserve(allocator, columns)?;
        let exact = if is_entropic {
            counts.map(|len| len.min(COARSEST << (2 * BEAM.len() - 2)))
        } else {
            counts
        };
        self.descent.step.reserve(allocator, [counts, exact], (columns, is_entropic), threads)?;
        if is_entropic && !self.is_exact() {
            self.sampled.reserve(allocator, counts)?;
        }
        if is_entropic && method.is_fused {
            self.costs.reserve(allocator, shape)?;
        }
        allocator.reserve(&mut self.square, (columns.width() + 1).pow(2))?;
        allocator.reserve_each(self.lines.each_mut(), shape.n.max(shape.m))
    }

    pub fn is_exact(&self) -> bool {
        self.exact_ranks.iter().all(Option::is_some)
    }

    /// Finds the features, and tells whether the structures have any.
    pub fn load(&mut self, problem: &QuadraticProblem, team: Team<'_>) -> Result<bool> {
        let QuadraticProblem { structures, weights, features: given, .. } = problem;
        let kinds = team.both(self.features.each_mut(), |_, side, own| {
            Ok(own.anchor(&structures[side], &weights[side]))
        })?;
        // Negating both structures changes no difference, and makes distances of inner products.
        let unit = crate::geometry::or_one(structures[0].largest.max(structures[1].largest))
            .copysign(kinds[0] + kinds[1]);
        self.unit = unit;
        Ok(team.both(self.features.each_mut(), |team, side, own| {
            own.find((&structures[side], unit), (given, side), team)
        })? == [true; 2])
    }

    /// As `QuadraticProblem::scale`.
    pub fn scale(&mut self, problem: &QuadraticProblem) -> Result<f64> {
        let mut product = self.unit * self.unit;
        for features in &self.features {
            let lines = self.lines.each_mut().map(|line| &mut line[..features.shares.len()]);
            product *= deviation(&features.shares, lines, |kept, squares| {
                Ok(features.row_squares(kept, &mut self.square, squares))
            })?[0];
        }
        let magnitude =
            self.features.iter().map(|side| (side.mean * self.unit).powi(2)).sum::<f64>()
                * 2.0
                * problem.method.alpha
                * problem.balance.mass;
        Ok(problem.weigh_scales(
            [problem.entropy_scale(product), magnitude],
            &mut self.costs,
            |i, j| problem.features.entry(i, j),
        ))
    }

    /// If it is warm, `found` holds the last plan.
    pub fn solve(
        &mut self,
        (problem, found): (&QuadraticProblem, &mut Found),
        is_warm: bool,
        call: &Call<'_>,
    ) -> Result<Summary> {
        let (method, mass, team) = (&problem.method, problem.balance.mass, call.team);
        let epsilon =
            method.takes_epsilon().then(|| method.epsilon_at(self.scale(problem)?)).transpose()?;
        epsilon.into_iter().for_each(|epsilon| team.tell_epsilon(epsilon));
        let tolerance = if self.is_exact() {
            call.options.tolerance
        } else {
            call.options.chosen_tolerance.unwrap_or(INEXACT_TOLERANCE)
        };
        let first_rank = self
            .exact_ranks
            .iter()
            .map(|rank| rank.unwrap_or(RANK_STEP))
            .fold(0, usize::max)
            .min(self.columns.rank);
        let is_exact = self.is_exact();
        let Self { features, columns, levels, descent, sampled, .. } = self;
        let weights = [1.0 - method.alpha, method.alpha * mass * self.unit * self.unit];
        let mut objective =
            Objective { rank: first_rank, ..Objective::new(features, *columns, weights)? };
        let (tables, relative) = (
            features.each_ref().map(Features::matrix),
            epsilon.map(|epsilon| epsilon / objective.spread),
        );
        if is_warm {
            let held = found.plan.entries().iter().map(|entry| entry.mass).sum();
            find_moments(
                found.plan.entries(),
                (tables, held),
                &mut descent.step.carried[0],
                &mut descent.moments,
            );
        } else {
            team.enter(Phase::Start);
            descent.search(objective, (levels, relative), call)?;
        }
        team.enter(Phase::Descent);
        team.tell_level(0);
        let entropy = relative
            .map(|epsilon| [epsilon, tolerance.clamp(MARGINAL_ERRORS[0], MARGINAL_ERRORS[1])]);
        let level = Level { tables, weights: problem.marginals(), mass, entropy };
        let (limit, mut before) = (call.options.iteration_limit::<Gromov>(), f64::INFINITY);
        descent.steps = 0;
        let mut last = None;
        let (stop, priced) = loop {
            descent.step.is_warm = false;
            let changes = descent.changes;
            let stop = descent.descend((objective, level), (tolerance, limit), team)?;
            if descent.changes == changes {
                break (stop, last);
            }
            found.plan.clear();
            let priced = team.salvage(found.price(
                (problem, objective, self.unit),
                (descent, sampled, is_exact),
                team,
            ))?;
            let value = priced.map_or(f64::NAN, |priced| priced.value);
            let has_fallen =
                value < (1.0 - RANK_GAIN) * before && value > 1e-12 * mass * objective.spread;
            if stop.is_some() || !has_fallen || objective.rank == columns.rank {
                break (stop, priced);
            } else if let stop @ Some(_) = team.step(descent.steps, limit, f64::NAN) {
                break (stop, priced);
            }
            (objective.rank, before, last) =
                (columns.rank.min(objective.rank + RANK_STEP), value, priced);
        };
        team.enter(Phase::Results);
        let Summary { marginal_error, finished, .. } = descent.step.last;
        let scratch = (&mut *self.lines[0], &mut *self.square);
        let is_whole = priced.is_some()
            && finished == Finished::All
            && team
                .salvage(found.read_step((problem, objective), (descent, level), scratch, team))?
                .is_some();
        let priced = priced.unwrap_or(Summary::unfinished(Finished::Plan));
        Ok(Summary {
            status: stop.unwrap_or(Status::Solved),
            finished: if is_whole { Finished::All } else { Finished::Plan },
            regularized_value: Some(
                priced.value + mass * objective.spread * descent.step.regulariser(mass),
            )
            .filter(|x| !x.is_nan()),
            duality_gap: (epsilon.is_none() && stop.is_none())
                .then_some(mass * objective.spread * descent.gap),
            marginal_error,
            epsilon,
            iterations: descent.steps,
            ..priced
        })
    }
}
