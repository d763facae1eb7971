//! Descents in the moments: many among the coarsest cells, and ever fewer on the way to the nodes.

use super::features::Columns;
use super::levels::Levels;
use super::objective::Objective;
use super::step::{Level, Step};
use crate::gromov::tuning::{BEAM, LEVEL_STEPS, LEVEL_TOLERANCE, RANDOM_TURNS};
use crate::runtime::{Allocator, Buffer, Result, Status, Stream, Team};
use crate::solver::{Call, Finished};

/// The starts turn and mirror so many leading axes.
const TURNED: usize = 3;
/// Moments whose squared distance is within this share of their size lie in one basin.
const ALIKE: f64 = 0.02;
/// The rounding of an objective, over its spread.
const NOISE: f64 = 1e-14;
const LEVEL_ERROR: f64 = 1e-5;

#[derive(Default)]
pub struct Descent {
    pub step: Step,
    /// Those of the best plan.
    pub moments: Buffer<f64>,
    pub objective: f64,
    /// What the last step gained on the gradient for which it was taken.
    pub gap: f64,
    pub steps: u64,
    /// Counts the plans that were kept.
    pub changes: u64,
    previous: Buffer<f64>,
    aim: Buffer<f64>,
    found: Buffer<f64>,
    /// The best ends of a level, as the objective and then the moments, and those of the level above.
    beam: [Buffer<f64>; 2],
    kept: usize,
}

impl Descent {
    pub fn reserve(&mut self, allocator: &mut Allocator, columns: Columns) -> Result<()> {
        let size = columns.width().pow(2);
        allocator.reserve_each(
            [&mut self.moments, &mut self.previous, &mut self.aim, &mut self.found],
            size,
        )?;
        allocator.reserve_each(self.beam.each_mut(), BEAM[0] * (size + 1))
    }

    /// Steps from `moments` until a plain step gains at most `tolerance` of the objective, and leaves the
    /// plan of that step in `step`. The others have momentum, and are taken back if they do not gain.
    pub fn descend(
        &mut self,
        (objective, level): (Objective<'_>, Level<'_>),
        (tolerance, limit): (f64, u64),
        team: Team<'_>,
    ) -> Result<Option<Status>> {
        let (mut run, mut is_first) = (0.0_f64, true);
        (self.objective, self.gap) = (f64::INFINITY, f64::NAN);
        loop {
            // A plan that is taken back would be the last one, so the steps before a limit are plain.
            let momentum =
                if self.steps + 2 > limit { 0.0 } else { (run - 1.0).max(0.0) / (run + 1.0) };
            for ((out, now), before) in self.aim.iter_mut().zip(&*self.moments).zip(&*self.previous)
            {
                *out = if momentum > 0.0 { now + momentum * (now - before) } else { *now };
            }
            let taken = self.step.take((objective, level), &self.aim, team, &mut self.found);
            // A step that was cut short may be far worse than the plan before it.
            let has_plan = self.steps > 0 && level.entropy.is_none();
            if has_plan && team.poll().is_some() {
                self.step.last.finished = Finished::Plan;
                return team.salvage(taken).map(|_| team.poll());
            }
            taken?;
            // The entropy has a term in the mass alone, which is no measure of the objective's size.
            let (plain, regulariser) =
                (objective.at(&self.found), self.step.regulariser(level.mass));
            let (gain, is_plain) = (self.objective - plain - regulariser, momentum == 0.0);
            let is_small = gain
                <= tolerance * plain
                    + NOISE
                    + level.entropy.map_or(0.0, |[_, error]| error * error.sqrt());
            self.steps += 1;
            let stop = team.step(self.steps, limit, gain / plain);
            if !is_first {
                self.gap = (gain
                    - 8.0 * objective.quadratic * objective.apart(&self.moments, &self.found))
                .max(0.0);
            }
            if gain > 0.0 || is_plain || (stop.is_some() && !has_plan) {
                self.step.keep();
                self.changes += 1;
                self.previous.copy_from_slice(&self.moments);
                self.moments.copy_from_slice(&self.found);
                self.objective = plain + regulariser;
            }
            if is_small && is_plain {
                return Ok(Some(self.step.last.status).filter(|&status| status != Status::Solved));
            } else if stop.is_some() {
                self.step.last.finished =
                    if gain > 0.0 || is_plain { self.step.last.finished } else { Finished::Plan };
                return Ok(stop);
            }
            (run, is_first) = (if is_small { 0.0 } else { run + 1.0 }, false);
        }
    }

