//! Dense products and decompositions by faer, on one thread and in reserved memory.

use super::heap::ensure_headroom;
use super::machine::shared_cache;
use super::{Buffer, Error, Result, Room, Team};
use faer::dyn_stack::{MemStack, StackReq};
use faer::linalg::evd::{self, ComputeEigenvectors};
use faer::linalg::matmul::matmul;
use faer::linalg::svd::{self, ComputeSvdVectors};
use faer::{Accum, ColMut, MatMut, MatRef, Par};
use std::cell::Cell;
use std::mem::MaybeUninit;

/// A packed matrix, row by row, at the start of `values`.
pub fn view(values: &[f64], rows: usize, cols: usize) -> MatRef<'_, f64> {
    MatRef::from_row_major_slice(&values[..rows * cols], rows, cols)
}

pub fn view_mut(values: &mut [f64], rows: usize, cols: usize) -> MatMut<'_, f64> {
    MatMut::from_row_major_slice_mut(&mut values[..rows * cols], rows, cols)
}

/// out = factor * left * right.
pub fn multiply(out: MatMut<'_, f64>, factor: f64, left: MatRef<'_, f64>, right: MatRef<'_, f64>) {
    matmul(out, Accum::Replace, left, right, factor, Par::Seq);
}

/// out += factor * left * right.
pub fn multiply_add(
    out: MatMut<'_, f64>,
    factor: f64,
    left: MatRef<'_, f64>,
    right: MatRef<'_, f64>,
) {
    matmul(out, Accum::Add, left, right, factor, Par::Seq);
}

/// The rows of a product that one thread takes at a time: an even number of tall blocks.
pub fn block_height(rows: usize) -> usize {
    if rows < 128 { rows.max(1) } else { rows.div_ceil(2 * rows.div_ceil(640)) }
}

/// out = left * right, packed row by row. The team shares its blocks, and polls between them.
pub fn multiply_shared(
    out: &mut [f64],
    left: MatRef<'_, f64>,
    right: MatRef<'_, f64>,
    team: Team<'_>,
) {
    let (height, cols) = (block_height(left.nrows()), right.ncols());
    let blocks = out[..left.nrows() * cols].chunks_mut((height * cols).max(1));
    team.each(blocks.enumerate(), |(block, out)| {
        let rows = out.len() / cols;
        multiply(view_mut(out, rows, cols), 1.0, left.subrows(block * height, rows), right);
    });
}

thread_local!(static IS_READY: Cell<bool> = const { Cell::new(false) });

/// Whether this thread has the buffer that faer takes at its first large product.
pub(super) fn is_ready_for_products() -> bool {
    IS_READY.get()
}

/// Makes faer take that buffer now. It is twice the machine's cache, and faer aborts without it.
pub fn fit_products(room: &Room) -> Result<()> {
    const SIDE: usize = 24;
    if room.is_allocating() && !IS_READY.get() {
        ensure_headroom(2 * shared_cache().max(8 << 20) + (2 << 20))?;
        let (zeros, mut out) = ([0.0; SIDE * SIDE], [0.0; SIDE * SIDE]);
        let zeros = view(&zeros, SIDE, SIDE);
        multiply(view_mut(&mut out, SIDE, SIDE), 1.0, zeros, zeros);
        IS_READY.set(true);
    }
    Ok(())
}

/// The scratch of the decompositions of square matrices.
#[derive(Default)]
pub struct Decomposer {
    scratch: Buffer<MaybeUninit<u8>>,
}

impl Decomposer {
    pub fn fit_eigen(&mut self, room: &mut Room, n: usize) -> Result<()> {
        let wanted = ComputeEigenvectors::Yes;
        self.fit(
            room,
            evd::self_adjoint_evd_scratch::<f64>(n, wanted, Par::Seq, Default::default()),
        )
    }

    pub fn fit_singular(&mut self, room: &mut Room, n: usize) -> Result<()> {
        let wanted = ComputeSvdVectors::Full;
        self.fit(room, svd::svd_scratch::<f64>(n, n, wanted, wanted, Par::Seq, Default::default()))
    }

    fn fit(&mut self, room: &mut Room, need: StackReq) -> Result<()> {
        fit_products(room)?;
        room.fit(&mut self.scratch, need.unaligned_bytes_required())
    }

    /// The rising eigenvalues of a symmetric matrix, and its eigenvectors, one a row. Its norm must
    /// not be far below 1: past 128 rows, faer drops terms that are small next to 1.
    pub fn eigen(&mut self, matrix: &[f64], values: &mut [f64], vectors: &mut [f64]) -> Result<()> {
        let (n, stack) = (values.len(), MemStack::new_any(&mut self.scratch));
        let (matrix, vectors) =
            (view(matrix, n, n).transpose(), view_mut(vectors, n, n).transpose_mut());
        let values = ColMut::from_slice_mut(values).as_diagonal_mut();
        evd::self_adjoint_evd(matrix, values, Some(vectors), Par::Seq, stack, Default::default())
            .map_err(|_| Error::Range(text!("an eigendecomposition did not converge")))
    }

    /// matrix = left' diag(values) right.
    pub fn singular(
        &mut self,
        matrix: MatRef<'_, f64>,
        values: &mut [f64],
        vectors: [&mut [f64]; 2],
    ) -> Result<()> {
        let (n, stack) = (values.len(), MemStack::new_any(&mut self.scratch));
        let [left, right] = vectors.map(|vectors| Some(view_mut(vectors, n, n).transpose_mut()));
        let values = ColMut::from_slice_mut(values).as_diagonal_mut();
        svd::svd(matrix, values, left, right, Par::Seq, stack, Default::default())
            .map_err(|_| Error::Range(text!("a singular value decomposition did not converge")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_product_in_blocks_has_every_row() {
        // Long enough for several runs, and for a last block that is short.
        let (rows, cols) = (1301, 900);
        let mut out = vec![0.0; rows * cols];
        let left: Vec<f64> = (0..rows).flat_map(|i| [(i * cols) as f64, 1.0]).collect();
        let right: Vec<f64> =
            (0..2 * cols).map(|j| j.checked_sub(cols).unwrap_or(1) as f64).collect();
        Team::unwatched(None, |team| {
            multiply_shared(&mut out, view(&left, rows, 2), view(&right, 2, cols), team);
            team.in_runs(&mut out, |first, run| {
                run.iter_mut().zip(first..).for_each(|(x, at)| *x -= at as f64);
            });
            Ok(())
        })
        .unwrap();
        assert!(out.iter().all(|&x| x == 0.0));
    }
}
