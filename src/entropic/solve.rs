//! One entropic solve: annealing, and a final kernel on which the tolerance is checked.

use super::admm::soften;
use super::begin::{Begin, Found, Nested};
use super::coarse::Coarse;
use super::exact_start::ExactStart;
use super::interior::Interior;
use super::options::{Precision, Sinkhorn};
use super::transposed::Transposed;
use super::tuning::{CACHED_BYTES, STEPS_BEFORE_EXACT, WARM_STEPS, WORTH_CACHING};
use crate::device::Pairs;
use crate::geometry::{CostScale, Potentials, ProblemSpace, Start, WIDE, offsets};
use crate::input::Shape;
use crate::numeric::view_mut;
use crate::plan::{Gibbs, MOST_READ_WHOLE, ScaledKernel, Stored};
use crate::runtime::{Allocator, Buffer, Error, Phase, Result, Team};
use crate::solver::{Call, Linear, LinearProblem, Options, Summary};
use crate::sweeps::{
    Accuracy, Backup, COOLING, Ends, Goal, Iteration, Kernels, MAX_LAG, Outcome, Preconditioner,
    Sampler, Scaling, ScalingSpace, Schedule, WORTH_SINGLE, conclude,
};
use faer::MatMut;
use std::sync::Mutex;

/// The Hessian's factor takes twice the memory of all else in O(n + m). Routes that are there to
/// save memory, and have no quick way to its entries, keep one only up to this many points a side.
const MAX_LEAN_FACTOR: usize = 20_000;
/// Each rank factors the whole Hessian, in about this many bytes for a point of each side.
const FACTOR_BYTES: f64 = 1500.0;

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
    /// Whether it is a coarser copy of a problem, and has none of its own.
    is_level: bool,
    coarse: Coarse<Self>,
    exact: ExactStart,
    /// Whether the last cold solve needed that.
    was_stiff: bool,
    transposed: Transposed<Self>,
    interior: Interior,
    pub gibbs: Gibbs,
    preconditioner: Preconditioner,
    /// Whether the kernel of all pairs has one, and the truncated kernel.
    has_preconditioner: [bool; 2],
    is_ring: bool,
    /// Whether the plan is small enough to be written out unasked, or the caller sets no limit at all.
    is_read_whole: bool,
    /// The derivatives by the weights.
    derivatives: [Buffer<f64>; 2],
}

impl Workspace {
    /// It is the plan, unless a pass of the last solve was abandoned.
    pub fn kernel(&self) -> &ScaledKernel {
        &self.kernels.matrix
    }

    pub fn stands_for_dense(&self) -> bool {
        self.kernels.is_stored() && !self.kernels.has_entries() && self.is_read_whole
    }

    pub fn potentials(&self) -> [&[f64]; 2] {
        [&self.potentials.f, &self.potentials.g]
    }

    /// A kernel that cannot be had, or that leaves no room for the rest, means matrix-free.
    pub fn reserve(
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
        let gathered = if self.is_level { f64::INFINITY } else { 0.25 * limit };
        self.kernels.choose(
            allocator,
            (shape, method.precision == Precision::Single),
            [limit, gathered],
            options,
            threads,
        )?;
        let (is_alone, is_lean) =
            (shape.distributed.is_none(), !self.kernels.has_entries() || shape.is_packed);
        let (may_truncate, whole) = (self.kernels.may_truncate(), shape.whole());
        let room = if is_alone { usize::MAX } else { (gathered / FACTOR_BYTES) as usize };
        let most = [
            if shape.is_ring() {
                0
            } else if is_lean {
                MAX_LEAN_FACTOR
            } else {
                usize::MAX
            },
            if may_truncate { usize::MAX } else { 0 },
        ]
        .map(|most| most.min(room));
        (self.has_preconditioner, self.is_ring) =
            (most.map(|most| whole.n.max(whole.m) <= most), shape.is_ring());
        self.is_read_whole = whole.entries() <= MOST_READ_WHOLE || limit.is_infinite();
        self.preconditioner.reserve_up_to(allocator, shape, most[0].max(most[1]))?;
        if may_truncate && !self.is_level {
            self.coarse.reserve(allocator, (method, shape), options, threads)?;
        }
        if !self.is_level {
            self.exact.reserve(allocator, (method, shape, &self.kernels), options, threads)?;
            self.transposed.reserve(allocator, (method, shape), options, threads)?;
        }
        self.interior.reserve(allocator, shape, method.marginals.mass.is_some())?;
        self.problem.reserve(allocator, shape, options.ground(), threads)?;
        let is_kept = self.kernels.is_stored() && options.place().is_none();
        let bytes = match shape.d {
            WIDE.. if is_kept && method.precision != Precision::Single => options.spare_bytes(),
            WORTH_CACHING.. if is_kept => options.spare_bytes().min(CACHED_BYTES),
            _ => 0.0,
        };
        self.problem.reserve_kept(allocator, shape, bytes)?;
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
        mut sampler: Option<&mut Sampler>,
    ) -> Result<Summary> {
        let (mut call, mut begin) = (*call, Begin::AsCalled);
        loop {
            match self.attempt(method, &call, sampler.as_deref_mut(), begin)? {
                Outcome::Ended(summary) => return Ok(summary),
                Outcome::Stiff if matches!(call.start, Start::Cold) => begin = Begin::Exact,
                _ => call.start = Start::Cold,
            }
        }
    }

