//! One entropic solve: the choice of a route, annealing, and a final kernel on which the tolerance
//! is checked.

use super::anneal::{cool, start_cold, try_start};
use super::iterate::Iterate;
use super::preconditioner::Preconditioner;
use super::single_points::SinglePoints;
use super::spread::RingGradient;
use super::stochastic::Sampler;
use super::{Goal, Precision, Scaling, ScalingSpace, Sinkhorn};
use crate::geometry::{CostScale, Ground, Potentials, Problem, ProblemSpace, Ring, Start};
use crate::input::{RankSizes, Shape, Totals};
use crate::plan::{Axes, Gibbs, Implicit, ScaledKernel, Stored};
use crate::runtime::{Allocator, Buffer, Error, Result, Status, Team, lock, sum};
use crate::solver::{Call, Finished, Linear, Options, Summary};
use faer::MatMut;
use std::sync::{Mutex, PoisonError};

/// Larger kernels are swept in f32 until the error nears what that rounding leaves. It leaves more
/// where each sweep rounds anew.
const WORTH_SINGLE: usize = 1 << 15;
const SINGLE_ERROR: f64 = 1e-7;
const UNSTORED_SINGLE_ERROR: f64 = 1e-5;
/// Grids with more pairs go by axes.
const WORTH_AXES: usize = 1 << 18;
/// The passes by axes and by points round a cost otherwise than its reader does. They serve while
/// the last bit of the largest cost, over epsilon, is within this many tolerances.
const ROUNDING: f64 = 100.0;
/// A matrix-free sweep of more pairs would take hours. They are refused, for want of a kernel.
const MAX_PAIRS: f64 = 1e13;
/// The Hessian's factor takes twice the memory of all else in O(n + m). Routes that are there to
/// save memory keep one only up to this many points a side.
const MAX_LEAN_FACTOR: usize = 20_000;
/// Points of this many columns cost more to compare than a pair costs to keep in cache.
const WORTH_KEEPING: usize = 8;
const MAX_KEPT: usize = 1 << 18;

#[derive(Default)]
struct Route {
    is_stored: bool,
    by_axes: bool,
    has_factor: bool,
    is_ring: bool,
    may_round: bool,
    /// What a matrix-free reservation was made for. Smaller problems of that kind stay within it.
    reserved: Option<(Option<f64>, bool, bool)>,
}

#[derive(Default)]
pub struct Workspace {
    pub(crate) problem: ProblemSpace,
    potentials: Potentials,
    scaling: ScalingSpace,
    scale: CostScale,
    last_whole: Iterate,
    route: Route,
    /// As `Scaling::is_symmetric`.
    pub(super) is_symmetric: bool,
    /// As `Scaling::is_term`.
    pub(super) is_term: bool,
    kernel: ScaledKernel,
    /// Those of a small problem on wide points.
    costs: Buffer<f64>,
    pub(super) gibbs: Gibbs,
    axes: Mutex<Axes>,
    ring: Mutex<(Ring, RingGradient)>,
    preconditioner: Preconditioner,
    single_points: SinglePoints,
    /// The derivatives by the weights.
    derivatives: [Buffer<f64>; 2],
}

