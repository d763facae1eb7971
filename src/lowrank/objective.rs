//! What a descent on factors minimises.

use crate::input::Penalties;
use crate::plan::Factors;
use crate::runtime::{Buffer, Result, Team};

pub trait Objective {
    /// Writes the gradients by Q' and R', up to a constant a point.
    fn write_gradients(
        &mut self,
        factors: &Factors,
        team: Team<'_>,
        out: &mut [Buffer<f64>; 2],
    ) -> Result<()>;

    /// The objective at the factors of the last gradients, less `constant`.
    fn value(&self) -> f64;

    /// NaN if the objective is only a fit to the true one.
    fn constant(&self) -> f64;

    /// Where the plan's sums are not the weights: writes the constant that each point's gradients lack,
    /// and corrects the value.
    fn write_point_terms(&mut self, sums: [&[f64]; 2], out: &mut [Buffer<f64>; 2]);

    /// Weighs its terms for the best total of this shape, and returns that if they depend on it.
    fn take_best_mass(&mut self, _penalties: Penalties, _divergences: [f64; 3]) -> Option<f64> {
        None
    }

    /// The size of the terms that cancel in it.
    fn magnitude(&self) -> f64;

    /// The sources' coordinates, one a row, if the objective is of squared distances.
    fn coordinates(&self) -> Option<&[f64]> {
        None
    }
}
