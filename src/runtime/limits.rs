//! The range of a numeric option, shared by the Rust API and the option tables.

use super::{Error, Result};
use std::fmt;

#[derive(Clone, Copy)]
pub struct Limits {
    pub min: f64,
    pub max: f64,
}

impl Limits {
    /// Above zero, with a finite reciprocal.
    pub const POSITIVE: Self = Self { min: 1e-300, max: 1e300 };
    pub const SQUARE: Self = Self { min: 2.0, max: 2.0 };
    pub const NON_NEGATIVE: Self = Self { min: 0.0, max: f64::INFINITY };
    pub const COUNT: Self = Self { min: 1.0, max: f64::INFINITY };
    pub const FLAG: Self = Self { min: 0.0, max: 1.0 };

    pub fn check(self, option: &str, value: f64) -> Result<()> {
        if (self.min..=self.max).contains(&value) {
            return Ok(());
        }
        Err(Error::Option(text!("option {option} is {}; it must be {self}", Short(value))))
    }
}

impl fmt::Display for Limits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.min == self.max {
            write!(f, "{}", Short(self.min))
        } else if self.max.is_infinite() {
            write!(f, "at least {}", Short(self.min))
        } else {
            write!(f, "from {} to {}", Short(self.min), Short(self.max))
        }
    }
}

/// Prints 5 as "5" and 1e300 as "1e300".
pub struct Short(pub f64);

impl fmt::Display for Short {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(text!("{:?}", self.0).trim_end_matches(".0"))
    }
}
