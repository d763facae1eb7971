//! Sparse input in any of its layouts, checked and packed into sorted rows.

use super::marginals::Padding;
use crate::runtime::{Allocator, Buffer, Error, Result};
use std::fmt::Display;
use std::ops::Range;

#[derive(Clone, Copy)]
pub enum Indices<'a> {
    I32(&'a [i32]),
    I64(&'a [i64]),
    U32(&'a [u32]),
    Usize(&'a [usize]),
}

impl Indices<'_> {
    pub fn len(&self) -> usize {
        match self {
            Self::I32(indices) => indices.len(),
            Self::I64(indices) => indices.len(),
            Self::U32(indices) => indices.len(),
            Self::Usize(indices) => indices.len(),
        }
    }

    pub fn get(&self, at: usize) -> i128 {
        match self {
            Self::I32(indices) => indices[at].into(),
            Self::I64(indices) => indices[at].into(),
            Self::U32(indices) => indices[at].into(),
            Self::Usize(indices) => indices[at] as i128,
        }
    }
}

#[derive(Clone, Copy)]
pub enum Values<'a> {
    F64(&'a [f64]),
    F32(&'a [f32]),
}

impl Values<'_> {
    pub fn len(&self) -> usize {
        match self {
            Self::F64(values) => values.len(),
            Self::F32(values) => values.len(),
        }
    }

    pub fn get(&self, at: usize) -> f64 {
        match self {
            Self::F64(values) => values[at],
            Self::F32(values) => values[at].into(),
        }
    }
}

/// Compressed rows or columns, as the caller holds them.
#[derive(Clone, Copy)]
pub struct Compressed<'a> {
    pub starts: Indices<'a>,
    pub indices: Indices<'a>,
    pub values: Values<'a>,
    /// The size of the axis that `indices` runs along.
    pub inner: usize,
    pub by_columns: bool,
    pub base: i128,
}

impl Compressed<'_> {
    fn outer(&self) -> usize {
        self.starts.len().saturating_sub(1)
    }

    pub fn size(&self) -> (usize, usize) {
        if self.by_columns { (self.inner, self.outer()) } else { (self.outer(), self.inner) }
    }

    pub fn transposed(self) -> Self {
        Self { by_columns: !self.by_columns, ..self }
    }

    fn check(&self, name: &dyn Display) -> Result<()> {
        let (outer, inner) = if self.by_columns { ("col", "row") } else { ("row", "col") };
        let refuse = |message| Err(Error::Input(text!("{name}: {message}")));
        let (base, count) = (self.base, self.indices.len());
        if self.starts.len() == 0 {
            return refuse(text!(
                "{outer}_start is empty; it has an entry more than there are {outer}s"
            ));
        } else if self.starts.get(0) != base {
            return refuse(text!("{outer}_start[0] is {}; it must be {base}", self.starts.get(0)));
        }
        for k in 1..self.starts.len() {
            let (before, start) = (self.starts.get(k - 1), self.starts.get(k));
            if start < before {
                return refuse(text!(
                    "{outer}_start[{k}] is {start}, below the {before} before it"
                ));
            }
        }
        let (stated, values) = (self.starts.get(self.outer()) - base, self.values.len());
        if stated != count as i128 || values != count {
            return refuse(text!(
                "{outer}_start counts {stated} entries, but there are {count} indices and {values} values"
            ));
        }
        let allowed = base..base + self.inner as i128;
        match (0..count).find(|&k| !allowed.contains(&self.indices.get(k))) {
            Some(k) => refuse(text!(
                "{inner}[{k}] is {}, out of the range {base} to {}",
                self.indices.get(k),
                allowed.end - 1
            )),
            None => Ok(()),
        }
    }

    fn for_each(&self, mut visit: impl FnMut(usize, usize, f64)) {
        let index = |indices: Indices<'_>, at| (indices.get(at) - self.base) as usize;
        for outer in 0..self.outer() {
            for k in index(self.starts, outer)..index(self.starts, outer + 1) {
                let inner = index(self.indices, k);
                let (i, j) = if self.by_columns { (inner, outer) } else { (outer, inner) };
                visit(i, j, self.values.get(k));
            }
        }
    }
}

/// Where the entries of a sparse matrix lie: rows in order, columns ascending within each.
#[derive(Default)]
pub struct Pattern {
    pub starts: Buffer<usize>,
    pub columns: Buffer<u32>,
}

impl Pattern {
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        rows: usize,
        nonzeros: usize,
    ) -> Result<()> {
        allocator.reserve(&mut self.starts, rows + 1)?;
        allocator.reserve(&mut self.columns, nonzeros)
    }

    pub fn copy_from(&mut self, other: &Self) {
        self.starts.copy_from_slice(&other.starts);
        self.columns.copy_from_slice(&other.columns);
    }

    pub fn start(&self, i: usize) -> usize {
        self.starts[i]
    }

    pub fn range(&self, i: usize) -> Range<usize> {
        self.starts[i]..self.starts[i + 1]
    }

    pub fn columns(&self, i: usize) -> &[u32] {
        &self.columns[self.range(i)]
    }
}

