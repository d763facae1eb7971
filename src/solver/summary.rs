//! The scalar results that methods share.

use crate::runtime::{Error, Result, Status, Team};

/// Which results a call had time for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Finished {
    #[default]
    All,
    /// The plan and its factors, but no potentials or derivatives.
    Plan,
    Nothing,
}

/// The scalar results of a solve.
#[derive(Clone, Copy, Debug, Default)]
pub struct Summary {
    pub status: Status,
    pub finished: Finished,
    pub value: f64,
    pub iterations: u64,
    pub warm_started: bool,
    pub transport_cost: Option<f64>,
    pub marginal_error: Option<f64>,
    pub duality_gap: Option<f64>,
    pub distance: Option<f64>,
    pub epsilon: Option<f64>,
    pub standard_error: Option<f64>,
    pub estimated_error: Option<f64>,
    pub structure_cost: Option<f64>,
    pub regularized_value: Option<f64>,
    pub mass: Option<f64>,
}

impl Summary {
    /// Of a call that had no time for its value.
    pub fn unfinished(finished: Finished) -> Self {
        Self { finished, value: f64::NAN, ..Self::default() }
    }

    /// What a call returns. One that was abandoned has only its status, and one that ran out of grace
    /// time is not solved, whatever it has.
    pub fn of_call(team: Team<'_>, outcome: Result<Self>) -> Result<Self> {
        let nothing = Self { iterations: team.iterations(), ..Self::unfinished(Finished::Nothing) };
        let found = team.salvage(outcome)?.unwrap_or(nothing);
        let is_cut_short =
            team.ranks().any(team.has_abandoned()) || found.finished != Finished::All;
        let status = is_cut_short.then(|| team.poll()).flatten().unwrap_or(found.status);
        let found = Self { status, ..found };
        if found.value.is_nan() && status.is_interruption() { Ok(found) } else { found.checked() }
    }

    /// Refuses a value that has left the range of a double, unless its distance has not.
    /// A gap between two objectives that have is dropped.
    pub fn checked(self) -> Result<Self> {
        if self.value.is_finite() || self.distance.is_some_and(f64::is_finite) {
            return Ok(Self { duality_gap: self.duality_gap.filter(|gap| !gap.is_nan()), ..self });
        }
        let message = text!("the value overflows to {}; scale the inputs down", self.value);
        Err(Error::Range(message))
    }
}

#[derive(Debug, Default)]
pub struct PairwiseSummary {
    /// The first status other than `Solved`, by position.
    pub early_stop: Option<(usize, Status)>,
    /// The first error, by position.
    pub failure: Option<(usize, Error)>,
    pub epsilon: Option<f64>,
}
