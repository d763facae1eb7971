//! The move of the prior that smooths a cap on the columns.

use super::prox::MarginalProx;
use super::relaxation::Relaxation;
use super::scaling::{ABSORB, Scaling, ScalingSpace};
use crate::runtime::Result;

/// No prior falls below exp(-this) times its weight, from where it could not come back in time.
pub const MAX_LAG: f64 = 36.0;

/// A column that draws less than exp(this) times its weight may have lost terms to underflow.
const FLUSHED: f64 = -60.0;

/// Takes the exact step on the columns, and moves the prior to the sums that it gives. The
/// error is then that of the problem without a prior.
pub fn move_prior(scaling: &mut Scaling<'_, '_>) -> Result<()> {
    let (Some([_, prox]), epsilon) = (scaling.space.relaxation.proxes, scaling.epsilon) else {
        return Ok(());
    };
    scaling.update_source();
    let Scaling { problem, potentials, kernel, space, team, .. } = scaling;
    let ScalingSpace {
        x, columns, offsets: held, relaxation: Relaxation { lags, order, .. }, ..
    } = &mut **space;
    // For a while g holds the potentials at which the columns would draw their weights.
    held.copy_from_slice(&potentials.g);
    for (j, g) in potentials.g.iter_mut().enumerate() {
        let (present, log) = (*g + epsilon * x[j], (columns[j] / problem.b[j]).ln());
        *g = match log > FLUSHED {
            _ if problem.b[j] == 0.0 => f64::INFINITY,
            true => present - epsilon * log,
            false if present - epsilon * (FLUSHED + MAX_LAG) > prox.level => f64::INFINITY,
            false => f64::NAN,
        };
    }
    potentials.fill_target((problem, *kernel), *team, epsilon)?;
    let mut exact = MarginalProx::new(prox.marginal, epsilon, 0.0);
    exact.balance(problem.b, &potentials.g, (order, problem.ranks()[1]));
    for (j, g) in potentials.g.iter_mut().enumerate() {
        let (soft, log) = (*g, exact.log_density(*g));
        let next =
            if soft.is_finite() { exact.cold().settle(soft, 0.0, epsilon) } else { exact.level };
        (*g, x[j]) =
            if held[j].is_finite() { (held[j], (next - held[j]) / epsilon) } else { (next, 0.0) };
        lags[j] = (-log).min(MAX_LAG);
    }
    if x.iter().any(|x| x.abs() > ABSORB) {
        scaling.absorb();
        return scaling.rebuild();
    }
    scaling.sweep()
}
