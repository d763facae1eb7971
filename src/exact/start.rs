//! The first guess: potentials from annealed Sinkhorn sweeps, and a greedy basis from them.

use super::basis::{Arc, Basis};
use super::tuning::{
    COOLING, FIRST_EPSILON, LOPSIDED, LOPSIDED_STAGES, MAX_STAGES, NARROW, SHORT, STAGE_ERROR,
    STAGE_SWEEPS, TIED,
};
use crate::geometry::{Potentials, Problem, Shortlist};
use crate::input::Shape;
use crate::runtime::{Result, Status};
use crate::simd;
use crate::sweeps::{Goal, Iteration, Scaling};
use std::hint::select_unpredictable;

const LONG_ROW: usize = 256;

/// Whether a large dense cost has few rows or few columns.
pub fn is_lopsided(shape: Shape) -> bool {
    shape.nonzeros.is_none()
        && shape.entries() > SHORT
        && shape.n.max(shape.m) >= LOPSIDED * shape.n.min(shape.m)
}

/// Cools until the entropic plan's rows would fit in the shortlist. No kernel is stored. If they never
/// would, it returns the last epsilon, within which their entries are as good as tied, and otherwise 0.
pub fn anneal(scaling: Scaling<'_, '_>, list: &Shortlist, feasibility: f64) -> Result<f64> {
    let mut iteration = Iteration::new(scaling);
    let mut epsilon = FIRST_EPSILON * iteration.scaling.problem.typical_excess()?;
    if epsilon < 1e-290 {
        return Ok(0.0);
    }
    // Rows of a lopsided cost fit at once, but each that is misplaced costs pivots.
    let least_stages =
        if is_lopsided(iteration.scaling.problem.shape) { LOPSIDED_STAGES } else { 1 };
    let (mut last_row_width, mut tied) = (f64::INFINITY, 0.0);
    for stage in 1..=MAX_STAGES {
        iteration.scaling.begin(epsilon)?;
        let iteration_limit = iteration.scaling.iterations + STAGE_SWEEPS;
        let stop =
            iteration.converge(Goal { error: STAGE_ERROR, iteration_limit, feasibility })?.stop;
        let row_width = iteration.scaling.row_width(|i| list.slots(i));
        iteration.scaling.leave();
        // Rows with many tied entries stop narrowing.
        tied = if row_width >= NARROW { TIED * epsilon } else { 0.0 };
        let done = row_width < NARROW || row_width > 0.9 * last_row_width;
        if (done && stage >= least_stages)
            || matches!(stop, Some(Status::Cancelled | Status::TimeLimit))
        {
            break;
        }
        (epsilon, last_row_width) = (epsilon / COOLING, row_width);
    }
    iteration.scaling.team.tell_epsilon(f64::NAN);
    iteration.scaling.wake_dormant().map(|()| tied)
}

/// Raises each g as far as the listed arcs allow, so that every target has a tight one.
pub fn tighten_targets(potentials: &mut Potentials, list: &Shortlist, b: &[f64]) {
    let Potentials { f, g, .. } = potentials;
    if list.holds_everything {
        g.iter_mut().zip(b).filter(|(_, b)| **b > 0.0).for_each(|(g, _)| *g = f64::INFINITY);
    } else {
        (0..f.len()).flat_map(|i| list.row(i).0).for_each(|&j| g[j as usize] = f64::INFINITY);
    }
    for (i, f) in f.iter().enumerate() {
        let (columns, costs) = list.row(i);
        if columns.len() == g.len() {
            simd::active().lower(costs, *f, g);
            continue;
        }
        for (&j, cost) in columns.iter().zip(costs) {
            let g = &mut g[j as usize];
            *g = if cost - f < *g { cost - f } else { *g };
        }
    }
}

/// The median, over rows, of a typical reduced cost in the list: the unit in which the guess is off.
pub fn listed_slack(potentials: &Potentials, list: &Shortlist, spare: &mut [f64]) -> f64 {
    let mut count = 0;
    for (i, f) in potentials.f.iter().enumerate() {
        let (columns, costs) = list.row(i);
        let slacks =
            columns.iter().zip(costs).map(|(&j, cost)| cost - potentials.g[j as usize] - f);
        let slack = slacks.filter(|&slack| slack > 0.0).take(4).fold(f64::INFINITY, f64::min);
        spare[count] = slack;
        count += usize::from(slack.is_finite());
    }
    if count == 0 {
        return 0.0;
    }
    *spare[..count].select_nth_unstable_by(count / 2, f64::total_cmp).1
}

/// Places mass greedily on listed arcs, those of small reduced cost first.
pub fn place_greedily(
    basis: &mut Basis,
    potentials: &Potentials,
    list: &Shortlist,
    (slack, is_wide): (f64, bool),
    prices: &mut [f64],
) {
    let n = basis.n;
    let bounds: &[f64] = match list.holds_everything {
        _ if is_wide => &[1e-6, 1.0],
        true => &[1.0],
        false => &[0.25, 0.5, 1.0],
    };
    // A target's price is -g, or inf once it is full.
    let price = |basis: &Basis, j: usize| {
        if basis.is_open(n + j) { -potentials.g[j] } else { f64::INFINITY }
    };
    (0..potentials.g.len()).for_each(|j| prices[j] = price(basis, j));
    for bound in bounds.iter().map(|bound| bound * slack) {
        for (i, f) in potentials.f.iter().enumerate() {
            let (columns, costs) = list.row(i);
            // To find the best column again and again would take the square of a long row.
            if columns.len() > LONG_ROW {
                for (&j, &cost) in columns.iter().zip(costs) {
                    if cost + prices[j as usize] <= f + bound {
                        basis.offer(Arc { source: i as u32, target: n as u32 + j, cost });
                        prices[j as usize] = price(basis, j as usize);
                    }
                }
                continue;
            }
            for _ in 0..64 {
                if !basis.is_open(i) {
                    break;
                }
                let (mut least, mut best) = (f64::MAX, usize::MAX);
                for (k, (&j, cost)) in columns.iter().zip(costs).enumerate() {
                    let reduced = cost + prices[j as usize];
                    best = select_unpredictable(reduced <= least, k, best);
                    least = simd::lesser(reduced, least);
                }
                let Some(&j) = columns.get(best).filter(|_| least <= f + bound) else { break };
                basis.offer(Arc { source: i as u32, target: n as u32 + j, cost: costs[best] });
                prices[j as usize] = price(basis, j as usize);
            }
        }
    }
}

/// Places mass on the arcs of the last plan that are still allowed, at their new costs.
pub fn reuse_arcs(basis: &mut Basis, problem: &Problem<'_>, arcs: &[Arc]) -> Result<()> {
    for &arc in arcs {
        let cost = problem.entry(arc.source as usize, arc.target as usize - basis.n)?;
        if cost.is_finite() {
            basis.offer(Arc { cost, ..arc });
        }
    }
    Ok(())
}
