//! Why a call stopped early, and what would help.

use super::options::Options;
use super::summary::{Finished, Summary};
use crate::runtime::{Phase, Report, Status};
use std::fmt;

/// It displays as a message.
pub struct EarlyStop<'a> {
    pub status: Status,
    pub report: Option<Report>,
    /// Absent after a pairwise call.
    pub summary: Option<&'a Summary>,
    pub options: &'a Options,
    pub iteration_limit: u64,
    /// As `Algorithm::SHORTCUT`.
    pub shortcut: Option<&'static str>,
    /// The rank that asked for the stop.
    pub rank: Option<usize>,
}

impl fmt::Display for EarlyStop<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let summary = self.summary.copied().unwrap_or_default();
        match (self.rank.filter(|_| self.status.is_interruption()), self.summary) {
            (Some(rank), _) => write!(f, "rank {rank} "),
            (None, Some(_)) => write!(f, "the call "),
            (None, None) => {
                write!(f, "{}", if self.status.is_interruption() { "the call " } else { "a pair " })
            }
        }?;
        match self.status {
            Status::IterationLimit => {
                write!(f, "reached max_iterations ({})", self.iteration_limit)
            }
            Status::TimeLimit => write!(f, "reached its time_limit"),
            Status::Cancelled => write!(f, "was cancelled"),
            _ => write!(f, "stalled"),
        }?;
        let phase =
            self.report.and_then(|report| report.stopped_in).filter(|&phase| phase != Phase::Solve);
        phase.iter().try_for_each(|phase| write!(f, " in the phase {}", phase.name()))?;
        if let (Some(Phase::Annealing), Some(epsilon)) = (phase, summary.epsilon) {
            write!(f, ", so its result is for an epsilon of {epsilon:.1e}")?;
        }
        let (tolerance, error) = (self.options.tolerance, summary.marginal_error);
        if let Some(error) = error.filter(|&error| error > tolerance) {
            write!(f, ", at a marginal error of {error:.1e} where the tolerance is {tolerance:e}")?;
        }
        if summary.finished != Finished::All && self.status.is_interruption() {
            write!(f, ", and grace_time was too short for some results")?;
        }
        let epsilon = if summary.epsilon.is_some() { " or epsilon" } else { "" };
        match self.status {
            Status::IterationLimit | Status::TimeLimit => {
                let limit = if self.status == Status::TimeLimit {
                    "time_limit or threads"
                } else {
                    "max_iterations"
                };
                write!(f, "; raise {limit}")?;
                self.shortcut.iter().try_for_each(|shortcut| write!(f, ", or try {shortcut}"))
            }
            Status::Stalled if summary.estimated_error.is_some() => write!(
                f,
                ": its estimated_error is too large; raise samples or epsilon, or use sinkhorn"
            ),
            Status::Stalled => write!(
                f,
                ": further steps gain nothing; raise tolerance{epsilon}, or bring the largest and the smallest costs or weights closer together"
            ),
            _ => Ok(()),
        }
    }
}
