//! Both clouds as the factors of a matrix product, for matrix-free sweeps.
//!
//! Each is centred, and scaled so that the logarithm of a kernel entry is a dot product plus a term
//! for its row and one for its column. That rounds more than differences do, so the noise is judged first.

use crate::device::Centred;
use crate::geometry::{Clouds, Problem};
use crate::input::Shape;
use crate::runtime::{Allocator, Buffer, Result};
use crate::simd::{self, PANEL, ProductRows, Real, TILE_HEIGHT};
use bytemuck::{cast_slice, cast_slice_mut};
use std::f64::consts::LOG2_E;

/// A number for each row of a tile.
type Tile<T> = [T; TILE_HEIGHT];

/// A precision in which the product is taken.
pub trait Factor: Real {
    /// The marginal error that rounding leaves, over the mean squared radius in epsilons.
    const NOISE: f64;
    /// How far a row's least cost may be from its shift, in epsilons.
    const NEAR: f64;
    /// The logarithm of e, to the base of the pass.
    const LOG_E: f64;

    fn pass(
        rows: ProductRows<'_, Self>,
        factors: Tile<Self>,
        entries: &mut [Self],
        totals: &mut [Self],
    ) -> [Tile<Self>; 2];
}

impl Factor for f32 {
    const NOISE: f64 = 1e-7;
    const NEAR: f64 = 15.0;
    const LOG_E: f64 = LOG2_E;

    fn pass(
        rows: ProductRows<'_, f32>,
        factors: Tile<f32>,
        entries: &mut [f32],
        totals: &mut [f32],
    ) -> [Tile<f32>; 2] {
        simd::active().single_pass(rows, factors, entries, totals)
    }
}

impl Factor for f64 {
    const NOISE: f64 = 1e-15;
    const NEAR: f64 = crate::distributed::NEAR;
    const LOG_E: f64 = 1.0;

    fn pass(
        rows: ProductRows<'_, f64>,
        factors: Tile<f64>,
        entries: &mut [f64],
        totals: &mut [f64],
    ) -> [Tile<f64>; 2] {
        simd::active().double_pass(rows, factors, entries, totals)
    }
}

/// Keeps the column totals of light rows clear of the subnormal numbers.
const LIFT: f64 = (1u64 << 40) as f64;

#[derive(Default)]
pub struct CentredPoints {
    centres: [Buffer<f64>; 2],
    /// What each point adds to its costs, beside the product.
    terms: [Buffer<f64>; 2],
    /// These two are in f64 or, packed at the front, in f32.
    panels: Buffer<f64>,
    offsets: Buffer<f64>,
    /// The cost of a unit of the logarithm, and the bytes of a number, as the panels were scaled.
    scaled: (f64, usize),
    /// What was taken out of the offsets.
    level: f64,
}

impl CentredPoints {
    pub fn reserve(&mut self, allocator: &mut Allocator, shape: Shape) -> Result<()> {
        let padded = shape.m.next_multiple_of(PANEL);
        allocator.reserve_each(self.centres.each_mut(), shape.d)?;
        allocator.reserve(&mut self.terms[0], shape.n)?;
        allocator.reserve(&mut self.terms[1], shape.m)?;
        allocator.reserve(&mut self.panels, padded.saturating_mul(shape.d))?;
        allocator.reserve(&mut self.offsets, padded)
    }

    /// Returns the mean squared radius and the greatest, in epsilons.
    pub fn load(&mut self, problem: &Problem<'_>, clouds: &Clouds, epsilon: f64) -> [f64; 2] {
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
                (mean, worst) = (mean + weight / problem.mass * radius, radius.max(worst));
            }
        }
        self.scaled = Default::default();
        [mean / epsilon, worst / epsilon]
    }

    pub fn parts(&self) -> Centred<'_> {
        let [centres, terms] =
            [&self.centres, &self.terms].map(|sides| sides.each_ref().map(|own| &**own));
        Centred { centres, terms }
    }

    /// Before each pass. `shares` are the targets' weights, with a total of 1.
    pub fn prepare<T: Factor>(
        &mut self,
        clouds: &Clouds,
        epsilon: f64,
        offsets: &[f64],
        shares: &[f64],
    ) {
        let unit = epsilon / T::LOG_E;
        if std::mem::replace(&mut self.scaled, (unit, size_of::<T>())) != self.scaled {
            let (d, mut panels) = (clouds.d, std::mem::take(&mut self.panels));
            panels.fill(0.0);
            for j in 0..self.terms[1].len() {
                let out = cast_slice_mut::<f64, T>(&mut panels)
                    [j / PANEL * PANEL * d + j % PANEL..]
                    .iter_mut()
                    .step_by(PANEL);
                out.zip(self.point(clouds, 1, j)).for_each(|(out, y)| *out = y);
            }
            self.panels = panels;
        }
        let heights = || offsets.iter().zip(&*self.terms[1]).map(|(offset, term)| offset - term);
        self.level = heights()
            .zip(shares)
            .filter(|(height, _)| height.is_finite())
            .map(|(height, share)| height * share)
            .sum();
        let out = cast_slice_mut::<f64, T>(&mut self.offsets);
        out[offsets.len()..offsets.len().next_multiple_of(PANEL)].fill(T::round(f64::NEG_INFINITY));
        out.iter_mut()
            .zip(heights())
            .for_each(|(out, height)| *out = T::round((height - self.level) / unit));
    }

    fn point<T: Factor>(&self, clouds: &Clouds, side: usize, k: usize) -> impl Iterator<Item = T> {
        let factor = (2.0 / self.scaled.0).sqrt();
        clouds
            .point(side, k)
            .zip(&*self.centres[side])
            .map(move |(x, centre)| T::round(factor * (x - centre)))
    }

    /// A thread's tile, as the entries of some rows, the column totals, and those rows' points.
    pub fn split<'t, T: Factor>(&self, tile: &'t mut [f64]) -> [&'t mut [T]; 3] {
        let (len, mut rest) = (self.offsets.len(), cast_slice_mut(tile));
        [TILE_HEIGHT * len, len, TILE_HEIGHT * self.centres[0].len()]
            .map(|len| rest.split_off_mut(..len).expect("room for a tile"))
    }

    /// As `gibbs_pass`, on what `split` gave.
    pub fn pass<T: Factor>(
        &self,
        (clouds, group): (&Clouds, Tile<usize>),
        [shifts, factors]: [Tile<f64>; 2],
        [entries, totals, sources]: [&mut [T]; 3],
    ) -> [Tile<f64>; 2] {
        let (own, (unit, _), sources) =
            (group.map(|i| self.terms[0][i] - self.level), self.scaled, sources.as_chunks_mut().0);
        for (r, i) in group.into_iter().enumerate() {
            sources
                .iter_mut()
                .zip(self.point(clouds, 0, i))
                .for_each(|(out, x): (&mut Tile<T>, T)| out[r] = x);
        }
        let rows = ProductRows {
            sources,
            shifts: std::array::from_fn(|r| T::round((shifts[r] - own[r]) / unit)),
            panels: &cast_slice(&self.panels)[..self.panels.len()],
            offsets: &cast_slice(&self.offsets)[..self.offsets.len()],
        };
        let [sums, peaks] =
            T::pass(rows, factors.map(|factor| T::round(LIFT * factor)), entries, totals);
        [sums.map(T::into), std::array::from_fn(|r| own[r] - unit * peaks[r].into())]
    }

    pub fn add_totals<T: Factor>(own: &[T], totals: &mut [f64]) {
        simd::active().add_scaled(1.0 / LIFT, own, totals);
    }
}
