//! Anderson's acceleration of a fixed-point iteration on logarithms.

use crate::runtime::{Allocator, Buffer, Result};
use crate::simd;

const DEPTH: usize = 10;
/// The most by which mixing changes an entry of the plain step.
const TRUST: f64 = 10.0;
/// A mixed point whose error is this many times the best is dropped.
const SETBACK: f64 = 3.0;
/// After this many steps with no new record, as many plain ones follow.
const PATIENCE: usize = 100;
/// The iterations are far from linear, and an exact fit to their history would mislead.
const RIDGE: f64 = 3e-3;
/// An error that changes by a smaller share is on a plateau.
const PLATEAU: f64 = 1e-2;

#[derive(Default)]
pub struct Anderson {
    /// The last changes of the image, and of the weighted residual, in a ring.
    steps: Buffer<f64>,
    changes: Buffer<f64>,
    products: [[f64; DEPTH]; DEPTH],
    image: Buffer<f64>,
    residual: Buffer<f64>,
    /// The points seen since the history was dropped, and the least error among them.
    seen: usize,
    best: f64,
    /// About the least error of all, the steps since, and its point.
    record: (f64, usize),
    record_point: Buffer<f64>,
    last_error: f64,
    boost: f64,
}

impl Anderson {
    pub fn reserve(&mut self, allocator: &mut Allocator, len: usize) -> Result<()> {
        allocator.reserve_each([&mut self.steps, &mut self.changes], DEPTH.saturating_mul(len))?;
        allocator.reserve_each([&mut self.image, &mut self.residual, &mut self.record_point], len)
    }

    pub fn forget(&mut self) {
        (self.seen, self.record) = (0, (f64::INFINITY, 0));
    }

    /// For an early stop: goes back to the point of the record, if that is better than x.
    pub fn retreat(&self, x: &mut [f64], error: f64) -> bool {
        let is_better = self.record.0 < error;
        if is_better {
            x.copy_from_slice(&self.record_point);
        }
        is_better
    }

    /// Moves x on, given its image and its error. The residuals count by `weights`, which repeat.
    pub fn advance(&mut self, x: &mut [f64], (image, error): (&[f64], f64), weights: &[f64]) {
        let (simd, len) = (simd::active(), x.len());
        if self.seen > 1 && (error > SETBACK * self.best || error.is_nan()) {
            x.copy_from_slice(&self.image);
            self.seen = 0;
            return;
        }
        self.record.1 += 1;
        if error < 0.9 * self.record.0 {
            self.record = (error, 0);
            self.record_point.copy_from_slice(x);
        }
        // Mixing can go round in circles, and plain steps cannot.
        if self.record.1 / PATIENCE % 2 == 1 {
            self.seen = 0;
            return x.copy_from_slice(image);
        }
        self.best = if self.seen == 0 { error } else { error.min(self.best) };
        let (newest, stored) = ((self.seen + DEPTH - 1) % DEPTH, self.seen.min(DEPTH));
        self.seen += 1;
        simd.subtract(image, &self.image, &mut self.steps[newest * len..]);
        self.image.copy_from_slice(image);
        let width = weights.len();
        let runs =
            x.chunks_mut(width).zip(image.chunks(width)).zip(self.residual.chunks_mut(width));
        for (((x, image), residuals), changes) in
            runs.zip(self.changes[newest * len..].chunks_mut(width))
        {
            for k in 0..width {
                let residual = image[k] - x[k];
                changes[k] =
                    weights[k] * (residual - std::mem::replace(&mut residuals[k], residual));
                x[k] = weights[k] * residual;
            }
        }
        let (change, mut shares) = (|k: usize| &self.changes[k * len..][..len], [0.0; DEPTH]);
        for (k, share) in shares.iter_mut().enumerate().take(stored) {
            *share = simd.dot(change(k), x);
            let product = simd.dot(change(k), change(newest));
            (self.products[k][newest], self.products[newest][k]) = (product, product);
        }
        solve(self.products, &mut shares[..stored]);
        // What the history cannot explain on a plateau is a steady drift, which may go faster.
        let is_flat = (error - std::mem::replace(&mut self.last_error, error)).abs()
            < PLATEAU * error
            && stored > 1;
        self.boost = if is_flat { 2.0 * self.boost + 1.0 } else { 0.0 }.min(1e9);
        if is_flat {
            shares[..stored]
                .iter()
                .enumerate()
                .for_each(|(k, share)| simd.add_scaled(-share, change(k), x));
            x.iter_mut()
                .zip(weights.iter().cycle())
                .for_each(|(x, weight)| *x *= self.boost / weight.max(1e-150));
        } else {
            x.fill(0.0);
        }
        for (share, step) in shares[..stored].iter().zip(self.steps.chunks(len)) {
            simd.add_scaled(-share, step, x);
        }
        for (x, image) in x.iter_mut().zip(image) {
            *x = image + if x.is_nan() { 0.0 } else { x.clamp(-TRUST, TRUST) };
        }
    }
}

/// Solves the normal equations in place. Ranks repeat this and must get the same bits, which faer
/// would not give them on unlike processors.
fn solve(mut products: [[f64; DEPTH]; DEPTH], right: &mut [f64]) {
    (0..right.len())
        .for_each(|k| products[k][k] = products[k][k] * (1.0 + RIDGE) + f64::MIN_POSITIVE);
    for k in 0..right.len() {
        let pivot = products[k];
        for other in (0..right.len()).filter(|&other| other != k) {
            let factor = products[other][k] / pivot[k];
            products[other].iter_mut().zip(pivot).for_each(|(x, y)| *x -= factor * y);
            right[other] -= factor * right[k];
        }
    }
    (0..right.len()).for_each(|k| right[k] /= products[k][k]);
}
