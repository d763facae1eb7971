//! One linear problem by the network simplex on a shortlist, priced against the whole cost.

use super::basis::{Arc, Basis};
use super::certificate::{BLOATED, PrimalCost, extract_plan};
use super::flow::{Flow, Units};
use super::penalty::{MAX_PENALTY, Penalty};
use super::pricing::Pricer;
use super::search::Search;
use super::simplex::Simplex;
use super::tuning::{
    FIRST_PENALTY, LEVEL_PENALTY, PLANTED_SLOTS, SHORT, SLOTS, UNLISTED, WHOLE_LIST_PENALTY,
};
use super::{assignment, start};
use crate::geometry::{BoundingHierarchy, Potentials, Problem, Shortlist};
use crate::input::Shape;
use crate::plan::SparsePlan;
use crate::runtime::{Allocator, Buffer, Phase, Result, Status, Team};
use crate::simd;
use crate::sweeps::{Online, Scaling, ScalingSpace};

/// A problem, and its potentials: a guess of g on the way in.
pub struct Instance<'a, 'p> {
    pub problem: &'a mut Problem<'p>,
    pub potentials: &'a mut Potentials,
    /// Arranged around the targets, if the rows can be searched.
    pub bounds: Option<&'a mut BoundingHierarchy>,
}

