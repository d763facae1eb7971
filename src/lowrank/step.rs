//! The length of the mirror steps. A rate multiplies the gradient; a step is a rate times its spread.

/// Steps grow by this factor, within these limits.
const GROWTH: f64 = 1.5;
const LONGEST: f64 = 300.0;
const SHORTEST: f64 = 1e-3;
/// A setback halves the rate, which comes back by this factor a step.
const RECOVERY: f64 = 1.1;
/// A step that takes less of the gain on offer has left the objective level.
const PROGRESS: f64 = 0.01;

pub struct StepControl {
    step: f64,
    rate: f64,
    safe_rate: f64,
    last: f64,
    pub is_level: bool,
    /// The linearised gain of the last step, where it was measured. Q and R can swap places for
    /// ever at one value, which only this tells from a plateau.
    pub promised: f64,
}

impl StepControl {
    pub fn new(step: f64) -> Self {
        Self {
            step,
            rate: 0.0,
            safe_rate: f64::INFINITY,
            last: f64::INFINITY,
            is_level: false,
            promised: 0.0,
        }
    }

    pub fn slow_down(&mut self) {
        self.safe_rate = 0.5 * self.rate;
    }

    /// `value` is the objective, which is known within `noise`.
    pub fn next_rate(&mut self, value: f64, [gap, spread]: [f64; 2], noise: f64) -> f64 {
        let gain = std::mem::replace(&mut self.last, value) - value;
        self.is_level = gain < PROGRESS * gap * (self.rate * spread).min(1.0);
        if gain + noise < 0.1 * std::mem::take(&mut self.promised) {
            self.slow_down();
        } else if gain.is_finite() {
            self.step = (GROWTH * self.step).min(LONGEST.max(self.step));
            self.safe_rate *= RECOVERY;
        }
        self.rate = (self.step / spread).min(self.safe_rate).max(SHORTEST / spread).min(1e300);
        self.rate
    }
}
