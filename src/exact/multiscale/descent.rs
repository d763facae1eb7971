//! The way down the levels, and when it ends.

use super::dual::{Dual, Transforms};
use super::iterate::{Iterate, Refiner};
use super::patch::Patch;
use super::pyramid::{FINEST, Level, Pyramid, most_columns};
use super::results::{write_plan, write_potentials};
use super::sweep::{Sweeper, sweeps};
use crate::exact::basis::Arc;
use crate::exact::certificate::{MET, TIGHT};
use crate::exact::flow::Flow;
use crate::exact::network::{Network, Origin, Outcome};
use crate::exact::simplex::Simplex;
use crate::exact::tuning::{
    BLUR_GAP, FEW_COLUMNS, FURTHER_SWEEPS, HOPELESS_GAIN, LEVEL_GAP, LEVEL_GAPS, SHARP, SLOW_BOUND,
    UNSTOPPED, WARM_PIVOTS,
};
use crate::geometry::{Ground, Metric, Potentials, Problem, Start};
use crate::input::Shape;
use crate::plan::SparsePlan;
use crate::runtime::{Allocator, Buffer, Phase, Result, Status, Team};
use crate::solver::Call;
use std::iter::repeat_n;
use std::mem::{replace, swap};

#[derive(Default)]
pub struct Multiscale {
    pyramid: Pyramid,
    state: State,
}

#[derive(Default)]
struct State {
    iterate: Iterate,
    spare: Iterate,
    refiner: Refiner,
    sweeper: Sweeper,
    transforms: Transforms,
    /// The best potentials so far on the finest level, the last of a coarse one, and others on trial.
    best: Dual,
    coarse: Dual,
    trial: Dual,
    /// With an item a point, for a partial plan and for a warm start.
    left: Buffer<i128>,
    cells: [Buffer<u32>; 2],
}

struct Descent<'a> {
    pyramid: &'a Pyramid,
    state: &'a mut State,
    network: &'a mut Network,
    simplex: &'a mut Simplex,
    /// The caller's, which serves as scratch until the end.
    plan: &'a mut SparsePlan,
    tolerance: f64,
    team: Team<'a>,
}

impl Multiscale {
    /// Whatever the metric and the dimension, so that a reservation covers every smaller problem.
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        given: Shape,
        threads: usize,
    ) -> Result<()> {
        let Some(columns) = most_columns(given) else { return Ok(()) };
        let (d, state, Shape { n, m, .. }) =
            (given.d.clamp(FEW_COLUMNS, columns), &mut self.state, given.unpadded());
        self.pyramid.reserve(allocator, [n, m], d)?;
        let counts @ [n, m] = [n.max(m), n.min(m)];
        let shape = Shape {
            n: given.n.max(given.m),
            m: given.n.min(given.m),
            is_padded: given.is_padded,
            distributed: given.distributed,
            ..Shape::of_points(n, m, d)
        };
        state.iterate.reserve(allocator, n, m)?;
        state.spare.reserve(allocator, n, m)?;
        state.refiner.reserve(allocator, counts, d)?;
        state.sweeper.reserve(allocator, shape, threads)?;
        state.transforms.reserve(allocator, (n, d), threads)?;
        for dual in [&mut state.best, &mut state.coarse, &mut state.trial] {
            dual.reserve(allocator, counts)?;
        }
        allocator.reserve(&mut state.left, if given.is_padded { n + m } else { 0 })?;
        allocator.reserve_each(state.cells.each_mut(), n + 1)
    }

    /// Of a plan, with those for the mass that stays behind. It is 0 for a shape that never takes this route.
    pub fn most_entries(shape: Shape) -> usize {
        most_columns(shape).map_or(0, |_| (shape.n + shape.m) << u32::from(shape.is_padded))
    }

    /// Tells whether this route suits the problem.
    pub fn prepare(&mut self, problem: &Problem<'_>, team: Team<'_>) -> Result<bool> {
        self.pyramid.build(problem, team)
    }

    /// Unless the start is cold, the potentials hold a guess of g, and if it is warm the plan is the last one.
    pub fn solve(
        &mut self,
        (problem, potentials, plan): (&Problem<'_>, &mut Potentials, &mut SparsePlan),
        network: &mut Network,
        simplex: &mut Simplex,
        &Call { team, options, start, .. }: &Call<'_>,
    ) -> Result<Outcome> {
        let (Self { pyramid, state }, tolerance) = (self, options.tolerance);
        state.transforms.forget();
        state.best.clear(pyramid.level(FINEST));
        state.coarse.level = FINEST;
        let mut descent = Descent { pyramid, state, network, simplex, plan, tolerance, team };
        let resumed = match start {
            Start::Cold => None,
            _ => descent.resume(&potentials.g, matches!(start, Start::Warm))?,
        };
        let stop = match resumed {
            Some(stop) => stop,
            None => descent.descend()?,
        };
        team.count(simplex.pivots, f64::NAN);
        team.enter(Phase::Results);
        let level = pyramid.level(state.iterate.level);
        if state.iterate.len >= level.nodes() {
            state.sweeper.whole.untangle(
                level,
                &mut state.iterate,
                network,
                &state.best.sides[0],
            )?;
        }
        let primal = write_plan(
            (pyramid, &state.iterate, &mut state.refiner),
            &mut state.left,
            problem,
            plan,
        );
        write_potentials((pyramid, &state.best, &mut state.transforms), problem, potentials, team)?;
        Ok(Outcome { stop, primal, has_potentials: true })
    }
}

