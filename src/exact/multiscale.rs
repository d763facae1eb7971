//! Exact transport among points of few dimensions, from coarse to fine.
//!
//! Each level merges neighbours of the one above it, and hands its potentials up as a guess. The
//! levels are priced through boxes, so no pass reads the whole cost.

use super::basis::Arc;
use super::network::{Instance, Network, Origin, Outcome};
use super::pricing::Searchable;
use super::simplex::Simplex;
use super::tuning::{COARSEST, LEAST_SIDE, MAX_COLUMNS};
use crate::geometry::{
    BRANCHING, BoundingHierarchy, Ground, Hierarchy, MAX_LEVELS, Metric, Potentials, Problem,
    ProblemSpace, Query, Start, WeightedPoints, extent,
};
use crate::input::{Inputs, Shape};
use crate::plan::SparsePlan;
use crate::runtime::{Allocator, Buffer, Result};
use crate::solver::Call;
use std::ops::Range;

/// Past these, sums of squares and of costs could leave the range of a double.
const SCALES: Range<f64> = 1e-100..1e100;

#[derive(Default)]
pub struct Multiscale {
    /// Of each side's points that have weight.
    hierarchies: [Hierarchy; 2],
    bounds: BoundingHierarchy,
    /// These three are of the level being solved.
    problem: ProblemSpace,
    potentials: Potentials,
    plan: SparsePlan,
    /// An item a point of the longer side.
    spare: [Buffer<f64>; 4],
    places: [Buffer<u32>; 2],
    threads: usize,
}

type Level = [Range<usize>; 2];

fn is_large(shape: Shape) -> bool {
    shape.d > 0 && shape.n.min(shape.m) >= LEAST_SIDE
}

