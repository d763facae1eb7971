//! Descent on the views' orthonormal frames and the references' points together.
//!
//! A change of a frame moves its view's points by as much in the mean square, so one step serves both.

use super::ViewModel;
use super::terms::Terms;
use super::whitening::Whitened;
use crate::numeric::{multiply, orthonormalise, view, view_mut};
use crate::runtime::{Allocator, Buffer, Result, Status, Stream, push};
use crate::simd;
use crate::solver::{Gathering, Summary};

/// It is done when this many trials in a row gain less than the tolerance.
const WINDOW: usize = 5;
const GROWTH: f64 = 1.5;

/// A frame has a row a component, and a reference a row a point.
#[derive(Default)]
pub struct Block {
    pub best: Buffer<f64>,
    trial: Buffer<f64>,
    downhill: Buffer<f64>,
    /// Of `trial`, while views are reseated.
    loss: f64,
}

#[derive(Default)]
pub struct Descent {
    pub blocks: Vec<Block>,
    pub history: Vec<f64>,
}

pub struct Task<'a, 'c, 'm> {
    pub method: &'a ViewModel,
    pub call: &'a Gathering<'c, 'm>,
    pub views: &'a [Whitened],
    pub terms: &'a mut Terms,
    /// The reference that all views go to, while none of the references moves.
    pub only: Option<usize>,
}

impl Task<'_, '_, '_> {
    /// Makes the clouds those of the blocks.
    pub fn place<'b>(&mut self, blocks: impl Iterator<Item = &'b [f64]>) {
        let k = self.method.components;
        for (s, (cloud, block)) in self.terms.clouds.iter_mut().zip(blocks).enumerate() {
            let Some(Whitened { sample, rank, coordinates, .. }) = self.views.get(s) else {
                cloud.points.copy_from_slice(block);
                continue;
            };
            multiply(
                view_mut(&mut cloud.points, sample.len, k),
                1.0,
                view(coordinates, sample.len, *rank),
                view(block, k, *rank).transpose(),
            );
        }
    }
}

impl Descent {
    /// The first start takes the principal components, and later ones random frames.
    fn start(
        &mut self,
        task: &mut Task<'_, '_, '_>,
        stream: &mut Stream,
        is_first: bool,
    ) -> Result<()> {
        let (k, views, count) =
            (task.method.components, task.views, task.views.len() + task.method.references);
        Allocator::allocating().reserve_many(
            &mut self.blocks,
            count,
            |allocator, s, Block { best, trial, downhill, .. }| {
                allocator.reserve_each(
                    [best, trial, downhill],
                    views.get(s).map_or(task.terms.clouds[s].points.len(), |view| k * view.rank),
                )
            },
        )?;
        for (block, view) in self.blocks.iter_mut().zip(views) {
            block
                .trial
                .iter_mut()
                .enumerate()
                .for_each(|(at, x)| *x = f64::from(at / view.rank == at % view.rank));
            while !is_first && {
                stream.fill_normal(&mut block.trial);
                orthonormalise(&mut block.trial, view.rank).is_err()
            } {}
        }
        task.place(self.blocks[..views.len()].iter().map(|block| &*block.trial));
        // Each reference is drawn from another view, so that they begin apart.
        let first = stream.below(views.len());
        for (r, block) in self.blocks[views.len()..count].iter_mut().enumerate() {
            let (cloud, len) =
                (&task.terms.clouds[(first + r) % views.len()], block.trial.len() / k);
            for (out, i) in
                block.trial.chunks_mut(k).zip(stream.strata(cloud.weights.iter().copied(), len))
            {
                out.copy_from_slice(&cloud.points[i * k..][..k]);
            }
        }
        Ok(())
    }

    /// Takes the trial, whose gradients are in the clouds.
    fn accept(&mut self, task: &Task<'_, '_, '_>, count: usize) {
        let (simd, k) = (simd::active(), task.method.components);
        for (s, (Block { best, trial, downhill, .. }, cloud)) in
            self.blocks[..count].iter_mut().zip(&task.terms.clouds).enumerate()
        {
            let len = cloud.weights.len();
            best.copy_from_slice(trial);
            let Some(&Whitened { rank, ref coordinates, .. }) = task.views.get(s) else {
                downhill.iter_mut().zip(&*cloud.gradient).for_each(|(out, slope)| {
                    *out = if task.only.is_some() { 0.0 } else { -slope * len as f64 }
                });
                continue;
            };
            multiply(
                view_mut(trial, k, rank),
                -1.0,
                view(&cloud.gradient, len, k).transpose(),
                view(coordinates, len, rank),
            );
            downhill.copy_from_slice(trial);
            // Only the part that keeps the frame orthonormal.
            for (c, e) in (0..k).flat_map(|c| (0..k).map(move |e| (c, e))) {
                let along =
                    |c: usize, e: usize| simd.dot(&trial[c * rank..][..rank], &best[e * rank..]);
                simd.add_scaled(
                    -0.5 * (along(c, e) + along(e, c)),
                    &best[e * rank..][..rank],
                    &mut downhill[c * rank..],
                );
            }
        }
    }

