//! The method `spar_sink` (Li, Yu, Li and Meng): Sinkhorn on an importance sample of the kernel.

use super::sketch::Sketch;
use crate::entropic::{Precision, Sinkhorn, SinkhornSpace};
use crate::exact::{Emd, EmdSpace};
use crate::geometry::{
    Bands, Inputs, Kind, MAX_BANDS, Matrix, Measure, Potentials, Problem, ProblemSpace, Shape,
    Start, offsets,
};
use crate::plan::{ScaledKernel, Stored};
use crate::runtime::{Buffer, Error, Limits, Result, Room, Status, Team, sum};
use crate::simd::Real;
use crate::solver::{
    Algorithm, Call, Linear, Method, Options, Parts, Spreading, Summary, epsilon_builders,
    epsilon_hooks,
};

/// Unset, the samples are this times n ln n, for the larger side's n.
const SAMPLES: f64 = 16.0;
/// The most rows that an estimate of the cost's scale reads.
const SCALE_ROWS: usize = 64;

/// Estimates the value of `Sinkhorn` from a sample of the cost. The estimate is too high on average.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SparSink {
    pub(crate) sinkhorn: Sinkhorn,
    pub(crate) samples: Option<f64>,
    pub(crate) refine: bool,
}

impl SparSink {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    epsilon_builders!(sinkhorn.epsilon);

    /// The expected entries of the sample, at least n + m. The default is 16 n ln n for the larger n.
    #[must_use]
    pub fn samples(self, count: u64) -> Self {
        Self { samples: Some(count as f64), ..self }
    }

    /// Solves again on a sample from the first plan, which takes three passes over the whole cost.
    #[must_use]
    pub fn refine(self, refine: bool) -> Self {
        Self { refine, ..self }
    }

    /// As `Sinkhorn::penalties`.
    #[must_use]
    pub fn penalties(self, source: f64, target: f64) -> Self {
        Self { sinkhorn: self.sinkhorn.penalties(source, target), ..self }
    }

    fn sample_count(&self, shape: Shape) -> usize {
        let shape = shape.whole();
        let larger = shape.n.max(shape.m) as f64;
        (self.samples.unwrap_or(SAMPLES * larger * larger.ln().max(1.0)).ceil() as usize)
            .min(shape.entries())
    }

    /// A large sample's kernel is kept in f32, whose rounding is far below the sample's error.
    fn inner(&self, entries: usize) -> Sinkhorn {
        let is_large = entries > ScaledKernel::SMALL_SAMPLE;
        self.sinkhorn.clone().precision(if is_large {
            Precision::Single
        } else {
            Precision::Double
        })
    }

    fn scale(
        &self,
        problem: &mut Problem<'_>,
        team: Team<'_>,
        spare: &mut [Buffer<f64>; 2],
    ) -> Result<f64> {
        match self.sample_count(problem.shape) / problem.shape.m {
            rows if rows >= problem.shape.whole().n => {
                problem.mean_excess(team, spare.each_mut().map(|row| &mut **row))
            }
            rows => problem.sampled_excess(rows.clamp(8, SCALE_ROWS)),
        }
    }
}

#[derive(Default)]
pub struct Workspace {
    problem: ProblemSpace,
    sampled: Sampled,
    potentials: Potentials,
    spare: [Buffer<f64>; 2],
    offsets: Buffer<f64>,
}

#[derive(Default)]
struct Sampled {
    sketch: Sketch,
    sinkhorn: SinkhornSpace,
    exact: EmdSpace,
    threads: usize,
}

fn sketch_shape(shape: Shape, entries: usize) -> Shape {
    Shape {
        nonzeros: Some(entries),
        is_packed: true,
        spread: shape.spread,
        ..Shape::of_points(shape.n, shape.m, 0)
    }
}

