//! One entropic solve: annealing, and a final kernel on which the tolerance is checked.

use super::admm::soften;
use super::anneal::{begin_stage, cool, start_cold, try_start};
use super::backup::Backup;
use super::conclusion::conclude;
use super::iteration::{Goal, Iteration};
use super::kernel::{Accuracy, Kernels};
use super::options::{Precision, Sinkhorn};
use super::preconditioner::Preconditioner;
use super::sampler::Sampler;
use super::scaling::{Scaling, ScalingSpace};
use super::tuning::{MAX_KEPT, WORTH_KEEPING, WORTH_SINGLE};
use crate::geometry::{CostScale, Potentials, ProblemSpace, Start};
use crate::input::Shape;
use crate::numeric::view_mut;
use crate::plan::{Gibbs, ScaledKernel, Stored};
use crate::runtime::{Allocator, Buffer, Error, Phase, Result, Status, Team};
use crate::solver::{Call, Linear, LinearProblem, Options, Summary};
use faer::MatMut;

/// The Hessian's factor takes twice the memory of all else in O(n + m). Routes that are there to
/// save memory keep one only up to this many points a side.
const MAX_LEAN_FACTOR: usize = 20_000;

#[derive(Default)]
pub struct Workspace {
    pub(crate) problem: ProblemSpace,
    potentials: Potentials,
    scaling: ScalingSpace,
    scale: CostScale,
    backup: Backup,
    kernels: Kernels,
    /// Whether the problem is a measure against itself.
    pub(super) is_symmetric: bool,
    /// Whether it is a term of a sum.
    pub(super) is_term: bool,
    /// Those of a small problem on wide points.
    costs: Buffer<f64>,
    pub(super) gibbs: Gibbs,
    preconditioner: Preconditioner,
    has_preconditioner: bool,
    is_ring: bool,
    /// The derivatives by the weights.
    derivatives: [Buffer<f64>; 2],
}

/// The way down to the final epsilon.
#[derive(Clone, Copy)]
struct Schedule {
    epsilon: f64,
    is_term: bool,
    /// The cost's typical excess, where the own rows would not tell it.
    excess: Option<f64>,
    /// The error at which the final kernel is built.
    rough: f64,
    ends_in_single: bool,
    goal: Goal,
}

impl Workspace {
    /// It is the plan, unless a pass of the last solve was abandoned.
    pub fn kernel(&self) -> &ScaledKernel {
        &self.kernels.matrix
    }

    pub fn potentials(&self) -> [&[f64]; 2] {
        [&self.potentials.f, &self.potentials.g]
    }

    /// A kernel that cannot be had, or that leaves no room for the rest, means matrix-free.
    pub(super) fn reserve(
        &mut self,
        method: &Sinkhorn,
        allocator: &mut Allocator,
        shape: Shape,
        options: &Options,
        threads: usize,
    ) -> Result<()> {
        let (limit, before) = (options.pair_bytes(), allocator.clone());
        // Ranks must all take one route, and a caller that sets no limit at all reads the kernel.
        // Where a small one cannot be had, little else can, and a given cost would lose its plan.
        let has_choice = shape.distributed.is_none()
            && shape.nonzeros.is_none()
            && limit.is_finite()
            && shape.entries() > WORTH_SINGLE;
        match self.reserve_within(method, allocator, (shape, limit), options, threads) {
            Err(Error::OutOfMemory { .. }) if has_choice && self.kernels.is_stored() => {
                (self.kernels.matrix, *allocator) = (ScaledKernel::default(), before);
                self.reserve_within(method, allocator, (shape, 0.0), options, threads)
            }
            reserved => reserved,
        }
    }

