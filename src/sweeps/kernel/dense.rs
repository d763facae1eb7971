//! A kernel that stores all n x m entries.

use super::super::tuning::STORED_SINGLE_ERROR;
use super::operator::{Accuracy, Kernel, Pass};
use super::rows;
use crate::geometry::{Combine, Passes, Problem};
use crate::input::Inputs;
use crate::plan::{Gibbs, ScaledKernel};
use crate::runtime::{Result, Team};

#[derive(bytemuck::TransparentWrapper)]
#[repr(transparent)]
pub struct Dense(ScaledKernel);

impl Passes for Dense {}

impl Kernel for Dense {
    fn name(&self) -> &'static str {
        "dense kernel"
    }

    fn load(&mut self, _problem: &mut Problem<'_>, _: &Inputs<'_>) -> Result<()> {
        self.0.is_stale = false;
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
        problem.each_band(team, states, Combine::Sum(columns), |rows, sums, scratch| {
            masses.scale_band((matrix, rows), least, sums, scratch.totals);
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
