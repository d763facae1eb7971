//! The Sinkhorn iteration at one epsilon.

use super::backup::Backup;
use super::monitor::Monitor;
use super::prior::move_prior;
use super::scaling::Scaling;
use super::stepper::Stepper;
use super::tuning::WINDOW;
use crate::runtime::{Result, Status};

/// When `converge` returns.
#[derive(Clone, Copy)]
pub struct Goal {
    pub error: f64,
    /// The count of all steps so far at which to give up.
    pub iteration_limit: u64,
    /// The marginal error past which forbidden pairs make the problem infeasible.
    pub feasibility: f64,
}

/// Why `converge` has returned.
#[derive(Clone, Copy)]
pub struct Ending {
    /// Absent if the goal is met.
    pub stop: Option<Status>,
    /// Whether it has stalled because the potentials are too far from their optimum for this epsilon.
    pub is_drifting: bool,
}

pub struct Iteration<'a, 'p> {
    pub scaling: Scaling<'a, 'p>,
    pub stepper: Stepper<'a>,
    /// Present if a pass may be abandoned.
    pub backup: Option<&'a mut Backup>,
    /// For a start that has a substitute: it counts as drifting unless it gets far in so many steps.
    pub trial: Option<u64>,
}

impl<'a, 'p> Iteration<'a, 'p> {
    /// With steps of L-BFGS alone, and no backup.
    pub fn new(scaling: Scaling<'a, 'p>) -> Self {
        Self { scaling, stepper: Stepper::default(), backup: None, trial: None }
    }

    /// Steps until the error meets the goal, or something stops it.
    pub fn converge(&mut self, goal: Goal) -> Result<Ending> {
        let Self { scaling, stepper, backup, trial } = self;
        let (first, mut monitor) =
            (scaling.iterations, Monitor::new(scaling.error, scaling.iterations));
        stepper.begin();
        loop {
            backup.iter_mut().for_each(|backup| backup.save(scaling));
            if scaling.space.relaxation.has_prior && monitor.is_prior_due(scaling.error, goal.error)
            {
                move_prior(scaling)?;
                monitor.note_prior_move(scaling.error);
            }
            scaling.tell_progress();
            if scaling.error <= goal.error {
                scaling.check_empty(goal.feasibility)?;
                return Ok(Ending { stop: None, is_drifting: false });
            }
            let (steps, ending) =
                (scaling.iterations - first, judge(scaling, (&monitor, *trial), goal));
            if is_feasibility_due(steps, ending.stop) {
                scaling.check_feasibility(goal.feasibility)?;
            }
            if ending.stop.is_some() {
                return Ok(ending);
            }
            scaling.stabilise()?;
            stepper.review(scaling, steps)?;
            let before = scaling.dual;
            stepper.step(scaling, steps)?;
            monitor.note_step(scaling.error, scaling.iterations, scaling.dual - before);
        }
    }
}

/// Polls for a stop, and looks for a stall.
fn judge(
    scaling: &Scaling<'_, '_>,
    (monitor, trial): (&Monitor, Option<u64>),
    goal: Goal,
) -> Ending {
    let stop = scaling.team.step(scaling.iterations, goal.iteration_limit, scaling.error);
    let is_drifting = monitor.is_drifting(scaling.error)
        || trial.is_some_and(|steps| monitor.is_late(scaling.iterations, steps));
    let has_stalled = is_drifting || monitor.is_stuck(scaling.iterations);
    Ending { stop: stop.or(has_stalled.then_some(Status::Stalled)), is_drifting }
}

/// The check takes a pass, so it comes ever more seldom, and before giving up.
fn is_feasibility_due(steps: u64, stop: Option<Status>) -> bool {
    stop.map_or(steps >= WINDOW && steps.is_power_of_two(), |status| !status.is_interruption())
}
