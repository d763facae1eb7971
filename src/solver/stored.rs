//! What a solver keeps of a solve on ranks.

use super::gradient::{Derivatives, Input};
use crate::distributed::{Own, Shares};
use crate::input::{Balance, Inputs, Kind, Shape};
use crate::numeric::{view, view_mut};
use crate::runtime::{Allocator, Buffer, Result, Team, sum};
use faer::MatMut;

const INPUTS: [Input; 2] = [Input::Points, Input::Weights];

/// The derivatives of the last solve. They take communication, and a getter is called by one rank alone.
#[derive(Default)]
pub struct StoredGradients {
    /// For each side, by its points and by its weights.
    derivatives: [[Buffer<f64>; 2]; 2],
    pub widths: [[Option<usize>; 2]; 2],
    means: [f64; 2],
    balance: Balance,
    pub own: Own,
}

impl StoredGradients {
    pub fn reserve(&mut self, shape: Shape, is_wanted: bool) -> Result<()> {
        self.widths = Default::default();
        for ([points, weights], len) in
            self.derivatives.iter_mut().zip(shape.counts()).filter(|_| is_wanted)
        {
            Allocator::allocating().reserve(points, len * shape.d)?;
            Allocator::allocating().reserve(weights, len)?;
        }
        Ok(())
    }

    pub fn take(
        &mut self,
        derivatives: &dyn Derivatives,
        inputs: &Inputs<'_>,
        team: Team<'_>,
    ) -> Result<()> {
        self.balance = derivatives.balance();
        for (side, measure) in inputs.sides().into_iter().enumerate() {
            let ranks = measure.part.ranks;
            for (k, input) in INPUTS.into_iter().enumerate() {
                let Some((len, width)) = derivatives.size(input, side) else { continue };
                let out = &mut *self.derivatives[side][k];
                out.fill(0.0);
                derivatives.add(input, side, team, view_mut(out, len, width))?;
                team.ranks().only_if(input == Input::Points && !ranks.exist()).sum(out);
                self.widths[side][k] = Some(width);
            }
            let Some(Kind::F64(weights)) = measure.weights.map(|weights| weights.0) else {
                continue;
            };
            let terms = self.derivatives[side][1].iter().zip(weights.col(0).iter());
            self.means[side] = self.balance.factors[side]
                * ranks.total(sum(terms.map(|(slope, weight)| slope * weight)));
        }
        Ok(())
    }
}

impl Derivatives for StoredGradients {
    fn size(&self, input: Input, side: usize) -> Option<(usize, usize)> {
        Some((self.own[side].1, self.widths[side][INPUTS.iter().position(|&kept| kept == input)?]?))
    }

    fn balance(&self) -> Balance {
        self.balance
    }

    fn mean_derivative(&self, _: f64, side: usize) -> f64 {
        self.means[side]
    }

    fn add(&self, input: Input, side: usize, _: Team<'_>, mut out: MatMut<'_, f64>) -> Result<()> {
        let (derivatives, (len, width)) =
            (&self.derivatives[side][usize::from(input == Input::Weights)], out.shape());
        out += view(&derivatives[self.own[side].0 * width..], len, width);
        Ok(())
    }
}

#[derive(Default)]
pub struct DistributedSpace {
    pub shares: Shares,
    pub kept: StoredGradients,
}
