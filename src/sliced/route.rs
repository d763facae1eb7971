//! A cloud in the order of a Hilbert curve, and the transport between two such orders.

use super::box_curve::BoxCurve;
use super::line::Line;
use super::median_curve::MedianCurve;
use super::places::Places;
use super::price::{GapDerivative, Gaps, raise};
use crate::geometry::Sample;
use crate::numeric::index_of;
use crate::plan::Monotone;
use crate::runtime::{Allocator, Result, Team};

/// The Hilbert curve that orders a cloud.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Curve {
    /// Splits the points at their medians, until each stands alone.
    #[default]
    Adaptive,
    /// Halves the bounding box `order` times along each axis.
    Box,
}

#[derive(Default)]
pub struct Route {
    pub line: Line,
    grid: BoxCurve,
    medians: MedianCurve,
}

impl Route {
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        (len, d): (usize, usize),
        (curve, order): (Curve, u32),
    ) -> Result<()> {
        self.line.reserve(allocator, len)?;
        if curve == Curve::Box {
            self.grid.reserve(allocator, len, d, order)
        } else {
            self.medians.reserve(allocator, len)
        }
    }

    pub fn follow(&mut self, curve: Curve, places: Places<'_>, sample: &Sample, team: Team<'_>) {
        match curve {
            Curve::Adaptive => self.medians.order(places, &mut self.line.words, team),
            Curve::Box => self.grid.order(places, &mut self.line),
        }
        self.line.weigh(sample);
    }
}

/// A plan between two orders, priced on the coordinates of their points.
pub struct Pairing<'a> {
    pub plan: Monotone<'a>,
    pub places: [Places<'a>; 2],
    /// The source's origin less the target's.
    pub shift: &'a [f64],
}

impl Pairing<'_> {
    #[inline(always)]
    fn gaps(&self, i: usize, j: usize) -> impl Iterator<Item = f64> {
        let ([x, y], [a, b]) = (self.places, self.plan.sides);
        let (i, j) = (a.index(i), b.index(j));
        self.shift.iter().enumerate().map(move |(k, shift)| x.at(i, k) - y.at(j, k) + shift)
    }

    /// Calls `add([source, target], axis, term)`, where the terms sum to the derivatives by the
    /// source's places, and to minus those by the target's.
    pub fn derivatives(
        &self,
        mut slope: GapDerivative,
        mut add: impl FnMut([usize; 2], usize, f64),
    ) {
        self.plan.walk(|i, j, mass| {
            let points = [self.plan.sides[0].index(i), self.plan.sides[1].index(j)];
            self.gaps(i, j)
                .enumerate()
                .for_each(|(axis, gap)| add(points, axis, slope.at(mass, gap)));
        });
    }

    /// As `Monotone::potentials`.
    pub fn potentials(&self, power: f64, out: [&mut [f64]; 2], team: Team<'_>) {
        self.plan.potentials(|i, j| self.gaps(i, j).map(|gap| raise(gap, power)).sum(), out, team);
    }
}

impl Gaps for Pairing<'_> {
    fn total(&self, term: impl Fn(f64) -> f64) -> f64 {
        const AHEAD: usize = 12;
        let (mut total, last) = (0.0, self.shift.len() - 1);
        self.plan.walk(
            #[inline(always)]
            |i, j, mass| {
                for (side, rank) in [i, j].into_iter().enumerate() {
                    if let Some(&word) = self.plan.sides[side].words.get(rank + AHEAD) {
                        [0, last.min(8), last.min(16), last.min(24)]
                            .into_iter()
                            .for_each(|axis| self.places[side].prefetch(index_of(word), axis));
                    }
                }
                if mass > 0.0 {
                    total += mass * self.gaps(i, j).map(&term).sum::<f64>();
                }
            },
        );
        total
    }
}
