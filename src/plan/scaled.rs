//! A plan as diag(u) K diag(v), with K dense or on the pattern of a sparse cost.

use super::blocks::{row_blocks, runs_by_rows};
use crate::input::{Pattern, Shape};
use crate::runtime::{Allocator, Buffer, Result, Team};
use crate::simd::Real;
use faer::MatMut;
use std::ops::Range;

#[derive(Default)]
pub struct ScaledKernel {
    pub u: Buffer<f64>,
    pub v: Buffer<f64>,
    /// K, in f64 or, packed at the front, in f32.
    pub words: Buffer<f64>,
    pub is_single: bool,
    /// Without its columns if the cost is the library's own, which outlives the solve.
    pub pattern: Pattern,
    is_sparse: bool,
    /// Whether K belongs to no whole iterate, and so cannot be read.
    pub is_stale: bool,
}

impl ScaledKernel {
    /// The library's own samples are in f64 up to this size, so larger ones leave room for that.
    pub const SMALL_SAMPLE: usize = 1 << 22;

    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        shape: Shape,
        only_single: bool,
    ) -> Result<()> {
        let words = shape.entries().div_ceil(if only_single { 2 } else { 1 });
        let least = if shape.is_packed { shape.entries().min(Self::SMALL_SAMPLE) } else { 0 };
        allocator.reserve_pairs(&mut self.words, words.max(least), f64::INFINITY)?;
        allocator.reserve(&mut self.u, shape.n)?;
        allocator.reserve(&mut self.v, shape.m)?;
        self.is_sparse = shape.nonzeros.is_some();
        shape.nonzeros.map_or(Ok(()), |nonzeros| {
            self.pattern.reserve(allocator, shape.n, if shape.is_packed { 0 } else { nonzeros })
        })
    }

    /// v = exp(x).
    pub fn set_scalings(&mut self, x: &[f64]) {
        self.v.copy_from_slice(x);
        crate::simd::active().exp(&mut self.v);
    }

    pub fn pattern(&self) -> Option<&Pattern> {
        self.is_sparse.then_some(&self.pattern)
    }

    pub fn row<T: Real>(&self, i: usize) -> &[T] {
        let m = self.v.len();
        let range = self.pattern().map_or(i * m..(i + 1) * m, |pattern| pattern.range(i));
        &bytemuck::cast_slice(&self.words)[range]
    }

    pub(super) fn for_each(&self, pattern: Option<&Pattern>, visit: impl FnMut(usize, usize, f64)) {
        if self.is_single {
            self.visit::<f32>(pattern, visit)
        } else {
            self.visit::<f64>(pattern, visit)
        }
    }

    fn visit<T: Real>(&self, pattern: Option<&Pattern>, mut visit: impl FnMut(usize, usize, f64)) {
        for (i, u) in self.u.iter().enumerate() {
            let columns = pattern.map(|pattern| pattern.columns(i));
            for (k, &entry) in self.row::<T>(i).iter().enumerate() {
                let j = columns.map_or(k, |columns| columns[k] as usize);
                let mass = entry.into() * self.v[j] * u;
                if mass > 0.0 {
                    visit(i, j, mass);
                }
            }
        }
    }

    /// The plan's entries in a run of row `i`. K must be dense.
    pub fn write_run(&self, i: usize, cols: Range<usize>, out: &mut [f64]) {
        if self.is_single {
            self.write_run_in::<f32>(i, cols, out)
        } else {
            self.write_run_in::<f64>(i, cols, out)
        }
    }

    fn write_run_in<T: Real>(&self, i: usize, cols: Range<usize>, out: &mut [f64]) {
        let (entries, u) = (self.row::<T>(i)[cols.clone()].iter().zip(&self.v[cols]), self.u[i]);
        out.iter_mut().zip(entries).for_each(|(out, (&entry, v))| *out = entry.into() * v * u);
    }

    /// K must be dense.
    pub fn write_dense(&self, team: Team<'_>, out: MatMut<'_, f64>) -> Result<()> {
        // Few enough rows for a column of them to stay cached, and enough to fill cache lines.
        const HEIGHT: usize = 256;
        team.each(row_blocks(out, HEIGHT), |(first, block)| {
            if self.is_single {
                self.write::<f32>(first, block)
            } else {
                self.write::<f64>(first, block)
            }
        })
    }

    fn write<T: Real>(&self, first: usize, mut out: MatMut<'_, f64>) {
        let m = self.v.len();
        let width = if runs_by_rows(&out) { m } else { 8 };
        for left in (0..m).step_by(width) {
            let strip = out.as_mut().subcols_mut(left, width.min(m - left));
            for (i, out) in (first..).zip(strip.row_iter_mut()) {
                let entries = self.row::<T>(i)[left..].iter().zip(&self.v[left..]);
                let u = self.u[i];
                out.iter_mut()
                    .zip(entries)
                    .for_each(|(out, (&entry, v))| *out = entry.into() * v * u);
            }
        }
    }
}
