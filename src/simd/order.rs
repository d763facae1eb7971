//! Kernels for sorting and selecting.

use super::{PANEL, lesser};

/// Adding this leaves the nearest whole number in the low bits.
const ROUNDER: f64 = (1u64 << 52) as f64;

#[inline(always)]
pub fn greater(x: f64, y: f64) -> f64 {
    if x > y { x } else { y }
}

/// Asks for `values[at]` to be brought into cache. `at` may lie past the end.
#[inline(always)]
#[allow(unsafe_code, unused_variables)]
pub fn prefetch<T>(values: &[T], at: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch reads nothing and cannot fault. Sorting and pricing wait on memory without it.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(values.as_ptr().wrapping_add(at).cast());
    }
}

impl super::Level {
    /// The greatest magnitude, or 0 if there is none. No value may be NaN.
    pub fn largest(self, values: &[f64]) -> f64 {
        if values.is_empty() {
            return 0.0;
        }
        let (low, high) = self.span(values);
        high.max(-low)
    }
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
        for (position, (word, value)) in words.iter_mut().zip(values).enumerate() {
            let index = if numbered { position as u64 } else { *word & 0xffff_ffff };
            *word = ((value - low) * scale + ROUNDER).to_bits() << 32 | index;
        }
    }

    /// Bin 1 begins at `axis.0`, and there are `axis.1` bins a unit. The ends take what lies beyond.
    pub fn find_bins(_simd, values: &[f64], axis: (f64, f64), count: usize, bins: &mut [u16]) {
        for (bin, value) in bins.iter_mut().zip(values) {
            let place = greater((value - axis.0) * axis.1 + 0.501, 0.0);
            *bin = (lesser(place, (count - 1) as f64) + ROUNDER).to_bits() as u16;
        }
    }

    /// Sorts values that are out of order only within runs of up to four.
    pub fn exchange_neighbours(_simd, values: &mut [f64]) {
        for pass in 0..4 {
            for pair in values[pass % 2..].as_chunks_mut::<2>().0 {
                *pair = [lesser(pair[0], pair[1]), greater(pair[1], pair[0])];
            }
        }
    }

    /// The position of the first value that is above the next.
    pub fn first_descent(_simd, values: &[f64]) -> Option<usize> {
        let mut at = 0;
        while let Some(run) = values[at..].first_chunk::<33>() {
            if (0..32).fold(false, |falls, k| falls | (run[k + 1] < run[k])) {
                break;
            }
            at += 32;
        }
        values[at..].windows(2).position(|pair| pair[1] < pair[0]).map(|ahead| at + ahead)
    }

    /// How many keys are below `bound`, the greatest of them, and the least of the others.
    /// Where either kind is missing, the other kind's far end stands in.
    pub fn count_below(_simd, keys: &[i32], bound: i32) -> (usize, i32, i32) {
        // As unsigned differences, the keys below the bound wrap round to the top.
let (mut count, mut below, mut above) = (0u32, 0, u32::MAX);
        for &key in keys {
            count += u32::from(key < bound);
            below = below.max(key.wrapping_sub(bound) as u32);
            above = above.min(key.wrapping_sub(bound) as u32);
        }
        (count as usize, bound.wrapping_add_unsigned(below), bound.wrapping_add_unsigned(above))
    }

    /// For each key, how many of the first `len` are below it.
    pub fn rank_keys(_simd, keys: &[i32; PANEL], len: usize) -> [u32; PANEL] {
        let mut ranks = [0; PANEL];
        for &other in &keys[..len] {
            ranks.iter_mut().zip(keys).for_each(|(rank, &key)| *rank += u32::from(other < key));
        }
        ranks
    }
}
