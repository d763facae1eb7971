//! The choice of a kernel, and the memory of each.

use super::super::tuning::{
    CHEAP_COLUMNS, GRID_PANELS, LEAST_GRID_PAIRS, LEAST_TRUNCATED_PAIRS, MOST_STORED_PAIRS,
    PANEL_PRICES, SHARP_GRID,
};
use super::dense::Dense;
use super::device::DeviceKernel;
use super::online::Online;
use super::operator::{Accuracy, Kernel};
use super::ring::RingKernel;
use super::sharp_grid::SharpGrid;
use super::sparse::Sparse;
use crate::geometry::{Ground, MAX_TRUNCATED_DIMENSION, Passes, Problem};
use crate::input::{Inputs, RankSizes, Shape};
use crate::plan::{Gibbs, ScaledKernel};
use crate::runtime::{Allocator, Error, Result, Team};
use crate::simd::PANEL;
use crate::solver::Options;
use bytemuck::TransparentWrapper;
use faer::MatMut;

/// A sweep of more pairs would take hours. Unless they may be truncated, they get a dense kernel, whose
/// allocation refuses them.
const MAX_PAIRS: f64 = 1e13;
/// About what a rank takes for each point of all ranks, if the kernel may be truncated.
const GATHERED_BYTES: f64 = 500.0;

#[derive(Clone, Copy, Default, PartialEq)]
enum Route {
    Dense,
    Sparse,
    #[default]
    Online,
    Grid,
    Ring,
    Truncated,
    SharpGrid,
    Device,
}

#[derive(Default)]
pub struct Kernels {
    /// The kernel of all pairs, and the one in use.
    whole: Route,
    route: Route,
    may_truncate: bool,
    /// Whether the truncated kernel holds the points of this solve.
    is_arranged: bool,
    is_stored: bool,
    /// The memory limit of a matrix-free reservation, and whether it was of points, and of grids.
    /// Smaller problems of that kind stay within it.
    reserved: Option<(Option<f64>, bool, bool)>,
    /// The dense and the sparse kernel take turns in it.
    pub matrix: ScaledKernel,
    online: Online,
    ring: RingKernel,
    /// Its two parts also serve alone.
    sharp: SharpGrid,
    pub device: DeviceKernel,
}

/// Whether a problem is large, and has a cost that boxes can bound.
pub fn may_truncate(shape: Shape, ground: Ground) -> bool {
    let is_flat = (1..=MAX_TRUNCATED_DIMENSION).contains(&ground.packed_dimension(shape.d));
    is_flat && ground.is_radial() && shape.entries() >= LEAST_TRUNCATED_PAIRS
}

impl Kernels {
    /// Chooses the kernel for this shape, with at most `limit` bytes for its entries and `gathered_limit`
    /// for the points of other ranks, and sizes it.
    pub fn choose(
        &mut self,
        allocator: &mut Allocator,
        (shape, is_single): (Shape, bool),
        [limit, gathered_limit]: [f64; 2],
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
        let (ground, whole) = (options.ground(), shape.whole());

        let is_gathered = shape.distributed.is_none()
            || (whole.n + whole.m) as f64 * GATHERED_BYTES <= gathered_limit;
        self.may_truncate = may_truncate(whole, ground) && is_gathered && options.place().is_none();
        // Those who set no limit at all read the entries. Ranks that send points round keep no plan.
        let is_cheap = ground == Ground::SQUARED
            && (1..=CHEAP_COLUMNS).contains(&shape.d)
            && limit.is_finite()
            && !shape.is_ring();
        let is_large = match grid {
            Some(_) => is_past_limit || shape.entries() > LEAST_GRID_PAIRS,
            None => {
                (is_past_limit || (is_cheap && pairs > MOST_STORED_PAIRS))
                    && (pairs as f64 <= MAX_PAIRS || self.may_truncate || options.place().is_some())
            }
        };
        let kind = Some((options.memory_limit, shape.d > 0, grid.is_some()));
        if allocator.is_reserving {
            self.reserved = kind.filter(|_| is_large);
        }
        self.is_stored = shape.nonzeros.is_some() || !(is_large || self.reserved == kind);
        let (route, sized) = match (options.place(), grid) {
            (Some(place), _) => (
                Route::Device,
                self.device.reserve(allocator, (shape, ground), (place, self.is_stored)),
            ),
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
            (_, Some(size)) => {
                (Route::Grid, self.sharp.grid.reserve(allocator, shape, size, limit))
            }
            _ => (Route::Online, self.online.reserve(allocator, shape, ground)),
        };
        (self.whole, self.route) = (route, route);
        sized?;
        if self.may_truncate {
            self.sharp.truncated.reserve(allocator, shape, ground, threads)
        } else {
            Ok(())
        }
    }

    /// Whether the last choice left room for the truncated kernel.
    pub fn may_truncate(&self) -> bool {
        self.may_truncate
    }

