//! A line of points that is distributed over the ranks, cut into a piece of equal mass for each.
//!
//! Points that lie on a cut stay where they are. The pieces on either side end in one point that
//! stands for them all, so no number of ties can crowd a rank.

use super::line::Line;
use crate::geometry::Sample;
use crate::numeric::index_of;
use crate::runtime::{Allocator, Buffer, Ranks, Result, Sum};
use std::ops::Range;

/// The places that are tried at once for each cut.
const PROBES: usize = 3;

#[derive(Default)]
pub struct Cuts {
    /// Own points, in order, with their weights and the running total of those.
    pub own: Line,
    weights: Buffer<f64>,
    running: Buffer<f64>,
    /// The first and the last lie at the ends of the line.
    places: Buffer<f64>,
    bounds: Buffer<[u64; 2]>,
    /// The mass below each cut and up to it, or that up to each probe.
    masses: Buffer<f64>,
    /// Where the points of each rank begin in `piece`.
    starts: Buffer<usize>,
    pub piece: Sample,
}

/// Keys sort as their numbers do.
fn key(x: f64) -> u64 {
    x.to_bits() ^ ((x.to_bits().cast_signed() >> 63).cast_unsigned() | 1 << 63)
}

fn number(key: u64) -> f64 {
    f64::from_bits(key ^ (((!key).cast_signed() >> 63).cast_unsigned() | 1 << 63))
}

fn probe([low, high]: [u64; 2], k: usize) -> u64 {
    low + (u128::from(high - low) * (k as u128 + 1) / (PROBES as u128 + 1)) as u64
}

