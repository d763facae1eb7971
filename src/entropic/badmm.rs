//! The method `badmm`. Now and then T is projected on the plans, and judged by its duality gap.

use super::admm::{Admm, write_logs};
use super::bound::{Bound, Regularizer};
use super::proximal::FEASIBLE;
use super::{Sinkhorn, SinkhornSpace};
use crate::geometry::{Combine, CostScale, Potentials, Problem, ProblemSpace, Row, Start};
use crate::input::{Inputs, Kind, Matrix, Measure, Shape, SparseRows};
use crate::numeric::view;
use crate::plan::Stored;
use crate::runtime::{Allocator, Buffer, Error, Limits, Result, Status, Team, sum};
use crate::simd;
use crate::solver::{
    Algorithm, Call, Duals, Epsilon, Method, Options, Parts, Solves, Solving, Summary,
    epsilon_builders, epsilon_hooks,
};

/// Sweeps before the first check. Each check then follows half as many more as there have been.
const FIRST_CHECK: u64 = 64;

/// Bregman ADMM, whose penalty is epsilon. It minimises <T, C>, plus a regulariser if one is set.
#[derive(Clone, Debug, PartialEq)]
pub struct Badmm {
    pub(crate) epsilon: Epsilon,
    pub(crate) regularizer: Regularizer,
    pub(crate) regularization: f64,
}

impl Default for Badmm {
    fn default() -> Self {
        let epsilon = Epsilon { absolute: None, relative: 1.0 };
        Self { epsilon, regularizer: Regularizer::None, regularization: 1.0 }
    }
}

impl Badmm {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    epsilon_builders!(epsilon);

    /// Adds `regularizer`, whose factor is `regularization`.
    #[must_use]
    pub fn regularizer(self, regularizer: Regularizer, regularization: f64) -> Self {
        Self { regularizer, regularization, ..self }
    }
}

#[derive(Default)]
pub struct Workspace {
    problem: ProblemSpace,
    state: State,
    scale: CostScale,
}

#[derive(Default)]
struct State {
    admm: Admm,
    /// T, and during a check the cost of its projection.
    plan: SparseRows,
    logs: Buffer<f64>,
    duals: Buffer<f64>,
    projection: SinkhornSpace,
    bound: Bound,
    /// The mean of the shifts since the last check.
    mean_shifts: Buffer<f64>,
    by_row: [Buffer<f64>; 2],
}

fn projection_shape(shape: Shape) -> Shape {
    Shape {
        nonzeros: shape.nonzeros,
        is_packed: shape.nonzeros.is_some(),
        ..Shape::of_points(shape.n, shape.m, 0)
    }
}

impl State {
    fn start(&mut self, problem: &Problem<'_>, team: Team<'_>) -> Result<()> {
        let (start, pattern) = (problem.row_start(), problem.pattern());
        pattern.inspect(|pattern| self.plan.pattern.copy_from(pattern));
        for (i, a) in problem.a.iter().enumerate() {
            team.proceed()?;
            let row = Row::of(pattern, i);
            for (k, out) in self.plan.values[start(i)..start(i + 1)].iter_mut().enumerate() {
                *out = a / problem.mass * problem.b[row.column(k)];
            }
        }
        self.admm.start(
            problem.b,
            problem.mass,
            team,
            [&mut self.plan.values, &mut self.logs, &mut self.duals],
        )?;
        Ok(())
    }

