//! Fit, update and transform, for every `GraphModel`.

use super::atoms::{Atoms, Frame};
use super::attempt::{Attempt, Job};
use super::centres::Centres;
use super::clusters::Clusterer;
use super::lanes::{Batch, Context, Lanes, Record};
use super::learned::Learned;
use super::member::Requirements;
use super::options::{GraphModel, Kind};
use super::seeds::Seeder;
use super::survey::Survey;
use crate::input::{Form, Inputs, Measure, Shape};
use crate::numeric::{least_at, view};
use crate::runtime::{Allocator, Buffer, Error, Limits, Result, Stream};
use crate::solver::{
    Algorithm, Fits, Fitting, Gathering, Lists, Method, Model, Options, Parts, Shares, Sharing,
    Solution, Solver, Summary, Verb,
};
use faer::MatRef;

#[derive(Default)]
pub struct Space {
    pub(super) model: Learned,
    /// The best so far, whose records are the results, and the one after it.
    attempts: [Attempt; 2],
    lanes: Lanes,
    shares: Shares,
    numbers: Buffer<usize>,
    order: Buffer<usize>,
    survey: Survey,
    seeder: Seeder,
    centres: Centres,
    clusterer: Clusterer,
    losses: Buffer<f64>,
    /// The embeddings, and then those of the weights.
    codes: [Buffer<f64>; 2],
    labels: Buffer<usize>,
}

impl Method for GraphModel {
    type Calls = Fits;
}

impl Model for GraphModel {}

impl Algorithm for GraphModel {
    type Workspace = Space;
    const POWER: Limits = Limits::SQUARE;
    const MAX_ITERATIONS: u64 = 1000;

    fn tolerance(&self) -> f64 {
        1e-5
    }

    fn check(&self) -> Result<()> {
        self.check_options()
    }

    fn parts(space: &Space) -> Parts<'_> {
        let (count, outline) = (space.losses.len(), &space.model.outline);
        let [embeddings, weight_embeddings] = space
            .codes
            .each_ref()
            .map(|codes| (!codes.is_empty()).then(|| view(codes, count, outline.width())));
        Parts {
            labels: Some(&*space.labels).filter(|labels| !labels.is_empty()),
            losses: Some(&space.losses),
            loss_history: Some(&*space.attempts[0].history).filter(|history| !history.is_empty()),
            embeddings,
            weight_embeddings,
            lists: Some(space),
            ..Parts::default()
        }
    }
}

impl Fitting for GraphModel {
    fn sharing(&self) -> Sharing {
        if self.kind == Kind::Compression { Sharing::Nothing } else { Sharing::Work }
    }

    fn serves(&self, verb: Verb) -> bool {
        verb != Verb::Update || self.kind.is_dictionary()
    }

    fn reserve(
        &self,
        space: &mut Space,
        allocator: &mut Allocator,
        inputs: &Inputs<'_>,
        options: &Options,
        threads: usize,
    ) -> Option<Result<Shape>> {
        self.kind
            .is_dictionary()
            .then(|| self.reserve_batch(space, allocator, inputs, options, threads))
    }

    fn run(&self, space: &mut Space, call: &Gathering<'_, '_>) -> Result<Summary> {
        let count = call.measures.len;
        if call.verb != Verb::Fit {
            space.check_model(self)?;
        }
        let weighs = call.verb == Verb::Fit && !self.kind.is_dictionary();
        space.shares.load(count, call.options.measure_weights.as_deref().filter(|_| weighs))?;
        space.lanes.hire(call.threads)?;
        Allocator::allocating().reserve(&mut space.numbers, count)?;
        space.numbers.iter_mut().enumerate().for_each(|(k, number)| *number = k);
        match call.verb {
            Verb::Fit => space.fit(self, call)?,
            _ => space.go_on(self, call)?,
        }
        space.collect(call)?;
        let attempt = &mut space.attempts[0];
        let stop = call.team.poll();
        let value = match attempt.history.last() {
            Some(&last) if attempt.value.is_nan() && stop.is_some() => last,
            _ => attempt.value,
        };
        let epsilon = attempt.model.outline.coupling(self).epsilon;
        let summary = Summary {
            value,
            epsilon,
            iterations: attempt.iterations,
            status: stop.unwrap_or(attempt.status),
            ..Summary::default()
        };
        if !attempt.model.atoms.iter().all(|x| x.is_finite())
            || stop.is_none() && !value.is_finite()
        {
            return Err(Error::Range(text!("the model overflows; scale the inputs down")));
        }
        call.team.ranks().agreed()?;
        std::mem::swap(&mut space.model, &mut attempt.model);
        // Room for the next call. If there is none, that call will say so.
        attempt.model.reserve(&mut Allocator::allocating(), space.model.outline).ok();
        Ok(summary)
    }
}

