//! Guarded acceleration of Sinkhorn.
//!
//! With the rows always scaled exactly, the dual is a smooth concave function of x = ln v, whose
//! gradient is b minus the plan's column sums. This is L-BFGS on that function. With no history
//! its step is Sinkhorn's, and a step that does not raise the dual is shortened.

use super::laplacian::DualPoint;
use crate::runtime::{Allocator, Buffer, Result};
use crate::simd;

const DEPTH: usize = 8;
/// The most that acceleration, or a plain step, changes an entry of x.
const TRUST: f64 = 10.0;
/// A column with more than this many times its weight has overshot.
const GLUT: f64 = 2.0;

/// Changes of the dual below this, or in its last bits, are rounding, and only its slope can be believed.
const DUAL_NOISE: f64 = 1e-12;
const MAX_SHORTENINGS: u32 = 12;
/// Where the dual is flat, each step is this many times the last.
const STRIDE: f64 = 10.0;

/// Multiplies a vector by what stands in for the inverse Hessian.
pub type Inverse<'a> = &'a mut dyn FnMut(&mut [f64]);

pub enum Verdict {
    Accepted,
    /// x has been moved, and the dual is needed there.
    Retry,
    /// No step helped, and x is back where it was.
    Abandoned,
}

#[derive(Default)]
pub struct Lbfgs {
    /// The last steps, and the fall of the gradient over each, in a ring.
    steps: Buffer<f64>,
    changes: Buffer<f64>,
    curvatures: [f64; DEPTH],
    stored: usize,
    newest: usize,
    origin: Buffer<f64>,
    origin_gradient: Buffer<f64>,
    origin_dual: f64,
    gradient: Buffer<f64>,
    direction: Buffer<f64>,
    diagonal: Buffer<f64>,
    slope: f64,
    shortenings: u32,
    /// The steps in a row that met no curvature, and so left no history.
    flat_steps: i32,
    /// Whether it tempers and mends the overshoots of light columns. Among very many columns, some
    /// overshoot at every step.
    pub is_wary: bool,
}

/// A column's sum grows exponentially with its step. Past `GLUT` times its weight the history takes
/// its logarithm, or one light column that overshoots would rule all later steps.
#[inline]
fn temper(sum: f64, weight: f64) -> f64 {
    let most = GLUT * weight;
    if sum > most && most > 0.0 { most * (1.0 + (sum / most).ln()) } else { sum }
}

impl Lbfgs {
    pub fn reserve(&mut self, allocator: &mut Allocator, m: usize) -> Result<()> {
        allocator.reserve_each([&mut self.steps, &mut self.changes], DEPTH * m)?;
        let Self { origin, origin_gradient, gradient, direction, diagonal, .. } = self;
        allocator.reserve_each([origin, origin_gradient, gradient, direction, diagonal], m)
    }

    pub fn forget(&mut self) {
        (self.stored, self.flat_steps) = (0, 0);
    }

    /// Moves x by one plain Sinkhorn step, which never raises the marginal error.
    pub fn plain_step(&mut self, x: &mut [f64], at: DualPoint<'_>) {
        self.linearise(at);
        for ((x, gradient), diagonal) in x.iter_mut().zip(&*self.gradient).zip(&*self.diagonal) {
            *x += gradient * diagonal;
        }
    }

    /// Moves x to a trial point.
    pub fn propose(&mut self, x: &mut [f64], at: DualPoint<'_>, inverse: Option<Inverse<'_>>) {
        self.linearise(at);
        simd::active().subtract(at.wanted, at.columns, &mut self.origin_gradient);
        self.choose_direction(at, inverse);
        self.origin.copy_from_slice(x);
        (self.origin_dual, self.shortenings) = (at.dual, 0);
        simd::active().add_scaled(1.0, &self.direction, x);
    }

