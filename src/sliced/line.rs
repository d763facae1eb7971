//! Points in order along a line, and the transport between two such lines.

use super::price::{GapDerivative, Gaps, Price, raise};
use crate::geometry::Sample;
use crate::input::Balance;
use crate::numeric::{Word, index_of, sort_plain, sort_values};
use crate::plan::{Monotone, Order};
use crate::runtime::{Allocator, Buffer, Result, Team};
use crate::simd;
use bytemuck::{cast_slice, cast_slice_mut};

#[derive(Default)]
pub struct Line {
    pub words: Buffer<Word>,
    /// By rank.
    pub values: Buffer<f64>,
    /// Room for the sort, and then the weights by rank.
    spare: Buffer<Word>,
}

impl Line {
    pub fn reserve(&mut self, allocator: &mut Allocator, len: usize) -> Result<()> {
        allocator.reserve_each([&mut self.words, &mut self.spare], len)?;
        allocator.reserve(&mut self.values, len)
    }

    /// `values` are finite, and may be followed by padding.
    pub fn sort(&mut self, values: &[f64]) {
        sort_values(
            &values[..self.words.len()],
            &mut self.words,
            &mut self.spare,
            &mut self.values,
        );
    }

    /// Sorts and weighs. Unless `indexed`, the line may be good for pricing only.
    pub fn arrange(&mut self, values: &[f64], sample: &Sample, indexed: bool) {
        if indexed || sample.uniform.is_none() {
            self.sort(values);
            return self.weigh(sample);
        }
        let (spare, bins) = (cast_slice_mut(&mut self.spare), cast_slice_mut(&mut self.words));
        sort_plain(&values[..sample.len], &mut self.values, spare, bins);
    }

    /// Negates the values, and keeps them in order.
    pub fn mirror(&mut self) {
        self.words.reverse();
        self.spare.reverse();
        self.values.reverse();
        self.values.iter_mut().for_each(|value| *value = -*value);
    }

    /// Fetches the weights, once the order is final.
    pub fn weigh(&mut self, sample: &Sample) {
        if sample.uniform.is_none() {
            let weights: &mut [f64] = cast_slice_mut(&mut self.spare);
            weights
                .iter_mut()
                .zip(&*self.words)
                .for_each(|(out, &word)| *out = sample.weights[index_of(word)]);
        }
    }

    /// Puts values that are in the order of the ranks into that of the points.
    pub fn unsort(words: &[Word], by_rank: &[f64], out: &mut [f64]) {
        words.iter().zip(by_rank).for_each(|(&word, &value)| out[index_of(word)] = value);
    }
}

pub fn couple<'a>(lines: [&'a Line; 2], samples: [&Sample; 2], balance: Balance) -> Monotone<'a> {
    let sides = [0, 1].map(|side| Order {
        words: &lines[side].words,
        weights: if samples[side].uniform.is_some() { &[] } else { cast_slice(&lines[side].spare) },
        factor: samples[side].uniform.unwrap_or(1.0) * balance.factors[side],
    });
    Monotone { sides, mass: balance.mass }
}

/// The optimal plan between two sorted lines.
pub struct Coupling<'a> {
    pub plan: Monotone<'a>,
    values: [&'a [f64]; 2],
    /// The source's origin less the target's.
    shift: f64,
}

impl<'a> Coupling<'a> {
    pub fn new(lines: [&'a Line; 2], samples: [&Sample; 2], balance: Balance, shift: f64) -> Self {
        Self {
            plan: couple(lines, samples, balance),
            values: lines.map(|line| &*line.values),
            shift,
        }
    }

    #[inline]
    fn gap(&self, i: usize, j: usize) -> f64 {
        self.values[0][i] - self.values[1][j] + self.shift
    }

    /// Calls `add(side, point, place, term)` with terms whose sums are the derivatives by the places.
    #[inline]
    pub fn derivatives(
        &self,
        mut slope: GapDerivative,
        mut add: impl FnMut(usize, usize, f64, f64),
    ) {
        self.plan.walk(|i, j, mass| {
            let term = slope.at(mass, self.gap(i, j));
            add(0, self.plan.sides[0].index(i), self.values[0][i], term);
            add(1, self.plan.sides[1].index(j), self.values[1][j], -term);
        });
    }

    /// `derivatives`, in one plain loop, if the plan pairs equal ranks and the slope is linear.
    pub fn write_matched_derivatives(
        &self,
        slope: &GapDerivative,
        [source, target]: &mut [&mut [f64]; 2],
    ) -> bool {
        let Some(rate) = self.plan.matched_mass().and_then(|mass| slope.rate(mass)) else {
            return false;
        };
        let [first, second] =
            [0, 1].map(|side| self.plan.sides[side].words.iter().zip(self.values[side]));
        for ((&i, x), (&j, y)) in first.zip(second) {
            let term = rate * (x - y + self.shift);
            (source[index_of(i)], target[index_of(j)]) = (term, -term);
        }
        true
    }

    /// As `Monotone::potentials`.
    pub fn potentials(&self, power: f64, out: [&mut [f64]; 2], team: Team<'_>) {
        self.plan.potentials(|i, j| raise(self.gap(i, j), power), out, team);
    }

    /// The price and the L1 error of the marginals, in one walk.
    pub fn residual(&self, power: f64) -> (Price, f64) {
        let mut total = 0.0;
        let error = self.plan.walk(|i, j, mass| total += mass * raise(self.gap(i, j), power));
        (
            Price::from_total(
                if power.is_finite() { total } else { f64::NAN },
                self,
                self.plan.mass,
                power,
            ),
            error,
        )
    }
}

impl Gaps for Coupling<'_> {
    fn total(&self, term: impl Fn(f64) -> f64) -> f64 {
        let mut total = 0.0;
        self.plan.walk(|i, j, mass| {
            if mass > 0.0 {
                total += mass * term(self.gap(i, j));
            }
        });
        total
    }

    fn plain_total(&self, squared: bool) -> f64 {
        match self.plan.matched_mass() {
            Some(mass) => {
                mass * simd::active().gap_sum(self.values[0], self.values[1], self.shift, squared)
            }
            None if squared => self.total(|gap| gap * gap),
            None => self.total(f64::abs),
        }
    }
}
