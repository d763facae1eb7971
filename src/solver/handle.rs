//! The solver: a method with its options, workspace and last result.

use super::algorithm::Algorithm;
use super::fitting::Verb;
use super::measures::{Collection, PairTable};
use super::options::Options;
use super::parts::Parts;
use super::shared::Shared;
use super::solution::Solution;
use super::stored::DistributedSpace;
use super::summary::{Finished, PairwiseSummary, Summary};
use crate::distributed::Distribution;
use crate::input::{Inputs, Matrix, Measure, Shape};
use crate::runtime::{
    Allocator, Buffer, CancelToken, Communicator, Error, Peers, Progress, ProgressCallback, Reader,
    Report, Result, Status, ThreadPool,
};
use std::fmt;
use std::ops::ControlFlow;

/// A way to solve transport problems, with its own options. Only this crate implements it.
pub trait Method: Algorithm {
    /// `Solves` or `Fits`.
    #[doc(hidden)]
    type Calls: Calls<Self>;
}

/// A method that `Solver::fit` runs, such as a barycenter. Only this crate implements it.
pub trait Model: Method {}

/// The calls of a solver. C gives any of them to any handle, so those of the other kind are refused.
pub trait Calls<M: Method> {
    /// How a solve deals its measures to the ranks. A fit has no such thing.
    const DISTRIBUTION: Option<Distribution>;

    fn reserve(
        method: &M,
        workspace: &mut M::Workspace,
        allocator: &mut Allocator,
        inputs: &Inputs<'_>,
        options_and_threads: (&Options, usize),
    ) -> Result<Shape>;

    /// `previous` is the shape of a result that a warm start may begin from.
    fn solve(solver: &mut Solver<M>, inputs: &Inputs<'_>, previous: Option<Shape>) -> Result<Last>;

    fn pairwise(solver: &mut Solver<M>, table: PairTable<'_, '_>) -> Result<PairwiseSummary>;

    fn gather(
        solver: &mut Solver<M>,
        verb: Verb,
        measures: Collection<'_, '_>,
        had_result: bool,
    ) -> Result<Summary>;
}

/// What the last call left, beside its workspace.
pub struct Last {
    pub shape: Shape,
    pub summary: Summary,
    /// Whether reading its results is worth threads.
    pub is_threaded: bool,
}

/// Solves problems by one method, and keeps its workspace between them.
pub struct Solver<M: Method> {
    pub(super) method: M,
    pub(super) shared: Shared,
    pub(super) workspace: M::Workspace,
    /// The workspaces of the other threads of a pairwise call.
    pub(super) helpers: Vec<M::Workspace>,
    pub(super) distributed: DistributedSpace,
    /// Present while `workspace` holds a result.
    pub(super) last: Option<Last>,
}

impl<M: Method> Solver<M> {
    /// Checks the options. Nothing large is allocated before the first `reserve` or `solve`.
    pub fn new(method: M, options: Options) -> Result<Self> {
        method.check()?;
        let shared = Shared::new(options.settled_for(&method)?)?;
        Ok(Self {
            method,
            shared,
            workspace: Default::default(),
            helpers: Vec::new(),
            distributed: Default::default(),
            last: None,
        })
    }

    /// The method and its own options.
    pub fn method(&self) -> &M {
        &self.method
    }

    /// The options that all methods share.
    pub fn options(&self) -> &Options {
        &self.shared.options
    }

    /// Replaces the method's own options. On an error the old ones stay.
    pub fn set_method(&mut self, method: M) -> Result<()> {
        method.check()?;
        self.method = method;
        self.set_options(self.options().clone())
    }

    /// Replaces the shared options. On an error the old ones stay.
    pub fn set_options(&mut self, options: Options) -> Result<()> {
        self.shared.set_options(options.settled_for(&self.method)?)
    }

    /// Runs on `pool` in place of the option `threads`.
    pub fn set_pool(&mut self, pool: Option<ThreadPool>) {
        self.shared.set_pool(pool);
    }

    /// The threads that the last call ran on, the caller's included. A small problem takes one.
    pub fn threads_used(&self) -> Option<usize> {
        self.shared.report().map(|report| report.threads())
    }

    /// The route of the last call, its threads, and the seconds and iterations of each phase.
    pub fn report(&self) -> Option<Report> {
        let report = self.shared.report()?;
        Some(
            self.last
                .as_ref()
                .map_or(report, |last| report.with_iterations(last.summary.iterations)),
        )
    }

