//! A copy of Sinkhorn's last whole iterate, which a solve goes back to if a pass is abandoned.

use super::prox::MarginalProx;
use super::scaling::{Scaling, ScalingSpace};
use crate::input::Shape;
use crate::runtime::{Allocator, Buffer, Error, Result, Team};
use crate::simd;

/// A solve with fewer entries ends well within the grace time, and a copy would slow its steps.
const WORTH_KEEPING: usize = 1 << 16;

#[derive(Default)]
pub struct Iterate {
    arrays: Buffer<f64>,
    numbers: Option<Numbers>,
    /// Whether the stored kernel is still the one that it was found on.
    pub has_kernel: bool,
}

#[derive(Clone, Copy)]
struct Numbers {
    epsilon: f64,
    error: f64,
    iterations: u64,
    proxes: Option<[MarginalProx; 2]>,
    is_single: bool,
}

impl Iterate {
    pub fn reserve(&mut self, allocator: &mut Allocator, shape: Shape) -> Result<()> {
        let len = if is_large(shape) { 3 * shape.n + 5 * shape.m } else { 0 };
        allocator.reserve(&mut self.arrays, len)
    }

    /// Absent if this solve needs no copy.
    pub fn begin(&mut self, shape: Shape, team: Team<'_>) -> Option<&mut Self> {
        self.numbers = None;
        (is_large(shape) && team.may_stop()).then_some(self)
    }
}

/// The same on every rank.
fn is_large(shape: Shape) -> bool {
    shape.distributed.is_some() || shape.entries() >= WORTH_KEEPING
}

fn arrays<'a>(space: &'a mut ScalingSpace, g: &'a mut [f64]) -> [&'a mut [f64]; 8] {
    let ScalingSpace { a, least, sums, b, x, columns, relaxed, .. } = space;
    [a, least, sums, b, x, columns, &mut relaxed.lags, g]
}

impl Scaling<'_, '_> {
    /// Once the call is stopped, another rank may have left a pass, and the iterate be unsound.
    pub(super) fn remember(&mut self) {
        let Some(kept) = self.last_whole.as_deref_mut() else { return };
        if self.team.ranks().exist() && self.team.poll().is_some() {
            return;
        }
        let mut rest = &mut *kept.arrays;
        for array in arrays(self.space, &mut self.potentials.g) {
            rest.split_off_mut(..array.len()).expect("room for all").copy_from_slice(array);
        }
        let Self { epsilon, error, iterations, proxes, is_single, .. } = *self;
        kept.numbers = Some(Numbers { epsilon, error, iterations, proxes, is_single });
        kept.has_kernel = self.problem.ring.is_none();
    }

    /// Without an iterate, the whole solve is abandoned. Without its kernel, it goes on matrix-free.
    pub(super) fn restore(&mut self) -> Result<()> {
        let kept = self.last_whole.take().ok_or(Error::ABANDONED)?;
        Numbers {
            epsilon: self.epsilon,
            error: self.error,
            iterations: self.iterations,
            proxes: self.proxes,
            is_single: self.is_single,
        } = kept.numbers.ok_or(Error::ABANDONED)?;
        let mut rest = &*kept.arrays;
        for array in arrays(self.space, &mut self.potentials.g) {
            array.copy_from_slice(rest.split_off(..array.len()).expect("room for all"));
        }
        self.transport_cost = None;
        self.stored.take_if(|_| self.problem.ranks()[0].any(!kept.has_kernel));
        if let Some(kernel) = self.stored.as_deref_mut() {
            kernel.v.copy_from_slice(&self.space.x);
            simd::active().exp(&mut kernel.v);
        }
        Ok(())
    }
}
