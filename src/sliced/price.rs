//! Sums of gaps to a power, and their derivatives, at any power from 1 to infinity.

use crate::runtime::Limits;

/// The p of W_p.
pub const ORDER: Limits = Limits { min: 1.0, max: f64::INFINITY };
/// A sum above this has lost nothing that matters to underflow.
const LEAST_SAFE: f64 = 1e-280;

/// Differences of coordinates, each with a mass.
pub trait Gaps {
    /// The sum of mass times `term` of the gap. `term` sees no gap without mass.
    fn total(&self, term: impl Fn(f64) -> f64) -> f64;

    /// `total` of the magnitudes, or of the squares.
    fn plain_total(&self, squared: bool) -> f64 {
        if squared { self.total(|gap| gap * gap) } else { self.total(f64::abs) }
    }

    /// The greatest magnitude of a gap that has mass.
    fn widest(&self) -> f64 {
        let widest = std::cell::Cell::new(0.0);
        // A gap is NaN only if the places overflowed.
        let width = |gap: f64| if gap.is_nan() { f64::INFINITY } else { gap.abs() };
        self.total(|gap| widest.replace(width(gap).max(widest.get())));
        widest.get()
    }
}

#[derive(Clone, Copy, Default, bytemuck::Zeroable)]
pub struct Price {
    /// It may overflow or underflow where `distance` does not.
    pub value: f64,
    pub distance: f64,
}

impl Price {
    pub const UNKNOWN: Self = Self { value: f64::NAN, distance: -1.0 };

    /// The prices up to the first that is unknown.
    pub fn known(prices: &[Self]) -> &[Self] {
        &prices[..prices.iter().position(|price| price.distance < 0.0).unwrap_or(prices.len())]
    }

    pub fn of(gaps: &impl Gaps, mass: f64, power: f64) -> Self {
        let value = match power {
            1.0 | 2.0 => gaps.plain_total(power == 2.0),
            3.0 => gaps.total(|gap| gap.abs() * gap * gap),
            f64::INFINITY => f64::NAN,
            _ => gaps.total(|gap| gap.abs().powf(power)),
        };
        Self::from_total(value, gaps, mass, power)
    }

    /// `of`, for a caller that has the plain sum. It is taken again if it has left the range.
    pub fn from_total(value: f64, gaps: &impl Gaps, mass: f64, power: f64) -> Self {
        if value.is_finite() && value.min(value / mass) > LEAST_SAFE {
            return Self {
                value,
                distance: if power == 2.0 { value.sqrt() } else { value.powf(1.0 / power) },
            };
        }
        let widest = gaps.widest();
        if widest == 0.0 || widest.is_infinite() || power.is_infinite() {
            return Self { value: widest, distance: widest };
        }
        let distance =
            widest * gaps.total(|gap| (gap.abs() / widest).powf(power)).powf(1.0 / power);
        Self { value: distance.powf(power), distance }
    }

    /// The mean of the values; at an infinite power, the greatest.
    pub fn mean(prices: &[Self], power: f64) -> Self {
        let distance = Self::of(&Mean(prices), 1.0, power).distance;
        let value = prices
            .iter()
            .fold(0.0, |mean, price| Self::add_to_mean(mean, price.value, prices.len(), power));
        Self { value, distance }
    }

    pub fn add_to_mean(mean: f64, value: f64, count: usize, power: f64) -> f64 {
        if power.is_infinite() { mean.max(value) } else { mean + value / count as f64 }
    }

    /// The position of the first of the greatest distances.
    pub fn greatest(prices: &[Self]) -> usize {
        (0..prices.len())
            .fold(0, |best, k| if prices[k].distance > prices[best].distance { k } else { best })
    }

    /// The derivative of `mean` by each value.
    pub fn shares(prices: &[Self], power: f64, out: &mut [f64]) {
        out.fill(0.0);
        if power.is_infinite() {
            out[Self::greatest(prices)] = 1.0;
        } else {
            out[..prices.len()].fill(1.0 / prices.len() as f64);
        }
    }
}

struct Mean<'a>(&'a [Price]);

impl Gaps for Mean<'_> {
    fn total(&self, term: impl Fn(f64) -> f64) -> f64 {
        self.0.iter().map(|price| term(price.distance) / self.0.len() as f64).sum()
    }
}

/// The derivative by one gap after another. It is 0 at a gap of 0.
pub struct GapDerivative {
    power: f64,
    unit: f64,
    factor: f64,
}

impl GapDerivative {
    /// Of `share` times the value.
    pub fn of_value(gaps: &impl Gaps, power: f64, share: f64) -> Self {
        match power {
            f64::INFINITY => Self { power, unit: gaps.widest(), factor: share },
            _ => Self { power, unit: 1.0, factor: share * power },
        }
    }

    /// Of the distance, which overflows at no power.
    pub fn of_distance(distance: f64, power: f64) -> Self {
        Self { power, unit: distance, factor: 1.0 }
    }

    /// The slope over the gap, if that is one safe number.
    pub fn rate(&self, mass: f64) -> Option<f64> {
        Some(self.factor * mass / self.unit).filter(|rate| self.power == 2.0 && rate.is_normal())
    }

    #[inline]
    pub fn at(&mut self, mass: f64, gap: f64) -> f64 {
        match self.power {
            _ if mass == 0.0 || gap == 0.0 => 0.0,
            2.0 => self.factor * mass * (gap / self.unit),
            1.0 => self.factor * mass * gap.signum(),
            // The first of the widest gaps takes the whole slope.
            f64::INFINITY if gap.abs() >= self.unit => {
                std::mem::take(&mut self.factor) * gap.signum()
            }
            f64::INFINITY => 0.0,
            _ => self.factor * mass * (gap.abs() / self.unit).powf(self.power - 1.0).copysign(gap),
        }
    }
}

#[inline]
pub fn raise(gap: f64, power: f64) -> f64 {
    match power {
        2.0 => gap * gap,
        1.0 => gap.abs(),
        _ => gap.abs().powf(power),
    }
}
