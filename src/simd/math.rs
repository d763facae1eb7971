//! Vector exp and log. Their error bounds are tested in `tests.rs`.

use bytemuck::Pod;
use bytemuck::cast_slice_mut;
use pulp::Simd;
use std::f64::consts::{LOG2_E, SQRT_2};
use std::slice;

/// ln 2 in two parts; the first has enough trailing zeros for exact products with exponents.
const LN2_HIGH: f64 = f64::from_bits(std::f64::consts::LN_2.to_bits() & !0xffff_ffff);
const LN2_LOW: f64 = (std::f64::consts::LN_2 - LN2_HIGH) + 2.319_046_813_846_299_6e-17;
const TWO_TO_52: f64 = (1u64 << 52) as f64;

/// Below these, exp gives zero. They leave room for products that are not subnormal either.
pub const FLUSH_F64: f64 = -500.0;
pub const FLUSH_F32: f32 = -86.0;

const INVERSE_FACTORIALS: [f64; 13] = {
    let (mut table, mut k) = ([1.0; 13], 1);
    while k < table.len() {
        table[k] = table[k - 1] / k as f64;
        k += 1;
    }
    table
};

/// exp(x) for x up to 709 and not NaN, with a relative error under 5e-16. Several vectors go through each step
/// together, because the chain of one is too long for the processor to overlap by itself.
#[inline(always)]
pub fn exp_f64<S: Simd, const K: usize>(simd: S, x: [S::f64s; K]) -> [S::f64s; K] {
    // Adding this rounds to an integer and leaves the biased exponent in the low bits.
    let rounder = simd.splat_f64s(1.5 * TWO_TO_52 + 1023.0);
    let (floor, zero) = (simd.splat_f64s(FLUSH_F64), simd.splat_f64s(0.0));
    let (mut r, mut scale) = (x, x);
    for k in 0..K {
        let clamped = simd.max_f64s(x[k], floor);
        let biased = simd.mul_add_e_f64s(clamped, simd.splat_f64s(LOG2_E), rounder);
        let twos = simd.sub_f64s(biased, rounder);
        r[k] = simd.mul_add_e_f64s(twos, simd.splat_f64s(-LN2_HIGH), clamped);
        r[k] = simd.mul_add_e_f64s(twos, simd.splat_f64s(-LN2_LOW), r[k]);
        let kept = simd.greater_than_or_equal_f64s(x[k], floor);
        scale[k] = simd.select_f64s(kept, map_bits(biased, |bits: u64| bits << 52), zero);
    }
    let mut series = [simd.splat_f64s(INVERSE_FACTORIALS[12]); K];
    for &coefficient in INVERSE_FACTORIALS[..12].iter().rev() {
        for k in 0..K {
            series[k] = simd.mul_add_e_f64s(series[k], r[k], simd.splat_f64s(coefficient));
        }
    }
    for k in 0..K {
        series[k] = simd.mul_f64s(series[k], scale[k]);
    }
    series
}

/// exp(x) for x up to 88 and not NaN, with a relative error under 3e-7.
#[inline(always)]
pub fn exp_f32<S: Simd, const K: usize>(simd: S, x: [S::f32s; K]) -> [S::f32s; K] {
    const HIGH: f32 = 355.0 / 512.0;
    const LOW: f32 = (std::f64::consts::LN_2 - HIGH as f64) as f32;
    let rounder = simd.splat_f32s(1.5 * (1 << 23) as f32 + 127.0);
    let (floor, zero) = (simd.splat_f32s(FLUSH_F32), simd.splat_f32s(0.0));
    let (mut r, mut scale) = (x, x);
    for k in 0..K {
        let clamped = simd.max_f32s(x[k], floor);
        let biased = simd.mul_add_e_f32s(clamped, simd.splat_f32s(LOG2_E as f32), rounder);
        let twos = simd.sub_f32s(biased, rounder);
        r[k] = simd.mul_add_e_f32s(twos, simd.splat_f32s(-HIGH), clamped);
        r[k] = simd.mul_add_e_f32s(twos, simd.splat_f32s(-LOW), r[k]);
        let kept = simd.greater_than_or_equal_f32s(x[k], floor);
        scale[k] = simd.select_f32s(kept, map_bits(biased, |bits: u32| bits << 23), zero);
    }
    let mut series = [simd.splat_f32s(INVERSE_FACTORIALS[6] as f32); K];
    for &coefficient in INVERSE_FACTORIALS[..6].iter().rev() {
        for k in 0..K {
            series[k] = simd.mul_add_e_f32s(series[k], r[k], simd.splat_f32s(coefficient as f32));
        }
    }
    for k in 0..K {
        series[k] = simd.mul_f32s(series[k], scale[k]);
    }
    series
}

