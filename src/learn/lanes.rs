//! The threads' workspaces, and the two passes over a collection that every model is made of.

use super::atoms::Frame;
use super::clustering::Clustering;
use super::learned::{Learned, Outline};
use super::member::{Member, Requirements};
use super::options::{GraphModel, Kind};
use crate::gromov::{Begin, Coupler, Gromov};
use crate::input::{Form, Shape};
use crate::runtime::{Allocator, Buffer, Ranks, Result, Team};
use crate::simd;
use crate::solver::{Collection, Gathering};

/// Sums are taken in this many fixed bands of graphs, so that they do not depend on the threads.
const BANDS: usize = 16;

/// Whether this rank works on the graph at a position of a batch. Up to `BANDS` ranks take whole
/// bands, and so get the bits of one process.
fn is_own(at: usize, ranks: Ranks<'_>) -> bool {
    at % BANDS.max(ranks.count()) % ranks.count() == ranks.own()
}

/// What a pass is told.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub method: &'a GraphModel,
    pub model: &'a Learned,
    pub demands: Requirements,
    pub tolerance: f64,
}

impl<'a> Context<'a> {
    pub fn new(method: &'a GraphModel, model: &'a Learned, call: &Gathering<'_, '_>) -> Self {
        let demands = Requirements::new(method, model.outline.frame.d, call.options.normalize);
        Self { method, model, demands, tolerance: call.options.tolerance }
    }

    pub fn frame(&self) -> Frame {
        self.model.outline.frame
    }

    pub fn alpha(&self) -> f64 {
        self.model.outline.alpha(self.method)
    }

    pub fn coupling(&self) -> Gromov {
        self.model.outline.coupling(self.method)
    }

    /// Whether a gain is too small to go on for.
    pub fn is_settled(&self, gain: f64, loss: f64) -> bool {
        gain <= self.tolerance * loss.abs() + 1e-14 * self.model.outline.unit_loss(self.method)
    }
}

/// What is found for one graph.
#[derive(Default)]
pub struct Record {
    /// 0 if the graph is another rank's. Only its loss and its code are then here.
    pub len: usize,
    /// NaN until the graph has been visited.
    pub loss: f64,
    /// To each atom, or to their mixture.
    pub plans: Buffer<f64>,
    /// The embedding. If node weights are learned, theirs follows, and then their derivatives.
    pub code: Buffer<f64>,
    pub completed: Buffer<f64>,
}

impl Record {
    fn code_len(outline: &Outline) -> usize {
        outline.width()
            + if outline.learns_weights { outline.count + outline.frame.size } else { 0 }
    }

    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        len: usize,
        outline: &Outline,
        completes: bool,
    ) -> Result<()> {
        let (plans, Frame { size, d }) =
            (if outline.kind == Kind::Linear { 1 } else { outline.count }, outline.frame);
        self.len = len;
        allocator.reserve(&mut self.plans, len.saturating_mul(size).saturating_mul(plans))?;
        allocator.reserve(&mut self.code, Self::code_len(outline))?;
        allocator
            .reserve(&mut self.completed, if completes { Frame { size: len, d }.len() } else { 0 })
    }
}

/// The graphs of a pass: some of a collection, which keep their numbers in messages.
#[derive(Clone, Copy)]
pub struct Batch<'a, 'm> {
    pub measures: Collection<'a, 'm>,
    pub numbers: &'a [usize],
}

#[derive(Default)]
pub struct Lane {
    pub member: Member,
    pub coupler: Coupler,
    /// Each as long as an atom.
    pub projected: Buffer<f64>,
    pub mixed: Buffer<f64>,
    pub spare_plan: Buffer<f64>,
    /// The inner products of the atoms, and a line as long as their count.
    pub products: Buffer<f64>,
    pub line: Buffer<f64>,
    /// Graphs on the member's nodes.
    pub pushed: Buffer<f64>,
    pub order: Buffer<usize>,
    pub clustering: Clustering,
}

