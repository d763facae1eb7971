//! The method `emd`: the choice of a route to the network simplex, and the certificate.

use super::certificate::certify;
use super::gathered::{Gathered, own_rows};
use super::lattice::{Axes, Lattice};
use super::multiscale::Multiscale;
use super::network::{Instance, Network, Origin, Outcome};
use super::simplex::Simplex;
use super::tuning::MAX_COLUMNS;
use crate::distributed::Distribution;
use crate::geometry::{ByRows, Potentials, Problem, ProblemSpace, Start, too_little_moves};
use crate::input::Weights;
use crate::input::{Inputs, Marginals, Shape};
use crate::numeric::least_at;
use crate::plan::{Entry, SparsePlan, Stored};
use crate::runtime::{Allocator, Buffer, Error, Phase, Result, Status, Team};
use crate::solver::{
    Algorithm, Call, Finished, Linear, LinearProblem, Method, Options, Parts, Solves, Solving,
    Summary,
};

/// A weight below this share of the mass is lost in the rounding of the total.
const NEGLIGIBLE: f64 = 0.5 * f64::EPSILON;

/// Exact transport: minimises <T, C>, and proves the result with potentials.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Emd {
    pub(crate) marginals: Marginals,
}

impl Emd {
    /// Balanced transport.
    pub fn new() -> Self {
        Self::default()
    }

    /// Partial transport: moves only this mass, and no more than its weight from or to a point.
    #[must_use]
    pub fn mass(self, mass: f64) -> Self {
        Self { marginals: Marginals { mass: Some(mass), ..self.marginals } }
    }

    fn inner_shape(&self, shape: Shape) -> Shape {
        if self.marginals.mass.is_some() { shape.padded() } else { shape }
    }
}

#[derive(Default)]
pub struct Workspace {
    problem: ProblemSpace,
    potentials: Potentials,
    network: Network,
    /// Whether the network holds the basis of `plan`, and not that of a level.
    has_basis: bool,
    multiscale: Multiscale,
    lattice: Lattice,
    missing: Buffer<f64>,
    plan: SparsePlan,
    /// Of a partial problem: the potential of the points that keep some of their mass.
    ceiling: Option<f64>,
    /// On ranks, the rest holds only this rank's rows, and the one item of `whole` holds the solve.
    gathered: Gathered,
    whole: Vec<Workspace>,
}

impl Workspace {
    pub fn entries(&self) -> &[Entry] {
        self.plan.entries()
    }

    pub fn potentials(&self) -> [&[f64]; 2] {
        let padding = usize::from(self.ceiling.is_some());
        [&self.potentials.f, &self.potentials.g].map(|side| &side[..side.len() - padding])
    }

    /// The optimal vertex of a linearised problem. `is_warm` tells whether the workspace holds a
    /// basis for its weights, and is kept up.
    pub fn solve_linearised(
        &mut self,
        problem: LinearProblem<'_>,
        is_warm: &mut bool,
        team: Team<'_>,
    ) -> Result<&[Entry]> {
        let LinearProblem { cost, weights, marginals } = problem;
        if marginals.has_free_target() {
            self.plan.clear();
            for (i, (row, &weight)) in cost.chunks(weights[1].len()).zip(weights[0]).enumerate() {
                self.plan.push(i, least_at(row), weight);
            }
            return Ok(self.entries());
        }
        let was_warm = std::mem::replace(is_warm, true);
        let may_resume = was_warm && marginals.are_fixed();
        if !(may_resume
            && self.network.resume(
                (cost, weights),
                &mut self.potentials,
                &mut self.plan,
                team.nested(),
            ))
        {
            problem.solve((&Emd { marginals }, self), &Options::new(), was_warm, team)?;
        }
        Ok(self.entries())
    }

