//! A plan on its way down, with its gradient and objective: what every algorithm shares.

use super::active_set::ActiveSet;
use super::device::resident_options;
use super::gradient::{Iterate, Scratch};
use super::oracle::Oracle;
use super::problem::QuadraticProblem;
use super::{Gromov, GromovAlgorithm};
use crate::device::Place;
use crate::entropic::{Admm, Sinkhorn, SinkhornSpace};
use crate::exact::Emd;
use crate::geometry::ProblemSpace;
use crate::input::Shape;
use crate::plan::{Entry, dense_sums, round_to};
use crate::runtime::{Allocator, Buffer, Result, Status, Team};
use crate::simd;
use crate::solver::{Options, Solving};

#[derive(Default)]
pub struct Descent {
    /// These and the next three are n x m.
    pub plan: Buffer<f64>,
    /// Of the objective without its regulariser, at `plan`.
    pub gradient: Buffer<f64>,
    /// The plan that a step heads for, where that is dense, and the gradient there.
    pub next: Buffer<f64>,
    pub next_gradient: Buffer<f64>,
    /// The multipliers of ADMM.
    pub duals: Buffer<f64>,
    pub admm: Admm,
    pub admm_problem: ProblemSpace,
    /// The objective without its regulariser, and the linear term's part in it.
    pub objective: f64,
    pub linear: f64,
    /// Whether those are of `plan`, which an abandoned pass may leave otherwise.
    pub is_measured: bool,
    /// Whether the plan is that of the last solve, which has felt any penalty already.
    pub is_resumed: bool,
    /// The plan's row and column sums, when they were last asked for.
    pub sums: [Buffer<f64>; 2],
    /// The sparsity penalty in force, and its slope at each column.
    pub sparsity: f64,
    pub penalties: Buffer<f64>,
    /// Whether an unbalanced plan has no optimum but to be empty.
    pub is_vanishing: bool,
    pub steps: u64,
    pub oracle: Oracle,
    /// Its dense corner is in `next`.
    pub active_set: ActiveSet,
    /// Whether the oracle's last problem was on `gradient`.
    pub is_priced: bool,
    pub sinkhorn: SinkhornSpace,
    pub scratch: Scratch,
}

/// One descent's problem and limits.
#[derive(Clone, Copy)]
pub struct Task<'a> {
    pub problem: &'a QuadraticProblem,
    pub team: Team<'a>,
    pub tolerance: f64,
    pub steps: u64,
    pub epsilon: f64,
    /// The size of the gradient's variations, for algorithms that take an epsilon.
    pub scale: f64,
    /// Whether it is a few steps of conditional gradient, which judge a start.
    pub is_trial: bool,
}