impl Lane {
    fn reserve(
        &mut self,
        allocator: &mut Allocator,
        len: usize,
        outline: &Outline,
        completes: bool,
    ) -> Result<()> {
        let Outline { frame, count, kind, .. } = *outline;
        allocator.reserve_each([&mut self.projected, &mut self.mixed], frame.len())?;
        allocator.reserve(&mut self.spare_plan, len.saturating_mul(frame.size))?;
        allocator
            .reserve(&mut self.products, if kind.mixes_atoms() { count * count } else { 0 })?;
        allocator.reserve(&mut self.line, count)?;
        allocator.reserve(&mut self.order, len)?;
        let pushed =
            if kind == Kind::Factorization { count + 1 } else { 2 * usize::from(completes) };
        allocator
            .reserve(&mut self.pushed, Frame { size: len, ..frame }.len().saturating_mul(pushed))
    }

    pub fn load(
        &mut self,
        context: Context<'_>,
        measures: Collection<'_, '_>,
        k: usize,
        team: Team<'_>,
    ) -> Result<()> {
        self.member.load((k, &(measures.get)(k)?), context.frame().size, context.demands, team)?;
        self.reserve(
            &mut Allocator::allocating(),
            self.member.len(),
            &context.model.outline,
            context.demands.allows_unknown,
        )
    }

    /// Couples the member with a graph of the model's frame.
    pub fn couple(
        &mut self,
        context: Context<'_>,
        target: &[f64],
        start: (Begin<'_>, &mut [f64]),
        team: Team<'_>,
    ) -> Result<f64> {
        let measures = [self.member.measure(), context.frame().measure(target)];
        self.coupler.couple((&context.coupling(), context.tolerance), measures, start, team)
    }

    /// Leaves in `projected` the derivatives of the plan's objective by the structure and features of its target.
    pub fn find_derivatives(
        &mut self,
        context: Context<'_>,
        plan: &[f64],
        team: Team<'_>,
    ) -> Result<()> {
        let (frame, alpha) = (context.frame(), context.alpha());
        self.member.project(plan, frame, team, &mut self.projected)?;
        let (weights, factors) = (frame.len() - frame.size, [2.0 * alpha, 2.0 * (1.0 - alpha)]);
        // The plan's column sums are the weights that count.
        self.mixed[weights..].copy_from_slice(&self.projected[weights..]);
        frame.each_entry(
            &mut self.projected,
            &self.mixed,
            &self.mixed[weights..],
            |x, target, weight, part| *x = factors[part] * (weight * target - *x),
        );
        self.projected[weights..].fill(0.0);
        Ok(())
    }
}

#[derive(Default)]
pub struct Lanes {
    lanes: Vec<Lane>,
    /// A sum for each band. The first ends as the total.
    sums: Buffer<f64>,
    /// The loss and the code of each graph, on their way among the ranks.
    reports: Buffer<f64>,
}

impl Lanes {
    pub fn hire(&mut self, threads: usize) -> Result<()> {
        Allocator::allocating().reserve_many(&mut self.lanes, threads, |_, _, _| Ok(()))
    }

    pub fn reserve_ahead(
        &mut self,
        allocator: &mut Allocator,
        (method, outline): (&GraphModel, &Outline),
        shape: Shape,
        threads: usize,
    ) -> Result<()> {
        let (Frame { size, d }, coupling) = (outline.frame, outline.coupling(method));
        let demands = Requirements::new(method, d, false);
        let demands =
            Requirements { needs_dense: demands.needs_dense || method.complete, ..demands };
        allocator.reserve(
            &mut self.sums,
            outline.lengths()[0].saturating_mul(BANDS.min(method.batch_size)),
        )?;
        allocator.reserve_many(&mut self.lanes, threads, |allocator, _, lane| {
            for (len, form) in shape.counts().into_iter().zip(shape.forms) {
                lane.member.reserve(allocator, (len, form), size, demands)?;
                lane.reserve(allocator, len, outline, method.complete)?;
                for (len, form) in [
                    (len.min(Member::DENSE_NODES), Form::Dense),
                    (len, Member::form(len, form, demands)),
                ] {
                    lane.coupler.reserve(
                        allocator,
                        &coupling,
                        Shape { forms: [form, Form::Dense], ..Shape::of_points(len, size, d) },
                    )?;
                }
            }
            Ok(())
        })
    }