    fn attempt(
        &mut self,
        method: &Sinkhorn,
        call: &Call<'_>,
        sampler: Option<&mut Sampler>,
        begin: Begin<'_>,
    ) -> Result<Outcome<Summary>> {
        let Self { potentials, scale, kernels, .. } = self;
        let (team, tolerance, shape) = (call.team, call.options.tolerance, call.shape);
        team.enter(Phase::Setup);
        let problem = &mut self.problem.load_with(
            &call.inputs,
            shape,
            call.options.normalize,
            method.marginals,
        )?;
        let is_on_device = kernels.is_on_device();
        problem.keep_cost(team)?;
        kernels.load(problem, &call.inputs, team)?;
        let marginals = method.marginals.at_unit_mass(problem.totals)?;
        let mut find_scale = || scale.of_all((problem, kernels.chosen_mut()), team);
        let epsilon = method.epsilon.resolve(|| Ok(method.limit_scale(find_scale()?)))?;
        // A rank's own pairs say little about those of a ring.
        let excess = shape.is_ring().then(find_scale).transpose()?;
        let accuracy = Accuracy { epsilon, tolerance, is_balanced: marginals.is_none() };
        // Stochastic steps read whole rows.
        let has_coarse =
            sampler.is_none() && kernels.arrange(problem, epsilon, team)? && !self.is_level;
        let (mut warm_started, mut begin) = (!matches!(call.start, Start::Cold), begin);
        let is_interior = match marginals.filter(|_| self.interior.applies && sampler.is_none()) {
            Some(caps) => self.interior.solve(
                (problem, caps),
                [epsilon, tolerance],
                team,
                &mut potentials.g,
            )?,
            None => false,
        };
        if is_interior {
            begin = Begin::InPlace;
        }
        let mut iterations = None;
        if self.transposed.applies && sampler.is_none() && matches!(begin, Begin::AsCalled) {
            let (own, Potentials { f, g, .. }) =
                (&method.clone().epsilon(epsilon), &mut *potentials);
            iterations = self.transposed.solve((own, problem), call, [f, g])?;
            begin = iterations.map_or(begin, |_| Begin::InPlace);
        }
        let has_exact = if self.is_level {
            matches!(begin, Begin::Refine(_)) && !method.marginals.are_penalised()
        } else {
            self.exact.applies && sampler.is_none() && !is_interior
        };
        if has_coarse && !warm_started && matches!(begin, Begin::AsCalled) {
            team.enter(Phase::Annealing);
            begin = self.coarse.solve((method, epsilon), (problem, self.is_symmetric), call)?;
        }
        let has_exact = has_exact && !matches!(begin, Begin::Exact);
        if !warm_started {
            self.was_stiff = matches!(begin, Begin::Exact);
        }
        let stage = match begin {
            Begin::AsCalled => potentials
                .start((problem, kernels.passes()), team, call.start, epsilon)
                .map(|()| None),
            Begin::Refine(solved) => solved
                .refine(problem.clouds().expect("a problem on points"), team, &mut potentials.g)
                .map(|()| Some(solved.stage(epsilon))),
            Begin::InPlace => Ok(Some(0)),
            Begin::Exact => {
                let is_found = self.exact.solve((method, problem), call)?;
                Ok(self.exact.write(is_found, problem, &mut potentials.g))
            }
        }?;
        if warm_started || stage.is_some() {
            let (first, h) =
                (epsilon * COOLING.powi(stage.unwrap_or(0)), &mut self.scaling.offsets);
            offsets(&potentials.g, problem.b, problem.mass, first, h);
            kernels.weigh(problem, accuracy, (h, first), team)?;
        }
        kernels.check_pairs(shape)?;
        let ends_in_single = method.precision == Precision::Single && kernels.has_entries();
        let is_by_axes = kernels.is_by_axes();
        let (kernel, floor) = kernels.prepare(problem, accuracy);
        team.tell_route(kernel.name());
        let is_single = problem.ranks()[0].any(shape.entries() > WORTH_SINGLE)
            || ends_in_single
            || is_on_device;
        let (has_preconditioner, error) = (
            self.has_preconditioner[usize::from(kernel.boxes().is_some())],
            tolerance - kernel.left_out(),
        );

        // Truncated rows would widen if epsilon rose. Steps by axes are too cheap for `emd` to compete.
        let is_narrow = self.is_level || kernel.boxes().is_some();
        let may_reheat = !has_exact || (is_by_axes && !is_narrow);
        let scaling = Scaling {
            is_single,
            iterations: iterations.unwrap_or(0),
            ..Scaling::new(problem, potentials, (kernel, &mut self.scaling), team)
        };
        let iteration =
            &mut Iteration { backup: self.backup.begin(shape, team), ..Iteration::new(scaling) };
        iteration.scaling.space.relaxation.begin(marginals);
        if is_interior {
            let lags =
                iteration.scaling.space.relaxation.lags.iter_mut().zip(self.interior.lags(shape.m));
            lags.for_each(|(out, lag)| *out = lag.min(MAX_LAG));
        }
        iteration.stepper.is_symmetric = self.is_symmetric && marginals.is_none();
        iteration.stepper.preconditioner = has_preconditioner.then_some(&mut self.preconditioner);
        iteration.stepper.sampler = sampler;
        let allowance = match is_narrow {
            true => warm_started.then_some(WARM_STEPS[usize::from(self.was_stiff)]),
            false => Some(iteration.scaling.iterations + STEPS_BEFORE_EXACT),
        };
        iteration.trial = allowance.filter(|_| !may_reheat);
        let schedule = Schedule {
            ends: Ends { epsilon, is_term: self.is_term, may_reheat },
            stage,
            has_coarse,
            excess,
            rough: if is_single { (tolerance - floor).max(floor) } else { tolerance },
            ends_in_single,
            goal: Goal {
                error,
                iteration_limit: call.options.iteration_limit::<Sinkhorn>(),
                feasibility: tolerance,
            },
        };
        let mut outcome = team.salvage(schedule.run(iteration, &mut warm_started))?;
        if !is_narrow && matches!(outcome, Some(Outcome::Stiff)) {
            let exact = self.exact.take_over((method, call), iteration, schedule, is_single);
            (outcome, warm_started) = (team.salvage(exact)?, false);
        }
        let stop = match outcome {
            Some(Outcome::Ended(stop)) => stop,
            Some(Outcome::UselessStart) => return Ok(Outcome::UselessStart),
            Some(Outcome::Stiff) => return Ok(Outcome::Stiff),
            None => {
                let backup = iteration.backup.as_ref().ok_or(Error::ABANDONED)?;
                backup.restore(&mut iteration.scaling).map(|()| team.poll())?
            }
        };
        team.enter(Phase::Results);
        let summary = conclude(&mut iteration.scaling, &mut self.gibbs, &mut self.derivatives)?;
        Ok(Outcome::Ended(Summary { status: stop.unwrap_or_default(), warm_started, ..summary }))
    }

