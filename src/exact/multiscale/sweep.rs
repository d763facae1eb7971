//! Sweeps that cut a level into patches and solve each (Benamou; Bonafini and Schmitzer).
//!
//! The plan gives each patch its own target weights, so patches share nothing. They grow from sweep to
//! sweep, and lie across the seams of the last. What is left for the whole level is a few long cycles.

use super::iterate::Iterate;
use super::partition::{Partition, Span};
use super::patch::{Patch, Vacancy};
use super::pyramid::Level;
use crate::exact::flow::Flow;
use crate::exact::network::Network;
use crate::exact::simplex::Simplex;
use crate::exact::tuning::{LEAST_PATCH, LEVEL_PRICINGS, PATCH_GROWTH, PATCH_PRICINGS};
use crate::input::Shape;
use crate::runtime::{Allocator, Buffer, Phase, Result, Team};
use std::iter::once;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// The number of sweeps on a level with so many cells.
pub fn sweeps(nodes: usize) -> u32 {
    (nodes / LEAST_PATCH).max(1).ilog(PATCH_GROWTH)
}

/// The most entries of a patch, and twice its most sources, when so many sweeps are left before the whole level.
fn size_limit(nodes: usize, left: u32) -> usize {
    (nodes + nodes / 8) / PATCH_GROWTH.pow(left)
}

#[derive(Default)]
pub struct Sweeper {
    /// For the whole level, and the calling thread's patches. Its network is the caller's.
    pub whole: Patch,
    /// For the other threads. Large patches are few, so the later ones of these hold only small ones.
    helpers: Vec<(Patch, Network)>,
    helper_count: usize,
    partition: Partition,
    /// For each target, its flow, and the mean of the potentials that its patches gave it.
    prices: Buffer<[f64; 2]>,
    vacancies: Buffer<Vacancy>,
    /// Where each rank's slots of a sweep begin, and where the last's end.
    shares: Buffer<usize>,
}

