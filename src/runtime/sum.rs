//! Compensated summation, for totals and certificates.

/// A sum carried in two doubles, so that cancellation does not expose earlier rounding.
#[derive(Clone, Copy, Default, bytemuck::Zeroable, bytemuck::Pod)]
#[repr(C)]
pub struct Sum {
    high: f64,
    low: f64,
}

impl Sum {
    #[inline]
    #[must_use]
    pub fn plus(self, term: f64) -> Self {
        let high = self.high + term;
        let taken = high - self.high;
        Self { high, low: self.low + ((self.high - (high - taken)) + (term - taken)) }
    }

    /// A bound on the error that the last `plus` added.
    #[inline]
    pub fn last_error(self) -> f64 {
        f64::EPSILON * self.low.abs()
    }

    #[inline]
    pub fn value(self) -> f64 {
        if self.high.is_finite() { self.high + self.low } else { self.high }
    }
}

pub fn sum(terms: impl IntoIterator<Item = f64>) -> f64 {
    terms.into_iter().fold(Sum::default(), Sum::plus).value()
}
