//! Fit and transform, for every `ViewModel`.

use super::ViewModel;
use super::descent::{Descent, Task};
use super::terms::Terms;
use super::whitening::{Whitened, Whitener};
use crate::input::{Measure, heaviest};
use crate::numeric::{multiply, view, view_mut};
use crate::runtime::{Allocator, Buffer, Error, Limits, Result};
use crate::simd;
use crate::solver::{
    Algorithm, Finished, Fits, Fitting, Gathering, Lists, Method, Model, Parts, Solution, Solver,
    Summary, Verb,
};
use faer::MatRef;

/// A reference has no more points, unless `support_size` says so.
const USUAL_SUPPORT: usize = 1000;

/// The map x -> `matrix` (x - `mean`) of a view, or in `matrix` alone, the points of a reference.
#[derive(Default)]
pub struct Piece {
    pub matrix: Buffer<f64>,
    pub mean: Buffer<f64>,
    pub offset: Buffer<f64>,
}

#[derive(Default)]
pub struct Learned {
    /// Those past the counts are stale.
    pub pieces: Vec<Piece>,
    pub views: usize,
    pub references: usize,
    pub components: usize,
    pub epsilon: Option<f64>,
}

#[derive(Default)]
pub struct Space {
    /// The model, and the one that is being fitted.
    pub(super) models: [Learned; 2],
    views: Vec<Whitened>,
    whitener: Whitener,
    terms: Terms,
    /// The best start so far, and the one after it.
    descents: [Descent; 2],
    groups: Buffer<usize>,
}

impl Space {
    pub(super) fn model(&self) -> Result<&Learned> {
        Some(&self.models[0]).filter(|model| model.views > 0).ok_or_else(|| {
            Error::Model(text!("there is no model yet: the views must first be fitted, or loaded"))
        })
    }
    /// Reads the views, and makes room for their clouds and those of references of `support` points.
    fn load(
        &mut self,
        method: &ViewModel,
        call: &Gathering<'_, '_>,
        support: impl Fn(&[Whitened]) -> usize,
    ) -> Result<()> {
        let count = call.measures.len;
        Allocator::allocating()
            .reserve_many(&mut self.views, count, |_, k, view| view.load(call, k))?;
        Allocator::allocating().reserve(&mut self.groups, count)?;
        self.terms.prepare(count, method.references, call.threads)?;
        for (s, cloud) in self.terms.clouds[..count + method.references].iter_mut().enumerate() {
            let weights = self.views[..count].get(s).map(|view| &*view.sample.weights);
            let len = weights.map_or_else(|| support(&self.views[..count]), <[f64]>::len);
            cloud.reserve(len, method.components)?;
            cloud
                .weights
                .iter_mut()
                .enumerate()
                .for_each(|(i, out)| *out = weights.map_or(1.0 / len as f64, |weights| weights[i]));
        }
        Ok(())
    }

