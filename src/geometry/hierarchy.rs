//! A cloud in an order that keeps neighbours together, and its coarser copies.
//!
//! The cloud is halved at its mean, again and again. A coarser copy keeps only the cuts through the
//! most spread-out parts, so that outliers stay apart while the dense middle is merged.

use super::points::Clouds;
use crate::runtime::{Allocator, Buffer, Result, Team};
use crate::simd::{greater, lesser};
use std::cmp::Reverse;
use std::ops::Range;

/// A coarser copy has at most one cell for so many of the copy below, unless that holds the points
/// themselves or only merges equal ones.
pub const BRANCHING: usize = 4;
/// Enough for the largest measure.
pub const MAX_LEVELS: usize = 20;
/// The rank of a cut between equal points.
const NO_CUT: i64 = i64::MIN;

/// One copy of the cloud. Each cell is a run of the ordered points.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Cells {
    first: usize,
    pub len: usize,
    /// The mean squared distance of a point from the centre of its cell.
    pub variance: f64,
}

#[derive(Default)]
pub struct Hierarchy {
    d: usize,
    /// For each cell of each copy, the points first: its centre, and its share of the mass.
    table: Buffer<f64>,
    /// For each of those, its first point.
    starts: Buffer<u32>,
    used: usize,
    /// For each point, its index in the caller's measure, and the rank of the cut before it.
    indices: Buffer<u32>,
    cuts: Buffer<i64>,
    count: usize,
    ranking: Buffer<u32>,
    /// Of the part that is being cut: for each axis, the sum, the sum of squares and the extent.
    moments: Buffer<[f64; 4]>,
}

impl Hierarchy {
    pub fn reserve(&mut self, allocator: &mut Allocator, len: usize, d: usize) -> Result<()> {
        let cells = 3 * len + len / (BRANCHING - 1) + MAX_LEVELS;
        allocator.reserve(&mut self.table, cells.saturating_mul(d + 1))?;
        allocator.reserve(&mut self.starts, cells)?;
        allocator.reserve_each([&mut self.indices, &mut self.ranking], len)?;
        allocator.reserve(&mut self.moments, d)?;
        allocator.reserve(&mut self.cuts, len)
    }

    /// Orders the points of one side that have weight, and returns them as cells of one point.
    pub fn build(
        &mut self,
        (clouds, side): (&Clouds, usize),
        weights: &[f64],
        team: Team<'_>,
    ) -> Result<Cells> {
        let (d, total) = (clouds.d, crate::simd::active().total(weights));
        let chosen = (0..weights.len()).filter(|&k| weights[k] > 0.0);
        (self.d, self.count) = (d, 0);
        for (row, k) in self.table.chunks_mut(d + 1).zip(chosen) {
            row.iter_mut().zip(clouds.point(side, k)).for_each(|(out, x)| *out = x);
            row[d] = (weights[k] / total).max(1e-200);
            (self.indices[self.count], self.starts[self.count]) = (k as u32, self.count as u32);
            self.count += 1;
        }
        (self.used, self.cuts[0]) = (self.count, i64::MAX);
        self.halve(0..self.count, i64::MAX, team)?;
        Ok(Cells { first: 0, len: self.count, variance: 0.0 })
    }

    /// Cuts a part down to equal points. Each cut ranks below the one that made its part.
    fn halve(&mut self, mut part: Range<usize>, mut above: i64, team: Team<'_>) -> Result<()> {
        while part.len() > 1 {
            if part.len() > 1 << 14 {
                team.proceed()?;
            }
            // The usual dimensions get loops of a known length.
            let cut = match self.d {
                2 => self.cut(part.clone(), 2),
                3 => self.cut(part.clone(), 3),
                d => self.cut(part.clone(), d),
            };
            let Some((middle, spread)) = cut else {
                self.cuts[part.start + 1..part.end].fill(NO_CUT);
                break;
            };
            above = (spread.to_bits() as i64).min(above - 1);
            self.cuts[middle] = above;
            // Only the shorter half takes stack.
            let mut halves = [part.start..middle, middle..part.end];
            halves.sort_by_key(Range::len);
            let shorter;
            [shorter, part] = halves;
            self.halve(shorter, above, team)?;
        }
        Ok(())
    }

    /// Divides a part at its mean along its widest axis, unless its points are equal. Returns where, and
    /// what the part would lose as one cell, judged half by its mass and half by its points.
    #[inline(always)]
    fn cut(&mut self, part: Range<usize>, d: usize) -> Option<(usize, f64)> {
        let rows = &mut self.table[part.start * (d + 1)..part.end * (d + 1)];
        let (indices, len) = (&mut self.indices[part.clone()], part.len() as f64);
        let (mut usual, mut mass) = ([[0.0; 4]; 3], 0.0);
        let moments = if d <= usual.len() { &mut usual[..d] } else { &mut self.moments[..d] };
        moments.iter_mut().zip(&*rows).for_each(|(moments, &x)| *moments = [0.0, 0.0, x, x]);
        for row in rows.chunks_exact(d + 1) {
            for (([sum, squares, low, high], &x), first) in moments.iter_mut().zip(row).zip(&*rows)
            {
                (*sum, *squares) = (*sum + (x - first), *squares + (x - first) * (x - first));
                (*low, *high) = (lesser(x, *low), greater(x, *high));
            }
            mass += row[d];
        }
        let variance =
            |axis: usize| greater(moments[axis][1] / len - (moments[axis][0] / len).powi(2), 0.0);
        let axes = (0..d).filter(|&axis| moments[axis][2] < moments[axis][3]);
        let axis = axes.max_by(|&p, &q| variance(p).total_cmp(&variance(q)))?;
        let [sum, _, low, high] = moments[axis];
        let (mean, mut middle) = ((rows[axis] + sum / len).clamp(low.next_up(), high), 0);
        for k in 0..indices.len() {
            let is_before = rows[k * (d + 1) + axis] < mean;
            (0..=d).for_each(|column| rows.swap(middle * (d + 1) + column, k * (d + 1) + column));
            indices.swap(middle, k);
            middle += usize::from(is_before);
        }
        Some((
            part.start + middle,
            (0..d).map(variance).sum::<f64>() * (mass + len / self.count as f64),
        ))
    }

