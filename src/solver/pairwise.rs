//! The values of all pairs from two collections, in parallel across the pairs.

use super::{Call, Method, Options, Solver};
use crate::geometry::{Inputs, Measure, Start, totals_agree};
use crate::runtime::{Buffer, Error, Result, Room, Status, Team, sum};
use std::sync::{Mutex, PoisonError};

/// Measures by index. An unreadable one fails its own pairs only.
#[derive(Clone, Copy)]
pub struct Collection<'a, 'm> {
    pub len: usize,
    pub get: &'a (dyn Fn(usize) -> Result<Measure<'m>> + Sync),
}

#[derive(Debug, Default)]
pub struct PairwiseSummary {
    /// The first status other than `Solved`, by position.
    pub early_stop: Option<(usize, Status)>,
    /// The first error, by position.
    pub failure: Option<(usize, Error)>,
    pub epsilon: Option<f64>,
}

/// The results of `Solver::pairwise`.
pub struct Pairwise {
    values: Buffer<f64>,
    statuses: Vec<Option<Status>>,
    summary: PairwiseSummary,
}

impl Pairwise {
    /// The value of each pair, row by row. A pair that failed, or was never started, is NaN.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The status of each pair, row by row; `None` where it failed.
    pub fn statuses(&self) -> &[Option<Status>] {
        &self.statuses
    }

    /// The position in `values` of the first pair that failed, and its error.
    pub fn first_failure(&self) -> Option<(usize, &Error)> {
        self.summary.failure.as_ref().map(|(at, error)| (*at, error))
    }

    /// The regularisation that served all the pairs.
    pub fn epsilon(&self) -> Option<f64> {
        self.summary.epsilon
    }
}

impl std::fmt::Debug for Pairwise {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.summary.fmt(f)
    }
}

