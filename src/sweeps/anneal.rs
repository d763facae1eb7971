//! The schedule of epsilons. Stage k runs at epsilon times `COOLING` to the k.

use super::iteration::{Ending, Goal, Iteration};
use super::scaling::Scaling;
use super::tuning::{COOLING, FIRST_EPSILON, REHEAT, STAGE_ERROR, USELESS_START};
use crate::runtime::{Phase, Result, Status};

/// Potentials keep offsets as large as the epsilon, or the start, that they came from. Past this
/// multiple of the final epsilon, rounding them would change the plan.
pub const HOTTEST: f64 = 1e6;
/// Enough to cross the whole range of a double.
const MAX_REHEATS: u32 = 400;

/// Begins at `epsilon` from the potential at hand, and tells whether that is worth keeping.
pub fn try_start(scaling: &mut Scaling<'_, '_>, epsilon: f64) -> Result<bool> {
    let [_, centre] = scaling.potentials.means(scaling.problem, |potential| potential);
    scaling.potentials.g.iter_mut().for_each(|g| *g -= centre);
    let [_, size] = scaling.potentials.means(scaling.problem, f64::abs);
    let mut useful = size <= HOTTEST * epsilon;
    if useful {
        begin_stage(scaling, 0, epsilon)?;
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
    begin_stage(scaling, stage, epsilon * COOLING.powi(stage)).map(|()| stage)
}

pub fn begin_stage(scaling: &mut Scaling<'_, '_>, stage: i32, epsilon: f64) -> Result<()> {
    scaling.team.enter(if stage == 0 { Phase::Sweeps } else { Phase::Annealing });
    scaling.team.tell_level(stage as u32);
    scaling.begin(epsilon)
}

/// Where cooling ends.
#[derive(Clone, Copy)]
pub struct Ends {
    pub epsilon: f64,
    /// Whether the problem is a term of a sum, which is of no use at another epsilon.
    pub is_term: bool,
    /// Otherwise it gives up once the potentials drift.
    pub may_reheat: bool,
}

/// Goes from `stage`, which has begun, down to `epsilon`, and meets the goal there unless it
/// returns why not. It ends at `epsilon`, unless it is interrupted, or stopped before the kernel is
/// final. A term always ends there.
pub fn cool(
    iteration: &mut Iteration<'_, '_>,
    Ends { epsilon, is_term, may_reheat }: Ends,
    mut stage: i32,
    goal: Goal,
) -> Result<Ending> {
    let (mut stage_error, mut reheats) = (STAGE_ERROR, 0);
    loop {
        let error = if stage == 0 { goal.error } else { stage_error.max(goal.error) };
        let Ending { stop, is_drifting } = iteration.converge(Goal { error, ..goal })?;
        let scaling = &mut iteration.scaling;
        let is_far =
            scaling.error > goal.feasibility && reheats < MAX_REHEATS && scaling.epsilon < 1e298;
        stage = match stop {
            // A mass too small for the earlier stages to notice has far to go.
            Some(Status::Stalled) if is_drifting && is_far => {
                if !may_reheat {
                    return Ok(Ending { stop, is_drifting });
                }
                (stage_error, reheats) = (stage_error.min(scaling.error / 8.0), reheats + 1);
                stage + REHEAT
            }
            _ if stage == 0 => return Ok(Ending { stop, is_drifting: false }),
            None | Some(Status::Stalled) => stage - 1,
            Some(_) if is_term => 0,
            Some(status) if status.is_interruption() || !scaling.is_final => {
                return Ok(Ending { stop, is_drifting: false });
            }
            Some(_) => 0,
        };
        scaling.leave();
        begin_stage(
            scaling,
            stage,
            epsilon * COOLING.powi(stage / 2) * COOLING.powi(stage - stage / 2),
        )?;
    }
}
