//! Borrowed views of the caller's arrays.

use super::compressed::{Compressed, Indices, SparseRows, Values};
use crate::runtime::{Error, Result};
use faer::MatRef;
use std::fmt;
use std::ops::Range;

/// A cost that is computed on demand, a block at a time.
///
/// A pair may be asked for many times, from several threads at once, and must always get the same cost.
pub trait CostBlocks: Sync {
    /// Writes the costs of `rows` against `cols` into `out`, row by row. An error ends the solve.
    fn fill(&self, rows: Range<usize>, cols: Range<usize>, out: &mut [f64]) -> Result<(), String>;
}

impl<F: Fn(usize, usize) -> f64 + Sync> CostBlocks for F {
    fn fill(&self, rows: Range<usize>, cols: Range<usize>, out: &mut [f64]) -> Result<(), String> {
        for (i, out) in rows.zip(out.chunks_mut(cols.len())) {
            cols.clone().zip(out).for_each(|(j, out)| *out = self(i, j));
        }
        Ok(())
    }
}

/// A borrowed matrix: weights, points, a structure or a cost. Its contents are checked when it is used.
///
/// `From` makes one from a `faer::MatRef` of `f64` or `f32`, and a column from a slice.
#[derive(Clone, Copy)]
pub struct Matrix<'a>(pub(crate) Kind<'a>);

