//! A checked, packed copy of one measure's points and weights.

use super::points::into_panel;
use crate::input::{Matrix, Measure, read_weights};
use crate::runtime::{Allocator, Buffer, Part, Result};
use crate::simd::{self, Lanes, PANEL};

/// How a sample keeps its points.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// Point by point.
    Rows,
    /// In panels, coordinate by coordinate. The last point fills up the last panel.
    Panels,
}

#[derive(Default)]
pub struct Sample {
    pub len: usize,
    /// The points, less `origin`.
    pub points: Buffer<f64>,
    /// Zero unless the cloud is centred, and is so far from zero that projections would lose digits.
    pub origin: Buffer<f64>,
    /// As given. They are not written if they are absent.
    pub weights: Buffer<f64>,
    /// The weight of every point, if they are all the same.
    pub uniform: Option<f64>,
    pub total: f64,
    /// The greatest magnitude in `points`.
    pub largest: f64,
    staging: Buffer<f64>,
}

impl Sample {
    pub fn reserve(&mut self, allocator: &mut Allocator, len: usize, d: usize) -> Result<()> {
        self.len = len;
        allocator.reserve(&mut self.points, len.next_multiple_of(PANEL).saturating_mul(d))?;
        allocator.reserve(&mut self.weights, len)?;
        allocator.reserve(&mut self.origin, d)?;
        allocator.reserve(&mut self.staging, PANEL * d)
    }

    pub fn dimension(&self) -> usize {
        self.origin.len()
    }

    pub fn weight(&self, i: usize) -> f64 {
        self.uniform.unwrap_or_else(|| self.weights[i])
    }

    /// In the layout `Rows`.
    pub fn rows(&self) -> &[f64] {
        &self.points[..self.len * self.dimension()]
    }

    /// In the layout `Panels`.
    pub fn panel(&self, p: usize) -> &[Lanes] {
        &self.points.as_chunks().0[p * self.dimension()..][..self.dimension()]
    }

    pub fn load(
        &mut self,
        measure: &Measure<'_>,
        side: &str,
        layout: Layout,
        centred: bool,
    ) -> Result<()> {
        (self.total, self.uniform) = (1.0, Some(1.0 / self.len as f64));
        if measure.weights.is_some() {
            self.total = read_weights(measure, side, &mut self.weights)?;
            let first = self.weights[0];
            self.uniform = self.weights.iter().all(|&weight| weight == first).then_some(first);
        }
        let (points, d) = (measure.points.expect("the shape was checked"), self.dimension());
        self.origin.fill(0.0);
        self.largest = 0.0;
        // A fault in the rows that it looks at is reported in its turn, below.
        let mut is_shifted = centred && self.find_origin(&points, side).is_ok_and(|is_far| is_far);
        let Part { ranks, largest, .. } = measure.part;
        if centred && ranks.exist() {
            // The first of the fullest ranks speaks for all.
            let own = if self.len == largest { ranks.own() as f64 } else { f64::INFINITY };
            if ranks.least(own) != own {
                self.origin.fill(0.0);
            }
            ranks.sum(&mut self.origin);
            is_shifted = true;
        }
        let height = if layout == Layout::Rows { (4096 / d).max(1) } else { PANEL };
        for (first, out) in (0..self.len).step_by(height).zip(self.points.chunks_mut(height * d)) {
            let count = height.min(self.len - first);
            let rows = if layout == Layout::Rows { &mut *out } else { &mut *self.staging };
            let rows = &mut rows[..count * d];
            points.read_points(side, first..first + count, rows)?;
            if is_shifted {
                rows.iter_mut()
                    .zip(self.origin.iter().cycle())
                    .for_each(|(x, origin)| *x -= origin);
            }
            self.largest = self.largest.max(simd::active().largest(rows));
            if layout == Layout::Panels {
                into_panel(&self.staging[..count * d], out.as_chunks_mut().0);
            }
        }
        Ok(())
    }

    /// Takes the median of a few points in each coordinate where it dwarfs their spread. They are
    /// spaced by weight, since points that have next to none may lie anywhere.
    fn find_origin(&mut self, points: &Matrix<'_>, side: &str) -> Result<bool> {
        const FAR: f64 = 1024.0;
        let (count, d) = (self.len.min(PANEL - 1), self.dimension());
        let weights = &self.weights[..if self.uniform.is_some() { 0 } else { self.len }];
        let (step, mut next, mut reached) = (simd::active().total(weights) / count as f64, 0, 0.0);
        for (k, out) in self.staging.chunks_exact_mut(d).take(count).enumerate() {
            while next < weights.len() && reached <= (k as f64 + 0.5) * step {
                (next, reached) = (next + 1, reached + weights[next]);
            }
            let i = if weights.is_empty() { k * self.len / count } else { next - 1 };
            points.read_points(side, i..i + 1, out)?;
        }
        for (axis, origin) in self.origin.iter_mut().enumerate() {
            let few = &mut [0.0; PANEL][..count];
            few.iter_mut().enumerate().for_each(|(k, x)| *x = self.staging[k * d + axis]);
            few.sort_unstable_by(f64::total_cmp);
            let (median, spread) = (few[count / 2], few[3 * count / 4] - few[count / 4]);
            *origin = if median.abs() > FAR * spread { median } else { 0.0 };
        }
        Ok(self.origin.iter().any(|&origin| origin != 0.0))
    }
}
