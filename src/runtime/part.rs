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
    /// The points of this rank that count, of the `held` that it holds.
    pub fn own_len(self, held: usize) -> usize {
        match self.counts.get(self.ranks.own()) {
            Some(&count) => count,
            None if self.ranks.exist() => self.ranks.slice(self.whole).len(),
            None => held,
        }
    }

    /// Writes the items of all ranks, in their order.
    pub fn gather(self, own: &[f64], all: &mut [f64]) {
        let len = self.own_len(own.len());
        all.fill(0.0);
        all[self.first..self.first + len].copy_from_slice(&own[..len]);
        self.ranks.sum(all);
    }

    /// Writes this rank's items of `all`, and `absent` for a point that does not count.
    pub fn take(self, all: &[f64], absent: f64, own: &mut [f64]) {
        let len = self.own_len(own.len());
        own[..len].copy_from_slice(&all[self.first..self.first + len]);
        own[len..].fill(absent);
    }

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
