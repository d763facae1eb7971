//! What the errors so far say about an iteration: whether it has stalled, and when its prior should move.

use super::tuning::{
    DRIFT, IDLE_MOVES, PATIENCE, PATIENCE_AT_ROUNDING, PRIOR_PROGRESS, TRIAL_ERRORS,
};

pub struct Monitor {
    /// About the least error, and the iteration that had it.
    best: (f64, u64),
    /// The error when it last halved, and what the dual has gained since.
    plateau: f64,
    gain: f64,
    /// The error after the last move of the prior.
    prior_error: f64,
    /// The error when a move last cut it, and the moves since.
    idle_moves: (f64, u32),
}

impl Monitor {
    pub fn new(error: f64, iteration: u64) -> Self {
        Self {
            best: (error, iteration),
            plateau: error,
            gain: 0.0,
            prior_error: f64::INFINITY,
            idle_moves: (f64::INFINITY, 0),
        }
    }

    pub fn note_step(&mut self, error: f64, iteration: u64, gain: f64) {
        self.gain += gain;
        if error < 0.5 * self.plateau {
            (self.plateau, self.gain) = (error, 0.0);
        }
        if error < 0.99 * self.best.0 {
            self.best = (error, iteration);
        }
    }

    pub fn is_prior_due(&self, error: f64, goal: f64) -> bool {
        error <= goal.max(PRIOR_PROGRESS * self.prior_error)
    }

    pub fn note_prior_move(&mut self, error: f64) {
        (self.prior_error, self.plateau, self.gain) = (error, error, 0.0);
        let (last, moves) = self.idle_moves;
        self.idle_moves = if error < 0.9 * last { (error, 0) } else { (last, moves + 1) };
    }

    /// Whether the potentials have a way to go that is too long at this epsilon.
    pub fn is_drifting(&self, error: f64) -> bool {
        self.gain > DRIFT * self.plateau.max(1e-12)
            || (self.idle_moves.1 > IDLE_MOVES && error > 1e-12)
    }

    /// Whether it has missed one of `TRIAL_ERRORS`.
    pub fn is_late(&self, iteration: u64, steps: u64) -> bool {
        TRIAL_ERRORS
            .into_iter()
            .any(|(later, error)| iteration >= steps + later && self.best.0 > error)
    }

    pub fn is_stuck(&self, iteration: u64) -> bool {
        iteration - self.best.1 > if self.best.0 < 1e-14 { PATIENCE_AT_ROUNDING } else { PATIENCE }
    }
}
