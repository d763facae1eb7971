//! The kernel from one measure to the support: stored, by axes, or truncated.

use crate::geometry::{
    BoundingHierarchy, Clouds, MAX_TRUNCATED_DIMENSION, Separable, Stages, margin_for,
};
use crate::input::{GridSize, Shape};
use crate::runtime::{Allocator, Buffer, Result, Team};
use crate::simd::{self, PANEL};
use crate::solver::Options;
use crate::sweeps::may_truncate;

/// The share of the tolerance that a truncated sum may leave out.
const LEFT_OUT: f64 = 0.01;
/// A kernel that fits in memory is truncated if a row keeps less than this share of its entries.
const NARROW: f64 = 0.08;
const SAMPLED_ROWS: usize = 32;

#[derive(Default)]
pub struct Kernel {
    pub whole: Separable,
    pub size: Option<GridSize>,
    /// The points, while their costs are not stored.
    pub clouds: Clouds,
    /// The epsilon and the margin of a truncated kernel.
    scales: [f64; 2],
}

/// What one measure's sums are computed in.
#[derive(Default)]
pub struct Room {
    stages: Stages,
    boxes: [BoundingHierarchy; 2],
    minima: Buffer<f64>,
}

impl Kernel {
    pub fn entry(&self, i: usize, j: usize) -> f64 {
        if self.size.is_some() { self.whole.entry(i, j) } else { self.clouds.entry(i, j) }
    }

    /// At least every cost.
    pub fn largest(&self) -> f64 {
        match self.size {
            Some(_) => simd::active().largest(self.whole.costs()),
            None => self.clouds.radial_bound().unwrap_or(f64::INFINITY),
        }
    }

    pub fn may_truncate(&self) -> bool {
        let [n, m] = self.clouds.counts();
        may_truncate(Shape::of_points(n, m, self.clouds.d), self.clouds.ground)
            && self.clouds.radial_bound().is_some()
    }

    /// Stores the costs of the points.
    pub fn store(&mut self, options: &Options, team: Team<'_>) -> Result<()> {
        let [n, m] = self.clouds.counts();
        let size = *self.size.insert(GridSize::dense(n, m));
        self.whole.reserve(&mut Allocator::allocating(), size, options.pair_bytes())?;
        self.clouds.fill_all(team, self.whole.load_dense(n, m), m)
    }

    /// Makes a room ready. First it stores the costs of points, if they fit in `spare` bytes and
    /// the rows at this epsilon are wide.
    pub fn furnish(
        &mut self,
        room: &mut Room,
        (epsilon, spare): (f64, &mut f64),
        options: &Options,
        team: Team<'_>,
    ) -> Result<()> {
        let (allocator, [n, m]) = (&mut Allocator::allocating(), self.clouds.counts());
        if self.size.is_none() {
            self.scales[1] = margin_for(n.max(m), LEFT_OUT * options.tolerance);
            allocator.reserve(&mut room.minima, n.max(m))?;
            for (side, boxes) in room.boxes.iter_mut().enumerate() {
                boxes.reserve(allocator, ([n, m][side], self.clouds.d), team.size())?;
                boxes.arrange_side(&self.clouds, side, team)?;
            }
            let bytes = 16.0 * n as f64 * m as f64;
            if bytes <= *spare && self.kept_share(room, epsilon, team)? > NARROW {
                *spare -= bytes;
                self.store(options, team)?;
            }
        }
        self.size.map_or(Ok(()), |size| room.stages.reserve(allocator, size))
    }

    /// Of a row of the support's kernel with itself, which is about as wide as one of a plan.
    fn kept_share(&self, room: &mut Room, epsilon: f64, team: Team<'_>) -> Result<f64> {
        let (m, from, mut kept) = (self.clouds.counts()[1], &mut [0.0; MAX_TRUNCATED_DIMENSION], 0);
        room.minima.fill(0.0);
        room.boxes[1].fit(&room.minima, team)?;
        for k in 0..SAMPLED_ROWS {
            room.boxes[1].each_below(
                self.clouds.query(1, k * m / SAMPLED_ROWS, from),
                self.scales[1] * epsilon,
                |_, _| kept += PANEL,
            );
        }
        Ok(kept as f64 / (SAMPLED_ROWS * m) as f64)
    }

    pub fn set_epsilon(&mut self, epsilon: f64, team: Team<'_>) -> Result<()> {
        self.scales[0] = epsilon;
        self.size.map_or(Ok(()), |_| self.whole.set_epsilon(epsilon, team))
    }

    /// For each point of `side`, the soft minimum over the other side of the cost less `offsets`.
    pub fn transform<'r>(
        &self,
        room: &'r mut Room,
        team: Team<'_>,
        side: usize,
        offsets: &[f64],
    ) -> Result<&'r [f64]> {
        if self.size.is_some() {
            return self.whole.transform(&mut room.stages, team, side, offsets);
        }
        let (boxes, minima) =
            (&mut room.boxes[1 - side], &mut room.minima[..self.clouds.counts()[side]]);
        boxes.fit(offsets, team)?;
        boxes.soft_minima((&self.clouds, side), self.scales, team, minima)?;
        Ok(minima)
    }
}
