//! Exchanges of the targets of two entries of equal mass, as in 2-opt for the quadratic assignment.
//!
//! Conditional gradient stops where no direction descends at first. Along an exchange the objective may
//! be concave, and end lower although it begins to rise.

use super::Loss;
use super::descent::{Descent, Task};
use crate::plan::Entry;
use crate::runtime::{Allocator, Buffer, Result};
use crate::simd;

/// A descent makes this over its entries in exchanges, since each rewrites the gradient.
const WORK: usize = 1 << 19;

#[derive(Default)]
pub struct Exchanges {
    entries: Buffer<Entry>,
    diagonals: [Buffer<f64>; 2],
    /// Of each structure, a difference of two rows, and of two columns.
    differences: [[Buffer<f64>; 2]; 2],
}

impl Exchanges {
    pub fn reserve(&mut self, allocator: &mut Allocator, [n, m]: [usize; 2]) -> Result<()> {
        allocator.reserve(&mut self.entries, n + m)?;
        for (axis, len) in [n, m].into_iter().enumerate() {
            let [rows, columns] = &mut self.differences[axis];
            allocator.reserve_each([&mut self.diagonals[axis], rows, columns], len)?;
        }
        Ok(())
    }

    /// Lowers a plan that is a vertex, and tells whether it did.
    pub fn improve(&mut self, descent: &mut Descent, task: Task<'_>) -> bool {
        let (problem, m) = (task.problem, task.problem.m);
        let mut budget = WORK / descent.plan.len();
        if budget == 0 || problem.method.loss == Loss::Absolute {
            return false;
        }
        let mut live = descent.plan.iter().enumerate().filter(|(_, mass)| **mass > 0.0);
        let entry = |(at, &mass)| Entry { source: (at / m) as u32, target: (at % m) as u32, mass };
        let count = self.entries.iter_mut().zip(&mut live).map(|(out, x)| *out = entry(x)).count();
        if count == self.entries.len() {
            return false;
        }
        for (axis, diagonal) in self.diagonals.iter_mut().enumerate() {
            for (i, out) in diagonal.iter_mut().enumerate() {
                *out = problem.structure(axis).row(i, false, &mut descent.scratch.lines[0])[i];
            }
        }
        let least_gain = task.tolerance * descent.objective.abs() + 16.0 * descent.noise(problem);
        let (first, mut idle, mut at) = (budget, 0, 0);
        while idle < count && budget > 0 {
            match self.best_partner(descent, task, (at, count)).filter(|best| best.1 > least_gain) {
                Some((other, _)) => {
                    self.exchange(descent, task, [at, other]);
                    (idle, budget) = (0, budget - 1);
                }
                None => idle += 1,
            }
            at = (at + 1) % count;
        }
        descent.measure(problem);
        budget < first
    }

    /// The entry whose exchange with the one at `at` gains most, and that gain.
    fn best_partner(
        &self,
        descent: &mut Descent,
        Task { problem, .. }: Task<'_>,
        (at, count): (usize, usize),
    ) -> Option<(usize, f64)> {
        let Entry { source, target, mass } = self.entries[at];
        let (i, j, [p, q, r, s]) = (source as usize, target as usize, &mut descent.scratch.lines);
        let (a, b) = (problem.structure(0), problem.structure(1));
        let (a, b) =
            ([a.row(i, false, p), a.row(i, true, q)], [b.row(j, false, r), b.row(j, true, s)]);
        let ([own, other], slope) = (&self.diagonals, |i, j| descent.gradient[i * problem.m + j]);
        let factor = problem.method.alpha * problem.method.loss.cross() * mass;
        let alike = self.entries[..count].iter().enumerate();
        let gains = alike.filter(|(_, entry)| (entry.mass - mass).abs() <= 1e-13 * mass).map(
            |(at, entry)| {
                let (k, l) = (entry.source as usize, entry.target as usize);
                let rise = slope(i, l) + slope(k, j) - slope(i, j) - slope(k, l);
                let bend = (own[i] + own[k] - a[0][k] - a[1][k])
                    * (other[j] + other[l] - b[0][l] - b[1][l]);
                (at, mass * (factor * bend - rise))
            },
        );
        gains.reduce(|best, own| if own.1 > best.1 { own } else { best })
    }

    fn exchange(
        &mut self,
        descent: &mut Descent,
        Task { problem, .. }: Task<'_>,
        pair: [usize; 2],
    ) {
        let ([first, second], m) = (pair.map(|at| self.entries[at]), problem.m);
        for (at, target) in pair.into_iter().zip([second.target, first.target]) {
            let entry = &mut self.entries[at];
            let row = &mut descent.plan[entry.source as usize * m..][..m];
            row[entry.target as usize] = (row[entry.target as usize] - entry.mass).max(0.0);
            row[target as usize] += entry.mass;
            entry.target = target;
        }
        let ends = [[first.source, second.source], [second.target, first.target]];
        for (axis, (differences, ends)) in self.differences.iter_mut().zip(ends).enumerate() {
            for (out, transposed) in differences.iter_mut().zip([false, true]) {
                out.fill(0.0);
                problem.structure(axis).add_row(ends[0] as usize, transposed, 1.0, out);
                problem.structure(axis).add_row(ends[1] as usize, transposed, -1.0, out);
            }
        }
        let factor = -problem.method.alpha * problem.method.loss.cross() * first.mass;
        for (left, right) in self.differences[0].iter().zip(&self.differences[1]) {
            for (derivatives, x) in descent.gradient.chunks_mut(m).zip(&**left) {
                simd::active().add_scaled(factor * x, right, derivatives);
            }
        }
    }
}