    fn fit(&mut self, method: &ViewModel, call: &Gathering<'_, '_>) -> Result<Summary> {
        let (count, k, allocator) =
            (call.measures.len, method.components, &mut Allocator::allocating());
        if count < 2 {
            return Err(Error::Input(text!(
                "there is 1 measure, but a model of views needs at least two"
            )));
        } else if method.references > count {
            return Err(Error::Option(text!(
                "option references is {}, but there are only {count} views",
                method.references
            )));
        }
        let usual = |views: &[Whitened]| {
            views.iter().fold(USUAL_SUPPORT, |least, view| least.min(view.sample.len))
        };
        self.load(method, call, |views| {
            Some(call.options.support_size).filter(|&size| size > 0).unwrap_or(usual(views))
        })?;
        for (s, view) in self.views[..count].iter_mut().enumerate() {
            call.team.proceed()?;
            self.whitener.run(s, view)?;
            if view.rank < k {
                return Err(Error::Option(text!(
                    "option components is {k}, but the centred points of measures[{s}] have a rank of only {}",
                    view.rank
                )));
            }
        }
        self.terms.epsilon = None;
        let task = &mut Task {
            method,
            call,
            views: &self.views[..count],
            terms: &mut self.terms,
            only: None,
        };
        self.descents[0].history.clear();
        let first = call.team.salvage(self.descents[0].run(task, 0))?;
        if self.descents[0].history.is_empty() {
            return Err(Error::ABANDONED);
        }
        let mut best = first.unwrap_or_default();
        let restarts = call.options.restart_count::<ViewModel>();
        let last = restarts + usize::from(method.has_free_shares() && method.references > 1);
        for start in (1..=last).take_while(|_| call.team.poll().is_none()) {
            let [leader, next] = &mut self.descents;
            let found =
                if start > restarts { next.reseat(task, leader) } else { next.run(task, start) };
            let found = call.team.salvage(found)?;
            if let Some(found) =
                found.filter(|found| found.value < best.value && call.team.poll().is_none())
            {
                best = found;
                self.descents.swap(0, 1);
            }
        }
        let (model, blocks) =
            (&mut self.models[1], &self.descents[0].blocks[..count + method.references]);
        task.place(blocks.iter().map(|block| &*block.best));
        // Without time for that, the maps are kept, and the other results are absent.
        if call.team.salvage(task.terms.evaluate(method, call, None))?.is_none() {
            best = Summary::unfinished(Finished::Nothing);
        }
        allocator.reserve_many(&mut model.pieces, blocks.len(), |allocator, s, piece| {
            let Some(own) = task.views.get(s) else { return piece.matrix.assign(&blocks[s].best) };
            let d = own.mean.len();
            allocator.reserve(&mut piece.matrix, k * d)?;
            allocator.reserve(&mut piece.offset, k)?;
            multiply(
                view_mut(&mut piece.matrix, k, d),
                1.0,
                view(&blocks[s].best, k, own.rank),
                view(&own.whitener, own.rank, d),
            );
            piece
                .offset
                .iter_mut()
                .zip(piece.matrix.chunks(d))
                .for_each(|(out, row)| *out = -simd::active().dot(row, &own.mean));
            piece.mean.assign(&own.mean)
        })?;
        (model.views, model.references, model.components, model.epsilon) =
            (count, method.references, k, task.terms.epsilon);
        self.models.swap(0, 1);
        Ok(best)
    }

    fn transform(&mut self, method: &ViewModel, call: &Gathering<'_, '_>) -> Result<Summary> {
        let Learned { views: count, references, components: k, epsilon, .. } = *self.model()?;
        if call.measures.len != count {
            return Err(Error::Shape(text!(
                "there are {} measures, but the model has {count} views",
                call.measures.len
            )));
        }
        let method = &ViewModel { references, components: k, ..method.clone() };
        let support = self.models[0].pieces[count..count + references]
            .first()
            .map_or(0, |piece| piece.matrix.len() / k);
        self.load(method, call, |_| support)?;
        for (s, (cloud, piece)) in self
            .terms
            .clouds
            .iter_mut()
            .zip(&self.models[0].pieces[..count + references])
            .enumerate()
        {
            let Some(Whitened { sample, .. }) = self.views[..count].get_mut(s) else {
                cloud.points.copy_from_slice(&piece.matrix);
                continue;
            };
            let (n, d) = (sample.len, sample.dimension());
            if d != piece.mean.len() {
                return Err(Error::Shape(text!(
                    "measures[{s}].points has {d} columns, but that view had {}",
                    piece.mean.len()
                )));
            }
            sample.points[..n * d]
                .chunks_mut(d)
                .for_each(|point| simd::active().add_scaled(-1.0, &piece.mean, point));
            multiply(
                view_mut(&mut cloud.points, n, k),
                1.0,
                view(&sample.points, n, d),
                view(&piece.matrix, k, d).transpose(),
            );
        }
        self.descents[0].history.clear();
        self.terms.epsilon = epsilon;
        Ok(Summary { value: self.terms.evaluate(method, call, None)?, ..Summary::default() })
    }

    /// A view goes with the reference that gets most of it. Without references, it is joined with such a view.
    fn group(&mut self) {
        let (rows, groups) = (self.terms.plan.chunks(self.terms.shape().1), &mut *self.groups);
        if self.models[0].references > 0 {
            return groups.iter_mut().zip(rows).for_each(|(group, row)| *group = heaviest(row));
        }
        groups.iter_mut().enumerate().for_each(|(s, group)| *group = s);
        for (s, row) in rows.enumerate() {
            let pair = [groups[s], groups[heaviest(row)]];
            groups
                .iter_mut()
                .filter(|group| pair.contains(group))
                .for_each(|group| *group = pair[0].min(pair[1]));
        }
        // Numbered by their first views.
        let mut count = 0;
        for s in 0..groups.len() {
            let is_first = groups[s] == s;
            groups[s] = if is_first { count } else { groups[groups[s]] };
            count += usize::from(is_first);
        }
    }
}

