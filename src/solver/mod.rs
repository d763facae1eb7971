//! The handle that every method runs in: options, workspace, threads and results.

mod algorithm;
mod collection;
mod cooling;
mod distributed;
mod epsilon;
mod fitting;
mod gradient;
mod options;
mod pairwise;
mod shared;
mod solution;
mod storing;

pub use algorithm::{
    Algorithm, Call, Duals, FindsPotentials, Finished, List, Lists, Method, Parts, Sharing,
    Summary, solve_part,
};
pub use collection::{Shares, load_points, named};
pub(crate) use cooling::Cooling;
pub use epsilon::Epsilon;
pub(crate) use epsilon::{epsilon_builders, epsilon_hooks};
pub use fitting::{Fitting, Gathering, Model, Verb, only_fits};
pub use gradient::{Derivatives, Gradient, Input, Linear, sample_size};
pub use options::{Options, Table};
pub use pairwise::{Collection, Pairs, Pairwise, PairwiseSummary};
pub use shared::Shared;
pub use solution::Solution;
pub use storing::{SavedModel, Storing, Words, Writer, refuse};

use crate::geometry::Start;
use crate::input::{Inputs, Matrix, Measure, Shape};
use crate::runtime::{
    Allocator, Buffer, CancelToken, Error, Progress, ProgressCallback, Reader, Result, ThreadPool,
};
use std::fmt;
use std::ops::ControlFlow;

/// Solves problems by one method, and keeps its workspace between them.
pub struct Solver<M: Method> {
    method: M,
    shared: Shared,
    workspace: M::Workspace,
    /// The workspaces of the other threads of a pairwise call.
    helpers: Vec<M::Workspace>,
    distributed: distributed::DistributedSpace,
    /// Present while `workspace` holds a result.
    last: Option<(Shape, Summary)>,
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
        self.shared.threads_used()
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
        let shape = self.method.shape(&Inputs { source: *source, target: *target, cost })?;
        let (mut allocator, threads) = (Allocator::measuring(), self.shared.pool().threads());
        self.method.reserve(
            &mut Default::default(),
            &mut allocator,
            shape,
            self.options(),
            threads,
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
        let inputs = Inputs { source: *source, target: *target, cost };
        if self.shared.peers.is_some() {
            self.last = None;
            return self.reserve_distributed(&inputs);
        }
        let shape = self.method.shape(&inputs)?;
        self.last = None;
        self.reserve_workspace(Allocator::reserving(), shape)?;
        if M::TAKES_POTENTIALS {
            self.shared.reserve(&mut Allocator::allocating(), shape)
        } else {
            Ok(())
        }
    }

    fn reserve_workspace(&mut self, mut allocator: Allocator, shape: Shape) -> Result<()> {
        let (options, threads) = (&self.shared.options, self.shared.pool().threads());
        self.method.reserve(&mut self.workspace, &mut allocator, shape, options, threads)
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
        let previous = self.take_finished().map(|shape| (shape.n, shape.m));
        if M::IS_MODEL {
            return self.shared.admit(only_fits());
        }
        let is_given = self.shared.given.each_mut().map(|(_, is_set)| std::mem::take(is_set));
        let inputs = Inputs { source: *source, target: *target, cost };
        if self.shared.peers.is_some() {
            self.last =
                Some(self.solve_distributed(&inputs, is_given, previous.map(|(_, m)| m))?);
            return Ok(self.solution().expect("just stored"));
        }
        let shape = self.method.shape(&inputs)?;
        self.shared.check_given(is_given, shape.counts())?;
        self.reserve_workspace(Allocator::allocating(), shape)?;
        let (method, workspace) = (&self.method, &mut self.workspace);
        let summary =
            self.shared.run(&(), method.worth_threads(shape), |team, options, given| {
                let start = if is_given.contains(&true) {
                    Start::Given([0, 1].map(|side| is_given[side].then_some(given[side])))
                } else if options.warm_start && previous == Some((shape.n, shape.m)) {
                    Start::Warm
                } else {
                    Start::Cold
                };
                let call = &Call { inputs, shape, options, team, start };
                Summary::of_call(team, method.solve(workspace, call))
            })?;
        self.last = Some((shape, summary));
        Ok(self.solution().expect("just stored"))
    }

    /// Drops the last result, and returns its shape if a warm start may begin from it.
    fn take_finished(&mut self) -> Option<Shape> {
        let (shape, summary) = self.last.take()?;
        (summary.finished == Finished::All).then_some(shape)
    }

    /// The result of the last `solve`, unless it failed or a `reserve` or `pairwise` followed it.
    pub fn solution(&self) -> Option<Solution<'_>> {
        let (shape, summary) = self.last.as_ref()?;
        let pool = self.method.worth_threads(*shape).then(|| self.shared.pool());
        let whole = Solution {
            summary,
            parts: Parts::of::<M>(&self.workspace, summary.finished),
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

impl<M: Method> fmt::Debug for Solver<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Solver");
        fields
            .field("method", &self.method)
            .field("options", self.options())
            .finish_non_exhaustive()
    }
}
