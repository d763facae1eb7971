//! The largest entries of a plan, and the factor of their Laplacian, which stands for the dual's Hessian.

use crate::geometry::{Problem, Shortlist};
use crate::input::Shape;
use crate::numeric::{DualPoint, LaplacianSolver};
use crate::runtime::{Allocator, Result, Team};

/// Entries kept for each source and each target.
const KEPT: usize = 6;

#[derive(Default)]
pub struct Preconditioner {
    pub largest: Shortlist,
    pub inverse: LaplacianSolver,
}

impl Preconditioner {
    pub fn reserve(&mut self, allocator: &mut Allocator, shape: Shape) -> Result<()> {
        let slots = Shortlist::capacity(shape, KEPT);
        self.largest.reserve(allocator, shape, slots)?;
        self.inverse.reserve(allocator, shape.m, slots)
    }

    /// Empties `largest`, for the caller to fill.
    pub fn begin(&mut self, problem: &Problem<'_>) {
        self.largest.allot(problem, KEPT, |i| problem.a[i] / problem.mass);
    }

    /// As `LaplacianSolver::factor`.
    pub fn factor(
        &mut self,
        team: Team<'_>,
        rows: &[f64],
        at: DualPoint<'_>,
        damping: f64,
    ) -> Result<()> {
        self.inverse.factor(team, (rows, |i| self.largest.row(i)), at, damping)
    }
}