    /// The operator on the device, if the last reserve was for one.
    pub fn device(&self) -> &Mutex<Pairs> {
        &self.kernels.device.pairs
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

impl Nested for Workspace {
    fn reserve_nested(
        &mut self,
        allocator: &mut Allocator,
        (method, shape, is_level): (&Sinkhorn, Shape, bool),
        options: &Options,
        threads: usize,
    ) -> Result<()> {
        self.is_level = is_level;
        self.reserve(method, allocator, shape, options, threads)
    }

    fn solve_nested(
        &mut self,
        method: &Sinkhorn,
        call: &Call<'_>,
        (begin, is_symmetric): (Begin<'_>, bool),
    ) -> Result<Option<Found<'_>>> {
        self.is_symmetric = is_symmetric;
        let outcome = if self.is_level {
            self.attempt(method, call, None, begin)?
        } else {
            Outcome::Ended(self.solve(method, call, None)?)
        };
        Ok(if let Outcome::Ended(found) = outcome {
            Some((found, self.potentials()))
        } else {
            None
        })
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
            self.kernels.add_spread_gradient(&self.gibbs, side, team, out)
        } else {
            self.add_own_gradient(side, team, out)
        }
    }

    fn derivatives(&self, side: usize) -> (&[f64], f64) {
        (&self.derivatives[side], 0.0)
    }
}
