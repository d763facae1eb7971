//! The Sinkhorn iteration at one epsilon. The mass is 1 throughout.

use super::iterate::Iterate;
use super::preconditioner::Preconditioner;
use super::prox::MarginalProx;
use super::relaxed::RelaxedSpace;
use super::single_points::SinglePoints;
use super::spread::Wide;
use super::stochastic::Sampler;
use crate::geometry::{HallCertificate, Potentials, Problem};
use crate::input::Shape;
use crate::numeric::{DualPoint, Lbfgs, Verdict};
use crate::plan::ScaledKernel;
use crate::runtime::{Allocator, Buffer, Ranks, Result, Status, Team};

/// Columns lighter than this cannot move the marginal error, and could underflow in f32. They are
/// only kept from drawing more than this, and get their potentials by c-transform at the end.
pub(super) const DORMANT: f64 = 1e-20;
/// A column that gets less than this share of its weight is reset in the log domain.
const STARVED: f64 = 1e-10;
/// Scalings past exp(±this) are absorbed into the potential, and the kernel is rebuilt.
pub(super) const ABSORB: f64 = 20.0;
/// If this many steps cut the error by less than `GOOD_PROGRESS`, the Hessian is factored.
const WINDOW: u64 = 8;
const GOOD_PROGRESS: f64 = 0.2;
/// If they cut it by less than this, stochastic steps give way to those of the whole cost.
const SAMPLED_PROGRESS: f64 = 0.5;
/// On a grid, a factor costs a step for each so many points.
const GRID_POINTS: u64 = 64;
/// A prior is moved each time the error has fallen by this factor.
const PRIOR_PROGRESS: f64 = 0.1;
/// Past this many steps, a new factor is worth less than the history that it discards, and a first
/// one is tried however wide the rows.
const LONG_RUN: u64 = 64;
/// Steps without a better error that count as a stall, far from and near to rounding error.
const PATIENCE: u64 = 1000;
const PATIENCE_AT_ROUNDING: u64 = 20;
/// The dual's gain over the error is how far, in epsilons, the misplaced mass has been pulled.
/// If it goes this far and the error has not halved, it has a long way to go: cooling by one stage
/// alone can pull a light group half as far.
const DRIFT: f64 = 150.0;
/// So has a prior that moves this often without cutting the error by a tenth.
const IDLE_MOVES: u32 = 32;
/// In one process, a measure against itself takes this many symmetric steps at each epsilon. They
/// settle the points that are tied to no others, which later steps could not tell from settled.
const MIRRORED: u64 = 2;

#[derive(Default)]
pub struct ScalingSpace {
    pub(super) a: Buffer<f64>,
    /// Zero for dormant columns that draw next to nothing.
    pub(super) b: Buffer<f64>,
    /// ln v: the part of g / epsilon that is not in the kernel.
    pub(super) x: Buffer<f64>,
    pub(super) offsets: Buffer<f64>,
    pub(super) columns: Buffer<f64>,
    /// The minimum that was taken out of each row of the kernel.
    pub(super) least: Buffer<f64>,
    /// K v.
    pub(super) sums: Buffer<f64>,
    pub(super) row_work: Buffer<f64>,
    pub(super) relaxed: RelaxedSpace,
    pub(super) wide: Wide,
    lbfgs: Lbfgs,
    pub hall: HallCertificate,
}

impl ScalingSpace {
    pub fn reserve(&mut self, allocator: &mut Allocator, shape: Shape) -> Result<()> {
        allocator.reserve_each(
            [&mut self.a, &mut self.least, &mut self.sums, &mut self.row_work],
            shape.n,
        )?;
        allocator.reserve_each(
            [&mut self.b, &mut self.x, &mut self.offsets, &mut self.columns],
            shape.m,
        )?;
        self.lbfgs.reserve(allocator, shape.m)?;
        self.hall.reserve(allocator, shape)
    }

