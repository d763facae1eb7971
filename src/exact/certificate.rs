//! The plan that a basis stands for, and the check of it against the potentials.

use super::basis::Basis;
use super::flow::Units;
use crate::geometry::{Potentials, Problem};
use crate::plan::SparsePlan;
use crate::runtime::{Error, Result, Status, Sum};
use crate::solver::{Options, Summary};

/// A tolerance above this is loose: a solve ends as soon as it is met. Any other ends at an optimal vertex.
pub const TIGHT: f64 = 1e-9;
/// Of a loose tolerance, the share that ends a solve. The rest is left to rounding.
pub const MET: f64 = 0.99;
/// Potentials this many times the plan's costs may hold remains of the penalty or the guess.
pub const BLOATED: f64 = 4096.0;

/// What a plan costs.
#[derive(Clone, Copy, Default)]
pub struct PrimalCost {
    pub value: f64,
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

/// Turns flows into the entries of a plan, and adds up their costs.
pub struct PlanWriter<'a> {
    plan: &'a mut SparsePlan,
    weights: [&'a [f64]; 2],
    units: Units,
    inverse_mass: f64,
    value: Sum,
    cost: PrimalCost,
}

impl<'a> PlanWriter<'a> {
    pub fn new(plan: &'a mut SparsePlan, problem: &Problem<'a>, units: Units) -> Self {
        plan.clear();
        let (weights, inverse_mass) = ([problem.a, problem.b], 1.0 / problem.mass);
        Self {
            plan,
            weights,
            units,
            inverse_mass,
            value: Sum::default(),
            cost: PrimalCost::default(),
        }
    }

    #[inline]
    pub fn add(&mut self, [i, j]: [usize; 2], flow: i128, cost: f64) {
        // A weight below one unit of flow was rounded up.
        let mass = self.units.mass_of(flow).min(self.weights[0][i]).min(self.weights[1][j]);
        let share = mass * self.inverse_mass;
        self.plan.push(i, j, mass);
        self.value = self.value.plus(mass * cost);
        self.cost.mean_cost += share * cost.abs();
        self.cost.main_cost += if flow > self.units.round_off() { share * cost.abs() } else { 0.0 };
        self.cost.span += (share / f64::EPSILON).min(1.0) * cost.abs();
    }

    pub fn finish(self) -> PrimalCost {
        PrimalCost { value: self.value.value(), ..self.cost }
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
    let mut writer = PlanWriter::new(plan, problem, basis.units);
    for (arc, flow) in basis.carrying_arcs() {
        writer.add([arc.source as usize, arc.target as usize - basis.n], flow, arc.cost);
    }
    let unplaced = basis.tops().take(if complete { usize::MAX } else { 0 });
    let unplaced = unplaced.map(|top| (top, basis.flow[top])).filter(|&(_, flow)| flow > 0);
    let mut sources = unplaced.clone().filter(|&(top, _)| top < basis.n);
    let mut targets = unplaced.filter(|&(top, _)| top >= basis.n);
    let mut heads = (sources.next(), targets.next());
    while let (Some((i, supply)), Some((node, demand))) = heads {
        let (flow, cost) = (supply.min(demand), problem.entry(i, node - basis.n)?);
        if cost.is_finite() {
            writer.add([i, node - basis.n], flow, cost);
        }
        heads.0 = if supply > flow { Some((i, supply - flow)) } else { sources.next() };
        heads.1 = if demand > flow { Some((node, demand - flow)) } else { targets.next() };
    }
    Ok(writer.finish())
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