    /// Leaves the best moments that the cells can find.
    pub fn search(
        &mut self,
        objective: Objective<'_>,
        (levels, epsilon): (&mut Levels, Option<f64>),
        call: &Call<'_>,
    ) -> Result<()> {
        let (team, size) = (call.team, self.moments.len());
        let count = levels.build(objective, team)?;
        let starts =
            2 + (1 << TURNED) + 2 * (RANDOM_TURNS + call.options.restarts.unwrap_or(0) as usize);
        for (depth, at) in (0..count).rev().enumerate() {
            team.tell_level(at as u32 + 1);
            let (width, rivals) =
                (BEAM[depth.min(BEAM.len() - 1)], if depth == 0 { starts } else { self.kept });
            // Exact steps tell the basins apart, so entropy comes in once one is left.
            let level = Level {
                entropy: epsilon
                    .filter(|_| depth >= BEAM.len())
                    .map(|epsilon| [epsilon, LEVEL_ERROR]),
                ..levels.level(objective, at)
            };
            self.beam.swap(0, 1);
            self.kept = 0;
            for k in 0..rivals {
                if depth == 0 {
                    self.write_start(objective, k, call.options.seed);
                } else {
                    self.moments.copy_from_slice(&self.beam[1][k * (size + 1) + 1..][..size]);
                }
                (self.steps, self.step.is_warm) = (0, false);
                self.descend((objective, level), (LEVEL_TOLERANCE, LEVEL_STEPS), team.nested())?;
                self.keep(objective, width);
                if team.poll().is_some() {
                    break;
                }
            }
            if team.poll().is_some() {
                break;
            }
        }
        self.moments.copy_from_slice(&self.beam[0][1..=size]);
        Ok(())
    }

    /// The product plan; each axis with its like; the leading ones mirrored; and those turned at random.
    /// Each turn comes with its transpose, so that exchanging the measures changes nothing.
    fn write_start(&mut self, objective: Objective<'_>, k: usize, seed: u64) {
        let (axes, width, mut turn) =
            (objective.axes(), objective.columns.width(), [0.0; TURNED * TURNED]);
        let random = k.checked_sub(2 + (1 << TURNED));
        Stream::new(seed, random.unwrap_or(0) / 2).fill_normal(&mut turn);
        self.moments.fill(0.0);
        for (p, q) in axes.clone().flat_map(|p| axes.clone().map(move |q| (p, q))) {
            let [r, s] = [p, q].map(|axis| axis - axes.start);
            let factor = match (k, random) {
                (1, _) if r == s => 1.0,
                _ if k < 2 || r.max(s) >= TURNED => 0.0,
                (_, Some(random)) => turn[[r * TURNED + s, s * TURNED + r][random % 2]],
                _ => f64::from(r == s) * [1.0, -1.0][(k - 2) >> r & 1],
            };
            self.moments[p * width + q] = factor
                * (objective.features[0].variances[p] * objective.features[1].variances[q]).sqrt();
        }
    }

    /// Adds the end of a descent to the best `width`, in place of a worse one in its basin.
    fn keep(&mut self, objective: Objective<'_>, width: usize) {
        let (beam, size) = (&mut self.beam[0], self.moments.len() + 1);
        let near = ALIKE * objective.inner(&self.moments, &self.moments);
        let alike = beam
            .chunks(size)
            .take(self.kept)
            .position(|other| objective.apart(&other[1..], &self.moments) <= near);
        let dropped = alike.unwrap_or(self.kept.min(width - 1));
        if dropped < self.kept && beam[dropped * size] <= self.objective {
            return;
        }
        let place = (0..dropped).find(|k| beam[k * size] > self.objective).unwrap_or(dropped);
        beam.copy_within(place * size..dropped * size, (place + 1) * size);
        beam[place * size] = self.objective;
        beam[place * size + 1..][..size - 1].copy_from_slice(&self.moments);
        self.kept = self.kept.max(dropped + 1);
    }
}
