//! Kernels for projections: their keys for sorting, their gaps, and their derivatives.

use super::{PANEL, lesser};

/// One coordinate of the points of a panel.
pub type Lanes = [f64; PANEL];

/// Folds the items of two slices into one running total a lane.
#[inline(always)]
fn fold_lanes(x: &[f64], y: &[f64], start: f64, step: impl Fn(f64, f64, f64) -> f64) -> Lanes {
    let ((xs, x_tail), (ys, y_tail)) = (x.as_chunks::<PANEL>(), y.as_chunks::<PANEL>());
    let mut totals = [start; PANEL];
    for (x, y) in xs.iter().zip(ys) {
        for lane in 0..PANEL {
            totals[lane] = step(totals[lane], x[lane], y[lane]);
        }
    }
    for (&x, &y) in x_tail.iter().zip(y_tail) {
        totals[0] = step(totals[0], x, y);
    }
    totals
}

kernel! {
    /// The least and the greatest value. None may be NaN.
    pub fn span(simd, values: &[f64]) -> (f64, f64) {
        let (head, tail) = S::as_simd_f64s(values);
        let (mut low, mut high) = (simd.splat_f64s(values[0]), simd.splat_f64s(values[0]));
        for &x in head {
            (low, high) = (simd.min_f64s(low, x), simd.max_f64s(high, x));
        }
        let ends = (simd.reduce_min_f64s(low), simd.reduce_max_f64s(high));
        tail.iter().fold(ends, |(low, high), &x| (lesser(low, x), high.max(x)))
    }

    /// Puts (value - low) * scale, rounded, in the high half of each word, which must hold it.
    /// The low half stays, or with `numbered` becomes the word's position.
    pub fn quantise(_simd, values: &[f64], low: f64, scale: f64, numbered: bool, words: &mut [u64]) {
        // Adding this leaves the nearest whole number in the low bits.
        const ROUNDER: f64 = (1u64 << 52) as f64;
        for (position, (word, value)) in words.iter_mut().zip(values).enumerate() {
            let index = if numbered { position as u64 } else { *word & 0xffff_ffff };
            *word = ((value - low) * scale + ROUNDER).to_bits() << 32 | index;
        }
    }

    /// The sum of |x - y + shift|, or of its square.
    pub fn gap_sum(_simd, x: &[f64], y: &[f64], shift: f64, squared: bool) -> f64 {
        let totals = if squared {
            fold_lanes(x, y, 0.0, |total, x, y| total + (x - y + shift) * (x - y + shift))
        } else {
            fold_lanes(x, y, 0.0, |total, x, y| total + (x - y + shift).abs())
        };
        totals.iter().sum()
    }

    /// out[k][lane] += factors[k] * values[lane].
    pub fn add_outer(_simd, factors: &[f64], values: &Lanes, out: &mut [Lanes]) {
        let values = *values;
        for (out, factor) in out.iter_mut().zip(factors) {
            for lane in 0..PANEL {
                out[lane] += factor * values[lane];
            }
        }
    }

    /// out[k][lane] += panel[k][lane] * values[lane].
    pub fn add_weighted(_simd, panel: &[Lanes], values: &Lanes, out: &mut [Lanes]) {
        let values = *values;
        for (out, coordinate) in out.iter_mut().zip(panel) {
            for lane in 0..PANEL {
                out[lane] += coordinate[lane] * values[lane];
            }
        }
    }
}
