//! The graph that is partitioned, and how well labels explain it.

use crate::input::{Measure, SparseRows, read_weights};
use crate::runtime::{Allocator, Buffer, Result, Team};
use crate::{graph, simd};

const NAME: &str = "measures[0]";
const BLOCK: usize = 1024;
/// Rows are fetched this many edges ahead.
const LEAD: usize = 12;

#[derive(Default)]
pub struct Network {
    /// Undirected, without loops, and with a total of 1 unless there are none.
    pub edges: SparseRows,
    pub degrees: Buffer<f64>,
    /// They total 1.
    pub masses: Buffer<f64>,
    /// The entries that `multiply` takes in place of the edges.
    scaled: Buffer<f64>,
}

/// The share of the edges that lies inside the clusters, and the share that chance would put there.
#[derive(Clone, Copy)]
pub struct Verdict {
    pub inside: f64,
    pub expected: f64,
}

impl Verdict {
    pub fn modularity(self) -> f64 {
        self.inside - self.expected
    }

    /// The odds of an edge inside a cluster, and between two, over those of chance.
    fn odds(self) -> Option<[f64; 2]> {
        (self.modularity() > 1e-12 && self.expected > 0.0).then(|| {
            [self.inside / self.expected, ((1.0 - self.inside) / (1.0 - self.expected)).max(1e-12)]
        })
    }

    /// The logarithm, for one edge, in the planted partition model with given degrees (Newman).
    pub fn likelihood(self) -> f64 {
        self.odds().map_or(self.modularity().min(0.0), |[inside, between]| {
            self.inside * inside.ln() + (1.0 - self.inside) * between.ln()
        })
    }

    /// The weight of `expected` at which the modularity is that likelihood.
    pub fn resolution(self) -> f64 {
        self.odds().map_or(1.0, |[inside, between]| (inside - between) / (inside / between).ln())
    }
}

impl Network {
    /// Absent weights are the shares of the degrees, or if `is_uniform`, equal.
    pub fn load(&mut self, measure: &Measure<'_>, is_uniform: bool, team: Team<'_>) -> Result<()> {
        self.edges = SparseRows::default();
        self.edges = graph::undirected(measure, NAME, team)?;
        let (len, allocator, simd) = (self.len(), &mut Allocator::allocating(), simd::active());
        allocator.reserve_each([&mut self.degrees, &mut self.masses], len)?;
        allocator.reserve(&mut self.scaled, self.edges.values.len())?;
        let largest = self.edges.values.iter().copied().fold(0.0, f64::max);
        self.edges.values.iter_mut().for_each(|x| *x /= largest);
        let total = simd.total(&self.edges.values);
        self.edges.values.iter_mut().for_each(|x| *x /= total);
        self.degrees
            .iter_mut()
            .enumerate()
            .for_each(|(i, degree)| *degree = self.edges.row(i).map(|edge| edge.1).sum());
        let mass = read_weights(measure, NAME, &mut self.masses)?;
        self.masses.iter_mut().for_each(|weight| *weight /= mass);
        if measure.weights.is_none() && !is_uniform && total > 0.0 {
            self.masses.copy_from_slice(&self.degrees);
        }
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.edges.len()
    }

    /// Also writes the mass of each cluster.
    pub fn judge(&self, labels: &[usize], masses: &mut [f64]) -> Verdict {
        masses.fill(0.0);
        let mut inside = 0.0;
        for (i, &label) in labels.iter().enumerate() {
            masses[label] += self.masses[i];
            inside += self
                .edges
                .row(i)
                .map(|(k, x)| if labels[k] == label { x } else { 0.0 })
                .sum::<f64>();
        }
        Verdict { inside, expected: simd::active().dot(masses, masses) }
    }

    /// The log likelihood of the whole graph, less the cost of naming each node's cluster. `sizes` gets
    /// each cluster's number of nodes that have edges.
    pub fn evidence(&self, verdict: Verdict, labels: &[usize], sizes: &mut [f64]) -> f64 {
        sizes.fill(0.0);
        let linked = labels.iter().zip(&*self.degrees).filter(|(_, degree)| **degree > 0.0);
        linked.for_each(|(&label, _)| sizes[label] += 1.0);
        let nodes = simd::active().total(sizes);
        let naming =
            sizes.iter().filter(|&&size| size > 0.0).map(|size| size * (size / nodes).ln());
        0.5 * self.edges.values.len() as f64 * verdict.likelihood() + naming.sum::<f64>()
    }

    /// Sets the matrix of `multiply` to the edges, each over a function of the degrees of its ends.
    pub fn scale(&mut self, divisor: impl Fn(f64, f64) -> f64) {
        for i in 0..self.len() {
            let entries =
                self.scaled[self.edges.pattern.range(i)].iter_mut().zip(self.edges.row(i));
            entries.for_each(|(out, (k, x))| {
                *out = x / divisor(self.degrees[i], self.degrees[k]).max(f64::MIN_POSITIVE)
            });
        }
    }

    /// Calls `begin` on each row of `out`, and adds `factor` times that of the matrix times `x`.
    pub fn multiply(
        &self,
        (factor, x): (f64, &[f64]),
        out: &mut [f64],
        team: Team<'_>,
        begin: impl Fn(usize, &mut [f64]) + Sync,
    ) -> Result<()> {
        let (width, pattern) = (x.len() / self.len(), &self.edges.pattern);
        team.each(out.chunks_mut(BLOCK * width).enumerate(), |(block, out)| {
            for (i, out) in (block * BLOCK..).zip(out.chunks_mut(width)) {
                begin(i, out);
                for at in pattern.range(i) {
                    if let Some(&ahead) = pattern.columns.get(at + LEAD) {
                        [0, width - 1]
                            .into_iter()
                            .for_each(|c| simd::prefetch(x, ahead as usize * width + c));
                    }
                    let (row, entry) = (
                        &x[pattern.columns[at] as usize * width..][..width],
                        factor * self.scaled[at],
                    );
                    out.iter_mut().zip(row).for_each(|(out, x)| *out += entry * x);
                }
            }
        })?;
        Ok(())
    }
}
