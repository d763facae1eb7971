//! The method `sliced_gw` (Vayer et al.).
//!
//! Along a direction, with u = x - y and v = x + y centred, the sum over two sorted lines is
//! 2 E[u^2] for distances, and 2 E[u^2 v^2] + 2 E[u^2] E[v^2] + 4 E[u v]^2 for their squares.

use super::directions::{self, standard_error};
use super::line::{Line, couple};
use super::slices::overflow;
use crate::geometry::{Layout, Sample};
use crate::input::{Balance, Form, Inputs, Measure, Shape};
use crate::plan::Monotone;
use crate::runtime::{Allocator, Buffer, Error, Limits, Result, Team, lock};
use crate::simd::{self, Norm, PANEL};
use crate::solver::{
    Algorithm, Call, Derivatives, Input, Method, Options, Parts, Solves, Solving, Summary,
    sample_size,
};
use faer::{MatMut, MatRef};
use std::sync::Mutex;

/// The mean over directions of the Gromov-Wasserstein sum between projections, at the better of the
/// sorted and the reversed coupling. The cloud of lower dimension is padded with zeros.
#[derive(Clone, Debug, PartialEq)]
pub struct SlicedGromov {
    pub(crate) structure_power: u32,
}

impl Default for SlicedGromov {
    fn default() -> Self {
        Self { structure_power: 1 }
    }
}

impl SlicedGromov {
    pub(crate) const STRUCTURE_POWER: Limits = Limits { min: 1.0, max: 2.0 };

    /// Compares distances. `Options` holds the directions.
    pub fn new() -> Self {
        Self::default()
    }

    /// 1 compares distances, and 2 their squares.
    #[must_use]
    pub fn structure_power(self, structure_power: u32) -> Self {
        Self { structure_power }
    }
}

#[derive(Default)]
struct Worker {
    rows: [Buffer<f64>; 2],
    lines: [Line; 2],
}

#[derive(Default)]
struct Scene {
    samples: [Sample; 2],
    balance: Balance,
    is_squared: bool,
}

#[derive(Default)]
pub struct Workspace {
    scene: Scene,
    width: usize,
    directions: Buffer<f64>,
    values: Buffer<f64>,
    done: usize,
    threads: usize,
    /// Locked, because gradients are computed when they are read.
    workers: Mutex<Vec<Worker>>,
}

/// Two coupled lines, and the moments of u and v under a mass of 1.
struct Pairing<'a> {
    plan: Monotone<'a>,
    places: [&'a [f64]; 2],
    means: [f64; 2],
    is_squared: bool,
    /// Of u^2, v^2, u v, u^2 v^2, u^2 v and u v^2.
    moments: [f64; 6],
}

impl<'a> Pairing<'a> {
    fn new(scene: &Scene, lines: &'a [Line; 2]) -> Self {
        let plan = couple(lines.each_ref(), scene.samples.each_ref(), scene.balance);
        let places = lines.each_ref().map(|line| &*line.values);
        let mut pairing =
            Self { plan, places, means: [0.0; 2], is_squared: scene.is_squared, moments: [0.0; 6] };
        pairing.means = pairing.average(|u, v| [u, v]);
        pairing.moments =
            pairing.average(|u, v| [u * u, v * v, u * v, u * u * v * v, u * u * v, u * v * v]);
        pairing
    }

    #[inline]
    fn at(&self, i: usize, j: usize) -> (f64, f64) {
        let (x, y) = (self.places[0][i], self.places[1][j]);
        (x - y - self.means[0], x + y - self.means[1])
    }

    fn average<const K: usize>(&self, terms: impl Fn(f64, f64) -> [f64; K]) -> [f64; K] {
        let mut totals = [0.0; K];
        self.plan.walk(|i, j, mass| {
            let (u, v) = if mass > 0.0 { self.at(i, j) } else { (0.0, 0.0) };
            totals.iter_mut().zip(terms(u, v)).for_each(|(total, term)| *total += mass * term);
        });
        totals.map(|total| total / self.plan.mass)
    }

