//! Unbalanced and partial transport: the tilted weights of each sweep, and the results at full mass.
//!
//! A cap on the columns would put kinks in the dual. A proximal term smooths them: it draws the
//! column sums to a prior, which is moved until it stays.

use super::prox::{Marginal, MarginalProx};
use super::scaling::{ABSORB, DORMANT, Scaling, ScalingSpace};
use crate::input::Shape;
use crate::runtime::{Allocator, Buffer, Result, sum};
use crate::simd;
use crate::solver::Summary;

/// The proximal term over epsilon, and so about the factor by which each move cuts its error.
const PROXIMITY: f64 = 0.1;
/// No prior falls below exp(-this) times its weight, from where it could not come back in time.
const MAX_LAG: f64 = 36.0;
/// A column that draws less than exp(this) times its weight may have lost terms to underflow.
const FLUSHED: f64 = -60.0;
/// A level that has moved by more temperatures was no guess: the pass is made again.
const STALE: f64 = 100.0;
/// A point with no allowed pair has a potential of this many penalties, at which it wants nothing.
const SHUT: f64 = 100.0;

#[derive(Default)]
pub struct RelaxedSpace {
    /// ln(weight / prior) of each column.
    pub lags: Buffer<f64>,
    pub curvature: Buffer<f64>,
    potentials: Buffer<f64>,
    order: Buffer<u32>,
}

impl RelaxedSpace {
    pub fn reserve(&mut self, allocator: &mut Allocator, shape: Option<Shape>) -> Result<()> {
        let Shape { n, m, .. } = shape.unwrap_or_default();
        allocator.reserve_each([&mut self.lags, &mut self.curvature], m)?;
        allocator.reserve(&mut self.potentials, n.max(m))?;
        allocator.reserve(&mut self.order, n.max(m))
    }
}

impl Scaling<'_, '_> {
    /// The weights must total 1.
    pub(super) fn relax(&mut self, marginals: [Marginal; 2]) {
        self.proxes = Some(marginals.map(|marginal| MarginalProx::new(marginal, 0.0, 0.0)));
        self.space.relaxed.lags.fill(0.0);
    }

    pub(super) fn smooth_proxes(&mut self) {
        if let Some([rows, columns]) = &mut self.proxes {
            let smoothing = if self.has_prior { PROXIMITY * self.epsilon } else { 0.0 };
            *rows = MarginalProx::new(rows.marginal, self.epsilon, rows.level);
            *columns = MarginalProx::new(columns.marginal, smoothing, columns.level);
        }
    }

    /// After a pass, tilts the rows' weights. Returns the factor that the column sums lack, unless
    /// the pass must be made again.
    pub(super) fn prox_rows(&mut self) -> Option<f64> {
        let Some([prox, _]) = &mut self.proxes else { return Some(1.0) };
        let ScalingSpace { a, least, sums, relaxed, .. } = &mut *self.space;
        let (soft, guess) = (&mut relaxed.potentials[..a.len()], prox.level);
        soft.copy_from_slice(sums);
        simd::active().log(soft);
        soft.iter_mut().zip(&**least).for_each(|(log, least)| *log = least - self.epsilon * *log);
        self.row_dual =
            prox.balance(self.problem.a, soft, (&mut relaxed.order, self.problem.ranks()[0]));
        for ((out, weight), &soft) in a.iter_mut().zip(self.problem.a).zip(&*soft) {
            *out = weight * prox.log_density(soft).exp();
        }
        let moved = (prox.level - guess) / prox.temperature;
        let is_capped = matches!(prox.marginal, Marginal::Capped(_));
        (moved.abs() <= if is_capped { 0.0 } else { STALE }).then(|| moved.exp())
    }

    /// Sets the wanted column sums, and returns the dual.
    pub(super) fn prox_columns(&mut self) -> Option<f64> {
        let [_, prox] = self.proxes.as_mut()?;
        let ScalingSpace {
            b, x, relaxed: RelaxedSpace { lags, curvature, potentials, order }, ..
        } = &mut *self.space;
        let potentials = &mut potentials[..b.len()];
        potentials.copy_from_slice(&self.potentials.g);
        simd::active().add_scaled(self.epsilon, x, potentials);
        if self.has_prior {
            simd::active().add_scaled(prox.temperature, lags, potentials);
        }
        let dual = prox.balance(self.problem.b, potentials, (order, self.problem.ranks()[1]));
        for (j, &potential) in potentials.iter().enumerate() {
            b[j] = self.problem.b[j] * prox.log_density(potential).exp();
            curvature[j] = prox.curvature(potential, self.epsilon);
        }
        Some((self.row_dual + dual) / self.epsilon)
    }