/// A packed copy of a sparse matrix.
#[derive(Default)]
pub struct SparseRows {
    pub pattern: Pattern,
    pub values: Buffer<f64>,
    sorting: Buffer<(u32, f64)>,
}

impl SparseRows {
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        rows: usize,
        nonzeros: usize,
    ) -> Result<()> {
        self.pattern.reserve(allocator, rows, nonzeros)?;
        allocator.reserve(&mut self.values, nonzeros)?;
        allocator.reserve(&mut self.sorting, nonzeros)
    }

    /// The columns and values of one row.
    #[inline]
    pub fn row(&self, i: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        self.pattern
            .columns(i)
            .iter()
            .zip(&self.values[self.pattern.range(i)])
            .map(|(&k, &x)| (k as usize, x))
    }

    pub fn len(&self) -> usize {
        self.pattern.starts.len() - 1
    }

    pub fn equals(&self, other: &Self) -> bool {
        (&self.pattern.starts, &self.pattern.columns, &self.values)
            == (&other.pattern.starts, &other.pattern.columns, &other.values)
    }

    /// Packs entries of a square matrix that are sorted and not repeated.
    pub fn pack(len: usize, entries: &[(u32, u32, f64)]) -> Result<Self> {
        let (mut packed, allocator) = (Self::default(), &mut Allocator::allocating());
        packed.pattern.reserve(allocator, len, entries.len())?;
        allocator.reserve(&mut packed.values, entries.len())?;
        for (at, &(_, column, value)) in entries.iter().enumerate() {
            (packed.pattern.columns[at], packed.values[at]) = (column, value);
        }
        (0..=len).for_each(|i| {
            packed.pattern.starts[i] = entries.partition_point(|entry| (entry.0 as usize) < i)
        });
        Ok(packed)
    }

    /// As a square input.
    pub fn as_input(&self) -> Compressed<'_> {
        self.as_input_of(self.len())
    }

    /// With this many columns, and without the slots that no row uses.
    pub fn as_input_of(&self, inner: usize) -> Compressed<'_> {
        let used = self.pattern.start(self.len());
        Compressed {
            starts: Indices::Usize(&self.pattern.starts),
            indices: Indices::U32(&self.pattern.columns[..used]),
            values: Values::F64(&self.values[..used]),
            inner,
            by_columns: false,
            base: 0,
        }
    }

    pub fn load(&mut self, input: &Compressed<'_>, name: &dyn Display) -> Result<()> {
        self.load_padded(input, name, Padding::Free)
    }

    /// A row more than the input has asks for a last row and column.
    pub fn load_padded(
        &mut self,
        input: &Compressed<'_>,
        name: &dyn Display,
        padding: Padding<'_>,
    ) -> Result<()> {
        input.check(name)?;
        let Self { pattern: Pattern { starts, columns }, values, sorting } = self;
        let (n, m) = input.size();
        let is_padded = starts.len() > n + 1;
        let for_each = |visit: &mut dyn FnMut(usize, usize, f64)| {
            input.for_each(&mut *visit);
            if is_padded {
                (0..n).for_each(|i| visit(i, m, padding.cost([Some(i), None])));
                (0..m).for_each(|j| visit(n, j, padding.cost([None, Some(j)])));
                if let Padding::Priced(_) = padding {
                    visit(n, m, 0.0);
                }
            }
        };
        // Counting sort by row: starts[i + 1] runs from the start of row i to its end.
        starts.fill(0);
        for_each(&mut |i, _, _| starts[i + 1] += 1);
        let mut total = 0;
        for start in &mut starts[1..] {
            total += std::mem::replace(start, total);
        }
        for_each(&mut |i, j, value| {
            sorting[starts[i + 1]] = (j as u32, value);
            starts[i + 1] += 1;
        });
        for (i, bounds) in starts.windows(2).enumerate() {
            let row = &mut sorting[bounds[0]..bounds[1]];
            row.sort_unstable_by_key(|entry| entry.0);
            if let Some(pair) = row.windows(2).find(|pair| pair[0].0 == pair[1].0) {
                let (j, first, second) = (pair[0].0, pair[0].1, pair[1].1);
                let message = text!("{name}[{i}, {j}] is repeated, as {first:?} and {second:?}");
                return Err(Error::Input(message));
            }
        }
        for ((column, value), &entry) in columns.iter_mut().zip(values.iter_mut()).zip(&**sorting) {
            (*column, *value) = entry;
        }
        Ok(())
    }
}