impl Descent {
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        method: &Gromov,
        shape: Shape,
        (threads, place): (usize, Option<Place>),
    ) -> Result<()> {
        use GromovAlgorithm::Badmm;
        let ([n, m], entries) = (QuadraticProblem::size(method, shape), shape.entries());
        match place {
            Some(place) => self.scratch.device.get_or_insert_default().reserve(
                allocator,
                (place, [n, m]),
                method.has_device_steps(),
            )?,
            None => self.scratch.device = None,
        }
        allocator.reserve_each([&mut self.plan, &mut self.next], entries)?;
        allocator.reserve_each([&mut self.gradient, &mut self.next_gradient], entries)?;
        self.active_set.reserve(allocator, if method.is_semi_relaxed() { 0 } else { n + m })?;
        if method.algorithm == Badmm {
            allocator.reserve(&mut self.duals, entries)?;
            self.admm.reserve(allocator, Shape::of_points(n, m, 0))?;
            self.admm_problem.reserve(
                allocator,
                Shape::of_points(n, m, 0),
                Default::default(),
                threads,
            )?;
        }
        self.reserve_steps(allocator, method, shape, (threads, place))?;
        allocator.reserve(&mut self.sums[0], n)?;
        allocator.reserve_each([&mut self.sums[1], &mut self.penalties], m)?;
        self.scratch.reserve(allocator, shape)?;
        self.oracle.reserve(allocator, [n, m], threads)
    }

    /// The linear solvers that conditional gradient on a balanced problem does not need.
    pub fn reserve_steps(
        &mut self,
        allocator: &mut Allocator,
        method: &Gromov,
        shape: Shape,
        (threads, place): (usize, Option<Place>),
    ) -> Result<()> {
        let ([n, m], marginals) = (QuadraticProblem::size(method, shape), method.marginals);
        let (shape, host) = (Shape::of_points(n, m, 0), Options::new().memory_limit(f64::INFINITY));
        match method.algorithm {
            GromovAlgorithm::Entropic | GromovAlgorithm::Proximal => {
                let options =
                    &place.filter(|_| method.has_device_steps()).map_or(host, resident_options);
                Sinkhorn { marginals, ..Sinkhorn::new() }.reserve(
                    &mut self.sinkhorn,
                    allocator,
                    shape,
                    options,
                    threads,
                )
            }
            _ if method.is_partial() => Emd::with_marginals(marginals).reserve(
                &mut self.oracle.partial,
                allocator,
                shape,
                &Options::new(),
                threads,
            ),
            _ => Ok(()),
        }
    }

    /// Begins from `plan`, once it is rounded to the weights.
    pub fn place_dense(&mut self, task: Task<'_>) -> Result<()> {
        self.round(task.problem);
        self.refresh(task)
    }

    pub fn round(&mut self, problem: &QuadraticProblem) {
        if problem.method.is_partial() {
            return self.round_to_caps(problem);
        } else if problem.method.is_unbalanced() {
            return self.round_to_fixed(problem);
        }
        let sums = self.sums.each_mut().map(|sums| &mut **sums);
        round_to(&mut self.plan, problem.marginals(), problem.method.is_semi_relaxed(), sums);
    }

    /// Finds the gradient and the objective of `plan` anew.
    pub fn refresh(&mut self, task: Task<'_>) -> Result<()> {
        self.is_measured = false;
        task.problem.gradient(
            Iterate::Dense(&self.plan),
            &mut self.scratch,
            task.team,
            &mut self.gradient,
        )?;
        self.measure(task.problem);
        Ok(())
    }

    pub fn measure(&mut self, problem: &QuadraticProblem) {
        let (simd, share) = (simd::active(), 1.0 - problem.method.alpha);
        self.linear = if share > 0.0 { share * simd.dot(&problem.cost, &self.plan) } else { 0.0 };
        self.objective = 0.5 * (simd.dot(&self.gradient, &self.plan) + self.linear);
        (self.is_priced, self.is_measured) = (false, true);
    }

    pub fn find_sums(&mut self) {
        dense_sums(&self.plan, self.sums.each_mut().map(|sums| &mut **sums));
    }

    /// Linearises the penalty, which is concave, so that a step that lowers the sum lowers it too.
    pub fn update_penalties(&mut self) {
        if self.sparsity == 0.0 {
            return self.penalties.fill(0.0);
        }
        self.find_sums();
        for (slope, weight) in self.penalties.iter_mut().zip(&*self.sums[1]) {
            *slope = 0.5 * self.sparsity / weight.max(1e-200).sqrt();
        }
    }

    /// A change of the objective that may be rounding alone.
    pub fn noise(&self, problem: &QuadraticProblem) -> f64 {
        1e-15 * (problem.magnitude + self.objective.abs() + self.linear.abs())
    }

    /// The objective of a feasible plan bounds the least from above.
    pub fn tell_bound(&self, task: Task<'_>) {
        if !task.problem.method.is_unbalanced() {
            task.team.tell_bounds(|| [f64::NAN, self.objective]);
        }
    }

    /// Counts a step, unless it returns why there must be no more.
    pub fn begin_step(&mut self, task: Task<'_>, first: u64, error: f64) -> Option<Status> {
        let stop = task.team.checkpoint(self.steps, error);
        let stop = stop.or((self.steps - first >= task.steps).then_some(Status::IterationLimit));
        self.steps += u64::from(stop.is_none());
        stop
    }

    /// Finds the gradient at `next`. Returns the objective's slope and curvature on the way there.
    pub fn look_ahead(&mut self, task: Task<'_>) -> Result<(f64, f64)> {
        task.problem.gradient(
            Iterate::Dense(&self.next),
            &mut self.scratch,
            task.team,
            &mut self.next_gradient,
        )?;
        Ok(simd::active().chord([&self.plan, &self.next], [&self.gradient, &self.next_gradient]))
    }

    /// Goes `share` of the way to `next`.
    pub fn move_ahead(&mut self, problem: &QuadraticProblem, share: f64) {
        blend(&mut self.plan, &mut self.next, share);
        blend(&mut self.gradient, &mut self.next_gradient, share);
        self.measure(problem);
    }
}

/// Moves `from` a share of the way to `to`, which it may spoil.
pub fn blend(from: &mut Buffer<f64>, to: &mut Buffer<f64>, share: f64) {
    if share == 1.0 { std::mem::swap(from, to) } else { simd::active().blend(from, to, share) }
}

/// Moves a dense plan a share of the way to a sparse one.
pub fn blend_sparse(plan: &mut [f64], m: usize, entries: &[Entry], share: f64) {
    plan.iter_mut().for_each(|mass| *mass *= 1.0 - share);
    entries.iter().for_each(|entry| {
        plan[entry.source as usize * m + entry.target as usize] += share * entry.mass
    });
}

/// The sum of a sparse plan times a dense array.
pub fn price(entries: &[Entry], values: &[f64], m: usize) -> f64 {
    entries
        .iter()
        .map(|entry| entry.mass * values[entry.source as usize * m + entry.target as usize])
        .sum()
}
