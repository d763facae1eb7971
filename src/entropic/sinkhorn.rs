//! The method `sinkhorn`: annealing, then a final kernel on which the tolerance is checked.

use super::anneal::{cool, start_cold, try_start};
use super::cholesky::Cholesky;
use super::{Goal, Scaling, ScalingSpace};
use crate::geometry::{Balance, Inputs, Potentials, ProblemSpace, Shape, Start};
use crate::plan::{ScaledKernel, Stored};
use crate::runtime::{Limits, Result, Room, Status, Team, sum};
use crate::solver::{
    Algorithm, Call, Derivatives, Duals, Input, Method, Options, Parts, Summary, add_linear,
    linear_size,
};
use faer::MatMut;

/// Larger kernels are swept in f32 until the error nears what that rounding leaves.
const WORTH_SINGLE: usize = 1 << 15;
const SINGLE_ERROR: f64 = 1e-7;

/// The type that the n x m kernel is stored in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Precision {
    /// 8 bytes an entry.
    #[default]
    Double,
    /// 4 bytes an entry. Entries of the plan are then right to about 1e-6 of their size; sums are
    /// still taken in double, so any tolerance can be met.
    Single,
}

/// Entropic transport: minimises <T, C> + epsilon KL(T, a b'). It is stable at any epsilon.
#[derive(Clone, Debug, PartialEq)]
pub struct Sinkhorn {
    pub(crate) epsilon: Option<f64>,
    pub(crate) relative_epsilon: f64,
    pub(crate) precision: Precision,
}

impl Default for Sinkhorn {
    fn default() -> Self {
        Self { epsilon: None, relative_epsilon: 0.05, precision: Precision::Double }
    }
}

impl Sinkhorn {
    pub(crate) const EPSILON: Limits = Limits::POSITIVE;

    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The regularisation, in units of the cost.
    #[must_use]
    pub fn epsilon(self, epsilon: f64) -> Self {
        Self { epsilon: Some(epsilon), ..self }
    }

    /// Unless it is set, epsilon is this times the weighted mean of C_ij - min_j C_ij.
    /// The default is 0.05.
    #[must_use]
    pub fn relative_epsilon(self, relative_epsilon: f64) -> Self {
        Self { relative_epsilon, ..self }
    }

    /// The type that the kernel is stored in. The default is double.
    #[must_use]
    pub fn precision(self, precision: Precision) -> Self {
        Self { precision, ..self }
    }

    fn epsilon_at(&self, scale: f64) -> Result<f64> {
        let epsilon = self.epsilon.unwrap_or(self.relative_epsilon * scale);
        Self::EPSILON.check("epsilon, from relative_epsilon and the cost,", epsilon)?;
        Ok(epsilon)
    }
}

#[derive(Default)]
pub struct Workspace {
    problem: ProblemSpace,
    potentials: Potentials,
    scaling: ScalingSpace,
    kernel: ScaledKernel,
    cholesky: Cholesky,
    /// What the reference measure a b' adds to each derivative by a weight.
    mass_slope: f64,
}

impl Workspace {
    pub fn kernel(&self) -> &ScaledKernel {
        &self.kernel
    }

    pub fn potentials(&self) -> [&[f64]; 2] {
        [&self.potentials.f, &self.potentials.g]
    }
}

impl Derivatives for Workspace {
    fn size(&self, input: Input, side: usize) -> Option<(usize, usize)> {
        linear_size(&self.problem, input, side)
    }

    fn balance(&self) -> Balance {
        self.problem.weights.balance
    }

    fn add(&self, input: Input, side: usize, team: Team<'_>, out: MatMut<'_, f64>) -> Result<()> {
        let solved = (Stored::Scaled(&self.kernel), &self.potentials, self.mass_slope);
        add_linear(&self.problem, solved, (input, side), team, out);
        Ok(())
    }
}

impl Method for Sinkhorn {}

impl Algorithm for Sinkhorn {
    type Workspace = Workspace;
    const TAKES_METRIC: bool = true;
    const TAKES_POTENTIALS: bool = true;
    const MAX_ITERATIONS: u64 = 100_000;

    fn check(&self) -> Result<()> {
        Self::EPSILON.check("epsilon", self.epsilon.unwrap_or(1.0))?;
        Self::EPSILON.check("relative_epsilon", self.relative_epsilon)
    }

    fn shape(&self, inputs: &Inputs<'_>) -> Result<Shape> {
        inputs.shape()
    }