impl<M: Method> Solver<M> {
    /// Solves every pair of `left` and `right`, or of `left` with itself, with costs from the
    /// points or features. A pair that fails does not stop the others. The last result is dropped.
    pub fn pairwise(
        &mut self,
        left: &[Measure<'_>],
        right: Option<&[Measure<'_>]>,
    ) -> Result<Pairwise> {
        let others = right.unwrap_or(left);
        let count = left.len().saturating_mul(others.len());
        let mut values = Buffer::default();
        Room::allocating().fit(&mut values, count)?;
        let mut statuses = vec![None; count];
        let (get_left, get_right) = (|i: usize| Ok(left[i]), |j: usize| Ok(others[j]));
        let summary = self.pairwise_into(
            Collection { len: left.len(), get: &get_left },
            right.map(|right| Collection { len: right.len(), get: &get_right }),
            (&mut values, &mut statuses),
            |outcome| outcome.ok(),
        )?;
        Ok(Pairwise { values, statuses, summary })
    }

    pub(crate) fn pairwise_into<'m, R: Copy + Send>(
        &mut self,
        left: Collection<'_, 'm>,
        right: Option<Collection<'_, 'm>>,
        (values, records): (&mut [f64], &mut [R]),
        record: fn(Result<Status, &Error>) -> R,
    ) -> Result<PairwiseSummary> {
        self.last = None;
        if M::IS_MODEL {
            return super::only_fits();
        }
        let (mirrors, right) =
            (right.is_none() && self.method.is_symmetric(), right.unwrap_or(left));
        let threads = self.shared.pool().threads().min(values.len()).max(1);
        self.helpers.resize_with(self.helpers.len().max(threads - 1), Default::default);
        let Self { method, shared, workspace, helpers, .. } = self;
        shared.run(threads > 1, |team, options, _| {
            let pairs = Pairs { left, right, mirrors, options, threads };
            let chunk = (values.len() / (16 * threads)).clamp(1, 16);
            let mut scale = 1.0;
            if method.needs_scale() {
                let spaces = std::iter::once(&mut *workspace).chain(helpers.iter_mut());
                team.share(
                    spaces,
                    values.chunks_mut(chunk).enumerate(),
                    |team, space, (k, scales)| {
                        for (at, scale) in (k * chunk..).zip(scales) {
                            let measured = team.poll().is_none().then(|| {
                                pairs.visit(method, space, team, at, |space, call| {
                                    method.cost_scale(space, call)
                                })
                            });
                            *scale = measured.and_then(Result::ok).unwrap_or(f64::NAN);
                        }
                    },
                );
                let known = values.iter().copied().filter(|scale| !scale.is_nan());
                let count = known.clone().count() as f64;
                scale = if count > 0.0 { sum(known.map(|scale| scale / count)) } else { 1.0 };
            }
            let (method, epsilon) = method.with_scale(scale)?;

            values.fill(f64::NAN);
            method.solve_together(workspace, &pairs, team, values)?;
            let summary = Mutex::new(PairwiseSummary { epsilon, ..Default::default() });
            let spaces = std::iter::once(workspace).chain(helpers.iter_mut());
            let tasks = values.chunks_mut(chunk).zip(records.chunks_mut(chunk)).enumerate();
            team.share(spaces, tasks, |team, space, (k, (values, records))| {
                for (at, (value, slot)) in (k * chunk..).zip(values.iter_mut().zip(records)) {
                    if mirrors && pairs.twin(at).is_some() {
                        team.count_one();
                        continue;
                    }
                    let outcome = match team.poll() {
                        _ if !value.is_nan() => Ok((Status::Solved, *value)),
                        Some(stop) => Ok((stop, f64::NAN)),
                        None => pairs.visit(&method, space, team, at, |space, call| {
                            let solved = method.solve(space, call)?.checked()?;
                            Ok((solved.status, solved.value))
                        }),
                    };
                    team.count_one();
                    *value = outcome.as_ref().map_or(f64::NAN, |outcome| outcome.1);
                    *slot = record(outcome.as_ref().map(|outcome| outcome.0));
                    if !matches!(outcome, Ok((Status::Solved, _))) {
                        let summary = &mut *summary.lock().unwrap_or_else(PoisonError::into_inner);
                        match outcome {
                            Ok((status, _)) => keep_first(&mut summary.early_stop, at, status),
                            Err(error) => keep_first(&mut summary.failure, at, error),
                        }
                    }
                }
            });
            for at in (0..values.len()).filter(|_| mirrors) {
                if let Some(twin) = pairs.twin(at) {
                    (values[at], records[at]) = (values[twin], records[twin]);
                }
            }
            Ok(summary.into_inner().unwrap_or_else(PoisonError::into_inner))
        })
    }
}

fn keep_first<T>(slot: &mut Option<(usize, T)>, at: usize, item: T) {
    if slot.as_ref().is_none_or(|(first, _)| at < *first) {
        *slot = Some((at, item));
    }
}

pub struct Pairs<'a, 'm> {
    pub left: Collection<'a, 'm>,
    pub right: Collection<'a, 'm>,
    /// Whether `right` is `left`, and the method is symmetric.
    pub mirrors: bool,
    pub options: &'a Options,
    pub threads: usize,
}

impl Pairs<'_, '_> {
    fn visit<M: Method, T>(
        &self,
        method: &M,
        space: &mut M::Workspace,
        team: Team<'_>,
        at: usize,
        work: impl FnOnce(&mut M::Workspace, &Call<'_>) -> Result<T>,
    ) -> Result<T> {
        let source = (self.left.get)(at / self.right.len)?;
        let target = (self.right.get)(at % self.right.len)?;
        let inputs = Inputs { source, target, cost: None };
        let shape = method.shape(&inputs)?;
        method.fit(space, &mut Room::allocating(), shape, self.options, 1)?;
        work(space, &Call { inputs, shape, options: self.options, team, start: Start::Cold })
    }

    /// The pair above the diagonal that has the same value as the one at `at`, if there is one.
    /// A value takes the mass of its source, so the totals must agree.
    fn twin(&self, at: usize) -> Option<usize> {
        let (i, j) = (at / self.left.len, at % self.left.len);
        let agree = || match ((self.left.get)(i), (self.left.get)(j)) {
            (Ok(first), Ok(second)) => self.options.normalize || totals_agree(&first, &second),
            _ => false,
        };
        (j < i && agree()).then_some(j * self.left.len + i)
    }
}