    /// Judges the trial point x.
    pub fn judge(&mut self, x: &mut [f64], at: DualPoint<'_>) -> Verdict {
        let (simd, m) = (simd::active(), x.len());
        let change = &mut self.diagonal;
        simd.subtract(at.columns, at.wanted, change);
        simd.add_scaled(1.0, &self.origin_gradient, change);
        let curvature = at.ranks.total(simd.dot(&self.direction, change));
        let gain = at.dual - self.origin_dual;
        // The slope at the far end is `slope - curvature`; by concavity it bounds the gain below.
        let noise = DUAL_NOISE.max(16.0 * f64::EPSILON * self.origin_dual.abs());
        let rose = curvature <= self.slope
            || gain > (1e-4 * self.slope).max(noise)
            || (gain > -noise && curvature < 1.9 * self.slope);
        if rose && self.slope > 0.0 && at.dual.is_finite() {
            let is_flat = curvature <= 1e-6 * self.slope;
            self.flat_steps = if is_flat { (self.flat_steps + 1).min(12) } else { 0 };
            let mut curvature = curvature;
            if self.is_wary {
                for ((out, &b), (&c, before)) in change
                    .iter_mut()
                    .zip(at.wanted)
                    .zip(at.columns.iter().zip(&*self.origin_gradient))
                {
                    *out = if simd::greater(c, b - before) > GLUT * b {
                        temper(c, b) - temper(b - before, b)
                    } else {
                        *out
                    };
                }
                curvature = at.ranks.total(simd.dot(&self.direction, change));
            }
            if curvature > 1e-6 * self.slope {
                self.newest = (self.newest + 1) % DEPTH;
                self.stored = DEPTH.min(self.stored + 1);
                self.curvatures[self.newest] = curvature;
                self.steps[self.newest * m..][..m].copy_from_slice(&self.direction);
                self.changes[self.newest * m..][..m].copy_from_slice(change);
            }
            return Verdict::Accepted;
        }
        x.copy_from_slice(&self.origin);
        self.shortenings += 1;
        if self.is_wary && self.shortenings == 1 && at.dual.is_finite() && self.mend(at) {
            simd.add_scaled(1.0, &self.direction, x);
            return Verdict::Retry;
        }
        if self.shortenings > MAX_SHORTENINGS || self.slope <= 0.0 {
            self.forget();
            return Verdict::Abandoned;
        }
        let factor = (self.slope / curvature).clamp(0.1, 0.5);
        let factor = if factor.is_nan() { 0.1 } else { factor };
        self.direction.iter_mut().for_each(|step| *step *= factor);
        self.slope *= factor;
        simd.add_scaled(1.0, &self.direction, x);
        Verdict::Retry
    }

    /// Adds Sinkhorn's step at the trial point to the direction, if that still rises. A few light columns
    /// that overshoot would otherwise cut the step short for all.
    fn mend(&mut self, at: DualPoint<'_>) -> bool {
        self.linearise(at);
        for ((out, h), step) in self.gradient.iter_mut().zip(&*self.diagonal).zip(&*self.direction)
        {
            *out = step + *out * h;
        }
        let slope = at.ranks.total(simd::active().dot(&self.gradient, &self.origin_gradient));
        if slope > 0.0 {
            std::mem::swap(&mut self.direction, &mut self.gradient);
            self.slope = slope;
        }
        slope > 0.0
    }

    /// Sets the gradient, and the diagonal that turns it into Sinkhorn's step ln(b / c).
    fn linearise(&mut self, at: DualPoint<'_>) {
        let pairs = || at.wanted.iter().zip(at.columns);
        for (out, (&b, &c)) in self.diagonal.iter_mut().zip(pairs()) {
            *out = if b > 0.0 { c / b } else { 1.0 };
        }
        simd::active().log(&mut self.diagonal);
        for ((diagonal, gradient), (&b, &c)) in
            self.diagonal.iter_mut().zip(&mut *self.gradient).zip(pairs())
        {
            let (step, c) =
                ((-*diagonal).clamp(-TRUST, TRUST), if self.is_wary { temper(c, b) } else { c });
            let (rise, run) = if step.abs() < 1e-5 { (2.0, b + c) } else { (step, b - c) };
            (*gradient, *diagonal) = if b > 0.0 { (b - c, rise / run) } else { (0.0, 0.0) };
        }
        self.diagonal
            .iter_mut()
            .zip(at.curvature)
            .for_each(|(diagonal, curvature)| *diagonal /= 1.0 + curvature);
    }