/// 2 ^ x for x up to 127, or zero below -90, with a relative error under 3e-7.
#[inline(always)]
pub fn exp2_f32<S: Simd, const K: usize>(simd: S, x: [S::f32s; K]) -> [S::f32s; K] {
    // A least-squares fit at Chebyshev's nodes, from the fifth power down.
    const SERIES: [f32; 6] = [0.0013218672, 0.009671698, 0.05550893, 0.24022238, 0.6931469, 1.0];
    let rounder = simd.splat_f32s(1.5 * (1 << 23) as f32 + 127.0);
    let (mut r, mut biased, mut series) = (x, x, [simd.splat_f32s(SERIES[0]); K]);
    for k in 0..K {
        biased[k] = simd.add_f32s(x[k], rounder);
        r[k] = simd.sub_f32s(x[k], simd.sub_f32s(biased[k], rounder));
    }
    for &coefficient in &SERIES[1..] {
        for k in 0..K {
            series[k] = simd.mul_add_e_f32s(series[k], r[k], simd.splat_f32s(coefficient));
        }
    }
    for k in 0..K {
        let kept = simd.greater_than_or_equal_f32s(x[k], simd.splat_f32s(-90.0));
        let power = simd.select_f32s(
            kept,
            map_bits(biased[k], |bits: u32| bits << 23),
            simd.splat_f32s(0.0),
        );
        series[k] = simd.select_f32s(kept, simd.mul_f32s(series[k], power), power);
    }
    series
}

/// ln(x) for finite x, with a relative error under 5e-16; minus infinity below the normal range.
#[inline(always)]
fn log_f64<S: Simd>(simd: S, x: S::f64s) -> S::f64s {
    let one = simd.splat_f64s(1.0);
    // x = 2^k * mantissa, with the mantissa in [sqrt(1/2), sqrt(2)).
    let low = (SQRT_2 / 2.0).to_bits();
    let shifted = map_bits(x, |bits: u64| bits.wrapping_add(1f64.to_bits() - low));
    let biased = map_bits(shifted, |bits: u64| bits >> 52 | TWO_TO_52.to_bits());
    let k = simd.sub_f64s(biased, simd.splat_f64s(TWO_TO_52 + 1023.0));
    let mantissa = map_bits(shifted, |bits: u64| (bits & ((1 << 52) - 1)) + low);
    // ln(mantissa) = 2 atanh(s).
    let s = simd.div_f64s(simd.sub_f64s(mantissa, one), simd.add_f64s(mantissa, one));
    let square = simd.mul_f64s(s, s);
    let mut series = simd.splat_f64s(2.0 / 21.0);
    for odd in [19.0, 17.0, 15.0, 13.0, 11.0, 9.0, 7.0, 5.0, 3.0] {
        series = simd.mul_add_e_f64s(series, square, simd.splat_f64s(2.0 / odd));
    }
    let low_part = simd.mul_f64s(k, simd.splat_f64s(LN2_LOW));
    let rest = simd.mul_add_e_f64s(simd.mul_f64s(series, square), s, low_part);
    let rest = simd.add_f64s(rest, simd.add_f64s(s, s));
    let log = simd.mul_add_e_f64s(k, simd.splat_f64s(LN2_HIGH), rest);
    let normal = simd.greater_than_or_equal_f64s(x, simd.splat_f64s(f64::MIN_POSITIVE));
    simd.select_f64s(normal, log, simd.splat_f64s(f64::NEG_INFINITY))
}

kernel! {
    /// Replaces each x, at most 709, by exp(x), or by zero below exp(-500).
    pub fn exp(simd, values: &mut [f64]) {
        let (head, tail) = S::as_mut_simd_f64s(values);
        for x in head {
            [*x] = exp_f64(simd, [*x]);
        }
        for x in tail {
            [*x] = exp_f64(pulp::Scalar, [*x]);
        }
    }

    /// Replaces each finite x by ln(x), or by minus infinity below the normal range.
    pub fn log(simd, values: &mut [f64]) {
        let (head, tail) = S::as_mut_simd_f64s(values);
        for x in head {
            *x = log_f64(simd, *x);
        }
        for x in tail {
            *x = log_f64(pulp::Scalar, *x);
        }
    }
}

/// Applies an integer operation that pulp lacks to each lane; it compiles to a vector operation.
#[inline(always)]
pub fn map_bits<V: Pod, B: Pod>(mut vector: V, operation: impl Fn(B) -> B) -> V {
    for bits in cast_slice_mut::<V, B>(slice::from_mut(&mut vector)) {
        *bits = operation(*bits);
    }
    vector
}
