//! A kernel that stores an entry for each pair that a sparse cost allows.

use super::super::tuning::STORED_SINGLE_ERROR;
use super::operator::{Accuracy, Kernel, Pass, RowMasses};
use super::rows;
use crate::geometry::{Combine, Passes, Problem};
use crate::input::{Inputs, Pattern};
use crate::plan::{Gibbs, ScaledKernel};
use crate::runtime::{Result, Team};
use crate::simd::Real;

#[derive(bytemuck::TransparentWrapper)]
#[repr(transparent)]
pub struct Sparse(ScaledKernel);

impl Passes for Sparse {}

impl Kernel for Sparse {
    fn name(&self) -> &'static str {
        "sparse kernel"
    }

    fn load(&mut self, problem: &mut Problem<'_>, _: &Inputs<'_>) -> Result<()> {
        self.0.is_stale = false;
        let pattern = problem.pattern().expect("a sparse cost");
        if problem.shape.is_packed {
            self.0.pattern.starts.copy_from_slice(&pattern.starts);
        } else {
            self.0.pattern.copy_from(pattern);
        }
        Ok(())
    }

    fn prepare(&mut self, _: &mut Problem<'_>, _: Accuracy) -> Option<f64> {
        Some(STORED_SINGLE_ERROR)
    }

    fn rebuild(&mut self, pass: Pass<'_, '_>, with_cost: bool) -> Result<Option<f64>> {
        rows::rebuild(pass, Some(&mut self.0), with_cost)
    }

    fn sweep(&mut self, pass: Pass<'_, '_>) -> Result<()> {
        let Pass { problem, team, masses, x, least, sums, columns, .. } = pass;
        self.0.set_scalings(x);
        let (matrix, states) = (&self.0, problem.bands.split(sums));
        let pattern = problem.pattern().expect("a sparse cost");
        let scale_row = if matrix.is_single { scale_row::<f32> } else { scale_row::<f64> };
        problem.each_band(team, states, Combine::Sum(columns), |rows, sums, scratch| {
            for (i, sum) in rows.zip(sums) {
                *sum = scale_row((matrix, pattern), (masses, i, least[i]), scratch.totals);
            }
        })?;
        columns.iter_mut().zip(&*matrix.v).for_each(|(total, v)| *total *= v);
        Ok(())
    }

    fn matrix(&self) -> Option<&ScaledKernel> {
        (!self.0.is_stale).then_some(&self.0)
    }

    fn matrix_mut(&mut self) -> Option<&mut ScaledKernel> {
        (!self.0.is_stale).then_some(&mut self.0)
    }

    fn cost(
        &mut self,
        problem: &mut Problem<'_>,
        team: Team<'_>,
        plan: &Gibbs,
        row_scratch: &mut [f64],
    ) -> Result<f64> {
        rows::cost(problem, team, (plan, self.matrix()), row_scratch)
    }
}

/// Adds a scaled row to the column totals, and returns its sum before that.
fn scale_row<T: Real>(
    (matrix, pattern): (&ScaledKernel, &Pattern),
    (masses, i, least): (RowMasses<'_>, usize, f64),
    totals: &mut [f64],
) -> f64 {
    let (entries, v) = (matrix.row::<T>(i).iter().zip(pattern.columns(i)), &*matrix.v);
    let sum = entries.clone().map(|(&entry, &j)| entry.into() * v[j as usize]).sum();
    let factor = masses.factor(i, least, sum);
    entries.for_each(|(&entry, &j)| totals[j as usize] += factor * entry.into());
    sum
}
