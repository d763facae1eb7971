//! A cloud in an order that keeps neighbours together, and its coarser copies.

use super::points::Clouds;
use crate::input::Measure;
use crate::numeric::view;
use crate::runtime::{Allocator, Buffer, Result, Team};
use crate::simd::{greater, lesser};
use std::ops::Range;

/// In that order, every aligned run of a power of this many points fills a box. A coarser level
/// has one point for so many.
pub const BRANCHING: usize = 4;
/// Enough for the largest measure.
pub const MAX_LEVELS: usize = 16;

/// Points with weights, packed: `d` coordinates and then the weight of each.
#[derive(Clone, Copy)]
pub struct WeightedPoints<'a> {
    values: &'a [f64],
    pub d: usize,
}

impl<'a> WeightedPoints<'a> {
    pub fn len(self) -> usize {
        self.values.len() / (self.d + 1)
    }

    #[inline]
    pub fn at(self, k: usize) -> &'a [f64] {
        &self.values[k * (self.d + 1)..][..self.d]
    }

    pub fn weight(self, k: usize) -> f64 {
        self.values[k * (self.d + 1) + self.d]
    }

    /// Runs of `len` points.
    pub fn chunks(self, len: usize) -> impl ExactSizeIterator<Item = Self> + Send {
        self.values.chunks(len * (self.d + 1)).map(move |values| Self { values, ..self })
    }

    pub fn measure(self) -> Measure<'a> {
        let table = view(self.values, self.len(), self.d + 1);
        Measure::new().points(table.subcols(0, self.d)).weights(table.subcols(self.d, 1))
    }
}

#[derive(Default)]
pub struct Hierarchy {
    d: usize,
    /// The finest level, and after it the coarser ones.
    table: Buffer<f64>,
    /// Of the finest level: a coordinate to sort by, and the index in the caller's measure.
    order: Buffer<(f64, u32)>,
}

impl Hierarchy {
    pub fn reserve(&mut self, allocator: &mut Allocator, len: usize, d: usize) -> Result<()> {
        allocator.reserve(
            &mut self.table,
            (len + len / (BRANCHING - 1) + MAX_LEVELS).saturating_mul(d + 1),
        )?;
        allocator.reserve(&mut self.order, len)
    }

    /// Makes the chosen points of one side the finest level, and returns their number.
    pub fn build(
        &mut self,
        (clouds, side): (&Clouds, usize),
        weights: &[f64],
        is_chosen: fn(f64) -> bool,
        team: Team<'_>,
    ) -> Result<usize> {
        let chosen = (0..weights.len()).filter(|&k| is_chosen(weights[k]));
        let count = self.order.iter_mut().zip(chosen).map(|(out, k)| out.1 = k as u32).count();
        arrange(&mut self.order[..count], (clouds, side), team)?;
        self.d = clouds.d;
        for (row, &(_, k)) in self.table.chunks_mut(self.d + 1).zip(&self.order[..count]) {
            let values = clouds.point(side, k as usize).chain([weights[k as usize]]);
            row.iter_mut().zip(values).for_each(|(out, x)| *out = x);
        }
        Ok(count)
    }

    /// In the caller's measure, of a point of the finest level.
    pub fn index(&self, k: usize) -> usize {
        self.order[k].1 as usize
    }

    pub fn points(&self, level: Range<usize>) -> WeightedPoints<'_> {
        WeightedPoints {
            values: &self.table[level.start * (self.d + 1)..level.end * (self.d + 1)],
            d: self.d,
        }
    }

    /// Adds the level above the coarsest so far, whose points are the centres of mass of its runs.
    pub fn coarsen(&mut self, level: Range<usize>) -> Range<usize> {
        let d = self.d;
        let (fine, coarse) =
            self.table[level.start * (d + 1)..].split_at_mut(level.len() * (d + 1));
        for (out, run) in coarse.chunks_mut(d + 1).zip(fine.chunks(BRANCHING * (d + 1))) {
            let (members, first) = (run.chunks(d + 1), &run[..d]);
            let weight: f64 = members.clone().map(|member| member[d]).sum();
            for (k, first) in first.iter().enumerate() {
                out[k] = first
                    + members
                        .clone()
                        .map(|member| member[d] / weight * (member[k] - first))
                        .sum::<f64>();
            }
            out[d] = weight;
        }
        level.end..level.end + level.len().div_ceil(BRANCHING)
    }
}

/// The least and the greatest of some coordinates.
#[inline]
pub fn extent(coordinates: impl Iterator<Item = f64>) -> [f64; 2] {
    coordinates.fold([f64::MAX, f64::MIN], |[low, high], x| [lesser(x, low), greater(x, high)])
}

/// Halves the points along their widest axis, again and again.
fn arrange(
    order: &mut [(f64, u32)],
    (clouds, side): (&Clouds, usize),
    team: Team<'_>,
) -> Result<()> {
    if order.len() <= BRANCHING {
        return Ok(());
    } else if order.len() > 1 << 14 {
        team.proceed()?;
    }
    let coordinate = |k: u32, axis: usize| clouds.coordinate(side, k as usize, axis);
    let widths = (0..clouds.d).map(|axis| {
        let [low, high] = extent(order.iter().map(|&(_, k)| coordinate(k, axis)));
        (high - low, axis)
    });
    let axis = widths.max_by(|p, q| p.0.total_cmp(&q.0)).map_or(0, |(_, axis)| axis);
    order.iter_mut().for_each(|(key, k)| *key = coordinate(*k, axis));
    let run = BRANCHING.pow((order.len() - 1).ilog(BRANCHING));
    let middle = order.len().div_ceil(run) / 2 * run;
    order.select_nth_unstable_by(middle, |p, q| p.0.total_cmp(&q.0));
    let (before, after) = order.split_at_mut(middle);
    arrange(before, (clouds, side), team)?;
    arrange(after, (clouds, side), team)
}
