//! Moving numbers in and out of vectors, in either precision.

use super::math::{exp_f32, exp_f64};
use bytemuck::{Pod, Zeroable, cast_slice, cast_slice_mut};
use pulp::Simd;
use std::slice;

/// Vectors that go through exp together.
const BATCH: usize = 4;

/// A type that a kernel matrix is stored in. Sums over it are always taken in f64.
pub trait Real: Pod + Into<f64> + Send + Sync {
    type Vector<S: Simd>: Pod;

    fn round(value: f64) -> Self;

    /// Flushes what would be subnormal to zero.
    fn exp<S: Simd, const K: usize>(simd: S, x: [Self::Vector<S>; K]) -> [Self::Vector<S>; K];
}

impl Real for f64 {
    type Vector<S: Simd> = S::f64s;

    #[inline(always)]
    fn round(value: f64) -> f64 {
        value
    }

    #[inline(always)]
    fn exp<S: Simd, const K: usize>(simd: S, x: [S::f64s; K]) -> [S::f64s; K] {
        exp_f64(simd, x)
    }
}

impl Real for f32 {
    type Vector<S: Simd> = S::f32s;

    #[inline(always)]
    fn round(value: f64) -> f32 {
        value as f32
    }

    #[inline(always)]
    fn exp<S: Simd, const K: usize>(simd: S, x: [S::f32s; K]) -> [S::f32s; K] {
        exp_f32(simd, x)
    }
}

/// Writes exp((least - x) * rate) for each x. The arithmetic leaves memory idle, so `upcoming` is
/// fetched meanwhile.
#[inline(always)]
pub fn write_decay<S: Simd, T: Real>(
    simd: S,
    x: &[f64],
    (least, rate): (f64, f64),
    out: &mut [T],
    upcoming: &[f64],
) {
    let lanes = size_of::<T::Vector<S>>() / size_of::<T>();
    let (mut xs, mut outs) = (x.chunks_exact(BATCH * lanes), out.chunks_exact_mut(BATCH * lanes));
    for (k, (x, out)) in xs.by_ref().zip(&mut outs).enumerate() {
        if let Some(upcoming) = upcoming.get(k * x.len()..(k + 1) * x.len()) {
            upcoming.iter().step_by(8).for_each(prefetch);
        }
        decay_batch::<S, T, BATCH>(simd, x, (least, rate), out);
    }
    let (mut xs, mut outs) =
        (xs.remainder().chunks_exact(lanes), outs.into_remainder().chunks_exact_mut(lanes));
    for (x, out) in xs.by_ref().zip(&mut outs) {
        decay_batch::<S, T, 1>(simd, x, (least, rate), out);
    }
    if !xs.remainder().is_empty() {
        decay_batch::<S, T, 1>(simd, xs.remainder(), (least, rate), outs.into_remainder());
    }
}

#[inline(always)]
fn decay_batch<S: Simd, T: Real, const K: usize>(
    simd: S,
    x: &[f64],
    (least, rate): (f64, f64),
    out: &mut [T],
) {
    let mut batch = [T::Vector::<S>::zeroed(); K];
    for (lane, x) in cast_slice_mut::<_, T>(&mut batch).iter_mut().zip(x) {
        *lane = T::round((least - x) * rate);
    }
    out.copy_from_slice(&cast_slice(&T::exp(simd, batch))[..out.len()]);
}

#[inline(always)]
#[allow(unsafe_code, unused_variables)]
fn prefetch(value: &f64) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        // SAFETY: every x86-64 processor has SSE.
        unsafe { _mm_prefetch(std::ptr::from_ref(value).cast(), _MM_HINT_T1) };
    }
}

/// One vector of f64 from the first lanes of `values`; it compiles to a converting load.
#[inline(always)]
pub fn widen<S: Simd, T: Real>(values: &[T]) -> S::f64s {
    let mut vector = S::f64s::zeroed();
    let lanes: &mut [f64] = cast_slice_mut(slice::from_mut(&mut vector));
    for (lane, &value) in lanes.iter_mut().zip(&values[..S::F64_LANES]) {
        *lane = value.into();
    }
    vector
}

/// Target points are packed in panels of this many, coordinate by coordinate.
pub const PANEL: usize = 16;

/// One coordinate of the points of a panel.
pub type Lanes = [f64; PANEL];
