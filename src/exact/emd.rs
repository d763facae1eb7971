//! The method `emd`: the network simplex on a shortlist, priced against the whole cost.
//!
//! Mass that is not yet placed pays a penalty above the guessed potentials. The penalty starts
//! small and is raised only as far as it must be: a huge one would swamp the costs in rounding.

use super::basis::{Arc, Basis};
use super::certificate::{Bill, certify, extract_plan};
use super::simplex::Simplex;
use super::{assignment, pricing, start};
use crate::entropic::{Scaling, ScalingSpace};
use crate::geometry::{
    Blockers, Inputs, Potentials, Problem, ProblemSpace, Shape, Shortlist, Start, Totals,
    too_little_moves,
};
use crate::plan::{Entry, SparsePlan, Stored};
use crate::runtime::{Buffer, Error, Limits, Result, Room, Status, Team};
use crate::solver::{Algorithm, Call, Linear, Method, Options, Parts, Summary};

/// Slots of the shortlist for each source and each target.
const SLOTS: usize = 16;
/// A cost with no more entries is quicker to list whole than to choose from.
const SHORT: usize = 4096;
/// The first penalty, and the one from which the whole cost is priced, in units of the list's slack.
/// Below that, raising the penalty is cheaper than a pass over the cost.
const FIRST_PENALTY: f64 = 4.0;
const PRICING_PENALTY: f64 = 16.0;
/// Small problems have a rough guess, and nothing to gain from staying near it.
const WHOLE_LIST_PENALTY: f64 = 64.0;
/// Potentials this many times the plan's mean cost may hold remains of the penalty or the guess.
const BLOATED: f64 = 4096.0;
/// Keeps sums of penalties and costs finite.
const MAX_PENALTY: f64 = 1e305;

/// Exact transport: minimises <T, C>, and proves the result with potentials.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Emd {
    pub(crate) mass: Option<f64>,
}

impl Emd {
    /// Balanced transport.
    pub fn new() -> Self {
        Self::default()
    }

    /// Partial transport: moves only this mass, and no more than its weight from or to a point.
    #[must_use]
    pub fn mass(self, mass: f64) -> Self {
        Self { mass: Some(mass) }
    }

    fn inner_shape(&self, shape: Shape) -> Shape {
        if self.mass.is_some() { shape.padded() } else { shape }
    }
}

#[derive(Default)]
pub struct Workspace {
    problem: ProblemSpace,
    potentials: Potentials,
    scaling: ScalingSpace,
    list: Shortlist,
    basis: Basis,
    arcs: Buffer<Arc>,
    missing: Buffer<f64>,
    plan: SparsePlan,
    /// Of a partial problem: the potential of the points that keep some of their mass.
    ceiling: Option<f64>,
}

impl Workspace {
    pub fn entries(&self) -> &[Entry] {
        self.plan.entries()
    }

    pub fn potentials(&self) -> [&[f64]; 2] {
        let padding = usize::from(self.ceiling.is_some());
        [&self.potentials.f, &self.potentials.g].map(|side| &side[..side.len() - padding])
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

    fn slopes(&self, side: usize) -> (&[f64], f64) {
        (self.potentials()[side], -self.ceiling.unwrap_or(0.0))
    }
}

impl Method for Emd {}

impl Algorithm for Emd {
    type Workspace = Workspace;
    const TAKES_METRIC: bool = true;
    const TAKES_POTENTIALS: bool = true;

    fn check(&self) -> Result<()> {
        Limits::POSITIVE.check("mass", self.mass.unwrap_or(1.0))
    }

    fn shape(&self, inputs: &Inputs<'_>) -> Result<Shape> {
        inputs.shape()
    }

