//! The mean and the covariance of one Gaussian, given or taken from a sample.

use super::graded;
use crate::geometry::{Layout, Sample};
use crate::input::{Matrix, Measure};
use crate::numeric::{Decomposer, multiply, multiply_add, view, view_mut};
use crate::runtime::{Allocator, Buffer, Error, Result, Team};
use crate::simd;

/// The points that one product adds to the covariance.
const BLOCK: usize = 256;

/// The asymmetry or negative eigenvalue, relative to the largest, that rounding to f32 can leave.
const ROUNDING: f64 = 1e-6;

/// Columns whose variances differ by more would lose half the digits of the smaller.
const GRADED: f64 = 1e8;

/// The singular vectors of a square matrix, by the method that its factors need.
pub fn singular_vectors(
    (matrix, is_graded): (&[f64], bool),
    (decomposer, values): (&mut Decomposer, &mut [f64]),
    vectors: [&mut [f64]; 2],
    team: Team<'_>,
) -> Result<()> {
    let n = values.len();
    team.proceed()?;
    if is_graded {
        return graded::singular(&matrix[..n * n], vectors, team);
    }
    decomposer.singular(view(matrix, n, n), values, vectors)
}

fn are_graded<'a>(variances: impl Iterator<Item = &'a f64>) -> bool {
    let positive = variances.filter(|&&x| x > 0.0);
    let (low, high) = positive.fold((f64::MAX, 0.0), |(low, high), &x| (x.min(low), x.max(high)));
    high > GRADED * low
}

/// Zeroes the rising eigenvalues that are only rounding, whose roots would spoil half the digits of
/// the value. Returns the number of the others.
fn drop_noise(variances: &mut [f64]) -> usize {
    let noise = 4.0 * variances.len() as f64 * f64::EPSILON * variances[variances.len() - 1];
    let dropped = variances.partition_point(|&variance| variance <= noise);
    variances[..dropped].fill(0.0);
    variances.len() - dropped
}

/// Writes the points from `first` on as rows X, such that X'X is their part of the covariance over `scale` squared.
fn weigh(sample: &Sample, (first, scale): (usize, f64), out: &mut [f64]) {
    let d = sample.dimension();
    for (i, (point, out)) in
        (first..).zip(sample.rows()[first * d..].chunks(d).zip(out.chunks_mut(d)))
    {
        let factor = (sample.weight(i) / sample.total).sqrt() / scale;
        out.iter_mut().zip(point).for_each(|(out, x)| *out = factor * x);
    }
}

#[derive(Default)]
pub struct Moments {
    /// Its points are less `origin + mean`.
    pub sample: Sample,
    /// Less the sample's origin.
    pub mean: Buffer<f64>,
    /// The shape of the mean, if it came with a covariance.
    pub given: Option<(usize, usize)>,
    /// The covariance is scale^2 F'F, where F is `factor`.
    pub scale: f64,
    /// Eigenvectors times the roots of `variances`, one a row. Only the last `rank` are not zero.
    pub factor: Buffer<f64>,
    pub variances: Buffer<f64>,
    pub rank: usize,
    /// Whether the columns are in very different units.
    pub is_graded: bool,
    covariance: Buffer<f64>,
    block: Buffer<f64>,
    decomposer: Decomposer,
}

impl Moments {
    pub fn reserve(&mut self, allocator: &mut Allocator, len: usize, d: usize) -> Result<()> {
        self.sample.reserve(allocator, len, d)?;
        allocator.reserve_each([&mut self.mean, &mut self.variances], d)?;
        allocator.reserve_each([&mut self.factor, &mut self.covariance], d * d)?;
        allocator.reserve(&mut self.block, BLOCK.min(len) * d)?;
        self.decomposer.reserve_eigen(allocator, d)
    }

    pub fn load(&mut self, measure: &Measure<'_>, side: &str, team: Team<'_>) -> Result<()> {
        self.given = measure.structure.and(measure.points).map(|mean| mean.size());
        let is_column = self.given.is_some_and(|(rows, _)| rows > 1);
        let points =
            measure.points.map(|points| if is_column { points.transposed() } else { points });
        self.sample.load(&Measure { points, ..*measure }, side, Layout::Rows, true)?;
        self.centre();
        match measure.structure {
            Some(covariance) => self.read_covariance(covariance, side)?,
            None => {
                self.find_scale(side)?;
                if self.decompose_wide(team)? {
                    return Ok(());
                }
                self.sum_covariance(team)?;
            }
        }
        team.proceed()?;
        self.decompose(side)?;
        self.is_graded = are_graded(self.covariance.iter().step_by(self.mean.len() + 1));
        if self.is_graded { self.decompose_graded(team) } else { Ok(()) }
    }

    fn centre(&mut self) {
        let Self { sample, mean, block, .. } = self;
        let (d, len) = (mean.len(), sample.len);
        mean.fill(0.0);
        for first in (0..len).step_by(BLOCK) {
            // Sums by blocks keep the rounding of a long sample small.
            let partial = &mut block[..d];
            partial.fill(0.0);
            for (i, point) in (first..).zip(sample.rows()[first * d..].chunks(d).take(BLOCK)) {
                let share = sample.weight(i) / sample.total;
                partial.iter_mut().zip(point).for_each(|(sum, x)| *sum += share * x);
            }
            mean.iter_mut().zip(&*partial).for_each(|(mean, sum)| *mean += sum);
        }
        for point in sample.points[..len * d].chunks_mut(d) {
            point.iter_mut().zip(mean.iter()).for_each(|(x, mean)| *x -= mean);
        }
    }

