//! Some of a level's sources, with the mass that the plan sends from them, as a problem of its own.

use super::iterate::Iterate;
use super::partition::Span;
use super::pyramid::Level;
use crate::exact::flow::Flow;
use crate::exact::network::{Instance, Network};
use crate::exact::simplex::Simplex;
use crate::geometry::{BoundingHierarchy, Ground, Potentials, Problem, ProblemSpace};
use crate::input::Shape;
use crate::runtime::{Allocator, Buffer, Result, Team, sum};

/// What a target of a partial plan has room for. It goes to the patch that holds the source `owner`.
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub struct Vacancy {
    pub room: i128,
    pub owner: u32,
}

#[derive(Default)]
pub struct Patch {
    space: ProblemSpace,
    pub potentials: Potentials,
    bounds: BoundingHierarchy,
    /// The level's numbers of the targets.
    targets: Buffer<u32>,
    /// The first `len` are the plan in the patch's own numbers, with the mass that stays behind.
    flows: Buffer<Flow>,
    len: usize,
    supplies: [Buffer<i128>; 2],
    shape: Shape,
    threads: usize,
}

/// A loaded patch.
pub struct Loaded<'a> {
    pub problem: Problem<'a>,
    pub potentials: &'a mut Potentials,
    pub bounds: &'a mut BoundingHierarchy,
    pub plan: &'a mut [Flow],
}

impl<'p> Loaded<'p> {
    pub fn split(&mut self) -> (Instance<'_, 'p>, &mut [Flow]) {
        let Self { problem, potentials, bounds, plan } = self;
        (Instance { problem, potentials, bounds: Some(bounds) }, plan)
    }
}

/// The level's number for a patch's source.
fn source(span: Option<&Span<'_>>, k: usize) -> usize {
    span.map_or(k, |span| span.members[k].source as usize)
}

