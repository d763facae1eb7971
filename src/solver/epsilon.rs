//! A regularisation that is given outright, or relative to the scale of the problem.

use crate::runtime::{Limits, Result};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Epsilon {
    pub absolute: Option<f64>,
    pub relative: f64,
}

impl Default for Epsilon {
    fn default() -> Self {
        Self { absolute: None, relative: 0.05 }
    }
}

impl Epsilon {
    pub fn check(self) -> Result<()> {
        Limits::POSITIVE.check("epsilon", self.absolute.unwrap_or(1.0))?;
        Limits::POSITIVE.check("relative_epsilon", self.relative)
    }

    /// `scale` is asked only if it is needed.
    pub fn resolve(self, scale: impl FnOnce() -> Result<f64>) -> Result<f64> {
        let epsilon =
            self.absolute.map_or_else(|| scale().map(|scale| self.relative * scale), Ok)?;
        Limits::POSITIVE.check("epsilon, from relative_epsilon and the cost,", epsilon)?;
        Ok(epsilon)
    }
}

/// The builders of a method that keeps an `Epsilon` at this place.
macro_rules! epsilon_builders {
    ($($place:ident).+) => {
        /// The regularisation, in units of the cost.
        #[must_use]
        pub fn epsilon(mut self, epsilon: f64) -> Self {
            self$(.$place)+.absolute = Some(epsilon);
            self
        }

        /// Unless it is set, epsilon is this times the scale of the cost: a trimmed mean of how far
        /// a pair costs more than the cheap ones, and at most the smaller penalty.
        /// The default is 0.05, and for `Badmm` 1.
        #[must_use]
        pub fn relative_epsilon(mut self, relative_epsilon: f64) -> Self {
            self$(.$place)+.relative = relative_epsilon;
            self
        }
    };
}

/// The items of `Algorithm` that let one such epsilon serve a whole pairwise call.
macro_rules! epsilon_hooks {
    ($($place:ident).+) => {
        fn needs_scale(&self) -> bool {
            self$(.$place)+.absolute.is_none()
        }

        fn with_scale(&self, scale: f64) -> Result<(Self, Option<f64>)> {
            let epsilon = self$(.$place)+.resolve(|| Ok(scale))?;
            Ok((self.clone().epsilon(epsilon), Some(epsilon)))
        }
    };
}

pub(crate) use {epsilon_builders, epsilon_hooks};
