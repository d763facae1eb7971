//! What one agent holds and computes. Its columns are the points of its partners, in their order.

use crate::geometry::Sample;
use crate::runtime::{Allocator, Buffer, Result, Team, sum};
use crate::simd;

/// Columns are taken in runs of this many, which fit on the stack, and rows in tasks of this many.
const RUN: usize = 512;
const ROWS: usize = 32;

#[derive(Clone, Copy, bytemuck::Zeroable)]
pub struct Partner {
    pub agent: usize,
    pub first: usize,
    pub len: usize,
    /// Its part of this agent's mass.
    pub share: f64,
    /// Whether its offsets have come since the last update.
    pub is_fresh: bool,
}

#[derive(Default)]
pub struct Agent {
    pub number: usize,
    /// With weights of a total of 1.
    pub sample: Sample,
    /// Its part of the whole mass.
    pub share: f64,
    pub partners: Buffer<Partner>,
    pub outbox: Buffer<f64>,
    /// The last that each partner sent: at first its points or sketches, and then its offsets.
    pub inbox: Buffer<f64>,
    /// At the end, the plan.
    pub costs: Buffer<f64>,
    pub potential: Buffer<f64>,
    /// The potential at which each row would have its weight, by what has been heard.
    pub proposal: Buffer<f64>,
    /// The same for each partner alone, a row a point.
    by_partner: Buffer<f64>,
}

/// -epsilon ln sum exp((offset - cost) / epsilon).
fn soft_min(costs: &[f64], offsets: &[f64], epsilon: f64) -> f64 {
    let (simd, mut least, mut total) = (simd::active(), f64::MAX, 0.0);
    let (mut reduced, mut terms) = ([0.0; RUN], [0.0; RUN]);
    for (costs, offsets) in costs.chunks(RUN).zip(offsets.chunks(RUN)) {
        let (reduced, terms) = (&mut reduced[..costs.len()], &mut terms[..costs.len()]);
        let lower = simd.subtract(costs, offsets, reduced).min(least);
        simd.decay(reduced, lower, 1.0 / epsilon, terms, &[]);
        (total, least) = (total * ((lower - least) / epsilon).exp() + simd.total(terms), lower);
    }
    least - epsilon * total.ln()
}

impl Agent {
    pub fn width(&self) -> usize {
        self.partners.last().map_or(0, |last| last.first + last.len)
    }

    /// The partners must be there. A point's first message has `words` numbers.
    pub fn reserve(&mut self, words: usize, limit: f64) -> Result<()> {
        let (allocator, len, width) = (&mut Allocator::allocating(), self.sample.len, self.width());
        allocator.reserve_pairs(&mut self.costs, len.saturating_mul(width), limit)?;
        allocator.reserve(&mut self.outbox, len.saturating_mul(words))?;
        allocator.reserve(&mut self.inbox, width.saturating_mul(words))?;
        allocator.reserve(&mut self.by_partner, len * self.partners.len())?;
        allocator.reserve_each([&mut self.potential, &mut self.proposal], len)?;
        self.potential.fill(0.0);
        Ok(())
    }

    /// Folds the weights into the potential, as it is sent.
    pub fn write_offsets(&mut self, epsilon: f64) {
        crate::geometry::offsets(
            &self.potential,
            &self.sample.weights,
            1.0,
            epsilon,
            &mut self.outbox[..self.sample.len],
        );
    }

    /// Makes the proposal. Only the fresh partners' columns are read.
    pub fn propose(&mut self, epsilon: f64, team: Team<'_>) -> Result<()> {
        let (width, Self { partners, inbox, costs, proposal, by_partner, .. }) =
            (self.width(), self);
        let tasks = costs
            .chunks(ROWS * width)
            .zip(by_partner.chunks_mut(ROWS * partners.len()))
            .zip(proposal.chunks_mut(ROWS));
        team.each(tasks, |((costs, softs), proposal)| {
            for ((costs, softs), out) in
                costs.chunks(width).zip(softs.chunks_mut(partners.len())).zip(proposal)
            {
                for (soft, Partner { first, len, .. }) in
                    softs.iter_mut().zip(&**partners).filter(|(_, partner)| partner.is_fresh)
                {
                    *soft = soft_min(&costs[*first..][..*len], &inbox[*first..][..*len], epsilon);
                }
                let least = simd::active().span(softs).0;
                let terms = softs
                    .iter()
                    .zip(&**partners)
                    .map(|(soft, partner)| partner.share * ((least - soft) / epsilon).exp());
                *out = least - epsilon * terms.sum::<f64>().ln();
            }
        })?;
        partners.iter_mut().for_each(|partner| partner.is_fresh = false);
        Ok(())
    }

    /// The L1 error of its rows' sums, against what has been heard.
    pub fn error(&self, epsilon: f64) -> f64 {
        let rows = self.potential.iter().zip(&*self.proposal).zip(&*self.sample.weights);
        self.share
            * sum(rows.map(|((own, due), weight)| {
                weight * ((own - due) / epsilon).min(300.0).exp_m1().abs()
            }))
    }

    /// Turns the costs into the plan, and returns its cost.
    pub fn write_plan(&mut self, epsilon: f64, team: Team<'_>) -> Result<f64> {
        let (simd, width, mut price) = (simd::active(), self.width(), 0.0);
        let (mut reduced, mut entries) = ([0.0; RUN], [0.0; RUN]);
        for ((row, &potential), weight) in
            self.costs.chunks_mut(width).zip(&*self.potential).zip(&*self.sample.weights)
        {
            team.proceed()?;
            for &Partner { first, len, share, .. } in &*self.partners {
                let level = potential + epsilon * (weight * self.share * share).ln();
                for (costs, offsets) in
                    row[first..][..len].chunks_mut(RUN).zip(self.inbox[first..].chunks(RUN))
                {
                    let entries = &mut entries[..costs.len()];
                    simd.subtract(costs, &offsets[..costs.len()], &mut reduced);
                    simd.decay(&reduced, level.max(f64::MIN), 1.0 / epsilon, entries, &[]);
                    price += simd.dot(entries, costs);
                    costs.copy_from_slice(entries);
                }
            }
        }
        Ok(price)
    }
}