impl Sweeper {
    /// The sources of `shape` are at least as many as its targets.
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        shape: Shape,
        threads: usize,
    ) -> Result<()> {
        let nodes = shape.n + shape.m;
        self.whole.reserve(allocator, shape, Iterate::capacity(nodes), threads)?;
        self.partition.reserve(allocator, shape.n)?;
        allocator.reserve(&mut self.prices, shape.m)?;
        allocator.reserve(&mut self.vacancies, if shape.is_padded { shape.m } else { 0 })?;
        allocator
            .reserve(&mut self.shares, shape.distributed.map_or(1, |sizes| sizes.ranks) + 1)?;
        self.helper_count = threads.min(PATCH_GROWTH.pow(sweeps(nodes))) - 1;
        allocator.reserve_many(
            &mut self.helpers,
            self.helper_count,
            |allocator, k, (patch, network)| {
                let limit = size_limit(nodes, (k + 1).ilog(PATCH_GROWTH) + 1);
                let own =
                    Shape { n: shape.n.min(limit / 2 + 1), m: shape.m.min(limit + 1), ..shape };
                patch.reserve(allocator, own, limit, 1)?;
                network.reserve_planted(allocator, own)
            },
        )
    }

    /// The calling thread's patch, and what `Patch::load` needs to know of a partial plan.
    pub fn survey(&mut self, level: Level<'_>, iterate: &Iterate) -> (&mut Patch, &[Vacancy]) {
        let vacancies =
            &mut self.vacancies[..if level.pyramid.is_partial { level.len(1) } else { 0 }];
        for (j, vacancy) in vacancies.iter_mut().enumerate() {
            *vacancy = Vacancy { room: level.sides[1].supply(j), owner: u32::MAX };
        }
        for entry in iterate.plan().iter().filter(|_| level.pyramid.is_partial) {
            let vacancy = &mut vacancies[entry.target as usize];
            *vacancy = Vacancy { room: vacancy.room - entry.amount, owner: entry.source };
        }
        (&mut self.whole, vacancies)
    }

    /// The sweep after which `left - 1` are left. A stop leaves the patches that it has not reached as they are.
    pub fn sweep(
        &mut self,
        (level, left, seed): (Level<'_>, u32, u64),
        (iterate, spare): (&mut Iterate, &mut [Flow]),
        network: &mut Network,
        (simplex, team): (&mut Simplex, Team<'_>),
    ) -> Result<()> {
        if iterate.len + level.len(0) > Iterate::capacity(level.nodes()) {
            return Ok(());
        }
        team.enter(Phase::Patches);
        let surveyed = self.survey(level, iterate).1.len();
        let (state, limit) =
            ((level, &*iterate, &self.vacancies[..surveyed]), size_limit(level.nodes(), left));
        if team.salvage(self.partition.cut((level, iterate.plan()), limit, seed, team))?.is_none() {
            return Ok(());
        }
        let helpers = self.helpers[..self.helper_count].iter_mut().take(PATCH_GROWTH.pow(left) - 1);
        let workers = once((&mut self.whole, network))
            .chain(helpers.map(|(patch, network)| (patch, network)));
        // Only one thread meets a limit on the pivots at the same patch every time. Rank 0 then takes them all.
        let sharing = if simplex.is_limited() { team.alone() } else { team };
        let (ranks, written) = (team.ranks(), iterate.len + level.len(0));
        let shares = &mut self.shares[..=ranks.count()];
        let dealt = self.partition.spans().take(if simplex.is_limited() { 0 } else { usize::MAX });
        deal(dealt, written, shares);
        let share = |rank: usize| shares[rank]..shares[rank + 1];
        let (own, mut slots) = (share(ranks.own()), &mut spare[share(ranks.own())]);
        let tasks = self.partition.spans().filter(|span| own.contains(&span.slots.start));
        let tasks = tasks
            .map(|span| (slots.split_off_mut(..span.slots.len()).expect("room for each"), span));
        let (allowed, pivots) = (simplex.left(), AtomicU64::new(0));
        sharing.try_share(workers, tasks, |team, (patch, network), (out, span)| {
            let simplex = &mut Simplex::new(allowed - pivots.load(Relaxed));
            let is_open = span.is_open() && simplex.left() > 0;
            let improved = (is_open && team.poll().is_none()).then(|| {
                patch.improve((state, Some(&span)), (network, PATCH_PRICINGS), (simplex, team), out)
            });
            let len = match team.salvage(improved.transpose())?.flatten() {
                Some((len, _)) => len,
                None => {
                    let kept = span.entries(state.1.plan());
                    let priced = kept.map(|(_, entry)| Flow {
                        price: state.1.g[entry.target as usize],
                        ..entry
                    });
                    out.iter_mut().zip(priced).map(|(out, entry)| *out = entry).count()
                }
            };
            out[len..].fill(Flow::default());
            pivots.fetch_add(simplex.pivots, Relaxed);
            Ok(())
        })?;
        simplex.pivots += ranks.total(pivots.into_inner() as f64) as u64;
        ranks.agreed()?;
        for [to, from] in ranks.turns() {
            let [sent, received] =
                spare.get_disjoint_mut([own.clone(), share(from)]).expect("shares are apart");
            ranks.swap([to, from], sent, received);
        }
        ranks.agreed()?;
        team.count(simplex.pivots, f64::NAN);
        self.take_over(level, iterate, &spare[..written]);
        Ok(())
    }

    /// Solves a coarse level as one patch.
    pub fn solve_whole(
        &mut self,
        level: Level<'_>,
        (iterate, spare): (&mut Iterate, &mut [Flow]),
        network: &mut Network,
        (simplex, team): (&mut Simplex, Team<'_>),
    ) -> Result<()> {
        team.enter(Phase::Start);
        let (patch, vacancies) = self.survey(level, iterate);
        let improved = patch.improve(
            ((level, iterate, vacancies), None),
            (network, LEVEL_PRICINGS),
            (simplex, team),
            spare,
        );
        if let Some((len, padding)) = team.salvage(improved)? {
            iterate.padding = padding;
            // A target that no entry reaches has only the padding for a source.
            iterate.g[..level.len(1)].fill(-padding[0]);
            self.take_over(level, iterate, &spare[..len]);
        }
        Ok(())
    }

    /// Makes the slots that hold flow the plan, and g the mean of their prices.
    fn take_over(&mut self, level: Level<'_>, iterate: &mut Iterate, slots: &[Flow]) {
        iterate.len = self.partition.sort(slots, level.len(0), &mut iterate.slots);
        let prices = &mut self.prices[..level.len(1)];
        prices.fill([0.0; 2]);
        for entry in iterate.plan() {
            let [flow, price] = &mut prices[entry.target as usize];
            *flow += entry.amount as f64;
            *price += entry.amount as f64 / *flow * (entry.price - *price);
        }
        for (g, [flow, price]) in iterate.g.iter_mut().zip(prices) {
            if *flow > 0.0 {
                *g = price.min(-iterate.padding[0]);
            }
        }
    }
}

/// Gives each rank a run of patches with about as many slots.
fn deal<'a>(spans: impl Iterator<Item = Span<'a>>, slots: usize, shares: &mut [usize]) {
    let count = shares.len() - 1;
    let mut bounds = spans.map(|span| span.slots).peekable();
    shares[0] = 0;
    for (rank, share) in shares.iter_mut().enumerate().skip(1) {
        while rank < count
            && bounds.next_if(|own| (own.start + own.end) * count < 2 * rank * slots).is_some()
        {
        }
        *share = if rank < count { bounds.peek().map_or(slots, |own| own.start) } else { slots };
    }
}
