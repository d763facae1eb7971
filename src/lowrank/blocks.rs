//! Passes over arrays that have a row a component and a column a point, by fixed blocks of points.

use crate::geometry::MAX_BANDS;
use crate::numeric::{multiply, multiply_add, view, view_mut};
use crate::plan::row_blocks;
use crate::runtime::{Result, Team};
use crate::simd;
use faer::{MatMut, MatRef};
use std::ops::Range;

/// Points whose columns stay in the first-level cache together.
pub const STRIP: usize = 128;

fn height(count: usize) -> usize {
    count.div_ceil(MAX_BANDS).max(256).next_multiple_of(STRIP)
}

pub fn bands(count: usize) -> impl Iterator<Item = Range<usize>> + Send {
    (0..count).step_by(height(count)).map(move |first| first..count.min(first + height(count)))
}

pub fn strips(band: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    band.clone().step_by(STRIP).map(move |first| first..band.end.min(first + STRIP))
}

/// One band's columns of an array.
pub struct Band<'a>(usize, MatMut<'a, f64>);

impl Band<'_> {
    #[inline]
    pub fn run(&mut self, component: usize, points: Range<usize>) -> &mut [f64] {
        let column =
            self.1.as_mut().col_mut(component).try_as_col_major_mut().expect("a unit stride");
        &mut column.as_slice_mut()[points.start - self.0..points.end - self.0]
    }
}

pub fn split(array: &mut [f64], count: usize) -> impl Iterator<Item = Band<'_>> + Send {
    let rows = array.len() / count;
    row_blocks(view_mut(array, rows, count).transpose_mut(), height(count))
        .map(|(first, block)| Band(first, block))
}

/// Sums into `out` what `work` adds to each band's own copy. `partials` holds `MAX_BANDS` of those.
pub fn reduce<S>(
    team: Team<'_>,
    (count, states): (usize, impl Iterator<Item = S> + Send),
    (partials, out): (&mut [f64], &mut [f64]),
    work: impl Fn(Range<usize>, S, &mut [f64]) + Sync,
) -> Result<()> {
    team.each(
        bands(count).zip(states).zip(partials.chunks_mut(out.len())),
        |((band, state), partial)| {
            partial.fill(0.0);
            work(band, state, partial);
        },
    )?;
    out.fill(0.0);
    partials
        .chunks(out.len())
        .zip(bands(count))
        .for_each(|(partial, _)| simd::active().add_scaled(1.0, partial, out));
    Ok(())
}

/// out = left right, or with `adds` out += left right.
pub fn product(
    team: Team<'_>,
    (out, adds): (&mut [f64], bool),
    left: MatRef<'_, f64>,
    right: MatRef<'_, f64>,
) -> Result<()> {
    team.each(split(out, right.ncols()), |Band(first, block)| {
        let right = right.subcols(first, block.nrows()).transpose();
        (if adds { multiply_add } else { multiply })(block, 1.0, right, left.transpose());
    })?;
    Ok(())
}

/// out = left right', where both have a column for each of `count` points.
pub fn moments(
    team: Team<'_>,
    count: usize,
    [left, right]: [&[f64]; 2],
    sums: (&mut [f64], &mut [f64]),
) -> Result<()> {
    let [left, right] = [left, right].map(|array| view(array, array.len() / count, count));
    reduce(team, (count, std::iter::repeat(())), sums, |band, (), out| {
        let [left, right] = [left, right].map(|array| array.subcols(band.start, band.len()));
        multiply(view_mut(out, left.nrows(), right.nrows()), 1.0, left, right.transpose());
    })?;
    Ok(())
}
