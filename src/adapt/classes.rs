//! The method `sinkhorn_lpl1`: Sinkhorn, again and again, on the cost plus the slope of a concave penalty.

use crate::entropic::{Sinkhorn, SinkhornSpace};
use crate::geometry::{CostScale, ProblemSpace, Start};
use crate::input::{Inputs, Matrix, Measure, Shape};
use crate::numeric::view;
use crate::plan::Stored;
use crate::runtime::{Allocator, Arc, Buffer, Error, Limits, Result, Status, sum};
use crate::simd;
use crate::solver::{
    Algorithm, Call, Finished, Linear, Method, Options, Parts, Solves, Solving, Summary, Table,
    epsilon_builders, epsilon_hooks,
};

/// Added under each root, whose slope at 0 would be infinite.
const FLOOR: f64 = 1e-3;
/// A smaller change that does not fall may be noise, and Sinkhorn is then held to a lower tolerance, down to this.
const NOISY: f64 = 1e-2;
const FINEST: f64 = 1e-12;
const UNLABELLED: usize = usize::MAX;

/// Entropic transport that keeps the classes of the sources apart. To the objective of `Sinkhorn` it
/// adds `class_penalty` sqrt(0.001 + the mass from a class to a target), for each class and target.
/// It finds a local optimum.
#[derive(Clone, Debug, PartialEq)]
pub struct SinkhornLpl1 {
    pub(crate) sinkhorn: Sinkhorn,
    pub(crate) labels: Option<Arc<Table>>,
    pub(crate) class_penalty: f64,
}

impl Default for SinkhornLpl1 {
    fn default() -> Self {
        Self { sinkhorn: Sinkhorn::new(), labels: None, class_penalty: 0.1 }
    }
}

impl SinkhornLpl1 {
    pub(crate) const PENALTY: Limits = Limits { min: 0.0, max: 1e150 };

    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    epsilon_builders!(sinkhorn.epsilon);

    /// Copies a whole number for each source: its class, or if it is negative, none.
    pub fn labels<'a>(self, labels: impl Into<Matrix<'a>>) -> Result<Self> {
        let method = Self { labels: Some(Table::copy("labels", labels.into())?), ..self };
        method.check().map(|()| method)
    }

    /// In units of the cost. The default is 0.1.
    #[must_use]
    pub fn class_penalty(self, class_penalty: f64) -> Self {
        Self { class_penalty, ..self }
    }
}

#[derive(Default)]
pub struct Workspace {
    problem: ProblemSpace,
    sinkhorn: SinkhornSpace,
    tilted: Buffer<f64>,
    /// The sources by class, with those of none last.
    order: Buffer<(usize, usize)>,
    /// What a class sends each target.
    received: Buffer<f64>,
    spare: [Buffer<f64>; 2],
    scale: CostScale,
}

/// What a plan is worth.
#[derive(Default)]
struct Residual {
    penalty: f64,
    /// The plan times the derivatives that it was solved for.
    surcharge: f64,
    /// The plan times how far those are from its own derivatives.
    change: f64,
}

impl Workspace {
    /// Moves the cost to the derivatives of the plan at hand. A row's surcharge is what it has beyond its cost.
    fn linearise(&mut self, call: &Call<'_>, weight: f64) -> Result<Residual> {
        let (simd, m, kernel, mut residual) =
            (simd::active(), call.shape.m, self.sinkhorn.kernel(), Residual::default());
        let [derivatives, entries] = self.spare.each_mut().map(|row| &mut row[..m]);
        let problem = &mut self.problem.load(&call.inputs, call.shape, call.options.normalize)?;
        for class in self.order.chunk_by(|p, q| p.0 == q.0).filter(|class| class[0].0 != UNLABELLED)
        {
            call.team.proceed()?;
            self.received.fill(FLOOR);
            for &(_, i) in class {
                kernel.write_run(i, 0..m, entries);
                simd.add_scaled(1.0, entries, &mut self.received);
            }
            simd.sqrt(&mut self.received);
            residual.penalty += weight * simd.total(&self.received);
            derivatives
                .iter_mut()
                .zip(&*self.received)
                .for_each(|(out, root)| *out = 0.5 * weight / root);
            for &(_, i) in class {
                call.team.proceed()?;
                kernel.write_run(i, 0..m, entries);
                problem.with_row(i, |row, _| {
                    for (j, (tilted, cost)) in self.tilted[i * m..][..m]
                        .iter_mut()
                        .zip(row.costs)
                        .enumerate()
                        .filter(|(_, (_, cost))| cost.is_finite())
                    {
                        let old = std::mem::replace(tilted, cost + derivatives[j]);
                        residual.surcharge += entries[j] * (old - cost);
                        residual.change += entries[j] * (old - *tilted).abs();
                    }
                })?;
            }
        }
        Ok(residual)
    }
}

impl Method for SinkhornLpl1 {
    type Calls = Solves;
}

impl Algorithm for SinkhornLpl1 {
    type Workspace = Workspace;
    const TAKES_METRIC: bool = true;
    const MAX_ITERATIONS: u64 = 1000;

    fn tolerance(&self) -> f64 {
        1e-6
    }

    fn check(&self) -> Result<()> {
        if let Some(labels) = &self.labels {
            Matrix::from(labels.view()).vector_len("labels")?;
            if let Some(i) =
                labels.values.iter().position(|label| label.fract() != 0.0 || *label > 1e15)
            {
                return Err(Error::Input(text!(
                    "labels[{i}] is {:?}; it must be a whole number, at most 1e15",
                    labels.values[i]
                )));
            }
        }
        Self::PENALTY.check("class_penalty", self.class_penalty)?;
        self.sinkhorn.check()
    }

