//! Barycenters, compression, k-means and graphons: plans to the centres, then centres from the plans
//! (Peyré, Cuturi and Solomon; Vayer et al.).

use super::attempt::{Attempt, Job};
use super::graphon::{Smoother, sort_by_degree};
use super::grouping::write_staircase;
use super::lanes::{Context, Lane, Record};
use super::options::{GraphModel, Hold, Kind};
use crate::exact::{Emd, EmdSpace};
use crate::geometry::Start;
use crate::gromov::Begin;
use crate::input::{Inputs, Measure};
use crate::numeric::{least_at, view};
use crate::runtime::{Allocator, Buffer, Result, Status, Team, push};
use crate::simd;
use crate::solver::{Options, solve_part};

/// How often the smoothed centres of a mixture are averaged again, because a graph has moved.
const MAX_MENDINGS: u32 = 3;

impl Lane {
    /// Couples the member with each centre. Its loss is that against the nearest.
    pub fn compare(
        &mut self,
        context: Context<'_>,
        record: &mut Record,
        mut begin: Begin<'_>,
        team: Team<'_>,
    ) -> Result<f64> {
        let (frame, is_sorted) =
            (context.frame(), context.method.kind == Kind::Graphon && begin == Begin::Afresh);
        if is_sorted {
            sort_by_degree(self);
            begin = Begin::Both;
        } else if context.method.frees_clusters() {
            if begin == Begin::Afresh {
                let (own, kernel) =
                    ((&self.member, &mut self.coupler), frame.split(&context.model.atoms)[0]);
                self.clustering.write_plan(
                    own,
                    (frame.size, Some(kernel)),
                    team,
                    &mut record.plans,
                )?;
            }
            begin = Begin::FromPlan;
        }
        let plans = record.plans.chunks_mut(record.len * frame.size);
        for ((atom, plan), loss) in context.model.atoms().zip(plans).zip(&mut *record.code) {
            if is_sorted {
                write_staircase(&self.order, [&self.member.weights, frame.split(atom)[2]], plan);
            }
            *loss = self.couple(context, atom, (begin, plan), team)?;
            if team.poll().is_some() {
                return Ok(f64::NAN);
            }
        }
        Ok(simd::active().span(&record.code).0)
    }
}

/// `Frame::average` of the structure, for plans that each bring their own weights.
fn average_unlike(
    (records, shares): (&[Record], &[f64]),
    spare: &mut Buffer<f64>,
    sums: &[f64],
    structure: &mut [f64],
) -> Result<()> {
    let (size, simd) = (sums.len().isqrt(), simd::active());
    Allocator::allocating().reserve(spare, size * (size + 1))?;
    spare.fill(0.0);
    let (weights, products) = spare.split_at_mut(size);
    for (record, share) in records.iter().zip(shares) {
        weights.fill(0.0);
        record.plans.chunks(size).for_each(|row| simd.add_scaled(1.0, row, weights));
        let rows = products.chunks_mut(size).zip(&*weights);
        rows.for_each(|(row, weight)| simd.add_scaled(share * weight, weights, row));
    }
    for ((out, sum), &product) in structure.iter_mut().zip(sums).zip(&*products) {
        *out = if product > 1e-300 { sum / product } else { *out };
    }
    Ok(())
}

/// A seed is one noisy graph, and may lose every graph to another seed. So a mixture of graphons
/// keeps equal shares until its centres are means.
fn is_young_mixture(job: &Job<'_, '_>, attempt: &Attempt) -> bool {
    let rounds = job.call.options.iteration_limit::<GraphModel>().min(2);
    job.method.kind == Kind::Graphon
        && attempt.model.outline.count > 1
        && attempt.iterations < rounds
}

#[derive(Default)]
pub struct Centres {
    /// The mass that each graph gives each centre, and its losses against them.
    memberships: Buffer<f64>,
    losses: Buffer<f64>,
    /// Whether a graph has just left its centre, whose mean still holds it.
    has_moved: bool,
    exact: EmdSpace,
    smoother: Smoother,
}

