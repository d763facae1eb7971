//! A periodic box, in which two points are as far apart as their nearest images.

use crate::input::Matrix;
use crate::runtime::{Error, Result};

/// The most axes of a box.
const MOST_AXES: usize = 16;
/// Past these, the squares of gaps could leave the range of a double.
const LENGTHS: std::ops::RangeInclusive<f64> = 1e-100..=1e100;

/// The length of each axis, which is infinite for an open one. Open space has no lengths.
#[derive(Clone, Copy, Debug, Default)]
pub struct Period {
    len: usize,
    lengths: [f64; MOST_AXES],
}

impl PartialEq for Period {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.lengths() == other.lengths()
    }
}

impl Period {
    pub const OPEN: Self = Self { len: 0, lengths: [0.0; MOST_AXES] };

    pub fn copy(given: Matrix<'_>) -> Result<Self> {
        let mut own = Self { len: given.vector_len("period")?, ..Self::OPEN };
        if !(1..=MOST_AXES).contains(&own.len) {
            return Err(Error::Option(text!(
                "option period has {} lengths; it must have from 1 to {MOST_AXES}",
                own.len
            )));
        }
        given.read_vector("period", &mut own.lengths[..own.len])?;
        match own.lengths().iter().position(|&x| !LENGTHS.contains(&x) && x != f64::INFINITY) {
            Some(k) => Err(Error::Option(text!(
                "period[{k}] is {:?}; a length must be from 1e-100 to 1e100, or inf for an open axis",
                own.lengths[k]
            ))),
            None => Ok(own),
        }
    }

    #[inline]
    pub fn lengths(&self) -> &[f64] {
        &self.lengths[..self.len]
    }

    #[inline]
    pub fn is_open(&self) -> bool {
        self.len == 0
    }

    pub fn check_columns(&self, d: usize) -> Result<()> {
        if self.is_open() || d == self.len {
            return Ok(());
        }
        Err(Error::Shape(text!(
            "option period has the size {}, but the points have {d} columns",
            self.len
        )))
    }

    /// The image of a coordinate, or of a gap, that is nearest to 0.
    #[inline]
    pub fn centred(&self, axis: usize, x: f64) -> f64 {
        match self.lengths().get(axis) {
            Some(&length) if !(-0.5 * length..0.5 * length).contains(&x) => {
                let rest = if x.abs() < length { x } else { x % length };
                if (-0.5 * length..0.5 * length).contains(&rest) {
                    rest
                } else {
                    rest - length.copysign(rest)
                }
            }
            _ => x,
        }
    }

    /// The image of a coordinate from 0 to the length.
    pub fn in_box(&self, axis: usize, x: f64) -> f64 {
        match self.lengths().get(axis) {
            Some(&length) if length.is_finite() => x.rem_euclid(length) % length,
            _ => x,
        }
    }
}