    /// Whether a flow that is lost in the rounding of the total matters to the value.
    fn pays_for_rounding(&self, found: &Summary, tolerance: f64) -> bool {
        let (Potentials { f, g, .. }, least) =
            (&self.potentials, 8.0 * NEGLIGIBLE * self.problem.weights.mass);
        let paid = |entry: &Entry| {
            entry.mass * (f[entry.source as usize] + g[entry.target as usize]).abs()
        };
        found.status == Status::Solved
            && found.value != 0.0
            && self
                .entries()
                .iter()
                .any(|entry| entry.mass < least && paid(entry) > tolerance * found.value.abs())
    }

    /// Whether the certificate has excused a gap that points of negligible weight may have caused.
    fn is_blurred(&self, found: &Summary, tolerance: f64) -> bool {
        let Weights { a, b, mass, .. } = &self.problem.weights;
        found.status == Status::Solved
            && found.value != 0.0
            && found.duality_gap.is_some_and(|gap| gap.abs() > tolerance * found.value.abs())
            && a.iter().chain(&**b).any(|&weight| 0.0 < weight && weight < NEGLIGIBLE * mass)
    }

    /// Drops the two points that held what stays behind, and judges the rest by the moved mass.
    fn unpad(&mut self, summary: Summary, tolerance: f64) -> Summary {
        let (Potentials { f, g, .. }, weights) = (&mut self.potentials, &self.problem.weights);
        let (n, m) = (f.len() - 1, g.len() - 1);
        self.plan.retain(|entry| entry.source < n as u32 && entry.target < m as u32);
        let (shift, ceiling) = (0.5 * (g[m] - f[n]), -0.5 * (f[n] + g[m]));
        f.iter_mut().for_each(|f| *f += shift);
        g.iter_mut().for_each(|g| *g -= shift);
        self.ceiling = Some(ceiling);
        let error = summary.marginal_error.map(|error| error * weights.mass / weights.balance.mass);
        let is_short = summary.status == Status::Solved && error > Some(tolerance);
        let status = if is_short { Status::Stalled } else { summary.status };
        Summary { status, marginal_error: error, ..summary }
    }
}

impl Linear for Workspace {
    fn problem(&self) -> &ProblemSpace {
        &self.problem
    }

    fn plan(&self) -> Option<Stored<'_>> {
        Some(Stored::Sparse(&self.plan))
    }

    fn derivatives(&self, side: usize) -> (&[f64], f64) {
        (self.potentials()[side], -self.ceiling.unwrap_or(0.0))
    }
}

impl Method for Emd {
    type Calls = Solves;
}

impl Algorithm for Emd {
    type Workspace = Workspace;
    const HAS_PHASES: bool = true;
    const TAKES_METRIC: bool = true;
    const TAKES_POTENTIALS: bool = true;

    fn check(&self) -> Result<()> {
        self.marginals.check()
    }

    fn parts(space: &Workspace) -> Parts<'_> {
        Parts::linear(space, space.potentials())
    }
}

impl Solving for Emd {
    const DISTRIBUTION: Distribution = Distribution::SourceOnly;

    fn shape(&self, inputs: &Inputs<'_>) -> Result<Shape> {
        match inputs.cost.filter(|_| inputs.source.part.ranks.exist()) {
            Some(cost) => Err(cost.wrong_kind("cost", "absent, since emd on ranks takes points")),
            None => inputs.shape(),
        }
    }

    fn reserve(
        &self,
        space: &mut Workspace,
        allocator: &mut Allocator,
        shape: Shape,
        options: &Options,
        threads: usize,
    ) -> Result<()> {
        if shape.distributed.is_none() {
            return self.reserve_whole(space, allocator, shape, options, threads);
        }
        let whole = Shape { distributed: shape.distributed, ..shape.whole() };
        space.gathered.reserve(allocator, whole)?;
        space.problem.reserve(allocator, shape, options.ground(), 1)?;
        space.potentials.reserve(allocator, self.inner_shape(shape))?;
        space.plan.reserve(allocator, whole.n + whole.m)?;
        allocator.reserve_many(&mut space.whole, 1, |allocator, _, space| {
            self.reserve_whole(space, allocator, whole, options, threads)
        })
    }