/// What a solve knows at its start, beyond the g at hand.
pub enum Origin<'a> {
    Cold,
    /// That g is a good guess.
    Guess,
    /// That g is a good guess, and the network has kept this many arcs of the last plan.
    Arcs(usize),
    /// That g is a good guess, and this plan is feasible. Its prices are costs.
    Plan(&'a mut [Flow], Units),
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
        self.scaling.reserve(allocator, shape)?;
        self.reserve_with(allocator, shape, SLOTS)
    }

    /// What `improve` takes. A `solve` from a plan needs no more, within a `reserve`.
    pub fn reserve_planted(&mut self, allocator: &mut Allocator, shape: Shape) -> Result<()> {
        self.reserve_with(allocator, shape, PLANTED_SLOTS)
    }

    fn reserve_with(
        &mut self,
        allocator: &mut Allocator,
        shape: Shape,
        per_point: usize,
    ) -> Result<()> {
        let slots = Shortlist::capacity(shape, per_point).max(shape.entries().min(SHORT));
        self.list.reserve(allocator, shape, slots)?;
        self.basis.reserve(allocator, shape)?;
        allocator.reserve(&mut self.slacks, shape.n.max(shape.m))?;
        allocator.reserve(&mut self.arcs, shape.n + shape.m)
    }

    /// Keeps the arcs of a plan for the next solve. Leaves should come first.
    pub fn keep(&mut self, arcs: impl Iterator<Item = Arc>) -> Origin<'static> {
        Origin::Arcs(self.arcs.iter_mut().zip(arcs).map(|(out, arc)| *out = arc).count())
    }

    /// Keeps those of the last solve.
    pub fn keep_own(&mut self) -> Origin<'static> {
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
        let (Self { list, basis, arcs, .. }, size) = (self, simd::active().magnitude(cost));
        let Some(listed) = list.as_dense(cost.len()).filter(|_| size < MAX_PENALTY) else {
            return false;
        };
        listed.copy_from_slice(cost);
        basis.reprice(cost);
        if Simplex::new(u64::MAX).optimise(basis, list, arcs, team).is_some()
            || basis.has_unplaced_mass(0)
        {
            return false;
        }
        plan.clear();
        let mut paid = 0.0;
        for (arc, flow) in basis.carrying_arcs() {
            let (i, j) = (arc.source as usize, arc.target as usize - a.len());
            let mass = basis.units.mass_of(flow).min(a[i]).min(b[j]);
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
        problem: &Problem<'_>,
        potentials: &mut Potentials,
        plan: &mut SparsePlan,
    ) -> Result<PrimalCost> {
        potentials.f.fill(0.0);
        potentials.g.fill(0.0);
        self.basis.set_weights(problem.a, problem.b, problem.mass);
        self.basis.uproot();
        self.basis.close(|_| 0.0);
        extract_plan(&self.basis, problem, true, plan)
    }

    /// Lowers the cost of a feasible plan, with at most so many passes that price the whole cost.
    /// Unless it fails, `flows` and `potential` then tell the result.
    pub fn improve(
        &mut self,
        Instance { problem, potentials, bounds }: Instance<'_, '_>,
        (plan, units): (&mut [Flow], Units),
        pricings: usize,
        (simplex, team): (&mut Simplex, Team<'_>),
    ) -> Result<()> {
        let mut origin = Origin::Plan(plan, units);
        let mut pricer = self.shortlist((problem, potentials, bounds), &origin, (team, 0.0))?;
        self.place_first_basis(problem, potentials, &mut origin, simplex)?;
        let Self { list, basis, arcs, .. } = self;
        for left in (0..=pricings).rev() {
            team.enter(Phase::Pivots);
            let stop = simplex.optimise(basis, list, arcs, team);
            team.count(simplex.pivots, f64::NAN);
            if stop.is_some() || left == 0 || list.holds_everything {
                break;
            }
            team.enter(Phase::Pricing);
            if team
                .salvage(pricer.price(problem, basis, potentials, list))?
                .is_none_or(|violated| violated == 0)
            {
                break;
            }
        }
        Ok(())
    }

    /// Makes a basis of a feasible plan, whose prices are costs. Its trees hang at the potentials `f`.
    pub fn plant(&mut self, plan: &mut [Flow], units: Units, f: &[f64]) {
        self.basis.plant(plan, units, f);
    }

    /// Pivots from the planted basis on these few arcs of each row, and no others.
    pub fn optimise_on<I: Iterator<Item = (usize, f64)>>(
        &mut self,
        arcs: impl Fn(usize) -> I,
        (simplex, team): (&mut Simplex, Team<'_>),
    ) -> Option<Status> {
        self.list.write(arcs);
        team.enter(Phase::Pivots);
        let stop = simplex.optimise(&mut self.basis, &self.list, &mut self.arcs, team);
        team.count(simplex.pivots, f64::NAN);
        stop
    }

    /// Every flow of the basis on a real arc, with its target's potential.
    pub fn flows(&self) -> impl Iterator<Item = Flow> {
        let (basis, root) = (&self.basis, self.basis.root());
        let nodes = (0..root)
            .filter(move |&node| (basis.parent[node] as usize) < root && basis.flow[node] > 0);
        nodes.map(|node| {
            let Arc { source, target, .. } = basis.arc_above(node);
            let price = -basis.potential[target as usize];
            Flow { amount: basis.flow[node], source, target: target - basis.n as u32, price }
        })
    }

    /// The basis's f, on side 0, or its g.
    pub fn potential(&self, side: usize, k: usize) -> f64 {
        if side == 0 { self.basis.potential[k] } else { -self.basis.potential[self.basis.n + k] }
    }

    /// Leaves the plan, and feasible potentials at the points that have weight. It does nothing, and
    /// returns nothing, if it is given a guess that a cold start would beat.
    pub fn solve(
        &mut self,
        Instance { problem, potentials, bounds }: Instance<'_, '_>,
        mut origin: Origin<'_>,
        (plan, tolerance): (&mut SparsePlan, f64),
        (simplex, team): (&mut Simplex, Team<'_>),
    ) -> Result<Option<Outcome>> {
        // A short problem is over too soon for the clock to be read at each of its turns.
        let is_short = problem.shape.entries() <= SHORT;
        team.enter(if is_short { Phase::Pivots } else { Phase::Start });
        let team = if is_short { team.with_phases(false) } else { team };
        let pricer = self.shortlist((problem, potentials, bounds), &origin, (team, tolerance))?;
        if matches!(origin, Origin::Guess | Origin::Arcs(_)) && self.misses_targets(problem) {
            return Ok(None);
        }
        let slack = self.place_first_basis(problem, potentials, &mut origin, simplex)?;
        let Self { scaling: ScalingSpace { hall, .. }, list, basis, arcs, .. } = self;
        let first = match pricer.bounds {
            Some(_) => LEVEL_PENALTY,
            None if list.holds_everything => WHOLE_LIST_PENALTY,
            None => FIRST_PENALTY,
        };
        let penalty = Penalty::begin(basis, first, slack, problem.survey().bound);
        let search =
            &mut Search { problem, pricer, potentials, list, basis, simplex, hall, arcs, plan };
        Ok(Some(match team.salvage(search.run(penalty, tolerance))? {
            Some((stop, primal)) => Outcome { stop, primal, has_potentials: true },
            None => {
                let primal = extract_plan(basis, problem, true, plan)?;
                Outcome { stop: team.poll(), primal, has_potentials: false }
            }
        }))
    }

    /// Lists the arcs that the guess makes likely, and returns what keeps the list up.
    fn shortlist<'a>(
        &mut self,
        (problem, potentials, bounds): (
            &mut Problem<'_>,
            &mut Potentials,
            Option<&'a mut BoundingHierarchy>,
        ),
        origin: &Origin<'_>,
        (team, tolerance): (Team<'a>, f64),
    ) -> Result<Pricer<'a>> {
        if let Origin::Plan(plan, _) = origin {
            let (shares, share) = (&mut *self.slacks, 1.0 / plan.len() as f64);
            shares.fill(0.0);
            plan.iter().for_each(|entry| shares[entry.source as usize] += share);
            self.list.allot(problem, PLANTED_SLOTS, |i| shares[i]);
        } else {
            self.list.allot(problem, SLOTS, |i| problem.a[i] / problem.mass);
        }
        let tied = self.guess_potentials(
            problem,
            potentials,
            matches!(origin, Origin::Cold),
            (team, tolerance),
        )?;
        let mut pricer = Pricer { bounds: bounds.filter(|_| !self.list.holds_everything), team };
        pricer.choose(problem, potentials, &mut self.list, tied)?;
        team.ranks().agreed().map(|()| pricer)
    }

    /// Under a guess that has nothing to do with the problem, a few targets are on every list.
    fn misses_targets(&mut self, problem: &Problem<'_>) -> bool {
        if self.list.holds_everything {
            return false;
        }
        let unlisted = &mut self.slacks[..problem.b.len()];
        unlisted.copy_from_slice(problem.b);
        (0..problem.a.len())
            .flat_map(|i| self.list.row(i).0)
            .for_each(|&j| unlisted[j as usize] = 0.0);
        simd::active().total(unlisted) > UNLISTED * problem.mass
    }

    /// Leaves a g that is finite at the targets with weight, and -inf at the others. Returns the
    /// difference below which it cannot rank reduced costs.
    fn guess_potentials(
        &mut self,
        problem: &mut Problem<'_>,
        potentials: &mut Potentials,
        is_cold: bool,
        (team, tolerance): (Team<'_>, f64),
    ) -> Result<f64> {
        let mut tied = 0.0;
        let is_large = !self.list.holds_everything || start::is_lopsided(problem.shape);
        if is_cold && is_large && team.poll().is_none() {
            let kernel = &mut Online::default();
            tied = start::anneal(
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
        Ok(tied)
    }

    /// Places what mass it can on listed arcs, and the rest at the root. Returns the list's slack.
    fn place_first_basis(
        &mut self,
        problem: &Problem<'_>,
        potentials: &mut Potentials,
        origin: &mut Origin<'_>,
        simplex: &mut Simplex,
    ) -> Result<f64> {
        let (Self { list, basis, arcs, slacks, .. }, n) = (self, problem.shape.n);
        if let Origin::Plan(plan, units) = origin {
            basis.plant(plan, *units, &potentials.f);
            return Ok(0.0);
        }
        // Each of many targets then goes to the best of a few sources.
        let is_wide = start::is_lopsided(problem.shape) && problem.shape.m > n;
        if list.holds_everything || is_wide {
            start::tighten_targets(potentials, list, problem.b);
        }
        basis.set_weights(problem.a, problem.b, problem.mass);
        let slack = start::listed_slack(potentials, list, slacks);
        basis.uproot();
        if let Origin::Arcs(kept) = *origin {
            start::reuse_arcs(basis, problem, &arcs[..kept])?;
        }
        if matches!(origin, Origin::Cold)
            && assignment::applies(problem, list)
            && simplex.spend(n as u64)
        {
            assignment::place(basis, potentials, list);
        } else {
            start::place_greedily(basis, potentials, list, (slack, is_wide), slacks);
        }
        basis.close(|node| {
            let guess = potentials.f.get(node).unwrap_or_else(|| &potentials.g[node - n]);
            if guess.is_finite() { *guess } else { 0.0 }
        });
        Ok(slack)
    }
}