    fn point<'s>(
        &'s mut self,
        dual: f64,
        [_, ranks]: [Ranks<'s>; 2],
    ) -> (&'s mut Lbfgs, &'s mut [f64], DualPoint<'s>) {
        let at = DualPoint {
            dual,
            columns: &self.columns,
            wanted: &self.b,
            curvature: &self.relaxed.curvature,
            ranks,
        };
        (&mut self.lbfgs, &mut self.x, at)
    }
}

/// When `converge` returns.
#[derive(Clone, Copy)]
pub struct Goal {
    pub error: f64,
    /// The count of all steps so far at which to give up.
    pub iteration_limit: u64,
    /// The marginal error past which forbidden pairs make the problem infeasible.
    pub feasibility: f64,
}

/// Sinkhorn on the target potential g + epsilon x. The rows are always scaled exactly.
pub struct Scaling<'a, 'p> {
    pub problem: &'a mut Problem<'p>,
    pub potentials: &'a mut Potentials,
    pub(super) team: Team<'a>,
    pub(super) space: &'a mut ScalingSpace,
    /// Without a stored kernel every sweep reads the cost, in O(n + m) memory.
    pub(super) stored: Option<&'a mut ScaledKernel>,
    /// Whether the kernel's entries are taken in f32.
    pub(super) is_single: bool,
    /// Whether squared distances may be computed inside the pass.
    pub(super) is_fused: bool,
    /// Without these, that pass is always in f64.
    pub(super) single_points: Option<&'a mut SinglePoints>,
    pub(super) preconditioner: Option<&'a mut Preconditioner>,
    /// Present if a pass may be abandoned.
    pub(super) last_whole: Option<&'a mut Iterate>,
    /// If there is one, it takes the steps.
    pub(super) sampler: Option<&'a mut Sampler>,
    /// Of the rows and the columns, unless both have fixed sums.
    pub(super) proxes: Option<[MarginalProx; 2]>,
    pub(super) has_prior: bool,
    /// Whether it takes symmetric steps, which only suit a measure against itself.
    pub(super) is_symmetric: bool,
    /// Whether it is a term of a sum, which is of no use at another epsilon.
    pub(super) is_term: bool,
    pub(super) row_dual: f64,
    pub(super) epsilon: f64,
    /// Set once the kernel is the plan to be returned.
    pub(super) is_final: bool,
    /// Known while x is zero in a final kernel.
    pub(super) transport_cost: Option<f64>,
    pub(super) dual: f64,
    pub error: f64,
    pub iterations: u64,
    /// Whether the last stall was for a way too long to cover at this epsilon.
    pub(super) is_drifting: bool,
    needs_newton: bool,
}

impl<'a, 'p> Scaling<'a, 'p> {
    pub fn new(
        problem: &'a mut Problem<'p>,
        potentials: &'a mut Potentials,
        space: &'a mut ScalingSpace,
        team: Team<'a>,
    ) -> Self {
        space.a.iter_mut().zip(problem.a).for_each(|(out, a)| *out = a / problem.mass);
        space.b.iter_mut().zip(problem.b).for_each(|(out, b)| *out = b / problem.mass);
        space.x.fill(0.0);
        space.least.fill(0.0);
        space.lbfgs.forget();
        Self {
            problem,
            potentials,
            team,
            space,
            stored: None,
            is_single: true,
            is_fused: false,
            single_points: None,
            preconditioner: None,
            last_whole: None,
            sampler: None,
            proxes: None,
            has_prior: false,
            is_symmetric: false,
            is_term: false,
            row_dual: 0.0,
            epsilon: 0.0,
            is_final: false,
            transport_cost: None,
            dual: 0.0,
            error: f64::INFINITY,
            iterations: 0,
            is_drifting: false,
            needs_newton: false,
        }
    }