impl Sampled {
    /// Draws a sample and solves on it. `guide` is a plan's target potential and offsets.
    fn solve(
        &mut self,
        method: &SparSink,
        problem: &mut Problem<'_>,
        call: &Call<'_>,
        guide: Option<[&[f64]; 2]>,
    ) -> Result<Summary> {
        let settings = (
            method.sample_count(call.shape),
            method.sinkhorn.epsilon.absolute.unwrap_or(1.0),
            call.options.seed,
        );
        let entries =
            self.sketch.draw(problem, call.team, settings, guide.map(|[_, offsets]| offsets))?;
        let [source, target] = call.inputs.sides().map(|side| Measure {
            weights: side.weights,
            part: side.part,
            ..Measure::new()
        });
        let inputs = Inputs {
            source,
            target,
            cost: Some(Matrix(Kind::Packed(&self.sketch.rows, call.shape.m))),
        };
        let (shape, start) = (
            sketch_shape(call.shape, entries),
            guide.map_or(Start::Cold, |[g, _]| Start::Given([None, Some(g)])),
        );
        let inner = method.inner(problem.ranks()[0].total(entries as f64) as usize);
        inner.fit(
            &mut self.sinkhorn,
            &mut Room::allocating(),
            shape,
            call.options,
            self.threads,
        )?;
        inner.solve(&mut self.sinkhorn, &Call { inputs, shape, start, ..*call })
    }

    /// `solve`. If forbidden pairs leave the sample no plan, it takes an exact plan as its backbone.
    fn solve_repaired(
        &mut self,
        method: &SparSink,
        problem: &mut Problem<'_>,
        call: &Call<'_>,
        guide: Option<[&[f64]; 2]>,
    ) -> Result<Summary> {
        match self.solve(method, problem, call, guide) {
            Err(Error::Infeasible(_)) if call.shape.d == 0 && call.shape.spread.is_none() => {}
            found => return found,
        }
        let is_unbalanced = method.sinkhorn.is_unbalanced();
        let options = &Options::new().normalize(is_unbalanced || call.options.normalize);
        match Emd::new().solve(
            &mut self.exact,
            &Call { options, team: call.team.nested(), start: Start::Cold, ..*call },
        ) {
            Err(Error::Infeasible(_)) if is_unbalanced => Err(Error::Infeasible(text!(
                "the sample has no feasible plan, and no balanced plan could repair it; raise \
                 samples, or let sinkhorn tell whether the whole problem has one"
            ))),
            found => found,
        }?;
        self.sketch.lay(self.exact.entries());
        self.solve(method, problem, call, guide)
    }

    /// The sum of the plan times ln q.
    fn mean_log_rate<T: Real>(&self, bands: Bands, team: Team<'_>) -> f64 {
        let (kernel, Sketch { rows, log_rates, .. }, mut totals) =
            (self.sinkhorn.kernel(), &self.sketch, [0.0; MAX_BANDS]);
        team.each(bands.ranges().zip(&mut totals), |(band, total)| {
            *total = sum(band.map(|i| {
                let entries = kernel
                    .row::<T>(i)
                    .iter()
                    .zip(rows.pattern.columns(i))
                    .zip(&log_rates[rows.pattern.range(i)]);
                kernel.u[i]
                    * entries
                        .map(|((&entry, &j), &log)| {
                            entry.into() * kernel.v[j as usize] * f64::from(log)
                        })
                        .sum::<f64>()
            }));
        });
        sum(totals)
    }
}

impl Method for SparSink {}

impl Algorithm for SparSink {
    type Workspace = Workspace;
    const TAKES_METRIC: bool = true;
    const SPREADING: Spreading = Spreading::SourceOnly;
    const MAX_ITERATIONS: u64 = Sinkhorn::MAX_ITERATIONS;

    fn tolerance(&self) -> f64 {
        1e-6
    }

    fn check(&self) -> Result<()> {
        Limits::COUNT.check("samples", self.samples.unwrap_or(1.0))?;
        self.sinkhorn.check()
    }

    fn shape(&self, inputs: &Inputs<'_>) -> Result<Shape> {
        let own = inputs.shape()?;
        let shape = own.whole();
        if let Some(cost) = inputs.cost.filter(|_| shape.nonzeros.is_some()) {
            return Err(cost
                .wrong_kind("cost", "dense or a callback; sinkhorn takes a sparse cost as it is"));
        }
        let (samples, least) = (self.sample_count(shape), shape.entries().min(shape.n + shape.m));
        if samples < least {
            return Err(Error::Option(text!(
                "option samples is {samples}; for {} x {} points it must be from {least} to {}, where the whole cost is taken",
                shape.n,
                shape.m,
                shape.entries()
            )));
        }
        Ok(own)
    }

