//! Both clouds in f32, for the matrix-free sweeps that come before the last.
//!
//! Each is centred, and scaled so that a kernel entry is two to the power of a dot product plus a
//! term for its row and one for its column.

use crate::geometry::{Clouds, Problem};
use crate::input::Shape;
use crate::runtime::{Allocator, Buffer, Result};
use crate::simd::{self, PANEL, SingleRows, TOGETHER};
use std::f64::consts::LOG2_E;

/// The marginal error that rounding leaves, over the mean squared radius in epsilons.
const NOISE: f64 = 1e-7;
/// With more noise than this, in the mean or at any one point, the sweeps stay in f64.
const MAX_NOISE: f64 = 1e-3;
const MAX_POINT_NOISE: f64 = 1.0;
/// Keeps the column totals of light rows clear of the subnormal numbers.
const LIFT: f64 = (1u64 << 40) as f64;

#[derive(Default)]
pub struct SinglePoints {
    centres: [Buffer<f64>; 2],
    /// What each point adds to its costs, beside the product.
    terms: [Buffer<f64>; 2],
    sources: Buffer<f32>,
    panels: Buffer<f32>,
    offsets: Buffer<f32>,
    /// The cost of one power of two, and what was taken out of the offsets.
    unit: f64,
    level: f64,
}

impl SinglePoints {
    /// How far a row's least cost may be from its shift, in epsilons.
    pub const NEAR: f64 = 15.0;

    pub fn reserve(&mut self, allocator: &mut Allocator, shape: Shape) -> Result<()> {
        let padded = shape.m.next_multiple_of(PANEL);
        allocator.reserve_each(self.centres.each_mut(), shape.d)?;
        allocator.reserve(&mut self.terms[0], shape.n)?;
        allocator.reserve(&mut self.terms[1], shape.m)?;
        allocator.reserve(&mut self.sources, shape.n.saturating_mul(shape.d))?;
        allocator.reserve(&mut self.panels, padded.saturating_mul(shape.d))?;
        allocator.reserve(&mut self.offsets, padded)
    }

    /// Returns the marginal error that sweeps at `epsilon` cannot get below, if they are of any use.
    pub fn load(&mut self, problem: &Problem<'_>, clouds: &Clouds, epsilon: f64) -> Option<f64> {
        let weights = [problem.a, problem.b];
        for (side, centre) in self.centres.iter_mut().enumerate() {
            let total: f64 = weights[side].iter().sum();
            centre.fill(0.0);
            for (k, weight) in weights[side].iter().enumerate() {
                centre
                    .iter_mut()
                    .zip(clouds.point(side, k))
                    .for_each(|(sum, x)| *sum += weight / total * x);
            }
        }
        let (mut mean, mut worst) = (0.0, 0.0);
        for (side, terms) in self.terms.iter_mut().enumerate() {
            for (k, (term, weight)) in terms.iter_mut().zip(weights[side]).enumerate() {
                let (mut radius, mut cross) = (0.0, 0.0);
                for (x, (p, q)) in clouds
                    .point(side, k)
                    .zip(self.centres[side].iter().zip(&*self.centres[1 - side]))
                {
                    radius += (x - p) * (x - p);
                    cross += (p - q) * (2.0 * (x - p) + if side == 0 { p - q } else { 0.0 });
                }
                *term = radius + cross;
                let noise = NOISE * radius / epsilon;
                (mean, worst) = (mean + weight / problem.mass * noise, noise.max(worst));
            }
        }
        self.unit = 0.0;
        (mean <= MAX_NOISE && worst <= MAX_POINT_NOISE).then_some(mean)
    }

    /// Before each pass. `shares` are the targets' weights, with a total of 1.
    pub fn prepare(&mut self, clouds: &Clouds, epsilon: f64, offsets: &[f64], shares: &[f64]) {
        if self.unit != epsilon / LOG2_E {
            self.unit = epsilon / LOG2_E;
            self.scale(clouds);
        }
        let heights = || offsets.iter().zip(&*self.terms[1]).map(|(offset, term)| offset - term);
        self.level = heights()
            .zip(shares)
            .filter(|(height, _)| height.is_finite())
            .map(|(height, share)| height * share)
            .sum();
        self.offsets[offsets.len()..].fill(f32::NEG_INFINITY);
        self.offsets
            .iter_mut()
            .zip(heights())
            .for_each(|(out, height)| *out = ((height - self.level) / self.unit) as f32);
    }

    fn scale(&mut self, clouds: &Clouds) {
        let (d, factor) = (clouds.d, (2.0 / self.unit).sqrt());
        let scaled = |side: usize, k| {
            clouds
                .point(side, k)
                .zip(&*self.centres[side])
                .map(move |(x, centre)| (factor * (x - centre)) as f32)
        };
        for (i, out) in self.sources.chunks_mut(d).enumerate() {
            out.iter_mut().zip(scaled(0, i)).for_each(|(out, x)| *out = x);
        }
        self.panels.fill(0.0);
        for j in 0..self.terms[1].len() {
            let out = self.panels[j / PANEL * PANEL * d + j % PANEL..].iter_mut().step_by(PANEL);
            out.zip(scaled(1, j)).for_each(|(out, y)| *out = y);
        }
    }

    /// A band's tile, as the entries of a group of rows and the column totals.
    pub fn split<'t>(&self, tile: &'t mut [f64]) -> (&'t mut [f32], &'t mut [f32]) {
        let len = self.offsets.len();
        bytemuck::cast_slice_mut(tile)[..(TOGETHER + 1) * len].split_at_mut(TOGETHER * len)
    }

    /// As `gibbs_pass`, on what `split` gave.
    pub fn pass(
        &self,
        group: [usize; TOGETHER],
        [shifts, factors]: [[f64; TOGETHER]; 2],
        entries: &mut [f32],
        totals: &mut [f32],
    ) -> [[f64; TOGETHER]; 2] {
        let (d, own) = (self.centres[0].len(), group.map(|i| self.terms[0][i] - self.level));
        let rows = SingleRows {
            sources: group.map(|i| &self.sources[i * d..][..d]),
            shifts: std::array::from_fn(|r| ((shifts[r] - own[r]) / self.unit) as f32),
            panels: &self.panels,
            offsets: &self.offsets,
        };
        let [sums, peaks] = simd::active().single_pass(
            rows,
            factors.map(|factor| (LIFT * factor) as f32),
            entries,
            totals,
        );
        [sums.map(f64::from), std::array::from_fn(|r| own[r] - self.unit * f64::from(peaks[r]))]
    }

    pub fn add_totals(own: &[f32], totals: &mut [f64]) {
        simd::active().add_scaled(1.0 / LIFT, own, totals);
    }
}