    /// If the last solve or fit stopped early: why, and what would help.
    pub fn stop_message(&self) -> Option<impl fmt::Display + '_> {
        let summary = Some(&self.last.as_ref()?.summary)
            .filter(|summary| summary.status != Status::Solved)?;
        Some(self.shared.explain(
            summary.status,
            Some(summary),
            (self.options().iteration_limit::<M>(), M::SHORTCUT),
        ))
    }

    /// Stops any solve during which `token` is cancelled.
    pub fn set_cancel(&mut self, token: Option<CancelToken>) {
        self.shared.cancel = token;
    }

    /// Calls `callback` on the calling thread as a solve begins, and then about ten times a second.
    /// `Break` cancels the solve.
    pub fn set_progress(
        &mut self,
        callback: impl FnMut(&Progress) -> ControlFlow<()> + Send + 'static,
    ) {
        self.shared.progress = Some(ProgressCallback::new(Box::new(callback)));
    }

    /// Removes the progress callback.
    pub fn clear_progress(&mut self) {
        self.shared.progress = None;
    }

    /// Copies potentials for the next solve to start from. An absent side, or a NaN entry, is
    /// filled in by c-transform.
    pub fn set_initial_potentials(
        &mut self,
        source: Option<&[f64]>,
        target: Option<&[f64]>,
    ) -> Result<()> {
        if !M::TAKES_POTENTIALS {
            return Err(Error::Option(text!("this method does not start from potentials")));
        }
        self.shared.set_potential(0, source.map(Matrix::from))?;
        self.shared.set_potential(1, target.map(Matrix::from))
    }

    /// The bytes that `reserve` would take on a new solver. Only shapes are read.
    pub fn workspace_bytes(
        &self,
        source: &Measure<'_>,
        target: &Measure<'_>,
        cost: Option<Matrix<'_>>,
    ) -> Result<u64> {
        if self.shared.peers.is_some() {
            return Err(Error::Input(text!(
                "the size of the workspace is known only without a communicator"
            )));
        }
        let (inputs, mut allocator) =
            (Inputs { source: *source, target: *target, cost }, Allocator::measuring());
        allocator.is_reserving = true;
        let settings = (self.options(), self.shared.pool().threads());
        let shape = M::Calls::reserve(
            &self.method,
            &mut Default::default(),
            &mut allocator,
            &inputs,
            settings,
        )?;
        for len in shape.counts().into_iter().filter(|_| M::TAKES_POTENTIALS) {
            allocator.reserve(&mut Buffer::<f64>::default(), len)?;
        }
        let bytes = allocator.bytes();
        i64::try_from(bytes)
            .map(i64::unsigned_abs)
            .map_err(|_| Error::OutOfMemory { bytes, advice: "" })
    }