impl Workspace {
    /// It is the plan, unless a pass of the last solve was abandoned.
    pub fn kernel(&self) -> &ScaledKernel {
        &self.kernel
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
            Err(Error::OutOfMemory { .. }) if has_choice && self.route.is_stored => {
                (self.kernel, *allocator) = (ScaledKernel::default(), before);
                self.reserve_within(method, allocator, (shape, 0.0), options, threads)
            }
            fitted => fitted,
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
        let is_single = method.precision == Precision::Single;
        // Every rank takes the route of the one with the most rows.
        let pairs =
            shape.distributed.map_or(shape.entries(), |RankSizes { largest, whole, .. }| {
                largest[0].saturating_mul(whole[1])
            });
        let grid = shape.grid.filter(|_| options.ground().is_separable());
        let is_past_limit = pairs as f64 * if is_single { 4.0 } else { 8.0 } > limit;
        let is_large = match grid {
            Some(_) => is_past_limit || shape.entries() > WORTH_AXES,
            None => is_past_limit && pairs as f64 <= MAX_PAIRS,
        };
        let (route, kind) =
            (&mut self.route, Some((options.memory_limit, shape.d > 0, grid.is_some())));
        if allocator.is_reserving {
            route.reserved = kind.filter(|_| is_large);
        }
        route.is_stored = shape.nonzeros.is_some() || !(is_large || route.reserved == kind);
        route.by_axes = grid.is_some() && !route.is_stored;
        // The largest array first, so that a refusal is quick and leaves nothing behind.
        let rows = Shape { m: shape.whole().m, ..shape };
        if route.is_stored {
            self.kernel.reserve(allocator, rows, is_single)?;
        } else if let Some(size) = grid {
            let axes = &mut *lock(&self.axes);
            axes.cost.reserve(allocator, size, limit)?;
            axes.stages.reserve(allocator, size)?;
            allocator.reserve(&mut axes.offsets, shape.n.max(shape.m))?;
        }
        route.is_ring = shape.is_ring();
        route.may_round = !(route.is_stored || route.by_axes || route.is_ring);
        if route.may_round {
            self.single_points.reserve(allocator, shape)?;
        }
        if route.is_ring {
            let (ring, gradient) = &mut *lock(&self.ring);
            ring.reserve(allocator, shape, options.ground(), threads)?;
            gradient.reserve(allocator, shape)?;
            if route.is_stored {
                self.scaling.wide.reserve(allocator, rows, threads)?;
            }
        }
        let most = if route.is_stored && !shape.is_packed { usize::MAX } else { MAX_LEAN_FACTOR };
        route.has_factor = shape.n.max(shape.m) <= most && shape.distributed.is_none();
        if shape.distributed.is_none() {
            self.preconditioner.reserve(
                allocator,
                Shape { n: shape.n.min(most), m: shape.m.min(most), ..shape },
            )?;
        }
        self.problem.reserve(allocator, shape, options.ground(), threads)?;
        let is_kept = shape.d >= WORTH_KEEPING
            && shape.distributed.is_none()
            && limit >= (8 * MAX_KEPT) as f64;
        allocator
            .reserve(&mut self.costs, if is_kept { shape.entries().min(MAX_KEPT) } else { 0 })?;
        self.potentials.reserve(allocator, shape)?;
        self.scaling.reserve(allocator, shape)?;
        self.scaling
            .relaxed
            .reserve(allocator, (method.totals() == Totals::Free).then_some(shape))?;
        self.scale.reserve(allocator, shape)?;
        self.last_whole.reserve(allocator, shape)?;
        self.gibbs.reserve(allocator, shape)?;
        allocator.reserve(&mut self.derivatives[0], shape.n)?;
        allocator.reserve(&mut self.derivatives[1], shape.m)
    }

    pub(super) fn cost_scale(&mut self, method: &Sinkhorn, call: &Call<'_>) -> Result<f64> {
        let problem = &mut load(&mut self.problem, None, method, call)?;
        method.scale(&mut self.scale, problem, call.team)
    }

