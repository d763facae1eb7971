//! Kernels for projections: their gaps and their derivatives.

use super::PANEL;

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
