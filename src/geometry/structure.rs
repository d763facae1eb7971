//! The n x n matrix that a Gromov-Wasserstein method compares, in the form in which it was given.

use super::{Clouds, Ground};
use crate::input::{Form, Kind, Matrix, Measure, Shape, SparseRows, heaviest, read_dense};
use crate::numeric::view;
use crate::runtime::{Allocator, Buffer, Error, Result, Team};
use crate::simd;
use std::fmt::Display;

/// Entries that differ by this share of the largest are taken as equal, and the graph as undirected.
const ASYMMETRY: f64 = 1e-12;

impl Form {
    /// The nodes of a measure, and the form of its structure.
    pub fn of(measure: &Measure<'_>, side: &str) -> Result<(usize, Self)> {
        let (len, form) = match (measure.structure, measure.points) {
            (Some(structure), _) => match structure.size() {
                (rows, cols) if rows != cols => {
                    return Err(Error::Shape(text!(
                        "{side}.structure is {rows} x {cols}; it must be square"
                    )));
                }
                (len, _) => (
                    len,
                    match (structure.nonzeros(), structure.rank()) {
                        (Some(nonzeros), _) => Self::Sparse { nonzeros },
                        (_, Some(rank)) => Self::Factored { rank },
                        _ => Self::Dense,
                    },
                ),
            },
            (None, Some(points)) => (
                points.size().0,
                Self::Points {
                    d: crate::input::check_count(points.size().1, side, "coordinates")?,
                },
            ),
            (None, None) => {
                return Err(Error::Input(text!(
                    "{side}.structure and {side}.points are both absent"
                )));
            }
        };
        let weights = measure
            .weights
            .map(|weights| weights.vector_len(format_args!("{side}.weights")))
            .transpose()?;
        for (field, count) in
            [("weights", weights), ("features", measure.features.map(|features| features.size().0))]
        {
            if let Some(count) = count.filter(|&count| count != len) {
                return Err(Error::Shape(text!(
                    "{side}.{field} is for {count} nodes, but there are {len}"
                )));
            }
        }
        Ok((crate::input::check_count(len, side, "nodes")?, form))
    }

    pub fn rank(self) -> usize {
        if let Self::Factored { rank } = self { rank } else { 0 }
    }

    pub fn dimension(self) -> usize {
        if let Self::Points { d } = self { d } else { 0 }
    }

    pub fn is_dense(self) -> bool {
        matches!(self, Self::Dense | Self::Points { .. })
    }
}

#[derive(Default)]
pub struct Structure {
    pub len: usize,
    pub form: Form,
    pub is_symmetric: bool,
    /// Whether the distances among points are computed row by row, and not stored.
    pub is_lean: bool,
    /// At least the magnitude of every entry.
    pub largest: f64,
    /// The dense matrix, or both factors.
    pub values: Buffer<f64>,
    /// The sparse matrix and its transpose.
    pub sparse: [SparseRows; 2],
    pub clouds: Clouds,
}