impl Patch {
    /// For any patch within this shape, whose plan has so many entries.
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        shape: Shape,
        entries: usize,
        threads: usize,
    ) -> Result<()> {
        self.threads = threads;
        self.space.reserve(allocator, shape, Ground::SQUARED, threads)?;
        self.potentials.reserve(allocator, shape)?;
        self.bounds.reserve(allocator, (shape.m, shape.d), threads)?;
        allocator.reserve(&mut self.targets, shape.m)?;
        allocator.reserve(&mut self.supplies[0], shape.n)?;
        allocator.reserve(&mut self.supplies[1], shape.m)?;
        allocator
            .reserve(&mut self.flows, entries + if shape.is_padded { shape.n + shape.m } else { 0 })
    }

    /// Takes the span's entries, or without one the whole level. `vacancies` is empty unless the problem
    /// is partial.
    pub fn load(
        &mut self,
        (level, iterate, vacancies): (Level<'_>, &Iterate, &[Vacancy]),
        span: Option<&Span<'_>>,
        network: &mut Network,
        team: Team<'_>,
    ) -> Result<Loaded<'_>> {
        let pyramid = level.pyramid;
        let n = span.map_or(level.len(0), |span| span.members.len());
        let m = self.number_targets(level, iterate, span);
        let is_owned = |vacancy: &Vacancy| span.is_none_or(|span| span.holds(vacancy.owner));
        self.add_up(level, span, [n, m], |j| {
            vacancies.get(j).filter(|own| is_owned(own)).map_or(0, |own| own.room)
        });

        let (shape, allocator) = (Shape::of_points(n, m, pyramid.d), &mut Allocator::allocating());
        self.shape = if pyramid.is_partial { shape.padded() } else { shape };
        self.space.reserve(allocator, self.shape, pyramid.ground, self.threads)?;
        self.potentials.reserve(allocator, self.shape)?;
        network.reserve_planted(allocator, self.shape)?;
        let (ProblemSpace { weights, clouds, .. }, targets) = (&mut self.space, &self.targets[..m]);
        for (weights, supplies) in [&mut weights.a, &mut weights.b].into_iter().zip(&self.supplies)
        {
            for (weight, &supply) in weights.iter_mut().zip(&**supplies) {
                *weight = pyramid.units.mass_of(supply).max(f64::from_bits((supply > 0).into()));
            }
        }
        weights.mass = sum(weights.a.iter().copied());
        (0..n).for_each(|k| clouds.assign(0, k, level.sides[0].centre(source(span, k))));
        for (k, &j) in targets.iter().enumerate() {
            clouds.assign(1, k, level.sides[1].centre(j as usize));
            self.potentials.g[k] = iterate.g[j as usize];
        }
        self.potentials.g[m..].fill(iterate.padding[1]);
        self.bounds.arrange(
            0..m,
            (pyramid.d, |k, axis| clouds.coordinate(1, k, axis)),
            pyramid.ground,
            team,
        )?;
        Ok(Loaded {
            problem: self.space.as_assigned(self.shape, pyramid.bound),
            potentials: &mut self.potentials,
            bounds: &mut self.bounds,
            plan: &mut self.flows[..self.len],
        })
    }

    /// Cancels the cycles that the seams between patches leave in a level's plan.
    pub fn untangle(
        &mut self,
        level: Level<'_>,
        iterate: &mut Iterate,
        network: &mut Network,
        f: &[f64],
    ) -> Result<()> {
        let shape = Shape::of_points(
            level.len(0),
            self.number_targets(level, iterate, None),
            level.pyramid.d,
        );
        network.reserve_planted(&mut Allocator::allocating(), shape)?;
        network.plant(&mut self.flows[..self.len], level.pyramid.units, f);
        iterate.len =
            iterate.slots.iter_mut().zip(network.flows()).map(|(out, entry)| *out = entry).count();
        Ok(())
    }

    /// Copies the entries with their costs, in the patch's own numbers, and returns how many targets it has.
    fn number_targets(
        &mut self,
        level: Level<'_>,
        iterate: &Iterate,
        span: Option<&Span<'_>>,
    ) -> usize {
        let copy = |(own, (source, entry)): (&mut Flow, (u32, Flow))| {
            let price = level.cost(entry.source as usize, entry.target as usize);
            *own = Flow { source, price, ..entry };
        };
        let Some(span) = span else {
            let entries = iterate.plan().iter().map(|&entry| (entry.source, entry));
            self.len = self.flows.iter_mut().zip(entries).map(copy).count();
            return self
                .targets
                .iter_mut()
                .zip(0..level.len(1) as u32)
                .map(|(out, j)| *out = j)
                .count();
        };
        self.len = self.flows.iter_mut().zip(span.entries(iterate.plan())).map(copy).count();
        let flows = &mut self.flows[..self.len];
        flows.sort_unstable_by_key(|entry| entry.target);
        let runs = flows.chunk_by_mut(|p, q| p.target == q.target).zip(&mut *self.targets).zip(0..);
        runs.map(|((run, target), k)| {
            *target = run[0].target;
            run.iter_mut().for_each(|entry| entry.target = k);
        })
        .count()
    }

    /// Finds the weights, and adds the entries of the padding.
    fn add_up(
        &mut self,
        level: Level<'_>,
        span: Option<&Span<'_>>,
        [n, m]: [usize; 2],
        room: impl Fn(usize) -> i128,
    ) {
        let padding = usize::from(level.pyramid.is_partial);
        let [sources, targets] = &mut self.supplies;
        let (sources, targets) = (&mut sources[..n + padding], &mut targets[..m + padding]);
        sources.fill(0);
        targets.fill(0);
        for entry in &self.flows[..self.len] {
            sources[entry.source as usize] += entry.amount;
            targets[entry.target as usize] += entry.amount;
        }
        for k in (0..n + m).filter(|_| padding > 0) {
            let (source, target, amount) = match k.checked_sub(n) {
                None => (k, m, level.sides[0].supply(source(span, k)) - sources[k]),
                Some(j) => (n, j, room(self.targets[j] as usize)),
            };
            (sources[source], targets[target]) =
                (sources[source] + amount, targets[target] + amount);
            self.flows[self.len] =
                Flow { amount, source: source as u32, target: target as u32, price: 0.0 };
            self.len += usize::from(amount > 0);
        }
    }

    /// Writes a plan for the span that costs no more, and returns its length. Its
    /// prices are the targets' potentials, with the mean that they had in the guess. Also returns the padding's.
    pub fn improve(
        &mut self,
        (state @ (level, iterate, _), span): ((Level<'_>, &Iterate, &[Vacancy]), Option<&Span<'_>>),
        (network, pricings): (&mut Network, usize),
        (simplex, team): (&mut Simplex, Team<'_>),
        out: &mut [Flow],
    ) -> Result<(usize, [f64; 2])> {
        let mut loaded = self.load(state, span, network, team)?;
        let (instance, plan) = loaded.split();
        network.improve(instance, (plan, level.pyramid.units), pricings, (simplex, team))?;

        let counts @ [n, m] = self.shape.unpadded().counts();
        let (weights, targets) = (&self.space.weights.b[..m], &self.targets[..m]);
        let total = sum(weights.iter().copied());
        let drifts = (0..m).map(|k| {
            weights[k] / total * (network.potential(1, k) - iterate.g[targets[k] as usize])
        });
        let drift = sum(drifts);
        let real = network
            .flows()
            .filter(|entry| (entry.source as usize) < n && (entry.target as usize) < m);
        let renumbered = real.map(|Flow { amount, source: k, target, price }| Flow {
            amount,
            source: source(span, k as usize) as u32,
            target: targets[target as usize],
            price: price - drift,
        });
        let len = out.iter_mut().zip(renumbered).map(|(out, entry)| *out = entry).count();
        let padding = [0, 1].map(|side| {
            match self.shape.is_padded && self.supplies[side][counts[side]] > 0 {
                true => network.potential(side, counts[side]) + [drift, -drift][side],
                false => f64::NEG_INFINITY,
            }
        });
        Ok((len, padding))
    }
}