    fn fit(
        &self,
        space: &mut Workspace,
        room: &mut Room,
        shape: Shape,
        options: &Options,
        threads: usize,
    ) -> Result<()> {
        let shape = self.inner_shape(shape);
        let points = shape.n + shape.m;
        let slots = Shortlist::capacity(shape, SLOTS).max(shape.entries().min(SHORT));
        space.list.fit(room, shape, slots)?;
        space.problem.fit(room, shape, options.ground(), threads)?;
        space.potentials.fit(room, shape)?;
        space.scaling.fit(room, shape)?;
        space.basis.fit(room, shape)?;
        room.fit(&mut space.arcs, points)?;
        room.fit(&mut space.missing, points)?;
        space.plan.fit(room, points)
    }

    fn solve(&self, space: &mut Workspace, call: &Call<'_>) -> Result<Summary> {
        let is_alike = space.ceiling.take().is_some() == self.mass.is_some();
        let start =
            if matches!(call.start, Start::Warm) && !is_alike { Start::Cold } else { call.start };
        let solved =
            self.solve_padded(space, &Call { shape: self.inner_shape(call.shape), start, ..*call });
        let summary = match solved {
            Ok(summary) if self.mass.is_some() => space.unpad(summary, call.options.tolerance),
            Err(Error::Infeasible(_)) if self.mass.is_some() => return Err(too_little_moves()),
            balanced => balanced?,
        };
        Ok(Summary { mass: Some(space.problem.weights.balance.mass), ..summary })
    }

    fn parts(space: &Workspace) -> Parts<'_> {
        Parts::linear(space, space.potentials())
    }
}

impl Emd {
    fn solve_padded(&self, space: &mut Workspace, call: &Call<'_>) -> Result<Summary> {
        let Workspace { problem, potentials, scaling, list, basis, arcs, missing, plan, .. } =
            space;
        let (team, options) = (call.team, call.options);
        let wanted = self.mass.map_or(Totals::Balanced, Totals::Padded);
        let problem =
            &mut problem.load_with(&call.inputs, call.shape, options.normalize, wanted)?;
        let is_cold = matches!(call.start, Start::Cold);

        list.allot(problem, SLOTS);
        potentials.start(problem, team, call.start, 0.0)?;
        if is_cold && !list.holds_everything {
            start::anneal(
                Scaling::new(problem, potentials, scaling, team),
                list,
                options.tolerance,
            )?;
        }
        for (g, &b) in potentials.g.iter_mut().zip(problem.b) {
            *g = if b == 0.0 {
                f64::NEG_INFINITY
            } else if g.is_finite() {
                *g
            } else {
                0.0
            };
        }
        pricing::choose(problem, team, potentials, list)?;
        if list.holds_everything {
            start::tighten_targets(potentials, list, problem.b);
        }

        let slack = start::listed_slack(potentials, list, arcs);
        let kept = if matches!(call.start, Start::Warm) { save_arcs(basis, arcs) } else { 0 };
        basis.set_weights(problem.a, problem.b, problem.mass);
        basis.uproot();
        start::reuse_arcs(basis, problem, &arcs[..kept])?;
        let mut simplex = Simplex::new(options.iteration_limit::<Self>());
        if is_cold && assignment::applies(problem, list) && simplex.spend(call.shape.n as u64) {
            assignment::place(basis, potentials, list);
        } else {
            start::place_greedily(basis, potentials, list, slack);
        }
        basis.close(|node| {
            let guess =
                potentials.f.get(node).unwrap_or_else(|| &potentials.g[node - call.shape.n]);
            if guess.is_finite() { *guess } else { 0.0 }
        });

        let blockers = &mut scaling.blockers;
        let mut search =
            Search { problem, team, potentials, list, basis, simplex, blockers, arcs, plan };
        let (stop, bill) = search.run(slack, options.tolerance)?;
        let iterations = search.simplex.pivots;

        potentials.finish(problem, team, 0.0)?;
        let summary = certify(problem, plan, bill, potentials, options, missing)?;
        let status = stop.unwrap_or(summary.status);
        Ok(Summary { status, iterations, warm_started: !is_cold, ..summary })
    }
}

