//! One rank's part of a measure that is spread over the ranks.

use super::{Kind, Matrix, Measure};
use crate::runtime::{Ranks, Stream};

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

/// What the ranks know of each other's sizes.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct RankSizes {
    pub ranks: usize,
    pub whole: [usize; 2],
    pub largest: [usize; 2],
    /// Whether the target is spread too.
    pub is_ring: bool,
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

impl<'a> Measure<'a> {
    /// This rank's even part of packed points and weights that every rank holds.
    pub(crate) fn own_slice(self, ranks: Ranks<'a>) -> Self {
        let (Some(Matrix(Kind::F64(points))), Some(Matrix(Kind::F64(weights)))) =
            (self.points, self.weights)
        else {
            unreachable!("the solver has packed them")
        };
        let (rows, whole) = (ranks.slice(points.nrows()), points.nrows());
        let part = Part {
            ranks,
            first: rows.start,
            whole,
            largest: whole.div_ceil(ranks.count()),
            counts: &[],
        };
        let own = match rows.len() {
            0 => Self::new().points(points.subrows(0, 1)).weights(&[0.0][..]),
            len => Self::new()
                .points(points.subrows(rows.start, len))
                .weights(weights.subrows(rows.start, len)),
        };
        Self { part, ..own }
    }
}