    fn solve(&self, space: &mut Workspace, call: &Call<'_>) -> Result<Summary> {
        if call.shape.distributed.is_none() {
            return self.solve_whole(space, call);
        }
        let Workspace { problem, potentials, plan, ceiling, gathered, whole, has_basis, .. } =
            space;
        problem.load_with(&call.inputs, call.shape, call.options.normalize, self.marginals)?;
        let (inputs, whole) = (gathered.load(&call.inputs, call.shape.d)?, &mut whole[0]);
        let shape = Shape { distributed: call.shape.distributed, ..call.shape.whole() };
        let summary =
            self.solve_whole(whole, &Call { inputs, shape, start: Start::Cold, ..*call })?;
        let rows = own_rows(&call.inputs);
        plan.clear();
        for entry in whole.entries().iter().filter(|entry| rows.contains(&(entry.source as usize)))
        {
            plan.push(entry.source as usize - rows.start, entry.target as usize, entry.mass);
        }
        potentials.f[..rows.len()].copy_from_slice(&whole.potentials.f[rows]);
        potentials.g.copy_from_slice(&whole.potentials.g);
        (problem.weights.balance, *ceiling, *has_basis) =
            (whole.problem.weights.balance, whole.ceiling, false);
        Ok(summary)
    }
}

impl Emd {
    fn reserve_whole(
        &self,
        space: &mut Workspace,
        allocator: &mut Allocator,
        shape: Shape,
        options: &Options,
        threads: usize,
    ) -> Result<()> {
        let shape = self.inner_shape(shape);
        let points = shape.n + shape.m;
        let entries = Multiscale::most_entries(shape);
        space.multiscale.reserve(allocator, shape, threads)?;
        // From coarse to fine, the longer side is the sources.
        let n = if entries > 0 { shape.n.max(shape.m) } else { shape.n };
        space.network.reserve(allocator, Shape { n, ..shape })?;
        space.problem.reserve(allocator, shape, options.ground(), threads)?;
        space.potentials.reserve(allocator, shape)?;
        space.lattice.reserve(allocator, shape)?;
        allocator.reserve(&mut space.missing, points)?;
        space.plan.reserve(allocator, points.max(entries))
    }

    fn solve_whole(&self, space: &mut Workspace, call: &Call<'_>) -> Result<Summary> {
        let is_alike = space.ceiling.take().is_some() == self.marginals.mass.is_some();
        let start =
            if matches!(call.start, Start::Warm) && !is_alike { Start::Cold } else { call.start };
        let call = &Call { shape: self.inner_shape(call.shape), start, ..*call };
        let mut solved = self.solve_padded(space, call);
        let (cold, tolerance) =
            (&Call { start: Start::Cold, ..*call }, call.options.tolerance.max(1e-13));
        // An old basis can keep a flow that is only rounding on a huge cost.
        if !matches!(start, Start::Cold)
            && solved.as_ref().is_ok_and(|found| {
                found.status == Status::Stalled || space.pays_for_rounding(found, tolerance)
            })
        {
            solved = self.solve_padded(space, cold);
        }
        // Rounding can also force a light point onto such a cost.
        if let Ok(first) = solved
            && (first.status == Status::Stalled || space.is_blurred(&first, tolerance))
        {
            space.problem.weights.negligible = NEGLIGIBLE;
            solved = self.solve_padded(space, cold);
            // Without them, the rounding may fall on a huge cost instead.
            let gap = |found: &Summary| found.duality_gap.map(f64::abs);
            let is_worse = |second: &Summary| {
                second.status == Status::Stalled
                    || (second.status == Status::Solved && gap(second) > gap(&first))
            };
            if first.status == Status::Solved && solved.as_ref().map_or(true, is_worse) {
                solved = self.solve_padded(space, cold);
            }
        }
        let summary = match solved {
            Ok(summary) if self.marginals.mass.is_some() => {
                space.unpad(summary, call.options.tolerance)
            }
            Err(Error::Infeasible(_)) if self.marginals.mass.is_some() => {
                return Err(too_little_moves());
            }
            balanced => balanced?,
        };
        Ok(Summary { mass: Some(space.problem.weights.balance.mass), ..summary })
    }

