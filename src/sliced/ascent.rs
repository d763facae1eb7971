//! Ascent on the sphere by a proximal bundle method.
//!
//! The distance along a direction has a ridge wherever two points swap places, and its peaks often
//! lie on ridges. Plain ascent stalls there; a mixture of nearby gradients follows the ridge. At the
//! peak, the same mixture of plans gives the gradient of the maximum by the points.

use crate::numeric::{MAX_CUTS, minimise_on_simplex, normalise, remove_component};
use crate::runtime::{Allocator, Buffer, Result, Status, Team};
use crate::simd;

/// A cut made at a distance r is trusted only to this times r squared.
const CURVATURE: f64 = 0.25;

/// Directions that were tried, each with its height and its gradient along the sphere.
#[derive(Default)]
pub struct Bundle {
    width: usize,
    directions: Buffer<f64>,
    gradients: Buffer<f64>,
    step: Buffer<f64>,
    heights: [f64; MAX_CUTS],
    gram: [[f64; MAX_CUTS]; MAX_CUTS],
    shares: [f64; MAX_CUTS],
    len: usize,
    centre: usize,
}

#[derive(Clone, Copy)]
pub struct Goal {
    /// The relative gain below which the ascent ends.
    pub tolerance: f64,
    pub evaluations: u64,
}

impl Bundle {
    pub fn reserve(&mut self, allocator: &mut Allocator, width: usize) -> Result<()> {
        self.width = width;
        allocator.reserve_each(
            [&mut self.directions, &mut self.gradients],
            (2 * width + 4).min(MAX_CUTS) * width,
        )?;
        allocator.reserve(&mut self.step, width)
    }

    /// The best direction so far.
    pub fn peak(&self) -> &[f64] {
        self.direction(self.centre)
    }

    /// Directions at the peak, and shares that make their gradients cancel.
    pub fn mixture(&self) -> (&[f64], &[f64]) {
        (&self.directions[..self.len * self.width], &self.shares[..self.len])
    }

    fn direction(&self, cut: usize) -> &[f64] {
        &self.directions[cut * self.width..][..self.width]
    }

    fn gradient(&self, cut: usize) -> &[f64] {
        &self.gradients[cut * self.width..][..self.width]
    }

    /// Climbs from `start`. `evaluate` returns the height of a direction, and writes its gradient.
    /// Returns the height of the peak, the evaluations made, and why it stopped early if it did.
    pub fn climb(
        &mut self,
        start: &[f64],
        goal: Goal,
        team: Team<'_>,
        mut evaluate: impl FnMut(&[f64], &mut [f64]) -> Result<f64>,
    ) -> Result<(f64, u64, Option<Status>)> {
        (self.len, self.centre, self.shares) = (0, 0, [0.0; MAX_CUTS]);
        self.step.copy_from_slice(start);
        self.add_cut(0, &mut evaluate)?;
        self.shares[0] = 1.0;
        let (mut stride, mut failures, mut evaluations) = (1.0, 0, 1);
        let stop = loop {
            // Heights are logarithms, so gains are relative. Minus infinity is a flat zero.
            if !self.heights[self.centre].is_finite() {
                break None;
            }
            let promised = self.mix(stride);
            if promised <= goal.tolerance.max(f64::EPSILON) || !promised.is_finite() {
                break None;
            } else if let Some(stop) = team.poll() {
                break Some(stop);
            } else if evaluations >= goal.evaluations {
                break Some(Status::IterationLimit);
            }
            let (centre, cut) = (self.centre, self.free_cut());
            self.take_step(stride);
            self.add_cut(cut, &mut evaluate)?;
            evaluations += 1;
            let gain = self.heights[cut] - self.heights[centre];
            if gain >= 0.1 * promised {
                stride *= if gain >= 0.5 * promised && failures == 0 { 2.0 } else { 1.0 };
                (self.centre, failures) = (cut, 0);
            } else {
                failures += 1;
                // A cut that is too far off to change the model would bring the same step again.
                if self.slack(cut) > promised || gain.is_infinite() || failures % 4 == 0 {
                    stride *= 0.5;
                }
            }
        };
        Ok((self.heights[self.centre], evaluations, stop))
    }

    /// A new slot, or else the one that matters least.
    fn free_cut(&self) -> usize {
        if self.len * self.width < self.directions.len() {
            return self.len;
        }
        let worth =
            |cut: usize| if self.shares[cut] > 0.0 { self.shares[cut] } else { -self.slack(cut) };
        let others = (0..self.len).filter(|&cut| cut != self.centre);
        others
            .map(|cut| (worth(cut), cut))
            .min_by(|x, y| x.0.total_cmp(&y.0))
            .expect("several cuts")
            .1
    }

    /// Leaves the next direction to try in `step`.
    fn take_step(&mut self, stride: f64) {
        let (simd, width) = (simd::active(), self.width);
        self.step.fill(0.0);
        for (gradient, &share) in self.gradients.chunks(width).zip(&self.shares[..self.len]) {
            simd.add_scaled(stride * share, gradient, &mut self.step);
        }
        let centre = &self.directions[self.centre * width..][..width];
        remove_component(centre, &mut self.step);
        simd.add_scaled(1.0, centre, &mut self.step);
        normalise(&mut self.step);
    }

    fn add_cut(
        &mut self,
        cut: usize,
        evaluate: &mut impl FnMut(&[f64], &mut [f64]) -> Result<f64>,
    ) -> Result<()> {
        let (simd, slot) = (simd::active(), cut * self.width..(cut + 1) * self.width);
        self.directions[slot.clone()].copy_from_slice(&self.step);
        let gradient = &mut self.gradients[slot];
        let height = evaluate(&self.step, gradient)?;
        gradient.iter_mut().for_each(|x| *x = if height > 0.0 { *x / height } else { 0.0 });
        remove_component(&self.step, gradient);
        (self.heights[cut], self.shares[cut], self.len) = (height.ln(), 0.0, self.len.max(cut + 1));
        for other in 0..self.len {
            let product = simd.dot(self.gradient(cut), self.gradient(other));
            (self.gram[cut][other], self.gram[other][cut]) = (product, product);
        }
        Ok(())
    }

    /// How far a cut's plane is from the height at the centre.
    fn slack(&self, cut: usize) -> f64 {
        let simd = simd::active();
        let foreseen = self.heights[cut] + simd.dot(self.gradient(cut), self.peak());
        let distance = simd.gap_sum(self.direction(cut), self.peak(), 0.0, true);
        (foreseen - self.heights[self.centre]).abs().max(CURVATURE * distance).min(1e6)
    }

    /// Finds the shares, and returns the gain that their step promises.
    fn mix(&mut self, stride: f64) -> f64 {
        let (mut slacks, mut radial) = ([0.0; MAX_CUTS], [0.0; MAX_CUTS]);
        for cut in 0..self.len {
            (slacks[cut], radial[cut]) =
                (self.slack(cut), simd::active().dot(self.gradient(cut), self.peak()));
        }
        let quadratic = |k: usize, l: usize| stride * (self.gram[k][l] - radial[k] * radial[l]);
        let shares = &mut self.shares[..self.len];
        minimise_on_simplex(quadratic, &slacks[..self.len], self.centre, shares)
    }
}