    /// Finds the plan that is nearest to T in KL. Unlike rounding, that keeps off dear pairs.
    fn project(&mut self, problem: &mut Problem<'_>, team: Team<'_>) -> Result<Summary> {
        let (Self { plan, logs, duals, projection, bound, .. }, start) =
            (self, problem.row_start());
        problem.each_row(
            team,
            problem.bands.split_at(&mut plan.values, start),
            Combine::Nothing,
            |row, out, _| {
                let (first, at) = (start(row.index - row.in_band), start(row.index));
                for (k, (out, cost)) in out[at - first..].iter_mut().zip(row.costs).enumerate() {
                    *out =
                        if cost.is_finite() { duals[at + k] - logs[at + k] } else { f64::INFINITY };
                }
            },
        )?;
        let (shape, options) =
            (projection_shape(problem.shape), &Options::new().tolerance(FEASIBLE));
        let cost = if shape.is_packed {
            Matrix(Kind::Packed(plan, shape.m))
        } else {
            view(&plan.values, shape.n, shape.m).into()
        };
        let [source, target] =
            [problem.a, problem.b].map(|weights| Measure::new().weights(weights));
        // The reference a b' holds b, which T holds too.
        let guess = &mut bound.potentials.g;
        write_logs(problem.b, problem.mass, guess);
        guess.iter_mut().for_each(|log| *log = -*log);
        let (inputs, start) =
            (Inputs { source, target, cost: Some(cost) }, Start::Given([None, Some(guess)]));
        let found = Sinkhorn::new()
            .epsilon(1.0)
            .solve(projection, &Call { inputs, shape, options, team: team.nested(), start });
        let total = problem.mass;
        team.in_runs(&mut plan.values, |_, run| {
            run.iter_mut().for_each(|cost| *cost = -*cost);
            simd::active().exp(run);
            run.iter_mut().for_each(|mass| *mass *= total);
        })?;
        found
    }

    /// The projected plan's cost, and its regulariser as `Bound` takes it.
    fn price(
        &mut self,
        problem: &mut Problem<'_>,
        team: Team<'_>,
        (kind, factor): (Regularizer, f64),
    ) -> Result<[f64; 2]> {
        let (kernel, [costs, extras], a, b, mass) =
            (self.projection.kernel(), &mut self.by_row, problem.a, problem.b, problem.mass);
        let states = problem.bands.split(costs).zip(problem.bands.split(extras));
        problem.each_row(team, states, Combine::Nothing, |row, (costs, extras), scratch| {
            let (i, entries, v) =
                (row.index, kernel.row::<f64>(row.index), row.gather(&kernel.v, scratch.spare));
            costs[row.in_band] = kernel.u[i] * simd::active().priced_dot(entries, v, row.costs);
            let masses = entries
                .iter()
                .zip(v)
                .map(|(entry, v)| entry * v * kernel.u[i])
                .enumerate()
                .filter(|&(_, x)| x > 0.0);
            extras[row.in_band] = match kind {
                Regularizer::None => 0.0,
                Regularizer::Entropic => masses
                    .map(|(k, x)| factor * x * ((x / a[i]).ln() - (b[row.column(k)] / mass).ln()))
                    .sum(),
                Regularizer::Quadratic => masses.map(|(_, x)| 0.5 * factor * x * x).sum(),
            };
        })?;
        Ok([costs, extras].map(|terms| sum(terms.iter().copied())))
    }
}

impl Method for Badmm {
    type Calls = Solves;
}

impl Algorithm for Badmm {
    type Workspace = Workspace;
    const SHORTCUT: Option<&'static str> = Some("a larger tolerance");
    const TAKES_METRIC: bool = true;
    const MAX_ITERATIONS: u64 = 10_000;

    fn tolerance(&self) -> f64 {
        1e-2
    }

    fn check(&self) -> Result<()> {
        Limits::POSITIVE.check("regularization", self.regularization)?;
        self.epsilon.check()
    }

    fn parts(space: &Workspace) -> Parts<'_> {
        let State { plan, projection, bound: Bound { potentials, .. }, .. } = &space.state;
        let kernel = projection.kernel();
        Parts {
            plan: Some(
                kernel
                    .pattern()
                    .map_or(Stored::Scaled(kernel), |_| Stored::ScaledOn(kernel, &plan.pattern)),
            ),
            potentials: Some(Duals::Ready([&potentials.f, &potentials.g])),
            ..Parts::default()
        }
    }
}

impl Solving for Badmm {
    fn shape(&self, inputs: &Inputs<'_>) -> Result<Shape> {
        inputs.shape()
    }

    fn reserve(
        &self,
        space: &mut Workspace,
        allocator: &mut Allocator,
        shape: Shape,
        options: &Options,
        threads: usize,
    ) -> Result<()> {
        let State { admm, plan, logs, duals, projection, bound, mean_shifts, by_row, .. } =
            &mut space.state;
        space.scale.reserve(allocator, shape)?;
        let limit = if shape.nonzeros.is_some() { f64::INFINITY } else { options.pair_bytes() };
        for array in [&mut plan.values, logs, duals] {
            allocator.reserve_pairs(array, shape.entries(), limit)?;
        }
        shape
            .nonzeros
            .map_or(Ok(()), |nonzeros| plan.pattern.reserve(allocator, shape.n, nonzeros))?;
        Sinkhorn::new().reserve(
            projection,
            allocator,
            projection_shape(shape),
            &Options::new().memory_limit(f64::INFINITY),
            threads,
        )?;
        allocator.reserve_each(by_row.each_mut(), shape.n)?;
        allocator.reserve(mean_shifts, shape.m)?;
        admm.reserve(allocator, shape)?;
        bound.reserve(allocator, shape)?;
        space.problem.reserve(allocator, shape, options.ground(), threads)
    }

