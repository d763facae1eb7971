//! Dense products and decompositions by faer, on one thread and in reserved memory.

use crate::runtime::{
    Allocator, Buffer, Error, Result, Stream, Team, reserve_products, with_buffer,
};
use faer::dyn_stack::{MemStack, StackReq};
use faer::linalg::cholesky::ldlt::factor::{LdltRegularization, cholesky_in_place};
use faer::linalg::cholesky::ldlt::solve::solve_in_place;
use faer::linalg::evd::{self, ComputeEigenvectors};
use faer::linalg::matmul::matmul;
use faer::linalg::svd::{self, ComputeSvdVectors};
use faer::{Accum, ColMut, MatMut, MatRef, Par};
use std::mem::MaybeUninit;
use std::sync::OnceLock;

/// The multiplications of a shared product between two polls: some 20 ms.
const BETWEEN_POLLS: usize = 1 << 28;

/// A packed matrix, row by row, at the start of `values`.
pub fn view(values: &[f64], rows: usize, cols: usize) -> MatRef<'_, f64> {
    MatRef::from_row_major_slice(&values[..rows * cols], rows, cols)
}

pub fn view_mut(values: &mut [f64], rows: usize, cols: usize) -> MatMut<'_, f64> {
    MatMut::from_row_major_slice_mut(&mut values[..rows * cols], rows, cols)
}

/// out = factor * left * right.
pub fn multiply(out: MatMut<'_, f64>, factor: f64, left: MatRef<'_, f64>, right: MatRef<'_, f64>) {
    with_buffer(|| matmul(out, Accum::Replace, left, right, factor, Par::Seq));
}

/// out += factor * left * right.
pub fn multiply_add(
    out: MatMut<'_, f64>,
    factor: f64,
    left: MatRef<'_, f64>,
    right: MatRef<'_, f64>,
) {
    with_buffer(|| matmul(out, Accum::Add, left, right, factor, Par::Seq));
}

/// The rows of a product that one thread takes at a time: an even number of tall blocks.
fn block_height(rows: usize) -> usize {
    if rows < 128 { rows.max(1) } else { rows.div_ceil(2 * rows.div_ceil(640)) }
}

/// out = left * right, packed row by row. The team shares its blocks.
pub fn multiply_shared(
    out: &mut [f64],
    left: MatRef<'_, f64>,
    right: MatRef<'_, f64>,
    team: Team<'_>,
) -> Result<()> {
    in_blocks((out, Accum::Replace), 1.0, [left, right], team)
}

/// out += factor * left * right, likewise.
pub fn multiply_add_shared(
    out: &mut [f64],
    factor: f64,
    left: MatRef<'_, f64>,
    right: MatRef<'_, f64>,
    team: Team<'_>,
) -> Result<()> {
    in_blocks((out, Accum::Add), factor, [left, right], team)
}