    fn fit(
        &self,
        space: &mut Workspace,
        room: &mut Room,
        shape: Shape,
        options: &Options,
        threads: usize,
    ) -> Result<()> {
        let (entries, sampled) =
            (Sketch::capacity(shape, self.sample_count(shape)), &mut space.sampled);
        sampled.sketch.fit(room, shape, entries)?;
        self.inner(entries).fit(
            &mut sampled.sinkhorn,
            room,
            sketch_shape(shape, entries),
            options,
            threads,
        )?;
        sampled.threads = threads;
        space.problem.fit(room, shape, options.ground(), threads)?;
        space.problem.clouds.fit_targets(room, shape.m)?;
        room.fit_each(space.spare.each_mut(), shape.n)?;
        if self.refine {
            space.potentials.fit(room, shape)?;
            room.fit(&mut space.offsets, shape.m)?;
        }
        if shape.d == 0 && shape.spread.is_none() {
            Emd::new().fit(&mut space.sampled.exact, room, shape, options, threads)
        } else {
            Ok(())
        }
    }

    fn solve(&self, space: &mut Workspace, call: &Call<'_>) -> Result<Summary> {
        let Workspace { problem, sampled, potentials, spare, offsets: guide } = space;
        let problem = &mut problem.load_with(
            &call.inputs,
            call.shape,
            call.options.normalize,
            self.sinkhorn.totals(),
        )?;
        let epsilon = self.sinkhorn.epsilon.resolve(|| self.scale(problem, call.team, spare))?;
        let method = &self.clone().epsilon(epsilon);
        sampled.sketch.lay_corner(problem);
        let mut found = sampled.solve_repaired(method, problem, call, None)?;
        if self.refine && call.team.poll().is_none() {
            potentials.f.copy_from_slice(sampled.sinkhorn.potentials()[0]);
            potentials.g.fill(f64::NAN);
            potentials.fill_target(problem, call.team, epsilon)?;
            let share = 1.0 / (1.0 + epsilon / self.sinkhorn.target_penalty);
            potentials.g.iter_mut().for_each(|g| *g = if g.is_finite() { *g * share } else { 0.0 });
            offsets(&potentials.g, problem.b, problem.mass, epsilon, guide);
            let refined =
                sampled.solve_repaired(method, problem, call, Some([&potentials.g, guide]))?;
            found = Summary { iterations: found.iterations + refined.iterations, ..refined };
        } else if self.refine && found.status == Status::Solved {
            found.status = call.team.poll().unwrap_or_default();
        }
        let mean_log_rate = if sampled.sinkhorn.kernel().is_single {
            Sampled::mean_log_rate::<f32>
        } else {
            Sampled::mean_log_rate::<f64>
        };
        let transport_cost = found.transport_cost.map(|cost| {
            cost - epsilon
                * problem.ranks()[0].total(mean_log_rate(sampled, problem.bands, call.team))
        });
        Ok(Summary { transport_cost, warm_started: false, ..found })
    }

    fn parts(space: &Workspace) -> Parts<'_> {
        Parts::linear(space, space.sampled.sinkhorn.potentials())
    }

    fn is_symmetric(&self) -> bool {
        false
    }

    fn cost_scale(&self, space: &mut Workspace, call: &Call<'_>) -> Result<f64> {
        let problem = &mut space.problem.load_with(
            &call.inputs,
            call.shape,
            call.options.normalize,
            self.sinkhorn.totals(),
        )?;
        self.scale(problem, call.team, &mut space.spare)
    }

    epsilon_hooks!(sinkhorn.epsilon);
}

impl Linear for Workspace {
    fn problem(&self) -> &ProblemSpace {
        &self.problem
    }

    fn plan(&self) -> Option<Stored<'_>> {
        Some(Stored::ScaledOn(self.sampled.sinkhorn.kernel(), &self.sampled.sketch.rows.pattern))
    }

    fn slopes(&self, side: usize) -> (&[f64], f64) {
        self.sampled.sinkhorn.slopes(side)
    }
}
