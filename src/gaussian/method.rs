//! The method `gaussian`.
//!
//! The value is the squared distance between the covariances' factors, once one is rotated to face
//! the other. Unlike a difference of traces, that keeps its digits when the Gaussians are close.

use super::moments::{Moments, singular_vectors};
use crate::input::{Balance, Inputs, Kind, Matrix, Measure, SIDES, Shape};
use crate::numeric::{Decomposer, multiply, multiply_add, view, view_mut};
use crate::runtime::{Allocator, Buffer, Error, Limits, Result, Team, sum};
use crate::simd;
use crate::solver::{
    Algorithm, Call, Derivatives, Input, Method, Options, Parts, Solution, Solves, Solving, Summary,
};
use faer::{MatMut, MatRef};

/// The decompositions take d^3 steps, and cannot be interrupted.
pub const MAX_DIMENSION: usize = 4096;

/// W_2^2 between two Gaussians, in closed form, and the linear map from one to the other.
///
/// A measure is a weighted sample, or a mean (`points`) with a covariance (`structure`).
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Gaussian {}

impl Gaussian {
    /// The method has no options of its own.
    pub fn new() -> Self {
        Self::default()
    }
}

#[derive(Default)]
pub struct Workspace {
    sides: [Moments; 2],
    balance: Balance,
    /// The source's mean less the target's.
    gap: Buffer<f64>,
    /// From each side to the other.
    maps: [Buffer<f64>; 2],
    offset: Buffer<f64>,
    /// For a mass of 1: the value, and the mean of z'(z - A z) over each side's centred points z.
    squared: f64,
    excess: [f64; 2],
    rotation: Buffer<f64>,
    spare: [Buffer<f64>; 2],
    singular: Buffer<f64>,
    decomposer: Decomposer,
}

impl Workspace {
    /// Finds both maps, and returns the distance between the covariances.
    fn align(&mut self, team: Team<'_>) -> Result<f64> {
        let Self { sides, maps, rotation, spare, .. } = self;
        // With no more rows than this, the side of higher rank maps onto all of the other.
        let (d, rank) = (self.gap.len(), sides[0].rank.max(sides[1].rank).max(1));
        let live = (d - rank) * d;
        let factors = sides.each_ref().map(|side| view(&side.factor[live..], rank, d));
        multiply(view_mut(rotation, rank, rank), 1.0, factors[0], factors[1].transpose());
        let vectors = spare.each_mut().map(|spare| &mut **spare);
        let product = (&**rotation, sides.iter().any(|side| side.is_graded));
        singular_vectors(
            product,
            (&mut self.decomposer, &mut self.singular[..rank]),
            vectors,
            team,
        )?;
        team.proceed()?;
        let [left, right] = spare.each_ref().map(|vectors| view(vectors, rank, rank));
        multiply(view_mut(rotation, rank, rank), 1.0, left.transpose(), right);
        let (rotation, unit) = (view(rotation, rank, rank), sides[0].scale.max(sides[1].scale));
        let mut squared = 0.0;
        for (side, rotation) in [rotation, rotation.transpose()].into_iter().enumerate() {
            let (own, other, image) = (&sides[side], &sides[1 - side], &mut spare[0][..rank * d]);
            multiply(view_mut(image, rank, d), other.scale / unit, rotation, factors[1 - side]);
            let factor = || own.factor[live..].iter().map(|x| own.scale / unit * x);
            squared = sum(factor().zip(&*image).map(|(x, y)| (x - y).powi(2)));
            self.excess[side] = unit * sum(factor().zip(&*image).map(|(x, y)| x * (x - y))) * unit;
            for (row, &variance) in image.chunks_mut(d).zip(&own.variances[d - rank..]) {
                let inverse = if variance > 0.0 { unit / own.scale / variance } else { 0.0 };
                row.iter_mut().for_each(|x| *x *= inverse);
            }
            multiply(
                view_mut(&mut maps[side], d, d),
                1.0,
                view(image, rank, d).transpose(),
                factors[side],
            );
        }
        Ok(unit * squared.sqrt())
    }

    fn map(&self, side: usize) -> MatRef<'_, f64> {
        view(&self.maps[side], self.gap.len(), self.gap.len())
    }
}

/// The number of points of a measure, and its dimension.
pub fn size(measure: &Measure<'_>, side: &str) -> Result<(usize, usize)> {
    let points = measure.points.ok_or_else(|| Error::Input(text!("{side}.points is absent")))?;
    let Some(covariance) = measure.structure else { return Ok(points.size()) };
    if matches!(points.0, Kind::Grid(_)) {
        return Err(points.wrong_kind(format_args!("{side}.points, the mean,"), "dense"));
    }
    let d =
        points.vector_len(format_args!("{side}.points, the mean that goes with a covariance,"))?;
    match covariance.size() {
        size if size == (d, d) => Ok((1, d)),
        (rows, cols) => Err(Error::Shape(text!(
            "the covariance {side}.structure is {rows} x {cols}, but the mean has {d} entries"
        ))),
    }
}

impl Method for Gaussian {
    type Calls = Solves;
}

impl Algorithm for Gaussian {
    type Workspace = Workspace;
    const POWER: Limits = Limits { min: 2.0, max: 2.0 };

    fn parts(space: &Workspace) -> Parts<'_> {
        Parts { derivatives: Some(space), ..Parts::default() }
    }
}