fn in_blocks(
    (out, first): (&mut [f64], Accum),
    factor: f64,
    [left, right]: [MatRef<'_, f64>; 2],
    team: Team<'_>,
) -> Result<()> {
    let (height, (inner, cols)) = (block_height(left.nrows()), right.shape());
    let depth = (BETWEEN_POLLS / (height * cols).max(1)).max(1).next_multiple_of(128);
    let blocks = out[..left.nrows() * cols].chunks_mut((height * cols).max(1));
    team.pass(std::iter::repeat(()), blocks.enumerate(), |team, (), (block, out)| {
        let rows = out.len() / cols;
        for start in (0..inner.max(1)).step_by(depth) {
            if start > 0 {
                team.proceed()?;
            }
            let (len, accum) =
                (depth.min(inner - start), if start > 0 { Accum::Add } else { first });
            let (left, right) =
                (left.submatrix(block * height, start, rows, len), right.subrows(start, len));
            with_buffer(|| matmul(view_mut(out, rows, cols), accum, left, right, factor, Par::Seq));
        }
        Ok(())
    })
}

/// A digest of how faer rounds on this processor, whose instructions and caches choose its kernels.
pub fn product_signature() -> Result<u64> {
    const SIDE: usize = 48;
    const DEPTH: usize = 4096;
    static SIGNATURE: OnceLock<u64> = OnceLock::new();
    if let Some(&known) = SIGNATURE.get() {
        return Ok(known);
    }
    let (mut decomposer, mut terms) = (Decomposer::default(), Buffer::zeroed(SIDE * DEPTH)?);
    decomposer.reserve_eigen(&mut Allocator::allocating(), SIDE)?;
    let mut stream = Stream::new(0, 0);
    terms.fill_with(|| stream.unit() - 0.5);
    let (mut product, mut values) = ([0.0; SIDE * SIDE], [0.0; SIDE]);
    let factor = view(&terms, SIDE, DEPTH);
    multiply(view_mut(&mut product, SIDE, SIDE), 1.0, factor, factor.transpose());
    decomposer.eigen(&product, &mut values, &mut terms)?;
    let numbers = product.iter().chain(&values);
    Ok(*SIGNATURE.get_or_init(|| numbers.fold(0, |digest, x| digest.rotate_left(7) ^ x.to_bits())))
}

/// The scratch of the decompositions of square matrices.
#[derive(Default)]
pub struct Decomposer {
    scratch: Buffer<MaybeUninit<u8>>,
}

impl Decomposer {
    pub fn reserve_eigen(&mut self, allocator: &mut Allocator, n: usize) -> Result<()> {
        let wanted = ComputeEigenvectors::Yes;
        self.reserve(
            allocator,
            evd::self_adjoint_evd_scratch::<f64>(n, wanted, Par::Seq, Default::default()),
        )
    }

    pub fn reserve_singular(&mut self, allocator: &mut Allocator, n: usize) -> Result<()> {
        let wanted = ComputeSvdVectors::Full;
        self.reserve(
            allocator,
            svd::svd_scratch::<f64>(n, n, wanted, wanted, Par::Seq, Default::default()),
        )
    }

    fn reserve(&mut self, allocator: &mut Allocator, need: StackReq) -> Result<()> {
        reserve_products(allocator)?;
        allocator.reserve(&mut self.scratch, need.unaligned_bytes_required())
    }

    /// The rising eigenvalues of a symmetric matrix, and its eigenvectors, one a row. Its norm must
    /// not be far below 1: past 128 rows, faer drops terms that are small next to 1.
    pub fn eigen(&mut self, matrix: &[f64], values: &mut [f64], vectors: &mut [f64]) -> Result<()> {
        let (n, stack) = (values.len(), MemStack::new_any(&mut self.scratch));
        let (matrix, vectors) =
            (view(matrix, n, n).transpose(), view_mut(vectors, n, n).transpose_mut());
        let values = ColMut::from_slice_mut(values).as_diagonal_mut();
        with_buffer(|| {
            evd::self_adjoint_evd(
                matrix,
                values,
                Some(vectors),
                Par::Seq,
                stack,
                Default::default(),
            )
        })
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
        with_buffer(|| svd::svd(matrix, values, left, right, Par::Seq, stack, Default::default()))
            .map_err(|_| Error::Range(text!("a singular value decomposition did not converge")))
    }
}

/// Solves a symmetric positive definite system of up to 32 rows in place, from its lower triangle.
/// A pivot below `least` counts as that. The solution is NaN if the matrix is not finite.
pub fn solve_small(mut matrix: MatMut<'_, f64>, least: f64, right: &mut [f64]) {
    let mut scratch = [MaybeUninit::uninit(); 1024];
    let stack = MemStack::new(&mut scratch);
    let floor = LdltRegularization {
        dynamic_regularization_signs: Some(&[1; 32][..right.len()]),
        dynamic_regularization_delta: least,
        dynamic_regularization_epsilon: least,
    };
    with_buffer(|| {
        match cholesky_in_place(matrix.as_mut(), floor, Par::Seq, stack, Default::default()) {
            Ok(_) => solve_in_place(
                matrix.as_ref(),
                matrix.as_ref().diagonal(),
                ColMut::from_slice_mut(right).as_mat_mut(),
                Par::Seq,
                stack,
            ),
            Err(_) => right.fill(f64::NAN),
        }
    });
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
            multiply_shared(&mut out, view(&left, rows, 2), view(&right, 2, cols), team)?;
            team.in_runs(&mut out, |first, run| {
                run.iter_mut().zip(first..).for_each(|(x, at)| *x -= at as f64);
            })
        })
        .unwrap();
        assert!(out.iter().all(|&x| x == 0.0));
    }
}