impl GraphModel {
    /// For updates and transforms of up to a batch of graphs, of which these are the largest.
    fn reserve_batch(
        &self,
        space: &mut Space,
        allocator: &mut Allocator,
        inputs: &Inputs<'_>,
        options: &Options,
        threads: usize,
    ) -> Result<Shape> {
        let ((n, source), (m, target)) =
            (Form::of(&inputs.source, "source")?, Form::of(&inputs.target, "target")?);
        let d = inputs.source.features.map_or(0, |features| features.size().1);
        let shape = Shape { forms: [source, target], ..Shape::of_points(n, m, d) };
        let (len, count, attempt) = (shape.n.max(shape.m), self.batch_size, &mut space.attempts[0]);
        let outline = match space.model.outline {
            fitted if fitted.count > 0 => fitted,
            _ => self.outline(options, len, shape.d)?,
        };
        space.lanes.reserve_ahead(allocator, (self, &outline), shape, threads)?;
        attempt.begin(0)?;
        attempt.model.reserve(allocator, outline)?;
        allocator.reserve_many(&mut attempt.records, count, |allocator, _, record| {
            record.reserve(allocator, len, &outline, self.complete)
        })?;
        allocator.reserve_each([&mut space.shares.weights, &mut space.losses], count)?;
        allocator.reserve_each([&mut space.numbers, &mut space.labels], count)?;
        allocator.reserve_each(space.codes.each_mut(), count * outline.width()).map(|()| shape)
    }
}

impl Space {
    pub(crate) fn atoms(&self, method: &GraphModel) -> Option<Atoms<'_>> {
        self.check_model(method).ok()?;
        let Learned { outline, atoms, products, .. } = &self.model;
        let has_metric = outline.kind == Kind::Linear && !outline.learns_weights;
        Some(Atoms {
            frame: outline.frame,
            values: atoms,
            mahalanobis: has_metric.then_some(&**products),
        })
    }

    /// That of the first atom, if there is a model.
    pub(crate) fn structure(&self) -> Option<MatRef<'_, f64>> {
        let Learned { outline, atoms, .. } = &self.model;
        (outline.count > 0).then(|| view(atoms, outline.frame.size, outline.frame.size))
    }

    pub(super) fn check_model(&self, method: &GraphModel) -> Result<()> {
        let outline = &self.model.outline;
        if outline.count == 0 || outline.kind != method.kind {
            return Err(Error::Model(text!(
                "there is no model yet: {} must first be fitted, or loaded",
                method.kind.name()
            )));
        }
        Ok(())
    }

    fn fit(&mut self, method: &GraphModel, call: &Gathering<'_, '_>) -> Result<()> {
        let (shares, all) =
            (&*self.shares.weights, Batch { measures: call.measures, numbers: &self.numbers });
        let outline = self.survey.run(method, call, shares, self.lanes.first())?;
        let job = &mut Job { method, call, lanes: &mut self.lanes, all, shares };
        Allocator::allocating().reserve(&mut self.order, shares.len())?;
        for start in 0..=call.options.restart_count::<GraphModel>() {
            let (attempt, stream) =
                (&mut self.attempts[start.min(1)], &mut Stream::new(call.options.seed, start));
            attempt.begin(shares.len())?;
            attempt.model.reserve(&mut Allocator::allocating(), outline)?;
            self.seeder.run(
                (method, call),
                (&self.survey, shares),
                (&mut attempt.model, job.lanes),
                stream,
            )?;
            if method.kind.is_dictionary() {
                attempt.train(job, &mut self.order, stream)?;
            } else {
                self.centres.run(job, attempt)?;
            }
            if call.team.poll().is_some() {
                break;
            } else if start > 0 && self.attempts[1].value < self.attempts[0].value {
                self.attempts.swap(0, 1);
            }
        }
        Ok(())
    }

    fn go_on(&mut self, method: &GraphModel, call: &Gathering<'_, '_>) -> Result<()> {
        let (shares, all) =
            (&*self.shares.weights, Batch { measures: call.measures, numbers: &self.numbers });
        let attempt = &mut self.attempts[0];
        if self.model.outline.frame.d == 0 && method.alpha.is_some_and(|alpha| alpha < 1.0) {
            return Err(Error::Option(text!(
                "option alpha is below 1, but the model was fitted without features"
            )));
        }
        attempt.begin(shares.len())?;
        attempt.model.copy_from(&self.model)?;
        attempt.model.find_products(method);
        let context = Context::new(method, &attempt.model, call);
        if call.verb == Verb::Transform {
            let demands = Requirements {
                needs_dense: context.demands.needs_dense || method.complete,
                allows_unknown: method.complete,
                ..context.demands
            };
            let context = Context { demands, ..context };
            self.lanes.visit(
                context,
                (all, &mut attempt.records),
                call.team,
                |lane, record, team| {
                    lane.embed(context, record, team).inspect(|_| team.count_one())
                },
            )?;
            attempt.value = attempt.mean_loss(shares);
            return Ok(());
        }
        let (mut statistics, lane) = (attempt.model.outline.statistics, self.lanes.first());
        for k in 0..shares.len() {
            call.team.proceed()?;
            lane.load(context, call.measures, k, call.team)?;
            statistics.note_kind(&lane.member);
        }
        // The bounds of a factorization's sigmoid are part of its atoms.
        let own = &mut attempt.model.outline.statistics;
        (own.is_directed, own.is_signed) = (
            statistics.is_directed,
            if method.kind == Kind::Factorization { own.is_signed } else { statistics.is_signed },
        );
        attempt.go_on(&mut Job { method, call, lanes: &mut self.lanes, all, shares })
    }

    /// Gathers the records into matrices, and labels them.
    fn collect(&mut self, call: &Gathering<'_, '_>) -> Result<()> {
        let (count, allocator, Attempt { model, records, .. }) =
            (call.measures.len, &mut Allocator::allocating(), &mut self.attempts[0]);
        let (records, outline, width) = (&records[..count], model.outline, model.outline.width());
        allocator.reserve(&mut self.losses, count)?;
        self.losses.iter_mut().zip(records).for_each(|(loss, record)| *loss = record.loss);
        let are_wanted =
            [outline.kind.is_dictionary() || outline.kind.has_centres(), outline.learns_weights];
        for (part, (codes, is_wanted)) in self.codes.iter_mut().zip(are_wanted).enumerate() {
            allocator.reserve(codes, if is_wanted { count * width } else { 0 })?;
            codes.fill(f64::NAN);
            for (row, record) in
                codes.chunks_mut(width).zip(records).filter(|(_, record)| !record.loss.is_nan())
            {
                row.copy_from_slice(&record.code[part * width..][..width]);
            }
        }
        let is_whole = self.losses.iter().all(|loss| !loss.is_nan());
        if call.verb == Verb::Fit && !is_whole {
            model.outline.clusters = 0;
            allocator.reserve(&mut model.centres, 0)?;
        }
        let labelled = match outline.kind {
            _ if !is_whole => 0,
            Kind::Compression if count == 1 => records[0].len,
            kind if kind.has_centres() || outline.clusters > 0 => count,
            _ => 0,
        };
        allocator.reserve(&mut self.labels, labelled)?;
        if call.verb == Verb::Fit && model.outline.clusters > 0 {
            let stream = &mut Stream::new(call.options.seed, usize::MAX);
            self.clusterer.run(
                model,
                (&self.codes[0], &self.shares.weights),
                &mut self.labels,
                stream,
                call.team,
            )?;
        }
        for (k, label) in self.labels.iter_mut().enumerate() {
            *label = match outline.kind {
                Kind::Compression => crate::input::heaviest(
                    &records[0].plans[k * outline.frame.size..][..outline.frame.size],
                ),
                kind if kind.has_centres() => least_at(&records[k].code),
                _ => model.cluster_of(&records[k].code[..width]),
            };
        }
        Ok(())
    }
}

