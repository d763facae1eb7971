//! The method `quadratic` (Blondel, Seguy and Rolet): semismooth Newton on the semi-dual.
//!
//! It starts from the potential of exact transport, and keeps its own steps apart from that: at a
//! small epsilon they lie far below the potential's last digit.

use super::newton::Newton;
use crate::exact::{Emd, EmdSpace};
use crate::geometry::{
    Combine, CostScale, MAX_BANDS, Potentials, Problem, ProblemSpace, Row, Start,
};
use crate::input::{Inputs, Shape};
use crate::numeric::fill_least;
use crate::plan::{Entry, SparsePlan, Stored};
use crate::runtime::{Allocator, Buffer, Error, Result, Status, Team, sum};
use crate::simd;
use crate::solver::{
    Algorithm, Call, Epsilon, Linear, Method, Options, Parts, Solves, Solving, Summary,
    epsilon_builders, epsilon_hooks,
};

const MAX_SHORTENINGS: u32 = 30;
/// Steps without a better error or dual that count as a stall.
const PATIENCE: u64 = 100;

/// Minimises <T, C> + epsilon / 2 sum T^2. The plan is sparse: max(0, f_i + g_j - C_ij) / epsilon.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Quadratic {
    pub(crate) epsilon: Epsilon,
}

impl Quadratic {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    epsilon_builders!(epsilon);
}

#[derive(Default)]
pub struct Workspace {
    exact: EmdSpace,
    problem: ProblemSpace,
    dual: Dual,
    newton: Newton,
    scale: CostScale,
}

/// The semi-dual at g + epsilon x, and its plan.
#[derive(Default)]
struct Dual {
    potentials: Potentials,
    epsilon: f64,
    x: Buffer<f64>,
    shifts: Buffer<f64>,
    gradient: Buffer<f64>,
    plan: SparsePlan,
    /// Less a constant, over epsilon.
    value: f64,
    transport_cost: f64,
    error: f64,
    /// The entries of a plan that has too many to keep.
    excess: Option<usize>,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    len: usize,
    dual: f64,
    cost: f64,
}

impl Dual {
    fn evaluate(&mut self, problem: &mut Problem<'_>, team: Team<'_>) -> Result<()> {
        let Self { potentials: Potentials { f, g, .. }, x, shifts, gradient, plan, .. } = self;
        let (simd, epsilon, a, bands) = (simd::active(), self.epsilon, problem.a, problem.bands);
        shifts.iter_mut().zip(&**x).for_each(|(shift, x)| *shift = epsilon * x);
        let (row_start, slots, entries) =
            (problem.row_start(), plan.slots().len(), problem.shape.entries().max(1));
        let start = move |i| (row_start(i) as u128 * slots as u128 / entries as u128) as usize;
        let mut tallies = [Tally::default(); MAX_BANDS];
        let states = bands.split_at(plan.slots(), start).zip(bands.split(f)).zip(&mut tallies);
        problem.each_row(
            team,
            states,
            Combine::Sum(gradient),
            |row, ((slots, f), tally), scratch| {
                let (reduced, base) = row.reduce(g, scratch.spare);
                f[row.in_band] = base;
                if a[row.index] == 0.0 || !base.is_finite() {
                    return;
                }
                simd.add_constant(-base, reduced);
                let (reduced, least) =
                    Row { costs: reduced, ..row }.reduce(shifts, scratch.reduced);
                let (height, kept) =
                    fill_least(reduced, least, epsilon * a[row.index], scratch.indices);
                f[row.in_band] += least + height;
                tally.dual += a[row.index] * (least + height) / epsilon;
                for &k in kept {
                    let (j, mass) = (
                        row.column(k as usize),
                        (height - (reduced[k as usize] - least)) / epsilon,
                    );
                    if let Some(slot) = slots.get_mut(tally.len) {
                        *slot = Entry { source: row.index as u32, target: j as u32, mass };
                    }
                    scratch.totals[j] += mass;
                    **tally = Tally {
                        len: tally.len + 1,
                        dual: tally.dual - 0.5 * mass * mass,
                        cost: tally.cost + mass * row.costs[k as usize],
                    };
                }
            },
        )?;
        let runs = || {
            bands
                .ranges()
                .zip(tallies)
                .map(|(rows, tally)| (start(rows.start)..start(rows.end), tally.len))
        };
        self.excess =
            runs().any(|(run, len)| len > run.len()).then(|| runs().map(|(_, len)| len).sum());
        plan.close_up(runs().map(|(run, len)| run.start..run.end.min(run.start + len)));
        gradient.iter_mut().zip(problem.b).for_each(|(column, b)| *column = b - *column);
        self.value = sum(tallies.map(|tally| tally.dual)) + simd.dot(x, problem.b);
        self.transport_cost = sum(tallies.map(|tally| tally.cost));
        self.error = simd.magnitude(gradient) / problem.mass;
        Ok(())
    }