    fn solve(&self, space: &mut Workspace, call: &Call<'_>) -> Result<Summary> {
        let epsilon = self.epsilon.resolve(|| self.cost_scale(space, call))?;
        let problem = &mut space.problem.load(&call.inputs, call.shape, call.options.normalize)?;
        let (state, team, limit) =
            (&mut space.state, call.team, call.options.iteration_limit::<Self>());
        let (regularizer, mut iterations, mass) =
            ((self.regularizer, self.regularization), 0, problem.mass);
        state.bound.prepare(problem, team)?;
        state.start(problem, team)?;
        let (mut checked, first_epsilon, mut epsilon) = (None, epsilon, epsilon);
        loop {
            let (first, mut stop) = (iterations, None);
            state.mean_shifts.fill(0.0);
            while stop.is_none() && iterations < FIRST_CHECK.max(first + first / 2) {
                let arrays = [&mut *state.plan.values, &mut state.logs, &mut state.duals];
                let swept = state.admm.sweep(problem, team, arrays, (epsilon, regularizer));
                let Some(apart) = team.salvage(swept)? else {
                    return checked.ok_or(Error::ABANDONED);
                };
                iterations += 1;
                simd::active().blend(
                    &mut state.mean_shifts,
                    &state.admm.shifts,
                    1.0 / (iterations - first) as f64,
                );
                stop = team.step(iterations, limit, (apart / mass).sqrt());
            }
            // A check takes many passes, and would overwrite the last.
            if let Some((status, last)) = stop.filter(|stop| stop.is_interruption()).zip(checked) {
                return Ok(Summary { status, ..last });
            }
            let projected = state.project(problem, team)?;
            let [value, extra] = state.price(problem, team, regularizer)?;
            state
                .bound
                .potentials
                .g
                .iter_mut()
                .zip(&*state.mean_shifts)
                .for_each(|(g, shift)| *g = epsilon * shift);
            let gap = value + extra - state.bound.find(problem, team, regularizer)?;
            let is_solved = projected.status == Status::Solved
                && gap <= state.bound.allowed_gap(value + extra, call.options.tolerance);
            // From the KL to a b' over the mass, to that to a b'.
            let entropy =
                if self.regularizer == Regularizer::Entropic { self.regularization } else { 0.0 };
            let Potentials { f, g, .. } = &mut state.bound.potentials;
            f.iter_mut()
                .chain(&mut **g)
                .for_each(|potential| *potential -= 0.5 * entropy * mass.ln());
            let summary = Summary {
                value,
                iterations,
                transport_cost: Some(value),
                regularized_value: Some(value + extra + entropy * mass * (mass - 1.0 - mass.ln())),
                marginal_error: projected.marginal_error,
                duality_gap: Some(gap),
                epsilon: Some(first_epsilon),
                ..Summary::default()
            };
            match is_solved.then_some(Status::Solved).or(stop) {
                Some(status) => return Ok(Summary { status, ..summary }),
                None => checked = Some(summary),
            }
            // A sweep moves a potential by about the penalty, and an outlier's has far to go.
            let far = gap / mass;
            if self.epsilon.absolute.is_none() && far > epsilon && far.is_finite() {
                let factor = std::mem::replace(&mut epsilon, far) / far;
                team.in_runs(&mut state.duals, |_, run| run.iter_mut().for_each(|x| *x *= factor))?;
            }
        }
    }

    fn is_symmetric(&self) -> bool {
        false
    }

    fn cost_scale(&self, space: &mut Workspace, call: &Call<'_>) -> Result<f64> {
        let mut problem = space.problem.load(&call.inputs, call.shape, call.options.normalize)?;
        space.scale.of(&mut problem, call.team)
    }

    epsilon_hooks!(epsilon);
}