    /// `Kernel::load`, of the kernel of all pairs.
    pub fn load(
        &mut self,
        problem: &mut Problem<'_>,
        inputs: &Inputs<'_>,
        team: Team<'_>,
    ) -> Result<()> {
        (self.route, self.is_arranged) = (self.whole, false);
        if self.is_on_device() {
            return self.device.take_cost(problem, team);
        }
        self.chosen_mut().load(problem, inputs)
    }

    /// Gives the truncated kernel the points, if it could be of use at this epsilon, and tells whether it did.
    pub fn arrange(
        &mut self,
        problem: &mut Problem<'_>,
        epsilon: f64,
        team: Team<'_>,
    ) -> Result<bool> {
        self.is_arranged = self.may_truncate
            && (self.whole != Route::Grid || problem.typical_excess()? > SHARP_GRID * epsilon)
            && self.sharp.truncated.arrange(problem, team)?;
        Ok(self.is_arranged)
    }

    /// For the c-transforms of a start.
    pub fn passes(&mut self) -> &mut dyn Passes {
        if self.is_arranged { &mut self.sharp.truncated } else { self.chosen_mut() }
    }

    /// Takes the truncated kernel, if the rows at these offsets and this epsilon make it the quicker.
    pub fn weigh(
        &mut self,
        problem: &mut Problem<'_>,
        accuracy: Accuracy,
        start: (&[f64], f64),
        team: Team<'_>,
    ) -> Result<()> {
        if self.is_arranged {
            self.sharp.truncated.prepare(problem, accuracy);
            let (width, panels) = (
                self.sharp.truncated.width(problem, start, team)?,
                problem.shape.whole().m / PANEL,
            );
            self.route = match self.whole {
                Route::Grid if width < GRID_PANELS => Route::SharpGrid,
                Route::Grid => Route::Grid,
                _ if width * PANEL_PRICES[usize::from(self.is_stored)] < panels as f64 => {
                    Route::Truncated
                }
                whole => whole,
            };
        }
        Ok(())
    }

    /// Refuses a sweep that would take hours.
    pub fn check_pairs(&self, shape: Shape) -> Result<()> {
        let pairs = shape.distributed.map_or(shape.n, |sizes| sizes.largest[0]) as f64
            * shape.whole().m as f64;
        if pairs <= MAX_PAIRS || !matches!(self.route, Route::Online | Route::Ring | Route::Device)
        {
            return Ok(());
        }
        Err(Error::Range(text!(
            "a sweep at this epsilon would take all {pairs:e} pairs, past the limit of {MAX_PAIRS:e}; lower epsilon, or take lowrank"
        )))
    }

    /// The derivative by the points of one side, if both are spread over the ranks.
    pub fn add_spread_gradient(
        &self,
        plan: &Gibbs,
        side: usize,
        team: Team<'_>,
        out: MatMut<'_, f64>,
    ) -> Result<()> {
        match self.route {
            Route::Truncated => self.sharp.truncated.add_spread_gradient(side, team, out),
            _ => self.ring.add_gradient(plan, side, team, out),
        }
    }

    /// Whether the last choice was to store the entries.
    pub fn is_stored(&self) -> bool {
        self.is_stored
    }

    /// Whether the kernel in use stores its entries.
    pub fn has_entries(&self) -> bool {
        self.is_stored && !matches!(self.route, Route::Truncated | Route::Device)
    }

    pub fn is_by_axes(&self) -> bool {
        self.route == Route::Grid
    }

    pub fn is_on_device(&self) -> bool {
        self.whole == Route::Device
    }

    /// `Kernel::prepare`. The truncated or the online kernel stands in for one that would round too much.
    pub fn prepare(
        &mut self,
        problem: &mut Problem<'_>,
        accuracy: Accuracy,
    ) -> (&mut dyn Kernel, f64) {
        let floor = self.chosen_mut().prepare(problem, accuracy).or_else(|| {
            self.route =
                if self.route == Route::SharpGrid { Route::Truncated } else { Route::Online };
            self.chosen_mut().prepare(problem, accuracy)
        });
        (self.chosen_mut(), floor.expect("these two serve every problem"))
    }

    pub fn chosen(&self) -> &dyn Kernel {
        match self.route {
            Route::Dense => Dense::wrap_ref(&self.matrix),
            Route::Sparse => Sparse::wrap_ref(&self.matrix),
            Route::Online => &self.online,
            Route::Grid => &self.sharp.grid,
            Route::Ring => &self.ring,
            Route::Truncated => &self.sharp.truncated,
            Route::SharpGrid => &self.sharp,
            Route::Device => &self.device,
        }
    }

    pub fn chosen_mut(&mut self) -> &mut dyn Kernel {
        match self.route {
            Route::Dense => Dense::wrap_mut(&mut self.matrix),
            Route::Sparse => Sparse::wrap_mut(&mut self.matrix),
            Route::Online => &mut self.online,
            Route::Grid => &mut self.sharp.grid,
            Route::Ring => &mut self.ring,
            Route::Truncated => &mut self.sharp.truncated,
            Route::SharpGrid => &mut self.sharp,
            Route::Device => &mut self.device,
        }
    }
}
