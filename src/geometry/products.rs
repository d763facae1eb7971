//! The products of a structure with plans and weights, in whichever form it has.

use super::Structure;
use crate::input::Form;
use crate::numeric::{multiply_add_shared, multiply_shared, view};
use crate::runtime::{Result, Team};
use crate::simd;
use faer::MatRef;

/// The rows of a sparse product that a thread takes at a time.
const SPARSE_ROWS: usize = 64;

impl Structure {
    pub(super) fn dense(&self, transposed: bool) -> MatRef<'_, f64> {
        let dense = view(&self.values, self.len, self.len);
        if transposed && !self.is_symmetric { dense.transpose() } else { dense }
    }

    /// U and V, where the matrix or its transpose is U V'.
    pub(super) fn factors(&self, transposed: bool) -> [&[f64]; 2] {
        let (left, right) = self.values.split_at(self.values.len() / 2);
        if transposed { [right, left] } else { [left, right] }
    }

    /// out += factor times row `i` of the matrix, or of its transpose.
    #[inline]
    pub fn add_row(&self, i: usize, transposed: bool, factor: f64, out: &mut [f64]) {
        let (simd, len) = (simd::active(), self.len);
        match self.form {
            Form::Sparse { .. } => {
                self.sparse[usize::from(transposed)].row(i).for_each(|(k, x)| out[k] += factor * x)
            }
            Form::Factored { rank } => {
                let [left, right] = self.factors(transposed);
                out.iter_mut()
                    .zip(right.chunks(rank))
                    .for_each(|(out, v)| *out += factor * simd.dot(&left[i * rank..][..rank], v));
            }
            _ if transposed && !self.is_symmetric => {
                out.iter_mut()
                    .zip(self.values[i..].iter().step_by(len))
                    .for_each(|(out, x)| *out += factor * x);
            }
            _ => simd.add_scaled(factor, &self.values[i * len..][..len], out),
        }
    }

    /// Row `i` of the matrix, or of its transpose. It is written into `spare` unless it is stored.
    #[inline]
    pub fn row<'a>(&'a self, i: usize, transposed: bool, spare: &'a mut [f64]) -> &'a [f64] {
        if self.is_lean && self.form.is_dense() {
            self.clouds.fill(i..i + 1, 0..self.len, &mut spare[..self.len]);
            return &spare[..self.len];
        } else if self.form.is_dense() && (self.is_symmetric || !transposed) {
            return &self.values[i * self.len..][..self.len];
        }
        let spare = &mut spare[..self.len];
        spare.fill(0.0);
        self.add_row(i, transposed, 1.0, spare);
        spare
    }

    /// Of factors or points.
    pub fn diagonal(&self, i: usize) -> f64 {
        let (rank, [left, right]) = (self.form.rank(), self.factors(false));
        simd::active().dot(&left[i * rank..][..rank], &right[i * rank..][..rank])
    }

    /// out = x M, or x M'. `thin` has a row of the rank for each row of `x`.
    pub fn after(
        &self,
        x: &[f64],
        transposed: bool,
        thin: &mut [f64],
        out: &mut [f64],
        team: Team<'_>,
    ) -> Result<()> {
        let (len, rank) = (self.len, self.form.rank());
        let (rows, height) = (x.len() / len, SPARSE_ROWS);
        if rank > 0 {
            let [left, right] = self.factors(transposed).map(|factor| view(factor, len, rank));
            multiply_shared(thin, view(x, rows, len), left, team)?;
            return multiply_shared(out, view(thin, rows, rank), right.transpose(), team);
        }
        if self.form.is_dense() {
            return multiply_shared(out, view(x, rows, len), self.dense(transposed), team);
        }
        team.each(x.chunks(height * len).zip(out.chunks_mut(height * len)), |(x, out)| {
            let columns = &self.sparse[usize::from(!transposed)];
            for (x, out) in x.chunks(len).zip(out.chunks_mut(len)) {
                out.iter_mut()
                    .enumerate()
                    .for_each(|(j, out)| *out = columns.row(j).map(|(k, y)| x[k] * y).sum());
            }
        })
    }

    /// out += factor M x, or with M'. `thin` has as many rows as the rank, each as long as one of `x`.
    pub fn add_before(
        &self,
        (factor, transposed): (f64, bool),
        x: &[f64],
        thin: &mut [f64],
        out: &mut [f64],
        team: Team<'_>,
    ) -> Result<()> {
        let (len, rank) = (self.len, self.form.rank());
        let cols = x.len() / len;
        if rank > 0 {
            let [left, right] = self.factors(transposed).map(|factor| view(factor, len, rank));
            multiply_shared(thin, right.transpose(), view(x, len, cols), team)?;
            return multiply_add_shared(out, factor, left, view(thin, rank, cols), team);
        } else if self.form.is_dense() {
            let matrix = self.dense(transposed);
            return multiply_add_shared(out, factor, matrix, view(x, len, cols), team);
        }
        team.each(out.chunks_mut(SPARSE_ROWS * cols).enumerate(), |(block, out)| {
            for (i, out) in (block * SPARSE_ROWS..).zip(out.chunks_mut(cols)) {
                for (k, y) in self.sparse[usize::from(transposed)].row(i) {
                    simd::active().add_scaled(factor * y, &x[k * cols..][..cols], out);
                }
            }
        })
    }

    /// out = (F + F') weights, where F is `term` of each entry. Unless the matrix is dense, the
    /// term of 0 is 0; if it is factored, the term is the square, and `thin` holds the rank squared.
    #[inline]
    pub fn both_sums(
        &self,
        term: impl Fn(f64) -> f64,
        weights: &[f64],
        thin: &mut [f64],
        out: &mut [f64],
    ) {
        let simd = simd::active();
        out.fill(0.0);
        match self.form {
            Form::Sparse { .. } => {
                for (rows, (i, out)) in (0..self.len).zip(out).map(|item| (&self.sparse, item)) {
                    *out = rows[0]
                        .row(i)
                        .chain(rows[1].row(i))
                        .map(|(k, x)| term(x) * weights[k])
                        .sum();
                }
            }
            Form::Factored { rank } => {
                for [left, right] in [false, true].map(|transposed| self.factors(transposed)) {
                    let gram = &mut thin[..rank * rank];
                    gram.fill(0.0);
                    for (v, weight) in right.chunks(rank).zip(weights) {
                        gram.chunks_mut(rank)
                            .zip(v)
                            .for_each(|(row, x)| simd.add_scaled(weight * x, v, row));
                    }
                    for (u, out) in left.chunks(rank).zip(&mut *out) {
                        *out += gram
                            .chunks(rank)
                            .zip(u)
                            .map(|(row, x)| x * simd.dot(row, u))
                            .sum::<f64>();
                    }
                }
            }
            _ => {
                for (i, row) in self.values.chunks(self.len).enumerate() {
                    let weight = if self.is_symmetric { 2.0 * weights[i] } else { weights[i] };
                    if weight != 0.0 {
                        out.iter_mut().zip(row).for_each(|(out, &x)| *out += weight * term(x));
                    }
                    if !self.is_symmetric {
                        out[i] += row
                            .iter()
                            .zip(weights)
                            .map(|(&x, weight)| term(x) * weight)
                            .sum::<f64>();
                    }
                }
            }
        }
    }
}