    pub(super) fn solve(
        &mut self,
        method: &Sinkhorn,
        call: &Call<'_>,
        sampler: Option<&mut Sampler>,
    ) -> Result<Summary> {
        let Self {
            problem,
            potentials,
            scaling,
            scale,
            last_whole,
            route,
            kernel,
            costs,
            gibbs,
            axes,
            ring,
            preconditioner,
            single_points,
            derivatives,
            ..
        } = self;
        let (team, tolerance) = (call.team, call.options.tolerance);
        let (axes, (ring, _)) =
            (&mut *lock(axes), ring.get_mut().unwrap_or_else(PoisonError::into_inner));
        let problem = &mut load(problem, route.by_axes.then_some(axes), method, call)?;
        if route.is_stored && costs.len() == call.shape.entries() {
            problem.keep_cost(team, costs)?;
        }
        let ring_bound = route.is_ring.then(|| ring.load(&call.inputs)).transpose()?;
        problem.ring = ring_bound.map(|_| ring);
        let marginals = method.marginals(problem.totals)?;
        let epsilon = method.epsilon.resolve(|| method.scale(scale, problem, team))?;
        // A rank's own pairs say little about those of a ring.
        let ring_excess = route.is_ring.then(|| scale.of(problem, team)).transpose()?;
        let rounds_well =
            |bound: f64| f64::EPSILON * bound / epsilon <= ROUNDING * tolerance.max(1e-9);
        let is_quick = !route.is_stored
            && problem.safe_clouds().is_some_and(|clouds| rounds_well(clouds.separable_bound()));
        if let Some(ring) = &mut problem.ring {
            ring.is_fused = ring_bound.is_some_and(rounds_well);
        }
        let is_large = problem.ranks()[0].any(call.shape.entries() > WORTH_SINGLE);
        problem.grid.take_if(|_| !is_quick);
        route.by_axes = problem.grid.is_some();
        potentials.start(problem, team, call.start, epsilon)?;
        match problem.pattern() {
            Some(pattern) if call.shape.is_packed => {
                kernel.pattern.starts.copy_from_slice(&pattern.starts)
            }
            Some(pattern) => kernel.pattern.copy_from(pattern),
            None => {}
        }
        let (mut floor, mut noise) =
            (if route.is_stored { SINGLE_ERROR } else { UNSTORED_SINGLE_ERROR }, None);
        if route.may_round && marginals.is_none() {
            let clouds =
                problem.clouds().filter(|clouds| is_quick && clouds.ground == Ground::SQUARED);
            noise = clouds.and_then(|clouds| single_points.load(problem, clouds, epsilon));
            floor = problem.ranks()[0].most(noise.unwrap_or(0.0).max(floor));
        }
        let mut scaling = Scaling::new(problem, potentials, scaling, team);
        marginals.into_iter().for_each(|marginals| scaling.relax(marginals));
        scaling.is_symmetric = self.is_symmetric && marginals.is_none();
        (scaling.has_prior, scaling.is_term) = (method.mass.is_some(), self.is_term);
        scaling.preconditioner = route.has_factor.then_some(preconditioner);
        (scaling.stored, scaling.sampler) = (route.is_stored.then_some(kernel), sampler);
        let ends_in_single = method.precision == Precision::Single && route.is_stored;
        (scaling.is_single, scaling.is_fused) = (ends_in_single || is_large, is_quick);
        scaling.single_points = noise.map(|_| single_points);
        let rough = if scaling.is_single { (tolerance - floor).max(floor) } else { tolerance };

        let iteration_limit = call.options.iteration_limit::<Sinkhorn>();
        let goal = |error| Goal { error, iteration_limit, feasibility: tolerance };
        scaling.last_whole = last_whole.begin(call.shape, team);
        let mut warm_started = false;
        let mut descend = || {
            warm_started = !matches!(call.start, Start::Cold) && try_start(&mut scaling, epsilon)?;
            let stage =
                if warm_started { 0 } else { start_cold(&mut scaling, epsilon, ring_excess)? };
            let stop = cool(&mut scaling, epsilon, stage, goal(rough))?;
            if stop.is_some_and(Status::is_interruption) {
                return Ok(stop);
            }
            scaling.leave();
            scaling.wake_dormant()?;
            (scaling.is_final, scaling.is_single) = (true, ends_in_single);
            if scaling.epsilon == epsilon { scaling.rebuild() } else { scaling.begin(epsilon) }?;
            cool(&mut scaling, epsilon, 0, goal(tolerance))
        };
        let stop = match team.salvage(descend())? {
            Some(stop) => stop,
            None => scaling.restore().map(|()| team.poll())?,
        };
        route.is_stored = scaling.stored.is_some();

        let mass =
            scaling.proxes.map_or(scaling.problem.mass, |proxes| scaling.best_mass(proxes).0);
        let transport_cost = team.salvage(scaling.publish(mass, gibbs))?;
        let values = match scaling.proxes {
            Some(proxes) => team.salvage(scaling.conclude_relaxed(proxes, derivatives))?,
            None => Some(scaling.conclude(derivatives)?),
        };
        let values = values.unwrap_or(Summary::unfinished(Finished::Plan));
        Ok(Summary {
            status: stop.unwrap_or_default(),
            warm_started,
            transport_cost,
            mass: Some(mass),
            iterations: scaling.iterations,
            marginal_error: Some(scaling.error),
            epsilon: Some(scaling.epsilon),
            ..values
        })
    }
}