impl Cuts {
    /// `piece` is the expected length of a piece. One that is longer finds its own room.
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        len: usize,
        piece: usize,
        ranks: usize,
    ) -> Result<()> {
        self.own.reserve(allocator, len)?;
        allocator.reserve(&mut self.weights, len)?;
        allocator.reserve(&mut self.running, len + 1)?;
        allocator.reserve(&mut self.places, ranks + 1)?;
        allocator.reserve(&mut self.bounds, ranks - 1)?;
        allocator.reserve(&mut self.masses, PROBES * (ranks + 1))?;
        allocator.reserve(&mut self.starts, ranks + 1)?;
        self.piece.reserve(allocator, piece, 1)
    }

    /// Sorts own points, whose weights are those of `sample` times `factor`.
    pub fn sort(&mut self, values: &[f64], sample: &Sample, factor: f64) {
        self.own.sort(values);
        let mut total = Sum::default();
        self.running[0] = 0.0;
        for (k, &word) in self.own.words.iter().enumerate() {
            self.weights[k] = factor * sample.weight(index_of(word));
            total = total.plus(self.weights[k]);
            self.running[k + 1] = total.value().max(self.running[k]);
        }
    }

    /// The own points at a place.
    fn ties(&self, place: f64) -> Range<usize> {
        self.own.values.partition_point(|&x| x < place)
            ..self.own.values.partition_point(|&x| x <= place)
    }

    /// The own points inside a rank's piece.
    fn inside(&self, rank: usize) -> Range<usize> {
        let first = self.ties(self.places[rank]).end;
        first..self.ties(self.places[rank + 1]).start.max(first)
    }

    /// Finds each cut as the least place up to which there is its share of the mass, and returns the mass.
    fn search(&mut self, ranks: Ranks<'_>) -> f64 {
        let (count, values) = (ranks.count(), &*self.own.values);
        let (mass, mut ends) =
            (ranks.total(self.running[values.len()]), [values[0], -values[values.len() - 1]]);
        ranks.min(&mut ends);
        (self.places[0], self.places[count]) = (ends[0], -ends[1]);
        self.bounds.fill([key(ends[0]).min(key(-ends[1])) - 1, key(-ends[1])]);
        while self.bounds.iter().any(|[low, high]| high - low > 1) {
            let masses = &mut self.masses[..PROBES * self.bounds.len()];
            for (at, mass) in masses.iter_mut().enumerate() {
                let place = number(probe(self.bounds[at / PROBES], at % PROBES));
                *mass = self.running[values.partition_point(|&x| x <= place)];
            }
            ranks.sum(masses);
            for (k, (bounds, masses)) in
                self.bounds.iter_mut().zip(masses.chunks(PROBES)).enumerate()
            {
                let short = masses
                    .iter()
                    .take_while(|&&found| found < mass * (k + 1) as f64 / count as f64)
                    .count();
                let low = if short > 0 { probe(*bounds, short - 1) } else { bounds[0] };
                *bounds = [
                    low,
                    if short < PROBES { probe(*bounds, short).max(low + 1) } else { bounds[1] },
                ];
            }
        }
        for k in 1..count {
            self.places[k] = number(self.bounds[k - 1][1]).max(self.places[k - 1]);
        }
        mass
    }

    /// Fills `piece` with this rank's part of the mass, in no order.
    pub fn deal(&mut self, ranks: Ranks<'_>) -> Result<()> {
        let (mass, rank, count) = (self.search(ranks), ranks.own(), ranks.count());
        for k in 0..=count {
            let ties = self.ties(self.places[k]);
            (self.masses[2 * k], self.masses[2 * k + 1]) =
                (self.running[ties.start], self.running[ties.end]);
        }
        ranks.sum(&mut self.masses[..2 * (count + 1)]);
        ranks.agreed()?;
        (self.starts[0], self.starts[rank + 1]) = (1, self.inside(rank).len());
        for [to, from] in ranks.turns() {
            ranks.swap([to, from], &[self.inside(to).len()], &mut self.starts[from + 1..][..1]);
        }
        ranks.agreed()?;
        (0..count).for_each(|k| self.starts[k + 1] += self.starts[k]);
        let last = self.starts[count];
        self.piece.reserve(&mut Allocator::allocating(), last + 1, 1)?;
        ranks.agreed()?;
        for [to, from] in std::iter::once([rank; 2]).chain(ranks.turns()) {
            let (sent, allocator) = (self.inside(to), self.starts[from]..self.starts[from + 1]);
            for (own, piece) in [
                (&self.own.values, &mut self.piece.points),
                (&self.weights, &mut self.piece.weights),
            ] {
                pass(ranks, [to, from], &own[sent.clone()], &mut piece[allocator.clone()]);
            }
        }
        let [low, high] = [rank, rank + 1].map(|k| mass * k as f64 / count as f64);
        let Sample { points, weights, .. } = &mut self.piece;
        (points[0], points[last]) = (self.places[rank], self.places[rank + 1]);
        weights[0] = (self.masses[2 * rank + 1].min(high) - low).max(0.0);
        weights[last] = if points[last] > points[0] {
            (high - self.masses[2 * rank + 2]).max(0.0)
        } else {
            0.0
        };
        Ok(())
    }

    /// Brings a number for each point of the piece home, to `out` in the order of `own`. Points on a
    /// cut share the sum of both pieces' numbers by weight if `is_extensive`, and else all get the same.
    pub fn collect(
        &mut self,
        ranks: Ranks<'_>,
        (found, is_extensive): (&[f64], bool),
        on_cuts: &mut [f64],
        out: &mut [f64],
    ) {
        let (rank, count) = (ranks.own(), ranks.count());
        on_cuts.fill(0.0);
        on_cuts[rank] = found[0];
        if is_extensive || rank + 1 == count {
            on_cuts[rank + 1] = found[self.starts[count]];
        }
        ranks.sum(on_cuts);
        out.fill(0.0);
        for [to, from] in std::iter::once([rank; 2]).chain(ranks.turns()) {
            pass(
                ranks,
                [to, from],
                &found[self.starts[to]..self.starts[to + 1]],
                &mut out[self.inside(from)],
            );
        }
        for (k, &number) in on_cuts.iter().enumerate() {
            let mass = self.masses[2 * k + 1] - self.masses[2 * k];
            for at in self.ties(self.places[k]) {
                match is_extensive {
                    true if mass > 0.0 => out[at] += number * (self.weights[at] / mass),
                    true => {}
                    false => out[at] = number,
                }
            }
        }
    }
}

/// `Ranks::swap`, also with oneself.
fn pass(ranks: Ranks<'_>, [to, from]: [usize; 2], sent: &[f64], received: &mut [f64]) {
    if to == ranks.own() {
        received.copy_from_slice(sent)
    } else {
        ranks.swap([to, from], sent, received)
    }
}
