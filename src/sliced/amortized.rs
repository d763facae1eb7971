//! The method `amortized_max_sliced` (Nguyen and Ho): a learned linear model gives the direction.

use super::mean::worth_threads;
use super::price::{ORDER, Price};
use super::projector::Slicer;
use super::slices::Slices;
use crate::geometry::{Layout, Sample, Start};
use crate::input::{Balance, Matrix, Shape};
use crate::numeric::{Adam, normalise, remove_component};
use crate::runtime::{Allocator, Arc, Buffer, Error, Limits, Result, Team, lock};
use crate::simd::{self, PANEL};
use crate::solver::{
    Algorithm, Call, Derivatives, Input, Method, Options, Parts, Solution, Solves, Solving,
    Summary, Table, sample_size,
};
use faer::MatMut;

/// W_p^p along w + X'u / n + Y'v / m, for the points X and Y and the parameters (w, u, v). A solve
/// also steps the parameters uphill, and with `Options::warm_start` the next one goes on from them.
#[derive(Clone, Debug, PartialEq)]
pub struct AmortizedMaxSliced {
    pub(crate) initial_parameters: Option<Arc<Table>>,
    pub(crate) learning_rate: f64,
}

impl Default for AmortizedMaxSliced {
    fn default() -> Self {
        Self { initial_parameters: None, learning_rate: 0.5 }
    }
}

impl AmortizedMaxSliced {
    pub(crate) const RATE: Limits = Limits { min: 0.0, max: 1e3 };

    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Copies the d + n + m parameters of a cold solve. The default, (0, 1, -1), gives the difference of the means.
    pub fn initial_parameters<'a>(self, parameters: impl Into<Matrix<'a>>) -> Result<Self> {
        Ok(Self {
            initial_parameters: Some(Table::copy("initial_parameters", parameters.into())?),
            ..self
        })
    }

    /// The length of Adam's step in each parameter. The default is 0.5.
    #[must_use]
    pub fn learning_rate(self, learning_rate: f64) -> Self {
        Self { learning_rate, ..self }
    }
}

#[derive(Default)]
pub struct Workspace {
    slices: Slices,
    /// The parameters that gave the value.
    used: Buffer<f64>,
    parameters: Buffer<f64>,
    /// By the parameters. Its first d entries are also the derivative by the model's output.
    derivatives: Buffer<f64>,
    adam: Adam,
    /// Of the points that the parameters are for.
    columns: usize,
}

fn coordinates(sample: &Sample, i: usize) -> impl Iterator<Item = f64> {
    sample
        .panel(i / PANEL)
        .iter()
        .zip(&*sample.origin)
        .map(move |(lanes, origin)| lanes[i % PANEL] + origin)
}

/// Where the parameters of a side begin.
fn first_of(samples: &[Sample; 2], side: usize) -> usize {
    samples[0].dimension() + side * samples[0].len
}

impl Workspace {
    fn start(&mut self, method: &AmortizedMaxSliced, Shape { n, m, d, .. }: Shape) -> Result<()> {
        match &method.initial_parameters {
            Some(given) if given.values.len() != d + n + m => {
                return Err(Error::Shape(text!(
                    "initial_parameters has {} entries; for {n} and {m} points of {d} columns it must have {}",
                    given.values.len(),
                    d + n + m
                )));
            }
            Some(given) => self.parameters.copy_from_slice(&given.values),
            None => [(0..d, 0.0), (d..d + n, 1.0), (d + n..d + n + m, -1.0)]
                .into_iter()
                .for_each(|(part, x)| self.parameters[part].fill(x)),
        }
        self.adam.restart();
        Ok(())
    }
}

impl Method for AmortizedMaxSliced {
    type Calls = Solves;
}

impl Algorithm for AmortizedMaxSliced {
    type Workspace = Workspace;
    const POWER: Limits = ORDER;

    fn check(&self) -> Result<()> {
        Self::RATE.check("learning_rate", self.learning_rate)
    }

    fn parts(space: &Workspace) -> Parts<'_> {
        Parts {
            direction: Some(&space.slices.directions),
            derivatives: Some(space),
            ..Parts::default()
        }
    }
}

impl Solving for AmortizedMaxSliced {
    fn reserve(
        &self,
        space: &mut Workspace,
        allocator: &mut Allocator,
        shape: Shape,
        _: &Options,
        _: usize,
    ) -> Result<()> {
        space.slices.reserve(
            allocator,
            Slicer::default(),
            shape,
            &Options::new().projections(1),
            1,
        )?;
        let Workspace {
            used,
            parameters,
            derivatives,
            adam: Adam { moments: [means, squares], .. },
            ..
        } = space;
        allocator.reserve_each(
            [used, parameters, derivatives, means, squares],
            shape.d + shape.n + shape.m,
        )
    }

    fn worth_threads(&self, shape: Shape) -> bool {
        worth_threads(shape)
    }