    fn fit(
        &self,
        space: &mut Workspace,
        room: &mut Room,
        shape: Shape,
        options: &Options,
        threads: usize,
    ) -> Result<()> {
        // The largest array first, so that a refusal is quick and leaves nothing behind.
        space.kernel.fit(room, shape, self.precision == Precision::Single)?;
        space.problem.fit(room, shape, options.ground(), threads)?;
        space.potentials.fit(room, shape)?;
        space.scaling.fit(room, shape)?;
        space.cholesky.fit(room, shape)
    }

    fn solve(&self, space: &mut Workspace, call: &Call<'_>) -> Result<Summary> {
        let Workspace { problem, potentials, scaling, kernel, cholesky, mass_slope } = space;
        let (team, tolerance) = (call.team, call.options.tolerance);
        let problem = &mut problem.load(&call.inputs, call.shape, call.options.normalize)?;
        let scale =
            if self.needs_scale() { problem.mean_excess(team, scaling.spare_rows())? } else { 1.0 };
        let epsilon = self.epsilon_at(scale)?;
        *mass_slope = epsilon * (problem.mass - 1.0);
        potentials.start(problem, team, call.start, epsilon)?;
        if let Some(pattern) = problem.pattern() {
            kernel.pattern.copy_from(pattern);
        }
        let ends_in_single = self.precision == Precision::Single;
        kernel.is_single = ends_in_single || call.shape.entries() > WORTH_SINGLE;
        let rough =
            if kernel.is_single { (tolerance - SINGLE_ERROR).max(SINGLE_ERROR) } else { tolerance };

        let mut scaling = Scaling::new(problem, potentials, scaling, team);
        scaling.stored = Some((kernel, cholesky));
        let iteration_limit = call.options.iteration_limit::<Self>();
        let goal = |error| Goal { error, iteration_limit, feasibility: tolerance };
        let warm_started = !matches!(call.start, Start::Cold) && try_start(&mut scaling, epsilon)?;
        let stage = if warm_started { 0 } else { start_cold(&mut scaling, epsilon)? };
        cool(&mut scaling, epsilon, stage, goal(rough))?;

        scaling.leave();
        scaling.wake_dormant()?;
        scaling.is_final = true;
        if let Some((kernel, _)) = &mut scaling.stored {
            kernel.is_single = ends_in_single;
        }
        scaling.rebuild()?;
        let status = cool(&mut scaling, epsilon, 0, goal(tolerance))?.unwrap_or(Status::Solved);
        Ok(Summary { status, warm_started, ..conclude(scaling)? })
    }

    fn parts(space: &Workspace) -> Parts<'_> {
        Parts {
            plan: Some(Stored::Scaled(&space.kernel)),
            potentials: Some(Duals::Ready(space.potentials())),
            derivatives: Some(space),
            ..Parts::default()
        }
    }

    fn needs_scale(&self) -> bool {
        self.epsilon.is_none()
    }

    fn cost_scale(&self, space: &mut Workspace, call: &Call<'_>) -> Result<f64> {
        let mut problem = space.problem.load(&call.inputs, call.shape, call.options.normalize)?;
        problem.mean_excess(call.team, space.scaling.spare_rows())
    }

    fn with_scale(&self, scale: f64) -> Result<(Self, Option<f64>)> {
        let epsilon = Some(self.epsilon_at(scale)?);
        Ok((Self { epsilon, ..self.clone() }, epsilon))
    }
}

/// Restores the mass, and reads the results off the final kernel.
fn conclude(mut scaling: Scaling<'_, '_>) -> Result<Summary> {
    let transport_cost = scaling.publish()?;
    scaling.update_source();
    scaling.absorb();
    let Scaling { problem, potentials, space, team, epsilon, .. } = scaling;
    let mass = problem.mass;
    potentials.finish(problem, team, epsilon)?;
    let excess = space.columns.iter().zip(&*space.b).zip(&*potentials.g);
    let duality_gap = mass * sum(excess.map(|((c, b), g)| (c - b) * g));
    // T = a b exp((f + g - C) / epsilon) holds for the weights as given.
    let shift = -0.5 * epsilon * mass.ln();
    potentials.f.iter_mut().chain(&mut *potentials.g).for_each(|potential| *potential += shift);
    // The dual value: its error is the square of the marginal error.
    let [source, target] = potentials.means(problem, |potential| potential);
    Ok(Summary {
        value: mass * (source + target + epsilon * (mass - 1.0)),
        iterations: scaling.iterations,
        transport_cost: Some(transport_cost),
        marginal_error: Some(scaling.error),
        duality_gap: Some(duality_gap),
        epsilon: Some(epsilon),
        ..Summary::default()
    })
}
