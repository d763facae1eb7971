//! The steps of a descent, and its rule for stopping.

use crate::runtime::{Result, Status, Team, push};

/// The steps of one descent.
pub struct Progression<'a> {
    pub team: Team<'a>,
    pub tolerance: f64,
    pub limit: u64,
    /// Of all descents.
    pub steps: u64,
    pub history: &'a mut Vec<f64>,
    pub status: Status,
}

impl Progression<'_> {
    /// Notes a step to labels of this modularity, and tells whether to take another.
    pub fn goes_on(&mut self, gain: f64, modularity: f64) -> Result<bool> {
        self.steps += 1;
        push(self.history, -modularity)?;
        if gain > self.tolerance && self.history.len() as u64 >= self.limit {
            self.status = Status::IterationLimit;
        }
        Ok(self.team.checkpoint(self.steps, f64::NAN).is_none()
            && gain > self.tolerance
            && self.status == Status::Solved)
    }
}
