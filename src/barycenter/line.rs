//! The method `barycenter_1d`: the weighted mean of the quantile functions.

use super::members::Members;
use crate::numeric::{index_of, view};
use crate::runtime::{Allocator, Buffer, Error, Limits, Result, Sum, Team, sum};
use crate::sliced::Line;
use crate::solver::{Algorithm, Fits, Fitting, Gathering, Method, Model, Parts, Summary};

/// Levels that are this close differ by the rounding of the weights alone.
const ROUND_OFF: f64 = 8.0 * f64::EPSILON;

/// The exact barycenter for W_2^2 of measures on the line.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Barycenter1d {}

impl Barycenter1d {
    /// The method has no options of its own.
    pub fn new() -> Self {
        Self::default()
    }
}

/// At `level`, the quantile of a measure rises to `place`.
#[derive(Clone, Copy, bytemuck::Zeroable)]
struct Jump {
    level: f64,
    place: f64,
    measure: usize,
}

#[derive(Default)]
pub struct Workspace {
    members: Members,
    line: Line,
    jumps: Buffer<Jump>,
    quantiles: Buffer<f64>,
    points: Buffer<f64>,
    weights: Buffer<f64>,
    len: usize,
}

impl Workspace {
    /// Sets each measure's first quantile, and returns the number of jumps, which it sorts.
    fn list_jumps(&mut self, team: Team<'_>) -> Result<usize> {
        let (allocator, samples, mut count) =
            (&mut Allocator::allocating(), self.members.samples(), 0);
        let all = samples.iter().map(|sample| sample.len).sum();
        allocator.reserve(&mut self.jumps, all)?;
        allocator.reserve_each([&mut self.points, &mut self.weights], all)?;
        allocator.reserve(&mut self.quantiles, samples.len())?;
        for (measure, sample) in samples.iter().enumerate() {
            team.proceed()?;
            self.line.reserve(allocator, sample.len)?;
            self.line.sort(sample.rows());
            let ranked = self
                .line
                .words
                .iter()
                .map(|&word| sample.weights[index_of(word)])
                .zip(&*self.line.values);
            let mut level = Sum::default();
            for (rank, (weight, &place)) in ranked.filter(|&(weight, _)| weight > 0.0).enumerate() {
                if rank == 0 {
                    self.quantiles[measure] = place;
                } else if self.members.shares.weights[measure] > 0.0 {
                    self.jumps[count] = Jump { level: level.value(), place, measure };
                    count += 1;
                }
                level = level.plus(weight);
            }
        }
        team.proceed()?;
        self.jumps[..count].sort_unstable_by(|p, q| {
            p.level
                .total_cmp(&q.level)
                .then(p.place.total_cmp(&q.place))
                .then(p.measure.cmp(&q.measure))
        });
        Ok(count)
    }
}

impl Method for Barycenter1d {
    type Calls = Fits;
}

impl Model for Barycenter1d {}

impl Algorithm for Barycenter1d {
    type Workspace = Workspace;
    const MAX_ITERATIONS: u64 = 10_000;
    const POWER: Limits = Limits::SQUARE;

    fn parts(space: &Workspace) -> Parts<'_> {
        Parts {
            weights: Some(&space.weights[..space.len]),
            points: Some(view(&space.points, space.len, 1)),
            ..Parts::default()
        }
    }
}

impl Fitting for Barycenter1d {
    fn run(&self, space: &mut Workspace, gathering: &Gathering<'_, '_>) -> Result<Summary> {
        space.members.load(gathering, None)?;
        if let d @ 2.. = space.members.dimension() {
            return Err(Error::Shape(text!(
                "measures[0].points has {d} columns, but barycenter_1d needs 1; sliced_barycenter takes any dimension"
            )));
        }
        let count = space.list_jumps(gathering.team)?;
        let Workspace {
            members: Members { shares, .. },
            jumps,
            quantiles,
            points,
            weights,
            len,
            ..
        } = space;
        let mean_of = |term: &dyn Fn(f64) -> f64| {
            sum(quantiles.iter().zip(&*shares.weights).map(|(&x, share)| share * term(x)))
        };
        let first = quantiles[0] + mean_of(&|x| x - quantiles[0]);
        let (mut mean, mut variance) =
            (Sum::default().plus(first), Sum::default().plus(mean_of(&|x| (x - first).powi(2))));
        let (mut level, mut value) = (0.0, Sum::default());
        *len = 0;
        for jump in jumps[..count].iter().map(Some).chain([None]) {
            let next = jump.map_or(1.0, |jump| jump.level);
            if next - level > ROUND_OFF * next {
                if *len == 0 || points[*len - 1] != mean.value() {
                    (points[*len], weights[*len], *len) = (mean.value(), 0.0, *len + 1);
                }
                weights[*len - 1] += shares.mass * (next - level);
                (value, level) = (value.plus((next - level) * variance.value().max(0.0)), next);
            }
            if let Some(&Jump { place, measure, .. }) = jump {
                let (share, from) =
                    (shares.weights[measure], std::mem::replace(&mut quantiles[measure], place));
                let rise = place - from;
                variance = variance
                    .plus(share * rise * (2.0 * (from - mean.value()) + rise * (1.0 - share)));
                mean = mean.plus(share * rise);
            }
        }
        Ok(Summary {
            status: gathering.team.poll().unwrap_or_default(),
            value: shares.mass * value.value(),
            ..Summary::default()
        })
    }
}
