//! The plan that a basis stands for, and the check of it against the potentials.

use super::basis::Basis;
use crate::geometry::{Potentials, Problem};
use crate::plan::SparsePlan;
use crate::runtime::{Error, Result, Status, Sum};
use crate::solver::{Options, Summary};

/// Potentials this many times the plan's costs may hold remains of the penalty or the guess.
pub const BLOATED: f64 = 4096.0;

/// What a plan costs.
#[derive(Clone, Copy)]
pub struct PrimalCost {
    value: f64,
    /// The mean of |C| under the plan.
    mean_cost: f64,
    /// The part of that mean from flows that are more than the rounding of the total mass.
    pub main_cost: f64,
    /// The sum of |C| over the plan, which bounds the potentials that it needs. A flow below the
    /// rounding of the total mass counts in part.
    span: f64,
}

impl PrimalCost {
    /// Whether the flows of the plan could account for potentials of this size.
    pub fn explains(&self, size: f64) -> bool {
        self.mean_cost == 0.0 || size <= (BLOATED * self.span).min(self.mean_cost / f64::EPSILON)
    }
}

/// Writes the plan. With `complete`, mass that is still at the root is placed
/// by the north-west corner rule, so that a solve that stopped early gives a feasible plan.
pub fn extract_plan(
    basis: &Basis,
    problem: &Problem<'_>,
    complete: bool,
    plan: &mut SparsePlan,
) -> Result<PrimalCost> {
    let (mut value, mut mean_cost, unit) = (Sum::default(), 0.0, 1.0 / problem.mass);
    let (mut main_cost, mut span) = (0.0, 0.0);
    plan.clear();
    let mut add = |i: usize, node: usize, flow: i128, cost: f64| {
        // A weight below one unit of flow was rounded up.
        let mass = basis.mass_of(flow).min(problem.a[i]).min(problem.b[node - basis.n]);
        plan.push(i, node - basis.n, mass);
        value = value.plus(mass * cost);
        mean_cost += mass * unit * cost.abs();
        main_cost += if flow > basis.round_off() { mass * unit * cost.abs() } else { 0.0 };
        span += (mass * unit / f64::EPSILON).min(1.0) * cost.abs();
    };
    for (arc, flow) in basis.carrying_arcs() {
        add(arc.source as usize, arc.target as usize, flow, arc.cost);
    }
    let unplaced = basis.tops().take(if complete { usize::MAX } else { 0 });
    let unplaced = unplaced.map(|top| (top, basis.flow[top])).filter(|&(_, flow)| flow > 0);
    let mut sources = unplaced.clone().filter(|&(top, _)| top < basis.n);
    let mut targets = unplaced.filter(|&(top, _)| top >= basis.n);
    let mut heads = (sources.next(), targets.next());
    while let (Some((i, supply)), Some((node, demand))) = heads {
        let (flow, cost) = (supply.min(demand), problem.entry(i, node - basis.n)?);
        if cost.is_finite() {
            add(i, node, flow, cost);
        }
        heads.0 = if supply > flow { Some((i, supply - flow)) } else { sources.next() };
        heads.1 = if demand > flow { Some((node, demand - flow)) } else { targets.next() };
    }
    Ok(PrimalCost { value: value.value(), mean_cost, main_cost, span })
}

/// Measures the returned plan against potentials that are feasible for the whole cost.
/// `missing` has an item a point.
pub fn certify(
    problem: &Problem<'_>,
    plan: &SparsePlan,
    primal @ PrimalCost { value, mean_cost, .. }: PrimalCost,
    potentials: &Potentials,
    options: &Options,
    missing: &mut [f64],
) -> Result<Summary> {
    let (rows, columns) = missing.split_at_mut(problem.shape.n);
    rows.copy_from_slice(problem.a);
    columns.copy_from_slice(problem.b);
    for entry in plan.entries() {
        rows[entry.source as usize] -= entry.mass;
        columns[entry.target as usize] -= entry.mass;
    }
    let marginal_error = crate::simd::active().magnitude(missing) / problem.mass;
    let [source, target] = potentials.means(problem, |potential| potential);
    let gap = value / problem.mass - (source + target);
    // The gap is only known to the rounding of the potentials and of the marginals. That is no
    // excuse if the potentials are larger than any flow in the plan could account for.
    let size: f64 = potentials.means(problem, f64::abs).iter().sum();
    let misplaced = missing.iter().zip(potentials.f.iter().chain(&*potentials.g));
    let misplaced: f64 =
        misplaced.map(|(mass, potential)| (mass / problem.mass * potential).abs()).sum();
    let rounding = if primal.explains(size) { 64.0 * f64::EPSILON * size + misplaced } else { 0.0 };
    let holds = marginal_error <= options.tolerance
        && gap.abs() <= options.tolerance * mean_cost + rounding;
    Ok(Summary {
        status: if holds { Status::Solved } else { Status::Stalled },
        value,
        transport_cost: Some(value),
        marginal_error: Some(marginal_error),
        duality_gap: Some(gap * problem.mass),
        distance: distance(problem, plan, value, options.power)?,
        ..Summary::default()
    })
}

/// The root of the value, for a cost from points.
fn distance(
    problem: &Problem<'_>,
    plan: &SparsePlan,
    value: f64,
    power: f64,
) -> Result<Option<f64>> {
    let Some(clouds) = problem.clouds() else { return Ok(None) };
    // Costs that underflow all look alike, so neither plan nor distance could be trusted.
    if value / problem.mass < f64::MIN_POSITIVE {
        for entry in plan.entries().iter().filter(|entry| entry.mass > f64::EPSILON * problem.mass)
        {
            let (i, j) = (entry.source as usize, entry.target as usize);
            let [n, m] = clouds.counts();
            if i < n && j < m && clouds.coordinates(i, j).any(|(x, y)| x != y) {
                return Err(Error::Range(text!(
                    "the cost from source.points[{i}] to target.points[{j}] underflows at power \
                     {power}. Scale the points up or lower the power"
                )));
            }
        }
    }
    Ok(Some(value.powf(1.0 / power)))
}
