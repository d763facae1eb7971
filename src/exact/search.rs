//! The outer loop of the simplex: pivots on the shortlist, and passes that price the whole cost.

use super::basis::{Arc, Basis};
use super::certificate::{BLOATED, MET, PrimalCost, TIGHT, extract_plan};
use super::penalty::Penalty;
use super::pricing::Pricer;
use super::simplex::Simplex;
use crate::geometry::{HallCertificate, Potentials, Problem, Shortlist};
use crate::plan::SparsePlan;
use crate::runtime::{Phase, Result, Status, sum};

pub struct Search<'a, 'p, 'n> {
    pub problem: &'a mut Problem<'p>,
    pub pricer: Pricer<'n>,
    pub potentials: &'a mut Potentials,
    pub list: &'a mut Shortlist,
    pub basis: &'a mut Basis,
    pub simplex: &'a mut Simplex,
    pub hall: &'a mut HallCertificate,
    pub arcs: &'a mut [Arc],
    pub plan: &'a mut SparsePlan,
}

/// The mean potential at the last repair of each kind. Another must halve it.
struct Repairs {
    replanted: f64,
    pruned: f64,
}

impl Search<'_, '_, '_> {
    /// Unless it returns a stop, it ends with an optimal basis, or with one that meets a loose
    /// tolerance. The potentials are feasible either way.
    pub fn run(
        &mut self,
        mut penalty: Penalty,
        tolerance: f64,
    ) -> Result<(Option<Status>, PrimalCost)> {
        let mut repairs = Repairs { replanted: f64::INFINITY, pruned: f64::INFINITY };
        loop {
            let stop = self.pivot();
            let has_unplaced_mass = penalty.is_paid(self.basis);
            if stop.is_none() && has_unplaced_mass && penalty.is_low() {
                penalty.double(self.basis);
                continue;
            }
            let is_optimal = self.price(has_unplaced_mass)?;
            match (is_optimal, has_unplaced_mass) {
                _ if stop.is_some() => {
                    return Ok((stop, extract_plan(self.basis, self.problem, true, self.plan)?));
                }
                (false, false) if tolerance > TIGHT && self.meets(MET * tolerance) => {
                    return Ok((None, extract_plan(self.basis, self.problem, false, self.plan)?));
                }
                (false, false) => {}
                (false, true) => penalty.double(self.basis),
                (true, true) => {
                    self.hall.check(
                        self.problem,
                        self.pricer.team,
                        &self.potentials.g,
                        (tolerance, [1.0; 2]),
                    )?;
                    penalty.escalate(self.basis);
                }
                (true, false) => {
                    let primal = extract_plan(self.basis, self.problem, false, self.plan)?;
                    if !self.repair(primal, &mut repairs) {
                        return Ok((None, primal));
                    }
                    penalty.restart(primal.main_cost);
                }
            }
        }
    }

    fn pivot(&mut self) -> Option<Status> {
        self.pricer.team.enter(Phase::Pivots);
        let stop = self.simplex.optimise(self.basis, self.list, self.arcs, self.pricer.team);
        self.pricer.team.count(self.simplex.pivots, f64::NAN);
        stop
    }

    /// Lists the arcs of the whole cost that would improve the basis, and tells whether there were none.
    fn price(&mut self, has_unplaced_mass: bool) -> Result<bool> {
        let team = self.pricer.team;
        team.enter(Phase::Pricing);
        let violated = self.pricer.price(self.problem, self.basis, self.potentials, self.list)?;
        team.tell_bounds(|| {
            [self.lower_bound(), if has_unplaced_mass { f64::NAN } else { self.paid(|cost| cost) }]
        });
        Ok(violated == 0)
    }

    fn lower_bound(&self) -> f64 {
        let means = self.potentials.means(self.problem, |x| if x.is_finite() { x } else { 0.0 });
        self.problem.mass * sum(means)
    }

    fn paid(&self, of: fn(f64) -> f64) -> f64 {
        sum(self
            .basis
            .carrying_arcs()
            .map(|(arc, flow)| self.basis.units.mass_of(flow) * of(arc.cost)))
    }

    fn meets(&self, tolerance: f64) -> bool {
        self.paid(|cost| cost) - self.lower_bound() <= tolerance * self.paid(f64::abs)
    }

    /// Takes the remains of the penalty and the guess out of potentials that they have swollen, which
    /// would spoil the certificate. Tells whether it did.
    fn repair(&mut self, primal: PrimalCost, last: &mut Repairs) -> bool {
        let size = self.basis.mean_potential();
        if size > BLOATED * primal.main_cost && size < 0.5 * last.replanted {
            self.replant();
            last.replanted = size;
        } else if !primal.explains(size) && size < 0.5 * last.pruned {
            // Placing the points of least weight again has brought the penalty back.
            self.basis.prune();
            *last = Repairs { replanted: 0.0, pruned: size };
        } else {
            return false;
        }
        true
    }

    /// Keeps the plan, but forgets the arcs with next to no flow and the penalty, and so the large
    /// potentials that only they caused.
    fn replant(&mut self) {
        let kept = self.basis.save_arcs(self.arcs);
        self.basis.uproot();
        self.arcs[..kept].iter().for_each(|&arc| self.basis.offer(arc));
        self.basis.close(|_| 0.0);
        self.basis.centre_subtrees();
    }
}