fn load<'a>(
    space: &'a mut ProblemSpace,
    axes: Option<&'a mut Axes>,
    method: &Sinkhorn,
    call: &Call<'a>,
) -> Result<Problem<'a>> {
    let mut problem =
        space.load_with(&call.inputs, call.shape, call.options.normalize, method.totals())?;
    if let (Some(Axes { cost, stages, .. }), Some(grids)) = (axes, call.inputs.grids())
        && let Some(clouds) = problem.safe_clouds()
    {
        cost.load_grids(grids, clouds.ground);
        problem.grid = Some((cost, stages));
    }
    Ok(problem)
}

impl Linear for Workspace {
    fn problem(&self) -> &ProblemSpace {
        &self.problem
    }

    fn plan(&self) -> Option<Stored<'_>> {
        if self.route.is_stored {
            return Some(Stored::Scaled(&self.kernel));
        } else if self.route.is_ring {
            return None;
        }
        let axes = self.route.by_axes.then_some(&self.axes);
        Some(Stored::Implicit(Implicit { plan: &self.gibbs, clouds: self.problem.clouds()?, axes }))
    }

    fn add_gradient(&self, side: usize, team: Team<'_>, out: MatMut<'_, f64>) -> Result<()> {
        if !self.route.is_ring {
            return self.add_own_gradient(side, team, out);
        }
        let (ring, gradient) = &mut *lock(&self.ring);
        gradient.add((ring, &self.gibbs), side, team, out)
    }

    fn derivatives(&self, side: usize) -> (&[f64], f64) {
        (&self.derivatives[side], 0.0)
    }
}

impl Scaling<'_, '_> {
    /// `conclude_relaxed`, for a balanced problem.
    fn conclude(&mut self, derivatives: &mut [Buffer<f64>; 2]) -> Result<Summary> {
        self.update_source();
        self.absorb();
        let Self { problem, potentials, space, team, epsilon, .. } = self;
        let (mass, epsilon) = (problem.mass, *epsilon);
        // Only the points without weight take a pass, and the plan is the same whatever they get.
        if team.salvage(potentials.extend(problem, *team, epsilon))?.is_none() {
            potentials.zero_unknown();
        }
        potentials.centre(problem);
        let excess = space.columns.iter().zip(&*space.b).zip(&*potentials.g);
        let duality_gap =
            Some(mass * problem.ranks()[1].total(sum(excess.map(|((c, b), g)| (c - b) * g))));
        // T = a b exp((f + g - C) / epsilon) holds for the weights as given.
        let (shift, mass_derivative) = (-0.5 * epsilon * mass.ln(), epsilon * (mass - 1.0));
        for (potential, derivatives) in
            [&mut potentials.f, &mut potentials.g].into_iter().zip(derivatives)
        {
            for (potential, slope) in potential.iter_mut().zip(&mut **derivatives) {
                *potential += shift;
                *slope = *potential + mass_derivative;
            }
        }
        // The dual value: its error is the square of the marginal error.
        let [source, target] = potentials.means(problem, |potential| potential);
        Ok(Summary {
            value: mass * (source + target + mass_derivative),
            duality_gap,
            ..Summary::default()
        })
    }
}
