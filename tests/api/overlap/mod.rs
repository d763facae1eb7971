//! Measures that overlap in part, or lie in a periodic box.

mod gromov;
mod maps;
mod period;
mod prices;
mod unbalanced;

use crate::support::*;

fn divergence(x: &[f64], weights: &[f64]) -> f64 {
    total(x.iter().zip(weights).map(|(&x, w)| if x > 0.0 { x * (x / w).ln() - x + w } else { *w }))
}

/// Between the tensor squares of both.
fn squared_divergence(x: &[f64], weights: &[f64]) -> f64 {
    let square = |x: &[f64]| between(x, x, 1, |p, q| p[0] * q[0]);
    divergence(&square(x), &square(weights))
}

fn sums(plan: &[f64], m: usize) -> [Vec<f64>; 2] {
    [
        plan.chunks(m).map(total).collect(),
        (0..m).map(|j| total(plan[j..].iter().step_by(m))).collect(),
    ]
}