impl Solving for Gaussian {
    fn shape(&self, inputs: &Inputs<'_>) -> Result<Shape> {
        let as_sample =
            |measure: Measure<'_>, side| size(&measure, side).map(|(len, d)| Matrix::shape(len, d));
        let source = inputs.source.points(as_sample(inputs.source, "source")?);
        let target = inputs.target.points(as_sample(inputs.target, "target")?);
        match (Inputs { source, target, ..*inputs }).shape_of_points()? {
            Shape { d, .. } if d > MAX_DIMENSION => Err(Error::Range(text!(
                "source.points has {d} columns; the limit of gaussian is {MAX_DIMENSION}"
            ))),
            shape => Ok(shape),
        }
    }

    fn reserve(
        &self,
        space: &mut Workspace,
        allocator: &mut Allocator,
        shape: Shape,
        _: &Options,
        _: usize,
    ) -> Result<()> {
        let Workspace {
            sides,
            gap,
            maps: [there, back],
            offset,
            rotation,
            spare: [left, right],
            singular,
            ..
        } = space;
        sides
            .iter_mut()
            .zip(shape.counts())
            .try_for_each(|(side, len)| side.reserve(allocator, len, shape.d))?;
        allocator.reserve_each([gap, offset, singular], shape.d)?;
        allocator.reserve_each([there, back, rotation, left, right], shape.d * shape.d)?;
        space.decomposer.reserve_singular(allocator, shape.d)
    }

    fn worth_threads(&self, shape: Shape) -> bool {
        shape.n.min(shape.m).max(shape.d).saturating_mul(shape.d) > 1 << 13
    }

    fn solve(&self, space: &mut Workspace, call: &Call<'_>) -> Result<Summary> {
        let measures = call.inputs.sides();
        let totals = call.team.both(space.sides.each_mut(), |team, side, moments| {
            moments.load(measures[side], SIDES[side], team).map(|()| moments.sample.total)
        })?;
        space.balance = Balance::new(totals, call.options.normalize)?;
        let mut distance = space.align(call.team)?;
        let [source, target] = &space.sides;
        for (k, row) in space.maps[0].chunks(call.shape.d).enumerate() {
            let (origins, dot) =
                (source.sample.origin[k] - target.sample.origin[k], simd::active());
            space.gap[k] = origins + (source.mean[k] - target.mean[k]);
            space.offset[k] = (target.sample.origin[k] - dot.dot(row, &source.sample.origin))
                + (target.mean[k] - dot.dot(row, &source.mean));
            distance = distance.hypot(space.gap[k]);
        }
        space.squared = distance * distance;
        distance *= space.balance.mass.sqrt();
        let status = call.team.poll().unwrap_or_default();
        Ok(Summary {
            status,
            value: distance * distance,
            distance: Some(distance),
            ..Summary::default()
        })
    }
}

impl Derivatives for Workspace {
    fn size(&self, input: Input, side: usize) -> Option<(usize, usize)> {
        let (Moments { sample, given, .. }, d) = (&self.sides[side], self.gap.len());
        match input {
            Input::Points => Some(given.unwrap_or((sample.len, d))),
            Input::Weights => Some((sample.len, 1)),
            Input::Structure => given.map(|_| (d, d)),
            Input::Features => None,
        }
    }

    fn balance(&self) -> Balance {
        self.balance
    }

    fn add(&self, input: Input, side: usize, _: Team<'_>, mut out: MatMut<'_, f64>) -> Result<()> {
        let (sample, map, d) = (&self.sides[side].sample, self.map(side), self.gap.len());
        let (points, sign) = (sample.rows().chunks(d).enumerate(), [1.0, -1.0][side]);
        match input {
            Input::Points => {
                let mut out = if out.ncols() == d { out } else { out.transpose_mut() };
                multiply_add(
                    out.as_mut(),
                    -1.0,
                    view(sample.rows(), sample.len, d),
                    map.transpose(),
                );
                for (i, z) in points {
                    let factor = 2.0 * sample.weight(i) * self.balance.factors[side];
                    (0..d).for_each(|k| {
                        out[(i, k)] = factor * (out[(i, k)] + z[k] + sign * self.gap[k])
                    });
                }
            }
            Input::Weights => {
                for (i, z) in points {
                    let rows = self.maps[side].chunks(d).zip(z).zip(&*self.gap);
                    let terms = rows.map(|((row, x), gap)| {
                        x * (2.0 * sign * gap + x - simd::active().dot(row, z))
                    });
                    out[(i, 0)] += terms.sum::<f64>() - self.excess[side] + 0.5 * self.squared;
                }
            }
            Input::Structure | Input::Features => {
                for (i, k) in (0..d).flat_map(|i| (0..d).map(move |k| (i, k))) {
                    out[(i, k)] +=
                        self.balance.mass * (f64::from(i == k) - 0.5 * (map[(i, k)] + map[(k, i)]));
                }
            }
        }
        Ok(())
    }
}

impl<'a> Solution<'a> {
    /// A in the map x -> A x + offset from one Gaussian to the other.
    pub fn map(&self) -> Option<MatRef<'a, f64>> {
        Some(self.workspace::<Workspace>()?.finite()?.map(0))
    }

    /// The offset of `map`.
    pub fn map_offset(&self) -> Option<&'a [f64]> {
        Some(&self.workspace::<Workspace>()?.finite()?.offset)
    }
}

impl Workspace {
    /// Absent if the map has overflowed.
    fn finite(&self) -> Option<&Self> {
        [&self.maps[0], &self.offset]
            .iter()
            .all(|x| simd::active().magnitude(x).is_finite())
            .then_some(self)
    }
}
