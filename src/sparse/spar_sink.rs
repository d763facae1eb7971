//! The method `spar_sink` (Li, Yu, Li and Meng): Sinkhorn on an importance sample of the kernel.

use super::cells::CoarsePlan;
use super::estimate::value_error;
use super::sketch::{Guide, Sketch};
use crate::distributed::Distribution;
use crate::entropic::{Precision, Sinkhorn, SinkhornSpace};
use crate::exact::{Emd, EmdSpace};
use crate::geometry::{Bands, CostScale, MAX_BANDS, Problem, ProblemSpace, Start, offsets};
use crate::input::{Inputs, Kind, Matrix, Measure, Shape};
use crate::plan::{ScaledKernel, Stored};
use crate::runtime::{Allocator, Buffer, Error, Limits, Result, Status, Team, sum};
use crate::simd::Real;
use crate::solver::{
    Algorithm, Call, Linear, Method, Options, Parts, Solves, Solving, Summary, epsilon_builders,
    epsilon_hooks,
};

/// Unset, the samples are this times n ln n, for the larger side's n.
const SAMPLES: f64 = 16.0;

/// The estimated error, as a share of the value, that counts as solved.
const ACCURACY: f64 = 0.02;
/// A sample that misses it is drawn again, from the plan of the whole cost at these marginal errors in
/// turn. That takes passes over the cost, so only while it has at most this many pairs for each sample.
const GUIDE_ERRORS: [f64; 2] = [3e-2, 1e-4];
const PAIRS_A_SAMPLE: f64 = 1000.0;
/// A sample by the coarse plan that needs more steps has missed some outliers, and is drawn again too.
const TRIAL_STEPS: u64 = 100;

/// How `SparSink` draws its sample.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sampling {
    /// By an estimate of the plan, wherever the weights alone would be inaccurate.
    #[default]
    Plan,
    /// Once, by the roots of the weights, as in the paper.
    Weights,
}

/// Estimates the value of `Sinkhorn` from a sample of the cost. It is solved only if
/// `Solution::estimated_error` is within 2% of the value.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SparSink {
    pub(crate) sinkhorn: Sinkhorn,
    pub(crate) samples: Option<f64>,
    pub(crate) sampling: Sampling,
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

    /// The default is by the plan.
    #[must_use]
    pub fn sampling(self, sampling: Sampling) -> Self {
        Self { sampling, ..self }
    }

    /// Solves again on a sample from a rough plan of the whole cost, even where the first sample is
    /// accurate or the passes over that cost take long.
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
}

#[derive(Default)]
pub struct Workspace {
    problem: ProblemSpace,
    sampled: Sampled,
    coarse: CoarsePlan,
    /// Matrix-free, for the plan that guides a later sample.
    rough: SinkhornSpace,
    scale: CostScale,
    offsets: Buffer<f64>,
}

#[derive(Default)]
struct Sampled {
    sketch: Sketch,
    sinkhorn: SinkhornSpace,
    exact: EmdSpace,
    threads: usize,
    /// The samples that this solve has drawn.
    rounds: usize,
}

/// Of a value, or of the part of it that is no constant of the masses.
fn is_accurate(found: &Summary, totals: [f64; 2]) -> bool {
    let (mass, error) = (found.mass.unwrap_or(1.0), found.estimated_error.unwrap_or(0.0));
    let product = totals[0] * totals[1];
    let constant = found.epsilon.unwrap_or(0.0) * (mass * (mass / product).ln() - mass + product);
    error <= ACCURACY * (found.value.abs().min((found.value - constant).abs()) - error)
        || error == 0.0
}

fn sketch_shape(shape: Shape, entries: usize) -> Shape {
    Shape {
        nonzeros: Some(entries),
        is_packed: true,
        distributed: shape.distributed,
        ..Shape::of_points(shape.n, shape.m, 0)
    }
}

