//! Sums of factor * (x - y) over a tile of pairs. The differences are taken first, so clouds far
//! from the origin lose nothing.

use super::{Lanes, PANEL};
use faer::MatMut;

kernel! {
    /// out[i, k] += the sum over j of factors[i][j] * (x[i][k] - y[j][k]).
    pub fn pull_sources(_simd, factors: &[f64], x: &[f64], panels: &[Lanes], out: MatMut<'_, f64>) {
        let ((rows, d), mut out) = (out.shape(), out);
        for (i, factors) in factors.chunks_exact(factors.len() / rows).enumerate() {
            for k in 0..d {
                let (x, mut totals) = (x[i * d + k], [0.0; PANEL]);
                for (factors, panel) in factors.as_chunks::<PANEL>().0.iter().zip(panels.chunks_exact(d)) {
                    for lane in 0..PANEL {
                        totals[lane] += factors[lane] * (x - panel[k][lane]);
                    }
                }
                out[(i, k)] += totals.iter().sum::<f64>();
            }
        }
    }

    /// out[j, k] += the sum over i of factors[i][j] * (y[j][k] - x[i][k]).
    pub fn pull_targets(_simd, factors: &[f64], x: &[f64], panels: &[Lanes], out: MatMut<'_, f64>) {
        let (d, mut out) = (out.ncols(), out);
        let width = factors.len() / (x.len() / d);
        for (p, panel) in panels.chunks_exact(d).enumerate() {
            for (k, y) in panel.iter().enumerate() {
                let mut totals = [0.0; PANEL];
                for (factors, x) in factors.chunks_exact(width).zip(x.chunks_exact(d)) {
                    let factors = &factors.as_chunks::<PANEL>().0[p];
                    for lane in 0..PANEL {
                        totals[lane] += factors[lane] * (y[lane] - x[k]);
                    }
                }
                (p * PANEL..out.nrows()).zip(totals).for_each(|(j, total)| out[(j, k)] += total);
            }
        }
    }
}
