//! The way from a start down to the final epsilon, and a final kernel on which the tolerance is checked.

use super::anneal::{Ends, begin_stage, cool, start_cold, try_start};
use super::iteration::{Ending, Goal, Iteration};
use super::tuning::{COOLING, STAGE_ERROR};
use crate::runtime::{Result, Status};

/// How an attempt ends.
pub enum Outcome<T> {
    Ended(T),
    /// The caller's start is worse than one from coarser copies.
    UselessStart,
    /// Some potentials have a way to go that only a far larger epsilon could cover. Rows would then be wide.
    Stiff,
}

#[derive(Clone, Copy)]
pub struct Schedule {
    pub ends: Ends,
    /// The stage that the potential at hand is known to suit.
    pub stage: Option<i32>,
    /// Whether a potential that turns out useless ends the run, for a start from coarser copies.
    pub has_coarse: bool,
    /// The cost's typical excess, where the own rows would not tell it.
    pub excess: Option<f64>,
    /// The error at which the final kernel is built.
    pub rough: f64,
    pub ends_in_single: bool,
    pub goal: Goal,
}

impl Schedule {
    /// Cools to a rough error, and meets the goal on a final kernel. `is_warm` tells whether the
    /// potential at hand is to be tried, and then whether it was kept.
    pub fn run(
        self,
        iteration: &mut Iteration<'_, '_>,
        is_warm: &mut bool,
    ) -> Result<Outcome<Option<Status>>> {
        let Self { ends: ends @ Ends { epsilon, .. }, goal, .. } = self;
        let is_tried = self.stage.is_none() && std::mem::take(is_warm);
        if is_tried {
            *is_warm = try_start(&mut iteration.scaling, epsilon)?;
        }
        let stage = match self.stage {
            _ if is_tried && *is_warm => 0,
            _ if is_tried && self.has_coarse => return Ok(Outcome::UselessStart),
            Some(stage) => {
                begin_stage(&mut iteration.scaling, stage, epsilon * COOLING.powi(stage))
                    .map(|()| stage)?
            }
            None => start_cold(&mut iteration.scaling, epsilon, self.excess)?,
        };
        match cool(iteration, ends, stage, Goal { error: self.rough, ..goal })? {
            Ending { is_drifting: true, .. } => return Ok(Outcome::Stiff),
            Ending { stop: Some(stop), .. } if stop.is_interruption() => {
                return Ok(Outcome::Ended(Some(stop)));
            }
            _ => {}
        }
        let scaling = &mut iteration.scaling;
        scaling.leave();
        scaling.wake_dormant()?;
        (scaling.is_final, scaling.is_single) = (true, self.ends_in_single);
        if scaling.epsilon == epsilon {
            scaling.rebuild()
        } else {
            begin_stage(scaling, 0, epsilon)
        }?;
        let reach =
            iteration.scaling.kernel.shortfall().map_or(0.0, |error| error.min(STAGE_ERROR));
        let mut ending = cool(iteration, ends, 0, Goal { error: goal.error.max(reach), ..goal })?;
        let (scaling, is_interrupted) =
            (&mut iteration.scaling, ending.stop.is_some_and(Status::is_interruption));
        if (reach > 0.0 || scaling.kernel.shortfall().is_some()) && !is_interrupted {
            scaling.kernel.hand_over();
            scaling.team.tell_route(scaling.kernel.name());
            scaling.begin(epsilon)?;
            ending = cool(iteration, ends, 0, goal)?;
        }
        let Ending { stop, is_drifting } = ending;
        Ok(if is_drifting { Outcome::Stiff } else { Outcome::Ended(stop) })
    }
}
