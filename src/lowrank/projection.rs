//! Dykstra's projection of the kernels of Q, R and g on the feasible factors.
//!
//! With the rows scaled exactly, only a scaling of each component on each side is unknown.

use super::blocks::{STRIP, bands, reduce, split, strips};
use crate::geometry::MAX_BANDS;
use crate::numeric::Anderson;
use crate::plan::Factors;
use crate::runtime::{Allocator, Buffer, Result, Team};
use crate::simd::{self, Level};
use std::ops::Range;

/// No component loses all its mass.
const LEAST_MASS: f64 = 1e-10;
const MAX_SWEEPS: usize = 200;

#[derive(Default)]
pub struct Projection {
    /// The logarithms of the scalings, of Q and then of R.
    pub logs: Buffer<f64>,
    image: Buffer<f64>,
    scalings: Buffer<f64>,
    sums: Buffer<f64>,
    masses: Buffer<f64>,
    roots: Buffer<f64>,
    partials: Buffer<f64>,
    /// What scales each side to a total of 1.
    units: [f64; 2],
    anderson: Anderson,
}

/// A point's sum becomes its weight times its present sum to the power. At a power above 0, each side
/// is then scaled to a total of 1.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub weights: [&'a [f64]; 2],
    pub powers: [f64; 2],
}

impl<'a> From<[&'a [f64]; 2]> for Rows<'a> {
    fn from(weights: [&'a [f64]; 2]) -> Self {
        Self { weights, powers: [0.0; 2] }
    }
}

/// Turns the sums of a strip into what scales each.
#[inline]
fn invert(sums: &mut [f64; STRIP], weights: &[f64], power: f64) {
    let kept = &mut [1.0; STRIP][..weights.len()];
    if power > 0.0 {
        kept.iter_mut().zip(&*sums).for_each(|(out, sum)| *out = sum.max(1e-300));
        simd::active().log(kept);
        kept.iter_mut().for_each(|log| *log *= power);
        simd::active().exp(kept);
    }
    sums.iter_mut()
        .zip(weights)
        .zip(kept)
        .for_each(|((sum, weight), kept)| *sum = Level::row_factor(weight * *kept, *sum));
}

/// What scales each point of a strip.
#[inline]
fn row_factors(
    kernel: &[f64],
    scalings: &[f64],
    (weights, power): (&[f64], f64),
    strip: Range<usize>,
) -> [f64; STRIP] {
    let mut factors = [0.0; STRIP];
    for (row, &scaling) in kernel.chunks(weights.len()).zip(scalings) {
        simd::active().add_scaled(scaling, &row[strip.clone()], &mut factors);
    }
    invert(&mut factors, &weights[strip], power);
    factors
}

impl Projection {
    pub fn reserve(&mut self, allocator: &mut Allocator, rank: usize) -> Result<()> {
        allocator.reserve_each(
            [&mut self.logs, &mut self.image, &mut self.scalings, &mut self.sums],
            2 * rank,
        )?;
        allocator.reserve_each([&mut self.masses, &mut self.roots], rank)?;
        allocator.reserve(&mut self.partials, MAX_BANDS * rank)?;
        self.anderson.reserve(allocator, 2 * rank)
    }

    /// Projects `factors` until their column sums are within `accuracy`, and returns the error.
    pub fn run(
        &mut self,
        factors: &mut Factors,
        rows: Rows<'_>,
        accuracy: f64,
        team: Team<'_>,
    ) -> Result<f64> {
        self.logs.fill(0.0);
        self.anderson.forget();
        let mut error = self.sweep(factors, rows, team)?;
        for _ in 1..MAX_SWEEPS {
            if error <= accuracy || team.poll().is_some() {
                break;
            }
            self.anderson.advance(&mut self.logs, (&self.image, error), &self.roots);
            error = self.sweep(factors, rows, team)?;
        }
        if self.anderson.retreat(&mut self.logs, error) {
            error = self.sweep(factors, rows, team)?;
        }
        factors.masses.copy_from_slice(&self.masses);
        for (side, (kernel, scalings)) in
            factors.sides.iter_mut().zip(self.scalings.chunks(self.masses.len())).enumerate()
        {
            let (weights, unit) = (rows.weights[side], self.units[side]);
            team.each(
                bands(weights.len()).zip(split(kernel, weights.len())),
                |(points, mut band)| {
                    for strip in strips(points) {
                        let mut sums = [0.0; STRIP];
                        for (k, &scaling) in scalings.iter().enumerate() {
                            simd::active().add_scaled(
                                scaling,
                                band.run(k, strip.clone()),
                                &mut sums,
                            );
                        }
                        invert(&mut sums, &weights[strip.clone()], rows.powers[side]);
                        for (k, scaling) in scalings.iter().enumerate() {
                            band.run(k, strip.clone())
                                .iter_mut()
                                .zip(&sums)
                                .for_each(|(x, factor)| *x *= factor * (scaling * unit));
                        }
                    }
                },
            )?;
        }
        Ok(error)
    }

    /// Finds g and the next scalings, and returns the error of the present ones.
    fn sweep(&mut self, factors: &Factors, rows: Rows<'_>, team: Team<'_>) -> Result<f64> {
        let Self { logs, image, scalings, sums, masses, roots, partials, units, .. } = self;
        let (simd, rank) = (simd::active(), masses.len());
        scalings
            .iter_mut()
            .zip(&**logs)
            .for_each(|(out, log)| *out = log.clamp(-200.0, 200.0).exp());
        for (side, (sums, scalings)) in sums.chunks_mut(rank).zip(scalings.chunks(rank)).enumerate()
        {
            let (kernel, weights) = (&*factors.sides[side], rows.weights[side]);
            reduce(
                team,
                (weights.len(), std::iter::repeat(())),
                (partials, sums),
                |band, (), sums| {
                    for strip in strips(band) {
                        let factors = row_factors(
                            kernel,
                            scalings,
                            (weights, rows.powers[side]),
                            strip.clone(),
                        );
                        for (sum, row) in sums.iter_mut().zip(kernel.chunks(weights.len())) {
                            *sum += simd.dot(&row[strip.clone()], &factors);
                        }
                    }
                },
            )?;
            factors.ranks(side, team).sum(sums);
            units[side] =
                if rows.powers[side] > 0.0 { 1.0 / simd.dot(sums, scalings) } else { 1.0 };
            sums.iter_mut().for_each(|sum| *sum *= units[side]);
        }
        (0..rank).for_each(|k| {
            masses[k] = factors.masses[k].cbrt() * sums[k].cbrt() * sums[rank + k].cbrt()
        });
        let total = simd.total(masses);
        masses.iter_mut().for_each(|mass| *mass = (*mass / total).max(LEAST_MASS));
        let (total, mut error) = (simd.total(masses), 0.0);
        masses.iter_mut().for_each(|mass| *mass /= total);
        roots.iter_mut().zip(&**masses).for_each(|(root, mass)| *root = mass.sqrt());
        for (k, &mass) in masses.iter().cycle().take(2 * rank).enumerate() {
            image[k] = (mass / sums[k].max(1e-300)).ln();
            error += (sums[k] * scalings[k] - mass).abs();
        }
        Ok(error)
    }
}
