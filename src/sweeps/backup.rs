//! A copy of Sinkhorn's last whole iterate, which a solve goes back to if a pass is abandoned.

use super::prox::MarginalProx;
use super::scaling::{Scaling, ScalingSpace};
use crate::input::Shape;
use crate::runtime::{Allocator, Buffer, Error, Result, Team};

/// A solve with fewer entries ends well within the grace time, and a copy would slow its steps.
const LEAST_ENTRIES: usize = 1 << 16;

#[derive(Default)]
pub struct Backup {
    arrays: Buffer<f64>,
    numbers: Option<Numbers>,
}

#[derive(Clone, Copy)]
struct Numbers {
    epsilon: f64,
    error: f64,
    iterations: u64,
    rebuilds: u64,
    proxes: Option<[MarginalProx; 2]>,
}

impl Backup {
    pub fn reserve(&mut self, allocator: &mut Allocator, shape: Shape) -> Result<()> {
        let len = if is_large(shape) { 3 * shape.n + 5 * shape.m } else { 0 };
        allocator.reserve(&mut self.arrays, len)
    }

    /// Absent if this solve needs no copy.
    pub fn begin(&mut self, shape: Shape, team: Team<'_>) -> Option<&mut Self> {
        self.numbers = None;
        (is_large(shape) && team.may_stop()).then_some(self)
    }

    /// Once the call is stopped, another rank may have left a pass, and the iterate be unsound.
    pub fn save(&mut self, scaling: &mut Scaling<'_, '_>) {
        if scaling.team.ranks().exist() && scaling.team.poll().is_some() {
            return;
        }
        let mut rest = &mut *self.arrays;
        for array in arrays(scaling) {
            rest.split_off_mut(..array.len()).expect("room for all").copy_from_slice(array);
        }
        let (Scaling { epsilon, error, iterations, rebuilds, .. }, proxes) =
            (&*scaling, scaling.space.relaxation.proxes);
        self.numbers = Some(Numbers {
            epsilon: *epsilon,
            error: *error,
            iterations: *iterations,
            rebuilds: *rebuilds,
            proxes,
        });
    }

    /// Without an iterate, the whole solve is abandoned. Without its kernel, it goes on matrix-free.
    pub fn restore(&self, scaling: &mut Scaling<'_, '_>) -> Result<()> {
        let Numbers { epsilon, error, iterations, rebuilds, proxes } =
            self.numbers.ok_or(Error::ABANDONED)?;
        (scaling.epsilon, scaling.error, scaling.iterations) = (epsilon, error, iterations);
        (scaling.space.relaxation.proxes, scaling.transport_cost) = (proxes, None);
        let mut rest = &*self.arrays;
        for array in arrays(scaling) {
            array.copy_from_slice(rest.split_off(..array.len()).expect("room for all"));
        }
        if let Some(matrix) = scaling.kernel.matrix_mut() {
            // The scalings of a ring are those of all ranks, and x has only this one's.
            let is_lost = rebuilds != scaling.rebuilds || scaling.problem.shape.is_ring();
            matrix.is_stale = scaling.problem.ranks()[0].any(is_lost);
            if !matrix.is_stale {
                matrix.set_scalings(&scaling.space.x);
            }
        }
        Ok(())
    }
}

/// The same on every rank.
fn is_large(shape: Shape) -> bool {
    shape.distributed.is_some() || shape.entries() >= LEAST_ENTRIES
}

fn arrays<'a>(scaling: &'a mut Scaling<'_, '_>) -> [&'a mut [f64]; 8] {
    let ScalingSpace { a, least, sums, b, x, columns, relaxation, .. } = &mut *scaling.space;
    [a, least, sums, b, x, columns, &mut relaxation.lags, &mut scaling.potentials.g]
}