impl Sampled {
    /// Draws a sample and solves on it. The target potential of the guide may be known.
    fn solve(
        &mut self,
        method: &SparSink,
        problem: &mut Problem<'_>,
        call: &Call<'_>,
        (guide, g): (Guide<'_>, Option<&[f64]>),
    ) -> Result<Summary> {
        let settings =
            (method.sample_count(call.shape), method.sinkhorn.epsilon.absolute.unwrap_or(1.0));
        let entries = self.sketch.draw(
            problem,
            call.team,
            settings,
            (call.options.seed, self.rounds),
            guide,
        )?;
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
            g.map_or(Start::Cold, |g| Start::Given([None, Some(g)])),
        );
        let inner = method.inner(problem.ranks()[0].total(entries as f64) as usize);
        inner.reserve(
            &mut self.sinkhorn,
            &mut Allocator::allocating(),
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
        guide: (Guide<'_>, Option<&[f64]>),
    ) -> Result<Summary> {
        match self.solve(method, problem, call, guide) {
            Err(Error::Infeasible(_)) if call.shape.d == 0 && call.shape.distributed.is_none() => {}
            found => return found,
        }
        let is_unbalanced = method.sinkhorn.marginals.are_penalised();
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
    fn mean_log_rate<T: Real>(&self, bands: Bands, team: Team<'_>) -> Result<f64> {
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
        })?;
        Ok(sum(totals))
    }
}

impl Method for SparSink {
    type Calls = Solves;
}

impl Algorithm for SparSink {
    type Workspace = Workspace;
    const TAKES_METRIC: bool = true;
    const MAX_ITERATIONS: u64 = Sinkhorn::MAX_ITERATIONS;

    fn tolerance(&self) -> f64 {
        1e-6
    }

    fn check(&self) -> Result<()> {
        Limits::COUNT.check("samples", self.samples.unwrap_or(1.0))?;
        self.sinkhorn.check()
    }

    fn parts(space: &Workspace) -> Parts<'_> {
        Parts::linear(space, space.sampled.sinkhorn.potentials())
    }
}

impl Solving for SparSink {
    const DISTRIBUTION: Distribution = Distribution::SourceOnly;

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

    fn reserve(
        &self,
        space: &mut Workspace,
        allocator: &mut Allocator,
        shape: Shape,
        options: &Options,
        threads: usize,
    ) -> Result<()> {
        let (entries, sampled) =
            (Sketch::capacity(shape, self.sample_count(shape)), &mut space.sampled);
        sampled.sketch.reserve(allocator, shape, entries)?;
        self.inner(entries).reserve(
            &mut sampled.sinkhorn,
            allocator,
            sketch_shape(shape, entries),
            options,
            threads,
        )?;
        sampled.threads = threads;
        space.problem.reserve(allocator, shape, options.ground(), threads)?;
        space.problem.clouds.reserve_targets(allocator, shape.m)?;
        space.scale.reserve(allocator, shape)?;
        space.coarse.reserve(allocator, (&self.sinkhorn, shape), options.ground(), threads)?;
        let whole = Shape { grid: None, ..shape };
        self.sinkhorn.reserve(
            &mut space.rough,
            allocator,
            whole,
            &options.clone().memory_limit(0.0),
            threads,
        )?;
        allocator.reserve(&mut space.offsets, shape.m)?;
        if shape.d == 0 && shape.distributed.is_none() {
            Emd::new().reserve(&mut space.sampled.exact, allocator, shape, options, threads)
        } else {
            Ok(())
        }
    }

