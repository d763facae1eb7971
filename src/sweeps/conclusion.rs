//! The results of Sinkhorn, at the problem's own mass.

use super::prox::MarginalProx;
use super::scaling::{DORMANT, Scaling};
use crate::input::Marginal;
use crate::plan::Gibbs;
use crate::runtime::{Buffer, Result, sum};
use crate::simd::Level;
use crate::solver::{Finished, Summary};

/// A point with no allowed pair has a potential of this many penalties, at which it wants nothing.
const SHUT: f64 = 100.0;

/// Makes `gibbs`, and any stored kernel, the plan. Writes the potentials and the derivatives by the weights.
pub fn conclude(
    scaling: &mut Scaling<'_, '_>,
    gibbs: &mut Gibbs,
    derivatives: &mut [Buffer<f64>; 2],
) -> Result<Summary> {
    let (team, proxes) = (scaling.team, scaling.space.relaxation.proxes);
    let mass = proxes.map_or(scaling.problem.mass, |proxes| best_mass(scaling, proxes).0);
    let transport_cost = team.salvage(write_plan(scaling, mass, gibbs))?;
    let values = match proxes {
        Some(proxes) => team.salvage(conclude_relaxed(scaling, proxes, derivatives))?,
        None => Some(conclude_balanced(scaling, derivatives)?),
    };
    Ok(Summary {
        transport_cost,
        mass: Some(mass),
        iterations: scaling.iterations,
        marginal_error: Some(scaling.error),
        epsilon: Some(scaling.epsilon),
        ..values.unwrap_or(Summary::unfinished(Finished::Plan))
    })
}

/// Returns its transport cost.
fn write_plan(scaling: &mut Scaling<'_, '_>, mass: f64, gibbs: &mut Gibbs) -> Result<f64> {
    scaling.write_offsets();
    let Scaling { problem, kernel, space, .. } = scaling;
    let weights = if space.relaxation.proxes.is_some() { &space.a } else { problem.a };
    for ((out, a), &sum) in gibbs.factors.iter_mut().zip(weights).zip(&*space.sums) {
        *out = Level::row_factor(a * (mass / problem.mass), sum);
    }
    gibbs.least.copy_from_slice(&space.least);
    gibbs.offsets.copy_from_slice(&space.offsets);
    gibbs.epsilon = scaling.epsilon;
    if let Some(matrix) = kernel.matrix_mut() {
        matrix.u.copy_from_slice(&gibbs.factors);
    }
    kernel.take_plan(problem, scaling.team, gibbs)?;
    let own = match scaling.transport_cost {
        Some(known) => known * mass,
        None => kernel.cost(problem, scaling.team, gibbs, &mut space.row_scratch)?,
    };
    Ok(problem.ranks()[0].total(own))
}

/// Returns the value and the gap.
fn conclude_balanced(
    scaling: &mut Scaling<'_, '_>,
    derivatives: &mut [Buffer<f64>; 2],
) -> Result<Summary> {
    scaling.update_source();
    scaling.absorb();
    let Scaling { problem, potentials, kernel, space, team, epsilon, .. } = scaling;
    let (mass, epsilon) = (problem.mass, *epsilon);
    // Only the points without weight take a pass, and the plan is the same whatever they get.
    if team.salvage(potentials.extend((problem, *kernel), *team, epsilon))?.is_none() {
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

/// Gives every point its potential for a plan of mass 1, and in `densities` its sum over its weight.
fn complete_potentials(
    scaling: &mut Scaling<'_, '_>,
    [rows, columns]: [MarginalProx; 2],
    densities: &mut [Buffer<f64>; 2],
) -> Result<()> {
    let (epsilon, team) = (scaling.epsilon, scaling.team);
    scaling.update_source();
    scaling.absorb();
    let Scaling { problem, potentials, kernel, space, .. } = scaling;
    potentials
        .g
        .iter_mut()
        .zip(&*space.b)
        .filter(|(_, b)| **b <= DORMANT)
        .for_each(|(g, _)| *g = f64::NAN);
    potentials.fill_target((problem, *kernel), team, epsilon)?;
    let columns = columns.cold();
    for (j, (g, density)) in potentials.g.iter_mut().zip(&mut *densities[1]).enumerate() {
        if space.b[j] > DORMANT {
            *density = space.columns[j] / problem.b[j];
        } else {
            let soft = std::mem::replace(g, columns.settle(*g, 0.0, epsilon));
            *density = if soft.is_finite() { ((*g - soft) / epsilon).exp() } else { 0.0 };
        }
        if space.relaxation.has_prior {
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
    potentials.fill_source((problem, *kernel), team, epsilon)?;
    for (f, density) in potentials.f.iter_mut().zip(&mut *densities[0]) {
        (*f, *density) = (rows.cold().settle(*f, 0.0, epsilon), rows.log_density(*f).exp());
    }
    Ok(())
}

/// The total of the plan. For each of the entropy and the two penalties, also its part of the
/// dual a unit of mass, and the logarithm of that total over the one that it asks for.
fn best_mass(scaling: &Scaling<'_, '_>, proxes: [MarginalProx; 2]) -> (f64, [(f64, f64); 3]) {
    let [source, target] = scaling.problem.totals;
    let penalty = |prox: MarginalProx| {
        if let Marginal::Penalised(penalty) = prox.marginal { penalty } else { f64::INFINITY }
    };
    let (factors, logs) = (
        [scaling.epsilon, penalty(proxes[0]), penalty(proxes[1])],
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
    terms[lead].0 = -imbalance / (1.0 + others().map(|k| factors[k] / factors[lead]).sum::<f64>());
    ([source * target, source, target][lead] * terms[lead].1.exp(), terms)
}

/// `conclude_balanced`, for sums that give way.
fn conclude_relaxed(
    scaling: &mut Scaling<'_, '_>,
    proxes: [MarginalProx; 2],
    derivatives: &mut [Buffer<f64>; 2],
) -> Result<Summary> {
    let (epsilon, totals, (mass, terms)) =
        (scaling.epsilon, scaling.problem.totals, best_mass(scaling, proxes));
    complete_potentials(scaling, proxes, derivatives)?;
    let (weights, product) = ([scaling.problem.a, scaling.problem.b], totals[0] * totals[1]);
    let price = proxes[0].level + proxes[1].level + epsilon * (mass / product).ln();
    let mut value = if scaling.space.relaxation.has_prior {
        price * mass + epsilon * (product - mass)
    } else {
        let relative_rise = |log: f64| if log == 0.0 { 1.0 } else { log.exp_m1() / log };
        let asked = [product, totals[0], totals[1]];
        sum(terms.iter().zip(asked).map(|(&(dual, log), asked)| asked * dual * relative_rise(log)))
    };
    for (side, potential) in
        [&mut scaling.potentials.f, &mut scaling.potentials.g].into_iter().enumerate()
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
        value += if scaling.space.relaxation.has_prior { totals[side] * paid.value() } else { 0.0 };
    }
    let columns = scaling
        .space
        .columns
        .iter()
        .zip(&*scaling.space.b)
        .zip(weights[1])
        .zip(&*scaling.potentials.g);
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
        duality_gap: Some(mass * scaling.problem.ranks()[1].total(sum(gaps))),
        ..Summary::default()
    })
}
