//! The options that methods share.

use super::Method;
use crate::geometry::{Ground, Metric};
use crate::runtime::{Limits, Result, THREADS};

/// The options that methods share. Ranges are checked when a solver receives them.
#[derive(Clone, Debug, PartialEq)]
pub struct Options {
    pub(crate) metric: Metric,
    pub(crate) power: f64,
    pub(crate) normalize: bool,
    pub(crate) tolerance: f64,
    pub(crate) max_iterations: Option<u64>,
    pub(crate) time_limit: f64,
    pub(crate) warm_start: bool,
    pub(crate) threads: Option<usize>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            metric: Metric::Euclidean,
            power: 2.0,
            normalize: false,
            tolerance: 1e-9,
            max_iterations: None,
            time_limit: f64::INFINITY,
            warm_start: false,
            threads: None,
        }
    }
}

impl Options {
    pub(crate) const POWER: Limits = Limits::POSITIVE;
    pub(crate) const TOLERANCE: Limits = Limits { min: 0.0, max: 1.0 };
    pub(crate) const MAX_ITERATIONS: Limits = Limits::COUNT;
    pub(crate) const TIME_LIMIT: Limits = Limits::NON_NEGATIVE;

    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The distance between points, when no cost is given. The default is Euclidean.
    #[must_use]
    pub fn metric(self, metric: Metric) -> Self {
        Self { metric, ..self }
    }

    /// The cost from points is the metric to this power. The default is 2.
    #[must_use]
    pub fn power(self, power: f64) -> Self {
        Self { power, ..self }
    }

    /// Scales the weights of each measure to a total of 1. Off by default.
    #[must_use]
    pub fn normalize(self, normalize: bool) -> Self {
        Self { normalize, ..self }
    }

    /// The marginal error, and for exact transport the relative gap, that counts as solved.
    /// The default is 1e-9.
    #[must_use]
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Stops after this many iterations. The default depends on the method.
    #[must_use]
    pub fn max_iterations(self, count: u64) -> Self {
        Self { max_iterations: Some(count), ..self }
    }

    /// Stops after this many seconds. There is no limit by default.
    #[must_use]
    pub fn time_limit(self, seconds: f64) -> Self {
        Self { time_limit: seconds, ..self }
    }

    /// Starts from the last solve if it had the same sizes. Off by default.
    #[must_use]
    pub fn warm_start(self, warm_start: bool) -> Self {
        Self { warm_start, ..self }
    }

    /// 0 takes what the process may use. The default is `KANTOR_NUM_THREADS`, or 1.
    #[must_use]
    pub fn threads(self, count: usize) -> Self {
        Self { threads: Some(count), ..self }
    }

    pub(crate) fn check(&self) -> Result<()> {
        Self::POWER.check("power", self.power)?;
        Self::TOLERANCE.check("tolerance", self.tolerance)?;
        Self::MAX_ITERATIONS.check("max_iterations", self.max_iterations.unwrap_or(1) as f64)?;
        Self::TIME_LIMIT.check("time_limit", self.time_limit)?;
        THREADS.check("threads", self.threads.unwrap_or(1) as f64)
    }

    pub(crate) fn ground(&self) -> Ground {
        Ground { metric: self.metric, power: self.power }
    }

    pub(crate) fn iteration_limit<M: Method>(&self) -> u64 {
        self.max_iterations.unwrap_or(M::MAX_ITERATIONS)
    }
}
