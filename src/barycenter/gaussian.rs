//! The method `gaussian_barycenter`: the fixed point of Álvarez-Esteban et al., on factors.
//!
//! Each covariance's factor is rotated to face the barycenter's, which is then their mean. No
//! inverse is taken, so singular covariances need no care.

use crate::gaussian::{MAX_DIMENSION, Moments, gaussian_size, singular_vectors};
use crate::input::{Measure, check_count};
use crate::numeric::{Decomposer, multiply, view, view_mut};
use crate::runtime::{Allocator, Buffer, Error, Limits, Result, Status, Team};
use crate::simd;
use crate::solver::{
    Algorithm, Fits, Fitting, Gathering, Method, Model, Parts, Shares, Solution, Summary, named,
};
use faer::MatRef;

/// The barycenter for W_2^2 of Gaussians, each given as for `Gaussian`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct GaussianBarycenter {}

impl GaussianBarycenter {
    /// The method has no options of its own.
    pub fn new() -> Self {
        Self::default()
    }
}

#[derive(Default)]
pub struct Workspace {
    shares: Shares,
    moments: Moments,
    /// Of each measure: its mean less the first's origin, and the symmetric root of its covariance.
    means: Buffer<f64>,
    roots: Buffer<f64>,
    mean: Buffer<f64>,
    /// The covariance is F'F for this F.
    factor: Buffer<f64>,
    next: Buffer<f64>,
    covariance: Buffer<f64>,
    spare: [Buffer<f64>; 2],
    singular: Buffer<f64>,
    decomposer: Decomposer,
    /// Whether any measure's columns are in very different units.
    is_graded: bool,
}

impl Workspace {
    fn load(
        &mut self,
        k: usize,
        measure: &Measure<'_>,
        name: &str,
        gathering: &Gathering<'_, '_>,
    ) -> Result<()> {
        let (allocator, (len, d), count) =
            (&mut Allocator::allocating(), gaussian_size(measure, name)?, gathering.measures.len);
        if check_count(d, name, "coordinates")? > MAX_DIMENSION {
            return Err(Error::Range(text!(
                "{name} has {d} dimensions; the limit for Gaussians is {MAX_DIMENSION}"
            )));
        } else if let Some(given) = measure
            .weights
            .map(|weights| weights.vector_len(format_args!("{name}.weights")))
            .transpose()?
            .filter(|&given| given != len)
        {
            return Err(Error::Shape(text!(
                "{name}.weights has {given} entries, but there are {len} points"
            )));
        }
        self.moments.reserve(allocator, check_count(len, name, "points")?, d)?;
        self.moments.load(measure, name, gathering.team)?;
        let Moments { sample, mean, factor, variances, scale, is_graded, .. } = &self.moments;
        self.is_graded = *is_graded || (k > 0 && self.is_graded);
        self.shares.admit(k, (sample.total, d), gathering.options.normalize)?;
        if k == 0 {
            let [left, right] = &mut self.spare;
            allocator.reserve(&mut self.roots, count.saturating_mul(d * d))?;
            allocator.reserve(&mut self.means, count * d)?;
            allocator.reserve_each(
                [&mut self.factor, &mut self.next, &mut self.covariance, left, right],
                d * d,
            )?;
            allocator.reserve_each([&mut self.mean, &mut self.singular], d)?;
            self.decomposer.reserve_singular(allocator, d)?;
            self.mean.copy_from_slice(&sample.origin);
        }
        (0..d).for_each(|c| self.means[k * d + c] = (sample.origin[c] - self.mean[c]) + mean[c]);
        for ((out, row), &variance) in
            self.next.chunks_mut(d).zip(factor.chunks(d)).zip(&**variances)
        {
            out.iter_mut()
                .zip(row)
                .for_each(|(out, x)| *out = if variance > 0.0 { x / variance.sqrt() } else { 0.0 });
        }
        multiply(
            view_mut(&mut self.roots[k * d * d..], d, d),
            *scale,
            view(&self.next, d, d).transpose(),
            view(factor, d, d),
        );
        Ok(())
    }

    /// How far `next` is from the factor, relatively: in each column, if their units differ.
    fn step_length(&self) -> f64 {
        let stride = if self.is_graded { self.mean.len() } else { 1 };
        let lengths = (0..stride).map(|first| {
            let pairs = self.factor[first..].iter().zip(&self.next[first..]).step_by(stride);
            let (step, size) =
                pairs.fold((0.0, 0.0), |sums, (x, y)| (sums.0 + (x - y).powi(2), sums.1 + x * x));
            step / size.max(f64::MIN_POSITIVE)
        });
        lengths.fold(0.0, f64::max).sqrt()
    }