    fn value(&self) -> f64 {
        let [uu, vv, uv, uuvv, ..] = self.moments;
        2.0 * self.plan.mass.powi(2)
            * if self.is_squared { uuvv + uu * vv + 2.0 * uv * uv } else { uu }
    }

    /// The derivative of the value by the mass of a pair, and the derivatives of that by u and v.
    fn influence(&self, i: usize, j: usize) -> [f64; 3] {
        let ((u, v), [uu, vv, uv, uuvv, uuv, uvv]) = (self.at(i, j), self.moments);
        let terms = if self.is_squared {
            [
                u * u * (v * v + vv) + v * v * uu + 4.0 * u * v * uv - 2.0 * (u * uvv + v * uuv)
                    + uuvv,
                2.0 * (u * (v * v + vv) + 2.0 * v * uv - uvv),
                2.0 * (v * (u * u + uu) + 2.0 * u * uv - uuv),
            ]
        } else {
            [u * u + uu, 2.0 * u, 0.0]
        };
        terms.map(|term| 2.0 * self.plan.mass * term)
    }
}

impl Scene {
    /// Leaves the lines in the better order. Returns its value, and -1 if it reverses the target.
    fn arrange(
        &self,
        direction: &[f64],
        indexed: bool,
        Worker { rows, lines }: &mut Worker,
    ) -> Result<(f64, f64)> {
        for (side, sample) in self.samples.iter().enumerate() {
            let (simd, d) = (simd::active(), sample.dimension());
            simd.norms(Norm::Product, d, &direction[..d], &sample.points, &mut rows[side]);
            if !simd.magnitude(&rows[side]).is_finite() {
                return Err(overflow(side));
            }
            lines[side].arrange(&rows[side], sample, indexed);
        }
        let sorted = Pairing::new(self, lines).value();
        lines[1].mirror();
        let reversed = Pairing::new(self, lines).value();
        if reversed < sorted {
            return Ok((reversed, -1.0));
        }
        lines[1].mirror();
        Ok((if sorted.is_nan() { f64::INFINITY } else { sorted }, 1.0))
    }
}

impl Method for SlicedGromov {
    type Calls = Solves;
}

impl Algorithm for SlicedGromov {
    type Workspace = Workspace;
    const SHORTCUT: Option<&'static str> = Some("fewer projections");
    const POWER: Limits = Limits { min: 2.0, max: 2.0 };

    fn check(&self) -> Result<()> {
        Self::STRUCTURE_POWER.check("structure_power", self.structure_power.into())
    }

    fn parts(space: &Workspace) -> Parts<'_> {
        let (done, width) = (space.done, space.width);
        Parts {
            directions: Some(MatRef::from_row_major_slice(
                &space.directions[..done * width],
                done,
                width,
            )),
            direction_values: Some(&space.values[..done]),
            derivatives: Some(space),
            ..Parts::default()
        }
    }
}

