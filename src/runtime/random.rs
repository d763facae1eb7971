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

    pub fn fill_normal(&mut self, out: &mut [f64]) {
        for pair in out.chunks_mut(2) {
            let radius = (-2.0 * self.unit().ln()).sqrt();
            let (sine, cosine) = (std::f64::consts::TAU * self.unit()).sin_cos();
            pair.copy_from_slice(&[radius * cosine, radius * sine][..pair.len()]);
        }
    }
}
