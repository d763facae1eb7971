//! Clusters of any sizes in a kernel, from which a fusion of views begins.
//!
//! A descent on the plan alone prefers to halve a large cluster than to keep a small one. So many small
//! clusters are merged by how much they touch. Where the sizes are about equal, the balanced plan is the
//! better start, and it is kept unless the merged clusters have a clearly lower normalised cut.

use super::member::Member;
use crate::gromov::{Begin, Coupler, Gromov};
use crate::input::{Measure, heaviest};
use crate::numeric::{KMeans, Subspace, least_at, multiply, view, view_mut};
use crate::runtime::{Allocator, Buffer, Result, Stream, Team};
use crate::simd;

/// The pieces that are merged are this many for each cluster, and this many more.
const PIECES: usize = 4;
const POWER_STEPS: usize = 12;
const TRIES: usize = 3;
const SWEEPS: usize = 50;
/// The share of the balanced clusters' cut below which the merged ones are taken.
const CLEARLY: f64 = 0.95;

#[derive(Default)]
pub struct Clustering {
    subspace: Subspace,
    kmeans: KMeans,
    /// From the balanced plan, and from merging.
    labels: [Buffer<usize>; 2],
    blocks: Blocks,
    identity: Buffer<f64>,
    alignment: Buffer<f64>,
}

/// What some labels make of a kernel.
#[derive(Default)]
struct Blocks {
    plan: Buffer<f64>,
    /// The kernel times the plan.
    links: Buffer<f64>,
    /// Its sum between each two clusters, and their weights.
    sums: Buffer<f64>,
    masses: Buffer<f64>,
    line: Buffer<f64>,
    thin: Buffer<f64>,
}

impl Blocks {
    fn find(
        &mut self,
        member: &Member,
        labels: &[usize],
        count: usize,
        team: Team<'_>,
    ) -> Result<()> {
        let (allocator, len) = (&mut Allocator::allocating(), member.len());
        allocator.reserve_each([&mut self.plan, &mut self.links], len * count)?;
        allocator.reserve(&mut self.sums, count * count)?;
        allocator.reserve_each([&mut self.masses, &mut self.line], count)?;
        allocator.reserve(&mut self.thin, member.structure.form.rank() * count)?;
        [&mut self.plan, &mut self.links, &mut self.masses].into_iter().for_each(|x| x.fill(0.0));
        for (i, (&label, &weight)) in labels.iter().zip(&*member.weights).enumerate() {
            self.plan[i * count + label] = weight;
            self.masses[label] += weight;
        }
        member.structure.add_before(
            (1.0, false),
            &self.plan,
            &mut self.thin,
            &mut self.links,
            team,
        )?;
        let (back, links) =
            (view(&self.plan, len, count).transpose(), view(&self.links, len, count));
        multiply(view_mut(&mut self.sums, count, count), 1.0, back, links);
        Ok(())
    }

    /// The sum over the clusters of the share of their kernel that leaves them.
    fn cut(&self) -> f64 {
        let rows = self.sums.chunks(self.masses.len()).enumerate();
        rows.map(|(c, row)| 1.0 - row[c] / simd::active().total(row).max(f64::MIN_POSITIVE)).sum()
    }

    /// Turns the sums into means.
    fn average(&mut self) {
        for (row, own) in self.sums.chunks_mut(self.masses.len()).zip(&*self.masses) {
            let terms = row.iter_mut().zip(&*self.masses);
            terms.for_each(|(x, other)| *x /= (own * other).max(f64::MIN_POSITIVE));
        }
    }

    /// Moves each node to the cluster whose means suit its row best. Tells whether any moved.
    fn relabel(&mut self, labels: &mut [usize]) -> bool {
        let (count, simd, mut has_moved) = (self.masses.len(), simd::active(), false);
        self.average();
        for (label, links) in labels.iter_mut().zip(self.links.chunks(count)) {
            for (out, means) in self.line.iter_mut().zip(self.sums.chunks(count)) {
                *out = simd.priced_dot(means, &self.masses, means) - 2.0 * simd.dot(means, links);
            }
            has_moved |= std::mem::replace(label, least_at(&self.line)) != *label;
        }
        has_moved
    }

