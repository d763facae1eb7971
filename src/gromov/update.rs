//! The gradient at a vertex, from that at a plan which differs from it in few rows.
//!
//! Late steps of conditional gradient move few nodes, and the product of the change is as thin as they are few.

use super::Loss;
use super::gradient::Scratch;
use super::problem::QuadraticProblem;
use crate::numeric::{multiply_add_shared, view};
use crate::plan::Entry;
use crate::runtime::{Result, Team};
use crate::simd;

/// With fewer nodes on a side, looking for the change costs about as much as the whole product.
const LEAST_NODES: usize = 128;
/// A row of the change may have this many entries, on average.
const ENTRIES: usize = 16;

impl QuadraticProblem {
    /// As `gradient` at `vertex`. Returns false, and spoils `out`, if the change is not small.
    pub fn update_gradient(
        &self,
        [plan, gradient]: [&[f64]; 2],
        vertex: &[Entry],
        scratch: &mut Scratch,
        team: Team<'_>,
        out: &mut [f64],
    ) -> Result<bool> {
        let (n, m, alpha, simd) = (self.n, self.m, self.method.alpha, simd::active());
        let Scratch { work, thin, lines: [rows, columns, row_terms, column_terms], device } =
            scratch;
        let is_plain = self.structures.iter().all(|own| own.is_symmetric && own.form.is_dense());
        let is_split = alpha > 0.0 && self.method.loss != Loss::Absolute;
        if !is_plain || !is_split || device.is_some() || n.min(m) < LEAST_NODES {
            return Ok(false);
        }
        out.iter_mut().zip(plan).for_each(|(out, mass)| *out = -mass);
        vertex.iter().for_each(|e| out[e.source as usize * m + e.target as usize] += e.mass);
        // Both factors of the product share the room of one array.
        let (most, mut moved, mut entries) = (n * m / (n + m), 0, 0);
        for row in out.chunks(m) {
            let count = row.iter().filter(|&&change| change != 0.0).count();
            (moved, entries) = (moved + usize::from(count > 0), entries + count);
            if moved > most || entries > ENTRIES * most {
                return Ok(false);
            }
        }
        let (left, right) = work[..moved * (n + m)].split_at_mut(moved * n);
        let (rows, columns) = (&mut rows[..n], &mut columns[..m]);
        [&mut *left, right, rows, columns].into_iter().for_each(|own| own.fill(0.0));
        let changed = out.chunks(m).enumerate().filter(|(_, row)| row.iter().any(|&x| x != 0.0));
        for ((i, row), (left, right)) in changed.zip(left.chunks_mut(n).zip(right.chunks_mut(m))) {
            self.structure(0).add_row(i, false, 1.0, left);
            for (j, &change) in row.iter().enumerate().filter(|(_, change)| **change != 0.0) {
                self.structure(1).add_row(j, false, change, right);
                (rows[i], columns[j]) = (rows[i] + change, columns[j] + change);
            }
        }
        out.copy_from_slice(gradient);
        if !self.method.marginals.are_fixed() {
            self.own_sum(0, rows, thin, &mut row_terms[..n]);
            self.own_sum(1, columns, thin, &mut column_terms[..m]);
            for (out, term) in out.chunks_mut(m).zip(&**row_terms) {
                simd.add_scaled(alpha, &column_terms[..m], out);
                simd.add_constant(alpha * term, out);
            }
        }
        let (factor, _) = self.cross_terms(alpha).next().expect("one product");
        let [left, right] = [view(left, moved, n).transpose(), view(right, moved, m)];
        multiply_add_shared(out, factor, left, right, team)?;
        Ok(true)
    }
}
