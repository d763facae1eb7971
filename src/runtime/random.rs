//! Seeded streams, one an item, so that no result depends on which thread draws it.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};

pub struct Stream(Xoshiro256PlusPlus);

impl Stream {
    pub fn new(seed: u64, item: usize) -> Self {
        // Mixed first, so that neighbouring seeds share no streams.
        let key = Xoshiro256PlusPlus::seed_from_u64(seed).next_u64();
        Self(Xoshiro256PlusPlus::seed_from_u64(key ^ item as u64))
    }

    /// Strictly between 0 and 1. Made from raw bits, whose sequence `rand` keeps across versions.
    pub fn unit(&mut self) -> f64 {
        ((self.0.next_u64() >> 12) as f64 + 0.5) / (1u64 << 52) as f64
    }

    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.0.next_u64()) * bound as u128) >> 64) as usize
    }

    /// Indices drawn by weight, one from each of `count` equal shares of the total, in order.
    pub fn strata(
        &mut self,
        weights: impl Iterator<Item = f64> + Clone,
        count: usize,
    ) -> impl Iterator<Item = usize> {
        let total = weights.clone().sum();
        self.strata_within(weights, count, [-0.0, f64::INFINITY, total]).flatten()
    }

    /// `strata`, for the weights that lie from `before` to `after` in a longer list. Draws that fall
    /// elsewhere are `None`.
    pub fn strata_within(
        &mut self,
        weights: impl Iterator<Item = f64>,
        count: usize,
        [before, after, total]: [f64; 3],
    ) -> impl Iterator<Item = Option<usize>> {
        let width = total / count as f64;
        let mut rest = weights.enumerate().filter(|&(_, weight)| weight > 0.0);
        let (mut index, mut reached) = (0, before);
        (0..count).map(move |k| {
            let level = (k as f64 + self.unit()) * width;
            while reached < level
                && let Some((next, weight)) = rest.next()
            {
                (index, reached) = (next, reached + weight);
            }
            let is_elsewhere =
                (before > 0.0 && level <= before) || (after < total && level > after);
            (!is_elsewhere).then_some(index)
        })
    }

    pub fn fill_normal(&mut self, out: &mut [f64]) {
        for pair in out.chunks_mut(2) {
            let radius = (-2.0 * self.unit().ln()).sqrt();
            let (sine, cosine) = (std::f64::consts::TAU * self.unit()).sin_cos();
            pair.copy_from_slice(&[radius * cosine, radius * sine][..pair.len()]);
        }
    }
}
