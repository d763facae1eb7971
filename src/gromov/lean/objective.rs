//! The objective of a plan of mass 1 by its moments G = sum T_ij x_i y_j', where x and y are rows of the
//! tables. It is concave in them, so the best plan for its gradient is never worse.

use super::features::{Columns, Features};
use crate::runtime::{Error, Result};
use crate::simd;

#[derive(Clone, Copy)]
pub struct Objective<'a> {
    pub features: &'a [Features; 2],
    pub columns: Columns,
    /// The columns of u that count.
    pub rank: usize,
    /// The factors of the linear and the quadratic term. They make the gradient's spread about 1.
    pub linear: f64,
    pub quadratic: f64,
    /// What 1 stands for.
    pub spread: f64,
}

impl<'a> Objective<'a> {
    pub fn new(
        features: &'a [Features; 2],
        columns: Columns,
        [linear, quadratic]: [f64; 2],
    ) -> Result<Self> {
        let own = |Features { variances, mean, .. }: &Features| {
            let (given, rest) = variances.split_at(columns.linear);
            [
                given.iter().sum::<f64>(),
                2.0 * rest[0] + 4.0 * simd::active().dot(&rest[1..], &rest[1..]),
                mean * mean,
            ]
        };
        let [first, second] = features.each_ref().map(own);
        let spread = linear * (first[0] + second[0]) + quadratic * (first[1] + second[1]);
        if !(spread + quadratic * (first[2] + second[2])).is_finite() {
            return Err(Error::Range(text!(
                "the objective overflows; scale the weights, the features or the structures down"
            )));
        }
        let spread = crate::geometry::or_one(spread);
        Ok(Self {
            features,
            columns,
            rank: columns.rank,
            linear: linear / spread,
            quadratic: quadratic / spread,
            spread,
        })
    }

    /// The first column of u, and the end of those that count.
    pub fn axes(self) -> std::ops::Range<usize> {
        self.columns.linear + 1..self.columns.linear + 1 + self.rank
    }

    /// The mean square of the difference in one column, without its means.
    fn mismatch(self, moments: &[f64], k: usize) -> f64 {
        self.features[0].variances[k] + self.features[1].variances[k]
            - 2.0 * moments[k * (self.columns.width() + 1)]
    }

    /// The mean cost between the given features.
    pub fn transport_cost(self, moments: &[f64]) -> f64 {
        let [first, second] = self.features;
        (0..self.columns.linear)
            .map(|k| (first.centre[k] - second.centre[k]).powi(2) + self.mismatch(moments, k))
            .sum()
    }

    pub fn structure_cost(self, moments: &[f64]) -> f64 {
        let own: f64 =
            self.features.iter().flat_map(|side| &side.variances[self.axes()]).map(|x| x * x).sum();
        (self.features[0].mean - self.features[1].mean).powi(2)
            + 2.0 * self.mismatch(moments, self.columns.linear)
            + 4.0 * (own - 2.0 * self.inner(moments, moments))
    }

    pub fn at(self, moments: &[f64]) -> f64 {
        self.linear * self.transport_cost(moments) + self.quadratic * self.structure_cost(moments)
    }

    /// The inner product of the parts that pair u with v.
    pub fn inner(self, first: &[f64], second: &[f64]) -> f64 {
        let rows = first.chunks(self.columns.width()).zip(second.chunks(self.columns.width()));
        rows.take(self.axes().end)
            .skip(self.axes().start)
            .map(|(p, q)| simd::active().dot(&p[self.axes()], &q[self.axes()]))
            .sum()
    }

    /// The squared distance between those parts.
    pub fn apart(self, first: &[f64], second: &[f64]) -> f64 {
        (self.inner(first, first) - 2.0 * self.inner(first, second) + self.inner(second, second))
            .max(0.0)
    }
}