    /// A copy of at most `count` cells, none of which is a piece of a run of equal points.
    pub fn coarsen(&mut self, fine: Cells, count: usize) -> Cells {
        let (d, cuts, starts) = (self.d, &*self.cuts, &self.starts[fine.first..][..fine.len]);
        let key = |start: u32| (Reverse(cuts[start as usize]), start);
        let real = starts.iter().filter(|&&start| cuts[start as usize] != NO_CUT);
        let len = self.ranking.iter_mut().zip(real).map(|(out, &start)| *out = start).count();
        if len.min(count) == fine.len {
            return fine;
        }
        let last =
            key(*self.ranking[..len].select_nth_unstable_by_key(len.min(count) - 1, |&k| key(k)).1);
        let mut coarse = Cells { first: self.used, len: 0, variance: fine.variance };
        let (below, table) = self.table.split_at_mut(self.used * (d + 1));
        for (k, member) in
            (fine.first..).zip(below[fine.first * (d + 1)..].chunks(d + 1)).take(fine.len)
        {
            if key(self.starts[k]) <= last {
                table[coarse.len * (d + 1)..][..=d].copy_from_slice(member);
                self.starts[coarse.first + coarse.len] = self.starts[k];
                coarse.len += 1;
                continue;
            }
            let cell = &mut table[(coarse.len - 1) * (d + 1)..][..=d];
            let (before, share) = (cell[d], member[d] / (cell[d] + member[d]));
            for (centre, x) in cell[..d].iter_mut().zip(member) {
                coarse.variance += before * share * (x - *centre).powi(2);
                *centre += share * (x - *centre);
            }
            cell[d] += member[d];
        }
        self.used += coarse.len;
        coarse
    }

    #[inline]
    pub fn centre(&self, cells: Cells, k: usize) -> &[f64] {
        &self.table[(cells.first + k) * (self.d + 1)..][..self.d]
    }

    /// Of the mass.
    #[inline]
    pub fn share(&self, cells: Cells, k: usize) -> f64 {
        self.table[(cells.first + k) * (self.d + 1) + self.d]
    }

    /// About the variance of the region that one point stands for, from the points and their copies.
    pub fn spacing(&mut self, mut copies: impl Iterator<Item = Cells>) -> f64 {
        let points = copies.next().expect("the points");
        let (fewer, most) = (points.len / BRANCHING, points.len / 2);
        let cells = copies
            .find(|cells| cells.len <= most)
            .unwrap_or_else(|| self.coarsen(points, fewer.max(1)));
        cells.variance * (cells.len as f64 / points.len as f64).powf(2.0 / self.d as f64)
    }

    /// The first point of a cell, or the number of points after the last.
    #[inline]
    pub fn start(&self, cells: Cells, k: usize) -> usize {
        if k < cells.len { self.starts[cells.first + k] as usize } else { self.count }
    }

    /// Of an ordered point, in the caller's measure.
    #[inline]
    pub fn index(&self, point: usize) -> usize {
        self.indices[point] as usize
    }
}

/// The least and the greatest of some coordinates.
#[inline]
pub fn extent(coordinates: impl Iterator<Item = f64>) -> [f64; 2] {
    coordinates.fold([f64::MAX, f64::MIN], |[low, high], x| [lesser(x, low), greater(x, high)])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::Ground;
    use crate::input::{Inputs, Measure, Shape};
    use crate::numeric::view;
    use crate::runtime::Stream;

    #[test]
    fn copies_merge_equal_points_and_keep_an_outlier_apart() {
        const N: usize = 600;
        let (mut stream, allocator) = (Stream::new(1, 0), &mut Allocator::allocating());
        let mut values: Vec<f64> = (0..2 * N).map(|_| stream.below(5) as f64).collect();
        values[14] = 1e4;
        let measure = Measure::new().points(view(&values, N, 2));
        let (mut clouds, mut hierarchy) = (Clouds::default(), Hierarchy::default());
        clouds.reserve(allocator, Shape::of_points(N, N, 2), Ground::SQUARED).unwrap();
        clouds.load(&Inputs { source: measure, target: measure, cost: None }).unwrap();
        hierarchy.reserve(allocator, N, 2).unwrap();
        let points =
            Team::unwatched(None, |team| hierarchy.build((&clouds, 1), &[1.0; N], team)).unwrap();
        assert!(
            (0..N).all(|k| hierarchy.centre(points, k) == &values[2 * hierarchy.index(k)..][..2])
        );
        let distinct = hierarchy.coarsen(points, N);
        assert_eq!((distinct.len, distinct.variance), (26, 0.0));
        let coarse = hierarchy.coarsen(distinct, 6);
        assert!(coarse.len == 6 && (0..6).any(|k| hierarchy.centre(coarse, k) == &values[14..16]));
        let squares = (0..6).flat_map(|k| {
            let (hierarchy, centre) = (&hierarchy, hierarchy.centre(coarse, k));
            (hierarchy.start(coarse, k)..hierarchy.start(coarse, k + 1))
                .map(move |point| Ground::SQUARED.between(hierarchy.centre(points, point), centre))
        });
        assert!((squares.sum::<f64>() / N as f64 - coarse.variance).abs() < 1e-12);
    }
}
