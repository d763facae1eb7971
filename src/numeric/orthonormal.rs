//! Gram-Schmidt on packed rows, which keeps their order.

use crate::simd;

/// Gram-Schmidt. Fails with the first row that depends on the earlier ones.
pub fn orthonormalise(rows: &mut [f64], width: usize) -> Result<(), usize> {
    for k in 0..rows.len() / width {
        let (done, rest) = rows.split_at_mut(k * width);
        let row = &mut rest[..width];
        if normalise(row) == 0.0 {
            return Err(k);
        }
        // The second round removes what rounding left in the first.
        for _ in 0..if k > 0 { 2 } else { 0 } {
            done.chunks_exact(width).for_each(|earlier| remove_component(earlier, row));
            if normalise(row) < 1e-9 {
                return Err(k);
            }
        }
    }
    Ok(())
}

pub fn remove_component(unit: &[f64], from: &mut [f64]) {
    let simd = simd::active();
    simd.add_scaled(-simd.dot(unit, from), unit, from);
}

/// Scales a vector to length 1, unless it is zero, and returns the length that it had.
pub fn normalise(vector: &mut [f64]) -> f64 {
    let largest = vector.iter().fold(0.0, |largest, x| x.abs().max(largest));
    if largest == 0.0 {
        return 0.0;
    }
    vector.iter_mut().for_each(|x| *x /= largest);
    let length = simd::active().dot(vector, vector).sqrt();
    vector.iter_mut().for_each(|x| *x /= length);
    largest * length
}