    /// Goes on from the present potential at `epsilon`.
    pub fn begin(&mut self, epsilon: f64) -> Result<()> {
        self.absorb();
        if epsilon != self.epsilon {
            self.space.lbfgs.forget();
        }
        self.epsilon = epsilon;
        self.smooth_proxes();
        self.rebuild()?;
        let (b, columns) = (&self.space.b, &self.space.columns);
        if self.problem.ranks()[1].any(b.iter().zip(&**columns).any(|(b, c)| *c < STARVED * b)) {
            self.update_source();
            let (g, space) = (&mut self.potentials.g, &mut *self.space);
            for ((g, b), c) in g.iter_mut().zip(&*space.b).zip(&*space.columns) {
                *g = if *c < STARVED * b { f64::NAN } else { *g };
            }
            self.potentials.fill_target(self.problem, self.team, epsilon)?;
            space.lbfgs.forget();
            for j in 0..self.space.b.len() {
                if self.space.columns[j] < STARVED * self.space.b[j] {
                    self.settle_column(j);
                }
            }
            self.rebuild()?;
        }
        Ok(())
    }

    /// Steps until the error meets the goal, or returns why it stopped before that.
    pub fn converge(&mut self, goal: Goal) -> Result<Option<Status>> {
        let first = self.iterations;
        let (mut best, mut best_at) = (self.error, first);
        let mut window_error = if self.needs_newton { 0.0 } else { f64::INFINITY };
        let (mut factored, mut is_wide) = (false, false);
        let (mut plateau, mut gain) = (self.error, 0.0);
        let (mut prior_error, mut idle_moves) = (f64::INFINITY, (f64::INFINITY, 0));
        loop {
            self.remember();
            if self.has_prior && self.error <= goal.error.max(PRIOR_PROGRESS * prior_error) {
                self.move_prior()?;
                (prior_error, plateau, gain) = (self.error, self.error, 0.0);
                let has_fallen = self.error < 0.9 * idle_moves.0;
                idle_moves =
                    if has_fallen { (self.error, 0) } else { (idle_moves.0, idle_moves.1 + 1) };
            }
            if self.error <= goal.error {
                return self.check_empty(goal.feasibility).map(|()| None);
            }
            let steps = self.iterations - first;
            let patience = if best < 1e-14 { PATIENCE_AT_ROUNDING } else { PATIENCE };
            let stop = self.team.step(self.iterations, goal.iteration_limit, self.error);
            self.is_drifting = gain > DRIFT * plateau.max(1e-12)
                || (idle_moves.1 > IDLE_MOVES && self.error > 1e-12);
            let stalled = self.is_drifting || self.iterations - best_at > patience;
            let stop = stop.or(stalled.then_some(Status::Stalled));
            let is_due = steps >= WINDOW && steps.is_power_of_two();
            if stop.map_or(is_due, |status| !status.is_interruption()) {
                self.check_feasibility(goal.feasibility)?;
            }
            if stop.is_some() {
                return Ok(stop);
            }
            if (self.stored.is_some() || self.proxes.is_some())
                && self.problem.ranks()[1].any(self.space.x.iter().any(|x| x.abs() > ABSORB))
            {
                self.begin(self.epsilon)?;
            }
            let window = match steps {
                _ if self.problem.grid.is_some() => {
                    WINDOW.max(self.space.a.len() as u64 / GRID_POINTS)
                }
                0..=LONG_RUN => WINDOW,
                _ => 4 * WINDOW,
            };
            if steps.is_multiple_of(window) && self.sampler.is_some() {
                // Small batches cannot move groups of points that are far apart.
                self.sampler.take_if(|_| self.error > SAMPLED_PROGRESS * window_error);
                window_error = self.error;
            } else if steps.is_multiple_of(window) && self.preconditioner.is_some() {
                let is_slow = self.error > GOOD_PROGRESS * window_error;
                is_wide =
                    steps < LONG_RUN && (is_wide || (is_slow && !factored && self.is_wide()?));
                if is_slow && !is_wide {
                    self.factor_hessian()?;
                    self.space.lbfgs.forget();
                    (self.needs_newton, factored) = (true, true);
                }
                window_error = self.error;
            }
            let before = self.dual;
            let is_symmetric =
                self.is_symmetric && (steps < MIRRORED || self.problem.ranks()[0].exist());
            self.step(factored, is_symmetric)?;
            gain += self.dual - before;
            if self.error < 0.5 * plateau {
                (plateau, gain) = (self.error, 0.0);
            }
            if self.error < 0.99 * best {
                (best, best_at) = (self.error, self.iterations);
            }
        }
    }