impl Structure {
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        len: usize,
        form: Form,
        ground: Ground,
    ) -> Result<()> {
        (self.len, self.form) = (len, form);
        match form {
            Form::Sparse { nonzeros } => {
                self.sparse.iter_mut().try_for_each(|rows| rows.reserve(allocator, len, nonzeros))
            }
            Form::Factored { rank } => {
                allocator.reserve(&mut self.values, (2 * len).saturating_mul(rank))
            }
            Form::Dense => allocator.reserve(&mut self.values, len.saturating_mul(len)),
            Form::Points { d } => {
                allocator.reserve(
                    &mut self.values,
                    if self.is_lean { len } else { len.saturating_mul(len) },
                )?;
                self.clouds.reserve(allocator, Shape::of_points(len, len, d), ground)
            }
        }
    }

    pub fn load(&mut self, measure: &Measure<'_>, side: &str, team: Team<'_>) -> Result<()> {
        self.read(measure, side, team)?;
        self.inspect(&format_args!("{side}.structure"))
    }

    /// The copy alone, which `inspect` must follow.
    pub fn read(&mut self, measure: &Measure<'_>, side: &str, team: Team<'_>) -> Result<()> {
        let (name, len) = (format_args!("{side}.structure"), self.len);
        match measure.structure.map(|structure| structure.0) {
            None => {
                let (points, name) =
                    (measure.points.expect("the shape was checked"), format_args!("{side}.points"));
                self.clouds.load_named([points; 2], [&name; 2])?;
                if self.is_lean {
                    // The first row bounds the others.
                    self.clouds.fill(0..1, 0..len, &mut self.values);
                } else {
                    self.clouds.fill_all(team, &mut self.values, len)?;
                }
            }
            Some(Kind::F64(dense)) => read_dense(dense, 0..len, &mut self.values),
            Some(Kind::F32(dense)) => read_dense(dense, 0..len, &mut self.values),
            Some(Kind::Sparse(input)) => {
                self.sparse[0].load(&input, &name)?;
                self.sparse[1].load(&input.transposed(), &name)?;
            }
            Some(Kind::Factored(left, right)) => {
                let (first, second) = self.values.split_at_mut(len * self.form.rank());
                Matrix::from(left).read_finite(
                    format_args!("the left factor of {name}"),
                    0..len,
                    first,
                )?;
                Matrix::from(right).read_finite(
                    format_args!("the right factor of {name}"),
                    0..len,
                    second,
                )?;
            }
            Some(other) => return Err(Matrix(other).wrong_kind(name, "dense, sparse or factored")),
        }
        Ok(())
    }

    pub fn as_input(&self) -> Matrix<'_> {
        match self.form {
            Form::Sparse { .. } => Matrix(Kind::Sparse(self.sparse[0].as_input())),
            Form::Factored { rank } => {
                let [left, right] = self.factors(false).map(|factor| view(factor, self.len, rank));
                Matrix(Kind::Factored(left, right))
            }
            _ => self.dense(false).into(),
        }
    }

    /// |x - y|^2 is (-2 x, |x|^2, 1) times (y, 1, |y|^2). The points are centred first, by
    /// weights that total 1.
    pub fn factor_squares(
        &mut self,
        points: Matrix<'_>,
        weights: &[f64],
        side: &str,
    ) -> Result<()> {
        let (len, rank) = (self.len, self.form.rank());
        let ((left, right), d) = (self.values.split_at_mut(len * rank), rank - 2);
        points.read_points(side, 0..len, &mut left[..len * d])?;
        let origin = heaviest(weights) * d;
        for k in 0..d {
            let mean = left[origin + k]
                + (0..len).map(|i| weights[i] * (left[i * d + k] - left[origin + k])).sum::<f64>();
            (0..len).for_each(|i| right[i * rank + k] = left[i * d + k] - mean);
        }
        for (left, right) in left.chunks_mut(rank).zip(right.chunks_mut(rank)) {
            let square = simd::active().dot(&right[..d], right);
            (0..d).for_each(|k| left[k] = -2.0 * right[k]);
            (left[d], left[d + 1], right[d], right[d + 1]) = (square, 1.0, 1.0, square);
        }
        self.inspect(&format_args!("the distances among {side}.points"))
    }

    /// Checks the entries, and finds whether they are symmetric.
    pub fn inspect(&mut self, name: &dyn Display) -> Result<()> {
        let (simd, len) = (simd::active(), self.len);
        let largest = |values: &[f64]| match simd.magnitude(values) {
            total if total == 0.0 || total.is_nan() => total,
            _ => simd.largest(values),
        };
        (self.largest, self.is_symmetric) = match self.form {
            Form::Sparse { .. } => {
                (largest(&self.sparse[0].values), self.sparse[0].equals(&self.sparse[1]))
            }
            Form::Factored { rank } => {
                let (left, right) = self.values.split_at(len * rank);
                (largest(left) * largest(right) * rank as f64, left == right)
            }
            Form::Points { .. } => {
                (largest(&self.values) * if self.is_lean { 4.0 } else { 1.0 }, true)
            }
            Form::Dense => {
                let largest = largest(&self.values);
                (
                    largest,
                    largest.is_finite() && symmetrise(&mut self.values, len, ASYMMETRY * largest),
                )
            }
        };
        if self.largest.is_finite() {
            return Ok(());
        }
        match self.find(|x| !x.is_finite()).filter(|_| !matches!(self.form, Form::Points { .. })) {
            None => {
                Err(Error::Range(text!("the entries of {name} overflow; scale the input down")))
            }
            Some((i, k, f64::INFINITY)) => Err(Error::Input(text!(
                "{name}[{i}, {k}] is inf. If these are shortest paths, the graph is disconnected; give such pairs a finite distance"
            ))),
            Some((i, k, x)) => {
                Err(Error::Input(text!("{name}[{i}, {k}] is {x}; it must be finite")))
            }
        }
    }

    /// The first stored entry that is wanted. Factors are not searched.
    pub fn find(&self, is_wanted: impl Fn(f64) -> bool) -> Option<(usize, usize, f64)> {
        let SparseRows { pattern, values, .. } = &self.sparse[0];
        match self.form {
            Form::Factored { .. } => None,
            Form::Sparse { .. } => (0..self.len).find_map(|i| {
                let mut row = pattern.columns(i).iter().zip(&values[pattern.range(i)]);
                row.find(|(_, x)| is_wanted(**x)).map(|(&k, &x)| (i, k as usize, x))
            }),
            _ => self
                .values
                .iter()
                .position(|&x| is_wanted(x))
                .map(|at| (at / self.len, at % self.len, self.values[at])),
        }
    }
}

/// Averages the matrix with its transpose, if they are within `slack` of each other.
fn symmetrise(values: &mut [f64], len: usize, slack: f64) -> bool {
    const STRIP: usize = 32;
    let pairs = || {
        let strips =
            (0..len).step_by(STRIP).flat_map(move |first| (first..len).map(move |i| (first, i)));
        strips.flat_map(move |(first, i)| {
            (first..i.min(first + STRIP)).map(move |k| (i * len + k, k * len + i))
        })
    };
    let widest = pairs().fold(0.0, |widest, (below, above)| {
        simd::greater(widest, (values[below] - values[above]).abs())
    });
    if widest > 0.0 && widest <= slack {
        pairs().for_each(|(below, above)| {
            [values[below], values[above]] = [values[below].midpoint(values[above]); 2]
        });
    }
    widest <= slack
}
