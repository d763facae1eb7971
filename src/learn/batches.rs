//! The mini-batch loop of the dictionaries: embed some graphs, hold their plans, and step the atoms.

use super::attempt::{Attempt, Job};
use super::lanes::{Batch, Context, Lane, Record};
use super::learned::Learned;
use super::options::Kind;
use crate::runtime::{Result, Stream, Team, push};
use crate::simd;

const USUAL_EPOCHS: usize = 5;
const USUAL_STEPS: usize = 200;
/// A logit moves this many times as far as the entry that it stands for.
const LOGIT: f64 = 4.0;

impl Lane {
    /// Adds the derivatives of the member's loss by the atoms.
    pub fn add_derivatives(
        &mut self,
        context: Context<'_>,
        record: &Record,
        sums: &mut [f64],
        team: Team<'_>,
    ) -> Result<()> {
        match context.method.kind {
            Kind::Linear => self.add_linear_derivatives(context, record, sums, team),
            Kind::Factorization => self.add_factor_derivatives(context, record, sums, team),
            _ => {
                self.mixed.copy_from_slice(&context.model.atoms);
                self.find_derivatives(context, &record.plans, team)?;
                simd::active().add_scaled(1.0, &self.projected, sums);
                Ok(())
            }
        }
    }
}

impl Attempt {
    /// Learns from shuffled passes, with steps that shorten in the second half, and then embeds every graph.
    pub fn train(
        &mut self,
        job: &mut Job<'_, '_>,
        order: &mut [usize],
        stream: &mut Stream,
    ) -> Result<()> {
        let (size, team) = (job.method.batch_size, job.call.team);
        let batches = order.len().div_ceil(size);
        let usual = (USUAL_EPOCHS * batches).max(USUAL_STEPS);
        let steps =
            job.method.epochs.map_or(usual, |epochs| (epochs * batches as f64).ceil() as usize);
        order.copy_from_slice(job.all.numbers);
        for step in (0..steps).take_while(|_| team.poll().is_none()) {
            let at = step % batches;
            if at == 0 {
                (1..order.len()).for_each(|k| order.swap(k, stream.below(k + 1)));
            }
            // Batches are of even sizes, so that none is left with a graph or two.
            let numbers = &order[at * order.len() / batches..(at + 1) * order.len() / batches];
            self.step(job, numbers, 0, (2.0 * (steps - step) as f64 / steps as f64).min(1.0))?;
        }
        let context = Context::new(job.method, &self.model, job.call);
        job.lanes.visit(context, (job.all, &mut self.records), team, |lane, record, team| {
            lane.embed(context, record, team)
        })?;
        self.value = self.mean_loss(job.shares);
        Ok(())
    }

    /// One pass in order. Each graph's record is from before its step.
    pub fn go_on(&mut self, job: &mut Job<'_, '_>) -> Result<()> {
        let (size, all) = (job.method.batch_size, job.all.numbers);
        all.chunks(size).try_for_each(|numbers| self.step(job, numbers, numbers[0], 1.0))?;
        self.value = self.mean_loss(job.shares);
        Ok(())
    }

    fn step(
        &mut self,
        job: &mut Job<'_, '_>,
        numbers: &[usize],
        first_record: usize,
        pace: f64,
    ) -> Result<()> {
        let (batch, team) = (Batch { numbers, ..job.all }, job.call.team);
        let (context, records) = (
            Context::new(job.method, &self.model, job.call),
            &mut self.records[first_record..][..numbers.len()],
        );
        job.lanes.visit(context, (batch, records), team, |lane, record, team| {
            lane.embed(context, record, team)
        })?;
        let derivatives = job.lanes.sum(context, batch, team, |lane, at, sums, team| {
            lane.add_derivatives(context, &records[at], sums, team)
        })?;
        if team.poll().is_none() {
            let count = numbers.len() as f64;
            push(&mut self.history, records.iter().map(|record| record.loss / count).sum())?;
            let units = (count, self.model.outline.unit_loss(job.method));
            self.model.descend(derivatives, units, pace * job.method.learning_rate, team)?;
            self.model.find_products(job.method);
            self.iterations += 1;
            team.checkpoint(self.iterations, f64::NAN);
        }
        Ok(())
    }
}

impl Learned {
    /// `derivatives` are by the atoms, summed over `count` graphs. Scaled graphs give scaled atoms.
    fn descend(
        &mut self,
        derivatives: &mut [f64],
        (count, unit_loss): (f64, f64),
        rate: f64,
        team: Team<'_>,
    ) -> Result<()> {
        let (outline, frame, units) =
            (self.outline, self.outline.frame, self.outline.statistics.units);
        let is_logit = outline.kind == Kind::Factorization;
        for (derivatives, atom) in derivatives.chunks_mut(frame.len()).zip(self.atoms()) {
            team.proceed()?;
            let ([by_structure, _, by_weights], [structure, _, weights]) =
                (frame.split_mut(derivatives), frame.split(atom));
            if !outline.statistics.is_directed {
                frame.symmetrise(by_structure);
            }
            if is_logit {
                by_structure
                    .iter_mut()
                    .zip(structure)
                    .for_each(|(slope, &x)| *slope *= outline.sigmoid_slope(x));
            }
            let mean = simd::active().dot(by_weights, weights);
            by_weights
                .iter_mut()
                .zip(weights)
                .for_each(|(slope, weight)| *slope = weight * (*slope - mean));
        }
        let (size, mut start) = (frame.size, 0);
        let parts = [
            (size * size, if is_logit { LOGIT } else { units[0] }),
            (size * frame.d, units[1]),
            (size, 1.0),
        ];
        self.adam.steps += 1;
        for (len, unit) in parts.into_iter().cycle().take(3 * outline.count) {
            team.proceed()?;
            let unit_slope = count * unit_loss / (unit * len as f64);
            self.adam.step(
                start..start + len,
                &mut self.parameters,
                (derivatives, unit_slope),
                rate * unit,
            );
            start += len;
        }
        self.derive_atoms(team)?;
        Ok(())
    }
}