    fn solve(&self, space: &mut Workspace, call: &Call<'_>) -> Result<Summary> {
        let (d, power) = (call.shape.d, call.options.power);
        let warm_started = matches!(call.start, Start::Warm) && space.columns == d;
        if !warm_started {
            space.start(self, call.shape)?;
        }
        let Workspace {
            slices: Slices { scene, directions: direction, crew, .. },
            used,
            parameters,
            derivatives,
            adam,
            columns,
        } = space;
        (scene.balance, scene.power, *columns) =
            (call.load_samples(&mut scene.samples, Layout::Panels, true)?, power, d);
        used.copy_from_slice(parameters);
        direction.copy_from_slice(&used[..d]);
        let factors =
            [0, 1].map(|side| &used[first_of(&scene.samples, side)..][..scene.samples[side].len]);
        // The origins come first and whole, so that they cancel between clouds that are far away.
        for (sample, factors) in scene.samples.iter().zip(factors) {
            let mean = simd::active().total(factors) / sample.len as f64;
            simd::active().add_scaled(mean, &sample.origin, direction);
        }
        for (sample, factors) in scene.samples.iter().zip(factors) {
            for (i, factor) in factors.iter().enumerate() {
                let terms = direction.iter_mut().zip(sample.panel(i / PANEL));
                terms
                    .for_each(|(out, lanes)| *out += factor / sample.len as f64 * lanes[i % PANEL]);
            }
        }
        let length = normalise(direction);
        if !length.is_finite() {
            return Err(Error::Range(text!(
                "the direction overflows; scale the points or the parameters down"
            )));
        } else if length == 0.0 {
            direction.fill((1.0 / d as f64).sqrt());
        }

        call.team.proceed()?;
        let crew = &mut *lock(crew);
        let (worker, scratch) = crew.members().next().expect("one thread");
        let (by_output, by_factors) = derivatives.split_at_mut(d);
        let distance = scene.height(direction, worker, scratch, by_output)?;
        call.team.proceed()?;
        scene.project(direction, worker, scratch)?;
        let Price { value, .. } =
            Price::of(&scene.sort(direction, (0, false), worker).0, scene.balance.mass, power);
        call.team.proceed()?;
        remove_component(direction, by_output);
        let by_distance = if power.is_finite() { power * distance.powf(power - 1.0) } else { 1.0 };
        let factor = if length.is_normal() && distance > 0.0 { 1.0 / length } else { 0.0 };
        by_output
            .iter_mut()
            .for_each(|slope| *slope = if factor > 0.0 { *slope * factor } else { 0.0 });
        let points =
            scene.samples.iter().flat_map(|sample| (0..sample.len).map(move |i| (sample, i)));
        for (out, (sample, i)) in by_factors.iter_mut().zip(points) {
            *out = coordinates(sample, i).zip(&*by_output).map(|(x, slope)| x * slope).sum::<f64>()
                / sample.len as f64;
        }

        // The step follows the distance, which overflows at no power. w is in the units of the points.
        let (reach, count) = (length / (d as f64).sqrt(), (call.shape.n + call.shape.m) as f64);
        if factor > 0.0 {
            let [by_reach, by_count] =
                [reach, count].map(|size| (distance / size).max(f64::MIN_POSITIVE));
            adam.steps += 1;
            adam.step(
                0..d,
                parameters,
                (derivatives, by_reach),
                -self.learning_rate * reach.min(distance),
            );
            adam.step(
                d..derivatives.len(),
                parameters,
                (derivatives, by_count),
                -self.learning_rate,
            );
            // The value stands, though the step has overflowed.
            if !parameters.iter().all(|parameter| parameter.is_finite()) {
                parameters.copy_from_slice(used);
                adam.restart();
            }
        }
        derivatives.iter_mut().for_each(|slope| *slope *= by_distance);
        let status = call.team.poll().unwrap_or_default();
        Ok(Summary { status, value, distance: Some(distance), warm_started, ..Summary::default() })
    }

    fn is_symmetric(&self) -> bool {
        self.initial_parameters.is_none()
    }
}

impl Derivatives for Workspace {
    fn size(&self, input: Input, side: usize) -> Option<(usize, usize)> {
        sample_size(&self.slices.scene.samples[side], input, self.slices.scene.power)
    }

    fn balance(&self) -> Balance {
        self.slices.scene.balance
    }

    fn add(
        &self,
        input: Input,
        side: usize,
        team: Team<'_>,
        mut out: MatMut<'_, f64>,
    ) -> Result<()> {
        self.slices.add_gradient(
            (&self.slices.directions, &[1.0]),
            (input, side),
            team,
            out.as_mut(),
        )?;
        let (factors, len) =
            (&self.used[first_of(&self.slices.scene.samples, side)..], out.nrows() as f64);
        for (row, factor) in out.row_iter_mut().zip(factors).filter(|_| input == Input::Points) {
            row.iter_mut()
                .zip(&*self.derivatives)
                .for_each(|(out, slope)| *out += factor / len * slope);
        }
        Ok(())
    }
}

impl<'a> Solution<'a> {
    /// The parameters of `AmortizedMaxSliced` after their step.
    pub fn parameters(&self) -> Option<&'a [f64]> {
        Some(&self.workspace::<Workspace>()?.parameters)
    }

    /// The derivative of the value by the parameters before it.
    pub fn parameter_gradient(&self) -> Option<&'a [f64]> {
        let gradient = &self.workspace::<Workspace>()?.derivatives;
        simd::active().magnitude(gradient).is_finite().then_some(gradient)
    }
}