    pub fn first(&mut self) -> &mut Lane {
        &mut self.lanes[0]
    }

    /// Runs `work` on each graph, which is loaded, and stores its loss. A stop leaves the rest NaN.
    pub fn visit(
        &mut self,
        context: Context<'_>,
        (batch, records): (Batch<'_, '_>, &mut [Record]),
        team: Team<'_>,
        work: impl Fn(&mut Lane, &mut Record, Team<'_>) -> Result<f64> + Sync,
    ) -> Result<()> {
        let (ranks, records) = (team.ranks(), &mut records[..batch.numbers.len()]);
        team.try_share(
            self.lanes.iter_mut(),
            batch
                .numbers
                .iter()
                .zip(&mut *records)
                .enumerate()
                .filter(|&(at, _)| is_own(at, ranks)),
            |team, lane, (_, (&k, record))| {
                record.loss = f64::NAN;
                if team.poll().is_some() {
                    return Ok(());
                }
                let loss = lane.load(context, batch.measures, k, team).and_then(|()| {
                    record.reserve(
                        &mut Allocator::allocating(),
                        lane.member.len(),
                        &context.model.outline,
                        context.demands.allows_unknown,
                    )?;
                    work(lane, record, team)
                });
                let loss = team.salvage(loss)?.filter(|_| team.poll().is_none());
                record.loss = loss.unwrap_or(f64::NAN);
                Ok(())
            },
        )?;
        if ranks.exist() { self.exchange(&context.model.outline, records, ranks) } else { Ok(()) }
    }

    /// Gives every rank the loss and the code of each graph.
    fn exchange(
        &mut self,
        outline: &Outline,
        records: &mut [Record],
        ranks: Ranks<'_>,
    ) -> Result<()> {
        let (allocator, width) = (&mut Allocator::allocating(), 1 + Record::code_len(outline));
        allocator.reserve(&mut self.reports, records.len() * width)?;
        self.reports.fill(0.0);
        for (at, (record, report)) in
            records.iter_mut().zip(self.reports.chunks_mut(width)).enumerate()
        {
            if !is_own(at, ranks) {
                record.reserve(allocator, 0, outline, false)?;
            } else {
                report[0] = record.loss;
                report[1..].iter_mut().zip(&*record.code).for_each(|(out, x)| *out = *x);
            }
        }
        ranks.sum(&mut self.reports);
        for (record, report) in records.iter_mut().zip(self.reports.chunks(width)) {
            record.loss = report[0];
            record.code.iter_mut().zip(&report[1..]).for_each(|(out, x)| *out = *x);
        }
        Ok(())
    }

    /// The sum of what `add` adds, for the graph at each position, to an array as long as the atoms.
    /// A stop leaves it unfinished.
    pub fn sum(
        &mut self,
        context: Context<'_>,
        batch: Batch<'_, '_>,
        team: Team<'_>,
        add: impl Fn(&mut Lane, usize, &mut [f64], Team<'_>) -> Result<()> + Sync,
    ) -> Result<&mut [f64]> {
        let (len, count) = (context.model.atoms.len(), batch.numbers.len());
        let (bands, ranks) = (BANDS.min(count), team.ranks());
        Allocator::allocating().reserve(&mut self.sums, bands * len)?;
        team.try_share(
            self.lanes.iter_mut(),
            self.sums.chunks_mut(len).enumerate(),
            |team, lane, (band, sum)| {
                sum.fill(0.0);
                for at in (band..count)
                    .step_by(bands)
                    .filter(|&at| is_own(at, ranks))
                    .take_while(|_| team.poll().is_none())
                {
                    let loaded = lane.load(context, batch.measures, batch.numbers[at], team);
                    team.salvage(loaded.and_then(|()| add(lane, at, sum, team)))?;
                }
                Ok(())
            },
        )?;
        ranks.sum(&mut self.sums);
        let (total, others) = self.sums.split_at_mut(len);
        others.chunks(len).for_each(|sum| simd::active().add_scaled(1.0, sum, total));
        Ok(total)
    }
}
