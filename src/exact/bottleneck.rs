//! The bottleneck distance: the least, over all plans, of the greatest cost that any mass pays.
//!
//! Exact transport on a cost that is 0 below a threshold, and from 1 to 2 above, tells whether a plan
//! stays below it. Thresholds are bisected, until no plan stays below the best one's bottleneck.

use crate::geometry::{Cost, Ground, ProblemSpace, Start};
use crate::input::{
    Balance, Compressed, CostBlocks, Inputs, Kind, Matrix, Measure, SIDES, Shape, Values,
    read_side_prices,
};
use crate::plan::{Entry, SparsePlan, Stored};
use crate::runtime::{Allocator, Buffer, Error, Result, Status, Team, sum};
use crate::solver::{Call, Derivatives, Input, Options, Parts, Summary};
use faer::MatMut;
use std::ops::Range;
use std::sync::Mutex;

/// Flows below this share of the mass are the rounding of the weights.
const DUST: f64 = 1e-14;

/// Solves a problem, and shows its entries, those of any padding too, and its mass.
pub type Exact<'a> =
    &'a mut dyn FnMut(&Call<'_>, &mut dyn FnMut(&[Entry], f64) -> Result<()>) -> Result<Summary>;

#[derive(Default)]
pub struct Bottleneck {
    /// Whether the last solve was its own.
    pub is_held: bool,
    problem: ProblemSpace,
    /// The given prices, and those that a threshold makes of them, and of a sparse cost.
    prices: [[Buffer<f64>; 2]; 2],
    values: Buffer<f64>,
    plan: SparsePlan,
    /// The pair that pays the value, unless that is a price.
    widest: Option<(usize, usize)>,
}

#[derive(Clone, Copy)]
struct Threshold {
    /// Absent, the costs stay as they are.
    at: Option<f64>,
    /// The excess that costs 1.5.
    span: f64,
}

impl Threshold {
    fn cost(self, given: f64) -> f64 {
        match self.at {
            Some(at) if given < at => 0.0,
            Some(at) if given < f64::INFINITY => 2.0 - self.span / (self.span + (given - at)),
            _ => given,
        }
    }
}

struct Thresholded<'a> {
    cost: Cost<'a>,
    threshold: Threshold,
    /// The first fault of the cost, in its own words.
    fault: Mutex<Option<Error>>,
}

impl CostBlocks for Thresholded<'_> {
    fn fill(&self, rows: Range<usize>, cols: Range<usize>, out: &mut [f64]) -> Result<(), String> {
        for (i, out) in rows.zip(out.chunks_mut(cols.len())) {
            let read = match self.cost {
                Cost::Points(_) | Cost::Blocks { .. } if cols.start == 0 => {
                    self.cost.run(i, cols.clone(), out)
                }
                _ => cols
                    .clone()
                    .zip(&mut *out)
                    .try_for_each(|(j, out)| self.cost.entry(i, j).map(|x| *out = x)),
            };
            read.map_err(|fault| crate::runtime::lock(&self.fault).get_or_insert(fault).parts().2)?;
            out.iter_mut().for_each(|cost| *cost = self.threshold.cost(*cost));
        }
        Ok(())
    }
}

