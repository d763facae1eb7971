//! A start from the transposed problem, for few sources.
//!
//! The steps move the targets' potential, and the sources' follows exactly. With far more targets,
//! nearly all of those unknowns are implied by the few others, and the steps are slow to find that out.

use super::begin::{Begin, Nested};
use super::options::Sinkhorn;
use super::tuning::{LEAST_LOPSIDED, LOPSIDED};
use crate::geometry::{Problem, Start};
use crate::input::{Inputs, Kind, Marginals, Matrix, Shape};
use crate::numeric::view;
use crate::runtime::{Allocator, Buffer, Error, Result};
use crate::solver::{Call, Options};

#[derive(Default)]
pub struct Transposed<W> {
    /// It has one item, once it is needed.
    inner: Vec<W>,
    /// Those of a callback, which gives only rows.
    costs: Buffer<f64>,
    threads: usize,
    /// The size of a reservation that left no room for it. Smaller problems must not allocate.
    without: [usize; 2],
    pub applies: bool,
}

fn transpose(shape: Shape) -> Shape {
    Shape { n: shape.m, m: shape.n, is_callback: false, ..shape }
}

/// The problem's own kernel is the only one that is stored, unless both are small.
fn lean(options: &Options) -> Options {
    options.clone().memory_limit(options.pair_bytes().min(1e8))
}

impl<W: Nested> Transposed<W> {
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        (method, shape): (&Sinkhorn, Shape),
        options: &Options,
        threads: usize,
    ) -> Result<()> {
        let Shape { n, m, .. } = shape;
        let held = if shape.is_callback { n.saturating_mul(m) } else { 0 };
        let is_readable = shape.distributed.is_none()
            && !shape.is_packed
            && 16.0 * held as f64 <= options.pair_bytes();
        let is_lopsided = is_readable && m >= LEAST_LOPSIDED.max(n.saturating_mul(LOPSIDED));
        if allocator.is_reserving {
            self.without = if is_lopsided { [0; 2] } else { shape.counts() };
        }
        (self.applies, self.threads) =
            (is_lopsided && (n > self.without[0] || m > self.without[1]), threads);
        if !self.applies {
            return Ok(());
        }
        allocator.reserve(&mut self.costs, held)?;
        allocator.reserve_many(&mut self.inner, 1, |allocator, _, inner| {
            inner.reserve_nested(
                allocator,
                (method, transpose(shape), false),
                &lean(options),
                threads,
            )
        })
    }

    /// Writes the target potential, and returns the steps that it took. `f` is that of the last solve.
    pub fn solve(
        &mut self,
        (method, problem): (&Sinkhorn, &mut Problem<'_>),
        call: &Call<'_>,
        [f, g]: [&mut [f64]; 2],
    ) -> Result<Option<u64>> {
        let cost = match call.inputs.cost.map(|cost| cost.0) {
            None => None,
            Some(Kind::F64(cost)) => Some(cost.transpose().into()),
            Some(Kind::F32(cost)) => Some(cost.transpose().into()),
            Some(Kind::Sparse(cost)) => Some(Matrix(Kind::Sparse(cost.transposed()))),
            // A cost that a device holds is not copied.
            Some(_) if !call.shape.is_callback => return Ok(None),
            Some(_) => {
                problem.write_dense(call.team, &mut self.costs)?;
                Some(view(&self.costs, call.shape.n, call.shape.m).transpose().into())
            }
        };
        let start = match call.start {
            Start::Cold => Start::Cold,
            Start::Warm => Start::Given([None, Some(f)]),
            Start::Given([f, g]) => Start::Given([g, f]),
        };
        let Marginals { source_penalty, target_penalty, .. } = method.marginals;
        let marginals = Marginals {
            source_penalty: target_penalty,
            target_penalty: source_penalty,
            ..method.marginals
        };
        let (method, inner, options) =
            (&Sinkhorn { marginals, ..method.clone() }, &mut self.inner[0], &lean(call.options));
        let inputs = Inputs { source: call.inputs.target, target: call.inputs.source, cost };
        let call = &Call {
            inputs,
            shape: transpose(call.shape),
            options,
            start,
            team: call.team.nested(),
        };
        inner.reserve_nested(
            &mut Allocator::allocating(),
            (method, call.shape, false),
            options,
            self.threads,
        )?;
        match inner.solve_nested(method, call, (Begin::AsCalled, false)) {
            Ok(Some((found, [own, _]))) => {
                g.copy_from_slice(own);
                call.team.proceed().map(|()| Some(found.iterations))
            }
            // The problem itself names the fault, with its sides the right way round.
            Ok(None) | Err(Error::Input(_) | Error::Range(_) | Error::Infeasible(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }
}