impl Centres {
    pub fn run(&mut self, job: &mut Job<'_, '_>, attempt: &mut Attempt) -> Result<()> {
        let (team, limit) = (job.call.team, job.call.options.iteration_limit::<GraphModel>());
        let (mut begin, mut is_final, mut mendings) = (Begin::Afresh, false, 0);
        loop {
            let context = Context::new(job.method, &attempt.model, job.call);
            job.lanes.visit(
                context,
                (job.all, &mut attempt.records),
                team,
                |lane, record, team| lane.compare(context, record, begin, team),
            )?;
            if team.poll().is_some() {
                return Ok(());
            }
            let value = self.assign(job, attempt)?;
            let is_settled = Context::new(job.method, &attempt.model, job.call)
                .is_settled(attempt.value - value, value)
                && !is_young_mixture(job, attempt);
            attempt.value = value;
            // A centre that has learned a stray graph's noise loses that graph only once it is smoothed.
            if is_final && self.has_moved && mendings < MAX_MENDINGS {
                mendings += 1;
                self.average(job, attempt, true)?;
                continue;
            } else if is_final {
                return Ok(());
            }
            push(&mut attempt.history, value)?;
            team.checkpoint(attempt.iterations, f64::NAN);
            if !is_settled && attempt.iterations >= limit {
                attempt.status = Status::IterationLimit;
            }
            is_final = is_settled || attempt.iterations >= limit;
            if is_final && job.method.kind != Kind::Graphon {
                return Ok(());
            }
            self.average(job, attempt, is_final)?;
            attempt.iterations += 1;
            // Plans are tried anew while the centres are young, and may still move far.
            let tries_anew =
                matches!(attempt.iterations, 1 | 2 | 4) && job.method.kind != Kind::Graphon;
            begin = if tries_anew { Begin::Both } else { Begin::FromPlan };
        }
    }

    /// Sends each graph to its nearest centre, or in a balanced mixture of graphons, an equal mass to each centre.
    fn assign(&mut self, job: &Job<'_, '_>, attempt: &Attempt) -> Result<f64> {
        let (count, centres, allocator) =
            (job.shares.len(), attempt.model.outline.count, &mut Allocator::allocating());
        allocator.reserve_each([&mut self.memberships, &mut self.losses], count * centres)?;
        self.has_moved = false;
        self.losses
            .chunks_mut(centres)
            .zip(&attempt.records)
            .for_each(|(row, record)| row.copy_from_slice(&record.code));
        if (job.method.balanced && centres > 1) || is_young_mixture(job, attempt) {
            let inputs = Inputs {
                source: Measure::new().weights(job.shares),
                target: Measure::new(),
                cost: Some(view(&self.losses, count, centres).into()),
            };
            solve_part(
                (&Emd::new(), &mut self.exact),
                (inputs, &Options::new(), Start::Cold),
                (job.call.team.nested(), job.call.threads),
            )?;
            self.memberships.fill(0.0);
            for entry in self.exact.entries() {
                self.memberships[entry.source as usize * centres + entry.target as usize] =
                    entry.mass;
            }
        } else {
            for ((row, losses), &share) in self
                .memberships
                .chunks_mut(centres)
                .zip(self.losses.chunks(centres))
                .zip(job.shares)
            {
                let nearest = least_at(losses);
                self.has_moved |= centres > 1 && row[nearest] != share;
                row.fill(0.0);
                row[nearest] = share;
            }
        }
        Ok(simd::active().dot(&self.memberships, &self.losses))
    }

    fn average(
        &mut self,
        job: &mut Job<'_, '_>,
        attempt: &mut Attempt,
        is_final: bool,
    ) -> Result<()> {
        let (outline, team) = (attempt.model.outline, job.call.team);
        let (frame, context) = (outline.frame, Context::new(job.method, &attempt.model, job.call));
        let sums = job.lanes.sum(context, job.all, team, |lane, k, sums, team| {
            let (record, masses) =
                (&attempt.records[k], &self.memberships[k * outline.count..][..outline.count]);
            let parts = record
                .plans
                .chunks(record.len * frame.size)
                .zip(sums.chunks_mut(frame.len()))
                .zip(masses);
            for ((plan, sum), &mass) in parts.filter(|part| *part.1 > 0.0) {
                lane.member.project(plan, frame, team, &mut lane.projected)?;
                if is_final {
                    lane.replace_loops(plan, context.model.outline.frame);
                }
                simd::active().add_scaled(mass, &lane.projected, sum);
            }
            Ok(())
        })?;
        if team.poll().is_some() {
            return Ok(());
        }
        let is_held = [Hold::Structure, Hold::Features].map(|part| job.method.hold == part);
        for (c, (atom, sums)) in
            attempt.model.atoms.chunks_mut(frame.len()).zip(sums.chunks(frame.len())).enumerate()
        {
            let weights = frame.split(sums)[2];
            if job.method.frees_clusters() {
                average_unlike(
                    (&attempt.records, job.shares),
                    &mut self.losses,
                    frame.split(sums)[0],
                    atom,
                )?;
            } else {
                frame.average(atom, sums, simd::active().total(weights), is_held);
            }
            if !outline.statistics.is_directed {
                frame.symmetrise(atom);
            }
            if outline.kind == Kind::Compression || job.method.frees_clusters() {
                frame.split_mut(atom)[2].copy_from_slice(weights);
            } else if is_final {
                self.smoother.run(frame, atom, (job.method.smoothing, outline.statistics))?;
                for record in &mut attempt.records[..job.shares.len()] {
                    let len = record.len * frame.size;
                    record.plans[c * len..][..len]
                        .chunks_mut(frame.size)
                        .for_each(|row| self.smoother.reorder(row));
                }
            }
        }
        Ok(())
    }
}