    fn check_capacity(&self) -> Result<()> {
        let advice = " for the entries of the plan. Raise memory_limit, or lower epsilon";
        self.excess.map_or(Ok(()), |len| {
            Err(Error::OutOfMemory { bytes: (len * size_of::<Entry>()) as u128, advice })
        })
    }

    /// Goes along `direction` as far as pays, and returns how often it had to shorten the step.
    fn search(
        &mut self,
        problem: &mut Problem<'_>,
        team: Team<'_>,
        direction: &[f64],
    ) -> Result<u32> {
        let simd = simd::active();
        let (slope, value, error) = (simd.dot(direction, &self.gradient), self.value, self.error);
        let (mut length, mut taken) = (1.0, 0.0);
        for shortenings in 0..MAX_SHORTENINGS {
            simd.add_scaled(length - std::mem::replace(&mut taken, length), direction, &mut self.x);
            self.evaluate(problem, team)?;
            let far_slope = simd.dot(direction, &self.gradient);
            let rose = far_slope >= 0.0
                || self.value - value > 1e-4 * length * slope
                || self.error < 0.5 * error;
            if (rose && self.excess.is_none()) || team.poll().is_some() {
                return Ok(shortenings);
            }
            length *= (slope / (slope - far_slope)).clamp(0.1, 0.5);
        }
        Ok(MAX_SHORTENINGS)
    }

    /// Returns the steps, and why they stopped short of the tolerance.
    fn ascend(
        &mut self,
        problem: &mut Problem<'_>,
        newton: &mut Newton,
        call: &Call<'_>,
    ) -> Result<(u64, Status)> {
        let (limit, mut caution) = (call.options.iteration_limit::<Quadratic>(), 1.0);
        let (mut steps, mut best, mut was_full) = (0, (self.error, 0), None);
        let mut eases = true;
        newton.begin(eases);
        while self.error > call.options.tolerance {
            self.check_capacity()?;
            if let Some(stop) = call.team.step(steps, limit, self.error) {
                return Ok((steps, stop));
            } else if steps - best.1 > PATIENCE && std::mem::take(&mut eases) {
                // Light columns that are hardly damped can keep jumping in and out.
                newton.begin(eases);
                (caution, best.1) = (1.0, steps);
            } else if steps - best.1 > PATIENCE {
                self.excess = was_full;
                return Ok((steps, Status::Stalled));
            }
            // The damping keeps the steps of columns that no row joins within reach.
            let controls = [caution * self.error, self.error.sqrt().min(0.1)];
            newton.solve(problem, call.team, self.plan.entries(), &self.gradient, controls)?;
            let before = self.value;
            let shortenings = self.search(problem, call.team, &newton.direction)?;
            caution = if shortenings == 0 {
                caution / 4.0
            } else {
                caution * 3f64.powi(shortenings as i32)
            }
            .clamp(1e-12, 1e12);
            (steps, was_full) = (steps + 1, self.excess.or(was_full));
            let has_risen = self.value - before > 1e-12 * self.value.abs();
            best = if self.error < 0.99 * best.0 || has_risen {
                (self.error.min(best.0), steps)
            } else {
                best
            };
        }
        Ok((steps, Status::Solved))
    }
}