    fn find_scale(&mut self, side: &str) -> Result<()> {
        let (sample, d) = (&self.sample, self.mean.len());
        let root = |i| (sample.weight(i) / sample.total).sqrt();
        let magnitude = |point: &[f64]| point.iter().fold(0.0, |most, x| x.abs().max(most));
        if !simd::active().magnitude(sample.rows()).is_finite() {
            return Err(Error::Range(text!(
                "the spread of {side}.points overflows; scale them down"
            )));
        }
        let spreads =
            sample.rows().chunks(d).enumerate().map(|(i, point)| root(i) * magnitude(point));
        self.scale = spreads.fold(f64::MIN_POSITIVE, f64::max);
        Ok(())
    }

    /// Decomposes a sample of far fewer points than columns through the products of its points, unless
    /// the columns are graded. Tells whether it did.
    fn decompose_wide(&mut self, team: Team<'_>) -> Result<bool> {
        let Self { sample, covariance, factor, variances, .. } = self;
        let (d, len) = (sample.dimension(), sample.len);
        if 2 * len > d {
            return Ok(false);
        }
        let (rows, rest) = covariance.split_at_mut(len * d);
        weigh(sample, (0, self.scale), rows);
        variances.fill(0.0);
        rows.chunks(d)
            .for_each(|row| variances.iter_mut().zip(row).for_each(|(sum, x)| *sum += x * x));
        self.is_graded = are_graded(variances.iter());
        if self.is_graded {
            return Ok(false);
        }
        let (rows, (gram, vectors)) =
            (view(rows, len, d), rest[..2 * len * len].split_at_mut(len * len));
        multiply(view_mut(gram, len, len), 1.0, rows, rows.transpose());
        team.proceed()?;
        self.decomposer.eigen(gram, &mut variances[d - len..], vectors)?;
        variances[..d - len].fill(0.0);
        self.rank = drop_noise(variances);
        let (dead, live) = factor.split_at_mut((d - self.rank) * d);
        dead.fill(0.0);
        multiply(
            view_mut(live, self.rank, d),
            1.0,
            view(&vectors[(len - self.rank) * len..], self.rank, len),
            rows,
        );
        Ok(true)
    }

    fn sum_covariance(&mut self, team: Team<'_>) -> Result<()> {
        let Self { sample, covariance, block, .. } = self;
        let d = sample.dimension();
        covariance.fill(0.0);
        for (first, points) in (0..).step_by(BLOCK).zip(sample.rows().chunks(BLOCK * d)) {
            weigh(sample, (first, self.scale), block);
            let block = view(block, points.len() / d, d);
            multiply_add(view_mut(covariance, d, d), 1.0, block.transpose(), block);
            team.proceed()?;
        }
        Ok(())
    }

    fn read_covariance(&mut self, given: Matrix<'_>, side: &str) -> Result<()> {
        let (d, covariance) = (self.mean.len(), &mut *self.covariance);
        given.read_finite(format_args!("{side}.structure"), 0..d, covariance)?;
        let largest = simd::active().largest(covariance).max(f64::MIN_POSITIVE);
        for (i, k) in (0..d).flat_map(|i| (0..=i).map(move |k| (i, k))) {
            let (below, above) = (covariance[i * d + k], covariance[k * d + i]);
            if (below - above).abs() > ROUNDING * largest {
                return Err(Error::Input(text!(
                    "the covariance {side}.structure is not symmetric: [{i}, {k}] is {below:?}, and [{k}, {i}] is {above:?}"
                )));
            }
            let mean = 0.5 * (below / largest + above / largest);
            (covariance[i * d + k], covariance[k * d + i]) = (mean, mean);
        }
        self.scale = largest.sqrt();
        Ok(())
    }

    fn decompose_graded(&mut self, team: Team<'_>) -> Result<()> {
        let Self { covariance, factor, variances, rank, .. } = self;
        let d = variances.len();
        // What a column has left is a difference of many terms, so its noise is more than an eigenvalue's.
        *rank = graded::cholesky(
            covariance,
            64.0 * d as f64 * f64::EPSILON,
            [factor, variances],
            team,
        )?;
        graded::orthogonalise(&mut factor[..*rank * d], d, None, team)?;
        factor.rotate_left(*rank * d);
        let rows = variances.iter_mut().zip(factor.chunks(d));
        rows.for_each(|(variance, row)| *variance = simd::active().dot(row, row));
        Ok(())
    }

    fn decompose(&mut self, side: &str) -> Result<()> {
        let d = self.mean.len();
        self.decomposer.eigen(&self.covariance, &mut self.variances, &mut self.factor)?;
        let (least, largest) = (self.variances[0], self.variances[d - 1]);
        if least < -ROUNDING * largest.max(0.0) {
            return Err(Error::Input(text!(
                "the covariance {side}.structure is not positive semi-definite: it has the eigenvalue {:.2e}",
                least * self.scale * self.scale
            )));
        }
        self.rank = drop_noise(&mut self.variances);
        for (vector, variance) in self.factor.chunks_mut(d).zip(&*self.variances) {
            vector.iter_mut().for_each(|x| *x *= variance.sqrt());
        }
        Ok(())
    }
}