    fn solve_padded(&self, space: &mut Workspace, call: &Call<'_>) -> Result<Summary> {
        let Workspace {
            problem,
            potentials,
            network,
            has_basis,
            multiscale,
            lattice,
            missing,
            plan,
            ..
        } = space;
        let (team, options) = (call.team, call.options);
        team.enter(Phase::Setup);
        let problem =
            &mut problem.load_with(&call.inputs, call.shape, options.normalize, self.marginals)?;
        potentials.start((problem, &mut ByRows), team, call.start, 0.0)?;
        let simplex = &mut Simplex::new(options.iteration_limit::<Self>());
        let had_basis = std::mem::take(has_basis);
        let Outcome { stop, primal, has_potentials } = if multiscale.prepare(problem, team)? {
            team.tell_route("multiscale simplex");
            multiscale.solve((problem, potentials, plan), network, simplex, call)?
        } else if call.shape.distributed.is_some() {
            return Err(Error::Input(text!(
                "emd on ranks takes points of up to {MAX_COLUMNS} columns, and a cost that is convex in their \
                 straight distance: euclidean or great_circle to a power of at least 1, or cosine to at \
                 least 0.5. Their spread and their costs must lie between 1e-100 and 1e100"
            )));
        } else if let Some(axes) = Axes::of(&call.inputs, problem) {
            team.tell_route("flow on the grid");
            network.reserve(&mut Allocator::allocating(), call.shape)?;
            lattice.solve(axes, (problem, potentials, plan), network, (simplex, team))?
        } else {
            team.tell_route("network simplex");
            *has_basis = true;
            network.reserve(&mut Allocator::allocating(), call.shape)?;
            let origin = match call.start {
                Start::Cold => Origin::Cold,
                Start::Warm if had_basis => network.keep_own(),
                _ => Origin::Guess,
            };
            solve_by_rows((problem, potentials, plan), network, origin, simplex, call)?
        };
        team.count(simplex.pivots, f64::NAN);
        team.enter(Phase::Results);
        potentials.centre(problem);
        let mut summary = certify(problem, plan, primal, potentials, options, missing)?;
        if !has_potentials {
            (summary.finished, summary.duality_gap) = (Finished::Plan, None);
        }
        Ok(Summary {
            status: stop.unwrap_or(summary.status),
            iterations: simplex.pivots,
            warm_started: !matches!(call.start, Start::Cold),
            ..summary
        })
    }
}

/// By the network simplex, with passes that read the whole cost.
fn solve_by_rows(
    (problem, potentials, plan): (&mut Problem<'_>, &mut Potentials, &mut SparsePlan),
    network: &mut Network,
    mut origin: Origin<'_>,
    simplex: &mut Simplex,
    &Call { team, options, .. }: &Call<'_>,
) -> Result<Outcome> {
    let outcome = loop {
        let instance = Instance { problem, potentials, bounds: None };
        let solved = network.solve(instance, origin, (plan, options.tolerance), (simplex, team));
        match team.salvage(solved)? {
            Some(Some(outcome)) => break outcome,
            Some(None) => potentials.g.fill(0.0),
            None => {
                let primal = network.give_up(problem, potentials, plan)?;
                break Outcome { stop: team.poll(), primal, has_potentials: false };
            }
        }
        origin = Origin::Cold;
    };
    let has_potentials = outcome.has_potentials
        && team.salvage(potentials.extend((problem, &mut ByRows), team, 0.0))?.is_some();
    Ok(Outcome { has_potentials, ..outcome })
}
