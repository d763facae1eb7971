//! A block of orthonormal vectors, with a row a node, for finding leading eigenvectors.

use super::linalg::{Decomposer, multiply, view, view_mut};
use crate::runtime::{Allocator, Buffer, Result};
use crate::simd;

#[derive(Default)]
pub struct Subspace {
    pub vectors: Buffer<f64>,
    pub image: Buffer<f64>,
    /// Of the last small matrix that was decomposed, rising.
    pub values: Buffer<f64>,
    small: [Buffer<f64>; 2],
    decomposer: Decomposer,
}

impl Subspace {
    pub fn reserve(&mut self, allocator: &mut Allocator, len: usize, rank: usize) -> Result<()> {
        allocator.reserve_each([&mut self.vectors, &mut self.image], len.saturating_mul(rank))?;
        allocator.reserve(&mut self.values, rank)?;
        allocator.reserve_each(self.small.each_mut(), rank * rank)?;
        self.decomposer.reserve_eigen(allocator, rank)
    }

    /// Subspace iteration from `image`. `multiply` gets the number of the step, writes the image of
    /// the vectors, and tells whether to go on.
    pub fn iterate(
        &mut self,
        mut multiply: impl FnMut(usize, &mut Self) -> Result<bool>,
    ) -> Result<()> {
        for step in 0.. {
            self.orthonormalise()?;
            if !multiply(step, self)? {
                break;
            }
        }
        Ok(())
    }

    /// The eigenvector of the last decomposition that has `values[k]`.
    pub fn axis(&self, k: usize) -> &[f64] {
        &self.small[1][k * self.values.len()..][..self.values.len()]
    }

    /// Finds the eigenvalues of left' image, where left is the image itself or the vectors.
    pub fn decompose(&mut self, is_gram: bool) -> Result<()> {
        let (rank, [small, axes]) = (self.values.len(), &mut self.small);
        let [left, right] = [if is_gram { &self.image } else { &self.vectors }, &self.image]
            .map(|block| view(block, block.len() / rank, rank));
        multiply(view_mut(small, rank, rank), 1.0, left.transpose(), right);
        self.decomposer.eigen(small, &mut self.values, axes)
    }

    /// Turns the image of the vectors into points whose inner products are the matrix, within their span.
    pub fn embed(&mut self) -> Result<()> {
        let unit = simd::active().largest(&self.image).max(f64::MIN_POSITIVE);
        self.image.iter_mut().for_each(|x| *x /= unit);
        self.decompose(false)?;
        let (rank, axes) = (self.values.len(), &mut self.small[1]);
        for (axis, value) in axes.chunks_mut(rank).zip(&*self.values) {
            axis.iter_mut().for_each(|x| *x *= value.abs().sqrt());
        }
        let len = self.image.len() / rank;
        let (vectors, axes) = (view(&self.vectors, len, rank), view(axes, rank, rank));
        multiply(view_mut(&mut self.image, len, rank), 1.0, vectors, axes.transpose());
        Ok(())
    }

    /// Makes the vectors a basis of the image. Those that it has no room for are zero.
    fn orthonormalise(&mut self) -> Result<()> {
        self.decompose(true)?;
        let (rank, axes) = (self.values.len(), &mut self.small[1]);
        let (len, least) = (self.image.len() / rank, (1e-14 * self.values[rank - 1]).max(1e-300));
        for (axis, &value) in axes.chunks_mut(rank).zip(&*self.values) {
            let factor = if value > least { 1.0 / value.sqrt() } else { 0.0 };
            axis.iter_mut().for_each(|x| *x *= factor);
        }
        multiply(
            view_mut(&mut self.vectors, len, rank),
            1.0,
            view(&self.image, len, rank),
            view(axes, rank, rank).transpose(),
        );
        Ok(())
    }
}