impl Solver<GraphModel> {
    /// Goes on learning a dictionary from these graphs, in order, with a step for each `batch_size`
    /// of them. The results for a graph are from before its step. On an error the model is kept.
    ///
    /// After `reserve_calls` with the largest graphs, a call with up to `batch_size` graphs, on one
    /// thread, allocates nothing.
    pub fn update(&mut self, measures: &[Measure<'_>]) -> Result<Solution<'_>> {
        self.gather_slice(Verb::Update, measures)
    }

    /// Finds the losses, plans, embeddings and labels of these graphs. The model is unchanged.
    pub fn transform(&mut self, measures: &[Measure<'_>]) -> Result<Solution<'_>> {
        self.gather_slice(Verb::Transform, measures)
    }

    /// The model of the last fit, update or load that succeeded.
    pub fn atoms(&self) -> Option<Atoms<'_>> {
        self.workspace().atoms(self.method())
    }
}

impl<'a> Solution<'a> {
    /// The structure of a graph, with its unknown entries filled in by `GraphModel::complete`.
    pub fn completed(&self, measure: usize) -> Option<MatRef<'a, f64>> {
        let (len, parts) = self.workspace::<Space>()?.completed(measure)?;
        Some(view(parts[0], len, len))
    }

    /// Its features, likewise.
    pub fn completed_features(&self, measure: usize) -> Option<MatRef<'a, f64>> {
        let (len, parts) = self.workspace::<Space>()?.completed(measure)?;
        (!parts[1].is_empty()).then(|| view(parts[1], len, parts[1].len() / len))
    }
}

impl Space {
    /// Absent if an early stop left the graph out.
    fn record(&self, measure: usize) -> Option<&Record> {
        self.losses.get(measure).filter(|loss| !loss.is_nan())?;
        Some(&self.attempts[0].records[measure]).filter(|record| record.len > 0)
    }

    /// The nodes of a completed graph, and its parts.
    fn completed(&self, measure: usize) -> Option<(usize, [&[f64]; 3])> {
        let record = self.record(measure).filter(|record| !record.completed.is_empty())?;
        let frame = Frame { size: record.len, ..self.model.outline.frame };
        Some((record.len, frame.split(&record.completed)))
    }
}

impl Lists for Space {
    fn plan(&self, measure: usize) -> Option<MatRef<'_, f64>> {
        let outline = &self.model.outline;
        let record = self.record(measure).filter(|_| outline.kind != Kind::Factorization)?;
        let nearest = if outline.kind.has_centres() { least_at(&record.code) } else { 0 };
        let (len, size) = (record.len, outline.frame.size);
        Some(view(&record.plans[nearest * len * size..], len, size))
    }
}
