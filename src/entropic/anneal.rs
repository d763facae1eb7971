//! The schedule of epsilons. Stage k runs at epsilon times `COOLING` to the k.

use super::{Goal, Scaling};
use crate::runtime::{Result, Status};

/// Annealing starts near this share of the cost's typical excess, and divides epsilon by `COOLING`
/// each time the error is down to `STAGE_ERROR`.
const FIRST_EPSILON: f64 = 0.3;
const COOLING: f64 = 4.0;
const STAGE_ERROR: f64 = 0.01;
/// Potentials keep offsets as large as the epsilon, or the start, that they came from. Past this
/// multiple of the final epsilon, rounding them would change the plan.
const HOTTEST: f64 = 1e6;
/// A start that is further off than this is dropped for annealing.
const USELESS_START: f64 = 0.7;
/// The stages to go back when the potentials drift, and how often that may happen: often enough to
/// cross the whole range of a double.
const REHEAT: i32 = 3;
const MAX_REHEATS: u32 = 400;

/// Begins at `epsilon` from the potential at hand, and tells whether that is worth keeping.
pub fn try_start(scaling: &mut Scaling<'_, '_>, epsilon: f64) -> Result<bool> {
    let [_, centre] = scaling.potentials.means(scaling.problem, |potential| potential);
    scaling.potentials.g.iter_mut().for_each(|g| *g -= centre);
    let [_, size] = scaling.potentials.means(scaling.problem, f64::abs);
    let mut useful = size <= HOTTEST * epsilon;
    if useful {
        scaling.begin(epsilon)?;
        useful = scaling.error < USELESS_START;
    }
    if !useful {
        scaling.potentials.g.fill(0.0);
    }
    Ok(useful)
}

/// Begins at the first stage of a cold solve, and returns its number. The cost's typical `excess`
/// may be known.
pub fn start_cold(scaling: &mut Scaling<'_, '_>, epsilon: f64, excess: Option<f64>) -> Result<i32> {
    let excess = excess.map_or_else(|| scaling.problem.typical_excess(), Ok)?;
    let ratio = FIRST_EPSILON * excess / epsilon;
    let stage = ratio.clamp(1.0, HOTTEST).log(COOLING) as i32;
    scaling.begin(epsilon * COOLING.powi(stage)).map(|()| stage)
}

/// Goes from `stage`, which has begun, down to `epsilon`, and meets the goal there unless it
/// returns why not. It ends at `epsilon`, unless it is interrupted, or stopped before the kernel is final.
pub fn cool(
    scaling: &mut Scaling<'_, '_>,
    epsilon: f64,
    mut stage: i32,
    goal: Goal,
) -> Result<Option<Status>> {
    let (mut stage_error, mut reheats) = (STAGE_ERROR, 0);
    loop {
        let error = if stage == 0 { goal.error } else { stage_error.max(goal.error) };
        let stop = scaling.converge(Goal { error, ..goal })?;
        let may_reheat =
            scaling.error > goal.feasibility && reheats < MAX_REHEATS && scaling.epsilon < 1e298;
        stage = match stop {
            // A mass too small for the earlier stages to notice has far to go.
            Some(Status::Stalled) if scaling.is_drifting && may_reheat => {
                (stage_error, reheats) = (stage_error.min(scaling.error / 8.0), reheats + 1);
                stage + REHEAT
            }
            _ if stage == 0 => return Ok(stop),
            None | Some(Status::Stalled) => stage - 1,
            Some(_) if scaling.is_term => 0,
            Some(status) if status.is_interruption() || !scaling.is_final => return Ok(stop),
            Some(_) => 0,
        };
        scaling.leave();
        scaling.begin(epsilon * COOLING.powi(stage / 2) * COOLING.powi(stage - stage / 2))?;
    }
}