    fn solve(&self, space: &mut Workspace, call: &Call<'_>) -> Result<Summary> {
        let Workspace { problem, sampled, coarse, rough, scale, offsets: guide } = space;
        let problem = &mut problem.load_with(
            &call.inputs,
            call.shape,
            call.options.normalize,
            self.sinkhorn.marginals,
        )?;
        let epsilon = self
            .sinkhorn
            .epsilon
            .resolve(|| Ok(self.sinkhorn.limit_scale(scale.of(problem, call.team)?)))?;
        let method = &self.clone().epsilon(epsilon);
        sampled.sketch.lay_corner(problem);
        sampled.rounds = 0;
        let (samples, pairs) = (self.sample_count(call.shape), call.shape.whole().entries());
        let is_by_plan = self.sampling == Sampling::Plan;
        let may_refine =
            self.refine || (is_by_plan && pairs as f64 <= PAIRS_A_SAMPLE * samples as f64);
        let has_coarse = is_by_plan
            && samples < pairs
            && coarse.solve((&self.sinkhorn, epsilon), problem, samples, call)?;
        let first = if has_coarse { Guide::Coarse(coarse) } else { Guide::Weights };
        let limit = call.options.iteration_limit::<Self>();
        let trial = if has_coarse && may_refine { limit.min(TRIAL_STEPS) } else { limit };
        let options = &call.options.clone().max_iterations(trial);
        let mut found =
            sampled.solve_repaired(method, problem, &Call { options, ..*call }, (first, None))?;
        let mut bound = None::<Summary>;
        while !found.status.is_interruption() {
            let (last, team) = (sampled.sinkhorn.potentials(), call.team);
            let estimate = match samples < pairs {
                true => value_error(
                    problem,
                    team,
                    last,
                    (epsilon, self.sinkhorn.marginals.source_penalty),
                    guide,
                ),
                false => Ok(0.0),
            };
            // The dual value of the guide is a true bound, and a closer one where points are loosely tied.
            let by_guide = bound.map_or(f64::INFINITY, |bound| {
                (found.value - bound.value).abs() + bound.duality_gap.unwrap_or(0.0).abs()
            });
            found.estimated_error = team.salvage(estimate)?.map(|error| error.min(by_guide));
            let is_due = sampled.rounds == 0
                && (self.refine || (trial < limit && found.status == Status::IterationLimit));
            if found.estimated_error.is_some() && is_accurate(&found, problem.totals) && !is_due {
                break;
            } else if let Some(stop) = team.poll() {
                found.status = stop;
                break;
            } else if !may_refine || sampled.rounds == GUIDE_ERRORS.len() {
                found.status = found.status.or(Status::Stalled);
                break;
            }
            let options = &Options {
                max_iterations: None,
                ..call.options.clone().tolerance(GUIDE_ERRORS[sampled.rounds])
            };
            let start = if sampled.rounds > 0 { Start::Warm } else { Start::Cold };
            let (shape, team) = (Shape { grid: None, ..call.shape }, team.nested());
            bound = team.salvage(
                method.sinkhorn.solve(rough, &Call { options, start, shape, team, ..*call }),
            )?;
            if let Some(stop) = team.poll() {
                found.status = stop;
                break;
            }
            let g = rough.potentials()[1];
            offsets(g, problem.b, problem.mass, epsilon, guide);
            sampled.rounds += 1;
            let refined =
                sampled.solve_repaired(method, problem, call, (Guide::Offsets(guide), Some(g)))?;
            found = Summary { iterations: found.iterations + refined.iterations, ..refined };
        }
        let mean_log_rate = if sampled.sinkhorn.kernel().is_single {
            Sampled::mean_log_rate::<f32>
        } else {
            Sampled::mean_log_rate::<f64>
        };
        let logs = call.team.salvage(mean_log_rate(sampled, problem.bands, call.team))?;
        let logs = logs.map(|logs| problem.ranks()[0].total(logs));
        let transport_cost =
            found.transport_cost.zip(logs).map(|(cost, logs)| cost - epsilon * logs);
        Ok(Summary { transport_cost, warm_started: false, ..found })
    }

    fn is_symmetric(&self) -> bool {
        false
    }

    fn cost_scale(&self, space: &mut Workspace, call: &Call<'_>) -> Result<f64> {
        let problem = &mut space.problem.load_with(
            &call.inputs,
            call.shape,
            call.options.normalize,
            self.sinkhorn.marginals,
        )?;
        Ok(self.sinkhorn.limit_scale(space.scale.of(problem, call.team)?))
    }

    epsilon_hooks!(sinkhorn.epsilon);
}

impl Linear for Workspace {
    fn problem(&self) -> &ProblemSpace {
        &self.problem
    }

    fn plan(&self) -> Option<Stored<'_>> {
        let Sampled { sinkhorn, sketch, .. } = &self.sampled;
        sinkhorn.plan().map(|_| Stored::ScaledOn(sinkhorn.kernel(), &sketch.rows.pattern))
    }

    fn derivatives(&self, side: usize) -> (&[f64], f64) {
        self.sampled.sinkhorn.derivatives(side)
    }
}