    pub fn run(&mut self, task: &mut Task<'_, '_, '_>, start: usize) -> Result<Summary> {
        let Task { method, call, views, .. } = *task;
        self.start(task, &mut Stream::new(!call.options.seed, start), start == 0)?;
        // Before the views are turned towards each other, a plan would settle on chance pairs. Under free
        // shares most starts begin with equal ones, so that no reference is left without views.
        let is_paired = method.is_hierarchical && method.references == 0;
        if is_paired || (method.has_free_shares() && start % 3 != 1) {
            let method =
                &ViewModel { is_hierarchical: !is_paired, balanced: true, ..method.clone() };
            self.descend(&mut Task { method, call, views, terms: task.terms, only: None })?;
            self.blocks.iter_mut().for_each(|block| block.trial.copy_from_slice(&block.best));
        }
        self.descend(task)
    }

    /// Under free shares a view stays with the reference that it happened to begin near. This turns
    /// every view of `found` towards each reference, and descends from the best frame of each.
    pub fn reseat(&mut self, task: &mut Task<'_, '_, '_>, found: &mut Self) -> Result<Summary> {
        let (views, references) = (task.views.len(), task.method.references);
        let seats = &mut found.blocks[..views + references];
        self.start(task, &mut Stream::new(0, 0), true)?;
        for seat in seats.iter_mut() {
            seat.trial.copy_from_slice(&seat.best);
            seat.loss = f64::INFINITY;
        }
        for reference in 0..references {
            self.blocks
                .iter_mut()
                .zip(&*seats)
                .for_each(|(own, seat)| own.trial.copy_from_slice(&seat.best));
            self.descend(&mut Task { only: Some(reference), terms: task.terms, ..*task })?;
            task.place(self.blocks.iter().map(|block| &*block.best).take(seats.len()));
            task.terms.evaluate(task.method, task.call, None)?;
            let losses = task.terms.values.chunks(references).map(|row| row[reference]);
            for ((seat, own), loss) in seats.iter_mut().zip(&self.blocks).zip(losses) {
                if loss < seat.loss {
                    seat.trial.copy_from_slice(&own.best);
                    seat.loss = loss;
                }
            }
        }
        self.blocks
            .iter_mut()
            .zip(&*seats)
            .for_each(|(own, seat)| own.trial.copy_from_slice(&seat.trial));
        self.descend(task)
    }

    fn descend(&mut self, task: &mut Task<'_, '_, '_>) -> Result<Summary> {
        let (call, count) = (task.call, task.views.len() + task.method.references);
        self.history.clear();
        let (limit, mut length) = (
            call.options.iteration_limit::<ViewModel>(),
            (task.views.len() * task.method.components) as f64,
        );
        let mut least = f64::INFINITY;
        loop {
            task.place(self.blocks[..count].iter().map(|block| &*block.trial));
            let (value, iterations) =
                (task.terms.evaluate(task.method, call, task.only)?, self.history.len());
            let stop = call.team.checkpoint(iterations as u64, f64::NAN);
            if iterations == 0 || (value < least && stop.is_none()) {
                (least, length) = (value, GROWTH * length);
                self.accept(task, count);
            } else {
                length /= GROWTH.powi(3);
            }
            push(&mut self.history, least)?;
            let is_level = iterations >= WINDOW
                && self.history[iterations - WINDOW] - least
                    <= call.options.tolerance * least.abs().max(1e-12);
            if let Some(status) = stop
                .or(is_level.then_some(Status::Solved))
                .or((iterations as u64 >= limit).then_some(Status::IterationLimit))
            {
                return Ok(Summary {
                    status,
                    value: least,
                    iterations: iterations as u64,
                    ..Summary::default()
                });
            }
            for (s, Block { best, trial, downhill, .. }) in
                self.blocks[..count].iter_mut().enumerate()
            {
                trial.copy_from_slice(best);
                simd::active().add_scaled(length, downhill, trial);
                if task.views.get(s).is_some_and(|view| orthonormalise(trial, view.rank).is_err()) {
                    trial.copy_from_slice(best);
                }
            }
        }
    }
}
