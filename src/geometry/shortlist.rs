//! A few entries of each row, in O(n + m) memory.

use super::{Bands, Problem};
use crate::input::Shape;
use crate::runtime::{Allocator, Buffer, Result};

/// Each row has a fixed number of slots, so that rows can be filled in parallel.
#[derive(Default)]
pub struct Shortlist {
    starts: Buffer<usize>,
    lens: Buffer<u32>,
    columns: Buffer<u32>,
    values: Buffer<f64>,
    /// Whether every entry of the cost has a slot.
    pub holds_everything: bool,
}

impl Shortlist {
    /// The slots that give about `per_point` entries to each source and each target.
    pub fn capacity(shape: Shape, per_point: usize) -> usize {
        shape.entries().min(per_point * (shape.n + shape.m) + shape.n)
    }

    pub fn reserve(&mut self, allocator: &mut Allocator, shape: Shape, slots: usize) -> Result<()> {
        allocator.reserve(&mut self.starts, shape.n + 1)?;
        allocator.reserve(&mut self.lens, shape.n)?;
        allocator.reserve(&mut self.columns, slots)?;
        allocator.reserve(&mut self.values, slots)
    }

    /// Empties the list and deals out the slots. A row gets more if it has a greater `share` of the columns to serve.
    pub fn allot(&mut self, problem: &Problem<'_>, per_point: usize, share: impl Fn(usize) -> f64) {
        let row_start = problem.row_start();
        let weighted_columns = problem.b.iter().filter(|&&b| b > 0.0).count() as f64;
        let holds_everything = problem.shape.entries() <= self.columns.len();
        self.deal(holds_everything, |i| match row_start(i + 1) - row_start(i) {
            whole if holds_everything => whole,
            _ if problem.a[i] == 0.0 => 0,
            whole => whole.min(Self::slots_for(
                per_point,
                share(i).max(f64::MIN_POSITIVE),
                weighted_columns,
            )),
        });
    }

    /// For a row that serves this share of the columns.
    pub fn slots_for(per_point: usize, share: f64, columns: f64) -> usize {
        if share > 0.0 { (per_point as f64 * (1.0 + share * columns) + 0.5) as usize } else { 0 }
    }

    /// Empties the list, and gives each row its slots.
    pub fn deal(&mut self, holds_everything: bool, slots: impl Fn(usize) -> usize) {
        (self.holds_everything, self.starts[0]) = (holds_everything, 0);
        self.lens.fill(0);
        (0..self.lens.len()).for_each(|i| self.starts[i + 1] = self.starts[i] + slots(i));
    }

    /// Lists the columns and values that `row` gives, with no slot to spare.
    pub fn write<I: Iterator<Item = (usize, f64)>>(&mut self, row: impl Fn(usize) -> I) {
        (self.starts[0], self.holds_everything) = (0, false);
        for i in 0..self.lens.len() {
            let slots =
                self.columns[self.starts[i]..].iter_mut().zip(&mut self.values[self.starts[i]..]);
            let len = slots
                .zip(row(i))
                .map(|((column, value), (j, x))| (*column, *value) = (j as u32, x))
                .count();
            (self.lens[i], self.starts[i + 1]) = (len as u32, self.starts[i] + len);
        }
    }

    pub fn slots(&self, i: usize) -> usize {
        self.starts[i + 1] - self.starts[i]
    }

    pub fn len(&self) -> usize {
        self.lens.iter().map(|&len| len as usize).sum()
    }

    #[inline(always)]
    pub fn row(&self, i: usize) -> (&[u32], &[f64]) {
        let range = self.starts[i]..self.starts[i] + self.lens[i] as usize;
        (&self.columns[range.clone()], &self.values[range])
    }

    /// The values row by row, if the list is a whole dense matrix of this many entries.
    pub fn as_dense(&mut self, entries: usize) -> Option<&mut [f64]> {
        (self.holds_everything && self.len() == entries).then(|| &mut self.values[..entries])
    }

    pub fn split(&mut self, bands: Bands) -> impl Iterator<Item = BandLists<'_>> + Send {
        let starts = &*self.starts;
        let columns = bands.split_at(&mut self.columns, |i| starts[i]);
        let values = bands.split_at(&mut self.values, |i| starts[i]);
        bands.ranges().zip(bands.split(&mut self.lens)).zip(columns.zip(values)).map(
            |((rows, lens), (columns, values))| BandLists {
                starts: &starts[rows.start..=rows.end],
                lens,
                columns,
                values,
            },
        )
    }
}

pub struct BandLists<'a> {
    starts: &'a [usize],
    lens: &'a mut [u32],
    columns: &'a mut [u32],
    values: &'a mut [f64],
}

impl BandLists<'_> {
    #[inline]
    pub fn row(&mut self, in_band: usize) -> List<'_> {
        let range =
            self.starts[in_band] - self.starts[0]..self.starts[in_band + 1] - self.starts[0];
        let (columns, values) = (&mut self.columns[range.clone()], &mut self.values[range]);
        List { len: &mut self.lens[in_band], columns, values }
    }
}

/// The slots of one row; the first `len` are in use.
pub struct List<'a> {
    pub len: &'a mut u32,
    pub columns: &'a mut [u32],
    pub values: &'a mut [f64],
}

impl List<'_> {
    pub fn slots(&self) -> usize {
        self.columns.len()
    }

    /// Lists every column.
    pub fn fill(&mut self, values: &[f64]) {
        self.columns.iter_mut().zip(0..).for_each(|(out, j)| *out = j);
        self.values.copy_from_slice(values);
        *self.len = values.len() as u32;
    }

    #[inline]
    pub fn push(&mut self, column: usize, value: f64) {
        let at = *self.len as usize;
        (self.columns[at], self.values[at]) = (column as u32, value);
        *self.len += 1;
    }
}