    /// Takes the exact step on the columns, and moves the prior to the sums that it gives. The
    /// error is then that of the problem without a prior.
    pub(super) fn move_prior(&mut self) -> Result<()> {
        let (Some([_, prox]), epsilon) = (self.proxes, self.epsilon) else { return Ok(()) };
        self.update_source();
        let Self { problem, potentials, space, team, .. } = self;
        let ScalingSpace {
            x,
            columns,
            offsets: held,
            relaxed: RelaxedSpace { lags, order, .. },
            ..
        } = &mut **space;
        // For a while g holds the potentials at which the columns would draw their weights.
        held.copy_from_slice(&potentials.g);
        for (j, g) in potentials.g.iter_mut().enumerate() {
            let (present, log) = (*g + epsilon * x[j], (columns[j] / problem.b[j]).ln());
            *g = match log > FLUSHED {
                _ if problem.b[j] == 0.0 => f64::INFINITY,
                true => present - epsilon * log,
                false if present - epsilon * (FLUSHED + MAX_LAG) > prox.level => f64::INFINITY,
                false => f64::NAN,
            };
        }
        potentials.fill_target(problem, *team, epsilon)?;
        let mut exact = MarginalProx::new(prox.marginal, epsilon, 0.0);
        exact.balance(problem.b, &potentials.g, (order, problem.ranks()[1]));
        for (j, g) in potentials.g.iter_mut().enumerate() {
            let (soft, log) = (*g, exact.log_density(*g));
            let next = if soft.is_finite() {
                exact.cold().settle(soft, 0.0, epsilon)
            } else {
                exact.level
            };
            (*g, x[j]) = if held[j].is_finite() {
                (held[j], (next - held[j]) / epsilon)
            } else {
                (next, 0.0)
            };
            lags[j] = (-log).min(MAX_LAG);
        }
        if x.iter().any(|x| x.abs() > ABSORB) {
            self.absorb();
            return self.rebuild();
        }
        self.sweep()
    }

    /// Turns the c-transform of column `j` into its potential.
    pub(super) fn settle_column(&mut self, j: usize) {
        if let Some([_, prox]) = self.proxes {
            let lead =
                if self.has_prior { prox.temperature * self.space.relaxed.lags[j] } else { 0.0 };
            self.potentials.g[j] = prox.settle(self.potentials.g[j], lead, self.epsilon);
        }
    }

    /// Gives every point its potential for a plan of mass 1, and in `densities` its sum over its weight.
    fn complete_potentials(
        &mut self,
        [rows, columns]: [MarginalProx; 2],
        densities: &mut [Buffer<f64>; 2],
    ) -> Result<()> {
        let (epsilon, team) = (self.epsilon, self.team);
        self.update_source();
        self.absorb();
        let Self { problem, potentials, space, has_prior, .. } = self;
        potentials
            .g
            .iter_mut()
            .zip(&*space.b)
            .filter(|(_, b)| **b <= DORMANT)
            .for_each(|(g, _)| *g = f64::NAN);
        potentials.fill_target(problem, team, epsilon)?;
        let columns = columns.cold();
        for (j, (g, density)) in potentials.g.iter_mut().zip(&mut *densities[1]).enumerate() {
            if space.b[j] > DORMANT {
                *density = space.columns[j] / problem.b[j];
            } else {
                let soft = std::mem::replace(g, columns.settle(*g, 0.0, epsilon));
                *density = if soft.is_finite() { ((*g - soft) / epsilon).exp() } else { 0.0 };
            }
            if *has_prior {
                // The error weighs a column by what it draws, but the dual by what it may.
                *g = columns.level.min(*g + epsilon * (columns.marginal.cap() / *density).ln());
            }
        }
        for (i, f) in potentials.f.iter_mut().enumerate() {
            *f = if problem.a[i] > 0.0 {
                space.least[i] - epsilon * space.sums[i].ln()
            } else {
                f64::NAN
            };
        }
        potentials.fill_source(problem, team, epsilon)?;
        for (f, density) in potentials.f.iter_mut().zip(&mut *densities[0]) {
            (*f, *density) = (rows.cold().settle(*f, 0.0, epsilon), rows.log_density(*f).exp());
        }
        Ok(())
    }

