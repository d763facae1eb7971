//! The best permutation between a few nodes of equal weight, by branch and bound.

use super::descent::{Descent, Task};
use super::problem::QuadraticProblem;
use crate::runtime::Result;

/// The worst case takes about a millisecond.
const MOST: usize = 8;

type Table = [[f64; MOST]; MOST];

fn nodes(weights: &[f64]) -> impl Iterator<Item = usize> + Clone {
    (0..weights.len()).filter(|&k| weights[k] > 0.0)
}

/// Nodes without weight do not count.
pub fn applies(problem: &QuadraticProblem) -> bool {
    let count = nodes(problem.marginals()[0]).take(MOST + 1).count();
    let is_equal = |weight: f64| (weight / problem.balance.mass * count as f64 - 1.0).abs() < 1e-6;
    let are_equal = |weights: &[f64]| nodes(weights).all(|k| is_equal(weights[k]));
    count <= MOST && problem.marginals().into_iter().all(are_equal)
}

struct Tree<'a> {
    problem: &'a QuadraticProblem,
    count: usize,
    structures: [Table; 2],
    /// What a pair costs alone, less the least of its row, so that no term is negative.
    linear: Table,
    order: [usize; MOST],
    best: (f64, [usize; MOST]),
}

impl Tree<'_> {
    /// The rows before `row` have their columns in `order`, at this cost.
    fn extend(&mut self, row: usize, paid: f64) {
        if row == self.count {
            self.best = (paid, self.order);
        }
        for at in row..self.count {
            self.order.swap(row, at);
            let ([a, b], column) = (&self.structures, self.order[row]);
            let terms = self.order[..row].iter().enumerate().map(|(k, &l)| {
                self.problem.loss(a[row][k], b[column][l])
                    + self.problem.loss(a[k][row], b[l][column])
            });
            let paid = paid + self.linear[row][column] + terms.sum::<f64>();
            if paid < self.best.0 {
                self.extend(row + 1, paid);
            }
            self.order.swap(row, at);
        }
    }
}

pub fn place_best(task: Task<'_>, descent: &mut Descent) -> Result<()> {
    let (problem, alpha) = (task.problem, task.problem.method.alpha);
    let (mut names, mut structures) = ([[0; MOST]; 2], [Table::default(); 2]);
    let count = nodes(problem.marginals()[0]).count();
    for (axis, weights) in problem.marginals().into_iter().enumerate() {
        for (k, node) in nodes(weights).enumerate() {
            let row = problem.structure(axis).row(node, false, &mut descent.scratch.lines[0]);
            structures[axis][k].iter_mut().zip(nodes(weights)).for_each(|(x, l)| *x = row[l]);
            names[axis][k] = node;
        }
    }
    // In units of what the structures' terms are multiplied by.
    let factor = (1.0 - alpha) / alpha * count as f64 / problem.balance.mass;
    let mut linear = Table::default();
    for (k, row) in linear.iter_mut().enumerate().take(count) {
        for (l, out) in row.iter_mut().enumerate().take(count) {
            let cost = problem.cost.get(names[0][k] * problem.m + names[1][l]).unwrap_or(&0.0);
            *out = factor * cost + problem.loss(structures[0][k][k], structures[1][l][l]);
        }
        let least = row[..count].iter().copied().fold(f64::INFINITY, f64::min);
        row.iter_mut().for_each(|x| *x -= least);
    }
    let order = std::array::from_fn(|k| k);
    let mut tree = Tree { problem, count, structures, linear, order, best: (f64::INFINITY, order) };
    tree.extend(0, 0.0);
    descent.place_matching(task, (0..count).map(|k| (names[0][k], names[1][tree.best.1[k]])))
}
