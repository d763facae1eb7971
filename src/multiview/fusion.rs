//! The method `kernel_fusion` (Gong, Nie and Xu): a small Gromov-Wasserstein barycenter of the views' kernels.

use crate::geometry::Sample;
use crate::graph::{GraphBuilder, Representation};
use crate::input::{Measure, heaviest};
use crate::learn::{Atoms, GraphModel, Loaded};
use crate::numeric::{view, view_mut};
use crate::runtime::{Allocator, Buffer, Error, Limits, Result};
use crate::solver::{
    Algorithm, Collection, Fits, Fitting, Gathering, Lists, Method, Model, Options, Parts,
    SavedModel, Solution, Solver, Storing, Summary, Verb, Words, Writer, load_points, named,
    refuse,
};
use faer::MatRef;

/// Clusters the samples of views that are not aligned, through their plans to the barycenter of the
/// views' kernels. A view's kernel is its structure. Without one, its columns are scaled from 0 to 1,
/// and it is the heat kernel of their neighbour graph, scaled to a diagonal of 1.
#[derive(Clone, Debug, PartialEq)]
pub struct KernelFusion {
    pub(crate) clusters: usize,
    pub(crate) neighbors: usize,
    pub(crate) heat_time: f64,
    pub(crate) balanced: bool,
}

impl Default for KernelFusion {
    fn default() -> Self {
        Self { clusters: 2, neighbors: 10, heat_time: 10.0, balanced: false }
    }
}

impl KernelFusion {
    pub(crate) const CLUSTERS: Limits = Limits { min: 1.0, max: 1000.0 };

    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The nodes of the barycenter. The default is 2.
    #[must_use]
    pub fn clusters(self, clusters: usize) -> Self {
        Self { clusters, ..self }
    }

    /// As `GraphBuilder::neighbors`. The default is 10.
    #[must_use]
    pub fn neighbors(self, neighbors: usize) -> Self {
        Self { neighbors, ..self }
    }

    /// The t of the heat kernel, of the normalised Laplacian. The default is 10.
    #[must_use]
    pub fn heat_time(self, heat_time: f64) -> Self {
        Self { heat_time, ..self }
    }

    /// Gives every cluster the same weight. Off by default.
    #[must_use]
    pub fn balanced(self, balanced: bool) -> Self {
        Self { balanced, ..self }
    }

    fn model(&self) -> GraphModel {
        GraphModel::fusion(self.balanced)
    }

    fn builder(&self) -> GraphBuilder {
        GraphBuilder::new()
            .representation(Representation::HeatKernel)
            .normalized_laplacian(true)
            .neighbors(self.neighbors)
            .heat_time(self.heat_time)
    }
}

#[derive(Default)]
struct View {
    sample: Sample,
    /// Empty if the view has its own.
    kernel: Buffer<f64>,
    labels: Buffer<usize>,
}

#[derive(Default)]
pub struct Space {
    views: Vec<View>,
    count: usize,
    barycenter: <GraphModel as Algorithm>::Workspace,
}

impl View {
    fn load(&mut self, method: &KernelFusion, call: &Gathering<'_, '_>, k: usize) -> Result<()> {
        if (call.measures.get)(k)?.structure.is_some() {
            return Allocator::allocating().reserve(&mut self.kernel, 0);
        }
        load_points(call, k, &mut self.sample)?;
        let (n, d) = (self.sample.len, self.sample.dimension());
        for mut column in view_mut(&mut self.sample.points, n, d).col_iter_mut() {
            let (low, high) = column
                .as_ref()
                .iter()
                .fold((f64::MAX, f64::MIN), |(low, high), &x| (x.min(low), x.max(high)));
            column
                .as_mut()
                .iter_mut()
                .for_each(|x| *x = if high > low { (*x - low) / (high - low) } else { 0.0 });
        }
        let scaled = Measure::new().points(view(self.sample.rows(), n, d));
        let graph = named(k, |name| method.builder().build_on((k, &scaled), name, call.team))?;
        Allocator::allocating().reserve(&mut self.kernel, n * n)?;
        graph.write_to(view_mut(&mut self.kernel, n, n))?;
        if call.team.poll().is_some() {
            return Err(Error::ABANDONED);
        }
        let roots = &mut *self.sample.weights;
        roots
            .iter_mut()
            .enumerate()
            .for_each(|(i, root)| *root = self.kernel[i * n + i].sqrt().max(1e-100));
        for (row, own) in self.kernel.chunks_mut(n).zip(&*roots) {
            row.iter_mut().zip(&*roots).for_each(|(x, other)| *x /= own * other);
        }
        Ok(())
    }
}

impl Method for KernelFusion {
    type Calls = Fits;
}

impl Model for KernelFusion {}

