//! A plan as Q diag(1 / g) R'.

use crate::numeric::view;
use crate::runtime::{Allocator, Buffer, Ranks, Result, Team};
use crate::simd::{self, Real};
use faer::{MatMut, MatRef};

/// Entries are made in runs of this many, which fit on the stack.
const RUN: usize = 512;

#[derive(Default)]
pub struct Factors {
    /// Q' and R', a component a row.
    pub sides: [Buffer<f64>; 2],
    pub masses: Buffer<f64>,
    /// Whether each side holds only this rank's points.
    pub is_distributed: [bool; 2],
}

impl Factors {
    /// After a `fit` for the same problem.
    pub fn copy_from(&mut self, other: &Self) {
        self.sides.iter_mut().zip(&other.sides).for_each(|(own, other)| own.copy_from_slice(other));
        self.masses.copy_from_slice(&other.masses);
        self.is_distributed = other.is_distributed;
    }
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        counts: [usize; 2],
        rank: usize,
    ) -> Result<()> {
        allocator.reserve(&mut self.sides[0], rank.saturating_mul(counts[0]))?;
        allocator.reserve(&mut self.sides[1], rank.saturating_mul(counts[1]))?;
        allocator.reserve(&mut self.masses, rank)
    }

    pub fn ranks<'a>(&self, side: usize, team: Team<'a>) -> Ranks<'a> {
        team.ranks().only_if(self.is_distributed[side])
    }

    pub fn count(&self, side: usize) -> usize {
        self.sides[side].len() / self.masses.len()
    }

    /// Q or R.
    pub fn factor(&self, side: usize) -> MatRef<'_, f64> {
        view(&self.sides[side], self.masses.len(), self.count(side)).transpose()
    }

    /// The rows of Q' and R' and the mass of each component.
    pub fn components(&self) -> impl Iterator<Item = ([&[f64]; 2], f64)> {
        let [sources, targets] = [0, 1].map(|side| self.sides[side].chunks(self.count(side)));
        sources.zip(targets).zip(&*self.masses).map(|((q, r), &mass)| ([q, r], mass))
    }

    pub fn for_each(&self, mut visit: impl FnMut(usize, usize, f64)) {
        let m = self.count(1);
        for (i, left) in
            (0..self.count(0)).flat_map(|i| (0..m).step_by(RUN).map(move |left| (i, left)))
        {
            let mut run = [0.0; RUN];
            for ([q, r], mass) in self.components() {
                simd::active().add_scaled(q[i] / mass, &r[left..], &mut run);
            }
            (left..m).zip(run).filter(|&(_, x)| x > 0.0).for_each(|(j, x)| visit(i, j, x));
        }
    }

    /// out += T x, or T' x.
    pub fn apply<X: Real>(&self, transpose: bool, x: MatRef<'_, X>, out: MatMut<'_, f64>) {
        let (to, from) = (usize::from(transpose), usize::from(!transpose));
        for (x, mut out) in x.col_iter().zip(out.col_iter_mut()) {
            for (sides, mass) in self.components() {
                let mean =
                    sides[from].iter().zip(x.iter()).map(|(w, &x)| w * x.into()).sum::<f64>()
                        / mass;
                out.as_mut().iter_mut().zip(sides[to]).for_each(|(out, w)| *out += w * mean);
            }
        }
    }
}