    /// Sets `next`, and returns the mean squared distance of the covariances from the present one.
    fn align(&mut self, team: Team<'_>) -> Result<f64> {
        let Self {
            shares, roots, factor, next, covariance: work, spare, singular, decomposer, ..
        } = self;
        let (d, mut squared) = (singular.len(), 0.0);
        next.fill(0.0);
        for (root, &share) in roots.chunks(d * d).zip(&*shares.weights) {
            multiply(view_mut(work, d, d), 1.0, view(factor, d, d), view(root, d, d));
            let vectors = spare.each_mut().map(|vectors| &mut **vectors);
            singular_vectors((work, self.is_graded), (decomposer, singular), vectors, team)?;
            multiply(
                view_mut(work, d, d),
                1.0,
                view(&spare[0], d, d).transpose(),
                view(&spare[1], d, d),
            );
            multiply(view_mut(&mut spare[0], d, d), 1.0, view(work, d, d), view(root, d, d));
            simd::active().add_scaled(share, &spare[0], next);
            squared += share * simd::active().gap_sum(&spare[0], factor, 0.0, true);
        }
        Ok(squared)
    }
}

impl Method for GaussianBarycenter {
    type Calls = Fits;
}

impl Model for GaussianBarycenter {}

impl Algorithm for GaussianBarycenter {
    type Workspace = Workspace;
    const MAX_ITERATIONS: u64 = 10_000;
    const POWER: Limits = Limits::SQUARE;

    fn parts(space: &Workspace) -> Parts<'_> {
        let d = space.mean.len();
        Parts {
            weights: Some(std::slice::from_ref(&space.shares.mass)),
            points: Some(view(&space.mean, 1, d)),
            ..Parts::default()
        }
    }
}

impl Fitting for GaussianBarycenter {
    fn run(&self, space: &mut Workspace, gathering: &Gathering<'_, '_>) -> Result<Summary> {
        space.shares.load(gathering.measures.len, gathering.options.measure_weights.as_deref())?;
        for k in 0..gathering.measures.len {
            named(k, |name| space.load(k, &(gathering.measures.get)(k)?, name, gathering))?;
        }
        let (simd, d, limit) =
            (simd::active(), space.mean.len(), gathering.options.iteration_limit::<Self>());
        let unit = simd.magnitude(&space.roots).max(f64::MIN_POSITIVE);
        space.roots.iter_mut().for_each(|x| *x /= unit);
        space.factor.fill(0.0);
        space
            .roots
            .chunks(d * d)
            .zip(&*space.shares.weights)
            .for_each(|(root, &share)| simd.add_scaled(share, root, &mut space.factor));
        let mut iterations = 0;
        let (status, squared) = loop {
            let squared = space.align(gathering.team)?;
            let error = space.step_length();
            let stop = gathering.team.step(iterations, limit, error);
            if let Some(status) =
                (error <= gathering.options.tolerance).then_some(Status::Solved).or(stop)
            {
                break (status, squared);
            }
            space.factor.copy_from_slice(&space.next);
            iterations += 1;
        };
        let Workspace { shares, means, mean, factor, covariance, singular: offset, .. } = space;
        multiply(
            view_mut(covariance, d, d),
            1.0,
            view(factor, d, d).transpose(),
            view(factor, d, d),
        );
        covariance.iter_mut().for_each(|x| *x = *x * unit * unit);
        offset.fill(0.0);
        means
            .chunks(d)
            .zip(&*shares.weights)
            .for_each(|(own, &share)| simd.add_scaled(share, own, offset));
        simd.add_scaled(1.0, offset, mean);
        let apart: f64 = means
            .chunks(d)
            .zip(&*shares.weights)
            .map(|(own, share)| share * simd.gap_sum(own, offset, 0.0, true))
            .sum();
        Ok(Summary {
            status,
            iterations,
            value: shares.mass * (apart + unit * squared * unit),
            ..Summary::default()
        })
    }
}

impl<'a> Solution<'a> {
    /// Its covariance, if it is a Gaussian.
    pub fn covariance(&self) -> Option<MatRef<'a, f64>> {
        let space = self.workspace::<Workspace>()?;
        Some(view(&space.covariance, space.mean.len(), space.mean.len()))
    }
}
