//! The method `emd`: the choice of a route to the network simplex, and the certificate.

use super::bottleneck::Bottleneck;
use super::certificate::certify;
use super::gathered::{Gathered, own_rows};
use super::lattice::{Axes, Lattice};
use super::multiscale::Multiscale;
use super::network::{Instance, Network, Origin, Outcome};
use super::simplex::Simplex;
use super::tuning::{MAX_COLUMNS, SHORT};
use super::useful::Useful;
use crate::distributed::Distribution;
use crate::geometry::{
    Bands, ByRows, Potentials, Problem, ProblemSpace, Start, WIDE, too_little_moves,
};
use crate::input::Weights;
use crate::input::{Inputs, Marginals, Matrix, Measure, SIDES, Shape};
use crate::numeric::least_at;
use crate::plan::{Entry, SparsePlan, Stored};
use crate::runtime::{Allocator, Arc, Buffer, Error, Limits, Phase, Result, Status, Team, sum};
use crate::solver::{
    Algorithm, Call, Finished, Linear, LinearProblem, Method, Options, Parts, Solves, Solving,
    Summary, Table,
};

/// A weight below this share of the mass is lost in the rounding of the total.
const NEGLIGIBLE: f64 = 0.5 * f64::EPSILON;

/// Exact transport: minimises <T, C>, and proves the result with potentials.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Emd {
    pub(crate) marginals: Marginals,
    pub(crate) source_price: Option<Arc<Table>>,
    pub(crate) target_price: Option<Arc<Table>>,
}

impl Emd {
    pub(crate) const POWERS: Limits = Limits { max: f64::INFINITY, ..Limits::POSITIVE };

    /// Balanced transport.
    pub fn new() -> Self {
        Self::default()
    }

    /// Partial transport: moves only this mass, and no more than its weight from or to a point.
    #[must_use]
    pub fn mass(self, mass: f64) -> Self {
        Self { marginals: Marginals { mass: Some(mass), ..self.marginals }, ..self }
    }

    /// Copies the cost of a unit of the source that is left unmatched: one number, or one a point.
    /// The totals may then differ, and a measure may be empty.
    pub fn source_price<'a>(self, price: impl Into<Matrix<'a>>) -> Result<Self> {
        Ok(Self { source_price: Some(Table::prices("source_price", price.into())?), ..self })
    }

    /// The same for the target. A side without a price is matched in full.
    pub fn target_price<'a>(self, price: impl Into<Matrix<'a>>) -> Result<Self> {
        Ok(Self { target_price: Some(Table::prices("target_price", price.into())?), ..self })
    }

    pub(crate) fn with_marginals(marginals: Marginals) -> Self {
        Self { marginals, ..Self::new() }
    }

    /// Gives the method's prices to a measure that has none of its own.
    fn priced<'a>(&'a self, inputs: &Inputs<'a>) -> Inputs<'a> {
        let [source, target] =
            [(inputs.source, &self.source_price), (inputs.target, &self.target_price)].map(
                |(measure, own)| Measure {
                    prices: measure.prices.or(own.as_ref().map(|own| own.view().into())),
                    ..measure
                },
            );
        Inputs { source, target, ..*inputs }
    }

    fn inner_shape(&self, shape: Shape) -> Shape {
        if self.marginals.mass.is_some() || shape.is_priced { shape.padded() } else { shape }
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
    useful: Useful,
    missing: Buffer<f64>,
    plan: SparsePlan,
    /// Of a partial problem: the potential of the points that keep some of their mass.
    ceiling: Option<f64>,
    /// Whether the last problem had a mass, and whether prices.
    kind: [bool; 2],
    /// It holds the result, if the power was infinite.
    bottleneck: Bottleneck,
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
            problem.solve(
                (&Emd::with_marginals(marginals), self),
                &Options::new(),
                was_warm,
                team,
            )?;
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

    /// Drops the two points that took what was left at its price. The value keeps what they were paid.
    fn unprice(&mut self, summary: Summary) -> Summary {
        let (Potentials { f, g, .. }, [source, target]) =
            (&mut self.potentials, &self.problem.weights.prices);
        let (n, m) = (source.len(), target.len());
        let paid = sum(self.plan.entries().iter().map(|entry| {
            let (i, j) = (entry.source as usize, entry.target as usize);
            entry.mass
                * if (i < n) == (j < m) {
                    0.0
                } else if i < n {
                    source[i]
                } else {
                    target[j]
                }
        }));
        self.plan.retain(|entry| entry.source < n as u32 && entry.target < m as u32);
        let [own, other] = [std::mem::take(&mut f[n]), std::mem::take(&mut g[m])];
        f[..n].iter_mut().for_each(|f| *f += other);
        g[..m].iter_mut().for_each(|g| *g += own);
        self.ceiling = Some(0.0);
        let moved = sum(self.entries().iter().map(|entry| entry.mass));
        let cost = if moved > 0.0 { summary.value - paid } else { 0.0 };
        Summary { mass: Some(moved), transport_cost: Some(cost), ..summary }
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
    const POWER: Limits = Self::POWERS;

    fn check(&self) -> Result<()> {
        self.marginals.check()
    }

    fn parts(space: &Workspace) -> Parts<'_> {
        if space.bottleneck.is_held {
            return space.bottleneck.parts();
        }
        Parts::linear(space, space.potentials())
    }
}

impl Solving for Emd {
    const DISTRIBUTION: Distribution = Distribution::SourceOnly;