impl Solving for SlicedGromov {
    fn shape(&self, inputs: &Inputs<'_>) -> Result<Shape> {
        if let Some(cost) = inputs.cost {
            return Err(cost.wrong_kind("cost", "absent, since this method works on the points"));
        }
        let form = |measure: Measure<'_>, side| match measure.points {
            Some(_) => Form::of(&Measure { structure: None, features: None, ..measure }, side),
            None => Err(Error::Input(text!("{side}.points is absent"))),
        };
        let ((n, source), (m, target)) =
            (form(inputs.source, "source")?, form(inputs.target, "target")?);
        Ok(Shape {
            forms: [source, target],
            ..Shape::of_points(n, m, source.dimension().max(target.dimension()))
        })
    }

    fn reserve(
        &self,
        space: &mut Workspace,
        allocator: &mut Allocator,
        shape: Shape,
        options: &Options,
        threads: usize,
    ) -> Result<()> {
        let count = directions::count(options, 1);
        (space.width, space.threads) = (shape.d, threads);
        allocator.reserve(&mut space.directions, count.saturating_mul(shape.d))?;
        allocator.reserve(&mut space.values, count)?;
        for (side, len) in shape.counts().into_iter().enumerate() {
            space.scene.samples[side].reserve(allocator, len, shape.forms[side].dimension())?;
        }
        allocator.reserve_many(&mut lock(&space.workers), threads, |allocator, _, worker| {
            shape.counts().into_iter().enumerate().try_for_each(|(side, len)| {
                allocator.reserve(&mut worker.rows[side], len.next_multiple_of(PANEL))?;
                worker.lines[side].reserve(allocator, len)
            })
        })
    }

    fn worth_threads(&self, shape: Shape) -> bool {
        super::mean::worth_threads(shape)
    }

    fn solve(&self, space: &mut Workspace, call: &Call<'_>) -> Result<Summary> {
        let (options, width, scene) = (call.options, space.width, &mut space.scene);
        let block = if options.orthogonal && options.directions.is_none() { width } else { 1 };
        directions::fill(
            options,
            call.team,
            (width, "coordinates in the wider points"),
            block,
            &mut space.directions,
        )?;
        scene.balance = call.load_samples(&mut scene.samples, Layout::Panels, true)?;
        scene.is_squared = self.structure_power == 2;
        space.values.fill(f64::NAN);
        let tasks = space.directions.chunks(width).zip(space.values.iter_mut()).enumerate();
        call.team.try_share(
            lock(&space.workers)[..space.threads].iter_mut(),
            tasks,
            |team, worker, (k, (direction, value))| {
                if k == 0 || team.poll().is_none() {
                    *value = scene.arrange(direction, false, worker)?.0;
                    team.count_one();
                }
                Ok(())
            },
        )?;
        space.done = space.values.iter().take_while(|value| !value.is_nan()).count();
        let values = &space.values[..space.done];
        let value = values.iter().map(|value| value / values.len() as f64).sum::<f64>();
        Ok(Summary {
            status: call.team.poll().unwrap_or_default(),
            value,
            distance: Some(value.sqrt()),
            iterations: values.len() as u64,
            standard_error: standard_error(values, block),
            ..Summary::default()
        })
    }
}

impl Derivatives for Workspace {
    fn size(&self, input: Input, side: usize) -> Option<(usize, usize)> {
        sample_size(&self.scene.samples[side], input, 2.0)
    }

    fn balance(&self) -> Balance {
        self.scene.balance
    }

    fn mean_derivative(&self, value: f64, _: usize) -> f64 {
        value
    }

    fn add(
        &self,
        input: Input,
        side: usize,
        team: Team<'_>,
        mut out: MatMut<'_, f64>,
    ) -> Result<()> {
        let (worker, share) = (&mut lock(&self.workers)[0], 1.0 / self.done as f64);
        for direction in self.directions.chunks(self.width).take(self.done) {
            let (_, sign) = self.scene.arrange(direction, true, worker)?;
            let pairing = Pairing::new(&self.scene, &worker.lines);
            let (order, [source, target]) = (pairing.plan.sides[side], &mut worker.rows);
            if input == Input::Weights {
                let potentials = [
                    &mut source[..self.scene.samples[0].len],
                    &mut target[..self.scene.samples[1].len],
                ];
                pairing.plan.potentials(|i, j| pairing.influence(i, j)[0], potentials, team);
                (0..out.nrows()).for_each(|rank| {
                    out[(order.index(rank), 0)] += share * worker.rows[side][rank]
                });
                continue;
            }
            pairing.plan.walk(|i, j, mass| {
                let [_, by_u, by_v] = if mass > 0.0 { pairing.influence(i, j) } else { [0.0; 3] };
                let slope = share * mass * [by_u + by_v, sign * (by_v - by_u)][side];
                out.as_mut()
                    .row_mut(order.index([i, j][side]))
                    .iter_mut()
                    .zip(direction)
                    .for_each(|(out, x)| *out += slope * x);
            });
        }
        Ok(())
    }
}
