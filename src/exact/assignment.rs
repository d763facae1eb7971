//! A start for small assignments, by shortest augmenting paths (Jonker and Volgenant).
//!
//! The simplex would spend most of its pivots there moving no mass. It still checks the outcome.

use super::basis::{Arc, Basis};
use crate::geometry::{Potentials, Problem, Shortlist};
use crate::simd;

const LARGEST: usize = 64;
const FREE: usize = usize::MAX;

/// Whether the weights are all alike, and `list` is a small square with every pair allowed.
pub fn applies(problem: &Problem<'_>, list: &Shortlist) -> bool {
    let (n, weight) = (problem.shape.n, problem.a[0]);
    let is_square = n <= LARGEST && n == problem.shape.m && list.len() == n * n;
    is_square && list.holds_everything && problem.a.iter().chain(problem.b).all(|&w| w == weight)
}

/// Places an optimal matching, and makes the potentials, which must be feasible, optimal.
pub fn place(basis: &mut Basis, potentials: &mut Potentials, list: &Shortlist) {
    let (f, g) = (&mut *potentials.f, &mut *potentials.g);
    let n = f.len();
    let (mut owner, mut chosen) = ([FREE; LARGEST], [FREE; LARGEST]);
    for start in 0..n {
        let (mut distance, mut from) = ([f64::INFINITY; LARGEST], [0; LARGEST]);
        // A column that has been reached gets a potential of -inf here, and is not reached again.
        let (mut open, mut reached) = ([0.0; LARGEST], [(0, 0.0); LARGEST]);
        open[..n].copy_from_slice(g);
        let (mut i, mut length, mut count, mut j) = (start, 0.0, 0, 0);
        while i != FREE {
            let step = (length - f[i], i as u64);
            j = simd::active().relax(list.row(i).1, &open, step, &mut distance, &mut from);
            length = std::mem::replace(&mut distance[j], f64::INFINITY);
            (open[j], reached[count], i) = (f64::NEG_INFINITY, (j, length), owner[j]);
            count += 1;
        }
        f[start] += length;
        for &(j, distance) in &reached[..count - 1] {
            g[j] -= length - distance;
            f[owner[j]] += length - distance;
        }
        while j != FREE {
            owner[j] = from[j] as usize;
            j = std::mem::replace(&mut chosen[owner[j]], j);
        }
    }
    for (i, &j) in chosen[..n].iter().enumerate() {
        basis.offer(Arc { source: i as u32, target: (n + j) as u32, cost: list.row(i).1[j] });
    }
}
