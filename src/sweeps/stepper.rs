//! The steps of the iteration, and the changes from one kind to another.

use super::hessian::{factor_hessian, has_wide_rows};
use super::preconditioner::Preconditioner;
use super::sampler::Sampler;
use super::scaling::{ABSORB, Scaling, ScalingSpace};
use super::tuning::{GOOD_PROGRESS, LONG_RUN, SAMPLED_PROGRESS, SYMMETRIC_STEPS, WINDOW};
use crate::geometry::Potentials;
use crate::numeric::Verdict;
use crate::runtime::Result;
use crate::simd;

#[derive(Default)]
pub struct Stepper<'a> {
    /// Without one, L-BFGS starts from Sinkhorn's own step throughout.
    pub preconditioner: Option<&'a mut Preconditioner>,
    /// If there is one, it takes the steps.
    pub sampler: Option<&'a mut Sampler>,
    /// Whether it takes symmetric steps, which only suit a measure against itself.
    pub is_symmetric: bool,
    /// Whether an earlier epsilon needed a factor, so that this one will.
    was_factored: bool,
    is_factored: bool,
    /// Whether the plan's rows were found too wide for a factor.
    is_wide: bool,
    /// The error at the last review. As 0, it makes the first review find the steps slow.
    window_error: f64,
}

impl Stepper<'_> {
    pub fn begin(&mut self) {
        self.window_error = if self.was_factored { 0.0 } else { f64::INFINITY };
        (self.is_factored, self.is_wide) = (false, false);
    }

    /// After each window of steps, changes their kind if they have been slow.
    pub fn review(&mut self, scaling: &mut Scaling<'_, '_>, steps: u64) -> Result<()> {
        let window = match scaling.kernel.steps_between_reviews(scaling.problem) {
            Some(count) => count.max(WINDOW),

            None if steps <= LONG_RUN => WINDOW,
            None => 4 * WINDOW,
        };
        if !steps.is_multiple_of(window) {
            return Ok(());
        }
        let before = std::mem::replace(&mut self.window_error, scaling.error);
        if self.sampler.is_some() {
            // Small batches cannot move groups of points that are far apart.
            self.sampler.take_if(|_| scaling.error > SAMPLED_PROGRESS * before);
        } else if let Some(preconditioner) = &mut self.preconditioner {
            let is_slow = scaling.error > GOOD_PROGRESS * before;
            self.is_wide = steps < LONG_RUN
                && (self.is_wide
                    || (is_slow && !self.is_factored && has_wide_rows(scaling, preconditioner)?));
            if is_slow && !self.is_wide {
                factor_hessian(scaling, preconditioner)?;
                scaling.space.lbfgs.forget();
                (self.was_factored, self.is_factored) = (true, true);
            }
        }
        Ok(())
    }

    pub fn step(&mut self, scaling: &mut Scaling<'_, '_>, steps: u64) -> Result<()> {
        scaling.iterations += 1;
        if let Some(sampler) = &mut self.sampler {
            sampler.run_epochs(scaling)
        } else if self.is_symmetric
            && (steps < SYMMETRIC_STEPS || scaling.problem.ranks()[0].exist())
        {
            symmetric_step(scaling)
        } else {
            let factor = self.preconditioner.as_deref_mut().filter(|_| self.is_factored);
            quasi_newton_step(scaling, factor)
        }
    }
}

/// A step of L-BFGS, with its line search.
fn quasi_newton_step(
    scaling: &mut Scaling<'_, '_>,
    factor: Option<&mut Preconditioner>,
) -> Result<()> {
    let part = scaling.problem.parts[1];
    let mut inverse = factor.map(|factor| move |x: &mut [f64]| factor.solve(part, x));
    let (lbfgs, x, at) = scaling.point();
    lbfgs.propose(x, at, inverse.as_mut().map(|inverse| inverse as _));
    loop {
        scaling.sweep()?;
        let (lbfgs, x, at) = scaling.point();
        match lbfgs.judge(x, at) {
            Verdict::Accepted => return Ok(()),
            Verdict::Retry => {}
            Verdict::Abandoned => return scaling.sweep(),
        }
    }
}

/// Moves g half way to f. For a measure against itself that about halves the error, however
/// loosely its points are tied. On ranks every step is of this kind.
fn symmetric_step(scaling: &mut Scaling<'_, '_>) -> Result<()> {
    scaling.update_source();
    let (ScalingSpace { a, b, x, offsets: steps, .. }, [rows, columns]) =
        (&mut *scaling.space, scaling.problem.ranks());
    let (Potentials { f, g, .. }, first) =
        (&*scaling.potentials, if columns.exist() { 0 } else { scaling.problem.parts[0].first });
    steps.fill(0.0);
    for (j, (f, _)) in (first..).zip(f.iter().zip(&**a)).filter(|(_, (_, a))| **a > 0.0) {
        steps[j] = 0.5 * ((f - g[j]) / scaling.epsilon - x[j]);
    }
    rows.only_if(!columns.exist()).sum(steps);
    let common = columns.total(simd::active().dot(steps, b));
    for ((x, step), _) in x.iter_mut().zip(&**steps).zip(&**b).filter(|(_, b)| **b > 0.0) {
        *x += (step - common).clamp(-ABSORB, ABSORB);
    }
    scaling.sweep()
}