    fn shape(&self, inputs: &Inputs<'_>) -> Result<Shape> {
        let have_own = inputs.sides().map(|side| side.prices.is_some());
        let (inputs, is_spread) = (self.priced(inputs), inputs.source.part.ranks.exist());
        if let Some(cost) = inputs.cost.filter(|_| is_spread) {
            return Err(cost.wrong_kind("cost", "absent, since emd on ranks takes points"));
        } else if inputs.sides().iter().all(|side| side.prices.is_none()) {
            return inputs.shape();
        } else if self.marginals.mass.is_some() {
            return Err(Error::Option(text!(
                "option mass is set together with prices; either the mass that moves is given, or the prices decide it"
            )));
        } else if is_spread {
            return Err(Error::Option(text!(
                "prices are given, but emd with prices does not run on several ranks"
            )));
        }
        let shape = inputs.priced_shape()?;
        for (k, prices) in [&self.source_price, &self.target_price].into_iter().enumerate() {
            let (side, count) = (SIDES[k], shape.counts()[k]);
            let len = prices.as_ref().filter(|_| !have_own[k]).map_or(1, |own| own.rows * own.cols);
            if len != 1 && len != count {
                return Err(Error::Shape(text!(
                    "option {side}_price has {len} entries, but the {side} has {count} points"
                )));
            }
        }
        Ok(shape)
    }

    fn worth_threads(&self, shape: Shape) -> bool {
        Bands::new(self.inner_shape(shape)).count() > 1
    }

    fn is_symmetric(&self) -> bool {
        self.source_price == self.target_price
    }

    fn keeps_totals(&self, have_prices: bool) -> bool {
        have_prices || self.source_price.is_some() || self.marginals.mass.is_some()
    }

    fn reserve(
        &self,
        space: &mut Workspace,
        allocator: &mut Allocator,
        shape: Shape,
        options: &Options,
        threads: usize,
    ) -> Result<()> {
        if options.power == f64::INFINITY {
            let inner = space.bottleneck.reserve(allocator, shape, options)?;
            return self.reserve_whole(space, allocator, inner, options, threads);
        } else if shape.distributed.is_none() {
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
        let call = &Call { inputs: self.priced(&call.inputs), ..*call };
        space.bottleneck.is_held = call.options.power == f64::INFINITY;
        if space.bottleneck.is_held {
            let mut bottleneck = std::mem::take(&mut space.bottleneck);
            let solved = bottleneck.solve(call, self.marginals.mass, &mut |call, visit| {
                let summary = self.solve_with_padding(space, call)?;
                space.ceiling = self.inner_shape(call.shape).is_padded.then_some(0.0);
                visit(space.entries(), space.problem.weights.balance.mass).map(|()| summary)
            });
            space.bottleneck = bottleneck;
            return solved;
        } else if call.shape.distributed.is_none() {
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
        space.useful.reserve(allocator, shape, threads)?;
        let is_kept = shape.d >= WIDE && shape.unpadded().entries() > SHORT;
        let bytes = if is_kept { options.spare_bytes() } else { 0.0 };
        space.problem.reserve_kept(allocator, shape, bytes)?;
        allocator.reserve(&mut space.missing, points)?;
        space.plan.reserve(allocator, points.max(entries))
    }

    fn solve_whole(&self, space: &mut Workspace, call: &Call<'_>) -> Result<Summary> {
        let summary = self.solve_with_padding(space, call)?;
        let mass = Some(space.problem.weights.balance.mass);
        Ok(match self.marginals.mass {
            _ if call.shape.is_priced => space.unprice(summary),
            Some(_) => Summary { mass, ..space.unpad(summary, call.options.tolerance) },
            None => Summary { mass, ..summary },
        })
    }

    /// Its plan has the entries of any padding too.
    fn solve_with_padding(&self, space: &mut Workspace, call: &Call<'_>) -> Result<Summary> {
        let kind = [self.marginals.mass.is_some(), call.shape.is_priced];
        let is_alike = std::mem::replace(&mut space.kind, kind) == kind;
        space.ceiling = None;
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
        match solved {
            Err(Error::Infeasible(_)) if self.marginals.mass.is_some() => Err(too_little_moves()),
            Err(Error::Infeasible(_)) if call.shape.is_priced => Err(Error::Infeasible(text!(
                "mass that has no finite price must be matched, and no plan does that; give both measures prices, or allow more pairs"
            ))),
            solved => solved,
        }
    }

    fn solve_padded(&self, space: &mut Workspace, call: &Call<'_>) -> Result<Summary> {
        let Workspace {
            problem,
            potentials,
            network,
            has_basis,
            multiscale,
            lattice,
            useful,
            missing,
            plan,
            ..
        } = space;
        let (team, options) = (call.team, call.options);
        team.enter(Phase::Setup);
        let problem =
            &mut problem.load_with(&call.inputs, call.shape, options.normalize, self.marginals)?;
        let (has_points, is_narrowed) = (problem.clouds().is_some(), useful.narrow(problem, team)?);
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
            team.tell_route(if is_narrowed {
                "network simplex on the useful pairs"
            } else {
                "network simplex"
            });
            *has_basis = true;
            network.reserve(&mut Allocator::allocating(), call.shape)?;
            let origin = match call.start {
                Start::Cold => Origin::Cold,
                Start::Warm if had_basis => network.keep_own(),
                _ => Origin::Guess,
            };
            let given = problem.cost;
            team.salvage(problem.keep_cost(team))?;
            let outcome =
                solve_by_rows((problem, potentials, plan), network, origin, simplex, call)?;
            // The certificate needs the points, to find costs that underflow.
            problem.cost = given;
            outcome
        };
        team.count(simplex.pivots, f64::NAN);
        team.enter(Phase::Results);
        potentials.centre(problem);
        let mut summary = certify(problem, plan, primal, potentials, options, missing)?;
        if is_narrowed && has_points {
            summary.distance = Some(summary.value.powf(1.0 / options.power));
        }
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
