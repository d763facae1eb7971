//! The choice of a kernel, and the memory of each.

use super::super::tuning::LEAST_GRID_PAIRS;
use super::dense::Dense;
use super::grid::Grid;
use super::online::Online;
use super::operator::{Accuracy, Kernel};
use super::ring::RingKernel;
use super::sparse::Sparse;
use crate::geometry::Problem;
use crate::input::{RankSizes, Shape};
use crate::plan::ScaledKernel;
use crate::runtime::{Allocator, Result};
use crate::solver::Options;
use bytemuck::TransparentWrapper;

/// A matrix-free sweep of more pairs would take hours. They get a dense kernel, whose allocation refuses them.
const MAX_PAIRS: f64 = 1e13;

#[derive(Clone, Copy, Default, PartialEq)]
enum Route {
    Dense,
    Sparse,
    #[default]
    Online,
    Grid,
    Ring,
}

#[derive(Default)]
pub struct Kernels {
    route: Route,
    is_stored: bool,
    /// The memory limit of a matrix-free reservation, and whether it was of points, and of grids.
    /// Smaller problems of that kind stay within it.
    reserved: Option<(Option<f64>, bool, bool)>,
    /// The dense and the sparse kernel take turns in it.
    pub matrix: ScaledKernel,
    online: Online,
    grid: Grid,
    pub ring: RingKernel,
}

impl Kernels {
    /// Chooses the kernel for this shape, with at most `limit` bytes for its entries, and sizes it.
    pub fn choose(
        &mut self,
        allocator: &mut Allocator,
        (shape, is_single, limit): (Shape, bool, f64),
        options: &Options,
        threads: usize,
    ) -> Result<()> {
        // Every rank takes the route of the one with the most rows.
        let pairs =
            shape.distributed.map_or(shape.entries(), |RankSizes { largest, whole, .. }| {
                largest[0].saturating_mul(whole[1])
            });
        let grid = shape.grid.filter(|_| options.ground().is_separable());
        let is_past_limit = pairs as f64 * if is_single { 4.0 } else { 8.0 } > limit;
        let is_large = match grid {
            Some(_) => is_past_limit || shape.entries() > LEAST_GRID_PAIRS,
            None => is_past_limit && pairs as f64 <= MAX_PAIRS,
        };
        let kind = Some((options.memory_limit, shape.d > 0, grid.is_some()));
        if allocator.is_reserving {
            self.reserved = kind.filter(|_| is_large);
        }
        self.is_stored = shape.nonzeros.is_some() || !(is_large || self.reserved == kind);
        let (route, sized) = match grid {
            _ if shape.is_ring() => {
                let entries = self.is_stored.then_some(is_single);
                (
                    Route::Ring,
                    self.ring.reserve(allocator, (shape, entries), options.ground(), threads),
                )
            }
            _ if shape.nonzeros.is_some() => {
                (Route::Sparse, self.matrix.reserve(allocator, shape, is_single))
            }
            _ if self.is_stored => (Route::Dense, self.matrix.reserve(allocator, shape, is_single)),
            Some(size) => (Route::Grid, self.grid.reserve(allocator, shape, size, limit)),
            None => (Route::Online, self.online.reserve(allocator, shape)),
        };
        self.route = route;
        sized
    }

    /// Whether the last choice was to store the entries.
    pub fn is_stored(&self) -> bool {
        self.is_stored
    }

    /// `Kernel::prepare`. The online kernel stands in for one that would round too much.
    pub fn prepare(
        &mut self,
        problem: &mut Problem<'_>,
        accuracy: Accuracy,
    ) -> (&mut dyn Kernel, f64) {
        let floor = self.chosen_mut().prepare(problem, accuracy).or_else(|| {
            self.route = Route::Online;
            self.online.prepare(problem, accuracy)
        });
        (self.chosen_mut(), floor.expect("the online kernel serves every problem"))
    }

    pub fn chosen(&self) -> &dyn Kernel {
        match self.route {
            Route::Dense => Dense::wrap_ref(&self.matrix),
            Route::Sparse => Sparse::wrap_ref(&self.matrix),
            Route::Online => &self.online,
            Route::Grid => &self.grid,
            Route::Ring => &self.ring,
        }
    }

    pub fn chosen_mut(&mut self) -> &mut dyn Kernel {
        match self.route {
            Route::Dense => Dense::wrap_mut(&mut self.matrix),
            Route::Sparse => Sparse::wrap_mut(&mut self.matrix),
            Route::Online => &mut self.online,
            Route::Grid => &mut self.grid,
            Route::Ring => &mut self.ring,
        }
    }
}
