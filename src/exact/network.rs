//! One linear problem by the network simplex on a shortlist, priced against the whole cost.

use super::basis::{Arc, Basis};
use super::certificate::{BLOATED, PrimalCost, extract_plan};
use super::penalty::{MAX_PENALTY, Penalty};
use super::pricing::{Pricer, Searchable};
use super::search::Search;
use super::simplex::Simplex;
use super::tuning::{FIRST_PENALTY, LEVEL_PENALTY, SHORT, SLOTS, WHOLE_LIST_PENALTY};
use super::{assignment, start};
use crate::entropic::{Online, Scaling, ScalingSpace};
use crate::geometry::{Potentials, Problem, Shortlist};
use crate::input::Shape;
use crate::plan::SparsePlan;
use crate::runtime::{Allocator, Buffer, Phase, Result, Status, Team};
use crate::simd;
use crate::solver::Call;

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
    /// That g is a good guess, and the network has kept this many arcs of the last plan.
    Arcs(usize),
}

/// How a solve ended, and what its plan costs.
pub struct Outcome {
    pub stop: Option<Status>,
    pub primal: PrimalCost,
    /// False if the pass that makes the potentials feasible was abandoned.
    pub has_potentials: bool,
}

#[derive(Default)]
pub struct Network {
    scaling: ScalingSpace,
    list: Shortlist,
    basis: Basis,
    arcs: Buffer<Arc>,
    /// Scratch, with an item a point of the longer side.
    slacks: Buffer<f64>,
}

impl Network {
    pub fn reserve(&mut self, allocator: &mut Allocator, shape: Shape) -> Result<()> {
        let slots = Shortlist::capacity(shape, SLOTS).max(shape.entries().min(SHORT));
        self.list.reserve(allocator, shape, slots)?;
        self.scaling.reserve(allocator, shape)?;
        self.basis.reserve(allocator, shape)?;
        allocator.reserve(&mut self.slacks, shape.n.max(shape.m))?;
        allocator.reserve(&mut self.arcs, shape.n + shape.m)
    }

    /// Keeps the arcs of a plan for the next solve. Leaves should come first.
    pub fn keep(&mut self, arcs: impl Iterator<Item = Arc>) -> Origin {
        Origin::Arcs(self.arcs.iter_mut().zip(arcs).map(|(out, arc)| *out = arc).count())
    }

    /// Keeps those of the last solve.
    pub fn keep_own(&mut self) -> Origin {
        Origin::Arcs(self.basis.save_arcs(&mut self.arcs))
    }

    /// Solves the last problem, of these weights, for another dense cost, from the same tree.
    /// Returns false, and may have spoilt the plan, if the list did not hold the whole cost or the
    /// old penalty does not suit.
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
        searchable: Option<Searchable<'_>>,
        origin: Origin,
        simplex: &mut Simplex,
        Call { team, options, .. }: &Call<'_>,
    ) -> Result<Outcome> {
        // A short problem is over too soon for the clock to be read at each of its turns.
        let is_short = problem.shape.entries() <= SHORT;
        team.enter(if is_short { Phase::Pivots } else { Phase::Start });
        let team = if is_short { team.with_phases(false) } else { *team };
        self.list.allot(problem, SLOTS);
        self.guess_potentials(problem, potentials, origin, (team, options.tolerance))?;
        let is_finest = searchable.as_ref().is_none_or(|own| !own.is_coarse);
        let mut pricer =
            Pricer { searchable: searchable.filter(|_| !self.list.holds_everything), team };
        pricer.choose(problem, potentials, &mut self.list)?;
        let slack = self.place_first_basis(problem, potentials, origin, simplex)?;
        let Self { scaling: ScalingSpace { hall, .. }, list, basis, arcs, .. } = self;
        let first = match pricer.searchable {
            Some(_) => LEVEL_PENALTY,
            None if list.holds_everything => WHOLE_LIST_PENALTY,
            None => FIRST_PENALTY,
        };
        let penalty = Penalty::begin(basis, first, slack, problem.survey().bound);
        let search = &mut Search {
            problem,
            pricer,
            potentials,
            list,
            basis,
            simplex,
            hall,
            arcs,
            plan,
            is_finest,
        };
        match team.salvage(search.run(penalty, options.tolerance))? {
            Some((stop, primal)) => Ok(Outcome { stop, primal, has_potentials: true }),
            None => {
                let primal = extract_plan(basis, problem, true, plan)?;
                Ok(Outcome { stop: team.poll(), primal, has_potentials: false })
            }
        }
    }

    /// Leaves a g that is finite at the targets with weight, and -inf at the others.
    fn guess_potentials(
        &mut self,
        problem: &mut Problem<'_>,
        potentials: &mut Potentials,
        origin: Origin,
        (team, tolerance): (Team<'_>, f64),
    ) -> Result<()> {
        if origin == Origin::Cold && !self.list.holds_everything && team.poll().is_none() {
            let kernel = &mut Online::default();
            start::anneal(
                Scaling::new(problem, potentials, (kernel, &mut self.scaling), team),
                &self.list,
                tolerance,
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
        Ok(())
    }

    /// Places what mass it can on listed arcs, and the rest at the root. Returns the list's slack.
    fn place_first_basis(
        &mut self,
        problem: &Problem<'_>,
        potentials: &mut Potentials,
        origin: Origin,
        simplex: &mut Simplex,
    ) -> Result<f64> {
        let (Self { list, basis, arcs, slacks, .. }, n) = (self, problem.shape.n);
        if list.holds_everything {
            start::tighten_targets(potentials, list, problem.b);
        }
        basis.set_weights(problem.a, problem.b, problem.mass);
        let slack = start::listed_slack(potentials, list, slacks);
        basis.uproot();
        if let Origin::Arcs(kept) = origin {
            start::reuse_arcs(basis, problem, &arcs[..kept])?;
        }
        if origin == Origin::Cold && assignment::applies(problem, list) && simplex.spend(n as u64) {
            assignment::place(basis, potentials, list);
        } else {
            start::place_greedily(basis, potentials, list, slack, slacks);
        }
        basis.close(|node| {
            let guess = potentials.f.get(node).unwrap_or_else(|| &potentials.g[node - n]);
            if guess.is_finite() { *guess } else { 0.0 }
        });
        Ok(slack)
    }
}