impl Multiscale {
    /// Whatever the metric and the dimension, so that a reservation covers every smaller problem.
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        shape: Shape,
        threads: usize,
    ) -> Result<()> {
        if !is_large(shape) {
            return Ok(());
        }
        let (shape, longer) =
            (Shape::of_points(shape.n, shape.m, shape.d.min(MAX_COLUMNS)), shape.n.max(shape.m));
        for (side, len) in shape.counts().into_iter().enumerate() {
            self.hierarchies[side].reserve(allocator, len, shape.d)?;
            allocator.reserve(&mut self.places[side], longer)?;
        }
        allocator.reserve_each(self.spare.each_mut(), longer)?;
        self.bounds.reserve(allocator, (longer, shape.d), threads)?;
        self.threads = threads;
        self.problem.reserve(allocator, shape, Ground::SQUARED, threads)?;
        self.potentials.reserve(allocator, shape)?;
        self.plan.reserve(allocator, shape.n + shape.m)
    }

    /// A bound on the cost, if this route suits the problem.
    pub fn admits(problem: &Problem<'_>) -> Option<f64> {
        let clouds =
            problem.clouds().filter(|_| is_large(problem.shape) && !problem.shape.is_padded)?;
        if clouds.d > MAX_COLUMNS
            || clouds.ground.metric != Metric::Euclidean
            || clouds.ground.power < 1.0
        {
            return None;
        }
        let width = |axis: usize| {
            let side =
                |side| (0..clouds.counts()[side]).map(move |k| clouds.coordinate(side, k, axis));
            let [low, high] = extent(side(0).chain(side(1)));
            high - low
        };
        let diameter = (0..clouds.d).map(|axis| width(axis).powi(2)).sum::<f64>().sqrt();
        let bound = diameter.powf(clouds.ground.power);
        (SCALES.contains(&diameter) && SCALES.contains(&bound)).then_some(bound)
    }

    /// Unless the start is cold, `instance` holds a guess of g, and if it is warm the last plan.
    pub fn solve(
        &mut self,
        (instance, bound): (Instance<'_, '_>, f64),
        network: &mut Network,
        simplex: &mut Simplex,
        call: &Call<'_>,
    ) -> Result<Outcome> {
        let clouds = instance.problem.clouds().expect("it was admitted");
        let weights = [instance.problem.a, instance.problem.b];
        let counts = call.team.both(self.hierarchies.each_mut(), |team, side, hierarchy| {
            hierarchy.build((clouds, side), weights[side], |weight| weight > 0.0, team)
        })?;
        let mut levels: [Level; MAX_LEVELS] = std::array::from_fn(|_| counts.map(|count| 0..count));
        let (mut level, mut origin) = (0, Origin::Cold);
        if matches!(call.start, Start::Cold) {
            while let Some(coarser) = self.merge(&levels[level]) {
                level += 1;
                levels[level] = coarser;
            }
        } else {
            origin = self.take_over(&instance, counts, network, call.start);
        }
        let mut stop = None;
        let outcome = loop {
            // Boxes prune little under potentials that are not solved, so a stop skips the levels.
            stop = stop.or(call.team.poll());
            level = if stop.is_some() { 0 } else { level };
            call.team.tell_level(level as u32);
            let points =
                [0, 1].map(|side| self.hierarchies[side].points(levels[level][side].clone()));
            let (shape, allocator) = (
                Shape::of_points(points[0].len(), points[1].len(), clouds.d),
                &mut Allocator::allocating(),
            );
            self.problem.reserve(allocator, shape, clouds.ground, self.threads)?;
            self.potentials.reserve(allocator, shape)?;
            network.reserve(allocator, shape)?;
            if origin == Origin::Cold || stop.is_some() {
                self.potentials.g.fill(0.0);
            } else {
                self.potentials.g.copy_from_slice(&self.spare[0][..shape.m]);
            }
            let [source, target] = points.map(WeightedPoints::measure);
            let problem =
                &mut self.problem.load(&Inputs { source, target, cost: None }, shape, false)?;
            problem.vouch(bound);
            let searchable = Searchable {
                bounds: &mut self.bounds,
                points,
                power: clouds.ground.power,
                is_coarse: level > 0,
            };
            let coarse =
                Instance { problem, potentials: &mut self.potentials, plan: &mut self.plan };
            if stop.is_some() {
                break Outcome { stop, primal: network.give_up(coarse)?, has_potentials: true };
            }
            let solved = network.solve(coarse, Some(searchable), origin, simplex, call);
            let Some(outcome) = call.team.salvage(solved)? else { continue };
            if level == 0 {
                break outcome;
            }
            stop = outcome.stop;
            level -= 1;
            self.refine([&levels[level + 1], &levels[level]], clouds.ground.power);
            origin = Origin::Guess;
        };
        network.reserve(&mut Allocator::allocating(), call.shape)?;
        let is_extended = call.team.salvage(self.hand_back(instance, counts, call))?.is_some();
        Ok(Outcome { has_potentials: outcome.has_potentials && is_extended, ..outcome })
    }

    /// The next coarser level. A side that is much the shorter waits for the other.
    fn merge(&mut self, level: &Level) -> Option<Level> {
        let longer = level[0].len().max(level[1].len());
        (longer > COARSEST).then(|| {
            [0, 1].map(|side| {
                let own = level[side].clone();
                if 2 * own.len() <= longer { own } else { self.hierarchies[side].coarsen(own) }
            })
        })
    }

    /// Guesses g on the finer level: each target keeps the sources of its group as good as before.
    fn refine(&mut self, [coarse, fine]: [&Level; 2], power: f64) {
        let [sources, groups] =
            [0, 1].map(|side| self.hierarchies[side].points(coarse[side].clone()));
        let (targets, g) =
            (self.hierarchies[1].points(fine[1].clone()), &mut self.spare[0][..fine[1].len()]);
        let size = if coarse[1] == fine[1] { 1 } else { BRANCHING };
        g.iter_mut().enumerate().for_each(|(j, g)| *g = self.potentials.g[j / size]);
        for entry in self.plan.entries() {
            let (source, group) = (sources.at(entry.source as usize), entry.target as usize);
            let cost = |target: &[f64]| {
                source
                    .iter()
                    .zip(target)
                    .map(|(x, y)| (x - y) * (x - y))
                    .sum::<f64>()
                    .powf(0.5 * power)
            };
            let (share, before) = (entry.mass / groups.weight(group), cost(groups.at(group)));
            for (j, g) in g.iter_mut().enumerate().skip(size * group).take(size) {
                *g += share * (cost(targets.at(j)) - before);
            }
        }
    }

    /// Puts the caller's g, and any last plan, into the order of the hierarchies.
    fn take_over(
        &mut self,
        instance: &Instance<'_, '_>,
        counts: [usize; 2],
        network: &mut Network,
        start: Start<'_>,
    ) -> Origin {
        for (k, out) in self.spare[0][..counts[1]].iter_mut().enumerate() {
            *out = instance.potentials.g[self.hierarchies[1].index(k)];
        }
        if !matches!(start, Start::Warm) {
            return Origin::Guess;
        }
        for (side, places) in self.places.iter_mut().enumerate() {
            places.fill(u32::MAX);
            (0..counts[side]).for_each(|k| places[self.hierarchies[side].index(k)] = k as u32);
        }
        let arcs = instance.plan.entries().iter().filter_map(|entry| {
            let (i, j) =
                (self.places[0][entry.source as usize], self.places[1][entry.target as usize]);
            (i.max(j) < u32::MAX).then(|| Arc {
                source: i,
                target: counts[0] as u32 + j,
                cost: 0.0,
            })
        });
        network.keep(arcs)
    }

    /// Gives the plan and the potentials the caller's order, and extends these to the points
    /// without weight as `Potentials::extend` would.
    fn hand_back(
        &mut self,
        instance: Instance<'_, '_>,
        counts: [usize; 2],
        call: &Call<'_>,
    ) -> Result<()> {
        let Instance { problem, potentials: Potentials { f, g, .. }, plan } = instance;
        let index = |side: usize, k: u32| self.hierarchies[side].index(k as usize);
        plan.clear();
        for entry in self.plan.entries() {
            plan.push(index(0, entry.source), index(1, entry.target), entry.mass);
        }
        (0..).zip(&*self.potentials.f).for_each(|(k, &x)| f[index(0, k)] = x);
        (0..).zip(&*self.potentials.g).for_each(|(k, &x)| g[index(1, k)] = x);

        let (clouds, weights) =
            (problem.clouds().expect("it was admitted"), [problem.a, problem.b]);
        let ([costs, reduced, spare, known], potentials) = (&mut self.spare, [f, g]);
        for side in [1, 0].into_iter().filter(|&side| counts[side] < weights[side].len()) {
            let (other, hierarchy) = (1 - side, &mut self.hierarchies[1 - side]);
            let count = if side == 0 {
                hierarchy.build((clouds, other), weights[other], |_| true, call.team)?
            } else {
                counts[other]
            };
            (0..count).for_each(|k| known[k] = potentials[other][hierarchy.index(k)]);
            self.bounds.build(
                call.team,
                hierarchy.points(0..count),
                &known[..count],
                clouds.ground.power,
            )?;
            let (query, mut at) = (
                &mut Query { columns: &mut self.places[0], costs, reduced, spare },
                [0.0; MAX_COLUMNS],
            );
            for k in (0..weights[side].len()).filter(|&k| weights[side][k] == 0.0) {
                call.team.proceed()?;
                at.iter_mut().zip(clouds.point(side, k)).for_each(|(out, x)| *out = x);
                potentials[side][k] = self.bounds.search(&at[..clouds.d], (1, f64::MIN), query).1;
            }
        }
        Ok(())
    }
}