    fn parts(space: &Workspace) -> Parts<'_> {
        Parts::linear(space, space.sinkhorn.potentials())
    }
}

impl Solving for SinkhornLpl1 {
    fn shape(&self, inputs: &Inputs<'_>) -> Result<Shape> {
        match inputs.cost.filter(|cost| cost.nonzeros().is_some()) {
            Some(cost) => Err(cost.wrong_kind("cost", "dense or a callback; +inf forbids a pair")),
            None => inputs.shape(),
        }
    }

    fn reserve(
        &self,
        space: &mut Workspace,
        allocator: &mut Allocator,
        shape: Shape,
        options: &Options,
        threads: usize,
    ) -> Result<()> {
        allocator.reserve_pairs(&mut space.tilted, shape.entries(), options.pair_bytes())?;
        self.sinkhorn.reserve(
            &mut space.sinkhorn,
            allocator,
            Shape::of_points(shape.n, shape.m, 0),
            &options.clone().memory_limit(f64::INFINITY),
            threads,
        )?;
        space.problem.reserve(allocator, shape, options.ground(), threads)?;
        allocator.reserve(&mut space.order, shape.n)?;
        allocator.reserve(&mut space.received, shape.m)?;
        space.scale.reserve(allocator, shape)?;
        allocator.reserve_each(space.spare.each_mut(), shape.m)
    }

    fn solve(&self, space: &mut Workspace, call: &Call<'_>) -> Result<Summary> {
        let (Shape { n, m, .. }, labels) =
            (call.shape, self.labels.as_ref().map(|labels| &*labels.values));
        if let Some(len) = labels.map(<[f64]>::len).filter(|&len| len != n) {
            return Err(Error::Shape(text!(
                "labels has {len} entries, but the source has {n} points"
            )));
        }
        let class_of = |i: usize| {
            labels.filter(|labels| labels[i] >= 0.0).map_or(UNLABELLED, |labels| labels[i] as usize)
        };
        space.order.iter_mut().enumerate().for_each(|(i, out)| *out = (class_of(i), i));
        space.order.sort_unstable();
        let epsilon = self.sinkhorn.epsilon.resolve(|| self.cost_scale(space, call))?;
        let problem = &mut space.problem.load(&call.inputs, call.shape, call.options.normalize)?;
        problem.write_dense(call.team, &mut space.tilted)?;
        let (mass, tolerance, limit) =
            (problem.mass, call.options.tolerance, call.options.iteration_limit::<Self>());
        let method = self.sinkhorn.clone().epsilon(epsilon);
        let (mut accuracy, mut last_change) = (0.1 * tolerance, f64::INFINITY);
        let [source, target] =
            call.inputs.sides().map(|side| Measure { weights: side.weights, ..Measure::new() });
        let mut rounds = 0;
        loop {
            let (inputs, start) = (
                Inputs { source, target, cost: Some(view(&space.tilted, n, m).into()) },
                if rounds == 0 { Start::Cold } else { Start::Warm },
            );
            let options =
                &Options { max_iterations: None, ..call.options.clone().tolerance(accuracy) };
            let own = method.solve(
                &mut space.sinkhorn,
                &Call { inputs, shape: inputs.shape()?, options, team: call.team.nested(), start },
            )?;
            let linearised =
                call.team.proceed().and_then(|()| space.linearise(call, self.class_penalty));
            let Some(residual) = call.team.salvage(linearised)? else {
                let Summary { marginal_error, epsilon, .. } = own;
                let unfinished = Summary::unfinished(Finished::Plan);
                return Ok(Summary { marginal_error, epsilon, iterations: rounds, ..unfinished });
            };
            // This is about how far another round would move the plan.
            let change = residual.change / (mass * epsilon);
            // The derivatives magnify Sinkhorn's error, which then keeps the change from falling.
            if change >= std::mem::replace(&mut last_change, change) && change < NOISY {
                accuracy = accuracy.min((0.1 * accuracy).max(FINEST));
            }
            rounds += 1;
            let stop = (own.status != Status::Solved)
                .then_some(own.status)
                .or(call.team.step(rounds, limit, change));
            let is_settled =
                change <= tolerance && own.marginal_error.is_some_and(|error| error <= tolerance);
            if let Some(status) = is_settled.then_some(Status::Solved).or(stop) {
                let (value, transport_cost) = (
                    sum([own.value, residual.penalty, -residual.surcharge]),
                    own.transport_cost.map(|cost| cost - residual.surcharge),
                );
                return Ok(Summary {
                    status,
                    value,
                    transport_cost,
                    iterations: rounds,
                    warm_started: false,
                    ..own
                });
            }
        }
    }

    fn is_symmetric(&self) -> bool {
        false
    }

    fn cost_scale(&self, space: &mut Workspace, call: &Call<'_>) -> Result<f64> {
        let problem = &mut space.problem.load(&call.inputs, call.shape, call.options.normalize)?;
        space.scale.of(problem, call.team)
    }

    epsilon_hooks!(sinkhorn.epsilon);
}

impl Linear for Workspace {
    fn problem(&self) -> &ProblemSpace {
        &self.problem
    }

    fn plan(&self) -> Option<Stored<'_>> {
        self.sinkhorn.plan()
    }

    fn derivatives(&self, side: usize) -> (&[f64], f64) {
        self.sinkhorn.derivatives(side)
    }
}
