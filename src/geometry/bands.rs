//! The division of rows among threads.
//!
//! Bands depend on the shape alone and are reduced in order, so the number of threads never
//! changes a result.

use crate::input::Shape;
use crate::runtime::{Allocator, Buffer, Ranks, Result, Team};
use crate::simd::{PANEL, TILE_HEIGHT};
use std::ops::Range;

/// Rows of a cost that are computed or gathered at once. Long rows go by fewer, down to 4.
pub const TILE_ROWS: usize = 16;
const TILE_ENTRIES: usize = 1 << 18;
/// Bands with long rows are fewer, down to 16, so that their column totals stay within this.
const ALL_TOTALS: usize = 1 << 21;
pub const MAX_BANDS: usize = 64;
const MIN_BAND_ROWS: usize = 96;
const MIN_BAND_ENTRIES: usize = 1 << 15;
/// A band must do this much work for each column total that it carries.
const MIN_ENTRIES_A_COLUMN: usize = 16;

#[derive(Clone, Copy)]
pub struct Bands {
    n: usize,
    height: usize,
}

impl Bands {
    pub fn new(shape: Shape) -> Self {
        let entries = shape.entries();
        let by_work = entries / MIN_BAND_ENTRIES.max(MIN_ENTRIES_A_COLUMN * shape.m);
        let count = by_work
            .min(shape.n / MIN_BAND_ROWS)
            .clamp(1, (ALL_TOTALS / shape.m).clamp(16, MAX_BANDS));
        Self { n: shape.n, height: shape.n.div_ceil(1 << count.ilog2()) }
    }

    pub fn height(self) -> usize {
        self.height
    }

    pub fn count(self) -> usize {
        self.n.div_ceil(self.height)
    }

    pub fn ranges(self) -> impl Iterator<Item = Range<usize>> + Send {
        (0..self.n).step_by(self.height).map(move |first| first..self.n.min(first + self.height))
    }

    /// Cuts an array of one item a row into bands.
    pub fn split<T>(self, per_row: &mut [T]) -> std::slice::ChunksMut<'_, T> {
        per_row.chunks_mut(self.height)
    }

    /// Cuts an array in which row i begins at `start(i)` into bands.
    pub fn split_at<T: Send>(
        self,
        mut items: &mut [T],
        start: impl Fn(usize) -> usize + Send,
    ) -> impl Iterator<Item = &mut [T]> + Send {
        self.ranges().map(move |rows| {
            items.split_off_mut(..start(rows.end) - start(rows.start)).expect("room for every row")
        })
    }
}

/// How the bands' column totals are combined, and where the result goes.
pub enum Combine<'a> {
    Nothing,
    Sum(&'a mut [f64]),
    Min(&'a mut [f64]),
}

/// Working arrays as long as a row, and the band's column totals.
pub struct Scratch<'a> {
    pub reduced: &'a mut [f64],
    pub spare: &'a mut [f64],
    pub indices: &'a mut [u32],
    pub totals: &'a mut [f64],
}

/// The memory behind `Scratch`.
#[derive(Default)]
pub struct BandSpace {
    tile_len: usize,
    reals: Buffer<f64>,
    indices: Buffer<u32>,
    totals: Buffer<f64>,
}

impl BandSpace {
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        shape: Shape,
        threads: usize,
    ) -> Result<()> {
        // Bounds that grow with the shape, so that a reservation covers every smaller one.
        let bands = (shape.n / MIN_BAND_ROWS).clamp(1, MAX_BANDS);
        let totals = (bands * shape.m).min(shape.entries() / MIN_ENTRIES_A_COLUMN).max(shape.m);
        let totals = totals.min(ALL_TOTALS.max(16 * shape.m));
        // A product of points takes the entries and the points of its rows, and the column totals.
        let height = if shape.d > 0 { TILE_HEIGHT + 1 } else { 4 };
        let least_tile =
            height * (shape.m.next_multiple_of(PANEL) + shape.d.next_multiple_of(PANEL));
        let tile_len = (TILE_ROWS.min(shape.n) * shape.m).min(TILE_ENTRIES).max(least_tile);
        self.tile_len = if shape.nonzeros.is_some() { 0 } else { tile_len };
        allocator.reserve(&mut self.reals, threads.min(bands) * (self.tile_len + 2 * shape.m))?;
        allocator.reserve(&mut self.indices, threads.min(bands) * shape.m)?;
        allocator.reserve(&mut self.totals, totals)
    }

    /// Runs `work` on each band with its item of `states`, a tile, and scratch. The totals are also
    /// combined over the ranks.
    pub fn run<B>(
        &mut self,
        team: Team<'_>,
        (bands, m, ranks): (Bands, usize, Ranks<'_>),
        states: impl Iterator<Item = B> + Send,
        combine: Combine<'_>,
        work: impl Fn(Team<'_>, Range<usize>, B, &mut [f64], Scratch<'_>) -> Result<()> + Sync,
    ) -> Result<()> {
        let neutral = match combine {
            Combine::Nothing => None,
            Combine::Sum(_) => Some(0.0),
            Combine::Min(_) => Some(f64::INFINITY),
        };
        let own = self.reals.chunks_mut(self.tile_len + 2 * m).zip(self.indices.chunks_mut(m));
        let tasks = bands.ranges().zip(states).zip(self.totals.chunks_mut(m));
        team.pass(own, tasks, |team, (reals, indices), ((rows, state), totals)| {
            if let Some(neutral) = neutral {
                totals.fill(neutral);
            }
            let (reduced, rest) = reals.split_at_mut(m);
            let (spare, tile) = rest.split_at_mut(m);
            work(team, rows, state, tile, Scratch { reduced, spare, indices, totals })
        })?;
        let (first, others) = self.totals.split_at(m);
        let others = others.chunks(m).take(bands.count() - 1);
        let simd = crate::simd::active();
        match combine {
            Combine::Nothing => {}
            Combine::Sum(out) => {
                out.copy_from_slice(first);
                others.for_each(|band| simd.add_scaled(1.0, band, out));
                ranks.sum(out);
            }
            Combine::Min(out) => {
                out.copy_from_slice(first);
                others.for_each(|band| simd.lower(band, 0.0, out));
                ranks.min(out);
            }
        }
        Ok(())
    }

    /// The calling thread's tile and one spare row, for work outside a pass.
    pub fn own(&mut self, m: usize) -> (&mut [f64], &mut [f64]) {
        let (spare, tile) = self.reals.split_at_mut(m);
        (tile, spare)
    }
}
