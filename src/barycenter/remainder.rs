//! An estimate of how far an iteration still has to go.
//!
//! If a run of steps moves the weights by d and cuts the error by the factor r, then d / (1 - r) remains
//! of a contraction's way. The runs lengthen with the steps, so that slow modes show.

use crate::runtime::{Allocator, Buffer, Result};
use crate::simd;

/// A run is this share of the steps before it.
const RUN: f64 = 0.2;

#[derive(Default)]
pub struct Remainder {
    /// The weights and the least error where this run began.
    earlier: Buffer<f64>,
    earlier_error: f64,
    least_error: f64,
    steps: u64,
    due: u64,
    /// Of the last two runs, since one may fall in a pause of the acceleration.
    estimates: [f64; 2],
}

impl Remainder {
    pub fn reserve(&mut self, allocator: &mut Allocator, len: usize) -> Result<()> {
        allocator.reserve(&mut self.earlier, len)
    }

    pub fn forget(&mut self) {
        (self.steps, self.due, self.least_error) = (0, 0, f64::INFINITY);
        self.estimates = [f64::INFINITY; 2];
    }

    /// Notes a step, and returns the L1 distance that is estimated to remain.
    pub fn after(&mut self, weights: &[f64], error: f64) -> f64 {
        self.least_error = self.least_error.min(error);
        if self.steps == self.due {
            if self.steps > 0 {
                let moved = simd::active().gap_sum(weights, &self.earlier, 0.0, false);
                let estimate = moved / (1.0 - self.least_error / self.earlier_error);
                self.estimates = [estimate, self.estimates[0]];
            }
            self.earlier.copy_from_slice(weights);
            self.earlier_error = self.least_error;
            self.due += 2 + (RUN * self.steps as f64) as u64;
        }
        self.steps += 1;
        self.estimates[0].max(self.estimates[1])
    }
}
