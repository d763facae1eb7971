//! The matrix-free Sinkhorn pass with its costs from a tiled matrix product, in either precision.

use super::PANEL;
use super::math::{exp_f64, exp2_f32};

/// Rows that share each load of a target. Fewer would leave the multipliers waiting for each other.
pub const TILE_HEIGHT: usize = 8;

/// A few rows of exp(shift + offset + source . target), or in f32 of 2 to that power. The offsets
/// fill whole panels.
#[derive(Clone, Copy)]
pub struct ProductRows<'a, T> {
    /// Coordinate by coordinate.
    pub sources: &'a [[T; TILE_HEIGHT]],
    pub shifts: [T; TILE_HEIGHT],
    pub panels: &'a [T],
    pub offsets: &'a [T],
}

macro_rules! product_pass {
    ($name:ident, $T:ty, $lanes:ident, $exp:ident, $view:ident, $view_mut:ident, $splat:ident, $fma:ident, $add:ident, $max:ident, $sum:ident, $peak:ident) => {
        kernel! {
            /// Adds the rows in `entries`, times `factors`, to `totals`, and puts `rows` in their place.
            /// Returns their sums, and their greatest exponents before the shift.
            pub fn $name(
                simd,
                rows: ProductRows<'_, $T>,
                factors: [$T; TILE_HEIGHT],
                entries: &mut [$T],
                totals: &mut [$T],
            ) -> [[$T; TILE_HEIGHT]; 2] {
                let (mut sums, mut peaks) = ([simd.$splat(0.0); TILE_HEIGHT], [simd.$splat(<$T>::NEG_INFINITY); TILE_HEIGHT]);
                let columns = S::$view(rows.offsets).0.iter().zip(S::$view_mut(totals).0);
                let mut columns = columns.zip(S::$view_mut(entries).0.as_chunks_mut::<TILE_HEIGHT>().0);
                for panel in rows.panels.chunks_exact(PANEL * rows.sources.len()) {
                    for (k, ((&offset, total), entries)) in (0..PANEL / S::$lanes).zip(&mut columns) {
                        let mut x = [offset; TILE_HEIGHT];
                        for (y, own) in panel.as_chunks::<PANEL>().0.iter().zip(rows.sources) {
                            let y = S::$view(y).0[k];
                            for r in 0..TILE_HEIGHT {
                                x[r] = simd.$fma(simd.$splat(own[r]), y, x[r]);
                            }
                        }
                        let mut added = *total;
                        for r in 0..TILE_HEIGHT {
                            added = simd.$fma(entries[r], simd.$splat(factors[r]), added);
                            peaks[r] = simd.$max(peaks[r], x[r]);
                            x[r] = simd.$add(x[r], simd.$splat(rows.shifts[r]));
                        }
                        *total = added;
                        // By halves, which fit in the registers.
                        let [a, b, c, d] = $exp(simd, [x[0], x[1], x[2], x[3]]);
                        let [e, f, g, h] = $exp(simd, [x[4], x[5], x[6], x[7]]);
                        *entries = [a, b, c, d, e, f, g, h];
                        for r in 0..TILE_HEIGHT {
                            sums[r] = simd.$add(sums[r], entries[r]);
                        }
                    }
                }
                let mut found = [[0.0; TILE_HEIGHT]; 2];
                for r in 0..TILE_HEIGHT {
                    (found[0][r], found[1][r]) = (simd.$sum(sums[r]), simd.$peak(peaks[r]));
                }
                found
            }
        }
    };
}

product_pass!(
    single_pass,
    f32,
    F32_LANES,
    exp2_f32,
    as_simd_f32s,
    as_mut_simd_f32s,
    splat_f32s,
    mul_add_e_f32s,
    add_f32s,
    max_f32s,
    reduce_sum_f32s,
    reduce_max_f32s
);
product_pass!(
    double_pass,
    f64,
    F64_LANES,
    exp_f64,
    as_simd_f64s,
    as_mut_simd_f64s,
    splat_f64s,
    mul_add_e_f64s,
    add_f64s,
    max_f64s,
    reduce_sum_f64s,
    reduce_max_f64s
);
