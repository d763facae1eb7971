//! The heat kernel exp(-t L): by a Chebyshev series where that is short, and else by eigenvectors.

use crate::input::SparseRows;
use crate::numeric::{Decomposer, multiply, view, view_mut};
use crate::runtime::{Allocator, Buffer, Error, Result, Team};
use crate::simd;

/// The eigendecomposition takes n^3 steps, and cannot be interrupted.
const MAX_NODES: usize = 10_000;
/// The columns that go through the series together.
const WIDTH: usize = 16;

pub fn kernel(laplacian: &SparseRows, time: f64, team: Team<'_>) -> Result<Buffer<f64>> {
    let len = laplacian.len();
    if len > MAX_NODES {
        return Err(Error::Range(text!(
            "the graph has {len} nodes; the limit of heat_kernel is {MAX_NODES}"
        )));
    }
    // No eigenvalue is above twice the largest entry. The coefficients fall as a Gaussian whose
    // variance is `reach`.
    let centre = simd::active().largest(&laplacian.values).max(f64::MIN_POSITIVE);
    let reach = time * centre;
    let terms = 9.0 * reach.sqrt() + 16.0;
    if terms * (laplacian.values.len() + len) as f64 > 8.0 * (len * len) as f64 {
        return by_eigenvectors(laplacian, time);
    }
    by_series(laplacian, centre, &coefficients(reach, terms as usize)?, team)
}

/// Of exp(reach (y - 1)) in Chebyshev's polynomials of y. They are Bessel functions, whose ratios
/// are stable when found from the last, and they total 1.
fn coefficients(reach: f64, count: usize) -> Result<Buffer<f64>> {
    let (mut terms, mut ratio) = (Buffer::zeroed(count)?, 0.0);
    for k in (1..count).rev() {
        ratio = reach / (2.0 * k as f64 + reach * ratio);
        terms[k] = ratio;
    }
    terms[0] = 2.0;
    (1..count).for_each(|k| terms[k] *= terms[k - 1]);
    terms[0] = 1.0;
    let total = simd::active().total(&terms);
    terms.iter_mut().for_each(|term| *term /= total);
    Ok(terms)
}

/// Clenshaw's rule, for y = I - L / centre.
fn by_series(
    laplacian: &SparseRows,
    centre: f64,
    coefficients: &[f64],
    team: Team<'_>,
) -> Result<Buffer<f64>> {
    let len = laplacian.len();
    let mut kernel = Buffer::zeroed(len * len)?;
    let scratch = std::iter::repeat_with(<[Buffer<[f64; WIDTH]>; 2]>::default);
    let blocks = (0..len).step_by(WIDTH).zip(kernel.chunks_mut(WIDTH * len));
    team.try_share(scratch, blocks, |team, [newer, older], (first, out)| {
        Allocator::allocating().reserve_each([&mut *newer, &mut *older], len)?;
        [&mut *newer, &mut *older].into_iter().for_each(|sums| sums.fill([0.0; WIDTH]));
        let terms = coefficients.iter().enumerate().rev();
        for (k, coefficient) in terms.take_while(|_| team.poll().is_none()) {
            let factor = if k > 0 { 2.0 } else { 1.0 };
            for (i, sums) in older.iter_mut().enumerate() {
                let mut image = newer[i];
                for (other, entry) in laplacian.row(i) {
                    let share = entry / centre;
                    image.iter_mut().zip(&newer[other]).for_each(|(x, y)| *x -= share * y);
                }
                sums.iter_mut().zip(image).for_each(|(sum, x)| *sum = factor * x - *sum);
            }
            (first..len).zip(0..WIDTH).for_each(|(i, lane)| older[i][lane] += coefficient);
            std::mem::swap(newer, older);
        }
        for (lane, row) in out.chunks_mut(len).enumerate() {
            row.iter_mut().zip(&**newer).for_each(|(out, sums)| *out = sums[lane]);
        }
        Ok(())
    })?;
    // Rounding differs between the two halves.
    for i in (0..len).take_while(|_| team.poll().is_none()) {
        (0..i).for_each(|k| kernel[i * len + k] = kernel[k * len + i]);
    }
    Ok(kernel)
}

fn by_eigenvectors(laplacian: &SparseRows, time: f64) -> Result<Buffer<f64>> {
    let len = laplacian.len();
    let (mut dense, mut vectors, mut values) =
        (Buffer::zeroed(len * len)?, Buffer::zeroed(len * len)?, Buffer::zeroed(len)?);
    let unit = laplacian.values.iter().fold(f64::MIN_POSITIVE, |largest, x| x.max(largest));
    (0..len).for_each(|i| laplacian.row(i).for_each(|(k, x)| dense[i * len + k] = x / unit));
    let mut decomposer = Decomposer::default();
    decomposer.reserve_eigen(&mut Allocator::allocating(), len)?;
    decomposer.eigen(&dense, &mut values, &mut vectors)?;
    for (vector, &value) in vectors.chunks_mut(len).zip(&*values) {
        // A zero eigenvalue must stay one, or a long time would magnify its rounding.
        let factor = if value > 8.0 * len as f64 * f64::EPSILON {
            (-0.5 * time * unit * value).exp()
        } else {
            1.0
        };
        vector.iter_mut().for_each(|x| *x *= factor);
    }
    let vectors = view(&vectors, len, len);
    multiply(view_mut(&mut dense, len, len), 1.0, vectors.transpose(), vectors);
    Ok(dense)
}
