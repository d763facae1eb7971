//! One linear problem by the network simplex on a shortlist, priced against the whole cost.
//!
//! Mass that is not yet placed pays a penalty above the guessed potentials. The penalty starts
//! small and is raised only as far as it must be: a huge one would swamp the costs in rounding.

use super::basis::{Arc, Basis};
use super::certificate::{BLOATED, PrimalCost, extract_plan};
use super::pricing::{Near, Pricer};
use super::simplex::Simplex;
use super::{assignment, start};
use crate::entropic::{Online, Scaling, ScalingSpace};
use crate::geometry::{HallCertificate, Potentials, Problem, Shortlist};
use crate::input::Shape;
use crate::plan::SparsePlan;
use crate::runtime::{Allocator, Buffer, Result, Status, Team};
use crate::simd;
use crate::solver::Call;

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
/// A guess from a coarser problem is good nearby, but far off from one region to another.
const LEVEL_PENALTY: f64 = 256.0;
/// Keeps sums of penalties and costs finite.
const MAX_PENALTY: f64 = 1e305;

/// A problem, and where its results go.
pub struct Instance<'a, 'p> {
    pub problem: &'a mut Problem<'p>,
    pub potentials: &'a mut Potentials,
    pub plan: &'a mut SparsePlan,
}

/// What a solve knows at its start, beyond the g at hand.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Cold,
    /// That g is a good guess.
    Guess,
    /// So are this many arcs that the network has kept.
    Arcs(usize),
}

/// How a solve ended, and what its plan costs.
pub struct Outcome {
    pub stop: Option<Status>,
    pub primal: PrimalCost,
    /// False if the pass that makes them feasible was abandoned.
    pub has_potentials: bool,
}

#[derive(Default)]
pub struct Network {
    scaling: ScalingSpace,
    list: Shortlist,
    basis: Basis,
    arcs: Buffer<Arc>,
}

impl Network {
    pub fn reserve(&mut self, allocator: &mut Allocator, shape: Shape) -> Result<()> {
        let slots = Shortlist::capacity(shape, SLOTS).max(shape.entries().min(SHORT));
        self.list.reserve(allocator, shape, slots)?;
        self.scaling.reserve(allocator, shape)?;
        self.basis.reserve(allocator, shape)?;
        allocator.reserve(&mut self.arcs, shape.n + shape.m)
    }

    /// Keeps the arcs of a plan for the next solve. Leaves should come first.
    pub fn keep(&mut self, arcs: impl Iterator<Item = Arc>) -> Origin {
        Origin::Arcs(self.arcs.iter_mut().zip(arcs).map(|(out, arc)| *out = arc).count())
    }

    /// Keeps those of the last solve.
    pub fn keep_own(&mut self) -> Origin {
        Origin::Arcs(save_arcs(&self.basis, &mut self.arcs))
    }

    /// Solves the last problem, of these weights, for another dense cost, from the same tree.
    /// It declines unless the list held the whole cost, or if the old penalty does not suit.
    pub fn resume(
        &mut self,
        (cost, [a, b]): (&[f64], [&[f64]; 2]),
        Potentials { f, g, .. }: &mut Potentials,
        plan: &mut SparsePlan,
        team: Team<'_>,
    ) -> bool {
        let (Self { list, basis, .. }, size) = (self, simd::active().magnitude(cost));
        let Some(listed) = list.as_dense(cost.len()).filter(|_| size < MAX_PENALTY) else {
            return false;
        };
        listed.copy_from_slice(cost);
        basis.reprice(cost);
        if Simplex::new(u64::MAX).optimise(basis, list, team).is_some()
            || basis.has_unplaced_mass(0)
        {
            return false;
        }
        plan.clear();
        let mut paid = 0.0;
        for (arc, flow) in basis.carrying_arcs() {
            let (i, j) = (arc.source as usize, arc.target as usize - a.len());
            let mass = basis.mass_of(flow).min(a[i]).min(b[j]);
            plan.push(i, j, mass);
            paid += mass * arc.cost.abs();
        }
        f.copy_from_slice(&basis.potential[..a.len()]);
        g.iter_mut().zip(&basis.potential[a.len()..]).for_each(|(g, potential)| *g = -potential);
        basis.mean_potential() * simd::active().total(a) <= BLOATED * paid
    }

    /// The plan of the north-west corner rule, and potentials of 0, which are feasible if no cost is negative.
    pub fn give_up(
        &mut self,
        Instance { problem, potentials, plan }: Instance<'_, '_>,
    ) -> Result<PrimalCost> {
        potentials.f.fill(0.0);
        potentials.g.fill(0.0);
        self.basis.set_weights(problem.a, problem.b, problem.mass);
        self.basis.uproot();
        self.basis.close(|_| 0.0);
        extract_plan(&self.basis, problem, true, plan)
    }