fn save_arcs(basis: &Basis, out: &mut [Arc]) -> usize {
    let main = basis.carrying_arcs().filter(|&(_, flow)| flow > basis.dust());
    out.iter_mut().zip(main).map(|(out, (arc, _))| *out = arc).count()
}

struct Search<'a, 'p> {
    problem: &'a mut Problem<'p>,
    team: Team<'a>,
    potentials: &'a mut Potentials,
    list: &'a mut Shortlist,
    basis: &'a mut Basis,
    simplex: Simplex,
    blockers: &'a mut Blockers,
    arcs: &'a mut [Arc],
    plan: &'a mut SparsePlan,
}

impl Search<'_, '_> {
    /// Ends with an optimal basis unless it returns a stop, and with feasible potentials either way.
    fn run(&mut self, slack: f64, tolerance: f64) -> Result<(Option<Status>, Bill)> {
        let bound = self.problem.survey().bound;
        let mut unit =
            [slack, 1e-3 * bound, 1.0].into_iter().find(|&unit| unit > 0.0).unwrap_or(1.0);
        let guessed = self.basis.tops().fold(0.0, |most, top| self.basis.cost[top].abs().max(most));
        // No path through the allowed pairs costs more than this.
        let sufficient =
            (4.0 * (self.basis.root() as f64 * bound + guessed) + unit).min(MAX_PENALTY);
        let first = if self.list.holds_everything { WHOLE_LIST_PENALTY } else { FIRST_PENALTY };
        let (mut penalty, mut growth) = (unit * first, 4.0f64);
        self.basis.raise_penalty(penalty, 0);
        let (mut excused, mut last_bloat) = (0, f64::INFINITY);
        loop {
            let stop = self.simplex.optimise(self.basis, self.list, self.team);
            let unplaced = self.basis.has_unplaced_mass(excused);
            let mut step = penalty;
            if stop.is_some() || !unplaced || penalty >= PRICING_PENALTY * unit {
                let violated = pricing::price(
                    self.problem,
                    self.team,
                    self.basis,
                    self.potentials,
                    self.list,
                )?;
                if stop.is_some() {
                    return Ok((stop, extract_plan(self.basis, self.problem, true, self.plan)?));
                } else if violated > 0 {
                    step = if penalty < 1024.0 * unit { penalty } else { 0.0 };
                } else if unplaced && penalty < sufficient {
                    self.blockers.check(
                        self.problem,
                        self.team,
                        &self.potentials.g,
                        (tolerance, [1.0; 2]),
                    )?;
                    step = (penalty * growth).min(sufficient);
                    growth *= growth;
                } else if unplaced {
                    // What is left cannot be placed. The certificate judges whether it matters.
                    self.blockers.check(
                        self.problem,
                        self.team,
                        &self.potentials.g,
                        (tolerance, [1.0; 2]),
                    )?;
                    excused = self.basis.unplaced_mass();
                    continue;
                } else {
                    let bill = extract_plan(self.basis, self.problem, false, self.plan)?;
                    let (heights, costs) = (self.basis.mean_height(), bill.main_cost);
                    if heights <= BLOATED * costs || heights >= 0.5 * last_bloat {
                        return Ok((None, bill));
                    }
                    self.replant();
                    unit = if costs > 0.0 { unit.min(costs) } else { unit };
                    (last_bloat, penalty, growth) = (heights, unit, 4.0);
                    continue;
                }
            }
            if unplaced {
                self.basis.raise_penalty(step, excused);
                penalty += step;
            }
        }
    }

    /// Keeps the plan, but forgets the arcs with next to no flow and the penalty, and so the large
    /// potentials that only they caused.
    fn replant(&mut self) {
        let kept = save_arcs(self.basis, self.arcs);
        self.basis.uproot();
        self.arcs[..kept].iter().for_each(|&arc| self.basis.offer(arc));
        self.basis.close(|_| 0.0);
        self.basis.centre_subtrees();
    }
}
