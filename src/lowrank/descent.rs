//! Mirror descent on the factors, for any objective of the plan. The mass is 1 until the end.
//!
//! The gradient by g is shared out between Q and R as the multipliers of their column sums. With
//! those, the gain that the linearised problem still offers is known, whatever the step.

use super::LowRankStart;
use super::blocks::{STRIP, bands, reduce, split, strips};
use super::objective::Objective;
use super::projection::{Projection, Rows};
use super::settings::Settings;
use super::step::StepControl;
use super::unbalanced::Sums;
use crate::geometry::MAX_BANDS;
use crate::input::Shape;
use crate::numeric::KMeans;
use crate::plan::{Factors, dense_sums, round_distributed};
use crate::runtime::{Allocator, Buffer, Error, Result, Status, Stream, Team};
use crate::simd;
use crate::solver::{Call, Finished, Summary};
use std::ops::Range;

/// Every entry keeps this share of the product plan's, from which it can grow back.
const SEED_MASS: f64 = 1e-9;
/// The gap is measured against the gain over the product plan, or this share of the objective's terms.
const LEAST_GAIN: f64 = 1e-3;
/// That gain counts as at most this many times the objective, since an outlier makes it huge at once.
const MOST_GAIN: f64 = 10.0;
/// No step shrinks an entry by more.
const LEAST_FACTOR: f64 = 1e-30;

#[derive(Default)]
pub struct Descent {
    pub factors: Factors,
    /// A copy of the last whole factors, for a call that may be abandoned.
    last_whole: Factors,
    pub gradients: [Buffer<f64>; 2],
    /// Of Q's column sums and then of R's, and half their difference.
    pub(super) multipliers: Buffer<f64>,
    tilts: Buffer<f64>,
    pub(super) projection: Projection,
    pub(super) kmeans: KMeans,
    partials: Buffer<f64>,
    pub(super) sums: [Buffer<f64>; 2],
    pub marginals: Sums,
}

/// The least of each point's gradients less their multipliers.
#[inline]
fn minima(
    gradient: &[f64],
    count: usize,
    multipliers: &[f64],
    strip: Range<usize>,
) -> [f64; STRIP] {
    let mut least = [f64::INFINITY; STRIP];
    for (row, &multiplier) in gradient.chunks(count).zip(multipliers) {
        simd::active().lower(&row[strip.clone()], multiplier, &mut least);
    }
    least
}

