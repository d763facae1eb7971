//! A point as its norm and the signs of its products with shared Gaussian directions.

use crate::runtime::{Allocator, Buffer, Result, Stream, Team};
use crate::simd;
use std::f64::consts::PI;

#[derive(Default)]
pub struct Sketcher {
    /// Those of one word of signs.
    directions: Buffer<f64>,
    /// For each count of unlike signs, 2 - 2 cos of the angle that it stands for.
    chords: Buffer<f64>,
}

impl Sketcher {
    /// The 8-byte words of a point's sketch.
    pub fn width(bits: usize) -> usize {
        1 + bits.div_ceil(64)
    }

    pub fn prepare(&mut self, bits: usize, d: usize) -> Result<()> {
        Allocator::allocating().reserve(&mut self.directions, 64 * d)?;
        Allocator::allocating().reserve(&mut self.chords, bits + 1)?;
        for (unlike, chord) in self.chords.iter_mut().enumerate() {
            *chord = (2.0 * (0.5 * PI * unlike as f64 / bits as f64).sin()).powi(2);
        }
        Ok(())
    }

    pub fn write(
        &mut self,
        points: &[f64],
        seed: u64,
        team: Team<'_>,
        out: &mut [f64],
    ) -> Result<()> {
        let (simd, d, bits) = (simd::active(), self.directions.len() / 64, self.chords.len() - 1);
        let width = Self::width(bits);
        points
            .chunks(d)
            .zip(out.chunks_mut(width))
            .for_each(|(x, out)| out[0] = simd.dot(x, x).sqrt());
        for word in 1..width {
            let directions = &mut self.directions[..d * (bits - 64 * (word - 1)).min(64)];
            Stream::new(seed, word).fill_normal(directions);
            team.each(points.chunks(64 * d).zip(out.chunks_mut(64 * width)), |(points, out)| {
                for (x, out) in points.chunks(d).zip(out.chunks_mut(width)) {
                    let signs = directions.chunks(d).fold(0, |signs, direction| {
                        signs << 1 | u64::from(simd.dot(x, direction) > 0.0)
                    });
                    out[word] = f64::from_bits(signs);
                }
            })?;
        }
        Ok(())
    }

    /// The estimated squared distances from each own sketch to each other one.
    pub fn write_costs(
        &self,
        own: &[f64],
        others: &[f64],
        team: Team<'_>,
        out: &mut [f64],
    ) -> Result<()> {
        let width = Self::width(self.chords.len() - 1);
        team.each(own.chunks(width).zip(out.chunks_mut(others.len() / width)), |(x, out)| {
            for (out, y) in out.iter_mut().zip(others.chunks(width)) {
                let unlike: u32 = x[1..]
                    .iter()
                    .zip(&y[1..])
                    .map(|(x, y)| (x.to_bits() ^ y.to_bits()).count_ones())
                    .sum();
                *out = (x[0] - y[0]).powi(2) + x[0] * y[0] * self.chords[unlike as usize];
            }
        })?;
        Ok(())
    }
}
