//! Descent on the adjacency matrix, a row of the plan at a time, and the merging of clusters.

use super::network::{Network, Verdict};
use super::progression::Progression;
use crate::runtime::{Allocator, Buffer, Result, Team};
use crate::simd;

#[derive(Default)]
pub struct Mover {
    masses: Buffer<f64>,
    /// The edges from one node to each cluster, and between each two clusters.
    links: Buffer<f64>,
    between: Buffer<f64>,
    names: Buffer<usize>,
}

impl Mover {
    pub fn reserve(&mut self, allocator: &mut Allocator, count: usize) -> Result<()> {
        allocator.reserve_each([&mut self.masses, &mut self.links], count)?;
        allocator.reserve(&mut self.between, count * count)?;
        allocator.reserve(&mut self.names, count)
    }

    /// Each sweep weighs the clusters' masses as the likelihood of its first labels does, and so raises it.
    pub fn descend(
        &mut self,
        network: &Network,
        labels: &mut [usize],
        course: &mut Progression<'_>,
    ) -> Result<()> {
        let mut verdict = network.judge(labels, &mut self.masses);
        loop {
            let (resolution, before) = (verdict.resolution(), verdict);
            for i in (0..labels.len()).filter(|&i| network.degrees[i] > 0.0) {
                let (own, mass) = (labels[i], network.masses[i]);
                self.links.fill(0.0);
                network.edges.row(i).for_each(|(k, x)| self.links[labels[k]] += x);
                self.masses[own] -= mass;
                let merit = |c: usize| self.links[c] - resolution * mass * self.masses[c];
                let least = merit(own) + 1e-12 * network.degrees[i];
                let best = (0..self.links.len())
                    .fold(
                        (own, least),
                        |best, c| if merit(c) > best.1 { (c, merit(c)) } else { best },
                    )
                    .0;
                verdict.inside += 2.0 * (self.links[best] - self.links[own]);
                (labels[i], self.masses[best]) = (best, self.masses[best] + mass);
            }
            verdict.expected = simd::active().dot(&self.masses, &self.masses);
            if !course.goes_on(verdict.likelihood() - before.likelihood(), verdict.modularity())? {
                return Ok(());
            }
        }
    }

    /// Joins clusters while that raises both the modularity and the likelihood. Tells whether it did.
    pub fn merge(&mut self, network: &Network, labels: &mut [usize], team: Team<'_>) -> bool {
        let (count, mut verdict) = (self.masses.len(), network.judge(labels, &mut self.masses));
        let Self { masses, between, names, .. } = self;
        between.fill(0.0);
        (0..labels.len()).for_each(|i| {
            network.edges.row(i).for_each(|(k, x)| between[labels[i] * count + labels[k]] += x)
        });
        names.iter_mut().enumerate().for_each(|(c, name)| *name = c);
        let mut has_merged = false;
        while team.poll().is_none() {
            let joined = |(c, e): (usize, usize)| Verdict {
                inside: verdict.inside + 2.0 * between[c * count + e],
                expected: verdict.expected + 2.0 * masses[c] * masses[e],
            };
            let pairs = (0..count)
                .flat_map(|c| (0..c).map(move |e| (c, e)))
                .filter(|&(c, e)| between[c * count + e] > masses[c] * masses[e]);
            let best = pairs
                .map(|pair| (pair, joined(pair).likelihood()))
                .max_by(|p, q| p.1.total_cmp(&q.1));
            let Some(((c, e), _)) = best.filter(|best| best.1 > verdict.likelihood() + 1e-12)
            else {
                break;
            };
            (verdict, has_merged) = (joined((c, e)), true);
            masses[e] += std::mem::take(&mut masses[c]);
            for other in 0..count {
                between[e * count + other] += std::mem::take(&mut between[c * count + other]);
            }
            for other in 0..count {
                between[other * count + e] += std::mem::take(&mut between[other * count + c]);
            }
            names.iter_mut().filter(|name| **name == c).for_each(|name| *name = e);
        }
        labels.iter_mut().for_each(|label| *label = names[*label]);
        has_merged
    }
}