    /// Leaves the plan, and feasible potentials at the points that have weight.
    pub fn solve(
        &mut self,
        Instance { problem, potentials, plan }: Instance<'_, '_>,
        near: Option<Near<'_>>,
        origin: Origin,
        simplex: &mut Simplex,
        Call { team, options, .. }: &Call<'_>,
    ) -> Result<Outcome> {
        let (Self { scaling, list, basis, arcs }, n) = (self, problem.shape.n);
        list.allot(problem, SLOTS);
        if origin == Origin::Cold && !list.holds_everything && team.poll().is_none() {
            start::anneal(
                Scaling::new(problem, potentials, (&mut Online::default(), scaling), *team),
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
        let mut pricer = Pricer { near: near.filter(|_| !list.holds_everything), team: *team };
        pricer.choose(problem, potentials, list)?;
        if list.holds_everything {
            start::tighten_targets(potentials, list, problem.b);
        }

        basis.set_weights(problem.a, problem.b, problem.mass);
        let slack = start::listed_slack(potentials, list, &mut basis.cost);
        basis.uproot();
        if let Origin::Arcs(kept) = origin {
            start::reuse_arcs(basis, problem, &arcs[..kept])?;
        }
        if origin == Origin::Cold && assignment::applies(problem, list) && simplex.spend(n as u64) {
            assignment::place(basis, potentials, list);
        } else {
            start::place_greedily(basis, potentials, list, slack);
        }
        basis.close(|node| {
            let guess = potentials.f.get(node).unwrap_or_else(|| &potentials.g[node - n]);
            if guess.is_finite() { *guess } else { 0.0 }
        });

        let hall = &mut scaling.hall;
        let search =
            &mut Search { problem, pricer, potentials, list, basis, simplex, hall, arcs, plan };
        match team.salvage(search.run(slack, options.tolerance))? {
            Some((stop, primal)) => Ok(Outcome { stop, primal, has_potentials: true }),
            None => {
                let primal = extract_plan(basis, problem, true, plan)?;
                Ok(Outcome { stop: team.poll(), primal, has_potentials: false })
            }
        }
    }
}

fn save_arcs(basis: &Basis, out: &mut [Arc]) -> usize {
    let main = basis.carrying_arcs().filter(|&(_, flow)| flow > basis.round_off());
    out.iter_mut().zip(main).map(|(out, (arc, _))| *out = arc).count()
}

struct Search<'a, 'p, 'n> {
    problem: &'a mut Problem<'p>,
    pricer: Pricer<'n>,
    potentials: &'a mut Potentials,
    list: &'a mut Shortlist,
    basis: &'a mut Basis,
    simplex: &'a mut Simplex,
    hall: &'a mut HallCertificate,
    arcs: &'a mut [Arc],
    plan: &'a mut SparsePlan,
}

impl Search<'_, '_, '_> {
    /// Ends with an optimal basis unless it returns a stop, and with feasible potentials either way.
    fn run(&mut self, slack: f64, tolerance: f64) -> Result<(Option<Status>, PrimalCost)> {
        let bound = self.problem.survey().bound;
        let mut unit =
            [slack, 1e-3 * bound, 1.0].into_iter().find(|&unit| unit > 0.0).unwrap_or(1.0);
        let guessed = self.basis.tops().fold(0.0, |most, top| self.basis.cost[top].abs().max(most));
        // No path through the allowed pairs costs more than this.
        let sufficient =
            (4.0 * (self.basis.root() as f64 * bound + guessed) + unit).min(MAX_PENALTY);
        let first = match self.pricer.near {
            Some(_) => LEVEL_PENALTY,
            None if self.list.holds_everything => WHOLE_LIST_PENALTY,
            None => FIRST_PENALTY,
        };
        let (mut penalty, mut growth) = (unit * first, 4.0f64);
        self.basis.raise_penalty(penalty, 0);
        let (mut excused, mut last_bloat, mut last_pruned) = (0, f64::INFINITY, f64::INFINITY);
        loop {
            let stop = self.simplex.optimise(self.basis, self.list, self.pricer.team);
            let unplaced = self.basis.has_unplaced_mass(excused);
            let mut step = penalty;
            if stop.is_some() || !unplaced || penalty >= PRICING_PENALTY * unit {
                let violated =
                    self.pricer.price(self.problem, self.basis, self.potentials, self.list)?;
                if stop.is_some() {
                    return Ok((stop, extract_plan(self.basis, self.problem, true, self.plan)?));
                } else if violated > 0 {
                    step = if penalty < 1024.0 * unit { penalty } else { 0.0 };
                } else if unplaced {
                    let (team, g) = (self.pricer.team, &self.potentials.g);
                    self.hall.check(self.problem, team, g, (tolerance, [1.0; 2]))?;
                    if penalty >= sufficient {
                        // What is left cannot be placed. The certificate judges whether it matters.
                        excused = self.basis.unplaced_mass();
                        continue;
                    }
                    step = (penalty * growth).min(sufficient);
                    growth *= growth;
                } else {
                    let primal = extract_plan(self.basis, self.problem, false, self.plan)?;
                    let (node_potentials, costs) = (self.basis.mean_potential(), primal.main_cost);
                    if node_potentials > BLOATED * costs && node_potentials < 0.5 * last_bloat {
                        self.replant();
                        last_bloat = node_potentials;
                    } else if !primal.explains(node_potentials)
                        && node_potentials < 0.5 * last_pruned
                    {
                        // Placing the light points again has brought the penalty back.
                        self.basis.prune();
                        (last_bloat, last_pruned) = (0.0, node_potentials);
                    } else {
                        return Ok((None, primal));
                    }
                    unit = if costs > 0.0 { unit.min(costs) } else { unit };
                    (penalty, growth) = (unit, 4.0);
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