impl Bottleneck {
    /// Returns the shape of the problems that it poses.
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        shape: Shape,
        options: &Options,
    ) -> Result<Shape> {
        if shape.distributed.is_some() {
            return Err(Error::Option(text!(
                "option power is inf, but the bottleneck distance does not run on several ranks"
            )));
        }
        let ground = Ground { power: 1.0, ..options.ground() };
        self.problem.reserve(allocator, Shape { is_priced: false, ..shape }, ground, 1)?;
        for (prices, len) in self.prices.iter_mut().zip(shape.counts()) {
            allocator.reserve_each(prices.each_mut(), if shape.is_priced { len } else { 0 })?;
        }
        allocator.reserve(&mut self.values, shape.nonzeros.unwrap_or(0))?;
        self.plan.reserve(allocator, shape.n + shape.m + 2).map(|()| Self::inner_shape(shape))
    }

    fn inner_shape(shape: Shape) -> Shape {
        Shape { d: 0, grid: None, is_callback: shape.nonzeros.is_none(), ..shape }
    }

    pub fn parts(&self) -> Parts<'_> {
        Parts {
            plan: Some(Stored::Sparse(&self.plan)),
            derivatives: Some(self),
            ..Parts::default()
        }
    }

    /// `mass` is that of a partial problem.
    pub fn solve(
        &mut self,
        call: &Call<'_>,
        mass: Option<f64>,
        exact: Exact<'_>,
    ) -> Result<Summary> {
        let (Self { problem, prices, values, plan, widest, .. }, Shape { n, m, is_priced, .. }) =
            (self, call.shape);
        let cost = problem.load_cost(&call.inputs)?;
        for (side, [given, _]) in prices.iter_mut().enumerate().filter(|_| is_priced) {
            read_side_prices(call.inputs.sides()[side], SIDES[side], given)?;
        }
        // No plan stays below `low`, and the best one pays `high`.
        let (mut low, mut high, mut all) = (0.0, f64::INFINITY, Summary::default());
        let (mut threshold, options) =
            (Threshold { at: None, span: 1.0 }, &call.options.clone().tolerance(1e-9).power(1.0));
        loop {
            for [given, own] in prices.iter_mut() {
                own.iter_mut().zip(&**given).for_each(|(out, &price)| *out = threshold.cost(price));
            }
            let blocks = Thresholded { cost, threshold, fault: Mutex::default() };
            let posed = match cost {
                Cost::Sparse(rows) => {
                    values
                        .iter_mut()
                        .zip(&*rows.values)
                        .for_each(|(out, &x)| *out = threshold.cost(x));
                    Kind::Sparse(Compressed { values: Values::F64(values), ..rows.as_input_of(m) })
                }
                _ => {
                    let thread_safe = !matches!(cost, Cost::Blocks { thread_safe: false, .. });
                    Kind::Blocks { rows: n, cols: m, blocks: &blocks, thread_safe }
                }
            };
            let [source, target] = [0, 1].map(|side| Measure {
                weights: call.inputs.sides()[side].weights,
                prices: is_priced.then(|| prices[side][1][..].into()),
                ..Measure::new()
            });
            let start = if threshold.at.is_some() { Start::Warm } else { Start::Cold };
            let inputs = Inputs { source, target, cost: Some(Matrix(posed)) };
            let inner = Call {
                inputs,
                shape: Self::inner_shape(call.shape),
                options,
                team: call.team.nested(),
                start,
            };
            let paid = |entry: &Entry| match (entry.source as usize, entry.target as usize) {
                (i, j) if i < n && j < m => cost.entry(i, j),
                (i, _) if i < n && is_priced => Ok(prices[0][0][i]),
                (_, j) if j < m && is_priced => Ok(prices[1][0][j]),
                _ => Ok(f64::NEG_INFINITY),
            };
            let mut reached = f64::NEG_INFINITY;
            let found = exact(&inner, &mut |entries, total| {
                let (carrying, mut pair) =
                    (entries.iter().filter(|entry| entry.mass > DUST * total), None);
                let is_real = |entry: &&Entry| entry.source < n as u32 && entry.target < m as u32;
                for entry in carrying.clone() {
                    let own = paid(entry)?;
                    if own > reached {
                        (reached, pair) = (
                            own,
                            is_real(&entry)
                                .then_some((entry.source as usize, entry.target as usize)),
                        );
                    }
                    low =
                        if threshold.at.is_none() && own.is_finite() { own.min(low) } else { low };
                }
                if reached < high {
                    (high, *widest) = (reached, pair);
                    plan.clear();
                    carrying.filter(is_real).for_each(|entry| {
                        plan.push(entry.source as usize, entry.target as usize, entry.mass)
                    });
                }
                Ok(())
            });
            let found = match found
                .map_err(|error| crate::runtime::lock(&blocks.fault).take().unwrap_or(error))
            {
                Err(Error::Abandoned(_)) if threshold.at.is_some() => {
                    Summary { status: call.team.poll().unwrap_or(Status::Cancelled), ..all }
                }
                found => found?,
            };
            all = Summary {
                iterations: all.iterations + found.iterations,
                marginal_error: found.marginal_error.or(all.marginal_error),
                ..all
            };
            let has_failed = threshold.at.is_some_and(|at| reached >= at);
            let stop = call.team.checkpoint(all.iterations, f64::NAN).unwrap_or(found.status);
            if !matches!(stop, Status::Solved | Status::Stalled)
                || high == f64::NEG_INFINITY
                || (has_failed && threshold.at == Some(high))
            {
                all.status = stop;
                break;
            }
            low = if has_failed { threshold.at.unwrap_or(low) } else { low.min(high) };
            // After a failure, the best plan may be optimal already.
            let at =
                if has_failed || low.midpoint(high) <= low { high } else { low.midpoint(high) };
            threshold = Threshold { at: Some(at), span: (high - low).max(1e-300) };
        }
        let value = if high.is_finite() { high } else { 0.0 };
        Ok(Summary {
            value,
            distance: matches!(cost, Cost::Points(_)).then_some(value),
            mass: mass.or(Some(sum(plan.entries().iter().map(|entry| entry.mass)))),
            ..all
        })
    }
}

impl Derivatives for Bottleneck {
    fn size(&self, input: Input, side: usize) -> Option<(usize, usize)> {
        let clouds = self.problem.clouds().filter(|_| input == Input::Points)?;
        Some((clouds.counts()[side], clouds.given_dimension()))
    }

    fn balance(&self) -> Balance {
        Balance::default()
    }

    fn add(&self, _: Input, side: usize, _: Team<'_>, out: MatMut<'_, f64>) -> Result<()> {
        if let Some((i, j)) = self.widest {
            self.problem.clouds.add_derivative(side, (i, j), 1.0, out.row_mut([i, j][side]));
        }
        Ok(())
    }
}
