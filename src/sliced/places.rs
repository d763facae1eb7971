//! The coordinates along which a curve orders points.

use crate::geometry::Sample;
use crate::simd::{self, PANEL};
use std::cmp::Ordering;

/// Points in `d` dimensions, point by point or axis by axis.
#[derive(Clone, Copy)]
pub struct Places<'a> {
    values: &'a [f64],
    pub len: usize,
    pub d: usize,
    point_stride: usize,
    axis_stride: usize,
}

impl<'a> Places<'a> {
    pub fn of(sample: &'a Sample) -> Self {
        let d = sample.dimension();
        Self { values: sample.rows(), len: sample.len, d, point_stride: d, axis_stride: 1 }
    }

    /// `values` has a row an axis, padded to whole panels.
    pub fn projected(values: &'a [f64], len: usize) -> Self {
        let padded = len.next_multiple_of(PANEL);
        Self { values, len, d: values.len() / padded, point_stride: 1, axis_stride: padded }
    }

    #[inline(always)]
    pub fn at(&self, point: usize, axis: usize) -> f64 {
        self.values[point * self.point_stride + axis * self.axis_stride]
    }

    /// Asks for a point that will soon be read.
    #[inline(always)]
    pub fn prefetch(&self, point: usize, axis: usize) {
        simd::prefetch(self.values, point * self.point_stride + axis * self.axis_stride);
    }

    /// By each coordinate in turn from `first`, so that only duplicates are left to their indices.
    pub fn compare(&self, first: usize, i: usize, j: usize) -> Ordering {
        let mut pairs = (first..self.d).chain(0..first).map(|k| (self.at(i, k), self.at(j, k)));
        pairs.find(|(x, y)| x != y).map_or(i.cmp(&j), |(x, y)| x.total_cmp(&y))
    }
}