#[derive(Clone, Copy)]
pub enum Kind<'a> {
    F64(MatRef<'a, f64>),
    F32(MatRef<'a, f32>),
    Sparse(Compressed<'a>),
    /// A sparse cost of the library's own, and its columns.
    Packed(&'a SparseRows, usize),
    Factored(MatRef<'a, f64>, MatRef<'a, f64>),
    Grid(Grid<'a>),
    Blocks {
        rows: usize,
        cols: usize,
        blocks: &'a dyn CostBlocks,
        thread_safe: bool,
    },
    Shape {
        rows: usize,
        cols: usize,
        nonzeros: Option<usize>,
        rank: Option<usize>,
    },
}

#[derive(Clone, Copy)]
pub struct Grid<'a> {
    pub counts: Indices<'a>,
    pub origin: Option<&'a [f64]>,
    pub spacing: Option<&'a [f64]>,
}

impl<'a> Matrix<'a> {
    /// Compressed rows. An absent entry is a forbidden pair in a cost, and 0 in a structure.
    pub fn csr(row_start: &'a [usize], col: &'a [usize], value: &'a [f64], cols: usize) -> Self {
        Self::compressed(row_start, col, value, cols, false)
    }

    /// Compressed columns, otherwise as `csr`.
    pub fn csc(col_start: &'a [usize], row: &'a [usize], value: &'a [f64], rows: usize) -> Self {
        Self::compressed(col_start, row, value, rows, true)
    }

    fn compressed(
        starts: &'a [usize],
        indices: &'a [usize],
        values: &'a [f64],
        inner: usize,
        by_columns: bool,
    ) -> Self {
        let (starts, indices) = (Indices::Usize(starts), Indices::Usize(indices));
        let values = Values::F64(values);
        Self(Kind::Sparse(Compressed { starts, indices, values, inner, by_columns, base: 0 }))
    }

    /// The points of a regular grid, the last axis running fastest. By default the origin is 0
    /// and the spacing is 1.
    pub fn grid(
        counts: &'a [usize],
        origin: Option<&'a [f64]>,
        spacing: Option<&'a [f64]>,
    ) -> Self {
        Self(Kind::Grid(Grid { counts: Indices::Usize(counts), origin, spacing }))
    }

    /// A cost computed by `blocks`, which may be a closure from `(i, j)` to the cost.
    pub fn callback(rows: usize, cols: usize, blocks: &'a dyn CostBlocks) -> Self {
        Self(Kind::Blocks { rows, cols, blocks, thread_safe: true })
    }

    /// The size of a matrix that is not sparse, for reserving.
    pub fn shape(rows: usize, cols: usize) -> Self {
        Self(Kind::Shape { rows, cols, nonzeros: None, rank: None })
    }

    /// The size of a sparse matrix, for reserving.
    pub fn sparse_shape(rows: usize, cols: usize, nonzeros: usize) -> Self {
        Self(Kind::Shape { rows, cols, nonzeros: Some(nonzeros), rank: None })
    }

    /// A structure, or a cost of `LowRank`, that is `left` times the transpose of `right`, and is never formed. Factors
    /// that are only shapes give a shape, for reserving.
    pub fn factored(left: impl Into<Self>, right: impl Into<Self>) -> Result<Self> {
        let (left, right) = (left.into(), right.into());
        let ((rows, rank), (cols, other)) = (left.size(), right.size());
        match (left.0, right.0) {
            _ if rank != other || rank == 0 => Err(Error::Shape(text!(
                "the factors have {rank} and {other} columns; they must have the same, and at least 1"
            ))),
            (Kind::F64(left), Kind::F64(right)) => Ok(Self(Kind::Factored(left, right))),
            (Kind::Shape { .. }, Kind::Shape { .. }) => {
                Ok(Self(Kind::Shape { rows, cols, nonzeros: None, rank: Some(rank) }))
            }
            _ => Err(Error::Input(text!(
                "the factors are {left:?} and {right:?}; both must be dense doubles"
            ))),
        }
    }

    pub(crate) fn rank(&self) -> Option<usize> {
        match self.0 {
            Kind::Factored(left, _) => Some(left.ncols()),
            Kind::Shape { rank, .. } => rank,
            _ => None,
        }
    }

    pub(crate) fn size(&self) -> (usize, usize) {
        match self.0 {
            Kind::F64(dense) => dense.shape(),
            Kind::F32(dense) => dense.shape(),
            Kind::Sparse(sparse) => sparse.size(),
            Kind::Packed(rows, cols) => (rows.len(), cols),
            Kind::Factored(left, right) => (left.nrows(), right.nrows()),
            Kind::Grid(grid) => (grid.len(), grid.counts.len()),
            Kind::Blocks { rows, cols, .. } | Kind::Shape { rows, cols, .. } => (rows, cols),
        }
    }

    /// Of a dense matrix. Any other kind stays as it is.
    pub(crate) fn transposed(self) -> Self {
        match self.0 {
            Kind::F64(dense) => dense.transpose().into(),
            Kind::F32(dense) => dense.transpose().into(),
            _ => self,
        }
    }

    pub(crate) fn nonzeros(&self) -> Option<usize> {
        match self.0 {
            Kind::Sparse(sparse) => Some(sparse.indices.len()),
            Kind::Shape { nonzeros, .. } => nonzeros,
            _ => None,
        }
    }

    /// The length of a column or a row.
    pub(crate) fn vector_len(&self, name: impl fmt::Display) -> Result<usize> {
        match self.size() {
            (len, 1) | (1, len) | (len @ 0, 0) => Ok(len),
            (rows, cols) => Err(Error::Shape(text!("{name} is {rows} x {cols}, not a vector"))),
        }
    }

    pub(crate) fn wrong_kind(&self, name: impl fmt::Display, wanted: &str) -> Error {
        Error::Input(text!("{name} is {self:?}; it must be {wanted}"))
    }

    pub(crate) fn is_zero_vector(&self) -> bool {
        match self.0 {
            Kind::F64(dense) => {
                dense.col_iter().flat_map(|column| column.iter()).all(|&x| x == 0.0)
            }
            Kind::F32(dense) => {
                dense.col_iter().flat_map(|column| column.iter()).all(|&x| x == 0.0)
            }
            _ => false,
        }
    }

    /// Copies a vector of the length of `out`.
    pub(crate) fn read_vector(&self, name: impl fmt::Display, out: &mut [f64]) -> Result<()> {
        match self.0 {
            _ if out.is_empty() => {}
            Kind::F64(dense) if dense.ncols() == 1 => read_dense(dense.transpose(), 0..1, out),
            Kind::F32(dense) if dense.ncols() == 1 => read_dense(dense.transpose(), 0..1, out),
            Kind::F64(dense) => read_dense(dense, 0..1, out),
            Kind::F32(dense) => read_dense(dense, 0..1, out),
            _ => return Err(self.wrong_kind(name, "a dense vector")),
        }
        Ok(())
    }

    /// Copies rows of points, packed, and checks that they are finite.
    pub(crate) fn read_points(
        &self,
        side: &str,
        rows: Range<usize>,
        out: &mut [f64],
    ) -> Result<()> {
        self.read_finite(format_args!("{side}.points"), rows, out)
    }

    /// `read_finite` of every row, for the check alone.
    pub(crate) fn check_finite(&self, name: impl fmt::Display) -> Result<()> {
        let is_bad = |i: usize, k: usize| match self.0 {
            Kind::F64(dense) => Some(dense[(i, k)]).filter(|x| !x.is_finite()),
            Kind::F32(dense) => Some(f64::from(dense[(i, k)])).filter(|x| !x.is_finite()),
            _ => None,
        };
        let (rows, cols) = self.size();
        match (0..rows).find_map(|i| (0..cols).find_map(|k| Some((i, k, is_bad(i, k)?)))) {
            Some((i, k, x)) => {
                Err(Error::Input(text!("{name}[{i}, {k}] is {x}; it must be finite")))
            }
            None => Ok(()),
        }
    }

    /// Copies rows, packed.
    pub(crate) fn read_rows(
        &self,
        name: impl fmt::Display,
        rows: Range<usize>,
        out: &mut [f64],
    ) -> Result<()> {
        match self.0 {
            Kind::F64(dense) => read_dense(dense, rows, out),
            Kind::F32(dense) => read_dense(dense, rows, out),
            Kind::Grid(grid) => grid.read(&name, rows, out)?,
            _ => return Err(self.wrong_kind(name, "dense or a grid")),
        }
        Ok(())
    }

    /// Copies rows, packed, and checks that they are finite.
    pub(crate) fn read_finite(
        &self,
        name: impl fmt::Display,
        rows: Range<usize>,
        out: &mut [f64],
    ) -> Result<()> {
        self.read_rows(&name, rows.clone(), out)?;
        if crate::simd::active().magnitude(out).is_finite() {
            return Ok(());
        }
        let Some(at) = out.iter().position(|x| !x.is_finite()) else { return Ok(()) };
        let d = self.size().1;
        let (i, k, x) = (rows.start + at / d, at % d, out[at]);
        Err(Error::Input(text!("{name}[{i}, {k}] is {x}; it must be finite")))
    }
}

/// Copies whole rows into the packed `out`, reading in the order in which they lie in memory.
pub fn read_dense<T: Copy + Into<f64>>(dense: MatRef<'_, T>, rows: Range<usize>, out: &mut [f64]) {
    /// Columns taken together, so that each write fills a cache line.
    const STRIP: usize = 8;
    let block = dense.subrows(rows.start, rows.len());
    let m = block.ncols();
    if m == 0 {
        return;
    } else if m == 1 && block.nrows() > 1 {
        return read_dense(block.transpose(), 0..1, out);
    }
    if let Some(block) = block.try_as_row_major() {
        for (row, out) in block.row_iter().zip(out.chunks_exact_mut(m)) {
            out.iter_mut().zip(row.as_slice()).for_each(|(out, &x)| *out = x.into());
        }
        return;
    }
    for first in (0..m).step_by(STRIP) {
        let strip = block.subcols(first, STRIP.min(m - first));
        for (row, out) in strip.row_iter().zip(out.chunks_exact_mut(m)) {
            out[first..].iter_mut().zip(row.iter()).for_each(|(out, &x)| *out = x.into());
        }
    }
}

impl Grid<'_> {
    pub fn len(&self) -> usize {
        let counts = (0..self.counts.len()).map(|axis| self.counts.get(axis).max(0) as usize);
        counts.fold(1, usize::saturating_mul)
    }

    fn read(&self, points: &dyn fmt::Display, rows: Range<usize>, out: &mut [f64]) -> Result<()> {
        let d = self.counts.len();
        for (name, values) in [("origin", self.origin), ("spacing", self.spacing)] {
            if let Some(len) = values.map(<[f64]>::len).filter(|&len| len != d) {
                let message = text!("{points} has {d} axes, but its {name} has {len}");
                return Err(Error::Shape(message));
            }
        }
        for (mut index, point) in rows.zip(out.chunks_exact_mut(d)) {
            for axis in (0..d).rev() {
                let count = self.counts.get(axis) as usize;
                let offset = (index % count) as f64 * self.spacing.map_or(1.0, |step| step[axis]);
                point[axis] = self.origin.map_or(0.0, |origin| origin[axis]) + offset;
                index /= count;
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Matrix<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.0 {
            Kind::F64(_) | Kind::F32(_) => "dense matrix",
            Kind::Sparse(_) | Kind::Packed(..) => "sparse matrix",
            Kind::Factored(..) => "factored matrix",
            Kind::Grid(_) => "grid",
            Kind::Blocks { .. } => "callback",
            Kind::Shape { .. } => "shape without data",
        };
        write!(f, "a {} x {} {kind}", self.size().0, self.size().1)
    }
}

impl<'a> From<MatRef<'a, f64>> for Matrix<'a> {
    fn from(dense: MatRef<'a, f64>) -> Self {
        Self(Kind::F64(dense))
    }
}

impl<'a> From<MatRef<'a, f32>> for Matrix<'a> {
    fn from(dense: MatRef<'a, f32>) -> Self {
        Self(Kind::F32(dense))
    }
}

impl<'a> From<&'a [f64]> for Matrix<'a> {
    fn from(values: &'a [f64]) -> Self {
        MatRef::from_row_major_slice(values, values.len(), 1).into()
    }
}

impl<'a> From<&'a [f32]> for Matrix<'a> {
    fn from(values: &'a [f32]) -> Self {
        MatRef::from_row_major_slice(values, values.len(), 1).into()
    }
}