    fn choose_direction(&mut self, at: DualPoint<'_>, inverse: Option<Inverse<'_>>) {
        let (simd, m) = (simd::active(), self.gradient.len());
        let dot = |x: &[f64], y: &[f64]| at.ranks.total(simd.dot(x, y));
        let Self { direction, steps, changes, curvatures, gradient, diagonal, .. } = self;
        let pair = |age: usize| {
            let k = (self.newest + DEPTH - age) % DEPTH;
            (&steps[k * m..][..m], &changes[k * m..][..m], curvatures[k])
        };
        direction.copy_from_slice(gradient);
        let mut weights = [0.0; DEPTH];
        for (age, weight) in weights.iter_mut().enumerate().take(self.stored) {
            let (step, change, curvature) = pair(age);
            *weight = dot(step, direction) / curvature;
            simd.add_scaled(-*weight, change, direction);
        }
        if let Some(inverse) = inverse {
            inverse(direction);
            let held =
                direction.iter_mut().zip(&**diagonal).filter(|(_, diagonal)| **diagonal == 0.0);
            held.for_each(|(step, _)| *step = 0.0);
        } else {
            let mut gain = 1.0;
            if self.stored > 0 {
                let (_, change, curvature) = pair(0);
                self.origin
                    .iter_mut()
                    .zip(change)
                    .zip(&**diagonal)
                    .for_each(|((out, y), h)| *out = y * h);
                gain = curvature / dot(change, &self.origin);
            }
            direction.iter_mut().zip(&**diagonal).for_each(|(step, h)| *step *= gain * h);
        }
        for age in (0..self.stored).rev() {
            let (step, change, curvature) = pair(age);
            simd.add_scaled(weights[age] - dot(change, direction) / curvature, step, direction);
        }

        if self.flat_steps > 0 {
            direction.iter_mut().for_each(|step| *step *= STRIDE.powi(self.flat_steps));
        }
        // A common shift changes nothing, so the bulk of the mass is kept far from being cut short.
        // A group that is cut short moves as one, and Sinkhorn's step keeps it in order meanwhile.
        let common = dot(direction, at.wanted);
        for ((step, q), h) in direction.iter_mut().zip(&**gradient).zip(&**diagonal) {
            *step -= if *h > 0.0 { common } else { 0.0 };
            *step = if step.abs() > TRUST { TRUST.copysign(*step) + q * h } else { *step };
        }
        self.slope = dot(direction, &self.origin_gradient);
        if self.slope.is_nan() || self.slope <= 0.0 {
            direction
                .iter_mut()
                .zip(&**gradient)
                .zip(&**diagonal)
                .for_each(|((out, q), h)| *out = q * h);
            self.slope = dot(direction, &self.origin_gradient);
            self.forget();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::Stream;

    const M: usize = 12;

    /// The semi-dual of a chain with uniform weights, whose kernel couples near neighbours only.
    fn evaluate(x: &[f64]) -> (f64, [f64; M]) {
        let (mut dual, mut columns) = (x.iter().sum::<f64>() / M as f64, [0.0; M]);
        for i in 0..M {
            let row: [f64; M] =
                std::array::from_fn(|j| (x[j] - 2.0 * (i as f64 - j as f64).powi(2)).exp());
            let sum: f64 = row.iter().sum();
            dual -= sum.ln() / M as f64;
            (0..M).for_each(|j| columns[j] += row[j] / sum / M as f64);
        }
        (dual, columns)
    }

    /// The evaluations that it takes to meet the marginals.
    fn count_steps(seed: u64, is_plain: bool) -> usize {
        let (mut lbfgs, mut x, wanted) = (Lbfgs::default(), [0.0; M], [1.0 / M as f64; M]);
        lbfgs.reserve(&mut Allocator::allocating(), M).unwrap();
        Stream::new(seed, 0).fill_normal(&mut x);
        let (mut accepted, mut is_trial) = (f64::NEG_INFINITY, false);
        for count in 0..100_000 {
            let (dual, columns) = &evaluate(&x);
            let at = DualPoint {
                dual: *dual,
                columns,
                wanted: &wanted,
                curvature: &[],
                ranks: Default::default(),
            };
            if is_trial && !matches!(lbfgs.judge(&mut x, at), Verdict::Accepted) {
                continue;
            }
            assert!(*dual >= std::mem::replace(&mut accepted, *dual) - DUAL_NOISE);
            if simd::active().gap_sum(columns, &wanted, 0.0, false) < 1e-10 {
                return count;
            } else if is_plain {
                lbfgs.plain_step(&mut x, at);
            } else {
                lbfgs.propose(&mut x, at, None);
                is_trial = true;
            }
        }
        panic!("it has not converged");
    }

    #[test]
    fn it_only_ascends_and_takes_a_tenth_of_the_steps_of_sinkhorn() {
        for seed in 0..5 {
            assert!(10 * count_steps(seed, false) < count_steps(seed, true));
        }
    }
}
