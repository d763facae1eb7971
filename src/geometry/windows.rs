//! The soft minima of one line of a separable cost, term by term. Under a Monge cost, the terms that
//! matter to one result bound those of the results on either side, so each needs only a window.

use crate::runtime::{Result, Team};
use crate::simd::{self, PANEL};
use std::array::from_fn;
use std::ops::Range;

/// A term this many epsilons above the least is lost in the rounding of their sum.
pub const NEGLIGIBLE: f64 = 42.0;

pub struct Sums<'a> {
    pub line: &'a [f64],
    pub costs: &'a [f64],
    /// Of the cost, from one result to the next, and from one term to the next.
    pub strides: [usize; 2],
    pub epsilon: f64,
    pub is_monge: bool,
    /// Where the results and the terms lie, if the cost is Monge and their squared distance.
    pub places: Option<[&'a [f64]; 2]>,
    pub team: Team<'a>,
}

impl Sums<'_> {
    /// Writes the results from `first` on, in which only `terms` matter.
    pub fn write(
        &self,
        first: usize,
        out: &mut [f64],
        terms: Range<usize>,
        spare: &mut [f64],
    ) -> Result<()> {
        let ([down, across], simd) = (self.strides, simd::active());
        if out.is_empty() {
            return Ok(());
        } else if out.len() >= 64 && out.len() * terms.len() >= 1 << 18 {
            self.team.proceed()?;
        }
        let (values, line) = (&mut spare[terms.clone()], &self.line[terms.clone()]);
        let Some([results, places]) = self.places else {
            let (middle, costs) = (out.len() / 2, &self.costs[(first + out.len() / 2) * down..]);
            values
                .iter_mut()
                .zip(terms.clone())
                .for_each(|(value, j)| *value = self.line[j] + costs[j * across]);
            let (least, window) = self.window(values);
            let [before, after] = self.halves(terms, window.clone());
            let (window, rate) = (&mut values[window], 1.0 / self.epsilon);
            window.iter_mut().for_each(|x| *x = (least - *x) * rate);
            simd.exp(window);
            out[middle] = least - self.epsilon * simd.total(window).ln();
            self.write(first, &mut out[..middle], before, spare)?;
            return self.write(first + middle + 1, &mut out[middle + 1..], after, spare);
        };
        let places = &places[terms.clone()];
        if out.len() <= PANEL {
            let at = from_fn(|lane| results[first + lane.min(out.len() - 1)]);
            let [minima, mut sums] = simd.window_sums(&at, line, places, 1.0 / self.epsilon);
            simd.log(&mut sums);
            out.iter_mut()
                .zip(minima)
                .zip(sums)
                .for_each(|((out, least), log)| *out = least - self.epsilon * log);
            return Ok(());
        }
        let middle = (out.len() / 2).next_multiple_of(PANEL);
        let at = results[first + middle];
        values
            .iter_mut()
            .zip(line)
            .zip(places)
            .for_each(|((out, x), place)| *out = x + (at - place) * (at - place));
        let [before, after] = self.halves(terms, self.window(values).1);
        self.write(first, &mut out[..middle], before, spare)?;
        self.write(first + middle, &mut out[middle..], after, spare)
    }

    /// The least of the values, and the run that holds all which matter.
    fn window(&self, values: &[f64]) -> (f64, Range<usize>) {
        let least = simd::active().span(values).0.min(f64::MAX);
        let matters = |value: &f64| *value <= least + NEGLIGIBLE * self.epsilon;
        let low = values.iter().position(matters).unwrap_or(0);
        (least, low..values.iter().rposition(matters).map_or(values.len(), |last| last + 1))
    }

    /// The terms that matter before and after the result which has this window among them.
    fn halves(&self, terms: Range<usize>, window: Range<usize>) -> [Range<usize>; 2] {
        match self.is_monge {
            true => [terms.start..terms.start + window.end, terms.start + window.start..terms.end],
            false => [terms.clone(), terms],
        }
    }
}
