//! The arrays of a descent on a device, and their products with the structures.

use super::problem::QuadraticProblem;
use crate::device::{Array, Matrices, Place, Precision, Staging, View};
use crate::runtime::{Allocator, Result, Team};
use crate::solver::Options;

#[derive(Default)]
pub struct OnDevice {
    pub place: Place,
    pub matrices: Matrices,
    /// Those of the rows, and of the columns.
    structures: [Array; 2],
    /// All of the rest are n x m. A product takes `next` to `next_gradient`.
    pub next: Array,
    pub next_gradient: Array,
    work: Array,
    /// Only entropic steps have these. The last is the part of the gradient that no plan changes.
    pub plan: Array,
    pub gradient: Array,
    pub constant: Array,
    staging: Staging,
}

/// Sinkhorn's options for a cost that lies on the device.
pub fn resident_options((device, index): Place) -> Options {
    Options::new().device(device).device_index(index).memory_limit(0.0)
}

impl OnDevice {
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        (place, [n, m]): (Place, [usize; 2]),
        has_steps: bool,
    ) -> Result<()> {
        let Self {
            structures: [rows, columns],
            next,
            next_gradient,
            work,
            plan,
            gradient,
            constant,
            ..
        } = self;
        let (entries, longer) = (n.saturating_mul(m), n.max(m));
        let arrays = [(rows, n * n), (columns, m * m)]
            .into_iter()
            .chain([next, next_gradient, work].map(|array| (array, entries)))
            .chain(
                [plan, gradient, constant]
                    .map(|array| (array, if has_steps { entries } else { 0 })),
            );
        self.matrices.reserve(allocator, (place, [n, m]), arrays)?;
        self.place = place;
        self.staging.reserve(allocator, longer * longer, longer)
    }

    pub fn load(
        &mut self,
        problem: &QuadraticProblem,
        spare: &mut [f64],
        team: Team<'_>,
    ) -> Result<()> {
        for (axis, array) in self.structures.iter_mut().enumerate() {
            let (structure, len) = (problem.structure(axis), problem.structure(axis).len);
            self.staging.send((array, Precision::Double), [len, len], team, |first, run| {
                (first..)
                    .zip(run.chunks_mut(len))
                    .for_each(|(i, out)| out.copy_from_slice(structure.row(i, false, spare)));
                Ok(())
            })?;
        }
        Ok(())
    }

    /// next_gradient = addend + factor A next B', or with A' and B. `work` may hold the right-hand product already.
    pub fn multiply(
        &self,
        [n, m]: [usize; 2],
        (factor, transposed): (f64, bool),
        (addend, has_work): (Option<View>, bool),
        team: Team<'_>,
    ) -> Result<()> {
        let ([rows, columns], work) =
            (self.structures.each_ref().map(Array::view), self.work.view());
        if !has_work {
            self.matrices.multiply(
                (work, None),
                (1.0, m),
                [(self.next.view(), false), (columns, !transposed)],
                team,
            )?;
        }
        self.matrices.multiply(
            (self.next_gradient.view(), addend),
            (factor, n),
            [(rows, transposed), (work, false)],
            team,
        )
    }

    /// Adds that product to `out`. `given` is a plan, or with `is_work` its product with the columns' structure.
    pub fn add_product(
        &mut self,
        problem: &QuadraticProblem,
        way: (f64, bool),
        (given, is_work): (&[f64], bool),
        team: Team<'_>,
        out: &mut [f64],
    ) -> Result<()> {
        if is_work { &self.work } else { &self.next }.view().write(0, given)?;
        self.next_gradient.view().write(0, out)?;
        self.multiply(
            [problem.n, problem.m],
            way,
            (Some(self.next_gradient.view()), is_work),
            team,
        )?;
        self.next_gradient.view().read(0, out)
    }
}
