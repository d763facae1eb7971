//! Adam (Kingma and Ba), the optimiser of every method that learns by steps.

use crate::runtime::Buffer;
use std::ops::Range;

/// The second is short, so that steps follow a stream that changes.
const MEMORIES: [f64; 2] = [0.9, 0.99];
/// Slopes are scaled to about 1 before they come here.
const FLAT: f64 = 1e-8;

#[derive(Default)]
pub struct Adam {
    pub steps: u64,
    /// The running means of the derivatives, and of their squares.
    pub moments: [Buffer<f64>; 2],
}

impl Adam {
    pub fn restart(&mut self) {
        self.steps = 0;
        self.moments.iter_mut().for_each(|moment| moment.fill(0.0));
    }

    /// Steps a range of the parameters, once `steps` counts this step.
    pub fn step(
        &mut self,
        range: Range<usize>,
        parameters: &mut [f64],
        (derivatives, unit): (&[f64], f64),
        length: f64,
    ) {
        let [first, second] =
            MEMORIES.map(|memory| 1.0 / (1.0 - memory.powi(self.steps.min(1 << 20) as i32)));
        let [means, squares] = &mut self.moments;
        for at in range {
            // Its square must not overflow.
            let slope = (derivatives[at] / unit).clamp(-1e150, 1e150);
            means[at] += (1.0 - MEMORIES[0]) * (slope - means[at]);
            squares[at] += (1.0 - MEMORIES[1]) * (slope * slope - squares[at]);
            if squares[at] < 1e-100 {
                // Left to decay, they would turn subnormal, and slow.
                (means[at], squares[at]) = (0.0, 0.0);
            }
            parameters[at] -= length * first * means[at] / ((second * squares[at]).sqrt() + FLAT);
        }
    }
}