impl Method for Quadratic {
    type Calls = Solves;
}

impl Algorithm for Quadratic {
    type Workspace = Workspace;
    const TAKES_METRIC: bool = true;
    const MAX_ITERATIONS: u64 = 10_000;

    fn check(&self) -> Result<()> {
        self.epsilon.check()
    }

    fn parts(space: &Workspace) -> Parts<'_> {
        Parts::linear(space, [0, 1].map(|side| space.derivatives(side).0))
    }
}

impl Solving for Quadratic {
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
        let Dual { potentials, x, shifts, gradient, plan, .. } = &mut space.dual;
        space.scale.reserve(allocator, shape)?;
        let usual = || options.spare_bytes();
        let slots = options.memory_limit.unwrap_or_else(usual) / size_of::<Entry>() as f64;
        plan.reserve(
            allocator,
            shape.entries().min((slots as usize).max(16 * (shape.n + shape.m))),
        )?;
        allocator.reserve_each([x, shifts, gradient], shape.m)?;
        potentials.reserve(allocator, shape)?;
        space.newton.reserve(allocator, shape)?;
        space.problem.reserve(allocator, shape, options.ground(), threads)?;
        Emd::new().reserve(&mut space.exact, allocator, shape, options, threads)
    }

    fn solve(&self, space: &mut Workspace, call: &Call<'_>) -> Result<Summary> {
        let epsilon = self.epsilon.resolve(|| self.cost_scale(space, call))?;
        let Workspace { exact, problem, dual, newton, .. } = space;
        let options = &Options { max_iterations: None, ..call.options.clone() };
        Emd::new().solve(
            exact,
            &Call { options, start: Start::Cold, team: call.team.nested(), ..*call },
        )?;
        let problem = &mut problem.load(&call.inputs, call.shape, call.options.normalize)?;
        for ((g, &exact), &b) in
            dual.potentials.g.iter_mut().zip(exact.potentials()[1]).zip(problem.b)
        {
            *g = if b > 0.0 { exact } else { f64::NEG_INFINITY };
        }
        dual.epsilon = epsilon;
        dual.x.fill(0.0);
        dual.evaluate(problem, call.team)?;
        let (iterations, status) = dual.ascend(problem, newton, call)?;
        dual.check_capacity()?;
        dual.plan.retain(|entry| entry.mass > 0.0);
        simd::active().add_scaled(1.0, &dual.shifts, &mut dual.potentials.g);
        dual.potentials.finish(problem, call.team, 0.0)?;
        let squares =
            sum(dual.plan.entries().iter().map(|entry| 0.5 * epsilon * entry.mass * entry.mass));
        let gap = -simd::active().dot(&dual.gradient, &dual.potentials.g);
        Ok(Summary {
            status,
            iterations,
            // The dual value: its error is the square of the marginal error.
            value: dual.transport_cost + squares - gap,
            transport_cost: Some(dual.transport_cost),
            duality_gap: Some(gap),
            marginal_error: Some(dual.error),
            epsilon: Some(epsilon),
            ..Summary::default()
        })
    }

    fn cost_scale(&self, space: &mut Workspace, call: &Call<'_>) -> Result<f64> {
        let mut problem = space.problem.load(&call.inputs, call.shape, call.options.normalize)?;
        space.scale.of(&mut problem, call.team)
    }

    epsilon_hooks!(epsilon);
}

impl Linear for Workspace {
    fn problem(&self) -> &ProblemSpace {
        &self.problem
    }

    fn plan(&self) -> Option<Stored<'_>> {
        Some(Stored::Sparse(&self.dual.plan))
    }

    fn derivatives(&self, side: usize) -> (&[f64], f64) {
        ([&self.dual.potentials.f, &self.dual.potentials.g][side], 0.0)
    }
}