impl Descent<'_> {
    fn stop(&self) -> Option<Status> {
        self.team.poll().or((self.simplex.left() == 0).then_some(Status::IterationLimit))
    }

    /// Leaves the iterate and the best potentials, and returns why it stopped if they miss the tolerance.
    fn descend(&mut self) -> Result<Option<Status>> {
        self.state.iterate.begin(self.pyramid.level(self.pyramid.top));
        for index in (FINEST..self.pyramid.top).rev() {
            let level = self.pyramid.level(index);
            self.team.tell_level((index - FINEST) as u32);
            let State { iterate, spare, refiner, sweeper, .. } = self.state;
            refiner.refine(iterate, level, spare);
            swap(iterate, spare);
            // The first levels take less time than a stop may, and are a far better plan than none.
            if index > FINEST && level.nodes() <= UNSTOPPED && self.simplex.left() > 0 {
                Team::unwatched(None, |team| {
                    sweeper.solve_whole(
                        level,
                        (iterate, &mut spare.slots),
                        self.network,
                        (self.simplex, team),
                    )
                })?;
                continue;
            }
            let is_close = self.sweep(level)?;
            if self.stop().is_some() {
                break;
            } else if index == FINEST && is_close {
                return Ok(None);
            } else if index == FINEST {
                match self.finish(None)? {
                    Some(stop) => return Ok(stop),
                    None => break,
                }
            } else if !is_close {
                let State { iterate, spare, sweeper, .. } = self.state;
                sweeper.solve_whole(
                    level,
                    (iterate, &mut spare.slots),
                    self.network,
                    (self.simplex, self.team),
                )?;
            }
            if self.conclude(level)? {
                return Ok(None);
            } else if self.stop().is_some() {
                break;
            }
        }
        self.stop_early()
    }

    /// Sweeps a level, and tells whether that has brought it within a loose tolerance.
    fn sweep(&mut self, level: Level<'_>) -> Result<bool> {
        let (count, is_loose) = (sweeps(level.nodes()), self.tolerance > TIGHT);
        let further = repeat_n(1, if is_loose && count > 0 { FURTHER_SWEEPS } else { 0 });
        let mut value = if is_loose { self.state.iterate.value(level) } else { f64::NAN };
        for (seed, left) in (0..).zip((1..=count).rev().chain(further)) {
            let State { iterate, spare, sweeper, .. } = self.state;
            sweeper.sweep(
                (level, left, seed),
                (iterate, &mut spare.slots),
                self.network,
                (self.simplex, self.team),
            )?;
            if level.index == FINEST {
                self.team.tell_bounds(|| [f64::NAN, iterate.value(level)]);
            }
            if self.stop().is_some() {
                break;
            } else if is_loose && self.is_close(level, &mut value)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// `value` is the plan's before the last sweep, and becomes the present one.
    fn is_close(&mut self, level: Level<'_>, value: &mut f64) -> Result<bool> {
        let gap = self.allowed_gap(level);
        let before = replace(value, self.state.iterate.value(level));
        if before - *value > HOPELESS_GAIN * gap * *value {
            return Ok(false);
        } else if level.index == FINEST {
            return self.certify(gap);
        }
        self.team.enter(Phase::Pricing);
        let State { iterate, transforms, trial, .. } = self.state;
        let enough = *value * (1.0 - gap);
        let found =
            self.team.salvage(transforms.certify(level, iterate, enough, trial, self.team))?;
        Ok(found.is_some() && trial.value >= enough)
    }

    /// If its plan may do for the points, what their blur leaves of the tolerance. Else what makes a good start.
    fn allowed_gap(&self, level: Level<'_>) -> f64 {
        if level.index == FINEST {
            return self.tolerance;
        }
        let blur = self.blur(level) / self.tolerance;
        let [least, most] = LEVEL_GAPS;
        self.tolerance
            * if blur <= SHARP {
                1.0 - BLUR_GAP * blur
            } else {
                (LEVEL_GAP * blur).min(most).max(least)
            }
    }

    /// About the relative gap that a level's plan has among the points, by the size of its cells.
    fn blur(&self, level: Level<'_>) -> f64 {
        let Pyramid { ground, units, moved, .. } = *self.pyramid;
        let squares = self
            .state
            .iterate
            .value_at(level, Ground { power: 2.0, metric: Metric::Euclidean, ..ground })
            / units.mass_of(moved);
        ground.power * (level.sides[0].cells.variance + level.sides[1].cells.variance) / squares
    }

    /// After a coarse level, tells whether its plan meets a loose tolerance as it is. Where a pass over the
    /// finest level takes longer than a stop may, it also keeps potentials ready for one.
    fn conclude(&mut self, level: Level<'_>) -> Result<bool> {
        let is_slow = self.team.may_stop() && self.pyramid.level(FINEST).nodes() >= SLOW_BOUND;
        let is_promising = self.tolerance > TIGHT && self.blur(level) <= self.tolerance;
        if is_slow && level.index > FINEST + 1 {
            let State { iterate, transforms, trial, coarse, .. } = self.state;
            if self
                .team
                .salvage(transforms.certify(level, iterate, f64::NEG_INFINITY, trial, self.team))?
                .is_some()
            {
                swap(coarse, trial);
            }
        }
        let is_due = is_promising || (is_slow && level.index == FINEST + 1);
        Ok(is_due && self.certify(if is_promising { self.tolerance } else { 0.0 })?)
    }

    /// Leaves the best potentials that there is time for.
    fn stop_early(&mut self) -> Result<Option<Status>> {
        let State { coarse, trial, best, .. } = self.state;
        if best.value == 0.0 && coarse.level > FINEST {
            trial.spread(coarse, self.pyramid);
            if trial.value > best.value {
                swap(best, trial);
            }
        }
        self.certify(0.0)?;
        Ok(self.stop())
    }

    /// Takes the iterate straight to the finest level and bounds it there. If it meets a loose tolerance, it stays there.
    fn certify(&mut self, tolerance: f64) -> Result<bool> {
        let (State { iterate, spare, refiner, transforms, best, trial, .. }, team) =
            (&mut *self.state, self.team);
        let finest = self.pyramid.level(FINEST);
        if team.salvage(team.proceed())?.is_none() {
            return Ok(false);
        }
        team.enter(Phase::Pricing);
        if iterate.level > FINEST {
            refiner.refine(iterate, finest, spare);
        }
        let fine = if iterate.level > FINEST { &*spare } else { &*iterate };
        let (value, is_loose) = (fine.value(finest), tolerance > TIGHT);
        let enough = if is_loose { value * (1.0 - MET * tolerance) } else { f64::NEG_INFINITY };
        if team.salvage(transforms.certify(finest, fine, enough, trial, team))?.is_none() {
            return Ok(false);
        }
        team.tell_bounds(|| [trial.value, value]);
        let is_met = is_loose && trial.value >= enough;
        if is_met || trial.value > best.value {
            swap(best, trial);
        }
        if is_met && iterate.level > FINEST {
            swap(iterate, spare);
        }
        Ok(is_met)
    }

    /// The network simplex on the whole finest level, from the iterate's plan, or else from its g and this
    /// origin. Unless it never began, it returns how it ended.
    fn finish(&mut self, guess: Option<Origin<'_>>) -> Result<Option<Option<Status>>> {
        let (State { iterate, sweeper, best, trial, .. }, team) = (&mut *self.state, self.team);
        let (level, units) = (self.pyramid.level(FINEST), self.pyramid.units);
        team.enter(Phase::Start);
        let (patch, vacancies) = sweeper.survey(level, iterate);
        let solved = patch.load((level, iterate, vacancies), None, self.network, team).and_then(
            |mut loaded| {
                let (instance, plan) = loaded.split();
                if guess.is_some() {
                    self.network.reserve(&mut Allocator::allocating(), instance.problem.shape)?;
                }
                let origin = guess.unwrap_or(Origin::Plan(plan, units));
                self.network.solve(
                    instance,
                    origin,
                    (self.plan, self.tolerance),
                    (self.simplex, team),
                )
            },
        );
        let Some(outcome) = team.salvage(solved)?.flatten() else { return Ok(None) };
        let is_real = |source: u32, target: u32| {
            (source as usize) < level.len(0) && (target as usize) < level.len(1)
        };
        let entries =
            self.plan.entries().iter().filter(|entry| is_real(entry.source, entry.target));
        iterate.len = iterate
            .slots
            .iter_mut()
            .zip(entries)
            .map(|(out, entry)| {
                *out = Flow {
                    amount: units.flow_of(entry.mass),
                    source: entry.source,
                    target: entry.target,
                    price: 0.0,
                };
            })
            .count();
        if outcome.has_potentials {
            take_potentials(patch, level, trial);
            if outcome.stop.is_none() || trial.value > best.value {
                swap(best, trial);
            }
        }
        Ok(Some(outcome.stop))
    }

    /// Tries the finest level from the caller's g, and from the last plan if there is one. It gives up once a
    /// cold start is likely to be quicker.
    fn resume(&mut self, given: &[f64], has_plan: bool) -> Result<Option<Option<Status>>> {
        let (level, top) = (self.pyramid.level(FINEST), self.pyramid.level(self.pyramid.top));
        self.team.tell_level(0);
        let State { iterate, spare, refiner, transforms, trial, .. } = self.state;
        // Any feasible plan gives the patch its weights.
        spare.begin(top);
        refiner.refine(spare, level, iterate);
        let side = self.pyramid.sides[1];
        let known = &mut trial.sides[side][..level.len(side)];
        known.iter_mut().enumerate().for_each(|(k, out)| *out = given[level.sides[side].member(k)]);
        let highest = known.iter().fold(f64::NEG_INFINITY, |most, &x| most.max(x));
        trial.padding = [f64::NEG_INFINITY; 2];
        if self.pyramid.is_partial {
            (trial.padding[side], trial.padding[1 - side]) = (given[given.len() - 1], -highest);
        }
        if side == 0 && self.team.salvage(transforms.fill(level, 1, trial, self.team))?.is_none() {
            return Ok(None);
        }
        iterate.g[..level.len(1)].copy_from_slice(&trial.sides[1][..level.len(1)]);
        iterate.padding = trial.padding;

        let shape = Shape::of_points(level.len(0), level.len(1), self.pyramid.d);
        let shape = if self.pyramid.is_partial { shape.padded() } else { shape };
        self.network.reserve(&mut Allocator::allocating(), shape)?;
        let origin = if has_plan { self.keep_plan(level) } else { Origin::Guess };
        let patience = (WARM_PIVOTS[0] * shape.n as f64 + WARM_PIVOTS[1] * shape.m as f64) as u64;
        let whole = replace(self.simplex, Simplex::new(self.simplex.left().min(patience)));
        let ended = self.finish(Some(origin));
        let pivots = replace(self.simplex, whole).pivots;
        self.simplex.pivots += pivots;
        Ok(ended?.filter(|stop| *stop != Some(Status::IterationLimit) || self.simplex.left() == 0))
    }

    /// Hands the network the arcs of the last plan, between the cells that their points are in now.
    fn keep_plan(&mut self, level: Level<'_>) -> Origin<'static> {
        let (cells, sides) = (&mut self.state.cells, self.pyramid.sides);
        for (side, cells) in cells.iter_mut().enumerate() {
            cells.fill(u32::MAX);
            for k in 0..level.len(side) {
                level.sides[side].members(k).for_each(|index| cells[index] = k as u32);
            }
        }
        let (n, mut last) =
            ((level.len(0) + usize::from(self.pyramid.is_partial)) as u32, [u32::MAX; 2]);
        self.network.keep(self.plan.entries().iter().filter_map(|entry| {
            let pair =
                [0, 1].map(|side| cells[side][[entry.source, entry.target][sides[side]] as usize]);
            let is_new = replace(&mut last, pair) != pair && !pair.contains(&u32::MAX);
            is_new.then(|| Arc { source: pair[0], target: n + pair[1], cost: 0.0 })
        }))
    }
}

fn take_potentials(patch: &Patch, level: Level<'_>, dual: &mut Dual) {
    for (side, found) in [&patch.potentials.f, &patch.potentials.g].into_iter().enumerate() {
        let len = level.len(side);
        dual.sides[side][..len].copy_from_slice(&found[..len]);
        dual.padding[side] = if level.padding(side) > 0 { found[len] } else { f64::NEG_INFINITY };
    }
    dual.evaluate(level);
}