    /// Allocates for problems up to this size, so that solving them on one thread, and reading the
    /// results, allocates nothing. Only shapes are read. The last result is dropped.
    pub fn reserve(
        &mut self,
        source: &Measure<'_>,
        target: &Measure<'_>,
        cost: Option<Matrix<'_>>,
    ) -> Result<()> {
        let given = Inputs { source: *source, target: *target, cost };
        self.last = None;
        let Self {
            method, shared, workspace, distributed: DistributedSpace { shares, kept }, ..
        } = self;
        let threads = shared.pool().threads();
        let mut reserve = |inputs: &Inputs<'_>, options: &Options| {
            M::Calls::reserve(
                method,
                workspace,
                &mut Allocator::reserving(),
                inputs,
                (options, threads),
            )
        };
        let shape = match shared.peers {
            None => reserve(&given, shared.options())?,
            Some(_) => shared.run(&("reserve", &*method), false, |team, options, _| {
                let inputs = match M::Calls::DISTRIBUTION {
                    Some(how) => {
                        shares.load(&given, (how, options.spread_target), team.ranks(), false)?
                    }
                    None => given,
                };
                let shape = reserve(&inputs, options)?;
                kept.reserve(shape, options.spread_gradients).map(|()| shape)
            })?,
        };
        let outcome = if M::TAKES_POTENTIALS {
            shared.reserve(&mut Allocator::allocating(), shape)
        } else {
            Ok(())
        };
        // Room for given potentials is a convenience, whose lack the other ranks need not hear of.
        if shared.peers.is_some() { Ok(()) } else { outcome }
    }

    /// Transports `source` to `target`. Without a `cost`, it comes from their points.
    ///
    /// Check `Solution::status`: a solve that stopped early also returns `Ok`.
    pub fn solve(
        &mut self,
        source: &Measure<'_>,
        target: &Measure<'_>,
        cost: Option<Matrix<'_>>,
    ) -> Result<Solution<'_>> {
        let (inputs, previous) =
            (Inputs { source: *source, target: *target, cost }, self.take_finished());
        self.last = Some(M::Calls::solve(self, &inputs, previous)?);
        Ok(self.solution().expect("just stored"))
    }

    pub(crate) fn pairwise_into(&mut self, table: PairTable<'_, '_>) -> Result<PairwiseSummary> {
        self.last = None;
        M::Calls::pairwise(self, table)
    }

    pub(crate) fn gather(
        &mut self,
        verb: Verb,
        measures: Collection<'_, '_>,
    ) -> Result<Solution<'_>> {
        let had_result = self.take_finished().is_some();
        let summary = M::Calls::gather(self, verb, measures, had_result)?;
        self.last = Some(Last { shape: Shape::default(), summary, is_threaded: false });
        Ok(self.solution().expect("just stored"))
    }

    /// Drops the last result, and returns its shape if a warm start may begin from it.
    fn take_finished(&mut self) -> Option<Shape> {
        let Last { shape, summary, .. } = self.last.take()?;
        (summary.finished == Finished::All).then_some(shape)
    }

    /// The result of the last `solve`, unless it failed or a `reserve` or `pairwise` followed it.
    pub fn solution(&self) -> Option<Solution<'_>> {
        let Last { shape, summary, is_threaded } = self.last.as_ref()?;
        let pool = is_threaded.then(|| self.shared.pool());
        // The workspace is read only for what it has finished.
        let parts = match summary.finished {
            Finished::All => M::parts(&self.workspace),
            Finished::Plan => Parts { plan: M::parts(&self.workspace).plan, ..Parts::default() },
            Finished::Nothing => Parts::default(),
        };
        let whole = Solution {
            summary,
            parts,
            workspace: &self.workspace,
            size: (shape.n, shape.m),
            reader: Reader { pool, cancel: self.shared.cancel.as_ref() },
            own: None,
        };
        Some(if shape.distributed.is_some() {
            whole.of_rank(&self.distributed.kept, *shape)
        } else {
            whole
        })
    }

    /// Joins this solver with those of the other ranks. Every rank must then make the same calls of
    /// `reserve`, `solve`, `pairwise`, `fit`, `update` and `transform`, with the same options, and all
    /// get the same status or error. In a solve each passes its own rows of the source, possibly none.
    /// The last result is dropped.
    pub fn set_communicator(&mut self, communicator: Option<Box<dyn Communicator>>) -> Result<()> {
        self.shared.peers = communicator.map(Peers::new).transpose()?;
        self.last = None;
        Ok(())
    }

    /// The rank whose cancellation or time limit stopped the last call.
    pub fn stopping_rank(&self) -> Option<usize> {
        self.shared.peers.as_ref()?.stopper()
    }

    pub(crate) fn shared(&self) -> &Shared {
        &self.shared
    }

    pub(crate) fn shared_mut(&mut self) -> &mut Shared {
        &mut self.shared
    }

    pub(crate) fn workspace(&self) -> &M::Workspace {
        &self.workspace
    }

    pub(crate) fn workspace_mut(&mut self) -> &mut M::Workspace {
        &mut self.workspace
    }

    pub(crate) fn drop_result(&mut self) {
        self.last = None;
    }
}

impl<M: Model> Solver<M> {
    /// Fits the model to these measures. For the barycenters of points, a later fit to measures
    /// that are no larger, on one thread, allocates nothing.
    ///
    /// Check `Solution::status`: a fit that stopped early also returns `Ok`.
    pub fn fit(&mut self, measures: &[Measure<'_>]) -> Result<Solution<'_>> {
        self.gather_slice(Verb::Fit, measures)
    }

    pub(crate) fn gather_slice(
        &mut self,
        verb: Verb,
        measures: &[Measure<'_>],
    ) -> Result<Solution<'_>> {
        self.gather(verb, Collection { len: measures.len(), get: &|k| Ok(measures[k]) })
    }
}

impl<M: Method> fmt::Debug for Solver<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Solver");
        fields
            .field("method", &self.method)
            .field("options", self.options())
            .finish_non_exhaustive()
    }
}
