//! Two measures priced along many directions: what the mean and the max forms share.

use super::directions;
use super::line::{Coupling, Line};
use super::price::Price;
use super::projector::{MAX_BLOCK, Projector, Scratch, Slicer};
use crate::geometry::{Layout, Sample};
use crate::input::{Balance, SIDES, Shape};
use crate::runtime::{Allocator, Buffer, Error, Result, Status, Team, lock};
use crate::simd::{Lanes, PANEL};
use crate::solver::{Call, Options};
use std::sync::Mutex;

/// The directions of a small gradient are cut into this many parts, whatever the threads.
pub const PARTS: usize = 4;
const MAX_PART: usize = 1 << 11;

/// The problem of one solve. Threads share it.
#[derive(Default)]
pub struct Scene {
    pub samples: [Sample; 2],
    pub balance: Balance,
    pub power: f64,
    pub projector: Projector,
    /// The directions projected together. It does not depend on the threads, so nor do any sums.
    pub block: usize,
}

#[derive(Default)]
pub struct Worker {
    /// For each side, a padded row a direction of the block.
    pub rows: [Buffer<f64>; 2],
    pub lines: [Line; 2],
}

#[derive(Default)]
pub struct Crew {
    pub workers: Vec<Worker>,
    pub scratches: Vec<Scratch>,
    /// How many of each are reserved.
    pub size: usize,
    /// For a small cloud, its gradient along each part of the directions, in panels.
    pub sums: Buffer<Lanes>,
}

impl Crew {
    pub fn members(&mut self) -> impl Iterator<Item = (&mut Worker, &mut Scratch)> + Send {
        self.workers.iter_mut().zip(&mut self.scratches).take(self.size)
    }
}

#[derive(Default)]
pub struct Slices {
    pub scene: Scene,
    pub directions: Buffer<f64>,
    pub prices: Buffer<Price>,
    /// The directions that were priced before the solve stopped.
    pub done: usize,
    /// Locked, because gradients are computed when they are read.
    pub crew: Mutex<Crew>,
}

impl Slices {
    pub fn reserve(
        &mut self,
        allocator: &mut Allocator,
        slicer: Slicer,
        shape: Shape,
        options: &Options,
        threads: usize,
    ) -> Result<()> {
        let (scene, count) = (&mut self.scene, directions::count(options, 1));
        scene.projector.reserve(allocator, slicer, shape.d)?;
        // Enough to pay for a pass over the points, and never more memory than they take.
        scene.block = scene.projector.width.min(MAX_BLOCK).min(count);
        allocator.reserve(&mut self.directions, count.saturating_mul(scene.projector.width))?;
        allocator.reserve(&mut self.prices, count)?;
        for (sample, len) in scene.samples.iter_mut().zip(shape.counts()) {
            sample.reserve(allocator, len, shape.d)?;
        }
        let crew = &mut *lock(&self.crew);
        crew.size = threads;
        let part = shape.n.max(shape.m).div_ceil(PANEL).saturating_mul(shape.d).min(MAX_PART);
        allocator.reserve(&mut crew.sums, PARTS * part)?;
        allocator.reserve_many(&mut crew.scratches, threads, |allocator, _, scratch| {
            scene.projector.reserve_scratch(allocator, scratch)
        })?;
        allocator.reserve_many(
            &mut crew.workers,
            if shape.distributed.is_some() { 0 } else { threads },
            |allocator, _, worker| {
                for (side, len) in shape.counts().into_iter().enumerate() {
                    allocator.reserve(
                        &mut worker.rows[side],
                        scene.block * len.next_multiple_of(PANEL),
                    )?;
                    worker.lines[side].reserve(allocator, len)?;
                }
                Ok(())
            },
        )
    }

    /// Draws the directions, and returns how many of them are orthogonal at a time.
    pub fn aim(&mut self, options: &Options, team: Team<'_>) -> Result<usize> {
        let (columns, width) = (self.scene.projector.prepare(), self.scene.projector.width);
        let block = if options.orthogonal && options.directions.is_none() { width } else { 1 };
        directions::fill(options, team, (width, columns), block, &mut self.directions)
            .map(|()| block)
    }

    /// Prices every direction, or some of the first if it returns a stop.
    pub fn price(&mut self, call: &Call<'_>) -> Result<Option<Status>> {
        let scene = &mut self.scene;
        scene.balance =
            call.load_samples(&mut scene.samples, Layout::Panels, scene.projector.is_linear())?;
        scene.power = call.options.power;
        let (scene, crew) = (&self.scene, &mut *lock(&self.crew));
        let width = scene.projector.width;
        self.prices.fill(Price::UNKNOWN);
        let blocks =
            self.directions.chunks(scene.block * width).zip(self.prices.chunks_mut(scene.block));
        call.team.try_share(
            crew.members(),
            blocks.enumerate(),
            |team, (worker, scratch), (k, (directions, prices))| {
                if k == 0 || team.poll().is_none() {
                    scene.project(directions, worker, scratch)?;
                    for (row, (direction, price)) in
                        directions.chunks(width).zip(prices).enumerate()
                    {
                        if k + row == 0 || team.poll().is_none() {
                            let (coupling, _) = scene.sort(direction, (row, false), worker);
                            *price = Price::of(&coupling, scene.balance.mass, scene.power);
                            team.count_one();
                        }
                    }
                }
                Ok(())
            },
        )?;
        self.done = Price::known(&self.prices).len();
        Ok(call.team.poll())
    }
}

impl Scene {
    pub fn project(
        &self,
        directions: &[f64],
        worker: &mut Worker,
        scratch: &mut Scratch,
    ) -> Result<()> {
        let overflows = |&side: &usize| {
            !self.projector.project(
                &self.samples[side],
                directions,
                scratch,
                &mut worker.rows[side],
            )
        };
        [0, 1].into_iter().find(overflows).map_or(Ok(()), |side| Err(overflow(side)))
    }

    /// Sorts one row of projections, as `Line::arrange` does. Returns the plan, and the two rows for the caller to reuse.
    pub fn sort<'w>(
        &self,
        direction: &[f64],
        (row, indexed): (usize, bool),
        worker: &'w mut Worker,
    ) -> (Coupling<'w>, [&'w mut [f64]; 2]) {
        let (Worker { rows: [source, target], lines }, samples) = (worker, self.samples.each_ref());
        let rows = [(source, 0), (target, 1)].map(|(rows, side)| {
            let padded = samples[side].len.next_multiple_of(PANEL);
            let row = &mut rows[row * padded..][..padded];
            lines[side].arrange(row, samples[side], indexed);
            row
        });
        let shift = self.projector.shift(samples, direction);
        (Coupling::new(lines.each_ref(), samples, self.balance, shift), rows)
    }
}

pub fn overflow(side: usize) -> Error {
    Error::Range(text!("the projections of {}.points overflow; scale the points down", SIDES[side]))
}
