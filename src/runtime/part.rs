//! One rank's part of a measure that is distributed over the ranks.

use super::random::Stream;
use super::ranks::Ranks;

/// By default the measure is whole. A rank without points holds one of no weight, which is not counted.
#[derive(Clone, Copy, Debug, Default)]
pub struct Part<'a> {
    pub ranks: Ranks<'a>,
    /// The points on earlier ranks.
    pub first: usize,
    /// The points on all ranks, and the most on any.
    pub whole: usize,
    pub largest: usize,
    /// The points on each rank, unless the measure was cut by `Measure::own_slice`.
    pub counts: &'a [usize],
}

impl Part<'_> {
    /// `Stream::strata` over all ranks. Draws that fall on another are `None`.
    pub fn strata(
        self,
        stream: &mut Stream,
        weights: &[f64],
        count: usize,
    ) -> impl Iterator<Item = Option<usize>> {
        let weights = weights.iter().copied();
        stream.strata_within(weights.clone(), count, self.ranks.running(weights.sum()))
    }
}
