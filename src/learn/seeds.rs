//! The atoms that a fit begins from: graphs that lie far apart, brought to the atoms' size.

use super::grouping::Grouper;
use super::lanes::{Batch, Context, Lanes, Record};
use super::learned::Learned;
use super::options::{GraphModel, Kind};
use super::survey::Survey;
use crate::gromov::Begin;
use crate::runtime::{Allocator, Buffer, Result, Stream};
use crate::solver::Gathering;

/// Further atoms are chosen among this many graphs.
const POOL: usize = 128;
/// Tells apart the atoms, and the nodes, of a dictionary that would begin alike.
const JITTER: f64 = 0.02;

#[derive(Default)]
pub struct Seeder {
    numbers: Buffer<usize>,
    nearest: Buffer<f64>,
    records: Vec<Record>,
    plan: Buffer<f64>,
    grouper: Grouper,
}

impl Seeder {
    /// Fills a model that is reserved for its outline.
    pub fn run(
        &mut self,
        (method, call): (&GraphModel, &Gathering<'_, '_>),
        (survey, shares): (&Survey, &[f64]),
        (model, lanes): (&mut Learned, &mut Lanes),
        stream: &mut Stream,
    ) -> Result<()> {
        let (frame, units) = (model.outline.frame, model.outline.statistics.units);
        for array in model.arrays_mut() {
            call.team.in_runs(array, |_, run| run.fill(0.0))?;
        }
        model.adam.steps = 0;
        let given = [&method.initial_structure, &method.initial_features];
        for (s, atom) in model.atoms.chunks_mut(frame.len()).enumerate() {
            let [structure, features, weights] = frame.split_mut(atom);
            for (out, table) in [structure, features].into_iter().zip(given) {
                table.iter().for_each(|table| {
                    out.copy_from_slice(&table.values[s * out.len()..][..out.len()])
                });
            }
            weights.copy_from_slice(&survey.weights);
        }
        if method.kind == Kind::Fusion && method.balanced {
            let diagonal = frame.split_mut(&mut model.atoms)[0].iter_mut().step_by(frame.size + 1);
            diagonal.for_each(|x| *x = model.outline.statistics.largest);
        } else if given.iter().all(|table| table.is_none()) {
            self.draw((method, call), (survey, shares), (model, lanes), stream)?;
            for atom in model.atoms.chunks_mut(frame.len()).filter(|_| method.kind.is_dictionary())
            {
                call.team.proceed()?;
                for (part, unit) in frame.split_mut(atom).into_iter().zip(units) {
                    part.iter_mut().for_each(|x| *x += JITTER * unit * stream.unit());
                }
            }
        }
        if method.learn_weights {
            for atom in model.atoms.chunks_mut(frame.len()) {
                frame.split_mut(atom)[2]
                    .iter_mut()
                    .for_each(|weight| *weight *= 0.5 + stream.unit());
            }
        }
        if method.kind.is_dictionary() {
            model.derive_parameters(call.team)?;
        }
        model.find_products(method);
        Ok(())
    }

    /// As the seeds of k-means++, with the objective for the squared distance.
    fn draw(
        &mut self,
        (method, call): (&GraphModel, &Gathering<'_, '_>),
        (survey, shares): (&Survey, &[f64]),
        (model, lanes): (&mut Learned, &mut Lanes),
        stream: &mut Stream,
    ) -> Result<()> {
        let (frame, allocator, count) =
            (model.outline.frame, &mut Allocator::allocating(), shares.len());
        let pool = count.min(POOL.max(model.outline.count));
        allocator.reserve(&mut self.numbers, pool)?;
        allocator.reserve(&mut self.nearest, pool)?;
        allocator.reserve_many(&mut self.records, pool, |_, _, _| Ok(()))?;
        self.numbers.iter_mut().enumerate().for_each(|(at, k)| *k = at * count / pool);
        self.nearest.fill(f64::INFINITY);
        // A graph of about the atoms' size loses the least.
        let fitness = survey
            .lens
            .iter()
            .zip(shares)
            .map(|(len, share)| share / (1.0 + len.abs_diff(frame.size) as f64).powi(4));
        let mut chosen = stream.strata(fitness, 1).next().unwrap_or(0);
        for s in 0..model.outline.count {
            if s > 0 && call.team.poll().is_some() {
                model.atoms.copy_within(..frame.len(), s * frame.len());
                continue;
            }
            let (context, lane) = (Context::new(method, model, call), lanes.first());
            lane.load(context, call.measures, chosen, call.team)?;
            allocator.reserve(&mut self.plan, lane.member.len() * frame.size)?;
            if method.kind == Kind::Linear && s > 0 {
                // Atoms that are mixed must number their nodes alike.
                lane.couple(context, &model.atoms, (Begin::Afresh, &mut self.plan), call.team)?;
            } else if method.frees_clusters() {
                let own = (&lane.member, &mut lane.coupler);
                lane.clustering.write_plan(own, (frame.size, None), call.team, &mut self.plan)?;
            } else {
                self.grouper.write_plan(
                    context,
                    lane,
                    &survey.weights,
                    stream,
                    call.team,
                    &mut self.plan,
                )?;
            }
            lane.member.project(&self.plan, frame, call.team, &mut lane.projected)?;
            frame.average(&mut model.atoms[s * frame.len()..], &lane.projected, 1.0, [false; 2]);
            if method.kind == Kind::Compression {
                frame.split_mut(&mut model.atoms)[2]
                    .copy_from_slice(frame.split(&lane.projected)[2]);
            }
            if s + 1 == model.outline.count {
                break;
            }
            let (context, batch) = (
                Context::new(method, model, call),
                Batch { measures: call.measures, numbers: &self.numbers },
            );
            lanes.visit(
                context,
                (batch, &mut self.records[..pool]),
                call.team,
                |lane, record, team| {
                    let plan = &mut record.plans[..record.len * frame.size];
                    lane.couple(
                        context,
                        &model.atoms[s * frame.len()..],
                        (Begin::Afresh, plan),
                        team,
                    )
                },
            )?;
            self.nearest
                .iter_mut()
                .zip(&self.records)
                .for_each(|(least, record)| *least = least.min(record.loss));
            // Every graph has noise that no atom explains, and only the excess tells it apart.
            let noise = self.nearest.iter().copied().fold(f64::INFINITY, f64::min);
            let odds = self
                .nearest
                .iter()
                .zip(&*self.numbers)
                .map(|(loss, &k)| shares[k] * (loss - noise).max(0.0));
            chosen = self.numbers[stream.strata(odds, 1).next().unwrap_or(0)];
        }
        Ok(())
    }
}