    fn reserve_within(
        &mut self,
        method: &Sinkhorn,
        allocator: &mut Allocator,
        (shape, limit): (Shape, f64),
        options: &Options,
        threads: usize,
    ) -> Result<()> {
        // The largest array first, so that a refusal is quick and leaves nothing behind.
        self.kernels.choose(
            allocator,
            (shape, method.precision == Precision::Single, limit),
            options,
            threads,
        )?;
        let (is_alone, is_lean) =
            (shape.distributed.is_none(), !self.kernels.is_stored() || shape.is_packed);
        let most = if is_lean { MAX_LEAN_FACTOR } else { usize::MAX };
        (self.has_preconditioner, self.is_ring) =
            (shape.n.max(shape.m) <= most && is_alone, shape.is_ring());
        if is_alone {
            self.preconditioner.reserve(
                allocator,
                Shape { n: shape.n.min(most), m: shape.m.min(most), ..shape },
            )?;
        }
        self.problem.reserve(allocator, shape, options.ground(), threads)?;
        let is_kept = shape.d >= WORTH_KEEPING && is_alone && limit >= (8 * MAX_KEPT) as f64;
        allocator
            .reserve(&mut self.costs, if is_kept { shape.entries().min(MAX_KEPT) } else { 0 })?;
        self.potentials.reserve(allocator, shape)?;
        self.scaling.reserve(allocator, shape)?;
        self.scaling
            .relaxation
            .reserve(allocator, (!method.marginals.are_fixed()).then_some(shape))?;
        self.scale.reserve(allocator, shape)?;
        self.backup.reserve(allocator, shape)?;
        self.gibbs.reserve(allocator, shape)?;
        allocator.reserve(&mut self.derivatives[0], shape.n)?;
        allocator.reserve(&mut self.derivatives[1], shape.m)
    }

    pub(super) fn cost_scale(&mut self, method: &Sinkhorn, call: &Call<'_>) -> Result<f64> {
        let problem = &mut self.problem.load_with(
            &call.inputs,
            call.shape,
            call.options.normalize,
            method.marginals,
        )?;
        Ok(method.limit_scale(self.scale.of(problem, call.team)?))
    }

    pub(super) fn solve(
        &mut self,
        method: &Sinkhorn,
        call: &Call<'_>,
        sampler: Option<&mut Sampler>,
    ) -> Result<Summary> {
        let Self { potentials, scale, kernels, costs, .. } = self;
        let (team, tolerance, shape) = (call.team, call.options.tolerance, call.shape);
        team.enter(Phase::Setup);
        let problem = &mut self.problem.load_with(
            &call.inputs,
            shape,
            call.options.normalize,
            method.marginals,
        )?;
        if kernels.is_stored() && costs.len() == shape.entries() {
            problem.keep_cost(team, costs)?;
        }
        let ends_in_single = method.precision == Precision::Single && kernels.is_stored();
        let kernel = kernels.chosen_mut();
        kernel.load(problem, &call.inputs)?;
        let marginals = method.marginals.at_unit_mass(problem.totals)?;
        let mut find_scale = || scale.of_all((problem, kernel), team);
        let epsilon = method.epsilon.resolve(|| Ok(method.limit_scale(find_scale()?)))?;
        // A rank's own pairs say little about those of a ring.
        let excess = shape.is_ring().then(find_scale).transpose()?;
        let (kernel, floor) = kernels
            .prepare(problem, Accuracy { epsilon, tolerance, is_balanced: marginals.is_none() });
        team.tell_route(kernel.name());
        let is_single = problem.ranks()[0].any(shape.entries() > WORTH_SINGLE) || ends_in_single;
        potentials.start((problem, kernel), team, call.start, epsilon)?;

        let scaling = Scaling {
            is_single,
            ..Scaling::new(problem, potentials, (kernel, &mut self.scaling), team)
        };
        let iteration =
            &mut Iteration { backup: self.backup.begin(shape, team), ..Iteration::new(scaling) };
        iteration.scaling.space.relaxation.begin(marginals);
        iteration.stepper.is_symmetric = self.is_symmetric && marginals.is_none();
        iteration.stepper.preconditioner =
            self.has_preconditioner.then_some(&mut self.preconditioner);
        iteration.stepper.sampler = sampler;
        let schedule = Schedule {
            epsilon,
            is_term: self.is_term,
            excess,
            rough: if is_single { (tolerance - floor).max(floor) } else { tolerance },
            ends_in_single,
            goal: Goal {
                error: tolerance,
                iteration_limit: call.options.iteration_limit::<Sinkhorn>(),
                feasibility: tolerance,
            },
        };
        let mut warm_started = !matches!(call.start, Start::Cold);
        let stop = match team.salvage(schedule.run(iteration, &mut warm_started))? {
            Some(stop) => stop,
            None => {
                let backup = iteration.backup.as_ref().ok_or(Error::ABANDONED)?;
                backup.restore(&mut iteration.scaling).map(|()| team.poll())?
            }
        };
        team.enter(Phase::Results);
        let summary = conclude(&mut iteration.scaling, &mut self.gibbs, &mut self.derivatives)?;
        Ok(Summary { status: stop.unwrap_or_default(), warm_started, ..summary })
    }

