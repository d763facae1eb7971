//! Sums of Sinkhorn's values. Small terms have a workspace each, and are solved side by side. Large
//! ones take turns in one.

use super::{Sinkhorn, SinkhornSpace};
use crate::geometry::{Clouds, Start};
use crate::input::{Inputs, Shape};
use crate::plan::{Engine, Gibbs, Implicit, Stored, Truncated, Truncation};
use crate::runtime::{Allocator, Result, Team};
use crate::solver::{Call, Finished, Linear, Options, Solving, Summary};
use crate::sweeps::may_truncate;
use faer::MatMut;

/// The most points a side of a small term. Threads gain little within one.
const SMALL: usize = 512;
const WORTH_THREADS: usize = 1 << 13;

#[derive(Default)]
pub struct Term {
    pub own: SinkhornSpace,
    /// Of the solve in `own`, if that was the last.
    summary: Option<Summary>,
    /// What the gradients need of a large term, once the next has taken over its kernel.
    clouds: Clouds,
    plan: Gibbs,
    truncation: Truncation,
    is_truncated: bool,
    is_on_device: bool,
}

/// Whether terms of this shape may be kept whole, if they are small.
fn may_keep_whole(shape: Shape, options: &Options) -> bool {
    shape.distributed.is_none()
        && options.place().is_none()
        && options.pair_bytes() >= (8 * SMALL * SMALL) as f64
}

/// For a problem whose largest term has this many points a side.
pub fn worth_threads(most: usize) -> bool {
    most.saturating_mul(most) > WORTH_THREADS
}

/// Solves all terms now, if the problem is small. The first settles an unset epsilon.
pub fn solve_small<'a>(
    method: &Sinkhorn,
    terms: &mut [Term],
    call: &Call<'_>,
    problem_of: impl Fn(usize) -> (Inputs<'a>, Start<'a>) + Sync,
) -> Result<()> {
    terms.iter_mut().for_each(|term| term.summary = None);
    let is_small =
        |k: usize| problem_of(k).0.shape().is_ok_and(|shape| shape.n.max(shape.m) <= SMALL);
    if !(may_keep_whole(call.shape, call.options) && (0..terms.len()).all(is_small)) {
        return Ok(());
    }
    let (mut method, options, mut terms) =
        (method.clone(), call.options, terms.iter_mut().enumerate());
    let solve = |method: &Sinkhorn, team: Team<'_>, (k, term): (usize, &mut Term)| {
        let (inputs, start) = problem_of(k);
        let shape = Shape { grid: None, ..inputs.shape()? };
        term.own.is_term = true;
        method.reserve(&mut term.own, &mut Allocator::allocating(), shape, options, 1)?;
        let found = method.solve(&mut term.own, &Call { inputs, shape, options, start, team })?;
        Ok(term.summary.insert(found).epsilon)
    };
    if method.epsilon.absolute.is_none() {
        method.epsilon.absolute =
            solve(&method, call.team.alone(), terms.next().expect("a first term"))?;
    }
    call.team.try_share(std::iter::repeat(()), terms, |team, (), term| {
        solve(&method, team, term).map(drop)
    })
}

impl Term {
    pub fn reserve(
        &mut self,
        method: &Sinkhorn,
        allocator: &mut Allocator,
        shape: Shape,
        options: &Options,
    ) -> Result<()> {
        if may_keep_whole(shape, options) {
            let small = Shape::of_points(shape.n.min(SMALL), shape.m.min(SMALL), shape.d);
            method.reserve(&mut self.own, allocator, small, options, 1)?;
        }
        let shape = Shape::of_points(shape.n, shape.m, shape.d);
        self.clouds.reserve(allocator, shape, options.ground())?;
        if may_truncate(shape, options.ground()) && options.place().is_none() {
            self.truncation.reserve(allocator, shape, self.clouds.d, 1)?;
        }
        self.plan.reserve(allocator, shape)
    }

    pub fn given_dimension(&self) -> usize {
        self.clouds.given_dimension()
    }

    /// Solves in `shared`, unless `solve_small` has been first. Returns the workspace that has the plan.
    pub fn solve<'s>(
        &'s mut self,
        method: &Sinkhorn,
        (shared, threads): (&'s mut SinkhornSpace, usize),
        call: &Call<'_>,
    ) -> Result<(Summary, &'s SinkhornSpace)> {
        if let Some(summary) = self.summary {
            return Ok((summary, &self.own));
        }
        shared.is_term = true;
        method.reserve(shared, &mut Allocator::allocating(), call.shape, call.options, threads)?;
        let summary = method.solve(shared, call)?;
        if call.shape.distributed.is_none() {
            self.plan.copy_from(&shared.gibbs);
            self.clouds.copy_from(&shared.problem.clouds);
            self.is_truncated = false;
            self.is_on_device = matches!(
                shared.plan(),
                Some(Stored::Implicit(Implicit { engine: Engine::Device(_), .. }))
            );
            if let Some(Stored::Truncated(plan)) = shared.plan() {
                self.truncation.copy_from(plan.truncation);
                self.is_truncated = true;
            }
        }
        Ok((summary, shared))
    }

    /// Adds the derivative by the points of one end, times `factor`, which is a power of 2 or its negative.
    pub fn add_gradient(
        &self,
        shared: &SinkhornSpace,
        (end, factor): (usize, f64),
        team: Team<'_>,
        mut out: MatMut<'_, f64>,
    ) -> Result<()> {
        let engine =
            if self.is_on_device { Engine::Device(shared.device()) } else { Engine::Tiles };
        let (plan, clouds) = match self.summary.and(self.own.plan()) {
            Some(plan) => (plan, &self.own.problem.clouds),
            None if self.is_truncated => (
                Stored::Truncated(Truncated {
                    plan: &self.plan,
                    clouds: &self.clouds,
                    truncation: &self.truncation,
                }),
                &self.clouds,
            ),
            None => (
                Stored::Implicit(Implicit { plan: &self.plan, clouds: &self.clouds, engine }),
                &self.clouds,
            ),
        };
        out *= faer::Scale(1.0 / factor);
        plan.add_gradient(clouds, end, team, out.as_mut())?;
        out *= faer::Scale(factor);
        Ok(())
    }
}

/// The summary of a sum: its first status other than `Solved`, and its worst error.
pub fn add_term(all: &mut Summary, factor: f64, own: &Summary) {
    all.value += factor * own.value;
    all.status = all.status.or(own.status);
    // Terms that were stopped at different stages have no sum.
    if own.finished != Finished::All || all.epsilon.is_some_and(|first| Some(first) != own.epsilon)
    {
        (all.finished, all.value) = (Finished::Nothing, f64::NAN);
    }
    all.marginal_error =
        own.marginal_error.map(|error| error.max(all.marginal_error.unwrap_or(0.0)));
    all.iterations += own.iterations;
    all.warm_started &= own.warm_started;
    all.epsilon = own.epsilon;
}