impl Descent {
    /// `d` is the dimension of the objective's coordinates, or 0.
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        shape: Shape,
        rank: usize,
        d: usize,
    ) -> Result<()> {
        let counts = shape.counts();
        self.factors.reserve(allocator, counts, rank)?;
        self.last_whole.reserve(allocator, counts, rank)?;
        self.gradients
            .iter_mut()
            .zip(counts)
            .try_for_each(|(array, count)| allocator.reserve(array, rank * count))?;
        allocator.reserve(&mut self.multipliers, 2 * rank)?;
        allocator.reserve_each([&mut self.tilts, &mut self.sums[0]], rank)?;
        allocator.reserve(&mut self.sums[1], counts[0].max(counts[1]))?;
        allocator.reserve(&mut self.partials, MAX_BANDS * rank.max(2))?;
        self.kmeans.reserve(allocator, shape.whole().n, d.max(rank), rank)?;
        self.projection.reserve(allocator, rank)
    }

    /// Sets the multipliers, and returns the `offer`.
    fn survey(&mut self, weights: [&[f64]; 2], is_first: bool, team: Team<'_>) -> Result<[f64; 2]> {
        let (simd, rank, Factors { sides, masses, .. }) =
            (simd::active(), self.tilts.len(), &self.factors);
        let rows = |side: usize| self.gradients[side].chunks(weights[side].len());
        let ranks = [0, 1].map(|side| self.factors.ranks(side, team));
        if is_first {
            for (tilt, (source, target)) in self.tilts.iter_mut().zip(rows(0).zip(rows(1))) {
                *tilt = 0.5
                    * (ranks[0].total(simd.dot(source, weights[0]))
                        - ranks[1].total(simd.dot(target, weights[1])));
            }
        }
        let (n, means) = (weights[0].len(), &mut *self.sums[0]);
        reduce(team, (n, std::iter::repeat(())), (&mut self.partials, means), |band, (), out| {
            for (out, (derivatives, row)) in out.iter_mut().zip(rows(0).zip(sides[0].chunks(n))) {
                *out = simd.dot(&derivatives[band.clone()], &row[band.clone()]);
            }
        })?;
        ranks[0].sum(means);
        for k in 0..rank {
            let half = 0.5 * means[k] / masses[k];
            (self.multipliers[k], self.multipliers[rank + k]) =
                (half + self.tilts[k], half - self.tilts[k]);
        }
        let [gain, spread] = self.offer(weights, team)?;
        if self.marginals.penalties.is_none() {
            return Ok([gain, spread]);
        }
        for ((potentials, gradient), multipliers) in self
            .marginals
            .potentials
            .iter_mut()
            .zip(&self.gradients)
            .zip(self.multipliers.chunks(rank))
        {
            for strip in strips(0..potentials.len()) {
                let least = minima(gradient, potentials.len(), multipliers, strip.clone());
                simd.add_scaled(1.0, &least[..strip.len()], &mut potentials[strip]);
            }
        }
        let [more, wider] = self.marginals.offer(weights);
        Ok([gain + more, spread.max(wider)])
    }

    /// What the linearised problem offers on the present factors, and how far the gradients spread.
    fn offer(&mut self, weights: [&[f64]; 2], team: Team<'_>) -> Result<[f64; 2]> {
        let (simd, rank, Factors { sides, masses, .. }) =
            (simd::active(), self.tilts.len(), &self.factors);
        let rows = |side: usize| self.gradients[side].chunks(weights[side].len());
        let (weights, mut found) = (self.marginals.or(weights), [[0.0; 2]; 2]);
        for (side, (found, multipliers)) in
            found.iter_mut().zip(self.multipliers.chunks(rank)).enumerate()
        {
            let count = weights[side].len();
            reduce(
                team,
                (count, std::iter::repeat(())),
                (&mut self.partials, found),
                |band, (), out| {
                    for strip in strips(band) {
                        let (least, excess) = (
                            minima(&self.gradients[side], count, multipliers, strip.clone()),
                            &mut [0.0; STRIP][..strip.len()],
                        );
                        for (k, (derivatives, row)) in
                            rows(side).zip(sides[side].chunks(count)).enumerate()
                        {
                            simd.subtract(&derivatives[strip.clone()], &least, excess);
                            simd.add_constant(-multipliers[k], excess);
                            out[0] += simd.dot(excess, &row[strip.clone()]);
                            out[1] += masses[k] * simd.dot(excess, &weights[side][strip.clone()]);
                        }
                    }
                },
            )?;
            *found = self.factors.ranks(side, team).totals(*found);
        }
        Ok([found[0][0] + found[1][0], found[0][1].max(found[1][1])])
    }

    /// Turns Q and R into their kernels.
    pub(super) fn step(&mut self, weights: [&[f64]; 2], rate: f64, team: Team<'_>) -> Result<()> {
        let (simd, Factors { sides, masses, .. }) = (simd::active(), &mut self.factors);
        for (side, (array, multipliers)) in
            sides.iter_mut().zip(self.multipliers.chunks(masses.len())).enumerate()
        {
            let (gradient, weights) = (&*self.gradients[side], weights[side]);
            team.each(
                bands(weights.len()).zip(split(array, weights.len())),
                |(points, mut band)| {
                    for strip in strips(points) {
                        let least = minima(gradient, weights.len(), multipliers, strip.clone());
                        let (excess, factors) =
                            (&mut [0.0; STRIP][..strip.len()], &mut [0.0; STRIP][..strip.len()]);
                        for (k, derivatives) in gradient.chunks(weights.len()).enumerate() {
                            excess.copy_from_slice(&derivatives[strip.clone()]);
                            simd.add_constant(-multipliers[k], excess);
                            simd.add_scaled(-1.0, &least, excess);
                            simd.decay(excess, 0.0, rate, factors, &[]);
                            let entries = band
                                .run(k, strip.clone())
                                .iter_mut()
                                .zip(&weights[strip.clone()])
                                .zip(&*factors);
                            entries.for_each(|((x, weight), factor)| {
                                *x = (*x + SEED_MASS * masses[k] * weight) * (factor + LEAST_FACTOR)
                            });
                        }
                    }
                },
            )?;
        }
        Ok(())
    }

    /// Makes the factors feasible, and returns the error that rounding leaves in the marginals.
    fn round(&mut self, weights: [&[f64]; 2], team: Team<'_>) -> Result<f64> {
        let weights = self.marginals.or(weights);
        self.projection.run(&mut self.factors, weights.into(), 1e-11, team)?;
        let ranks = [0, 1].map(|side| self.factors.ranks(side, team));
        let (Factors { sides, masses, .. }, [by_component, by_point], mut error) =
            (&mut self.factors, &mut self.sums, 0.0);
        for ((array, weights), ranks) in sides.iter_mut().zip(weights).zip(ranks) {
            let by_point = &mut by_point[..weights.len()];
            team.proceed()?;
            round_distributed(array, [masses, weights], false, [by_component, by_point], ranks);
            dense_sums(array, [by_component, by_point]);
            ranks.sum(by_component);
            error += ranks.total(simd::active().gap_sum(by_point, weights, 0.0, false))
                + simd::active().gap_sum(by_component, masses, 0.0, false);
        }
        Ok(error)
    }

    /// Leaves feasible factors, at which the objective was last evaluated. If there is no time for
    /// that, it leaves the last whole ones, with their error. The weights total 1.
    pub fn run(
        &mut self,
        objective: &mut impl Objective,
        weights: [&[f64]; 2],
        limits: (Settings, f64, u64),
        call: &Call<'_>,
    ) -> Result<Summary> {
        let mut kept = None;
        let descended = self.descend(objective, weights, limits, call, &mut kept);
        if let Some(summary) = call.team.salvage(descended)? {
            return Ok(Summary { value: objective.constant() + objective.value(), ..summary });
        }
        let kept = kept.ok_or(Error::ABANDONED)?;
        std::mem::swap(&mut self.factors, &mut self.last_whole);
        // Without the time to find its total, an unbalanced plan is none.
        if self.marginals.penalties.is_some() {
            return Err(Error::ABANDONED);
        }
        Ok(Summary { finished: Finished::Plan, ..kept })
    }

    fn descend(
        &mut self,
        objective: &mut impl Objective,
        weights: [&[f64]; 2],
        (settings, tolerance, limit): (Settings, f64, u64),
        call: &Call<'_>,
        kept: &mut Option<Summary>,
    ) -> Result<Summary> {
        let (team, seed, rank) = (call.team, call.options.seed, self.tilts.len());
        let parts = call.inputs.sides().map(|side| side.part);
        self.factors.is_distributed = parts.map(|part| part.ranks.exist());
        (0..2).try_for_each(|side| self.place(side, weights[side], None, team))?;
        objective.write_gradients(&self.factors, team, &mut self.gradients)?;
        self.marginals.measure(objective, &self.factors, weights);
        let (independent, magnitude) = (objective.value(), objective.magnitude());
        if let Some(status) = team.poll() {
            return Ok(Summary { status, marginal_error: Some(0.0), ..Summary::default() });
        }
        let noise = 1e-13 * magnitude;
        for side in 0..2 {
            self.place(side, weights[side], Some((seed, parts[side].first)), team)?;
        }
        let mut first_error = self.projection.run(&mut self.factors, weights.into(), 1e-6, team)?;
        if settings.start == LowRankStart::KMeans && team.poll().is_none() {
            first_error =
                self.cluster(objective, (weights, parts[0]), &mut Stream::new(seed, 0), team)?;
        }
        let (mut pace, mut error, mut iterations, mut rounded) =
            (StepControl::new(settings.step), 0.0, 0, None);
        loop {
            objective.write_gradients(&self.factors, team, &mut self.gradients)?;
            let penalty = self.marginals.measure(objective, &self.factors, weights);
            let ([gap, spread], value) =
                (self.survey(weights, iterations == 0, team)?, objective.value() + penalty);
            let share = if gap <= noise {
                0.0
            } else {
                let gained = (independent - value).max(LEAST_GAIN * magnitude);
                gap / gained.min(MOST_GAIN * (objective.constant() + value).abs())
            };
            let stop = team.step(iterations, limit, share);
            if stop.is_none() && team.may_stop() {
                self.last_whole.copy_from(&self.factors);
                let marginal_error =
                    rounded.or(Some(if iterations > 0 { error } else { first_error }));
                let value = objective.constant() + objective.value();
                *kept = Some(Summary { value, iterations, marginal_error, ..Summary::default() });
            }
            let Sums { penalties, divergences, mass, .. } = &mut self.marginals;
            let best = penalties
                .filter(|_| share <= tolerance && stop.is_none())
                .and_then(|own| objective.take_best_mass(own, *divergences));
            if best
                .is_some_and(|best| (best / std::mem::replace(mass, best)).ln().abs() > tolerance)
            {
                iterations += 1;
                continue;
            }
            if let Some(status) = (share <= tolerance).then_some(Status::Solved).or(stop) {
                if rounded.is_some() {
                    return Ok(Summary {
                        status,
                        iterations,
                        marginal_error: rounded,
                        ..Summary::default()
                    });
                }
                rounded = Some(self.round(weights, team)?);
                continue;
            }
            let rate = pace.next_rate(value, [gap, spread], error * magnitude + noise);
            self.step(weights, rate, team)?;
            // An error in the sums must hide neither the gain on offer nor this step's part of it.
            // On a plateau only an exact projection finds the multipliers.
            let care = if pace.is_level { 1e-5 } else { 0.03 };
            let accuracy = (care * gap / magnitude * (rate * spread).min(1.0)).clamp(1e-13, 1e-3);
            let rows = match self.marginals.penalties {
                None => weights.into(),
                Some(_) => Rows {
                    powers: self.marginals.step(weights, rate),
                    weights: self.marginals.potentials.each_ref().map(|own| &**own),
                },
            };
            error = self.projection.run(&mut self.factors, rows, accuracy, team)?;
            if error > accuracy.max(1e-4) {
                pace.slow_down();
            } else if pace.is_level && self.marginals.penalties.is_none() {
                pace.promised = gap - self.offer(weights, team)?[0];
            }
            let (source, target) = self.projection.logs.split_at(rank);
            (0..rank).for_each(|k| self.tilts[k] += 0.5 * (source[k] - target[k]) / rate);
            (iterations, rounded) = (iterations + 1, None);
        }
    }

    /// Gives the plan its mass.
    pub fn scale(&mut self, mass: f64) {
        let Factors { sides: [source, target], masses, .. } = &mut self.factors;
        if mass != 1.0 {
            source.iter_mut().chain(&mut **target).chain(&mut **masses).for_each(|x| *x *= mass);
        }
    }
}