    /// The total of the plan. For each of the entropy and the two penalties, also its part of the
    /// dual a unit of mass, and the logarithm of that total over the one that it asks for.
    pub(super) fn best_mass(&self, proxes: [MarginalProx; 2]) -> (f64, [(f64, f64); 3]) {
        let [source, target] = self.problem.totals;
        let penalty = |prox: MarginalProx| {
            if let Marginal::Penalised(penalty) = prox.marginal { penalty } else { f64::INFINITY }
        };
        let (factors, logs) = (
            [self.epsilon, penalty(proxes[0]), penalty(proxes[1])],
            [source.ln() + target.ln(), source.ln(), target.ln()],
        );
        if let Marginal::Capped(cap) = proxes[0].marginal {
            return (source / cap, [(0.0, 0.0); 3]);
        }
        let (dual, all) = (proxes[0].level + proxes[1].level, factors.iter().sum::<f64>());
        let lead = (0..3).max_by(|&p, &q| factors[p].total_cmp(&factors[q])).expect("three terms");
        let others = || (0..3).filter(|&k| k != lead);
        let imbalance = others().map(|k| factors[k] * (logs[k] - logs[lead])).sum::<f64>() - dual;
        let mut terms = [(0.0, imbalance / all); 3];
        for k in others() {
            let log = imbalance / all + (logs[lead] - logs[k]);
            terms[k] = (-factors[k] * log, log);
        }
        terms[lead].0 =
            -imbalance / (1.0 + others().map(|k| factors[k] / factors[lead]).sum::<f64>());
        ([source * target, source, target][lead] * terms[lead].1.exp(), terms)
    }

    /// Writes the potentials and the derivatives by the weights, and returns the value and the gap.
    pub(super) fn conclude_relaxed(
        &mut self,
        proxes: [MarginalProx; 2],
        derivatives: &mut [Buffer<f64>; 2],
    ) -> Result<Summary> {
        let (epsilon, totals, (mass, terms)) =
            (self.epsilon, self.problem.totals, self.best_mass(proxes));
        self.complete_potentials(proxes, derivatives)?;
        let (weights, product) = ([self.problem.a, self.problem.b], totals[0] * totals[1]);
        let price = proxes[0].level + proxes[1].level + epsilon * (mass / product).ln();
        let mut value = if self.has_prior {
            price * mass + epsilon * (product - mass)
        } else {
            let relative_rise = |log: f64| if log == 0.0 { 1.0 } else { log.exp_m1() / log };
            let asked = [product, totals[0], totals[1]];
            sum(terms
                .iter()
                .zip(asked)
                .map(|(&(dual, log), asked)| asked * dual * relative_rise(log)))
        };
        for (side, potential) in
            [&mut self.potentials.f, &mut self.potentials.g].into_iter().enumerate()
        {
            let mut paid = crate::runtime::Sum::default();
            for ((p, slope), weight) in
                potential.iter_mut().zip(&mut *derivatives[side]).zip(weights[side])
            {
                let own = *p - proxes[side].level + terms[side + 1].0;
                let (reported, gain) = match proxes[side].marginal {
                    Marginal::Capped(_) => (own.min(0.0) + 0.5 * price, own.min(0.0)),
                    Marginal::Penalised(penalty) if own.is_finite() => {
                        (own, -penalty * (-own / penalty).exp_m1())
                    }
                    Marginal::Penalised(penalty) => (SHUT * penalty, penalty),
                    Marginal::Fixed => {
                        if own.is_finite() {
                            (own, own)
                        } else {
                            (0.0, 0.0)
                        }
                    }
                };
                (*p, *slope) =
                    (reported, gain + epsilon * (totals[1 - side] - *slope * mass / totals[side]));
                paid = paid.plus(weight * gain);
            }
            value += if self.has_prior { totals[side] * paid.value() } else { 0.0 };
        }
        let columns =
            self.space.columns.iter().zip(&*self.space.b).zip(weights[1]).zip(&*self.potentials.g);
        let gaps = columns.map(|(((&drawn, &wanted), weight), g)| match proxes[1].marginal {
            Marginal::Fixed => (drawn - wanted) * g,
            Marginal::Capped(cap) => (drawn - cap * weight) * (g - 0.5 * price),
            Marginal::Penalised(penalty) if drawn > 0.0 && wanted > 0.0 => {
                penalty
                    * (drawn * ((drawn - wanted) / wanted).max(-1.0 + f64::EPSILON).ln_1p()
                        - (drawn - wanted))
            }
            Marginal::Penalised(penalty) => penalty * wanted,
        });
        Ok(Summary {
            value,
            duality_gap: Some(mass * self.problem.ranks()[1].total(sum(gaps))),
            ..Summary::default()
        })
    }
}