impl Method for ViewModel {
    type Calls = Fits;
}

impl Model for ViewModel {}

impl Algorithm for ViewModel {
    type Workspace = Space;
    const POWER: Limits = Limits::SQUARE;
    const MAX_ITERATIONS: u64 = 2000;
    const RESTARTS: u64 = 4;

    fn tolerance(&self) -> f64 {
        1e-2
    }

    fn check(&self) -> Result<()> {
        self.check_options()
    }

    fn parts(space: &Space) -> Parts<'_> {
        let terms = &space.terms;
        Parts {
            labels: terms.epsilon.map(|_| &*space.groups),
            loss_history: Some(&*space.descents[0].history).filter(|history| !history.is_empty()),
            lists: Some(space),
            ..Parts::default()
        }
    }
}

impl Fitting for ViewModel {
    fn serves(&self, verb: Verb) -> bool {
        verb != Verb::Update
    }

    fn run(&self, space: &mut Space, call: &Gathering<'_, '_>) -> Result<Summary> {
        let summary = if call.verb == Verb::Fit {
            space.fit(self, call)?
        } else {
            space.transform(self, call)?
        };
        space.group();
        Ok(Summary {
            status: call.team.poll().unwrap_or(summary.status),
            epsilon: space.terms.epsilon,
            ..summary
        })
    }
}

impl Solver<ViewModel> {
    /// Maps new samples of every view, and finds the objective on them. The model is unchanged.
    pub fn transform(&mut self, measures: &[Measure<'_>]) -> Result<Solution<'_>> {
        self.gather_slice(Verb::Transform, measures)
    }
}

impl<'a> Solution<'a> {
    /// A in the map x -> A x + offset of a view.
    pub fn map_of(&self, view: usize) -> Option<MatRef<'a, f64>> {
        self.workspace::<Space>()?.map(view)
    }

    /// The offset of that map.
    pub fn map_offset_of(&self, view: usize) -> Option<&'a [f64]> {
        self.workspace::<Space>()?.map_offset(view)
    }

    /// The points of a reference that a `ViewModel` has learned.
    pub fn reference(&self, index: usize) -> Option<MatRef<'a, f64>> {
        self.workspace::<Space>()?.reference(index)
    }

    /// The sliced value from each view (a row) to each reference, or else to each view.
    pub fn view_values(&self) -> Option<MatRef<'a, f64>> {
        let terms = &self.workspace::<Space>()?.terms;
        Some(view(&terms.values, terms.shape().0, terms.shape().1))
    }

    /// The weight of each of those values in the objective.
    pub fn view_plan(&self) -> Option<MatRef<'a, f64>> {
        let terms = &self.workspace::<Space>()?.terms;
        Some(view(&terms.plan, terms.shape().0, terms.shape().1))
    }
}

impl Space {
    /// What was learned for each view, and for each reference.
    fn pieces(&self) -> (&[Piece], &[Piece]) {
        let Learned { ref pieces, views, references, .. } = self.models[0];
        pieces[..views + references].split_at(views)
    }

    fn as_points<'a>(&self, values: &'a [f64]) -> MatRef<'a, f64> {
        view(values, values.len() / self.models[0].components, self.models[0].components)
    }

    pub fn map(&self, index: usize) -> Option<MatRef<'_, f64>> {
        let (matrix, rows) = (&self.pieces().0.get(index)?.matrix, self.models[0].components);
        Some(view(matrix, rows, matrix.len() / rows))
    }

    pub fn map_offset(&self, index: usize) -> Option<&[f64]> {
        Some(&self.pieces().0.get(index)?.offset)
    }

    pub fn reference(&self, index: usize) -> Option<MatRef<'_, f64>> {
        Some(self.as_points(&self.pieces().1.get(index)?.matrix))
    }
}

impl Lists for Space {
    fn mapped(&self, index: usize) -> Option<MatRef<'_, f64>> {
        Some(self.as_points(&self.terms.clouds[..self.models[0].views].get(index)?.points))
    }
}
