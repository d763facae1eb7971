//! A view in coordinates whose covariance is the identity. Its maps are then orthonormal rows.

use crate::gaussian::MAX_DIMENSION;
use crate::geometry::Sample;
use crate::numeric::{Decomposer, multiply, view, view_mut};
use crate::runtime::{Allocator, Buffer, Error, Result};
use crate::simd;
use crate::solver::{Gathering, load_points};

/// A direction of the standardised columns with a smaller share of the greatest variance is rounding,
/// even that of columns which were made collinear in f32.
const COLLINEAR: f64 = 1e-11;

#[derive(Default)]
pub struct Whitened {
    /// Its weights total 1. Once it is whitened, its points are spent.
    pub sample: Sample,
    pub mean: Buffer<f64>,
    pub rank: usize,
    /// Takes a centred point to its coordinates, a row each, by falling variance.
    pub whitener: Buffer<f64>,
    /// Of the samples, one a row.
    pub coordinates: Buffer<f64>,
}

#[derive(Default)]
pub struct Whitener {
    decomposer: Decomposer,
    squares: [Buffer<f64>; 2],
    spreads: Buffer<f64>,
    variances: Buffer<f64>,
    weighted: Buffer<f64>,
}

impl Whitened {
    pub fn load(&mut self, call: &Gathering<'_, '_>, k: usize) -> Result<()> {
        let sample = &mut self.sample;
        load_points(call, k, sample)?;
        (0..sample.len).for_each(|i| sample.weights[i] = sample.weight(i) / sample.total);
        Ok(())
    }
}

impl Whitener {
    /// Columns are standardised first, so that their units do not decide the rank.
    pub fn run(&mut self, k: usize, own: &mut Whitened) -> Result<()> {
        let (simd, allocator, n, d) =
            (simd::active(), &mut Allocator::allocating(), own.sample.len, own.sample.dimension());
        if d > MAX_DIMENSION {
            return Err(Error::Range(text!(
                "measures[{k}].points has {d} columns; the limit is {MAX_DIMENSION}"
            )));
        }
        self.decomposer.reserve_eigen(allocator, d)?;
        allocator.reserve_each(self.squares.each_mut(), d * d)?;
        allocator.reserve_each([&mut self.spreads, &mut self.variances, &mut own.mean], d)?;
        allocator.reserve(&mut self.weighted, n * d)?;
        let (points, weights) = (&mut own.sample.points[..n * d], &*own.sample.weights);
        // From a point of the view, so that a constant column becomes exactly 0.
        own.mean.copy_from_slice(&points[crate::input::heaviest(weights) * d..][..d]);
        points.chunks_mut(d).for_each(|point| simd.add_scaled(-1.0, &own.mean, point));
        self.variances.fill(0.0);
        points
            .chunks(d)
            .zip(weights)
            .for_each(|(point, &weight)| simd.add_scaled(weight, point, &mut self.variances));
        points.chunks_mut(d).for_each(|point| simd.add_scaled(-1.0, &self.variances, point));
        simd.add_scaled(1.0, &self.variances, &mut own.mean);
        for (c, spread) in self.spreads.iter_mut().enumerate() {
            let column =
                || points[c..].iter().step_by(d).zip(weights).map(|(x, weight)| x * weight.sqrt());
            let largest = column().fold(f64::MIN_POSITIVE, |largest, x| x.abs().max(largest));
            *spread = largest * column().map(|x| (x / largest).powi(2)).sum::<f64>().sqrt();
            if *spread <= 1e-290_f64.max(4.0 * f64::EPSILON * own.mean[c].abs()) {
                *spread = f64::INFINITY;
            }
        }
        for ((point, out), weight) in
            points.chunks_mut(d).zip(self.weighted.chunks_mut(d)).zip(weights)
        {
            point.iter_mut().zip(&*self.spreads).for_each(|(x, spread)| *x /= spread);
            out.iter_mut().zip(&*point).for_each(|(out, x)| *out = weight * x);
        }
        let [covariance, vectors] = &mut self.squares;
        multiply(
            view_mut(covariance, d, d),
            1.0,
            view(&self.weighted, n, d).transpose(),
            view(points, n, d),
        );
        self.decomposer.eigen(covariance, &mut self.variances, vectors)?;
        own.rank = self
            .variances
            .iter()
            .filter(|&&variance| variance > COLLINEAR * self.variances[d - 1])
            .count();
        allocator.reserve(&mut own.whitener, own.rank * d)?;
        allocator.reserve(&mut own.coordinates, n * own.rank)?;
        for (out, (vector, variance)) in
            own.whitener.chunks_mut(d).zip(vectors.chunks(d).zip(&*self.variances).rev())
        {
            out.iter_mut().zip(vector).for_each(|(out, x)| *out = x / variance.sqrt());
        }
        multiply(
            view_mut(&mut own.coordinates, n, own.rank),
            1.0,
            view(points, n, d),
            view(&own.whitener, own.rank, d).transpose(),
        );
        own.whitener
            .iter_mut()
            .zip(self.spreads.iter().cycle())
            .for_each(|(x, spread)| *x /= spread);
        Ok(())
    }
}