    /// Sums that give way can be met by no plan at all, which the error does not show.
    fn check_empty(&mut self, tolerance: f64) -> Result<()> {
        let is_short = self.proxes.is_some()
            && self.problem.ranks()[1].total(crate::simd::active().total(&self.space.columns))
                < 0.5;
        if is_short { self.check_feasibility(tolerance) } else { Ok(()) }
    }

    fn step(&mut self, factored: bool, is_symmetric: bool) -> Result<()> {
        self.iterations += 1;
        if self.sampler.is_some() {
            return self.sample_steps();
        } else if is_symmetric {
            return self.mirror_step();
        }
        let (lbfgs, x, at) = self.space.point(self.dual, self.problem.ranks());
        lbfgs.propose(
            x,
            at,
            self.preconditioner.as_deref_mut().filter(|_| factored).map(|own| &mut own.inverse),
        );
        loop {
            self.sweep()?;
            let (lbfgs, x, at) = self.space.point(self.dual, self.problem.ranks());
            match lbfgs.judge(x, at) {
                Verdict::Accepted => return Ok(()),
                Verdict::Retry => {}
                Verdict::Abandoned => return self.sweep(),
            }
        }
    }

    fn check_feasibility(&mut self, tolerance: f64) -> Result<()> {
        let ScalingSpace { hall, offsets: g, x, .. } = &mut *self.space;
        for ((out, g), x) in g.iter_mut().zip(&*self.potentials.g).zip(&**x) {
            *out = g + self.epsilon * x;
        }
        let caps = self.proxes.map_or([1.0; 2], |proxes| proxes.map(|prox| prox.marginal.cap()));
        hall.check(self.problem, self.team, g, (tolerance, caps))
    }

    /// Leaves whole potentials for the next epsilon, or for the final kernel. The last column
    /// sums buy one more step for nothing.
    pub fn leave(&mut self) {
        self.update_source();
        let (lbfgs, x, at) = self.space.point(self.dual, self.problem.ranks());
        lbfgs.plain_step(x, at);
        self.absorb();
    }

    /// Gives potentials to the dormant columns that have any weight.
    pub fn wake_dormant(&mut self) -> Result<()> {
        if self.proxes.is_some() {
            return Ok(());
        }
        for ((g, &live), &b) in self.potentials.g.iter_mut().zip(&*self.space.b).zip(self.problem.b)
        {
            if live <= DORMANT && b > 0.0 {
                *g = f64::NAN;
            }
        }
        self.potentials.fill_target(self.problem, self.team, self.epsilon)
    }

    pub(super) fn absorb(&mut self) {
        for (g, x) in self.potentials.g.iter_mut().zip(&mut *self.space.x) {
            *g += self.epsilon * std::mem::take(x);
        }
    }

    /// Sets f from the last sweep; +inf in rows that carry nothing.
    pub(super) fn update_source(&mut self) {
        let f = &mut self.potentials.f;
        f.copy_from_slice(&self.space.sums);
        crate::simd::active().log(f);
        f.iter_mut().zip(&*self.space.least).for_each(|(f, least)| *f = least - self.epsilon * *f);
        if let Some([prox, _]) = self.proxes {
            let prox = prox.cold();
            f.iter_mut().for_each(|f| *f = prox.settle(*f, 0.0, self.epsilon));
        }
    }

    /// The mean over rows of the plan's row sum over its largest entry, divided by `slots(i)`:
    /// how far the rows are from fitting in that many entries.
    pub fn spread(&self, slots: impl Fn(usize) -> usize) -> f64 {
        let rows = self.space.a.iter().zip(&*self.space.sums).enumerate();
        rows.map(|(i, (a, sum))| a * sum / slots(i).max(1) as f64).sum()
    }
}