    /// Writes the entropic plan of a linearised problem, to this marginal error.
    pub fn solve_linearised(
        &mut self,
        problem: LinearProblem<'_>,
        [epsilon, error]: [f64; 2],
        is_warm: bool,
        team: Team<'_>,
        out: &mut [f64],
    ) -> Result<()> {
        let [n, m] = problem.weights.map(<[f64]>::len);
        if problem.marginals.has_free_target() {
            let rows = problem.cost.chunks(m).zip(out.chunks_mut(m)).zip(problem.weights[0]);
            rows.for_each(|((cost, out), &weight)| {
                soften(cost, 1.0 / epsilon, weight, out);
            });
            return Ok(());
        }
        let method = Sinkhorn { marginals: problem.marginals, ..Sinkhorn::new().epsilon(epsilon) };
        problem.solve((&method, self), &Options::new().tolerance(error), is_warm, team)?;
        self.kernel().write_dense(team, view_mut(out, n, m))
    }
}

impl Schedule {
    /// Cools to a rough error, and meets the goal on a final kernel. `is_warm` tells whether the
    /// potential at hand is to be tried, and then whether it was kept.
    fn run(self, iteration: &mut Iteration<'_, '_>, is_warm: &mut bool) -> Result<Option<Status>> {
        let (Self { epsilon, goal, .. }, end) = (self, (self.epsilon, self.is_term));
        *is_warm = std::mem::take(is_warm) && try_start(&mut iteration.scaling, epsilon)?;
        let stage =
            if *is_warm { 0 } else { start_cold(&mut iteration.scaling, epsilon, self.excess)? };
        let stop = cool(iteration, end, stage, Goal { error: self.rough, ..goal })?;
        if stop.is_some_and(Status::is_interruption) {
            return Ok(stop);
        }
        let scaling = &mut iteration.scaling;
        scaling.leave();
        scaling.wake_dormant()?;
        (scaling.is_final, scaling.is_single) = (true, self.ends_in_single);
        if scaling.epsilon == epsilon {
            scaling.rebuild()
        } else {
            begin_stage(scaling, 0, epsilon)
        }?;
        cool(iteration, end, 0, goal)
    }
}

impl Linear for Workspace {
    fn problem(&self) -> &ProblemSpace {
        &self.problem
    }

    fn plan(&self) -> Option<Stored<'_>> {
        self.kernels.chosen().plan(&self.gibbs, self.problem.clouds())
    }

    fn add_gradient(&self, side: usize, team: Team<'_>, out: MatMut<'_, f64>) -> Result<()> {
        if self.is_ring {
            self.kernels.ring.add_gradient(&self.gibbs, side, team, out)
        } else {
            self.add_own_gradient(side, team, out)
        }
    }

    fn derivatives(&self, side: usize) -> (&[f64], f64) {
        (&self.derivatives[side], 0.0)
    }
}
