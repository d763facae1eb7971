//! Checked copies of the measures of a barycenter.

use crate::geometry::Sample;
use crate::input::{Measure, read_weights};
use crate::numeric::view;
use crate::runtime::{Allocator, Error, Result};
use crate::solver::{Gathering, Shares, load_points, named};

#[derive(Default)]
pub struct Members {
    pub shares: Shares,
    /// Their weights total 1. Those past the count of the shares are stale.
    samples: Vec<Sample>,
    /// Whether the totals may differ. Each sample then keeps its own, and the mass is the greatest.
    pub is_unbalanced: bool,
}

impl Members {
    /// If there is a cost of this many rows, the points are not read.
    pub fn load(&mut self, gathering: &Gathering<'_, '_>, cost_rows: Option<usize>) -> Result<()> {
        self.shares.load(gathering.measures.len, gathering.options.measure_weights.as_deref())?;
        let (is_kept, mut most) = (self.is_unbalanced && !gathering.options.normalize, 0.0);
        Allocator::allocating().reserve_many(
            &mut self.samples,
            gathering.measures.len,
            |allocator, k, sample| {
                let measure = if cost_rows.is_none() {
                    load_points(gathering, k, sample)?
                } else {
                    (gathering.measures.get)(k)?
                };
                named(k, |name| {
                    if let Some(rows) = cost_rows {
                        sample.reserve(allocator, measure.len(name, Some((rows, "rows")))?, 0)?;
                    }
                    let d = sample.dimension();
                    let total = read_weights(&measure, name, &mut sample.weights)?;
                    sample.weights.iter_mut().for_each(|weight| *weight /= total);
                    (sample.uniform, most) = (None, total.max(most));
                    sample.total = if is_kept { total } else { sample.total };
                    self.shares.admit(k, (total, d), gathering.options.normalize || is_kept)
                })
            },
        )?;
        self.shares.mass = if is_kept { most } else { self.shares.mass };
        Ok(())
    }

    pub fn samples(&self) -> &[Sample] {
        &self.samples[..self.shares.weights.len()]
    }

    pub fn dimension(&self) -> usize {
        self.samples[0].dimension()
    }

    pub fn measure(&self, k: usize) -> Measure<'_> {
        let sample = &self.samples[k];
        Measure::new().weights(&sample.weights[..]).points(view(
            sample.rows(),
            sample.len,
            sample.dimension(),
        ))
    }

    /// The copy that the option `support` holds, once its dimension is checked.
    pub fn support<'a>(&self, gathering: &Gathering<'a, '_>) -> Result<Option<&'a [f64]>> {
        match &gathering.options.support {
            Some(support) if support.cols != self.dimension() => Err(Error::Shape(text!(
                "support has {} columns, but measures[0].points has {}",
                support.cols,
                self.dimension()
            ))),
            support => Ok(support.as_ref().map(|support| &*support.values)),
        }
    }
}
