//! A falling schedule of epsilons, for the iterations that cannot go back to a larger one.

/// It begins near this share of the cost's scale, and divides epsilon by `COOLING` each time the
/// error is down to `STAGE_ERROR`.
const FIRST_EPSILON: f64 = 0.05;
const COOLING: f64 = 4.0;
const STAGE_ERROR: f64 = 0.01;
/// A cost of this many scales is an outlier's, whose potential has far to go. The schedule then
/// begins at that cost, and each stage places this share of one point's mass.
const FAR: f64 = 100.0;
const PLACED: f64 = 0.02;

#[derive(Clone, Copy)]
pub struct Cooling {
    last: f64,
    /// The stages that are left.
    stage: i32,
    pub stage_error: f64,
    pub has_outliers: bool,
}

impl Cooling {
    /// Down to `epsilon`, for a cost of this scale and this largest entry, on `len` points a side.
    pub fn new(epsilon: f64, [scale, largest]: [f64; 2], len: usize) -> Self {
        let has_outliers = largest > FAR * scale;
        let (top, stage_error) = match has_outliers {
            true => (largest, STAGE_ERROR.min(PLACED / len as f64)),
            false => (scale, STAGE_ERROR),
        };
        let stage = (FIRST_EPSILON * top / epsilon).clamp(1.0, 1e12).log(COOLING) as i32;
        Self { last: epsilon, stage, stage_error, has_outliers }
    }

    pub fn epsilon(self) -> f64 {
        self.last * COOLING.powi(self.stage)
    }

    pub fn is_final(self) -> bool {
        self.stage == 0
    }

    /// Goes one stage on, or to the end. Returns the factor by which epsilon fell.
    pub fn cool(&mut self, to_the_end: bool) -> f64 {
        let fall = if to_the_end { self.stage } else { self.stage.min(1) };
        self.stage -= fall;
        COOLING.powi(fall)
    }
}