    /// Joins the two clusters of greatest cosine, until `wanted` are left, and numbers those from 0.
    fn merge(&mut self, wanted: usize, labels: &mut [usize], team: Team<'_>) -> Result<()> {
        let (count, Self { sums, masses, .. }) = (self.masses.len(), self);
        while masses.iter().filter(|&&mass| mass > 0.0).count() > wanted {
            team.proceed()?;
            let root = |c: usize| sums[c * count + c].abs().sqrt().max(1e-150);
            let cosine = |&(c, e): &(usize, usize)| sums[c * count + e] / root(c) / root(e);
            let pairs = (0..count).flat_map(|c| (0..c).map(move |e| (c, e)));
            let live = pairs.filter(|&(c, e)| masses[c].min(masses[e]) > 0.0);
            let (c, e) = live.max_by(|p, q| cosine(p).total_cmp(&cosine(q))).expect("two clusters");
            masses[e] += std::mem::take(&mut masses[c]);
            (0..count)
                .for_each(|k| sums[e * count + k] += std::mem::take(&mut sums[c * count + k]));
            (0..count)
                .for_each(|k| sums[k * count + e] += std::mem::take(&mut sums[k * count + c]));
            labels.iter_mut().filter(|label| **label == c).for_each(|label| *label = e);
        }
        let number = |label: usize| masses[..label].iter().filter(|&&mass| mass > 0.0).count();
        labels.iter_mut().for_each(|label| *label = number(*label).min(wanted - 1));
        Ok(())
    }
}

fn square(values: &[f64]) -> Measure<'_> {
    let side = values.len().isqrt();
    Measure::new().structure(view(values, side, side))
}

impl Clustering {
    /// Writes a plan from the member to `count` clusters, in the order that suits `kernel` among them.
    pub fn write_plan(
        &mut self,
        (member, coupler): (&Member, &mut Coupler),
        (count, kernel): (usize, Option<&[f64]>),
        team: Team<'_>,
        plan: &mut [f64],
    ) -> Result<()> {
        let (allocator, method) = (&mut Allocator::allocating(), (&Gromov::new(), 1e-5));
        allocator.reserve_each(self.labels.each_mut(), member.len())?;
        allocator.reserve_each([&mut self.identity, &mut self.alignment], count * count)?;
        for (at, x) in self.identity.iter_mut().enumerate() {
            *x = f64::from(at % (count + 1) == 0) * member.structure.largest;
        }
        coupler.couple(
            method,
            [member.measure(), square(&self.identity)],
            (Begin::Afresh, plan),
            team,
        )?;
        self.labels[0]
            .iter_mut()
            .zip(plan.chunks(count))
            .for_each(|(out, row)| *out = heaviest(row));
        for _ in 0..SWEEPS {
            self.blocks.find(member, &self.labels[0], count, team)?;
            if !self.blocks.relabel(&mut self.labels[0]) {
                break;
            }
        }
        self.blocks.find(member, &self.labels[0], count, team)?;
        let balanced_cut = self.blocks.cut();

        let pieces = (PIECES * (count + 1)).min(member.len());
        self.find_pieces(member, pieces, team)?;
        self.blocks.find(member, &self.labels[1], pieces, team)?;
        self.blocks.merge(count, &mut self.labels[1], team)?;
        self.blocks.find(member, &self.labels[1], count, team)?;
        if self.blocks.cut() >= CLEARLY * balanced_cut {
            self.blocks.find(member, &self.labels[0], count, team)?;
        }

        let Some(kernel) = kernel else {
            plan.copy_from_slice(&self.blocks.plan);
            return Ok(());
        };
        self.blocks.average();
        let measures = [square(&self.blocks.sums), square(kernel)];
        coupler.couple(method, measures, (Begin::Afresh, &mut self.alignment), team)?;
        plan.fill(0.0);
        for c in 0..count {
            // The alignment may be no permutation, but each cluster must get a node of its own.
            let node = heaviest(&self.alignment[c * count..][..count]);
            self.alignment[node..].iter_mut().step_by(count).for_each(|x| *x = -1.0);
            let rows = plan.chunks_mut(count).zip(self.blocks.plan.chunks(count));
            rows.for_each(|(out, own)| out[node] = own[c]);
        }
        Ok(())
    }

    /// k-means among the nodes' images under the kernel's leading eigenvectors.
    fn find_pieces(&mut self, member: &Member, pieces: usize, team: Team<'_>) -> Result<()> {
        let (allocator, len, space) =
            (&mut Allocator::allocating(), member.len(), &mut self.subspace);
        let (stream, thin) = (&mut Stream::new(0, 0), &mut self.blocks.thin);
        space.reserve(allocator, len, pieces)?;
        allocator.reserve(thin, member.structure.form.rank() * pieces)?;
        self.kmeans.reserve(allocator, len, pieces, pieces)?;
        stream.fill_normal(&mut space.image);
        space.iterate(|step, space| {
            space.image.fill(0.0);
            member.structure.add_before(
                (1.0, false),
                &space.vectors,
                thin,
                &mut space.image,
                team,
            )?;
            Ok(step + 1 < POWER_STEPS)
        })?;
        space.embed()?;
        self.kmeans.label((&space.image, &member.weights), TRIES, stream, team, &mut self.labels[1])
    }
}