impl Algorithm for KernelFusion {
    type Workspace = Space;
    const POWER: Limits = Limits::SQUARE;
    const MAX_ITERATIONS: u64 = GraphModel::MAX_ITERATIONS;

    fn tolerance(&self) -> f64 {
        GraphModel::barycenter().tolerance()
    }

    fn check(&self) -> Result<()> {
        Self::CLUSTERS.check("clusters", self.clusters as f64)?;
        self.builder().check()
    }

    fn parts(space: &Space) -> Parts<'_> {
        GraphModel::parts(&space.barycenter)
    }
}

impl Fitting for KernelFusion {
    fn serves(&self, verb: Verb) -> bool {
        verb != Verb::Update
    }

    fn run(&self, space: &mut Space, call: &Gathering<'_, '_>) -> Result<Summary> {
        let (count, k, allocator) =
            (call.measures.len, self.clusters, &mut Allocator::allocating());
        if call.verb == Verb::Fit && count < 2 {
            return Err(Error::Input(text!(
                "there is 1 measure, but a fusion needs at least two views; partition clusters one"
            )));
        } else if call.verb != Verb::Fit && space.barycenter.structure().is_none() {
            return Err(Error::Model(text!(
                "there is no model yet: kernel_fusion must first be fitted"
            )));
        }
        allocator.reserve_many(&mut space.views, count, |_, _, _| Ok(()))?;
        let tasks = space.views[..count].iter_mut().enumerate();
        call.team.try_share(std::iter::repeat(()), tasks, |team, (), (s, view)| {
            view.load(self, &Gathering { team, ..*call }, s)
        })?;
        let get = |s: usize| {
            let (given, View { sample, kernel, .. }) = ((call.measures.get)(s)?, &space.views[s]);
            let structure =
                given.structure.unwrap_or_else(|| view(kernel, sample.len, sample.len).into());
            Ok(Measure { weights: given.weights, ..Measure::new().structure(structure) })
        };
        let (method, options) =
            (self.model(), &Options { normalize: true, support_size: k, ..call.options.clone() });
        let summary = method.run(
            &mut space.barycenter,
            &Gathering { measures: Collection { len: count, get: &get }, options, ..*call },
        )?;
        space.count = count;
        for (s, view) in space.views[..count].iter_mut().enumerate() {
            let plan = space.barycenter.plan(s).and_then(|plan| plan.try_as_row_major());
            allocator.reserve(&mut view.labels, plan.map_or(0, |plan| plan.nrows()))?;
            view.labels
                .iter_mut()
                .zip(plan.iter().flat_map(|plan| plan.row_iter()))
                .for_each(|(label, row)| *label = heaviest(row.as_slice()));
        }
        Ok(summary)
    }
}

impl SavedModel for KernelFusion {}

/// Its own options, and then its barycenter as in format 1.
impl Storing for KernelFusion {
    const FORMAT: u64 = 2;

    fn name(&self) -> &'static str {
        self.model().name()
    }

    fn write(solver: &Solver<Self>, out: &mut Writer<'_>) -> Result<()> {
        let method = solver.method();
        out.counts([method.neighbors, method.balanced.into()]);
        out.reals(&[method.heat_time]);
        solver.workspace().barycenter.write(&method.model(), solver.options(), out)
    }

    fn read(solver: &mut Solver<Self>, words: &mut Words<'_>) -> Result<()> {
        let ([neighbors, balanced], [heat_time]) = (words.counts()?, words.reals()?);
        let method = Self { neighbors, heat_time, balanced: balanced != 0, ..*solver.method() };
        let loaded = Loaded::read(&method.model(), solver.options(), words)?;
        let method = method.clusters(loaded.size());
        method.check().or_else(refuse)?;
        solver.set_options(loaded.options.clone())?;
        solver.set_method(method)?;
        loaded.install(&mut solver.workspace_mut().barycenter);
        Ok(())
    }
}

impl Solver<KernelFusion> {
    /// The barycenter of the last fit or load that succeeded, whose structure is the kernel among the clusters.
    pub fn atoms(&self) -> Option<Atoms<'_>> {
        self.workspace().barycenter.atoms(&self.method().model())
    }
    /// Clusters the samples of any views by their plans to the barycenter, which is unchanged.
    pub fn transform(&mut self, measures: &[Measure<'_>]) -> Result<Solution<'_>> {
        self.gather_slice(Verb::Transform, measures)
    }
}

impl<'a> Solution<'a> {
    /// The cluster of each sample of a view, in a `KernelFusion`.
    pub fn labels_of(&self, view: usize) -> Option<&'a [usize]> {
        let space = self.workspace::<Space>()?;
        Some(&*space.views[..space.count].get(view)?.labels).filter(|labels| !labels.is_empty())
    }

    /// The kernel among its clusters.
    pub fn structure(&self) -> Option<MatRef<'a, f64>> {
        self.workspace::<Space>()?.barycenter.structure()
    }
}
